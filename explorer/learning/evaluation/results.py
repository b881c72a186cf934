"""What an evaluation found, as frozen values, and the scores that follow from them."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices

NOT_JUDGED = -1
CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False)
class Folds:
    """Which objects are held out together."""

    assignment: Indices
    """Each object's fold in each repeat, (repeats, objects); NOT_JUDGED if it has no class."""
    grouped: bool
    """Whether there were replicates to keep together."""
    seed: int
    copies: bool = False
    """Whether there were exact copies that were kept together."""

    @property
    def repeats(self) -> int:
        return len(self.assignment)

    @property
    def n_folds(self) -> int:
        return int(self.assignment.max()) + 1

    @property
    def judged(self) -> Indices:
        return np.flatnonzero(self.assignment[0] != NOT_JUDGED)

    def __len__(self) -> int:
        """The folds of all repeats."""
        return self.repeats * self.n_folds

    def split(self, index: int) -> tuple[Indices, Indices]:
        """The training and the held-out objects of a fold, counted repeat after repeat."""
        repeat, fold = divmod(index, self.n_folds)
        row = self.assignment[repeat]
        return np.flatnonzero((row != fold) & (row != NOT_JUDGED)), np.flatnonzero(row == fold)

    def score(self, values: Floats, weights: Floats | None = None) -> "Score":
        """The mean of `values`, (repeats, objects), over judged objects, and how folds differ."""
        judged = self.judged
        cells = (self.assignment + self.n_folds * np.arange(self.repeats)[:, None])[:, judged]
        weights = np.ones(len(judged)) if weights is None else weights[judged]
        sizes = np.bincount(cells.ravel(), np.tile(weights, self.repeats))
        sums = np.bincount(cells.ravel(), (values[:, judged] * weights).ravel())
        variance = np.cov(sums / sizes, aweights=sizes)
        return Score(float(sums.sum() / sizes.sum()), float(np.sqrt(variance)))


@dataclass(frozen=True)
class Score:
    mean: float
    """Over all held-out predictions of all repeats."""
    spread: float
    """The standard deviation over all folds of all repeats, each weighted by its size."""


@dataclass(frozen=True)
class Difference:
    """By how much one model leads another, with a 95% interval."""

    mean: float
    low: float
    high: float

    @property
    def clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one model said of each object while that object was held out."""

    name: str
    predicted: Indices
    """Class codes, (repeats, objects); NOT_JUDGED for an object without a class."""
    baseline: bool
    seconds: float
    """Spent on training and predicting, summed over the folds."""


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Some models on the same folds. `codes` index `classes`, with -1 for no class."""

    classes: tuple[str, ...]
    codes: Indices
    folds: Folds
    outcomes: tuple[Outcome, ...]

    @property
    def class_sizes(self) -> Indices:
        return np.bincount(self.codes[self.folds.judged], minlength=len(self.classes))

    def accuracy(self, outcome: Outcome) -> Score:
        return self.folds.score(self._hits(outcome))

    def balanced_accuracy(self, outcome: Outcome) -> Score:
        """The mean of the classes' recalls.

        Each object counts by one over the size of its class, also within a fold, so a fold that
        lacks a class does not shift the mean.
        """
        return self.folds.score(self._hits(outcome), self._balance())

    def confusion(self, outcome: Outcome) -> Indices:
        """Predictions counted by true class (rows) and predicted class, summed over repeats."""
        judged, size = self.folds.judged, len(self.classes)
        cells = self.codes[judged].astype(np.intp) * size + outcome.predicted[:, judged]
        return np.bincount(cells.ravel(), minlength=size * size).reshape(size, size)

    def objects_in_cell(self, outcome: Outcome, true: int, predicted: int) -> Indices:
        """The objects of class `true` that were given the class `predicted` in any repeat."""
        return np.flatnonzero((self.codes == true) & (outcome.predicted == predicted).any(axis=0))

    def recall(self, outcome: Outcome) -> tuple[float | None, ...]:
        """For each class, the share of its objects that were found; None if it has none."""
        return _diagonal_shares(self.confusion(outcome))

    def precision(self, outcome: Outcome) -> tuple[float | None, ...]:
        """For each class, the share of its predictions that were right; None if there were none."""
        return _diagonal_shares(self.confusion(outcome).T)

    def difference(self, first: Outcome, second: Outcome, balanced: bool = False) -> Difference:
        """The first's accuracy minus the second's, paired by fold.

        Folds share their training objects, so the variance of the mean is not `s**2 / folds` but
        `s**2 * (1 / folds + held out / trained on)`, after Nadeau and Bengio.
        """
        from scipy.special import stdtrit

        gains = self._hits(first) - self._hits(second)
        lead = self.folds.score(gains, self._balance() if balanced else None)
        count = len(self.folds)
        error = lead.spread * np.sqrt(1 / count + 1 / (self.folds.n_folds - 1))
        reach = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * error)
        return Difference(lead.mean, max(lead.mean - reach, -1.0), min(lead.mean + reach, 1.0))

    def _hits(self, outcome: Outcome) -> Floats:
        return (outcome.predicted == self.codes).astype(float)

    def _balance(self) -> Floats:
        return 1 / np.maximum(self.class_sizes, 1)[self.codes]


@dataclass(frozen=True, eq=False)
class ExemplarCurve:
    """Held-out accuracy of a model whose prototypes are reduced to K objects, for each of `ks`."""

    ks: tuple[int, ...]
    full: Score
    nearest: tuple[Score, ...]
    optimised: tuple[Score, ...]
    """Empty for a model that does not learn from the classes, such as neural gas."""
    folds: Folds


@dataclass(frozen=True, eq=False)
class PaperTable:
    """Table 1 of Hammer, Mokbel, Schleif and Zhu for some data: two curves on the same folds."""

    gas: ExemplarCurve
    glvq: ExemplarCurve
    per_class: int
    """Prototypes a class of GLVQ; a small class has one."""
    n_prototypes: int
    """Of neural gas."""

    @property
    def columns(self) -> tuple[str, ...]:
        return ("Full", *(f"K = {k}" for k in self.glvq.ks))

    @property
    def rows(self) -> dict[str, tuple[Score, ...]]:
        """A score for each of the `columns`, by the row's title."""
        return {
            "Neural gas, nearest exemplars": (self.gas.full, *self.gas.nearest),
            "GLVQ, nearest exemplars": (self.glvq.full, *self.glvq.nearest),
            "GLVQ, optimised exemplars": (self.glvq.full, *self.glvq.optimised),
        }


def _diagonal_shares(counts: Indices) -> tuple[float | None, ...]:
    pairs = zip(counts.diagonal(), counts.sum(axis=1), strict=True)
    return tuple(float(right / total) if total else None for right, total in pairs)
