"""The top left corner of what was read, as rows of text under a header."""

from collections.abc import Sequence
from typing import Any

from explorer.data.kinds import kind_of
from explorer.data.kinds.kind import cell_text
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.objects import Objects

Corner = tuple[tuple[str, ...], ...]

SIDE = 6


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
