"""The task, its few settings, and the Train button."""

from collections.abc import Callable

from PySide6.QtWidgets import QRadioButton, QSizePolicy, QWidget

import explorer
from explorer.gui.model_settings import ModelSettings
from explorer.gui.widgets import button, column, heading, label, row, tip
from explorer.gui.workspace import REFINING, TRAINING, Workspace
from explorer.study.trained import CLASSIFIER, CLUSTERS, TYPICAL_CASES

_TASKS = {
    CLASSIFIER: (
        "Classify",
        "Learn a few prototypes for each class, placed so as to tell the classes apart "
        "(relational GLVQ). Needs labels.",
    ),
    TYPICAL_CASES: (
        "Find typical cases",
        "Spread prototypes over the data so that each object is near one (relational neural gas). "
        "Needs no labels; with labels, each prototype takes its objects’ commonest class.",
    ),
    CLUSTERS: (
        "Find clusters",
        "Find groups of any shape, with nothing to tune (support vector clustering). Needs no "
        "labels; with labels, the clusters are compared with them.",
    ),
}


class ModelPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.tasks: dict[str, QRadioButton] = {}
        for method, (title, explanation) in _TASKS.items():
            self.tasks[method] = QRadioButton(title)
            self.tasks[method].setToolTip(tip(explanation))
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
        self.tasks[CLASSIFIER].setChecked(True)
        for task in self.tasks.values():
            task.toggled.connect(lambda on: self.settings.use_task(self._task) if on else None)
        workspace.study_opened.connect(self._start_afresh)
        workspace.data_changed.connect(self._suggest_task)
        workspace.model_changed.connect(self._follow_model)
        self.settings.changed.connect(self._compare)
        workspace.jobs.changed.connect(self._show_activity)

    def start_training(self, then: Callable[[], object] = lambda: None) -> None:
        method, settings = self._task, self.settings.values()
        on_map = method == CLUSTERS and self.settings.on_map.isChecked()
        self._workspace.train(lambda: getattr(explorer, method)(**settings), on_map, then)

    @property
    def _task(self) -> str:
        return next(method for method, task in self.tasks.items() if task.isChecked())

    def train_again(self) -> None:
        """With the current model's own settings."""
        if trained := self._workspace.trained:
            self._workspace.train(trained.estimator)

    def _start_afresh(self) -> None:
        self.tasks[CLASSIFIER if self._had_classes else CLUSTERS].setChecked(True)
        self._followed = None
        self._follow_model()

    def _follow_model(self) -> None:
        """Train would make the current model again, until the user changes a setting."""
        trained = self._workspace.state.trained if self._workspace.state else None
        if trained and trained.settings is not self._followed and trained.method in self.tasks:
            self.tasks[trained.method].setChecked(True)
            self.settings.show_values(trained.settings)
        self._followed = trained and trained.settings
        self._compare()
        self._show_activity()

    def _compare(self) -> None:
        trained, wanted = self._workspace.trained, self.settings.values()
        same_task = trained is not None and trained.method == self._task
        own = trained.settings if trained and same_task else {}
        self.pending.setVisible(
            any(
                repr(own[key]) != repr(wanted.get(key))
                for key in own.keys() & {*wanted, "patch_size"}
            )
        )

    def _suggest_task(self) -> None:
        assert self._workspace.data
        has_classes = len(self._workspace.data.classes.names) > 1
        if has_classes and not self._had_classes:
            self.tasks[CLASSIFIER].setChecked(True)
        self._had_classes = has_classes

    def _show_activity(self) -> None:
        training = self._workspace.jobs.is_running(TRAINING)
        self.train.setEnabled(not training)
        trained, refining = self._workspace.trained, self._workspace.jobs.is_running(REFINING)
        self.refine.setVisible(trained is not None and not trained.clusters)
        self.refine.setEnabled(not (training or refining))
        self.train.setText("Training…" if training else "Train")
