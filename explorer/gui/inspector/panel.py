"""The inspector: lists above, and the selection read in detail below."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMenu, QSplitter, QTabWidget, QWidget

from explorer.core.chart import Mark
from explorer.gui.inspector.cards import ExemplarCard, ObjectCard
from explorer.gui.inspector.case_list import CaseList
from explorer.gui.inspector.lists import HistoryList, PrototypeTable, WorthALook
from explorer.gui.plots.layers import mark_icon
from explorer.gui.prototype_menu import PrototypeMenu
from explorer.gui.widgets import column, frame, scrolling, tip
from explorer.gui.workspace import Workspace

_PROTOTYPE_TAB, _OBJECT_TAB = range(2)
_CAUTION = Mark("#e69f00", size=9)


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
        self._model_page: QWidget | None = None
        self._cautioned = False
        self._selection = workspace.selection
        self._prototype_page = frame(column(self.prototypes, margin=8))
        self.lists = QTabWidget()
        self.lists.setIconSize(QSize(10, 10))
        for page, title, explanation in (
            (
                self._prototype_page,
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
        self.lists.currentChanged.connect(self._make_room)

    def hold_model_page(self, page: QWidget | None) -> None:
        """Take the left panel in as the first tab, or give it back."""
        if self._model_page:
            self.lists.removeTab(0)
        self._model_page = page
        if page:
            self.lists.insertTab(0, page, "Model")
            self.flag_model_page(self._cautioned)
            self.show_model_page()
        self._make_room()

    def show_model_page(self) -> None:
        if self._model_page:
            self.lists.setCurrentWidget(self._model_page)

    def flag_model_page(self, cautioned: bool) -> None:
        """Mark the Model tab while it holds a caution, since another tab may be in front."""
        self._cautioned = cautioned
        if self._model_page:
            self.lists.setTabIcon(0, mark_icon(_CAUTION, 10) if cautioned else QIcon())
            warning = " There is a caution about this model." * cautioned
            self.lists.setTabToolTip(0, tip(f"Your data, training and scores.{warning}"))

    def _make_room(self) -> None:
        self.tabs.setVisible(self.lists.currentWidget() is not self._model_page)

    def show_selection(self) -> None:
        selection = self._workspace.selection
        if selection.prototype is not None or selection.objects:
            self._show_card()

    def _show_card(self) -> None:
        if self.lists.currentWidget() is self._model_page:
            self.lists.setCurrentWidget(self._prototype_page)

    def start_naming(self) -> None:
        self._show_card()
        self.tabs.setCurrentIndex(_PROTOTYPE_TAB)
        self.exemplar_card.naming.name.setFocus()
        self.exemplar_card.naming.name.selectAll()

    def _follow_selection(self) -> None:
        selection, readout = self._workspace.selection, self._workspace.readout
        noun = readout.noun.title() if readout else "Prototype"
        self.lists.setTabText(self.lists.indexOf(self._prototype_page), f"{noun}s")
        self.tabs.setTabText(_PROTOTYPE_TAB, noun)
        # A new model or theme repeats the selection, which is no wish to see it.
        if selection != self._selection:
            self.show_selection()
        self._selection = selection
        if selection.prototype is not None:
            self.tabs.setCurrentIndex(_PROTOTYPE_TAB)
        elif selection.objects:
            self.tabs.setCurrentIndex(_OBJECT_TAB)
