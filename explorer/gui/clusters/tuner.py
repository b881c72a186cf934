"""Tuning the current clustering, and keeping its scores up to date."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from explorer.gui.workspace import TUNING, Workspace
from explorer.learning.clusters.clustering import SigmaSource
from explorer.study.clusters import Assessment, Clusters, assess
from explorer.study.document import Draft

_ASSESSING = "assess"


@dataclass(frozen=True)
class _Wish:
    sigma: float
    outlier_share: float
    source: SigmaSource
    final: bool


class ClusterTuner(QObject):
    """A drag shows drafts, and its end is one undo step."""

    assessed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._waiting: _Wish | None = None
        self.assessment: Assessment | None = None
        workspace.model_changed.connect(self._assess)

    @property
    def clusters(self) -> Clusters | None:
        """Those on show, once their search is complete."""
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
