"""Under the map of a clustering: the slider of levels, or the sigma curve with its controls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QSlider, QToolButton, QWidget

from explorer.charts.plots.sigma import (
    PAPERS,
    PLAIN_FLOOR,
    RECOMMENDED,
    count_layers,
    handle_layers,
    plain_sigma_chart,
    sigma_chart,
)
from explorer.charts.words.descriptions import NO_GROUPS, other_levels, why_markers_differ
from explorer.core.chart import Chart
from explorer.core.progress import Progress
from explorer.core.wording import counted, figure, percent
from explorer.gui.map.levels import LevelSlider
from explorer.gui.map.threshold import ThresholdSlider
from explorer.gui.plots.chart_view import ChartView, Key
from explorer.gui.plots.layers import mark_icon
from explorer.gui.widgets import STRETCH, button, column, count_box, frame, label, row, tick, tip
from explorer.gui.workspace import TUNING, Workspace
from explorer.learning.clusters.clustering import Candidate, SigmaSource
from explorer.learning.clusters.found import Found
from explorer.learning.methods.svc import cluster_summary
from explorer.study.clusters import Assessment, Clusters, assess
from explorer.study.document import Draft
from explorer.study.levels import counts_along_sigma, finest_offered, supported_levels
from explorer.study.study import Study

_KEY_FACTOR = 1.08
_MARKER_PIXELS = 7
_ASSESSING, _JUDGING, _COUNTING = "assess", "judge-levels", "count-clusters"
_MOST_ALTERNATIVES = 5
_LEAST_SHARE, _MOST_PERCENT = 0.001, 95
_PLAIN_HEIGHT, _CURVE_HEIGHT = 88, 190
_MOST_TYPED = 500
_TO_CONTOURS = (
    "Cluster by contours instead (support vector clustering), with the sigma curve and the paper’s "
    "rule. Contours find any shape, but need gaps between the groups."
)
_TO_LEVELS = "Go to the recommended clusters, to merge or divide them with a slider."


class SigmaCurve(ChartView):
    """The chart on which sigma is dragged."""

    dragged = Signal(float, bool)
    """A sigma, and whether the drag has ended."""
    marker_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Sigma curve")
        self.setToolTip(
            tip(
                "Drag the blue handle, or use the arrow keys, for finer or coarser clusters. It "
                "sets sigma: how far each object’s influence reaches.\n\nThe numbers count the "
                "clusters, and the shading is high where other settings agree with them.\n\n"
                "Advanced adds w and b, the mean similarity within and between groups, and the "
                "criterion J of Singh and Pannu."
            )
        )
        self.viewport().setCursor(Qt.CursorShape.SplitHCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.sigma, self.floor = 1.0, 0.0
        self.dragging = False
        self._markers: list[float] = []
        self.counts: Mapping[float, int] = {}
        self._in_use: dict[float, int] = {}
        self.box.sigResized.connect(self._show_handle)

    def show_curve(self, chart: Chart, markers: list[float]) -> None:
        self._markers = markers
        self.show_chart(chart)

    def show_sigma(self, sigma: float) -> None:
        self.sigma = sigma
        self._show_handle()

    def show_counts(self, counts: Mapping[float, int]) -> None:
        self.counts = counts
        self._show_handle()

    def show_in_use(self, sigma: float, count: int) -> None:
        """Tell the number of clusters on the map. The handle shows it once it is its own."""
        self._in_use = {sigma: count}
        self.show_sigma(self.sigma if self.dragging else sigma)

    def _show_handle(self) -> None:
        bounds = self.data_viewport().bounds
        pixel = (bounds.right - bounds.left) / max(self.box.width(), 1)
        counts = count_layers(self.counts, self.sigma, self._in_use.get(self.sigma), pixel)
        self.show_front((*handle_layers(self.sigma, self.floor), *counts))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        for place, sigma in enumerate(self._markers):
            gap = self.to_widget(np.array([np.log10(sigma), 1])) - event.position()
            if abs(gap.x()) <= _MARKER_PIXELS and gap.y() > 0:
                self.marker_clicked.emit(place)
                return
        self.dragging = True
        self._follow(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.dragging:
            self._follow(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.dragging:
            self.dragging = False
            self._follow(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        factors = {Qt.Key.Key_Left.value: 1 / _KEY_FACTOR, Qt.Key.Key_Right.value: _KEY_FACTOR}
        if event.key() in factors:
            self._move_to(np.log10(self.sigma * factors[event.key()]))
        else:
            event.ignore()

    def _follow(self, event: QMouseEvent) -> None:
        self._move_to(self.to_data(self.mapToScene(event.position().toPoint()))[0])

    def _move_to(self, place: float) -> None:
        bounds = self.data_viewport().bounds
        self.show_sigma(float(10 ** np.clip(place, bounds.left, bounds.right)))
        self.dragged.emit(self.sigma, not self.dragging)


@dataclass(frozen=True)
class _Wish:
    work: Callable[[Study, Progress], Draft]
    final: bool


class ClusterTuner(QObject):
    """Recomputes the clustering as it is tuned: a drag shows drafts, and ends in one step."""

    assessed = Signal()
    previewed = Signal(object)
    """Every object's cluster at a level that is being tried, or None to show the model again."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._waiting: _Wish | None = None
        self.assessment: Assessment | None = None
        workspace.model_changed.connect(self._assess)
        workspace.jobs.stopped.connect(
            lambda lane: self.previewed.emit(None) if lane == TUNING else None
        )

    @property
    def clusters(self) -> Clusters | None:
        """The clusters on show, once their search is complete."""
        readout = self._workspace.readout
        clusters = readout.clusters if readout else None
        return clusters if clusters and clusters.found else None

    def tune(
        self,
        sigma: float | None,
        outlier_share: float | None,
        source: SigmaSource = "hand",
        final: bool = True,
    ) -> None:
        self.move(lambda study, p: study.tuned(sigma, outlier_share, source, p), final)

    def choose_level(self, count: int, final: bool = True) -> None:
        """Go to a level. Until the move ends only the map's colours follow, which is quick."""
        clusters, jobs = self.clusters, self._workspace.jobs
        if clusters is None or clusters.found is None:
            return
        if not final:
            self.previewed.emit(clusters.found.at_level(count).labels[clusters.nearest])
        elif clusters.is_level and count == clusters.fitted.count and not jobs.is_running(TUNING):
            self.previewed.emit(None)
        else:
            self.move(lambda study, _: study.at_level(count))

    def group_within(self, threshold: float, final: bool = True) -> None:
        """Go to a threshold. Until the move ends only the map's colours follow."""
        if (clusters := self.clusters) is None:
            return
        if not final:
            self.previewed.emit(clusters.within(threshold).clustering.labels)
        elif threshold == clusters.threshold and not self._workspace.jobs.is_running(TUNING):
            self.previewed.emit(None)
        else:
            self.move(lambda study, _: study.grouped_within(threshold))

    def move(self, work: Callable[[Study, Progress], Draft], final: bool = True) -> None:
        """Compute a clustering in the background and show it. A final one becomes a step."""
        if self._workspace.is_behind:
            return
        # Cancelling the running step for each move of the mouse would never show a result.
        self._waiting = _Wish(work, final)
        if not self._workspace.jobs.is_running(TUNING):
            self._start()

    def _start(self) -> None:
        workspace, study, wish = self._workspace, self._workspace.study, self._waiting
        assert study and wish
        self._waiting = None

        def show(draft: Draft) -> None:
            if wish.final and self._waiting is None:
                self._adopt(draft)
                return
            if self._waiting:
                self._start()
            assert draft.readout
            workspace.show_draft(draft.readout)

        workspace.jobs.start(TUNING, "Clustering", partial(wish.work, study), show)

    def _adopt(self, draft: Draft) -> None:
        workspace, before = self._workspace, self._workspace.state
        assert before and before.trained and before.current is not None
        if workspace.change(lambda study: study.adopt_tuned(draft)) and before.trained.by_hand:
            workspace.noted.emit(
                f"Your edited clusters stay under Models as model {before.current + 1}. These are "
                "a new model, without the edits."
            )

    def _assess(self) -> None:
        workspace, clusters = self._workspace, self.clusters
        workspace.jobs.cancel(_ASSESSING)
        self._show(None)
        if clusters and (data := workspace.data) and not workspace.shows_draft:
            workspace.jobs.start(
                _ASSESSING, "Scoring the clusters", lambda p: assess(data, clusters, p), self._show
            )

    def _show(self, assessment: Assessment | None) -> None:
        self.assessment = assessment
        self.assessed.emit()


class LevelControls(QObject):
    """The slider of levels, with a box for an exact number and the way back to the recommended."""

    judged = Signal()

    def __init__(self, workspace: Workspace, tuner: ClusterTuner) -> None:
        super().__init__(tuner)
        self._workspace, self._tuner = workspace, tuner
        self._found: Found | None = None
        self.slider = LevelSlider()
        self.slider.moved.connect(self._on_slider)
        self.count = count_box(1, 1, "The number of clusters. Type any, and press Enter.")
        self.count.setAccessibleName("Number of clusters")
        self.count.setKeyboardTracking(False)
        self.count.valueChanged.connect(lambda count: tuner.choose_level(count))
        self.recommended = button(
            "Recommended",
            lambda: tuner.choose_level(self.slider.recommended),
            "Go back to the level that was found.",
        )
        self.buttons = frame(row(self.count, label("clusters"), STRETCH, self.recommended))

    def show_clusters(self, clusters: Clusters) -> None:
        found, count = clusters.found, clusters.fitted.count
        assert found and found.levels
        if not self.slider.isSliderDown():
            self.slider.show_level(count, finest_offered(found), found.clustering.count)
            with QSignalBlocker(self.count):
                most = max(self.slider.maximum(), _MOST_TYPED)
                self.count.setMaximum(min(found.levels.n_leaves, most))
                self.count.setValue(count)
        self.recommended.setEnabled(count != found.clustering.count)
        if found is not self._found:
            self._found = found
            self.slider.show_supported(())
            work = partial(supported_levels, found)
            self._workspace.jobs.start(_JUDGING, "", work, self._show_supported, quiet=True)

    def forget(self) -> None:
        self._found = None
        self._workspace.jobs.cancel(_JUDGING)

    def _show_supported(self, counts: tuple[int, ...]) -> None:
        self.slider.show_supported(counts)
        self.judged.emit()

    def _on_slider(self, count: int, final: bool) -> None:
        with QSignalBlocker(self.count):
            self.count.setValue(count)
        self._tuner.choose_level(count, final)


class TuningStrip(QWidget):
    """The strip of controls under the map of a clustering."""

    def __init__(
        self, workspace: Workspace, tuner: ClusterTuner, to_scores: Callable[[], object]
    ) -> None:
        super().__init__()
        self._workspace, self._tuner = workspace, tuner
        self._found: Found | None = None
        self._share, self._advanced = _LEAST_SHARE, False
        self._candidates: list[Candidate] = []
        self._browsed: Found | None = None
        """The run whose levels are on show, even where its contours decide."""
        self.levels = LevelControls(workspace, tuner)
        self.levels.judged.connect(self._show_clusters)
        self.threshold = ThresholdSlider()
        self.threshold.moved.connect(tuner.group_within)
        self.curve = SigmaCurve()
        self.curve.dragged.connect(lambda sigma, end: tuner.tune(sigma, self._share, final=end))
        self.curve.marker_clicked.connect(self._use_marker)
        self._key = Key("Key to the sigma curve", 16)
        self.recommended = button(
            "Recommended",
            partial(self._use_marker, 0),
            "The settings whose clusters most other settings agree with. No labels are used.",
        )
        self.papers = button(
            "Least J",
            partial(self._use_marker, 1),
            "The sigma with the least J: the rule in the paper of Singh and Pannu.",
        )
        self.outliers = QSlider(Qt.Orientation.Horizontal)
        self.outliers.setMaximum(_MOST_PERCENT)
        self.outliers.setAccessibleName("Share of outliers")
        self.outliers.setToolTip(tip("The share of objects that may stay outside the contours."))
        self.outliers.valueChanged.connect(self._on_slider)
        self.outliers.sliderReleased.connect(self._on_slider)
        self._outlier_text = label()
        self._outlier_text.setFixedWidth(self.fontMetrics().horizontalAdvance("Outliers ≤ 0.5%  "))
        self._others = label("Or", tooltip="Other numbers on which several settings agree.")
        self._noun = label("clusters")
        self.alternatives = [QToolButton() for _ in range(_MOST_ALTERNATIVES)]
        for place, alternative in enumerate(self.alternatives):
            alternative.clicked.connect(partial(self._use_alternative, place))
        self.kmeans = tick(
            "Beside k-means",
            "Show the same map as k-means cuts it into as many clusters. It assumes round ones.",
        )
        self.sentence = label(role="quiet", wrap=True)
        self.switch = button("", self._switch)
        self.scores = button("", to_scores, "How good these clusters are, under Evaluation.")
        self._sigma_details = frame(
            column(row(self._outlier_text, self.outliers), self._key, spacing=4)
        )
        self._sigma_controls = frame(
            column(
                row(self.recommended, self.papers, spacing=4),
                row(self._others, *self.alternatives, self._noun, STRETCH, spacing=3),
                self._sigma_details,
                spacing=4,
            )
        )
        # Or the curve would change its width under the mouse, as the alternatives come and go.
        self._sigma_controls.setFixedWidth(32 * self.fontMetrics().horizontalAdvance("0"))
        self._details = frame(
            column(row(self.kmeans, STRETCH, self.switch), self.scores, spacing=4)
        )
        controls = column(
            STRETCH, self._sigma_controls, self.levels.buttons, self._details, STRETCH, spacing=4
        )
        self.main = column(
            self.curve, self.levels.slider, self.threshold, self.sentence, STRETCH, spacing=0
        )
        layout = row(self.main, controls, spacing=10)
        layout.setStretch(0, 1)
        layout.setContentsMargins(5, 0, 8, 0)
        self.setLayout(layout)
        self.hide()
        workspace.model_changed.connect(self._show_clusters)
        workspace.jobs.stopped.connect(
            lambda lane: self._show_clusters() if lane == TUNING else None
        )

    def show_advanced(self, advanced: bool) -> None:
        """Add or take away the papers' curves and the controls that few people need."""
        self._advanced, self._found = advanced, None
        self._show_clusters()

    def redraw_icons(self) -> None:
        self.recommended.setIcon(mark_icon(RECOMMENDED))
        self.levels.recommended.setIcon(mark_icon(RECOMMENDED))
        self.papers.setIcon(mark_icon(PAPERS))

    def _show_clusters(self) -> None:
        clusters = self._tuner.clusters
        self.setVisible(clusters is not None)
        if clusters is None or (found := clusters.found) is None:
            self._found = self._browsed = None
            self._workspace.jobs.cancel(_COUNTING)
            self.levels.forget()
            return
        data = self._workspace.data
        self.scores.setText("Compare with the classes" if data and data.labels else "Scores")
        if clusters.fitted.sphere is None:
            self._browsed = found
        by_level = clusters.is_level and self._browsed is found and clusters.threshold is None
        by_contours = not by_level and clusters.fitted.sphere is not None
        for part in (self.levels.slider, self.levels.buttons):
            part.setVisible(by_level)
        for part in (self.curve, self._sigma_controls):
            part.setVisible(by_contours)
        for detail in (self._sigma_details, self.papers, self._details):
            detail.setVisible(self._advanced)
        # That nothing was found must be said. The rest only explains the method.
        has_groups = found.search.found_groups if by_contours and found.search else found.has_groups
        self.sentence.setVisible(self._advanced or (not has_groups and clusters.threshold is None))
        self.threshold.setVisible(clusters.threshold is not None)
        if clusters.threshold is not None:
            self.threshold.show_clusters(clusters)
        self.switch.setVisible(found.levels is not None and found.clusterer is not None)
        self.switch.setText("Contours" if by_level else "Levels")
        self.switch.setToolTip(tip(_TO_CONTOURS if by_level else _TO_LEVELS))
        self.redraw_icons()
        if by_level:
            self._found = None
            self._show_level(clusters, found)
        elif by_contours:
            self.levels.forget()
            self._show_contours(clusters, found)
        else:
            self.sentence.setText(f"{cluster_summary(clusters)}.")

    def _switch(self) -> None:
        clusters = self._tuner.clusters
        assert clusters and clusters.found
        found = clusters.found
        self._browsed = found if self.levels.slider.isHidden() else None
        if self._browsed is None and found.clustering.sphere is None:
            self._tuner.tune(None, None)
        elif clusters.fitted is found.clustering:
            self._show_clusters()
        else:
            self._tuner.choose_level(found.clustering.count)

    def _show_level(self, clusters: Clusters, found: Found) -> None:
        self.levels.show_clusters(clusters)
        count = clusters.fitted.count
        said = NO_GROUPS if count == 1 and not found.has_groups else f"{cluster_summary(clusters)}."
        others = other_levels(found, count, self.levels.slider.supported)
        self.sentence.setText(f"{said} {others}".strip())

    def _show_contours(self, clusters: Clusters, found: Found) -> None:
        sphere = clusters.fitted.sphere
        assert sphere
        self.sentence.setText(why_markers_differ(found))
        self.papers.setEnabled(found.criterion is not None)
        self.curve.show_in_use(sphere.sigma, clusters.fitted.count)
        self._offer_other_counts(found, clusters.fitted.count)
        if found is not self._found:
            self._found = found
        elif self.outliers.isSliderDown() or sphere.outlier_share == self._share:
            return
        self._show_share(sphere.outlier_share)
        with QSignalBlocker(self.outliers):
            self.outliers.setValue(round(100 * sphere.outlier_share))

    def _offer_other_counts(self, found: Found, in_use: int) -> None:
        assert found.search
        known = (found.search.recommended, *found.search.alternatives)
        others = [c for c in known if c.n_clusters != in_use][:_MOST_ALTERNATIVES]
        others = self._candidates = sorted(others, key=lambda c: c.n_clusters)
        for word in (self._others, self._noun):
            word.setVisible(bool(others))
        for place, alternative in enumerate(self.alternatives):
            alternative.setVisible(place < len(others))
            if place < len(others):
                count, agreed = others[place].n_clusters, percent(others[place].support)
                alternative.setText(str(count))
                alternative.setToolTip(tip(f"{counted(count, 'cluster')}, agreement {agreed}."))

    def _show_share(self, share: float) -> None:
        found, clusters = self._found, self._tuner.clusters
        assert found and found.search and clusters
        self._share = share
        chart = (sigma_chart if self._advanced else plain_sigma_chart)(found, share)
        papers = [found.criterion.best_sigma] if found.criterion and self._advanced else []
        self.curve.floor = 0 if self._advanced else PLAIN_FLOOR
        self.curve.setFixedHeight(_CURVE_HEIGHT if self._advanced else _PLAIN_HEIGHT)
        self.curve.show_curve(chart, [found.search.recommended.sigma, *papers])
        self.curve.show_counts({})
        work = partial(counts_along_sigma, found, share)
        self._workspace.jobs.start(_COUNTING, "", work, self.curve.show_counts, quiet=True)
        self._key.show_legend(chart)
        self._key.fit_height(self._key.row_count())
        self._outlier_text.setText(f"Outliers ≤ {percent(share, int(share < 0.01))}")
        c = figure(1 / max(len(clusters.clustered) * share, 1))
        explanation = tip(
            "The share of objects that may stay outside the contours; more parts groups that "
            f"touch. Outliers still join a cluster afterwards. In the paper’s terms, C = {c}."
        )
        for part in (self.outliers, self._outlier_text):
            part.setToolTip(explanation)

    def _on_slider(self) -> None:
        self._show_share(max(self.outliers.value() / 100, _LEAST_SHARE))
        clusters = self._tuner.clusters
        assert clusters
        source: SigmaSource = "criterion" if clusters.used_labels else "hand"
        self._tuner.tune(self.curve.sigma, self._share, source, not self.outliers.isSliderDown())

    def _use_marker(self, place: int) -> None:
        assert self._found and self._found.search
        recommended, criterion = self._found.search.recommended, self._found.criterion
        if place and criterion:
            self._tuner.tune(criterion.best_sigma, self._share, "criterion")
        else:
            self._tuner.tune(recommended.sigma, recommended.outlier_share, "auto")

    def _use_alternative(self, place: int) -> None:
        assert self._found and self._found.search
        other = self._candidates[place]
        recommended = other is self._found.search.recommended
        self._tuner.tune(other.sigma, other.outlier_share, "auto" if recommended else "hand")
