"""The Map tab: the map with its controls, legend and caption, and what Advanced unfolds."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QModelIndex, QSize, Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QStackedWidget

from explorer.charts.map_chart import kmeans_chart, objects_chart, shares_note
from explorer.charts.plots.curves import cost_chart
from explorer.core.arrays import Indices
from explorer.core.chart import Chart, ColourScale, LegendEntry, LegendSection
from explorer.gui.map.colour_bar import ColourBar
from explorer.gui.map.controls import AxesChooser, MapControls
from explorer.gui.map.tuning import ClusterTuner, TuningStrip
from explorer.gui.map.view import Dragger, MapView
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.plots.layers import mark_icon
from explorer.gui.table import Column, Table
from explorer.gui.widgets import STRETCH, Fold, button, column, frame, label, row, tip
from explorer.gui.workspace import MAPPING, Workspace
from explorer.learning.maps.projection import ALL_MAPS, CLASSIFIER
from explorer.learning.model import Model
from explorer.study.study import Study

_WIDTHS = (110, 210)
_MEASURED_ROWS = 200
_SYMBOLS = {
    "Misclassified": "Objects that get another class than their own.",
    "Pinned": "Prototypes that Refine leaves as they are.",
    "Labelled": "Objects whose class comes from the file or from you.",
    "Accepted suggestion": "Objects whose suggested class you have accepted. No score counts them.",
    "Check set": "Objects that training and editing never see.",
    "On the outline": "The objects that the contours run through: the support vectors.",
    "Outlier": "Objects outside every contour. Each has joined the cluster of its neighbours.",
}
_FEW_NEIGHBOURS = 0.35
_STRIP_HEIGHT, _LEAST_PLOT_WIDTH = 124, 900
_CAPTION_EXPLANATION = (
    "A flat map cannot be true to all dissimilarities, so decisions never use it.\n\n"
    "Neighbours: the share of each object’s truly nearest objects that are also its nearest on the "
    "map.\n\nStress: the mismatch between distances on the map and the dissimilarities; 0 is "
    "perfect, and above 0.2 is poor.\n\nNegative eigenvalues: the part of the dissimilarities "
    "that no space, of however many axes, can hold."
)
_DECISIONS_EXPLANATION = (
    "The share says how true the picture is to the model, not how often the model is right: "
    "Evaluation measures that.\n\nEach spot is shaded for the class that the model gives the "
    "objects around it. Edits move the prototypes and the regions, but no object.\n\nThe layout "
    "was learned from the classes, so its gaps are no evidence that they differ."
)


class Legend(QFrame):
    """The map's legend, which lies in a corner of the map."""

    def __init__(self, workspace: Workspace, class_styles: QAction) -> None:
        super().__init__()
        self._workspace = workspace
        self._rows: list[LegendEntry | str] = []
        self.bar = ColourBar()
        self.table = Table("Legend", headers=False)
        self.table.setProperty("role", "bare")
        self.table.setSelectionMode(Table.SelectionMode.NoSelection)
        self.table.setIconSize(QSize(18, 18))
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 3)
        menu = QMenu(self)
        menu.addAction(class_styles)
        self.table.use_menu(menu)
        self.table.clicked.connect(self._toggle)
        self.table.doubleClicked.connect(self._isolate)
        self.show_all = button(
            "Show all", lambda: workspace.restyle(hidden=frozenset()), "Bring back what is hidden."
        )
        self.setLayout(column(self.bar, self.table, self.show_all, margin=4))
        self.setProperty("role", "paper")
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        self.hide()

    def show_sections(self, sections: tuple[LegendSection, ...], scale: ColourScale | None) -> None:
        rows: list[LegendEntry | str] = []
        for section in sections:
            rows += [section.title] * bool(section.title) + list(section.entries)
        if rows == self._rows and scale is self.bar.scale:
            return
        self._rows = rows
        self.bar.show_scale(scale)
        self.setVisible(bool(rows or scale))
        self.table.show_rows(
            len(rows), [Column("", self._text, "", self._icon, None, self._faint, self._tooltip)]
        )
        self.show_all.setVisible(any(isinstance(row, LegendEntry) and row.hidden for row in rows))
        others = (part for part in (self.bar, self.show_all) if not part.isHidden())
        height = sum(max(part.sizeHint().height(), part.minimumHeight()) + 6 for part in others)
        self.setMaximumHeight(
            height + len(rows) * self.table.verticalHeader().defaultSectionSize() + 12
        )
        texts = [*map(self._text, range(min(len(rows), _MEASURED_ROWS))), *self.bar.texts]
        widest = max(map(self.fontMetrics().horizontalAdvance, texts), default=0)
        self.setFixedWidth(min(max(widest + 62, _WIDTHS[0]), _WIDTHS[1]))

    def _text(self, place: int) -> str:
        row = self._rows[place]
        return row if isinstance(row, str) else row.text

    def _icon(self, place: int) -> QIcon | None:
        row = self._rows[place]
        if isinstance(row, str):
            return None
        return mark_icon(replace(row.mark, opacity=0.2) if row.hidden else row.mark, 18)

    def _faint(self, place: int) -> bool:
        row = self._rows[place]
        return isinstance(row, str) or row.hidden

    def _tooltip(self, place: int) -> str:
        row = self._rows[place]
        if isinstance(row, str) or row.count is None:
            return self._text(place)
        text = f"{row.text}: {row.count:,}"
        if row.key is None:
            return f"{text}\n{_SYMBOLS.get(row.text, '')}"
        return f"{text}\nClick to {'show' if row.hidden else 'hide'}. Double-click to see it alone."

    def _key(self, index: QModelIndex) -> tuple[str, str] | None:
        row = self._rows[index.row()]
        return None if isinstance(row, str) else row.key

    def _toggle(self, index: QModelIndex) -> None:
        if key := self._key(index):
            self._workspace.restyle(hidden=self._workspace.style.hidden ^ {key})

    def _isolate(self, index: QModelIndex) -> None:
        key = self._key(index)
        if key is None:
            return
        keys = {row.key for row in self._rows if isinstance(row, LegendEntry) and row.key}
        others = frozenset(other for other in keys if other[0] == key[0] and other != key)
        # The first click of the two has hidden it, so "all hidden" means that it was alone.
        was_alone = others | {key} <= self._workspace.style.hidden
        self._workspace.restyle(hidden=frozenset() if was_alone else others)


class MapTab(QFrame):
    """The Map tab, which keeps the map and all around it in step with the scene."""

    def __init__(
        self,
        workspace: Workspace,
        tuner: ClusterTuner,
        dragger: Dragger,
        to_scores: Callable[[], object],
    ) -> None:
        super().__init__()
        self.setProperty("role", "paper")
        self._workspace = workspace
        self._tuner, self._dragger = tuner, dragger
        self.view = MapView(workspace, dragger)
        self.axes = AxesChooser(workspace)
        self.controls = MapControls(workspace, self.axes.lists)
        self.legend = Legend(workspace, self.controls.class_styles)
        self.tuning = TuningStrip(workspace, tuner, to_scores)
        self.kmeans = ChartView()
        self.kmeans.setAccessibleName("The map as k-means cuts it")
        self.kmeans.hide()
        self.costs = ChartView()
        self.costs.setAccessibleName("Cost curve")
        self.costs.setToolTip(
            tip("What training tries to lower. A curve that levels off means that it has settled.")
        )
        self.caption = label(role="quiet", tooltip=_CAPTION_EXPLANATION, wrap=True)
        self.offer = button(
            "Show t-SNE",
            lambda: workspace.show_map("tsne"),
            "t-SNE is a map that keeps similar objects together, at the cost of large distances.",
        )
        self.to_classifier = button(
            ALL_MAPS[CLASSIFIER].title,
            lambda: workspace.show_map(CLASSIFIER),
            ALL_MAPS[CLASSIFIER].explanation,
        )
        self.redraw = button(
            "Redraw",
            lambda: workspace.change(Study.redraw_map),
            "Make the map of the data as they are now.",
        )
        self.study_these = button(
            "Study only these",
            self._study_filtered,
            "Make the filter a subset: maps, training and scores then use only these objects.",
        )
        self.unfilter = button(
            "Clear filter", lambda: workspace.restyle(filters=()), "Show all objects again."
        )
        self._filtered = frame(row(self.study_these, self.unfilter))
        strip = row(self.costs, self.axes, spacing=0)
        self._charts = frame(strip)
        self.advanced = Fold("Advanced", self._charts)
        self.advanced.toggle.setToolTip(
            tip("The map’s axes and markers, the course of training, and the papers’ curves.")
        )
        caption = row(self.caption, self._filtered, self.redraw, self.advanced)
        caption.setContentsMargins(8, 0, 8, 0)
        caption.setStretch(0, 1)
        self._absent = label(role="quiet", wrap=True)
        self._absent.setAlignment(Qt.AlignmentFlag.AlignCenter)
        corner = column(self.legend, STRETCH)
        corner.setStretch(0, 1000)  # The legend takes all the height that it can use.
        self.view.setLayout(row(STRETCH, corner, margin=2))
        self.view.tip.raise_()
        for view in (self.view, self.kmeans):
            view.plotItem.setContentsMargins(2, 2, 4, 0)
        maps = row(self.view, self.kmeans, spacing=0)
        self._stage = QStackedWidget()
        self._stage.addWidget(self._absent)
        self._stage.addWidget(frame(column(maps, caption, spacing=0)))
        for place in range(2):
            strip.setStretch(place, 1)
            maps.setStretch(place, 1)
        for part in (self.costs, self.axes):
            part.setFixedHeight(_STRIP_HEIGHT)
            part.hide()
        top = row(self.controls, self.offer, self.to_classifier)
        top.setContentsMargins(0, 0, 6, 0)
        top.setStretch(0, 1)
        layout = column(top, self._stage, self._charts, self.tuning, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.advanced.toggle.toggled.connect(self._show_advanced)
        self._show_advanced(False)
        workspace.scene_changed.connect(self._show_scene)
        workspace.model_changed.connect(self._show_costs)
        workspace.training_previewed.connect(self._show_costs)
        tuner.previewed.connect(self._preview_clusters)
        tuner.assessed.connect(self._show_kmeans)
        self.tuning.kmeans.toggled.connect(self._show_scene)
        workspace.jobs.changed.connect(self._explain_absence)

    def _show_advanced(self, advanced: bool) -> None:
        self.controls.advanced.setVisible(advanced)
        # Only the distances on a map mean anything, so its coordinates can wait too.
        for view in (self.view, self.kmeans):
            for side in ("bottom", "left"):
                view.getAxis(side).setStyle(showValues=advanced)
        self.tuning.show_advanced(advanced)
        self._show_scene()

    def _show_scene(self) -> None:
        scene = self._workspace.scene
        self._stage.setCurrentIndex(scene is not None)
        if scene is None:
            self.axes.hide()
            return
        if self._dragger.live:
            # A legend that changed its width would move the map under the mouse.
            self.view.follow_drag(scene)
            return
        chart, plane = objects_chart(scene), scene.plane
        self.legend.show_sections(chart.legend, chart.scale)
        self.view.show_scene(scene, self._beside_legend(chart))
        self.legend.setEnabled(True)
        self.axes.show_plane(plane, with_bars=not scene.readout or scene.readout.prototypes_decide)
        self._show_kmeans()
        poor = plane.preserved is not None and plane.preserved < _FEW_NEIGHBOURS
        warning = "Objects that look close here often are not. " if poor else ""
        caption = chart.caption
        if not self.advanced.toggle.isChecked():
            caption = caption.removesuffix(shares_note(plane)).strip()
        self.caption.setText(warning + caption if plane.is_settled else "Settling…")
        self.caption.setToolTip(
            tip(_DECISIONS_EXPLANATION if scene.classifier_plane else _CAPTION_EXPLANATION)
        )
        self.to_classifier.setVisible(
            bool(self._workspace.classifier and not scene.classifier_plane)
        )
        self._filtered.setVisible(bool(scene.filters))
        self.redraw.setVisible(scene.is_stale)
        self.offer.setVisible(poor and plane.projection.kind != "tsne")

    def _beside_legend(self, chart: Chart) -> Chart:
        """Widen a map's frame, so that no object starts under the legend."""
        b, covered = chart.bounds, self.legend.width() * (not self.legend.isHidden())
        width = _LEAST_PLOT_WIDTH / (1 + self.tuning.kmeans.isChecked())
        extra = (b.right - b.left) * covered / (width - covered)
        return replace(chart, bounds=replace(b, right=b.right + extra))

    def _preview_clusters(self, labels: Indices | None) -> None:
        if labels is None:
            self._show_scene()
        else:
            self.view.preview_clusters(labels)
            self.legend.setEnabled(False)

    def _study_filtered(self) -> None:
        workspace, scene = self._workspace, self._workspace.scene
        if scene and workspace.change(lambda study: study.narrow_subset(scene.filters)):
            workspace.restyle(filters=())

    def _show_costs(self, in_training: Model | None = None) -> None:
        readout = self._workspace.readout
        model = in_training or (readout.model if readout else None)
        self.costs.setVisible(bool(model and model.costs))
        if model and model.costs:
            self.costs.show_chart(cost_chart(model.costs))

    def _show_kmeans(self) -> None:
        scene, assessment = self._workspace.scene, self._tuner.assessment
        wanted = self.tuning.kmeans.isChecked() and self._tuner.clusters is not None
        self.kmeans.setVisible(wanted)
        if wanted and scene and assessment and assessment.clusters is self._tuner.clusters:
            self.kmeans.show_chart(self._beside_legend(kmeans_chart(scene, assessment.kmeans)))

    def _explain_absence(self) -> None:
        coming = self._workspace.jobs.is_running(MAPPING)
        self._absent.setText("Making the map…" if coming else "Choose a map from the list above.")
