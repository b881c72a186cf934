"""Small widgets in the window's style. Whatever text they show stays plain text."""

import html
import re
import sys
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

STRETCH = None


def native_keys(text: str) -> str:
    """Write Cmd for Ctrl on a Mac, where Qt swaps the two."""
    return text.replace("Ctrl", "Cmd") if sys.platform == "darwin" else text


def tip(text: str) -> str:
    """Make a tooltip that wraps, and in which markup is only text."""
    # Only a closing shortcut: "Ctrl" is also a common name for a class of controls.
    text = re.sub(r"\(Ctrl\+\w\)\.$", lambda shortcut: native_keys(shortcut[0]), text)
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def label(text: str = "", role: str = "", tooltip: str = "", wrap: bool = False) -> QLabel:
    """Make a plain-text label. The style sheet styles it by its `role`."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    made.setToolTip(tip(tooltip))
    if wrap:
        # One very long name must not push the panel wider.
        made.setMinimumWidth(1)
    return made


def heading(text: str, tooltip: str = "") -> QLabel:
    return label(text.upper(), "heading", tooltip)


def button(
    text: str, action: Callable[[], object], tooltip: str = "", role: str = ""
) -> QPushButton:
    made = QPushButton(text.replace("&", "&&"))
    made.setProperty("role", role)
    made.setToolTip(tip(tooltip))
    made.clicked.connect(lambda: action())
    return made


def count_box(least: int, most: int, tooltip: str, at_least: str = "") -> QSpinBox:
    """Make a box for a whole number. `at_least` is shown in place of the least value."""
    box = QSpinBox(minimum=least, maximum=most)
    box.setSpecialValueText(at_least)
    box.setToolTip(tip(tooltip))
    return box


def tick(text: str, tooltip: str) -> QCheckBox:
    """Make a check box."""
    box = QCheckBox(text)
    box.setToolTip(tip(tooltip))
    return box


def on_trigger(action: QAction, run: Callable[[], object]) -> None:
    """Call `run` when the action is triggered, without the argument that Qt would pass."""
    action.triggered.connect(lambda: run())


def menu_action(
    menu: QMenu,
    text: str,
    run: Callable[[], object],
    tooltip: str = "",
    keys: QKeySequence.StandardKey | str = "",
) -> QAction:
    action = menu.addAction(text)
    on_trigger(action, run)
    if tooltip:
        menu.setToolTipsVisible(True)
        action.setToolTip(tip(tooltip))
    action.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else keys)
    return action


def menu_button(text: str, menu: QMenu, tooltip: str) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tip(tooltip))
    made.setMenu(menu)
    return made


def frame(layout: QLayout, role: str = "") -> QFrame:
    """Make a widget of a layout."""
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def row(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    """Lay the parts out from left to right. `STRETCH` takes up the spare room."""
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    """Lay the parts out from top to bottom. `STRETCH` takes up the spare room."""
    return _filled(QVBoxLayout(), parts, margin, spacing)


def _filled(
    layout: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int
) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def form(rows: Mapping[str, QWidget], layout: QFormLayout | None = None) -> QFormLayout:
    """Lay titled fields out as a form, or add them to `layout`."""
    if layout is None:
        layout = QFormLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field in rows.items():
        layout.addRow(*titled(title, field))
    return layout


def titled(title: str, field: QWidget) -> tuple[QLabel, QWidget]:
    """Return a caption that shares the field's tooltip, and the field."""
    caption = label(title)
    caption.setToolTip(field.toolTip())
    field.setAccessibleName(title)
    return caption, field


def scrolling(content: QWidget) -> QScrollArea:
    """Put a widget into an area that scrolls up and down."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    return area


class Choice(QComboBox):
    """A drop-down list of values with titles. Only the user's own picks reach `on_pick`."""

    def __init__(
        self,
        titles: Mapping[Any, str],
        tooltip: str,
        on_pick: Callable[[Any], object] | None = None,
        letters: int = 8,
    ) -> None:
        super().__init__()
        self._values: list[Any] = []
        self.setToolTip(tip(tooltip))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.offer(titles)
        if on_pick:
            self.activated.connect(lambda: on_pick(self.value))

    def minimumSizeHint(self) -> QSize:
        """Allow a cut title, which is better than a window that does not fit the screen."""
        usual = super().minimumSizeHint()
        return usual.boundedTo(QSize(8 * self.fontMetrics().horizontalAdvance("0"), usual.height()))

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None

    def offer(self, titles: Mapping[Any, str]) -> None:
        with QSignalBlocker(self):
            self._values = list(titles)
            self.clear()
            self.addItems(list(titles.values()))
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 32, 480))

    def show_value(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    def explain(self, explanations: Mapping[Any, str]) -> None:
        for value, text in explanations.items():
            self.setItemData(self._values.index(value), tip(text), Qt.ItemDataRole.ToolTipRole)


class Fold(QWidget):
    """A title that shows or hides its content."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        self._content = content
        self.toggle = QToolButton()
        self.toggle.setCheckable(True)
        self.toggle.setProperty("role", "fold")
        self.toggle.toggled.connect(content.setVisible)
        self.toggle.toggled.connect(lambda: self.set_title(self._title))
        self.set_title(title)
        self.setLayout(column(self.toggle, content, spacing=2))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        content.hide()

    def set_title(self, title: str) -> None:
        self._title = title
        self.toggle.setText(("▾ " if self.toggle.isChecked() else "▸ ") + title)
