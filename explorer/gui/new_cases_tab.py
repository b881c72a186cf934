"""The New cases tab. Its verdicts follow the model: the study keeps the cases, not verdicts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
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
from explorer.core.wording import quoted
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset
from explorer.data.new_cases.kept import KeptCases
from explorer.data.pretrained import DownloadNeeded
from explorer.export.spreadsheets import save_needed, save_new_cases
from explorer.gui.banner import naming_file
from explorer.gui.case_browser import CaseBrowser, Listing, listing
from explorer.gui.dialogs import Role, ask_buttons, ask_files, ask_folder, ask_question
from explorer.gui.exporter import Exporter
from explorer.gui.importing.downloading import offer_download
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.preferences import Preferences
from explorer.gui.widgets import STRETCH, button, column, label, row, tip
from explorer.gui.workspace import CLASSIFYING, Source, Workspace
from explorer.study.state import State

_ADDING = "The model then learns from these cases."
_NOT_AMONG_THEMSELVES = (
    "The study does not keep the cases’ dissimilarities to each other. Open their file again."
)


@dataclass(frozen=True)
class _File:
    """Where the kept cases came from, and the known objects' columns at that time."""

    path: Path
    holds: Any
    features: Sequence[str]


def _features(data: Dataset) -> Sequence[str]:
    return data.objects.features if data.objects else ()


class NewCasesTab(QFrame):
    """The New cases tab, which classifies a file of new objects and lists the verdicts."""

    classified = Signal()
    adding = Signal(object, object)
    """The file and what it holds, or else the kept cases, to be added to the study."""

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
        self._file: _File | None = None
        self._refusal: tuple[State | None, str] = None, ""
        """A state that cannot judge the kept cases, and why."""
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
        self.add = button("Add to the study", self._add, _ADDING)
        self.clear = button(
            "Clear…",
            self._ask_to_clear,
            "Take these cases out of the study. Their file stays as it is.",
        )
        self.invitation = label(wrap=True)
        self.browser = CaseBrowser(workspace.jobs)
        self.browser.strictness_chosen.connect(
            lambda share: workspace.change(lambda s: s.set_strictness(share), touches_model=False)
        )
        self.browser.chosen.connect(self._select)
        self.browser.detail.inspected.connect(lambda index: workspace.select(objects=(index,)))
        for part in (self.add, self.save):
            self.browser.tools.addWidget(part, 0, Qt.AlignmentFlag.AlignTop)
        self.map = ChartView()
        self.map.setAccessibleName("The new cases on the map")
        self.map.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.browser.detail.sides.addWidget(self.map, 2)
        top = row(self.open, self.folder, self.needed, STRETCH, self.clear)
        layout = column(top, self.invitation, self.browser, STRETCH, margin=12)
        layout.setStretchFactor(self.browser, 1000)
        self.setLayout(layout)
        workspace.study_opened.connect(self._forget)
        workspace.model_changed.connect(self._follow_model)
        workspace.scene_changed.connect(self._show_map)

    def ask_for_file(self) -> None:
        title = "Open new objects, or their dissimilarities to the known ones"
        ask_files(self, title, self._preferences.text("folder"), self._classify_one)

    def classify(self, path: Path, holds: Any = None) -> None:
        self._judge(path, holds)
        self._come_forward()

    def _judge(self, source: Path | KeptCases, holds: Any = None, again: bool = False) -> None:
        """Classify in the background. `again` is for cases that the study already keeps."""
        workspace, study = self._workspace, self._workspace.study
        assert study
        frozen, is_first = study.fork(), self.browser.cases is None

        def work(progress: Progress) -> Listing:
            cases = frozen.classify(source, within(progress, 0, 0.7), holds=holds)
            return listing(cases, within(progress, 0.7, 1))

        def show(listed: Listing) -> None:
            if isinstance(source, Path):
                study.files.spare(source)
                self._file = _File(source, holds, _features(frozen.data))
                self._refusal = None, ""
                # A folder of images has more detail than the copies that are kept.
                self.browser.shown.source = Source(source, {})
                workspace.keep_cases(listed.cases.source)
            self._show(listed)
            if is_first or not again:
                self.browser.table.setFocus()
            if not again:
                self.classified.emit()

        def refused(error: Exception) -> None:
            if again:
                self._refusal = frozen.state, str(error)
            self._follow_model()
            if isinstance(error, DownloadNeeded):
                retry = partial(self._judge, source, holds, again)
                offer_download(self, workspace.jobs, CLASSIFYING, error, retry)
            elif again or not isinstance(source, Path):
                if not isinstance(error, InputError):
                    workspace.jobs.failed.emit(error)
            elif isinstance(error, ChoiceNeeded) and error.option == "holds":
                ask_question(self, error, partial(self.classify, source))
            else:
                workspace.jobs.failed.emit(naming_file(error, source))

        text = f"Opening {source.name}" if isinstance(source, Path) else "Classifying the cases"
        workspace.jobs.start(CLASSIFYING, text, work, show, on_error=refused)

    def _show(self, listed: Listing) -> None:
        self._workspace.show_cases(listed.cases)
        if self._workspace.cases is listed.cases:
            self.browser.show_listing(listed)
        self._follow_model()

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
        assert self._workspace.cases
        write = partial(save_new_cases, self._workspace.cases)
        self._exporter.ask_for_table("Save the results", "new-cases", write)

    def _forget(self) -> None:
        self._file, self._refusal = None, (None, "")
        self.browser.show_listing(None)

    def _ask_to_clear(self) -> None:
        kept = self._workspace.study and self._workspace.study.kept_cases
        assert kept
        ask_buttons(
            self,
            "Clear the new cases",
            f"Take the cases of {quoted(kept.title)} out of the study? Undo does not bring them "
            "back: you would need their file again.",
            {
                "Keep them": (Role.RejectRole, lambda: None),
                "Clear": (Role.DestructiveRole, self._clear),
            },
        )

    def _clear(self) -> None:
        self._workspace.jobs.cancel(CLASSIFYING)
        self._workspace.keep_cases(None)
        self._forget()
        self._follow_model()

    def _add(self) -> None:
        study = self._workspace.study
        assert study and study.kept_cases
        kept = study.kept_cases
        if kept.study_size != len(study.data):
            study.kept_cases = replace(kept, study_size=len(study.data))
        if kept.objects is None and self._file:
            self.adding.emit(self._file.path, self._file.holds)
        else:
            self.adding.emit(kept, None)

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

    def _follow_strictness(self) -> None:
        """Flag the cases anew, also out of sight, since the map shows them too."""
        workspace, cases = self._workspace, self._workspace.cases
        if not (cases and workspace.state) or workspace.jobs.is_running(CLASSIFYING):
            return
        if (share := workspace.state.strictness) != cases.strictness:
            workspace.jobs.start(
                CLASSIFYING,
                "Flagging the cases",
                lambda progress: listing(cases.with_strictness(share), progress),
                self._show,
            )

    def _follow_model(self) -> None:
        self._follow_strictness()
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
        kept, (refusing, why) = workspace.study.kept_cases, self._refusal
        if kept and kept.are_in(workspace.study.data):
            kept = None
        is_refused = refusing is workspace.study.state
        if kept and (is_refused or not usable):
            text = f"The cases of {quoted(kept.title)} are kept, but have no verdict. " + (
                why if usable else text
            )
        elif kept:
            text = f"The study keeps the cases of {quoted(kept.title)}, for the model to classify."
        self.invitation.setText(text)
        self.invitation.setVisible(cases is None)
        self.clear.setVisible(kept is not None)
        self.browser.setVisible(cases is not None)
        self._show_map()
        if kept is None:
            return
        self.add.setEnabled(can_join := bool(kept.objects or self._file))
        self.add.setToolTip(tip(_ADDING if can_join else _NOT_AMONG_THEMSELVES))
        busy = (
            workspace.shows_draft or workspace.is_behind or workspace.jobs.is_running(CLASSIFYING)
        )
        if usable and not (cases or busy or is_refused):
            # Known objects with other columns may need more of the file than was kept.
            file = self._file
            if file and file.features != _features(workspace.study.data) and file.path.exists():
                self._judge(file.path, file.holds, again=True)
            else:
                self._judge(kept, again=True)

    def _invitation(self) -> str:
        assert self._workspace.data
        table = "a table of their dissimilarities to the known objects, which are matched by name"
        raw = "the new objects in the form of the known ones, or " * bool(
            self._workspace.data.recipe
        )
        return f"To classify cases that the model has never seen, open {raw}{table}."
