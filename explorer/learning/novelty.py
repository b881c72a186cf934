"""How strange a new object is, beside ordinary objects that were held out.

Four signs count, each as a logarithm:

- the dissimilarity to the nearest known object, by the study's own measure, which shows the
  strangeness that a geometry of classes hides;
- the spacing of the known objects around it, as sparse regions excuse a wider gap;
- the dissimilarity to the nearest object of another class, as a poor measurement of a known
  class is far from all classes, while a new class is not;
- the misfit to the model, as `Verdicts.misfits` has it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.errors import InputError
from explorer.core.matrix.neighbours import least_in_rows
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import thinned
from explorer.core.progress import Heartbeat

N_SIGNS = 4
_NEAREST, _SPACING, _OTHER_CLASS, _MISFIT = range(N_SIGNS)
# The weights of each sign's departure from what is usual for the class, and of the class's own
# departure from all. They were chosen by leaving classes out. A class that stands apart and fits
# well is held to a stricter limit, which its own objects seldom reach.
_OF_OBJECT = np.array([1.0, -0.85, -0.25, 0.3])
_OF_CLASS = np.array([0.5, -0.6, 0.25, -0.3])
# Without a bound, one very distinct class would get all the false alarms.
_MOST_DISTINCT = 1.5
# Being far from the other classes excuses this many spreads at most, or a gross outlier would pass.
_MOST_EXCUSED = 2.0
# A class's usual signs are drawn towards those of all, as if by this many more objects.
_PRIOR_OBJECTS = 2
# This share of a sign's mean is added before the logarithm, so that twins do not stretch the scale.
_FLOOR = 0.3
_LEAST_SPREAD = 0.02
_AROUND, _SPACED_BY = 5, 3
_SPACING_CELLS, _SPACING_SECONDS, _FEWEST_TO_SPACE_BY = 25_000_000, 2.0, 50
# Held-out objects had a part in choosing the settings, so new ones are flagged a little more often.
_CAUTION = 0.9
USUAL_STRICTNESS = 0.05
STRICTNESS = {"Lenient": 0.01, "Usual": USUAL_STRICTNESS, "Strict": 0.1, "Very strict": 0.2}
"""Some shares of ordinary cases that may be flagged, by name."""
LEAST_STRICTNESS, MOST_STRICTNESS = 0.001, 0.5


def checked_strictness(share: object) -> float:
    """Refuse a strictness that is no share of ordinary cases."""
    if isinstance(share, float | np.floating) and LEAST_STRICTNESS <= share <= MOST_STRICTNESS:
        return float(share)
    raise InputError(
        f"The strictness is {share!r}. Give the share of ordinary cases that may be flagged, from "
        f"{LEAST_STRICTNESS} to {MOST_STRICTNESS}, such as {USUAL_STRICTNESS} for 5%."
    )


@dataclass(frozen=True, eq=False)
class Known:
    """The objects that a new one is compared with, in the order of its columns."""

    codes: Indices
    """The class or cluster of each, or -1."""
    spacings: Floats
    """The mean dissimilarity of each to its few nearest others."""

    def signs(self, rows: NDArray[np.number], labels: Indices, misfits: Floats) -> Floats:
        """Read the signs, (objects, 4), of objects that were given `labels`.

        An infinite entry of `rows` is passed over, and a sign that cannot be read is infinite.
        """
        signs = np.empty((len(rows), N_SIGNS))
        signs[:, _MISFIT] = misfits
        for part in row_blocks(*rows.shape):
            block = rows[part].astype(np.float64)
            least = least_in_rows(block, min(_AROUND, block.shape[1]))[1]
            signs[part, _NEAREST] = least.min(axis=1)
            # All that tie with the last count alike, so the order of the columns is of no account.
            around = (block <= least.max(axis=1, keepdims=True)) & np.isfinite(block)
            total = np.where(around, self.spacings, 0).sum(axis=1)
            signs[part, _SPACING] = total / np.maximum(around.sum(axis=1), 1)
            block[(self.codes == labels[part, None]) | (self.codes < 0)] = np.inf
            signs[part, _OTHER_CLASS] = block.min(axis=1)
        return np.maximum(signs, 0)


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The training objects under the study's own measure. Replicates share one of the `sets`."""

    data: Dissimilarities
    objects: Indices
    codes: Indices
    sets: Indices
    heartbeat: Heartbeat

    def known(self, columns: Indices) -> Known:
        """Describe some of the objects as those that others are compared with."""
        cells = min(_SPACING_CELLS, self.data.budget(_SPACING_SECONDS))
        among = thinned(self.objects, max(cells // len(columns), _FEWEST_TO_SPACE_BY))
        spacings = np.empty(len(columns))
        for part in row_blocks(len(columns), len(among)):
            rows = self.apart(columns[part], among)
            least = least_in_rows(rows, min(_SPACED_BY, len(among)))[1]
            found = np.isfinite(least)
            spacings[part] = np.where(found, least, 0).sum(axis=1) / found.sum(axis=1).clip(1)
        return Known(self.codes[columns], np.maximum(spacings, 0))

    def signs(
        self, tested: Indices, columns: Indices, known: Known, labels: Indices, misfits: Floats
    ) -> Floats:
        """Read the signs of some of the objects as if they and their replicates were new."""
        parts = row_blocks(len(tested), len(columns))
        return np.vstack(
            [known.signs(self.apart(tested[p], columns), labels[p], misfits[p]) for p in parts]
        )

    def apart(self, objects: Indices, among: Indices) -> Floats:
        """Read dissimilarities, with infinity between replicates."""
        self.heartbeat()
        rows = self.data.block(objects, among).astype(np.float64)
        rows[self.sets[objects, None] == self.sets[among]] = np.inf
        return rows


@dataclass(frozen=True, eq=False)
class Novelty:
    """What the signs of ordinary objects are like."""

    known: Known
    floors: Floats
    usual: Floats
    """(classes and last for objects without one, signs)"""
    spreads: Floats
    ordinary: Floats
    """The scores of the held-out objects, ascending."""

    def rarities(self, rows: NDArray[np.number], labels: Indices, misfits: Floats) -> Floats:
        """Find the least strictness that flags each object; 0 if it is beyond all held-out ones."""
        logs = np.log(self.known.signs(rows, labels, misfits) + self.floors)
        scores = _scores(logs, self.usual[labels], self.usual[-1], self.spreads)
        n = len(self.ordinary)
        as_strange = n - np.searchsorted(self.ordinary, scores - 1e-4)
        return np.where(as_strange, (as_strange + 1) / (_CAUTION * (n + 1)), 0)


def fit_novelty(known: Known, signs: Floats, labels: Indices, n_classes: int) -> Novelty:
    """Learn what is ordinary from held-out objects and the classes that they were given."""
    readable = np.isfinite(signs)
    means = np.where(readable, signs, 0).sum(axis=0) / readable.sum(axis=0).clip(1)
    floors = _FLOOR * np.where(means > 0, means, means[_NEAREST] or 1)
    floors[_SPACING] = floors[_NEAREST]
    logs = np.log(np.where(readable, signs, means) + floors)
    totals = np.tile(_PRIOR_OBJECTS * logs.mean(axis=0), (n_classes + 1, 1))
    np.add.at(totals, labels, logs)
    counts = np.bincount(labels % len(totals), minlength=len(totals))[:, None] + _PRIOR_OBJECTS
    # Each object is judged by the others of its class, as a new one will be.
    usual = (totals[labels] - logs) / (counts[labels] - 1)
    spreads = np.maximum((logs - usual).std(axis=0), _LEAST_SPREAD)
    spreads[_SPACING] = spreads[_NEAREST]
    scores = _scores(logs, usual, totals[-1] / counts[-1], spreads)
    return Novelty(known, floors, totals / counts, spreads, np.sort(scores))


def _scores(logs: Floats, usual: Floats, overall: Floats, spreads: Floats) -> Floats:
    departures = np.where(np.isinf(logs), 0, logs - usual) / spreads
    departures[:, _OTHER_CLASS] = np.minimum(departures[:, _OTHER_CLASS], _MOST_EXCUSED)
    # Between classes, all dissimilarities count in one unit.
    of_class = (usual - overall) / spreads[[_NEAREST, _NEAREST, _NEAREST, _MISFIT]]
    of_class[:, _OTHER_CLASS:] = of_class[:, _OTHER_CLASS:].clip(-_MOST_DISTINCT, _MOST_DISTINCT)
    return (departures * _OF_OBJECT + of_class * _OF_CLASS).sum(axis=1)
