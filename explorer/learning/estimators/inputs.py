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
from explorer.core.checks import as_dissimilarities, as_rows
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_vectors, with_landmarks
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent
from explorer.learning.model import NO_CLASS, Model

_ALL_PAIRS_SECONDS = 60.0
_AUTOMATIC_COUNT = 500
_MOST_CELLS = 1_000_000_000


def validated(estimator: BaseEstimator, X: ArrayLike, reset: bool) -> NDArray[np.number]:
    """Return `X` as an array. With `reset` the estimator records its width; else it must match.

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


def to_cluster(
    estimator: BaseEstimator, X: ArrayLike | Dissimilarities
) -> tuple[Dissimilarities, Any]:
    """Read `X` by the estimator's `metric`. Vectors come back twice, for `predict` to keep."""
    if isinstance(X, Dissimilarities):
        estimator.n_features_in_ = len(X)
        return X, None
    values = validated(estimator, X, reset=True)
    if estimator.metric == "precomputed":
        return as_dissimilarities(values), None
    vectors = from_vectors(np.array(values, np.float64), estimator.metric)
    return vectors, vectors


def drawn_seed(random_state: Any) -> int:
    """Draw a seed from any of scikit-learn's forms of `random_state`."""
    try:
        return int(check_random_state(random_state).randint(2**31 - 1))
    except ValueError as error:
        raise InputError(
            f"random_state is {random_state!r}. Give a whole number of 0 or more, or None."
        ) from error


def encode_labels(y: ArrayLike | None, n: int) -> tuple[Indices, NDArray[Any]]:
    """Return each object's class code, -1 for a missing label, and the sorted classes."""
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
    """Number the groups of replicates from 0."""
    if groups is None:
        return None
    names = np.ravel(groups).astype(str)
    _require_one_each("groups", names, n)
    return np.unique(names, return_inverse=True)[1]


def counts_per_class(wanted: Any, classes: NDArray[Any]) -> int | Indices | None:
    """Read `prototypes_per_class` as one count, one for each class, or None for automatic."""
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
    """Return the most objects that a prototype may mix; None for all."""
    require_count("n_exemplars", n_exemplars, None)
    require_one_of("median", median, False, True)
    if median and n_exemplars not in (None, 1):
        raise InputError(
            f"A median prototype is one real object, but n_exemplars is {n_exemplars}. Leave out "
            "one of the two settings."
        )
    return 1 if median else n_exemplars


def require_count(name: str, value: object, *others: object) -> None:
    """Refuse a parameter that is neither a whole number from 1 nor one of the `others`."""
    is_count = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
    if not is_count and value not in others:
        alternatives = "".join(f", or {other!r}" for other in others)
        raise InputError(f"{name} is {value!r}. Give a whole number of 1 or more{alternatives}.")


def require_one_of(name: str, value: object, *allowed: object) -> None:
    """Refuse a parameter that is not one of the `allowed` values."""
    if value not in allowed:
        raise InputError(f"{name} is {value!r}. Give one of {', '.join(map(repr, allowed))}.")


def _require_one_each(what: str, values: NDArray[Any], n: int) -> None:
    if len(values) != n:
        raise InputError(
            f"There are {len(values)} {what} for {n} objects. Give one for each row of the matrix."
        )


def to_train_on(
    dissimilarities: Dissimilarities,
    n_landmarks: int | str | None,
    seed: int,
    progress: Progress = silent,
) -> Dissimilarities:
    """Return the data to train on: exact, or with landmarks, as `n_landmarks` asks.

    Data that has the wanted landmarks already keeps them, also as a part of larger data.
    """
    require_count("n_landmarks", n_landmarks, "auto", None)
    n = len(dissimilarities)
    if dissimilarities.is_approximate and n_landmarks in ("auto", len(dissimilarities.landmarks)):
        return dissimilarities.for_training()
    source = dissimilarities.exact()
    if n_landmarks == "auto":
        n_landmarks = _AUTOMATIC_COUNT if _too_dear(source) else None
    if n_landmarks is None or (count := int(n_landmarks)) >= n:
        if dissimilarities.is_approximate and n > limits.TRAINING_PAIRS.most:
            raise InputError(
                f"Training without landmarks compares all pairs of objects, which is possible for "
                f"{limits.TRAINING_PAIRS.most:,} of them, and there are {n:,}. "
                "Give n_landmarks='auto'."
            )
        return source
    if count > (most := min(limits.LANDMARKS.most, _MOST_CELLS // n)):
        raise InputError(
            f"n_landmarks is {count:,}, and {n:,} objects can have at most {most:,}. Give fewer, "
            "or None for all pairs; a few hundred usually suffice."
        )
    return with_landmarks(
        source, count, seed, heartbeat=lambda: progress(Step(0, "Comparing with the landmarks"))
    )


def for_data(
    model: Model, trained_on: Dissimilarities, given: Dissimilarities, progress: Progress
) -> Model:
    """Give a model the spreads that it has in the `given` data, if it was trained on other."""
    if trained_on is given:
        return model
    return model.in_data(given, lambda: progress(Step(1, "Applying the model")))


def _too_dear(source: Dissimilarities) -> bool:
    n = len(source)
    too_many = n > limits.TRAINING_PAIRS.most or n * n > source.affordable(_ALL_PAIRS_SECONDS)
    return source.is_measured and too_many
