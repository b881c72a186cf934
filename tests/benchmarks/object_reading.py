"""Reading tables of objects, against pandas: python -m tests.benchmarks.object_reading"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from explorer.data.importing import Importer
from tests.benchmarks.harness import best_time, reference, report


def compare(what, path):
    ours = best_time(lambda: Importer(path).understand(), 3)
    theirs = best_time(lambda: pd.read_csv(path), 3)
    report(f"{what}: time / pandas.read_csv", f"{ours / theirs:.1f} ({ours:.2f} s)", "1")


def main():
    compare("400 by 1,857 spectra", reference() / "data" / "raw" / "maldi_isolates.csv")
    letters = np.random.default_rng(0).choice(list("ACGT"), (100_000, 60)).view("U60").ravel()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "strings.csv"
        rows = (f"s{at},class{at % 5},{text}\n" for at, text in enumerate(letters))
        path.write_text("id,label,sequence\n" + "".join(rows))
        compare("100,000 sequences", path)
        values = np.random.default_rng(0).normal(size=(100_000, 20)).round(4)
        pd.DataFrame(values).add_prefix("x").to_csv(path, index=False)
        compare("100,000 by 20 features", path)


if __name__ == "__main__":
    main()
