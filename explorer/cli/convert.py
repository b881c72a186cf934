"""`convert`: any file that opens, written as a square matrix."""

import argparse
import sys

from explorer.cli.files import check_output, study_of
from explorer.cli.terminal import progress_line
from explorer.core.errors import InputError
from explorer.core.progress import within
from explorer.data.recipes.measuring import ON_DEMAND
from explorer.data.recipes.planning import tells_exactness
from explorer.data.writers import matrix_format, write_matrix
from explorer.study.data_edits import active_part


def run(options: argparse.Namespace) -> None:
    output = options.output
    check_output(options, output)
    format = matrix_format(output, options.format)
    if isinstance(getattr(options, "landmarks", None), int):
        raise InputError("convert writes the true value of every pair. Leave out --landmarks.")
    with progress_line() as progress:
        study = study_of(options, within(progress, 0, 0.7), landmarks=ON_DEMAND)
        data = active_part(study.data)
        notes = write_matrix(data, output, format, within(progress, 0.7, 1))
    for note in (*study.data.notes, *notes):
        if not tells_exactness(note):
            print(note, file=sys.stderr)
    print(f"Wrote the dissimilarities of {len(data):,} objects to {output}")
