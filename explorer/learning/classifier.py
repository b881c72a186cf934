"""From labelled objects to a GLVQ model: the automatic choices, training, the deciding cases."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.errors import InputError
from explorer.core.geometry import Geometry
from explorer.core.progress import Progress, silent, within
from explorer.learning.choices import choose
from explorer.learning.glvq import train_glvq
from explorer.learning.mixtures import Mixtures
from explorer.learning.model import Model
from explorer.learning.reporting import Reporter
from explorer.learning.solvers import STEPS, State


def learn_classifier(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: NDArray[Any],
    groups: Indices | None,
    kind: str,
    per_class: int | None,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> Model:
    """Relational GLVQ. `kind` is a geometry or "auto"; `per_class` is None for automatic."""
    _require_two_classes(codes, classes)
    choosing = 0.6 if kind == "auto" or per_class is None else 0.0
    reporter = Reporter(within(progress, 0, choosing))
    geometry, per_class = choose(dissimilarities, codes, groups, kind, per_class, rng, reporter)
    reporter = Reporter(within(progress, choosing, 1))
    training = train_glvq(dissimilarities, codes, geometry, per_class, rng, reporter.heartbeat)
    for step, (mixtures, state) in enumerate(training):
        model = partial(_model, mixtures, state, geometry, classes)
        reporter.step(step / STEPS, "Training the prototypes", model)
    return model()


def _model(mixtures: Mixtures, state: State, geometry: Geometry, classes: NDArray[Any]) -> Model:
    prototypes = mixtures.prototypes(state.weights, state.spreads)
    return Model(prototypes, geometry, mixtures.n_objects, classes, state.costs)


def _require_two_classes(codes: Indices, classes: NDArray[Any]) -> None:
    present = np.unique(codes[codes >= 0])
    if len(present) == 0:
        raise InputError(
            "No object has a class, so there is nothing to tell apart. Add labels, or find "
            "typical cases instead, which needs none."
        )
    if len(present) == 1:
        raise InputError(
            f"All labelled objects are in one class, “{classes[present[0]]}”, and classifying "
            "needs at least two. Choose other labels, or find typical cases instead, which "
            "clusters the objects without them."
        )
