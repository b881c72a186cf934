"""Signs that clusters are real: few neighbours across them, and thin valleys between them."""

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.learning.clusters.labelling import LINKS, Graph
from explorer.learning.maps.spectrum import double_centred

_LINE_SAMPLE, _LINE_SHARE = 300, 0.9


def balance_and_crossing(graph: Graph, labels: Indices) -> tuple[float, float]:
    """The chance that two objects differ in cluster, and that of neighbours relative to it."""
    shares = np.bincount(labels, graph.weights) / graph.weights.sum()
    if len(shares) == 1:
        return 0.0, 0.0
    balance = 1 - float(shares @ shares)
    crossing = _crossing(graph, labels)[1].mean(axis=1)
    return balance, float(np.average(crossing, weights=graph.weights)) / balance


def crossing_by_cluster(graph: Graph, labels: Indices) -> float:
    """As above, but each cluster counts alike, so that a chip off a large one is not overlooked."""
    sizes = np.bincount(labels)
    if len(sizes) == 1:
        return 0.0
    leaving = np.bincount(labels, _crossing(graph, labels)[1].mean(axis=1))
    return float(np.mean(leaving / (sizes * (1 - sizes / len(labels)))))


def isolated(graph: Graph, labels: Indices) -> Mask:
    """For each cluster, whether next to no neighbour links leave it, or next to none enter."""
    links, crossing = _crossing(graph, labels)
    sizes = np.bincount(labels)
    leaving = np.bincount(labels, crossing.sum(axis=1))
    entering = np.bincount(labels[links[crossing]], minlength=len(sizes))
    by_chance = links.shape[1] * sizes * (1 - sizes / len(labels))
    return np.minimum(leaving, entering) < 0.002 * by_chance


def valleys(graph: Graph, labels: Indices) -> Floats:
    """For each cluster, the depth of the valley towards the nearest one, in standard errors.

    Both clusters are projected on the line through their centres. The count of objects around the
    midpoint is compared with the lower of the counts around the centres. Within one Gaussian or
    uniform cloud the middle is no thinner, wherever it is cut.
    """
    members, squares, spreads = to_centres(graph, labels)
    between = members.T @ squares - spreads[:, None]
    np.fill_diagonal(between, np.inf)
    depths = np.empty(len(between))
    for a, b in enumerate(between.argmin(axis=1)):
        pair = (labels == a) | (labels == b)
        offsets = (squares[pair, a] - squares[pair, b]) / max(2 * between[a, b], 1e-30)
        first, middle, second = np.histogram(
            offsets, (-0.75, -0.25, 0.25, 0.75), weights=graph.weights[pair]
        )[0]
        peak = min(first, second)
        depths[a] = (peak - middle) / np.sqrt(max(1, peak + middle))
    return depths


def to_centres(graph: Graph, labels: Indices) -> tuple[Floats, Floats, Floats]:
    """The centres' weights and squared distances to the objects, (m, k), and the variances."""
    members = (labels[:, None] == np.arange(labels.max() + 1)) * graph.weights[:, None]
    members = (members / members.sum(axis=0)).astype(np.float32)
    mean_squares = (graph.squares @ members).astype(np.float64)
    spreads = (members * mean_squares).sum(axis=0) / 2
    return members, mean_squares - spreads, spreads


def lies_on_a_line(graph: Graph) -> bool:
    """A line can be cut anywhere across few links, so their count is then no evidence."""
    squares = graph.squares[:_LINE_SAMPLE, :_LINE_SAMPLE].astype(np.float64)
    values = np.linalg.eigvalsh(double_centred(squares))
    return bool(values[-1] > _LINE_SHARE * values[values > 0].sum())


def _crossing(graph: Graph, labels: Indices) -> tuple[Indices, Mask]:
    """Each object's nearest neighbours, and which of them are in another cluster."""
    links = graph.neighbours[:, : min(LINKS, max(1, len(graph) // 4))]
    crossing = labels[links] != labels[:, None]
    if len(graph) <= LINKS:
        # Among so few distinct objects, the neighbours of a much repeated one are its copies.
        crossing[graph.weights > 2] = False
    return links, crossing
