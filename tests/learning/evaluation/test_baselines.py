import warnings

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from explorer.learning.evaluation import baselines


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_classes", [3, 15, 16, 25, 30])
def test_an_svm_of_tiny_classes_is_scikit_learns_and_needs_no_warning_filter(
    n_classes, monkeypatch
):
    points = np.random.default_rng(0).normal(size=(230, 3))
    kernel, codes = np.exp(-cdist(points, points[:30], "sqeuclidean")), np.arange(30) % n_classes
    with warnings.catch_warnings(action="ignore"):
        expected = SVC(C=10, kernel="precomputed").fit(kernel[:30], codes).predict(kernel)
    # The filters are shared by all threads, so a fold must not rely on changing them.
    monkeypatch.setattr(warnings, "filterwarnings", lambda *_, **__: None)
    np.testing.assert_array_equal(baselines._fit(kernel[:30], codes, 10)(kernel), expected)
