"""The Types tab at 5,000 objects: `python -m tests.benchmarks.cards`, in CPU time."""

import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication
from sklearn.datasets import make_blobs

from explorer import RelationalNeuralGas
from tests.benchmarks.harness import report
from tests.benchmarks.window import run_measuring
from tests.gui.driver import Driver


def measure(window, path):
    user, grid = Driver(window), window.types_tab.grid
    window.opener.open_as_told(path)
    user.settle()
    for count in (50, 300):
        window.show_map()
        learner = RelationalNeuralGas(count)
        user.workspace.change(lambda study, learner=learner: study.train(learner))
        user.settle()
        start = time.process_time()
        window.tabs.setCurrentWidget(window.types_tab)
        user.settle()
        grid.viewport().repaint()
        assert len(grid.deck.order) == count
        report(f"cards of {count} types appear", f"{time.process_time() - start:.2f} s", "0.5 s")
    bar, times = grid.verticalScrollBar(), []
    for place in range(0, min(bar.maximum(), 27_000), 90):
        start = time.process_time()
        bar.setValue(place)
        QApplication.processEvents()
        times.append(1000 * (time.process_time() - start))
    usual, slow = np.percentile(times, [50, 95])
    report("a turn of the wheel: median; 95th percentile", f"{usual:.0f}; {slow:.0f} ms", "33 ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        table, path = make_blobs(5000, 30, centers=50, random_state=0)[0], Path(folder) / "a.csv"
        titles = ",".join(f"column {at}" for at in "abcdefghijklmnopqrstuvwxyzABCD")
        np.savetxt(path, table, "%.4f", ",", header=titles, comments="")
        run_measuring(folder, lambda window: measure(window, path))
