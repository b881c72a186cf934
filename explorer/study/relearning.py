"""Keeping a model's learned geometry in step with its data and its deciding cases.

The prototypes carry over as they are, since a mixture of objects means the same in any geometry.
"""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.matrix.mixing import joint_support
from explorer.core.progress import Heartbeat, Progress, silent
from explorer.data.dataset import Dataset
from explorer.learning.classifier import require_two_classes
from explorer.learning.geometry import learn_geometry
from explorer.learning.model import NO_CLASS, Model
from explorer.study.measures import measures_of, weighed_measures
from explorer.study.state import State
from explorer.study.trained import TrainedModel


def relearned(trained: TrainedModel, data: Dataset, progress: Progress = silent) -> TrainedModel:
    """Learn the geometry again from the training objects of `data`, if the model has one."""
    model = trained.model
    if not model.learned:
        return trained
    codes = np.where(data.trainable, data.training_codes, NO_CLASS)
    require_two_classes(codes, np.array(data.classes.names))
    if model.alternatives:
        alternatives = model.alternatives.learning_from(np.flatnonzero(data.trainable))
        model = replace(model, alternatives=alternatives)
    measures = weighed_measures(model, data)
    learned = learn_geometry(measures, codes, data.group_codes, progress, _columns(trained))
    model = replace(model, learned=learned, geometry=learned.geometry)
    return replace(trained, model=model.in_data(learned.space))


def _columns(trained: TrainedModel) -> Indices | None:
    """The only objects that new cases may be compared with, if the settings make that promise."""
    assert trained.model.learned
    if trained.sparsity:
        return joint_support(trained.model.prototypes)[0]
    has_landmarks = isinstance(trained.values.get("n_landmarks"), int | np.integer)
    return trained.model.learned.columns if has_landmarks else None


def has_other_cases(trained: TrainedModel) -> bool:
    """Whether its geometry was learned on other deciding cases than it has now."""
    model = trained.model
    if not (model.learned and trained.sparsity):
        return False
    return not np.array_equal(joint_support(model.prototypes)[0], model.learned.columns)


def has_other_data(state: State, learned_as: TrainedModel) -> bool:
    """Whether anything has changed that the geometry of a model was learned from."""
    return (
        bool(state.outdating(learned_as))
        or not np.array_equal(state.edits.check, learned_as.edits.check)
        or state.base.groups != learned_as.base.groups
    )


def for_more_objects(model: Model, data: Dataset, heartbeat: Heartbeat = lambda: None) -> Model:
    """Extend a model to the objects that were added since, which it treats as new cases."""
    learned = model.learned
    if learned and model.n_objects < len(data):
        learned = learned.widened(measures_of(model, data), np.arange(model.n_objects), heartbeat)
    return replace(model, n_objects=len(data), learned=learned)
