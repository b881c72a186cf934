"""Uses the window as a person does: with the mouse and the keys."""

import time

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from explorer import Study

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, window):
        self.window = window
        self.workspace = window.workspace
        self.view = window.map_tab.view
        self._held, self._keys = Qt.MouseButton.NoButton, PLAIN

    def wait_until(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        QApplication.processEvents()
        while not condition():
            assert time.monotonic() < deadline, "the window did not get there in time"
            time.sleep(0.002)
            QApplication.processEvents()

    def settle(self):
        self.wait_until(lambda: not self.workspace.jobs.is_running())
        for _ in range(3):
            QApplication.processEvents()

    def show(self, data):
        self.window.saver.count_as_saved()
        self.window.saver.open(Study(data), None, lambda: None)
        self.settle()

    def reach(self, widget):
        """Bring a control into sight, by the tab or the fold that a person would click first."""
        inspector, tab = self.window.inspector, self.window.map_tab
        if widget.isVisible():
            return widget
        if self.window.model_page.isAncestorOf(widget):
            inspector.show_model_page()
        elif inspector.isAncestorOf(widget) and inspector.tabs.isHidden():
            inspector.lists.setCurrentIndex(1)
        elif tab.isAncestorOf(widget):
            tab.advanced.toggle.setChecked(True)
        QApplication.processEvents()
        return widget

    def click(self, widget):
        self.reach(widget)
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, LEFT, pos=QPoint(10, widget.height() // 2))

    def click_tool(self, action):
        self.click(self.window.commands.toolbar.widgetForAction(action))

    def choose(self, menu, action):
        assert action.isEnabled()
        menu.popup(QPoint(50, 50))
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        self.settle()

    def click_row(self, table, row, double=False):
        self.reach(table)
        index = table.model().index(row, 0)
        table.scrollTo(index)
        place = table.visualRect(index).center()
        QTest.mouseClick(table.viewport(), LEFT, pos=place)
        if double:
            QTest.mouseDClick(table.viewport(), LEFT, pos=place)

    def pick(self, choice, title):
        row = choice.findText(title)
        assert row >= 0, f"{title} is not on offer"
        while choice.currentIndex() != row:
            QTest.keyClick(
                choice, Qt.Key.Key_Down if choice.currentIndex() < row else Qt.Key.Key_Up
            )
        self.settle()

    def click_chart(self, place, view=None, modifiers=PLAIN):
        view = view or self.view
        point = view.to_widget(place).toPoint()
        self.move(point, view)
        QTest.mouseClick(view.viewport(), LEFT, modifiers, point)

    def move(self, point, view=None):
        # pyqtgraph drops moves that come faster than 100 a second.
        time.sleep(0.012)
        viewport = (view or self.view).viewport()
        position = QPointF(point), QPointF(viewport.mapToGlobal(point))
        held = (Qt.MouseButton.NoButton, self._held, self._keys)
        QApplication.sendEvent(viewport, QMouseEvent(QEvent.Type.MouseMove, *position, *held))

    def drag(self, places, view=None, after_each_move=lambda: None, modifiers=PLAIN):
        view = view or self.view
        points = [view.to_widget(place).toPoint() for place in places]
        self.move(points[0], view)
        QTest.mousePress(view.viewport(), LEFT, pos=points[0])
        self._held, self._keys = LEFT, modifiers
        for point in points[1:]:
            self.move(point, view)
            after_each_move()
        self._held, self._keys = Qt.MouseButton.NoButton, PLAIN
        QTest.mouseRelease(view.viewport(), LEFT, modifiers, points[-1])

    def train(self):
        self.click(self.window.model_panel.train)
        self.settle()

    def dialog(self, kind):
        self.wait_until(lambda: isinstance(QApplication.activeModalWidget(), kind), 20)
        return QApplication.activeModalWidget()

    def answer_file_dialog(self, path):
        field = self.dialog(QFileDialog).findChild(QLineEdit, "fileNameEdit")
        field.setText(str(path))
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def answer(self, title):
        box = self.dialog(QMessageBox)
        self.click(next(button for button in box.buttons() if button.text() == title))
        self.settle()

    def drop(self, *paths):
        content = QMimeData()
        content.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        details = (Qt.DropAction.CopyAction, content, LEFT, PLAIN)
        entering = QDragEnterEvent(QPointF(600, 300), *details)
        QApplication.sendEvent(self.window, entering)
        assert entering.isAccepted()
        QApplication.sendEvent(self.window, QDropEvent(QPointF(600, 300), *details))
        self.settle()

    @property
    def problem(self):
        banner = self.window.banner
        shown = banner.isVisible() and banner.property("role") == "problem"
        return banner.message.text() if shown else ""
