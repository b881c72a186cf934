"""A study as one HTML file."""

from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from explorer.core.files import replacing
from explorer.core.progress import Progress, silent
from explorer.study.study import Study


def save_report(
    study: Study, path: str | PathLike[str], progress: Progress = silent, showing: Any = None
) -> None:
    """Report the study as it is. `showing` has the window's style of map."""
    with replacing(Path(path)) as stream:
        stream.write(f"<!doctype html><meta charset=utf-8><h1>{escape(study.data.title)}".encode())
