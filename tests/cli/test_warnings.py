import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.cli.main import main
from tests.samples import blob_points, blobs, write_csv

pytestmark = pytest.mark.filterwarnings("error")

NOISY = """
import logging, sys, threading, warnings
import numpy as np
from explorer.cli import info, main, window

def complain():
    np.log(np.zeros(1))
    warnings.warn("for programmers")
    logging.getLogger("library").warning("for programmers")

def run(options):
    complain()
    (worker := threading.Thread(target=complain)).start()
    worker.join()

info.run = window.run = run
sys.exit(main.main(["info", "unused"]) or main.main([]))
"""


@pytest.mark.parametrize("asked", ["", "default"])
def test_libraries_speak_only_to_those_who_ask(asked):
    ended = subprocess.run(
        [sys.executable, "-c", NOISY],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONWARNINGS": asked},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "divide by zero" in ended.stderr if asked else ended.stderr == ""


def test_many_small_classes_are_evaluated_without_a_warning():
    study = explorer.Study(blobs(16, labels=tuple(f"pair {at // 2}" for at in range(48))))
    study.train(explorer.RelationalGLVQ(prototypes_per_class=1, geometry="given"))
    result = study.evaluate(None, 2, 1)
    assert any("SVM" in outcome.name for outcome in result.outcomes)


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_standardising_gives_the_same_in_any_unit(unit, tmp_path):
    def measured(points):
        np.savetxt(tmp_path / "table.csv", points, delimiter=",", header="x,y,z", comments="")
        return explorer.load(tmp_path / "table.csv", content="features", prepare=["standardise"])

    points = blob_points(4)
    assert np.allclose(measured(points * unit).matrix(), measured(points).matrix())


@pytest.mark.parametrize("unit", [1e100, 1e-100])
@pytest.mark.parametrize("table", ["objects", "exemplars"])
def test_exported_dissimilarities_keep_their_size(unit, table, tmp_path):
    study = explorer.Study(explorer.load(*write_csv(blobs(4, scale=unit), tmp_path)))
    study.train(explorer.RelationalGLVQ(geometry="squared"))
    study.save(saved := tmp_path / "a.study")
    assert main(["export", str(saved), "--table", table, "-o", str(tmp_path / "out.csv")]) == 0
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert 0.1 < max(float(row["dissimilarity"]) for row in rows) / unit < 10
