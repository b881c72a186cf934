"""The study's models. A click makes one current."""

from PySide6.QtWidgets import QWidget

from explorer.charts.words.scores import TRAINING_FIT, score_text
from explorer.gui.table import Column, Table
from explorer.gui.widgets import column, heading, label
from explorer.gui.workspace import Workspace
from explorer.learning.methods.settings import GEOMETRY_EXPLANATION
from explorer.study.trained import TrainedModel

_MOST_ROWS = 4


def _brief(trained: TrainedModel) -> str:
    """Enough to tell two rows apart."""
    return f"({len(trained.model.prototypes)}{f'×{trained.sparsity}' * bool(trained.sparsity)})"


class ModelList(QWidget):
    def __init__(self, workspace: Workspace, scores: QWidget) -> None:
        super().__init__()
        self._workspace = workspace
        self.table = Table("Models")
        self.table.row_chosen.connect(lambda row: workspace.change(lambda s: s.use_model(row)))
        self.details = label(role="quiet", tooltip=GEOMETRY_EXPLANATION, wrap=True)
        self.setLayout(column(heading("Models"), self.table, self.details, scores))
        workspace.model_changed.connect(self._show_models)

    def _show_models(self) -> None:
        study, state = self._workspace.study, self._workspace.state
        assert study and state
        models = state.models
        self.setVisible(bool(models))

        def fit(row: int) -> str:
            if state.outdating(models[row]):
                return "outdated"
            scores = study.history.scores_of(models[row])
            return score_text(scores.training if scores else None)

        name = Column(
            "Model",
            lambda row: f"{state.title_of(row)} {_brief(models[row])}",
            tooltip=lambda row: models[row].summary,
        )
        score = Column("Fit", fit, TRAINING_FIT, width=8, tooltip=lambda _: TRAINING_FIT)
        self.table.show_rows(
            len(models), [name, score] if any(map(fit, range(len(models)))) else [name]
        )
        self.table.fit_height(min(len(models), _MOST_ROWS))
        shown = self._workspace.trained
        self.table.choose_row(state.current if shown else None)
        self.details.setText(shown.summary if shown else "")
