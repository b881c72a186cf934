"""Opening large matrices, checks included, against pandas and NumPy, which only read them."""

import gzip
import multiprocessing
import resource
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest

from explorer import InputError, load
from explorer.data.writers import write_matrix
from tests.benchmarks.harness import best_time, reference, report

N, WIDE = 5000, 200_000
STYLES = {".6f": "6 decimals", ".6g": "up to 6 digits", "": "up to 17 digits"}


def write_csv(path, n, style):
    """Distances between points on a grid, so that each value is formatted only once."""
    points = np.random.default_rng(0).integers(0, 200, size=(n, 4))
    texts = np.array([f"{np.sqrt(squared) / 400:{style}}" for squared in range(160_000)], "O")
    names = [f"sample{number}" for number in range(n)]
    with path.open("w") as file:
        print("", *names, sep=",", file=file)
        for name, point in zip(names, points, strict=True):
            print(name, ",".join(texts[np.square(points - point).sum(axis=1)]), sep=",", file=file)


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def with_pandas(path):
    import pandas as pd

    start = time.process_time()
    pd.read_csv(path, index_col=0)
    return time.process_time() - start


def with_explorer(path):
    """CPU seconds, with pyarrow's import, and the growth of the process's peak memory."""
    start, before = time.process_time(), peak_bytes()
    load(path)
    return time.process_time() - start, peak_bytes() - before


def pauses(path):
    """The longest wait of another thread, and the longest time between two chances to cancel."""
    steps, ticks = [time.perf_counter()], []
    worker = threading.Thread(
        target=load, args=[path], kwargs={"progress": lambda _: steps.append(time.perf_counter())}
    )
    worker.start()
    while worker.is_alive():
        ticks.append(time.perf_counter())
        time.sleep(0.001)
    return [max(later - earlier for earlier, later in pairwise(times)) for times in (ticks, steps)]


def compare_writing(data, path):
    """pandas writes every 20th row, and its time is scaled up."""
    import pandas as pd

    sample = pd.DataFrame(data.matrix()[::20], columns=data.names)
    theirs = 20 * best_time(lambda: sample.to_csv(path))
    ours = best_time(lambda: write_matrix(data, path))
    report(f"writing {N:,} objects: time / to_csv", f"{ours / theirs:.2f} ({ours:.2f} s)", "0.5")


def compare_pairs(path, n=1500):
    import pandas as pd

    values = np.random.default_rng(0).random((n, n)).round(6)
    with path.open("w") as file:
        for i, row in enumerate(((values + values.T) * (1 - np.eye(n))).tolist()):
            file.writelines(f"g{i}.fna\tg{j}.fna\t{value:.6g}\n" for j, value in enumerate(row))
    theirs = best_time(lambda: pd.read_table(path, header=None).pivot(index=0, columns=1, values=2))
    ours = best_time(lambda: load(path))
    what = f"{n * n:,} pairs: time / pandas.read_table and pivot"
    report(what, f"{ours / theirs:.2f} ({ours:.2f} s)", "0.5")


def wide_with_numpy(path):
    from scipy.spatial.distance import pdist

    start, before = time.process_time(), peak_bytes()
    pdist(np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, WIDE + 1)))
    return time.process_time() - start, peak_bytes() - before


def write_wide(path):
    texts = np.array([f"{value:.4f}" for value in np.random.default_rng(0).normal(size=9999)], "O")
    with path.open("w") as file:
        print("id", *(f"gene{at}" for at in range(WIDE)), sep=",", file=file)
        for row in range(60):
            cells = np.random.default_rng(row).choice(texts, WIDE)
            print(f"s{row}", ",".join(cells), sep=",", file=file)


def compare_wide(path):
    write_wide(path)
    ours, theirs = in_new_process(with_explorer, path), in_new_process(wide_with_numpy, path)
    for what, own, other in zip(("time", "memory"), ours, theirs, strict=True):
        report(f"60 by {WIDE:,}: {what} / loadtxt and pdist", f"{own / other:.2f} ({own:.3g})", "2")
    deaf = in_new_process(pauses, path)[1]
    report("longest time between progress calls", f"{1000 * deaf:.0f} ms", "1,000 ms")


def time_refusal(path):
    with gzip.open(path, "wb") as file:
        for _ in range(100):
            file.write(b"a,1,2\n" * 10**6)
    start = time.process_time()
    with pytest.raises(InputError, match="rows"):
        load(path)
    report("refusing 100 million rows in a .csv.gz", f"{time.process_time() - start:.2f} s")


def in_new_process(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix.csv"
        for n, style in product((1000, N), STYLES):
            write_csv(path, n, style)
            theirs = min(in_new_process(with_pandas, path) for _ in range(2))
            ours, memory = min(in_new_process(with_explorer, path) for _ in range(2))
            what = f"{n:,} by {n:,} CSV, {STYLES[style]}"
            times = f"{ours / theirs:.2f} ({ours:.2f} s against {theirs:.2f} s)"
            report(f"{what}: time / pandas.read_csv", times, "1.2, better 0.5")
            if n == N:
                report(f"{what}: memory / float32 matrix", f"{memory / (4 * N * N):.2f}", "3")
        frozen, deaf = in_new_process(pauses, path)
        report("longest wait of another thread", f"{1000 * frozen:.0f} ms", "100 ms")
        report("longest time between progress calls", f"{1000 * deaf:.0f} ms", "200 ms")
        compare_writing(load(path), path)
        compare_pairs(path)
        compare_wide(path)
        time_refusal(path)

    path = reference() / "data" / "suite" / "chromosomes.npz"
    ours, theirs = best_time(lambda: load(path)), best_time(lambda: dict(np.load(path)))
    report("chromosomes.npz: time / numpy.load", f"{ours / theirs:.2f} ({ours:.2f} s)")


if __name__ == "__main__":
    main()
