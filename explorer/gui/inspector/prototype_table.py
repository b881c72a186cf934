"""The list of the current model's prototypes."""

from dataclasses import replace

from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon

from explorer.charts.encoding import CLASS, PROTOTYPE, encode
from explorer.charts.map_legend import prototype_mark
from explorer.charts.words.descriptions import purity_text
from explorer.gui.plots.sprites import mark_icon
from explorer.gui.table import Column, Table
from explorer.gui.workspace import Workspace


class PrototypeTable(Table):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Prototypes")
        self._workspace = workspace
        self._order: list[int] = []
        self.setIconSize(QSize(18, 18))
        workspace.model_changed.connect(self._show_model)
        workspace.model_dragged.connect(self._show_model)
        workspace.selection_changed.connect(self._follow_selection)
        self.row_chosen.connect(lambda row: workspace.select(prototype=self._order[row]))

    def _follow_selection(self) -> None:
        chosen = self._workspace.selection.prototype
        self.choose_row(None if chosen is None else self._order.index(chosen))

    def _show_model(self) -> None:
        readout = self._workspace.readout
        if readout is None:
            self.show_rows(0, ())
            return
        order = self._order = readout.by_class
        labels = readout.labels[order]
        sizes = readout.field_sizes[order]

        looks = encode(
            CLASS if len(readout.model.classes) else PROTOTYPE, readout.data, readout, False
        )

        def name(row: int) -> str:
            return (
                readout.names[order[row]]
                + " (pinned)" * readout.model.prototypes[order[row]].pinned
            )

        def icon(row: int) -> QIcon:
            code = int(labels[row]) if looks.key == CLASS else order[row]
            mark = prototype_mark(looks.colour(code), looks.shape(code))
            return mark_icon(replace(mark, size=11, edge_width=1.1), 18)

        columns = [
            Column("Name", name, "Named after its class, until you name it.", icon),
            Column(
                "Objects",
                lambda row: f"{sizes[row]:,}",
                "The size of its receptive field: the objects whose nearest prototype it is.",
                width=6,
            ),
        ]
        if len(readout.model.classes):
            texts = [purity_text(readout, index) for index in order]
            purity = Column(
                "Purity",
                texts.__getitem__,
                "How many of those objects have the prototype’s class. Only labelled training "
                "objects count; if there are others, the counts are given.",
                width=max(5, *map(len, texts)),
            )
            columns.append(purity)
        self.show_rows(len(labels), columns)
