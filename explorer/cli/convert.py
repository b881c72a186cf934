"""`convert`: any file that opens, written as a square matrix."""

import argparse
import sys
from pathlib import Path

import explorer
from explorer.cli.inputs import load_options
from explorer.cli.terminal import progress_line
from explorer.core.errors import InputError
from explorer.core.progress import within
from explorer.data.writers import write_matrix


def run(options: argparse.Namespace) -> None:
    output: Path = options.output
    settings = (Path(value) for _, value in options.set if isinstance(value, str))
    for source in (options.file, options.labels, *settings):
        if source and source.exists() and output.exists() and output.samefile(source):
            raise InputError(f"{output} is an input, and would be lost. Choose another output.")
    with progress_line() as progress:
        data = explorer.load(
            options.file, progress=within(progress, 0, 0.7), **load_options(options)
        )
        notes = write_matrix(data, output, options.format, within(progress, 0.7, 1))
    for note in (*data.notes, *notes):
        print(note, file=sys.stderr)
    print(f"Wrote the dissimilarities of {len(data):,} objects to {output}")
