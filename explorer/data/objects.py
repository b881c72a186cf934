"""The objects themselves: what a measure compares and what a picture shows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.errors import InputError
from explorer.core.wording import quoted
from explorer.data.axes import on_axis

ObjectKind = str
"""A key of `kinds.KINDS`."""
SORTED, QUANTILES, WORDS = "sorted values", "quantiles", "words"
"""What `learnt` keeps under these keys is no mere summary: it tells of single objects."""
_ROUNDING = 1e-12
_PLAIN_SIZE = 1e100
_Value = TypeVar("_Value")


class Memory(NamedTuple):
    """A recipe's `learnt` values, and the stage of it that some objects have reached."""

    values: dict[str, Any]
    stage: str


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A vector for each object, kept because it is slow to find or takes a pretrained model."""

    model: str
    """A pretrained model's name or folder, or the key of a measure that needs none."""
    checksum: str
    """Of the model's weights, since only vectors from the same weights can be compared."""
    vectors: Floats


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
    lineages: tuple[str, ...] = ()
    """The taxonomy of each column of a table of counts, if the file gave it."""
    rank: str = ""
    """The rank or the cut-off at which the taxa are counted, if the file had others too."""
    axis: str = ""
    """What the positions of spectra measure, as `axes` names it, if the file said so."""
    embeddings: Embeddings | None = None
    aligned: bool = False
    """Whether sequences are the rows of an alignment, and so have their gaps."""
    memory: Memory | None = field(default=None, repr=False)
    """What `learnt` answers with, where these are only some of the objects that were known."""


def learnt(known: Objects, key: str, learn: Callable[[], _Value]) -> _Value:
    """Learn something from the known objects, or recall what was learnt from all of them.

    Whatever a recipe takes from the known objects must pass through here, so that a model file can
    do without most of them. The value must be one that a study can store as a setting.
    """
    if known.memory is None:
        return learn()
    values, name = known.memory.values, f"{known.memory.stage}: {key}"
    if name not in values:
        values[name] = learn()
    return values[name]


def remembering(objects: Objects, values: dict[str, Any] | None, stage: str = "read") -> Objects:
    """Let `learnt` keep its answers about these objects in `values`, if there are such."""
    return objects if values is None else replace(objects, memory=Memory(values, stage))


class UnfitObject(InputError):
    """A refusal of one object, by code that knows its place but not its name."""

    def __init__(self, index: int, complaint: str) -> None:
        super().__init__(f"Object {index + 1} {complaint}")
        self.index, self.complaint = index, complaint

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        return UnfitObject, (self.index, self.complaint)


@contextmanager
def naming(name: Callable[[int], str]) -> Iterator[None]:
    """Make the refusals raised within call their object by its name."""
    try:
        yield
    except UnfitObject as error:
        raise InputError(f"{name(error.index)} {error.complaint}") from None


def is_table(objects: Objects) -> bool:
    """Whether each object is a row of numbers, all with the same columns."""
    items = objects.items
    return len(items) > 0 and isinstance(items[0], np.ndarray) and items[0].ndim == 1


def cells(objects: Objects) -> Floats:
    """The values of a table."""
    return np.asarray(objects.items, np.float64)


def lengths(objects: Objects) -> Indices:
    return np.fromiter(map(len, objects.items), np.intp, len(objects.items))


def picked(objects: Objects, indices: Indices) -> Objects:
    """Return some of the objects, in the order given."""
    items, kept = objects.items, objects.embeddings
    return replace(
        objects,
        embeddings=kept and replace(kept, vectors=kept.vectors[indices]),
        items=items[indices] if isinstance(items, np.ndarray) else [items[i] for i in indices],
    )


def joined(first: Objects, second: Objects) -> Objects:
    """Return the first objects followed by the second, whose columns serve for both."""
    if is_table(second):
        return replace(second, items=np.concatenate([first.items, second.items]))
    one, other, both = first.embeddings, second.embeddings, None
    if one and other:
        both = replace(other, vectors=np.concatenate([one.vectors, other.vectors]))
    return replace(second, items=[*first.items, *second.items], embeddings=both)


def with_absent(objects: Objects, count: int) -> Objects:
    """Return objects that are only to be seen, followed by some absent ones."""
    if is_table(objects):
        blank = np.full((count, len(objects.items[0])), np.nan)
        return replace(objects, items=np.concatenate([objects.items, blank]))
    return replace(objects, items=[*objects.items, *[None] * count], embeddings=None)


def column_name(objects: Objects, column: int) -> str:
    """Name a column as a message would."""
    if column < len(objects.features):
        return f"column {quoted(objects.features[column])}"
    if objects.positions is not None:
        return f"the column at {on_axis(objects.axis, objects.positions[column])}"
    return f"column {column + 1}"


def written(value: float) -> str:
    """A number as a table's cell would hold it; empty if it is unknown."""
    return "" if value != value else f"{value:.15g}"


def cell_of(objects: Objects, row: int, column: int) -> str:
    """One cell of a table, as text."""
    value, levels = float(objects.items[row][column]), objects.levels.get(column)
    return written(value) if levels is None or value != value else levels[int(value)]


def mean_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean and standard deviation, of its known values.

    A spread that is only rounding is 0.
    """
    with np.errstate(all="ignore"):
        mean, squares = values.sum(axis=0) / len(values), np.zeros(values.shape[1:])
        for part in row_blocks(len(values), mean.size):
            squares += np.square(values[part] - mean).sum(axis=0)
        spread = np.sqrt(squares / len(values))
    # Without unknown, huge or tiny values the plain formula serves, in a fraction of the time.
    is_flat = spread < 1 / _PLAIN_SIZE
    if np.all(spread < _PLAIN_SIZE) and np.all(values[..., is_flat] == mean[is_flat]):
        return mean, np.where(spread > _ROUNDING * np.abs(mean), spread, 0)
    count = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    mean = np.nansum(values, axis=0) / count
    # In a unit near the largest value no square overflows or vanishes. A power of two is exact.
    unit = np.ldexp(0.5, np.frexp(np.fmax.reduce(np.abs(values), axis=0, initial=0))[1])
    spread = unit * np.sqrt(np.nansum(np.square((values - mean) / unit), axis=0) / count)
    return mean, np.where(spread > _ROUNDING * np.abs(mean), spread, 0)
