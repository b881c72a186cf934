"""A folder of images, two-column spectra, texts or any files, with a subfolder for each class."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from explorer.core.arrays import spaced
from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, listed, quoted
from explorer.data.categories import natural_order
from explorer.data.kinds.sequences import tidied
from explorer.data.labels.columns import chosen_columns
from explorer.data.object_readers.found import Found, Reading, Request, fitting_content
from explorer.data.object_readers.series import without_gaps
from explorer.data.object_readers.single_files import FILE_READERS, spectrum_in
from explorer.data.objects import ObjectKind, Objects

MOST_FILES = 200_000
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "icon\r"}
_SAMPLE = 9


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

    def __init__(self, path: Path, progress: Progress) -> None:
        self._path, self._notes = path, list[str]()
        files = files_in(path, progress)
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
        if self._read is None or self._read[0] != kind:
            self._read = kind, *_items(self._files, kind, request.progress)
        _, files, items, notes = self._read
        inside = [file.relative_to(self._path) for file in files]
        columns: dict[str, tuple[str, ...]] = {}
        for depth, title in enumerate(("folder", "subfolder"), 1):
            cells = tuple(
                "/".join(at.parts[:depth]) if len(at.parts) > depth else "" for at in inside
            )
            columns |= {title: cells} if any(cells) else {}
        label = request.label_column
        label = ("folder" if columns else "") if label is None else label
        return Found(
            "folder",
            Objects(kind, items),
            self._contents,
            _names(inside, request.known),
            columns,
            chosen_columns(columns, (), label, request.group_column),
            notes=(*self._notes, *notes),
            guessed=bool(self._notes or notes) or kind in ("spectra", "series") or len(columns) > 1,
        )


def read_folder(path: Path, progress: Progress) -> Reading:
    return Folder(path, progress)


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
    kinds: list[ObjectKind] = []
    for kind in ("images", "sequences", "spectra", "series"):
        fits = 0
        for file in sample:
            progress(Step(0, "Looking at the files"))
            try:
                fits += FILE_READERS[kind](file) is not None
            except InputError:
                fits += kind == "images" and file.stat().st_size > 0
        kinds += [kind] if 2 * fits > len(sample) else []
        if kinds and kind in ("images", "sequences"):
            break
    if kinds[:1] == ["spectra"] and all(map(_counts_from_zero, sample[:3])):
        kinds.reverse()
    return *kinds, "texts"


def _counts_from_zero(file: Path) -> bool:
    """Time starts at 0 or 1; masses and wavelengths do not."""
    try:
        points = spectrum_in(file)
    except InputError:
        return False
    return points is not None and points[0, 0] in (0, 1)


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
        held += item.nbytes if isinstance(item, np.ndarray) else len(item)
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
    if kind == "sequences":
        items, more = tidied(items, declared=True)
        notes += more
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
