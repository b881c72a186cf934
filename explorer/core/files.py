"""Writing a file so that it is either whole or untouched."""

import errno
import os
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from explorer.core.errors import InputError

# A draft that has not grown for this long was left by a program that was killed.
_STALE_SECONDS = 3600
# "Access is denied" and "being used by another process": Windows never replaces an open file.
_IN_USE_ON_WINDOWS = (5, 32)


@contextmanager
def replacing(path: Path, approve: Callable[[Path], object] | None = None) -> Iterator[BinaryIO]:
    """A stream whose content takes the file's place only once all of it is on disk.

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
    """Some disks, such as memory sticks, have neither groups nor permissions."""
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
