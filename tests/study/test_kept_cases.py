import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.core.errors import InputError
from tests.study.test_classifying import study_of


def table(path, titles, rows):
    path.write_text("\n".join(",".join(map(str, row)) for row in [titles, *rows]))
    return path


@pytest.fixture
def points():
    known = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([[0, 0], [8, 0]], 30, axis=0)
    return known, np.array([[0.1, 0.2], [8.3, -0.1], [9, 90]])


def trained(tmp_path, known):
    rows = [(f"k{at}", "ab"[at // 30], *row) for at, row in enumerate(known)]
    data = explorer.load(table(tmp_path / "known.csv", ["id", "label", "x", "y"], rows))
    study = explorer.Study(data)
    study.train(explorer.RelationalGLVQ(n_exemplars=1))
    return study


def reopened(study, tmp_path):
    study.save(tmp_path / "a.study")
    return explorer.Study.open(tmp_path / "a.study")


def test_kept_cases_outlive_their_file_and_can_join_the_study(tmp_path, points):
    study = trained(tmp_path, points[0])
    rows = [(name, ward, *row) for name, ward, row in zip("pqr", "uvw", points[1], strict=True)]
    file = table(tmp_path / "new.csv", ["id", "ward", "x", "y"], rows)
    first, before = study.classify(file), study.snapshot().mark
    study.kept_cases = first.source
    assert study.snapshot().mark != before
    file.unlink()
    study = reopened(study, tmp_path)
    cases = study.classify(study.kept_cases)
    assert (cases.title, cases.names) == ("new.csv", ("p", "q", "r"))
    assert cases.verdicts == ("a", "b", "no match") and cases.classes == ("a", "b", "b")
    assert np.array_equal(cases.rows, first.rows) and not cases.source.are_in(study.data)
    study.add_objects(study.kept_cases)
    assert cases.source.are_in(study.data) and study.data.metadata["ward"][-3:] == ("u", "v", "w")
    study.kept_cases = None
    assert reopened(study, tmp_path).kept_cases is None


@pytest.mark.parametrize("complete", [True, False])
def test_kept_dissimilarities_serve_another_model_only_if_they_are_enough(
    tmp_path, points, complete
):
    known, new = points
    study = study_of(known, ["a"] * 30 + ["b"] * 30, explorer.RelationalGLVQ(n_exemplars=1))
    given = cdist(new, known if complete else known[study.needed_objects()])
    study.kept_cases = study.classify(given).source
    study.train(explorer.RelationalGLVQ())
    study = reopened(study, tmp_path)
    if complete:
        assert np.allclose(study.classify(study.kept_cases).rows, given[:, study.needed_objects()])
    else:
        with pytest.raises(InputError, match="lacks"):
            study.classify(study.kept_cases)


def test_a_case_that_joins_no_cluster_has_a_verdict():
    line = np.array([[0.0], [1], [2], [10], [11], [30]])
    study = study_of(line, None, explorer.HierarchicalClustering(threshold=1.5))
    cases = study.classify(cdist([[2.5], [15], [31]], line))
    assert cases.verdicts == ("C1", "no match", "new cluster")
    assert cases.nearest_classes == ("C1", "C2", "C2")
