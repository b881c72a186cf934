"""Compiled searches for the places of objects on a map that stays as it is."""

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.compiling import compiled

_kernel = compiled(fastmath=True, error_model="numpy")


@_kernel
def pulled(spots: Floats, near: Indices, weights: Floats, steps: int) -> Floats:
    """Places, (objects, 2), that lower t-SNE's attraction `sum(weight * log(1 + d**2))`.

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
def beside_nearest(spots: Floats, near: Indices) -> Floats:
    """Quick places for a preview: from the nearest anchor a short way towards the next two."""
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
def counted(spots: Floats, side: int) -> Floats:
    """A square grid on which each spot is shared among the four nodes around it."""
    grid = np.zeros((side, side), np.float32)
    for x, y in spots:
        for i in (int(x), int(x) + 1):
            for j in (int(y), int(y) + 1):
                grid[i, j] += (1 - abs(x - i)) * (1 - abs(y - j))
    return grid


@_kernel
def log_slopes(grid: Floats, spots: Floats) -> Floats:
    """The gradient of the grid's logarithm at each spot."""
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
def least_stress(layout: Floats, targets: Floats, starts: Indices, steps: int) -> Floats:
    """Places whose distances to the layout, (2, m), approach the targets, (objects, m)."""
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
