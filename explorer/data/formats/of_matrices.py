"""The file formats. Each is recognised by its content and read into a `WrittenMatrix`."""

from collections.abc import Callable
from typing import NamedTuple

from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.data.formats import condensed, matlab, nexus, numpy_files, phylip
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.source import Source
from explorer.data.tables import pairs, square_sheets, square_text, workbook


class Reader(NamedTuple):
    """A format's name, a quick test of a file's beginning, and the function that reads it."""

    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source, Progress], WrittenMatrix]


# The first that recognises a file reads it, so special formats stand before general ones.
READERS = (
    Reader("NumPy .npy", numpy_files.is_npy, numpy_files.read_npy),
    Reader("NumPy .npz", numpy_files.is_npz, numpy_files.read_npz),
    Reader("MATLAB", matlab.is_matlab, matlab.read_matlab),
    Reader("Excel .xlsx", workbook.is_workbook, square_sheets.read),
    Reader("NEXUS", nexus.is_nexus, nexus.read_nexus),
    Reader("MEGA", nexus.is_mega, nexus.read_mega),
    Reader("Orange .dst", phylip.is_orange, phylip.read_orange),
    Reader("Clustal", phylip.is_clustal, phylip.read_clustal),
    Reader("PHYLIP", phylip.is_phylip, phylip.read_phylip),
    Reader("condensed vector", condensed.recognises, condensed.read),
    Reader("list of pairs", pairs.recognises, pairs.read),
    Reader("text such as CSV or TSV", square_text.recognises, square_text.read),
)


def reader_for(source: Source) -> Reader:
    """The reader of a file's format."""
    for reader in READERS:
        if reader.recognises(source):
            return reader
    raise InputError(
        f"{source.name} is a binary file of a kind that cannot be opened, or it is damaged. "
        "Save the matrix as CSV, or as .xlsx, .npz or .mat."
    )
