"""Using any widget, and answering any dialog, at random."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QColorDialog,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QListWidget,
    QMessageBox,
    QPushButton,
    QSlider,
    QWidget,
)

from explorer.gui.importing.preview import ImportPreview
from explorer.gui.table import Table
from tests.gui.driver import LEFT, PLAIN

_TEXTS = ("", " ", "new", "gut", "palm", "s01", "0", "1.5", "2", "-1", "nan", "1e9", "<b>&$x^$")
_INPUTS = (QAbstractButton, QComboBox, QAbstractSpinBox, QLineEdit, QSlider, QListWidget, Table)


class Hands:
    def __init__(self, user, random, materials, bad_files, folder):
        self.user, self.window, self.workspace = user, user.window, user.workspace
        self.jobs, self.random, self.folder = user.workspace.jobs, random, folder
        self.materials, self.material, self.bad_files = materials, materials[0], bad_files
        self.log = []

    def usable(self, area, *kinds):
        return [
            widget
            for widget in area.findChildren(QWidget)
            if isinstance(widget, kinds)
            and widget.isVisible()
            and widget.isEnabled()
            and not isinstance(widget.parent(), QAbstractSpinBox)
        ]

    def use_any(self, area):
        self.use(self.random.choice(self.usable(area, *_INPUTS) or [None]))

    def use(self, widget):
        random, say = self.random, self.log.append
        name = widget and (widget.accessibleName() or type(widget).__name__)
        if isinstance(widget, QPushButton) and widget.menu():
            say(f"open the menu {widget.text()}")
            widget.menu().popup(widget.pos())
        elif isinstance(widget, QAbstractButton):
            say(f"press {widget.text()}")
            widget.click()
        elif isinstance(widget, QComboBox) and widget.count():
            widget.setCurrentIndex(row := random.randrange(widget.count()))
            say(f"pick {widget.currentText()} in {name}")
            widget.activated.emit(row)
        elif isinstance(widget, QAbstractSpinBox):
            # Small, or the run would spend its time on one training.
            widget.setValue(widget.minimum() + random.choice([0, 1, 1, 2, 3]))
            say(f"set {name} to {widget.value()}")
        elif isinstance(widget, QSlider):
            say(f"slide {name}")
            widget.setValue(random.randint(widget.minimum(), widget.maximum()))
        elif isinstance(widget, QLineEdit):
            text = random.choice(_TEXTS) + random.choice(["", "\r", "\r"])
            say(f"type {text!r} in {name}")
            widget.setFocus()
            widget.selectAll()
            QTest.keyClicks(widget, text)
        elif isinstance(widget, QListWidget) and widget.count():
            (item := widget.item(random.randrange(widget.count()))).setSelected(True)
            say(f"mark {item.text()}")
        elif isinstance(widget, Table) and widget.row_count() and widget.isVisible():
            say(f"click row {(row := random.randrange(widget.row_count()))} of {name}")
            self.user.click_row(widget, row, double=random.random() < 0.15)
        else:
            say("nothing")

    def answer(self, dialog):
        chance = self.random.random()
        confirm = getattr(dialog, "confirm", None) or getattr(dialog, "save", None)
        if chance < 0.08:
            self.log.append(f"dismiss {dialog.windowTitle()}")
            dialog.reject()
        elif isinstance(dialog, QFileDialog):
            self._choose_file(dialog)
        elif isinstance(dialog, QColorDialog):
            self.log.append("choose a colour")
            dialog.setCurrentColor(QColor(self.random.randrange(1 << 24)))
            dialog.accept()
        elif isinstance(dialog, QMessageBox):
            self.use(self.random.choice(dialog.buttons()))
        elif chance < 0.5 and isinstance(dialog, ImportPreview) and confirm.isEnabled():
            self.use(confirm)
        else:
            self.use_any(dialog)
            still_open = QApplication.activeModalWidget() is dialog
            if still_open and confirm and chance < (0.3 if hasattr(dialog, "figure") else 0.7):
                self.use(confirm)

    def drop(self, *paths):
        self.log.append(f"drop {[path.name for path in paths]}")
        content = QMimeData()
        content.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        details = (QPointF(600, 300), Qt.DropAction.CopyAction, content, LEFT, PLAIN)
        for event in (QDragEnterEvent(*details), QDropEvent(*details)):
            QApplication.sendEvent(self.window, event)

    def _choose_file(self, dialog):
        title, material = dialog.windowTitle(), self.material
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            path = self.folder / f"written-{len(self.log)}"
        elif dialog.fileMode() == QFileDialog.FileMode.Directory:
            path = self.folder
        elif self.random.random() < 0.15:
            path = self.random.choice([*self.bad_files, *(m.new for m in self.materials)])
        elif "new objects" in title or "Add objects" in title:
            path = material.new
        elif "names and classes" in title:
            path = material.labels
        else:
            path = self.random.choice(self.materials).opened[0]
        self.log.append(f"choose {path.name} for “{title}”")
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
