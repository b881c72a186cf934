"""The New cases tab. Its verdicts follow the model: after an edit, the file is classified again."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QSplitter, QWidget

from explorer.charts.map_chart import objects_chart, one_case_layers
from explorer.charts.pictures import case_painter
from explorer.charts.sheets.sheet import Sheet
from explorer.charts.words.new_cases import (
    brief_case_sheet,
    case_notes,
    case_summary,
    dissimilarity_text,
    explanation,
    hits_caveat,
    needs_sentence,
    tie_sentence,
)
from explorer.core.errors import InputError
from explorer.core.progress import Progress, within
from explorer.core.wording import counted, shortened
from explorer.data.choices import ChoiceNeeded
from explorer.data.kinds.kind import Painter
from explorer.data.pretrained import DownloadNeeded
from explorer.export.spreadsheets import save_needed, save_new_cases
from explorer.gui.banner import naming_file
from explorer.gui.dialogs import ask_files, ask_folder, ask_question
from explorer.gui.exporter import Exporter
from explorer.gui.importing.downloading import offer_download
from explorer.gui.inspector.case_list import CaseList, Picture, PictureLegend
from explorer.gui.inspector.playing import PlayButton
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.preferences import Preferences
from explorer.gui.table import SheetView
from explorer.gui.widgets import (
    STRETCH,
    Fold,
    button,
    column,
    frame,
    heading,
    label,
    row,
    scrolling,
    tick,
)
from explorer.gui.workspace import CLASSIFYING, Workspace
from explorer.study.new_cases import NewCases
from explorer.study.readout import Cases

_NEAREST = "The known objects most like this case, each with its dissimilarity to the case."
_BEHIND = (
    "The objects that stand for the prototype which decided, each with its dissimilarity to the "
    "case. They need not be the case’s nearest."
)


class CaseDetail(QWidget):
    """The chosen new case in detail."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.painter: Painter | None = None
        self.title, self.why = label(role="title", wrap=True), label(wrap=True)
        self.picture = Picture(workspace)

        def worded(value: float) -> str:
            return dissimilarity_text(workspace.data, value)

        self.nearest = CaseList(workspace, "Nearest known objects", worded)
        self.exemplars = CaseList(workspace, "Objects that stand for its prototype", worded)
        for cases in (self.nearest, self.exemplars):
            cases.inspected.connect(lambda index: workspace.select(objects=(index,)))
        self.caveat, self.ties = label(role="quiet", wrap=True), label(role="quiet", wrap=True)
        self._behind = frame(column(heading("Behind its prototype", _BEHIND), self.exemplars))
        self.map = ChartView()
        self.map.setAccessibleName("The new cases on the map")
        self.map.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.play = PlayButton(workspace)
        title = row(self.title, self.play)
        title.setStretch(0, 1)
        text = column(
            *(title, self.why, self.picture, PictureLegend(workspace)),
            heading("Nearest known objects", _NEAREST),
            *(self.caveat, self.nearest, self.ties, self._behind, STRETCH),
            spacing=4,
        )
        text.setContentsMargins(0, 6, 6, 0)
        layout = row(scrolling(frame(text, "paper")), self.map)
        for side in range(2):
            layout.setStretch(side, 1)
        self.setLayout(layout)

    def show_map(self) -> None:
        if scene := self._workspace.scene:
            self.map.show_chart(
                objects_chart(replace(scene, style=replace(scene.style, mistakes=False)))
            )
        self.show_case()

    def show_case(self) -> None:
        workspace = self._workspace
        cases, case = workspace.cases, workspace.selection.case
        if cases is None or case is None:
            return
        if workspace.scene:
            self.map.show_front(one_case_layers(workspace.scene, case))
        self.title.setText(shortened(cases.names[case], 50))
        self.why.setText(explanation(cases, case))
        hits = cases.hits(case)
        nearest = Cases(hits.objects, hits.dissimilarities)
        self.nearest.show_cases(nearest, nearest.first)
        for remark, text in (
            (self.caveat, hits_caveat(cases, [hits])),
            (self.ties, tie_sentence(hits)),
        ):
            remark.setText(text)
            remark.setVisible(bool(text))
        # A cluster's prototype decides nothing.
        self._behind.setVisible(cases.readout.prototypes_decide)
        self.exemplars.show_cases(cases.exemplars(case), nearest.first)
        self.picture.setVisible(self.painter is not None)
        if self.painter:
            number = len(cases.readout.data) + case
            self.picture.show_picture(partial(self.painter.picture, number, nearest.first))
            self.play.offer(self.painter, number, cases.names[case])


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
        self.flagged = tick("Flagged first", "Those unlike anything seen, uncertain or wrong.")
        self.flagged.toggled.connect(self._show_table)
        self._sheet, self._order = Sheet("", ()), np.arange(0)
        self.summary = label(wrap=True)
        self.notes = label(role="quiet", wrap=True)
        self._fold = Fold("", self.notes)
        self.table = SheetView("New cases", most_rows=None, selectable=True)
        self.table.row_chosen.connect(lambda row: workspace.select_case(int(self._order[row])))
        self.detail = CaseDetail(workspace)
        self._results = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        for part in (self.table, self.detail):
            self._results.addWidget(part)
        self._results.setSizes([4000, 6000])
        top = row(self.open, self.folder, self.needed, STRETCH)
        self._tools = frame(row(self.flagged, STRETCH, self.add, self.save))
        layout = column(
            top, self.summary, self._fold, self._tools, self._results, STRETCH, margin=12
        )
        layout.setStretchFactor(self._results, 1000)
        self.setLayout(layout)
        workspace.study_opened.connect(self._forget)
        workspace.study_opened.connect(self._before_growing.clear)
        workspace.data_changed.connect(self._follow_size)
        workspace.model_changed.connect(self._follow_model)
        workspace.scene_changed.connect(lambda: self.detail.show_map() if self._live else None)
        workspace.selection_changed.connect(lambda: self.detail.show_case() if self._live else None)

    @property
    def _live(self) -> bool:
        return self.isVisible() and self._workspace.cases is not None

    def ask_for_file(self) -> None:
        title = "Open new objects, or their dissimilarities to the known ones"
        ask_files(self, title, self._preferences.text("folder"), self._classify_one)

    def classify(self, path: Path, holds: Any = None) -> None:
        study = self._workspace.study
        assert study

        def work(progress: Progress) -> tuple[NewCases, Sheet, Painter | None]:
            cases = study.classify(path, within(progress, 0, 0.7), holds=holds)
            cases.find_hits(within(progress, 0.7, 1))
            return cases, brief_case_sheet(cases), case_painter(cases)

        def show(result: tuple[NewCases, Sheet, Painter | None]) -> None:
            cases, sheet, self.detail.painter = result
            study.files.spare(path)
            self._source = path, holds
            self._sheet = sheet
            self._workspace.show_cases(cases)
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
        self._source = self.detail.painter = None
        self._sheet = Sheet("", ())
        self.table.show_rows(0, ())

    def _add(self) -> None:
        assert self._source
        self.adding.emit(*self._source)

    def _show_table(self) -> None:
        if cases := self._workspace.cases:
            urgency = 4 * cases.wrong + 2 * cases.unlike_anything + cases.uncertain
            self._order = order = np.argsort(-urgency * self.flagged.isChecked(), kind="stable")
            columns = (
                replace(c, values=[c.values[at] for at in order]) for c in self._sheet.columns
            )
            self.table.show_sheet(replace(self._sheet, columns=tuple(columns)))
            self.table.choose_row(int((order == self._workspace.selection.case).argmax()))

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
        for widget in (self._tools, self._fold, self._results):
            widget.setVisible(cases is not None)
        self.summary.setText(f"{cases.title}: {case_summary(cases)}" if cases else text)
        if cases:
            notes = case_notes(cases)
            self.notes.setText("\n".join(notes))
            self._fold.set_title(counted(len(notes), "note"))
            self._show_table()
            self.detail.show_map()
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
