"""Opening files, labels and examples. The open study stays until the new data is complete."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

import explorer
from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset
from explorer.data.examples import load_example
from explorer.data.labels import with_labels
from explorer.gui.dialogs import ChoiceDialog, ask_files
from explorer.gui.preferences import Preferences
from explorer.gui.workspace import OPENING, Workspace


class Opener(QObject):
    file_opened = Signal()
    example_opened = Signal(str)

    def __init__(self, window: QWidget, workspace: Workspace, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._workspace, self._preferences = window, workspace, preferences
        self._source: Path | None = None

    def ask_for_file(self) -> None:
        title = "Open a matrix, alone or together with its label table"
        ask_files(self._window, title, self._preferences.text("folder"), self.open_files)

    def ask_for_labels(self) -> None:
        ask_files(
            self._window,
            "Open a table of names and classes",
            self._preferences.text("folder"),
            lambda paths: self.open_labels(paths[0]),
        )

    def open_files(self, paths: list[Path]) -> None:
        """A matrix, or a matrix and its label table in either order."""
        if len(paths) > 2:
            message = (
                f"{len(paths)} files were given. Open one matrix, with at most one label table."
            )
            self._workspace.jobs.failed.emit(InputError(message))
        elif len(paths) == 1:
            self.open_file(paths[0])
        else:
            first, second = paths
            self.open_file(first, second, lambda: self.open_file(second, first))

    def open_file(
        self,
        path: Path,
        labels: Path | None = None,
        otherwise: Callable[[], None] | None = None,
        **options: Any,
    ) -> None:
        def show(data: Dataset) -> None:
            self._source = path
            self._preferences.add_recent(path, labels)
            self._workspace.open(data)
            self.file_opened.emit()

        def read(progress: Progress, **answers: Any) -> Dataset:
            return explorer.load(path, labels, progress=progress, **answers)

        self._read(path.name, read, show, options, otherwise)

    def open_labels(self, path: Path) -> None:
        data = self._workspace.data
        assert data

        def show(labelled: Dataset) -> None:
            if self._source:
                self._preferences.add_recent(self._source, path)
            self._workspace.change(lambda study: study.use_labels(labelled))
            self.file_opened.emit()

        self._read(path.name, lambda _, **answers: with_labels(data, path, **answers), show, {})

    def open_example(self, key: str) -> None:
        def show(data: Dataset) -> None:
            self._source = None
            self._workspace.open(data)
            self.example_opened.emit(key)

        self._read("the example", lambda progress: load_example(key, progress), show, {})

    def _read(
        self,
        name: str,
        read: Callable[..., Dataset],
        show: Callable[[Dataset], None],
        answers: dict[str, Any],
        otherwise: Callable[[], None] | None = None,
    ) -> None:
        def refused(error: Exception) -> None:
            if isinstance(error, ChoiceNeeded):
                ChoiceDialog(
                    self._window,
                    error,
                    lambda value: self._read(name, read, show, {**answers, error.option: value}),
                ).open()
            elif otherwise:
                otherwise()
            else:
                self._workspace.jobs.failed.emit(error)

        self._workspace.jobs.start(
            OPENING, f"Opening {name}", lambda p: read(p, **answers), show, on_error=refused
        )
