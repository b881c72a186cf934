"""Seconds from the command until the window is painted, and until its first example is trained.

Each start is a new process, with new settings. The first has no compiled kernels, as after
installing. It needs a display, or QT_QPA_PLATFORM=offscreen.
"""

import compileall
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import explorer
from tests.benchmarks.harness import report

STARTS = 5

# The real command, with a watcher that imports nothing that the command would not.
WATCHED = """
import json, os, sys, time
from pathlib import Path
from PySide6.QtCore import QEvent, QObject, QStandardPaths, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow
from explorer.cli.main import main

marks, run_events = {}, QApplication.exec

class Watcher(QObject):
    def eventFilter(self, window, event):
        if event.type() == QEvent.Type.Paint:
            trained = window.workspace.readout is not None
            QTimer.singleShot(0, lambda: painted(trained))
        return False

def painted(trained):
    now = time.time(), time.process_time()
    marks.setdefault("visible", now)
    if trained:
        print(json.dumps(marks | {"trained": now}), flush=True)
        os._exit(0)

def watch(*_):
    window, = (each for each in QApplication.topLevelWidgets() if isinstance(each, QMainWindow))
    window.installEventFilter(Watcher(window))
    window.workspace.model_changed.connect(lambda: window.update())
    return run_events()

QApplication.exec = watch
QStandardPaths.writableLocation = lambda place: sys.argv[1]
main([])
"""


def start(kernels):
    """For each mark, the seconds on the clock and those of the processor."""
    with TemporaryDirectory() as home:
        command, began = [sys.executable, "-c", WATCHED, home], time.time()
        environment = os.environ | {"NUMBA_CACHE_DIR": kernels}
        marks = json.loads(subprocess.check_output(command, env=environment, timeout=120))
    return {name: (clock - began, processor) for name, (clock, processor) in marks.items()}


def show(what, starts, mark, target=""):
    clock, processor = map(statistics.median, zip(*(each[mark] for each in starts), strict=True))
    report(what, f"{clock:.2f} s, {processor:.2f} s of the processor", target)


def main():
    compileall.compile_dir(Path(explorer.__file__).parent, quiet=1)
    with TemporaryDirectory() as kernels:
        first, *later = (start(kernels) for _ in range(1 + STARTS))
    show(f"until the window is visible, median of {STARTS}", later, "visible", "1 s")
    show(f"until the digits are trained, median of {STARTS}", later, "trained")
    show("until the digits are trained, at the very first start", [first], "trained")


if __name__ == "__main__":
    main()
