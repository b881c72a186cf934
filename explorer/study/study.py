"""The user's document. Whatever the window can do, a script can do through `Study`."""

from dataclasses import dataclass, replace
from types import MappingProxyType

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent, within
from explorer.data.dataset import Dataset
from explorer.learning.clusters.clustering import SigmaSource
from explorer.learning.health import Health, health_of
from explorer.study.atlas import FIRST_MAP, Atlas, Plane
from explorer.study.history import History
from explorer.study.readout import Readout, read
from explorer.study.trained import ClusterFinder, Learner, ModelView, TrainedModel
from explorer.study.training import find_clusters, learn_prototypes, read_clusters


@dataclass(frozen=True, eq=False)
class State:
    """Everything that undo restores. States share all that a step left unchanged."""

    data: Dataset
    atlas: Atlas
    models: tuple[TrainedModel, ...] = ()
    current: int | None = None

    @property
    def trained(self) -> TrainedModel | None:
        return None if self.current is None else self.models[self.current]

    def is_read_by(self, readout: Readout | None) -> bool:
        if readout is None or self.trained is None:
            return False
        return readout.model is self.trained.model and readout.data is self.data


class Study:
    """Data with its models, maps and undo history.

    `learn`, `tuned`, `health`, `readout_of` and the atlas do the long work and change no state,
    so they may run in a background thread while the study is in use.
    """

    def __init__(self, data: Dataset) -> None:
        if not isinstance(data, Dataset):
            raise InputError("A study needs a dataset. Make one with explorer.load(path).")
        self.history = History(State(data, Atlas(data.dissimilarities)))
        self.map_choice: tuple[str, tuple[int, int]] = (FIRST_MAP, (0, 1))
        """The current map's kind and axes. Looking at another one is no undo step."""
        self._readout: Readout | None = None

    @property
    def state(self) -> State:
        return self.history.current

    @property
    def data(self) -> Dataset:
        return self.state.data

    @property
    def model(self) -> ModelView | None:
        """The current model, or None before any training."""
        trained, readout = self.state.trained, self.readout
        return ModelView(trained, readout) if trained and readout else None

    @property
    def readout(self) -> Readout | None:
        """The current model read against the data."""
        return self.readout_of(self.state)

    @property
    def has_readout(self) -> bool:
        """Whether `readout` answers at once."""
        return self.state.trained is None or self.state.is_read_by(self._readout)

    @property
    def coordinates(self) -> Floats:
        """The objects on the current map, (objects, 2)."""
        kind, axes = self.map_choice
        return self.state.atlas.projection(kind).coordinates.take(axes, axis=1, mode="clip")

    @property
    def prototype_positions(self) -> Floats:
        """The current model's prototypes on the current map, (prototypes, 2)."""
        trained = self.state.trained
        return trained.model.positions(self.coordinates) if trained else np.empty((0, 2))

    def show_map(
        self, kind: str = FIRST_MAP, axes: tuple[int, int] = (0, 1), progress: Progress = silent
    ) -> Plane:
        """Make "pcoa", "metric", "nonmetric" or "tsne" the current map. Axes count from 0."""
        plane = self.state.atlas.plane(kind, axes, progress)
        self.map_choice = (kind, axes)
        return plane

    def train(
        self, estimator: Learner, progress: Progress = silent, on_map: bool = False
    ) -> ModelView:
        """Train with the estimator's settings and make the result the current model.

        With `on_map`, a clustering uses the distances on the current map instead of the true ones.
        """
        self.add_model(self.learn(estimator, progress, on_map))
        assert self.model
        return self.model

    def learn(
        self, estimator: Learner, progress: Progress = silent, on_map: bool = False
    ) -> TrainedModel:
        """A model for `add_model`. The estimator stays unfitted."""
        state = self.state
        if on_map and not isinstance(estimator, ClusterFinder):
            raise InputError("Only a clustering can be found on the map. Train without on_map.")
        if isinstance(estimator, ClusterFinder):
            plane = state.atlas.plane(*self.map_choice, within(progress, 0, 0)) if on_map else None
            readout = find_clusters(state.data, estimator, plane, progress)
        else:
            readout = learn_prototypes(state.data, estimator, progress)
        self._readout = readout
        method, settings = type(estimator).__name__, MappingProxyType(estimator.get_params())
        accuracy = readout.training_accuracy
        return TrainedModel(readout.model, method, settings, accuracy, readout.clusters)

    def tune(self, sigma: float | None = None, outlier_share: float | None = None) -> None:
        """Give the current clustering another sigma or share of outliers, as one undo step."""
        self.replace_model(self.tuned(sigma, outlier_share)[0], "tuning the clusters")

    def tuned(
        self,
        sigma: float | None,
        outlier_share: float | None,
        source: SigmaSource = "hand",
        progress: Progress = silent,
    ) -> tuple[TrainedModel, Readout]:
        """The current clustering with other settings, for `replace_model`."""
        state = self.state
        if state.trained is None or state.trained.clusters is None:
            raise InputError("The current model is no clustering. Find clusters first.")
        sphere = state.trained.clusters.clustering.sphere
        sigma = sphere.sigma if sigma is None else sigma
        outlier_share = sphere.outlier_share if outlier_share is None else outlier_share
        clusters = state.trained.clusters.tuned(sigma, outlier_share, source, progress)
        readout = self._readout = read_clusters(state.data, clusters)
        return replace(state.trained, model=readout.model, clusters=clusters), readout

    def replace_model(self, trained: TrainedModel, step: str) -> None:
        state = self.state
        models = tuple(trained if old is state.trained else old for old in state.models)
        self.history.push(step, replace(state, models=models))

    def add_model(self, trained: TrainedModel) -> None:
        models = (*self.state.models, trained)
        self.history.push("training", replace(self.state, models=models, current=len(models) - 1))

    def use_model(self, index: int) -> None:
        """Make an earlier model current; they count from 0 in the order of training."""
        count = len(self.state.models)
        if not 0 <= index < count:
            raise InputError(f"There is no model {index}: this study has {count}, counted from 0.")
        if index != self.state.current:
            self.history.push("switching models", replace(self.state, current=index))

    def use_data(self, data: Dataset, step: str = "changing the data") -> None:
        """Take the same objects with other labels, pictures or dissimilarities, as one undo step.

        Models and maps stay if what they were made from is unchanged.
        """
        state, old = self.state, self.data
        if data.names != old.names:
            raise InputError("These are other objects. Start a new study with them.")
        if data.dissimilarities is not old.dissimilarities:
            state = State(data, Atlas(data.dissimilarities))
        elif (data.labels, data.groups) != (old.labels, old.groups):
            state = State(data, state.atlas)
        self.history.push(step, replace(state, data=data))

    def health(self, progress: Progress = silent) -> Health:
        """What the matrix is like: eigenvalues, triangles, duplicates and nearest neighbours."""
        state = self.state
        pcoa = state.atlas.projection("pcoa", within(progress, 0, 0.6))
        return health_of(state.data, pcoa, within(progress, 0.6, 1))

    def undo(self) -> None:
        self.history.undo()

    def redo(self) -> None:
        self.history.redo()

    def readout_of(self, state: State) -> Readout | None:
        """Only the latest is kept: each holds a dissimilarity for every prototype and object."""
        cached = self._readout
        if state.trained is None:
            return None
        if not state.is_read_by(cached):
            cached = self._readout = read(state.data, state.trained.model, state.trained.clusters)
        return cached
