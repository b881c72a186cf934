import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.cli.main import main
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from tests.study.test_classifying import GLVQ, blobs, study_of

CENTRES, WIDTHS = np.array([[0, 0, 0], [12, 0, 0], [0, 12, 0]]), np.array([0.1, 1.5, 1.5])


def three_classes(n, seed):
    codes = np.arange(n) % 3
    noise = np.random.default_rng(seed).normal(size=(n, 3))
    return CENTRES[codes] + WIDTHS[codes, None] * noise, np.array(list("abc"))[codes]


@pytest.fixture(
    scope="module", params=[{"geometry": "learned"}, {"geometry": "given", "n_exemplars": 3}]
)
def library(request):
    points, labels = three_classes(450, 0)
    study = study_of(points, labels, GLVQ(1, **request.param))
    return lambda new: study.classify(cdist(new, points)[:, study.needed_objects()])


def test_the_strictness_is_the_share_of_ordinary_cases_that_is_flagged(library):
    cases = library(three_classes(3000, 1)[0])
    for share in (0.05, 0.2):
        strict = cases.with_strictness(share)
        assert 0.4 * share < strict.unlike_anything.mean() < 1.3 * share
        assert strict.classes == cases.classes and strict.false_alarms == share
        assert np.array_equal(np.isnan(strict.confidence), strict.unlike_anything)
    assert cases.with_strictness(0.001).false_alarms == 1 / 451


def test_a_gap_that_is_ordinary_in_a_wide_class_is_strange_beside_a_tight_one(library):
    beside = library(CENTRES[:2] + np.array([0, 0, 1.5]))
    assert beside.unlike_anything.tolist() == [True, False]
    assert beside.classes == ("a", "b")


def test_a_case_is_flagged_however_far_it_lies_from_the_other_classes(library):
    assert library([[30, 0, 0], [1e3, 0, 0], [0, 0, 1e6]]).unlike_anything.all()


def test_the_strictness_is_undone_saved_exported_and_overridden(tmp_path, capsys):
    points, labels = blobs(100, 6)
    study, rows = (
        study_of(points, labels, GLVQ(1, geometry="given")),
        cdist(blobs(60, 6, 1)[0], points),
    )
    usual, trained = study.classify(rows), study.state.trained
    study.set_strictness(0.4)
    expected = usual.with_strictness(0.4).unlike_anything.tolist()
    assert sum(expected) > usual.unlike_anything.sum() and study.state.trained is trained
    study.save(saved := tmp_path / "a.study")
    study.export_model(exported := tmp_path / "a.model")
    for judge in (study, explorer.Study.open(saved), explorer.open_model(exported)):
        assert judge.classify(rows).unlike_anything.tolist() == expected
    np.save(new := tmp_path / "new.npy", rows)
    main(["classify", str(saved), str(new), "--json", "--strictness", "0.05"])
    printed = json.loads(capsys.readouterr().out)["cases"]
    assert [case["unlike_anything"] for case in printed] == usual.unlike_anything.tolist()
    study.undo()
    assert study.strictness == 0.05


@pytest.mark.parametrize("share", [5, 0.0, 0.9, float("nan"), "strict", None])
def test_a_strictness_that_is_no_share_is_refused(share):
    with pytest.raises(explorer.InputError, match="share of ordinary cases"):
        explorer.Study(Dataset("", ("a", "b"), DenseMatrix(1 - np.eye(2)))).set_strictness(share)
