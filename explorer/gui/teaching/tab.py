"""The Teach tab: its keys, and what each of them does to the study."""

from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np
from PySide6.QtCore import QEvent, QStringListModel, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QPaintEvent, QShowEvent
from PySide6.QtWidgets import (
    QCompleter,
    QGridLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QStackedWidget,
    QWidget,
)

from explorer.charts.words.teaching import ESTIMATE_MEANING, estimate_text, tally
from explorer.core.arrays import Indices
from explorer.core.chart import Mark
from explorer.core.palette import class_styles_of
from explorer.core.wording import shortened
from explorer.gui.objects.thumbnails import Thumbnails
from explorer.gui.plots.layers import mark_icon
from explorer.gui.teaching.views import ROOM_FOR_TICK, Page, QuestionView
from explorer.gui.widgets import STRETCH, button, column, frame, label, native_keys, row, tip
from explorer.gui.workspace import TEACHING, Workspace
from explorer.study.study import Study
from explorer.study.teaching import Question, SuggestedLabels

# The missing letters are commands, or look like a digit.
CLASS_KEYS = "1234567890ABDEFGHIJKMQRTUVWXYZ"
_ACROSS, _MOST_CELLS = 6, 4
# Nobody answers this soon after seeing an object, so such a key was meant for the one before.
_GLANCE_MILLISECONDS = 100
_OWN_STEPS = ("Label ", "Skip ", "Accept ")
_Key, _Held = Qt.Key, Qt.KeyboardModifier
_NAMED_KEYS: dict[int, str] = {
    _Key.Key_Return: "Enter",
    _Key.Key_Enter: "Enter",
    _Key.Key_Space: "Space",
    _Key.Key_Backspace: "Backspace",
}
_SCROLLING: dict[int, int] = {_Key.Key_Up: -1, _Key.Key_Down: 1}
_NO_QUESTION = (
    "No object is left to ask about: each is labelled, accepted, skipped or set aside.\n"
    "Train a classifier (Ctrl+T), or choose File > Export labels.\n"
    "To teach other classes, press Columns… and make the column of classes Metadata."
)


class _NameField(QLineEdit):
    """The field for a class's name. It keeps Enter and Esc to itself."""

    left = Signal()

    def __init__(self) -> None:
        super().__init__(placeholderText="Type the class and press Enter. Esc goes back.")
        self.setAccessibleName("The object’s class")
        self.setToolTip(tip("A name that is not in use starts a new class."))
        self.names = QStringListModel(self)
        completer = QCompleter(self.names, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.setCompleter(completer)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return super().event(event)
        escapes = event.key() == _Key.Key_Escape
        if escapes and event.type() == QEvent.Type.KeyPress:
            self.left.emit()
        elif not escapes:
            super().event(event)
        if escapes or event.type() == QEvent.Type.KeyPress:
            event.accept()
        return True


class TeachTab(QWidget):
    """The tab. It takes every key itself, and does no work while it is out of sight."""

    said = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._paging = self._checking = False
        self._class, self._passed = "", 0
        """Whose page is on show, and how many of its suggestions the pages before it hold."""
        self._refused: dict[int, str] = {}
        """The suggestions that were unticked. Their objects are asked about first."""
        self._found: SuggestedLabels | None = None
        self._shown: object = None
        self.was_seen = False
        self._glance = QTimer(self, singleShot=True, interval=_GLANCE_MILLISECONDS)
        # One more turn of the event loop, for keys that have waited behind some slow painting.
        self._drain = QTimer(self, singleShot=True, interval=1)
        self._glance.timeout.connect(self._drain.start)
        self._drain.timeout.connect(lambda: setattr(self, "was_seen", True))
        self.keys: dict[str, str] = {}
        self.asking, self.page = QuestionView(workspace), Page()
        self.page_title, self.absent = label(role="title", wrap=True), label(wrap=True)
        self.absent.setAlignment(Qt.AlignmentFlag.AlignCenter)
        hint = "Untick the wrong ones: Teach will ask about those. A class’s key turns to its page."
        pages = column(self.page_title, label(hint, "quiet", wrap=True), self.page, spacing=4)
        self._pages, self._stage = frame(pages), QStackedWidget()
        for view in (self.absent, self.asking, self._pages):
            self._stage.addWidget(view)
        self.estimate = label(tooltip=ESTIMATE_MEANING, wrap=True)
        self.tally = label(role="quiet")
        top = row(self.estimate, self.tally, spacing=16)
        top.setStretch(0, 1)
        self.classes = {key: button("", partial(self._choose, key)) for key in CLASS_KEYS}
        self._grid = grid = QGridLayout()
        grid.setSpacing(3)
        for place, each in enumerate(self.classes.values()):
            each.setProperty("role", "key")
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            grid.addWidget(each, *divmod(place, _ACROSS))
            grid.setColumnStretch(place % _ACROSS, 1)
        self.commands = {False: self._asking_commands(), True: self._page_commands()}
        self.field = _NameField()
        self._bars = QStackedWidget()
        self._bars.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for commands in self.commands.values():
            self._bars.addWidget(frame(row(*commands.values(), STRETCH, spacing=3)))
        self._bars.addWidget(self.field)
        layout = column(top, self._stage, grid, self._bars, margin=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        for part in self.findChildren(QWidget):
            if part is not self.field:
                part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Teach")
        self.field.returnPressed.connect(lambda: self._answer(self.field.text()))
        self.field.left.connect(self._stop_typing)
        self.page.resized.connect(self._refresh)
        workspace.study_opened.connect(self._start_afresh)
        workspace.model_changed.connect(self._refresh)
        workspace.suggestions_changed.connect(self._refresh)
        workspace.scene_changed.connect(self._follow_map)
        workspace.jobs.stopped.connect(lambda lane: self._refresh() if lane == TEACHING else None)

    def _asking_commands(self) -> dict[str, QPushButton]:
        commands = _buttons(
            ("Enter", "Accept", self._agree, "The suggested class becomes your own label."),
            ("N", "New class", self._start_typing, "Type a class, new or old."),
            ("S", "Skip", self._skip, "Ask no more about this object."),
            ("Backspace", "Take back", self._take_back, "Undo the last answer."),
            ("C", "Checks only", self._toggle_checks, ESTIMATE_MEANING),
            ("P", "Pages", self._toggle_pages, "Accept many suggestions at once."),
            ("L", "Listen", self.asking.large.play.click, "Play the recording."),
        )
        commands["C"].setCheckable(True)
        return commands

    def _page_commands(self) -> dict[str, QPushButton]:
        apart = "Accepted suggestions stay apart from your labels, and never count as truth."
        everything = f"Accept those of all pages, except the unticked. {apart}"
        return _buttons(
            ("Enter", "Accept page", self._accept_page, apart),
            ("Space", "Untick", self.page.toggle, "The arrow keys move; a click does both."),
            ("L", "Look", self._look, "Open the object in full."),
            ("S", "Skip page", self._skip_page, "Go on without accepting."),
            ("Shift+Enter", "Accept all", partial(self._accept_page, True), everything),
            ("Backspace", "Take back", self._take_back, "Undo the last step."),
            ("P", "Questions", self._toggle_pages, "Go back to single objects."),
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._shown = None
        self._workspace.start_suggesting()
        self._refresh()
        self.setFocus()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (self.was_seen or self._glance.isActive() or self._drain.isActive()):
            self._glance.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = _NAMED_KEYS.get(event.key(), event.text().upper())
        if key == "Enter" and event.modifiers() & _Held.ShiftModifier:
            key = "Shift+Enter"
        target = (self.classes | self.commands[self._paging]).get(key)
        if event.modifiers() & (_Held.ControlModifier | _Held.AltModifier | _Held.MetaModifier):
            event.ignore()
        elif target:
            if target.isVisible() and not event.isAutoRepeat():
                target.click()
        elif self._paging:
            event.setAccepted(self.page.highlighter.eventFilter(self.page, event))
        elif way := _SCROLLING.get(event.key()):
            large = self.asking.large
            for view in (large.text, large.values, large.metadata):
                bar = view.verticalScrollBar()
                bar.setValue(bar.value() + way * max(1, bar.pageStep() // 2))
        elif key != "Space":
            event.ignore()

    def _start_afresh(self) -> None:
        self._paging = self._checking = False
        self.keys, self._refused, self._class, self._shown = {}, {}, "", None
        self.page.unticked.clear()
        if self.isVisible():
            self._workspace.start_suggesting()
        self._refresh()

    def _follow_map(self) -> None:
        scene = self._workspace.scene
        # New data bring a new question, which draws the map itself.
        if self.asking.isVisible() and scene and scene.suggested is self._found:
            self.asking.show_map()

    def _refresh(self) -> None:
        workspace = self._workspace
        study, data = workspace.study, workspace.data
        self._found = found = workspace.suggested if self.isVisible() else None
        if study is None or data is None or found is None or workspace.is_behind:
            self._show_absence()
            return
        self._refused = {
            index: name
            for index, name in self._refused.items()
            if index < len(data)
            and found.pending[index]
            and found.names[found.codes[index]] == name
        }
        self._paging &= bool(found.pending.any())
        self._show_classes(found)
        self.estimate.setText(estimate_text(study.running_estimate()))
        self.tally.setText(tally(found))
        question = None if self._paging else self._next_question(study, found)
        self.absent.setText(native_keys(_NO_QUESTION))
        self._stage.setCurrentWidget(
            self._pages if self._paging else self.asking if question else self.absent
        )
        self.asking.ask(question, question is not None and question.object in self._refused)
        self._offer_commands(question, found)
        self._note_shown(self._show_page(found) if self._paging else question)

    def _show_absence(self) -> None:
        self.asking.ask(None)
        self.page.show_objects(np.empty(0, np.intp), (), Thumbnails(), lambda index: ())
        coming = self._workspace.jobs.is_running(TEACHING) or self._workspace.is_behind
        self.absent.setText(
            "Getting ready…" if coming else "Stopped. Open this tab again to go on."
        )
        self._stage.setCurrentWidget(self.absent)
        for part in (self.estimate, self.tally):
            part.clear()
        for each in (self._bars, *self.classes.values()):
            each.hide()
        self._note_shown(None)

    def _note_shown(self, shown: object) -> None:
        """Take no answer for something new until it has been painted and could be seen."""
        if shown is None or shown != self._shown:
            self._shown, self.was_seen = shown, False
            self._glance.stop()
            self._drain.stop()
            self._stop_typing()
            self.update()

    def _next_question(self, study: Study, found: SuggestedLabels) -> Question | None:
        question = study.next_question(self._checking or None)
        if not (question and question.is_check):
            for index in np.setdiff1d([*self._refused], study.state.edits.taught.skipped).tolist():
                return Question(index, False, "", float(found.strength[index]))
        return question

    def _show_classes(self, found: SuggestedLabels) -> None:
        """Give each class a key, which it keeps while other classes come and go."""
        assert self._workspace.data
        # It would be a trap if the key 2 gave the class "1".
        own = {name.upper(): name for name in found.names if name.upper() in self.classes}
        kept = set(found.names) - set(own.values())
        self.keys = {key: name for key, name in self.keys.items() if name in kept} | own
        free = (key for key in CLASS_KEYS if key not in self.keys)
        keyed = set(self.keys.values())
        self.keys |= dict(zip(free, (n for n in found.names if n not in keyed), strict=False))
        styles = class_styles_of(found.names, self._workspace.data.class_styles)
        for place, key in enumerate(sorted(CLASS_KEYS, key=lambda key: key not in self.keys)):
            self._grid.removeWidget(each := self.classes[key])
            self._grid.addWidget(each, *divmod(place, _ACROSS))
            each.setVisible(key in self.keys)
            if name := self.keys.get(key):
                each.setIcon(mark_icon(Mark(*styles[found.names.index(name)], 12), 16))
                room = max(self.width() // _ACROSS - 56, 30)
                text = each.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, room)
                each.setText(f"[{key}] {text}".replace("&", "&&"))
                each.setToolTip(tip(name))

    def _offer_commands(self, question: Question | None, found: SuggestedLabels) -> None:
        study, asking = self._workspace.study, self.commands[False]
        assert study
        asking["Enter"].setEnabled(bool(question and question.suggested and not question.is_check))
        for each in (asking["N"], asking["S"]):
            each.setEnabled(question is not None)
        for each in self.classes.values():
            each.setEnabled(self._paging or question is not None)
        others = len(found.names) > len(self.keys)
        asking["N"].setText("[N] Other or new class" if others else "[N] New class")
        asking["C"].setChecked(self._checking)
        asking["C"].setEnabled(bool((found.pending | found.accepted).any()))
        asking["P"].setEnabled(bool(found.pending.any()))
        asking["L"].setVisible(question is not None and not self.asking.large.play.isHidden())
        for commands in self.commands.values():
            commands["Backspace"].setEnabled((study.history.undoable or "").startswith(_OWN_STEPS))
        self._bars.show()

    def _open_suggestions(self, found: SuggestedLabels, name: str) -> Indices:
        objects = found.of_class(name)
        return objects[~np.isin(objects, [*self._refused])]

    def _show_page(self, found: SuggestedLabels) -> object:
        """Show the page that is due: of this class while it has any, and then of the next."""
        workspace, page = self._workspace, self.page
        data = workspace.data
        assert data
        first = found.names.index(self._class) if self._class in found.names else 0
        for turn in range(len(found.names) + 1):
            name = found.names[(first + turn) % len(found.names)]
            if turn or name != self._class:
                self._class, self._passed = name, 0
            if len(objects := self._open_suggestions(found, name)) > self._passed:
                break

        def captions(index: int) -> tuple[str, str]:
            # Metadata could sway the user, so it only stands in for a missing picture.
            columns = islice(data.metadata.values(), 0 if workspace.painter else _MOST_CELLS)
            said = ", ".join(filter(None, (cells[index] for cells in columns)))
            lines = data.names[index], shortened(said)
            return (lines[0], ROOM_FOR_TICK + lines[1]) if said else ("", ROOM_FOR_TICK + lines[0])

        # The pictures' kind decides how many have room.
        page.show_objects(page.highlighter.objects, (), workspace.thumbnails, captions)
        shown = objects[self._passed : self._passed + page.capacity]
        page.show_objects(shown, (), workspace.thumbnails, captions)
        page.highlighter.current = max(page.highlighter.current, 0) if len(shown) else -1
        span = f"{self._passed + 1:,} to {self._passed + len(shown):,} of {len(objects):,}"
        title = f"Suggested as {shortened(name, 60)}: {span}, the clearest first"
        self.page_title.setText(title if len(shown) else "Only unticked suggestions are left")
        return name, shown.tolist()

    def _step(self, edit: Callable[[Study], object]) -> None:
        workspace = self._workspace
        if not self.was_seen or workspace.is_behind:
            self.said.emit("That key came before there was time to look, so it was not used.")
        elif workspace.change(edit) and workspace.study:
            self.said.emit(f"Last step: {workspace.study.history.undoable}")

    def _answer(self, name: str) -> None:
        if question := self.asking.question:
            self._step(lambda study: study.answer(question, name))

    def _agree(self) -> None:
        if question := self.asking.question:
            self._answer(question.suggested)

    def _skip(self) -> None:
        if question := self.asking.question:
            self._step(lambda study: study.skip(question.object))

    def _choose(self, key: str) -> None:
        if self._paging:
            self._turn(self.keys[key], 0)
        else:
            self._answer(self.keys[key])

    def _take_back(self) -> None:
        workspace = self._workspace
        step = workspace.study and workspace.study.history.undoable
        if not workspace.is_behind and workspace.change(Study.undo):
            self.said.emit(f"Taken back: {step}")

    def _start_typing(self) -> None:
        self.field.names.setStringList(list(self._found.names if self._found else ()))
        self._bars.setCurrentWidget(self.field)
        self.field.setFocus()

    def _stop_typing(self) -> None:
        if self._bars.currentWidget() is self.field and self.isVisible():
            self.setFocus()
        self.field.clear()
        self._bars.setCurrentIndex(int(self._paging))

    def _toggle_checks(self) -> None:
        self._checking = not self._checking
        self._refresh()

    def _toggle_pages(self) -> None:
        self._paging = not self._paging
        self._turn(self._class, 0)

    def _skip_page(self) -> None:
        self._turn(self._class, self._passed + len(self.page.ticked))

    def _turn(self, name: str, passed: int) -> None:
        self._note_unticked()
        self._class, self._passed = name, passed
        self._refresh()

    def _note_unticked(self) -> None:
        self._refused |= dict.fromkeys(self.page.unticked, self._class)
        self.page.unticked.clear()

    def _accept_page(self, everything: bool = False) -> None:
        def accept(study: Study) -> None:
            chosen = self.page.ticked
            self._note_unticked()
            if everything:
                pending = np.flatnonzero(study.label_suggestions().pending)
                chosen = np.setdiff1d(pending, [*self._refused]).astype(np.intp)
            if len(chosen):
                study.accept_suggestions(chosen)

        self._step(accept)

    def _look(self) -> None:
        rows = self.page.highlighter
        self._workspace.open_in_full(rows.objects, max(rows.current, 0))


def _buttons(*commands: tuple[str, str, Callable[[], object], str]) -> dict[str, QPushButton]:
    return {key: button(f"[{key}] {text}", run, why, "key") for key, text, run, why in commands}
