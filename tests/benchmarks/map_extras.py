"""What pictures, names and arrows add to a frame of the map. Give it saved studies."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.benchmarks.harness import report
from tests.benchmarks.window import pause, run_measuring

STYLES = {
    "plain": {},
    "pictures": {"pictures": True},
    "words": {"arrows": True, "object_names": True},
}


def frames(actions):
    """The window thread's CPU time until each action is painted."""
    times = []
    for action in actions:
        start = time.thread_time()
        action()
        for _ in range(3):
            QApplication.processEvents()
        times.append(1000 * (time.thread_time() - start))
    return "{:.0f} and {:.0f}".format(*np.percentile(times, [50, 95]))


def settle(workspace):
    pause(200)
    while workspace.jobs.is_running():
        pause(50)


def measure(window):
    workspace, view = window.workspace, window.map_tab.view

    def zoom(by):
        view.box.scaleBy((by, by))
        view.box.sigRangeChangedManually.emit([True, True])

    def hover(place):
        QTest.mouseMove(window.windowHandle(), view.mapTo(window, view.to_widget(place).toPoint()))

    for path in map(Path, sys.argv[1:]):
        window.saver.count_as_saved()
        window.opener.open_file(path)
        settle(workspace)
        for name, style in STYLES.items():
            workspace.restyle(**{"pictures": False, "arrows": False, "object_names": None} | style)
            view.show_all()
            settle(workspace)
            hovering = frames([lambda p=p: hover(p) for p in workspace.scene.places[:30]])
            zooming = frames([lambda: zoom(0.95)] * 25)
            panning = frames([lambda: view.step(np.array([0.1, 0]), False)] * 25)
            measured = f"hover {hovering}, zoom {zooming}, pan {panning}"
            report(f"{path.stem}, {name}: median and 95th percentile, ms", measured, "16.7")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run_measuring(folder, measure)
