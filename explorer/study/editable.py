"""A study's model in the terms of the edits: with the data's classes, and with its context."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.data.dataset import Dataset
from explorer.learning.editing.context import Context
from explorer.learning.model import NO_CLASS, Model
from explorer.study.trained import TrainedModel


def context_of(trained: TrainedModel, data: Dataset) -> tuple[Model, Context]:
    """The model, knowing every class of the data, and the data in the model's terms."""
    model, codes = trained.model, np.full(len(data), NO_CLASS)
    if len(model.classes):
        model, known = knowing(model, data.classes.names)
        codes = np.array([*known, NO_CLASS])[data.classes.codes]
    context = Context(data.dissimilarities, codes, data.trainable, data.group_codes)
    return model, trained.rules.editing(trained.values, context)


def knowing(model: Model, names: Sequence[str]) -> tuple[Model, list[int]]:
    """The model with these classes added to its own, and their indices."""
    classes = list(dict.fromkeys([*model.classes.tolist(), *names]))
    if len(classes) > len(model.classes):
        model = replace(model, classes=np.array(classes, str))
    return model, [classes.index(name) for name in names]


def with_fields(model: Model, index: int, **fields: Any) -> Model:
    prototypes = list(model.prototypes)
    prototypes[index] = replace(prototypes[index], **fields)
    return replace(model, prototypes=tuple(prototypes))
