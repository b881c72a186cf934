import numpy as np
import pytest

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.core.progress import silent
from explorer.data.objects import Objects
from explorer.learning.editing.suggestions import empty_objects, far_objects

TABLE = np.array([[1.0, 0], [0, 0], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("kind", "items", "expected"),
    [
        ("counts", TABLE, [1]),
        ("features", TABLE, []),
        ("sequences", ["AC", "", None], [1]),
        ("spectra", [np.array([[500.0, 1]]), np.array([[500.0, 0]]), np.empty((0, 2))], [1, 2]),
    ],
)
def test_an_object_is_empty_only_where_zero_means_nothing(kind, items, expected):
    assert empty_objects(Objects(kind, items), np.arange(3)).tolist() == expected


def test_a_few_objects_are_far_from_everything_but_a_remote_group_is_not():
    points = np.random.default_rng(0).normal(size=(500, 3))
    points[:3] += 50
    points[10:22] += (90, 0, 0)
    points[7] -= 40
    found = far_objects(Vectors(points), np.arange(500), silent)
    found.sort(key=lambda isolated: -isolated.object)
    assert [isolated.object for isolated in found] == [7, 2, 1, 0]
    assert found[0].gap == pytest.approx(np.sort(np.linalg.norm(points - points[7], axis=1))[1])


def test_the_suite_has_no_strays(reference):
    for path in (reference / "data" / "suite").glob("*.npz"):
        D = np.load(path)["D"]
        assert not far_objects(DenseMatrix(D), np.arange(len(D)), silent), path.name


def test_a_failed_spectrum_is_worth_a_look_and_one_step_excludes_it(reference):
    study = explorer.Study(explorer.load(reference / "data" / "raw" / "maldi_isolates.csv"))
    isolated = study.worth_a_look()[0]
    assert (isolated.title, isolated.remedy) == ("170408F07 is empty", "Exclude")
    isolated.fix(study)
    assert study.data.active.sum() == 399
    assert all("empty" not in item.title for item in study.worth_a_look())
