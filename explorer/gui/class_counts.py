"""Asking for a number of prototypes for each class."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from explorer.core.wording import shortened
from explorer.gui.dialogs import answer_buttons
from explorer.gui.widgets import column, count_box, form, frame, label, scrolling


class ClassCounts(QDialog):
    def __init__(
        self,
        parent: QWidget,
        counts: Mapping[str, int],
        most: int,
        on_chosen: Callable[[dict[str, int]], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Prototypes for each class")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.boxes = {name: count_box(1, most, name) for name in counts}
        rows = form({})
        for name, box in self.boxes.items():
            box.setValue(counts[name])
            form({shortened(name, 40): box}, rows)
        buttons, self.confirm = answer_buttons(self, "OK")
        hint = label("Give a varied class more prototypes than a uniform one.", wrap=True)
        self.setLayout(column(hint, scrolling(frame(rows)), buttons, margin=14, spacing=10))
        self.accepted.connect(lambda: on_chosen({n: box.value() for n, box in self.boxes.items()}))
        self.resize(420, min(520, 130 + 32 * len(counts)))
