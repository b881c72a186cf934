"""What every setting needs to know of a space, worked out once."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat, Progress, within
from explorer.learning.clusters.communities import communities_of
from explorer.learning.clusters.labelling import Graph, graph_of
from explorer.learning.clusters.space import Space, core_squares, nearest_in
from explorer.learning.clusters.sphere import heartbeat
from explorer.learning.clusters.sweep import sigmas_for

_SWEPT_WITH_BASINS = 800


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    graph: Graph
    swept: Graph
    """The first objects of `graph`, on which settings are compared; `graph` itself if small."""
    sigmas: Floats
    nearest: Indices
    """For every object, the place in the core of itself, its original or its nearest object."""


def neighbourhoods_of(
    dissimilarities: Dissimilarities, space: Space, progress: Progress
) -> Neighbourhoods:
    squares = core_squares(dissimilarities, space, within(progress, 0, 0.5))
    beat = heartbeat(progress, 0.5, "Finding each object's neighbours")
    graph = graph_of(squares, space.counts, beat)
    communities = communities_of(graph, beat) if space.basins is None else {}
    graph = swept = replace(graph, communities=communities, basins=space.basins)
    size = (
        limits.SIGMA_SEARCH.most
        if space.basins is None
        else min(limits.SIGMA_SEARCH.most, _SWEPT_WITH_BASINS)
    )
    if len(squares) > size:
        swept = first_of(graph, space, size, beat)
    sigmas = sigmas_for(swept)
    if space.basins is not None:
        sigmas = np.geomspace(sigmas[0] * len(swept) / len(graph), sigmas[-1], len(sigmas))
    nearest = nearest_in(dissimilarities, space, within(progress, 0.7, 1))
    return Neighbourhoods(graph, swept, sigmas, nearest)


def first_of(graph: Graph, space: Space, size: int, beat: Heartbeat) -> Graph:
    return replace(
        graph_of(graph.squares[:size, :size].copy(), space.counts[:size], beat),
        communities={count: labels[:size] for count, labels in graph.communities.items()},
        basins=None if graph.basins is None else graph.basins[:size],
    )
