"""A folder of images, spectra, texts or any files, with a subfolder for each class."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, spaced
from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, listed, quoted
from explorer.data.alignments import sequence_objects
from explorer.data.categories import natural_order
from explorer.data.choices import ChoiceNeeded
from explorer.data.formats.audio import sound_in
from explorer.data.formats.bruker import flex_files, read_flex
from explorer.data.formats.fasta import fasta_records, is_fasta
from explorer.data.formats.spectra import numbers_in, spectra_in, spectrum_format
from explorer.data.formats.spectrum import unfolded
from explorer.data.formats.unread import UNREAD, begins_with
from explorer.data.found import Found, Reading, Request, fitting_content
from explorer.data.kinds.images import as_shades, span_of
from explorer.data.kinds.texts import is_prose
from explorer.data.metadata import chosen_columns
from explorer.data.notes import Fact, Note
from explorer.data.objects import ObjectKind, Objects
from explorer.data.residues import CONTIG_BREAK
from explorer.data.source import opened
from explorer.data.tables.long import without_gaps

LONGEST_SIDE = 256
_LONGEST_SHOWN = 4096
MOST_FILES = 200_000
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "icon\r"}
_SAMPLE = 9


def _image(file: Path, side: int = LONGEST_SIDE) -> NDArray[np.uint8] | None:
    """Upright, at most `side` pixels long, and on white where it is transparent."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    formats = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=formats) as stored:
            stored.draft(None, (side, side))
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
            image.thumbnail((side, side))
            return np.asarray(image)
    except UnidentifiedImageError:
        return None
    except (OSError, ValueError, SyntaxError, TypeError, Image.DecompressionBombError) as error:
        raise InputError(
            f"The image {file} is damaged or too large. Save it again, or remove it."
        ) from error


def is_reduced(image: NDArray[np.uint8]) -> bool:
    """Whether an image's file may have more pixels than were kept."""
    return max(image.shape[:2]) == LONGEST_SIDE


def original_image(
    folders: Sequence[Path], name: str, copy: NDArray[np.uint8], progress: Progress
) -> NDArray[np.uint8] | None:
    """Read an image again in full. A file of its name counts only if it gives the same copy."""
    last = name.rpartition("/")[2].casefold()
    for folder in folders:
        for parent, _, names in os.walk(folder):
            progress(Step(0, "Looking for the image"))
            for each in names:
                if last in (each.casefold(), each.rpartition(".")[0].casefold()):
                    file = Path(parent, each)
                    with suppress(InputError):
                        small = _image(file) if file.is_file() else None
                        if small is not None and np.array_equal(small, copy):
                            return _image(file, _LONGEST_SHOWN)
    return None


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
        records = fasta_records(source, lambda _: None)
        return CONTIG_BREAK.join(sequence for _, sequence in records if sequence) or None


def _genomes(items: list[str]) -> tuple[Objects, list[str]]:
    objects, notes = sequence_objects(items, declared=True)
    if count := sum(CONTIG_BREAK in item for item in items):
        note = f"In {counted(count, 'file')}, several records were read as one genome's contigs."
        notes.append(Note(note, Fact("contigs", count)))
    return objects, notes


def _series(file: Path) -> Floats | None:
    """A first column that only rises is the time."""
    with opened(file) as source:
        if (table := numbers_in(source)) is None:
            return None
    steps = table.numbers
    return steps[:, 1:] if steps.shape[1] > 1 and np.all(np.diff(steps[:, 0]) > 0) else steps


FILE_READERS: dict[ObjectKind, Callable[[Path], Any]] = {
    "images": _image,
    "sounds": sound_in,
    "sequences": _sequence,
    "spectra": spectra_in,
    "series": _series,
    "texts": _text,
}


def files_in(folder: Path, progress: Progress) -> list[Path]:
    """In natural order, without what the system or an editor has put there."""

    def shown(names: list[str]) -> list[str]:
        kept = [name for name in names if not name.startswith((".", "~$"))]
        return sorted((n for n in kept if n.casefold() not in _SYSTEM_FILES), key=natural_order)

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read. Check that you may open it.")

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        progress(Step(0, "Listing the files"))
        folders[:] = shown(folders)
        files += filter(Path.is_file, (Path(parent, name) for name in shown(names)))
        if len(files) > MOST_FILES:
            raise InputError(f"{folder} has over {MOST_FILES:,} files. Choose a folder inside it.")
    if not files:
        raise InputError(f"The folder {folder} has no files. Choose the one with your objects.")
    return files


class Folder:
    """The files are read when a kind is first asked for, and kept."""

    def __init__(self, path: Path, files: list[Path], progress: Progress) -> None:
        self._path, self._notes = path, list[str]()
        loose = [file for file in files if file.parent == path]
        if 0 < len(loose) <= min(3, (len(files) - len(loose)) / 2):
            names = [file.name for file in loose]
            self._notes.append(f"Files beside the subfolders were left out: {listed(names)}.")
            files = [file for file in files if file.parent != path]
        self._files = files
        sample = spaced(files, _SAMPLE)
        self._contents = _contents(sample, progress)
        self._read: tuple[ObjectKind, list[Path], list[Any], list[str]] | None = None

    def __call__(self, request: Request) -> Found:
        kind = fitting_content(request, self._contents)
        if not request.content and self._contents == ("texts",):
            _require_prose(spaced(self._files, _SAMPLE))
        if self._read is None or self._read[0] != kind:
            self._read = kind, *_items(self._files, kind, request.progress)
        _, files, items, notes = self._read
        objects, tidying = _genomes(items) if kind == "sequences" else (Objects(kind, items), [])
        inside = [file.relative_to(self._path) for file in files]
        columns: dict[str, tuple[str, ...]] = {}
        for depth, title in enumerate(("folder", "subfolder"), 1):
            cells = tuple(
                "/".join(at.parts[:depth]) if len(at.parts) > depth else "" for at in inside
            )
            columns |= {title: cells} if any(cells) else {}
        if any(len(at.parts) > 3 for at in inside):
            columns["path"] = tuple("/".join(at.parts[:-1]) for at in inside)
        label = request.label_column
        label = ("folder" if columns else "") if label is None else label
        found = Found(
            "folder",
            objects,
            self._contents,
            _names(inside, request.known),
            columns,
            chosen_columns(columns, (), label, request.group_column),
            notes=(*self._notes, *notes, *tidying),
            guessed=bool(self._notes or notes) or kind in ("spectra", "series") or len(columns) > 1,
        )
        return unfolded(found, request) if kind == "spectra" else found


def read_folder(path: Path, progress: Progress) -> Reading:
    files = files_in(path, progress)
    if not (signals := flex_files(files)):
        return Folder(path, files, progress)
    flex = read_flex(path, signals, progress)
    # Like any files, these can be compared as they are.
    return lambda r: (Folder(path, files, r.progress) if r.content == "texts" else flex)(r)


def _names(files: Sequence[Path], known: frozenset[str]) -> tuple[str, ...]:
    """The shortest spelling that tells all files apart, unless another one is `known`."""
    spellings = [
        tuple(file.stem for file in files),
        tuple(file.name for file in files),
        tuple(file.with_name(file.stem).as_posix() for file in files),
        tuple(file.as_posix() for file in files),
    ]
    distinct = [names for names in spellings if len(set(names)) == len(names)]
    return max(distinct, key=lambda names: len(known.intersection(names)))


def _contents(sample: Sequence[Path], progress: Progress) -> tuple[ObjectKind, ...]:
    """The kinds that most of the sample can be read as; any file can be compared as a text."""
    if 2 * sum(map(_declares_spectra, sample)) > len(sample):
        return "spectra", "texts"
    kinds: list[ObjectKind] = []
    for kind in ("images", "sounds", "sequences", "spectra", "series"):
        fits = 0
        for file in sample:
            progress(Step(0, "Looking at the files"))
            try:
                fits += FILE_READERS[kind](file) is not None
            except InputError:
                fits += kind in ("images", "sounds") and file.stat().st_size > 0
        kinds += [kind] if 2 * fits > len(sample) else []
        if kinds and kind in ("images", "sounds", "sequences"):
            break
    if kinds[:1] == ["spectra"] and all(map(_counts_from_zero, sample[:3])):
        kinds.reverse()
    return *kinds, "texts"


def _require_prose(sample: Sequence[Path]) -> None:
    """Any file can be compared as a text, but that is seldom what a user of such files means."""
    formats = Counter[tuple[str, str]]()
    for file in sample:
        with suppress(InputError), opened(file) as source:
            fitting = ((name, way) for name, start, way in UNREAD if begins_with(start, source))
            formats.update(islice(fitting, 1))
    for (name, instead), count in formats.items():
        if 2 * count > len(sample):
            raise ChoiceNeeded(
                "content",
                f"The files are in the {name} format, whose contents cannot be read. {instead} "
                "Or should the files be compared as they are?",
                {"texts": "Compare whole files as texts, with their headers and markup"},
            )
    texts = [text for text in map(_text, sample) if text]
    if texts and not is_prose(Objects("texts", texts)):
        raise ChoiceNeeded(
            "content",
            f"The files, such as {quoted(sample[0].name)}, are in no format that can be read. They "
            "can be compared byte by byte, which finds near copies but knows nothing of what they "
            "mean. If they hold measurements, export them as a table or as text columns instead.",
            {"texts": "Compare the files byte by byte"},
        )


def _declares_spectra(file: Path) -> bool:
    with suppress(InputError), opened(file) as source:
        return spectrum_format(source) is not None
    return False


def _counts_from_zero(file: Path) -> bool:
    """Time starts at 0 or 1; masses and wavelengths do not."""
    try:
        spectra = spectra_in(file)
    except InputError:
        return False
    return any(not s.axis and s.points[0, 0] in (0, 1) for s in spectra or ())


def _items(
    files: Sequence[Path], kind: ObjectKind, progress: Progress
) -> tuple[list[Path], list[Any], list[str]]:
    kept, items, others, held = [], [], [], 0
    for at, file in enumerate(files):
        progress(Step(at / len(files), "Reading the files"))
        if (item := FILE_READERS[kind](file)) is None:
            others.append(file)
            continue
        kept.append(file)
        items.append(item)
        parts = [spectrum.points for spectrum in item] if kind == "spectra" else [item]
        held += sum(part.nbytes if isinstance(part, np.ndarray) else len(part) for part in parts)
        require_room(held)
    endings = Counter(file.suffix.lower() for file in kept)
    for file in others:
        if kind != "texts" and 2 * endings[file.suffix.lower()] > len(kept):
            raise InputError(
                f"{file} cannot be read like the other {kind}. Save it again, or remove it."
            )
    notes = []
    if others:
        what = "Empty files" if kind == "texts" else f"Files that hold no {kind}"
        notes.append(f"{what} were left out: {listed([file.name for file in others])}.")
    if kind == "series":
        for file, item in zip(kept, items, strict=True):
            if item.shape[1] != items[0].shape[1]:
                raise InputError(
                    f"{file} has {counted(item.shape[1], 'channel')}, but {quoted(kept[0].name)} "
                    f"has {items[0].shape[1]}. Give all series the same columns."
                )
        items, more = without_gaps(items, [file.name for file in kept])
        notes += more
    return kept, items, notes
