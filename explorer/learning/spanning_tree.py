"""The minimum spanning tree of some objects, and a drawing of it in which nothing overlaps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within

Plane = NDArray[np.complex128]

# Lengths are in radii of a node of one object, and angles in radians.
_SHORTEST, _LONGEST, _CLEARANCE = 3.0, 7.0, 0.3
_WIDEST_FAN, _AIR, _GROWTH = 1.7 * np.pi, 0.5, 1.12


@dataclass(frozen=True, eq=False)
class SpanningTree:
    """The shortest links that connect some objects. Those that do not differ share a node.

    Attributes
    ----------
    objects : ndarray of shape (n_objects,)
        Their numbers in the data.
    nodes : ndarray of shape (n_objects,)
        Each one's node.
    links : ndarray of shape (n_nodes - 1, 2)
        The two nodes of each link.
    lengths : ndarray of shape (n_nodes - 1,)
        The least dissimilarity between the objects of those nodes.
    places : ndarray of shape (n_nodes, 2)
        The nodes' centres in the drawing.
    radii : ndarray of shape (n_nodes,)
        Their radii there.
    sampled_from : int or None
        The number of objects that were asked for, if these are only a sample.
    """

    objects: Indices
    nodes: Indices
    links: Indices
    lengths: Floats
    places: Floats
    radii: Floats
    sampled_from: int | None = None

    @cached_property
    def sizes(self) -> Indices:
        """The number of objects in each node."""
        return np.bincount(self.nodes)

    def members(self, nodes: Indices | int) -> Indices:
        """List the objects in some nodes."""
        return self.objects[np.isin(self.nodes, nodes)]


def spanning_tree(
    dissimilarities: Dissimilarities, objects: Indices, progress: Progress = silent
) -> SpanningTree:
    """Build and lay out the tree of some objects, or of a sample if they are too many."""
    asked, part = len(objects), dissimilarities.subset(objects)
    if not part.fits(limits.SPANNING_TREE):
        objects = np.sort(objects[part.sample(limits.SPANNING_TREE, seed=6)])
    between = dissimilarities.square(objects, within(progress, 0, 0.4), "Comparing the objects")
    nodes, links, lengths = _shortest_links(between, within(progress, 0.4, 0.5))
    radii = np.sqrt(np.bincount(nodes))
    places = _layout(links, lengths, radii, within(progress, 0.5, 1))
    sampled_from = asked if len(objects) < asked else None
    return SpanningTree(objects, nodes, links, lengths, places, radii, sampled_from)


def _shortest_links(
    between: NDArray[np.number], progress: Progress
) -> tuple[Indices, Indices, Floats]:
    """Prim's algorithm. Of equally short links, that to the commoner type is taken."""
    n = len(between)
    copies = np.count_nonzero(between == 0, axis=1)
    gaps, nearest = np.full(n, np.inf), np.zeros(n, np.intp)
    nodes, links, lengths = np.full(n, -1), list[tuple[int, int]](), list[float]()
    latest = int(copies.argmax())
    nodes[latest] = 0
    for done in range(n - 1):
        if done % 256 == 0:
            progress(Step(done / n, "Building the tree"))
        row = between[latest]
        better = (row < gaps) | ((row == gaps) & (copies[latest] > copies[nearest]))
        better &= nodes < 0
        gaps[better], nearest[better] = row[better], latest
        tied = np.flatnonzero(gaps == gaps.min())
        latest = int(tied[copies[tied].argmax()])
        nodes[latest] = nodes[nearest[latest]]
        if gaps[latest] > 0:
            links.append((nodes[latest], len(links) + 1))
            lengths.append(gaps[latest])
            nodes[latest] = len(links)
        gaps[latest] = np.inf
    return nodes, np.array(links, np.intp).reshape(-1, 2), np.array(lengths)


@dataclass(frozen=True, eq=False)
class _Branch:
    """A node at 0 with all that hangs on it. Its parent will lie on the negative real axis."""

    nodes: Indices
    places: Plane
    reaches: Floats
    """The radii, with the clearance around them."""

    def wedge(self, distance: float) -> tuple[float, float]:
        """Return the least and the greatest angle under which a parent sees it."""
        seen = self.places + distance
        angles, halves = np.angle(seen), np.arcsin(self.reaches / np.abs(seen))
        return (angles - halves).min(), (angles + halves).max()


def _layout(links: Indices, lengths: Floats, radii: Floats, progress: Progress) -> Floats:
    """Place the nodes from the tips inwards, and turn the drawing so that it lies flat."""
    if not len(links):
        return np.zeros((1, 2))
    logs = np.log(lengths / lengths.min())
    # Lengths that hardly differ must not look as if they did.
    drawn = _SHORTEST + (_LONGEST - _SHORTEST) * logs / max(logs.max(), 2)
    neighbours: list[dict[int, float]] = [{} for _ in radii]
    for (one, other), length in zip(links.tolist(), drawn.tolist(), strict=True):
        neighbours[one][other] = neighbours[other][one] = length
    branches: dict[int, _Branch] = {}
    for done, node in enumerate(_inwards(neighbours)):
        if done % 64 == 0:
            progress(Step(done / len(radii), "Laying out the tree"))
        children = [(branches.pop(c), gap) for c, gap in neighbours[node].items() if c in branches]
        branches[node] = _fan(node, radii[node] + _CLEARANCE, children, done == len(radii) - 1)
    (whole,) = branches.values()
    places = whole.places[np.argsort(whole.nodes)]
    places -= places.mean()
    places *= np.exp(-0.5j * np.angle((places**2).sum()))
    return np.column_stack([places.real, places.imag])


def _inwards(neighbours: list[dict[int, float]]) -> list[int]:
    """Order the nodes by plucking tips, so that the tree's centre comes last."""
    degrees = [len(each) for each in neighbours]
    order = [node for node, degree in enumerate(degrees) if degree == 1]
    for node in order:
        for other in neighbours[node]:
            degrees[other] -= 1
            if degrees[other] == 1:
                order.append(other)
    return order


def _fan(node: int, reach: float, children: list[tuple[_Branch, float]], is_root: bool) -> _Branch:
    """Give each child a wedge of its own around a node, lengthening links until all fit.

    Wedges do not overlap, and leave the way to the parent free, so no links cross.
    """
    if not children:
        return _Branch(np.array([node]), np.zeros(1, complex), np.array([reach]))
    by_size = sorted(children, key=lambda child: len(child[0].nodes))
    # The largest in the middle, where it points away from the parent.
    children = by_size[::2] + by_size[1::2][::-1]
    branches = [branch for branch, _ in children]
    distances = reach + np.array(
        [max(gap + b.reaches[0], (b.reaches - b.places.real).max()) for b, gap in children]
    )
    room = 2 * np.pi if is_root else _WIDEST_FAN
    while True:
        wedges = np.array([b.wedge(at) for b, at in zip(branches, distances, strict=True)])
        widths = wedges[:, 1] - wedges[:, 0]
        if widths.sum() <= room:
            break
        distances *= _GROWTH
    air = (room - widths.sum()) / len(widths)
    widths += (air := air if is_root else min(air, _AIR))
    starts = np.cumsum(widths) - widths - widths.sum() / 2 + air / 2
    turns = np.exp(1j * (starts - wedges[:, 0]))
    places = [
        (b.places + at) * turn for b, at, turn in zip(branches, distances, turns, strict=True)
    ]
    return _Branch(
        np.concatenate([[node], *(branch.nodes for branch in branches)]),
        np.concatenate([[0], *places]),
        np.concatenate([[reach], *(branch.reaches for branch in branches)]),
    )
