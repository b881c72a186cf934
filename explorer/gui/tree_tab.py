"""The Tree tab: the choices for its two trees, which are computed when first seen."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QMenu

from explorer.charts.encoding import default_key, encoding_titles
from explorer.charts.plots.dendrogram import Cut, DendrogramScene
from explorer.charts.plots.spanning_tree import SpanningScene, studied_tree
from explorer.charts.plots.trees import MOST_STRIPS, TreeStyle, default_strips
from explorer.core.chart import LegendSection
from explorer.gui.plots.layers import mark_icon
from explorer.gui.table import Column, Table
from explorer.gui.tree_views import DendrogramView, SpanningView
from explorer.gui.widgets import (
    STRETCH,
    Choice,
    column,
    frame,
    label,
    menu_action,
    menu_button,
    row,
    tick,
    titled,
)
from explorer.gui.workspace import TRAINING, TUNING, Workspace
from explorer.learning.methods import METHODS
from explorer.learning.spanning_tree import SpanningTree
from explorer.study.trees import LINKAGES, Hierarchy, hierarchy_of, levels_of, usual_linkage

DENDROGRAM, SPANNING = "dendrogram", "spanning-tree"
_BUILDING = "tree"
_ALL, _SELECTION = ("all", ""), ("selection", "")
_KEY_DIGITS, _MOST_LISTED = 17, 500


class TreeTab(QFrame):
    """The Tree tab. `export_figure` and `export_newick` answer its Export menu."""

    def __init__(
        self,
        workspace: Workspace,
        export_figure: Callable[[], object],
        export_newick: Callable[[], object],
    ) -> None:
        super().__init__()
        self.setProperty("role", "paper")
        self._workspace, self._style = workspace, TreeStyle()
        self._part = _ALL
        self._sources: dict[str, object] = {}
        """What each tree was last built from."""
        self._hierarchy: Hierarchy | None = None
        self._spanning: SpanningTree | None = None
        self.dendrogram, self.spanning = DendrogramView(workspace), SpanningView(workspace)
        self.dendrogram.cut_dropped.connect(self._use_cut)
        self._make_choices()
        exports = QMenu(self)
        menu_action(exports, "Figure…", export_figure, "The tree as it is on screen.")
        self.newick = menu_action(
            exports, "Newick…", export_newick, "The dendrogram, for iTOL, Microreact or FigTree."
        )
        self._own = {
            DENDROGRAM: frame(row(self.linkage, self.strips, self.logarithmic)),
            SPANNING: frame(row(*titled("Of", self.part), *titled("Colour", self.colour))),
        }
        self.export = menu_button("Export", exports, "Save the tree as a figure, or as text.")
        controls = row(self.kind, *self._own.values(), STRETCH, self.export, margin=6)
        self.key = Table("Key to the colours", headers=False)
        self.key.setProperty("role", "bare")
        self.key.setSelectionMode(Table.SelectionMode.NoSelection)
        self.key.setFixedWidth(_KEY_DIGITS * self.fontMetrics().horizontalAdvance("0"))
        self.caption = label(role="quiet", wrap=True)
        self.caption.setMargin(6)
        views = frame(column(self.dendrogram, self.spanning))
        layout = column(controls, row(views, self.key, spacing=0), self.caption, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        workspace.study_opened.connect(self._start_over)
        workspace.model_changed.connect(self._follow_model)
        workspace.jobs.stopped.connect(self._on_stop)

    def _make_choices(self) -> None:
        self.kind = Choice(
            {DENDROGRAM: "Dendrogram", SPANNING: "Spanning tree"},
            "A dendrogram shows how groups nest, and can be cut into clusters. A minimum spanning "
            "tree connects all objects by the shortest links, as is usual for outbreaks.",
            lambda _: self._refresh(),
            letters=11,
        )
        self.linkage = Choice(
            {},
            "How far apart two groups are: as their nearest members (single), as their members on "
            "average, or as their farthest (complete).",
            lambda linkage: self._restyle(linkage=linkage, logarithmic=None),
            letters=16,
        )
        self.kind.setAccessibleName("Kind of tree")
        self.linkage.setAccessibleName("Linkage of the dendrogram")
        self.strip_menu = QMenu(self)
        self.strip_menu.setStyleSheet("QMenu { menu-scrollable: 1 }")
        self.strips = menu_button(
            "Strips", self.strip_menu, f"Up to {MOST_STRIPS} columns, in colours beside the tips."
        )
        self.logarithmic = tick("Log scale", "Stretch the small dissimilarities near the tips.")
        self.logarithmic.clicked.connect(lambda on: self._restyle(logarithmic=on))
        self.part = Choice(
            {},
            "All objects, those that are selected now, or one cluster.",
            self._use_part,
            letters=11,
        )
        self.colour = Choice(
            {}, "What divides each node as a pie.", lambda key: self._restyle(colour_by=key)
        )

    @property
    def view(self) -> DendrogramView | SpanningView:
        return self.dendrogram if self.kind.value == DENDROGRAM else self.spanning

    @property
    def tree_style(self) -> TreeStyle:
        """The choices and the zoom, for a figure."""
        self._fit_style()
        zooms = (view.zoom if view.shown else None for view in (self.dendrogram, self.spanning))
        return replace(self._style, zoom=next(zooms), spanning_zoom=next(zooms))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _start_over(self) -> None:
        self._style, self._part = TreeStyle(), _ALL
        self._refresh()

    def _follow_model(self) -> None:
        for view in (self.dendrogram, self.spanning):
            if not (view.isVisible() and view.shown and view.shown.data is self._workspace.data):
                view.show_scene(None)
        if not self.isVisible():
            # They would keep an earlier study's matrix alive.
            self._workspace.jobs.cancel(_BUILDING)
            self._sources.clear()
        self._refresh()

    def _restyle(self, **changes: object) -> None:
        self._style = replace(self._style, **changes)  # type: ignore[arg-type]
        self._refresh()

    def _toggle_strip(self, key: str, shown: tuple[str, ...]) -> None:
        self._restyle(strips=tuple(k for k in (*shown, key) if k != key or key not in shown))

    def _use_part(self, part: tuple[str, str]) -> None:
        selected = self._workspace.selection.objects_in(self._workspace.readout)
        if part != _SELECTION:
            self._part = part
        elif len(selected):
            self._part = part
            self._style = replace(self._style, objects=tuple(selected.tolist()), part="selected")
        else:
            self._workspace.noted.emit("Select some objects first: Shift and drag draws a lasso.")
        self._refresh()

    def _fit_style(self) -> None:
        """Drop the choices that the data or the model no longer offer."""
        data, readout, style = self._workspace.data, self._workspace.readout, self._style
        assert data
        titles, (kind, name) = encoding_titles(data, readout), self._part
        if kind == "cluster" and readout and readout.clusters and name in readout.names:
            members = readout.field(readout.names.index(name))
            style = replace(style, objects=tuple(members.tolist()), part=f"cluster {name}")
        elif self._part != _SELECTION or max(style.objects) >= len(data):
            style = replace(style, objects=())
        if not data.active[list(style.objects)].any():
            self._part, style = _ALL, replace(style, objects=(), part="")
        self._style = replace(
            style,
            strips=style.strips and tuple(key for key in style.strips if key in titles),
            colour_by=style.colour_by if style.colour_by in titles else None,
        )

    def _offer_choices(self) -> None:
        data, readout, style = self._workspace.data, self._workspace.readout, self._style
        assert data
        titles, clusters = encoding_titles(data, readout), readout.clusters if readout else None
        levels = levels_of(clusters)
        self.linkage.offer({None: "The current clusters"} | LINKAGES if levels else LINKAGES)
        self.linkage.show_value(style.linkage or (None if levels else usual_linkage(data)))
        self.colour.offer(titles if default_key(titles) else {None: "Nothing"} | titles)
        self.colour.show_value(style.colour_by)
        parts = {_ALL: "All objects", _SELECTION: "The selection"}
        if readout and clusters:
            sizes = readout.field_sizes
            for at in np.flatnonzero(sizes > 1)[:_MOST_LISTED]:
                parts["cluster", readout.names[at]] = f"{readout.names[at]} ({sizes[at]:,})"
        self.part.offer(parts)
        self.part.show_value(self._part)
        shown = default_strips(data, readout) if style.strips is None else style.strips
        self.strip_menu.clear()
        self.strips.setEnabled(bool(titles))
        for key, title in titles.items():
            toggle = partial(self._toggle_strip, key, shown)
            action = menu_action(self.strip_menu, title.replace("&", "&&"), toggle)
            action.setCheckable(True)
            action.setChecked(key in shown)
            action.setEnabled(key in shown or len(shown) < MOST_STRIPS)

    def _refresh(self) -> None:
        workspace, kind = self._workspace, self.kind.value
        data, readout = workspace.data, workspace.readout
        if not (data and self.isVisible()):
            return
        self._fit_style()
        self._offer_choices()
        for own, choices in self._own.items():
            choices.setVisible(own == kind)
        (self.spanning if kind == DENDROGRAM else self.dendrogram).hide()
        style, clusters = self._style, readout.clusters if readout else None
        own_source = (style.linkage or levels_of(clusters)) if kind == DENDROGRAM else style.objects
        source = (data.dissimilarities, data.active.tobytes(), own_source)
        workspace.jobs.cancel(_BUILDING)
        if self._sources.get(kind) == source:
            self._show()
            return

        def keep(tree: Hierarchy | SpanningTree) -> None:
            if isinstance(tree, Hierarchy):
                self._hierarchy = tree
            else:
                self._spanning = tree
            self._sources[kind] = source
            self._show()

        self.view.show_scene(None)
        self._show_key((), "Building the tree…")
        workspace.jobs.start(
            _BUILDING,
            "Building the tree",
            lambda progress: (
                hierarchy_of(data, clusters, style.linkage, progress)
                if kind == DENDROGRAM
                else studied_tree(data, style, progress)
            ),
            keep,
        )

    def _show(self) -> None:
        data, readout = self._workspace.data, self._workspace.readout
        assert data
        if self.kind.value == DENDROGRAM and self._hierarchy:
            scene = DendrogramScene(data, readout, self._hierarchy, self._style)
            self.dendrogram.show_scene(scene)
            self.logarithmic.setChecked(scene.is_logarithmic or not scene.hierarchy.linkage)
            self.logarithmic.setEnabled(bool(scene.hierarchy.linkage))
            hint = " Scroll to zoom in on names; click a branch to select it."
            self._show_key(scene.legend, scene.caption + hint)
        elif self._spanning:
            linked = SpanningScene(data, readout, self._spanning, self._style)
            self.spanning.show_scene(linked)
            self._show_key((linked.colours.legend,), linked.caption)

    def _show_key(self, legend: tuple[LegendSection, ...], caption: str) -> None:
        rows = [
            line
            for section in legend
            if section.entries
            for line in ((section.title, None), *((e.text, e.mark) for e in section.entries))
        ]
        entries = Column(
            "",
            lambda r: rows[r][0],
            icon=lambda r: mark_icon(mark) if (mark := rows[r][1]) else None,
            faint=lambda r: rows[r][1] is None,
        )
        self.key.show_rows(len(rows), [entries])
        self.key.setVisible(bool(rows))
        self.caption.setText(caption)

    def _on_stop(self, lane: str) -> None:
        if lane == _BUILDING:
            self.caption.setText("The tree was not finished. Choose it again to build it.")
        elif lane in (TRAINING, TUNING):
            self.dendrogram.let_go()

    def _use_cut(self, cut: Cut) -> None:
        """Move the current clusters to a cut of their own tree, or make a model of another."""
        workspace, scene = self._workspace, self.dendrogram.shown
        assert scene
        hierarchy, height = scene.hierarchy, cut.height
        if workspace.is_behind or cut == scene.cut:
            self.dendrogram.let_go()
        elif hierarchy.levels is None:
            method = METHODS["HierarchicalClustering"]
            workspace.train(
                lambda: method.estimator(threshold=height, linkage=hierarchy.linkage),
                then=lambda: self._restyle(linkage=None),
            )
        else:
            study = workspace.study
            assert study
            workspace.jobs.start(
                TUNING,
                "Clustering",
                lambda _: (
                    study.at_level(cut.count) if height is None else study.grouped_within(height)
                ),
                lambda draft: workspace.change(lambda study: study.adopt_tuned(draft)),
            )
