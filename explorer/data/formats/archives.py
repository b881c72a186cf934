"""A folder that is packed as a zip or tar archive."""

import tarfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO

from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import quoted
from explorer.data.formats.folders import MOST_FILES, files_in, read_folder
from explorer.data.found import Found, Reading, Request
from explorer.data.source import MOST_UNPACKED_BYTES, Source, refusing_damage
from explorer.data.tables.workbook import is_workbook

_PIECE_BYTES = 1 << 20


def is_archive(source: Source) -> bool:
    if source.head.startswith(b"PK\x03\x04"):
        # Office documents are zip archives too, and remain so when they are cut off.
        is_document = any(mark in source.head for mark in (b"[Content_Types].xml", b"mimetype"))
        return not is_document and zipfile.is_zipfile(source.path) and not is_workbook(source)
    return source.head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in source.head[:257]


@dataclass(frozen=True)
class _Unpacked:
    """The reading of a temporary folder, which lasts as long as this does."""

    reading: Reading
    folder: TemporaryDirectory[str]

    def __call__(self, request: Request) -> Found:
        return self.reading(request)


def read_archive(source: Source, progress: Progress) -> Reading:
    folder = TemporaryDirectory(ignore_cleanup_errors=True)
    try:
        with refusing_damage(source.name):
            _unpack(source, root := Path(folder.name, "content"), within(progress, 0, 0.5))
        files = files_in(root, progress) if root.exists() else []
        if len(files) < 2:
            raise InputError(f"{source.name} holds no folder of files. Unpack it, and open that.")
        # Most archives wrap everything in one folder, which is no class.
        tops = {file.relative_to(root).parts[0] for file in files}
        root = root / tops.pop() if len(tops) == 1 else root
        return _Unpacked(read_folder(root, within(progress, 0.5, 1)), folder)
    except BaseException:
        folder.cleanup()
        raise


def _unpack(source: Source, root: Path, progress: Progress) -> None:
    written = 0
    for count, (name, content, share) in enumerate(_members(source.path)):
        path = PureWindowsPath(name)
        if path.anchor or any(part.strip(" ") == ".." or ":" in part[:2] for part in path.parts):
            raise InputError(
                f"{source.name} holds {quoted(name)}, which lies outside its folder. Pack the "
                "folder again."
            )
        (target := root.joinpath(*path.parts)).parent.mkdir(parents=True, exist_ok=True)
        with content, target.open("wb") as copy:
            while piece := content.read(_PIECE_BYTES):
                progress(Step(share, "Unpacking the files"))
                if (written := written + copy.write(piece)) > MOST_UNPACKED_BYTES:
                    break
        if written > MOST_UNPACKED_BYTES or count > MOST_FILES:
            raise InputError(f"{source.name} is too large. Unpack it, and open a folder in it.")


def _members(path: Path) -> Iterator[tuple[str, IO[bytes], float]]:
    """The name and content of each plain file, and how far into the archive it is."""
    size = path.stat().st_size
    if not tarfile.is_tarfile(path):
        with zipfile.ZipFile(path) as archive:
            for entry in (entry for entry in archive.infolist() if not entry.is_dir()):
                yield entry.filename, archive.open(entry), entry.header_offset / size
        return
    with tarfile.open(path, "r:") as tape:
        for member in tape:
            if member.isfile() and (content := tape.extractfile(member)):
                yield member.name, content, member.offset / size
