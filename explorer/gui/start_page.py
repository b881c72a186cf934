"""The start page: a drop target, recent files and the examples."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCommandLinkButton, QGridLayout, QWidget

from explorer.core.wording import shortened
from explorer.data.examples import EXAMPLES
from explorer.data.importing import ImportOptions
from explorer.gui import theme
from explorer.gui.importing.opener import Opener
from explorer.gui.preferences import TITLE, Preferences
from explorer.gui.widgets import STRETCH, button, column, frame, heading, label, row


def _link(title: str, description: str) -> QCommandLinkButton:
    link = QCommandLinkButton(title.replace("&", "&&"), description.replace("&", "&&"))
    link.setIcon(theme.icon("application"))
    return link


def _reopen(opener: Opener, path: Path, labels: Path | None) -> None:
    opener.open_file(path, ImportOptions(labels=labels))


class StartPage(QWidget):
    """The page that the window shows until data is open."""

    def __init__(self, opener: Opener, preferences: Preferences) -> None:
        super().__init__()
        invitation = label("Drop a matrix, or the objects themselves, here", "title")
        formats = label(
            "Tables, sequences, spectra, texts, images or sounds. A sample sheet can come along.",
            "quiet",
        )
        for text in (invitation, formats):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        choose = row(
            STRETCH,
            button("Open…", opener.ask_for_file, role="primary"),
            button("Open a folder…", opener.ask_for_folder),
            STRETCH,
        )
        self.examples = {key: _link(item.title, item.shows) for key, item in EXAMPLES.items()}
        examples = QGridLayout()
        for at, (key, link) in enumerate(self.examples.items()):
            link.clicked.connect(partial(opener.open_example, key))
            examples.addWidget(link, *divmod(at, 2))
        self.recent = []
        for path, labels in preferences.recent():
            link = _link(shortened(path.name, 36), shortened(str(path.parent), 44))
            link.setIcon(theme.icon("open"))
            link.clicked.connect(partial(_reopen, opener, path, labels))
            self.recent.append(link)
        lists = row(column(heading("Examples"), examples, STRETCH), spacing=24)
        if self.recent:
            lists.addLayout(column(heading("Recent"), *self.recent, STRETCH))
            lists.setStretch(0, 2)
            lists.setStretch(1, 1)
        page = frame(
            column(
                label(TITLE, "headline"),
                label(
                    "Find the few cases that stand for many, from dissimilarities alone.", "quiet"
                ),
                frame(column(invitation, formats, choose, margin=20), "drop"),
                lists,
                spacing=12,
            )
        )
        # Wide enough for one line an example, so that all fit a small screen.
        page.setFixedWidth(1160 if self.recent else 860)
        self.setLayout(column(STRETCH, row(STRETCH, page, STRETCH), STRETCH, margin=8))
