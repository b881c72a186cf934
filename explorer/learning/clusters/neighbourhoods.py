"""What every setting needs to know of a space, worked out once."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.progress import Progress, Step, within
from explorer.learning.clusters.communities import communities_of
from explorer.learning.clusters.labelling import Graph, graph_of
from explorer.learning.clusters.space import Space, core_squares
from explorer.learning.clusters.sweep import sigmas_for

MAX_SWEPT = 2_000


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
    beat = partial(progress, Step(0.5, "Finding each object's neighbours"))
    graph = graph_of(squares, space.counts, beat)
    graph = swept = replace(graph, communities=communities_of(graph, beat))
    if len(squares) > MAX_SWEPT:
        swept = graph_of(squares[:MAX_SWEPT, :MAX_SWEPT].copy(), space.counts[:MAX_SWEPT], beat)
        sampled = {count: labels[:MAX_SWEPT] for count, labels in graph.communities.items()}
        swept = replace(swept, communities=sampled)
    rest, nearest = np.flatnonzero(space.places < 0), space.places.copy()
    for part in row_blocks(len(rest), len(squares)):
        progress(Step(0.7 + 0.3 * part.start / len(rest), "Placing the other objects"))
        entries = dissimilarities.block(rest[part], space.objects)
        nearest[rest[part]] = space.squares(entries).argmin(axis=1)
    return Neighbourhoods(graph, swept, sigmas_for(swept), nearest)
