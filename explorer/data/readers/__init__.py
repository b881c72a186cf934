"""The file formats. Each is recognised by its content and read into a `WrittenMatrix`."""

from collections.abc import Callable
from typing import NamedTuple

from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.data.readers import delimited, numpy_files
from explorer.data.source import Source
from explorer.data.written import WrittenMatrix


class Reader(NamedTuple):
    """A format's name, a quick test of a file's beginning, and the function that reads it."""

    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source, Progress], WrittenMatrix]


# The first that recognises a file reads it, so special formats stand before general ones.
READERS = (
    Reader("NumPy .npy", numpy_files.is_npy, numpy_files.read_npy),
    Reader("NumPy .npz", numpy_files.is_npz, numpy_files.read_npz),
    Reader("text such as CSV or TSV", delimited.recognises, delimited.read),
)


def reader_for(source: Source) -> Reader:
    """The reader of a file's format."""
    for reader in READERS:
        if reader.recognises(source):
            return reader
    formats = ", ".join(reader.name for reader in READERS)
    raise InputError(
        f"{source.name} is a binary file of a kind that cannot be opened, or it is damaged. "
        f"Save the matrix as one of: {formats}."
    )
