"""More points than markers could tell apart, as coloured dots in one picture."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from explorer.core.arrays import Floats, Indices
from explorer.core.chart import MUTED, Mark
from explorer.gui import theme

MOST_MARKERS = 12_000
_DOT_PIXELS = 2


def paint_raster(
    painter: QPainter,
    xs: Floats,
    ys: Floats,
    which: Indices,
    marks: Sequence[Mark],
    width: float,
    height: float,
) -> None:
    """Each dot has the colour of the last point in it, as markers would cover each other."""
    # A border of one dot takes the points that lie just outside.
    rows, columns = (int(side // _DOT_PIXELS) + 3 for side in (height, width))
    down = (ys / _DOT_PIXELS + 1).astype(np.int32).clip(0, rows - 1)
    across = (xs / _DOT_PIXELS + 1).astype(np.int32).clip(0, columns - 1)
    colours = [theme.colour(m.fill or m.edge or MUTED, (1 + m.opacity) / 2).rgba() for m in marks]
    dots = np.zeros(rows * columns, np.uint32)
    dots[down * columns + across] = np.array(colours, np.uint32)[which]
    form = QImage.Format.Format_ARGB32
    area = QRectF(-_DOT_PIXELS, -_DOT_PIXELS, columns * _DOT_PIXELS, rows * _DOT_PIXELS)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
    painter.drawImage(area, QImage(dots.data, columns, rows, 4 * columns, form))
