"""A sheet on screen."""

from explorer.charts.sheets.sheet import Sheet
from explorer.gui.table import Column, Table

_MEASURED_ROWS, _PADDING = 50, 44


class SheetView(Table):
    """As high as its rows, up to `most_rows`; without that, as high as it is given room."""

    def __init__(self, name: str, most_rows: int | None = 12, selectable: bool = False) -> None:
        super().__init__(name)
        self._most_rows = most_rows
        if not selectable:
            self.setSelectionMode(Table.SelectionMode.NoSelection)

    def show_sheet(self, sheet: Sheet) -> None:
        measured = range(min(len(sheet), _MEASURED_ROWS))
        columns = [
            Column(
                cells.title,
                cells.text,
                cells.explanation,
                width=cells.show and max((len(cells.text(r)) for r in measured), default=0) + 1,
            )
            for cells in sheet.columns
        ]
        self.show_rows(len(sheet), columns)
        if self._most_rows:
            self.fit_height(min(len(sheet), self._most_rows))
            # The eye loses its row between a name and figures that stand far away.
            self.setMaximumWidth(sum(self._room_for(column, measured) for column in columns))

    def _room_for(self, column: Column, rows: range) -> int:
        widths = map(self.fontMetrics().horizontalAdvance, (column.title, *map(column.text, rows)))
        return max(widths) + _PADDING
