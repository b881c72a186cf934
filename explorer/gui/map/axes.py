"""Choosing the map's two axes from a bar chart of their shares."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from explorer.charts.plots.axis_shares import axes_chart
from explorer.core.arrays import Floats
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.widgets import Choice, frame, label, row, tip
from explorer.gui.workspace import Workspace
from explorer.study.atlas import Plane


class AxesChooser(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._plane: Plane | None = None
        self.bars = ChartView()
        self.bars.setAccessibleName("Shares of the axes")
        self.bars.setToolTip(
            tip(
                "How much of the spread between the objects each axis holds. The map shows two at "
                "a time, and groups that overlap on one pair may part on another. Click two bars "
                "in turn to see them."
            )
        )
        self.bars.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.bars.clicked.connect(self._on_bar)
        self.across = Choice({}, "The horizontal axis.", lambda axis: self._put(0, axis), 2)
        self.up = Choice({}, "The vertical axis.", lambda axis: self._put(1, axis), 2)
        self.across.setAccessibleName("Horizontal axis")
        self.up.setAccessibleName("Vertical axis")
        self.lists = frame(row(label("Axes"), self.across, self.up, spacing=4))
        self.setLayout(row(self.bars))

    def show_plane(self, plane: Plane, with_bars: bool) -> None:
        shares = plane.projection.shares
        self.lists.setVisible(shares is not None and len(shares) > 2)
        self.setVisible(with_bars and not self.lists.isHidden())
        if shares is None or plane is self._plane:
            return
        self._plane = plane
        self.bars.show_chart(axes_chart(shares, plane.axes))
        for choice, axis in zip((self.across, self.up), plane.axes, strict=True):
            choice.offer({axis: str(axis + 1) for axis in range(len(shares))})
            choice.show_value(axis)

    def _on_bar(self, place: Floats) -> None:
        """The bar clicked before goes across and this one up, so two clicks reach any pair."""
        axis = min(max(round(place[0]) - 1, 0), self.up.count() - 1)
        if axis != self.up.value:
            self._show((self.up.value, axis))

    def _put(self, side: int, axis: int) -> None:
        assert self._plane
        axes = list(self._plane.axes)
        if axes[1 - side] == axis:
            axes.reverse()
        axes[side] = axis
        self._show((axes[0], axes[1]))

    def _show(self, axes: tuple[int, int]) -> None:
        assert self._plane
        self.across.show_value(axes[0])
        self.up.show_value(axes[1])
        self._workspace.show_map(self._plane.projection.kind, axes)
