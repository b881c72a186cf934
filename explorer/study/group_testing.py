"""What a study's group test asks: which columns enter it, and which of them are numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.core.wording import listed, quoted
from explorer.data import categories as coding
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset
from explorer.data.labels import class_column_of, group_column_of
from explorer.data.metadata import one_spelling, title_among
from explorer.data.tables.cells import number
from explorer.learning.evaluation.folds import require_seed
from explorer.learning.evaluation.group_results import GroupTest, Term
from explorer.learning.evaluation.group_test import compare_term
from explorer.study.data_edits import no_column
from explorer.study.state import State

# Below this share of a column's distinct values, its words are flaws in a column of numbers.
_FEW_WORDS = 0.2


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
    return _amounts(data, title, _cells(data, title)) is not None


def _amounts(data: Dataset, title: str, cells: tuple[str, ...]) -> dict[str, float | None] | None:
    """The number in each distinct cell, or None for a word; None for a column of categories.

    Numbers that serve as the classes or the replicates are categories. So are two values, which
    give the same test either way, and whose spreads can then be compared.
    """
    if not title or cells == data.labels:
        return None
    distinct = list(dict.fromkeys(cells))
    values = [number(cell) for cell in distinct]
    if None in values:
        with_commas = [number(cell, ",") for cell in distinct]
        values = min(values, with_commas, key=lambda reading: reading.count(None))
    given = sum(value is None or math.isfinite(value) for value in values)
    if given <= 2 or values.count(None) >= _FEW_WORDS * given or title == group_column_of(data):
        return None
    return dict(zip(distinct, values, strict=True))


def _term(data: Dataset, title: str, categorical: bool) -> Term:
    cells = _cells(data, title)
    if categorical or (amounts := _amounts(data, title, cells)) is None:
        coded = coding.categories(cells)
        return Term(title, coded.codes, coded.names)
    if words := [cell for cell, value in amounts.items() if value is None]:
        raise InputError(
            f"The column {quoted(title)} holds numbers, but also {listed(words)}. Correct or empty "
            "those cells, or declare that the column holds categories."
        )
    # "4" and "4.0" are one value, and a sign such as "-" is none.
    each = np.array([amounts[cell] for cell in cells], float)
    given, codes = np.isfinite(each), np.full(len(each), -1)
    numbers, codes[given] = np.unique(each[given], return_inverse=True)
    return Term(title, codes, [f"{value:g}" for value in numbers.tolist()], numbers)


def _cells(data: Dataset, title: str) -> tuple[str, ...]:
    return one_spelling(data.metadata[title]) if title else data.labels or ("",) * len(data)


def _titles(data: Dataset, wanted: str | Sequence[str]) -> tuple[str, ...]:
    titles = [wanted] if isinstance(wanted, str) else wanted
    return tuple(dict.fromkeys(_title(data, title) for title in titles if title))


def _title(data: Dataset, wanted: str) -> str:
    try:
        return title_among(data.metadata, "label_column", wanted) or ""
    except ChoiceNeeded:
        raise no_column(data, wanted) from None
