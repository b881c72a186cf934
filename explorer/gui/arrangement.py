"""The window's size and its dividers, remembered between starts."""

from collections.abc import Mapping

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QSplitter, QWidget

from explorer.gui.preferences import Preferences

_LARGEST_START = (1600, 960)
_WINDOW = "window"


def _stored(preferences: Preferences, key: str) -> QByteArray:
    return QByteArray.fromBase64(preferences.text(f"layout/{key}").encode())


def show_as_left(window: QWidget, preferences: Preferences) -> None:
    """Qt brings a window back onto a screen that is still there."""
    if window.restoreGeometry(_stored(preferences, _WINDOW)):
        window.show()
    else:
        _show_as_at_first(window)


def _show_as_at_first(window: QWidget) -> None:
    room = window.screen().availableGeometry()
    if room.width() < _LARGEST_START[0] or room.height() < _LARGEST_START[1]:
        window.resize(room.size())
        window.showMaximized()
    else:
        window.showNormal()
        window.resize(*_LARGEST_START)


class Arrangement:
    def __init__(
        self, window: QWidget, splitters: Mapping[str, QSplitter], preferences: Preferences
    ) -> None:
        self._window, self._splitters, self._preferences = window, splitters, preferences
        self._at_first = {key: splitter.saveState() for key, splitter in splitters.items()}
        for key, splitter in splitters.items():
            splitter.restoreState(_stored(preferences, key))

    def remember(self) -> None:
        states = {key: splitter.saveState() for key, splitter in self._splitters.items()}
        for key, state in (states | {_WINDOW: self._window.saveGeometry()}).items():
            self._preferences.remember(f"layout/{key}", state.toBase64().toStdString())

    def reset(self) -> None:
        _show_as_at_first(self._window)
        for key, splitter in self._splitters.items():
            splitter.restoreState(self._at_first[key])
