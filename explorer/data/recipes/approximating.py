"""Measuring objects against some landmarks only, and how far that is from the truth."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix.building import with_landmarks
from explorer.core.matrix.landmarks import Landmarked
from explorer.core.matrix.nystrom import Basis
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.vectors import Vectors
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import percent
from explorer.data.measures.blocks import awaited
from explorer.data.measures.journal import in_stages
from explorer.data.notes import Fact, Note, fact_of
from explorer.data.objects.items import cells, is_table
from explorer.data.recipes.measured import Measured

_EXACTNESS = Fact("exactness")
_CHECKING = "Checking the approximation"
_CHECK_SECONDS, _FEWEST_CHECKED, _MOST_CHECKED = 1.0, 30, 200
_CHECKED: WeakKeyDictionary[Basis, "Approximation"] = WeakKeyDictionary()


@dataclass(frozen=True)
class Approximation:
    """Estimates against true entries, on random pairs of objects that are not landmarks."""

    landmarks: int
    pairs: int
    """0 if there are no such pairs, or if the measure is no longer there."""
    error: float | None = None
    """The mean absolute error, as a share of the mean dissimilarity."""
    correlation: float | None = None

    @property
    def sentence(self) -> str:
        text = f"The dissimilarities are approximated from {self.landmarks:,} landmarks."
        if self.error is None:
            return Note(text, _EXACTNESS)
        text += f" On {self.pairs:,} sampled pairs the mean error is {percent(self.error, 1)}"
        if self.correlation is not None:
            text += f", and the correlation with the true values is {self.correlation:.3f}"
        return Note(f"{text}.", _EXACTNESS)


def by_landmarks(measured: Measured, count: int, progress: Progress) -> Landmarked:
    measurer = measured.measurer
    measurer.comparison(within(progress, 0, 0.05))
    source: Dissimilarities = measured
    if measurer.recipe.measure == "euclidean" and is_table(measurer.objects):
        source = Vectors(cells(measurer.prepared().objects))
    done = 0

    def columns_of(chosen: Indices, out: Floats) -> None:
        nonlocal done
        start, done = done, min(done + len(chosen), count)
        stage = within(progress, 0.05 + 0.85 * start / count, 0.05 + 0.85 * done / count)
        measurer.fill_columns(chosen, out, stage)

    def choosing() -> None:
        progress(Step(0.05 + 0.85 * done / count, "Choosing the landmarks"))

    with in_stages():
        found = with_landmarks(source, count, columns_of=columns_of, heartbeat=choosing)
        approximation_of(found, within(progress, 0.9, 1))
    return found


def approximation_of(
    dissimilarities: Dissimilarities, progress: Progress = silent
) -> Approximation | None:
    """Of the whole data; None for exact dissimilarities. Only the first call measures anything."""
    if (basis := dissimilarities.approximation) is None:
        return None
    if basis not in _CHECKED:
        whole = dissimilarities.without_overrides().whole()
        _CHECKED[basis] = awaited(lambda: _checked(whole), lambda _: progress(Step(0, _CHECKING)))
        progress(Step(1, _CHECKING))
    return _CHECKED[basis]


def _checked(whole: Dissimilarities) -> Approximation:
    landmarks = whole.landmarks
    others = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(len(whole)), landmarks))
    if len(others) < 2 or not whole.has_true_entries:
        return Approximation(len(landmarks), 0)
    affordable = int(whole.affordable(_CHECK_SECONDS) ** 0.5)
    side = min(max(affordable, _FEWEST_CHECKED), _MOST_CHECKED, len(others) // 2)
    rows, columns = others[:side], others[side : 2 * side]
    true = whole.block(rows, columns).astype(float).ravel()
    rough = whole.estimate(rows, columns).astype(float).ravel()
    error = np.abs(rough - true).mean() / (true.mean() or 1)
    correlation = float(np.corrcoef(true, rough)[0, 1]) if true.std() and rough.std() else None
    return Approximation(len(landmarks), len(true), float(error), correlation)


def exact_note(n: int) -> str:
    pairs = n * (n - 1) // 2
    return Note(f"The dissimilarities are exact: all {pairs:,} pairs were compared.", _EXACTNESS)


def tells_exactness(note: str) -> bool:
    return fact_of(note).topic == "exactness"
