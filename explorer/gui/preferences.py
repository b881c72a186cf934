"""What the program remembers between starts."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

_MOST_RECENT = 6


class Preferences:
    def __init__(self, settings: QSettings, recovery_folder: Path) -> None:
        self._settings, self.recovery_folder = settings, recovery_folder

    def text(self, key: str, default: str = "") -> str:
        return str(self._settings.value(key, default))

    def remember(self, key: str, value: Any) -> None:
        self._settings.setValue(key, value)

    def recent(self) -> list[tuple[Path, Path | None]]:
        """Files with their label tables, the latest first."""
        stored: Any = self._settings.value("recent", [], list)
        pairs = (entry.partition("\n") for entry in stored)
        return [(Path(path), Path(labels) if labels else None) for path, _, labels in pairs]

    def add_recent(self, path: Path, labels: Path | None) -> None:
        path, labels = path.resolve(), labels and labels.resolve()
        entries = [(path, labels), *(entry for entry in self.recent() if entry[0] != path)]
        self.remember("recent", [f"{one}\n{other or ''}" for one, other in entries[:_MOST_RECENT]])
        self.remember("folder", str(path.parent))
