"""The columns of the Objects tab. A cell is worded only when it comes into view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.charts.encoding import suggestions_in
from explorer.core.arrays import Floats, Indices
from explorer.core.wording import percent
from explorer.data.categories import Categories
from explorer.data.column_types import of_known_cells
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.objects import Objects, cell_of, is_table
from explorer.study.readout import Readout
from explorer.study.teaching import SuggestedLabels

CLASS, TYPE = "class", "type"
_MOST_FEATURES = 100
_EXCERPT = 200
_ORIGINS = ("", " (accepted)", " (suggested)")
_MARGIN = (
    "The lead of its nearest prototype over the best rival: 0% is a tie. Sort by it to find the "
    "doubtful objects."
)


@dataclass(frozen=True, eq=False)
class Field:
    """Something that is known of each object."""

    key: str
    title: str
    text: Callable[[int], str]
    ranks: Callable[[], Floats]
    """What to sort by; NaN where it is unknown. The first call may be slow."""
    explanation: str = ""
    is_figure: bool = False


def groupings(
    data: Dataset, readout: Readout | None, suggested: SuggestedLabels | None = None
) -> dict[str, Categories]:
    """Give the objects' classes and types, as far as there are any. The check set has no type."""
    found = {CLASS: data.classes} if data.classes.names else {}
    if guessed := suggestions_in(data, suggested):
        names = tuple(name + origin for name in guessed.names for origin in _ORIGINS)
        codes = len(_ORIGINS) * guessed.codes + guessed.accepted + 2 * guessed.pending
        found[CLASS] = Categories(names, np.maximum(codes, -1))
    if readout:
        order = readout.by_class
        codes = np.append(np.argsort(order), -1)[np.where(data.in_check, -1, readout.winners)]
        found[TYPE] = Categories(tuple(readout.names[at] for at in order), codes)
    return found


def fields(
    data: Dataset, readout: Readout | None, suggested: SuggestedLabels | None = None
) -> list[Field]:
    """List the columns: the name, the class and the model's verdict, then what the files say."""
    found = [Field("name", "Name", data.names.__getitem__, partial(_text_ranks, data.names))]
    groups, shown = groupings(data, readout, suggested), data.attached or data.objects
    if shown and kind_of(shown).is_text:
        found.append(_excerpts(shown.items))
    if CLASS in groups:
        found.append(
            _coded(CLASS, "Class", groups[CLASS], "The class that it was given, or else Teach’s.")
        )
    if readout and readout.judged.any():
        predicted = Categories(data.classes.names, readout.predicted)
        found.append(_coded("predicted", "Predicted", predicted, "The model’s class for it."))
    if readout:
        found.append(_coded(TYPE, "Type", groups[TYPE], f"The {readout.noun} that it belongs to."))
    if readout and readout.prototypes_decide:
        margins = np.where(data.in_check | (readout.rivals < 0), np.nan, readout.margins)

        def margin(index: int) -> str:
            return "" if np.isnan(margins[index]) else percent(margins[index], 1)

        found.append(Field("margin", "Margin", margin, lambda: margins, _MARGIN, True))
    if not data.trainable.all():
        codes = np.where(data.active, np.where(data.in_check, 0, -1), 1)
        status = Categories(("check set", "left out"), codes)
        found.append(_coded("status", "Status", status, "Why training does not see it."))
    found += [
        Field(f"column {title}", title, cells.__getitem__, partial(_column_ranks, data, title))
        for title, cells in data.metadata.items()
        # The class column is there already.
        if cells != data.labels
    ]
    table = data.objects
    if table and is_table(table) and len(table.features) <= _MOST_FEATURES:
        found += [
            Field(
                f"column {title}",
                title,
                partial(_brief_cell, table, at),
                partial(_column_ranks, data, title),
                is_figure=at not in table.levels,
            )
            for at, title in enumerate(table.features)
            if title not in data.metadata
        ]
    return found


def sorted_by(field: Field, objects: Indices, descending: bool) -> Indices:
    """Sort objects. Ties keep their order, and unknown values come last either way."""
    ranks = field.ranks()[objects]
    return objects[np.argsort(-ranks if descending else ranks, kind="stable")]


def _coded(key: str, title: str, groups: Categories, explanation: str) -> Field:
    names = (*groups.names, "")
    return Field(
        key, title, lambda index: names[groups.codes[index]], partial(_ranks, groups), explanation
    )


def _excerpts(texts: Sequence[str | bytes | None] | Floats) -> Field:
    def start(index: int) -> str:
        text = texts[index]
        return " ".join(text[:_EXCERPT].split()) if isinstance(text, str) else ""

    def ranks() -> Floats:
        return _text_ranks(
            tuple(text[:_EXCERPT] if isinstance(text, str) else "" for text in texts)
        )

    return Field("text", "Text", start, ranks, "Its beginning. Press Space to read all of it.")


def _brief_cell(table: Objects, column: int, index: int) -> str:
    value = table.items[index][column]
    is_rounded = column not in table.levels and abs(value) < 1e5
    return f"{value:.6g}" if is_rounded else cell_of(table, index, column)


def _ranks(groups: Categories) -> Floats:
    return np.where(groups.codes < 0, np.nan, groups.codes)


def _text_ranks(texts: tuple[str, ...]) -> Floats:
    return _ranks(of_known_cells("", tuple(texts), "text").categories)


def _column_ranks(data: Dataset, title: str) -> Floats:
    column = data.column(title)
    return column.values if column.spans else _ranks(column.categories)
