"""The peaks of density in a large set of few dimensions, and the objects that climb to each.

A sample shows only the plainest valleys. Here all objects say how dense it is at each object of
the sample, and on the way to its neighbours. Peaks are then merged by their prominence, after
Chazal, Guibas, Oudot and Skraba (2013).
"""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.progress import Progress, within
from explorer.learning.clusters.nearest import neighbours_among
from explorer.learning.clusters.sampling import thinned

_MOST_COUNTED = 100_000
_MOST_DIMENSIONS = 4.5
_PROBES, _LINKS = 200, 10
# In standard errors. Chance peaks of Gaussian and uniform clouds, lines and rings stay below it.
_PROMINENT = 7.0


@dataclass(frozen=True, eq=False)
class Density:
    """Measured by an object's radius: the root mean square to its `count` nearest `counted`."""

    dissimilarities: Dissimilarities
    counted: Indices
    count: int
    dimensions: float

    def radii(self, objects: Indices, progress: Progress) -> Floats:
        _, gaps = neighbours_among(
            self.dissimilarities, objects, self.counted, self.count, progress
        )
        return np.sqrt(np.vecdot(gaps, gaps) / self.count)


def density_of(
    dissimilarities: Dissimilarities, originals: Indices, order: Indices, progress: Progress
) -> Density | None:
    """None in many dimensions. `order` lists the distinct objects at random."""
    count = max(16, int(min(len(originals), _MOST_COUNTED) ** 0.5 / 3))
    # Rounded values pile up. Counted in full, each pile would be a peak.
    copies = np.minimum(np.bincount(originals)[order], count // 8)
    counted = np.sort(thinned(np.repeat(order, copies), _MOST_COUNTED))
    _, gaps = neighbours_among(dissimilarities, order[:_PROBES], counted, count + 1, progress)
    near, far = gaps[:, count // 4], gaps[:, count]
    growth = np.median(far[near > 0] / near[near > 0]) if near.any() else 1.0
    dimensions = np.log(count / (count // 4)) / max(np.log(growth), 1e-9)
    if dimensions > _MOST_DIMENSIONS:
        return None
    return Density(dissimilarities, counted, count, float(dimensions))


def basins_of(
    density: Density, sample: Indices, pairs: Indices, gaps: Floats, progress: Progress
) -> Indices:
    """The basin of each object of the sample.

    `pairs` holds every object's two nearest places in the sample, and `gaps` how far they are.
    """
    m = len(sample)
    radii = density.radii(sample, within(progress, 0, 0.3))
    linked, lengths = neighbours_among(
        density.dissimilarities, sample, sample, min(_LINKS + 1, m), within(progress, 0.3, 0.4)
    )
    links = np.column_stack([np.repeat(np.arange(m), linked.shape[1]), linked.ravel()])
    # The sample leaves gaps by chance. The object most nearly between two of it tells those from
    # real ones.
    order = np.argsort(gaps[:, 1], kind="stable")
    cells = pairs.min(axis=1) * m + pairs.max(axis=1)
    between = order[np.unique(cells[order], return_index=True)[1]]
    between = between[gaps[between].sum(axis=1) > radii[pairs[between]].max(axis=1)]
    edges = np.vstack([links, pairs[between]])
    passes = np.r_[lengths.ravel(), density.radii(between, within(progress, 0.4, 1))]
    passes = np.maximum(passes, radii[edges].max(axis=1))
    ratio = np.exp(_PROMINENT / (density.dimensions * density.count**0.5))
    return _flooded(radii, edges, passes, ratio)


def _flooded(radii: Floats, edges: Indices, passes: Floats, ratio: float) -> Indices:
    """From the densest pass on, the lower of two peaks joins the other unless it is prominent."""
    parents, peaks = list(range(len(radii))), radii.tolist()

    def root(place: int) -> int:
        while parents[place] != place:
            parents[place] = parents[parents[place]]
            place = parents[place]
        return place

    # An object's passes upwards all have its own radius; it takes the shortest, which come first.
    order = np.argsort(passes, kind="stable")
    for (one, other), width in zip(edges[order].tolist(), passes[order].tolist(), strict=True):
        high, low = sorted((root(one), root(other)), key=peaks.__getitem__)
        if width <= ratio * peaks[low]:
            parents[low] = high
    return np.unique([root(place) for place in range(len(radii))], return_inverse=True)[1]
