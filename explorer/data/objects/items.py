"""Picking, joining and checking the items of `Objects`, whether they form a table or a list."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.core.errors import InputError
from explorer.core.wording import quoted
from explorer.data.objects import Objects

FILL_REMEDY = 'Type it in, or prepare the objects with "Fill unknown values" ("fill").'


class UnfitObject(InputError):
    """A refusal of one object, by code that knows its place but not its name."""

    def __init__(self, index: int, complaint: str) -> None:
        super().__init__(f"Object {index + 1} {complaint}")
        self.index, self.complaint = index, complaint

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        return UnfitObject, (self.index, self.complaint)


@contextmanager
def naming(name: Callable[[int], str]) -> Iterator[None]:
    """Refusals within call their object by its name."""
    try:
        yield
    except UnfitObject as error:
        raise InputError(f"{name(error.index)} {error.complaint}") from None


def is_table(objects: Objects) -> bool:
    if objects.kind == "spectra":
        return len(objects.items) > 0 and np.ndim(objects.items[0]) == 1
    return objects.kind in ("features", "counts")


def cells(objects: Objects) -> Floats:
    """The values of a table."""
    return np.asarray(objects.items, np.float64)


def lengths(objects: Objects) -> Indices:
    return np.fromiter(map(len, objects.items), np.intp, len(objects.items))


def picked(objects: Objects, indices: Indices) -> Objects:
    items = objects.items
    return replace(
        objects,
        items=items[indices] if isinstance(items, np.ndarray) else [items[i] for i in indices],
    )


def joined(first: Objects, second: Objects) -> Objects:
    if is_table(second):
        return replace(second, items=np.concatenate([first.items, second.items]))
    return replace(second, items=[*first.items, *second.items])


def column_name(objects: Objects, column: int) -> str:
    if column < len(objects.features):
        return f"column {quoted(objects.features[column])}"
    if objects.positions is not None:
        return f"the column at {objects.positions[column]:g}"
    return f"column {column + 1}"


def first_cell(objects: Objects, bad: Callable[[Floats], Mask]) -> tuple[int, str] | None:
    """The first object with a bad number, and the number's place in words."""
    if is_table(objects):
        table = cells(objects)
        for part in row_blocks(*table.shape):
            if (found := bad(table[part])).any():
                row, column = np.argwhere(found)[0]
                return part.start + int(row), f"in {column_name(objects, column)}"
    elif objects.kind in ("series", "spectra"):
        for index, item in enumerate(objects.items):
            if (found := bad(item[:, 1:] if objects.kind == "spectra" else item)).any():
                return index, f"at point {np.argwhere(found)[0, 0] + 1}"
    return None


def require_known(objects: Objects) -> None:
    if found := first_cell(objects, np.isnan):
        gower = " Gower's measure needs neither." if objects.kind == "features" else ""
        raise UnfitObject(found[0], f"has an unknown value {found[1]}. {FILL_REMEDY}{gower}")


def require_amounts(objects: Objects, purpose: str) -> None:
    if found := first_cell(objects, lambda values: values < 0):
        raise UnfitObject(
            found[0],
            f"has a negative value {found[1]}, but {purpose} needs amounts of 0 or more. Correct "
            "it, or choose a preparation and a measure that allow it, such as Euclidean alone.",
        )


def require_complete(objects: Objects) -> None:
    """Refuse what no step and no measure can use."""
    if not is_table(objects):
        for index, item in enumerate(objects.items):
            if item is None:
                raise UnfitObject(index, "is absent. Add it, or leave its name out.")
            if objects.kind in ("series", "images") and not item.size:
                raise UnfitObject(index, "has no values. Add them, or leave it out.")
            if objects.kind == "spectra" and not np.isfinite(item[:, 0]).all():
                raise UnfitObject(index, "has a point with no position. Type it in, or remove it.")
    if found := first_cell(objects, np.isinf):
        raise UnfitObject(found[0], f"has an infinite value {found[1]}. Replace it with a number.")
