"""The estimators' arguments, checked and put in the form that the learners take."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from explorer.core.arrays import Indices
from explorer.core.checks import as_rows
from explorer.core.errors import InputError
from explorer.learning.model import NO_CLASS


def validated(estimator: BaseEstimator, X: ArrayLike, reset: bool) -> NDArray[np.number]:
    """`X` as an array. With `reset` the estimator records its width; without, it must match.

    The values of dissimilarities of the right shape are left to `as_dissimilarities` or `as_rows`.
    """
    pairwise = get_tags(estimator).input_tags.pairwise
    try:
        values = check_array(X, ensure_all_finite=not pairwise)
        if pairwise and values.shape[1] != (len(values) if reset else estimator.n_features_in_):
            # Our own check of the values names the cell, so it has to come before the width's.
            as_rows(values, values.shape[1])
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    except ValueError as error:
        raise InputError(str(error)) from error
    return values


def drawn_seed(random_state: Any) -> int:
    """A seed from any of scikit-learn's forms of `random_state`."""
    try:
        return int(check_random_state(random_state).randint(2**31 - 1))
    except ValueError as error:
        raise InputError(
            f"random_state is {random_state!r}. Give a whole number of 0 or more, or None."
        ) from error


def encode_labels(y: ArrayLike | None, n: int) -> tuple[Indices, NDArray[Any]]:
    codes = np.full(n, NO_CLASS)
    if y is None:
        return codes, np.array([])
    labels = column_or_1d(y, warn=True)
    _require_one_each("labels", labels, n)
    known = np.ones(n, bool)
    if labels.dtype.kind in "OU":
        known = np.array([label is not None and label == label and label != "" for label in labels])
    if known.any():
        check_classification_targets(labels[known])
    classes, codes[known] = np.unique(labels[known], return_inverse=True)
    return codes, classes


def encode_groups(groups: ArrayLike | None, n: int) -> Indices | None:
    if groups is None:
        return None
    names = np.ravel(groups).astype(str)
    _require_one_each("groups", names, n)
    return np.unique(names, return_inverse=True)[1]


def _require_one_each(what: str, values: NDArray[Any], n: int) -> None:
    if len(values) != n:
        raise InputError(
            f"There are {len(values)} {what} for {n} objects. Give one for each row of the matrix."
        )
