"""The task, its few settings, and the Train button."""

from collections.abc import Callable

from PySide6.QtWidgets import QRadioButton, QSizePolicy, QWidget

from explorer.gui.model_settings import ModelSettings
from explorer.gui.widgets import button, column, heading, label, row, tip
from explorer.gui.workspace import REFINING, TRAINING, Workspace
from explorer.learning.methods import TASKS, methods_for
from explorer.learning.methods.method import CLASSIFY, CLUSTERS, Task


class ModelPanel(QWidget):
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
        on_map = method.task is CLUSTERS and self.settings.on_map.isChecked()
        self._workspace.train(lambda: method.make(values), on_map, then)

    def choose(self, task: Task) -> None:
        self.tasks[task.key].setChecked(True)

    @property
    def _task(self) -> Task:
        return next(task for task in TASKS if self.tasks[task.key].isChecked())

    def train_again(self) -> None:
        """With the current model's own settings."""
        if trained := self._workspace.trained:
            self._workspace.train(trained.estimator)

    def _start_afresh(self) -> None:
        self.choose(CLASSIFY if self._had_classes else CLUSTERS)
        self._followed = None
        self._follow_model()

    def _follow_model(self) -> None:
        """Train would make the current model again, until the user changes a setting."""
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
                repr(trained.values[key]) != repr(value) for key, value in wanted.items()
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
