"""The outlines of clusters on a map: the sphere's own where the map is true, else a likeness."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import thinned
from explorer.learning.clusters.clustering import Clustering

_SAMPLED_ROWS, _MOST_SHOWN = 40, 10_000
_TOLERANCE = 2e-3
_CELLS_PER_SIGMA = 6
_GRID_SIZES = (80, 360)
_NEIGHBOUR = 5


@dataclass(frozen=True, eq=False)
class Region:
    """One connected piece of a cluster's outline."""

    cluster: int
    rings: tuple[Floats, ...]
    """The outer ring, then its holes."""


@dataclass(frozen=True, eq=False)
class Contours:
    """The outlines of all clusters on a map, and how true they are."""

    regions: tuple[Region, ...]
    true_side: float | None
    """For a likeness, the share of objects drawn where they belong: inside their own cluster's
    outline or, for outliers, outside all. None if the contours are exact."""
    from_sample: bool = False
    cut: bool = False
    """Whether a contour of the sphere encloses several clusters, and is divided among them."""


def contours_of(clustering: Clustering, clustered: Dissimilarities, places: Floats) -> Contours:
    """Outline the clusters on a map.

    `clustered` is what the clustering was found from, and `places` the objects on the map.
    """
    shown = thinned(np.arange(len(places)), _MOST_SHOWN)
    sample = shown[:: -(-len(shown) // _SAMPLED_ROWS)]
    true = clustered.block(sample, shown).astype(float)
    mapped = np.hypot(*(places[sample, None] - places[shown]).transpose(2, 0, 1))
    if not true.any() or clustering.sphere is None:
        return Contours((), None)
    if np.abs(mapped - true).max() <= _TOLERANCE * true.mean():
        return _exact(clustering, places, np.union1d(shown, clustering.sphere.support))
    near, near_on_map = (_neighbour_distance(rows) for rows in (true, mapped))
    sigma = near_on_map * np.clip(clustering.sphere.sigma / near, 1, 4)
    regions, true_side = _likeness(
        clustering.labels[shown], clustering.outliers[shown], places[shown], sigma
    )
    return Contours(regions, true_side, len(shown) < len(places))


@dataclass(frozen=True, eq=False)
class Grid:
    """Points over a map, on which fields are read and traced."""

    xs: Floats
    ys: Floats
    sigma: float

    @classmethod
    def around(cls, places: Floats, sigma: float) -> "Grid":
        margin = min(3 * sigma, 0.5 * float(np.ptp(places, axis=0).max()) or sigma)
        low, high = places.min(axis=0) - margin, places.max(axis=0) + margin
        sizes = np.clip(_CELLS_PER_SIGMA * (high - low) / sigma, *_GRID_SIZES).astype(int)
        return cls(
            np.linspace(low[0], high[0], sizes[0]), np.linspace(low[1], high[1], sizes[1]), sigma
        )

    def field(self, places: Floats, weights: Floats) -> Floats:
        """A weighted sum of Gaussians, (ys, xs). They factor by axis, so it is one product."""
        across, up = (
            np.exp(-0.5 * np.minimum(((line[:, None] - at) / self.sigma) ** 2, 200))
            for line, at in zip((self.xs, self.ys), places.T, strict=True)
        )
        return (up * weights) @ across.T

    def at(self, field: Floats, places: Floats) -> Floats:
        from scipy.ndimage import map_coordinates

        cells = [
            np.interp(at, line, np.arange(len(line)))
            for line, at in zip((self.ys, self.xs), places.T[::-1], strict=True)
        ]
        return map_coordinates(field, cells, order=1)

    def above_zero(self, field: Floats) -> list[tuple[Floats, ...]]:
        from contourpy import contour_generator

        generator = contour_generator(self.xs, self.ys, field, fill_type="OuterOffset")
        points, offsets = generator.filled(0, np.inf)[:2]
        return [tuple(np.split(p, o[1:-1])) for p, o in zip(points, offsets, strict=True)]  # type: ignore[arg-type,index]


def _neighbour_distance(rows: Floats) -> float:
    apart = np.where(rows > 0, rows, rows.max() or 1)
    rank = min(_NEIGHBOUR, rows.shape[1]) - 1
    return float(np.median(np.partition(apart, rank, axis=1)[:, rank]))


def _exact(clustering: Clustering, places: Floats, shown: Indices) -> Contours:
    """Trace the sphere's own contours, on a map that keeps the dissimilarities."""
    from scipy.spatial import KDTree

    sphere = clustering.sphere
    assert sphere
    grid = Grid.around(places, sphere.sigma)
    excess = grid.field(places[sphere.support], sphere.beta) - sphere.level
    inside = shown[~clustering.outliers[shown]]
    shared, divided = _divided(grid, excess, places[inside], clustering.labels[inside])
    pieces = grid.above_zero(np.where(shared, -excess, excess))
    if not pieces:
        return Contours(divided, None, cut=bool(divided))
    tree = KDTree(places[shown] / sphere.sigma)
    edge = np.concatenate([rings[0] for rings in pieces]) / sphere.sigma
    starts = np.cumsum([len(rings[0]) for rings in pieces])[:-1]
    beside: list[Indices] = np.split(clustering.labels[shown[tree.query(edge)[1]]], starts)
    owners = (int(np.bincount(labels).argmax()) for labels in beside)
    return Contours((*map(Region, owners, pieces), *divided), None, cut=bool(divided))


def _divided(
    grid: Grid, excess: Floats, places: Floats, labels: Indices
) -> tuple[Mask, tuple[Region, ...]]:
    """Find the ground in contours that enclose several clusters, and each cluster's part of it.

    Objects are joined by straight links to their neighbours, so clusters that meet only over
    empty ground stay apart within one contour. Each gets the ground nearest to its members.
    """
    from scipy.ndimage import label
    from scipy.spatial import KDTree

    pieces = label(excess > 0, np.ones((3, 3)))[0]
    drawn_in = grid.at(excess, places) > 0
    places, labels = places[drawn_in], labels[drawn_in]
    rows, columns = np.searchsorted(grid.ys, places[:, 1]), np.searchsorted(grid.xs, places[:, 0])
    around = [pieces[rows - down, columns - left] for down in (0, 1) for left in (0, 1)]
    piece_of = np.max(around, axis=0)
    found, clusters = np.unique([piece_of, labels], axis=1)
    crowded = np.flatnonzero(np.bincount(found) > 1)
    cells, regions = np.stack(np.meshgrid(grid.xs, grid.ys), axis=-1), []
    for piece in crowded:
        ground, sharing = pieces == piece, clusters[found == piece]
        members = (places[(piece_of == piece) & (labels == cluster)] for cluster in sharing)
        gaps = np.array([KDTree(each).query(cells[ground])[0] for each in members])
        nearest, second = np.partition(gaps, 1, axis=0)[:2]
        for cluster, gap in zip(sharing.tolist(), gaps, strict=True):
            lead = (np.where(gap > nearest, nearest, second) - gap) / grid.sigma
            own = -np.abs(excess) / excess.max()
            own[ground] = np.minimum(-own[ground], lead)
            regions += [Region(cluster, rings) for rings in grid.above_zero(own)]
    return np.isin(pieces, crowded), tuple(regions)


def _likeness(
    labels: Indices, outliers: Mask, places: Floats, sigma: float
) -> tuple[tuple[Region, ...], float]:
    """Give each cluster the ground where its inside objects are densest, and dense enough."""
    grid, inside = Grid.around(places, sigma), ~outliers
    members = [inside & (labels == cluster) for cluster in range(labels.max() + 1)]
    first = second = np.zeros((len(grid.ys), len(grid.xs)))
    fields = [
        grid.field(places[among], np.ones(among.sum())).astype(np.float32) for among in members
    ]
    for field in fields:
        first, second = np.maximum(first, field), np.maximum(second, np.minimum(first, field))
    # As many objects fall outside as really are; a lone inside object keeps a small island.
    level = max(0.6, float(np.quantile(grid.at(first, places), outliers.mean())) * 0.95)
    right = ~inside & (grid.at(first, places) < level)
    regions = []
    for cluster, (field, among) in enumerate(zip(fields, members, strict=True)):
        lead = field - np.maximum(level, np.where(field < first, first, second))
        right[among] = grid.at(lead, places[among]) >= 0
        regions += [Region(cluster, rings) for rings in grid.above_zero(lead)]
    return tuple(regions), float(right.mean())
