"""The files of objects, each recognised by its content."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step
from explorer.data.object_readers import sequences
from explorer.data.object_readers.found import Reading
from explorer.data.object_readers.tabular import found_in
from explorer.data.object_readers.text_tables import Line, table_from_rows
from explorer.data.readers.tables import cell_rows, decimal_mark
from explorer.data.source import Source
from explorer.data.written import NotAMatrix

_CELLS_PER_STEP = 1 << 15


class ObjectReader(NamedTuple):
    recognises: Callable[[Source], bool]
    read: Callable[[Source, Progress], Reading]


# These formats never hold a matrix.
OBJECT_READERS = (ObjectReader(sequences.is_fasta, sequences.read_fasta),)


def holds_only_objects(source: Source) -> bool:
    return any(reader.recognises(source) for reader in OBJECT_READERS)


def may_hold_objects(source: Source, refusal: InputError) -> bool:
    """Whether a file that was refused as a matrix deserves a second look."""
    return isinstance(refusal, NotAMatrix)


def read_objects(source: Source, progress: Progress) -> Reading:
    """What is in no special format is a table."""
    for reader in OBJECT_READERS:
        if reader.recognises(source):
            return reader.read(source, progress)
    name = "Excel workbook" if source.encoding is None else "table"
    rows = _reported(cell_rows(source), source.size, progress)
    return partial(found_in, table_from_rows(name, rows, decimal_mark(source)))


def _reported(rows: Iterator[Line], size: int, progress: Progress) -> Iterator[Line]:
    """The share that is done is estimated from the length of the rows at which it reports."""
    cells, characters = _CELLS_PER_STEP, 0.0
    for row in rows:
        if cells >= _CELLS_PER_STEP:
            progress(Step(min(1, characters / size), "Reading the table"))
            characters += cells * (1 + len("".join(row[1])) / len(row[1]))
            cells = 0
        cells += len(row[1])
        yield row
