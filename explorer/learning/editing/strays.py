"""Objects that are empty, or far from everything: mostly failed measurements."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Indices, row_blocks
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import drawn
from explorer.core.progress import Progress, Step, within
from explorer.data.kinds import kind_of
from explorer.data.objects import Objects

_TEXT = "Looking for stray objects"
# A stray's nearest neighbour is this many times as far as nine in ten pairs are apart at most.
_FAR, _USUAL_PAIRS = 2.0, 0.9
# Failures resemble each other. So an object also strays if all but a few others are this many
# times as far as the median pair, unless that holds for so many that it is nothing special.
_REMOTE, _COMPANIONS, _MOST_REMOTE_SHARE = 1.9, 5, 0.03
# Among fewer objects, a single stray is part of too many pairs to stand out.
_FEWEST_OBJECTS = 25
_SCREENS, _MOST_CHECKED = 32, 30
_SECONDS = 0.3


@dataclass(frozen=True)
class Stray:
    object: int
    gap: float
    """To its nearest neighbour."""
    usual: float
    """Nine in ten pairs are no farther apart."""
    companions: int = 0
    """If it is one of a few strays together: the nearest that `gap` disregards. `usual` is then
    the median."""


def empty_objects(objects: Objects | None, among: Indices) -> Indices:
    """Those with no letter, count or signal. Zero is an ordinary value of other kinds."""
    return among[:0] if objects is None else among[kind_of(objects).empty(objects)[among]]


def far_objects(
    dissimilarities: Dissimilarities, among: Indices, progress: Progress
) -> list[Stray]:
    """The farthest first."""
    n, part = len(among), dissimilarities.subset(among)
    if n < _FEWEST_OBJECTS:
        return []
    some = part.sample(limits.USUAL_GAP, seed=0)
    pairs = part.square(some, within(progress, 0, 0.1), _TEXT)
    if not pairs.any():
        return []
    median, usual = np.quantile(pairs[pairs > 0].astype(float), (0.5, _USUAL_PAIRS)).tolist()
    # A stray is far from any few objects, which rules out nearly all others.
    screens, gaps, wider = some[:_SCREENS], np.empty(n), np.empty(n)
    columns = part.columns_to(screens, n, within(progress, 0.1, 0.1))
    for strip in row_blocks(n, 1, columns.height):
        progress(Step(0.1 + 0.6 * strip.start / n, _TEXT))
        objects = np.arange(strip.start, strip.stop)
        keys = columns.keys(objects)
        keys[objects[:, None] == screens] = np.inf
        keys.sort(axis=1)
        gaps[strip] = columns.values(keys[:, 0])
        wider[strip] = columns.values(keys[:, min(_COMPANIONS, len(screens) - 2)])
    remote = wider > _REMOTE * median
    remote &= remote.mean() <= 2 * _MOST_REMOTE_SHARE
    suspects = np.flatnonzero((gaps > _FAR * usual) | remote)
    suspects = suspects[np.argsort(-(gaps + wider)[suspects], kind="stable")][:_MOST_CHECKED]
    if not len(suspects):
        return []
    # The suspects themselves are the likeliest to be near one another.
    others = np.union1d(suspects, drawn(n, part.budget(_SECONDS) // len(suspects), 1))
    rows = part.read(suspects, others, within(progress, 0.7, 1), _TEXT)
    lone, together = [], []
    for suspect, row in zip(suspects, rows, strict=True):
        index, nearest = int(among[suspect]), np.sort(row[others != suspect]).tolist()
        if nearest[0] > _FAR * usual:
            lone.append(Stray(index, nearest[0], usual))
        elif remote[suspect] and (gap := nearest[: _COMPANIONS + 1][-1]) > _REMOTE * median:
            together.append(Stray(index, gap, median, _COMPANIONS))
    found = lone + together * (len(together) <= _MOST_REMOTE_SHARE * n)
    return sorted(found, key=lambda each: -each.gap)
