"""The settings of an exported figure."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

from explorer.export.style import (
    DPIS,
    FONT_SIZES,
    HEIGHTS_MM,
    LEGENDS,
    MM_PER_INCH,
    PRESET_TITLES,
    PRESETS,
    WIDTHS_MM,
    FigureStyle,
)
from explorer.gui.widgets import Choice, count_box, form, frame, row, tick, tip

_UNITS = {1.0: "mm", MM_PER_INCH: "inches"}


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
            *(choice.activated for choice in (self.legend, self.background)),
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
