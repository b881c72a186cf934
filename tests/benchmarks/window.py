"""How long the window freezes, and how fast it answers, on the shuffled chromosomes.

Run it on a display (`xvfb-run -s "-screen 0 1920x1080x24"` will do). The window starts as it
does for a user, so the first imports and compilations count.
"""

# ruff: noqa: E402

import os
import tempfile
import time
from pathlib import Path

from explorer.cli.window import share_cores

share_cores()

import numpy as np
from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from explorer.gui.application import run
from tests.benchmarks.harness import best_time, reference, report, shuffled_suite_set


def watch(window, what, start):
    """The longest gap between ticks of a 1 ms timer while a job runs."""
    ticks, loop = [time.perf_counter()], QEventLoop()
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)

    def tick():
        ticks.append(time.perf_counter())
        if not window.workspace.jobs.is_running():
            QTimer.singleShot(20, loop.quit)

    timer.timeout.connect(tick)
    timer.start()
    start()
    loop.exec()
    timer.stop()
    assert not (window.banner.isVisible() and window.banner.property("role") == "problem")
    measured = f"{1000 * np.diff(ticks).max():.0f} ms, in {ticks[-1] - ticks[0]:.1f} s"
    report(f"longest freeze: {what}", measured, "under 100 ms")


def respond(what, actions, target="16.7 ms"):
    """From the event until the window is repainted."""
    times = []
    for action in actions:
        time.sleep(0.012)
        start = time.perf_counter()
        action()
        for _ in range(3):
            QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - start))
    middle, high = np.percentile(times, [50, 95])
    report(what, f"median {middle:.1f} ms, 95th percentile {high:.1f} ms", target)


def measure(window, folder):
    workspace = window.workspace
    watch(window, "open and PCoA", lambda: window.opener.open_file(folder / "chromosomes.npz"))
    watch(window, "train, defaults", window.model_panel.train.click)
    for kind in ("metric", "nonmetric", "tsne"):
        watch(window, f"map, {kind}", lambda kind=kind: workspace.show_map(kind))
    dialog = window.export_dialog
    watch(window, "export preview", lambda: (window.export_figure(), pause(200)))
    watch(window, "copy the figure", dialog.copy.click)
    dialog.reject()
    window.tabs.setCurrentWidget(window.evaluation)
    watch(window, "evaluate, with baselines", window.evaluation.accuracy.start)
    watch(window, "test the groups", window.evaluation.groups.start)
    window.show_map()

    measure_pointing(window)
    watch(window, "the classifier’s map", window.map_tab.to_classifier.click)
    measure_dragging(window)


def measure_raw_objects(window):
    """The same objects as strings, so that every list shows pictures."""
    raw, workspace = reference() / "data" / "raw", window.workspace
    costs = {"indel": 4.5, "substitution": raw / "chromosome_costs.csv"}
    window.saver.count_as_saved()
    watch(
        window, "raw strings", lambda: window.opener.open_as_told(raw / "chromosomes.csv", **costs)
    )
    watch(window, "train", window.model_panel.train.click)
    watch(window, "map, tsne", lambda: workspace.show_map("tsne"))
    measure_pointing(window)
    watch(window, "refine", window.model_panel.refine.click)
    watch(window, "worth a look", lambda: window.inspector.lists.setCurrentIndex(1))
    watch(window, "relabel", lambda: workspace.change(lambda study: study.relabel(0, "2")))
    tab = window.matrix_tab
    watch(window, "heat map and health", lambda: window.tabs.setCurrentWidget(tab))
    watch(window, "UPGMA tree", lambda: QTest.keyClicks(tab.order, "S"))
    zooms = [lambda by=by: tab.view.box.scaleBy((by, by)) for by in [0.95] * 40 + [1 / 0.95] * 40]
    respond("zoom the heat map", zooms)
    window.tabs.setCurrentIndex(0)
    window.inspector.lists.setCurrentIndex(0)


def measure_pointing(window):
    workspace, view = window.workspace, window.map_tab.view

    def points(places):
        return [view.to_widget(place).toPoint() for place in places]

    def click(point):
        return lambda: QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=point)

    objects = points(workspace.study.coordinates[:200])
    respond(
        "hover",
        [
            lambda p=p: QTest.mouseMove(window.windowHandle(), view.mapTo(window, p))
            for p in objects
        ],
    )
    respond("click a prototype", map(click, points(workspace.study.prototype_positions) * 2))
    respond("click an object", map(click, objects))
    many = [tuple(range(start, start + 1000)) for start in range(50)]
    respond("select 1,000 objects", [lambda m=m: workspace.select(objects=m) for m in many])
    workspace.select()
    measure_dragging(window)
    respond("pan", [lambda: view.box.translateBy(x=0.002)] * 100)


def measure_dragging(window, target="16.7 ms"):
    workspace, dragger = window.workspace, window.dragger
    members = workspace.study.coordinates[workspace.readout.field(0)]
    targets = [members[:3].mean(axis=0) if i % 2 else members[i % len(members)] for i in range(200)]
    live, study = workspace.study.start_drag(0), workspace.study
    steps = [best_time(lambda t=t: study.scores_of(live.preview(t)), 1) for t in targets]
    report(
        "a drag step with fields and scores",
        f"95th percentile {1000 * np.percentile(steps, 95):.1f} ms",
        "16 ms",
    )
    dragger.begin(0)
    respond("a drag step with its redraw", [lambda t=t: dragger.move(t) for t in targets], target)
    dragger.cancel()
    workspace.select()


def measure_clustering(window):
    workspace, curve = window.workspace, window.map_tab.tuning.curve
    window.saver.count_as_saved()
    chainlink = reference() / "data" / "shapes" / "chainlink.csv"
    watch(window, "open 1,000 points", lambda: window.opener.open_as_told(chainlink))
    window.model_panel.tasks["clusters"].click()
    watch(window, "find clusters", window.model_panel.train.click)
    updates, start = [], np.log10(curve.sigma)
    workspace.model_changed.connect(lambda: updates.append(time.perf_counter()))
    path = [curve.to_widget(np.array([start + x, 0.5])).toPoint() for x in np.linspace(-0.4, 0.4)]
    QTest.mousePress(curve.viewport(), Qt.MouseButton.LeftButton, pos=path[0])
    for point in (path + path[::-1]) * 2:
        QTest.mouseMove(curve.viewport(), point)
        pause(16)
    QTest.mouseRelease(curve.viewport(), Qt.MouseButton.LeftButton, pos=path[0])
    rate = (len(updates) - 1) / (updates[-1] - updates[0])
    report("dragging sigma at 1,000 objects", f"{rate:.0f} updates a second", "15")


def pause(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def run_measuring(folder, measure):
    """In a window that keeps its settings and autosaves in `folder`."""
    os.environ["XDG_DATA_HOME"] = folder
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)

    def measure_and_close(window):
        try:
            measure(window)
        finally:
            window.close_without_saving()

    run(lambda window: QTimer.singleShot(500, lambda: measure_and_close(window)), compiles=False)


def main():
    with tempfile.TemporaryDirectory() as folder:
        D, y, ids = shuffled_suite_set("chromosomes")
        np.savez(Path(folder) / "chromosomes.npz", D=D, y=y, ids=ids)

        def measure_all(window):
            measure(window, Path(folder))
            measure_raw_objects(window)
            measure_clustering(window)

        run_measuring(folder, measure_all)


if __name__ == "__main__":
    main()
