"""What a study has found out about its models and classes, with the data that it rests on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from explorer.data.dataset import Dataset
from explorer.data.labels import class_column_of
from explorer.learning.evaluation.group_test import GroupTest
from explorer.learning.evaluation.results import CrossValidation, ExemplarCurve, PaperTable
from explorer.study.data_edits import DataEdits

Result = TypeVar("Result", CrossValidation, ExemplarCurve, PaperTable, GroupTest)


@dataclass(frozen=True, eq=False)
class Evidence(Generic[Result]):
    result: Result
    base: Dataset
    edits: DataEdits
    subject: str = ""
    """The model of a curve, or the metadata column of a group test; empty for the classes."""
    original: Result | None = None
    """The same on the labels and objects as opened, if any were changed or excluded."""

    def replaces(self, earlier: "Evidence[Any]") -> bool:
        """A study keeps the latest of each kind, and a group test for each column."""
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
        adjusted = self.result.adjusted_for if isinstance(self.result, GroupTest) else ()
        return any(base.metadata.get(a.title) != self.base.metadata.get(a.title) for a in adjusted)

    @property
    def is_group_test(self) -> bool:
        return isinstance(self.result, GroupTest)
