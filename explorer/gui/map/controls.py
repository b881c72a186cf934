"""The row above the map: which map, what its colours and markers mean, and what else it shows."""

from dataclasses import replace

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from explorer.charts.encoding import default_key, encoding_titles
from explorer.gui.map.looks import LooksDialog, restylable
from explorer.gui.widgets import STRETCH, Choice, menu_action, menu_button, row, tip, titled
from explorer.gui.workspace import MAPPING, Workspace
from explorer.learning.maps.kinds import MAP_KINDS

_SWITCHES = {
    "names": ("Names", "Name the prototypes, or the classes, on the map."),
    "mistakes": ("Misclassified objects", "Cross out the objects that get the wrong class."),
    "graph": (
        "Neighbour graph",
        "Join the prototypes that are neighbours on the model’s grid or, without a grid, the two "
        "nearest of some object. Both rest on the true dissimilarities, so a long line shows where "
        "the map tears neighbours apart.",
    ),
}
_OUTLINES = {
    "hulls": ("Hulls", "The tightest convex outline around the objects of each colour."),
    "ellipses": ("Ellipses", "For each colour, the ellipse expected to hold 95% of its objects."),
}


class MapControls(QWidget):
    def __init__(self, workspace: Workspace, axes: QWidget) -> None:
        super().__init__()
        self._workspace = workspace
        self.kind = Choice(
            {key: kind.title for key, kind in MAP_KINDS.items()},
            "How the objects are laid out. Decisions never depend on the map.",
            self._ask_for,
            letters=15,
        )
        self.kind.setAccessibleName("Kind of map")
        self.kind.explain({key: kind.explanation for key, kind in MAP_KINDS.items()})
        self.colour = Choice(
            {},
            "What the colours stand for. A column of numbers gets a gradient.",
            lambda key: workspace.restyle(colour_by=key),
            letters=8,
        )
        self.marker = Choice(
            {},
            "What the markers’ shapes stand for.",
            lambda key: workspace.restyle(marker_by=key),
            letters=8,
        )
        self.switches: dict[str, QAction] = {}
        menu = QMenu(self, toolTipsVisible=True)
        for key, (title, explanation) in (_SWITCHES | _OUTLINES).items():
            action = self.switches[key] = menu.addAction(title)
            action.setCheckable(True)
            action.setToolTip(tip(explanation))
            action.triggered.connect(lambda on, key=key: self._switch(key, on))
        menu.insertSeparator(self.switches["hulls"])
        menu.addSeparator()
        self.looks = menu_action(
            menu,
            "&Colours and markers…",
            lambda: LooksDialog(self, workspace).open(),
            "Choose your own. They are the same in every chart, and are saved with the study.",
        )
        self.looks.setEnabled(False)
        self.extras = menu_button(
            "Show", menu, "Names, mistakes, the neighbour graph, hulls and ellipses."
        )
        self.setLayout(
            row(
                *(self.kind, axes, *titled("Colour", self.colour), *titled("Marker", self.marker)),
                *(self.extras, STRETCH),
                margin=6,
            )
        )
        workspace.model_changed.connect(self._offer_encodings)
        workspace.scene_changed.connect(self._show_style)

    def _ask_for(self, kind: str) -> None:
        self._workspace.show_map(kind)
        # Cancelling the map in the making has put the list back to the one on show.
        self.kind.show_value(kind)

    def _switch(self, key: str, on: bool) -> None:
        if key in _OUTLINES:
            self._workspace.restyle(outlines=key if on else None)
        else:
            self._workspace.restyle(**{key: on})

    def _offer_encodings(self) -> None:
        assert self._workspace.data
        titles = encoding_titles(self._workspace.data, self._workspace.readout)
        self.colour.offer(titles if default_key(titles) else {None: "None", **titles})
        self.marker.offer({None: "As colour", **titles})
        for choice in (self.colour, self.marker):
            choice.setEnabled(bool(titles))
        self._show_style()

    def _show_style(self) -> None:
        scene, style = self._workspace.scene, self._workspace.style
        if scene:
            if scene.plane.preserved is None or not self._workspace.jobs.is_running(MAPPING):
                self.kind.show_value(scene.plane.projection.kind)
            self.colour.show_value(scene.colours.key)
        self.looks.setEnabled(bool(scene and restylable(scene)))
        self.marker.show_value(style.marker_by)
        style = replace(style, graph=bool(scene and scene.shows_graph))
        for key, action in self.switches.items():
            action.setChecked(style.outlines == key if key in _OUTLINES else getattr(style, key))
        for key in ("mistakes", "graph"):
            self.switches[key].setEnabled(self._workspace.readout is not None)
