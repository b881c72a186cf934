"""The window on many strings: `python -m tests.benchmarks.large_window [OBJECTS]`, on a display."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.window import measure_dragging, pause, respond, run_measuring, watch  # isort: skip

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.benchmarks.large_data import write_strings

FRAME = "33 ms"


def measure(window, path):
    workspace, view = window.workspace, window.map_tab.view
    watch(window, "open and PCoA", lambda: window.opener.open_as_told(path))
    watch(window, "train, defaults", window.model_panel.train.click)
    zooms = [lambda by=by: view.box.scaleBy((by, by)) for by in [0.93] * 50 + [1 / 0.93] * 50]
    for what, prototype in (("", None), (", with a prototype selected", 0)):
        workspace.select(prototype)
        respond(f"pan{what}", [lambda: view.box.translateBy(x=0.002)] * 60, FRAME)
        respond(f"zoom{what}", zooms, FRAME)
    view.show_all()
    pause(50)

    def click(place):
        point = view.to_widget(place).toPoint()
        return lambda: QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=point)

    respond("click a prototype", map(click, workspace.study.prototype_positions), "100 ms")
    respond("click an object", map(click, workspace.study.coordinates[::2000]), "100 ms")
    half = tuple(range(0, len(workspace.data), 2))
    watch(window, "select half of the objects", lambda: workspace.select(objects=half))
    workspace.select()
    measure_objects(window)
    measure_dragging(window, FRAME)
    watch(window, "the classifier’s map", window.map_tab.to_classifier.click)
    measure_dragging(window, FRAME)
    place = workspace.study.coordinates[0]
    watch(window, "start a drag", lambda: window.dragger.begin(0))
    watch(window, "end it", lambda: window.dragger.finish(place, None))
    watch(window, "undo", window.commands.undo.trigger)
    watch(window, "relabel", lambda: workspace.change(lambda study: study.relabel(0, "class 2")))
    watch(window, "hide a class", lambda: workspace.restyle(hidden={("class", "class 1")}))
    watch(window, "autosave", window.saver.autosave)
    watch(window, "map, tsne", lambda: workspace.show_map("tsne"))
    watch(window, "worth a look", lambda: window.inspector.lists.setCurrentIndex(1))
    watch(window, "heat map and health", lambda: window.tabs.setCurrentWidget(window.matrix_tab))
    window.show_map()
    window.inspector.lists.setCurrentIndex(0)
    watch(window, "export preview", lambda: (window.export_figure(), pause(200)))
    window.export_dialog.reject()
    window.model_panel.tasks["clusters"].click()
    watch(window, "find clusters", window.model_panel.train.click)
    respond("pan the clusters", [lambda: view.box.translateBy(x=0.002)] * 60, FRAME)


def measure_objects(window):
    tab, workspace = window.objects_tab, window.workspace
    watch(window, "the Objects tab", lambda: window.tabs.setCurrentWidget(tab))
    for form in ("Table", "Gallery"):
        QTest.keyClick(tab.form, form[0])
        pause(50)
        view, bar = tab.view, tab.view.verticalScrollBar()
        wheel = [lambda bar=bar: bar.setValue(bar.value() + 3 * bar.singleStep())] * 60
        respond(f"{form}: a notch of the wheel", wheel, FRAME)
        jumps = range(bar.maximum() // 40, bar.maximum(), bar.maximum() // 40)
        respond(f"{form}: a jump", [partial(bar.setValue, to) for to in jumps], FRAME)
        for key in ("Name", "Margin"):
            tab.order.setCurrentText(f"Sort by {key}")
            watch(window, f"sort by {key}", partial(tab.order.activated.emit, 0))
        respond(
            f"{form}: next row", [partial(QTest.keyClick, view, Qt.Key.Key_Down)] * 20, "100 ms"
        )
        half = tuple(range(0, len(workspace.data), 2))
        watch(window, f"{form}: select half", partial(workspace.select, objects=half))
        workspace.select()
    window.commands.finder.setText("77")
    watch(window, "search", window.commands.finder.returnPressed.emit)
    workspace.select()
    window.show_map()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        count = int(sys.argv[1]) if sys.argv[1:] else 100_000
        strings = write_strings(Path(folder) / "strings.csv", count)
        run_measuring(folder, lambda window: measure(window, strings))
