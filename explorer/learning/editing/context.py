"""What an edit needs to know about the data."""

from dataclasses import dataclass

from explorer.core.arrays import Indices, Mask
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import replicate_sets


@dataclass(frozen=True, eq=False)
class Context:
    dissimilarities: Dissimilarities
    codes: Indices
    """Each object's index into the model's classes; -1 if it has no label."""
    usable: Mask
    """The objects that may gain weight or be trained on."""
    groups: Indices | None = None
    """Replicates share a number."""
    sparsity: int | None = None
    """The most objects in a prototype, for a model of deciding cases."""
    soft: bool = False
    """Whether full prototypes are trained by the cost of robust soft LVQ."""

    @property
    def replicate_sets(self) -> Indices:
        return replicate_sets(self.groups, len(self.codes))
