"""The study that a command works on: a saved one, or a new one of a data file."""

import argparse
from pathlib import Path
from typing import Any

from explorer.cli.options.inputs import load_options
from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.core.sources import refuse_input
from explorer.data.loading import load
from explorer.study.archive.links import MatrixMoved
from explorer.study.archive.reading import is_study
from explorer.study.study import Study


def study_of(options: argparse.Namespace, progress: Progress, **for_data: Any) -> Study:
    """`for_data` overrides the options for a file that is not a study."""
    asked = load_options(options)
    if not is_study(options.file):
        if options.matrix:
            raise InputError(
                f"{options.file.name} is not a saved study, so it links to no matrix. Leave out "
                "--matrix."
            )
        return Study(load(options.file, progress=progress, **asked | for_data))
    if asked:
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
    return study
