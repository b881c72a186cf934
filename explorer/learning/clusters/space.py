"""The objects as the sphere sees them: distinct, in an order of their own, and Euclidean enough."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import Dissimilarities, typical_value
from explorer.core.progress import Progress, Step, within

MAX_CORE = 5_000
_LANDMARKS = 600
_STRONGLY_NEGATIVE = 0.1
# New objects land far out on the axes of the smallest eigenvalues, which therefore stay.
_SMALLEST_CLIPPED = 0.05
_LARGEST_RATIO = 1e10
_PREPARING = "Preparing to find clusters"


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

    def squares(self, entries: NDArray[np.number]) -> Floats:
        """Scaled, squared and clipped, from true dissimilarities to the core, (m, core)."""
        squares = _scaled_squares(entries, self.scale)
        if self.clipping is not None and self.negative_coordinates is not None:
            new, old = self.clipping.coordinates(squares), self.negative_coordinates
            added = np.vecdot(new, new)[:, None] + np.vecdot(old, old) - 2 * new @ old.T
            squares += np.where(squares > 0, np.maximum(added, 0), 0)
        return squares.astype(np.float32)


def space_of(
    dissimilarities: Dissimilarities, rng: np.random.Generator, progress: Progress
) -> Space:
    remoteness, originals = _survey(dissimilarities, within(progress, 0, 0.7))
    distinct, counts = np.unique(originals, return_counts=True)
    # Dealt out along the objects' remoteness, so that the order follows a reordering of the rows.
    order = np.argsort(remoteness[distinct], kind="stable")[rng.permutation(len(distinct))]
    objects = distinct[order[:MAX_CORE]]
    places = np.full(len(originals), -1)
    places[objects] = np.arange(len(objects))
    landmarks = objects[:_LANDMARKS]
    among = dissimilarities.block(landmarks, landmarks).astype(np.float64)
    scale = float(np.median(among[among > 0])) if among.any() else 1.0
    space = Space(objects, counts[order[:MAX_CORE]], places[originals], scale)
    progress(Step(0.7, _PREPARING))
    clipping = _clipping(_scaled_squares(among, scale))
    if clipping is None:
        return space
    coordinates = []
    for part in row_blocks(len(objects), len(dissimilarities)):
        progress(Step(0.8 + 0.2 * part.start / len(objects), _PREPARING))
        entries = dissimilarities.block(objects[part], landmarks)
        coordinates.append(clipping.coordinates(_scaled_squares(entries, scale)))
    return replace(space, clipping=clipping, negative_coordinates=np.vstack(coordinates))


def core_squares(dissimilarities: Dissimilarities, space: Space, progress: Progress) -> Floats:
    m = len(space.objects)
    squares = np.empty((m, m), np.float32)
    for part in row_blocks(m, m):
        progress(Step(part.start / m, _PREPARING))
        squares[part] = space.squares(dissimilarities.block(space.objects[part], space.objects))
    return squares


def _scaled_squares(entries: NDArray[np.number], scale: float) -> Floats:
    return np.minimum(np.divide(entries, scale, dtype=np.float64), _LARGEST_RATIO) ** 2


def _survey(dissimilarities: Dissimilarities, progress: Progress) -> tuple[Floats, Indices]:
    """Each object's remoteness, and the first object of which it is a copy (or itself)."""
    n, unit = len(dissimilarities), typical_value(dissimilarities)
    remoteness, originals = np.empty(n), np.empty(n, np.intp)
    for part in row_blocks(n, n):
        progress(Step(part.start / n, _PREPARING))
        entries = dissimilarities.block(part)
        # Sums of whole numbers tie often; sums of their roots do not.
        remoteness[part] = np.sqrt(np.divide(entries, unit, dtype=np.float64)).sum(axis=1)
        rows, columns = np.nonzero(entries[:, : part.stop] == 0)
        same = np.isclose(remoteness[part][rows], remoteness[columns], rtol=1e-9, atol=0)
        originals[part] = np.arange(part.start, part.stop)
        np.minimum.at(originals[part], rows[same], columns[same])
    return remoteness, originals


def _clipping(squares: Floats) -> Clipping | None:
    means = squares.mean(axis=1)
    gram = -0.5 * (squares - means - means[:, None] + means.mean())
    values, vectors = np.linalg.eigh(gram)
    negative = -values[values < 0].sum()
    if negative <= _STRONGLY_NEGATIVE * np.abs(values).sum():
        return None
    clipped = values < _SMALLEST_CLIPPED * values[0]
    axes = vectors[:, clipped] / (2 * np.sqrt(-values[clipped]))
    return Clipping(float(negative / np.abs(values).sum()), means, axes)
