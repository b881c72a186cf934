"""The peaks of density in a large set of few dimensions, and the objects that climb to each.

A sample shows only the plainest valleys. Here all objects say how dense it is at each object of
the sample, and on the way to its neighbours. Peaks are then merged by their prominence, after
Chazal, Guibas, Oudot and Skraba (2013).
"""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix.neighbours import TREE_DIMENSIONS
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import thinned
from explorer.core.progress import Progress, within

_MOST_DIMENSIONS = 4.5
_PROBES, _LINKS, _WITNESSED = 200, 10, 3
_MOST_COUNTED, _COUNTED_WITHOUT_TREE, _USUAL_NEIGHBOURS = 100_000, 20_000, 40
_SMALL_CLUSTER, _FEWEST_NEIGHBOURS = 0.0015, 12
_COARSELY_COUNTED, _COARSE_NEIGHBOURS, _FEWEST_PATCHES = 10_000, 250, 20
# In standard errors, beyond the range that chance gives. Set on clouds, lines and rings.
_MARGIN = 2.0
_FEWEST_LEVELS = 20


@dataclass(frozen=True, eq=False)
class Density:
    """An estimate of density from the radius around each object.

    The radius is the root mean square of the dissimilarities to its `count` nearest `counted`.
    """

    dissimilarities: Dissimilarities
    counted: Indices
    count: int
    dimensions: float
    grain: float
    """The step to which values were rounded. No radius is smaller."""

    def around(self, objects: Indices, progress: Progress) -> tuple[Floats, Floats]:
        """Measure the objects' radii, and the dimensions there: fewer along a thin curve."""
        _, gaps = self.dissimilarities.nearest(objects, self.counted, self.count, progress)
        squares = np.vecdot(gaps, gaps) / self.count
        # In a ball of d dimensions, the mean square is d / (d + 2) of the largest.
        slack = gaps[:, -1] ** 2 - squares
        local = np.divide(2 * squares, slack, out=np.full(len(slack), np.inf), where=slack > 0)
        return np.sqrt(np.maximum(squares, self.grain**2)), local.clip(1, self.dimensions)

    @property
    def is_fine(self) -> bool:
        """Whether it counts so few neighbours that it is trusted only to show small clusters."""
        return self.count < _USUAL_NEIGHBOURS

    @property
    def prominence(self) -> float:
        """The fall in log density that is more than chance, among so many separate patches."""
        extreme = np.sqrt(2 * np.log(len(self.counted) / self.count))
        return float(2 * extreme + (0 if self.is_fine else _MARGIN)) / self.count**0.5


def densities_of(
    dissimilarities: Dissimilarities, originals: Indices, order: Indices, progress: Progress
) -> list[Density]:
    """Set up density estimates at a few scales, or none for data in many dimensions.

    `order` lists the distinct objects at random.

    Many neighbours show shallow valleys, but hide clusters of fewer objects.
    """
    most_counted = _COUNTED_WITHOUT_TREE if _tree_points(dissimilarities) is None else _MOST_COUNTED
    copies, n = np.bincount(originals)[order], min(len(originals), most_counted)
    grain = _grain(dissimilarities.points, order[:_COARSELY_COUNTED])

    def density(count: int, most: int) -> Density:
        # Rounded values pile up. Counted in full, each pile would be a peak.
        cap = max(1, count // 8) * max(1, len(originals) // most)
        counted = np.sort(thinned(np.repeat(order, np.minimum(copies, cap)), most))
        _, gaps = dissimilarities.nearest(order[:_PROBES], counted, count + 1, progress)
        near, far = gaps[:, count // 4], gaps[:, count]
        growth = np.median(far[near > 0] / near[near > 0]) if near.any() else 1.0
        dimensions = np.log(count / (count // 4)) / max(np.log(growth), 1e-9)
        return Density(dissimilarities, counted, count, float(dimensions), grain)

    if len(order) < 4 * _USUAL_NEIGHBOURS:
        return []
    usual = density(max(_USUAL_NEIGHBOURS, int(n**0.5 / 5)), most_counted)
    if usual.dimensions > _MOST_DIMENSIONS:
        return []
    densities = [usual]
    if (coarse := min(_COARSE_NEIGHBOURS, len(order) // _FEWEST_PATCHES)) > usual.count:
        densities.append(density(coarse, _COARSELY_COUNTED))
    if (fine := max(_FEWEST_NEIGHBOURS, int(n * _SMALL_CLUSTER))) < _USUAL_NEIGHBOURS:
        densities.append(density(fine, most_counted))
    return densities


def basins_of(densities: list[Density], sample: Indices, progress: Progress) -> Indices:
    """Find the basin of each object of the sample, by the density that shows most."""
    best: Indices = np.zeros(len(sample), np.intp)
    small = 2 * _USUAL_NEIGHBOURS * len(sample)
    for done, density in enumerate(densities):
        stage = within(progress, done / len(densities), (done + 1) / len(densities))
        basins = _basins(density, sample, stage)
        large = [np.sum(np.bincount(b) * len(density.counted) > small) for b in (basins, best)]
        if basins.max() > best.max() and not (density.is_fine and large[0] > large[1]):
            best = basins
    return best


def evenly_spread(dissimilarities: Dissimilarities, objects: Indices, size: int) -> Indices:
    """Return rising places in the shuffled `objects`, of a sample that misses no region.

    Only points can be dealt out along a tree; of other objects, the first are taken.
    """
    from scipy.spatial import KDTree

    if (points := _tree_points(dissimilarities)) is None:
        return np.arange(size)
    along = KDTree(points[objects], balanced_tree=False, compact_nodes=False).indices
    return np.sort(along[(2 * np.arange(size) + 1) * len(objects) // (2 * size)])


def _tree_points(dissimilarities: Dissimilarities) -> Floats | None:
    points = dissimilarities.points
    return points if points is not None and points.shape[1] <= TREE_DIMENSIONS else None


def _grain(points: Floats | None, objects: Indices) -> float:
    """Find the step to which features were rounded, which lays points out in stripes.

    A feature with only a few levels really parts them, and is left out.
    """
    if points is None:
        return 0.0
    steps = (np.diff(np.unique(column[objects])) for column in points.T)
    return max((float(np.median(s)) for s in steps if len(s) >= _FEWEST_LEVELS), default=0.0)


def _basins(density: Density, sample: Indices, progress: Progress) -> Indices:
    m, dissimilarities = len(sample), density.dissimilarities
    radii, dimensions = density.around(sample, within(progress, 0, 0.2))
    linked, lengths = dissimilarities.nearest(
        sample, sample, min(_LINKS + 1, m), within(progress, 0.2, 0.3)
    )
    links = np.column_stack([np.repeat(np.arange(m), linked.shape[1]), linked.ravel()])
    pairs, between = _witnessed(density, sample, radii, within(progress, 0.3, 0.6))
    edges = np.vstack([links, pairs])
    passes = np.r_[lengths.ravel(), density.around(between, within(progress, 0.6, 1))[0]]
    passes = np.maximum(passes, radii[edges].max(axis=1))
    return _flooded(radii, edges, passes, radii * np.exp(density.prominence / dimensions))


def _witnessed(
    density: Density, sample: Indices, radii: Floats, progress: Progress
) -> tuple[Indices, Indices]:
    """Find neighbours in the sample that lie far apart, and the object most nearly between.

    A sample leaves gaps by chance. The density at that object tells those from real ones.
    """
    objects = np.unique(density.counted)
    near, gaps = density.dissimilarities.nearest(objects, sample, _WITNESSED, progress)
    own, others, reach = np.repeat(near[:, 0], _WITNESSED - 1), near[:, 1:].ravel(), gaps[:, 1:]
    cells = np.minimum(own, others) * len(sample) + np.maximum(own, others)
    order = np.argsort(reach, axis=None)
    best = order[np.unique(cells[order], return_index=True)[1]]
    pairs = np.column_stack([own[best], others[best]])
    is_long = reach.ravel()[best] > radii[pairs].max(axis=1) / 2
    return pairs[is_long], objects[best[is_long] // (_WITNESSED - 1)]


def _flooded(radii: Floats, edges: Indices, passes: Floats, limits: Floats) -> Indices:
    """Merge peaks from the densest pass on: the lower joins the higher, within its limit."""
    parents, peaks = list(range(len(radii))), radii.tolist()

    def root(place: int) -> int:
        while parents[place] != place:
            parents[place] = parents[parents[place]]
            place = parents[place]
        return place

    # An object's passes upwards all have its own radius; it takes the shortest, which come first.
    order = np.argsort(passes, kind="stable")
    for (one, other), width in zip(edges[order].tolist(), passes[order].tolist(), strict=True):
        high, low = root(one), root(other)
        if peaks[low] < peaks[high]:
            high, low = low, high
        if low != high and width <= limits[low]:
            parents[low] = high
    return np.unique([root(place) for place in range(len(radii))], return_inverse=True)[1]
