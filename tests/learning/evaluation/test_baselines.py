import warnings

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from explorer.learning.evaluation.svm import Contest


def overlapping_classes(n_classes, n_known):
    """The kernel from all objects to the known ones, which come first, and everyone's class."""
    rng = np.random.default_rng(0)
    codes = 2 * (np.arange(n_known + 400) % n_classes)
    points = 1.5 * rng.normal(size=(2 * n_classes, 5))[codes] + rng.normal(size=(len(codes), 5))
    return np.exp(-cdist(points, points[:n_known], "sqeuclidean") / 12).astype(np.float32), codes


@pytest.mark.parametrize("penalty", [0.3, 1.0, 30.0])
@pytest.mark.parametrize(("n_classes", "n_known"), [(2, 300), (3, 31), (15, 200), (25, 30)])
def test_the_svm_decides_as_libsvm_does(n_classes, n_known, penalty):
    kernel, codes = overlapping_classes(n_classes, n_known)
    with warnings.catch_warnings(action="ignore"):
        peer = SVC(C=penalty, kernel="precomputed").fit(kernel[:n_known], codes[:n_known])
    ours = Contest.among(np.arange(n_known), codes[:n_known]).trained(kernel[:n_known], penalty)
    # scikit-learn turns the sign round for two classes.
    np.testing.assert_allclose(ours.offsets, peer.intercept_ * (1, -1)[n_classes == 2], atol=0.01)
    assert np.mean(ours.classify(kernel.T.copy()) == peer.predict(kernel)) > 0.99


def test_a_shortlist_of_rivals_spares_most_machines_and_changes_few_decisions():
    kernel, codes = overlapping_classes(100, 400)
    across, contest = kernel[400:].T.copy(), Contest.among(np.arange(400), codes[:400])
    short = contest.shortlisted(-across, 6)
    whole, quick = (each.trained(kernel[:400], 10.0).classify(across) for each in (contest, short))
    assert len(short.pairs) < len(contest.pairs) / 2
    assert np.mean(whole == quick) > 0.9
    assert abs(np.mean(whole == codes[400:]) - np.mean(quick == codes[400:])) < 0.02
