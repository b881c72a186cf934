"""The `prototype-explorer` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.cli.display import window_problem

if TYPE_CHECKING:
    from explorer.gui.window import MainWindow

REFUSED = 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="prototype-explorer",
        description="Learn, map and read prototypes of objects known by their dissimilarities.",
        epilog="Example: prototype-explorer distances.csv --labels samples.tsv",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", type=Path, metavar="FILE", help="the matrix to open")
    source.add_argument("--example", metavar="NAME", help="open a built-in example, such as digits")
    parser.add_argument("--labels", type=Path, metavar="FILE", help="a table of names and classes")
    parser.add_argument("--label-column", metavar="NAME", help="its column of classes")
    parser.add_argument("--group-column", metavar="NAME", help="its column that marks replicates")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if not options.file and (options.labels or options.label_column or options.group_column):
        parser.error("labels need the FILE that they belong to")
    if problem := window_problem():
        print(problem, file=sys.stderr)
        return REFUSED
    # One core is left to the window. BLAS reads this once, as NumPy is imported.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, str(max(1, (os.cpu_count() or 1) - 1)))
    from explorer.gui.application import run

    def begin(window: "MainWindow") -> None:
        if options.example:
            window.opener.open_example(options.example)
        else:
            columns = {"label_column": options.label_column, "group_column": options.group_column}
            window.opener.open_file(options.file, options.labels, **columns)

    return run(begin if options.file or options.example else None)
