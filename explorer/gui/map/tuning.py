"""Under the map of a clustering: the sigma curve, the outlier slider and the other clusterings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QSlider, QToolButton, QWidget

from explorer.charts.plots.sigma import PAPERS, RECOMMENDED, handle_layers, sigma_chart
from explorer.charts.words.descriptions import why_markers_differ
from explorer.core.chart import Chart
from explorer.core.wording import counted, figure, percent
from explorer.gui.plots.chart_view import ChartView, Key
from explorer.gui.plots.layers import mark_icon
from explorer.gui.widgets import STRETCH, button, column, label, row, tick, tip
from explorer.gui.workspace import TUNING, Workspace
from explorer.learning.clusters.clustering import Candidate, SigmaSource
from explorer.learning.clusters.found import Found
from explorer.study.clusters import Assessment, Clusters, assess
from explorer.study.document import Draft

_KEY_FACTOR = 1.08
_MARKER_PIXELS = 7
_ASSESSING = "assess"
_MOST_ALTERNATIVES = 5
_LEAST_SHARE, _MOST_PERCENT = 0.001, 95
_CURVE_HEIGHT = 138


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
                "Sigma is how far each object’s influence reaches. Drag the blue handle, or use "
                "the arrow keys.\n\nThe numbers on top are the clusters found at each sigma, and "
                "support is how many other settings agree with them.\n\nw and b are the mean "
                "similarity within and between groups; the paper picks the sigma with the least J."
            )
        )
        self.viewport().setCursor(Qt.CursorShape.SplitHCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.sigma = 1.0
        self.dragging = False
        self._markers: list[float] = []

    def show_curve(self, chart: Chart, markers: list[float]) -> None:
        self._markers = markers
        self.show_chart(chart)

    def show_sigma(self, sigma: float) -> None:
        self.sigma = sigma
        self.show_front(handle_layers(sigma))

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
    sigma: float
    outlier_share: float
    source: SigmaSource
    final: bool


class ClusterTuner(QObject):
    """Recomputes the clustering as it is tuned: a drag shows drafts, and ends in one step."""

    assessed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._waiting: _Wish | None = None
        self.assessment: Assessment | None = None
        workspace.model_changed.connect(self._assess)

    @property
    def clusters(self) -> Clusters | None:
        """The clusters on show, once their search is complete."""
        readout = self._workspace.readout
        clusters = readout.clusters if readout else None
        return clusters if clusters and clusters.found else None

    def tune(
        self, sigma: float, outlier_share: float, source: SigmaSource = "hand", final: bool = True
    ) -> None:
        if self._workspace.is_behind:
            return
        # Cancelling the running step for each move of the mouse would never show a result.
        self._waiting = _Wish(sigma, outlier_share, source, final)
        if not self._workspace.jobs.is_running(TUNING):
            self._start()

    def _start(self) -> None:
        workspace, study, wish = self._workspace, self._workspace.study, self._waiting
        assert study and wish
        self._waiting = None

        def show(draft: Draft) -> None:
            if wish.final and self._waiting is None:
                workspace.change(lambda study: study.adopt_tuned(draft))
                return
            if self._waiting:
                self._start()
            assert draft.readout
            workspace.show_draft(draft.readout)

        workspace.jobs.start(
            TUNING,
            "Clustering",
            lambda progress: study.tuned(wish.sigma, wish.outlier_share, wish.source, progress),
            show,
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


class TuningStrip(QWidget):
    """The strip of controls under the map of a clustering."""

    def __init__(
        self, workspace: Workspace, tuner: ClusterTuner, to_scores: Callable[[], object]
    ) -> None:
        super().__init__()
        self._workspace, self._tuner = workspace, tuner
        self._found: Found | None = None
        self._share = _LEAST_SHARE
        self._candidates: list[Candidate] = []
        self.curve = SigmaCurve()
        self.curve.setFixedHeight(_CURVE_HEIGHT)
        self.curve.dragged.connect(lambda sigma, end: tuner.tune(sigma, self._share, final=end))
        self.curve.marker_clicked.connect(self._use_marker)
        self._key = Key("Key to the sigma curve", 16)
        self._key.setFixedHeight(_CURVE_HEIGHT - 30)
        self.recommended = button(
            "Recommended",
            partial(self._use_marker, 0),
            "The settings whose clusters most other settings agree with. No labels are used.",
        )
        self.papers = button(
            "Paper’s rule",
            partial(self._use_marker, 1),
            "The sigma with the least J, the criterion of Singh and Pannu.",
        )
        self.outliers = QSlider(Qt.Orientation.Horizontal)
        self.outliers.setMaximum(_MOST_PERCENT)
        self.outliers.setAccessibleName("Share of outliers")
        self.outliers.setToolTip(tip("The share of objects that may stay outside the contours."))
        self.outliers.valueChanged.connect(self._on_slider)
        self.outliers.sliderReleased.connect(self._on_slider)
        self._outlier_text = label()
        self._outlier_text.setFixedWidth(self.fontMetrics().horizontalAdvance("Outliers ≤ 0.5%  "))
        self._others = label("Or", tooltip="Other numbers of clusters that have some support.")
        self._noun = label("clusters")
        self.alternatives = [QToolButton() for _ in range(_MOST_ALTERNATIVES)]
        for place, alternative in enumerate(self.alternatives):
            alternative.clicked.connect(partial(self._use_alternative, place))
        self.kmeans = tick(
            "Beside k-means",
            "Show the same map as k-means cuts it into as many clusters. It assumes round ones.",
        )
        self.sentence = label(role="quiet", wrap=True)
        controls = column(
            row(self.recommended, self.papers, spacing=4),
            row(self._outlier_text, self.outliers),
            row(self._others, *self.alternatives, self._noun, STRETCH, spacing=3),
            self.kmeans,
            STRETCH,
            spacing=5,
        )
        top = row(self.curve, self._key, controls, spacing=2)
        top.setStretch(0, 1)
        self.scores = button("", to_scores, "How good these clusters are, under Evaluation.")
        bottom = row(self.sentence, self.scores)
        bottom.setStretch(0, 1)
        layout = column(top, bottom, spacing=0)
        layout.setContentsMargins(5, 4, 8, 4)
        self.setLayout(layout)
        self.hide()
        workspace.model_changed.connect(self._show_clusters)
        workspace.jobs.stopped.connect(
            lambda lane: self._show_clusters() if lane == TUNING else None
        )

    def redraw_icons(self) -> None:
        self.recommended.setIcon(mark_icon(RECOMMENDED))
        self.papers.setIcon(mark_icon(PAPERS))

    def _show_clusters(self) -> None:
        clusters = self._tuner.clusters
        self.setVisible(bool(clusters and clusters.fitted.sphere))
        if clusters is None or clusters.found is None or clusters.fitted.sphere is None:
            self._found = None
            return
        data = self._workspace.data
        self.scores.setText("Compare with the classes" if data and data.labels else "Scores")
        found, sphere = clusters.found, clusters.fitted.sphere
        if not self.curve.dragging:
            self.curve.show_sigma(sphere.sigma)
        self._offer_other_counts(found, clusters.clustering.count)
        if found is not self._found:
            self._show_search(found)
        elif self.outliers.isSliderDown() or sphere.outlier_share == self._share:
            return
        self._show_share(sphere.outlier_share)
        with QSignalBlocker(self.outliers):
            self.outliers.setValue(round(100 * sphere.outlier_share))

    def _show_search(self, found: Found) -> None:
        self._found = found
        self.redraw_icons()
        self.sentence.setText(why_markers_differ(found))
        self.papers.setEnabled(found.criterion is not None)

    def _offer_other_counts(self, found: Found, in_use: int) -> None:
        known = (found.search.recommended, *found.search.alternatives)
        others = [c for c in known if c.n_clusters != in_use][:_MOST_ALTERNATIVES]
        others = self._candidates = sorted(others, key=lambda c: c.n_clusters)
        for word in (self._others, self._noun):
            word.setVisible(bool(others))
        for place, alternative in enumerate(self.alternatives):
            alternative.setVisible(place < len(others))
            if place < len(others):
                count, support = others[place].n_clusters, others[place].support
                alternative.setText(str(count))
                alternative.setToolTip(tip(f"{counted(count, 'cluster')}, support {support:.2f}."))

    def _show_share(self, share: float) -> None:
        found, clusters = self._found, self._tuner.clusters
        assert found and clusters
        self._share = share
        chart = sigma_chart(found, share)
        papers = [found.criterion.best_sigma] if found.criterion else []
        self.curve.show_curve(chart, [found.search.recommended.sigma, *papers])
        self._key.show_legend(chart)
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
        assert self._found
        recommended, criterion = self._found.search.recommended, self._found.criterion
        if place and criterion:
            self._tuner.tune(criterion.best_sigma, self._share, "criterion")
        else:
            self._tuner.tune(recommended.sigma, recommended.outlier_share, "auto")

    def _use_alternative(self, place: int) -> None:
        assert self._found
        other = self._candidates[place]
        recommended = other is self._found.search.recommended
        self._tuner.tune(other.sigma, other.outlier_share, "auto" if recommended else "hand")
