"""A study's reference to the user's own matrix file, in place of a copy of it."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.matrix.mapped import MappedFile
from explorer.core.memory import size_text
from explorer.core.wording import quoted
from explorer.data.dataset import Dataset
from explorer.study.document import Document


class MatrixMoved(InputError):
    """The matrix file that a study links to was not found.

    Open the study again with `matrix=`, the file's new place.

    Parameters
    ----------
    message : str
        What to tell the user.
    name : str
        The file's name, kept as an attribute.
    size : int
        Its size in bytes, kept as an attribute.
    """

    def __init__(self, message: str, name: str = "", size: int = 0) -> None:
        super().__init__(message)
        self.name, self.size = name, size


def linkable(study: Document) -> tuple[Path, int] | None:
    """The file that `save(link=True)` would refer to, and its size in bytes. It reads nothing."""
    file = linked_file(study.state.base)
    return (file.path, len(file)) if file and file.is_in_place() else None


def linked_file(data: Dataset) -> MappedFile | None:
    """The user's .npy file, if the dissimilarities are read straight from it."""
    file = data.dissimilarities.file
    return file if file is not None and file.linkable else None


def own_file(array: object) -> MappedFile | None:
    """The user's .npy file, if the array is all of it."""
    base = getattr(array, "base", None)
    return base if isinstance(base, MappedFile) and base.linkable else None


def relative_path(file: Path, folder: Path) -> str | None:
    """Give a file's path from a folder; None between two drives of Windows."""
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:
        return None


def found(
    places: Sequence[Path], size: int, checksum: str, watch: Callable[[memoryview], None]
) -> MappedFile | None:
    """The first of these files that has this content."""
    for place in dict.fromkeys(places):
        with suppress(OSError):
            if place.is_file() and place.stat().st_size == size:
                file = MappedFile.of(place, linkable=True)
                if file.checksum(watch) == checksum:
                    return file
    return None


def moved(study: Path, link: str, size: int, places: Sequence[Path]) -> MatrixMoved:
    """The refusal for when none of the `places` has the file."""
    name = Path(link).name
    other = next((place for place in places if os.access(place, os.F_OK)), None)
    if other is None:
        cause = f"which is not at {quoted(os.path.normpath(places[0]))}"
    elif os.access(other, os.R_OK):
        cause = f"but {quoted(os.path.normpath(other))} has other content"
    else:
        cause = f"but you may not read {quoted(os.path.normpath(other))}"
    return MatrixMoved(
        f"The study {quoted(study.name)} needs the matrix {quoted(name)} ({size_text(size)}), "
        f"{cause}. Put the original file beside the study, or say where it is.",
        name,
        size,
    )
