"""The graph of near neighbours: its communities, and whether it is more than one cloud.

In many dimensions the middle of a segment is nearer to all objects than its ends are, so contours
see no valleys there. The graph needs only each object's nearest neighbours.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from explorer.core.arrays import Floats, Indices
from explorer.core.compiling import compiled
from explorer.core.progress import Heartbeat
from explorer.learning.clusters.clustering import adjusted_rand
from explorer.learning.clusters.labelling import neighbours_in

_NEIGHBOURS = 20
RESOLUTIONS = tuple(np.geomspace(0.1, 2, 16))
_MOST_ROUNDS = 30
# How many clouds are drawn, and how far a logarithm of the spectrum must lie below theirs: in
# any case, and in their standard deviations. Few dimensions leave more gaps by chance.
_TEST, _TEST_IF_FLAT = (8, 0.22, 2.5), (12, 0.3, 4.5)


def links_of(squares: Floats, neighbours: Indices) -> csr_array:
    """Weigh the links to each object's `neighbours`, nearest first, as UMAP does."""
    n = len(squares)
    count = min(_NEIGHBOURS, neighbours.shape[1], max(2, (n - 1) // 2))
    neighbours = neighbours[:, :count]
    gaps = np.sqrt(np.take_along_axis(squares, neighbours, 1).clip(0), dtype=np.float64)
    gaps -= gaps[:, :1]
    # Bisect for the reach at which an object's weights sum to log2(count). Neighbours that tie
    # for the first place count as one, or rounded values would leave no weight for the others.
    total = np.log2(count) + np.count_nonzero(gaps[:, 1:] == 0, axis=1, keepdims=True)
    low, high = np.zeros((n, 1)), 8 * gaps[:, -1:] + 1e-20
    for _ in range(20):
        reach = (low + high) / 2
        too_far = np.exp(-gaps / reach).sum(axis=1, keepdims=True) > total
        low, high = np.where(too_far, low, reach), np.where(too_far, reach, high)
    ends = np.repeat(np.arange(n), count), neighbours.ravel()
    one_way = csr_array((np.exp(-gaps / high).ravel(), ends), shape=(n, n))
    return csr_array(one_way + one_way.T - one_way * one_way.T)


def normalised(links: csr_array) -> csr_array:
    """Divide each link by the roots of the degrees at its ends."""
    roots = diags_array(links.sum(axis=1) ** -0.5)
    return csr_array(roots @ links @ roots)


def has_structure(squares: Floats, variances: Floats, is_flat: bool, beat: Heartbeat) -> bool:
    """Tell whether the graph is easier to cut than that of one Gaussian or uniform cloud.

    The clouds have as many objects, and the `variances` of their principal coordinates.
    """
    own, rng = _spectrum(squares), np.random.default_rng(0)
    count, least, spreads = _TEST_IF_FLAT if is_flat else _TEST
    for draw in (rng.standard_normal, rng.random):
        clouds = []
        for _ in range(count):
            beat()
            points = draw((len(squares), len(variances))) * np.sqrt(variances)
            lengths = np.vecdot(points, points)
            clouds.append(_spectrum(lengths[:, None] + lengths - 2 * points @ points.T))
        margins = np.maximum(least, spreads * np.std(clouds, axis=0, ddof=1))
        if (np.mean(clouds, axis=0) - own < margins).all():
            return False
    return True


def _spectrum(squares: Floats) -> Floats:
    """The logarithms of the second to eighth eigenvalue of the graph's Laplacian."""
    links = links_of(squares, neighbours_in(squares.clip(0).astype(np.float32), lambda: None))
    values = np.linalg.eigvalsh(normalised(links).toarray())[-2:-9:-1]
    return np.log(np.maximum(1 - values, 1e-6))


def most_typical(partitions: list[Indices]) -> int:
    """Find the partition that most others closely agree with, leaving aside single clusters."""
    split = [at for at, labels in enumerate(partitions) if labels.any()] or [0]
    agreement = [[adjusted_rand(partitions[a], partitions[b]) for a in split] for b in split]
    return split[int((np.maximum(agreement, 0) ** 4).sum(axis=1).argmax())]


def communities(links: csr_array, resolution: float, beat: Heartbeat) -> Indices:
    """Find groups of high modularity by the Louvain method."""
    labels = np.arange(links.shape[0])
    while True:
        beat()
        starts, ends = links.indptr.astype(np.intp), links.indices.astype(np.intp)
        degrees, moved = links.sum(axis=1), np.arange(len(starts) - 1)
        chances = resolution * degrees / degrees.sum()
        _move(starts, ends, links.data, degrees, chances, moved, degrees.copy(), 0 * degrees)
        kept, moved = np.unique(moved, return_inverse=True)
        if len(kept) == len(moved):
            return labels
        members = csr_array((np.ones(len(moved)), (np.arange(len(moved)), moved)))
        labels, links = moved[labels], csr_array(members.T @ links @ members)


@compiled()
def _move(
    starts: Indices,
    ends: Indices,
    weights: Floats,
    degrees: Floats,
    chances: Floats,
    labels: Indices,
    volumes: Floats,
    to_group: Floats,
) -> None:
    """Move each node to the group to which it has most links beyond chance, until none moves."""
    for _ in range(_MOST_ROUNDS):
        settled = True
        for node in range(len(degrees)):
            best = own = labels[node]
            edges, chance = range(starts[node], starts[node + 1]), chances[node]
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
