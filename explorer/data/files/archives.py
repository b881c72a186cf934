"""Taking the one file of data out of a gzip file or a QIIME 2 archive."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from explorer.core.errors import InputError
from explorer.core.progress import Cancelled, Progress, Step
from explorer.core.wording import listed

_FAULTS = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    UnicodeError,
)
MOST_UNPACKED_BYTES = 8 * 10**9

_GZIP = b"\x1f\x8b\x08"
# A QIIME 2 archive keeps everything in one folder that is named by a UUID.
_QIIME = re.compile(rb"PK\x03\x04.{26}[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/", re.S)
_PAYLOAD = re.compile(r"[^/]+/data/(.*[^/])")
_PIECE_BYTES = 1 << 20


def is_packed(head: bytes) -> bool:
    return head.startswith(_GZIP) or bool(_QIIME.match(head))


def damage_error(name: str) -> InputError:
    return InputError(f"{name} is cut off or damaged. Save or copy it again.")


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    """For the libraries that read binary formats, which raise all sorts on a faulty file."""
    try:
        yield
    except (InputError, Cancelled, MemoryError):
        raise
    except Exception as error:
        raise damage_error(name) from error


def unpack(path: Path, target: Path, progress: Progress) -> None:
    """Copy the payload to `target`. No name inside the archive is ever used as a path."""
    size = path.stat().st_size
    with path.open("rb") as packed, target.open("wb") as copy:
        try:
            with _payload(packed, path.name) as payload:
                while piece := payload.read(_PIECE_BYTES):
                    progress(Step(min(1, packed.tell() / size), "Unpacking the file"))
                    if copy.tell() + len(piece) > MOST_UNPACKED_BYTES:
                        raise InputError(
                            f"{path.name} unpacks to more than {MOST_UNPACKED_BYTES / 1e9:g} GB. "
                            "Unpack it yourself, and open the file in it."
                        )
                    copy.write(piece)
        except _FAULTS as error:
            raise damage_error(path.name) from error


@contextmanager
def _payload(packed: IO[bytes], name: str) -> Iterator[IO[bytes] | gzip.GzipFile]:
    is_gzip = packed.read(len(_GZIP)) == _GZIP
    packed.seek(0)
    if is_gzip:
        with gzip.open(packed) as stream:
            yield stream
        return
    with zipfile.ZipFile(packed) as archive:
        members = {
            found[1]: found[0] for found in map(_PAYLOAD.fullmatch, archive.namelist()) if found
        }
        if len(members) != 1:
            raise InputError(
                f"The QIIME 2 archive {name} holds {listed(list(members), 3) or 'no data'}. "
                "Choose an archive with one distance matrix, feature table or file of sequences."
            )
        with archive.open(members.popitem()[1]) as member:
            yield member
