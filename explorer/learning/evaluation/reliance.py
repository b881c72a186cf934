"""What a classifier relies on: permutation importance on held-out objects, part by part.

A held-out object takes one column, taxon or peak from another object, and is classified again.
Where many parts say the same, no single swap changes a decision, so the parts are ranked by the
margin that is lost, and the lost accuracy is told beside it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.core.errors import InputError
from explorer.core.matrix.mixing import joint_support
from explorer.core.matrix.sampling import shuffled_by_class
from explorer.core.parallel import run_tasks
from explorer.core.progress import Progress, Step, silent, within
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.kinds.spectra import is_curve
from explorer.data.parts import Parts, is_composition, parts_of
from explorer.data.recipes.alternatives import Alternatives, alternatives_of
from explorer.data.recipes.measured import Measurer
from explorer.data.recipes.swapping import Swapper, Swaps, quickest
from explorer.learning.assignment import leads
from explorer.learning.evaluation.folds import alternatives_by_fold, refitted
from explorer.learning.evaluation.reliance_results import Reliance
from explorer.learning.evaluation.results import CONFIDENCE, Folds
from explorer.learning.evaluation.trials import Fold, Problem
from explorer.learning.geometry import OWN
from explorer.learning.model import Model, ModelLearner, weighs_measures

_DONORS = 10
_MOST_HELD_OUT = 200
# Estimated for all folds together, and for each of the two rounds.
_SECONDS_A_ROUND = 2.0
_SECONDS_A_KERNEL_VALUE = 5e-9
# A part gets at least so many swaps a fold in the first round, and a leading one in the second.
_FEWEST_SWAPS, _FEWEST_FOR_LEADING, _LEADING = 4, 40, 30
_CELLS_AT_ONCE = 1 << 20
_TRAINING = 0.4


def reliance(
    data: Dataset, codes: Indices, learner: ModelLearner, folds: Folds, progress: Progress = silent
) -> Reliance:
    """Train the learner in every fold, and swap each part of the held-out objects in turn."""
    parts = parts_of(data, waiting := within(progress, 0, 0))
    assert data.objects and data.recipe
    weighs = weighs_measures(learner)
    problem = Problem(
        *(data.dissimilarities, codes, np.array(data.classes.names), data.group_codes, folds),
        by_fold=refitted(data, folds, waiting),
        alternatives=alternatives_by_fold(data, waiting) if weighs else None,
    )
    own = data.dissimilarities.measured_by or Measurer(data.objects, data.recipe)
    others = alternatives_of(data, waiting) if weighs else None

    def report(step: Step) -> None:
        progress(Step(step.fraction, f"Swapping each {parts.noun} in held-out objects"))

    shared = _Question(data, parts, problem, learner, own, others)
    found = run_tasks(_try_fold, shared, range(len(folds)), report, most_at_once=4)
    # Each is (folds, classes, ...), and gets the sum over the classes as its first row.
    tested, counts, rights, margins, accuracies = (
        np.concatenate([np.sum(each, axis=1, keepdims=True), each], axis=1)
        for each in zip(*found, strict=True)
    )
    if not counts.any():
        raise InputError("No fold has two classes to learn from. Add objects to the small classes.")
    sizes = np.maximum(counts.sum(axis=0), 1)
    return Reliance(
        *(parts.noun, parts.names, tuple(map(str, problem.classes))),
        margin_lost=margins.sum(axis=0) / sizes[:, None],
        uncertainty=_half_intervals(margins, counts, folds),
        accuracy_lost=accuracies.sum(axis=0) / sizes[:, None],
        contrast=_contrasts(parts, problem.codes, len(problem.classes)),
        accuracy=rights.sum(axis=0) / sizes,
        sizes=np.ceil(tested.sum(axis=0) / folds.repeats).astype(np.intp),
        folds=folds,
    )


def _half_intervals(sums: Floats, counts: Floats, folds: Folds) -> Floats:
    """Student's interval of a ratio of sums, from its spread between the folds of one repeat."""
    from scipy.stats import t

    sizes = np.maximum(counts.sum(axis=0), 1)[:, None]
    residuals = sums - counts[..., None] * sums.sum(axis=0) / sizes
    freedom = np.count_nonzero(counts, axis=0)[:, None] / folds.repeats - 1
    freedom = np.where(freedom >= 1, freedom, np.nan)
    variances = folds.repeats * np.square(residuals).sum(axis=0) * (1 + 1 / freedom) / sizes**2
    return t.ppf((1 + CONFIDENCE) / 2, freedom) * np.sqrt(variances)


def _contrasts(parts: Parts, codes: Indices, n_classes: int) -> Floats:
    """Each class's mean less that of the other classes, in standard deviations of the part."""
    amounts = np.ma.masked_invalid(parts.amounts[codes >= 0])
    known = codes[codes >= 0]
    gaps = [
        amounts[known == code].mean(axis=0) - amounts[known != code].mean(axis=0)
        for code in range(n_classes)
    ]
    return (np.ma.array(gaps) / amounts.std(axis=0)).filled(0) * parts.is_amount


@dataclass(frozen=True, eq=False)
class _Question:
    """What all folds share."""

    data: Dataset
    parts: Parts
    problem: Problem
    learner: ModelLearner
    own: Measurer
    alternatives: Alternatives | None

    def measurers(self, fold: Fold, model: Model) -> dict[str, Measurer]:
        """Return the measures that a fold's model uses, as they were prepared for that fold."""
        found = {OWN: self.own}
        if self.problem.by_fold:
            known = np.setdiff1d(np.arange(len(self.data)), fold.test)
            found[OWN] = Measurer(
                self.own.objects, replace(self.own.recipe, learnt_from=None, learnt=None), known
            )
        if self.alternatives and model.learned:
            used = self.alternatives.only(model.learned.shares).learning_from(fold.train)
            for name, measure in used.measures(self.own.objects).items():
                found[name] = fold.alternatives[name].measured_by or measure.measurer
        return found

    def differ(self, objects: Indices, donors: Indices, part: int) -> Mask:
        """Mark the swaps that may change anything. Most taxa are absent from both samples."""
        own, other = self.parts.amounts[objects, part], self.parts.amounts[donors, part]
        if self._is_of_spectra:
            return (own != 0) | (other != 0) | self._is_of_curves
        return (own != other) & ~(np.isnan(own) & np.isnan(other))

    @cached_property
    def _is_of_spectra(self) -> bool:
        return bool(self.data.objects and kind_of(self.data.objects).has_axis)

    @cached_property
    def _is_of_curves(self) -> bool:
        return bool(self.data.objects and is_curve(self.data.objects))


def _try_fold(question: _Question, index: int, progress: Progress) -> tuple[Floats, ...]:
    """Sum up by class the tested objects, those they stand for, the right ones, and both losses."""
    fold, n_classes = question.problem.fold(index), len(question.problem.classes)
    if (fold.codes == fold.codes[0]).all():
        nothing = np.zeros((n_classes, len(question.parts)))
        return *np.zeros((3, n_classes)), nothing, nothing
    model = fold.learn(question.learner, within(progress, 0, _TRAINING))
    trial = _Trial(question, fold, model, within(progress, _TRAINING, _TRAINING))
    half, every = (1 + _TRAINING) / 2, np.arange(len(question.parts))
    margins, accuracies, is_sampled = trial.losses(
        every, _FEWEST_SWAPS, within(progress, _TRAINING, half)
    )
    # The parts that matter are worth more swaps than there was time for among all.
    leading = np.argsort(-np.abs(margins).sum(axis=0), kind="stable")[:_LEADING]
    if len(leading := leading[is_sampled[leading]]):
        again = trial.losses(leading, _FEWEST_FOR_LEADING, within(progress, half, 1))
        margins[:, leading], accuracies[:, leading] = again[:2]
    codes = question.problem.codes[trial.held_out]
    weights = np.ones(len(codes)), trial.weights, trial.weights * trial.before[1]
    return *(1.0 * np.bincount(codes, each, n_classes) for each in weights), margins, accuracies


class _Trial:
    """One fold's model, ready to classify held-out objects after swaps."""

    def __init__(self, question: _Question, fold: Fold, model: Model, waiting: Progress) -> None:
        self._question, self._rng = question, fold.rng
        data, codes = question.data, question.problem.codes
        self.held_out, self.weights = _some_of_each_class(fold.test, codes, fold.rng)
        self._model, self._columns = _with_columns(model, fold)
        task = question.parts, is_composition(data), self.held_out, self._columns, waiting
        self._swappers = {
            name: quickest(Swapper(each.objects, each.prepared(waiting), each.recipe, *task))
            for name, each in question.measurers(fold, model).items()
        }
        self._places = np.tile(np.arange(len(self.held_out)), _DONORS)
        self._donors = _donors(len(self.held_out), codes, fold.rng)
        untouched = Swaps(self.held_out, self.held_out, np.zeros(len(self.held_out), np.intp))
        self.before = self._scores(untouched, waiting)

    def losses(
        self, parts: Indices, fewest: int, progress: Progress
    ) -> tuple[Floats, Floats, Mask]:
        """Sum the lost margins and decisions, (classes, parts), and mark the sampled parts.

        If all swaps would take too long, a sample of each part's stands for the rest.
        """
        question, objects = self._question, self.held_out[self._places]
        changing = [np.flatnonzero(question.differ(objects, self._donors, at)) for at in parts]
        counts = np.array([len(each) for each in changing])
        budget = _SECONDS_A_ROUND / len(question.problem.folds) / self._seconds_a_swap
        taken = np.minimum(counts, max(fewest, _fair_share(counts, budget)))
        # The swaps go through all objects before any repeats, so a run of them is an even sample.
        chosen = np.concatenate(
            [
                each.take(self._rng.integers(len(each) or 1) + np.arange(count), mode="wrap")
                for each, count in zip(changing, taken, strict=True)
            ]
        )
        part, place = np.repeat(np.arange(len(parts)), taken), self._places[chosen]
        after = self._scores(Swaps(objects[chosen], self._donors[chosen], parts[part]), progress)
        weights = self.weights[place] * counts[part] / taken[part] / _DONORS
        lost = np.zeros((2, len(question.problem.classes), len(parts)))
        cells = question.problem.codes[objects[chosen]], part
        for sums, change in zip(lost, self.before[:, place] - after, strict=True):
            np.add.at(sums, cells, weights * change)
        return lost[0], lost[1], taken < counts

    @property
    def _seconds_a_swap(self) -> float:
        kernels = len(self._model.learned.terms) if self._model.learned else 1
        placing = _SECONDS_A_KERNEL_VALUE * kernels * len(self._columns)
        return placing + sum(swapper.seconds for swapper in self._swappers.values())

    def _scores(self, swaps: Swaps, progress: Progress) -> Floats:
        """The true class's margin after each swap, and whether it wins, (2, swaps)."""
        scores, labels = np.empty((2, len(swaps))), self._model.labels
        width = max(len(self._columns), *(each.width for each in self._swappers.values()))
        for run in row_blocks(len(swaps), width, _CELLS_AT_ONCE):
            progress(Step(run.start / len(swaps), ""))
            values = self._values({n: each.rows(swaps[run]) for n, each in self._swappers.items()})
            is_true = labels[:, None] == self._question.problem.codes[swaps.objects[run]]
            true, other = (
                np.where(side, values, np.inf).min(axis=0) for side in (is_true, ~is_true)
            )
            # An object whose class the fold's model lacks has no margin to lose.
            known = np.isfinite(true) & np.isfinite(other)
            true, other = self._model.geometry.invert(np.where(known, [true, other], 0))
            scores[0, run] = known * leads(true, other, np.zeros(len(true), np.intp))
            scores[1, run] = is_true[values.argmin(axis=0), np.arange(len(true))]
        return scores

    def _values(self, rows: Mapping[str, Floats]) -> Floats:
        if learned := self._model.learned:
            values = self._model.to_points(learned.place(rows, learned.columns))
        else:
            values = self._model.to_new(rows[OWN])
        return self._model.handicapped(values)


def _with_columns(model: Model, fold: Fold) -> tuple[Model, Indices]:
    """Return the objects that a new one is compared with, and the model for rows to only those."""
    if model.learned:
        return model, fold.train[model.learned.columns]
    training = fold.training
    model = model.for_new(training)
    support = joint_support(model.prototypes)[0]
    prototypes = tuple(
        replace(p, support=support.searchsorted(p.support)) for p in model.prototypes
    )
    columns = support if training.whole() is not training else fold.train[support]
    return replace(model, prototypes=prototypes, n_objects=len(support)), columns


def _some_of_each_class(
    objects: Indices, codes: Indices, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    """Thin out large classes. Each object's weight says how many it stands for."""
    own = codes[objects]
    sizes, order = np.bincount(own), shuffled_by_class(own, rng)
    most = max(1, _fair_share(sizes, _MOST_HELD_OUT))
    ranks = np.arange(len(own)) - (np.cumsum(sizes) - sizes)[own[order]]
    kept = np.sort(order[ranks < most])
    return objects[kept], np.maximum(sizes / most, 1)[own[kept]]


def _donors(count: int, codes: Indices, rng: np.random.Generator) -> Indices:
    """Draw donors for `count` objects, round by round; each gets the classes in proportion."""
    judged = np.flatnonzero(codes >= 0)
    pool = judged[shuffled_by_class(codes[judged], rng)]
    strata = rng.permuted(np.tile(np.arange(_DONORS)[:, None], count), axis=0)
    return pool[((strata + rng.random(strata.shape)) / _DONORS * len(pool)).astype(int).ravel()]


def _fair_share(wishes: Indices, total: float) -> int:
    """The highest limit on each wish at which they add up to no more than the total."""
    ordered = np.sort(wishes)
    limits = (total - (np.cumsum(ordered) - ordered)) / np.arange(len(ordered), 0, -1)
    return int(limits[limits < ordered][0] if (limits < ordered).any() else ordered[-1])
