"""The top left corner of what was read, as rows of text under a header."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.data.matrices.written import WrittenMatrix
from explorer.data.objects import Objects

Corner = tuple[tuple[str, ...], ...]

SIDE = 6
_LONGEST_EXCERPT = 60


def matrix_corner(written: WrittenMatrix) -> Corner:
    """The values as written, by which a user can tell distances from similarities."""
    values = written.values[:SIDE, :SIDE]
    numbers = [str(at + 1) for at in range(len(values))]
    rows = written.row_names or written.column_names or numbers
    return _framed(
        rows, (written.column_names or rows)[:SIDE], [map(_number, row) for row in values]
    )


def objects_corner(objects: Objects, names: Sequence[str]) -> Corner:
    items = objects.items[:SIDE]
    if isinstance(items, np.ndarray) and items.ndim == 2:
        cells = [
            [_cell(objects, at, value) for at, value in enumerate(row[:SIDE])] for row in items
        ]
        return _framed(names, objects.features[:SIDE], cells)
    if objects.kind == "series":
        titles = ["steps", *(f"step {at + 1}" for at in range(SIDE - 1))]
        cells = [[f"{len(item):,}", *map(_channels, item[: SIDE - 1])] for item in items]
    elif objects.kind == "spectra":
        titles = ["points", "from", "to"]
        cells = [[f"{len(item):,}", *map(_number, (*item[:1, 0], *item[-1:, 0]))] for item in items]
    elif objects.kind == "images":
        titles = ["width", "height", "colour"]
        cells = [[*map(str, item.shape[1::-1]), "yes" if item.ndim > 2 else "no"] for item in items]
    else:
        titles = ["length", "beginning"]
        cells = [[f"{len(item):,}", _excerpt(item)] for item in items]
    return _framed(names, titles, cells)


def _framed(names: Sequence[str], titles: Sequence[str], cells: Sequence[Any]) -> Corner:
    rows = [(name, *row) for name, row in zip(names, cells, strict=False)]
    return ("", *titles), *(row + ("",) * (len(titles) + 1 - len(row)) for row in rows)


def _number(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.6g}"


def _cell(objects: Objects, column: int, value: float) -> str:
    is_category = column in objects.levels and not np.isnan(value)
    return objects.levels[column][int(value)] if is_category else _number(value)


def _channels(step: Sequence[float]) -> str:
    return "; ".join(map(_number, step[:3])) + "; …" * (len(step) > 3)


def _excerpt(item: str | bytes) -> str:
    if isinstance(item, bytes):
        return "(not text)"
    return " ".join(item[:_LONGEST_EXCERPT].split()) + "…" * (len(item) > _LONGEST_EXCERPT)
