"""PHYLIP's distance matrices, and the formats modelled on them: Mash, ANI, Orange, Clustal."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, islice

import numpy as np

from explorer.core.arrays import row_blocks
from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.data.formats.counted_rows import (
    BELOW,
    LOWER,
    SHAPES,
    SQUARE,
    UPPER,
    Lines,
    NameStyle,
    Shape,
    all_words,
    first_word,
    matrix_from_lines,
    ten_characters,
    up_to_gap,
    up_to_tab,
)
from explorer.data.matrices.symmetry import mirror
from explorer.data.matrices.written import ANI_RANGE, ANI_REACH, WrittenMatrix
from explorer.data.source import Source
from explorer.data.tables.cells import number, ungrouped_number

_COUNT = re.compile(r"\s*([0-9]{1,9})\s*")
_ORANGE_FLAG = r"labell?ed|(?:row|col)_labels|a?symmetric|axis=\d"
_ORANGE_HEADER = re.compile(rf"\s*([0-9]{{1,9}})((?:\s+(?:{_ORANGE_FLAG}))+)\s*")
_CLUSTAL_ROW = re.compile(r"\s*\d+: +(?=\S+\s)")
_BLANK_STYLES = (first_word, ten_characters, up_to_gap, all_words)


def _content(source: Source) -> Iterator[tuple[int, str]]:
    """The lines from the first that is no comment. Further down, a name may start with #."""
    started = False
    for at, line in source.lines():
        if line.strip() and (started := started or not line.lstrip().startswith("#")):
            yield at, line


def _top(source: Source, count: int) -> list[str]:
    lines = islice(_content(source), count) if source.encoding else ()
    return [*(line for _, line in lines), *[""] * count][:count]


def is_phylip(source: Source) -> bool:
    """A count alone, unless it is a title or the tip of a triangle."""
    count, first, second = _top(source, 3)
    if not _COUNT.fullmatch(count) or int(count) < 2 or not first:
        return False
    cells, below = first.split(), second.split()
    if number(cells[0]) is None:
        if not second or (len(cells) > 1 and ungrouped_number(cells[-1]) is not None):
            return True
        # A name alone, above a row with one value or above its own wrapped values.
        values = [ungrouped_number(cell) is not None for cell in below]
        alone = "\t" not in first.strip() and len(values) > 1 and values[-1]
        return alone and (sum(values) <= 2 or all(values))
    if len(cells) == 2:
        return number(cells[1]) == 0 and (not below or number(below[-1]) == 0)
    return (len(cells) > 2 and number(cells[-1]) is not None) or len(below) == 2


def read_phylip(source: Source, progress: Progress) -> WrittenMatrix:
    count, first, second = _top(source, 3)
    n, tabbed = int(count), "\t" in second.strip()
    styles: tuple[NameStyle | None, ...] = (up_to_tab,) * tabbed + _BLANK_STYLES
    shapes: tuple[Shape, ...] = SHAPES
    cells, below = ([number(cell) for cell in line.split()] for line in (first, second))
    if cells[0] == 0 and below[1:2] == [0] and len(cells) in (1, n):
        styles, shapes = (None,), (SQUARE, LOWER, UPPER)
    written, shape = matrix_from_lines(
        lambda: islice(_content(source), 1, None), n, styles, shapes, progress
    )
    full_diagonal = np.all(written.values.diagonal() == ANI_RANGE[1])
    if tabbed and (shape == BELOW or full_diagonal) and _holds_only_identities(written):
        return _as_identities(written)
    return replace(written, format="PHYLIP")


def _as_identities(written: WrittenMatrix) -> WrittenMatrix:
    """For a pair that is too distant, FastANI writes NA and skani 0."""
    zeros = False
    for block in row_blocks(*written.values.shape):
        absent = written.values[block] == 0
        written.values[block][absent] = np.nan
        zeros |= bool(absent.any())
    return replace(
        written,
        format="skani matrix" if zeros else "FastANI matrix",
        notes=written.notes + ("An identity of 0 was read as no value.",) * zeros,
        kind="similarity",
        missing="most-distant",
        absent_beyond=ANI_REACH * ANI_RANGE[1],
        guessed=written.guessed or zeros,
    )


def _holds_only_identities(written: WrittenMatrix) -> bool:
    low, high = ANI_RANGE
    zeros = measured = False
    for block in row_blocks(*written.values.shape):
        values = written.values[block]
        if np.any((values != 0) & ((values < low) | (values > high))):
            return False
        zeros |= bool(np.any(values == 0))
        measured |= bool(np.any(values > np.floor(values)))
    # Whole numbers beside zeros are rather counts of differences.
    return measured or not zeros


def is_orange(source: Source) -> bool:
    return bool(_ORANGE_HEADER.fullmatch(_top(source, 1)[0]))


def read_orange(source: Source, progress: Progress) -> WrittenMatrix:
    header, titles = _top(source, 2)
    count, *flags = header.split()
    named, titled = bool({"labelled", "labeled", "row_labels"} & set(flags)), "col_labels" in flags
    written, shape = matrix_from_lines(
        lambda: islice(_content(source), 1 + titled, None),
        int(count),
        (up_to_tab, first_word) if named else (None,),
        (LOWER, SQUARE, BELOW) if named else (LOWER, SQUARE),
        progress,
    )
    if shape == SQUARE and "asymmetric" not in flags:
        mirror(written.values, "lower", progress)  # Orange reads no further than the diagonal.
    if titled:
        names = [name.strip() for name in titles.strip().split("\t")]
        if len(names) != int(count):
            raise InputError(
                f"The file announces {int(count):,} objects, but names {len(names):,} columns. "
                "Give each column one name, with tabs between them."
            )
        written = replace(written, column_names=names)
    return replace(written, format="Orange distances")


def is_clustal(source: Source) -> bool:
    first, second = [*(line for _, line in islice(_untitled(source), 2)), "", ""][:2]
    return bool(re.match(r"\s*1: +\S+ +\S", first) and re.match(r"\s*2: +\S|[\s\d.]*$", second))


def _untitled(source: Source) -> Iterator[tuple[int, str]]:
    """Copied from the web page, Clustal's title has no # in front."""
    lines = _content(source) if source.encoding else ()
    return dropwhile(lambda line: line[1].lstrip().startswith("Percent Identity"), lines)


def read_clustal(source: Source, progress: Progress) -> WrittenMatrix:
    """Each row starts with its number, and the first row's length tells how many there are."""
    n = -2
    for at, (_, line) in enumerate(_untitled(source)):
        if at and _CLUSTAL_ROW.match(line):
            break
        n += len(line.split())

    def unnumbered() -> Lines:
        for at, line in _untitled(source):
            yield at, line[found.end() :] if (found := _CLUSTAL_ROW.match(line)) else line

    written, _ = matrix_from_lines(unnumbered, n, [first_word], [SQUARE], progress)
    return replace(written, format="Clustal percent identity", kind="similarity")
