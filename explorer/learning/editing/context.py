"""What an edit needs to know about the data."""

from collections.abc import Callable
from dataclasses import dataclass

from explorer.core.arrays import Indices, Mask
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import replicate_sets
from explorer.learning.model import Model
from explorer.learning.neural_gas import Pull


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
    neighbourhood: Callable[[Model], tuple[Pull, float]] | None = None
    """How typical cases share the objects, and within what range; by default as in neural gas."""

    @property
    def replicate_sets(self) -> Indices:
        return replicate_sets(self.groups, len(self.codes))
