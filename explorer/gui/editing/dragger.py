"""A prototype under the mouse: drafts as it moves, and one undo step when it is let go."""

from PySide6.QtCore import QObject, Signal

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.gui.widgets import native_keys
from explorer.gui.workspace import REFINING, TRAINING, Workspace
from explorer.study.prototype_editing import LiveDrag

HINT = "Drag within the shaded region. Hold Ctrl to drop it on an object. Esc cancels."


class Dragger(QObject):
    hinted = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.live: LiveDrag | None = None
        # Undo, or a job that ends, pulls the model from under the drag.
        workspace.model_changed.connect(self._forget)

    def begin(self, index: int) -> bool:
        workspace, scene = self._workspace, self._workspace.scene
        busy = workspace.jobs.is_running(TRAINING) or workspace.jobs.is_running(REFINING)
        if busy or workspace.study is None or scene is None or scene.plane.preserved is None:
            return False
        if workspace.is_behind or (scene.readout and not scene.readout.can_be_edited):
            return False
        try:
            self.live = workspace.study.start_drag(index)
        except InputError as refusal:
            workspace.jobs.failed.emit(refusal)
            return False
        workspace.select(prototype=index)
        self.hinted.emit(native_keys(HINT))
        return True

    def move(self, place: Floats) -> None:
        if self.live:
            self._workspace.show_dragged(self.live.preview(place))

    def finish(self, place: Floats, on_object: int | None) -> None:
        if self.live is None:
            return
        index = self.live.index
        self._forget()
        done = self._workspace.change(
            lambda study: (
                study.move_prototype(index, place)
                if on_object is None
                else study.drop_prototype(index, on_object)
            )
        )
        if not done:
            self._workspace.follow_study()

    def cancel(self) -> bool:
        """Whether there was a drag to cancel."""
        dragging = self.live is not None
        if dragging:
            self._forget()
            self._workspace.follow_study()
        return dragging

    def _forget(self) -> None:
        if self.live:
            self.live = None
            self.hinted.emit("")
