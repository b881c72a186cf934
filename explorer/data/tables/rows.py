"""From text to rows of cells: its separator, its decimal mark, and quotes that span lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from explorer.core.errors import InputError
from explorer.core.wording import quoted
from explorer.data.source import Source
from explorer.data.tables.cells import GROUPED, QUOTED, SEPARATORS, is_value, number, split
from explorer.data.tables.table import Line
from explorer.data.tables.workbook import is_workbook, sheets_of

_SAMPLE_LINES, _SAMPLE_CELLS = 60, 40
_SAMPLE_CHARACTERS, _LINE_CHARACTERS = 1 << 20, 20_000
_MOST_BREAKS_IN_A_ROW = 200
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t]) *"(?:[^"]|"")*+$')
_FRACTION = re.compile(r"\d[.,]\d")


def is_table(source: Source) -> bool:
    return is_workbook(source) or source.encoding is not None


def cell_rows(source: Source, separator: str | None = None) -> Iterator[Line]:
    """The rows that are not empty. Of a workbook, those of the first sheet that has any."""
    if is_workbook(source):
        with sheets_of(source) as sheets:
            sheets[0].require_computed()
            yield from sheets[0].rows()
    else:
        yield from rows_of(source.lines(), separator or separator_in(source))


def rows_of(lines: Iterable[tuple[int, str]], separator: str) -> Iterator[Line]:
    """Lines are joined where a spreadsheet has broken one inside a quoted cell."""
    lines = iter(lines)
    for at, line in lines:
        if '"' in line and line.count('"') % 2 and _OPEN_QUOTE.search(line):
            for _, continuation in islice(lines, _MOST_BREAKS_IN_A_ROW):
                line += " " + continuation
                if continuation.count('"') % 2:
                    break
            else:
                raise InputError(f"Line {at} opens a quote that never ends. Correct it.")
        if any(cells := split(line, separator)):
            yield at, cells


def _sample(source: Source) -> Iterator[tuple[int, str]]:
    """The beginnings of the first lines, without comments."""
    if source.encoding is None:
        raise InputError(
            f"{source.name} is a binary file of a kind that cannot be opened, or it is damaged. "
            "Save a table as CSV or as .xlsx. For recordings or images, open their folder."
        )
    characters = 0
    for at, line in source.lines():
        start = line[:_LINE_CHARACTERS]
        if start.strip(" \t,;") and start[:2] != "# ":
            yield at, start
        characters += len(line) + 1
        if characters > _SAMPLE_CHARACTERS and at > 5:
            return


class _Splitting(NamedTuple):
    """What a separator makes of some lines."""

    split: float
    """The share of the lines that have several cells."""
    even: float
    """The share that have the most usual number of them."""
    values: float
    """The share of the characters that are in values, after each line's first cell."""


def _splitting(lines: Sequence[str], separator: str) -> _Splitting:
    rows = [line.split(None if separator == " " else separator) for line in lines]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    rows = [[cell.strip() for cell in cells[:_SAMPLE_CELLS]] for cells in rows]
    in_values = sum(len(cell) for cells in rows for cell in cells[1:] if is_value(cell))
    return _Splitting(
        widths.total() / len(lines),
        max(widths.values(), default=0) / len(lines),
        in_values / (1 + sum(len(cell) for cells in rows for cell in cells)),
    )


def separator_in(source: Source) -> str:
    """The first of `SEPARATORS` that splits most lines, unless a later one does so better."""
    lines = [re.sub(QUOTED, _masked, line) for _, line in islice(_sample(source), _SAMPLE_LINES)]
    lines = lines or [""]
    found = {separator: _splitting(lines, separator) for separator in SEPARATORS}
    usable = [separator for separator in SEPARATORS if found[separator].split >= 0.5]
    if " " in usable and not _has_columns(lines, found[" "]):
        usable.remove(" ")

    def outdoes(later: str, earlier: str) -> bool:
        new, old = found[later], found[earlier]
        if new.values > max(0.5, 3 * old.values) and not (earlier == "\t" and old.even == 1):
            return True  # The rows of a triangle are never even.
        if later == " ":  # "Site 1" splits as evenly as any table.
            return new.values > 1.5 * old.values and new.even > old.even
        if new.values > 1.5 * old.values:
            return new.even >= old.even
        return not old.values and new.even > old.even

    for at, separator in enumerate(usable):
        if not any(outdoes(later, separator) for later in usable[at + 1 :]):
            return separator
    # Most lines are titles, or there is only one column.
    most = max(SEPARATORS[:-1], key=lambda separator: found[separator].values)
    return most if found[most].values else "\t"


def _masked(cell: re.Match[str]) -> str:
    """A cell in quotes, without the separators in it."""
    return re.sub(r"[\s,;|]", "0" if is_value(cell[0][1:-1]) else "_", cell[0][1:-1]) or "-"


def _has_columns(lines: Sequence[str], blanks: _Splitting) -> bool:
    """Whether blanks part cells, and not the words of one column such as "left palm"."""
    rows = [cells for line in lines if len(cells := line.split()) > 1]
    numeric = 2 * sum(is_value(cells[-1]) for cells in rows) >= len(rows)
    firsts = [cells[0] for cells in rows]
    keyed = len(set(firsts)) == len(firsts) or is_value(firsts[-1]) or max(map(len, rows)) > 2
    return keyed and (numeric or blanks.even + 1 / len(lines) >= 0.9)


def decimal_mark(source: Source, separator: str | None = None) -> str:
    """The mark with which `cells.number` reads this table's cells."""
    if is_workbook(source):
        return "."
    separator = separator or separator_in(source)
    marked = (
        row for row in islice(_sample(source), 100 * _SAMPLE_LINES) if _FRACTION.search(row[1])
    )
    rows = {at: split(line, separator)[:200] for at, line in islice(marked, _SAMPLE_LINES)}
    cells = [(at, cell) for at, row in rows.items() for cell in row[1:]]
    if not any("," in cell for row in rows.values() for cell in row) and separator != ";":
        return "."
    # The first column is asked last, since it may hold names such as 1.2.
    for asked in ([cell for _, cell in cells], [row[0] for row in rows.values() if row]):
        proofs = {mark: sum(_proves(cell, mark) for cell in asked) for mark in ".,"}
        if any(proofs.values()):
            return max(proofs, key=proofs.__getitem__)

    # What is left is whole numbers and the likes of 1,234, which beside 850 may be thousands.
    marks = ",." if separator == ";" else ","
    doubtful = [
        (at, cell, mark)
        for at, cell in cells
        for mark in marks
        if mark in cell and GROUPED[_other(mark)].fullmatch(cell)
    ]
    if not doubtful:
        return "."
    at, cell, mark = doubtful[0]
    doubtful_lines = {line for line, _, _ in doubtful}
    if any(re.fullmatch(r"(?!100)\d{3}", text) for line, text in cells if line in doubtful_lines):
        raise InputError(
            f"On line {at}, {quoted(cell)} could be a decimal fraction or a number of thousands. "
            "Save the table without separators between thousands."
        )
    return mark


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _proves(cell: str, mark: str) -> bool:
    """Whether the cell is a number only with this decimal mark."""
    value = number(cell, mark)
    if value is None or value != value or GROUPED[_other(mark)].fullmatch(cell):
        return False
    return mark in cell or number(cell, _other(mark)) is None
