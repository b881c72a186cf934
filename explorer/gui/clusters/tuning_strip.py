"""Under the map of a clustering: the sigma curve, the outlier slider and the other clusterings."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QToolButton, QWidget

from explorer.charts.plots.sigma import PAPERS, RECOMMENDED, sigma_chart
from explorer.charts.words.clusters import why_markers_differ
from explorer.core.wording import counted, figure, percent
from explorer.gui.clusters.sigma_curve import SigmaCurve
from explorer.gui.clusters.tuner import ClusterTuner
from explorer.gui.plots.key import Key
from explorer.gui.plots.sprites import mark_icon
from explorer.gui.widgets import STRETCH, button, column, label, row, tick, tip
from explorer.gui.workspace import TUNING, Workspace
from explorer.learning.clusters.clustering import Candidate, SigmaSource
from explorer.learning.clusters.found import Found

_MOST_ALTERNATIVES = 5
_LEAST_SHARE, _MOST_PERCENT = 0.001, 95
_CURVE_HEIGHT = 138


class TuningStrip(QWidget):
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
        self.setVisible(clusters is not None)
        if clusters is None or clusters.found is None:
            self._found = None
            return
        data = self._workspace.data
        self.scores.setText("Compare with the classes" if data and data.labels else "Scores")
        found, sphere = clusters.found, clusters.clustering.sphere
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
