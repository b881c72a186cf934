"""The study's models with their scores. A click makes one current."""

from PySide6.QtWidgets import QWidget

from explorer.charts.cluster_words import cluster_summary
from explorer.core.wording import counted, percent
from explorer.gui.model_panel import GEOMETRIES
from explorer.gui.table import Column, Table
from explorer.gui.widgets import column, heading, label
from explorer.gui.workspace import Workspace
from explorer.study.trained import TrainedModel

_MOST_ROWS = 6
_TRAINING_FIT = (
    "Training fit is the share of the training objects that get their own class. It flatters: "
    "expect less on new objects."
)


def _description(trained: TrainedModel) -> str:
    if trained.clusters:
        return cluster_summary(trained.clusters)
    model = trained.model
    parts = [
        counted(len(model.prototypes), "prototype"),
        f"geometry “{GEOMETRIES[model.geometry.kind]}”",
    ]
    if deciding := trained.settings.get("n_exemplars"):
        parts.insert(1, f"each of at most {counted(deciding, 'deciding case')}")
    return ", ".join(parts) + "."


class ModelList(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.table = Table("Models")
        self.table.row_chosen.connect(lambda row: workspace.change(lambda s: s.use_model(row)))
        self.details = label(role="quiet", wrap=True)
        self.setLayout(column(heading("Models"), self.table, self.details))
        workspace.model_changed.connect(self._show_models)

    def _show_models(self) -> None:
        assert self._workspace.study
        state = self._workspace.study.state
        models = state.models
        self.setVisible(bool(models))

        def fit(row: int) -> str:
            accuracy = models[row].training_accuracy
            return "" if accuracy is None else percent(accuracy, 1)

        name = Column(
            "Model",
            lambda row: f"{row + 1}. {models[row].title}",
            tooltip=lambda row: _description(models[row]),
        )
        score = Column("Training fit", fit, _TRAINING_FIT, width=6, tooltip=lambda _: _TRAINING_FIT)
        scored = any(trained.training_accuracy is not None for trained in models)
        self.table.show_rows(len(models), [name, score] if scored else [name])
        self.table.fit_height(min(len(models), _MOST_ROWS))
        shown = state.trained if self._workspace.readout else None
        self.table.choose_row(state.current if shown else None)
        flatters = shown and shown.training_accuracy is not None
        caution = " Training fit flatters: expect less on new objects." if flatters else ""
        self.details.setText(_description(shown) + caution if shown else "")
