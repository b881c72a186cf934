"""What an evaluation found, as frozen values, and the scores that follow from them."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices

NOT_JUDGED = -1
CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False)
class Folds:
    """Which objects are held out together.

    Attributes
    ----------
    assignment : ndarray of shape (repeats, n_objects)
        Each object's fold in each repeat; -1 if it has no class.
    grouped, copies : bool
        Whether there were replicates, and exact copies, that were kept together.
    seed : int
        The seed that drew them.
    repeats, n_folds : int
        The number of repeats, and of folds in each.
    judged : ndarray
        The objects that have a class.
    """

    assignment: Indices
    grouped: bool
    seed: int
    copies: bool = False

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
        """Return the training and the held-out objects of a fold.

        Parameters
        ----------
        index : int
            The fold, counted repeat after repeat.

        Returns
        -------
        train, test : ndarray
            The objects' indices.
        """
        repeat, fold = divmod(index, self.n_folds)
        row = self.assignment[repeat]
        return np.flatnonzero((row != fold) & (row != NOT_JUDGED)), np.flatnonzero(row == fold)

    def score(self, values: Floats, weights: Floats | None = None) -> "Score":
        """Average some values over the judged objects.

        Parameters
        ----------
        values : ndarray of shape (repeats, n_objects)
            A value for each prediction.
        weights : ndarray of shape (n_objects,), optional
            How much each object counts.

        Returns
        -------
        Score
            The mean, and its spread over the folds.
        """
        judged = self.judged
        cells = (self.assignment + self.n_folds * np.arange(self.repeats)[:, None])[:, judged]
        weights = np.ones(len(judged)) if weights is None else weights[judged]
        sizes = np.bincount(cells.ravel(), np.tile(weights, self.repeats))
        sums = np.bincount(cells.ravel(), (values[:, judged] * weights).ravel())
        variance = np.cov(sums / sizes, aweights=sizes)
        return Score(float(sums.sum() / sizes.sum()), float(np.sqrt(variance)))


@dataclass(frozen=True)
class Score:
    """A score from cross-validation.

    Attributes
    ----------
    mean : float
        Over all held-out predictions of all repeats.
    spread : float
        The standard deviation over all folds of all repeats, each weighted by its size.
    """

    mean: float
    spread: float


@dataclass(frozen=True)
class Difference:
    """By how much one model leads another.

    Attributes
    ----------
    mean : float
        The lead in accuracy.
    low, high : float
        The ends of its 95% interval.
    """

    mean: float
    low: float
    high: float

    @property
    def clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one model said of each object while that object was held out.

    Attributes
    ----------
    name : str
        The model's name.
    predicted : ndarray of shape (repeats, n_objects)
        Class codes; -1 for an object without a class.
    baseline : bool
        Whether it is one of the baselines.
    seconds : float
        The time spent on training and predicting, summed over the folds.
    """

    name: str
    predicted: Indices
    baseline: bool
    seconds: float


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The outcomes of some models on the same folds, and their scores.

    Attributes
    ----------
    classes : tuple of str
        The classes' names.
    codes : ndarray of shape (n_objects,)
        Each object's index into `classes`, or -1 for none.
    folds : Folds
        Which objects were held out together.
    outcomes : tuple of Outcome
        The learners, then the baselines.
    class_sizes : ndarray of shape (n_classes,)
        The number of objects in each class.
    """

    classes: tuple[str, ...]
    codes: Indices
    folds: Folds
    outcomes: tuple[Outcome, ...]

    @property
    def class_sizes(self) -> Indices:
        return np.bincount(self.codes[self.folds.judged], minlength=len(self.classes))

    def accuracy(self, outcome: Outcome) -> Score:
        """Compute the share of held-out predictions that were right.

        Parameters
        ----------
        outcome : Outcome
            One of the `outcomes`.

        Returns
        -------
        Score
            The mean, and its spread over the folds.
        """
        return self.folds.score(self._hits(outcome))

    def balanced_accuracy(self, outcome: Outcome) -> Score:
        """Compute the mean of the classes' recalls.

        Each object counts by one over the size of its class, also within a fold, so a fold that
        lacks a class does not shift the mean.

        Parameters
        ----------
        outcome : Outcome
            One of the `outcomes`.

        Returns
        -------
        Score
            The mean, and its spread over the folds.
        """
        return self.folds.score(self._hits(outcome), self._balance())

    def confusion(self, outcome: Outcome) -> Indices:
        """Count the predictions by true and by predicted class, summed over the repeats.

        Parameters
        ----------
        outcome : Outcome
            One of the `outcomes`.

        Returns
        -------
        ndarray of shape (n_classes, n_classes)
            The true classes are the rows.
        """
        judged, size = self.folds.judged, len(self.classes)
        cells = self.codes[judged].astype(np.intp) * size + outcome.predicted[:, judged]
        return np.bincount(cells.ravel(), minlength=size * size).reshape(size, size)

    def objects_in_cell(self, outcome: Outcome, true: int, predicted: int) -> Indices:
        """Find the objects of one class that were given a certain class in any repeat.

        Parameters
        ----------
        outcome : Outcome
            One of the `outcomes`.
        true, predicted : int
            Indices into `classes`.

        Returns
        -------
        ndarray
            The objects' indices.
        """
        return np.flatnonzero((self.codes == true) & (outcome.predicted == predicted).any(axis=0))

    def recall(self, outcome: Outcome) -> tuple[float | None, ...]:
        """Compute the share of each class's objects that were found.

        Parameters
        ----------
        outcome : Outcome
            One of the `outcomes`.

        Returns
        -------
        tuple of float or None
            One share a class; None for a class without objects.
        """
        return _diagonal_shares(self.confusion(outcome))

    def precision(self, outcome: Outcome) -> tuple[float | None, ...]:
        """Compute the share of each class's predictions that were right.

        Parameters
        ----------
        outcome : Outcome
            One of the `outcomes`.

        Returns
        -------
        tuple of float or None
            One share a class; None for a class that was never predicted.
        """
        return _diagonal_shares(self.confusion(outcome).T)

    def difference(self, first: Outcome, second: Outcome, balanced: bool = False) -> Difference:
        """Compare two models' accuracies, paired by fold.

        Folds share their training objects, so the variance of the mean is not `s**2 / folds` but
        `s**2 * (1 / folds + held out / trained on)`, after Nadeau and Bengio.

        Parameters
        ----------
        first, second : Outcome
            Two of the `outcomes`.
        balanced : bool, default=False
            Compare the balanced accuracies.

        Returns
        -------
        Difference
            The first's accuracy minus the second's.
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
    """Held-out accuracy of a model whose prototypes are reduced to K objects.

    Attributes
    ----------
    ks : tuple of int
        The values of K.
    full : Score
        The accuracy without reduction.
    nearest, optimised : tuple of Score
        The accuracy at each K, by each rule. `optimised` is empty for a model that does not learn
        from the classes, such as neural gas.
    folds : Folds
        Which objects were held out together.
    """

    ks: tuple[int, ...]
    full: Score
    nearest: tuple[Score, ...]
    optimised: tuple[Score, ...]
    folds: Folds


@dataclass(frozen=True, eq=False)
class PaperTable:
    """Table 1 of Hammer, Mokbel, Schleif and Zhu for some data.

    Attributes
    ----------
    gas, glvq : ExemplarCurve
        The curves of neural gas and of GLVQ, on the same folds.
    per_class : int
        GLVQ's prototypes a class; a small class has one.
    n_prototypes : int
        Neural gas's prototypes.
    columns : tuple of str
        The titles of the table's columns.
    """

    gas: ExemplarCurve
    glvq: ExemplarCurve
    per_class: int
    n_prototypes: int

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
