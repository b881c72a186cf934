"""The inspector: the prototypes above, and the selection read in detail below."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QTabWidget

from explorer.gui.inspector.case_list import CaseList
from explorer.gui.inspector.exemplars import ExemplarCard
from explorer.gui.inspector.objects import ObjectCard
from explorer.gui.inspector.prototype_table import PrototypeTable
from explorer.gui.widgets import column, frame, heading, scrolling
from explorer.gui.workspace import Workspace

_PROTOTYPE_TAB, _OBJECT_TAB = range(2)


class Inspector(QSplitter):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._workspace = workspace
        self.prototypes = PrototypeTable(workspace)
        self.exemplar_card = ExemplarCard(workspace)
        self.object_card = ObjectCard(workspace, self.width)
        self.tabs = QTabWidget()
        self.tabs.addTab(scrolling(self.exemplar_card), "Prototype")
        self.tabs.addTab(scrolling(self.object_card), "Object")
        explanation = "Learned blends of objects. Each object goes to the one nearest to it."
        self.addWidget(
            frame(column(heading("Prototypes", explanation), self.prototypes, margin=10))
        )
        self.addWidget(self.tabs)
        self.setSizes([300, 700])
        for cases in self.findChildren(CaseList):
            cases.inspected.connect(lambda index: workspace.select(objects=(index,)))
        workspace.selection_changed.connect(self._follow_selection)

    def _follow_selection(self) -> None:
        selection = self._workspace.selection
        if selection.prototype is not None:
            self.tabs.setCurrentIndex(_PROTOTYPE_TAB)
        elif selection.objects:
            self.tabs.setCurrentIndex(_OBJECT_TAB)
