"""Writing a dataset's matrix for other programs."""

import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from explorer.core.arrays import row_blocks
from explorer.core.errors import InputError
from explorer.core.files import replacing
from explorer.core.memory import size_text
from explorer.core.progress import Progress, Step, silent
from explorer.core.wording import counted, listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.names import guarded
from explorer.data.tables.body import fits_float32
from explorer.data.tables.layout import LARGE_CELLS
from explorer.data.tables.numbers import format_numbers

MATRIX_FORMATS = {
    "csv": (".csv",),
    "phylip": (".phy", ".phylip", ".dist"),
    "lsmat": (".tsv", ".lsmat", ".txt"),
    "npz": (".npz",),
}
"""Each format, and the endings that stand for it."""

_CELLS, _MEASURED_CELLS = 1 << 15, 1 << 24
_PHYLIP_NAME_WIDTH = 10

Notes = tuple[str, ...]


def write_matrix(
    dataset: Dataset, path: str | Path, format: str | None = None, progress: Progress = silent
) -> Notes:
    """Write a dataset's dissimilarities to a file for other programs.

    Parameters
    ----------
    dataset : Dataset
    path : str or Path
        The file is either written whole or left untouched.
    format : {"csv", "phylip", "lsmat", "npz"}, optional
        By default, the one that the path's ending means.
    progress : callable, optional
        Receives each `Step`, and may raise `Cancelled`.

    Returns
    -------
    tuple of str
        A sentence for each thing that the format could not hold as it is.

    Raises
    ------
    InputError
        If the format is unknown, or the file cannot be written.
    """
    path = Path(path)
    format = matrix_format(path, format)
    _require_disk(dataset, path, format)
    with replacing(path) as file:
        if format == "npz":
            _write_npz(dataset, file, progress)
            return ()
        write = {"csv": _write_csv, "phylip": _write_phylip, "lsmat": _write_lsmat}[format]
        notes = write(dataset, file, progress)
    if dataset.labels is not None:
        notes += ("This format has no place for the classes. To keep them, write .npz.",)
    return notes


def _require_disk(dataset: Dataset, path: Path, format: str) -> None:
    """Refuse a file that cannot fit: a cell takes at least two characters, or its own bytes."""
    cell = dataset.dissimilarities.block(slice(1), np.zeros(1, np.intp))
    least = len(dataset) ** 2 * (cell.itemsize if format == "npz" else 2)
    with suppress(OSError):
        if least > (free := shutil.disk_usage(path.absolute().parent).free):
            raise InputError(
                f"The matrix of {len(dataset):,} objects takes at least {size_text(least)}, and "
                f"the disk has {size_text(free)} free. Choose another disk, or fewer objects."
            )


def matrix_format(path: Path, wanted: str | None = None) -> str:
    """The format that is wanted, or else the one that the path's ending means."""
    if wanted in MATRIX_FORMATS:
        return wanted
    if wanted:
        raise InputError(
            f"There is no format {quoted(wanted)}. Use one of {listed(list(MATRIX_FORMATS))}."
        )
    for format, endings in MATRIX_FORMATS.items():
        if path.suffix.casefold() in endings:
            return format
    raise InputError(
        f"The ending of {quoted(path.name)} does not say which format to write. End the name in "
        f"one of {listed([endings[0] for endings in MATRIX_FORMATS.values()])}."
    )


def _write_csv(dataset: Dataset, file: BinaryIO, progress: Progress) -> Notes:
    names, notes = _renamed(dataset.names, r"\s*[\r\n]\s*", " ", "a line break")
    safe = [guarded(name) for name in names]
    if changed := [name for name, other in zip(names, safe, strict=True) if name != other]:
        notes += (
            f"An apostrophe was put before {counted(len(changed), 'name')} that a spreadsheet "
            f"would run as a formula: {listed(changed, 3)}. The explorer reads them without it.",
        )
    cells = [name if re.fullmatch(r"[\w.-]+", name) else _in_quotes(name) for name in safe]
    # Without a byte-order mark, Excel takes the text for the computer's own encoding.
    mark = "" if all(map(str.isascii, cells)) else "\ufeff"
    _write_rows(dataset, file, ",".join([mark, *cells]), cells, ",", progress)
    return notes


def _in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _write_lsmat(dataset: Dataset, file: BinaryIO, progress: Progress) -> Notes:
    names, notes = _renamed(dataset.names, r'[\t\r\n]|^"', "_", "a tab, break or opening quote")
    if formulas := [name for name in names if guarded(name) != name]:
        notes += (
            f"A spreadsheet would run {listed(formulas, 3)} as a formula. "
            "Write CSV if the file is meant for one.",
        )
    _write_rows(dataset, file, "\t".join(["", *names]), names, "\t", progress)
    return notes


def _write_phylip(dataset: Dataset, file: BinaryIO, progress: Progress) -> Notes:
    names, notes = _renamed(dataset.names, r"\s|^#", "_", "a space or an opening #")
    if long := [name for name in names if len(name) > _PHYLIP_NAME_WIDTH]:
        notes += (
            f"Names of over ten characters, such as {quoted(long[0])}, were kept whole. "
            "The file needs a program that reads relaxed PHYLIP.",
        )
    padded = [name.ljust(_PHYLIP_NAME_WIDTH) for name in names]
    _write_rows(dataset, file, str(len(names)), padded, " ", progress)
    return notes


def _renamed(names: Sequence[str], pattern: str, filler: str, what: str) -> tuple[list[str], Notes]:
    """The names without what the format cannot hold, and still all different."""
    new = [re.sub(pattern, filler, name) for name in names]
    changed = [at for at, name in enumerate(names) if new[at] != name]
    taken, copies = set(names), Counter[str]()
    for at in changed:
        stem = new[at]
        while new[at] in taken:
            copies[stem] += 1
            new[at] = f"{stem}_{copies[stem] + 1}"
        taken.add(new[at])
    return new, tuple(
        f"A name in this format cannot have {what}. Changed {counted(len(changed), 'name')}, "
        f"such as {quoted(names[at])} to {quoted(new[at])}."
        for at in changed[:1]
    )


def _blocks(dataset: Dataset, progress: Progress) -> Iterator[NDArray[np.number]]:
    n, matrix = len(dataset), dataset.dissimilarities.exact()
    everyone = np.arange(n)

    def report(row: int) -> None:
        progress(Step(row / n, "Writing the matrix"))

    # Measuring is efficient only on many rows at once.
    for strip in row_blocks(n, n, _MEASURED_CELLS if matrix.is_measured else _CELLS):
        entries = matrix.read(everyone[strip], everyone, lambda _: report(strip.start), "")  # noqa: B023
        for rows in row_blocks(len(entries), n, _CELLS):
            report(strip.start + rows.start)
            yield entries[rows]


def _write_rows(
    dataset: Dataset,
    file: BinaryIO,
    header: str,
    names: Iterable[str],
    separator: str,
    progress: Progress,
) -> None:
    file.write(f"{header}\n".encode())
    rows = (row for block in _blocks(dataset, progress) for row in block)
    for name, row in zip(names, rows, strict=True):
        file.writelines((name.encode(), _as_text(row, separator), b"\n"))


def _as_text(row: NDArray[Any], separator: str) -> bytes:
    """A large matrix is read back as float32, so only then are a float32's digits enough."""
    single = row.dtype == np.float32 and len(row) ** 2 > LARGE_CELLS and fits_float32(row)
    return separator.encode() + format_numbers(row if single else row.astype(float), separator)


def _write_npz(dataset: Dataset, file: BinaryIO, progress: Progress) -> None:
    """Write as `numpy.savez` would, but in pieces, so that it can be cancelled."""
    texts = {"ids": dataset.names, "y": dataset.labels, "groups": dataset.groups}
    dtype = dataset.dissimilarities.block(slice(0, 1)).dtype
    header = {"descr": dtype.str, "fortran_order": False, "shape": (len(dataset),) * 2}
    with zipfile.ZipFile(file, "w") as archive:
        with archive.open("D.npy", "w", force_zip64=True) as member:
            npy.write_array_header_1_0(member, header)
            for block in _blocks(dataset, progress):
                member.write(block.tobytes())
        for key, cells in texts.items():
            if cells is not None:
                with archive.open(f"{key}.npy", "w") as member:
                    npy.write_array(member, np.array(cells, str), allow_pickle=False)
