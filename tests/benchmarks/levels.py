"""Dragging the slider of levels: `python -m tests.benchmarks.levels [OBJECTS]`, on a display."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.window import respond, run_measuring, watch  # isort: skip

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from sklearn.datasets import make_blobs

LEFT = Qt.MouseButton.LeftButton


def measure(window, path):
    watch(window, "open", lambda: window.opener.open_as_told(path))
    window.model_panel.tasks["clusters"].click()
    watch(window, "find clusters", window.model_panel.train.click)
    slider = window.map_tab.tuning.levels.slider
    assert slider.isVisible()
    counts = [*range(2, 40), *range(40, 19, -1)]
    points = [QPoint(round(slider.place_of(count)), 20) for count in counts]
    QTest.mousePress(slider, LEFT, pos=points[-1])
    moves = [lambda count=count: slider.setValue(count) for count in counts]
    respond("a level with its redraw", moves, "33 ms")
    watch(window, "let go", lambda: QTest.mouseRelease(slider, LEFT, pos=points[-1]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        count = int(sys.argv[1]) if sys.argv[1:] else 20_000
        table, path = (
            make_blobs(count, 12, centers=8, random_state=0)[0],
            Path(folder) / "table.csv",
        )
        np.savetxt(path, table, "%.4f", ",", header=",".join("abcdefghijkl"), comments="")
        run_measuring(folder, lambda window: measure(window, path))
