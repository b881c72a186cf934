"""Takes the tutorial's steps in the real window, and saves their pictures and the README's.

In the project's folder, with the `test` extra: `python -m docs.tutorial.make [FOLDER]`.
FOLDER takes the place of docs/.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageQt
from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from explorer import Study
from explorer.gui.application import keep_responsive
from explorer.gui.figure_dialog import ExportDialog
from explorer.gui.preferences import Preferences
from explorer.gui.window import MainWindow
from tests.gui.driver import Driver

DOCS = Path(__file__).parent.parent
SIZE = (1366, 768)


def photograph(widget: QWidget, path: Path) -> None:
    """With a palette, which takes a third of the room."""
    for _ in range(3):
        QApplication.processEvents()
    picture = ImageQt.fromqpixmap(widget.grab()).convert("RGB")
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)


@contextmanager
def new_user(home: Path) -> Iterator[Driver]:
    settings = QSettings(str(home / "settings.ini"), QSettings.Format.IniFormat)
    settings.setValue("appearance", "light")
    window = MainWindow(Preferences(settings, home / "recovery"))
    failures: list[Exception] = []
    window.workspace.jobs.failed.connect(failures.append)
    window.resize(*SIZE)
    window.show()
    assert QTest.qWaitForWindowExposed(window)
    try:
        yield Driver(window)
    finally:
        window.close_without_saving()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not failures, failures


def open_the_example(user: Driver) -> None:
    user.click(user.window.welcome.examples["lakes"])
    user.settle()
    switch_arrows(user)


def switch_arrows(user: Driver) -> None:
    menu = user.window.map_tab.controls.extras.menu()
    user.choose(menu, next(each for each in menu.actions() if each.text() == "Columns as arrows"))
    user.settle()


def read_the_types(user: Driver) -> None:
    user.window.banner.hide()
    user.window.tabs.setCurrentWidget(user.window.types_tab)
    user.settle()
    assert any("phosphorus" in found.suggested_name for found in user.workspace.study.types())


def train(user: Driver) -> None:
    user.window.show_map()
    switch_arrows(user)
    user.window.model_panel.settings.per_class.setValue(1)
    user.train()
    user.click(user.window.scores.set_aside)
    user.settle()
    assert user.workspace.study.scores.check is not None
    user.click(user.window.map_tab.to_classifier)
    user.settle()


def correct_it(user: Driver) -> None:
    window, study = user.window, user.workspace.study
    user.click_row(window.inspector.prototypes, 0)
    user.settle()
    start = study.prototype_positions[0]
    own = study.coordinates[study.data.classes.codes == study.readout.labels[0]]
    farthest = own[np.nanargmax(np.linalg.norm(own - start, axis=1))]
    user.drag(np.linspace(start, farthest, 6))
    user.settle()
    assert "This edit" in window.effect.text.text()


def take_it_back_and_name_it(user: Driver) -> None:
    window = user.window
    user.click_tool(window.commands.undo)
    user.click_row(window.inspector.prototypes, 0)
    field = window.inspector.exemplar_card.naming.name
    field.selectAll()
    QTest.keyClicks(field, "textbook form\r")
    user.choose(window.prototype_menu, window.prototype_menu.pin)
    user.click(window.model_panel.refine)
    user.settle()
    assert user.workspace.readout.names[0] == "textbook form"


def evaluate(user: Driver) -> None:
    tab = user.window.evaluation
    user.window.tabs.setCurrentWidget(tab)
    tab.design.repeats.setValue(1)
    user.click(tab.accuracy.run)
    user.settle()
    assert tab.accuracy.evidence


def classify_new_cases(user: Driver, home: Path) -> None:
    lines = re.findall(r"```csv\n(.*?)```", (DOCS / "tutorial.md").read_text("utf-8"), re.DOTALL)
    (home / "new.csv").write_text(lines[0], "utf-8")
    user.window.commands.classify.trigger()
    user.answer_file_dialog(home / "new.csv")
    user.click_row(user.window.new_cases.browser.table, 0)
    user.settle()
    assert user.workspace.cases.unlike_anything.tolist() == [False, False, True]


def trace_an_outbreak(user: Driver) -> None:
    user.window.commands.examples["outbreak"].trigger()
    user.settle()
    tab = user.window.tree_tab
    user.window.tabs.setCurrentWidget(tab)
    user.pick(tab.kind, "Spanning tree")
    user.settle()
    user.pick(tab.colour, "place")
    user.settle()
    assert user.workspace.readout.field_sizes.tolist() == [36, 16, 8]


def prepare_a_figure(user: Driver) -> ExportDialog:
    user.window.show_map()
    user.click_tool(user.window.commands.export)
    dialog = user.dialog(ExportDialog)
    user.pick(dialog.settings.preset, "Two columns")
    user.pick(dialog.format, "PDF document")
    user.wait_until(lambda: not dialog.is_busy)
    return dialog


def write_and_save(user: Driver, dialog: ExportDialog, home: Path) -> None:
    user.click(dialog.save)
    user.answer_file_dialog(home / "map.pdf")
    user.click_tool(user.window.commands.report)
    user.answer_file_dialog(home / "report.html")
    user.click_tool(user.window.commands.save)
    user.answer_file_dialog(home / "lakes.study")
    assert (home / "map.pdf").read_bytes().startswith(b"%PDF")
    assert "textbook form" in (home / "report.html").read_text("utf-8")
    assert Study.open(home / "lakes.study").readout.names[0] == "textbook form"


def tutorial(home: Path, pictures: Path) -> None:
    with new_user(home) as user:
        window = user.window
        open_the_example(user)
        photograph(window, pictures / "open.png")
        read_the_types(user)
        photograph(window, pictures / "read.png")
        train(user)
        photograph(window, pictures / "train.png")
        correct_it(user)
        photograph(window, pictures / "correct.png")
        take_it_back_and_name_it(user)
        evaluate(user)
        photograph(window, pictures / "evaluate.png")
        classify_new_cases(user, home)
        photograph(window, pictures / "new-cases.png")
        dialog = prepare_a_figure(user)
        photograph(dialog, pictures / "figure.png")
        write_and_save(user, dialog, home)
        trace_an_outbreak(user)
        photograph(window, pictures / "cluster.png")


def readme(home: Path, picture: Path) -> None:
    with new_user(home) as user:
        user.click(user.window.welcome.examples["digits"])
        user.settle()
        user.workspace.show_map("tsne")
        user.settle()
        photograph(user.window, picture)


def main(folder: Path) -> None:
    application = QApplication([])
    application.setStyle("Fusion")
    application.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    keep_responsive(application)
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        tutorial(Path(first), folder / "tutorial")
        readme(Path(second), folder / "window.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else DOCS)
