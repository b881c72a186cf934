"""The study that a command works on, and the checks of its outputs."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from explorer.cli.options import load_options
from explorer.core.errors import InputError
from explorer.core.files import fingerprints, refuse_input
from explorer.core.progress import Progress
from explorer.data.changed_roles import summary_of
from explorer.data.dataset import Dataset
from explorer.data.loading import load
from explorer.data.pretrained import MODELS, download_model
from explorer.data.recipes.notes import advice_on_extra
from explorer.study.archive.links import MatrixMoved
from explorer.study.archive.reading import is_model, is_study
from explorer.study.study import Study

_INPUTS = ("file", "labels", "matrix", "new", "add")


def study_of(options: argparse.Namespace, progress: Progress, **for_data: Any) -> Study:
    """Open a study or a data file. For a data file, `for_data` overrides the options."""
    asked = load_options(options)
    if not (is_study(options.file) or is_model(options.file)):
        if options.matrix:
            raise InputError(
                f"{options.file.name} is not a saved study, so it links to no matrix. Leave out "
                "--matrix."
            )
        data = load(options.file, progress=progress, **asked | for_data)
        if sys.stderr.isatty():
            # In place of the line of progress, so that a wrong reading can be stopped early.
            print(f"\r{summary_of(data):<80}", file=sys.stderr)
        if not options.measure and (advice := advice_on_extra(data.objects, data.recipe)):
            print(f"Note: {advice}", file=sys.stderr)
        study = Study(data)
        if study.opening_note:
            print(f"Note: {study.opening_note}", file=sys.stderr)
        return study
    if asked.keys() - {"download"}:
        raise InputError(
            f"{options.file.name} is a saved study, which has its own labels and measure. Open it "
            "without options for reading or measuring."
        )
    try:
        study = Study.open(options.file, progress, matrix=options.matrix)
    except MatrixMoved as error:
        raise InputError(f"{str(error).removesuffix('.')} with --matrix FILE.") from error
    if output := getattr(options, "output", None):
        refuse_input(Path(output), study.files.inputs(study.snapshot()))
    download_for(study.data, options, progress)
    return study


def download_for(data: Dataset, options: argparse.Namespace, progress: Progress) -> None:
    """Fetch the pretrained model that new objects will need, if the user has asked for that."""
    embeddings = data.objects and data.objects.embeddings
    if options.download and embeddings and embeddings.model in MODELS:
        download_model(embeddings.model, progress)


def check_output(options: argparse.Namespace, output: Path, folder: bool = False) -> None:
    """Refuse an output that lacks its folder, is an input, or exists without --overwrite.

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
