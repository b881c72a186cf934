"""What is refused of an output before any long work begins."""

import argparse
import os
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.sources import fingerprints, refuse_input

_INPUTS = ("file", "labels", "matrix", "new", "add")


def check_output(options: argparse.Namespace, output: Path, folder: bool = False) -> None:
    """It needs a folder to go into, must spare the inputs, and replaces only with --overwrite.

    What a saved study was read from is known only once it is open, so `study_of` checks that.
    """
    if output.is_dir() and not folder:
        raise InputError(f"The output “{output}” is a folder. Give the name of a file.")
    if not output.absolute().parent.is_dir():
        raise InputError(f"There is no folder {output.parent}. Make it, or choose another output.")
    refuse_input(output, _named_inputs(options))
    if not (folder or options.overwrite) and output.exists():
        raise InputError(
            f"“{output}” exists already. Choose another output, or add --overwrite to replace it."
        )


def _named_inputs(options: argparse.Namespace) -> tuple[str, ...]:
    settings = (value for _, value in options.set if isinstance(value, str))
    tables = filter(os.path.isfile, settings)
    return fingerprints(*(getattr(options, name, None) for name in _INPUTS), *tables)
