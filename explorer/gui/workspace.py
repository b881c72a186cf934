"""The open study as the widgets see it. They read from here and send their intentions here."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from explorer.charts.encoding import PROTOTYPE
from explorer.charts.map_scene import MapScene, MapStyle
from explorer.charts.pictures import Painter, painter_for
from explorer.core.progress import Progress
from explorer.data.dataset import Dataset
from explorer.gui.jobs import Jobs
from explorer.learning.maps.projection import Projection
from explorer.learning.model import Model
from explorer.study.atlas import Plane
from explorer.study.readout import Readout
from explorer.study.selection import Selection
from explorer.study.study import Study
from explorer.study.trained import TYPICAL_CASES, Learner, TrainedModel

OPENING, CHANGING, MAPPING, TRAINING, READING = "open", "change", "map", "train", "read"
TUNING, EXPORTING = "tune", "export"


class Workspace(QObject):
    """`data`, `readout` and `scene` always belong together; they follow the study once the
    background work for a change is done."""

    data_changed = Signal()
    model_changed = Signal()
    scene_changed = Signal()
    selection_changed = Signal()
    training_previewed = Signal(object)
    """The model so far, or None once training has ended."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.jobs.stopped.connect(self._drop_preview)
        self.study: Study | None = None
        self.data: Dataset | None = None
        self.readout: Readout | None = None
        self.scene: MapScene | None = None
        self.painter: Painter | None = None
        self.style = MapStyle()
        self.selection = Selection()
        self._plane: Plane | None = None
        self._settled_plane: Plane | None = None

    def open(self, data: Dataset) -> None:
        self.jobs.cancel(MAPPING, TRAINING, READING, CHANGING, TUNING)
        self.study = Study(data)
        self.style, self.data = MapStyle(), None
        self._show(data, None)

    def change_data(self, step: str, work: Callable[[Dataset, Progress], Dataset]) -> None:
        """Replace the data by what some long work makes of it, as one undo step."""
        assert self.study
        data = self.study.data
        self.jobs.start(
            CHANGING,
            step.capitalize(),
            lambda progress: work(data, progress),
            lambda changed: self.change(lambda study: study.use_data(changed, step)),
        )

    def show_map(self, kind: str, axes: tuple[int, int] = (0, 1)) -> None:
        study = self.study
        assert study
        atlas = study.state.atlas

        def settle(plane: Plane) -> None:
            study.map_choice, self._settled_plane = (kind, axes), plane
            self._show_plane(plane)

        def preview(projection: Projection) -> None:
            self._show_plane(Plane(projection))

        self.jobs.start(
            MAPPING,
            "Making the map",
            lambda progress: atlas.plane(kind, axes, progress),
            settle,
            preview,
        )

    def train(
        self, make_learner: Callable[[], Learner], show_largest: bool = False, on_map: bool = False
    ) -> None:
        """The learner is made in the background, because importing scikit-learn is slow."""
        study = self.study
        assert study

        def adopt(trained: TrainedModel) -> None:
            study.add_model(trained)
            self.style = replace(self.style, graph=trained.method == TYPICAL_CASES)
            if trained.clusters:
                self.style = replace(self.style, colour_by=None)
            self.training_previewed.emit(None)
            self._follow_study()
            if show_largest and self.readout:
                self.select(prototype=int(self.readout.field_sizes.argmax()))

        def preview(so_far: Model | Readout) -> None:
            if isinstance(so_far, Readout):
                self.show_draft(so_far)
            else:
                self.training_previewed.emit(so_far)

        self.jobs.cancel(TUNING)
        self.select()
        self.jobs.start(
            TRAINING,
            "Getting ready to train",
            lambda progress: study.learn(make_learner(), progress, on_map),
            adopt,
            preview,
        )

    def change(self, edit: Callable[[Study], object]) -> None:
        """Take a quick step in the study, such as undo."""
        assert self.study
        self.jobs.cancel(TUNING)
        data = self.study.data
        edit(self.study)
        if self.study.data is not data:
            self.jobs.cancel(TRAINING, CHANGING)
        self._follow_study()

    @property
    def shows_draft(self) -> bool:
        return bool(self.study and self.readout and not self.study.state.is_read_by(self.readout))

    def show_draft(self, readout: Readout) -> None:
        """A result that is not part of the study, such as a clustering in mid-drag."""
        self._show(readout.data, readout)

    def select(self, prototype: int | None = None, objects: tuple[int, ...] = ()) -> None:
        self._set_selection(replace(self.selection, prototype=prototype, objects=objects))

    def set_exemplar_count(self, count: int) -> None:
        self._set_selection(replace(self.selection, exemplar_count=count))

    def restyle(self, **changes: Any) -> None:
        self.style = replace(self.style, **changes)
        self._show_plane(self._plane)

    def _set_selection(self, selection: Selection) -> None:
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def _follow_study(self) -> None:
        study = self.study
        assert study
        state = study.state
        if study.has_readout:
            self.jobs.cancel(READING)
            self._show(state.data, study.readout)
            return

        def work(progress: Progress) -> Readout | None:
            return study.readout_of(state)

        self.jobs.start(READING, "Applying the model", work, lambda r: self._show(state.data, r))

    def _show(self, data: Dataset, readout: Readout | None) -> None:
        new_data = data is not self.data
        new_matrix = self.data is None or data.dissimilarities is not self.data.dissimilarities
        if new_matrix:
            self._plane = self._settled_plane = None
            self.jobs.cancel(MAPPING)
        if new_data:
            self.painter = painter_for(data)
        self.data, self.readout = data, readout
        self.selection = Selection(exemplar_count=self.selection.exemplar_count)
        # Another model's prototypes may have the same names.
        kept = frozenset(key for key in self.style.hidden if key[0] != PROTOTYPE and not new_data)
        self.restyle(hidden=kept)
        if new_data:
            self.data_changed.emit()
        self.model_changed.emit()
        self.selection_changed.emit()
        if new_matrix:
            assert self.study
            self.show_map(self.study.map_choice[0])

    def _show_plane(self, plane: Plane | None) -> None:
        self._plane = plane
        self.scene = None
        if self.data and plane:
            self.scene = MapScene(self.data, plane, self.readout, self.style)
        self.scene_changed.emit()

    def _drop_preview(self, lane: str) -> None:
        if lane == MAPPING:
            self._show_plane(self._settled_plane)
        elif lane in (TRAINING, TUNING):
            self.training_previewed.emit(None)
            if self.shows_draft:
                self._follow_study()
        elif lane == READING:
            # The study has moved on, and the old model must not pass for the current one.
            assert self.study
            self._show(self.study.data, None)
