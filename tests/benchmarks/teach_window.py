"""From a key in the Teach tab until the next object and the map are painted.

Run it on a display. The objects are points in 20 dimensions, in 30 classes.
"""

# ruff: noqa: E402

import tempfile
import time
from pathlib import Path

from explorer.cli.window import share_cores

share_cores()

import numpy as np
from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import explorer
from explorer.gui.preferences import Preferences
from explorer.gui.window import MainWindow
from tests.benchmarks.harness import report
from tests.gui.driver import Driver


def measure(user, folder, n, target):
    rng, tab = np.random.default_rng(0), user.window.teach_tab
    codes = np.arange(n) % 30
    table = rng.normal(size=(n, 20)) + 2 * rng.normal(size=(30, 20))[codes]
    titles = ",".join(f"x{at}" for at in range(20))
    np.savetxt(folder / "points.csv", table, "%.4f", ",", header=titles, comments="")
    user.show(explorer.load(folder / "points.csv"))
    for code in range(30):
        user.workspace.study.relabel(code, f"class {code}")
    user.workspace.follow_study()
    user.window.teach()
    user.settle()
    keys, times = {name: key for key, name in tab.keys.items()}, []
    for _ in range(40):
        user.wait_until(lambda: tab.was_seen)
        key = keys[f"class {codes[tab.asking.question.object]}"]
        start = np.array([time.perf_counter(), time.thread_time()])
        QTest.keyClick(tab, Qt.Key[f"Key_{key}"])
        QApplication.processEvents()
        assert tab._glance.isActive() or tab._drain.isActive() or tab.was_seen, "not painted"
        times.append(1000 * ([time.perf_counter(), time.thread_time()] - start))
    for clock, taken in zip(("on the clock", "CPU time"), np.transpose(times), strict=True):
        middle, high = np.percentile(taken, [50, 95])
        measured = f"median {middle:.0f} ms, 95th percentile {high:.0f} ms"
        report(f"{n:,} objects, {clock}", measured, target)


if __name__ == "__main__":
    application = QApplication([])
    with tempfile.TemporaryDirectory() as name:
        settings = QSettings(f"{name}/settings.ini", QSettings.Format.IniFormat)
        window = MainWindow(Preferences(settings, Path(name, "recovery")))
        window.resize(1366, 740)
        window.show()
        for n, target in ((5_000, "100 ms"), (100_000, "500 ms")):
            measure(Driver(window), Path(name), n, target)
        window.close_without_saving()
