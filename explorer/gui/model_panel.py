"""The Model panel: the task, its settings, and the Train button."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QRegularExpression, Qt, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QDialog, QLineEdit, QRadioButton, QSizePolicy, QWidget

from explorer.core.wording import shortened, typed_number
from explorer.data.recipes.alternatives import has_alternatives
from explorer.gui.dialogs import answer_buttons
from explorer.gui.widgets import (
    STRETCH,
    Choice,
    Fold,
    button,
    column,
    count_box,
    form,
    frame,
    heading,
    label,
    row,
    scrolling,
    tick,
    tip,
)
from explorer.gui.workspace import REFINING, TRAINING, Workspace
from explorer.learning.methods import METHODS, TASKS, methods_for
from explorer.learning.methods.method import CLASSIFY, CLUSTERS, Method, Task
from explorer.learning.methods.settings import (
    Amount,
    Count,
    Options,
    PerClass,
    Setting,
    Switch,
    Values,
)
from explorer.study.training import has_vectors


class ClassCounts(QDialog):
    """The dialog that sets the number of prototypes for each class."""

    def __init__(
        self,
        parent: QWidget,
        counts: Mapping[str, int],
        most: int,
        on_chosen: Callable[[dict[str, int]], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Prototypes for each class")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.boxes = {name: count_box(1, most, name) for name in counts}
        rows = form({})
        for name, box in self.boxes.items():
            box.setValue(counts[name])
            form({shortened(name, 40): box}, rows)
        buttons, self.confirm = answer_buttons(self, "OK")
        hint = label("Give a varied class more prototypes than a uniform one.", wrap=True)
        self.setLayout(column(hint, scrolling(frame(rows)), buttons, margin=14, spacing=10))
        self.accepted.connect(lambda: on_chosen({n: box.value() for n, box in self.boxes.items()}))
        self.resize(420, min(520, 130 + 32 * len(counts)))


class AmountBox(QLineEdit):
    """A box for a dissimilarity of any size, which names the data's unit. Empty, it is None."""

    def __init__(self, setting: Amount) -> None:
        super().__init__(placeholderText=setting.unset)
        self.setToolTip(tip(setting.help))
        number = QRegularExpression(r"\d*[.,]?\d*([eE][-+]?\d{0,3})?")
        self.setValidator(QRegularExpressionValidator(number, self))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._unit = label(role="quiet")
        self.setLayout(row(STRETCH, self._unit))
        self._unit.setContentsMargins(0, 0, 6, 0)
        self._unit.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    @property
    def value(self) -> float | str | None:
        """The number; or what was typed, for the method to refuse."""
        try:
            return typed_number(self.text())
        except ValueError:
            return self.text() or None

    def show_value(self, value: float | None) -> None:
        self.setText("" if value is None else f"{value:.15g}")

    def show_unit(self, unit: str) -> None:
        self._unit.setText(unit)


class ModelSettings(QWidget):
    """One field for each setting of any method. Methods that share a setting share its field."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._chosen = {task: methods_for(task)[0] for task in TASKS}
        self._task = TASKS[0]
        self._counts: dict[str, int] = {}
        self.method_choice = Choice({}, "How the task is done.", self.use_method)
        self.on_map = tick(
            "Cluster on the map",
            "Use the distances on the current map instead of the true ones. The contours are "
            "then exact, but whatever the map distorts is clustered too.",
        )
        self.each_class = button(
            "A number for each class…", self._ask_for_counts, "Instead of one number for all."
        )
        self._settings = _in_form_order()
        self.fields: dict[str, Any] = {each.key: self._field(each) for each in self._settings}
        self._per_class = next(each for each in self._settings if isinstance(each, PerClass))
        self.per_class = self.fields[self._per_class.key]
        self._basic, self._advanced = form({"Method": self.method_choice}), form({})
        self._advanced.addRow(self.each_class)
        for setting in self._settings:
            rows = self._advanced if setting.advanced else self._basic
            if isinstance(setting, Switch):
                rows.addRow(self.fields[setting.key])
            else:
                form({setting.label: self.fields[setting.key]}, rows)
        self._advanced.addRow(self.on_map)
        self.advanced = Fold("Advanced", frame(self._advanced))
        self.setLayout(column(self._basic, self.advanced))
        self.on_map.toggled.connect(self._show_fitting)
        self.per_class.valueChanged.connect(lambda: self._use_counts({}))
        workspace.data_changed.connect(self._follow_data)
        workspace.study_opened.connect(self._start_afresh)
        self.use_task(self._task)

    @property
    def method(self) -> Method:
        return self._chosen[self._task]

    def use_task(self, task: Task) -> None:
        """Show the method that was last chosen for the task."""
        self.use_method(self._chosen[task])

    def use_method(self, method: Method) -> None:
        if method.task is not self._task or self.method_choice.value is None:
            methods = methods_for(method.task)
            self.method_choice.offer({each: each.title for each in methods})
            self.method_choice.explain({each: each.help for each in methods})
        self._task, self._chosen[method.task] = method.task, method
        self.method_choice.show_value(method)
        self._show_fitting()

    def show_values(self, values: Values) -> None:
        """Show a trained model's settings, as far as the window can set them."""
        for setting in self._own():
            _show(setting, self.fields[setting.key], values[setting.key])
        counts = values.get(self._per_class.key)
        self._use_counts(dict(counts) if isinstance(counts, Mapping) else {})

    def values(self) -> dict[str, Any]:
        """Return the keywords of the method's estimator; those without effect are as usual."""
        entered = self._entered()
        for setting in self._own():
            if not setting.applies(self._entered()):
                entered[setting.key] = setting.otherwise or setting.default
        return entered

    def _own(self) -> list[Setting]:
        return [setting for setting in self.method.settings if setting.label]

    def _entered(self) -> dict[str, Any]:
        entered = {each.key: _read(each, self.fields[each.key]) for each in self._own()}
        if self._counts and self._per_class.key in entered:
            entered[self._per_class.key] = self._counts
        return entered

    def _field(self, setting: Setting) -> QWidget:
        field: Any
        if isinstance(setting, Count):
            least = setting.least - bool(setting.unset)
            field = count_box(least, setting.most, setting.help, setting.unset)
            field.setSuffix(f" {setting.unit}" * bool(setting.unit))
            changed = field.valueChanged
        elif isinstance(setting, Amount):
            field = AmountBox(setting)
            changed = field.textChanged
        elif isinstance(setting, Options):
            field = Choice(setting.choices, setting.help)
            changed = field.currentIndexChanged
        else:
            field = tick(setting.label, setting.help)
            changed = field.toggled
        _show(setting, field, setting.default)
        changed.connect(self._show_fitting)
        return field

    def _show_fitting(self) -> None:
        data, entered, own = self._workspace.data, self._entered(), self._own()
        shown: dict[QWidget, object] = {
            self.method_choice: len(methods_for(self._task)) > 1,
            self.on_map: self._task is CLUSTERS,
            self.each_class: self._per_class in own and data and data.classes.names,
        }
        for setting in self._settings:
            possible = not setting.needs_features or (data and has_vectors(data))
            if setting.needs_alternatives:
                possible = data and has_alternatives(data)
            shown[self.fields[setting.key]] = (
                setting in own and possible and setting.applies(entered)
            )
            if isinstance(setting, Amount):
                unit = data.unit if data and not self.on_map.isChecked() else ""
                self.fields[setting.key].show_unit(unit)
        for field, visible in shown.items():
            rows = self._basic if self._basic.indexOf(field) >= 0 else self._advanced
            rows.setRowVisible(field, bool(visible))
        self.advanced.setVisible(self._task is CLUSTERS or any(each.advanced for each in own))
        self.changed.emit()

    def _ask_for_counts(self) -> None:
        assert self._workspace.data
        usual = self.per_class.value() or 1
        names, readout = self._workspace.data.classes.names, self._workspace.readout
        now = Counter(readout.labels.tolist() if readout and not self.per_class.value() else ())
        counts = {name: self._counts.get(name) or now[at] or usual for at, name in enumerate(names)}

        def use(chosen: dict[str, int]) -> None:
            self.per_class.setValue(0)
            self._use_counts(chosen)

        ClassCounts(self, counts, self._per_class.most, use).open()

    def _use_counts(self, counts: dict[str, int]) -> None:
        self._counts = counts
        self.per_class.setSpecialValueText("By class" if counts else self._per_class.unset)
        self.changed.emit()

    def _follow_data(self) -> None:
        data = self._workspace.data
        assert data
        if tuple(self._counts) != data.classes.names:
            self._use_counts({})
        for setting in self._settings:
            if setting.needs_features and not has_vectors(data):
                _show(setting, self.fields[setting.key], setting.default)
        self._show_fitting()

    def _start_afresh(self) -> None:
        """Reset the counts that can be left open, since they were meant for the earlier data."""
        self._use_counts({})
        for setting in self._settings:
            if isinstance(setting, Count | Amount) and setting.unset:
                _show(setting, self.fields[setting.key], setting.default)
        self.on_map.setChecked(False)
        counts = bool(self._workspace.data and self._workspace.data.unit)
        suited = (
            each for each in methods_for(CLUSTERS) if each.suits_counted_differences == counts
        )
        self._chosen[CLUSTERS] = next(suited)
        self.use_task(self._task)


def _in_form_order() -> list[Setting]:
    """Order the window's settings: switches first, and a shared one after a method's own."""
    every = [each for method in METHODS.values() for each in method.settings if each.label]
    by_last_place = list(dict.fromkeys(reversed(every)))[::-1]
    return sorted(by_last_place, key=lambda setting: not isinstance(setting, Switch))


def _is_same(used: object, entered: object) -> bool:
    """A model's setting may be an array, or 7 where the form has 7.0."""
    return used == entered if isinstance(used, int | float) else repr(used) == repr(entered)


def _read(setting: Setting, field: Any) -> Any:
    if isinstance(setting, Count):
        return field.value() if field.value() >= setting.least else setting.default
    if isinstance(setting, Switch):
        return setting.on if field.isChecked() else setting.default
    return field.value


def _show(setting: Setting, field: Any, value: Any) -> None:
    if isinstance(setting, Count):
        field.setValue(value if isinstance(value, int) else 0)
    elif isinstance(setting, Switch):
        field.setChecked(bool(value == setting.on))
    else:
        field.show_value(value)


class ModelPanel(QWidget):
    """The Model panel, which starts training and refining."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.tasks: dict[str, QRadioButton] = {}
        for task in TASKS:
            self.tasks[task.key] = QRadioButton(task.title)
            self.tasks[task.key].setToolTip(tip(f"{task.help}\n{methods_for(task)[0].help}"))
        self.settings = ModelSettings(workspace)
        self.train = button(
            "Train", self.start_training, "Learn the prototypes (Ctrl+T).", "primary"
        )
        self.refine = button(
            "Refine",
            workspace.refine,
            "Train on from the model as it is now, with your edits. Pinned prototypes, and "
            "required and banned exemplars, stay as they are (Ctrl+R).",
        )
        self.refine.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Minimum)
        self._had_classes = False
        self._followed: object = None
        self.pending = label(
            "These are not the model’s settings. Train to use them.", "quiet", wrap=True
        )
        self.setLayout(
            column(
                heading("Model"),
                *self.tasks.values(),
                self.settings,
                row(self.train, self.refine),
                self.pending,
            )
        )
        self.choose(CLASSIFY)
        for radio in self.tasks.values():
            radio.toggled.connect(lambda on: self.settings.use_task(self._task) if on else None)
        workspace.study_opened.connect(self._start_afresh)
        workspace.data_changed.connect(self._suggest_task)
        workspace.model_changed.connect(self._follow_model)
        self.settings.changed.connect(self._compare)
        workspace.jobs.changed.connect(self._show_activity)

    def start_training(self, then: Callable[[], object] = lambda: None) -> None:
        method, values = self.settings.method, self.settings.values()
        trained, data = self._workspace.trained, self._workspace.data
        if trained and data and trained.rules is method:
            values |= trained.class_weight_for(data.classes.names)
        on_map = method.task is CLUSTERS and self.settings.on_map.isChecked()
        self._workspace.train(lambda: method.make(values), on_map, then)

    def choose(self, task: Task) -> None:
        self.tasks[task.key].setChecked(True)

    @property
    def _task(self) -> Task:
        return next(task for task in TASKS if self.tasks[task.key].isChecked())

    def train_again(self) -> None:
        """Train again with the current model's own settings."""
        if (trained := self._workspace.trained) and (data := self._workspace.data):
            self._workspace.train(lambda: trained.estimator(data.classes.names))

    def _start_afresh(self) -> None:
        self.choose(CLASSIFY if self._had_classes else CLUSTERS)
        self._followed = None
        self._follow_model()

    def _follow_model(self) -> None:
        """Show the current model's settings, so that Train would make it again."""
        trained = self._workspace.state.trained if self._workspace.state else None
        if trained and trained.settings is not self._followed and trained.is_built_in:
            self.choose(trained.rules.task)
            self.settings.use_method(trained.rules)
            self.settings.show_values(trained.values)
        self._followed = trained and trained.settings
        self._compare()
        self._show_activity()

    def _compare(self) -> None:
        trained, wanted = self._workspace.trained, self.settings.values()
        method, differs = self.settings.method, False
        if trained and trained.is_built_in and trained.rules.task is method.task:
            differs = trained.rules is not method or any(
                not _is_same(trained.values[key], value) for key, value in wanted.items()
            )
        self.pending.setVisible(differs)

    def _suggest_task(self) -> None:
        assert self._workspace.data
        has_classes = len(self._workspace.data.classes.names) > 1
        if has_classes and not self._had_classes:
            self.choose(CLASSIFY)
        self._had_classes = has_classes

    def _show_activity(self) -> None:
        training = self._workspace.jobs.is_running(TRAINING)
        self.train.setEnabled(not training)
        trained, refining = self._workspace.trained, self._workspace.jobs.is_running(REFINING)
        self.refine.setVisible(trained is not None and trained.can_be_edited)
        self.refine.setEnabled(not (training or refining))
        self.train.setText("Training…" if training else "Train")
