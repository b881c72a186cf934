"""Everything that undo restores. States share all that a step left unchanged."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from explorer.core.wording import quoted
from explorer.data.copies import repeats_among
from explorer.data.dataset import Dataset
from explorer.data.labels import class_column_of
from explorer.learning.evaluation.group_results import GroupTest
from explorer.learning.evaluation.reliance_results import Reliance
from explorer.learning.evaluation.results import CrossValidation, ExemplarCurve, PaperTable
from explorer.learning.novelty import USUAL_STRICTNESS
from explorer.study.data_edits import AS_OPENED, DataEdits
from explorer.study.map_cache import MapCache
from explorer.study.trained import TrainedModel

Kind = Literal["label", "idle", "pocket", "stray"]
Result = TypeVar("Result", CrossValidation, ExemplarCurve, PaperTable, GroupTest, Reliance)
CheckView = Literal["open", "hidden", "shown"]
"""A check score is open until the first edit, and hidden after each until the user asks for it."""


@dataclass(frozen=True)
class Dismissal:
    """A suggestion that the user has checked and found to need no change."""

    kind: Kind
    objects: tuple[int, ...]
    about: str
    """The class of a label or a pocket, or which prototype is idle. It holds only for that."""

    @property
    def is_of_objects(self) -> bool:
        return self.kind in ("label", "stray")


def dismissed_objects(kept: tuple[Dismissal, ...], kind: Kind, data: Dataset) -> list[int]:
    """List the dismissed objects that are studied and, for a label, still have the checked one."""
    labels = data.labels or ("",) * len(data)
    found = {
        index
        for each in kept
        if each.kind == kind
        for index in each.objects
        if kind != "label" or labels[index] == each.about
    }
    return sorted(index for index in found if data.active[index])


@dataclass(frozen=True, eq=False)
class Evidence(Generic[Result]):
    """The result of an evaluation, with the data that it was found on."""

    result: Result
    base: Dataset
    edits: DataEdits
    subject: str = ""
    """The model of a curve or a ranking, or a group test's column; empty for the classes."""
    original: Result | None = None
    """The same on the labels and objects as opened, if any were changed or excluded."""

    def replaces(self, earlier: "Evidence[Any]") -> bool:
        """Whether it replaces earlier evidence: of its kind and, for a group test, its column."""
        same_kind = type(self.result) is type(earlier.result)
        unnamed = not (self.subject or earlier.column)
        return same_kind and (self.column == earlier.column or unnamed)

    @cached_property
    def column(self) -> str:
        """The title of the column that a group test compared, also if it gave the classes."""
        if not self.is_group_test:
            return ""
        return self.subject or self.edits.class_column or class_column_of(self.base) or ""

    def adjustments_changed(self, base: Dataset) -> bool:
        """Whether a column that a group test was adjusted for has other values in `base`."""
        return isinstance(self.result, GroupTest) and any(
            _column_differs(a.title, base, self.base) for a in self.result.adjusted_for
        )

    @property
    def is_group_test(self) -> bool:
        return isinstance(self.result, GroupTest)


def _column_differs(title: str, one: Dataset, other: Dataset) -> bool:
    """Whether a column of metadata has other cells or another declared type."""
    first, second = ((d.metadata.get(title), d.column_types.get(title)) for d in (one, other))
    return first != second


def circularity(column: str) -> str:
    """The warning about a column that holds clusters or prototypes of the same data."""
    return (
        f"The classes in {quoted(column)} were found in these same dissimilarities, so any "
        "score on them is high by construction."
    )


@dataclass(frozen=True, eq=False)
class State:
    """A study after one step: its data, edits, maps, models and evidence."""

    base: Dataset
    """The data as it was opened or computed; the edits never touch it."""
    edits: DataEdits
    map_cache: MapCache
    models: tuple[TrainedModel, ...] = ()
    current: int | None = None
    evidence: tuple[Evidence[Any], ...] = ()
    dismissed: tuple[Dismissal, ...] = ()
    check_view: CheckView = "open"
    strictness: float = USUAL_STRICTNESS
    """The share of ordinary new cases that may be flagged as unlike anything."""

    @property
    def trained(self) -> TrainedModel | None:
        """The current model, or None before any training."""
        return None if self.current is None else self.models[self.current]

    @property
    def circularity(self) -> str:
        """The warning that goes with every score on the present classes, if they need one."""
        column = self.edits.class_column
        return circularity(column) if column in self.base.found_columns else ""

    @property
    def own_column(self) -> str:
        """The class column with the user's own labels, also while found groups stand in for it."""
        column = self.edits.class_column
        return self.base.found_columns.get(column, column)

    @property
    def hides_check(self) -> bool:
        checked = self.trained is not None and self.is_checked(self.trained)
        return checked and self.check_view == "hidden"

    def title_of(self, index: int) -> str:
        return f"{index + 1}. {self.models[index].title}"

    def latest(self, kind: type[Result], subject: str | None = None) -> Evidence[Result] | None:
        """Find the latest evidence of a kind and, if one is given, of a subject."""
        fitting = (e for e in reversed(self.evidence) if isinstance(e.result, kind))
        return next((e for e in fitting if subject in (None, self.subject_of(e))), None)

    def subject_of(self, evidence: Evidence[Any]) -> str:
        """Name what evidence is about: for a test of former classes, their column."""
        if evidence.subject or not evidence.column:
            return evidence.subject
        present = self.edits.class_column or class_column_of(self.base)
        return "" if evidence.column == present else evidence.column

    def with_trained(self, trained: TrainedModel) -> "State":
        """Put this model in place of the current one."""
        models = (trained if at == self.current else old for at, old in enumerate(self.models))
        return replace(self, models=tuple(models))

    def with_evidence_reweighted(self) -> "State":
        """Let the cross-validation of each model decide by the class weights that it has now."""
        weights = {self.title_of(at): m.model.class_weights for at, m in enumerate(self.models)}

        def following(evidence: Evidence[Any]) -> Evidence[Any]:
            if not isinstance(evidence.result, CrossValidation):
                return evidence
            result = evidence.result.with_weights(weights)
            if result is evidence.result:
                return evidence
            original = evidence.original and evidence.original.with_weights(weights)
            return replace(evidence, result=result, original=original)

        return replace(self, evidence=tuple(map(following, self.evidence)))

    def is_checked(self, trained: TrainedModel) -> bool:
        """Whether there is a check set, and this model has never seen it."""
        check = self.edits.check
        same = len(check) > 0 and np.array_equal(trained.edits.check, check)
        return same and not trained.saw_copies_of_check

    def outdating(self, made: TrainedModel | Evidence[Any]) -> list[str]:
        """What has changed in the data since a model was trained or refined, or evidence found."""
        now, then = self.edits, made.edits
        evidence = made if isinstance(made, Evidence) else None
        validated = evidence is not None and not evidence.is_group_test
        changes = {
            "the labels": self._labels_changed(made),
            "the accepted suggestions": isinstance(made, TrainedModel)
            and made.can_predict_classes
            and not now.same_accepted(then),
            "the columns adjusted for": evidence is not None
            and evidence.adjustments_changed(self.base),
            "the replicates": evidence is not None and self.base.groups != made.base.groups,
            "the objects": now.subset != then.subset
            or not np.array_equal(now.excluded, then.excluded)
            or (validated and not np.array_equal(now.check, then.check)),
            "some dissimilarities": now.overrides != then.overrides,
            "the rules for exact copies": evidence is not None and _ignored_copies(evidence),
            "the class weights": evidence is not None and self._weights_changed(evidence),
        }
        return [what for what, changed in changes.items() if changed]

    def _weights_changed(self, evidence: Evidence[Any]) -> bool:
        """Whether a ranking's model has other weights now. A cross-validation follows them."""
        return isinstance(evidence.result, Reliance) and any(
            dict(each.model.class_weights) != dict(evidence.result.class_weights)
            for at, each in enumerate(self.models)
            if self.title_of(at) == evidence.subject
        )

    def _labels_changed(self, made: TrainedModel | Evidence[Any]) -> bool:
        """Whether the classes have changed since, or for a group test its own column."""
        edits = self.edits
        if isinstance(made, Evidence) and (column := made.column):
            if made.subject:
                return _column_differs(column, self.base, made.base)
            if column in self.base.metadata and self.subject_of(made):
                opened = column == class_column_of(self.base)
                edits = replace(edits, class_column=AS_OPENED if opened else column)
        elif isinstance(made, TrainedModel) and not made.can_predict_classes:
            return False
        return not edits.same_labels(self.base, made.edits, made.base)


def _ignored_copies(evidence: Evidence[Any]) -> bool:
    """Whether its folds could part exact copies, as those of formats 1 and 2 did."""
    if evidence.is_group_test:
        return False
    folds = getattr(evidence.result, "glvq", evidence.result).folds
    return not folds.copies and repeats_among(evidence.base.copy_codes, folds.judged) > 0
