"""Objects that each stand for several: the weighted exemplars of patch processing."""

from dataclasses import dataclass, field, replace

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.stored import DenseMatrix


@dataclass(frozen=True, eq=False)
class Weighted(DenseMatrix):
    masses: Floats = field(kw_only=True)
    """How many objects each stands for."""

    def subset(self, objects: Indices) -> "Weighted":
        return replace(self, objects=super().subset(objects).objects, masses=self.masses[objects])


def masses_of(dissimilarities: Dissimilarities) -> Floats | None:
    """None where each object counts once."""
    return dissimilarities.masses if isinstance(dissimilarities, Weighted) else None
