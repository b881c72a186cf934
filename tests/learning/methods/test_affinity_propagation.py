import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.utils.estimator_checks import parametrize_with_checks

from explorer import AffinityPropagation, Cancelled, InputError, Study
from explorer.core.matrix import limits
from explorer.export.report.methods import methods
from explorer.learning.estimators.inputs import drawn_seed
from explorer.learning.methods import affinity_propagation
from tests.samples import blob_points, blobs


@parametrize_with_checks([AffinityPropagation()])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@pytest.mark.parametrize("preference", ["median", "minimum", -4.0])
@pytest.mark.parametrize("metric", ["precomputed", "euclidean"])
def test_it_finds_the_exemplars_of_scikit_learn(metric, preference):
    X = blob_points(spread=2)
    D = cdist(X, X, "cityblock" if metric == "precomputed" else "sqeuclidean")
    theirs = cluster.AffinityPropagation(
        damping=0.9,
        max_iter=1000,
        convergence_iter=50,
        preference={"median": None, "minimum": -D.max()}.get(preference, preference),
        affinity="precomputed",
        # In a group of two, the seed alone decides.
        random_state=drawn_seed(0),
    ).fit(-D)
    given = D if metric == "precomputed" else X
    ours = AffinityPropagation(preference, metric=metric).fit(given)
    assert np.array_equal(ours.cluster_centers_indices_, theirs.cluster_centers_indices_)
    assert np.array_equal(ours.predict(given), theirs.labels_)


def test_copies_count_with_their_number_and_are_chosen_once():
    x = np.array([0.0] * 20 + [1, 2] + [10] * 20 + [11, 12])
    found = AffinityPropagation().fit(abs(x[:, None] - x))
    assert found.cluster_centers_indices_.tolist() == [0, 22]


def test_it_reports_each_round_and_can_be_cancelled_between_them():
    fractions = []

    def progress(step):
        fractions.append(step.fraction)
        if len(fractions) == 40:
            raise Cancelled

    with pytest.raises(Cancelled):
        Study(blobs()).train(AffinityPropagation(), progress)
    assert fractions == sorted(fractions) and len(set(fractions)) > 30


def test_a_choice_that_has_not_settled_is_refused(monkeypatch):
    monkeypatch.setattr(affinity_propagation, "_MOST_ROUNDS", 55)
    with pytest.raises(InputError, match="did not settle"):
        AffinityPropagation().fit(blobs().matrix())


def test_beyond_its_limit_it_uses_a_sample_and_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(limits.AFFINITY, "most", 45)
    monkeypatch.setattr(limits.AFFINITY, "fewest", 0)
    study = Study(blobs())
    study.train(AffinityPropagation())
    study.save(tmp_path / "a.study")
    study = Study.open(tmp_path / "a.study")
    assert not study.readout.misclassified.any()
    assert "in a sample of 45" in study.state.trained.summary
    assert "sample of 45 objects" in " ".join(methods(study))


@pytest.mark.parametrize("setting", [{"damping": 1}, {"preference": "many"}])
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(InputError, match=f"{next(iter(setting))} is"):
        AffinityPropagation(**setting).fit(blobs().matrix())
