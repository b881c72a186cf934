"""The Matrix tab: the heat map beside the health card. Both are computed when first seen."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from explorer.charts.plots.heat_map import (
    HeatMap,
    heat_map,
    heat_map_chart,
    order_titles,
    scale_chart,
    selection_layers,
)
from explorer.charts.words.descriptions import object_class
from explorer.charts.words.health import Finding, findings
from explorer.core.arrays import Floats, Indices
from explorer.core.wording import figure
from explorer.data.dataset import Dataset
from explorer.gui.plots.chart_view import ExplorableView
from explorer.gui.plots.layers import thumbnail
from explorer.gui.widgets import (
    STRETCH,
    Choice,
    column,
    frame,
    heading,
    label,
    row,
    scrolling,
    tip,
    titled,
)
from explorer.gui.workspace import Workspace

_NAME_DIGITS, _FEWEST_CELLS = 13, 8
_MOST_FINDINGS = 5
_ORDERING, _CHECKING = "heat map", "health"
_CARD_DIGITS = 29


class HeatMapView(ExplorableView):
    """The heat map of the dissimilarities."""

    captioned = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Heat map")
        self.heat: HeatMap | None = None
        # A width that followed the names would change the view, and so the names.
        self.getAxis("left").setWidth(_NAME_DIGITS * self.fontMetrics().horizontalAdvance("0"))
        self.hideAxis("bottom")
        self.box.sigRangeChanged.connect(self._resample)
        self.box.sigResized.connect(self._resample)
        self.clicked.connect(self._select_at)
        workspace.selection_changed.connect(self._show_selection)

    def show_heat_map(self, heat: HeatMap | None) -> None:
        self.heat = None
        self.setVisible(heat is not None)
        if heat:
            self.show_chart(heat_map_chart(heat, heat.bounds, 1, 1))
            self.confine(min(_FEWEST_CELLS, len(heat.order)))
            self.heat = heat
            self._resample()

    def describe(self, place: Floats) -> list[str]:
        pair = self.heat and self.heat.objects_at(place)
        if not (self.heat and pair):
            return []
        data = self.heat.data
        value = data.dissimilarities.block(np.array(pair[:1]), np.array(pair[1:]))[0, 0]
        names = (
            f"{data.names[index]} · {object_class(data, index, None)}".strip(" ·") for index in pair
        )
        return [*names, f"Dissimilarity {figure(float(value))}"]

    def objects_inside(self, outline: Floats) -> Indices:
        return self.heat.objects_between(outline) if self.heat else np.empty(0, np.intp)

    def _resample(self) -> None:
        viewport = self.data_viewport()
        if self.heat and min(viewport.width, viewport.height) > 0:
            size = (viewport.width, viewport.height)
            self.redraw_chart(chart := heat_map_chart(self.heat, viewport.bounds, *size))
            self.captioned.emit(chart.caption)
            self._show_selection()

    def _show_selection(self) -> None:
        if self.heat is None:
            return
        objects = self.workspace.selection.objects_in(self.workspace.readout)
        self.show_front(selection_layers(self.heat, objects, self.data_viewport().bounds))

    def _select_at(self, place: Floats) -> None:
        pair = self.heat and self.heat.objects_at(place)
        self.workspace.select(objects=tuple(dict.fromkeys(pair or ())))


class HealthCard(QWidget):
    """The card beside the heat map, with the findings on the matrix's health."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = [
            (label(wrap=True), label(role="title", wrap=True), label(role="quiet", wrap=True))
            for _ in range(_MOST_FINDINGS)
        ]
        blocks = (column(*parts, spacing=0) for parts in self.rows)
        self.setLayout(column(heading("Health"), *blocks, STRETCH, margin=10, spacing=10))

    def show_findings(self, findings: list[Finding]) -> None:
        blank = [Finding("", "", "", "")] * (_MOST_FINDINGS - len(findings))
        for parts, finding in zip(self.rows, findings + blank, strict=True):
            texts = (finding.title, finding.figure, finding.meaning)
            for part, text in zip(parts, texts, strict=True):
                part.setText(text)
                part.setToolTip(tip(finding.method))
                part.setVisible(bool(text))


class MatrixTab(QFrame):
    """The Matrix tab, with its choice of the heat map's order."""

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
        map_cache, by = self._workspace.state.map_cache, self.order.value

        def show(heat: HeatMap) -> None:
            for end, sign, value in zip(self._ends, "≤≥", heat.scale, strict=True):
                end.setText(f"{sign} {figure(value)}")
            self.view.show_heat_map(heat)

        self._workspace.jobs.start(
            _ORDERING,
            "Ordering the matrix",
            lambda p: heat_map(data, readout, map_cache, by, p),
            show,
        )
