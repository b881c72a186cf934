"""Find objects and prototypes by name."""

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtWidgets import QCompleter, QLineEdit

from explorer.core.wording import counted
from explorer.gui.widgets import tip
from explorer.gui.workspace import Workspace
from explorer.study.selection import find


class Finder(QLineEdit):
    reported = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(placeholderText="Find by name…", clearButtonEnabled=True)
        self._workspace = workspace
        self.setAccessibleName("Find by name")
        self.setToolTip(tip("Type a name, or part of one to select all that hold it (Ctrl+F)."))
        self.setMaximumWidth(240)
        self._offered: tuple[str, ...] = ()
        self._names = QStringListModel(self)
        completer = QCompleter(self._names, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.activated.connect(self._find)
        self.setCompleter(completer)
        self.returnPressed.connect(lambda: self._find(self.text()))
        workspace.data_changed.connect(self._offer_names)

    def start(self) -> None:
        self.setFocus()
        self.selectAll()

    def _offer_names(self) -> None:
        assert self._workspace.data
        if (names := self._workspace.data.names) is not self._offered:
            self._offered = names
            self.clear()
            self._names.setStringList(list(names))

    def _find(self, text: str) -> None:
        data, readout = self._workspace.data, self._workspace.readout
        if data is None or not text.strip():
            return
        found = find(text, data.names, readout.names if readout else ())
        self._workspace.select(found.prototype, found.objects)
        if found.prototype is not None:
            self.reported.emit("Found a prototype.")
        elif found.objects:
            self.reported.emit(f"Found {counted(len(found.objects), 'object')}.")
        else:
            self.reported.emit(f"No name holds “{text.strip()}”.")
