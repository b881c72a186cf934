"""Writing a file whole or not at all, and never over an input."""

import errno
import hashlib
import os
import stat
import sys
import time
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from explorer.core.errors import InputError
from explorer.core.wording import quoted

# A draft that has not grown for this long was left by a program that was killed.
_STALE_SECONDS = 3600
# "Access is denied" and "being used by another process": Windows never replaces an open file.
_IN_USE_ON_WINDOWS = (5, 32)
_SAMPLE_BYTES = 1 << 16
CACHE_VARIABLE = "EXPLORER_CACHE"


def cache_folder() -> Path:
    """Return the folder for what can be computed or downloaded again."""
    from platformdirs import user_cache_path

    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("prototype-explorer", False))


@contextmanager
def replacing(path: Path, approve: Callable[[Path], object] | None = None) -> Iterator[BinaryIO]:
    """Open a stream whose content takes the file's place only once all of it is on disk.

    The file keeps its permissions, and a symbolic link keeps pointing at it. `approve` is shown
    the finished draft at the last moment, and may refuse it by raising.
    """
    target = Path(os.path.realpath(path))
    mark = f".{zlib.crc32(os.fsencode(target.name)):08x}"
    draft = target.parent / f"{mark}-{uuid4().hex}.part"
    try:
        earlier = _replaceable(target)
        _drop_stale(target.parent, f"{mark}-*.part")
        mode = 0o666 if earlier is None else 0o600
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            if earlier is not None:
                _inherit(draft, earlier)
            yield stream
            stream.flush()
            _sync(stream.fileno())
        if approve:
            approve(draft)
        draft.replace(target)
        _sync_folder(target.parent)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def unwritable(path: Path, error: OSError) -> InputError:
    """Word the refusal of a file that cannot be written."""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    remedy = "Free some space, or choose another disk" if full else "Choose another folder or name"
    if getattr(error, "winerror", None) in _IN_USE_ON_WINDOWS:
        remedy = "Close it if it is open, for instance in Excel, or choose another folder or name"
    return InputError(f"“{path}” could not be written: {error.strerror or error}. {remedy}.")


def _replaceable(target: Path) -> os.stat_result | None:
    """Renaming asks only for the folder's permission, and would replace even a device."""
    try:
        earlier = target.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(earlier.st_mode):
        raise OSError(errno.EISDIR, "It is a folder or a device")
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "It is write-protected")
    return earlier


def _drop_stale(folder: Path, pattern: str) -> None:
    with suppress(OSError):
        for draft in folder.glob(pattern):
            if time.time() - draft.stat().st_mtime > _STALE_SECONDS:
                draft.unlink()


def _inherit(draft: Path, earlier: os.stat_result) -> None:
    """Copy the group and permissions, where the disk has them: memory sticks do not."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(draft, -1, earlier.st_gid)
    with suppress(OSError):
        draft.chmod(stat.S_IMODE(earlier.st_mode))


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's own cache. Network disks refuse this.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _sync_folder(folder: Path) -> None:
    """Makes the renaming outlast a power cut, where the system can open a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


def fingerprints(*paths: str | os.PathLike[str] | None) -> tuple[str, ...]:
    """Fingerprint inputs for `refuse_input`. What is None or does not exist is skipped."""
    found: list[str] = []
    for path in map(_real, filter(None, paths)):
        found += _marks(path)
        # A folder of objects may consist of links to files that lie elsewhere.
        for parent, _, names in os.walk(path):
            files = (Path(parent, name) for name in names)
            found += (_digest(_real(file)) for file in files if file.is_symlink())
    return tuple(found)


def refuse_input(output: Path, inputs: Collection[str]) -> None:
    """Raise `InputError` if the output is one of the fingerprinted inputs, or lies in one."""
    known, target = set(inputs), _real(output)
    for place in (target, *target.parents):
        if known.isdisjoint(_marks(place)):
            continue
        if place.is_dir():
            raise InputError(
                f"The folder {quoted(place.name)} is an input: it holds your data, and nothing is "
                "written into it. Choose a place outside it."
            )
        raise InputError(
            f"{quoted(output.name)} is an input: it holds your data, and is never replaced. "
            "Choose another name."
        )


def _marks(path: Path) -> list[str]:
    """Identify an input by its place, its name and its date.

    Its place finds it once it is edited, its name once it is moved, its date once renamed.
    """
    marks = []
    with suppress(OSError):
        date = path.stat().st_mtime_ns
        marks.append(_digest(path))
        if content := _sample(path):
            marks += [_digest(path.name.casefold(), content), _digest(date, content)]
    return marks


def _sample(path: Path) -> object:
    """Read enough of a file to tell it from others, quickly at any size. A pipe is not read."""
    if path.is_dir():
        return sorted(entry.name for entry in path.iterdir() if not entry.name.startswith("."))
    if not path.is_file():
        return None
    with path.open("rb") as file:
        start, size = file.read(_SAMPLE_BYTES), file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _SAMPLE_BYTES))
        return size, start, file.read()


def _real(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(path))


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii(list(map(str, facts))).encode()).hexdigest()[:16]
