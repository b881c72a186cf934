"""The row above the map: which map, what its colours and markers mean, and what else it shows."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor
from PySide6.QtWidgets import QColorDialog, QDialog, QDialogButtonBox, QMenu, QPushButton, QWidget

from explorer.charts.encoding import Encoding, column_key, column_of, default_key, encoding_titles
from explorer.charts.map_scene import MapScene
from explorer.charts.plots.curves import axes_chart
from explorer.core.arrays import Floats
from explorer.core.chart import Mark
from explorer.core.palette import MARKERS, ClassStyle
from explorer.core.wording import shortened
from explorer.gui.columns import ColumnDialog, ConditionsDialog, settle_dates
from explorer.gui.dialogs import answer_buttons
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.plots.layers import mark_icon
from explorer.gui.widgets import (
    STRETCH,
    Choice,
    button,
    column,
    form,
    frame,
    label,
    menu_action,
    menu_button,
    row,
    scrolling,
    tip,
    titled,
)
from explorer.gui.workspace import MAPPING, Workspace
from explorer.learning.maps.projection import ALL_MAPS, MAP_KINDS
from explorer.study.map_cache import Plane

_MOST_CATEGORIES = 300
_LISTED_COLUMNS = 30
_FIND = "find"
_SWITCHES = {
    "pictures": (
        "Pictures",
        "Draw the objects themselves, as many as have room. Zoom in to see more of them.",
    ),
    "object_names": (
        "Names of objects",
        "Name the objects that have room. Zoom in to see more names.",
    ),
    "names": ("Names of groups", "Name the prototypes, or the classes, on the map."),
    "arrows": (
        "Columns as arrows",
        "Point to where the columns of numbers rise, for the few that fit the map best. Not on "
        "t-SNE or the classifier’s map, where directions mean little.",
    ),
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


def _restylable(scene: MapScene) -> list[Encoding]:
    """Return what the map's colours and markers stand for, except gradients and near-ids."""
    encodings = dict.fromkeys([scene.colours, scene.markers])
    return [e for e in encodings if not e.gradient and 0 < len(e.names) <= _MOST_CATEGORIES]


class ClassStylesDialog(QDialog):
    """The "Colours and markers" dialog."""

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        assert workspace.scene
        self.setWindowTitle("Colours and markers")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._class_styles = dict(workspace.scene.data.class_styles)
        self._places = {
            name: (encoding, code)
            for encoding in _restylable(workspace.scene)
            for code, name in enumerate(encoding.names)
        }
        self.colours: dict[str, QPushButton] = {}
        self.markers: dict[str, Choice] = {}
        rows, titles = form({}), {marker: marker.capitalize() for marker in MARKERS}
        for name in self._places:
            self.colours[name] = button("Colour…", partial(self._ask_for_colour, name), name)
            self.colours[name].setAutoDefault(False)
            self.markers[name] = Choice(titles, name, partial(self._use_marker, name))
            form({shortened(name, 36): frame(row(self.colours[name], self.markers[name]))}, rows)
            self._change(name)
        buttons, self.confirm = answer_buttons(self, "OK")
        self.reset = buttons.addButton("Automatic", QDialogButtonBox.ButtonRole.ResetRole)
        self.reset.clicked.connect(self._reset)
        self.setLayout(column(scrolling(frame(rows)), buttons, margin=14, spacing=10))
        self.accepted.connect(
            lambda: workspace.change(
                lambda study: study.set_class_styles(self._class_styles), touches_model=False
            )
        )
        self.resize(520, min(560, 90 + 32 * len(self._places)))

    def _ask_for_colour(self, name: str) -> None:
        dialog = QColorDialog(QColor(self._mark(name).fill or ""), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(lambda colour: self._change(name, colour=colour.name()))
        dialog.open()

    def _use_marker(self, name: str, marker: str) -> None:
        self._change(name, marker=marker)

    def _reset(self) -> None:
        for name in self._places:
            self._change(name, colour=None, marker=None)

    def _change(self, name: str, **changes: str | None) -> None:
        self._class_styles[name] = replace(self._class_styles.get(name, ClassStyle()), **changes)
        mark = self._mark(name)
        self.colours[name].setIcon(mark_icon(mark))
        self.markers[name].show_value(mark.shape)

    def _mark(self, name: str) -> Mark:
        encoding, code = self._places[name]
        encoding = replace(encoding, class_styles=self._class_styles)
        return Mark(encoding.colour(code), encoding.shape(code), 13)


class MapControls(QWidget):
    """The row of controls above the map."""

    def __init__(self, workspace: Workspace, axes: QWidget) -> None:
        super().__init__()
        self._workspace = workspace
        self.kind = Choice(
            {},
            "How the objects are laid out. Decisions never depend on the map.",
            self._ask_for,
            letters=15,
        )
        self.kind.setAccessibleName("Kind of map")
        self._offer_kinds()
        self.colour = Choice(
            {},
            "What the colours stand for. Numbers and dates get a gradient.",
            partial(self._encode, "colour_by"),
            letters=12,
        )
        self.marker = Choice(
            {},
            "What the markers’ shapes stand for.",
            partial(self._encode, "marker_by"),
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
        self.class_styles = menu_action(
            menu,
            "&Colours and markers…",
            lambda: ClassStylesDialog(self, workspace).open(),
            "Choose your own. They are the same in every chart, and are saved with the study.",
        )
        self.class_styles.setEnabled(False)
        self.extras = menu_button(
            "Show", menu, "Pictures, names, arrows, mistakes, the neighbour graph and outlines."
        )
        self.filter = button(
            "Filter…",
            self._ask_for_filters,
            "Show only the objects with certain values, such as one country or some months. This "
            "changes no result.",
        )
        self.advanced = frame(row(*titled("Marker", self.marker), axes))
        usual = self.kind, *titled("Colour", self.colour), self.filter, self.extras
        self.setLayout(row(*usual, self.advanced, STRETCH, margin=4))
        workspace.model_changed.connect(self._offer_encodings)
        workspace.scene_changed.connect(self._show_style)

    def _offer_kinds(self) -> None:
        kinds, chosen = ALL_MAPS if self._workspace.classifier else MAP_KINDS, self.kind.value
        if len(kinds) != self.kind.count():
            self.kind.offer({key: kind.title for key, kind in kinds.items()})
            self.kind.explain({key: kind.explanation for key, kind in kinds.items()})
            self.kind.show_value(chosen)

    def _ask_for(self, kind: str) -> None:
        self._workspace.show_map(kind)
        # Cancelling the map in the making has put the list back to the one on show.
        self.kind.show_value(kind)

    def _encode(self, what: str, key: str | None) -> None:
        workspace, data = self._workspace, self._workspace.data
        assert data

        if key == _FIND:
            dialog = ColumnDialog(
                self, "Choose a column", data, lambda title: self._encode(what, column_key(title))
            )
            dialog.rejected.connect(self._show_style)
            dialog.open()
            return
        workspace.restyle(**{what: key})
        self._offer_encodings()
        if what == "colour_by" and (title := column_of(key, data)):
            settle_dates(self, workspace, title)

    def _ask_for_filters(self) -> None:
        workspace = self._workspace
        ConditionsDialog(
            *(self, workspace, "Filter the map", workspace.style.filters),
            lambda filters: workspace.restyle(filters=filters),
            within_subset=True,
        ).open()

    def _switch(self, key: str, on: bool) -> None:
        if key in _OUTLINES:
            self._workspace.restyle(outlines=key if on else None)
        else:
            self._workspace.restyle(**{key: on})

    def _offer_encodings(self) -> None:
        data, style = self._workspace.data, self._workspace.style
        assert data
        titles = encoding_titles(data, self._workspace.readout)
        unset = {} if default_key(titles) else {None: "None"}
        if len(data.column_titles) > min(len(data.metadata), _LISTED_COLUMNS):
            chosen = filter(None, (column_of(k, data) for k in (style.colour_by, style.marker_by)))
            titles |= {column_key(title): title for title in chosen} | {_FIND: "Find a column…"}
        self.filter.setEnabled(bool(data.column_titles))
        self.colour.offer({**unset, **titles})
        self.marker.offer({None: "As colour", **titles})
        for choice in (self.colour, self.marker):
            choice.setEnabled(bool(titles))
        self._show_style()

    def _show_style(self) -> None:
        scene, style = self._workspace.scene, self._workspace.style
        self._offer_kinds()
        if scene:
            if not scene.plane.is_settled or not self._workspace.jobs.is_running(MAPPING):
                self.kind.show_value(scene.plane.projection.kind)
            self.colour.show_value(scene.colours.key)
        self.class_styles.setEnabled(bool(scene and _restylable(scene)))
        self.marker.show_value(style.marker_by)
        style = replace(
            style,
            graph=bool(scene and scene.shows_graph),
            object_names=bool(scene and scene.names_objects),
        )
        self.switches["pictures"].setEnabled(self._workspace.painter is not None)
        for key, action in self.switches.items():
            action.setChecked(style.outlines == key if key in _OUTLINES else getattr(style, key))
        for key in ("mistakes", "graph"):
            self.switches[key].setEnabled(self._workspace.readout is not None)


class AxesChooser(QWidget):
    """The bars of the axes' shares, and the choice of the two axes on the map."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._plane: Plane | None = None
        self.bars = ChartView()
        self.bars.setAccessibleName("Shares of the axes")
        self.bars.setToolTip(
            tip(
                "How much of the spread between the objects each axis holds. The map shows two at "
                "a time, and groups that overlap on one pair may part on another. Click two bars "
                "in turn to see them."
            )
        )
        self.bars.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.bars.clicked.connect(self._on_bar)
        self.across = Choice({}, "The horizontal axis.", lambda axis: self._put(0, axis), 2)
        self.up = Choice({}, "The vertical axis.", lambda axis: self._put(1, axis), 2)
        self.across.setAccessibleName("Horizontal axis")
        self.up.setAccessibleName("Vertical axis")
        self.lists = frame(row(label("Axes"), self.across, self.up, spacing=4))
        self.setLayout(row(self.bars))

    def show_plane(self, plane: Plane, with_bars: bool) -> None:
        shares = plane.projection.shares
        self.lists.setVisible(shares is not None and len(shares) > 2)
        self.setVisible(with_bars and not self.lists.isHidden())
        if shares is None or plane is self._plane:
            return
        self._plane = plane
        self.bars.show_chart(axes_chart(shares, plane.axes))
        for choice, axis in zip((self.across, self.up), plane.axes, strict=True):
            choice.offer({axis: str(axis + 1) for axis in range(len(shares))})
            choice.show_value(axis)

    def _on_bar(self, place: Floats) -> None:
        """Put the clicked axis up and the one before across, so two clicks reach any pair."""
        axis = min(max(round(place[0]) - 1, 0), self.up.count() - 1)
        if axis != self.up.value:
            self._show((self.up.value, axis))

    def _put(self, side: int, axis: int) -> None:
        assert self._plane
        axes = list(self._plane.axes)
        if axes[1 - side] == axis:
            axes.reverse()
        axes[side] = axis
        self._show((axes[0], axes[1]))

    def _show(self, axes: tuple[int, int]) -> None:
        assert self._plane
        self.across.show_value(axes[0])
        self.up.show_value(axes[1])
        self._workspace.show_map(self._plane.projection.kind, axes)
