"""Which real objects show a prototype: the one rule behind the window, figures and Python."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.core.geometry import Geometry
from explorer.core.matrix.neighbours import least_of
from explorer.core.matrix.protocol import Dissimilarities
from explorer.learning.model import Model

Among = Literal["members", "all"]
"""A prototype's own members, with copies counted once; or every object, as in the paper."""

# A drag asks for exemplars at every frame, so large prototypes are judged by a sample.
_ENTRIES, _FEWEST_JUDGES = 200_000, 24


def require_among(among: str) -> None:
    if among not in ("members", "all"):
        raise InputError(f"among is {among!r}. Give 'members' or 'all'.")


@dataclass(frozen=True, eq=False)
class Candidates:
    """The objects that may show a prototype."""

    objects: Indices
    copies: Indices | None = None
    """For each, how many objects it stands for, itself included."""
    values: Floats | None = None
    """Their dissimilarities by the data's own measure, where the model's would mislead."""

    def nearest(
        self, model: Model, index: int, row: Floats, count: int, data: Dissimilarities | None
    ) -> tuple[Indices, Floats, Indices]:
        """Return the nearest, their dissimilarities and their copies. See `Model.nearest`."""
        places: Indices
        if self.values is None:
            objects, values = model.nearest(index, row, self.objects, count, data)
            places, values = np.searchsorted(self.objects, objects), model.geometry.invert(values)
        else:
            places, values = least_of(self.values, np.arange(len(self.objects)), count)
        copies = np.ones(len(places), np.intp) if self.copies is None else self.copies[places]
        return self.objects[places], values, copies


def own_members(
    model: Model, index: int, members: Mask, copies: Indices | None, data: Dissimilarities
) -> Candidates:
    """Make candidates of the `members`: the objects that a prototype wins and that have its class.

    Of the objects that share a number in `copies`, the first stands for all.
    """
    objects, counts = np.flatnonzero(members), None
    if copies is not None:
        _, firsts, counts = np.unique(copies[objects], return_index=True, return_counts=True)
        objects, counts = objects[np.sort(firsts)], counts[np.argsort(firsts)]
    values = by_own_measure(model, index, objects, data) if model.learned else None
    return Candidates(objects, counts, values)


def by_own_measure(model: Model, index: int, objects: Indices, data: Dissimilarities) -> Floats:
    """Compute a prototype's dissimilarities to objects as if it mixed the data's own measure.

    A learned geometry keeps only the main axes. An object that is like no other has little on any
    of them, so it lands at the centre and would pass for typical.
    """
    if not len(objects):
        return np.empty(0)
    judges, weights = model.prototypes[index].support, model.prototypes[index].weights
    if len(judges) > (most := min(max(_ENTRIES // len(objects), _FEWEST_JUDGES), 500)):
        marks = (np.arange(most) + 0.5) / most * weights.sum()
        places, times = np.unique(np.searchsorted(weights.cumsum(), marks), return_counts=True)
        judges, weights = judges[places], times / most
    entries = data.estimate(judges, np.concatenate([judges, objects]))
    geometry = Geometry("squared", float(entries.max()) or 1.0)
    means = weights @ geometry.apply(entries)
    return geometry.invert(means[len(judges) :] - means[: len(judges)] @ weights / 2)


def as_array(rows: list[Indices], k: int, nearest: Callable[[int], Indices]) -> Indices:
    """Give each prototype's exemplars `k` places, in which a short row repeats its last.

    No number could stand for "none" without also indexing an object, so a prototype without
    members gets its `nearest` objects, and a warning.
    """
    if empty := [str(at) for at, row in enumerate(rows) if not len(row)]:
        warnings.warn(
            f"No object is a member of prototype {', '.join(empty)}: it wins none "
            "of its own class. Its row holds the nearest objects instead, which are no exemplars.",
            stacklevel=3,
        )
    filled = (row if len(row) else nearest(at) for at, row in enumerate(rows))
    return np.array([row[np.minimum(np.arange(k), len(row) - 1)] for row in filled])
