"""The open study as the widgets see it. They read from here and send their intentions here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from explorer.charts.encoding import PROTOTYPE
from explorer.charts.map_arrows import arrows_on, known_arrows
from explorer.charts.map_scene import MapScene, MapStyle
from explorer.charts.pictures import painter_for
from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.data.dataset import Dataset
from explorer.data.importing import ImportOptions
from explorer.data.kinds.kind import Painter
from explorer.data.new_cases.kept import KeptCases
from explorer.gui.jobs import Jobs
from explorer.gui.objects.thumbnails import Thumbnails
from explorer.learning.exemplars import Among
from explorer.learning.maps.projection import CLASSIFIER, Projection
from explorer.learning.model import Model
from explorer.study.classifier_map import ClassifierPlane, chosen_plane, known_plane
from explorer.study.comparison import Selection
from explorer.study.document import Draft
from explorer.study.history import Moment
from explorer.study.map_cache import Plane
from explorer.study.new_cases import NewCases
from explorer.study.readout import Readout
from explorer.study.state import State
from explorer.study.study import Study
from explorer.study.teaching import SuggestedLabels
from explorer.study.trained import Learner, TrainedModel

OPENING, CHANGING, MAPPING, TRAINING, READING = "open", "change", "map", "train", "read"
REFINING, TUNING, EXPORTING, EVALUATING = "refine", "tune", "export", "evaluate"
CLASSIFYING, OUTLINING, FITTING, SAVING = "classify", "outline", "fit", "save"
TEACHING, EDITING = "teach", "edit"
_MOST_OUTLINED_AT_ONCE = 2000
_OUT_OF_SIGHT = "The work has finished while you were at another step. Its result is in History."


@dataclass(frozen=True)
class Source:
    """The file that the data was read from, and how."""

    path: Path
    options: ImportOptions | Mapping[str, Any]


class ShownObjects(QObject):
    """Some objects with their pictures: all that a list of them, or one in full, needs."""

    data_changed = Signal()
    model_changed = Signal()
    selection_changed = Signal()
    opened_in_full = Signal(object, int)
    """Some objects to step through, and the place of the one to show first."""

    def __init__(self, parent: QObject, jobs: Jobs) -> None:
        super().__init__(parent)
        self.jobs = jobs
        self.data: Dataset | None = None
        self.readout: Readout | None = None
        self.painter: Painter | None = None
        self.thumbnails = Thumbnails()
        self.source: Source | None = None
        self.selection = Selection()

    def select(self, prototype: int | None = None, objects: tuple[int, ...] = ()) -> None:
        self._set_selection(replace(self.selection, prototype=prototype, objects=objects))

    def open_in_full(self, objects: Sequence[int] | Indices, place: int = 0) -> None:
        """Show one of these objects at its full size. The arrow keys go on to the others."""
        if len(objects):
            self.opened_in_full.emit(np.asarray(objects, np.intp), place)

    def _set_selection(self, selection: Selection) -> None:
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()


class Workspace(ShownObjects):
    """The open study, the selection and the background jobs, which all widgets share.

    `state`, `data`, `readout` and `scene` always belong together; they follow the study once the
    background work for a change is done.
    """

    study_opened = Signal()
    source_changed = Signal()
    model_dragged = Signal()
    """Only one prototype's weights are new, and only as a draft."""
    clusters_judged = Signal()
    """It is now known how real the clusters on show are."""
    noted = Signal(str)
    """Something to know about a step, such as what it had to repair, guess or leave out."""
    suggestions_changed = Signal()
    """They have arrived after the data that they are for."""
    scene_changed = Signal()
    cases_kept = Signal()
    training_previewed = Signal(object)
    """The model so far, or None once training has ended."""

    def __init__(self, parent: QObject) -> None:
        replacing = (OPENING, CHANGING, TRAINING, REFINING, TUNING, READING, SAVING, EDITING)
        super().__init__(parent, Jobs(parent, patient=replacing, essential=(READING,)))
        self.jobs.setParent(self)
        self.jobs.stopped.connect(self._drop_preview)
        self.study: Study | None = None
        self.state: State | None = None
        self.classifier: TrainedModel | None = None
        """The model that lays out the classifier's map, if the one on show has such a map."""
        self.scene: MapScene | None = None
        self.cases: NewCases | None = None
        self.suggested: SuggestedLabels | None = None
        """The suggested classes, once Teach has been opened for this study."""
        self._suggests = False
        self.style = MapStyle()
        self._plane: Plane | None = None
        self._settled_plane: Plane | None = None
        self._coming = ""
        """The kind of the map that was last asked for."""

    @property
    def trained(self) -> TrainedModel | None:
        return self.state.trained if self.state and self.readout else None

    @property
    def shows_draft(self) -> bool:
        trained = self.state.trained if self.state else None
        return self.readout is not None and (
            trained is None or trained.model is not self.readout.model
        )

    @property
    def is_behind(self) -> bool:
        """Whether the study has taken a step that is not on show yet."""
        return self.study is not None and self.study.state is not self.state

    def open(self, study: Study) -> None:
        self.jobs.cancel(
            MAPPING, TRAINING, REFINING, READING, CHANGING, TUNING, EVALUATING, CLASSIFYING
        )
        self.jobs.cancel(TEACHING, EDITING)
        self._suggests = False
        self.study, self.state, self.style, self.source = study, None, MapStyle(), None
        self._show(study.state, None)
        self.study_opened.emit()
        if study.state.trained:
            self.follow_study()

    def change(self, edit: Callable[[Study], object], touches_model: bool = True) -> bool:
        """Take a quick step in the study. A refused one is reported, and changes nothing."""
        assert self.study
        history = self.study.history
        count, base = len(history.current.base), history.last.base
        if touches_model:
            # These would put their result in place of a model that has changed since they began.
            self.jobs.cancel(TUNING, REFINING)
        try:
            edit(self.study)
        except InputError as refusal:
            self.jobs.failed.emit(refusal)
            return False
        # Their results would not fit the data, or their previews the objects on show.
        if history.last.base is not base or len(history.current.base) != count:
            self.jobs.cancel(TRAINING, CHANGING, EVALUATING)
        self.follow_study()
        return True

    @property
    def moment(self) -> Moment:
        """The place in the history, to note when long work begins and hand to `finish`."""
        assert self.study
        return self.study.history.moment

    def finish(
        self, began: Moment, edit: Callable[[Study], object], touches_model: bool = True
    ) -> bool:
        """Take the step of some long work, without disturbing a user who is looking back.

        Gives whether the step is the one on show.
        """
        assert self.study
        before = self.study.state

        def resumed(study: Study) -> None:
            with study.history.resuming(began):
                edit(study)

        if not self.change(resumed, touches_model):
            return False
        if out_of_sight := self.study.state is before:
            self.noted.emit(_OUT_OF_SIGHT)
        return not out_of_sight

    def show_check(self) -> None:
        if self.study and self.study.state.hides_check:
            self.change(Study.show_check, touches_model=False)

    def change_shown(self, edit: Callable[[Study], object]) -> bool:
        """Take a step that names a prototype by its place in the model on show."""
        return self._is_settled() and self.change(edit)

    def edit_prototypes(
        self, edit: Callable[[Study], object], then: Callable[[], object] = lambda: None
    ) -> None:
        """Take a step that changes prototypes; in the background if the geometry must follow.

        `edit` must not read from the window, since it may run in another thread.
        """
        study, trained = self.study, self.trained
        assert study
        if not (trained and trained.sparsity and trained.model.learned):
            if self.change_shown(edit):
                then()
            elif self.shows_draft:
                self.follow_study()
            return
        before, twin = study.state, study.fork()

        def take_over(study: Study) -> None:
            if study.state is not before:
                raise InputError("The study has changed meanwhile. Make the edit again.")
            if twin.state is not before:
                study.history.push(twin.history.undoable or "", twin.state)
                study.remember(twin.readout)

        def adopt(_: object) -> None:
            if self.change(take_over):
                then()
            else:
                self._drop_preview(EDITING)

        if self._is_settled():
            self.jobs.cancel(TUNING, REFINING)
            self.jobs.start(EDITING, "Editing", lambda _: (edit(twin), twin.readout), adopt)

    def _is_settled(self) -> bool:
        if busy := self.is_behind or self.jobs.is_running(EDITING):
            self.noted.emit("The model is still being applied. Try again in a moment.")
        return not busy

    def change_data(
        self,
        step: str,
        work: Callable[[Dataset, Progress], Dataset],
        on_error: Callable[[Exception], object] | None = None,
    ) -> None:
        """Replace the data by what some long work makes of it, as one undo step."""
        assert self.study
        base, began = self.study.state.base, self.moment
        self.jobs.start(
            CHANGING,
            "Working",
            lambda progress: work(base, progress),
            lambda changed: self.use_data(began, step, changed),
            on_error=on_error,
        )

    def use_data(self, began: Moment, step: str, data: Dataset) -> None:
        assert self.study
        known = self.study.state.base.notes
        if self.finish(began, lambda study: study.use_data(data, step)):
            self.noted.emit(" ".join(note for note in data.notes if note not in known))

    def show_map(self, kind: str, axes: tuple[int, int] = (0, 1)) -> None:
        study, state, classifier, readout = self.study, self.state, self.classifier, self.readout
        assert study and state
        self._coming = kind

        def settle(plane: Plane) -> None:
            study.map_choice, self._settled_plane = (kind, plane.axes), plane
            self._show_plane(plane)

        def work(progress: Progress) -> Plane:
            if kind == CLASSIFIER:
                plane = chosen_plane(state, classifier, kind, axes, progress)
                if readout and isinstance(plane, ClassifierPlane):
                    # The first regions take longest.
                    plane.regions(readout)
                return plane
            # Another matrix's map may lack the axes that were chosen for this one.
            count = state.map_cache.projection(kind, progress).coordinates.shape[1]
            return state.map_cache.plane(kind, axes if max(axes) < count else (0, 1), progress)

        def preview(projection: Projection) -> None:
            self._show_plane(Plane(projection))

        self.jobs.start(MAPPING, "Making the map", work, settle, preview)

    def train(
        self,
        make_learner: Callable[[], Learner],
        on_map: bool = False,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """Train a model in the background, and add it to the study.

        The learner is made there too, because importing scikit-learn is slow.
        """
        study, began = self.study, self.moment
        assert study
        # The worker starts a little later, when the user may have gone to another step.
        frozen = study.fork()

        def adopt(draft: Draft) -> None:
            self.style = replace(self.style, graph=draft.trained.rules.shows_graph or None)
            if not draft.trained.can_predict_classes:
                self.style = replace(self.style, colour_by=None)
            self.training_previewed.emit(None)
            if self.finish(began, lambda study: study.add_model(draft)):
                then()

        def work(progress: Progress) -> Draft:
            return frozen.learn(make_learner(), progress, on_map)

        self.jobs.cancel(TUNING, REFINING)
        self.select()
        self.jobs.start(TRAINING, "Getting ready to train", work, adopt, self._preview)

    def refine(self) -> None:
        assert self.study

        def adopt(draft: Draft) -> None:
            self.training_previewed.emit(None)
            model = draft.trained.model
            unchanged = self.readout and model.prototypes == self.readout.model.prototypes
            if self.change(lambda study: study.adopt_refined(draft)) and unchanged:
                self.noted.emit("Refining found nothing to improve.")

        self.jobs.start(REFINING, "Refining", self.study.fork().refinement, adopt, self._preview)

    def show_draft(self, readout: Readout) -> None:
        """Show a result that is not part of the study, such as a clustering in mid-drag."""
        if self.state and readout.data is self.data:
            self._show(self.state, readout)

    def show_dragged(self, readout: Readout) -> None:
        self.readout = readout
        self._show_plane(self._plane)
        self.model_dragged.emit()

    def follow_study(self) -> None:
        """Show the study's present state, after applying its model if that is still to do."""
        study = self.study
        assert study
        state = study.state
        if study.has_readout:
            self.jobs.cancel(READING)
            self._show(state, study.readout)
            return

        def show(readout: Readout | None) -> None:
            study.remember(readout)
            self._show(state, study.readout)

        self.jobs.start(READING, "Applying the model", partial(study.readout_of, state), show)

    def start_suggesting(self) -> None:
        """Suggest classes from now on, for as long as this study is open."""
        self._suggests = True
        if self.study and not (self.suggested or self.is_behind or self.jobs.is_running(TEACHING)):
            self._find_suggestions()
            self._show_plane(self._plane)
            self.suggestions_changed.emit()

    def _find_suggestions(self) -> None:
        study, self.suggested = self.study, None
        if not (study and self._suggests) or self.is_behind:
            return
        if study.is_ready_to_teach:
            self.suggested = study.label_suggestions()
        elif not self.jobs.is_running(TEACHING):
            text, then = "Getting ready to teach", lambda _: self.start_suggesting()
            self.jobs.start(TEACHING, text, study.prepare_teaching, then)

    def select_case(self, case: int) -> None:
        assert self.cases
        winner = int(self.cases.winners[case])
        chosen = winner if winner >= 0 else None
        self._set_selection(replace(self.selection, prototype=chosen, objects=(), case=case))

    def keep_cases(self, kept: KeptCases | None) -> None:
        """Let the study keep these new cases, or none, in place of those on show."""
        assert self.study
        self.study.kept_cases, self.cases = kept, None
        self._show_plane(self._plane)
        self._set_selection(replace(self.selection, case=None))
        self.cases_kept.emit()

    def show_cases(self, cases: NewCases) -> None:
        """Show classified new cases, unless the model has changed since."""
        if self._fits(cases):
            self.cases = cases
            self.selection = replace(self.selection, case=None)
            self._show_plane(self._plane)

    def set_exemplar_count(self, count: int) -> None:
        self._set_selection(replace(self.selection, exemplar_count=count))

    def set_exemplars_among(self, among: Among) -> None:
        self._set_selection(replace(self.selection, among=among))

    def restyle(self, **changes: Any) -> None:
        self.style = replace(self.style, **changes)
        self._show_plane(self._plane)

    def _fits(self, cases: NewCases) -> bool:
        return (
            self.readout is not None
            and cases.readout.model is self.readout.model
            and cases.readout.data is self.data
        )

    def _preview(self, so_far: Model | Readout) -> None:
        if isinstance(so_far, Readout):
            self.show_draft(so_far)
        else:
            self.training_previewed.emit(so_far)

    def _show(self, state: State, readout: Readout | None) -> None:
        study, before = self.study, self.state
        assert study
        data = readout.data if readout else study.data
        new_data, new_map = (
            data is not self.data,
            before is None or before.map_cache is not state.map_cache,
        )
        same_model = before is not None and before.current == state.current
        same_objects = before is not None and len(before.base) <= len(state.base)
        self.selection = self._selection_in(readout if same_model else None, same_objects)
        if not same_model:
            # Another model's prototypes may have the same names.
            kept = frozenset(key for key in self.style.hidden if key[0] != PROTOTYPE)
            self.style = replace(self.style, hidden=kept)
        earlier, self.classifier = self.classifier, study.classifier_of(state) if readout else None
        asked = self.jobs.is_running(MAPPING) and not new_map
        choice = (self._coming, (0, 1)) if asked else study.map_choice
        follows_model = choice[0] == study.map_choice[0] == CLASSIFIER
        if self.classifier is not earlier and CLASSIFIER in (choice[0], study.map_choice[0]):
            new_map = True
        if new_map:
            known = known_plane(self.classifier) if self.classifier and follows_model else None
            self._plane = self._settled_plane = known
        if new_data:
            self.painter = painter_for(data)
            self.thumbnails = Thumbnails(self.painter)
        self.state, self.data, self.readout = state, data, readout
        self._find_suggestions()
        self._show_plane(self._plane)
        if new_data:
            self.data_changed.emit()
        self.model_changed.emit()
        self.selection_changed.emit()
        if new_map:
            self.show_map(*choice)

    def _selection_in(self, readout: Readout | None, same_objects: bool) -> Selection:
        """Carry the selection over, following the prototype by its id, as edits renumber."""
        chosen, index = self.selection.prototype, None
        if readout and self.readout and chosen is not None:
            index = readout.model.index_of(self.readout.model.prototypes[chosen].id)
        objects = self.selection.objects if same_objects else ()
        return replace(self.selection, prototype=index, objects=objects)

    def _show_plane(self, plane: Plane | None) -> None:
        self._plane = plane
        self.scene = None
        if self.cases and not self._fits(self.cases):
            self.cases = None
        if self.data and plane:
            stale = self.state is not None and not self.state.map_cache.is_of(self.data)
            outlined = self._has_contours(plane)
            self.scene = MapScene(
                *(self.data, plane, self.readout, self.style, self.cases, stale, outlined),
                fitted=self._has_arrows(self.data, plane),
                ready_painter=self.painter,
                suggested=self.suggested,
            )
        self.scene_changed.emit()

    def _has_arrows(self, data: Dataset, plane: Plane) -> bool:
        """Tell whether the arrows, if any are wanted, can be drawn now; else start to fit them."""
        if not self.style.arrows or known_arrows(data, plane) is not None:
            return True
        work = partial(arrows_on, data, plane)
        self.jobs.start(FITTING, "", work, lambda _: self._show_plane(self._plane), quiet=True)
        return False

    def _has_contours(self, plane: Plane) -> bool:
        """Tell whether contours can be drawn now; start a job for those of many objects."""
        clusters = self.readout.clusters if self.readout else None
        if clusters is None or not plane.is_settled or clusters.known_contours(plane):
            return True
        if len(clusters.among) <= _MOST_OUTLINED_AT_ONCE:
            return True

        def work(progress: Progress) -> object:
            return clusters.contours_on(plane)

        self.jobs.start(OUTLINING, "", work, lambda _: self._show_plane(self._plane), quiet=True)
        return False

    def _drop_preview(self, lane: str) -> None:
        if lane == MAPPING:
            self._show_plane(self._settled_plane)
        elif lane == TEACHING:
            # Or every later step would start the cancelled work again.
            self._suggests = False
        elif lane == EDITING and self.shows_draft:
            self.follow_study()
        elif lane in (TRAINING, REFINING, TUNING):
            self.training_previewed.emit(None)
            if self.shows_draft:
                self.follow_study()
