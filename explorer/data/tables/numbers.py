"""Rows of numbers from text and to text, through pyarrow.

A row is one Arrow array, and not one row of an Arrow table, whose cost grows with its columns.
The library releases the interpreter lock, and is imported only when a row needs it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, Mask

LONG_ROW = 1000
"""Up to this many characters, Python reads a row as fast as the library is called."""
_PLAIN = r"^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$"


def parse_numbers(text: str, separator: str, decimal: str = ".") -> tuple[Floats, int] | None:
    """Read cells that are all plain numbers, without making a Python text of each.

    Parameters
    ----------
    text : str
        The cells, any of which may be empty or NA. Either all of them are in quotes, or none.
    separator : str
        A space stands for any run of blanks.
    decimal : {".", ","}
        The decimal mark.

    Returns
    -------
    tuple of (ndarray, int), or None
        The nearest float64 of each cell, with NaN for a gap, and the number of cells without the
        empty ones at the end. None if any cell is something else: `cells.values_of` reads those.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    text = text.strip() if separator == " " else text
    if len(text) > 1 and text[0] == text[-1] == '"':
        text, separator = text[1:-1].replace(f'"{separator}"', "\n"), "\n"
    if decimal == ",":
        if separator == "," or "." in text:
            return None
        text = text.replace(",", ".")
    if "N" in text:
        text = text.replace("NA", "nan")
    if separator == " ":
        cells = pc.ascii_split_whitespace(_arrow_text(text)).values
    else:
        cells = pc.split_pattern(_arrow_text(text), separator).values
        cells = pc.ascii_trim_whitespace(cells) if " " in text else cells
    lengths = np.from_dlpack(pc.binary_length(cells))
    try:
        if lengths.all():
            return np.array(np.from_dlpack(cells.cast(pa.float64())), float), len(cells)
        numbers, filled = np.full(len(cells), np.nan), np.flatnonzero(lengths)
        numbers[filled] = np.from_dlpack(cells.take(_arrow_numbers(filled)).cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    return numbers, int(filled.max(initial=-1)) + 1


class TextCells:
    """All cells of many lines, in one flat sequence. Quotes do not protect a separator here."""

    def __init__(self, text: str, separator: str) -> None:
        import pyarrow.compute as pc

        lines = _arrow_lines(text)
        if separator == " ":
            rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        else:
            rows = pc.split_pattern(lines, separator)
        self.lengths = np.diff(np.from_dlpack(rows.offsets)[::2]).astype(np.intp)
        self._cells = self._bare = rows.values
        if text.endswith('"\n') and text.count('"') == 2 * len(self._cells):
            self._bare = pc.ascii_trim(self._cells, ' "')
        elif separator != " " and text[-200:].count(" ") > 8:
            self._bare = pc.ascii_trim(self._cells, " ")

    def numbers(self, decimal: str) -> tuple[Floats, Mask, Mask]:
        """The plain numbers, with NaN for other cells; which are plain; which are not empty."""
        import pyarrow as pa
        import pyarrow.compute as pc

        _, offsets, content = self._bare.buffers()
        if decimal == ",":
            content = pa.py_buffer(content.to_pybytes().translate(bytes.maketrans(b",.", b".?")))
        count = len(self._bare)
        ends = np.frombuffer(offsets, np.int64, count + 1)
        filled, characters = ends[1:] > ends[:-1], np.frombuffer(content or b"?", np.uint8)

        def only(cells: Mask) -> Any:
            marks = pa.py_buffer(np.packbits(cells, bitorder="little"))
            return pa.LargeStringArray.from_buffers(count, offsets, content, marks)

        # The first and the last character nearly always tell, and far sooner than a pattern.
        first, last = (characters.take(at, mode="clip") for at in (ends[:-1], ends[1:] - 1))
        plain = filled & (first <= ord("9")) & (last - np.uint8(ord("0")) < 10)
        try:
            cast = only(plain).cast(pa.float64())
        except pa.ArrowInvalid:
            matches = pc.match_substring_regex(only(filled), _PLAIN).buffers()[1]
            bits = np.frombuffer(matches, np.uint8)
            plain &= np.unpackbits(bits, count=count, bitorder="little").view(bool)
            cast = only(plain).cast(pa.float64())
        return (
            np.where(plain, np.frombuffer(cast.buffers()[1], float, count), np.nan),
            plain,
            filled,
        )

    def texts(self, places: Indices) -> tuple[list[str], Indices]:
        """The different texts at these places, and which of them each place has."""
        if not len(places):
            return [], places
        coded = self._cells.take(_arrow_numbers(places)).dictionary_encode()
        texts = _joined(coded.dictionary, "\n").decode().split("\n")
        return texts, np.asarray(np.from_dlpack(coded.indices), np.intp)


def format_numbers(values: NDArray[np.number], separator: str) -> bytes:
    """Write each value with the fewest digits that identify it among the numbers of its type."""
    import pyarrow as pa

    return _joined(_arrow_numbers(values).cast(pa.large_string()), separator)


def _joined(cells: Any, separator: str) -> bytes:
    import pyarrow as pa
    import pyarrow.compute as pc

    row = pa.LargeListArray.from_arrays(_arrow_numbers(np.array([0, len(cells)])), cells)
    return bytes(pc.binary_join(row, _arrow_text(separator))[0].as_buffer())


# `pyarrow.array` would import pandas wherever that is installed, and that is slow.
def _arrow_text(text: str) -> Any:
    import pyarrow as pa

    content = text.encode()
    ends = pa.py_buffer(np.array([0, len(content)], np.int64))
    return pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(content))


def _arrow_lines(text: str) -> Any:
    """Each line, and a null in place of its end, so that nothing has to be copied."""
    import pyarrow as pa

    content = text.encode()
    breaks = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n"))
    ends = np.concatenate([[0], np.column_stack([breaks, breaks + 1]).ravel()]).astype(np.int64)
    buffers = map(pa.py_buffer, (ends, content, b"\x55" * (len(breaks) // 4 + 1)))
    return pa.LargeStringArray.from_buffers(2 * len(breaks), *buffers)


def _arrow_numbers(values: NDArray[np.number]) -> Any:
    import pyarrow as pa

    content = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, content])
