"""Training again on fewer objects, with all that a model's own training had settled."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress
from explorer.learning.choices import MOST_PROTOTYPES
from explorer.learning.classifier import learn_classifier
from explorer.learning.glvq import ONE_EACH, has_one_each
from explorer.learning.model import Model
from explorer.learning.neural_gas import learn_neural_gas
from explorer.learning.new_cases.calibration import Relearn
from explorer.learning.trainers import trainer_for


def like_classifier(model: Model, settings: Mapping[str, Any], n_cases: int | None) -> Relearn:
    """The model's geometry and its count in each class; a class without prototypes gets none."""
    counts = np.bincount(model.labels[model.labels >= 0], minlength=len(model.classes))
    trainer, steps = trainer_for(settings.get("cost", "glvq"), settings.get("training", "batch"))
    per_class = np.maximum(counts, 1)
    automatic = n_cases is None and str(settings.get("prototypes_per_class")) == "auto"
    if automatic and model.n_objects <= MOST_PROTOTYPES and has_one_each(model):
        per_class[:] = ONE_EACH

    def in_its_geometry(
        data: Dissimilarities, codes: Indices, classes: Any, geometry: Any, *rest: Any
    ) -> Iterator[Callable[[], Model]]:
        return trainer(data, codes, classes, model.geometry, *rest)

    def relearn(data: Dissimilarities, codes: Indices, progress: Progress) -> Model:
        kept = np.where(counts[codes] > 0, codes, -1)
        return learn_classifier(
            data,
            kept if len(np.unique(kept[kept >= 0])) > 1 else codes,
            model.classes,
            None,
            # With one kind and the counts given, nothing is searched.
            kind="given",
            per_class=per_class,
            n_cases=n_cases,
            optimise_cases=settings.get("exemplar_rule") != "nearest",
            rng=np.random.default_rng(0),
            progress=progress,
            trainer=in_its_geometry,
            steps=steps,
        )

    return relearn


def like_typical_cases(model: Model, settings: Mapping[str, Any], n_cases: int | None) -> Relearn:
    def relearn(data: Dissimilarities, codes: Indices, progress: Progress) -> Model:
        return learn_neural_gas(
            data,
            codes,
            model.classes,
            len(model.prototypes),
            np.random.default_rng(0),
            progress,
            kind=model.geometry.kind,
            n_cases=n_cases,
            median=bool(settings.get("median")),
            as_in_paper=settings.get("training") == "paper",
        )

    return relearn
