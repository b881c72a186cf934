"""The Matrix tab: the heat map beside the health card. Both are computed when first seen."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from explorer.charts.plots.heat_map import HeatMap, heat_map, order_titles, scale_chart
from explorer.charts.words.health import Finding, findings
from explorer.core.wording import figure
from explorer.data.dataset import Dataset
from explorer.gui.matrix.health import HealthCard
from explorer.gui.matrix.view import HeatMapView
from explorer.gui.plots.layers import thumbnail
from explorer.gui.widgets import STRETCH, Choice, column, frame, label, row, scrolling, titled
from explorer.gui.workspace import Workspace

_ORDERING, _CHECKING = "heat map", "health"
_CARD_DIGITS = 29


class MatrixTab(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setProperty("role", "paper")
        self._workspace = workspace
        self._checked: Dataset | None = None
        self.order = Choice(
            {},
            "The order of rows and columns. Dark squares on the diagonal are groups of similar "
            "objects. UPGMA joins the most similar groups first, by their average dissimilarity.",
            lambda _: self._order_rows(),
            letters=17,
        )
        self.view = HeatMapView(workspace)
        self.health = HealthCard()
        self._ends = label(), label()
        scale = label(tooltip="Dark is similar, and pale is dissimilar.")
        scale.setPixmap(thumbnail(scale_chart(), 90, 10, self.devicePixelRatioF()))
        controls = row(
            *titled("Order by", self.order), STRETCH, self._ends[0], scale, self._ends[1], margin=6
        )
        card = scrolling(self.health)
        card.setFixedWidth(_CARD_DIGITS * self.fontMetrics().horizontalAdvance("0"))
        # Of fixed height: its text follows the zoom, which follows the room that is left.
        self.caption = label(role="quiet", wrap=True)
        self.caption.setFixedHeight(2 * self.fontMetrics().height() + 4)
        self.caption.setIndent(6)
        self.view.captioned.connect(self.caption.setText)
        plot = column(controls, frame(column(self.view)), self.caption, spacing=0)
        plot.setStretch(1, 1)
        self.setLayout(row(plot, card, spacing=0))
        workspace.model_changed.connect(self._start_over)
        workspace.study_opened.connect(self._use_first_order)
        workspace.jobs.stopped.connect(
            lambda lane: self.view.show_heat_map(None) if lane == _ORDERING else None
        )

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._compute()

    def _use_first_order(self) -> None:
        self.order.show_value(None)
        self._start_over()

    def _start_over(self) -> None:
        workspace = self._workspace
        assert workspace.data
        workspace.jobs.cancel(_ORDERING, _CHECKING)
        same_data, chosen = workspace.data is self._checked, self.order.value
        self.order.offer(order_titles(workspace.data, workspace.readout))
        self.order.show_value(chosen)
        self.view.show_heat_map(None)
        if not same_data:
            self._checked = None
            self.health.show_findings([])
        if self.isVisible():
            self._compute()

    def _compute(self) -> None:
        study, data = self._workspace.study, self._workspace.data
        if study is None or data is None:
            return
        if self.view.heat is None:
            self._order_rows()
        if self._checked is not data:

            def show(found: list[Finding]) -> None:
                self._checked = data
                self.health.show_findings(found)

            self._workspace.jobs.start(
                _CHECKING, "Checking the matrix", lambda p: findings(data, study.health(p)), show
            )

    def _order_rows(self) -> None:
        study, data, readout = self._workspace.study, self._workspace.data, self._workspace.readout
        assert study and data
        assert self._workspace.state
        atlas, by = self._workspace.state.atlas, self.order.value

        def show(heat: HeatMap) -> None:
            for end, sign, value in zip(self._ends, "≤≥", heat.scale, strict=True):
                end.setText(f"{sign} {figure(value)}")
            self.view.show_heat_map(heat)

        self._workspace.jobs.start(
            _ORDERING, "Ordering the matrix", lambda p: heat_map(data, readout, atlas, by, p), show
        )
