"""The user's document. Whatever the window can do, a script can do through `Study`."""

from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import counted
from explorer.data.new_cases.arrival import Holds
from explorer.learning.clusters.clustering import SigmaSource
from explorer.learning.health import Health, health_of, nearest_neighbour_accuracy
from explorer.learning.maps.projection import project
from explorer.study.added_objects import AddingObjects
from explorer.study.data_edits import active_part, before_cleaning
from explorer.study.document import Draft, Snapshot
from explorer.study.evaluation import Evaluating
from explorer.study.history import History
from explorer.study.model_view import ModelView
from explorer.study.new_cases import NewCases, needed_objects
from explorer.study.suggestions import Reviewing
from explorer.study.trained import ClusterFinder, Learner, TrainedModel, parent_of
from explorer.study.training import find_clusters, learn_prototypes, named_clusters, read_clusters

if TYPE_CHECKING:
    from explorer.study.archive.saving import StudyFiles


class Study(Reviewing, Evaluating, AddingObjects):
    """Data with its models, maps, edits and undo history.

    Methods that take `progress` and return something do long work and change no state, so they may
    run in a background thread while the study is in use.
    """

    @classmethod
    def open(
        cls,
        path: str | PathLike[str],
        progress: Progress = silent,
        *,
        matrix: str | PathLike[str] | None = None,
    ) -> Self:
        """A saved study, with its whole history. `matrix` is where its linked file has moved to."""
        from explorer.study.archive.saving import StudyFiles

        files = StudyFiles()
        study = cls.of(files.read(Path(path), progress, Path(matrix) if matrix else None))
        study.files = files
        return study

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        study = cls(snapshot.entries[0].state.base)
        study.history = History(snapshot.entries, snapshot.place, snapshot.replaced)
        study.map_choice = snapshot.map_choice
        return study

    @cached_property
    def files(self) -> "StudyFiles":
        """Those that it has opened or saved."""
        from explorer.study.archive.saving import StudyFiles

        return StudyFiles()

    def save(
        self,
        path: str | PathLike[str],
        progress: Progress = silent,
        *,
        link: bool = False,
        overwrite: bool = False,
    ) -> None:
        """As one file that needs no other. An earlier file stays whole until the new one is.

        With `link`, it refers to a large matrix's .npy file instead of holding a copy.
        Without `overwrite`, `StudyChanged` is raised if the file has changed since this study
        opened or saved it. The files that the data was read from are never replaced.
        """
        self.files.write(self.snapshot(), Path(path), progress, link=link, overwrite=overwrite)

    @property
    def model(self) -> ModelView | None:
        """The current model, or None before any training."""
        trained, readout = self.state.trained, self.readout
        return ModelView(trained, readout) if trained and readout else None

    def train(
        self, estimator: Learner, progress: Progress = silent, on_map: bool = False
    ) -> ModelView:
        """Train with the estimator's settings and make the result the current model.

        With `on_map`, a clustering uses the distances on the current map instead of the true ones.
        """
        self.add_model(self.learn(estimator, progress, on_map))
        assert self.model
        return self.model

    def learn(self, estimator: Learner, progress: Progress = silent, on_map: bool = False) -> Draft:
        """A model for `add_model`. The estimator stays unfitted."""
        state = self.state
        data = self.data_of(state)
        if on_map and not isinstance(estimator, ClusterFinder):
            raise InputError("Only a clustering can be found on the map. Train without on_map.")
        if isinstance(estimator, ClusterFinder):
            plane = (
                state.map_cache.plane(*self.map_choice, within(progress, 0, 0)) if on_map else None
            )
            readout = find_clusters(data, estimator, plane, progress)
        else:
            readout = learn_prototypes(data, estimator, progress)
        method, settings = type(estimator).__name__, MappingProxyType(estimator.get_params())
        trained = TrainedModel(
            *(readout.model, method, settings, state.base, state.edits, readout.clusters),
            parent=parent_of(estimator),
        )
        return Draft(state, trained, readout)

    def add_model(self, draft: Draft) -> None:
        """Earlier models stay, with their edits. Refused if it was learned on other objects."""
        trained = draft.trained
        if trained.base.dissimilarities is not self.state.base.dissimilarities:
            raise InputError(
                "The objects or their measure have changed since this model was learned. Train "
                "again."
            )
        self.remember(draft.readout)
        models = (*self.state.models, trained)
        text = f"Train model {len(models)}: {counted(len(trained.model.prototypes), trained.noun)}"
        self.history.push(text, replace(self.state, models=models, current=len(models) - 1))

    def use_model(self, index: int) -> None:
        """Make an earlier model current; they count from 0 in the order of training."""
        count = len(self.state.models)
        if not 0 <= index < count:
            raise InputError(f"There is no model {index}: this study has {count}, counted from 0.")
        if index != self.state.current:
            self.history.push_or_amend(
                f"Switch to model {index + 1}", replace(self.state, current=index)
            )

    def tune(self, sigma: float | None = None, outlier_share: float | None = None) -> None:
        """Give the current clustering another sigma or share of outliers, as one undo step."""
        self.adopt_tuned(self.tuned(sigma, outlier_share))

    def tuned(
        self,
        sigma: float | None,
        outlier_share: float | None,
        source: SigmaSource = "hand",
        progress: Progress = silent,
    ) -> Draft:
        """The current clustering with other settings, for `adopt_tuned`."""
        state = self.state
        if state.trained is None or state.trained.clusters is None:
            raise InputError("The current model is no clustering. Find clusters first.")
        sphere = state.trained.clusters.fitted.sphere
        sigma = sphere.sigma if sigma is None else sigma
        outlier_share = sphere.outlier_share if outlier_share is None else outlier_share
        clusters = state.trained.clusters.tuned(sigma, outlier_share, source, progress)
        past = (entry.state.trained for entry in self.history.entries[: self.history.place + 1])
        steps = [t for t in past if t and t.clusters and t.clusters.found is clusters.found]
        readout = read_clusters(self.data_of(state), clusters, named_clusters(steps))
        return Draft(state, replace(state.trained, model=readout.model, clusters=clusters), readout)

    def adopt_tuned(self, draft: Draft) -> None:
        self._require_unchanged(draft, "Tune the clusters again.")
        self.remember(draft.readout)
        text = f"Tune to {counted(len(draft.trained.model.prototypes), 'cluster')}"
        self.history.push(text, self.state.with_trained(draft.trained))

    def needed_objects(self) -> Indices:
        """The objects whose dissimilarities to a new case the current model needs, ascending."""
        return needed_objects(self.state)

    def classify(
        self, source: Any, progress: Progress = silent, *, holds: Holds | None = None
    ) -> NewCases:
        """What the current model says about new cases: a path, a list, an array or a data frame.

        They are raw objects, or dissimilarities to the study's. Where that is ambiguous,
        `ChoiceNeeded` asks for `holds`: "objects", "dissimilarities" or "similarities".
        """
        from explorer.study.classifying import classify

        state = self.state
        needed_objects(state)
        readout = self.readout_of(state, within(progress, 0, 0))
        assert readout
        return classify(state, readout, source, holds, progress)

    def health(self, progress: Progress = silent) -> Health:
        """What the matrix is like: eigenvalues, triangles, duplicates and nearest neighbours."""
        state = self.state
        data, mapping = self.data_of(state), within(progress, 0, 0.5)
        part = active_part(data)
        if state.map_cache.is_of(data):
            pcoa = state.map_cache.projection("pcoa", mapping)
        else:
            pcoa = project("pcoa", part.dissimilarities, mapping)
        health = health_of(part, pcoa, within(progress, 0.5, 0.8))
        if original := before_cleaning(data):
            accuracy = nearest_neighbour_accuracy(active_part(original), within(progress, 0.8, 1))
            health = replace(health, original_accuracy=accuracy)
        return health
