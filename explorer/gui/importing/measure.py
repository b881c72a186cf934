"""Choosing how objects are prepared and compared."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QFrame, QGridLayout, QLineEdit, QWidget
from shiboken6 import isValid

from explorer.core.errors import InputError
from explorer.core.wording import quoted, typed_number
from explorer.data.kinds import kind_of
from explorer.data.measures import MEASURES, measure_of
from explorer.data.objects import Objects
from explorer.data.recipe import RANGE, Recipe, Setting
from explorer.data.recipes.measuring import recipe_for
from explorer.data.recipes.notes import advice_on_extra
from explorer.data.recipes.planning import Landmarks, Plan, duration, plan_for
from explorer.data.recipes.preparation import STEPS
from explorer.gui.dialogs import answer_buttons, ask_files, ask_folder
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
    tip,
    titled,
)
from explorer.gui.workspace import Workspace

_PLANNING = "plan"
_COUNTS = (100, 300, 500, 1000, 2000)
FEWEST_OFFERED = 1000
_EXPLANATION = (
    "Comparing all pairs is exact, but ten times the objects take a hundred times as long. With "
    "landmarks, each object is compared with only some, and the other pairs are estimated from "
    "those. Automatic chooses by the size, the measure and the free memory."
)
_FROM_FILE = object()
_ON_ANY_VALUES = ("fill", "smooth", "baseline", "align")


class PairsChooser(QWidget):
    """All pairs or landmarks, and how long that takes."""

    planned = Signal(object)

    def __init__(self, jobs: Jobs, objects: Objects, recipe: Callable[[], Recipe]) -> None:
        super().__init__()
        self._jobs, self._objects, self._recipe = jobs, objects, recipe
        titles: dict[Landmarks, str] = {"auto": "Automatic", None: "All pairs (exact)"}
        titles |= {n: f"{n:,} landmarks" for n in _COUNTS if 2 * n < len(objects.items)}
        self.choice = Choice(titles, _EXPLANATION, self._on_pick)
        self.picked = False
        self.sentence = label(role="quiet", wrap=True)
        self.sentence.setMinimumHeight(3 * self.fontMetrics().height())
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setToolTip(tip(_EXPLANATION))
        self.setLayout(column(self.choice, self.sentence))

    def plan(self) -> None:
        objects, landmarks = self._objects, self.choice.value
        try:
            recipe = self._recipe()
        except InputError:
            return

        def show(plan: Plan) -> None:
            if isValid(self):
                self.sentence.setText(plan.refusal or plan.sentence)
                self.planned.emit(plan)

        self._jobs.start(
            _PLANNING, "", lambda p: plan_for(objects, recipe, landmarks, p), show, quiet=True
        )

    def _on_pick(self, _: Landmarks) -> None:
        self.picked = True
        self.plan()


class SlowNotice(QFrame):
    """Says that measuring will take minutes, and offers a quicker measure."""

    def __init__(self) -> None:
        super().__init__()
        self._quicker: Recipe | None = None
        self._editor: RecipeEditor | None = None
        self.text = label(wrap=True)
        self.take = button("Use the quicker one", self._take, "It gives a similar answer sooner.")
        layout = row(self.text, self.take, margin=7, spacing=12)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.setProperty("role", "problem")
        self.hide()

    def watch(self, editor: "RecipeEditor | None") -> None:
        self._editor = editor
        self.hide()
        if editor:
            editor.pairs.planned.connect(self._show_plan)

    def _show_plan(self, plan: Plan) -> None:
        self._quicker = plan.quicker
        offer = f" A quicker one is {plan.offer}." if plan.quicker else ""
        self.text.setText(f"This measure will take {duration(plan.seconds)}.{offer}")
        self.take.setVisible(plan.quicker is not None)
        self.setVisible(plan.is_slow)

    def _take(self) -> None:
        assert self._editor and self._quicker
        self._editor.show_recipe(self._quicker)


class NumberField(QLineEdit):
    def __init__(self, setting: Setting, value: Any) -> None:
        super().__init__(placeholderText=setting.unset)
        self._setting = setting
        self.setToolTip(tip(setting.explanation))
        self.show_value(value)

    def show_value(self, value: float | None) -> None:
        self.setText("" if value is None else f"{value:.10g}")

    @property
    def value(self) -> float | None:
        text = self.text().strip()
        if not text:
            return None if self._setting.unset else self._setting.default
        try:
            number = typed_number(text)
        except ValueError:
            raise InputError(
                f"{self._setting.title} must be a number, not {quoted(text)}."
            ) from None
        return int(number) if self._setting.form == "whole" and number.is_integer() else number


class _ChoiceField(Choice):
    """For a table or a folder, the list ends with an entry that asks for one."""

    def __init__(self, setting: Setting, value: Any, folder: str) -> None:
        self._setting, self._folder, self._table = setting, folder, None
        super().__init__({}, "", self._on_pick)
        self._use(value)

    def chosen(self) -> Any:
        return self._table if self.value == Path() else self.value

    def _use(self, value: Any) -> None:
        setting = self._setting
        titles: dict[Any, str] = {None: setting.unset} if setting.unset else {}
        titles |= setting.choices
        if isinstance(value, Mapping | Path) or value not in titles:
            self._table, value = value, Path()
            is_file = not isinstance(self._table, Mapping)
            titles[value] = Path(str(self._table)).name if is_file else "The table in use"
        if setting.form == "table":
            titles[_FROM_FILE] = "From a file…"
        elif setting.form == "folder":
            titles[_FROM_FILE] = "From a folder…"
        self.offer(titles)
        self.show_value(value)
        self._last = value

    def _on_pick(self, value: Any) -> None:
        if value is not _FROM_FILE:
            self._last = value
            return
        self.show_value(self._last)
        if self._setting.form == "folder":
            ask_folder(self, self._setting.title, self._folder, self._use)
        else:
            ask_files(self, self._setting.title, self._folder, lambda paths: self._use(paths[0]))


class RecipeEditor(QWidget):
    """The preparation steps, the measure and its settings for one kind of object."""

    changed = Signal()
    """The measure or the steps."""

    def __init__(
        self, jobs: Jobs, objects: Objects, recipe: Recipe, folder: str, usual: Recipe | None = None
    ) -> None:
        super().__init__()
        self._objects, self._folder, self._usual = objects, folder, usual
        self._automatic = recipe if recipe.automatic else None
        kind = kind_of(objects)
        fitting = {key: item for key, item in MEASURES.items() if key in kind.measures}
        self.measure = Choice(
            {key: item.title for key, item in fitting.items()},
            "How two objects are compared. If you leave it and the preparation as they are, a "
            "classifier may also weigh other measures.",
            lambda key: self.show_recipe(recipe_for(objects, key)),
        )
        self.measure.explain({key: item.explanation for key, item in fitting.items()})
        self.steps = {key: QCheckBox(s.title) for key, s in STEPS.items() if key in kind.steps}
        boxes = QGridLayout()
        boxes.setContentsMargins(0, 3, 0, 3)
        for place, (key, box) in enumerate(self.steps.items()):
            box.setToolTip(tip(STEPS[key].explanation))
            box.clicked.connect(partial(self._on_step, key))
            boxes.addWidget(box, *divmod(place, 2))
        self._explanation = label(role="quiet", wrap=True)
        self._explanation.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.fields: dict[str, NumberField | _ChoiceField] = {}
        prepare = frame(boxes)
        prepare.setToolTip(tip("Steps before the measure, applied in this order."))
        self.ends = {end.key: NumberField(end, recipe.settings.get(end.key)) for end in RANGE}
        for end in RANGE:
            self.ends[end.key].setAccessibleName(end.title)
        low, high = self.ends.values()
        span = frame(row(low, label("to"), high, label(objects.axis, "quiet")))
        span.setToolTip(tip("Only this part of the axis is compared and shown."))
        rows = {"Range": span, "Prepare": prepare, "Measure": self.measure, "": self._explanation}
        self._form = form(rows)
        self._form.setRowVisible(span, kind.has_axis)
        self._form.setRowVisible(prepare, bool(self.steps))
        self._fixed_rows = self._form.rowCount()
        self.pairs = PairsChooser(jobs, objects, self.recipe)
        form({"Compare": self.pairs}, self._form)
        self._form.setRowVisible(self.pairs, len(objects.items) >= FEWEST_OFFERED)
        self.setLayout(self._form)
        self.show_recipe(recipe)

    def recipe(self) -> Recipe:
        settings = {
            key: field.chosen() if isinstance(field, _ChoiceField) else field.value
            for key, field in (self.fields | self.ends).items()
        }
        recipe = recipe_for(self._objects, self.measure.value, self.outline.steps, **settings)
        left = self._automatic is not None and _way(recipe) == _way(self._automatic)
        return replace(recipe, automatic=left)

    @property
    def outline(self) -> Recipe:
        """The measure and the steps, without the settings, which may be mistyped."""
        steps = tuple(key for key, box in self.steps.items() if box.isChecked())
        return Recipe(self.measure.value, steps=steps)

    def chosen_for(self, objects: Objects) -> Recipe | None:
        """The user's own recipe, if they have made one and it suits these other objects."""
        try:
            recipe = self.recipe()
        except InputError:
            recipe = recipe_for(self._objects, self.measure.value, self.outline.steps)
        # The fields spell out the defaults, which the usual recipe leaves unsaid.
        defaults = {s.key: s.default for s in MEASURES[self.measure.value].settings}
        own = {key: value for key, value in recipe.settings.items() if value != defaults[key]}
        is_usual = self._usual in (recipe, replace(recipe, settings=own))
        return recipe if objects.kind == self._objects.kind and not is_usual else None

    def _on_step(self, key: str) -> None:
        ticked = self.outline.steps
        signed = [step for step in ticked if STEPS[step].is_signed]
        # The steps and measures of amounts cannot go with negative values.
        if signed == [key]:
            kept = [step for step in ticked if step in (*_ON_ANY_VALUES, key)]
            self.show_recipe(recipe_for(self._objects, None, kept))
        elif STEPS[key].is_signed and not signed:
            usual = recipe_for(self._objects)
            if not any(STEPS[step].is_signed for step in usual.steps):
                self.show_recipe(usual)
        self.changed.emit()

    def show_recipe(self, recipe: Recipe) -> None:
        self.measure.show_value(recipe.measure)
        measure = MEASURES[self.measure.value]
        advice = advice_on_extra(self._objects, recipe)
        self._explanation.setText(f"{measure.explanation}\n\n{advice}".strip())
        for key, box in self.steps.items():
            box.setChecked(key in recipe.steps)
        for _ in self.fields:
            self._form.removeRow(self._fixed_rows)
        self.fields = {}
        for setting in measure.settings:
            value = recipe.settings.get(setting.key, setting.default)
            field = self.fields[setting.key] = (
                NumberField(setting, value)
                if setting.form in ("number", "whole")
                else _ChoiceField(setting, value, self._folder)
            )
            field.setToolTip(tip(setting.explanation))
            chosen = (
                field.currentIndexChanged if isinstance(field, Choice) else field.editingFinished
            )
            chosen.connect(lambda *_: self.pairs.plan())
            self._form.insertRow(self._form.rowCount() - 1, *titled(setting.title, field))
        self.pairs.plan()
        self.changed.emit()


def _way(recipe: Recipe) -> tuple[Any, ...]:
    """How a recipe compares, whatever its range, its order of steps and the defaults it spells."""
    settings = measure_of(recipe.measure).settings
    values = [recipe.settings.get(each.key, each.default) for each in settings]
    return recipe.measure, set(recipe.steps), values


class MeasureDialog(QDialog):
    chosen = Signal(object, object)
    """A new recipe, and the landmarks."""

    def __init__(self, parent: QWidget, workspace: Workspace, folder: str) -> None:
        super().__init__(parent)
        data = workspace.data
        assert data and data.objects and data.recipe
        self.setWindowTitle("Measure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.editor = RecipeEditor(workspace.jobs, data.objects, data.recipe, folder)
        self._in_use = self.editor.recipe()
        self.problem = label(role="problem", wrap=True)
        self.problem.hide()
        self.buttons, self.confirm = answer_buttons(self, "Recompute")
        note = "Models need training again afterwards. Undo brings back the present ones."
        self.slow = SlowNotice()
        self.slow.watch(self.editor)
        ending = (label(note, "quiet", wrap=True), self.slow, self.problem, self.buttons)
        self.setLayout(column(self.editor, STRETCH, *ending, margin=14, spacing=10))
        self.resize(600, 420)

    def accept(self) -> None:
        try:
            recipe = self.editor.recipe()
        except InputError as error:
            self.problem.setText(str(error))
            self.problem.show()
            return
        landmarks = self.editor.pairs.choice.value
        # Someone who only came to look keeps their models.
        if recipe != self._in_use or self.editor.pairs.picked:
            self.chosen.emit(recipe, landmarks)
        super().accept()
