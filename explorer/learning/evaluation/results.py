"""What an evaluation found, as frozen values, and the scores that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError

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
    scores : ndarray of shape (repeats, n_objects, n_classes) or None
        Each class's log odds against the likeliest, before any class weights. Baselines have none.
    class_weights : mapping of str to float
        The weights behind `predicted`, where they are not 1.
    """

    name: str
    predicted: Indices
    baseline: bool
    seconds: float
    scores: Floats | None = None
    class_weights: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Roc:
    """Recall against false alarms for one of two classes, at every threshold of held-out scores.

    Attributes
    ----------
    positive : str
        The class that is to be found.
    false_alarms, recall : ndarray
        The corners of the curve, from (0, 0) to (1, 1).
    thresholds : ndarray
        At each corner, the least log odds that count as the class.
    area : float
        The area under the curve: the chance that an object of the class outscores another.
    operating_point : tuple of float
        The false alarms and the recall of the model's own decisions.
    """

    positive: str
    false_alarms: Floats
    recall: Floats
    thresholds: Floats
    area: float
    operating_point: tuple[float, float]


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

    def false_alarms(self, outcome: Outcome) -> tuple[float | None, ...]:
        """Compute the share of all other objects that were given each class: 1 - specificity.

        Parameters
        ----------
        outcome : Outcome
            One of the `outcomes`.

        Returns
        -------
        tuple of float or None
            One share a class.
        """
        counts = self.confusion(outcome)
        wrong, others = counts.sum(axis=0) - counts.diagonal(), counts.sum() - counts.sum(axis=1)
        return tuple(float(a / b) if b else None for a, b in zip(wrong, others, strict=True))

    def reweighted(self, outcome: Outcome, class_weights: Mapping[str, float]) -> Outcome:
        """Find what a model would have said with other class weights, without training again.

        Parameters
        ----------
        outcome : Outcome
            One of the `outcomes` that has scores.
        class_weights : mapping of str to float
            How many times a miss of a class counts; 1 for those that it does not name.

        Returns
        -------
        Outcome
            For `recall`, `false_alarms` and the other scores.
        """
        if outcome.scores is None:
            raise InputError(f"“{outcome.name}” has no held-out scores. Evaluate a model anew.")
        logs = np.log([class_weights.get(name, 1) for name in self.classes])
        given = (outcome.scores + logs).argmax(axis=2).astype(np.int32)
        predicted = np.where(outcome.predicted == NOT_JUDGED, NOT_JUDGED, given)
        return replace(outcome, predicted=predicted, class_weights=dict(class_weights))

    def with_weights(self, by_model: Mapping[str, Mapping[str, float]]) -> "CrossValidation":
        """Give some outcomes other class weights, as far as they have scores.

        Parameters
        ----------
        by_model : mapping of str to mapping
            The class weights, by the name of an outcome.

        Returns
        -------
        CrossValidation
            This very one, if nothing changes.
        """

        def following(outcome: Outcome) -> Outcome:
            wanted = by_model.get(outcome.name, outcome.class_weights)
            weights = {name: weight for name, weight in wanted.items() if name in self.classes}
            stays = outcome.scores is None or weights == outcome.class_weights
            return outcome if stays else self.reweighted(outcome, weights)

        outcomes = tuple(map(following, self.outcomes))
        return self if outcomes == self.outcomes else replace(self, outcomes=outcomes)

    def has_roc(self, outcome: Outcome) -> bool:
        """Tell whether there are two classes, and held-out scores for them.

        Parameters
        ----------
        outcome : Outcome
            One of the `outcomes`.

        Returns
        -------
        bool
        """
        return outcome.scores is not None and int(np.count_nonzero(self.class_sizes)) == 2

    def class_to_find(self, outcome: Outcome) -> str:
        """Name the class that counts most, and of several such the rarest.

        Parameters
        ----------
        outcome : Outcome
            One of the `outcomes`.

        Returns
        -------
        str
        """
        sizes = dict(zip(self.classes, self.class_sizes.tolist(), strict=True))
        present = [name for name in reversed(self.classes) if sizes[name]]
        return min(present, key=lambda name: (-outcome.class_weights.get(name, 1), sizes[name]))

    def roc(self, outcome: Outcome, positive: str | None = None) -> Roc:
        """Draw up the ROC curve of two classes, from the held-out scores of all folds and repeats.

        Parameters
        ----------
        outcome : Outcome
            One of the `outcomes` that has scores.
        positive : str, optional
            The class that is to be found; by default `class_to_find`.

        Returns
        -------
        Roc
            The curve, its area and the model's own point on it.

        Raises
        ------
        InputError
            If there are more classes, or no scores, or `positive` is neither class.
        """
        if outcome.scores is None or not self.has_roc(outcome):
            raise InputError("A ROC curve needs two classes, and a model that is no baseline.")
        pair = {self.classes[code]: code for code in np.flatnonzero(self.class_sizes).tolist()}
        positive = self.class_to_find(outcome) if positive is None else str(positive)
        if positive not in pair:
            raise InputError(f"There is no class “{positive}”. Give {' or '.join(pair)}.")
        code, judged = pair.pop(positive), self.folds.judged
        (other,) = pair.values()
        odds = (outcome.scores[:, judged, code] - outcome.scores[:, judged, other]).ravel()
        is_positive = np.tile(self.codes[judged] == code, self.folds.repeats)
        levels, places = np.unique(-odds, return_inverse=True)
        steps = np.array([np.bincount(places, ~is_positive), np.bincount(places, is_positive)])
        turns = steps[0, :-1] * steps[1, 1:] != steps[1, :-1] * steps[0, 1:]
        corners = np.flatnonzero(np.r_[turns, True])
        shares = steps.cumsum(axis=1)[:, corners] / steps.sum(axis=1, keepdims=True)
        alarms, recall = np.pad(shares, ((0, 0), (1, 0)))
        point = self.false_alarms(outcome)[code] or 0.0, self.recall(outcome)[code] or 0.0
        area = float(np.trapezoid(recall, alarms))
        return Roc(positive, alarms, recall, np.r_[np.inf, -levels[corners]], area, point)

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
