"""The light and dark themes, which follow the system unless the user chooses one."""

from importlib.resources import files
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from explorer.core.chart import ACCENT, DARK_ROLES, INK, LIGHT_ROLES, MUTED, PAPER
from explorer.core.chart import QUIET as QUIET

APPEARANCES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}

_LIGHT = LIGHT_ROLES | {
    "panel": "#f4f6f8",
    "button": "#fbfcfd",
    "line": "#d9dee5",
    "tint": "#dfecfb",
    "strong": "#0f519a",
    "warning": "#fde9d2",
}
_DARK = DARK_ROLES | {
    "panel": "#20252d",
    "button": "#303741",
    "line": "#373f4b",
    "tint": "#213a56",
    "strong": "#8cc4fd",
    "warning": "#573a17",
}
_Role = QPalette.ColorRole
_PALETTE = {
    INK: (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText, _Role.HighlightedText),
    PAPER: (_Role.Base, _Role.ToolTipBase),
    ACCENT: (_Role.Accent, _Role.Link),
    QUIET: (_Role.PlaceholderText,),
    "tint": (_Role.Highlight,),
}
_current = dict(_LIGHT)


def colour(name: str, opacity: float = 1) -> QColor:
    """Return the colour of a role in the current theme, or of "#rrggbb"."""
    resolved = QColor(_current.get(name, name))
    resolved.setAlphaF(opacity)
    return resolved


def is_dark() -> bool:
    return _current == _DARK


def icon(name: str) -> QIcon:
    """Load an icon in the current theme's ink."""
    drawing = files("explorer.assets").joinpath("icons", f"{name}.svg").read_text("utf-8")
    drawing = drawing.replace("currentColor", _current[INK])
    pixmap = QPixmap()
    pixmap.loadFromData(drawing.replace("<svg ", '<svg width="96" height="96" ').encode())
    return QIcon(pixmap)


def choose(appearance: str) -> None:
    """Choose the theme of whatever is drawn from now on."""
    system_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = appearance == "dark" or (appearance == "system" and system_dark)
    _current.update(_DARK if dark else _LIGHT)


def apply() -> None:
    """Restyle the whole application; widgets learn of it through a palette change."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    palette = QPalette(colour("button"), colour("panel"))
    for name, roles in _PALETTE.items():
        for role in roles:
            palette.setColor(role, colour(name))
    for role in _PALETTE[INK]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour(MUTED))
    # Qt replaces a style sheet far more slowly than it drops one and sets another.
    application.setStyleSheet("")
    application.setPalette(palette)
    sheet = files("explorer.assets").joinpath("style.qss").read_text("utf-8")
    application.setStyleSheet(Template(sheet).substitute(_current))
