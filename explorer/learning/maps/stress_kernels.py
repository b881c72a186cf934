"""Compiled passes over all pairs for metric and non-metric MDS.

A layout is float32, (2, n). Inner loops count from zero over slices, which lets them vectorise.
"""

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.compiling import compiled

_kernel = compiled(fastmath=True, error_model="numpy")


@_kernel
def misfit_to_values(layout: Floats, targets: Floats) -> tuple[float, Floats]:
    """`sum((d - t)**2)` and half its gradient, with one target a pair."""
    n = layout.shape[1]
    misfit, pull, first = 0.0, np.zeros((2, n), np.float32), 0
    for i in range(n - 1):
        misfit += _row_misfit(layout, i, targets[first:], pull)
        first += n - 1 - i
    return misfit, pull


@_kernel
def misfit_to_ranks(layout: Floats, ranks: Indices, targets: Floats) -> tuple[float, Floats]:
    """The same, with one target a rank."""
    n = layout.shape[1]
    misfit, pull, first = 0.0, np.zeros((2, n), np.float32), 0
    row_targets = np.zeros(n, np.float32)
    for i in range(n - 1):
        row_ranks = ranks[first:]
        for j in range(n - 1 - i):
            row_targets[j] = targets[row_ranks[j]]
        misfit += _row_misfit(layout, i, row_targets, pull)
        first += n - 1 - i
    return misfit, pull


@_kernel
def distance_sums(layout: Floats, ranks: Indices, n_ranks: int) -> Floats:
    """The sum of the distances on the map within each rank."""
    n = layout.shape[1]
    sums, distances, first = np.zeros(n_ranks, np.float64), np.zeros(n, np.float32), 0
    for i in range(n - 1):
        x, y, row_ranks = layout[0, i], layout[1, i], ranks[first:]
        xs, ys = layout[0, i + 1 :], layout[1, i + 1 :]
        for j in range(len(xs)):
            dx, dy = x - xs[j], y - ys[j]
            distances[j] = np.sqrt(dx * dx + dy * dy)
        for j in range(len(xs)):
            sums[row_ranks[j]] += distances[j]
        first += len(xs)
    return sums


@_kernel
def _row_misfit(layout: Floats, i: int, targets: Floats, pull: Floats) -> float:
    """The misfit of object i to all later ones; adds their pull on each other to `pull`."""
    x, y = layout[0, i], layout[1, i]
    xs, ys = layout[0, i + 1 :], layout[1, i + 1 :]
    pull_xs, pull_ys = pull[0, i + 1 :], pull[1, i + 1 :]
    misfit = pull_x = pull_y = np.float32(0)
    for j in range(len(xs)):
        dx, dy = x - xs[j], y - ys[j]
        distance = np.sqrt(dx * dx + dy * dy + np.float32(1e-30))
        excess = distance - targets[j]
        misfit += excess * excess
        strain = excess / distance
        pull_x += strain * dx
        pull_y += strain * dy
        pull_xs[j] -= strain * dx
        pull_ys[j] -= strain * dy
    pull[0, i] += pull_x
    pull[1, i] += pull_y
    return float(misfit)
