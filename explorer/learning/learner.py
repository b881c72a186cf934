"""What evaluation and the study ask of an estimator, without importing scikit-learn."""

from typing import Any, Protocol

from numpy.typing import NDArray

from explorer.core.arrays import Indices
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress
from explorer.learning.model import Model


class ModelLearner(Protocol):
    """An estimator such as `RelationalGLVQ`."""

    def learn(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        classes: NDArray[Any],
        groups: Indices | None,
        progress: Progress,
        /,
    ) -> Model: ...
