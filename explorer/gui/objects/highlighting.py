"""Click, Ctrl-click, Shift-click and the keys, in any view that lists objects.

Qt's own selection is a list of ranges, which takes seconds for a lasso that is scattered over
100,000 rows. This one is a mask.
"""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from explorer.core.arrays import Indices, Mask
from explorer.gui.table import Table

_Key, _Held = Qt.Key, Qt.KeyboardModifier


class Highlighter(QObject):
    """Which of a view's objects are highlighted. A place is a position in `objects`."""

    picked = Signal(object)
    """The objects that the user has highlighted, as an ascending tuple."""
    opened = Signal(object, int)
    """The objects to step through, and the place among them that Space or a double click chose."""

    def __init__(
        self,
        view: QAbstractScrollArea,
        place_at: Callable[[QPoint], int],
        after_key: Callable[[int, int], int | None],
        reveal: Callable[[int], object],
    ) -> None:
        super().__init__(view)
        self._view, self._place_at, self._after_key = view, place_at, after_key
        self._reveal = reveal
        self.objects: Indices = np.empty(0, np.intp)
        self.marked = np.zeros(0, bool)
        self.current = self._anchor = -1
        self._own: Sequence[int] | None = None
        view.installEventFilter(self)
        view.viewport().installEventFilter(self)

    def has_picked(self, selected: Sequence[int]) -> bool:
        """Whether this selection was made here. A list of the selected then keeps its rows."""
        # Behind a dialog, only the full view moves the selection, and along these same objects.
        follows = len(self._own or ()) == len(selected) == 1 and QApplication.activeModalWidget()
        if follows and (place := _first(self.objects == selected[0])) >= 0:
            self._own, self.current, self._anchor = selected, place, place
            self._reveal(place)
        return bool(selected and selected == self._own)

    def forget(self) -> None:
        self._own = None

    def show(self, objects: Indices, selected: Sequence[int]) -> None:
        """Take the view's objects and the selection, and bring a foreign selection into view."""
        before = [self.objects[at] if at >= 0 else -1 for at in (self.current, self._anchor)]
        self.objects, self.marked = objects, np.isin(objects, np.array(selected, np.intp))
        self.current, self._anchor = (_first(objects == index) for index in before)
        if selected != self._own:
            self.forget()
        if self._own is None and not (self.current >= 0 and self.marked[self.current]):
            self.current = self._anchor = _first(self.marked)
            if self.current >= 0:
                self._reveal(self.current)
        self._view.viewport().update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return bool(len(self.objects)) and self._on_key(event)
        if not isinstance(event, QMouseEvent) or watched is self._view:
            return False
        is_double = event.type() == QEvent.Type.MouseButtonDblClick
        if not (is_double or event.type() == QEvent.Type.MouseButtonPress):
            return False
        if (place := self._place_at(event.position().toPoint())) < 0:
            return False
        if event.button() != Qt.MouseButton.LeftButton:
            # A right click within the highlighted rows offers actions on all of them.
            if not self.marked[place]:
                self._pick(place, _Held.NoModifier)
        elif is_double and event.modifiers() == _Held.NoModifier:
            self.opened.emit(self.objects, place)
        else:
            self._pick(place, event.modifiers())
        return True

    def _on_key(self, event: QKeyEvent) -> bool:
        key, last, place = event.key(), len(self.objects) - 1, max(self.current, 0)
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.marked[:] = True
            self._report()
        elif key == _Key.Key_Space and event.modifiers() & _Held.ControlModifier:
            self._pick(place, _Held.ControlModifier)
        elif key in (_Key.Key_Space, _Key.Key_Return, _Key.Key_Enter):
            if self.marked.sum() > 1:
                among = self.objects[self.marked]
                self.opened.emit(among, min(int(self.marked[:place].sum()), len(among) - 1))
            else:
                self.opened.emit(self.objects, place)
        else:
            ends: dict[int, int] = {_Key.Key_Home: 0, _Key.Key_End: last}
            if (target := ends.get(key, self._after_key(place, key))) is None:
                return False
            self.current = min(max(target, 0), last) if self.current >= 0 or key in ends else 0
            self._reveal(self.current)
            if event.modifiers() & _Held.ControlModifier:
                self._view.viewport().update()
            else:
                self._pick(self.current, event.modifiers())
        return True

    def _pick(self, place: int, held: Qt.KeyboardModifier) -> None:
        self.current = place
        if not held & _Held.ControlModifier:
            self.marked[:] = False
        if held & _Held.ShiftModifier and self._anchor >= 0:
            self.marked[min(self._anchor, place) : max(self._anchor, place) + 1] = True
        else:
            self.marked[place] ^= True
            self._anchor = place
        self._report()

    def _report(self) -> None:
        self._own = tuple(np.sort(self.objects[self.marked]).tolist())
        self._view.viewport().update()
        self.picked.emit(self._own)


def highlighter_of(table: Table, row_at: Callable[[QPoint], int] | None = None) -> Highlighter:
    """Let several of a table's rows be highlighted. Its delegate has to draw them so."""

    def after_key(row: int, key: int) -> int | None:
        page = max(1, table.viewport().height() // table.verticalHeader().defaultSectionSize())
        steps: dict[int, int] = {
            _Key.Key_Up: -1,
            _Key.Key_Down: 1,
            _Key.Key_PageUp: -page,
            _Key.Key_PageDown: page,
        }
        return row + steps[key] if key in steps else None

    def reveal(row: int) -> None:
        # New rows are laid out late, and scrolling to one would stop short.
        table.updateGeometries()
        across = table.horizontalScrollBar().value()
        table.scrollTo(table.model().index(row, 0))
        table.horizontalScrollBar().setValue(across)

    table.setSelectionMode(Table.SelectionMode.NoSelection)
    return Highlighter(table, row_at or (lambda point: table.rowAt(point.y())), after_key, reveal)


def _first(mask: Mask) -> int:
    return int(mask.argmax()) if mask.any() else -1
