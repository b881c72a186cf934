"""The inspector: lists above, and the selection read in detail below."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSplitter, QTabWidget

from explorer.gui.inspector.cards import ExemplarCard, ObjectCard
from explorer.gui.inspector.case_list import CaseList
from explorer.gui.inspector.lists import HistoryList, PrototypeTable, WorthALook
from explorer.gui.prototype_menu import PrototypeMenu
from explorer.gui.widgets import column, frame, scrolling, tip
from explorer.gui.workspace import Workspace

_PROTOTYPE_TAB, _OBJECT_TAB = range(2)


class Inspector(QSplitter):
    """The right-hand panel, which holds the three lists and the selection's card."""

    def __init__(
        self, workspace: Workspace, prototype_menu: PrototypeMenu, data_menu: QMenu
    ) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._workspace = workspace
        self.prototypes = PrototypeTable(workspace)
        self.prototypes.use_menu(prototype_menu)
        self.prototypes.doubleClicked.connect(self.start_naming)
        self.worth_a_look = WorthALook(workspace)
        self.history = HistoryList(workspace)
        self.lists = QTabWidget()
        for page, title, explanation in (
            (
                frame(column(self.prototypes, margin=8)),
                "Prototypes",
                "Learned blends of objects. Each object goes to the one nearest to it.",
            ),
            (
                self.worth_a_look,
                "Worth a look",
                "Doubtful labels, idle prototypes, pockets of errors.",
            ),
            (
                frame(column(self.history, self.history.bring_back, margin=8)),
                "History",
                "Every step. Click one to return.",
            ),
        ):
            self.lists.setTabToolTip(self.lists.addTab(page, title), tip(explanation))
        self.exemplar_card = ExemplarCard(workspace, prototype_menu)
        object_menu = QMenu(self, toolTipsVisible=True)
        object_menu.addActions([prototype_menu.move_to, prototype_menu.set_aside])
        object_menu.addSeparator()
        object_menu.addActions(data_menu.actions())
        self.object_card = ObjectCard(workspace, object_menu)
        self.tabs = QTabWidget()
        self.tabs.addTab(scrolling(self.exemplar_card), "Prototype")
        self.tabs.addTab(scrolling(self.object_card), "Object")
        self.addWidget(self.lists)
        self.addWidget(self.tabs)
        self.setSizes([3400, 6600])
        for cases in self.findChildren(CaseList):
            cases.inspected.connect(lambda index: workspace.select(objects=(index,)))
        workspace.selection_changed.connect(self._follow_selection)

    def start_naming(self) -> None:
        self.tabs.setCurrentIndex(_PROTOTYPE_TAB)
        self.exemplar_card.naming.name.setFocus()
        self.exemplar_card.naming.name.selectAll()

    def _follow_selection(self) -> None:
        selection, readout = self._workspace.selection, self._workspace.readout
        noun = readout.noun.title() if readout else "Prototype"
        self.lists.setTabText(0, f"{noun}s")
        self.tabs.setTabText(_PROTOTYPE_TAB, noun)
        if selection.prototype is not None:
            self.tabs.setCurrentIndex(_PROTOTYPE_TAB)
        elif selection.objects:
            self.tabs.setCurrentIndex(_OBJECT_TAB)
