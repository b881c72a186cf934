"""A user's file, as its first bytes or as lines of text."""

import gzip
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.progress import Cancelled, Progress, Step, silent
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
_HEAD_BYTES = 1 << 20
_LONGEST_LINE = 1 << 23
_BLOCK_CHARACTERS = 1 << 19
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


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


def require_few_rows(rows: float, name: str) -> None:
    if rows > limits.TABLE_ROWS.most:
        raise InputError(
            f"{name} has more than {limits.TABLE_ROWS.most:,} rows, which is the most that can be "
            "opened. Save a part of them."
        )


def unpack(path: Path, target: Path, progress: Progress) -> None:
    """Copy the payload to `target`. No name inside the archive is ever used as a path."""
    size, rows = path.stat().st_size, 0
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
                    rows += piece.count(b"\n")
                    require_few_rows(rows, path.name)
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


@dataclass(frozen=True, eq=False)
class Source:
    """A file that is not empty. Readers recognise their format by its `head`."""

    path: Path
    """Where the content is, which for an archive is a temporary copy."""
    size: int
    head: bytes
    name: str
    """The name of the file that the user chose, for messages."""
    progress: Progress
    """Called while a library reads the whole file, so that any reader can be cancelled."""

    @property
    def title(self) -> str:
        """The name without its endings."""
        return Path(self.name.removesuffix(".gz")).stem

    @cached_property
    def encoding(self) -> str | None:
        """None for a file that is not text."""
        from charset_normalizer import from_bytes

        # Tables are full of symbols, so the library must not judge how much they look like prose.
        match = from_bytes(
            self.head, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS
        ).best()
        return match.encoding if match and "\0" not in str(match)[:4096] else None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, and without its end."""
        with self.path.open(encoding=self.encoding) as text:
            for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE), ""), 1):
                if len(line) == _LONGEST_LINE:
                    raise _too_long(number)
                yield number, line.strip("\ufeff\x1a\n")

    def blocks(self, line: int = 1) -> Iterator[tuple[int, str]]:
        """From a line on, many whole lines at a time, with the number of the first."""
        with self.path.open(encoding=self.encoding) as text:
            for _ in range(line - 1):
                text.readline()
            while block := text.read(_BLOCK_CHARACTERS):
                if len(rest := text.readline(_LONGEST_LINE)) == _LONGEST_LINE:
                    raise _too_long(line + block.count("\n"))
                block = (block + rest).strip("\ufeff\x1a")
                yield line, block if block.endswith("\n") else block + "\n"
                line += block.count("\n")


def _too_long(line: int) -> InputError:
    return InputError(
        f"Line {line} is too long for a row of a table. Save the table with one row on each line."
    )


@contextmanager
def opened(path: str | Path, progress: Progress = silent) -> Iterator[Source]:
    """The file at `path`, unpacked if it is gzip or a QIIME 2 archive.

    Whatever keeps it from being read becomes an `InputError`.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Choose a file in it.")
    try:
        with ExitStack() as cleanup:
            source = _source(path, path.name, progress)
            if is_packed(source.head):
                # Windows cannot delete a copy that a reader, stopped by an error, still holds.
                folder = cleanup.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
                copy = Path(folder) / "content"
                unpack(path, copy, progress)
                source = _source(copy, path.name, progress)
            yield source
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check its name and folder.") from error
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror or error}). "
            "Close it in other programs, and check that you may open it."
        ) from error
    except UnicodeError as error:
        raise InputError(
            f"{path.name} has characters that cannot be read. Save it again as CSV UTF-8."
        ) from error
    except MemoryError as error:
        raise InputError(
            f"{path.name} is too large for the free memory. "
            "Close other programs, or open fewer objects."
        ) from error


def _source(path: Path, name: str, progress: Progress) -> Source:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head.strip():
        raise InputError(f"{name} is empty. Save or copy it again.")
    size = path.stat().st_size
    while size > len(head) > _HEAD_BYTES // 2 and head[-1] >= 0x80:
        head = head[:-2]  # The head must not end inside a character.
    return Source(path, size, head, name, progress)
