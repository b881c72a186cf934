"""The estimators' arguments, checked and put in the form that the learners take."""

from collections.abc import Mapping
from numbers import Integral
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
    tags = get_tags(estimator).input_tags
    pairwise = tags.pairwise and tags.positive_only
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


def counts_per_class(wanted: Any, classes: NDArray[Any]) -> int | Indices | None:
    """`prototypes_per_class` as one count for all, one for each class, or None for automatic."""
    if isinstance(wanted, Mapping):
        # A study's classes are text, even where the file held numbers.
        places = {key: at for at, name in enumerate(classes.tolist()) for key in (name, str(name))}
        counts = np.ones(len(classes), np.intp)
        for name, count in wanted.items():
            place = places.get(name, places.get(str(name)))
            if place is None:
                raise InputError(
                    f"prototypes_per_class names “{name}”, which is not a class of the training "
                    f"objects. The classes are {', '.join(map(str, classes))}."
                )
            require_count(f"prototypes_per_class for “{name}”", count)
            counts[place] = count
        return counts
    if not isinstance(wanted, list | tuple) and not np.ndim(wanted):
        require_count("prototypes_per_class", wanted, "auto")
        return None if wanted == "auto" else int(wanted)
    if len(wanted) != len(classes):
        raise InputError(
            f"prototypes_per_class has {len(wanted)} numbers for {len(classes)} classes. Give one "
            f"for each of {', '.join(map(str, classes))}, in this order."
        )
    return counts_per_class(dict(zip(classes.tolist(), wanted, strict=True)), classes)


def objects_per_prototype(n_exemplars: int | None, median: bool) -> int | None:
    """The most objects that a prototype may mix; None for all."""
    require_count("n_exemplars", n_exemplars, None)
    require_one_of("median", median, False, True)
    if median and n_exemplars not in (None, 1):
        raise InputError(
            f"A median prototype is one real object, but n_exemplars is {n_exemplars}. Leave out "
            "one of the two settings."
        )
    return 1 if median else n_exemplars


def require_count(name: str, value: object, *others: object) -> None:
    is_count = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
    if not is_count and value not in others:
        alternatives = "".join(f", or {other!r}" for other in others)
        raise InputError(f"{name} is {value!r}. Give a whole number of 1 or more{alternatives}.")


def require_one_of(name: str, value: object, *allowed: object) -> None:
    if value not in allowed:
        raise InputError(f"{name} is {value!r}. Give one of {', '.join(map(repr, allowed))}.")


def _require_one_each(what: str, values: NDArray[Any], n: int) -> None:
    if len(values) != n:
        raise InputError(
            f"There are {len(values)} {what} for {n} objects. Give one for each row of the matrix."
        )
