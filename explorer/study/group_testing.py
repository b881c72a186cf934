"""What a study's group test asks: which columns enter it, and which of them are numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.core.wording import listed, quoted
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset, no_column
from explorer.data.labels import class_column_of
from explorer.data.metadata import title_among
from explorer.learning.evaluation.folds import require_seed
from explorer.learning.evaluation.group_results import GroupTest, Term
from explorer.learning.evaluation.group_test import compare_term
from explorer.study.state import State


@dataclass(frozen=True)
class GroupQuestion:
    """A checked request for a group test. An empty `column` stands for the classes."""

    column: str
    adjust_for: tuple[str, ...]
    categories: tuple[str, ...]
    independent_copies: bool
    permutations: int
    seed: int

    def answer(self, data: Dataset, progress: Progress) -> GroupTest:
        term, *adjust_for = (
            _term(data, title, title in self.categories)
            for title in (self.column, *self.adjust_for)
        )
        term = replace(term, codes=np.where(data.active, term.codes, -1))
        return compare_term(
            *(data.dissimilarities, term, data.replicate_codes),
            *(self.permutations, self.seed, progress),
            adjust_for=adjust_for,
            copies=data.copy_codes,
            independent_copies=self.independent_copies,
        )


def group_question(
    state: State,
    column: str,
    adjust_for: str | Sequence[str],
    categories: str | Sequence[str],
    independent_copies: bool,
    permutations: int,
    seed: int,
) -> GroupQuestion:
    """Check a request for a group test, whose column titles may be typed in any case."""
    base = state.base
    column = _title(base, column)
    adjust_for, categories = _titles(base, adjust_for), _titles(base, categories)
    require_seed(seed)
    tested = column or state.edits.class_column or class_column_of(base) or ""
    if tested in base.found_columns:
        raise InputError(
            f"The groups in {quoted(tested)} were found in these same dissimilarities, so "
            "they differ by construction and a p-value would mean nothing. Test groups that "
            "were known beforehand, or test these on other measurements."
        )
    for title in adjust_for:
        if title == tested:
            raise InputError(
                f"{quoted(title)} is the column to test, so the test cannot be adjusted for it. "
                "Adjust for other columns."
            )
        if title in base.found_columns:
            raise InputError(
                f"The groups in {quoted(title)} were found in these same dissimilarities, so "
                "adjusting for them would distort the test. Adjust for columns that were known "
                "beforehand."
            )
    return GroupQuestion(column, adjust_for, categories, independent_copies, permutations, seed)


def holds_numbers(data: Dataset, title: str) -> bool:
    """Whether a column is a covariate, unless it is declared categories."""
    if not title:
        return False
    column = data.column(title)
    return column.type == "number" and column.is_graded


def _term(data: Dataset, title: str, categorical: bool) -> Term:
    if categorical or not holds_numbers(data, title):
        coded = data.column(title).categories if title else data.classes
        return Term(title, coded.codes, coded.names)
    column = data.column(title)
    if words := column.words:
        raise InputError(
            f"The column {quoted(title)} holds numbers, but also {listed(words)}. Correct or empty "
            "those cells, or declare that the column holds categories."
        )
    # "4" and "4.0" are one value.
    given, codes = np.isfinite(column.values), np.full(len(data), -1)
    numbers, codes[given] = np.unique(column.values[given], return_inverse=True)
    return Term(title, codes, [f"{value:g}" for value in numbers.tolist()], numbers)


def _titles(data: Dataset, wanted: str | Sequence[str]) -> tuple[str, ...]:
    titles = [wanted] if isinstance(wanted, str) else wanted
    return tuple(dict.fromkeys(_title(data, title) for title in titles if title))


def _title(data: Dataset, wanted: str) -> str:
    try:
        return title_among(data.metadata, "label_column", wanted) or ""
    except ChoiceNeeded:
        raise no_column([*data.metadata], wanted) from None
