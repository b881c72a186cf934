"""What is asked of a reader of objects, and what it hands over."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.core.wording import listed, quoted
from explorer.data.choices import ChoiceNeeded
from explorer.data.kinds import kind_of
from explorer.data.kinds.images import Shades, own_shades
from explorer.data.kinds.kind import cell_text
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.metadata import ColumnChoice, Columns
from explorer.data.objects import ObjectKind, Objects

Role = Literal["name", "class", "replicate", "compare", "metadata", "ignore"]
ROLES: Mapping[Role, str] = {
    "name": "Tells the objects apart",
    "class": "What is to be learnt",
    "replicate": "Marks objects from one specimen, which stay together in every test",
    "compare": "What the measure sees",
    "metadata": "Kept to colour, filter and test by, but not compared",
    "ignore": "Not compared, shown or exported",
}
SINGLE_ROLES: tuple[Role, ...] = ("name", "class", "replicate")
"""Those that only one column can have."""
_SIDE = 12


@dataclass(frozen=True)
class Request:
    """What the user has said about a file. None leaves it to the reader."""

    content: ObjectKind | None = None
    transpose: bool | None = None
    label_column: str | None = None
    group_column: str | None = None
    known: frozenset[str] = frozenset()
    """Texts from elsewhere, among which the objects' names are to be expected."""
    progress: Progress = silent
    features: tuple[str, ...] = ()
    """Those of the known objects, if these are new cases."""
    shades: Callable[[NDArray[Any]], tuple[Shades, list[str]]] = own_shades
    """Turns an array of images into shades, with notes."""
    columns: Mapping[str, Role] = field(default_factory=dict)
    """Roles, by title or range of titles. Some may be meant for another table."""
    rank: str | None = None


@dataclass(frozen=True, eq=False)
class Grid:
    """A file's table as a preview shows it, with an object in each row and cells on demand."""

    titles: Sequence[str]
    height: int
    cell: Callable[[int, int], str]
    """The text in a row and a column."""
    roles: Sequence[Role] = ()
    """One for each title; none if the file is no table, of which only a corner is shown."""
    names: Sequence[str] = ()
    """Those of the rows, if no column holds them."""


@dataclass(frozen=True, eq=False)
class Found:
    """The objects of a file, and all else that it says about them."""

    format: str
    objects: Objects
    contents: tuple[ObjectKind, ...]
    """The kinds that the file can be read as."""
    names: tuple[str, ...] | None = None
    columns: Columns = field(default_factory=dict)
    """What describes the objects without being part of them."""
    choice: ColumnChoice | None = None
    """Which of them are the class and the group; None if the file has no say."""
    spare: Columns = field(default_factory=dict)
    """Features that the user might rather mean as the class or the group."""
    notes: tuple[str, ...] = ()
    guessed: bool = False
    transposed: bool | None = None
    ignored: Columns = field(default_factory=dict)
    grid: Grid | None = None
    titles: Sequence[str] = ()
    """The file's own, which differ from the grid's if the table was swapped or reshaped."""
    cutoffs: tuple[str, ...] = ()
    """The values for `rank` by which the file offers tables of its own."""
    question: ChoiceNeeded | None = None
    """Set where another reading is as plausible as this one."""


Reading = Callable[[Request], Found]
"""A file that has been read, and can quickly be understood in one way or another."""


def fitting_content(request: Request, contents: Sequence[ObjectKind]) -> ObjectKind:
    """The kind that was asked for, or else the first."""
    if request.content is not None and request.content not in contents:
        raise InputError(
            f"These objects cannot be read as {quoted(request.content)}. "
            f"Open them as {listed(contents)}."
        )
    return request.content or contents[0]


def fixed(found: Found) -> Reading:
    """The reading of a file that leaves nothing open."""

    def reading(request: Request) -> Found:
        fitting_content(request, found.contents)
        return found

    return reading


def assigned(titles: Sequence[str], columns: Mapping[str, Role]) -> dict[int, Role]:
    """The role of each column that `columns` names. A later entry overrides an earlier one."""
    return {at: role for key, role in columns.items() for at in places_of(titles, key)}


def places_of(titles: Sequence[str], key: str) -> range:
    """The columns that a title names, or a range "first:last" of which one end may be left out."""
    if (at := _place(titles, key)) is not None:
        return range(at, at + 1)
    for colon in (at for at, letter in enumerate(key) if letter == ":" and len(key) > 1):
        first = _place(titles, key[:colon]) if key[:colon] else 0
        last = _place(titles, key[colon + 1 :]) if key[colon + 1 :] else len(titles) - 1
        if first is not None and last is not None:
            return range(min(first, last), max(first, last) + 1)
    return range(0)


def _place(titles: Sequence[str], title: str) -> int | None:
    if title in titles:
        return titles.index(title)
    folded, wanted = list(map(str.casefold, titles)), title.strip().casefold()
    return folded.index(wanted) if folded.count(wanted) == 1 else None


def matrix_corner(written: WrittenMatrix) -> Grid:
    """The values as written, by which a user can tell distances from similarities."""
    values = written.values[:_SIDE, :_SIDE]
    numbers = [str(at + 1) for at in range(len(values))]
    rows = written.row_names or written.column_names or numbers
    return _framed(
        rows, (written.column_names or rows)[:_SIDE], [map(cell_text, row) for row in values]
    )


def objects_corner(objects: Objects, names: Sequence[str]) -> Grid:
    return _framed(names, *kind_of(objects).preview(objects, _SIDE))


def _framed(names: Sequence[str], titles: Sequence[str], cells: Sequence[Any]) -> Grid:
    rows = [(name, *row, *[""] * len(titles)) for name, row in zip(names, cells, strict=False)]
    return Grid(("", *titles), len(rows), lambda row, column: rows[row][column])
