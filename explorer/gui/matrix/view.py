"""The heat map, sampled anew for each zoom."""

import numpy as np
from PySide6.QtCore import Signal

from explorer.charts.plots.heat_map import HeatMap, heat_map_chart, selection_layers
from explorer.charts.words.descriptions import object_class
from explorer.core.arrays import Floats, Indices
from explorer.core.wording import figure
from explorer.gui.plots.explorable import ExplorableView
from explorer.gui.workspace import Workspace

_NAME_DIGITS, _FEWEST_CELLS = 13, 8


class HeatMapView(ExplorableView):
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
        readout, selection = self.workspace.readout, self.workspace.selection
        objects: Indices = np.array(selection.objects, np.intp)
        if readout and selection.prototype is not None and not len(objects):
            objects = readout.field(selection.prototype)
        self.show_front(selection_layers(self.heat, objects, self.data_viewport().bounds))

    def _select_at(self, place: Floats) -> None:
        pair = self.heat and self.heat.objects_at(place)
        self.workspace.select(objects=tuple(dict.fromkeys(pair or ())))
