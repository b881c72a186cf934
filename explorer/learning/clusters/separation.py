"""How well clusters are parted: by few links between neighbours, or by valleys of density."""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from explorer.core.arrays import Floats, Indices, Mask
from explorer.learning.clusters.evidence import Separation
from explorer.learning.clusters.labelling import LINKS, Graph

# A valley is this deep: in standard errors, and as a share of the peak.
_VALLEY, _VALLEY_SHARE = 2.0, 0.4
_MEMBERS_PER_STRAY, _MOST_STRAYS = 30, 2
# A gap around n objects is wide from 1 + _WIDE_GAP / n times their width, or _WIDE_GAP steps.
_WIDE_GAP = 2.0
# So many times farther apart than inside are the objects at a thin border, beyond chance.
_THIN = 1.1


def balance_and_crossing(graph: Graph, labels: Indices) -> tuple[float, float]:
    """Return the chance that two objects differ in cluster, and neighbours' relative to it."""
    shares = np.bincount(labels, graph.weights) / graph.weights.sum()
    if len(shares) == 1:
        return 0.0, 0.0
    balance = 1 - float(shares @ shares)
    links = graph.neighbours[:, : min(LINKS, max(1, len(graph) // 4))]
    crossing = (labels[links] != labels[:, None]).mean(axis=1)
    return balance, float(np.average(crossing, weights=graph.weights)) / balance


def islands(graph: Graph) -> Indices:
    """Number the parts of the graph that no link between near neighbours joins."""
    links = graph.neighbours[:, :LINKS]
    ends = np.repeat(np.arange(len(graph)), links.shape[1]), links.ravel()
    linked = coo_array((np.ones(links.size), ends), shape=graph.squares.shape)
    return connected_components(linked, directed=False)[1].astype(np.intp)


def separations(graph: Graph, labels: Indices) -> list[Separation]:
    """Say what parts each cluster from the other objects, of which there must be some.

    Objects labelled -1 are in no cluster. They fill a gap, but their own links say nothing.
    """
    count, is_member = labels.max() + 1, labels >= 0
    labels = np.where(is_member, labels, count)
    crossing = _crossing(graph, labels)
    crossing = crossing[is_member[crossing[:, 0]]]
    apart = _have_gaps(graph, labels, crossing) | _are_chains_apart(graph, labels)
    touching = are_peaks(graph, labels) | _have_thin_borders(graph, labels, crossing)
    return [
        "gap" if has_gap else "valley" if has_valley else "none"
        for has_gap, has_valley in zip(apart[:count], touching[:count], strict=True)
    ]


def _crossing(graph: Graph, labels: Indices) -> Indices:
    """The links between clusters, (m, 2). An object has no more links than it has fellows."""
    near, fellows = graph.neighbours[:, :LINKS], np.bincount(labels)[labels] - 1
    counts = np.arange(near.shape[1]) < fellows[:, None]
    objects, ranks = np.nonzero(counts & (labels[near] != labels[:, None]))
    return np.column_stack([objects, near[objects, ranks]])


def _have_gaps(graph: Graph, labels: Indices, crossing: Indices) -> Mask:
    """Tell which clusters have no links to others, a stray object or two aside."""
    sizes = np.bincount(labels)
    strays = np.zeros(len(sizes), np.intp)
    for ends in (crossing, crossing[:, ::-1]):
        linked = np.unique(np.column_stack([labels[ends[:, 0]], crossing[:, 0]]), axis=0)
        strays = np.maximum(strays, np.bincount(linked[:, 0], minlength=len(sizes)))
    gaps = strays <= np.minimum(sizes // _MEMBERS_PER_STRAY, _MOST_STRAYS)
    # A few objects are each other's nearest by chance too, so their gap must be wide.
    usual = np.median(graph.squares[np.arange(len(graph)), graph.neighbours[:, 0]])
    for cluster in np.flatnonzero(gaps & (sizes <= LINKS)):
        rows = graph.squares[labels == cluster]
        width = np.median(rows[:, labels == cluster].max(axis=1)) or usual
        least = (1 + _WIDE_GAP / max(sizes[cluster], 2)) ** 2 * width
        gaps[cluster] = rows[:, labels != cluster].min() > least
    return gaps


def _are_chains_apart(graph: Graph, labels: Indices) -> Mask:
    """Tell which larger clusters lie far from the others, beside the steps that join their members.

    Along a thin curve, an object's tenth neighbour can lie across a plain gap.
    """
    lengths, sides = graph.squares[tuple(graph.tree.T)], labels[graph.tree]
    sizes, inner = np.bincount(labels), sides[:, 0] == sides[:, 1]
    step, gap = np.zeros(len(sizes)), np.full(len(sizes), np.inf)
    np.maximum.at(step, sides[inner, 0], lengths[inner])
    np.minimum.at(gap, sides[~inner], lengths[~inner, None])
    is_chain = np.bincount(sides[inner, 0], minlength=len(sizes)) == sizes - 1
    return is_chain & (sizes > LINKS) & (gap > _WIDE_GAP**2 * step)


def _have_thin_borders(graph: Graph, labels: Indices, crossing: Indices) -> Mask:
    """Tell which clusters, of any shape, meet their most linked one where objects are sparse."""
    radii = np.sqrt(graph.squares[np.arange(len(graph)), graph.neighbours[:, :LINKS][:, -1]])
    sides, thin = labels[crossing], np.zeros(labels.max() + 1, bool)
    for cluster in np.unique(sides):
        own = (sides == cluster).any(axis=1)
        others = sides[own].sum(axis=1) - cluster
        other = np.bincount(others).argmax()
        inside = max(np.median(radii[labels == each]) for each in (cluster, other))
        border = radii[np.unique(crossing[own][others == other, 0])]
        thin[cluster] = np.median(border) > (_THIN + len(border) ** -0.5) * inside
    return thin


def are_peaks(graph: Graph, labels: Indices) -> Mask:
    """Tell for each cluster whether a valley of density parts it from its most linked one.

    Both clusters are projected on the line through their centres. The count of objects around the
    midpoint is compared with the lower of the counts around the centres. Within one Gaussian or
    uniform cloud the middle is no thinner, wherever it is cut.
    """
    members, squares, spreads = to_centres(graph, labels)
    between = csr_array(members.T) @ squares - spreads[:, None]
    np.fill_diagonal(between, np.inf)
    # An object draws its own centre near, which in many dimensions would feign a valley.
    own = np.arange(len(labels)), labels
    squares[own] /= np.maximum(1 - members[own], 0.5) ** 2
    peaks, middles = np.empty((2, len(between)))
    cells = len(between) * labels[:, None] + labels[graph.neighbours[:, :LINKS]]
    links = np.bincount(cells.ravel(), minlength=between.size).reshape(between.shape)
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
    errors = np.sqrt(np.maximum(peaks + middles, 1))
    return (depths > _VALLEY * errors) & (depths > _VALLEY_SHARE * peaks)


def to_centres(graph: Graph, labels: Indices) -> tuple[Floats, Floats, Floats]:
    """Return the centres' weights and squared distances to the objects, (m, k), and variances."""
    members = (labels[:, None] == np.arange(labels.max() + 1)) * graph.weights[:, None]
    members = (members / members.sum(axis=0)).astype(np.float32)
    mean_squares = (csr_array(members.T) @ graph.squares).T.astype(np.float64)
    spreads = (members * mean_squares).sum(axis=0) / 2
    return members, mean_squares - spreads, spreads
