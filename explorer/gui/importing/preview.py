"""What was understood of a file, for the user to confirm or correct before it opens."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QWidget

from explorer.core.errors import InputError
from explorer.core.wording import shortened
from explorer.data.changed_roles import checked_roles
from explorer.data.choices import ChoiceNeeded
from explorer.data.corrections import ROLE_OPTIONS, with_answer, with_option, with_role
from explorer.data.found import ROLES, Role
from explorer.data.importing import Importer, ImportOptions
from explorer.data.objects import is_table
from explorer.data.recipe import Recipe
from explorer.data.recipes.measuring import recipe_for
from explorer.data.understanding import Understanding
from explorer.gui.dialogs import answer_buttons, fill_most_of
from explorer.gui.importing.measure import RecipeEditor, SlowNotice
from explorer.gui.importing.reading import (
    NO_CLASSES,
    OWN,
    OWN_CUTS,
    ReadingForm,
    ask_for_cuts,
    ask_reader,
)
from explorer.gui.importing.role_table import RoleTable
from explorer.gui.jobs import Jobs
from explorer.gui.widgets import STRETCH, Choice, column, frame, label, row, scrolling
from explorer.gui.workspace import OPENING

_DETAILS = f"{OPENING} details"
Change = Callable[[ImportOptions, Understanding], ImportOptions]


class ImportPreview(QDialog):
    """Each change is tried in turn, and one that is refused leaves all the others standing."""

    confirmed = Signal(object, object, object, object)
    """The options, their understanding, the recipe if any, and the landmarks."""

    def __init__(self, parent: QWidget, jobs: Jobs, importer: Importer, folder: str) -> None:
        super().__init__(parent)
        self._jobs, self._importer, self._folder = jobs, importer, folder
        self._waiting: deque[Change] = deque()
        self._is_reading = False
        self._options = ImportOptions()
        self._understood: Understanding | None = None
        self.editor: RecipeEditor | None = None
        self.setWindowTitle(f"Open {importer.path.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.summary = label(role="title", wrap=True)
        self.question = label(wrap=True)
        self.answer = Choice({}, "The file can be opened once this is answered.", self._answer)
        self.answer.setAccessibleName("Your answer")
        asking = row(self.question, self.answer, margin=7, spacing=12)
        asking.setStretch(0, 1)
        asking.setStretch(1, 1)
        self._asking = frame(asking, "problem")
        self.table = RoleTable()
        self.table.assigned.connect(self._give_role)
        self.reading = ReadingForm(folder)
        self.reading.changed.connect(self._set)
        self.reading.mistyped.connect(self.show_problem)
        self.notes = label(role="quiet", wrap=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.problem = label(role="problem", wrap=True)
        self.slow = SlowNotice()
        self.status = label(role="quiet")
        self.buttons, self.confirm = answer_buttons(self, "Open")
        self._recipe_slot = column()
        settings = row(
            column(self.reading, STRETCH),
            column(self._recipe_slot, self.notes, STRETCH, spacing=10),
            spacing=24,
        )
        settings.setStretch(0, 1)
        settings.setStretch(1, 1)
        lower = scrolling(frame(settings))
        page = column(
            *(self.summary, self._asking, self.table, lower, self.slow, self.problem),
            row(self.status, self.buttons),
            margin=14,
            spacing=10,
        )
        page.setStretchFactor(self.table, 3)
        page.setStretchFactor(lower, 2)
        lower.setMinimumHeight(17 * self.fontMetrics().height())
        self.setLayout(page)
        fill_most_of(self, parent)
        self.finished.connect(lambda: jobs.cancel(OPENING))

    def start(
        self, options: ImportOptions, understood: Understanding, recipe: Recipe | None = None
    ) -> None:
        """Open with a first reading, and with the measure that was chosen for it, if any."""
        self._show(options, understood, recipe)
        self.open()
        self.table.view.setFocus()

    def show_problem(self, text: str) -> None:
        self.problem.setText(text)
        self.problem.setVisible(bool(text))

    def accept(self) -> None:
        if not self.reading.commit():
            return
        try:
            recipe = self.editor.recipe() if self.editor else None
        except InputError as error:
            self.show_problem(str(error))
            return
        landmarks = self.editor.pairs.choice.value if self.editor else "auto"
        super().accept()
        self.confirmed.emit(self._options, self._understood, recipe, landmarks)

    def _set(self, option: str, value: Any) -> None:
        self._ask(partial(with_option, option=option, value=value))

    def _give_role(self, titles: Sequence[str], role: Role) -> None:
        self._ask(partial(with_role, titles=titles, role=role))

    def _answer(self, choice: str | None) -> None:
        assert self._understood
        if choice is None or (question := self._understood.question) is None:
            return
        if (question.option, choice) == ("ranges", OWN):
            self.answer.show_value(None)  # The user may type nothing.
            ask_for_cuts(self, self._answer)
        else:
            self._ask(partial(with_answer, question=question, choice=choice))

    def _ask(self, change: Change) -> None:
        self._waiting.append(change)
        self.show_problem("")
        self._read_on()

    def _read_on(self) -> None:
        """Try the next change. An importer serves one reading at a time."""
        assert self._understood
        if self._waiting and not self._is_reading:
            importer, options = (
                self._importer,
                self._waiting.popleft()(self._options, self._understood),
            )
            self._is_reading = True
            self._jobs.start(
                OPENING,
                "Reading",
                partial(importer.understand, options),
                partial(self._show, options),
                on_error=partial(self._refused, options),
            )
        self.confirm.setEnabled(not self._is_reading and self._understood.question is None)
        self.status.setText(
            "Reading…" if self._is_reading else f"Format: {self._understood.format}"
        )

    def _refused(self, tried: ImportOptions, error: Exception) -> None:
        assert self._understood
        self._show(self._options, self._understood)
        if isinstance(error, ChoiceNeeded):
            question = error

            def retry(choice: str) -> None:
                self._ask(lambda _, understood: with_answer(tried, understood, question, choice))

            ask_reader(self, question, retry)
        elif isinstance(error, InputError):
            self.show_problem(f"The file cannot be read that way, so nothing was changed. {error}")
        else:
            self.show_problem(
                f"Something went wrong ({type(error).__name__}). Nothing was changed."
            )
            self._jobs.failed.emit(error)

    def _show(
        self, options: ImportOptions, understood: Understanding, recipe: Recipe | None = None
    ) -> None:
        before, self._options, self._understood = self._understood, options, understood
        self._is_reading = False
        if before is None:
            self.show_problem("")
        if before is None or before.objects is not understood.objects:
            self._show_recipe(understood, recipe)
        self._show_summary()
        self._show_table(understood, before)
        self._show_question(understood.question)
        self.reading.show_reading(understood, options)
        self.notes.setText("\n".join(understood.notes))
        show_details = partial(self.reading.show_details, understood)
        self._jobs.start(_DETAILS, "", understood.details, show_details, quiet=True)
        self._read_on()

    def _show_summary(self) -> None:
        assert self._understood
        self.summary.setText(self._understood.summary(self.editor.outline if self.editor else None))

    def _show_table(self, understood: Understanding, before: Understanding | None) -> None:
        name, labels = self._importer.path.name, self._options.labels
        grids = {name if understood.grid.roles else f"A corner of {name}": understood.grid}
        if understood.label_grid.titles:
            sheet = f"Sample sheet: {Path(labels).name}" if labels else "Metadata"
            grids[sheet] = understood.label_grid
        objects = understood.objects
        has_columns = bool(understood.grid.roles) or (objects is not None and is_table(objects))
        self.table.show_grids(grids, [role for role in ROLES if has_columns or role != "compare"])
        # The view stays where the user is working, unless something new needs their eye.
        if (title := _in_question(understood)) != (before and _in_question(before)) and title:
            self.table.reveal(title)
        elif before and before.label_column != understood.label_column:
            self.table.reveal(understood.label_column)

    def _show_question(self, question: ChoiceNeeded | None) -> None:
        self._asking.setVisible(question is not None)
        if question is None:
            return
        answers = dict(question.choices)
        if question.option in ROLE_OPTIONS:
            answers = {
                key: f"{shortened(key, 40)} ({text})" for key, text in answers.items() if key
            }
            answers = (NO_CLASSES if question.option == "label_column" else {"": "None"}) | answers
        elif question.option == "ranges":
            answers |= OWN_CUTS
        self.question.setText(question.question)
        self.answer.offer({None: "Choose…"} | answers)
        self.answer.explain(answers)

    def _show_recipe(self, understood: Understanding, recipe: Recipe | None) -> None:
        objects, old = understood.objects, self.editor
        self.editor = None
        if objects:
            usual = recipe_for(objects)
            recipe = recipe or (old.chosen_for(objects) if old else None) or usual
            self.editor = RecipeEditor(self._jobs, objects, recipe, self._folder, usual)
            self.editor.changed.connect(self._show_summary)
            self._recipe_slot.addWidget(self.editor)
        self.slow.watch(self.editor)
        if old:
            old.hide()
            old.deleteLater()


def _in_question(understood: Understanding) -> str:
    """The first column that an open question is about, if any."""
    question = understood.question
    if question is None or question.option not in ("columns", *ROLE_OPTIONS):
        return ""
    first = next(iter(question.choices))
    return next(iter(checked_roles(first))) if question.option == "columns" else first
