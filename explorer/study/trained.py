"""A model in a study: the frozen value, and the settings and data that made it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import explorer
from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress
from explorer.data.dataset import Dataset
from explorer.learning.clusters.found import Found
from explorer.learning.learner import ModelLearner
from explorer.learning.model import Model
from explorer.study.clusters import Clusters
from explorer.study.data_edits import DataEdits

CLASSIFIER = "RelationalGLVQ"
TYPICAL_CASES = "RelationalNeuralGas"
CLUSTERS = "SupportVectorClustering"
_TITLES = {CLASSIFIER: "Classifier", TYPICAL_CASES: "Typical cases", CLUSTERS: "Clusters"}


class PrototypeLearner(ModelLearner, Protocol):
    def get_params(self) -> dict[str, Any]: ...


@runtime_checkable
class ClusterFinder(Protocol):
    def get_params(self) -> dict[str, Any]: ...

    def cluster(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        groups: Indices | None,
        progress: Progress,
    ) -> Found: ...


Learner = PrototypeLearner | ClusterFinder
"""What a study needs of an estimator."""


def parent_of(estimator: Learner) -> str:
    ancestors = (kind.__name__ for kind in type(estimator).__mro__[1:])
    return next((name for name in ancestors if name in _TITLES), "")


@dataclass(frozen=True, eq=False)
class TrainedModel:
    model: Model
    method: str
    """The estimator's class name."""
    settings: Mapping[str, Any]
    base: Dataset
    edits: DataEdits
    """With `base`, the data that it was last trained or refined on."""
    clusters: Clusters | None = None
    by_hand: bool = False
    """Whether an edit has changed its decisions."""
    parent: str = ""
    """The built-in method whose estimator the user's own inherits from, if any."""

    @property
    def title(self) -> str:
        return _TITLES.get(self.method, self.method)

    @property
    def is_classifier(self) -> bool:
        """Whether its prototypes are there to tell classes apart, not to cover the data."""
        return len(self.model.classes) > 0 and TYPICAL_CASES not in (self.method, self.parent)

    @property
    def rests_on_labels(self) -> bool:
        return self.clusters is None

    @property
    def sparsity(self) -> int | None:
        """The most deciding cases that a prototype may have; None for any number."""
        return 1 if self.settings.get("median") else self.settings.get("n_exemplars")

    @property
    def design(self) -> str:
        """Equal for models that were trained in the same way. Settings may hold arrays."""
        return repr((self.method, self.settings))

    def estimator(self) -> Any:
        """An unfitted one with the model's settings."""
        if self.method not in _TITLES:
            raise InputError(
                f"This model came from your own learner, {self.method}, which a study cannot "
                "make again. Hand that learner in from Python."
            )
        return getattr(explorer, self.method)(**self.settings)
