"""A chart's legend, where it only explains."""

from PySide6.QtCore import Qt

from explorer.core.chart import Chart
from explorer.gui.plots.sprites import mark_icon
from explorer.gui.table import Column, Table


class Key(Table):
    def __init__(self, name: str, digits: int) -> None:
        super().__init__(name, headers=False)
        self.setProperty("role", "bare")
        self.setSelectionMode(Table.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFixedWidth(digits * self.fontMetrics().horizontalAdvance("0"))

    def show_legend(self, chart: Chart) -> None:
        key = [entry for section in chart.legend for entry in section.entries]
        self.show_rows(
            len(key), [Column("", lambda r: key[r].text, icon=lambda r: mark_icon(key[r].mark))]
        )
