"""The settings of the three tasks: a few in view, and the papers' variants under Advanced."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSpinBox, QWidget

from explorer.charts.words.models import COSTS, GEOMETRIES, GEOMETRY_EXPLANATION, TRAININGS
from explorer.gui.class_counts import MOST_PER_CLASS, ClassCounts
from explorer.gui.widgets import (
    Choice,
    Fold,
    button,
    column,
    count_box,
    form,
    frame,
    tick,
)
from explorer.gui.workspace import Workspace
from explorer.learning.neural_gas import DEFAULT_PROTOTYPES
from explorer.study.trained import CLASSIFIER, CLUSTERS, TYPICAL_CASES
from explorer.study.training import has_vectors


class ModelSettings(QWidget):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._task = workspace, CLASSIFIER
        self._counts: dict[str, int] = {}
        self.per_class = count_box(
            0,
            MOST_PER_CLASS,
            "Prototypes for each class. More can follow a varied class better; fewer are easier "
            "to read. Automatic tries several and keeps the fewest that do well.",
            "Automatic",
        )
        self.each_class = button(
            "A number for each class…", self._ask_for_counts, "Instead of one number for all."
        )
        self.total = count_box(1, 1000, "How many typical cases to find.")
        self.total.setValue(DEFAULT_PROTOTYPES)
        self.wanted = count_box(0, 500, "How many clusters, if you know.", "Automatic")
        self.on_map = tick(
            "Cluster on the map",
            "Use the distances on the current map instead of the true ones. The contours are "
            "then exact, but whatever the map distorts is clustered too.",
        )
        self.median = tick(
            "Prototypes are real cases",
            "Each prototype is one of your objects instead of a blend (median GLVQ, median neural "
            "gas). Easiest to read, and usually a little less accurate.",
        )
        self.vectors = tick(
            "Learn on the features",
            "Each prototype is a point among the features themselves, as in plain GLVQ and neural "
            "gas. The matrix is not used.",
        )
        self.geometry_choice = Choice(GEOMETRIES, GEOMETRY_EXPLANATION)
        self.deciding = count_box(
            0,
            50,
            "Make each prototype of only this many real objects, its deciding cases, so that the "
            "classifier is nothing but cases that you can read.",
            "Any objects",
        )
        self.deciding.setSuffix(" real cases")
        self.rule = Choice(
            {"optimised": "Optimised", "nearest": "Nearest"},
            "How deciding cases are chosen: to classify well, or simply as the prototype’s "
            "nearest objects.",
        )
        self.cost = Choice(
            COSTS,
            "What training improves: each object’s lead over its best rival (GLVQ), or the "
            "likelihood of its class (robust soft LVQ).",
        )
        self.training = Choice(
            TRAININGS,
            "Our own, or the paper’s: a random start and, to classify, one object at a time. That "
            "is slower and less accurate.",
        )
        self.sigma_rule = Choice(
            {"auto": "Recommended", "criterion": "Paper’s rule", "grid": "Grid search"},
            "How the reach of each object is chosen. The recommended rule uses no labels. The "
            "paper’s criterion J and its cross-validated grid need them. Afterwards, drag the "
            "handle to set it by hand.",
        )
        self.graph = Choice(
            {"sparse": "Neighbours", "complete": "All pairs"},
            "Which pairs are tested for a link inside the contour. All pairs, as in the paper, "
            "is far slower and seldom differs.",
        )
        self.patches = Choice(
            {None: "None"} | {size: f"Of {size:,}" for size in (200, 500, 1000, 2000, 5000)},
            "Go through the objects once, so many at a time, and carry the prototypes on as a few "
            "weighted objects. It needs little memory, and is a little less accurate.",
        )
        self.seed = count_box(
            0, 999_999, "The same seed gives the same model; another, a new start."
        )
        self._basic = form(
            {
                "Per class": self.per_class,
                "Made of": self.deciding,
                "Prototypes": self.total,
                "Clusters": self.wanted,
            }
        )
        self._basic.addRow(self.on_map)
        self._advanced = form({})
        for wide in (self.each_class, self.median, self.vectors):
            self._advanced.addRow(wide)
        titled = {
            "Chosen as": self.rule,
            "Geometry": self.geometry_choice,
            "Cost": self.cost,
            "Training": self.training,
            "Patches": self.patches,
            "Sigma": self.sigma_rule,
            "Links": self.graph,
            "Seed": self.seed,
        }
        self.advanced = Fold("Advanced", frame(form(titled, self._advanced)))
        self.setLayout(column(self._basic, self.advanced))
        for changed in (self.deciding.valueChanged, self.median.toggled, self.vectors.toggled):
            changed.connect(self._show_fitting)
        self.training.currentIndexChanged.connect(self._show_fitting)
        self.per_class.valueChanged.connect(lambda: self._use_counts({}))
        for box in self.findChildren(QSpinBox):
            box.valueChanged.connect(self.changed)
        for choice in self.findChildren(Choice):
            choice.currentIndexChanged.connect(self.changed)
        workspace.data_changed.connect(self._follow_data)
        workspace.study_opened.connect(self._start_afresh)
        self._show_fitting()

    def use_task(self, task: str) -> None:
        self._task = task
        self._show_fitting()

    def show_values(self, settings: Mapping[str, Any]) -> None:
        """Those of a trained model, as far as the window can set them."""
        boxes = {
            "prototypes_per_class": self.per_class,
            "n_prototypes": self.total,
            "n_clusters": self.wanted,
            "n_exemplars": self.deciding,
            "random_state": self.seed,
        }
        for key, box in boxes.items():
            if key in settings:
                box.setValue(settings[key] if isinstance(settings[key], int) else 0)
        choices = {
            "geometry": self.geometry_choice,
            "exemplar_rule": self.rule,
            "cost": self.cost,
            "training": self.training,
            "patch_size": self.patches,
            "sigma": self.sigma_rule,
            "graph": self.graph,
        }
        for key, choice in choices.items():
            if key in settings:
                choice.show_value(settings[key])
        self.median.setChecked(bool(settings.get("median")))
        self.vectors.setChecked(settings.get("metric") == "euclidean")
        counts = settings.get("prototypes_per_class")
        self._use_counts(dict(counts) if isinstance(counts, Mapping) else {})

    def values(self) -> dict[str, Any]:
        """The keywords of the task's estimator."""
        seed = {"random_state": self.seed.value()}
        if self._task == CLUSTERS:
            return {
                "sigma": self.sigma_rule.value,
                "n_clusters": self.wanted.value() or None,
                "graph": self.graph.value,
                "metric": "precomputed",
                **seed,
            }
        median, vectors = self.median.isChecked(), self.vectors.isChecked()
        shared = {"median": median, "metric": "euclidean" if vectors else "precomputed", **seed}
        shared["training"] = self.training.value
        if self.patches.value:
            shared["patch_size"] = self.patches.value
        if self._task == TYPICAL_CASES:
            return {"n_prototypes": self.total.value(), **shared}
        return {
            "prototypes_per_class": self._counts or self.per_class.value() or "auto",
            "geometry": "squared" if vectors else self.geometry_choice.value,
            "n_exemplars": None if median else self.deciding.value() or None,
            "exemplar_rule": "optimised" if median else self.rule.value,
            "cost": self.cost.value if self.training.value == "batch" else "glvq",
            **shared,
        }

    def _show_fitting(self) -> None:
        data, task = self._workspace.data, self._task
        classifying, clustering = task == CLASSIFIER, task == CLUSTERS
        blends = classifying and not self.median.isChecked()
        shown: dict[QWidget, object] = {
            self.per_class: classifying,
            self.total: task == TYPICAL_CASES,
            self.wanted: clustering,
            self.on_map: clustering,
            self.each_class: classifying and data and data.classes.names,
            self.median: not clustering,
            self.vectors: not clustering and data and has_vectors(data),
            self.deciding: blends,
            self.rule: blends and self.deciding.value(),
            self.geometry_choice: classifying and not self.vectors.isChecked(),
            self.cost: classifying and self.training.value == "batch",
            self.training: not clustering,
            self.patches: not clustering,
            self.sigma_rule: clustering,
            self.graph: clustering,
        }
        for field, visible in shown.items():
            rows = self._basic if self._basic.indexOf(field) >= 0 else self._advanced
            rows.setRowVisible(field, bool(visible))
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

        ClassCounts(self, counts, use).open()

    def _use_counts(self, counts: dict[str, int]) -> None:
        self._counts = counts
        self.per_class.setSpecialValueText("By class" if counts else "Automatic")
        self.changed.emit()

    def _follow_data(self) -> None:
        data = self._workspace.data
        assert data
        if tuple(self._counts) != data.classes.names:
            self._use_counts({})
        if not has_vectors(data):
            self.vectors.setChecked(False)
        self._show_fitting()

    def _start_afresh(self) -> None:
        self._use_counts({})
        for box in (self.per_class, self.deciding, self.wanted):
            box.setValue(0)
        self.on_map.setChecked(False)
