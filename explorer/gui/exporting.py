"""Writing the map and the corrected labels to files."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from explorer.charts.map_chart import map_chart
from explorer.core.progress import Progress
from explorer.core.wording import file_stem
from explorer.export.formats import FIGURE_FORMATS
from explorer.export.tables import save_labels
from explorer.gui.dialogs import ask_destination
from explorer.gui.preferences import Preferences
from explorer.gui.workspace import EXPORTING, Workspace


class Exporter(QObject):
    saved = Signal(Path)

    def __init__(self, window: QWidget, workspace: Workspace, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._workspace, self._preferences = window, workspace, preferences

    def ask_for_map(self) -> None:
        self._ask("Export the map", "map", FIGURE_FORMATS, self.export_map)

    def ask_for_labels(self) -> None:
        data = self._workspace.data
        assert data

        def export(path: Path) -> None:
            self._write(path, lambda _: save_labels(data, path))

        self._ask("Export the labels", "corrected-labels", {"csv": "CSV table"}, export)

    def export_map(self, path: Path) -> None:
        scene, selection = self._workspace.scene, self._workspace.selection
        assert scene

        def write(progress: Progress) -> None:
            # matplotlib loads here, off the window's thread.
            from explorer.export.figures import save_figure

            save_figure(map_chart(scene, selection), path, progress)

        self._write(path, write)

    def _ask(
        self, title: str, what: str, formats: dict[str, str], export: Callable[[Path], None]
    ) -> None:
        assert self._workspace.data
        name = f"{file_stem(self._workspace.data.title)}-{what}"
        suggestion = Path(self._preferences.text("folder")) / name
        ask_destination(self._window, title, suggestion, formats, export)

    def _write(self, path: Path, work: Callable[[Progress], None]) -> None:
        self._preferences.remember("folder", str(path.parent))
        jobs = self._workspace.jobs
        jobs.start(f"{EXPORTING} {path}", "Exporting", work, lambda _: self.saved.emit(path))
