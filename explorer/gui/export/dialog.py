"""The export dialog: any chart of the study, with a live preview."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QImage, QResizeEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from explorer.charts.catalogue import Showing, plot_of, plot_titles
from explorer.charts.plot import Plot
from explorer.charts.plots.heat_map import order_titles
from explorer.core.errors import InputError
from explorer.core.files import replacing
from explorer.core.progress import Progress, within
from explorer.export.formats import FIGURE_FORMATS, figure_format
from explorer.export.style import DPIS, MM_PER_INCH, FigureStyle
from explorer.gui.dialogs import answer_buttons
from explorer.gui.export.exporter import Exporter
from explorer.gui.export.preview import Preview
from explorer.gui.export.style_form import StyleForm
from explorer.gui.jobs import Jobs
from explorer.gui.widgets import (
    STRETCH,
    Choice,
    column,
    count_box,
    form,
    frame,
    label,
    row,
    scrolling,
    tip,
    titled,
)
from explorer.study.selection import Selection

_PREVIEWING, _COPYING = "preview", "copy"
_PAUSE_MILLISECONDS = 120
_SIDE_DIGITS, _SCROLL_BAR = 38, 24
# A taller figure is shown at its full width, and scrolls.
_TALLEST_FITTED = 1.7


class ExportDialog(QDialog):
    """One serves the whole window, so that the next figure starts from the last one's settings."""

    def __init__(self, window: QWidget, jobs: Jobs, exporter: Exporter) -> None:
        super().__init__(window)
        self.setWindowTitle("Export a figure")
        self._jobs, self._exporter = jobs, exporter
        self._showing: Showing | None = None
        self._plots: dict[object, Plot] = {}
        self._shape = 0.75
        self._pause = QTimer(self, interval=_PAUSE_MILLISECONDS, singleShot=True)
        self._pause.timeout.connect(self._draw)
        self.figure = Choice({}, "Every chart that the study has.", lambda _: self._use_figure())
        self.extent = Choice(
            {"view": "As on screen", "selection": "With the selection", "all": "Everything"},
            "With the window’s zoom and hidden classes; with its selection too; or with neither.",
            lambda _: self._redraw(),
        )
        self.order = Choice({}, "Of rows and columns.", lambda _: self._redraw())
        self.count = count_box(1, 12, "How many nearest objects to show for each prototype.")
        self.count.valueChanged.connect(self._redraw)
        self.format = Choice(
            FIGURE_FORMATS, "SVG and PDF stay sharp at any size, and their text can be edited."
        )
        self.settings = StyleForm()
        self.settings.changed.connect(self._redraw)
        first = {"Figure": self.figure, "Show": self.extent, "Order": self.order, "K": self.count}
        for place, (title, field) in enumerate(first.items()):
            self.settings.rows.insertRow(place, *titled(title, field))
        form({"Format": self.format}, self.settings.rows)
        self.preview, self.message = Preview(), label(role="quiet", wrap=True)
        self._room = scrolling(self.preview)
        buttons, self.save = answer_buttons(self, "Save…")
        buttons.accepted.disconnect()
        buttons.accepted.connect(self._ask_where)
        self.copy = buttons.addButton("Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy.setToolTip(tip("As a picture, to paste into a document or a slide."))
        self.copy.clicked.connect(self._copy)
        side = scrolling(frame(column(self.settings, STRETCH)))
        side.setFixedWidth(_SIDE_DIGITS * self.fontMetrics().horizontalAdvance("0"))
        bottom = row(self.message, buttons)
        bottom.setStretch(0, 1)
        self.setLayout(column(row(side, self._room, spacing=14), bottom, margin=12, spacing=10))
        self.finished.connect(self._let_go)

    def offer(self, showing: Showing, figure: str) -> None:
        self._showing = showing
        self.figure.offer(plot_titles(showing))
        self.figure.show_value(figure)
        self.order.offer(order_titles(showing.data, showing.readout))
        self.order.show_value(showing.heat_order)
        self.count.setValue(showing.selection.exemplar_count)
        self.preview.show_image(QImage())
        if window := self.parentWidget():
            self.resize(window.size() * 0.88)
        self.open()
        self._use_figure()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._redraw()

    @property
    def is_busy(self) -> bool:
        return self._pause.isActive() or self._jobs.is_running(_PREVIEWING)

    def _use_figure(self) -> None:
        key, rows = self.figure.value, self.settings.rows
        rows.setRowVisible(self.extent, key in ("map", "heat-map"))
        rows.setRowVisible(self.order, key == "heat-map")
        rows.setRowVisible(self.count, key == "exemplars")
        for field in (self.settings.title, self.settings.x_title, self.settings.y_title):
            field.clear()
        self._redraw()

    def _redraw(self) -> None:
        if self.isVisible():
            self.message.setText("Drawing…")
            self._pause.start()

    def _renderer(self) -> Callable[[FigureStyle, str, Progress], bytes]:
        """For a background job: it holds the present choices, and no widget."""
        showing, plots = self._showing, self._plots
        assert showing
        figure, extent, order = (box.value for box in (self.figure, self.extent, self.order))
        key = (figure, extent, order, count := self.count.value())
        if extent == "all":
            style = replace(showing.style, hidden=frozenset())
            showing = replace(showing, style=style, map_zoom=None, heat_zoom=None)
        if order != showing.heat_order:
            showing = replace(showing, heat_order=order, heat_zoom=None)
        if figure == "exemplars" or extent != "selection":
            showing = replace(showing, selection=Selection(exemplar_count=count))

        def render(style: FigureStyle, form: str, progress: Progress) -> bytes:
            # matplotlib loads here, off the window's thread.
            from explorer.export.figures import figure_bytes

            if key not in plots:
                plots[key] = plot_of(figure, showing, within(progress, 0, 0.3))
            return figure_bytes(plots[key], style, form, within(progress, 0.3, 1))

        return render

    def _draw(self) -> None:
        render, style, shape = self._renderer(), self.settings.value(), self._shape
        ratio = self.devicePixelRatioF()
        width, height = ratio * (self._room.width() - _SCROLL_BAR), ratio * self._room.height()

        def fitted(shape: float) -> float:
            return width if shape > _TALLEST_FITTED else min(width, (height - 2) / shape)

        def work(progress: Progress) -> QImage:
            def drawn(pixels: float) -> QImage:
                dpi = min(max(pixels / style.width_mm * MM_PER_INCH, DPIS[0]), DPIS[1])
                return QImage.fromData(render(replace(style, dpi=dpi), "png", progress))

            image = drawn(fitted(shape))
            wanted = round(fitted(image.height() / image.width()))
            if wanted > 1.15 * image.width():
                return drawn(wanted)
            smooth = Qt.TransformationMode.SmoothTransformation
            return image.scaledToWidth(wanted, smooth) if wanted < image.width() - 1 else image

        def show(image: QImage) -> None:
            self._shape = image.height() / image.width()
            self.preview.show_image(image)
            self._say(f"{style.width_mm:.0f} × {style.width_mm * self._shape:.0f} mm.", True)

        self._jobs.start(_PREVIEWING, "Drawing", work, show, on_error=self._refuse, quiet=True)

    def _refuse(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            self._jobs.failed.emit(error)
        self._say(str(error), False)

    def _say(self, text: str, usable: bool) -> None:
        self.message.setText(text)
        for action in (self.save, self.copy):
            action.setEnabled(usable)

    def _ask_where(self) -> None:
        render, style, chosen = self._renderer(), self.settings.value(), self.format.value

        def write(path: Path, progress: Progress) -> None:
            content = render(style, figure_format(path), progress)
            with replacing(path) as stream:
                stream.write(content)

        formats = {chosen: FIGURE_FORMATS[chosen]} | FIGURE_FORMATS
        self._exporter.ask(
            "Save the figure", self.figure.value, formats, write, self, then=self.accept
        )

    def _copy(self) -> None:
        render, style = self._renderer(), self.settings.value()

        def work(progress: Progress) -> tuple[bytes, QImage]:
            return (content := render(style, "png", progress)), QImage.fromData(content)

        def copy(picture: tuple[bytes, QImage]) -> None:
            content = QMimeData()
            content.setData("image/png", picture[0])
            content.setImageData(picture[1])
            QGuiApplication.clipboard().setMimeData(content)
            self.message.setText("Copied.")

        self.message.setText("Copying…")
        self._jobs.start(_COPYING, "Copying the figure", work, copy, on_error=self._refuse)

    def _let_go(self) -> None:
        self._pause.stop()
        self._jobs.cancel(_PREVIEWING)
        self._showing, self._plots = None, {}
