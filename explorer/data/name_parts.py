"""Columns that are made of a part of each object's name, FASTA title or folder path."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from explorer.core.arrays import spaced
from explorer.core.wording import counted, shortened

NAME = "name"
# The columns in which readers keep the rest of a FASTA title, and a file's folders.
_OFFERED_SOURCES = ("description", "folder", "subfolder", "path")
_SIGNS = "_ |/-.;:,"
_DIGITS = "0"
SEPARATORS = ("", *_SIGNS, _DIGITS)
"""Empty for any of the signs. `_DIGITS` parts letters from digits too, as in "ctrl12"."""
_MOST_PARTS, _MOST_FROM_THE_END = 12, 4
_SAMPLE, _MOST_OFFERED = 1000, 40

Columns = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class NamePart:
    """Some neighbouring parts of a text, between its separators."""

    source: str
    """`NAME`, or the title of a metadata column."""
    separator: str
    start: int
    stop: int
    """With `start`, a slice of the parts. A `stop` of 0 is the end."""

    @property
    def title(self) -> str:
        """The title of its column, which is also how a user asks for it."""
        start, stop = self.start, self.stop
        if start < 0:
            which = f"part {-start} from the end" if stop else _end("last", -start)
        elif stop > 0:
            which = f"part {stop}" if stop == start + 1 else f"parts {start + 1}-{stop}"
        else:
            which = f"all but the {_end('last', -stop) if stop else _end('first', start)}"
        words = {" ": "spaces", _DIGITS: "digits"}
        where = f" split at {words.get(self.separator, self.separator)}" * bool(self.separator)
        return f"{self.source}: {which}{where}"

    def of(self, names: Sequence[str], columns: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
        """Each object's part; empty where its text has too few."""
        texts = names if self.source == NAME else columns.get(self.source, ("",) * len(names))
        return tuple(map(self._cut, texts))

    def _cut(self, text: str) -> str:
        places = _places(text, self.separator)
        chosen = places[self.start : self.stop or None]
        if not chosen or len(places) < max(-self.start, self.stop):
            return ""
        return text[chosen[0][0] : chosen[-1][1]].strip()


def _end(side: str, count: int) -> str:
    return f"{side} part" if count == 1 else f"{side} {count} parts"


@lru_cache(2 * _SAMPLE)
def _places(text: str, separator: str) -> list[tuple[int, int]]:
    signs = re.escape(_SIGNS if separator in ("", _DIGITS) else separator)
    pattern = rf"\d+|[^\d{signs}]+" if separator == _DIGITS else f"[^{signs}]+"
    return [found.span() for found in re.finditer(pattern, text)]


def _slices(count: int) -> Iterator[tuple[int, int]]:
    """The ways to take neighbours among so many parts, the likeliest first."""
    ends = range(1, min(count, _MOST_FROM_THE_END + 1))
    yield from ((0, stop) for stop in range(1, count))
    yield from ((0, -dropped) for dropped in ends)
    yield from ((start, start + 1) for start in range(1, count))
    yield from ((-place, 1 - place) for place in ends)
    yield from ((start, stop) for start in range(1, count) for stop in range(start + 2, count + 1))
    yield from ((-kept, 0) for kept in ends[1:])
    yield from ((dropped, 0) for dropped in ends)


def part_titled(title: str, columns: Columns) -> NamePart | None:
    """The part that a title such as "name: parts 1-2" asks for, if it asks for one."""
    source = title.rpartition(": ")[0]
    if source != NAME and source not in columns:
        return None
    parts = (NamePart(source, sign, *ends) for sign in SEPARATORS for ends in _slices(_MOST_PARTS))
    return next((part for part in parts if part.title == title), None)


def offered_parts(names: Sequence[str], columns: Columns) -> dict[str, str]:
    """List the parts that sort the objects into groups, each in another way.

    Parameters
    ----------
    names : sequence of str
    columns : mapping of str to tuple of str
        The objects' metadata.

    Returns
    -------
    dict of str to str
        An example for each part's title, such as "E_coli_3_b → E_coli (4 values)". The title
        serves wherever a column of classes or of replicates is asked for.
    """
    offered = {}
    sources = {NAME: names} | {t: columns[t] for t in _OFFERED_SOURCES if t in columns}
    for source, texts in sources.items():
        sample, seen = spaced(texts, _SAMPLE), set[tuple[str, ...]]()
        for part in _parts_of(source, sample):
            cells = part.of(sample, {source: sample})
            count, given = len(set(cells) - {""}), len(cells) - cells.count("")
            if cells in seen or not 1 < count < given or 2 * given < len(cells):
                continue
            seen.add(cells)
            text, cell = next(pair for pair in zip(sample, cells, strict=True) if pair[1])
            values = "at least " * (len(sample) < len(texts)) + counted(count, "value")
            gaps = ", and none for some" * (given < len(cells))
            offered[part.title] = f"{shortened(text, 44)} → {shortened(cell)} ({values}{gaps})"
            if len(seen) == _MOST_OFFERED:
                break
    return offered


def _parts_of(source: str, texts: Sequence[str]) -> Iterator[NamePart]:
    """Each way to cut the texts. A separator that splits them as an earlier one did is skipped."""
    splits = []
    for separator in SEPARATORS:
        if (split := [_places(text, separator) for text in texts]) not in splits:
            splits.append(split)
            count = min(max(map(len, split), default=0), _MOST_PARTS)
            yield from (NamePart(source, separator, *ends) for ends in _slices(count))
