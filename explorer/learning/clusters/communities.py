"""Groups of objects that are one another's neighbours, for data in many dimensions.

There the middle of a segment is nearer to all objects than its ends are, so the segment test sees
no valleys. As sigma grows, the contours go from one for each object to one for all, and the
densest groups have merged before the sparse ones form.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.compiling import compiled
from explorer.core.progress import Heartbeat
from explorer.learning.clusters.labelling import LINKS, Graph
from explorer.learning.maps.spectrum import double_centred

_LINE_SAMPLE, _LINE_SHARE = 300, 0.9
_FEWEST_OBJECTS, _FEWEST_DIMENSIONS = 60, 4
_APART = 1.1
_FEW_LINKS = 0.045
# The pieces of one cloud in many dimensions have 0.4 or more.
_MOST_CROSSING = 0.35
_FINENESS = (1.0, 2.0, 4.0)
_MOST_ROUNDS = 30


def communities_of(graph: Graph, beat: Heartbeat) -> dict[int | None, Indices]:
    """Find each object's community, by the wanted number of them; none in few dimensions.

    Under None are those that stand apart, if any do.
    """
    if len(graph) < _FEWEST_OBJECTS or not _has_many_dimensions(graph):
        return {}
    ends = np.repeat(np.arange(len(graph)), LINKS), graph.neighbours[:, :LINKS].ravel()
    links = csr_array((np.ones(len(ends[0])), ends), shape=graph.squares.shape)
    modules = [_modules(csr_array(links + links.T), fineness, beat) for fineness in _FINENESS]
    communities: dict[int | None, Indices] = {}
    for pieces, between in modules:
        for count, groups in _ever_fewer(between):
            beat()
            communities.setdefault(count, groups[pieces])
    apart = _standing_apart(graph, *modules[0])
    if apart.any() and balance_and_crossing(graph, apart)[1] < _MOST_CROSSING:
        communities[None] = apart
    return communities


def balance_and_crossing(graph: Graph, labels: Indices) -> tuple[float, float]:
    """Return the chance that two objects differ in cluster, and neighbours' relative to it."""
    shares = np.bincount(labels, graph.weights) / graph.weights.sum()
    if len(shares) == 1:
        return 0.0, 0.0
    balance = 1 - float(shares @ shares)
    crossing = _crossing(graph, labels)[1].mean(axis=1)
    return balance, float(np.average(crossing, weights=graph.weights)) / balance


def crossing_by_cluster(graph: Graph, labels: Indices) -> float:
    """Return how often neighbours differ in cluster, relative to chance.

    Each cluster counts alike, so that a chip off a large one is not overlooked.
    """
    sizes = np.bincount(labels)
    if len(sizes) == 1:
        return 0.0
    leaving = np.bincount(labels, _crossing(graph, labels)[1].mean(axis=1))
    return float(np.mean(leaving / (sizes * (1 - sizes / len(labels)))))


def isolated(graph: Graph, labels: Indices) -> Mask:
    """Mark the clusters that next to no neighbour links leave, or next to none enter."""
    links, crossing = _crossing(graph, labels)
    sizes = np.bincount(labels)
    leaving = np.bincount(labels, crossing.sum(axis=1))
    entering = np.bincount(labels[links[crossing]], minlength=len(sizes))
    by_chance = links.shape[1] * sizes * (1 - sizes / len(labels))
    return np.minimum(leaving, entering) < 0.002 * by_chance


def valleys(graph: Graph, labels: Indices) -> Floats:
    """Measure each cluster's valley towards the nearest one, in standard errors.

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
    """Return the centres' weights and squared distances to the objects, (m, k), and variances."""
    members = (labels[:, None] == np.arange(labels.max() + 1)) * graph.weights[:, None]
    members = (members / members.sum(axis=0)).astype(np.float32)
    mean_squares = (graph.squares @ members).astype(np.float64)
    spreads = (members * mean_squares).sum(axis=0) / 2
    return members, mean_squares - spreads, spreads


def lies_on_a_line(graph: Graph) -> bool:
    """Tell whether the objects lie on a line, which can be cut anywhere across few links."""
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


def _standing_apart(graph: Graph, pieces: Indices, links: Floats) -> Indices:
    separations = _separations(graph, pieces)
    groups = _merged(links, separations, 0)
    if groups.max() > 1:
        # Few links alone also part the stretches of one long cloud, so they count only once
        # several groups are certain.
        groups = _merged(links, separations, _FEW_LINKS)
    return groups[pieces]


def _ever_fewer(links: Floats) -> Iterator[tuple[int, Indices]]:
    """Yield the groups at every count down to two, merging the most densely linked first."""
    groups: Indices = np.arange(len(links))
    for count in range(len(links), 1, -1):
        yield count, groups
        shared = _summed(links, groups)
        # Among groups without any link, the trace of one makes the smallest merge first.
        density = (shared + 1e-6) / np.outer(shared.sum(axis=1), shared.sum(axis=1))
        np.fill_diagonal(density, 0)
        groups = _united(groups, int(density.argmax()))


def _has_many_dimensions(graph: Graph) -> bool:
    """Tell whether the objects spread in many dimensions.

    In `d` dimensions, the distance to the k-th neighbour grows like `k**(1 / d)`.
    """
    ranks = np.array([LINKS, graph.neighbours.shape[1]])
    near, far = np.median(np.take_along_axis(graph.squares, graph.neighbours[:, ranks - 1], 1), 0)
    return bool(far < near * (ranks[1] / ranks[0]) ** (2 / _FEWEST_DIMENSIONS))


def _modules(links: csr_array, fineness: float, beat: Heartbeat) -> tuple[Indices, Floats]:
    """Find groups of high modularity by the Louvain method, and the links between them, (k, k)."""
    labels = np.arange(links.shape[0])
    while True:
        beat()
        starts, ends = links.indptr.astype(np.intp), links.indices.astype(np.intp)
        moved = _move(starts, ends, links.data, links.sum(axis=1), fineness)
        kept, moved = np.unique(moved, return_inverse=True)
        if len(kept) == len(moved):
            return labels, links.toarray()
        members = csr_array((np.ones(len(moved)), (np.arange(len(moved)), moved)))
        labels, links = moved[labels], csr_array(members.T @ links @ members)


@compiled()
def _move(
    starts: Indices, ends: Indices, weights: Floats, degrees: Floats, fineness: float
) -> Indices:
    """Move each node to the group to which it has most links beyond chance, until none moves."""
    labels, volumes, total = np.arange(len(degrees)), degrees.copy(), degrees.sum()
    to_group = np.zeros(len(degrees))
    for _ in range(_MOST_ROUNDS):
        settled = True
        for node in range(len(degrees)):
            best = own = labels[node]
            edges, chance = range(starts[node], starts[node + 1]), fineness * degrees[node] / total
            volumes[own] -= degrees[node]
            for edge in edges:
                to_group[labels[ends[edge]]] += weights[edge] * (ends[edge] != node)
            most = to_group[own] - chance * volumes[own] + 1e-9
            for edge in edges:
                group = labels[ends[edge]]
                gain = to_group[group] - chance * volumes[group]
                if gain > most:
                    best, most = group, gain
            for edge in edges:
                to_group[labels[ends[edge]]] = 0
            volumes[best] += degrees[node]
            labels[node] = best
            settled &= best == own
        if settled:
            break
    return labels


def _separations(graph: Graph, labels: Indices) -> Floats:
    """How far apart each two groups lie on the line through their centres, (k, k).

    The distance of their means over the sum of their spreads, less a standard error. Adjoining
    parts of a uniform cloud have 1.
    """
    members, squares, _ = to_centres(graph, labels)
    own, sizes = (np.arange(len(labels)), labels), np.bincount(labels)
    # An object pulls its own centre towards it, which in many dimensions would feign a gap.
    squares[own] *= (sizes / np.maximum(sizes - 1, 1))[labels] ** 2
    offsets = squares - squares[own][:, None]
    means = members.T @ offsets
    spreads = np.sqrt(np.maximum(members.T @ offsets**2 - means**2, 1e-30))
    ratios = (means + means.T) / (np.sqrt(3) * (spreads + spreads.T))
    return ratios - np.sqrt(1 / sizes + 1 / sizes[:, None])


def _merged(links: Floats, separations: Floats, few_links: float) -> Indices:
    """Merge linked groups, the least separated first, until all stand apart or share few links.

    Merged groups keep the mean separation of their linked pieces. Measured anew, their wider
    spread would make them swallow one neighbour after another.
    """
    groups: Indices = np.arange(len(links))
    while True:
        shared = _summed(links, groups)
        volumes = shared.sum(axis=1)
        np.fill_diagonal(shared, 0)
        linked = shared > few_links * np.minimum.outer(volumes, volumes)
        apart = np.full(shared.shape, np.inf)
        np.divide(_summed(links * separations, groups), shared, out=apart, where=linked)
        if apart.min() >= _APART:
            return groups
        groups = _united(groups, int(apart.argmin()))


def _summed(table: Floats, groups: Indices) -> Floats:
    """Sum a table of pieces by pieces into one of groups by groups."""
    count = groups.max() + 1
    cells = groups[:, None] * count + groups
    return np.bincount(cells.ravel(), table.ravel()).reshape(count, count).astype(float)


def _united(groups: Indices, cell: int) -> Indices:
    """Unite the two groups that meet in this cell of a flattened table."""
    first, second = divmod(cell, groups.max() + 1)
    return np.unique(np.where(groups == second, first, groups), return_inverse=True)[1]
