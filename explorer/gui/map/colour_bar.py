"""The legend of a gradient, beside the map."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from explorer.core.chart import INK, ColourScale
from explorer.gui import theme
from explorer.gui.widgets import tip

_LEFT, _WIDTH, _TICK, _LINES = 6, 14, 4, 12


class ColourBar(QWidget):
    """An upright colour bar with its title and ticks. It hides when there is no gradient."""

    def __init__(self) -> None:
        super().__init__()
        self.scale: ColourScale | None = None
        self.setAccessibleName("Colour bar")
        self.setFixedHeight(_LINES * self.fontMetrics().height())
        self.hide()

    def show_scale(self, scale: ColourScale | None) -> None:
        self.scale = scale
        self.setVisible(scale is not None)
        if scale:
            self.setToolTip(tip(f"{scale.title}: from {scale.ends[0]} to {scale.ends[1]}"))
        self.update()

    @property
    def texts(self) -> list[str]:
        return [self.scale.title, *(text for _, text in self.scale.ticks)] if self.scale else []

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.scale is None:
            return
        painter, metrics = QPainter(self), self.fontMetrics()
        line = metrics.height()
        bar = QRectF(_LEFT, 1.8 * line, _WIDTH, self.height() - 2.5 * line)
        ramp = QLinearGradient(bar.bottomLeft(), bar.topLeft())
        for place, colour in enumerate(self.scale.palette.tolist()):
            ramp.setColorAt(place / (len(self.scale.palette) - 1), QColor(*colour))
        painter.fillRect(bar, ramp)
        painter.setPen(theme.colour(theme.QUIET))
        title = metrics.elidedText(
            self.scale.title, Qt.TextElideMode.ElideMiddle, self.width() - _LEFT
        )
        painter.drawText(QPointF(_LEFT, line), title)
        painter.setPen(theme.colour(INK))
        for fraction, text in self.scale.ticks:
            y = bar.bottom() - fraction * bar.height()
            painter.drawLine(QPointF(bar.right(), y), QPointF(bar.right() + _TICK, y))
            painter.drawText(QPointF(bar.right() + 2 * _TICK, y + metrics.capHeight() / 2), text)
