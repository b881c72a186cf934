"""What every measure provides, so that one driver and one window serve them all."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, Mask
from explorer.data.objects import Objects
from explorer.data.recipe import Setting


@dataclass(frozen=True, eq=False)
class Comparison:
    """A measure made ready for some objects."""

    block: Callable[[Indices, Indices, Mask], Floats]
    """The dissimilarities of rows to columns. It may give up once its last argument is [True]."""
    seconds: Callable[[float, float], float]
    """Roughly the time for a pair of these sizes, and linear in each. It shapes the blocks."""
    sizes: Indices | None = None
    """Each object's length, if the time depends on it. A block holds objects of similar length."""
    width: int = 64
    """The most columns in a block."""
    lanes: int = 1
    """So many columns take no longer than one."""
    parallel: bool = True
    """Whether several blocks may be computed at once."""
    origin: "partial[Comparison] | None" = None
    """Makes it again, from the objects, the known objects and the recipe."""

    def __reduce__(self) -> tuple[Any, ...]:
        assert self.origin is not None
        return self.origin.func, self.origin.args

    @cached_property
    def typical_seconds(self) -> float:
        """The time for a pair of objects of the mean size."""
        size = 1.0 if self.sizes is None else float(self.sizes.mean()) + 1
        return self.seconds(size, size)


@dataclass(frozen=True)
class Measure:
    """A dissimilarity measure: its title, its settings, and how it compares objects."""

    title: str
    explanation: str
    compare: Callable[..., Comparison]
    """`compare(objects, known, **settings)`. Whatever it learns, it learns from `known` alone."""
    settings: tuple[Setting, ...] = ()
    resolve: Callable[[Mapping[str, Any]], Mapping[str, Any]] = dict
    """Checks the settings further, and replaces a file's path by what the file holds."""
    skips_unknown: bool = False
    """Whether it compares each pair on the values that both have, so that none need be filled."""
    unknown_rule: str = ""
    """How it counts unknown values that it does not skip, as a sentence without a full stop."""
    embed: Callable[..., Objects] | None = None
    """`embed(objects, known, progress, **settings)` adds the `Embeddings` that `compare` needs."""

    @property
    def takes_unknown(self) -> bool:
        return self.skips_unknown or bool(self.unknown_rule)

    worded: tuple[str, Callable[[float], str]] | None = None
    """What its field reports, such as "identity", and what writes a dissimilarity as that."""


def starts_of(sizes: Indices) -> Indices:
    """Where each object starts when all lie end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.intp)


def interleaved(values: NDArray[Any], starts: Indices, chosen: Indices, lanes: int) -> NDArray[Any]:
    """Lay value j of the k-th chosen object at `j * lanes + k`. Spare places hold any value."""
    firsts = np.resize(starts[chosen], lanes)
    longest = (starts[chosen + 1] - starts[chosen]).max()
    return values.take((np.arange(longest)[:, None] + firsts).ravel(), axis=0, mode="clip")
