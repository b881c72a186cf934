"""How objects are held out and shuffled: the folds, the repeats, and which are replicates."""

from PySide6.QtWidgets import QWidget

from explorer.data.labels import group_column_of
from explorer.data.labels.columns import candidates
from explorer.gui.widgets import STRETCH, Choice, count_box, row, titled
from explorer.gui.workspace import Workspace
from explorer.learning.evaluation.defaults import DEFAULT_FOLDS
from explorer.study.evaluation import Evaluator
from explorer.study.state import State

_AS_OPENED = object()


class DesignBar(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.folds = count_box(
            2, 100, "The objects are cut into this many parts, and each is held out in turn."
        )
        self.folds.setValue(DEFAULT_FOLDS)
        self.repeats = count_box(
            0, 100, "How often to cut them anew. Automatic repeats more for small data.", "Auto"
        )
        self.replicates = Choice(
            {},
            "The column that marks repeated measurements of one specimen or subject. They are "
            "held out together, since a model that has seen one would recognise the others. "
            "Exact copies are held out together in any case.",
            self._use_column,
            letters=12,
        )
        self.splitting = QWidget()
        self.splitting.setLayout(
            row(*titled("Folds", self.folds), *titled("Repeats", self.repeats))
        )
        self.setLayout(row(*titled("Replicates", self.replicates), self.splitting, STRETCH))
        workspace.data_changed.connect(self._offer_columns)

    def evaluator(self, state: State) -> Evaluator:
        return Evaluator(state, self.folds.value(), self.repeats.value() or None)

    def _use_column(self, column: str | None) -> None:
        if column is not _AS_OPENED:
            self._workspace.change(lambda study: study.use_group_column(column))

    def _offer_columns(self) -> None:
        data = self._workspace.data
        assert data
        titles: dict[object, str] = {None: "None"} | {
            title: title
            for title in candidates(data.metadata)
            if data.metadata[title] != data.labels
        }
        chosen = data.groups and (group_column_of(data) or _AS_OPENED)
        chosen = chosen if chosen in titles else _AS_OPENED
        self.replicates.offer(
            titles | {_AS_OPENED: "As opened"} if chosen is _AS_OPENED else titles
        )
        self.replicates.show_value(chosen)
        self.replicates.setEnabled(self.replicates.count() > 1)
