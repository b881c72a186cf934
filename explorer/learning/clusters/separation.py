"""How well clusters are parted: by few links between neighbours, or by valleys of density."""

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.learning.clusters.labelling import LINKS, Graph


def balance_and_crossing(graph: Graph, labels: Indices) -> tuple[float, float]:
    """Return the chance that two objects differ in cluster, and neighbours' relative to it."""
    shares = np.bincount(labels, graph.weights) / graph.weights.sum()
    if len(shares) == 1:
        return 0.0, 0.0
    balance = 1 - float(shares @ shares)
    links = graph.neighbours[:, : min(LINKS, max(1, len(graph) // 4))]
    crossing = (labels[links] != labels[:, None]).mean(axis=1)
    return balance, float(np.average(crossing, weights=graph.weights)) / balance


def valleys(graph: Graph, labels: Indices) -> tuple[Floats, Floats]:
    """Measure each cluster's valley to its most linked one, in standard errors and as a share.

    Both clusters are projected on the line through their centres. The count of objects around the
    midpoint is compared with the lower of the counts around the centres. Within one Gaussian or
    uniform cloud the middle is no thinner, wherever it is cut.
    """
    members, squares, spreads = to_centres(graph, labels)
    between = members.T @ squares - spreads[:, None]
    np.fill_diagonal(between, np.inf)
    peaks, middles = np.empty((2, len(between)))
    links = np.zeros(between.shape)
    np.add.at(links, (labels[:, None], labels[graph.neighbours[:, :LINKS]]), 1)
    np.fill_diagonal(links, -1)
    # A cluster without links is compared with the nearest.
    for a, b in enumerate(np.lexsort((between, -links - links.T))[:, 0]):
        pair = (labels == a) | (labels == b)
        offsets = (squares[pair, a] - squares[pair, b]) / max(2 * between[a, b], 1e-30)
        first, middles[a], second = np.histogram(
            offsets, (-0.75, -0.25, 0.25, 0.75), weights=graph.weights[pair]
        )[0]
        peaks[a] = min(first, second)
    depths = peaks - middles
    return depths / np.sqrt(np.maximum(peaks + middles, 1)), depths / np.maximum(peaks, 1)


def to_centres(graph: Graph, labels: Indices) -> tuple[Floats, Floats, Floats]:
    """Return the centres' weights and squared distances to the objects, (m, k), and variances."""
    members = (labels[:, None] == np.arange(labels.max() + 1)) * graph.weights[:, None]
    members = (members / members.sum(axis=0)).astype(np.float32)
    mean_squares = (graph.squares @ members).astype(np.float64)
    spreads = (members * mean_squares).sum(axis=0) / 2
    return members, mean_squares - spreads, spreads
