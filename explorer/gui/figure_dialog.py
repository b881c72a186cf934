"""The dialog of "Export a figure": any chart of the study, with a live preview."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase

from PySide6.QtCore import QRectF, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QBrush,
    QColor,
    QGuiApplication,
    QImage,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
)
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QDoubleSpinBox, QLineEdit, QWidget

from explorer.charts.catalogue import Showing, coloured_map_titles, plot_of, plot_titles
from explorer.charts.plots.heat_map import order_titles
from explorer.core.chart import Plot
from explorer.core.errors import InputError
from explorer.core.progress import Progress, within
from explorer.export.style import (
    DPIS,
    FIGURE_FORMATS,
    FONT_SIZES,
    HEIGHTS_MM,
    LEGENDS,
    MM_PER_INCH,
    MOST_PANELS,
    PRESET_TITLES,
    PRESETS,
    WIDTHS_MM,
    FigureStyle,
)
from explorer.gui.dialogs import answer_buttons
from explorer.gui.exporter import Exporter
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
    tick,
    tip,
    titled,
)

_SQUARE = 8
_PANEL = "Add another chart to the same figure. The panels are lettered A, B, C."
_PAGES = " Save writes all pages: into one PDF, or else each to a file of its own."
_UNITS = {1.0: "mm", MM_PER_INCH: "inches"}
_PREVIEWING, _COPYING = "preview", "copy"
_PAUSE_MILLISECONDS = 120
_SIDE_DIGITS, _SCROLL_BAR = 38, 24
# A taller figure is shown at its full width, and scrolls.
_TALLEST_FITTED = 1.7


def _chequers() -> QBrush:
    tile = QPixmap(2 * _SQUARE, 2 * _SQUARE)
    tile.fill(QColor("#ffffff"))
    with QPainter(tile) as painter:
        for corner in (0, _SQUARE):
            painter.fillRect(corner, corner, _SQUARE, _SQUARE, QColor("#e4e7eb"))
    return QBrush(tile)


class Preview(QWidget):
    """The picture of the figure as it will be exported."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview of the figure")
        self.image = QImage()

    def show_image(self, image: QImage) -> None:
        self.image = image
        self.setMinimumHeight(round(image.height() / self.devicePixelRatioF()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        size: QSize = self.image.size() / self.devicePixelRatioF()
        size = size.scaled(size.boundedTo(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
        left, top = (self.width() - size.width()) // 2, (self.height() - size.height()) // 2
        area = QRectF(left, top, size.width(), size.height())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(area, _chequers())
            painter.drawImage(area, self.image)


def _number(tooltip: str) -> QDoubleSpinBox:
    box = QDoubleSpinBox()
    box.setKeyboardTracking(False)
    box.setToolTip(tip(tooltip))
    return box


def _text(placeholder: str, tooltip: str) -> QLineEdit:
    field = QLineEdit(placeholderText=placeholder, maxLength=300)
    field.setToolTip(tip(tooltip))
    return field


class StyleForm(QWidget):
    """The form that sets the figure's size and style."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._unit = 1.0
        self.preset = Choice(
            PRESET_TITLES | {None: "Your own"},
            "Usual widths of journals, and a 16:9 slide.",
            self.use,
        )
        self.wide = _number("As printed. Text keeps its size, whatever the width.")
        self.high = _number(
            "Automatic gives the chart, its legend and its caption the room they need."
        )
        self.high.setSpecialValueText("Automatic")
        self.unit = Choice(
            _UNITS, "The unit of the width and the height.", self._use_unit, letters=5
        )
        self.dpi = count_box(*DPIS, "Dots per inch of a PNG or TIFF. Journals ask for 300 or more.")
        self.dpi.setSuffix(" dpi")
        self.dpi.setKeyboardTracking(False)
        self.font_size = _number("As printed. Journals ask for 6 to 9 points.")
        self.font_size.setRange(*FONT_SIZES)
        self.font_size.setDecimals(1)
        self.font_size.setSuffix(" pt")
        self.title = _text("None", "A title above the figure.")
        self.x_title = _text("Automatic", "The title of the horizontal axis; a space for none.")
        self.y_title = _text("Automatic", "The title of the vertical axis; a space for none.")
        self.per_row = Choice(
            {None: "Automatic", 1: "1", 2: "2", 3: "3", 4: "4"},
            "How many panels stand side by side.",
        )
        self.legend = Choice(LEGENDS, "Where the key to colours and markers stands.")
        self.background = Choice(
            {False: "White", True: "Transparent"}, "Whatever the look of the window."
        )
        self.greyscale = tick("Greyscale", "Greys and shapes that stay apart in black and white.")
        self.caption = tick("Caption", "A note below, such as how much of the data a map shows.")
        self.caption.setChecked(True)
        width = frame(row(self.wide, self.unit))
        width.setToolTip(self.wide.toolTip())
        self.rows = form(
            {
                "In a row": self.per_row,
                "Size": self.preset,
                "Width": width,
                "Height": self.high,
                "Resolution": self.dpi,
                "Font size": self.font_size,
                "Title": self.title,
                "X axis": self.x_title,
                "Y axis": self.y_title,
                "Legend": self.legend,
                "Background": self.background,
            }
        )
        self.wide.setAccessibleName("Width")
        self.unit.setAccessibleName("Unit")
        self.rows.addRow(row(self.greyscale, self.caption))
        self.setLayout(self.rows)
        self._use_unit(1.0)
        self.use("two-columns")
        for signal in (
            *(box.valueChanged for box in (self.wide, self.high, self.dpi, self.font_size)),
            *(field.textChanged for field in (self.title, self.x_title, self.y_title)),
            *(choice.activated for choice in (self.per_row, self.legend, self.background)),
            *(box.toggled for box in (self.greyscale, self.caption)),
        ):
            signal.connect(self._on_change)

    def value(self) -> FigureStyle:
        across, up = (f.text().strip() if f.text() else None for f in (self.x_title, self.y_title))
        automatic = self.high.value() == self.high.minimum()
        return FigureStyle(
            self._mm(self.wide, WIDTHS_MM),
            None if automatic else self._mm(self.high, HEIGHTS_MM),
            self.dpi.value(),
            self.font_size.value(),
            self.title.text().strip(),
            across,
            up,
            self.caption.isChecked(),
            self.legend.value,
            self.greyscale.isChecked(),
            self.background.value,
            self.per_row.value,
        )

    def use(self, preset: str | None) -> None:
        if preset:
            self._show_size(PRESETS[preset])
            self.preset.show_value(preset)

    def _show_size(self, style: FigureStyle) -> None:
        self.wide.setValue(style.width_mm / self._unit)
        self.high.setValue((style.height_mm or 0) / self._unit)
        self.dpi.setValue(round(style.dpi))
        self.font_size.setValue(style.font_size)

    def _mm(self, box: QDoubleSpinBox, limits: tuple[int, int]) -> float:
        return min(max(box.value() * self._unit, limits[0]), limits[1])

    def _use_unit(self, unit: float) -> None:
        style, self._unit = self.value(), unit
        for box, (least, most) in ((self.wide, WIDTHS_MM), (self.high, HEIGHTS_MM)):
            box.setDecimals(1 if unit == 1 else 2)
            box.setSingleStep(5 if unit == 1 else 0.25)
            box.setRange(least / unit, most / unit)
        self._show_size(style)

    def _on_change(self) -> None:
        now = self.value()
        fitting = (
            key
            for key, style in PRESETS.items()
            if abs(style.width_mm - now.width_mm)
            + abs((style.height_mm or 0) - (now.height_mm or 0))
            < 0.3
        )
        self.preset.show_value(next(fitting, None))
        self.changed.emit()


class ExportDialog(QDialog):
    """The dialog of "Export a figure".

    One serves the whole window, so that the next figure starts from the last one's settings.
    """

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
        self.panels = [
            Choice({}, _PANEL, lambda _: self._use_figure()) for _ in range(MOST_PANELS - 1)
        ]
        self.extent = Choice(
            {"view": "As on screen", "selection": "With the selection", "all": "Everything"},
            "With the window’s zoom and hidden classes; with its selection too; or with neither.",
            lambda _: self._redraw(),
        )
        self.order = Choice({}, "Of rows and columns.", lambda _: self._redraw())
        self.count = count_box(
            1, 12, "How many exemplars a card shows; twice as many photos or texts."
        )
        self.count.valueChanged.connect(self._redraw)
        self.page = count_box(1, 1, "The page to look at, or to copy.")
        self.page.valueChanged.connect(self._redraw)
        self.format = Choice(
            FIGURE_FORMATS, "SVG and PDF stay sharp at any size, and their text can be edited."
        )
        self.settings = StyleForm()
        self.settings.changed.connect(self._redraw)
        panels = {f"Panel {ascii_uppercase[at]}": box for at, box in enumerate(self.panels, 1)}
        first = {
            "Figure": self.figure,
            **panels,
            "Show": self.extent,
            "Order": self.order,
            "K": self.count,
            "Page": self.page,
        }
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
        titles = plot_titles(showing) | coloured_map_titles(showing)
        self.figure.offer(titles)
        self.figure.show_value(figure)
        for box in self.panels:
            box.offer({None: "None"} | titles)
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

    @property
    def _keys(self) -> list[str]:
        return [box.value for box in (self.figure, *self.panels) if box.value]

    @property
    def _kinds(self) -> list[str]:
        return [key.partition(":")[0] for key in self._keys]

    def _use_figure(self) -> None:
        keys, settings, rows = self._keys, self.settings, self.settings.rows
        # The chosen panels close ranks, and one empty row offers the next.
        for at, box in enumerate(self.panels, 1):
            box.show_value(keys[at] if at < len(keys) else None)
            rows.setRowVisible(box, at <= len(keys))
        zoomed = {"map", "heat-map", "dendrogram", "spanning-tree"}
        rows.setRowVisible(self.extent, not zoomed.isdisjoint(self._kinds))
        rows.setRowVisible(self.page, False)
        self.page.setValue(1)
        rows.setRowVisible(self.order, "heat-map" in keys)
        rows.setRowVisible(self.count, "exemplars" in keys)
        rows.setRowVisible(settings.per_row, len(keys) > 1)
        for field in (settings.x_title, settings.y_title):
            rows.setRowVisible(field, len(keys) == 1)
            field.clear()
        if len(keys) == 1:
            settings.title.clear()
        self._redraw()

    def _redraw(self) -> None:
        if self.isVisible():
            self.message.setText("Drawing…")
            self._pause.start()

    def _plotter(self) -> Callable[[Progress], list[Plot]]:
        """Return a function for a background job that holds the present choices, and no widget."""
        showing, plots = self._showing, self._plots
        assert showing
        keys, extent, order, count = (
            self._keys,
            self.extent.value,
            self.order.value,
            self.count.value(),
        )
        if extent == "all":
            style = replace(showing.style, hidden=frozenset())
            trees = replace(showing.trees, zoom=None, spanning_zoom=None)
            showing = replace(showing, style=style, map_zoom=None, heat_zoom=None, trees=trees)
        if order != showing.heat_order:
            showing = replace(showing, heat_order=order, heat_zoom=None)
        selection = showing.selection if extent == "selection" else showing.selection.cleared
        showing = replace(showing, selection=replace(selection, exemplar_count=count))

        def make(progress: Progress) -> list[Plot]:
            chosen = []
            for at, figure in enumerate(keys):
                if (key := (figure, extent, order, count)) not in plots:
                    part = within(progress, 0.3 * at / len(keys), 0.3 * (at + 1) / len(keys))
                    plots[key] = plot_of(figure, showing, part)
                chosen.append(plots[key])
            return chosen

        return make

    def _renderer(self) -> Callable[[FigureStyle, Progress], tuple[bytes, int]]:
        """Return a function that gives the chosen page as a PNG, and the number of pages."""
        make, page = self._plotter(), self.page.value()

        def render(style: FigureStyle, progress: Progress) -> tuple[bytes, int]:
            # matplotlib loads here, off the window's thread.
            from explorer.export.figures import figure_bytes, pages_of

            pages = pages_of(make(progress), style)
            shown = pages[min(page, len(pages)) - 1]
            return figure_bytes(shown, style, "png", within(progress, 0.3, 1)), len(pages)

        return render

    def _draw(self) -> None:
        render, style, shape = self._renderer(), self.settings.value(), self._shape
        ratio = self.devicePixelRatioF()
        width, height = ratio * (self._room.width() - _SCROLL_BAR), ratio * self._room.height()

        def fitted(shape: float) -> float:
            return width if shape > _TALLEST_FITTED else min(width, (height - 2) / shape)

        pages = 1

        def work(progress: Progress) -> QImage:
            def drawn(pixels: float) -> QImage:
                nonlocal pages
                dpi = min(max(pixels / style.width_mm * MM_PER_INCH, DPIS[0]), DPIS[1])
                content, pages = render(replace(style, dpi=dpi), progress)
                return QImage.fromData(content)

            image = drawn(fitted(shape))
            wanted = round(fitted(image.height() / image.width()))
            if wanted > 1.15 * image.width():
                return drawn(wanted)
            smooth = Qt.TransformationMode.SmoothTransformation
            return image.scaledToWidth(wanted, smooth) if wanted < image.width() - 1 else image

        def show(image: QImage) -> None:
            self._shape = image.height() / image.width()
            self.preview.show_image(image)
            with QSignalBlocker(self.page):
                self.page.setMaximum(pages)
            self.page.setSuffix(f" of {pages}")
            self.settings.rows.setRowVisible(self.page, pages > 1)
            size = f"{style.width_mm:.0f} × {style.width_mm * self._shape:.0f} mm."
            self._say(size + _PAGES * (pages > 1), True)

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
        make, style, chosen = self._plotter(), self.settings.value(), self.format.value

        def write(path: Path, progress: Progress) -> None:
            from explorer.export.figures import save_figure

            save_figure(make(progress), path, style, within(progress, 0.3, 1))

        formats = {chosen: FIGURE_FORMATS[chosen]} | FIGURE_FORMATS
        self._exporter.ask(
            "Save the figure", "-".join(self._kinds), formats, write, self, then=self.accept
        )

    def _copy(self) -> None:
        render, style = self._renderer(), self.settings.value()

        def work(progress: Progress) -> QImage:
            return QImage.fromData(render(style, progress)[0])

        def copy(picture: QImage) -> None:
            # A QMimeData made in Python would crash the program on exit if still on the clipboard.
            QGuiApplication.clipboard().setImage(picture)
            self.message.setText("Copied.")

        self.message.setText("Copying…")
        self._jobs.start(_COPYING, "Copying the figure", work, copy, on_error=self._refuse)

    def _let_go(self) -> None:
        self._pause.stop()
        self._jobs.cancel(_PREVIEWING)
        self._showing, self._plots = None, {}
