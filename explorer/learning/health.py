"""What a matrix is like before any model: how Euclidean, how metric, how true to the classes."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import drawn
from explorer.core.progress import Heartbeat, Progress, Step, silent, within
from explorer.data.dataset import Dataset
from explorer.learning.maps.projection import Projection

_TRIANGLE_SAMPLES, _TRIANGLE_SAMPLE_SIZE = 40, 100
_TRIANGLE_SECONDS, _NEIGHBOUR_SECONDS = 0.3, 2.0
_FEWEST_ROWS, _SHORTLISTED_ROWS = 200, 400
_TILE_ROWS = 1_000
_SHORTLIST_CELLS = 1 << 23
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Share:
    """A share from 0 to 1, and whether it was estimated."""

    value: float
    estimated: bool = False


@dataclass(frozen=True)
class Health:
    """The figures that say how far a matrix can be trusted.

    Attributes
    ----------
    negative_eigenvalues : Share
        Their part of the sum of all absolute eigenvalues.
    triangle_violations : Share
        Of all triples of objects.
    duplicates, conflicts : Share
        The objects at dissimilarity zero from another, and from one of another class.
    nearest_neighbour_accuracy : Share or None
        Leave-one-out, with the object's replicates left out too; None without two classes.
    original_accuracy : Share or None
        The same before a study relabelled or excluded objects, if it has.
    """

    negative_eigenvalues: Share
    triangle_violations: Share
    duplicates: Share
    conflicts: Share
    nearest_neighbour_accuracy: Share | None
    original_accuracy: Share | None = None


def health_of(data: Dataset, pcoa: Projection, progress: Progress = silent) -> Health:
    """Check a matrix. `pcoa` is its classical map, which has measured the eigenvalues already."""
    triangles = _triangle_violations(data.dissimilarities, within(progress, 0, 0.3))
    return Health(
        Share(pcoa.negative_share or 0.0, pcoa.shares_estimated),
        triangles,
        *_neighbour_shares(data, within(progress, 0.3, 1)),
    )


def nearest_neighbour_accuracy(data: Dataset, progress: Progress = silent) -> Share | None:
    """Measure how often an object's nearest neighbour has its class; None without two classes."""
    return _neighbour_shares(data, progress)[2]


def _neighbour_shares(data: Dataset, progress: Progress) -> tuple[Share, Share, Share | None]:
    n, budget = len(data), data.dissimilarities.budget(_NEIGHBOUR_SECONDS)
    count = min(n, limits.NEIGHBOUR_CHECK.most, max(budget // n, _FEWEST_ROWS))
    factored = data.dissimilarities.is_factored(Geometry("squared", 1.0))
    if shortlisted := factored and count * n > budget:
        count = min(n, _SHORTLISTED_ROWS)
    sampled, rows = count < n or shortlisted, np.sort(drawn(n, count, seed=5))
    tally, done = _Tally(data, rows), 0.0

    def report() -> None:
        progress(Step(min(done / count, 1), "Checking the neighbours"))

    tiles = _shortlists(data, rows, budget // count, report) if shortlisted else _tiles(data, count)
    for part, columns in tiles:
        report()
        tally.add(part, columns)
        width = 1 if shortlisted or columns is None else len(columns) / n
        done += (part.stop - part.start) * width
    duplicated, conflicting, scored = tally.duplicated, tally.conflicting, tally.right()
    has_score = len(data.classes.names) > 1 and len(scored) > 0
    return (
        Share(float(duplicated.mean()), sampled),
        Share(float(conflicting.mean()), sampled),
        Share(float(scored.mean()), sampled) if has_score else None,
    )


def _tiles(data: Dataset, count: int) -> Iterator[tuple[slice, Indices | None]]:
    """Cut the work up: whole rows for stored entries, and squares for those that are measured."""
    dissimilarities, n = data.dissimilarities, len(data)
    if dissimilarities.is_stored:
        yield from ((part, None) for part in row_blocks(count, n))
        return
    for part in row_blocks(count, 1, _TILE_ROWS):
        for across in dissimilarities.strips(n, part.stop - part.start):
            yield part, np.arange(across.start, across.stop)


def _shortlists(
    data: Dataset, rows: Indices, length: int, heartbeat: Heartbeat
) -> Iterator[tuple[slice, Indices | None]]:
    """Yield each object with its likeliest twins and neighbours, as the factor estimates them."""
    n, codes, groups = len(data), data.classes.codes, data.group_codes
    length = min(length, n)
    for part in row_blocks(len(rows), n, _SHORTLIST_CELLS):
        columns = data.dissimilarities.columns_to(rows[part], 0, lambda _: heartbeat())
        estimates = np.empty((len(rows[part]), n), np.float32)
        for strip in row_blocks(n, 1, columns.height):
            heartbeat()
            estimates[:, strip] = columns.keys(np.arange(strip.start, strip.stop)).T
        for place, (row, keys) in enumerate(zip(rows[part], estimates, strict=True), part.start):
            # To a factor, a twin is exactly as far as the object is from itself.
            twins = np.argpartition(np.abs(keys - keys[row]), length // 8)[: length // 8]
            keys[codes < 0] = np.inf
            if groups is not None:
                keys[groups == groups[row]] = np.inf
            nearest = np.argpartition(keys, length - 1)[:length]
            yield slice(place, place + 1), np.union1d(twins, nearest)


class _Tally:
    """Whether each row has a twin, a twin of another class, and nearest neighbours of its class."""

    def __init__(self, data: Dataset, rows: Indices) -> None:
        self._data, self._rows = data, rows
        self.duplicated, self.conflicting = np.zeros((2, len(rows)), bool)
        self._least = np.full(len(rows), np.inf)
        self._tied, self._agreeing = np.zeros((2, len(rows)))

    def add(self, part: slice, columns: Indices | None) -> None:
        """Look at some of the rows in some columns, or in all."""
        data, rows = self._data, self._rows[part]
        across = slice(None) if columns is None else columns
        own, codes, groups = data.classes.codes[rows], data.classes.codes[across], data.group_codes
        entries = data.dissimilarities.block(rows, columns)
        entries = entries.astype(np.result_type(entries.dtype, np.float32))
        selves = (np.arange(len(rows)), rows) if columns is None else rows[:, None] == columns
        entries[selves] = np.inf
        same = own[:, None] == codes
        self.duplicated[part] |= (entries == 0).any(axis=1)
        entries[:, codes < 0] = np.inf
        self.conflicting[part] |= (own >= 0) & ((entries == 0) & ~same).any(axis=1)
        if groups is not None:
            entries[groups[rows, None] == groups[across]] = np.inf
        least = np.minimum(entries.min(axis=1), self._least[part])
        nearest, still = entries == least.astype(entries.dtype)[:, None], least == self._least[part]
        self._tied[part] = still * self._tied[part] + np.count_nonzero(nearest, axis=1)
        agreeing = np.count_nonzero(nearest & same, axis=1)
        self._agreeing[part], self._least[part] = still * self._agreeing[part] + agreeing, least

    def right(self) -> Floats:
        """Score each row's neighbours. Ties share the vote, so the order of rows plays no part."""
        scored = (self._data.classes.codes[self._rows] >= 0) & (self._least < np.inf)
        return self._agreeing[scored] / self._tied[scored]


def _triangle_violations(dissimilarities: Dissimilarities, progress: Progress) -> Share:
    n = len(dissimilarities)
    samples, budget = [np.arange(n)], dissimilarities.budget(_TRIANGLE_SECONDS)
    if sampled := n > limits.TRIANGLES.most or n * n > budget:
        rng = np.random.default_rng(0)
        count = min(_TRIANGLE_SAMPLES, budget // _TRIANGLE_SAMPLE_SIZE**2)
        samples = [rng.choice(n, _TRIANGLE_SAMPLE_SIZE, False) for _ in range(count)]
    violations = 0
    for done, objects in enumerate(samples):
        stage = within(progress, done / len(samples), (done + 1) / len(samples))
        sides = dissimilarities.square(objects, stage, "Checking triangles")
        sides = sides.astype(np.float64)
        direct = sides * (1 - _ROUNDING)
        violations += sum(int(np.count_nonzero(direct > via[:, None] + via)) for via in sides)
    # At most one side of a triangle is too long, and it was counted in both directions.
    triangles = len(samples) * comb(len(samples[0]), 3)
    return Share(violations / 2 / max(triangles, 1), sampled)
