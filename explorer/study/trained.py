"""A model in a study: the frozen value, the settings that made it, and how scripts see it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.checks import as_rows
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.progress import Progress
from explorer.learning.model import Model
from explorer.study.readout import Readout

CLASSIFIER = "RelationalGLVQ"
TYPICAL_CASES = "RelationalNeuralGas"
_TITLES = {CLASSIFIER: "Classifier", TYPICAL_CASES: "Typical cases"}


class Learner(Protocol):
    """What a study needs of an estimator."""

    def get_params(self) -> dict[str, Any]: ...

    def learn(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        classes: NDArray[Any],
        groups: Indices | None,
        progress: Progress,
    ) -> Model: ...


@dataclass(frozen=True, eq=False)
class TrainedModel:
    model: Model
    method: str
    """The estimator's class name."""
    settings: Mapping[str, Any]
    training_accuracy: float | None

    @property
    def title(self) -> str:
        return _TITLES.get(self.method, self.method)


@dataclass(frozen=True, eq=False)
class ModelView:
    """Read-only, with the settings, the fitted attributes and the `predict` of its estimator."""

    _trained: TrainedModel
    _readout: Readout

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._trained.settings:
            raise AttributeError(f"A study's model has no attribute {name!r}")
        return self._trained.settings[name]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self._trained.settings)

    @property
    def model_(self) -> Model:
        return self._trained.model

    @property
    def n_features_in_(self) -> int:
        return self.model_.n_objects

    @property
    def classes_(self) -> NDArray[Any]:
        model = self.model_
        return model.classes.copy() if len(model.classes) else np.arange(len(model.prototypes))

    @property
    def prototype_labels_(self) -> NDArray[Any]:
        return self.classes_[self.model_.labels] if len(self.model_.classes) else self.classes_

    @property
    def coefficients_(self) -> Floats:
        return self.model_.coefficients()

    @property
    def graph_(self) -> Indices:
        return self._readout.graph.copy()

    def exemplars(self, k: int = 3) -> Indices:
        """Each prototype's `k` nearest objects, nearest first: (prototypes, k)."""
        return self._readout.assignment.exemplars(k)

    def predict(self, rows: ArrayLike) -> NDArray[Any]:
        """The classes of new objects, from their dissimilarities to all of the study's objects."""
        return self.model_.predict(as_rows(np.asarray(rows), self.model_.n_objects))
