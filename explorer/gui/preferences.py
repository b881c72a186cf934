"""What the program remembers between starts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter, QWidget

_MOST_RECENT = 6
_LARGEST_START = (1600, 960)
_WINDOW = "window"
NAME, TITLE = "prototype-explorer", "Prototype Explorer"


class Preferences:
    """The user's settings and recent files, and the folder for recovery copies."""

    def __init__(self, settings: QSettings, recovery_folder: Path) -> None:
        self._settings, self.recovery_folder = settings, recovery_folder

    def text(self, key: str, default: str = "") -> str:
        return str(self._settings.value(key, default))

    def remember(self, key: str, value: Any) -> None:
        self._settings.setValue(key, value)

    def recent(self) -> list[tuple[Path, Path | None]]:
        """Return the recent files with their label tables, the latest first."""
        stored: Any = self._settings.value("recent", [], list)
        pairs = (entry.partition("\n") for entry in stored)
        return [(Path(path), Path(labels) if labels else None) for path, _, labels in pairs]

    def add_recent(self, path: Path, labels: Path | None) -> None:
        path, labels = path.resolve(), labels and labels.resolve()
        entries = [(path, labels), *(entry for entry in self.recent() if entry[0] != path)]
        self.remember("recent", [f"{one}\n{other or ''}" for one, other in entries[:_MOST_RECENT]])
        self.remember("folder", str(path.parent))


def _stored(preferences: Preferences, key: str) -> QByteArray:
    return QByteArray.fromBase64(preferences.text(f"layout/{key}").encode())


def show_as_left(window: QWidget, preferences: Preferences) -> None:
    """Show the window where it was left, or on a screen that is still there."""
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
    """Remembers and resets the window's geometry and the places of its dividers."""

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
