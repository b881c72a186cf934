"""The automatic choice of geometry and of the number of prototypes, on the training objects."""

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.dissimilarities import Dissimilarities, typical_value
from explorer.core.geometry import Geometry
from explorer.learning.reporting import Reporter


def choose(
    dissimilarities: Dissimilarities,
    codes: Indices,
    groups: Indices | None,
    kind: str,
    per_class: int | None,
    rng: np.random.Generator,
    reporter: Reporter,
) -> tuple[Geometry, int]:
    return Geometry(
        "squared" if kind == "auto" else kind, typical_value(dissimilarities)
    ), per_class or 3
