"""`convert`: any file that opens, written as a square matrix."""

import argparse
import sys

import explorer
from explorer.cli.inputs import load_options, refuse_to_overwrite_input
from explorer.cli.terminal import progress_line
from explorer.core.progress import within
from explorer.data.writers import write_matrix


def run(options: argparse.Namespace) -> None:
    output = options.output
    refuse_to_overwrite_input(options)
    with progress_line() as progress:
        data = explorer.load(
            options.file, progress=within(progress, 0, 0.7), **load_options(options)
        )
        notes = write_matrix(data, output, options.format, within(progress, 0.7, 1))
    for note in (*data.notes, *notes):
        print(note, file=sys.stderr)
    print(f"Wrote the dissimilarities of {len(data):,} objects to {output}")
