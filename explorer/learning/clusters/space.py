"""The objects as the sphere sees them: distinct, in an order of their own, and Euclidean enough."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import thinned
from explorer.core.progress import Progress, Step, within
from explorer.learning.clusters.basins import basins_of, densities_of, evenly_spread
from explorer.learning.maps.spectrum import double_centred

PREPARING = "Preparing to find clusters"
_PROBES, _FEWEST_PROBES, _PROBING_SECONDS = 24, 4, 2.0
_CHECKED_AT_ONCE = 16
# With all objects as witnesses of the valleys, a smaller sample sees more.
_CORE_WITH_BASINS = 3_000
_LANDMARKS = 600
_STRONGLY_NEGATIVE = 0.1
# New objects land far out on the axes of the smallest eigenvalues, which therefore stay.
_SMALLEST_CLIPPED = 0.05
_LARGEST_RATIO = 1e10


@dataclass(frozen=True, eq=False)
class Clipping:
    """The negative axes of the first few objects of the core.

    Squared dissimilarities are those on the positive axes less those on the negative ones, so
    adding the latter back clips the negative eigenvalues, for new objects as for old ones.
    """

    negative_share: float
    row_means: Floats
    axes: Floats

    def coordinates(self, squares: Floats) -> Floats:
        """Place objects on the negative axes, from their squares to the core."""
        return (squares[:, : len(self.axes)] - self.row_means) @ self.axes


@dataclass(frozen=True, eq=False)
class Space:
    """The core: the distinct objects, or a sample of them, of which any first part is a sample."""

    objects: Indices
    counts: Indices
    """How many objects each one of the core stands for: itself and its copies."""
    places: Indices
    """For every object, its own or its original's place in the core; -1 if it has none."""
    scale: float
    clipping: Clipping | None = None
    negative_coordinates: Floats | None = None
    nearest: Indices | None = None
    """If the core is a sample: like `places`, with the nearest object's place instead of -1."""
    basins: Indices | None = None
    """For a sample in few dimensions, the peak of density that each one of the core lies under."""

    def squares(self, entries: NDArray[np.number]) -> Floats:
        """Scale, square and clip true dissimilarities to the core, (m, core)."""
        squares = _scaled_squares(entries, self.scale)
        if self.clipping is not None and self.negative_coordinates is not None:
            new, old = self.clipping.coordinates(squares), self.negative_coordinates
            added = np.vecdot(new, new)[:, None] + np.vecdot(old, old) - 2 * new @ old.T
            squares += np.where(squares > 0, np.maximum(added, 0), 0)
        return squares.astype(np.float32)


def space_of(
    dissimilarities: Dissimilarities, rng: np.random.Generator, progress: Progress
) -> Space:
    """Find the distinct objects, draw the core, and clip its negative eigenvalues if need be."""
    size = dissimilarities.sample_size(limits.SPHERE)
    survey = _whole_survey if len(dissimilarities) <= size else quick_survey
    remoteness, originals = survey(dissimilarities, within(progress, 0, 0.2))
    distinct, counts = np.unique(originals, return_counts=True)
    # Dealt out along the objects' remoteness, so that the order follows a reordering of the rows.
    order = np.argsort(remoteness[distinct], kind="stable")[rng.permutation(len(distinct))]
    densities = []
    if len(distinct) > size and dissimilarities.is_cheap:
        densities = densities_of(
            dissimilarities, originals, distinct[order], within(progress, 0.2, 0.2)
        )
    if densities:
        size = min(size, _CORE_WITH_BASINS)
        order = order[evenly_spread(dissimilarities, distinct[order], size)]
    objects, places = distinct[order[:size]], np.full(len(originals), -1)
    places[objects] = np.arange(len(objects))
    space = _clipped(
        dissimilarities,
        objects,
        counts[order[:size]],
        places[originals],
        within(progress, 0.2, 0.3),
    )
    if len(objects) == len(distinct):
        return space
    split = 0.5 if densities else 1
    nearest = nearest_in(dissimilarities, space, within(progress, 0.3, split))[originals]
    basins = basins_of(densities, objects, within(progress, split, 1)) if densities else None
    return replace(space, nearest=nearest, basins=basins)


def nearest_in(dissimilarities: Dissimilarities, space: Space, progress: Progress) -> Indices:
    """Find each object's place in the core: its own, its original's or its nearest object's."""
    if space.nearest is not None:
        return space.nearest
    rest, nearest = np.flatnonzero(space.places < 0), space.places.copy()
    if len(rest):
        adjusted = space.squares if space.clipping else None
        found, _ = dissimilarities.nearest(rest, space.objects, 1, progress, adjusted=adjusted)
        nearest[rest] = found[:, 0]
    return nearest


def core_squares(dissimilarities: Dissimilarities, space: Space, progress: Progress) -> Floats:
    """Return the clipped squares among the objects of the core."""
    m = len(space.objects)
    squares = np.empty((m, m), np.float32)
    for part in row_blocks(m, m):
        progress(Step(part.start / m, PREPARING))
        squares[part] = space.squares(dissimilarities.block(space.objects[part], space.objects))
    return squares


def _whole_survey(dissimilarities: Dissimilarities, progress: Progress) -> tuple[Floats, Indices]:
    """Find each object's remoteness, and the first object of which it is a copy (or itself)."""
    n, unit = len(dissimilarities), dissimilarities.typical_value
    remoteness, originals = np.empty(n), np.empty(n, np.intp)
    for part in row_blocks(n, n):
        progress(Step(part.start / n, PREPARING))
        entries = dissimilarities.block(part)
        # Sums of whole numbers tie often; sums of their roots do not.
        remoteness[part] = np.sqrt(np.divide(entries, unit, dtype=np.float64)).sum(axis=1)
        rows, columns = np.nonzero(entries[:, : part.stop] == 0)
        same = np.isclose(remoteness[part][rows], remoteness[columns], rtol=1e-9, atol=0)
        originals[part] = np.arange(part.start, part.stop)
        np.minimum.at(originals[part], rows[same], columns[same])
    return remoteness, originals


def quick_survey(dissimilarities: Dissimilarities, progress: Progress) -> tuple[Floats, Indices]:
    """Find each object's fingerprint and original from a few entries. Copies share both."""
    points = dissimilarities.points
    prints = _fingerprints(dissimilarities, progress) if points is None else _mixed(points)
    _, firsts, kinds = np.unique(prints, return_index=True, return_inverse=True)
    originals = firsts[kinds]
    copies = np.flatnonzero(originals != np.arange(len(prints)))
    for part in row_blocks(len(copies), 1, _CHECKED_AT_ONCE if points is None else 1 << 14):
        progress(Step(0.8 + 0.2 * part.start / len(copies), PREPARING))
        some = copies[part]
        if points is None:
            differ = dissimilarities.block(some, originals[some]).diagonal() != 0
        else:
            differ = (points[some] != points[originals[some]]).any(axis=1)
        originals[some[differ]] = some[differ]
    return prints, originals


def _fingerprints(dissimilarities: Dissimilarities, progress: Progress) -> Floats:
    n, cost = len(dissimilarities), dissimilarities.pair_seconds
    count = int(np.clip(_PROBING_SECONDS / (n * cost), _FEWEST_PROBES, _PROBES))
    probes, prints = thinned(np.arange(n), count), np.empty(n)
    for part in row_blocks(n, count, min(1 << 17, int(0.1 / cost))):
        progress(Step(0.8 * part.start / n, PREPARING))
        prints[part] = _mixed(dissimilarities.block(probes, np.arange(part.start, part.stop)).T)
    return prints


def _mixed(table: NDArray[np.number]) -> Floats:
    """Sum the columns at random weights, in turn: a product may round equal rows differently."""
    sums, rng = np.zeros(len(table)), np.random.default_rng(0)
    for column in table.T:
        sums += rng.random() * column
    return sums


def _clipped(
    dissimilarities: Dissimilarities,
    objects: Indices,
    counts: Indices,
    places: Indices,
    progress: Progress,
) -> Space:
    landmarks = objects[:_LANDMARKS]
    among = dissimilarities.block(landmarks, landmarks).astype(np.float64)
    scale = float(np.median(among[among > 0])) if among.any() else 1.0
    space = Space(objects, counts, places, scale)
    progress(Step(0, PREPARING))
    is_euclidean = dissimilarities.points is not None
    if is_euclidean or (clipping := _clipping(_scaled_squares(among, scale))) is None:
        return space
    coordinates = []
    for part in row_blocks(len(objects), len(objects)):
        progress(Step(part.start / len(objects), PREPARING))
        entries = dissimilarities.block(objects[part], landmarks)
        coordinates.append(clipping.coordinates(_scaled_squares(entries, scale)))
    return replace(space, clipping=clipping, negative_coordinates=np.vstack(coordinates))


def _scaled_squares(entries: NDArray[np.number], scale: float) -> Floats:
    return np.minimum(np.divide(entries, scale, dtype=np.float64), _LARGEST_RATIO) ** 2


def _clipping(squares: Floats) -> Clipping | None:
    values, vectors = np.linalg.eigh(double_centred(squares))
    negative = -values[values < 0].sum()
    if negative <= _STRONGLY_NEGATIVE * np.abs(values).sum():
        return None
    clipped = values < _SMALLEST_CLIPPED * values[0]
    axes = vectors[:, clipped] / (2 * np.sqrt(-values[clipped]))
    return Clipping(float(negative / np.abs(values).sum()), squares.mean(axis=1), axes)
