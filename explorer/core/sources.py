"""Recognising the files and folders that data was read from, so that no output harms them.

They are remembered by fingerprints, which name no folder and so may travel with a study.
"""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.wording import quoted

_SAMPLE_BYTES = 1 << 16


def fingerprints(*paths: str | os.PathLike[str] | None) -> tuple[str, ...]:
    """Of inputs. What is None or does not exist has none."""
    found: list[str] = []
    for path in map(_real, filter(None, paths)):
        found += _marks(path)
        # A folder of objects may consist of links to files that lie elsewhere.
        for parent, _, names in os.walk(path):
            files = (Path(parent, name) for name in names)
            found += (_digest(_real(file)) for file in files if file.is_symlink())
    return tuple(found)


def refuse_input(output: Path, inputs: Collection[str]) -> None:
    """Raises `InputError` if the output is one of the inputs with these fingerprints, or in one."""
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
    """Its place finds it once it is edited, its name once it is moved, its date once renamed."""
    marks = []
    with suppress(OSError):
        date = path.stat().st_mtime_ns
        marks.append(_digest(path))
        if content := _sample(path):
            marks += [_digest(path.name.casefold(), content), _digest(date, content)]
    return marks


def _sample(path: Path) -> object:
    """Enough to tell it from others, and quick to read at any size. A pipe is not read."""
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
