"""What is refused of an output before any long work begins."""

import argparse
from pathlib import Path

from explorer.core.errors import InputError

_INPUTS = ("file", "labels", "matrix", "new", "add")


def check_output(options: argparse.Namespace, output: Path, folder: bool = False) -> None:
    """It needs a folder to go into, and must be none of the files that the options name."""
    if output.is_dir() and not folder:
        raise InputError(f"The output “{output}” is a folder. Give the name of a file.")
    if not output.absolute().parent.is_dir():
        raise InputError(f"There is no folder {output.parent}. Make it, or choose another output.")
    tables = (Path(value) for _, value in options.set if isinstance(value, str))
    for source in (*(getattr(options, name, None) for name in _INPUTS), *tables):
        if source and source.exists() and output.exists() and output.samefile(source):
            raise InputError(f"{output} is an input, and would be lost. Choose another output.")
