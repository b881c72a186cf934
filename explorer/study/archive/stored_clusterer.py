"""The clusterer of a reopened study. It predicts at once, and prepares for tuning when asked."""

from functools import partial
from typing import Any

import numpy as np

from explorer.core.arrays import row_blocks
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within
from explorer.learning.clusters.clusterer import MAX_SWEPT, Clusterer
from explorer.learning.clusters.clustering import Clustering
from explorer.learning.clusters.labelling import graph_of
from explorer.learning.clusters.space import Space, core_squares
from explorer.learning.clusters.sweep import sigmas_for


class StoredClusterer(Clusterer):
    """The stored `space` is all that the seed decided, however a later release draws samples."""

    def __init__(
        self, dissimilarities: Dissimilarities, space: Space, notes: tuple[str, ...]
    ) -> None:
        self._dissimilarities, self._space, self.notes = dissimilarities, space, notes
        self._rest = np.flatnonzero(space.places < 0)

    def at(
        self,
        sigma: float,
        outlier_share: float,
        n_clusters: int | None = None,
        progress: Progress = silent,
        complete_graph: bool = False,
    ) -> Clustering:
        if "_graph" not in vars(self):
            self._prepare(within(progress, 0, 0))
        return super().at(sigma, outlier_share, n_clusters, progress, complete_graph)

    def __getattr__(self, name: str) -> Any:
        if name not in ("_graph", "_swept", "_sigmas", "_nearest"):
            raise AttributeError(name)
        self._prepare(silent)
        return vars(self)[name]

    def _prepare(self, progress: Progress) -> None:
        space, beat = self._space, partial(progress, Step(0, "Finding each object's neighbours"))
        squares = core_squares(self._dissimilarities, space, progress)
        graph = swept = graph_of(squares, space.counts, beat)
        if len(squares) > MAX_SWEPT:
            swept = graph_of(squares[:MAX_SWEPT, :MAX_SWEPT].copy(), space.counts[:MAX_SWEPT], beat)
        nearest = space.places.copy()
        for part in row_blocks(len(self._rest), len(squares)):
            beat()
            nearest[self._rest[part]] = self._rest_squares(part).argmin(axis=1)
        # In one step, so that another thread, or a cancelled one, never sees half of it.
        vars(self).update(_graph=graph, _swept=swept, _sigmas=sigmas_for(swept), _nearest=nearest)
