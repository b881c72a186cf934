"""The New cases tab. Its verdicts follow the model: after an edit, the file is classified again."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from explorer.charts.map_chart import objects_chart, one_case_layers
from explorer.charts.words.new_cases import needs_sentence
from explorer.core.errors import InputError
from explorer.core.progress import Progress, within
from explorer.data.choices import ChoiceNeeded
from explorer.data.pretrained import DownloadNeeded
from explorer.export.spreadsheets import save_needed, save_new_cases
from explorer.gui.banner import naming_file
from explorer.gui.case_browser import CaseBrowser, Listing, listing
from explorer.gui.dialogs import ask_files, ask_folder, ask_question
from explorer.gui.exporter import Exporter
from explorer.gui.importing.downloading import offer_download
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.preferences import Preferences
from explorer.gui.widgets import STRETCH, button, column, label, row
from explorer.gui.workspace import CLASSIFYING, Workspace


class NewCasesTab(QFrame):
    """The New cases tab, which classifies a file of new objects and lists the verdicts."""

    classified = Signal()
    adding = Signal(Path, object)
    """The file and what it holds, to be added to the study."""

    def __init__(
        self,
        workspace: Workspace,
        exporter: Exporter,
        preferences: Preferences,
        come_forward: Callable[[], object],
    ) -> None:
        super().__init__()
        self.setProperty("role", "paper")
        self._workspace, self._exporter, self._preferences = workspace, exporter, preferences
        self._come_forward = come_forward
        self._size = 0
        self._source: tuple[Path, Any] | None = None
        self._before_growing: dict[int, tuple[Path, Any] | None] = {}
        self.open = button(
            "Open new cases…",
            self.ask_for_file,
            "Classify a file with the current model.",
            "primary",
        )
        self.folder = button("A folder…", self._ask_for_folder, "In which each file is one case.")
        self.needed = button(
            "List the needed objects…",
            self._save_needed,
            "Save the names of the objects that a new case has to be compared with.",
        )
        self.save = button("Save the results…", self._save_results, "As a workbook or as CSV.")
        self.add = button("Add to the study", self._add, "The model then learns from these cases.")
        self.invitation = label(wrap=True)
        self.browser = CaseBrowser(workspace.jobs)
        self.browser.chosen.connect(self._select)
        self.browser.detail.inspected.connect(lambda index: workspace.select(objects=(index,)))
        for part in (self.add, self.save):
            self.browser.tools.addWidget(part, 0, Qt.AlignmentFlag.AlignTop)
        self.map = ChartView()
        self.map.setAccessibleName("The new cases on the map")
        self.map.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.browser.detail.sides.addWidget(self.map, 2)
        top = row(self.open, self.folder, self.needed, STRETCH)
        layout = column(top, self.invitation, self.browser, STRETCH, margin=12)
        layout.setStretchFactor(self.browser, 1000)
        self.setLayout(layout)
        workspace.study_opened.connect(self._forget)
        workspace.study_opened.connect(self._before_growing.clear)
        workspace.data_changed.connect(self._follow_size)
        workspace.model_changed.connect(self._follow_model)
        workspace.scene_changed.connect(self._show_map)

    def ask_for_file(self) -> None:
        title = "Open new objects, or their dissimilarities to the known ones"
        ask_files(self, title, self._preferences.text("folder"), self._classify_one)

    def classify(self, path: Path, holds: Any = None) -> None:
        study = self._workspace.study
        assert study

        def work(progress: Progress) -> Listing:
            cases = study.classify(path, within(progress, 0, 0.7), holds=holds)
            return listing(cases, within(progress, 0.7, 1))

        def show(listed: Listing) -> None:
            study.files.spare(path)
            self._source = path, holds
            self._workspace.show_cases(listed.cases)
            if self._workspace.cases is listed.cases:
                self.browser.show_listing(listed)
            self._follow_model()
            self.classified.emit()

        def refused(error: Exception) -> None:
            if self._workspace.cases is None:
                self._source = None
            if isinstance(error, ChoiceNeeded) and error.option == "holds":
                ask_question(self, error, partial(self.classify, path))
            elif isinstance(error, DownloadNeeded):
                again = partial(self.classify, path, holds)
                offer_download(self, self._workspace.jobs, CLASSIFYING, error, again)
            else:
                self._workspace.jobs.failed.emit(naming_file(error, path))

        self._workspace.jobs.start(
            CLASSIFYING, f"Opening {path.name}", work, show, on_error=refused
        )
        self._come_forward()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_model()

    def _classify_one(self, paths: list[Path]) -> None:
        if len(paths) == 1:
            self.classify(paths[0])
        else:
            problem = f"{len(paths)} files were chosen. If each is one case, open their folder."
            self._workspace.jobs.failed.emit(InputError(problem))

    def _ask_for_folder(self) -> None:
        ask_folder(
            self, "Open a folder of new cases", self._preferences.text("folder"), self.classify
        )

    def _save_needed(self) -> None:
        assert self._workspace.study
        write = partial(
            save_needed, self._workspace.study.data, self._workspace.study.needed_objects()
        )
        self._exporter.ask_for_table("Save the needed objects", "needed", write)

    def _save_results(self) -> None:
        assert self._workspace.cases and self._source
        write = partial(save_new_cases, self._workspace.cases)
        self._exporter.ask_for_table("Save the results", "new-cases", write)

    def _follow_size(self) -> None:
        """Stop listing cases that were added to the study, until that is undone."""
        size, self._size = self._size, len(self._workspace.data or ())
        if self._size > size:
            self._before_growing[size] = self._source
            self._forget()
        elif self._size < size:
            self._source = self._before_growing.pop(self._size, None) or self._source

    def _forget(self) -> None:
        self._source = None
        self.browser.show_listing(None)

    def _add(self) -> None:
        assert self._source
        self.adding.emit(*self._source)

    def _select(self, case: int) -> None:
        if self._workspace.cases is self.browser.cases:
            self._workspace.select_case(case)
            self._mark_case()

    def _show_map(self) -> None:
        if self.isVisible() and (scene := self._workspace.scene) and scene.cases:
            plain = replace(scene, style=replace(scene.style, mistakes=False))
            self.map.show_chart(objects_chart(plain))
            self._mark_case()

    def _mark_case(self) -> None:
        if (scene := self._workspace.scene) and scene.cases and scene.cases is self.browser.cases:
            self.map.show_front(one_case_layers(scene, self.browser.case))

    def _follow_model(self) -> None:
        workspace, cases = self._workspace, self._workspace.cases
        if workspace.study is None or not self.isVisible():
            return
        try:
            needs = needs_sentence(len(workspace.study.needed_objects()), len(workspace.study.data))
            usable, text = True, f"{self._invitation()} {needs}"
        except InputError as reason:
            usable, text = False, str(reason)
        for part in (self.open, self.needed):
            part.setEnabled(usable)
        self.folder.setVisible(usable and workspace.study.data.recipe is not None)
        self.invitation.setText(text)
        self.invitation.setVisible(cases is None)
        self.browser.setVisible(cases is not None)
        self._show_map()
        busy = workspace.shows_draft or workspace.jobs.is_running(CLASSIFYING)
        if usable and self._source and not (cases or busy):
            self.classify(*self._source)

    def _invitation(self) -> str:
        assert self._workspace.data
        table = "a table of their dissimilarities to the known objects, which are matched by name"
        raw = "the new objects in the form of the known ones, or " * bool(
            self._workspace.data.recipe
        )
        return f"To classify cases that the model has never seen, open {raw}{table}."
