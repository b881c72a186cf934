"""The plain window of a model file: drop cases, read the verdicts, save them."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from explorer.charts.words.handover import invitation, knowledge, missing_for
from explorer.core.errors import InputError
from explorer.core.files import fingerprints
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import file_stem, quoted, shortened
from explorer.data.choices import ChoiceNeeded
from explorer.data.pretrained import DownloadNeeded
from explorer.data.source import refusing_damage
from explorer.export.spreadsheets import save_needed, save_new_cases
from explorer.export.style import TABLE_FORMATS
from explorer.gui import theme
from explorer.gui.banner import Banner, naming_file
from explorer.gui.case_browser import CaseBrowser, Listing, listing
from explorer.gui.dialogs import (
    accept_files,
    ask_destination,
    ask_files,
    ask_folder,
    ask_question,
    dropped,
)
from explorer.gui.help_menu import HelpMenu, show_page
from explorer.gui.importing.downloading import offer_download
from explorer.gui.importing.opener import Opener
from explorer.gui.jobs import Jobs
from explorer.gui.preferences import TITLE, Preferences
from explorer.gui.status_bar import StatusBar
from explorer.gui.widgets import (
    STRETCH,
    button,
    column,
    frame,
    heading,
    label,
    menu_action,
    row,
    scrolling,
)
from explorer.gui.workspace import CLASSIFYING, EXPORTING, Workspace
from explorer.study.archive.reading import is_model, is_study
from explorer.study.model_file import ModelFile
from explorer.study.new_cases import NewCases

_Keys = QKeySequence.StandardKey
_SIZE = QSize(1300, 1000)


class ModelWindow(QMainWindow):
    """Classifies with one model file. It has its own jobs, and never touches an open study."""

    handed_on = Signal(Path)
    """A study or another model that was opened here."""
    main_wanted = Signal()
    closed = Signal()

    def __init__(self, model: ModelFile, path: Path, preferences: Preferences) -> None:
        super().__init__()
        self._model, self._preferences = model, preferences
        self._inputs = set(fingerprints(path))
        self.jobs = Jobs(self)
        self.banner, self.status = Banner(), StatusBar(self.jobs)
        self.browser = CaseBrowser(self.jobs)
        self.jobs.failed.connect(self.banner.show_error)
        self.browser.strictness_chosen.connect(self._flag_again)
        self._fill_menus()
        self.open = button("Open new cases…", self.ask_for_files, role="primary")
        self.open.setAutoDefault(True)
        self.folder = button("A folder…", self.ask_for_folder, "In which each file is one case.")
        about = button("About this model", self._show_about)
        save = button("Save the results…", self.save.trigger, "As a workbook or as CSV (Ctrl+S).")
        self.browser.tools.addWidget(save, 0, Qt.AlignmentFlag.AlignTop)
        self._pages = QStackedWidget()
        for page in (self._welcome(), self.browser):
            self._pages.addWidget(page)
        title = label(shortened(model.title, 60), "title")
        body = column(row(title, STRETCH, self.open, self.folder, about), self._pages, margin=12)
        self.setCentralWidget(frame(column(self.banner, frame(body, "paper"), spacing=0)))
        self.folder.setVisible(model.data.recipe is not None)
        about.hide()
        self._pages.currentChanged.connect(about.show)
        self.setStatusBar(self.status)
        self.setWindowTitle(f"{path.name} – {TITLE}")
        self.setWindowIcon(theme.icon("application"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptDrops(True)
        self.open.setFocus()

    def _fill_menus(self) -> None:
        menu = self.menuBar().addMenu("&File")
        menu_action(menu, "&Open new cases…", self.ask_for_files, keys=_Keys.Open)
        folder = menu_action(menu, "Open a &folder…", self.ask_for_folder, keys="Ctrl+Shift+O")
        folder.setEnabled(self._model.data.recipe is not None)
        menu_action(menu, "S&top what is running", self.status.cancel_jobs, keys="Esc")
        menu.addSeparator()
        self.save = menu_action(menu, "&Save the results…", self._save_results, keys=_Keys.Save)
        self.save.setEnabled(False)
        needed = "Save the names of the objects that a new case has to be compared with."
        menu_action(menu, "&List the needed objects…", self._save_needed, needed)
        menu_action(menu, "&About this model", self._show_about, keys="Ctrl+I")
        menu.addSeparator()
        menu_action(menu, "Go to the &main window", self.main_wanted.emit, "For your own studies.")
        menu_action(menu, "&Close", self.close, keys="Ctrl+W")
        self.menuBar().addMenu(HelpMenu(self, self.status.say, self.banner.show_error))

    def _described(self) -> list[QWidget]:
        told = knowledge(self._model).items()
        return [part for title, text in told for part in (heading(title), label(text, wrap=True))]

    def _welcome(self) -> QWidget:
        lines = [
            label("Drop new cases here", "title"),
            label(invitation(self._model), "quiet", wrap=True),
        ]
        for line in lines:
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        parts = self._described()
        if obstacle := missing_for(self._model):
            parts.insert(0, warning := label(obstacle, "problem", wrap=True))
            warning.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        page = column(frame(column(*lines, margin=36), "drop"), *parts, STRETCH, spacing=8)
        page.setContentsMargins(0, 6, 6, 0)
        return scrolling(frame(page, "paper"))

    def _show_about(self) -> None:
        page = frame(column(*self._described(), STRETCH, margin=10), "paper")
        show_page(self, "About this model", column(scrolling(page)))

    def ask_for_files(self) -> None:
        ask_files(self, "Open new cases", self._preferences.text("folder"), self.classify)

    def ask_for_folder(self) -> None:
        title, start = "Open a folder of new cases", self._preferences.text("folder")
        ask_folder(self, title, start, lambda path: self.classify([path]))

    def classify(self, paths: Sequence[Path], holds: Any = None) -> None:
        """Classify one file or folder, or several files of which each is a case."""
        if len(paths) == 1 and (is_study(paths[0]) or is_model(paths[0])):
            self.handed_on.emit(paths[0])
            return

        def work(progress: Progress) -> tuple[Listing, set[str]]:
            cases = _classified(self._model, paths, holds, within(progress, 0, 0.9))
            return listing(cases, within(progress, 0.9, 1)), set(fingerprints(*paths))

        def show(result: tuple[Listing, set[str]]) -> None:
            self._inputs |= result[1]
            self._preferences.remember("folder", str(paths[0].parent))
            self._pages.setCurrentWidget(self.browser)
            self.browser.show_listing(result[0])
            self.browser.table.setFocus()
            self.save.setEnabled(True)
            self.status.say("")
            self.banner.hide()

        def refused(error: Exception) -> None:
            if isinstance(error, DownloadNeeded):
                again = partial(self.classify, paths, holds)
                offer_download(self, self.jobs, CLASSIFYING, error, again)
            elif isinstance(error, ChoiceNeeded) and error.option == "holds":
                ask_question(self, error, partial(self.classify, paths))
            else:
                self.jobs.failed.emit(naming_file(error, named))

        named = paths[0] if len(paths) == 1 else Path(_several(paths))
        self.jobs.start(CLASSIFYING, f"Opening {named.name}", work, show, on_error=refused)

    def _flag_again(self, share: float) -> None:
        cases = self.browser.cases
        assert cases

        def work(progress: Progress) -> Listing:
            return listing(cases.with_strictness(share), progress)

        self.jobs.start(CLASSIFYING, "Flagging the cases", work, self.browser.show_listing)

    def _save_results(self) -> None:
        cases = self.browser.cases
        assert cases
        self._export("Save the results", f"{cases.title}-verdicts", partial(save_new_cases, cases))

    def _save_needed(self) -> None:
        write = partial(save_needed, self._model.data, self._model.needed_objects())
        self._export("Save the needed objects", f"{self._model.title}-needed", write)

    def _export(self, title: str, name: str, write: Callable[[Path], object]) -> None:
        def saved(path: Path) -> None:
            self.banner.hide()
            self.status.say(f"Saved {path}")

        def start(path: Path) -> None:
            lane = f"{EXPORTING} {path}"
            self.jobs.start(lane, "Exporting", lambda _: write(path), lambda _: saved(path))

        suggestion = Path(self._preferences.text("folder")) / file_stem(name)
        refuse = self.banner.show_error
        ask_destination(self, title, suggestion, TABLE_FORMATS, self._inputs, start, refuse)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        accept_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.classify(dropped(event))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.jobs.close()
        super().closeEvent(event)
        self.closed.emit()


def _several(paths: Sequence[Path]) -> str:
    return f"{len(paths):,} files"


def _classified(
    model: ModelFile, paths: Sequence[Path], holds: Any, progress: Progress
) -> NewCases:
    if len(paths) == 1:
        return model.classify(paths[0], progress, holds=holds)
    if model.data.recipe is None or any(path.is_dir() for path in paths):
        raise InputError("Open them one at a time.")
    with TemporaryDirectory() as place:
        (folder := Path(place, _several(paths))).mkdir()
        for path in paths:
            progress(Step(0, ""))
            if (folder / path.name).exists():
                raise InputError(f"Two are named {quoted(path.name)}. Open those one at a time.")
            with refusing_damage(path.name):
                shutil.copyfile(path, folder / path.name)
        return model.classify(folder, progress, holds=holds)


class ModelWindows(QObject):
    """Opens model files beside the main window, which hides for as long as it has no study."""

    def __init__(
        self, main: QWidget, workspace: Workspace, preferences: Preferences, opener: Opener
    ) -> None:
        super().__init__(main)
        self._main, self._workspace, self._preferences = main, workspace, preferences
        self._opener = opener
        self.windows: list[ModelWindow] = []
        opener.model_opened.connect(self._show)

    def banner(self, otherwise: Banner) -> Banner:
        """Return the banner of the model's window that is in use, if one is."""
        return next((each.banner for each in self.windows if each.isActiveWindow()), otherwise)

    def close(self) -> None:
        windows, self.windows = self.windows, []
        for window in windows:
            window.close()

    def _show(self, model: ModelFile, path: Path) -> None:
        window = ModelWindow(model, path, self._preferences)
        self.windows.append(window)
        window.main_wanted.connect(self._show_main)
        window.handed_on.connect(self._show_main)
        window.handed_on.connect(self._opener.open_file)
        window.closed.connect(partial(self._forget, window))
        window.resize(self._main.screen().availableSize().boundedTo(_SIZE) * 0.94)
        window.show()
        window.activateWindow()
        if self._workspace.study is None:
            self._main.hide()

    def _show_main(self) -> None:
        self._main.show()
        self._main.raise_()
        self._main.activateWindow()

    def _forget(self, window: ModelWindow) -> None:
        if window in self.windows:
            self.windows.remove(window)
            if self._main.isHidden() and not self.windows:
                self._main.close()
