"""A file that is one object. Each reader gives None for a file of another kind."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.data.files.source import opened
from explorer.data.files.tables import cell_rows, decimal_mark
from explorer.data.kinds.images import as_shades, span_of
from explorer.data.object_readers.sequences import fasta_records, is_fasta
from explorer.data.object_readers.text_tables import table_from_rows
from explorer.data.objects import ObjectKind

LONGEST_SIDE = 256


def _image(file: Path) -> NDArray[np.uint8] | None:
    """Upright, at most `LONGEST_SIDE` pixels long, and on white where it is transparent."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    formats = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=formats) as stored:
            stored.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
            image = ImageOps.exif_transpose(stored)
            if image.mode.startswith(("I", "F")):
                # Cameras fill 12 or 14 of 16 bits; any fixed scale would show some as black.
                values = np.nan_to_num(np.asarray(image, np.float32))
                image = Image.fromarray(as_shades(values, span_of(values)))
            grey = image.mode in ("1", "L", "LA")
            if image.has_transparency_data:
                white = Image.new("RGBA", image.size, "white")
                image = Image.alpha_composite(white, image.convert("RGBA"))
            image = image.convert("L" if grey else "RGB")
            image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            return np.asarray(image)
    except UnidentifiedImageError:
        return None
    except (OSError, ValueError, SyntaxError, TypeError, Image.DecompressionBombError) as error:
        raise InputError(
            f"The image {file} is damaged or too large. Save it again, or remove it."
        ) from error


def _text(file: Path) -> str | bytes | None:
    if (size := file.stat().st_size) < 1024 and not file.read_bytes().strip():
        return None
    require_room(size)
    with opened(file) as source:
        if source.encoding is None:
            return source.path.read_bytes()
        return source.path.read_text(source.encoding).lstrip("\ufeff")


def _sequence(file: Path) -> str | None:
    """All records of a FASTA file in one, as the contigs of a genome are."""
    with opened(file) as source:
        if not is_fasta(source):
            return None
        return "".join(sequence for _, sequence in fasta_records(source, lambda _: None)) or None


def _numbers(file: Path) -> Floats | None:
    with opened(file) as source:
        start = source.head[:4096]
        if source.encoding is None or sum(map(start.count, b"0123456789")) < len(start) / 8:
            return None
        table = table_from_rows("table", cell_rows(source), decimal_mark(source))
    if table.words.any() or np.isinf(table.numbers).any() or len(table) < 2:
        return None
    return table.numbers


def spectrum_in(file: Path) -> Floats | None:
    points = _numbers(file)
    if points is None or points.shape[1] != 2 or np.isnan(points).any():
        return None
    return points[np.argsort(points[:, 0], kind="stable")]


def _series(file: Path) -> Floats | None:
    """A first column that only rises is the time."""
    if (steps := _numbers(file)) is None:
        return None
    return steps[:, 1:] if steps.shape[1] > 1 and np.all(np.diff(steps[:, 0]) > 0) else steps


FILE_READERS: dict[ObjectKind, Callable[[Path], Any]] = {
    "images": _image,
    "sequences": _sequence,
    "spectra": spectrum_in,
    "series": _series,
    "texts": _text,
}
