"""What was understood of a file, for the user to confirm or correct before it opens."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from explorer.core.errors import InputError
from explorer.core.wording import counted, shortened
from explorer.data.choices import ChoiceNeeded
from explorer.data.importing import CONTENT_TITLES, Importer, ImportOptions, Understanding
from explorer.data.kinds import kind_of
from explorer.data.ranges import UNCUT
from explorer.data.recipes.measuring import recipe_for
from explorer.gui.dialogs import ChoiceDialog, TextDialog, answer_buttons, ask_files
from explorer.gui.importing.measure import RecipeEditor
from explorer.gui.jobs import Jobs
from explorer.gui.widgets import (
    STRETCH,
    Choice,
    button,
    column,
    form,
    frame,
    label,
    row,
    scrolling,
    tip,
)
from explorer.gui.workspace import OPENING

OWN = "own"
OWN_CUTS = {OWN: "Cut at values that I type…"}
_KINDS = {
    "distance": "Distances: larger is more different",
    "similarity": "Similarities: larger is more alike",
}
_UNANSWERED = {None: "Choose…"}
_WITH_A_ROW = ("content", "kind", "label_column", "ranges", "group_column")


def ask_for_ranges(
    parent: QWidget, question: ChoiceNeeded, answer: Callable[[str], object]
) -> None:
    """`answer` gets a value for the option `ranges`."""

    def chosen(value: str) -> None:
        if value == OWN:
            ask_for_cuts(parent, answer)
        else:
            answer(value)

    ChoiceDialog(parent, question.question, question.choices | OWN_CUTS, chosen).open()


def ask_for_cuts(parent: QWidget, answer: Callable[[str], object]) -> None:
    def typed(text: str) -> None:
        cuts = (word.strip(",;").replace(",", ".") for word in text.replace(";", " ").split())
        answer(f"at={','.join(cuts)}")

    question = "Type the value at which each next range starts, with spaces between: 18.5 25 30"
    TextDialog(parent, question, (), typed).open()


class ImportPreview(QDialog):
    confirmed = Signal(object, object)
    """The options, and the long work that makes the dataset; it takes a progress."""

    def __init__(
        self, parent: QWidget, jobs: Jobs, importer: Importer, options: ImportOptions, folder: str
    ) -> None:
        super().__init__(parent)
        self._jobs, self._importer, self._options, self._folder = jobs, importer, options, folder
        self._understood: Understanding | None = None
        self._accepted_options = options
        self._remedy_option = ""
        self.editor: RecipeEditor | None = None
        self.setWindowTitle(f"Open {importer.path.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.summary = label(role="title", wrap=True)
        self.corner = QTableWidget()
        self.corner.setAccessibleName("A corner of the table")
        self.corner.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.corner.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.corner.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.corner.verticalHeader().hide()
        self.corner.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.corner.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.content = self._choice("content", "What the file holds; it decides the measure.")
        self.kind = self._choice("kind", "Similarities are turned into dissimilarities.")
        self.swap = QCheckBox("The objects are in the columns")
        self.swap.setToolTip(tip("Swap rows and columns."))
        self.swap.clicked.connect(lambda on: self._ask(transpose=on))
        self.labels = button("", self._ask_for_labels, "A table of names and classes.")
        self.labels.setAutoDefault(False)
        self.label_column = Choice(
            {},
            "The column that holds the classes.",
            lambda title: self._ask(label_column=title, ranges=None),
        )
        self.ranges = Choice(
            {},
            "A measurement, such as age or pH, makes classes once it is cut into ranges.",
            self._cut,
        )
        self.group_column = self._choice(
            "group_column",
            "If several objects come from one specimen, patient or site, the column that says "
            "which. They are then kept together in every test, or scores would be too high.",
        )
        self.remedy = Choice({}, "", self._answer)
        self._form = form(
            {
                "Holds": self.content,
                "Values": self.kind,
                "Layout": self.swap,
                "Label table": self.labels,
                "Classes": self.label_column,
                "Ranges": self.ranges,
                "Replicates": self.group_column,
                "Remedy": self.remedy,
            }
        )
        self._recipe_slot = column()
        self.notes = label(role="quiet", wrap=True)
        self.problem = label(role="problem", wrap=True)
        self.buttons, self.confirm = answer_buttons(self, "Open")
        settings = row(column(self._form, STRETCH), column(self._recipe_slot, STRETCH), spacing=18)
        self._settings = settings
        body = scrolling(frame(column(self.corner, settings, self.notes, STRETCH, spacing=10)))
        self.setLayout(
            column(self.summary, body, self.problem, self.buttons, margin=14, spacing=10)
        )
        self.resize(960, 560)
        self.rejected.connect(lambda: jobs.cancel(OPENING))

    def show_understanding(self, understood: Understanding) -> None:
        before, self._understood = self._understood, understood
        self._accepted_options = self._options
        size, objects = counted(understood.size, "object"), understood.objects
        if objects and objects.features:
            size += f" with {counted(len(objects.features), kind_of(objects).column_noun)}"
        self.summary.setText(f"{size} ({understood.format})")
        self.notes.setText("\n".join(understood.notes))
        self._show_corner(understood)
        self._show_choices(understood)
        if before is None or before.objects is not understood.objects:
            self._show_recipe(understood)
        self._show_problem(understood.question.question if understood.question else "")
        self.confirm.setEnabled(understood.question is None)

    def accept(self) -> None:
        try:
            recipe = self.editor.recipe() if self.editor else None
        except InputError as error:
            self._show_problem(str(error))
            return
        assert self._understood
        landmarks: Any = self.editor.pairs.choice.value if self.editor else "auto"
        self.confirmed.emit(
            self._options, partial(self._understood.finish, recipe, landmarks=landmarks)
        )
        super().accept()

    def _choice(self, option: str, explanation: str) -> Choice:
        return Choice({}, explanation, lambda value: self._ask(**{option: value}))

    def _ask_for_labels(self) -> None:
        def use(paths: list[Path]) -> None:
            self._ask(labels=paths[0], label_column=None, ranges=None, group_column=None)

        ask_files(self, "Open a table of names and classes", self._folder, use)

    def _cut(self, cutting: str | None) -> None:
        if cutting != OWN:
            self._ask(ranges=cutting)
            return
        assert self._understood
        self._show_ranges(self._understood)  # In case the user types nothing.
        ask_for_cuts(self, self._cut)

    def _answer(self, value: str | None) -> None:
        self._ask(**{self._remedy_option: value})

    def _ask(self, **changes: Any) -> None:
        importer, options = self._importer, replace(self._options, **changes)
        self._options = options
        self.confirm.setEnabled(False)
        self._jobs.start(
            OPENING,
            "Reading",
            lambda progress: importer.understand(options, progress),
            self.show_understanding,
            on_error=self._refused,
        )

    def _refused(self, error: Exception) -> None:
        assert self._understood
        self._options = self._accepted_options
        self.show_understanding(self._understood)
        if isinstance(error, InputError):
            self._show_problem(f"The file cannot be read that way, so nothing was changed. {error}")
        else:
            self._jobs.failed.emit(error)

    def _show_problem(self, text: str) -> None:
        self.problem.setText(text)
        self.problem.setVisible(bool(text))

    def _show_corner(self, understood: Understanding) -> None:
        self.corner.setVisible(bool(understood.corner))
        header, *rows = understood.corner or [[]]
        self.corner.clear()
        self.corner.setRowCount(len(rows))
        self.corner.setColumnCount(len(header))
        self.corner.setHorizontalHeaderLabels([shortened(text, 18) for text in header])
        for down, cells in enumerate(rows):
            for across, text in enumerate(cells):
                longest = max(18, 100 // len(cells))
                self.corner.setItem(down, across, QTableWidgetItem(shortened(text, longest)))
        line = self.fontMetrics().height() + 6
        self.corner.verticalHeader().setMinimumSectionSize(1)
        self.corner.verticalHeader().setDefaultSectionSize(line)
        self.corner.setFixedHeight(
            len(rows) * line + self.corner.horizontalHeader().sizeHint().height() + 4
        )

    def _show_choices(self, understood: Understanding) -> None:
        question = understood.question
        asked = question.option if question else None
        counts = {title: text.partition(":")[0] for title, text in understood.columns.items()}
        classes = {"": "None"} | {key: f"{shortened(key)} ({n})" for key, n in counts.items()}
        groups = {"": "None"} | {
            key: f"{shortened(key)} ({n.replace('classes', 'groups')})" for key, n in counts.items()
        }
        for option, choice, titles in (
            ("content", self.content, {key: CONTENT_TITLES[key] for key in understood.contents}),
            ("kind", self.kind, _KINDS),
            ("label_column", self.label_column, classes),
            ("group_column", self.group_column, groups),
        ):
            choice.offer(_UNANSWERED | titles if option == asked else titles)
            choice.show_value(None if option == asked else getattr(understood, option))
            choice.setEnabled(len(titles) > 1)
        self.label_column.explain(understood.columns)
        self._form.setRowVisible(self.kind, understood.content == "matrix")
        self._form.setRowVisible(self.swap, understood.transposed is not None)
        self.swap.setChecked(bool(understood.transposed))
        labels = self._options.labels
        self.labels.setText(
            shortened(Path(labels).name).replace("&", "&&") if labels else "Choose…"
        )
        self._show_ranges(understood)
        if question and question.option not in _WITH_A_ROW:
            self._remedy_option = question.option
            self.remedy.offer(_UNANSWERED | question.choices)
        self._form.setRowVisible(self.remedy, self.remedy.count() > 0)

    def _show_ranges(self, understood: Understanding) -> None:
        cuttings = understood.cuttings
        titles: dict[Any, str] = {key: text.partition(":")[0] for key, text in cuttings.items()}
        chosen = self._options.ranges
        if understood.question and understood.question.option == "ranges":
            titles = _UNANSWERED | titles
        elif (chosen := UNCUT if chosen is None else str(chosen)) not in titles:
            titles[chosen] = understood.classes_title
        self.ranges.offer(titles | OWN_CUTS)
        self.ranges.explain(cuttings)
        self.ranges.show_value(chosen)
        self._form.setRowVisible(self.ranges, bool(cuttings))

    def _show_recipe(self, understood: Understanding) -> None:
        objects = understood.objects
        if self.editor:
            self.editor.hide()
            self.editor.deleteLater()
        self.editor = None
        if objects:
            self.editor = RecipeEditor(self._jobs, objects, recipe_for(objects), self._folder)
            self._recipe_slot.addWidget(self.editor)
        self._settings.setStretch(0, 2)
        self._settings.setStretch(1, 3 if objects else 1)
