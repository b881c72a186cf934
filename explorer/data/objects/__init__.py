"""The objects themselves: what a measure compares and what a picture shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from explorer.core.arrays import Floats

ObjectKind = Literal["sequences", "series", "features", "counts", "spectra", "texts", "images"]
TABLE_KINDS: tuple[ObjectKind, ...] = ("features", "counts", "spectra")

KIND_TITLES: Mapping[ObjectKind, str] = {
    "sequences": "Sequences or strings",
    "series": "Time series",
    "features": "Measured features",
    "counts": "Counts or abundances",
    "spectra": "Spectra",
    "texts": "Texts or other files",
    "images": "Images",
}


@dataclass(frozen=True, eq=False)
class Objects:
    """One item for each object, in the dataset's order.

    | kind | `items` |
    |---|---|
    | sequences | a str each |
    | series | a float array (steps, channels) each; lengths may differ |
    | features, counts | one float array (objects, features), NaN where a value is unknown |
    | spectra | the same with `positions`, or else a float array (points, 2) each |
    | texts | a str each, or bytes for a file that is not text |
    | images | a uint8 array each, (rows, columns) or (rows, columns, 3) |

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
