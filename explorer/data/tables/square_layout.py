"""Telling which rows of a table are titles, header and body, and whether rows have names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.data.tables.cells import NO_VALUE, not_a_number
from explorer.data.tables.square_rows import Row

SUMMARIES = {"total", "totals", "sum", "mean", "average", "grand total"}


@dataclass(frozen=True)
class Layout:
    """The parts of a table. `named` says whether each row of the body starts with a name."""

    header: Row | None
    body: list[Row]
    named: bool
    skipped: list[Row]


def layout_of(rows: Sequence[Row]) -> Layout:
    """Find the body around its widest row of numbers, then the header above it."""
    content = [row for row in rows if not _is_comment(row)]
    top, bottom = _extent_of_values(content)
    body = content[top:bottom]
    while len(body) > 2 and body[0].span <= 2 and body[1].n_numbers > body[0].span + 1:
        del body[0]  # A title such as "Table 1".
    header = _worded_header([row for row in rows if row.line < body[0].line], body)
    if header is None and _starts_with_numeric_header(body):
        header = body.pop(0)
        while len(body) > 1 and body[0].span == 1 and body[0].first not in header.texts:
            del body[0]
    if header is not None:
        names = set(header.texts)
        while len(body) > 2 and _is_footer(body[-1], names, body[0].first in names):
            del body[-1]
    named = _has_row_names(header, body)
    if named:
        body = _with_bare_names(rows if header else content, header, body)
    used = {row.line for row in body} | {header.line if header else 0}
    return Layout(header, body, named, [row for row in rows if row.line not in used])


def _is_comment(row: Row) -> bool:
    return row.first == "#" or (row.first.startswith("#") and (bool(row.words) or row.span == 1))


def _is_values(row: Row) -> bool:
    return not row.words and (row.span > 1 or row.starts_with_number)


def _is_mostly_values(row: Row) -> bool:
    return _is_values(row) or row.n_numbers > len(row.words)


def _refusal_of_word(row: Row) -> InputError:
    return InputError(not_a_number(row.line, next(iter(row.words.values()))))


def _extent_of_values(rows: Sequence[Row]) -> tuple[int, int]:
    clean = [at for at, row in enumerate(rows) if _is_values(row)]
    if not clean:
        if spoilt := [row for row in rows if row.n_numbers]:
            raise _refusal_of_word(spoilt[min(1, len(spoilt) - 1)])
        raise InputError(
            "The file holds no table of numbers. Choose a square matrix of dissimilarities; "
            "a table of classes is opened with it, as its labels."
        )
    top = max(clean, key=lambda at: rows[at].span)
    while top and not rows[top - 1].words:
        top -= 1
    if sum(at < top for at in clean) > 2 and len(rows[top - 1].words) < rows[top].span / 2:
        raise _refusal_of_word(rows[top - 1])
    if any(at < top and rows[at].span > max(3, rows[top].span / 2) for at in clean):
        raise _refusal_of_word(rows[top - 1])
    top = next(at for at in clean if at >= top)
    bottom = max(at for at in clean if rows[at].span > 2 or at == top) + 1
    while bottom < len(rows) and _is_values(rows[bottom]):
        bottom += 1
    if bottom < len(rows) and _is_mostly_values(rows[bottom]) and rows[bottom].span > 3:
        bottom += 1
    for row in rows[top:bottom]:
        if row.words:
            raise _refusal_of_word(row)
    return top, bottom


def _shares_names(header: Row, body: Sequence[Row]) -> bool:
    names = set(header.texts)
    return 2 * sum(row.first in names for row in body) > min(len(body), len(names))


def _could_be_ids(numbers: Floats) -> bool:
    whole = numbers[~np.isnan(numbers)]
    return bool(np.all(whole == np.floor(whole))) and len(np.unique(whole)) == len(whole)


def _worded_header(above: Sequence[Row], body: Sequence[Row]) -> Row | None:
    wide = [row for row in above if row.words or (row.first == "#" and len(row.texts) > 2)]
    if matching := [row for row in wide if _shares_names(row, body)]:
        header = max(reversed(matching), key=lambda row: len(row.texts))
        for row in wide:
            if row.line > header.line and _is_mostly_values(row) and not _is_comment(row):
                raise _refusal_of_word(row)
        return header
    candidates = [row for row in wide if not _is_comment(row)] or wide
    if not candidates:
        return None
    row, width = candidates[-1], max(row.span for row in body)
    if not _is_comment(row) and _is_mostly_values(row) and not _could_be_ids(row.numbers):
        raise _refusal_of_word(row)
    n_names = len(row.texts) - (row.first == "#")
    if n_names - len(body) in (0, 1) and not (_is_comment(row) and _has_worded_names(body)):
        return row
    complete = all(other.span == width for other in body) and width - len(body) in (0, 1)
    is_title = complete or _is_comment(row) or 2 * n_names <= width
    return None if is_title or _starts_with_numeric_header(body) else row


def _has_worded_names(body: Sequence[Row]) -> bool:
    words = sum(not row.starts_with_number and row.first.casefold() not in NO_VALUE for row in body)
    # One word among numbers is a slip in a matrix without names, unless they look like ids.
    return 2 * words > len(body) or (words > 0 and _could_be_ids(_first_numbers(body)))


def _first_numbers(body: Sequence[Row]) -> Floats:
    return np.array([row.numbers[row.start] for row in body])


def _starts_with_numeric_header(rows: Sequence[Row]) -> bool:
    """Whether a first row of numbers is ids. Note that a matrix's first row equals its column."""
    top, body = rows[0], rows[1:]
    if len(body) < 2 or not top.cells or len(top.texts) < 2:
        return False
    left, width = min(row.start for row in body), max(row.span for row in body)
    has_corner = top.start > left or not top.starts_with_number
    if _has_worded_names(body):
        if top.start > left or _shares_names(top, body):
            return True
        return top.span - len(body) in (0, 1) and top.span >= width - 1
    names = top.texts[top.start == left and not top.starts_with_number :]
    if len(set(names)) < len(names):
        return False
    if has_corner and (_shares_names(top, body) or top.start > left):
        # With an absent diagonal, a matrix without names looks just the same.
        no_diagonal = all(
            np.isnan(row.numbers[left + at : left + at + 1]).all() for at, row in enumerate(body, 1)
        )
        return not no_diagonal or (_could_be_ids(top.numbers) and top.first.casefold() != "na")
    if top.span == len(body) and _shares_names(top, body) and _could_be_ids(top.numbers):
        return True
    if top.span == len(body) == width:
        return all(row.span == width for row in body) or body[0].span == 1
    return is_framed_by_ids(rows)


def is_framed_by_ids(rows: Sequence[Row]) -> bool:
    """Circuitscape's layout: 0 in the corner, then rising whole ids around fractional values."""
    ids = rows[0].numbers
    if len(ids) < 4 or ids[0] != 0 or not np.array_equal(ids, _first_numbers(rows)):
        return False
    if not (_could_be_ids(ids) and np.all(ids[1:] > ids[:-1])):
        return False
    inside = np.concatenate([row.numbers[1:] for row in rows[1:20]])
    inside = inside[inside > 0]
    return bool(2 * np.sum(inside != np.floor(inside)) > len(inside))


def _is_footer(row: Row, column_names: set[str], names_match: bool) -> bool:
    if row.first in column_names:
        return False
    return row.first.casefold().rstrip(":") in SUMMARIES or (names_match and row.span <= 2)


def _has_row_names(header: Row | None, body: Sequence[Row]) -> bool:
    if _has_worded_names(body):
        return True
    left = min(row.start for row in body)
    if any(row.start > left for row in body):
        return False
    if header is not None and header.start > left:
        return True
    if header is not None and _shares_names(header, body) and _could_be_ids(_first_numbers(body)):
        return max(len(header.texts), *(row.span for row in body)) > len(body)
    if max(row.end for row in body) - left <= len(body):
        return False
    # One column too many: ids, unless the last row of a matrix without names was cut off.
    diagonal = [row.numbers[left + at : left + at + 1].sum() for at, row in enumerate(body)]
    return any(diagonal) and (header is not None or _could_be_ids(_first_numbers(body)))


def _with_bare_names(rows: Sequence[Row], header: Row | None, body: list[Row]) -> list[Row]:
    """In a triangle without diagonal, the first or the last row is a name alone."""
    before = [row for row in rows if row.line < body[0].line and row is not header][-1:]
    after = [row for row in rows if row.line > body[-1].line][:1]
    before, after = ([row for row in side if row.span == 1] for side in (before, after))
    if header is not None:
        one_short = len(header.texts) - (header.start <= body[0].start) > len(body)
        before = [row for row in before if row.line > header.line]
        before, after = (
            [row for row in side if row.first in header.texts or (one_short and edge.span == 2)]
            for side, edge in ((before, body[0]), (after, body[-1]))
        )
        return before + body + after
    if body[0].n_numbers == 1 and len({row.numbers[row.end - 1] for row in body}) > 1:
        return before + body
    if body[-1].n_numbers == 1 and len(set(map(_first_value, body))) > 1:
        return body + after
    return body


def _first_value(row: Row) -> float:
    values = row.numbers[row.start + 1 :]
    return float(values[~np.isnan(values)][:1].sum())
