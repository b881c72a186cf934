"""Export the model, and Save a copy for sharing. Each first lists what will leave the computer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QProgressBar, QWidget

from explorer.charts.words.handover import copy_lines, model_lines, offer_sentence
from explorer.core.errors import InputError
from explorer.core.progress import Progress, within
from explorer.core.wording import time_left
from explorer.gui.dialogs import answer_buttons
from explorer.gui.exporter import Exporter, Write
from explorer.gui.widgets import STRETCH, column, frame, heading, label, scrolling, tick
from explorer.gui.workspace import Workspace
from explorer.study.document import Draft
from explorer.study.handing_over import SmallerModel
from explorer.study.study import Study

_PACKING = "pack"
_STEPS = 200
_SMALLER = (
    "Such a model rests on a few real objects for each prototype, and only those leave. Tick the "
    "box to train one and see its accuracy before you decide."
)


@dataclass(frozen=True)
class _Parcel:
    """A file that is ready to be written, and what it holds."""

    lines: Sequence[str]
    write: Write
    written: Callable[[], object] = lambda: None


class _Disclosure(QDialog):
    """Some choices above a list of what the file holds. Only what is listed can be written."""

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        exporter: Exporter,
        title: str,
        what: str,
        formats: Mapping[str, str],
    ) -> None:
        super().__init__(window)
        assert workspace.study
        self._workspace, self._study = workspace, workspace.study
        self._frozen = workspace.study.fork()
        self._parcel: _Parcel | None = None
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.contents, self.problem = label(wrap=True), label(role="problem", wrap=True)
        self._bar = QProgressBar(maximum=_STEPS, textVisible=False)
        page = column(self.problem, self.contents, self._bar, STRETCH, margin=10)
        self._page = scrolling(frame(page, "paper"))
        self._page.setAccessibleName("What will leave this computer")
        self._buttons, self.confirm = answer_buttons(self, f"{title.split()[0]}…")

        def ask_where() -> None:
            parcel = self._parcel
            assert parcel
            exporter.ask(title, what, formats, parcel.write, self, self.accept, parcel.written)

        # The dialog stays until a file is chosen, so that cancelling there loses no choice.
        self._buttons.accepted.disconnect()
        self._buttons.accepted.connect(ask_where)
        workspace.jobs.changed.connect(self._show_progress)
        self.finished.connect(lambda: workspace.jobs.cancel(_PACKING))
        self.resize(700, 620)

    def _lay_out(self, purpose: str, *choices: QWidget) -> None:
        listed = heading("What will leave this computer"), self._page, self._buttons
        layout = column(label(purpose, wrap=True), *choices, *listed, margin=14, spacing=8)
        layout.setStretchFactor(self._page, 1)
        self.setLayout(layout)
        stops = [part for part in choices if part.focusPolicy() & Qt.FocusPolicy.TabFocus]
        for one, other in pairwise([*stops, self._page, *self._buttons.buttons()]):
            self.setTabOrder(one, other)

    def _pack(self, work: Callable[[Progress], _Parcel], then: Callable[[], object]) -> None:
        def show(parcel: _Parcel) -> None:
            self._parcel = parcel
            self.contents.setText("\n\n".join(parcel.lines))
            self.confirm.setEnabled(True)
            then()

        def refused(error: Exception) -> None:
            self.contents.clear()
            if isinstance(error, InputError):
                self.problem.setText(str(error))
                self.problem.show()
                then()
            else:
                self._workspace.jobs.failed.emit(error)
                self.reject()

        self.problem.hide()
        self.confirm.setEnabled(False)
        self._workspace.jobs.start(_PACKING, "Getting ready", work, show, on_error=refused)

    def _show_progress(self) -> None:
        running = self._workspace.jobs.newest(_PACKING)
        self._bar.setVisible(running is not None)
        if running:
            step, elapsed = running
            self._bar.setValue(round(step.fraction * _STEPS))
            self.contents.setText(f"{step.text}… {time_left(step.fraction, elapsed)}")


class ModelDialog(_Disclosure):
    """Exports the current model, or a model of deciding cases in its place."""

    def __init__(self, window: QWidget, workspace: Workspace, exporter: Exporter) -> None:
        formats = {"model": "Prototype Explorer model"}
        super().__init__(window, workspace, exporter, "Export the model", "", formats)
        trained = self._frozen.state.trained
        assert trained
        self._offer: SmallerModel | None = None
        self.numbers = tick(
            "Replace the objects’ names by &numbers",
            "Each gets its number in this study, counted from 1, so that only you can look it up.",
        )
        self.smaller = tick("Export a model of &deciding cases instead", _SMALLER)
        self.comparison = label(_SMALLER, "quiet", wrap=True)
        self.comparison.setIndent(22)
        self._lay_out(
            "A colleague can open this file and classify new cases, without your study. The "
            f"model: {trained.summary}",
            *(self.numbers, self.smaller, self.comparison),
        )
        for part in (self.smaller, self.comparison):
            part.setVisible(self._frozen.has_smaller_model)
        for box in (self.numbers, self.smaller):
            box.toggled.connect(self._choose)
        self._choose()

    def _choose(self) -> None:
        numbers, smaller, frozen = self.numbers.isChecked(), self.smaller.isChecked(), self._frozen

        def work(progress: Progress) -> _Parcel:
            if smaller and self._offer is None:
                self._offer = frozen.smaller_model(within(progress, 0, 0.8))
                if self._offer is None:
                    raise InputError("A model of deciding cases would need no fewer objects.")
                progress = within(progress, 0.8, 1)
            draft = self._offer.draft if smaller and self._offer else None
            packed = frozen.pack_model(numbers, progress, draft)
            write = partial(self._study.save_model, packed, overwrite=True)
            keep = partial(_keep, self._workspace, self._study, draft)
            return _Parcel(model_lines(packed), write, keep)

        self._pack(work, self._compare)

    def _compare(self) -> None:
        if self._offer:
            self.comparison.setText(offer_sentence(self._offer))
            self.comparison.setProperty("role", "")
            self.comparison.style().polish(self.comparison)


def _keep(workspace: Workspace, study: Study, draft: Draft | None) -> None:
    """Add an exported model to its study, or the sender could never look at what was sent."""
    if draft and workspace.study is study and workspace.change(lambda s: s.add_model(draft)):
        workspace.noted.emit(
            "The exported model of deciding cases is now on show. The earlier one is under Models."
        )


class CopyDialog(_Disclosure):
    """Saves a copy of the study without its history, excluded objects and chosen columns."""

    def __init__(self, window: QWidget, workspace: Workspace, exporter: Exporter) -> None:
        title, formats = "Save a copy for sharing", {"study": "Prototype Explorer study"}
        super().__init__(window, workspace, exporter, title, "shared", formats)
        self._titles = self._frozen.droppable_columns()
        self.columns = QListWidget()
        self.columns.setAccessibleName("Columns to keep")
        for text in self._titles:
            QListWidgetItem(text, self.columns).setCheckState(Qt.CheckState.Unchecked)
        self.columns.setCurrentRow(0)
        self.columns.setFixedHeight(min(len(self._titles), 6) * self.columns.sizeHintForRow(0) + 6)
        self.every = tick("Keep &all columns", "Tick or untick them all.")
        choices = (heading("Tick the columns to keep"), self.columns, self.every)
        self._lay_out(
            "The copy has no history, no excluded objects and no columns that you leave unticked. "
            "Your own study stays as it is.",
            *choices * bool(self._titles),
        )
        self.every.clicked.connect(self._tick_all)
        self.columns.itemChanged.connect(self._choose)
        self._choose()

    def _tick_all(self, kept: bool) -> None:
        with QSignalBlocker(self.columns):
            for at in range(len(self._titles)):
                state = Qt.CheckState.Checked if kept else Qt.CheckState.Unchecked
                self.columns.item(at).setCheckState(state)
        self._choose()

    def _choose(self) -> None:
        states = (self.columns.item(at).checkState() for at in range(len(self._titles)))
        pairs = zip(self._titles, states, strict=True)
        dropped = [title for title, state in pairs if state != Qt.CheckState.Checked]
        self.every.setChecked(not dropped)

        def work(progress: Progress) -> _Parcel:
            copy = self._frozen.shared_copy(dropped, progress)
            write = partial(self._study.save_copy, copy=copy, overwrite=True)
            return _Parcel(copy_lines(copy), write)

        self._pack(work, lambda: None)
