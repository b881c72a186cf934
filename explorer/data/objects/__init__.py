"""The objects themselves: what a measure compares and what a picture shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from explorer.core.arrays import Floats

ObjectKind = str
"""A key of `kinds.KINDS`."""


@dataclass(frozen=True, eq=False)
class Objects:
    """One item for each object, in the dataset's order. Their `Kind` says what an item is.

    Objects that are attached to a ready matrix may be incomplete: an absent one is None, or a row
    of NaN in a table.
    """

    kind: ObjectKind
    items: Sequence[Any] | NDArray[Any]
    features: tuple[str, ...] = ()
    """The names of a table's columns, or of a series' channels."""
    positions: Floats | None = None
    """The mass or wavelength of each column of a table of spectra."""
    levels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """The table's columns of categories, whose cells are indices into these names."""
