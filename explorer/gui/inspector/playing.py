"""Playing a recording through the system's player."""

import re
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QPushButton

from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.data.kinds.kind import Painter, Player
from explorer.gui.widgets import tip
from explorer.gui.workspace import ShownObjects

_PLAYING = "playing"


@cache
def _folder() -> TemporaryDirectory[str]:
    """It lasts until the program ends, as a player may read its file at any time."""
    return TemporaryDirectory(prefix="prototype-explorer-", ignore_cleanup_errors=True)


class PlayButton(QPushButton):
    """Plays one object. It shows only where the objects can be heard."""

    def __init__(self, workspace: ShownObjects) -> None:
        super().__init__("Play")
        self._chosen: tuple[Player, int, str] | None = None
        self.setToolTip(tip("Listen to it in your computer’s own player."))
        self.clicked.connect(lambda: self._chosen and play(workspace, *self._chosen))
        workspace.data_changed.connect(self.offer)
        self.hide()

    def offer(self, painter: Painter | None = None, index: int = 0, name: str = "") -> None:
        self._chosen = (painter, index, name) if isinstance(painter, Player) else None
        self.setVisible(self._chosen is not None)


def play(workspace: ShownObjects, player: Player, index: int, name: str) -> None:
    """Hand the study's own copy of a recording to the player, so that its file is not needed."""

    def write(progress: Progress) -> Path:
        if (sound := player.wav(index)) is None:
            raise InputError("This object has no recording. Attach a folder that has one.")
        # The player shows the file's name. Its prefix keeps it from being a device's.
        title = re.sub(r"[^\w-]+", "_", name)[:50]
        path = Path(mkdtemp(dir=_folder().name), f"sound {title}.wav")
        path.write_bytes(sound)
        return path

    def hand_over(path: Path) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            problem = "No program on this computer opens WAV files. Install a sound player."
            workspace.jobs.failed.emit(InputError(problem))

    workspace.jobs.start(_PLAYING, "Preparing the sound", write, hand_over)
