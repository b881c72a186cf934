"""Asking where to write tables, the report and figures, and writing them in the background."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from explorer.charts.catalogue import Showing
from explorer.charts.sheets.catalogue import sheet_of, sheet_titles
from explorer.core.errors import InputError
from explorer.core.progress import Progress, within
from explorer.core.wording import file_stem
from explorer.export.newick import NEWICK_FORMATS, save_newick
from explorer.export.spreadsheets import save_labels, save_sheets
from explorer.export.style import TABLE_FORMATS
from explorer.gui.dialogs import ChoiceDialog, ask_destination
from explorer.gui.preferences import Preferences
from explorer.gui.workspace import EXPORTING, Workspace
from explorer.study.study import Study

Write = Callable[[Path, Progress], object]
_ALL = ""


class Exporter(QObject):
    """Carries out the File menu's exports, each as a background job."""

    saved = Signal(Path)
    copied = Signal(str)

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        preferences: Preferences,
        showing: Callable[[], Showing],
    ) -> None:
        super().__init__(window)
        self._window, self._workspace, self._preferences = window, workspace, preferences
        self._showing = showing

    def ask_for_labels(self) -> None:
        state = self._workspace.state
        assert state
        self.ask_for_table("Export the labels", "corrected-labels", lambda p: save_labels(state, p))

    def ask_for_table(self, title: str, what: str, write: Callable[[Path], object]) -> None:
        self.ask(title, what, TABLE_FORMATS, lambda path, _: write(path))

    def ask_for_tables(self) -> None:
        self._workspace.show_check()
        showing = self._showing()
        titles = sheet_titles(showing)

        def ask_where(chosen: str) -> None:
            keys = [chosen] if chosen else list(titles)

            def write(path: Path, progress: Progress) -> None:
                sheets = [sheet_of(key, showing, within(progress, 0, 0.2)) for key in keys]
                save_sheets(sheets, path, within(progress, 0.2, 1))

            formats = TABLE_FORMATS if chosen else {"xlsx": TABLE_FORMATS["xlsx"]}
            self.ask("Export tables", chosen or "tables", formats, write)

        choices = {_ALL: "All of them, in one Excel workbook"} | titles
        ChoiceDialog(self._window, "Which table?", choices, ask_where).open()

    def ask_for_report(self) -> None:
        self._workspace.show_check()
        assert self._workspace.study
        snapshot, showing = self._workspace.study.snapshot(), self._showing()

        def write(path: Path, progress: Progress) -> None:
            from explorer.export.report.page import save_report

            save_report(Study.of(snapshot), path, progress, showing)

        self.ask("Write a report", "report", {"html": "Web page"}, write)

    def ask_for_newick(self) -> None:
        write = partial(save_newick, self._showing())
        self.ask("Export the dendrogram", "dendrogram", NEWICK_FORMATS, write)

    def copy_python(self, saved: Path | None) -> None:
        from explorer.export.script import python_lines

        study, source = self._workspace.study, self._workspace.source
        assert study
        path, options = (source.path, source.options) if source else (None, None)
        QGuiApplication.clipboard().setText(python_lines(study, path, options, saved))
        self.copied.emit("Copied the Python lines that make this model.")

    def ask(
        self,
        title: str,
        what: str,
        formats: Mapping[str, str],
        write: Write,
        parent: QWidget | None = None,
        then: Callable[[], object] = lambda: None,
        written: Callable[[], object] = lambda: None,
    ) -> None:
        """Ask for a destination in one of the `formats`, and `write` to it in the background."""
        workspace = self._workspace
        assert workspace.study and workspace.data
        inputs = workspace.study.files.inputs(workspace.study.snapshot())

        def refuse(refusal: InputError) -> None:
            then()
            workspace.jobs.failed.emit(refusal)

        def done(path: Path) -> None:
            self.saved.emit(path)
            written()

        def start(path: Path) -> None:
            self._preferences.remember("folder", str(path.parent))
            lane, work = f"{EXPORTING} {path}", partial(write, path)
            workspace.jobs.start(lane, "Exporting", work, lambda _: done(path))
            then()

        name = "-".join(filter(None, (file_stem(workspace.data.title), what)))
        suggestion = Path(self._preferences.text("folder")) / name
        ask_destination(parent or self._window, title, suggestion, formats, inputs, start, refuse)
