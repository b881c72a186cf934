"""The study's evaluations. Each is one undo step, and is saved with the study."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.progress import Progress, previewing, silent, within
from explorer.data.dataset import Dataset
from explorer.learning.evaluation.defaults import DEFAULT_PERMUTATIONS
from explorer.learning.evaluation.folds import alternatives_by_fold, make_folds, refitted
from explorer.learning.evaluation.group_results import GroupTest
from explorer.learning.evaluation.reliance_results import Reliance
from explorer.learning.evaluation.results import CrossValidation, ExemplarCurve, Folds, PaperTable
from explorer.learning.evaluation.trials import OtherMeasures
from explorer.learning.methods import methods_for
from explorer.learning.methods.method import CLASSIFY
from explorer.learning.model import weighs_measures
from explorer.study.data_edits import edited
from explorer.study.document import Document
from explorer.study.group_testing import group_question
from explorer.study.scorecard import as_opened
from explorer.study.state import Evidence, Result, State

MOST_MODELS = 6
_DEFAULT_NAME = "Default classifier"
_STEPS = {
    CrossValidation: "Cross-validate",
    ExemplarCurve: "Measure accuracy against K",
    PaperTable: "Make the paper’s table",
    Reliance: "Rank what the model relies on",
    GroupTest: "Test whether the groups differ",
}


class Evaluator:
    """Evaluates one state of a study without changing it, so it can run in the background.

    Cross-validation leaves out the check set, which no choice of settings may rest on.
    """

    def __init__(
        self, state: State, folds: int | None = None, repeats: int | None = None, seed: int = 0
    ) -> None:
        self._state, self._data = state, edited(state.base, state.edits)
        self._folds, self._repeats, self._seed = folds, repeats, seed

    def accuracy(
        self,
        learners: Mapping[str, Any] | None = None,
        baselines: bool = True,
        progress: Progress = silent,
    ) -> Evidence[CrossValidation]:
        """Cross-validate learners, by default the study's own. The previews are evidence too."""
        from explorer.learning.evaluation.forest import FOREST, raw_table
        from explorer.learning.evaluation.validation import cross_validate

        state, chosen = self._state, learners or self._learners()
        earlier = state.latest(CrossValidation)
        known = earlier.result if earlier and not state.outdating(earlier) else None

        def work(data: Dataset, progress: Progress) -> CrossValidation:
            folds = self._folds_of(data)
            same = known and np.array_equal(known.folds.assignment, folds.assignment)
            wanted = baselines and data is self._data
            # The baselines take longest, and on the same folds they would come out the same.
            kept = [o for o in known.outcomes if o.baseline] if known and same and wanted else []
            if raw_table(data) and not any(o.name.startswith(FOREST) for o in kept):
                kept = []
            result = cross_validate(
                *(*_problem(data), chosen, folds, wanted and not kept, progress),
                by_fold=refitted(data, folds, within(progress, 0, 0)),
                table=raw_table(data),
                alternatives=_alternatives(data, chosen.values(), progress),
            )
            return replace(result, outcomes=(*result.outcomes, *kept))

        return self._evidence(work, progress)

    def against_k(
        self, learner: Any = None, progress: Progress = silent
    ) -> Evidence[ExemplarCurve]:
        """Measure a learner's accuracy against K, by default the current model's."""
        from explorer.learning.evaluation.exemplar_curve import accuracy_against_k

        name, learner = ("", learner) if learner else next(iter(self._learners().items()))

        def work(data: Dataset, progress: Progress) -> ExemplarCurve:
            folds = self._folds_of(data)
            own = refitted(data, folds, within(progress, 0, 0))
            others = _alternatives(data, [learner], progress)
            return accuracy_against_k(
                *_problem(data), learner, folds, progress=progress, by_fold=own, alternatives=others
            )

        return self._evidence(work, progress, name)

    def paper_table(
        self, per_class: int | None = None, progress: Progress = silent
    ) -> Evidence[PaperTable]:
        """Make the paper's table of accuracies for this data."""
        from explorer.learning.evaluation.exemplar_curve import paper_table

        def work(data: Dataset, progress: Progress) -> PaperTable:
            folds = self._folds_of(data)
            own = refitted(data, folds, within(progress, 0, 0))
            return paper_table(*_problem(data), folds, per_class, progress, own)

        return self._evidence(work, progress)

    def reliance(self, learner: Any = None, progress: Progress = silent) -> Evidence[Reliance]:
        """Rank the columns, taxa or peaks for a learner, by default the current model's."""
        from explorer.learning.evaluation.reliance import reliance

        name, learner = ("", learner) if learner else next(iter(self._learners().items()))
        data, design = self._data, (self._folds, self._repeats or 1, self._seed)
        folds = make_folds(_codes(data), data.replicate_codes, *design, copies=data.copy_codes)
        found = reliance(data, _codes(data), learner, folds, progress)
        for at, trained in enumerate(self._state.models):
            if self._state.title_of(at) == name:
                found = replace(found, class_weights=trained.model.class_weights)
        return Evidence(found, self._state.base, self._state.edits, name)

    def group_test(
        self,
        column: str = "",
        permutations: int = DEFAULT_PERMUTATIONS,
        progress: Progress = silent,
        *,
        adjust_for: str | Sequence[str] = (),
        categories: str | Sequence[str] = (),
        independent_copies: bool = False,
    ) -> Evidence[GroupTest]:
        """Test whether the classes, or the values of a metadata column, differ."""
        question = group_question(
            *(self._state, column, adjust_for, categories, independent_copies),
            *(permutations, self._seed),
        )
        return self._evidence(question.answer, progress, question.column)

    def _learners(self) -> dict[str, Any]:
        """Make estimators with the current model's settings and the latest different ones."""
        state = self._state
        order = sorted(range(len(state.models)), key=lambda at: (at != state.current, -at))
        distinct: dict[str, int] = {}
        for at in order:
            if (trained := state.models[at]).can_predict_classes:
                distinct.setdefault(trained.design, at)
        chosen = list(distinct.values())[:MOST_MODELS]
        classes = self._data.classes.names
        learners = {state.title_of(at): state.models[at].estimator(classes) for at in chosen}
        return learners or {_DEFAULT_NAME: methods_for(CLASSIFY)[0].make({})}

    def _folds_of(self, data: Dataset) -> Folds:
        design = self._folds, self._repeats, self._seed
        return make_folds(_codes(data), data.replicate_codes, *design, copies=data.copy_codes)

    def _evidence(
        self, work: Callable[[Dataset, Progress], Result], progress: Progress, subject: str = ""
    ) -> Evidence[Result]:
        """Do the work on the data, and again on the data as opened if it was cleaned since."""

        def evidence(result: Result) -> Evidence[Result]:
            return Evidence(result, self._state.base, self._state.edits, subject)

        original = as_opened(self._data)
        share = 0.6 if original else 1
        found = evidence(work(self._data, previewing(within(progress, 0, share), evidence)))
        if original is None:
            return found
        try:
            again = within(lambda step: progress(replace(step, preview=None)), share, 1)
            return replace(found, original=work(original, again))
        except InputError:
            # As when all the labels were given by hand.
            return found


def _codes(data: Dataset) -> Indices:
    return np.where(data.trainable, data.classes.codes, -1)


def _alternatives(
    data: Dataset, learners: Iterable[Any], progress: Progress
) -> OtherMeasures | None:
    wanted = any(map(weighs_measures, learners))
    return alternatives_by_fold(data, within(progress, 0, 0)) if wanted else None


def _problem(data: Dataset) -> tuple[Any, Indices, tuple[str, ...], Indices | None]:
    return data.dissimilarities, _codes(data), data.classes.names, data.group_codes


class Evaluating(Document):
    """The methods of a study that evaluate it and keep the results."""

    def evaluate(
        self,
        learners: Mapping[str, Any] | None = None,
        folds: int | None = None,
        repeats: int | None = None,
        seed: int = 0,
        baselines: bool = True,
        progress: Progress = silent,
    ) -> CrossValidation:
        """Cross-validate classifiers on the objects outside the check set.

        Parameters
        ----------
        learners : mapping of str to estimator, optional
            Estimators by name. By default, the settings of the study's own models, or the default
            classifier if it has none.
        folds : int, optional
            The number of folds; by default ten, and fewer beyond 5,000 objects.
        repeats : int, optional
            How often to draw the folds; by default it depends on the size of the data.
        seed : int
            The seed of the random draws.
        baselines : bool
            Also score the majority class, k-NN, an SVM and, for a table, a random forest.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        CrossValidation
            Each learner's held-out predictions and scores.
        """
        evaluator = Evaluator(self.state, folds, repeats, seed)
        return self.keep(evaluator.accuracy(learners, baselines, progress))

    def accuracy_against_k(
        self,
        folds: int | None = None,
        repeats: int | None = None,
        seed: int = 0,
        progress: Progress = silent,
    ) -> ExemplarCurve:
        """Cross-validate the current model's settings with K objects for each prototype.

        Parameters
        ----------
        folds : int, optional
            The number of folds; by default ten, and fewer beyond 5,000 objects.
        repeats : int, optional
            How often to draw the folds; by default it depends on the size of the data.
        seed : int
            The seed of the random draws.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        ExemplarCurve
            The held-out accuracy for each K.
        """
        return self.keep(Evaluator(self.state, folds, repeats, seed).against_k(None, progress))

    def paper_table(
        self,
        per_class: int | None = None,
        folds: int | None = None,
        repeats: int | None = None,
        seed: int = 0,
        progress: Progress = silent,
    ) -> PaperTable:
        """Make Table 1 of Hammer, Mokbel, Schleif and Zhu for this data.

        Parameters
        ----------
        per_class : int, optional
            The prototypes for each class. By default three, and one for a small class.
        folds : int, optional
            The number of folds; by default ten, and fewer beyond 5,000 objects.
        repeats : int, optional
            How often to draw the folds; by default it depends on the size of the data.
        seed : int
            The seed of the random draws.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        PaperTable
            The table's held-out accuracies.
        """
        evaluator = Evaluator(self.state, folds, repeats, seed)
        return self.keep(evaluator.paper_table(per_class, progress))

    def reliance(
        self,
        folds: int | None = None,
        repeats: int | None = None,
        seed: int = 0,
        progress: Progress = silent,
    ) -> Reliance:
        """Rank the columns, taxa or peaks by their effect on held-out decisions.

        The current model's settings are trained anew in each fold.

        Parameters
        ----------
        folds : int, optional
            The number of folds; by default ten, and fewer beyond 5,000 objects.
        repeats : int, optional
            How often to draw the folds; by default once.
        seed : int
            The seed of the random draws.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        Reliance
            Its `ranking()` is for the model, and its `ranking(label)` for one class.

        Raises
        ------
        InputError
            If the dissimilarities were not measured from a table or from spectra.
        """
        return self.keep(Evaluator(self.state, folds, repeats, seed).reliance(None, progress))

    def test_groups(
        self,
        column: str = "",
        permutations: int = DEFAULT_PERMUTATIONS,
        seed: int = 0,
        progress: Progress = silent,
        *,
        adjust_for: str | Sequence[str] = (),
        categories: str | Sequence[str] = (),
        independent_copies: bool = False,
    ) -> GroupTest:
        """Test whether groups differ, by PERMANOVA and PERMDISP.

        Parameters
        ----------
        column : str
            The metadata column that gives the groups, or "" for the classes.
        permutations : int
            How many permutations to draw.
        seed : int
            The seed of the random draws.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        adjust_for : str or sequence of str
            Metadata columns whose effects are removed first.
        categories : str or sequence of str
            Columns of numbers to take as categories, not as covariates.
        independent_copies : bool
            Count each exact copy, as when different people share one career. By default they count
            once.

        Returns
        -------
        GroupTest
            Pseudo-F, R² and the p-values.

        Raises
        ------
        InputError
            If a column is unknown, or its groups were found in these same dissimilarities.
        """
        evidence = Evaluator(self.state, seed=seed).group_test(
            *(column, permutations, progress),
            adjust_for=adjust_for,
            categories=categories,
            independent_copies=independent_copies,
        )
        return self.keep(evidence)

    def keep(self, evidence: Evidence[Result]) -> Result:
        """Keep an evaluation in the study, in place of an earlier one of its kind.

        Parameters
        ----------
        evidence : Evidence
            What an `Evaluator` returned.

        Returns
        -------
        CrossValidation, ExemplarCurve, PaperTable, Reliance or GroupTest
            Its result.

        Raises
        ------
        InputError
            If the dissimilarities have changed since.
        """
        state = self.state
        if evidence.base.dissimilarities is not state.base.dissimilarities:
            raise InputError("The dissimilarities have changed meanwhile. Evaluate again.")
        others: list[Evidence[Any]] = [
            earlier for earlier in state.evidence if not evidence.replaces(earlier)
        ]
        step = _STEPS[type(evidence.result)]
        # The class weights may have been changed while it ran.
        state = replace(state, evidence=(*others, evidence)).with_evidence_reweighted()
        self.history.push_or_amend(step, state)
        kept: Evidence[Result] = state.evidence[-1]
        return kept.result
