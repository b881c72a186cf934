"""A model in a study: the frozen value, and the settings and data that made it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Protocol, runtime_checkable

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress
from explorer.data.dataset import Dataset
from explorer.learning.class_weights import weights_phrase
from explorer.learning.clusters.found import Found
from explorer.learning.editing.weighting import Context
from explorer.learning.methods import METHODS, methods_for
from explorer.learning.methods.method import (
    CLASSIFY,
    CLUSTERS,
    TYPICAL_CASES,
    Method,
    Task,
    edited_summary,
)
from explorer.learning.methods.settings import CLASS_WEIGHT
from explorer.learning.model import NO_CLASS, Model, ModelLearner
from explorer.study.clusters import Abilities, Clusters
from explorer.study.data_edits import DataEdits, edited


class PrototypeLearner(ModelLearner, Protocol):
    """An estimator that learns prototypes."""

    def get_params(self) -> dict[str, Any]: ...


@runtime_checkable
class ClusterFinder(Protocol):
    """An estimator that finds clusters and lists their members."""

    def get_params(self) -> dict[str, Any]: ...

    def cluster(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        groups: Indices | None,
        progress: Progress,
    ) -> Found: ...


Learner = PrototypeLearner | ClusterFinder
"""What a study needs of an estimator."""


def parent_of(estimator: Learner) -> str:
    """Name the built-in method that an estimator inherits from; empty for none."""
    ancestors = (kind.__name__ for kind in type(estimator).__mro__[1:])
    return next((name for name in ancestors if name in METHODS), "")


def method_of(names: Sequence[str], task: Task) -> Method:
    """The first of these methods that is built in, or else the default one of the task."""
    return next((METHODS[name] for name in names if name in METHODS), methods_for(task)[0])


@dataclass(frozen=True, eq=False)
class TrainedModel(Abilities):
    """A model with the method, settings and data that made it."""

    model: Model
    method: str
    """The estimator's class name."""
    settings: Mapping[str, Any]
    base: Dataset
    edits: DataEdits
    """With `base`, the data that it was last trained or refined on."""
    clusters: Clusters | None = None
    by_hand: bool = False
    """Whether an edit has changed its decisions."""
    parent: str = ""
    """The built-in method whose estimator the user's own inherits from, if any."""

    @cached_property
    def rules(self) -> Method:
        """Its method, or its parent's. Any other learner gets that of the task it seems to do."""
        task = CLUSTERS if self.clusters else CLASSIFY if len(self.model.classes) else TYPICAL_CASES
        return method_of((self.method, self.parent), task)

    @cached_property
    def saw_copies_of_check(self) -> bool:
        """Whether it was trained on exact copies of objects in its check set.

        The check sets of formats 1 and 2 were drawn without regard to copies.
        """
        check, copies = self.edits.check, self.base.copy_codes
        if copies is None or not np.isin(copies[check], np.delete(copies, check)).any():
            return False
        # The copies may have been excluded, or told apart by an overridden pair.
        data = edited(self.base, self.edits)
        copies = data.copy_codes
        return copies is not None and bool(np.isin(copies[check], copies[data.trainable]).any())

    @property
    def values(self) -> Mapping[str, Any]:
        """Its settings, with the defaults for any that `rules` has and it lacks."""
        return self.rules.completed(self.settings)

    @property
    def is_built_in(self) -> bool:
        """Whether a study can make its estimator again."""
        return self.method in METHODS

    @property
    def title(self) -> str:
        return self.rules.model_title if self.is_built_in else self.method

    @property
    def summary(self) -> str:
        """The model in one line."""
        if self.clusters and (before := self.clusters.before_edits):
            found = self.rules.summary(self.values, self.model, before)
            return f"{edited_summary(self.clusters, found)}."
        summary = self.rules.summary(self.values, self.model, self.clusters)
        if weights := self.model.class_weights:
            summary += f", {weights_phrase(weights)}"
        return f"{summary}{', edited by hand' * self.by_hand}."

    @property
    def is_classifier(self) -> bool:
        """Whether its prototypes are there to tell classes apart, not to cover the data."""
        return len(self.model.classes) > 0 and self.rules.task is CLASSIFY

    @property
    def sparsity(self) -> int | None:
        """The most deciding cases that a prototype may have; None for any number."""
        return self.rules.sparsity(self.settings)

    @property
    def design(self) -> str:
        """A key that is equal for models trained in the same way, also if settings hold arrays."""
        return repr((self.method, self.settings))

    @property
    def takes_class_weights(self) -> bool:
        return self.is_classifier and CLASS_WEIGHT in self.rules.settings

    def weighing_as(self, model: Model) -> "TrainedModel":
        """Take a model with other class weights, and the setting that would give them again."""
        settings = {**self.settings, CLASS_WEIGHT.key: dict(model.class_weights) or None}
        return replace(self, model=model, settings=MappingProxyType(settings))

    def class_weight_for(self, classes: Sequence[str]) -> dict[str, Any]:
        """Give its setting of the class weights, if any, without the classes that are gone."""
        wanted = self.settings.get(CLASS_WEIGHT.key)
        if isinstance(wanted, Mapping):
            kept = {name: w for name, w in self.model.class_weights.items() if name in classes}
            return {CLASS_WEIGHT.key: kept or None}
        return {CLASS_WEIGHT.key: wanted} if wanted else {}

    def estimator(self, classes: Sequence[str] | None = None) -> Any:
        """Make an unfitted estimator with the model's settings, for its own or other `classes`."""
        if not self.is_built_in:
            raise InputError(
                f"This model came from your own learner, {self.method}, which a study cannot "
                "make again. Hand that learner in from Python."
            )
        weights = {} if classes is None else self.class_weight_for(classes)
        return self.rules.estimator(**{**self.settings, **weights})


def context_of(
    trained: TrainedModel, data: Dataset, training: bool = False
) -> tuple[Model, Context]:
    """Extend a model to every class of the data, and put the data in that model's terms.

    Accepted suggestions are among the codes only for `training`.
    """
    model, codes, suggested = trained.model, np.full(len(data), NO_CLASS), None
    if len(model.classes):
        model, known = knowing(model, data.classes.names)
        in_model = np.array([*known, NO_CLASS])
        codes = in_model[data.training_codes if training else data.classes.codes]
        if not training and (data.trains_on_accepted or trained.edits.accepted_for_training):
            suggested = in_model[data.training_codes]
    context = Context(model.space(data.dissimilarities), codes, data.trainable, data.group_codes)
    return model, trained.rules.editing(trained.values, replace(context, with_suggested=suggested))


def knowing(model: Model, names: Sequence[str]) -> tuple[Model, list[int]]:
    """Add these classes to a model's own, and give their indices."""
    classes = list(dict.fromkeys([*model.classes.tolist(), *names]))
    if len(classes) > len(model.classes):
        model = replace(model, classes=np.array(classes, str))
    return model, [classes.index(name) for name in names]


def with_fields(model: Model, index: int, **fields: Any) -> Model:
    """Replace fields of one of a model's prototypes."""
    prototypes = list(model.prototypes)
    prototypes[index] = replace(prototypes[index], **fields)
    return replace(model, prototypes=tuple(prototypes))
