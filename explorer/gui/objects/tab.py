"""The Objects tab: all objects as a sortable table or as a gallery."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, Qt
from PySide6.QtGui import QPainter, QShowEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QMenu,
    QSlider,
    QStackedWidget,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from explorer.charts.sheets.object_list import CLASS, TYPE, Field, fields, groupings, sorted_by
from explorer.charts.words.descriptions import object_class
from explorer.core.arrays import Indices, spaced
from explorer.core.chart import ACCENT, INK
from explorer.core.wording import counted
from explorer.gui import theme
from explorer.gui.inspector.case_list import PictureLegend
from explorer.gui.objects.gallery import SIZES, Gallery
from explorer.gui.objects.highlighting import highlighter_of
from explorer.gui.objects.thumbnails import Thumbnails
from explorer.gui.table import Column, Table
from explorer.gui.widgets import STRETCH, Choice, column, frame, label, native_keys, row, tick, tip
from explorer.gui.workspace import Workspace

_SORTING = "sort"
_GROUPS = {CLASS: "By class", TYPE: "By type", "": "Not grouped"}
_MEASURED_ROWS, _MOST_DIGITS = 30, 40
_PADDING, _ARROW = 6, 15


class ObjectTable(Table):
    """A table that scrolls sideways, and in which several rows can be highlighted."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.highlighter = highlighter_of(self)
        self.columns: Sequence[Column] = ()
        self._keys: list[str] = []
        self.setItemDelegate(_CellDelegate(self))
        self.horizontalHeader().setStyleSheet(f"::section {{ padding-right: {_ARROW}px }}")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setHorizontalScrollMode(Table.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)

    def show_objects(self, objects: Indices, selected: Sequence[int], shown: list[Field]) -> None:
        def cell(field: Field, at: int) -> str:
            return field.text(int(objects[at]))

        self.columns = [
            Column(f.title, partial(cell, f), f.explanation, width=1 if f.is_figure else None)
            for f in shown
        ]
        self.show_rows(len(objects), self.columns)
        self.highlighter.show(objects, selected)

    def size_columns(self, columns: Sequence[Column]) -> None:
        """Fit the columns to a sample of their cells, unless the user may have sized them."""
        keys = [str(self.row_count()), *(each.title for each in columns)]
        if keys == self._keys or not columns:
            return
        self._keys, width = keys, self.fontMetrics().horizontalAdvance
        rows = spaced(range(self.row_count()), _MEASURED_ROWS)
        for place, each in enumerate(columns):
            widest = max(width(f"   {each.title}"), *(width(each.text(at)) for at in rows), 0)
            self.setColumnWidth(
                place, min(widest, _MOST_DIGITS * width("0")) + 2 * _PADDING + _ARROW
            )


class _CellDelegate(QStyledItemDelegate):
    """Draws a cell in one call. Qt's own would ask Python for seven roles of each."""

    def __init__(self, table: ObjectTable) -> None:
        super().__init__(table)
        self._table = table

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        at, place, area, rows = index.row(), index.column(), option.rect, self._table.highlighter
        shown = self._table.columns[place]
        if rows.marked[at]:
            painter.fillRect(area, theme.colour("tint"))
        if at == rows.current and not place:
            painter.fillRect(area.left(), area.top(), 2, area.height(), theme.colour(ACCENT))
        if text := shown.text(at):
            area = area.adjusted(_PADDING, 0, -_ARROW if shown.width else -_PADDING, 0)
            cut = Qt.TextElideMode.ElideRight if place else Qt.TextElideMode.ElideMiddle
            painter.setPen(theme.colour(INK))
            text = option.fontMetrics.elidedText(text, cut, area.width())
            painter.drawText(area, _RIGHT if shown.width else _LEFT, text)


_LEFT, _RIGHT = (
    side.value | Qt.AlignmentFlag.AlignVCenter.value | Qt.TextFlag.TextSingleLine.value
    for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)


class ObjectsTab(QWidget):
    """The tab. It does no work while it is out of sight."""

    def __init__(self, workspace: Workspace, menu: QMenu) -> None:
        super().__init__()
        self._workspace = workspace
        self._fields: list[Field] = []
        self._sort, self._descending = "", False
        self._grouping: str | None = None
        self._prefers_gallery: bool | None = None
        self._pool: Indices | None = None
        """The objects that “Only the selected” has left."""
        self._shown_for: object = None
        self.table, self.gallery = ObjectTable("Objects"), Gallery("Gallery of objects")
        self.table.use_menu(menu)
        self.table.horizontalHeader().sectionClicked.connect(self._sort_by_column)
        self.gallery.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.gallery.customContextMenuRequested.connect(partial(self._offer, menu))
        self._views = QStackedWidget()
        for view in (self.table, self.gallery):
            self._views.addWidget(view)
            view.highlighter.picked.connect(lambda objects: workspace.select(objects=objects))
            view.highlighter.opened.connect(workspace.open_in_full)
        self.form = Choice({False: "Table", True: "Gallery"}, "Rows, or pictures.", self._use_form)
        self.group = Choice({}, "The headings of the gallery.", self._group_by, letters=10)
        self.order = Choice({}, "The order within each group.", self._sort_by, letters=12)
        self.side = QSlider(Qt.Orientation.Horizontal)
        self.side.setRange(SIZES[0], SIZES[2])
        self.side.setValue(SIZES[1])
        self.side.setMaximumWidth(120)
        self.side.setToolTip(tip("The size of the pictures."))
        self.side.valueChanged.connect(self.gallery.set_side)
        self.only = tick(
            "Only the selected",
            "List only what a lasso, a search or a click on a prototype has selected.",
        )
        self.only.toggled.connect(self._narrow)
        for widget, name in (
            (self.form, "Table or gallery"),
            (self.group, "Grouping"),
            (self.order, "Order"),
            (self.side, "Size of the pictures"),
        ):
            widget.setAccessibleName(name)
        self.summary = label(role="quiet", wrap=True)
        self._legend = frame(column(PictureLegend(workspace)))
        top = row(self.form, self.group, self.order, self.side, STRETCH, self.only)
        layout = column(top, self._views, self._legend, self.summary, margin=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        workspace.study_opened.connect(self._start_afresh)
        workspace.model_changed.connect(self._let_go)
        workspace.selection_changed.connect(self._refresh)
        workspace.suggestions_changed.connect(self._refresh)

    @property
    def view(self) -> ObjectTable | Gallery:
        return self.gallery if self._views.currentWidget() is self.gallery else self.table

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _start_afresh(self) -> None:
        self._workspace.jobs.cancel(_SORTING)
        self._sort, self._grouping, self._prefers_gallery = "", None, None
        self.only.setChecked(False)
        self._refresh()

    def _let_go(self) -> None:
        """Empty the views that are out of sight, or they would keep earlier data in memory."""
        nobody = np.empty(0, np.intp)
        if not self.table.isVisible():
            self.table.show_objects(nobody, (), [])
        if not self.gallery.isVisible():
            self.gallery.show_objects(nobody, (), Thumbnails(), lambda index: ())
        self._shown_for, self._fields = None, []

    def _use_form(self, gallery: bool) -> None:
        self._prefers_gallery = gallery
        self._refresh()

    def _group_by(self, grouping: str) -> None:
        self._grouping = grouping
        self._refresh()

    def _narrow(self) -> None:
        self._pool = None
        self._refresh()

    def _sort_by_column(self, place: int) -> None:
        key = self._fields[place].key
        self._show_sort()
        self._sort_by(key, key == self._sort and not self._descending)

    def _sort_by(self, key: str, descending: bool = False) -> None:
        def adopt(ranks: object) -> None:
            self._sort, self._descending = key, descending
            self._refresh()
            self.view.verticalScrollBar().setValue(0)

        # Reading a long column for the first time is slow. It is then remembered.
        ranks = next((field.ranks for field in self._fields if field.key == key), tuple)
        self._workspace.jobs.start(_SORTING, "Sorting", lambda progress: ranks(), adopt)

    def _offer(self, menu: QMenu, point: QPoint) -> None:
        menu.popup(self.gallery.viewport().mapToGlobal(point))

    def _refresh(self) -> None:
        workspace = self._workspace
        data, readout, selection = workspace.data, workspace.readout, workspace.selection
        if data is None or not self.isVisible():
            return
        painter = workspace.painter
        wanted = (
            painter and painter.square if self._prefers_gallery is None else self._prefers_gallery
        )
        in_gallery = bool(painter and wanted)
        keeps = any(v.highlighter.has_picked(selection.objects) for v in (self.table, self.gallery))
        if not self.only.isChecked():
            self._pool = None
        elif self._pool is None or not keeps or self._pool.max(initial=0) >= len(data):
            self._pool = selection.objects_in(readout)
        choices = (in_gallery, self._sort, self._descending, self._grouping)
        # A click changes only the selection, and should not sort 100,000 objects again.
        shown_for = (data, readout, workspace.suggested, id(self._pool), choices)
        self._views.setCurrentWidget(self.gallery if in_gallery else self.table)
        if shown_for == self._shown_for and (self._pool is None or keeps):
            self.view.highlighter.show(self.view.highlighter.objects, selection.objects)
        else:
            self._shown_for = shown_for
            self._show_objects(in_gallery)
        count = len(self.view.highlighter.objects)
        listed = f"{count:,} of " * (count < len(data)) + counted(len(data), "object")
        chosen = f", {len(selection.objects):,} selected" * bool(selection.objects)
        hint = native_keys("Ctrl- or Shift-click selects several; Space opens one in full.")
        self.summary.setText(f"{listed}{chosen}. {hint}")

    def _show_objects(self, in_gallery: bool) -> None:
        workspace = self._workspace
        data, readout, selected = workspace.data, workspace.readout, workspace.selection.objects
        assert data is not None
        self._fields = fields(data, readout, workspace.suggested)
        objects = np.arange(len(data)) if self._pool is None else self._pool
        for field in self._fields:
            if field.key == self._sort:
                objects = sorted_by(field, objects, self._descending)
        self.form.show_value(in_gallery)
        self.form.setVisible(workspace.painter is not None)
        for widget in (self.group, self.order, self.side, self._legend):
            widget.setVisible(in_gallery)
        self._show_sort()
        if not in_gallery:
            self.table.show_objects(objects, selected, self._fields)
            return
        known, groups = groupings(data, readout, workspace.suggested), []
        self.group.offer({key: title for key, title in _GROUPS.items() if key in known or not key})
        self.group.show_value(self._grouping)
        if by := known.get(self.group.value):
            codes = by.codes[objects] % (len(by.names) + 1)
            objects = objects[np.argsort(codes, kind="stable")]
            titles = zip((*by.names, f"No {self.group.value}"), np.bincount(codes), strict=False)
            groups = [(f"{title}  ({size:,})", int(size)) for title, size in titles if size]

        def captions(index: int) -> tuple[str, str]:
            remark = object_class(data, index, readout, brief=True)
            if data.classes.codes[index] < 0 and CLASS in known and known[CLASS].codes[index] >= 0:
                remark = known[CLASS].names[known[CLASS].codes[index]]
            return data.names[index], remark if data.active[index] else "left out"

        self.gallery.show_objects(objects, selected, workspace.thumbnails, captions, groups)

    def _show_sort(self) -> None:
        keys, header = [field.key for field in self._fields], self.table.horizontalHeader()
        titles = {field.key: f"Sort by {field.title}" for field in self._fields}
        self.order.offer({"": "In the file’s order"} | titles)
        self.order.show_value(self._sort)
        way = Qt.SortOrder.DescendingOrder if self._descending else Qt.SortOrder.AscendingOrder
        header.setSortIndicatorShown(True)
        header.setSortIndicator(keys.index(self._sort) if self._sort in keys else -1, way)
