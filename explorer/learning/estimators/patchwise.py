"""What `patch_size` and `partial_fit` add to a relational estimator."""

import zlib
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from explorer.core.arrays import Floats, Indices
from explorer.core.checks import as_dissimilarities
from explorer.core.errors import InputError
from explorer.core.matrix.building import from_kernel, from_vectors
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, silent
from explorer.learning.assignment import Assignment
from explorer.learning.class_weights import read_class_weight
from explorer.learning.classifier import require_two_classes
from explorer.learning.coreset import Coreset, Entries, Patching, drawn, learn_in_patches, of_all
from explorer.learning.estimators.inputs import (
    drawn_seed,
    encode_groups,
    encode_labels,
    require_count,
    require_one_of,
    validated,
)
from explorer.learning.estimators.relational import RelationalEstimator
from explorer.learning.exemplars import Among
from explorer.learning.model import NO_CLASS, Model
from explorer.learning.solvers import Reporter

# Relative to the largest value; as for a whole matrix.
_ROUNDING = 1e-6
_USUAL_SIZE, _LARGEST_SIZE = 1_000, 5_000


class _Pooled:
    """The carried objects' vectors and a batch's, by their numbers among all objects."""

    def __init__(self, objects: Indices, vectors: Floats, first: int, batch: Floats) -> None:
        order = np.argsort(objects)
        self._objects = np.concatenate([objects[order], first + np.arange(len(batch))])
        self._values = np.concatenate([vectors[order], batch], dtype=np.float64)

    def of(self, objects: Indices) -> Floats:
        return self._values[np.searchsorted(self._objects, objects)]

    def entries(self, objects: Indices, columns: Indices) -> Floats:
        return from_vectors(self.of(columns)).from_new(self.of(objects))


class PatchEstimator(RelationalEstimator):
    """A relational estimator that can learn patch by patch.

    After patches, `_assignment` and `_vectors` cover only the objects `_held`.
    """

    patch_size: int | None

    def _fit(
        self, X: ArrayLike | Dissimilarities, y: ArrayLike | None, groups: ArrayLike | None
    ) -> None:
        if self.patch_size is None:
            dissimilarities, codes = self._fit_whole(X, y, groups)
            for name in ("_held", "_carried", "_local"):
                self.__dict__.pop(name, None)
            # Most models are never continued, so their exemplars are drawn only when asked for.
            self._fitted_on = dissimilarities, codes, groups
            if self.metric == "kernel":
                self._exemplars()  # Its distances are a copy, too large to keep.
            return
        dissimilarities = self._read(X)
        n = len(dissimilarities)
        self._require_labels(y)
        codes, classes = encode_labels(y, n)
        model, held = self._by_patches(dissimilarities, codes, classes, _lasting_groups(groups, n))
        vectors = self._vectors.values[held.objects] if self.metric == "euclidean" else None
        self._adopt(model, held, n, vectors, self._patching(classes, self.metric, n))

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn on from more objects, in any order of classes, without forgetting the earlier.

        Parameters
        ----------
        X : array-like of shape (n_new, n_earlier + n_new) or (n_new, n_features)
            The new objects' rows to all earlier objects and then to each other. Of the earlier
            columns only `needed_objects_` are read, and the others may be NaN. With
            metric="euclidean", just the new vectors.
        y : array-like of shape (n_new,), optional
            Their classes.
        classes : array-like, optional
            All classes. They need not be announced.
        groups : array-like of shape (n_new,), optional
            Replicates share a value.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        require_one_of("metric", self.metric, "precomputed", "kernel", "euclidean")
        fitted = hasattr(self, "model_")
        first, known = (self.model_.n_objects, self.model_.classes) if fitted else (0, np.array([]))
        held = self._exemplars() if fitted else Coreset.none()
        values = self._batch(X, first)
        if self.metric != "euclidean" and fitted and self._is_repeated(values, held):
            return self.fit(X, y, groups)
        entries, pooled = self._entries(values, held, first)
        self._require_labels(y)
        names, codes, recoded = _with_classes(known, y, len(values), classes)
        patching = self._patching(names, self.metric, first)
        held, own = replace(held, codes=recoded[held.codes]), _lasting_groups(groups, len(values))
        held = patching.passed(held, first, codes, own, entries, Reporter(silent))
        model = self._learnt(names, self.metric, False, held, silent)
        if self.metric == "kernel":
            earlier = self._self_similarities if fitted else np.empty(0)
            self._self_similarities = np.concatenate([earlier, values[:, first:].diagonal()])
        if self.metric != "euclidean":
            self.n_features_in_ = values.shape[1]
        vectors = pooled.of(held.objects) if pooled else None
        self._adopt(model, held, first + len(values), vectors, patching)
        return self

    @property
    def needed_objects_(self) -> Indices:
        """The earlier objects whose columns the next `partial_fit` reads, ascending."""
        check_is_fitted(self)
        return np.sort(self._exemplars().objects)

    def exemplars(self, k: int = 3, among: Among = "members") -> Indices:
        """Find each prototype's nearest members among the training objects.

        After patches, only the last patch and the carried objects are searched.

        Parameters
        ----------
        k : int, default=3
            How many for each prototype.
        among : {"members", "all"}
            Its members are the objects that it wins and that have its class; copies count once.
            "all" gives the nearest of any class, as in the paper.

        Returns
        -------
        ndarray of shape (n_prototypes, k)
            The objects' indices, nearest first. A prototype with fewer members repeats its last.
        """
        nearest = super().exemplars(k, among)
        return self._held[nearest] if hasattr(self, "_held") else nearest

    def __getstate__(self) -> Any:
        if hasattr(self, "_fitted_on") and self._fitted_on[0].is_stored:
            self._exemplars()  # In place of the whole matrix.
        return super().__getstate__()

    def _for_patch(self, codes: Indices, as_guide: bool) -> "PatchEstimator":
        """The learner for a patch with these classes. `self` is a copy, and may be changed."""
        return self

    def _learn_by_patches(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        classes: NDArray[Any],
        groups: Indices | None,
        progress: Progress,
    ) -> Model:
        model, held = self._by_patches(dissimilarities, codes, classes, groups, progress)
        return of_all(model, held.objects, len(dissimilarities))

    def _by_patches(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        classes: NDArray[Any],
        groups: Indices | None,
        progress: Progress = silent,
    ) -> tuple[Model, Coreset]:
        if self._is_supervised():
            require_two_classes(codes, classes)
        metric = "euclidean" if dissimilarities.has_euclidean_vectors else self.metric
        patching = self._patching(classes, metric, 0)
        learn = partial(self._learnt, classes, metric, False)
        return learn_in_patches(dissimilarities, codes, groups, patching, learn, progress)

    def _is_supervised(self) -> bool:
        return bool(self.__sklearn_tags__().target_tags.required)

    def _patching(self, classes: NDArray[Any], metric: str, seen: int) -> Patching:
        require_count("patch_size", self.patch_size, None)
        if (size := int(self.patch_size or _USUAL_SIZE)) > _LARGEST_SIZE:
            raise InputError(
                f"patch_size is {size:,}, and all pairs of three patches are held at once. Give at "
                f"most {_LARGEST_SIZE:,}; 500 usually suffice."
            )
        rng = np.random.default_rng([drawn_seed(self.random_state), seen])
        return Patching(
            size, self._is_supervised(), partial(self._learnt, classes, metric, True), rng
        )

    def _learnt(
        self,
        classes: NDArray[Any],
        metric: str,
        as_guide: bool,
        held: Coreset,
        progress: Progress,
    ) -> Model:
        whole = clone(self).set_params(patch_size=None, n_landmarks=None, metric=metric)
        if as_guide:
            whole.set_params(n_exemplars=None, median=False, training="batch")
        if getattr(self, "class_weights", None) == "balanced":
            # A patch holds a few objects in place of many, and so other shares of the classes.
            codes = np.repeat(held.codes, np.ceil(held.sample_weights).astype(np.intp))
            whole.set_params(class_weights=read_class_weight("balanced", codes, classes))
        learner = whole._for_patch(held.codes, as_guide)
        model: Model = learner.learn(held.weighted, held.codes, classes, held.groups, progress)
        return model

    def _adopt(
        self, model: Model, held: Coreset, n: int, vectors: Floats | None, patching: Patching
    ) -> None:
        for name in ("_fitted_on", "landmarks_"):
            self.__dict__.pop(name, None)
        self._local, self._held, self._carried = model, held.objects, patching.thinned(held)
        self.model_ = self._deciding = of_all(model, held.objects, n)
        self._assignment, self._approximated = Assignment(model.to_objects(held.weighted)), None
        self._find_members(model, held.weighted, held.codes)
        self._name_prototypes()
        if vectors is not None:
            self._vectors, self.prototypes_ = from_vectors(vectors), model.positions(vectors)

    def _exemplars(self) -> Coreset:
        if hasattr(self, "_fitted_on"):
            dissimilarities, codes, groups = self._fitted_on
            n, model = len(codes), self.model_
            patching = self._patching(model.classes, self.metric, n)
            used = np.flatnonzero((codes >= 0) | (not patching.supervised))
            values, count = self._assignment.values[:, used], patching.carried_count
            places, sample_weights, _ = drawn(
                model,
                values,
                codes[used],
                np.ones(len(used)),
                count,
                patching.supervised,
                patching.rng,
            )
            kept, lasting = used[places], _lasting_groups(groups, n)
            own = -1 - kept if lasting is None else lasting[kept]
            self._carried = Coreset(
                kept, codes[kept], own, sample_weights, dissimilarities.block(kept, kept)
            )
            del self._fitted_on
        return self._carried

    def _batch(self, X: ArrayLike, first: int) -> NDArray[np.number]:
        if self.metric == "euclidean" or not first:
            return validated(self, X, reset=not first)
        try:
            values: NDArray[np.number] = check_array(X, ensure_all_finite=False)
        except ValueError as error:
            raise InputError(str(error)) from error
        return values

    def _is_repeated(self, rows: NDArray[np.number], held: Coreset) -> bool:
        """Whether it is the very matrix of the earlier objects, as in a loop over epochs."""
        if rows.shape != (self.model_.n_objects,) * 2:
            return False
        if self.metric == "kernel":
            return np.array_equal(rows.diagonal(), self._self_similarities)
        return np.allclose(rows[np.ix_(held.objects, held.objects)], held.among, atol=0, rtol=1e-5)

    def _entries(
        self, values: NDArray[np.number], held: Coreset, first: int
    ) -> tuple[Entries, _Pooled | None]:
        if self.metric == "euclidean":
            vectors = self._vectors.values if first else np.empty((0, values.shape[1]))
            pooled = _Pooled(getattr(self, "_held", np.arange(first)), vectors, first, values)  # type: ignore[arg-type]
            return pooled.entries, pooled
        if values.shape[1] != first + len(values):
            raise InputError(
                f"X has {values.shape[1]} features, but {type(self).__name__} is expecting {first} "
                f"features as input for the earlier objects, and then {len(values)} for the new "
                "ones. Give each new object's row to all of them."
            )
        own = getattr(self, "_self_similarities", np.empty(0)) if self.metric == "kernel" else None
        return _entries_of_rows(values, held.objects, own), None

    def _with_own_landmarks(self, given: Dissimilarities) -> Dissimilarities:
        """Choose landmarks, except for patches, which go by true entries."""
        return super()._with_own_landmarks(given) if self.patch_size is None else given

    def _to_new(self, values: NDArray[np.number], precise: bool) -> Floats:
        if (
            self.metric == "euclidean"
            and hasattr(self, "_local")
            and not self._decides_by_profiles()
        ):
            return self._local.to_new(self._vectors.from_new(values), precise)
        return super()._to_new(values, precise)


def _entries_of_rows(
    rows: NDArray[np.number], needed: Indices, self_similarities: Floats | None = None
) -> Entries:
    """Check a batch's rows, and return the function that reads their entries.

    `rows` is (new, earlier + new); of the earlier columns, only the `needed` are read.

    With the earlier objects' `self_similarities`, it holds a kernel.
    """
    first = rows.shape[1] - len(rows)
    square, before = rows[:, first:], rows[:, needed].astype(np.float64)
    _refuse(~np.isfinite(before), needed, "is missing or infinite")
    try:
        if self_similarities is None:
            among = as_dissimilarities(square)
        else:
            _refuse(~np.isfinite(square), first + np.arange(len(rows)), "is missing or infinite")
            among = from_kernel(square)
    except InputError as error:
        place = f"In the last {len(rows):,} columns, those of the new objects: " * bool(first)
        raise InputError(f"{place}{error}") from None
    if self_similarities is None:
        _refuse(before < -_ROUNDING * before.max(initial=0), needed, "is negative")
    else:
        before = np.sqrt(
            (square.diagonal()[:, None] + self_similarities[needed] - 2 * before).clip(0)
        )
    order = np.argsort(needed)

    def entries(objects: Indices, columns: Indices) -> Floats:
        block, old = np.empty((len(objects), len(columns))), columns < first
        places = order[np.searchsorted(needed[order], columns[old])]
        block[:, old] = before[objects - first][:, places].clip(0)
        block[:, ~old] = among.block(objects - first, columns[~old] - first)
        return block

    return entries


def _refuse(bad: NDArray[np.bool_], columns: Indices, fault: str) -> None:
    if bad.any():
        row, at = np.argwhere(bad)[0]
        raise InputError(
            f"The value in row {row + 1}, column {columns[at] + 1} {fault}. Fill in the columns of "
            "needed_objects_ and of the new objects; only the others may be NaN."
        )


def _with_classes(
    known: NDArray[Any], y: ArrayLike | None, n: int, announced: ArrayLike | None
) -> tuple[NDArray[Any], Indices, Indices]:
    """Return all classes so far, sorted, the batch's codes, and each earlier code's new one."""
    codes, own = encode_labels(y, n)
    listed = own if announced is None else np.unique(announced)
    if len(unlisted := own[~np.isin(own, listed)]):
        raise InputError(f"y holds “{unlisted[0]}”, which is not among the given classes. Add it.")
    parts = [part for part in (known, listed) if len(part)]
    if len({isinstance(part[0], str) for part in parts}) > 1:
        raise InputError(
            f"The classes so far are like “{known[0]}”, and the new ones like “{listed[0]}”. Give "
            "all of them as text, or all as numbers."
        )
    classes = np.unique(np.concatenate(parts)) if parts else known

    def places(names: NDArray[Any]) -> Indices:
        return np.array([*(np.searchsorted(classes, names) if len(names) else ()), NO_CLASS])

    return classes, places(own)[codes], places(known)


def _lasting_groups(groups: ArrayLike | None, n: int) -> Indices | None:
    """Hash the groups' names to codes that mean the same in every batch."""
    if (codes := encode_groups(groups, n)) is None:
        return None
    names = np.unique(np.ravel(groups).astype(str))  # type: ignore[arg-type]
    return np.array([zlib.crc32(name.encode()) for name in names], np.int64)[codes]
