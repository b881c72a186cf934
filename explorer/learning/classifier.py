"""From labelled objects to a GLVQ model: the automatic choices, training, the deciding cases."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.geometry import Geometry
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, silent
from explorer.learning.choices import choose
from explorer.learning.deciding_cases import Reduction
from explorer.learning.glvq import Trainer, train_glvq
from explorer.learning.model import Model
from explorer.learning.pruning import pruned
from explorer.learning.reporting import Reporter
from explorer.learning.solvers import STEPS


def learn_classifier(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: NDArray[Any],
    groups: Indices | None,
    *,
    kind: str,
    per_class: int | Indices | None,
    n_cases: int | None,
    optimise_cases: bool,
    rng: np.random.Generator,
    progress: Progress = silent,
    trainer: Trainer = train_glvq,
    steps: int = STEPS,
) -> Model:
    """Relational GLVQ. `kind` is a geometry or "auto"; `per_class` is None for automatic.

    An array for `per_class` holds a count for each of the `classes`. `n_cases` reduces each
    prototype to that many objects. `steps` is about how many the `trainer` takes, for progress.
    With an automatic number, prototypes that decide nothing are dropped at the end.
    """
    require_two_classes(codes, classes)
    reporter = Reporter(progress)
    # Every training starts from the same seed, so the search compares settings and not luck.
    seed = rng.integers(2**31)

    def train(
        data: Dissimilarities, codes: Indices, geometry: Geometry, count: int
    ) -> Iterator[Callable[[], Model]]:
        rng = np.random.default_rng(seed)
        counts = np.broadcast_to(count if per_class is None else per_class, len(classes))
        return trainer(data, codes, classes, geometry, counts, rng, reporter.heartbeat)

    def try_out(data: Dissimilarities, codes: Indices, geometry: Geometry, count: int) -> Model:
        *_, build = train(data, codes, geometry, count)
        if n_cases is None:
            return build()
        # What suits a full prototype need not suit a few objects, so judge it once reduced.
        reduction = Reduction(build(), data, codes, n_cases, reporter.heartbeat)
        return reduction.herded() if optimise_cases else reduction.nearest()

    trained = 0.7 if n_cases and optimise_cases else 1.0
    chosen = 0.7 * trained if kind in ("auto", "rbf") or per_class is None else 0.0
    labelled = np.flatnonzero(codes >= 0)
    reporter.begin(0, chosen)
    geometry, count = choose(
        dissimilarities.subset(labelled),
        codes[labelled],
        None if groups is None else groups[labelled],
        kind,
        None if per_class is None else int(np.max(per_class)),
        try_out,
        rng,
        reporter,
        catch_up=n_cases is None,
    )
    reporter.begin(chosen, trained)
    for step, build in enumerate(train(dissimilarities, codes, geometry, count)):
        reporter.step(min(step / steps, 1), "Training the prototypes", build)
    model = build()
    del build  # It holds a copy of the matrix.
    if n_cases is not None:
        reporter.begin(trained, 1)
        reduction = Reduction(model, dissimilarities, codes, n_cases, reporter.heartbeat)
        model = reduction.optimised(reporter) if optimise_cases else reduction.nearest()
    if per_class is None:
        return pruned(model, dissimilarities, codes, reporter.heartbeat)
    return model


def require_two_classes(codes: Indices, classes: NDArray[Any]) -> None:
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
