"""What the Prototype menu's actions do when the model is a clustering."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from explorer.core.wording import counted, figure, quoted
from explorer.gui.dialogs import ChoiceDialog, CountDialog
from explorer.gui.workspace import TUNING, Workspace
from explorer.learning.clusters.hand_edits import ClusterEdit
from explorer.study.comparison import between
from explorer.study.document import Draft
from explorer.study.readout import Readout

_MOST_PARTS = 100


class ClusterEditor:
    """Asks what an edit of the selection needs, and makes the edit in the background."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window, self._workspace = window, workspace

    def ask_to_split(self) -> None:
        readout, index = self._shown, self._workspace.selection.prototype
        assert index is not None
        size = int(readout.field_sizes[index])
        CountDialog(
            self._window,
            f"Into how many parts should {quoted(readout.names[index])} be split? Its "
            f"{counted(size, 'member')} are clustered alone. “Automatic” takes the groups found "
            "among them, or two parts if there are none.",
            range(2, min(size, _MOST_PARTS) + 1),
            lambda parts: self._make(readout, ClusterEdit("split", (index,), parts=parts)),
        ).open()

    def ask_to_merge(self) -> None:
        readout, index = self._shown, self._workspace.selection.prototype
        assert index is not None
        apart = {at: between(readout, index, at) for at in range(len(readout.names)) if at != index}
        order = sorted(apart, key=apart.__getitem__)
        ChoiceDialog(
            self._window,
            f"Which cluster should {quoted(readout.names[index])} take in?",
            {at: f"{_with_size(readout, at)}, centre {figure(apart[at])} away" for at in order},
            lambda other: self._make(readout, ClusterEdit("merge", (index, other))),
        ).open()

    def ask_to_move(self) -> None:
        readout, objects = self._shown, np.array(self._workspace.selection.objects)
        order = np.argsort(readout.assignment.values[:, objects].mean(axis=1)).tolist()
        others = [at for at in order if (readout.winners[objects] != at).any()]
        ChoiceDialog(
            self._window,
            f"Move {counted(len(objects), 'object')} to which cluster? The one with the nearest "
            "centre comes first.",
            {**{(at,): _with_size(readout, at) for at in others}, (): "A new cluster"},
            lambda target: self._make(readout, ClusterEdit("move", target, objects)),
        ).open()

    def make_new(self) -> None:
        objects = np.array(self._workspace.selection.objects)
        self._make(self._shown, ClusterEdit("move", objects=objects))

    def set_aside(self) -> None:
        """Set the selected objects aside, or else the members of the selected cluster."""
        readout, selection = self._shown, self._workspace.selection
        objects = np.array(selection.objects)
        if not len(objects) and selection.prototype is not None:
            objects = readout.field(selection.prototype)
        self._make(readout, ClusterEdit("set aside", objects=objects))

    @property
    def _shown(self) -> Readout:
        assert self._workspace.readout
        return self._workspace.readout

    def _make(self, meant: Readout, edit: ClusterEdit) -> None:
        workspace, study = self._workspace, self._workspace.study
        assert study
        trained = study.state.trained
        if workspace.jobs.is_running(TUNING) or not (trained and trained.model is meant.model):
            workspace.noted.emit("The clusters are still changing. Try again in a moment.")
            return

        def adopt(draft: Draft) -> None:
            if workspace.change(lambda study: study.adopt_cluster_edit(draft)) and draft.note:
                workspace.noted.emit(draft.note)

        work = partial(study.fork().cluster_edit, edit)
        workspace.jobs.start(TUNING, "Editing the clusters", work, adopt)


def _with_size(readout: Readout, index: int) -> str:
    return f"{readout.names[index]}, {counted(int(readout.field_sizes[index]), 'member')}"
