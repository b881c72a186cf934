"""Which objects are copies of others, and a figure for each by which to put them in order."""

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import thinned
from explorer.core.progress import Progress, Step

PREPARING = "Preparing to find clusters"
_PROBES, _FEWEST_PROBES, _PROBING_SECONDS = 24, 4, 2.0
_CHECKED_AT_ONCE = 16


def whole_survey(dissimilarities: Dissimilarities, progress: Progress) -> tuple[Floats, Indices]:
    """Each object's remoteness, and the first object of which it is a copy (or itself)."""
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
    """The same from a few entries for each object. Copies have the same fingerprint."""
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
    """Column by column, since a matrix product may round equal rows differently."""
    sums, rng = np.zeros(len(table)), np.random.default_rng(0)
    for column in table.T:
        sums += rng.random() * column
    return sums
