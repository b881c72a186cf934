"""What is asked of a reader of objects, and what it hands over."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.core.wording import listed, quoted
from explorer.data.kinds import kind_of
from explorer.data.kinds.images import Shades, own_shades
from explorer.data.kinds.kind import cell_text
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.metadata import ColumnChoice, Columns
from explorer.data.objects import ObjectKind, Objects

Corner = tuple[tuple[str, ...], ...]
SIDE = 6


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


def matrix_corner(written: WrittenMatrix) -> Corner:
    """The values as written, by which a user can tell distances from similarities."""
    values = written.values[:SIDE, :SIDE]
    numbers = [str(at + 1) for at in range(len(values))]
    rows = written.row_names or written.column_names or numbers
    return _framed(
        rows, (written.column_names or rows)[:SIDE], [map(cell_text, row) for row in values]
    )


def objects_corner(objects: Objects, names: Sequence[str]) -> Corner:
    return _framed(names, *kind_of(objects).preview(objects, SIDE))


def _framed(names: Sequence[str], titles: Sequence[str], cells: Sequence[Any]) -> Corner:
    rows = [(name, *row) for name, row in zip(names, cells, strict=False)]
    return ("", *titles), *(row + ("",) * (len(titles) + 1 - len(row)) for row in rows)
