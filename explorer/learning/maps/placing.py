"""An iterative map of many objects: fitted on a sample, with the rest placed on it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import cdist, pdist

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.compiling import compiled
from explorer.core.matrix import limits
from explorer.core.matrix.building import in_memory
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, previewing, within
from explorer.learning.maps.projection import Projection
from explorer.learning.maps.tsne import neighbour_weights

Fit = Callable[[Dissimilarities, Progress], Projection]
_NEIGHBOURS, _PERPLEXITY, _PULLS = 20, 8.0, 15
# In t-SNE's unit, the width of its kernel.
_SPREADING_WIDTHS = np.geomspace(0.25, 0.6, 12).tolist()
_MOST_CELLS = 1_500
_PIVOTS, _STRESS_STEPS = 500, 25
_PREVIEW_NEIGHBOURS = 3
_PLACING = "Placing the other objects"
_kernel = compiled(fastmath=True, error_model="numpy")


def by_neighbours(fit: Fit, dissimilarities: Dissimilarities, progress: Progress) -> Projection:
    """Map a sample, and put each other object where its nearest in the sample pull it."""
    fitted, sample, rest, near, values = _on_sample(
        fit, dissimilarities, limits.TSNE, limits.TSNE.most, _NEIGHBOURS, within(progress, 0, 0.9)
    )
    places = np.empty((len(rest), 2))
    for part in row_blocks(len(rest), _NEIGHBOURS):
        progress(Step(0.9 + 0.05 * part.start / len(rest), _PLACING))
        weights = neighbour_weights(values[part], _PERPLEXITY)
        places[part] = _pulled(fitted.coordinates, near[part], weights, _PULLS)
    whole = _joined(fitted, sample, rest, places)
    if len(rest) and whole.coordinates.any():
        _spread(whole.coordinates, len(rest) / len(dissimilarities), within(progress, 0.95, 1))
    return whole


def by_stress(fit: Fit, dissimilarities: Dissimilarities, progress: Progress) -> Projection:
    """Map a sample, and put each other object where its stress against part of it is least."""
    fitted, sample, rest, *_ = _on_sample(
        fit, dissimilarities, limits.MDS, _PIVOTS, _PREVIEW_NEIGHBOURS, within(progress, 0, 0.7)
    )
    size = float(np.abs(fitted.coordinates).max())
    places = np.zeros((len(rest), 2))
    if size and len(rest):
        pivots, spots = sample[:_PIVOTS], fitted.coordinates[:_PIVOTS] / size
        columns = dissimilarities.columns_to(pivots, len(rest), within(progress, 0.7, 0.7))
        given = np.vstack([columns.values(columns.keys(one)) for one in np.array_split(pivots, 8)])
        target_of = _targets(fitted.kind, _pairs(given), pdist(spots))
        between = cdist(spots, spots).astype(np.float32)
        halves, layout = np.vecdot(between, between) / 2, spots.T.astype(np.float32, order="C")
        for part in row_blocks(len(rest), 1, columns.height):
            progress(Step(0.7 + 0.25 * part.start / len(rest), _PLACING))
            targets = target_of(columns.values(columns.keys(rest[part]))).astype(np.float32)
            # Stress has local minima, so each starts on the pivot where its own is least.
            starts = (halves - targets @ between).argmin(axis=1)
            places[part] = size * _least_stress(layout, targets, starts, _STRESS_STEPS)
    whole = _joined(fitted, sample, rest, places)
    return replace(whole, stress=_stress(whole, dissimilarities, within(progress, 0.95, 1)))


def _spread(points: Floats, strength: float, progress: Progress) -> None:
    """Let piled-up points flow apart as heat does, which keeps their order."""
    for done, width in enumerate(_SPREADING_WIDTHS):
        progress(Step(done / len(_SPREADING_WIDTHS), _PLACING))
        cell = max(width / 1.5, float(np.ptp(points)) / _MOST_CELLS)
        spots = (points - points.min()) / cell + 8
        density = gaussian_filter(_counted(spots, int(spots.max()) + 9), 1.5)
        points -= strength * width**2 / (2 * cell) * _log_slopes(density, spots)


def _on_sample(
    fit: Fit,
    dissimilarities: Dissimilarities,
    limit: limits.Limit,
    anchors: int,
    k: int,
    progress: Progress,
) -> tuple[Projection, Indices, Indices, Indices, Floats]:
    """Map a sample; return the map, the sample, the rest, and their nearest anchors in it."""
    sample = dissimilarities.sample(limit, seed=0)
    rest = np.delete(np.arange(len(dissimilarities)), sample)
    near, values = dissimilarities.nearest(
        rest, sample[:anchors], k, within(progress, 0, 0.3), rough=True
    )

    def whole(shown: Projection) -> Projection:
        return _joined(shown, sample, rest, _beside_nearest(shown.coordinates, near))

    matrix = in_memory(dissimilarities, within(progress, 0.3, 0.35), sample)
    return fit(matrix, previewing(within(progress, 0.35, 1), whole)), sample, rest, near, values


def _joined(fitted: Projection, sample: Indices, rest: Indices, places: Floats) -> Projection:
    coordinates = np.empty((len(sample) + len(rest), 2))
    coordinates[sample], coordinates[rest] = fitted.coordinates, places
    return replace(fitted, coordinates=coordinates, sample=len(sample))


def _pairs(square: NDArray[np.number]) -> Floats:
    return square[np.triu_indices(len(square), 1)].astype(np.float64)


def _best_fit(kind: str, given: Floats, shown: Floats) -> Callable[[Floats], Floats]:
    """The multiple or the non-decreasing function of the dissimilarities nearest to `shown`."""
    if kind == "metric":
        factor = given @ shown / (given @ given or 1.0)
        return lambda values: values * factor
    levels, ranks, counts = np.unique(given, return_inverse=True, return_counts=True)
    fit = isotonic_regression(np.bincount(ranks, shown) / counts, weights=counts)
    corners = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
    return lambda values: np.interp(values, levels[corners], fit.x[corners])


def _targets(kind: str, given: Floats, shown: Floats) -> Callable[[Floats], Floats]:
    """The best fit, stretched so that the fitted map would neither grow nor shrink towards it."""
    fit = _best_fit(kind, given, shown)
    stretch = shown @ shown / (shown @ fit(given) or 1.0)
    return lambda values: stretch * fit(values)


def _stress(whole: Projection, dissimilarities: Dissimilarities, progress: Progress) -> float:
    """Measure stress-1 among objects drawn anew, so that the placed ones count for their share."""
    some = dissimilarities.sample(limits.STRESS, seed=1)
    given = _pairs(dissimilarities.square(some, progress, "Measuring the stress"))
    shown = pdist(whole.coordinates[some])
    misfit = shown - _best_fit(whole.kind, given, shown)(given)
    return float(np.linalg.norm(misfit) / (np.linalg.norm(shown) or 1.0))


@_kernel
def _pulled(spots: Floats, near: Indices, weights: Floats, steps: int) -> Floats:
    """Find places, (objects, 2), that lower t-SNE's attraction `sum(weight * log(1 + d**2))`.

    Far neighbours hardly pull, so an object joins one group instead of falling between two.
    """
    places = np.empty((len(near), 2))
    for i in range(len(near)):
        xs, ys, best, x, y = spots[near[i], 0], spots[near[i], 1], np.inf, 0.0, 0.0
        for start in range(min(len(xs), 8)):
            cost = 0.0
            for j in range(len(xs)):
                cost += weights[i, j] * np.log1p(
                    (xs[j] - xs[start]) ** 2 + (ys[j] - ys[start]) ** 2
                )
            if cost < best:
                best, x, y = cost, xs[start], ys[start]
        for _ in range(steps):
            total = sum_x = sum_y = 0.0
            for j in range(len(xs)):
                force = weights[i, j] / (1 + (xs[j] - x) ** 2 + (ys[j] - y) ** 2)
                total += force
                sum_x += force * xs[j]
                sum_y += force * ys[j]
            x, y = sum_x / total, sum_y / total
        places[i, 0], places[i, 1] = x, y
    return places


@_kernel
def _beside_nearest(spots: Floats, near: Indices) -> Floats:
    """Place objects for a preview: from the nearest anchor a short way towards the next two."""
    places, reach = np.empty((len(near), 2)), (0.2 * spots[:, 0].std()) ** 2 + 1e-300
    for i in range(len(near)):
        x, y = spots[near[i, 0], 0], spots[near[i, 0], 1]
        places[i, 0], places[i, 1] = x, y
        for j in range(1, min(near.shape[1], 3)):
            dx, dy = spots[near[i, j], 0] - x, spots[near[i, j], 1] - y
            share = 0.3 / j / (1 + (dx * dx + dy * dy) / reach)
            places[i, 0] += share * dx
            places[i, 1] += share * dy
    return places


@_kernel
def _counted(spots: Floats, side: int) -> Floats:
    """Count spots on a square grid, each shared among the four nodes around it."""
    grid = np.zeros((side, side), np.float32)
    for x, y in spots:
        for i in (int(x), int(x) + 1):
            for j in (int(y), int(y) + 1):
                grid[i, j] += (1 - abs(x - i)) * (1 - abs(y - j))
    return grid


@_kernel
def _log_slopes(grid: Floats, spots: Floats) -> Floats:
    """Compute the gradient of the grid's logarithm at each spot."""
    slopes = np.empty_like(spots)
    for at in range(len(spots)):
        x, y = spots[at, 0], spots[at, 1]
        height = along_x = along_y = 0.0
        for i in (int(x), int(x) + 1):
            for j in (int(y), int(y) + 1):
                share = (1 - abs(x - i)) * (1 - abs(y - j))
                height += share * grid[i, j]
                along_x += share * (grid[i + 1, j] - grid[i - 1, j]) / 2
                along_y += share * (grid[i, j + 1] - grid[i, j - 1]) / 2
        slopes[at, 0], slopes[at, 1] = along_x / height, along_y / height
    return slopes


@_kernel
def _least_stress(layout: Floats, targets: Floats, starts: Indices, steps: int) -> Floats:
    """Find places whose distances to the layout, (2, m), approach the targets, (objects, m)."""
    xs, ys = layout[0], layout[1]
    places = np.empty((len(targets), 2))
    for i in range(len(targets)):
        x, y, wanted = xs[starts[i]], ys[starts[i]], targets[i]
        for _ in range(steps):
            pull_x = pull_y = np.float32(0)
            for j in range(len(xs)):
                dx, dy = x - xs[j], y - ys[j]
                strain = np.float32(1) - wanted[j] / np.sqrt(dx * dx + dy * dy + np.float32(1e-20))
                pull_x += strain * dx
                pull_y += strain * dy
            # Guttman's step, lengthened: any factor under 2 still lowers the stress.
            rate = np.float32(1.6 / len(xs))
            x, y = x - rate * pull_x, y - rate * pull_y
        places[i, 0], places[i, 1] = x, y
    return places
