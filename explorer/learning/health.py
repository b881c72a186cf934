"""What a matrix is like before any model: how Euclidean, how metric, how true to the classes."""

from dataclasses import dataclass
from math import comb

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within
from explorer.data.dataset import Dataset
from explorer.learning.maps.projection import Projection

_MOST_FOR_ALL_TRIANGLES = 400
_TRIANGLE_SAMPLES, _TRIANGLE_SAMPLE_SIZE = 40, 100
_MOST_ROWS = 10_000
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Share:
    value: float
    estimated: bool = False


@dataclass(frozen=True)
class Health:
    negative_eigenvalues: Share
    """Their part of the sum of all absolute eigenvalues."""
    triangle_violations: Share
    """Of all triples of objects."""
    duplicates: Share
    """Of the objects: those at dissimilarity zero from another."""
    conflicts: Share
    """Of the objects: those at dissimilarity zero from one of another class."""
    nearest_neighbour_accuracy: Share | None
    """Leave-one-out, with the object's replicates left out too; None without two classes."""
    original_accuracy: Share | None = None
    """The same before a study relabelled or excluded objects, if it has."""


def health_of(data: Dataset, pcoa: Projection, progress: Progress = silent) -> Health:
    """`pcoa` is the data's classical map, which has measured the eigenvalues already."""
    triangles = _triangle_violations(data.dissimilarities, within(progress, 0, 0.3))
    return Health(
        Share(pcoa.negative_share or 0.0, pcoa.shares_estimated),
        triangles,
        *_neighbour_shares(data, within(progress, 0.3, 1)),
    )


def nearest_neighbour_accuracy(data: Dataset, progress: Progress = silent) -> Share | None:
    return _neighbour_shares(data, progress)[2]


def _neighbour_shares(data: Dataset, progress: Progress) -> tuple[Share, Share, Share | None]:
    n = len(data)
    sampled = n > _MOST_ROWS
    rows = np.sort(np.random.default_rng(0).permutation(n)[:_MOST_ROWS])
    verdicts = np.empty((3, len(rows)))
    for part in row_blocks(len(rows), n):
        progress(Step(part.start / len(rows), "Checking the neighbours"))
        verdicts[:, part] = _verdicts(data, rows[part])
    duplicated, conflicting, right = verdicts
    scored = right[~np.isnan(right)]
    has_score = len(data.classes.names) > 1 and len(scored) > 0
    return (
        Share(float(duplicated.mean()), sampled),
        Share(float(conflicting.mean()), sampled),
        Share(float(scored.mean()), sampled) if has_score else None,
    )


def _verdicts(data: Dataset, rows: Indices) -> tuple[Floats, Floats, Floats]:
    """Whether each has a twin, a twin of another class, and a nearest neighbour of its own class.

    Tied neighbours share the vote, so that the order of the rows plays no part.
    """
    codes, groups = data.classes.codes, data.group_codes
    entries = data.dissimilarities.block(rows)
    entries = entries.astype(np.result_type(entries.dtype, np.float32))
    entries[np.arange(len(rows)), rows] = np.inf
    labelled = codes[rows] >= 0
    same = codes[rows, None] == codes
    duplicated = (entries == 0).any(axis=1)
    entries[:, codes < 0] = np.inf
    conflicting = labelled & ((entries == 0) & ~same).any(axis=1)
    if groups is not None:
        entries[groups[rows, None] == groups] = np.inf
    least = entries.min(axis=1)
    nearest = entries == least[:, None]
    right = np.count_nonzero(nearest & same, axis=1) / np.count_nonzero(nearest, axis=1)
    return duplicated * 1.0, conflicting * 1.0, np.where(labelled & (least < np.inf), right, np.nan)


def _triangle_violations(dissimilarities: Dissimilarities, progress: Progress) -> Share:
    n = len(dissimilarities)
    samples = [np.arange(n)]
    if n > _MOST_FOR_ALL_TRIANGLES:
        rng = np.random.default_rng(0)
        samples = [rng.choice(n, _TRIANGLE_SAMPLE_SIZE, False) for _ in range(_TRIANGLE_SAMPLES)]
    violations = 0
    for done, objects in enumerate(samples):
        progress(Step(done / len(samples), "Checking triangles"))
        sides = dissimilarities.block(objects, objects).astype(np.float64)
        direct = sides * (1 - _ROUNDING)
        violations += sum(int(np.count_nonzero(direct > via[:, None] + via)) for via in sides)
    # At most one side of a triangle is too long, and it was counted in both directions.
    triangles = len(samples) * comb(len(samples[0]), 3)
    return Share(violations / 2 / max(triangles, 1), len(samples) > 1)
