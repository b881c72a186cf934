"""Choosing objects by the values in their columns, for a map's filter or a study's subset."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Mask
from explorer.core.errors import InputError
from explorer.core.wording import listed, quoted, shortened
from explorer.data.column_types import is_unknown, typed
from explorer.data.dataset import Dataset
from explorer.data.names import folded_words

_MOST_NAMED = 5


@dataclass(frozen=True)
class Condition:
    """Some values of a column, or a range of its numbers or dates. `condition` makes one."""

    column: str
    values: tuple[str, ...] = ()
    """The cells to keep, as they were typed."""
    low: str = ""
    high: str = ""
    """The limits, which belong to the range. Either may be empty."""
    reading: str = ""
    """The column's type when the range was chosen, so that a later one cannot change it."""

    def holds(self, data: Dataset) -> Mask:
        """Mark the objects that meet it. A date such as "2019" must lie wholly in the range."""
        cells = data.cells_of(self.column)
        if not self.reading:
            return np.fromiter(map(set(self.values).__contains__, cells), bool, len(cells))
        column = typed(self.column, cells, self.reading)
        if column.question:  # Added objects have contradicted the order of day and month.
            return np.zeros(len(cells), bool)
        low = column.span(self.low)[0] if self.low else -math.inf
        high = column.span(self.high)[1] if self.high else math.inf
        return (column.limits[:, 0] >= low) & (column.limits[:, 1] <= high)

    @property
    def text(self) -> str:
        """It in a few words, such as "country: A, B" or "age: 18 to 65"."""
        if self.low and self.high:
            kept = f"{self.low} to {self.high}"
        elif self.reading:
            kept = f"from {self.low}" if self.low else f"up to {self.high}"
        else:
            names = [*dict.fromkeys("no value" if is_unknown(v) else v for v in self.values)]
            kept = ", ".join(map(shortened, names[:_MOST_NAMED]))
            kept += f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
        return f"{shortened(self.column, 40)}: {kept}"


def condition(
    data: Dataset,
    column: str,
    values: object = (),
    low: object = None,
    high: object = None,
) -> Condition:
    """Describe the objects that have certain values in a column.

    Parameters
    ----------
    data : Dataset
    column : str
        The title of a column of metadata, or of a compared one.
    values : str or sequence of str
        The values to keep, in any letter case; "" stands for the unknown ones.
    low, high : str, float or date, optional
        Instead, the limits of a range of numbers or dates. Both belong to it.

    Returns
    -------
    Condition
        For `MapStyle(filters=...)` and `Study.use_conditions`.

    Raises
    ------
    InputError
        If the column or a value is unknown, or a limit does not suit the column.
    """
    read = data.column(column)
    several = isinstance(values, Iterable) and not isinstance(values, str)
    wanted = [str(value) for value in (values if several else [values])]  # type: ignore[attr-defined]
    least, most = ("" if limit is None else str(limit).strip() for limit in (low, high))
    if not (least or most):
        return Condition(column, _spellings(data, column, wanted))
    if wanted:
        raise InputError(f"Give values of {quoted(column)} or a range, not both.")
    if not read.is_ordered:
        raise InputError(
            f"The column {quoted(column)} holds no numbers or dates, so it has no range. Give "
            "values, or correct the column's type."
        )
    spans = [read.span(limit) for limit in (least, most) if limit]
    if spans[0][0] > spans[-1][1]:
        raise InputError(f"The range from {least} to {most} is empty. Give the lower limit first.")
    return Condition(column, (), least, most, read.reading)


def _spellings(data: Dataset, title: str, wanted: Sequence[str]) -> tuple[str, ...]:
    """Every cell that means one of these values."""
    column = data.column(title)
    meaning = dict(zip(data.cells_of(title), column.cells, strict=True))
    by_fold = {folded_words(cell): value for cell, value in meaning.items()}
    meant = [meaning.get(value, by_fold.get(folded_words(value))) for value in wanted]
    unknown = [value for value, m in zip(wanted, meant, strict=True) if m is None and value]
    if unknown or not wanted:
        lack = f"has no value {listed(unknown)}" if unknown else "needs some values or a range"
        raise InputError(
            f"The column {quoted(title)} {lack}. It has {listed(column.categories.names)}."
        )
    rank = {value or "": place for place, value in enumerate(meant)}
    cells = [cell for cell, value in meaning.items() if value in rank]
    return tuple(sorted(cells, key=lambda cell: rank[meaning[cell]])) or ("",)


def meeting(data: Dataset, conditions: Iterable[Condition]) -> Mask:
    """Mark the objects that meet all the conditions."""
    return np.all([np.ones(len(data), bool), *(each.holds(data) for each in conditions)], axis=0)


def described(conditions: Iterable[Condition]) -> str:
    return "; ".join(each.text for each in conditions)


@dataclass(frozen=True)
class Subset:
    """The objects that a study works on: of all, or of a list, those that meet some conditions."""

    conditions: tuple[Condition, ...] = ()
    objects: tuple[int, ...] = ()
    title: str = ""
    """What the listed objects are, such as a cluster's name."""

    @property
    def text(self) -> str:
        return "; ".join(filter(None, (self.title, described(self.conditions))))

    def holds(self, data: Dataset) -> Mask:
        """Mark its objects."""
        among = np.isin(np.arange(len(data)), self.objects) | (not self.objects)
        return among & meeting(data, self.conditions)
