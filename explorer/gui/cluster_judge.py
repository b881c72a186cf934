"""Finds out in the background how real the clusters on show are."""

from functools import partial

from PySide6.QtCore import QObject

from explorer.gui.workspace import Workspace
from explorer.study.cluster_evidence import RESAMPLING, evidence_for, known_evidence

_JUDGING = "judge"


class ClusterJudge(QObject):
    """Keeps `known_evidence` up to date, and emits the workspace's `clusters_judged`."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        workspace.model_changed.connect(self._judge)

    def _judge(self) -> None:
        workspace, readout = self._workspace, self._workspace.readout
        workspace.jobs.cancel(_JUDGING)
        clusters = readout.clusters if readout and not workspace.shows_draft else None
        if readout and clusters and clusters.found and not known_evidence(clusters):
            work = partial(evidence_for, readout.data, clusters)
            workspace.jobs.start(
                _JUDGING, RESAMPLING, work, lambda _: workspace.clusters_judged.emit()
            )
