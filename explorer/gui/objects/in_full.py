"""One object at its full size, and the window in which Space opens it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QPushButton, QSplitter, QWidget

from explorer.charts.in_full import all_values, whole_text
from explorer.charts.words.descriptions import object_status, verdict
from explorer.core.arrays import Indices
from explorer.core.chart import PAPER, Chart, Letters
from explorer.core.wording import shortened
from explorer.data.column_types import is_unknown
from explorer.data.dataset import Dataset
from explorer.data.formats.folders import is_reduced, original_image
from explorer.data.kinds.images import Shades, image_chart
from explorer.data.kinds.kind import Painter, Plotter
from explorer.gui import theme
from explorer.gui.dialogs import ask_folder, fill_most_of
from explorer.gui.inspector.case_list import PictureLegend
from explorer.gui.inspector.playing import PlayButton
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.plots.layers import thumbnail
from explorer.gui.table import Column, Table
from explorer.gui.widgets import STRETCH, button, column, label, row, tip
from explorer.gui.workspace import ShownObjects

_ENLARGING = "enlarge"
_STRIP_HEIGHT = 130
_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_ZOOMING = "Scroll to zoom, drag to move, double-click to see all."


class _Zoomable(ChartView):
    """A picture, or a trace that is drawn anew for the part of its axis in view."""

    def __init__(self) -> None:
        super().__init__(pg.ViewBox(enableMenu=False))
        self.setAccessibleName("The object in full")
        self._plot: Callable[[tuple[float, float] | None, int], Chart | None] | None = None
        self.box.sigRangeChangedManually.connect(self._follow_zoom)
        self.box.sigResized.connect(self._follow_zoom)

    def show_picture(self, chart: Chart) -> None:
        self._plot = None
        self._frame(chart)

    def show_plot(self, plot: Callable[[tuple[float, float] | None, int], Chart | None]) -> bool:
        """Keep the zoom, so that one peak can be followed from object to object."""
        zoom = self.zoom if self._plot else None
        if chart := plot(None, int(self.box.width())):
            self._plot = plot
            self._frame(chart)
            if zoom:
                self.box.setXRange(*np.array([zoom.left, zoom.right]) / self._unit[0], padding=0)
                self.box.sigRangeChangedManually.emit([True, False])
        return chart is not None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_all()
        self._follow_zoom()

    def _frame(self, chart: Chart) -> None:
        self.box.setMouseEnabled(True, self._plot is None)
        for side in ("bottom", "left"):
            self.plotItem.showAxis(side, self._plot is not None)
        self.show_chart(chart)

    def _follow_zoom(self) -> None:
        seen = self.data_viewport().bounds
        if self._plot and (chart := self._plot((seen.left, seen.right), int(self.box.width()))):
            self._back.show_layers(chart.layers)
            ends = np.array([chart.bounds.bottom, chart.bounds.top]) / self._unit[1]
            self.box.setYRange(*ends, padding=0)


class _Strip(QWidget):
    """An object's usual picture, as wide as the room."""

    chart_for: Callable[[int], Chart | None]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as surface:
            surface.fillRect(self.rect(), theme.colour(PAPER))
            width, height = max(self.width() - 16, 1), max(self.height() - 16, 1)
            if chart := self.chart_for(width):
                surface.drawPixmap(8, 8, thumbnail(chart, width, height, self.devicePixelRatioF()))


class LargeObject(QSplitter):
    """All of one object: its picture, text or values, beside its metadata. It shows no verdict."""

    def __init__(self, workspace: ShownObjects) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._workspace = workspace
        self._folder: Path | None = None
        self._shown: tuple[Dataset, Painter | None, int] | None = None
        self.chart, self.strip = _Zoomable(), _Strip()
        self._legend = PictureLegend(workspace)
        self.text = QPlainTextEdit(readOnly=True)
        self.text.setAccessibleName("The whole text")
        self.text.setStyleSheet(f"font-size: {self.font().pointSize() + 3}pt; padding: 8px")
        self.values, self.metadata = Table("All values"), Table("Its metadata")
        for table in (self.values, self.metadata):
            table.setSelectionMode(Table.SelectionMode.NoSelection)
        self.note, self.play = label(role="quiet", wrap=True), PlayButton(workspace)
        self.originals = button(
            "Find the originals…",
            lambda: ask_folder(
                self, "Where are the original images?", str(Path.home()), self._look_in
            ),
            "A study keeps only small copies. Choose the folder of your files to see all detail.",
        )
        below = row(self.play, self.note, self.originals)
        below.setStretch(1, 1)
        parts = column(self.chart, self.strip, self._legend, self.text, self.values, below)
        for place in (0, 1, 3, 4):
            parts.setStretch(place, 1)
        self._main = QWidget()
        self._main.setLayout(parts)
        self.addWidget(self._main)
        self.addWidget(self.metadata)
        self.setSizes([7000, 3000])
        workspace.data_changed.connect(self.clear)

    def clear(self) -> None:
        """Let go of the object, and of the zoom that would pass on to the next."""
        self._workspace.jobs.cancel(_ENLARGING)
        self._shown, self.strip.chart_for, self.chart._plot = None, lambda width: None, None

    def show_object(self, data: Dataset, painter: Painter | None, index: int) -> None:
        self._workspace.jobs.cancel(_ENLARGING)
        self._shown, note = (data, painter, index), ""
        text, values = whole_text(data, index), all_values(data, index)
        picture = painter.picture(index, None, self.width()) if painter else None
        zooms = isinstance(painter, Plotter) and self.chart.show_plot(partial(painter.plot, index))
        if painter and picture and painter.square:
            self.chart.show_picture(picture)
            zooms = True
        # A picture of nothing but letters would repeat the text's beginning.
        repeats = picture and all(isinstance(layer, Letters) for layer in picture.layers)
        has_strip = bool(picture and not zooms and not repeats)
        if painter and has_strip:
            self.strip.chart_for, note = partial(painter.picture, index, None), painter.explanation
            self.strip.setMaximumHeight(_STRIP_HEIGHT if text or values else 100 * _STRIP_HEIGHT)
            self.strip.update()
        self._legend.follow_data()
        self.text.setPlainText(text)
        _list(self.values, "Column", values)
        said = [
            (t, cells[index])
            for t, cells in data.metadata.items()
            if cells != data.labels and index < len(cells)
        ]
        _list(self.metadata, "Metadata", said)
        for part, needed in ((self.chart, zooms), (self.strip, has_strip), (self.text, text)):
            part.setVisible(bool(needed))
        is_blank = not (zooms or has_strip or text or values)
        self.note.setText(
            "There is nothing to show of it." if is_blank else note or _ZOOMING * zooms
        )
        self._main.setVisible(not (is_blank and said))
        self.play.offer(painter, index, data.names[index])
        self.originals.hide()
        if painter and picture and painter.square:
            self._enlarge(data, index)

    def _enlarge(self, data: Dataset, index: int) -> None:
        """Replace the study's small copy of an image by its file, if that can be found."""
        shown, source = data.attached or data.objects, self._workspace.source
        if shown is None or not is_reduced(copy := shown.items[index]):
            return

        def show(pixels: Shades | None) -> None:
            if pixels is not None:
                self.chart.show_picture(image_chart(pixels))
            rows, columns = (copy if pixels is None else pixels).shape[:2]
            what = "The study’s small copy" if pixels is None else "From the original file"
            self.note.setText(f"{what}, at {columns:,} × {rows:,} pixels. {_ZOOMING}")
            self.originals.setVisible(pixels is None)

        folders = [at for at in (self._folder, source and source.path) if at and at.is_dir()]
        work = partial(original_image, folders, data.names[index], copy)
        self._workspace.jobs.start(
            _ENLARGING, "", work, show, on_error=lambda error: show(None), quiet=True
        )

    def _look_in(self, folder: Path) -> None:
        self._folder = folder
        if self._shown:
            self.show_object(*self._shown)


def _list(table: Table, title: str, pairs: Sequence[tuple[str, str]]) -> None:
    def lacks(at: int) -> bool:
        return is_unknown(pairs[at][1])

    names = Column(title, lambda at: pairs[at][0])
    table.show_rows(
        len(pairs), [names, Column("Value", lambda at: pairs[at][1] or "no value", faint=lacks)]
    )
    table.setVisible(bool(pairs))


class FullView(QDialog):
    """The window that steps through some objects in full."""

    stepped = Signal(int)
    """The object on show."""

    def __init__(
        self, window: QWidget, workspace: ShownObjects, about: Callable[[int], str] | None = None
    ) -> None:
        super().__init__(window)
        self._about = about or self._status
        self.setWindowTitle("In full")
        self._window, self._workspace = window, workspace
        self.objects: Indices = np.empty(0, np.intp)
        self.place = 0
        self.large = LargeObject(workspace)
        self.title, self.about = label(role="title", wrap=True), label(role="quiet", wrap=True)
        self.count = label(role="quiet")
        self.previous = button("‹ Previous", lambda: self.step(-1), "The left arrow key.")
        self.next = button("Next ›", lambda: self.step(1), "The right arrow key.")
        close = button("Close", self.reject, "Space or Esc.")
        below = row(self.previous, self.next, self.count, STRETCH, close)
        layout = column(self.title, self.about, self.large, below, margin=12)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)
        for part in self.findChildren(QWidget):
            part.installEventFilter(self)
        workspace.data_changed.connect(self.reject)

    def show_objects(self, objects: Indices, place: int) -> None:
        self.objects, self.place = objects, place
        self.large.clear()
        fill_most_of(self, self._window)
        self.step(0)
        self.open()
        self.setFocus()

    def step(self, by: int) -> None:
        workspace, data = self._workspace, self._workspace.data
        assert data is not None
        left, last = int(self.objects[self.place]), len(self.objects) - 1
        self.place = min(max(self.place + by, 0), last)
        index = int(self.objects[self.place])
        # A single selection comes along, so that closing leaves the user at this object.
        if workspace.selection.objects == (left,):
            workspace.select(workspace.selection.prototype, (index,))
        self.title.setText(shortened(data.names[index], 120))
        self.title.setToolTip(tip(data.names[index]))
        self.about.setText(self._about(index))
        self.count.setText(f"{self.place + 1:,} of {last + 1:,}")
        self.previous.setEnabled(self.place > 0)
        self.next.setEnabled(self.place < last)
        self.large.show_object(data, workspace.painter, index)
        self.stepped.emit(index)

    def _status(self, index: int) -> str:
        data, readout = self._workspace.data, self._workspace.readout
        assert data is not None
        status = object_status(data, index)
        return f"{status[0].upper()}{status[1:]}. {verdict(readout, index) if readout else ''}"

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if by := (_STEPS | {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}).get(event.key()):
            self.step(by)
        elif event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.reject()
        elif event.key() == Qt.Key.Key_Return and self.large.play.isVisible():
            self.large.play.click()
        else:
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Take the arrows and Space from the text and the tables. A button keeps its Space."""
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        closes = event.key() == Qt.Key.Key_Space and not isinstance(watched, QPushButton)
        if taken := closes or event.key() in _STEPS:
            self.keyPressEvent(event)
        return taken
