"""What a kind of object declares, with defaults for items that are arrays or text."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.core.chart import (
    Chart,
    LegendSection,
)
from explorer.core.errors import InputError
from explorer.core.palette import category_colour
from explorer.core.wording import figure
from explorer.data.kinds.traits import Portrait
from explorer.data.objects import (
    Objects,
    UnfitObject,
    cells,
    column_name,
    is_table,
    mean_and_spread,
)
from explorer.data.pretrained import Pretrained
from explorer.data.recipe import Recipe

Change = Callable[[Floats], Floats]
"""A learnt step of preparation, for some rows of a table or for the numbers of one item."""
Preview = tuple[Sequence[str], list[list[str]]]
"""Column titles, and a row of cells for each object."""

VALUE_MEASURES = ("euclidean", "cityblock", "cosine", "correlation", "sqeuclidean")
"""These suit whatever `Kind.tabulate` can lay out as numbers."""

_LONGEST_EXCERPT = 60


class Painter(Protocol):
    """Draws single objects."""

    explanation: str
    square: bool

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        """The object, set against the object `reference` if that helps, for `width` pixels.

        None for an object that is absent.
        """


@runtime_checkable
class Speller(Protocol):
    """Draws rows of a table, of which a few named values say more than a picture."""

    @property
    def columns(self) -> Mapping[str, int]:
        """The columns' numbers by the titles that traits give them."""

    def cell(self, index: int, column: int) -> str:
        """An object's value in a column, as text."""


@runtime_checkable
class Plotter(Protocol):
    """Draws objects on their true axes, into which the user can zoom."""

    def plot(self, index: int, span: tuple[float, float] | None, width: int) -> Chart | None:
        """The part of the object within `span`, or all of it; None for one that is absent."""


@runtime_checkable
class Quoter(Protocol):
    """Draws objects that are better read."""

    def text(self, index: int) -> str | None:
        """The whole text; None for an object that is absent or is no text."""


@runtime_checkable
class Ruler(Protocol):
    """Measures pictures, so that several can share one scale."""

    def length(self, index: int) -> int:
        """How far the object's picture reaches along x, in a unit that all pictures share."""


@runtime_checkable
class Keyed(Protocol):
    """Draws in colours that need a legend."""

    legend: LegendSection


@runtime_checkable
class Player(Protocol):
    """Draws objects that can also be heard."""

    def wav(self, index: int) -> bytes | None:
        """The object as a WAV file; None for one that is absent."""


_NO_CLASS = "#8a9099"


@dataclass(frozen=True, eq=False)
class Style:
    """What pictures take from the dataset besides its objects."""

    codes: Indices
    """Each object's class, or -1."""
    colours: Sequence[str]
    """Of each class."""
    symbol_levels: Mapping[str, float] | None = None
    """Each symbol's height, if the measure's costs put the symbols on a line."""
    span: tuple[float, float] = (-np.inf, np.inf)
    """The part of the axis that is compared."""

    def colour(self, code: int) -> str:
        """Return a class's colour in a picture. No class is grey, unless no object has one."""
        if code >= 0:
            return self.colours[code]
        return _NO_CLASS if self.colours else category_colour(0)


@dataclass(frozen=True, eq=False)
class Summary:
    """A group of objects, column by column."""

    table: Objects
    means: Floats
    shares: Mapping[int, Floats]
    """For each column of categories, the share of the group that has each."""

    def typical(self, column: int) -> str:
        """The mean or the commonest category; empty if no member has a value."""
        if (shares := self.shares.get(column)) is not None:
            return self.table.levels[column][shares.argmax()] if shares.any() else ""
        return "" if np.isnan(self.means[column]) else figure(self.means[column])


@dataclass(frozen=True, eq=False)
class PoorlyMeasured:
    """Objects whose measurement gave so little that their dissimilarities cannot be trusted."""

    objects: Indices
    fault: str
    """What is wrong, in words that follow "has" or "have", such as "fewer than 100 reads"."""
    harm: str
    """A sentence on what that does to the results."""
    excluded_at_start: bool = False
    """Whether a new study excludes them. Otherwise it lists them under Worth a look."""


class Kind(ABC):
    """All that depends on what the objects are. Other code asks it, and never compares its name.

    A subclass gives the first four attributes, `axes` or `text_types`, and `painter`. It
    overrides whatever else differs.
    """

    name: str
    """What `load(content=...)` takes and a saved study holds."""
    title: str
    form: str
    """What an item is, in words that follow "Give"."""
    measures: tuple[str, ...]
    """The keys of `MEASURES` that suit it. The first is the default, unless the items decide."""
    steps: tuple[str, ...] = ()
    """The keys of `STEPS` that suit it."""
    counted_differences: Mapping[str, str] = MappingProxyType({})
    """The unit of each measure that counts differences. The field groups those by a threshold."""
    pretrained: Pretrained | None = None
    """The standard model of the measure "embedding", if that is among them."""

    # An item, as it is held and as it is stored in a study.
    axes: tuple[int, ...] = ()
    """How many axes an item may have, if it is an array. One axis makes a table's row."""
    text_types: tuple[type, ...] = ()
    """`str` or `bytes`, if an item may be one."""
    is_tabular = False
    """Whether the objects are described by columns that they share."""
    object_noun = "object"
    column_noun = "column"
    """What each of `Objects.features` names."""
    has_amounts = False
    """Whether all values are amounts in one unit, so that an object of zeros holds nothing."""
    has_axis = False
    """Whether the values lie along an axis, of which a range can be compared."""
    has_own_units = False
    """Whether each column has its own unit, in which groups are described without preparation."""
    has_ordered_columns = False
    """Whether the columns are steps in time, so that only the file knows where one belongs."""
    allows_gaps = False
    """Whether every measure takes unknown values, so that none need be filled."""

    # How new cases may be written.
    comes_in_rows = False
    """Whether a row of numbers in a file can be an object."""
    has_any_length = False
    """Whether such a row may have any length."""
    takes_any_file = False
    """Whether a file that holds no table is one object."""

    @property
    def is_text(self) -> bool:
        return bool(self.text_types)

    # Checking the items.

    def values(self, item: Any) -> Floats:
        """The measured numbers, (points, channels), of an item that is no row of a table."""
        return np.empty((0, 0))

    def check_item(self, index: int, item: Any) -> None:
        """Raise `UnfitObject` for an item, not a row of a table, that nothing can use."""
        if isinstance(item, np.ndarray) and not item.size:
            raise UnfitObject(index, "has no values. Add them, or leave it out.")

    def first_value(
        self, objects: Objects, bad: Callable[[Floats], Mask]
    ) -> tuple[int, str] | None:
        """The first object with a bad number, and the number's place in words."""
        if is_table(objects):
            table = cells(objects)
            for part in row_blocks(*table.shape):
                if (found := bad(table[part])).any():
                    row, column = np.argwhere(found)[0]
                    return part.start + int(row), f"in {column_name(objects, column)}"
        elif not self.is_text:
            for index, item in enumerate(objects.items):
                if (found := bad(self.values(item))).any():
                    return index, f"at point {np.argwhere(found)[0, 0] + 1}"
        return None

    def has_unknowns(self, objects: Objects) -> bool:
        return self.first_value(objects, np.isnan) is not None

    def has_negatives(self, objects: Objects) -> bool:
        return self.first_value(objects, lambda values: values < 0) is not None

    def require_complete(self, objects: Objects) -> None:
        """Refuse what no step and no measure can use."""
        if not is_table(objects):
            for index, item in enumerate(objects.items):
                if item is None:
                    raise UnfitObject(index, "is absent. Add it, or leave its name out.")
                self.check_item(index, item)
        if found := self.first_value(objects, np.isinf):
            raise UnfitObject(
                found[0], f"has an infinite value {found[1]}. Replace it with a number."
            )

    def require_known(self, objects: Objects) -> None:
        if found := self.first_value(objects, np.isnan):
            raise UnfitObject(
                found[0],
                f"has an unknown value {found[1]}. Type it in, or prepare the objects with "
                '"Fill unknown values" ("fill").',
            )

    def require_amounts(self, objects: Objects, purpose: str) -> None:
        if found := self.first_value(objects, lambda values: values < 0):
            raise UnfitObject(
                found[0],
                f"has a negative value {found[1]}, but {purpose} needs amounts of 0 or more. "
                "Correct it, or choose a preparation and a measure that allow it, such as "
                "Euclidean alone.",
            )

    def empty(self, objects: Objects) -> Mask:
        """The objects with no letter, count or signal. An absent one is not among them."""
        items = objects.items
        if self.is_text:
            return np.array([item in ("", b"") for item in items], bool)
        if not self.has_amounts:
            return np.zeros(len(items), bool)
        if is_table(objects):
            table = cells(objects)
            return ~np.concatenate([table[part].any(axis=1) for part in row_blocks(*table.shape)])
        return np.array([item is not None and not self.values(item).any() for item in items], bool)

    def depths(self, objects: Objects) -> Floats | None:
        """How much was counted for each object; None unless the values are counts."""
        return None

    def poorly_measured(self, objects: Objects, known: Objects) -> PoorlyMeasured | None:
        """The objects that fall short of the field's usual standard; None if all meet it.

        `known` are the study's objects, for a standard that excludes by what is usual among them.
        """
        return None

    # The recipe.

    def default_measure(self, objects: Objects) -> str:
        """The measure that suits these objects, chosen without their classes."""
        return self.measures[0]

    def suits_pretrained(self, objects: Objects) -> bool:
        """Whether `pretrained` is the best way to compare these objects."""
        return False

    def default_steps(self, objects: Objects, measure: str) -> tuple[str, ...]:
        """The preparation that suits these objects and the measure, once gaps are filled."""
        return ()

    def quicker(self, objects: Objects, recipe: Recipe) -> Recipe | None:
        """A measure and settings that give a similar answer sooner, for when `recipe` is slow."""
        return None

    def alternatives(self, known: Objects, own: Recipe) -> Mapping[str, Recipe]:
        """Other recipes that may tell classes apart better than the default, the likeliest first.

        Each is named by words that can be a sentence's subject, and takes any object that `own`
        takes.
        """
        return {}

    def resampler(self, known: Objects) -> Callable[[Objects], Objects] | None:
        """What brings items to a common axis before any step, if they need it."""
        return None

    def cropper(self, known: Objects, low: float, high: float) -> Callable[[Objects], Objects]:
        """What keeps only a range of the axis, after resampling. Only asked if `has_axis`."""
        raise NotImplementedError

    def interpolator(self, known: Objects) -> Change | None:
        """What bridges unknown values from their neighbours, if the values have an order."""
        return None

    def apply(self, change: Change, item: Floats) -> Floats:
        """One item, not a row of a table, after a step of preparation."""
        return change(item)

    def tabulate(self, objects: Objects, known: Objects) -> Objects:
        """The objects as rows of one table, for measures that compare value by value."""
        if is_table(objects):
            return objects
        return Objects(self.name, np.reshape(objects.items, (len(objects.items), -1)))

    def scaling_note(self, objects: Objects, steps: Sequence[str]) -> str:
        """A sentence on a change of scale that the user might not expect, or ""."""
        return ""

    def resampling_note(self, objects: Objects, measure: str | None) -> str:
        """A sentence on how items were brought to one size, or "". None is a user's function."""
        return ""

    # Objects from Python, and new cases.

    def as_item(self, array: Floats, like: NDArray[Any]) -> NDArray[Any] | None:
        """The array as an item that can be compared with the item `like`; None if it is none."""
        return array if array.shape == like.shape else None

    def from_python(self, values: Sequence[Any], measure: str) -> Objects:
        """Plain lists and arrays as objects, for `pairwise`."""
        arrays = as_arrays(values, f'which "{measure}" compares. Give numbers alone.')
        items = [self.as_item(array, arrays[0]) for array in arrays]
        self.require_fit([item is not None for item in items], measure)
        return Objects(self.name, items)

    def require_fit(self, fits: list[bool], measure: str, form: str = "") -> None:
        """Refuse the first of some plain values that is no item."""
        if not all(fits):
            complaint = f'does not fit the measure "{measure}". Give {form or self.form}.'
            raise UnfitObject(fits.index(False), complaint)

    def new_from_python(
        self, values: Sequence[Any], known: Objects, notes: Sequence[str]
    ) -> tuple[Objects, list[str]]:
        """Plain lists and arrays as new cases, with notes on them. `notes` are the known ones'."""
        what, like = self.title.lower(), np.asarray(known.items[0])
        if known.levels:
            raise InputError(
                "The known objects have columns of categories. Give the new ones as a data frame "
                "or a file, with the same column titles."
            )
        items: list[NDArray[Any]] = []
        for index, array in enumerate(as_arrays(values, f"as the known {what} are.")):
            item = self.as_item(array, like)
            # Rows of a table cannot be mixed with items of another form.
            if item is None or (items and (item.ndim == 1) != (items[0].ndim == 1)):
                raise UnfitObject(
                    index,
                    f"has the shape {array.shape}, but the known {what} are like {like.shape}. "
                    "Give a list of such objects.",
                )
            items.append(item)
        if items[0].ndim == 1:
            return replace(known, items=np.array(items)), []
        return Objects(self.name, items), []

    def conform(self, new: Objects, known: Objects) -> Objects:
        """New objects of this kind with the columns, channels or axis of the known ones."""
        return new

    def new_case_notes(self, new: Objects, known: Objects) -> list[str]:
        """Sentences on what new objects, as they were read, have or lack beside the known ones."""
        return []

    def matches_by_name(self, known: Objects) -> bool:
        """Whether `conform` finds the known columns among the new ones by their titles."""
        return bool(known.features)

    def spell_like(self, texts: Sequence[Any], known: Objects) -> tuple[list[Any], list[str]]:
        """New texts in the spelling of the known ones, with notes on what was changed."""
        return list(texts), []

    def lone_table_widths(self, known: Objects) -> tuple[int, ...]:
        """The widths at which a whole table of numbers is one new object."""
        return ()

    def is_lone_file(self, name: str, head: bytes, from_folder: bool) -> bool:
        """Whether a file is one new object. `from_folder` says that the known ones were files."""
        return False

    # Showing objects and groups.

    @abstractmethod
    def painter(self, objects: Objects, style: Style) -> Painter | None:
        """What draws these objects; None if a picture would show nothing."""

    def preview(self, objects: Objects, side: int) -> Preview:
        """The first `side` objects, in at most as many columns."""
        if not is_table(objects):
            return ["shape"], [[str(np.shape(item))] for item in objects.items[:side]]

        def text(column: int, value: float) -> str:
            is_category = column in objects.levels and not np.isnan(value)
            return objects.levels[column][int(value)] if is_category else cell_text(value)

        rows = [[text(*cell) for cell in enumerate(row[:side])] for row in objects.items[:side]]
        return objects.features[:side], rows

    def column_title(self, table: Objects, column: int) -> str:
        return table.features[column] if table.features else f"feature {column + 1}"

    def portraits(self, objects: Objects, groups: Indices, count: int) -> list[Portrait]:
        """What sets each of `count` groups apart from the rest, from the objects as they were read.

        An object of the group -1 is only among the rest. A group may be empty.
        """
        return [Portrait()] * count

    def summary(self, table: Objects, members: Indices, weights: Floats) -> Summary:
        """The weighted means and category shares of some rows of the objects' table."""
        rows = np.asarray(table.items)[members]
        shares = {
            at: weights @ (rows[:, at, None] == range(len(names)))
            for at, names in table.levels.items()
        }
        return Summary(table, weighted_mean(rows, weights), shares)

    def contrast(self, one: Summary, other: Summary) -> Floats:
        """How much two groups differ in each column, on a scale that ranks the columns."""
        gaps = np.abs(one.means - other.means)
        if self.has_own_units:
            spreads = mean_and_spread(cells(one.table))[1]
            gaps /= np.where(spreads > 0, spreads, np.inf)
        for at, shares in one.shares.items():
            gaps[at] = np.abs(shares - other.shares[at]).sum()
        return np.nan_to_num(gaps)


class TextKind(Kind):
    """A kind whose items are strings."""

    form = "text"
    text_types: tuple[type, ...] = (str,)

    def check_item(self, index: int, item: Any) -> None:
        """Accept any text, also an empty one."""

    def from_python(self, values: Sequence[Any], measure: str) -> Objects:
        # Edit distance also compares lists of any symbols.
        allowed = (str, bytes, list, tuple, np.ndarray) if measure == "edit" else (str, bytes)
        for index, value in enumerate(values):
            if not isinstance(value, allowed):
                raise UnfitObject(
                    index, f'is not text, which "{measure}" compares. Use str() on it.'
                )
        return Objects(self.name, [v.tolist() if isinstance(v, np.ndarray) else v for v in values])

    def new_from_python(
        self, values: Sequence[Any], known: Objects, notes: Sequence[str]
    ) -> tuple[Objects, list[str]]:
        for index, value in enumerate(values):
            if not isinstance(value, self.text_types):
                what = self.title.lower()
                raise UnfitObject(index, f"is not text, but the known ones are {what}. Give text.")
        texts, changes = self.spell_like(
            [str(v) if isinstance(v, str) else v for v in values], known
        )
        return Objects(self.name, texts), changes

    def preview(self, objects: Objects, side: int) -> Preview:
        rows = [[f"{len(item):,}", _excerpt(item)] for item in objects.items[:side]]
        return ["length", "beginning"], rows


def as_arrays(values: Sequence[Any], why: str) -> list[Floats]:
    """Convert each value to an array of floats. `why` ends the refusal of one that is none."""
    arrays: list[Floats] = []
    for index, value in enumerate(values):
        try:
            arrays.append(np.asarray(value, np.float64))
        except (TypeError, ValueError):
            raise UnfitObject(index, f"is not made of numbers, {why}") from None
    return arrays


def weighted_mean(rows: Floats, weights: Floats) -> Floats:
    """Return the weighted mean of each column's known values; NaN where there is none."""
    known = weights @ ~np.isnan(rows)
    return weights @ np.nan_to_num(rows) / np.where(known > 0, known, np.nan)


def interpolated(values: Floats) -> Floats:
    """Bridge the unknown values with straight lines."""
    present = np.flatnonzero(~np.isnan(values))
    if len(present) == len(values):
        return values
    return np.interp(np.arange(len(values)), present, values[present])


def cell_text(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.6g}"


def _excerpt(item: str | bytes) -> str:
    if isinstance(item, bytes):
        return "(not text)"
    return " ".join(item[:_LONGEST_EXCERPT].split()) + "…" * (len(item) > _LONGEST_EXCERPT)
