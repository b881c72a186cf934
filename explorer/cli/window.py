"""Opening the window."""

import argparse
import gc
import os
from typing import TYPE_CHECKING

from explorer.cli.display import window_problem
from explorer.cli.options.inputs import HOW_TO_READ, load_options
from explorer.core.errors import InputError

if TYPE_CHECKING:
    from explorer.gui.window import MainWindow


def run(options: argparse.Namespace) -> None:
    asked = load_options(options)
    if asked and not options.file:
        raise InputError("Those options need the FILE that they belong to.")
    if problem := window_problem():
        raise InputError(problem)
    # One core is left to the window. BLAS reads this once, as NumPy is imported.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, str(max(1, (os.cpu_count() or 1) - 1)))
    if (cores := os.cpu_count() or 1) > 2:
        os.environ.setdefault("EXPLORER_THREADS", str(cores - 1))
    # Importing makes much to scan and nothing to collect. The window then collects by itself.
    gc.disable()
    from explorer.data.importing import ImportOptions
    from explorer.gui import application

    def begin(window: "MainWindow") -> None:
        if options.example:
            window.opener.open_example(options.example)
        elif asked.keys() <= set(HOW_TO_READ):
            window.opener.open_file(options.file, ImportOptions(**asked))
        else:
            window.opener.open_as_told(options.file, **asked)

    application.run(begin if options.file or options.example else None)
