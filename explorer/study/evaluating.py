"""The study's evaluations. Each is one undo step, and is saved with the study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.learning.evaluation.defaults import DEFAULT_FOLDS, DEFAULT_PERMUTATIONS
from explorer.learning.evaluation.group_test import GroupTest
from explorer.learning.evaluation.results import CrossValidation, ExemplarCurve, PaperTable
from explorer.study.document import Document
from explorer.study.evaluation import Evaluator
from explorer.study.evidence import Evidence, Result

_STEPS = {
    CrossValidation: "Cross-validate",
    ExemplarCurve: "Measure accuracy against K",
    PaperTable: "Make the paper’s table",
    GroupTest: "Test whether the groups differ",
}


class Evaluating(Document):
    def evaluate(
        self,
        learners: Mapping[str, Any] | None = None,
        folds: int = DEFAULT_FOLDS,
        repeats: int | None = None,
        seed: int = 0,
        baselines: bool = True,
        progress: Progress = silent,
    ) -> CrossValidation:
        """Cross-validate named estimators, or else the settings of the study's own models."""
        evaluator = Evaluator(self.state, folds, repeats, seed)
        return self.keep(evaluator.accuracy(learners, baselines, progress))

    def accuracy_against_k(
        self,
        folds: int = DEFAULT_FOLDS,
        repeats: int | None = None,
        seed: int = 0,
        progress: Progress = silent,
    ) -> ExemplarCurve:
        """Held-out accuracy of the current model's settings, with K objects a prototype."""
        return self.keep(Evaluator(self.state, folds, repeats, seed).against_k(None, progress))

    def paper_table(
        self,
        per_class: int | None = None,
        folds: int = DEFAULT_FOLDS,
        repeats: int | None = None,
        seed: int = 0,
        progress: Progress = silent,
    ) -> PaperTable:
        """Table 1 of Hammer, Mokbel, Schleif and Zhu, for this data."""
        evaluator = Evaluator(self.state, folds, repeats, seed)
        return self.keep(evaluator.paper_table(per_class, progress))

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
        """PERMANOVA and PERMDISP of the classes, or of a metadata column, after `adjust_for`.

        Columns of numbers are covariates unless named in `categories`. Exact copies count once
        unless they are `independent_copies`, as when different people share one career.
        """
        evidence = Evaluator(self.state, seed=seed).group_test(
            *(column, permutations, progress),
            adjust_for=adjust_for,
            categories=categories,
            independent_copies=independent_copies,
        )
        return self.keep(evidence)

    def keep(self, evidence: Evidence[Result]) -> Result:
        state = self.state
        if evidence.base.dissimilarities is not state.base.dissimilarities:
            raise InputError("The dissimilarities have changed meanwhile. Evaluate again.")
        others: list[Evidence[Any]] = [
            earlier for earlier in state.evidence if not evidence.replaces(earlier)
        ]
        step = _STEPS[type(evidence.result)]
        self.history.look(step, replace(state, evidence=(*others, evidence)))
        return evidence.result
