"""The task, its few settings, and the Train button."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QCheckBox, QRadioButton, QSpinBox, QWidget

import explorer
from explorer.gui.widgets import Choice, Fold, button, column, form, frame, heading, row, tip
from explorer.gui.workspace import REFINING, TRAINING, Workspace
from explorer.learning.neural_gas import DEFAULT_PROTOTYPES
from explorer.study.trained import CLASSIFIER, CLUSTERS, TYPICAL_CASES

GEOMETRIES = {"auto": "Automatic", "given": "As given", "squared": "Squared", "rbf": "Local (RBF)"}
GEOMETRY_EXPLANATION = (
    "The geometry is what a prototype blends: the dissimilarities as they are, their squares "
    "(right for ordinary distances), or a form in which only near objects count. Automatic picks "
    "the one that classifies held-back objects best."
)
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


def _count(least: int, most: int, tooltip: str, at_zero: str = "") -> QSpinBox:
    box = QSpinBox(minimum=least, maximum=most)
    box.setSpecialValueText(at_zero)
    box.setToolTip(tip(tooltip))
    return box


class ModelPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.tasks: dict[str, QRadioButton] = {}
        for method, (title, explanation) in _TASKS.items():
            self.tasks[method] = QRadioButton(title)
            self.tasks[method].setToolTip(tip(explanation))
        self.per_class = _count(
            0,
            100,
            "Prototypes for each class. More can follow a varied class better; fewer are easier "
            "to read. Automatic tries several and keeps the fewest that do well.",
            "Automatic",
        )
        self.total = _count(1, 1000, "How many typical cases to find.")
        self.total.setValue(DEFAULT_PROTOTYPES)
        self.geometry_choice = Choice(
            GEOMETRIES,
            GEOMETRY_EXPLANATION,
        )
        self.deciding = _count(
            0,
            50,
            "Make each prototype of only this many real objects, its deciding cases, so that the "
            "classifier is nothing but cases that you can read.",
            "Any number",
        )
        self.rule = Choice(
            {"optimised": "Optimised", "nearest": "Nearest"},
            "How deciding cases are chosen: to classify well, or simply as the prototype’s "
            "nearest objects.",
        )
        self.seed = _count(0, 999_999, "The same seed gives the same model; another, a new start.")
        self.wanted = _count(0, 500, "How many clusters, if you know.", "Automatic")
        self.on_map = QCheckBox("Cluster on the map")
        self.on_map.setToolTip(
            tip(
                "Use the distances on the current map instead of the true ones. The contours are "
                "then exact, but whatever the map distorts is clustered too."
            )
        )
        self.sigma_rule = Choice(
            {"auto": "Recommended", "criterion": "Least J", "grid": "Grid search"},
            "How the reach of each object is chosen. The recommended rule uses no labels. The "
            "paper’s criterion J and its cross-validated grid need them. Afterwards, drag the "
            "handle to set it by hand.",
        )
        self.graph = Choice(
            {"sparse": "Neighbours", "complete": "All pairs"},
            "Which pairs are tested for a link inside the contour. All pairs, as in the paper, "
            "is far slower and seldom differs.",
        )
        self._basic = form(
            {"Per class": self.per_class, "Prototypes": self.total, "Clusters": self.wanted}
        )
        self._basic.addRow(self.on_map)
        self._advanced = form(
            {
                "Geometry": self.geometry_choice,
                "Deciding cases": self.deciding,
                "Chosen as": self.rule,
                "Sigma": self.sigma_rule,
                "Links": self.graph,
                "Seed": self.seed,
            }
        )
        self.advanced = Fold("Advanced", frame(self._advanced))
        self.train = button(
            "Train", self.start_training, "Learn the prototypes (Ctrl+T).", "primary"
        )
        self.refine = button(
            "Refine",
            workspace.refine,
            "Train on from the model as it is now, with your edits. Pinned prototypes, and "
            "required and banned exemplars, stay as they are (Ctrl+R).",
        )
        self.refine.setFixedHeight(self.train.sizeHint().height())
        self._had_classes = False
        self.setLayout(
            column(
                heading("Model"),
                *self.tasks.values(),
                self._basic,
                self.advanced,
                row(self.train, self.refine),
            )
        )
        self.tasks[CLASSIFIER].setChecked(True)
        for task in self.tasks.values():
            task.toggled.connect(self._show_settings)
        self.deciding.valueChanged.connect(self._show_settings)
        workspace.study_opened.connect(self._start_afresh)
        workspace.data_changed.connect(self._suggest_task)
        workspace.model_changed.connect(self._show_activity)
        workspace.jobs.changed.connect(self._show_activity)
        self._show_settings()

    def start_training(self, then: Callable[[], object] = lambda: None) -> None:
        method, settings = self._request()
        on_map = method == CLUSTERS and self.on_map.isChecked()
        self._workspace.train(lambda: getattr(explorer, method)(**settings), on_map, then)

    def _request(self) -> tuple[str, dict[str, Any]]:
        seed = {"random_state": self.seed.value()}
        if self.tasks[TYPICAL_CASES].isChecked():
            return TYPICAL_CASES, {"n_prototypes": self.total.value(), **seed}
        if self.tasks[CLUSTERS].isChecked():
            return CLUSTERS, {
                "sigma": self.sigma_rule.value,
                "n_clusters": self.wanted.value() or None,
                "graph": self.graph.value,
                "metric": "precomputed",
                **seed,
            }
        return CLASSIFIER, {
            "prototypes_per_class": self.per_class.value() or "auto",
            "geometry": self.geometry_choice.value,
            "n_exemplars": self.deciding.value() or None,
            "exemplar_rule": self.rule.value,
            **seed,
        }

    def _show_settings(self) -> None:
        classifying = self.tasks[CLASSIFIER].isChecked()
        self._basic.setRowVisible(self.per_class, classifying)
        self._basic.setRowVisible(self.total, self.tasks[TYPICAL_CASES].isChecked())
        for rows, fields in (
            (self._basic, (self.wanted, self.on_map)),
            (self._advanced, (self.sigma_rule, self.graph)),
        ):
            for field in fields:
                rows.setRowVisible(field, self.tasks[CLUSTERS].isChecked())
        self._advanced.setRowVisible(self.geometry_choice, classifying)
        self._advanced.setRowVisible(self.deciding, classifying)
        self._advanced.setRowVisible(self.rule, classifying and self.deciding.value() > 0)

    def train_again(self) -> None:
        """With the current model's own settings."""
        if trained := self._workspace.trained:
            self._workspace.train(lambda: getattr(explorer, trained.method)(**trained.settings))

    def _start_afresh(self) -> None:
        self.tasks[CLASSIFIER if self._had_classes else CLUSTERS].setChecked(True)
        self.per_class.setValue(0)
        self.wanted.setValue(0)
        self.on_map.setChecked(False)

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
