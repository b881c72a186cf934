"""Small pictures of objects, drawn once for all the views that show them."""

from collections import OrderedDict

from PySide6.QtGui import QPixmap

from explorer.data.kinds.kind import Painter
from explorer.gui import theme
from explorer.gui.plots.layers import thumbnail

_MOST_PIXELS = 16_000_000


class Thumbnails:
    """A painter's pictures. Those that were not asked for the longest make room for new ones."""

    def __init__(self, painter: Painter | None = None) -> None:
        self.painter = painter
        self._kept: OrderedDict[object, QPixmap] = OrderedDict()
        self._pixels = 0

    def of(
        self, index: int, width: int, height: int, ratio: float, reference: int | None = None
    ) -> QPixmap | None:
        """An object's picture, set against `reference`; None if there is nothing to draw."""
        key = (index, width, height, ratio, reference, theme.is_dark())
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        chart = self.painter.picture(index, reference, width) if self.painter else None
        if chart is None:
            return None
        picture = self._kept[key] = thumbnail(chart, width, height, ratio)
        self._pixels += picture.width() * picture.height()
        while self._pixels > _MOST_PIXELS:
            oldest = self._kept.popitem(last=False)[1]
            self._pixels -= oldest.width() * oldest.height()
        return picture
