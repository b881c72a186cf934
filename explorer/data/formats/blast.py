"""The tables of hits of BLAST (outfmt 6, 7 and 10), DIAMOND and MMseqs2, as percent identities."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from explorer.core.errors import InputError
from explorer.core.memory import new_square
from explorer.core.progress import Progress
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.source import Source
from explorer.data.tables.layout import reported

# The titles that the programs write, in a header or after "# Fields:".
_TITLES = [
    re.compile(pattern, re.I)
    for pattern in (
        r"q(seqid|acc|accver)|query([ _](id|acc\.?|acc\.ver))?",
        r"s(seqid|acc|accver)|(subject|target)([ _](id|acc\.?|acc\.ver))?",
        r"[pf]ident|% identity|percent(age)?[ _](identity|of identical matches)",
        r"bit[ _]?score|bits",
    )
]
_FIELDS = "# Fields:"
_NUMBER = r"\d+\.?\d*(?:[eE][-+]?\d+)?"
# Query, subject, identity, length, mismatches, gaps, two starts and ends, e-value, bit score.
_USUAL_ROW = re.compile(
    rf"[^\t]+\t[^\t]+\t({_NUMBER})\t(\d+)\t(\d+)\t\d+\t(\d+)\t(\d+)\t\d+\t\d+"
    rf"(\t *{_NUMBER}){{2}}(\t.*)?"
)
_NO_HIT = "*"
_SAMPLE = 20
_WIDEST = 50


class _Columns(NamedTuple):
    query: int | None
    subject: int | None
    identity: int | None
    score: int | None


def _rows(source: Source) -> Iterator[tuple[int, list[str]]]:
    for at, line in source.lines():
        if line.strip() and not line.startswith("#"):
            yield (
                at,
                line.split("\t")
                if "\t" in line
                else re.split(r",| +", line.strip(), maxsplit=_WIDEST),
            )


def _titled(titles: list[str]) -> _Columns:
    return _Columns(
        *(
            next((at for at, title in enumerate(titles) if pattern.fullmatch(title.strip())), None)
            for pattern in _TITLES
        )
    )


def _is_usual(cells: list[str]) -> bool:
    """Whether a row has the twelve usual columns, with figures that fit an alignment."""
    if not (found := _USUAL_ROW.fullmatch("\t".join(cells))):
        return cells[1:3] == [_NO_HIT, "0"]
    identity, length, mismatches, start, end = map(float, found.groups()[:5])
    # A translated query spans three bases for each aligned residue.
    return identity <= 100 and mismatches < length and length / 4 < abs(end - start) < 4 * length


def _layout(source: Source) -> tuple[_Columns, bool] | None:
    """The columns, and whether the first row is a header; None for another format."""
    if source.encoding is None:
        return None
    for _, line in source.lines():
        if line.startswith(_FIELDS):
            columns = _titled(line.removeprefix(_FIELDS).split(","))
            return None if columns.subject is None else (columns, False)
        if not line.startswith("#"):
            break
    rows = _rows(source)
    _, first = next(rows, (0, []))
    if not 3 <= len(first) <= _WIDEST:
        return None
    if None not in (columns := _titled(first))[:3]:
        return columns, True
    usual = _is_usual(first) and all(_is_usual(cells) for _, cells in islice(rows, _SAMPLE))
    return (_Columns(0, 1, 2, 11), False) if usual else None


def is_blast(source: Source) -> bool:
    return _layout(source) is not None


def read_blast(source: Source, progress: Progress) -> WrittenMatrix:
    layout = _layout(source)
    assert layout is not None
    (query, subject, identity, score), has_header = layout
    if query is None or subject is None or identity is None:
        raise InputError(
            f"The BLAST table {source.name} lacks the query or the percent identity. Run BLAST "
            "with -outfmt 6."
        )
    numbers: dict[str, int] = {}
    best: dict[tuple[int, int], tuple[float, float]] = {}
    for at, cells in reported(islice(_rows(source), has_header, None), source.size, progress):
        try:
            row = numbers.setdefault(cells[query].strip(), len(numbers))
            if cells[subject] == _NO_HIT:
                continue
            pair = row, numbers.setdefault(cells[subject].strip(), len(numbers))
            # Without scores the first hit serves, as the programs list the best one first.
            hit = -at if score is None else float(cells[score]), float(cells[identity])
        except (IndexError, ValueError):
            raise InputError(
                f"Line {at} is no whole BLAST hit. Correct it, or copy the file again if it is "
                "cut off."
            ) from None
        best[pair] = max(hit, best.get(pair, hit))
    if len(numbers) < 2 or not best:
        raise InputError(f"{source.name} has no hit between two sequences. Search all against all.")

    rows, columns = np.array(list(best)).T
    identities = np.array([identity for _, identity in best.values()])
    values = new_square(len(numbers), np.float64)
    values[:] = np.nan
    values[rows, columns] = identities * (100 if identities.max() <= 1 else 1)  # MMseqs2's shares.
    np.fill_diagonal(values, 100)
    note = "Each pair has the percent identity of its best hit, however short that is."
    return WrittenMatrix(
        values,
        list(numbers),
        list(numbers),
        notes=(note,),
        kind="similarity",
        missing="most-distant",
        two_sets=not len(np.intersect1d(rows, columns)),
        absent_beyond=100,
        format="BLAST table",
    )
