"""Metric and non-metric MDS: the flat map with the least stress, from the classical one.

Kruskal's stress-1 is `sqrt(sum((d - t)**2) / sum(d**2))` over all pairs, with `d` the distances on
the map and `t` their targets: the multiple (metric) or the non-decreasing function (non-metric) of
the dissimilarities that fits `d` best. Pairs are held once, row after row of the upper triangle.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import OptimizeResult, isotonic_regression, minimize
from scipy.spatial import KDTree

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.compiling import compiled
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within
from explorer.learning.maps.classical import Start, classical_start
from explorer.learning.maps.projection import Projection

# For a centred float32 layout (2, n): the squared stress and its gradient.
Cost = Callable[[Floats], tuple[float, Floats]]
_MAX_STEPS = 400
# Stop once this many steps have together lowered the squared stress by less than this share.
_PATIENCE, _MIN_GAIN = 10, 2e-5
_NO_STRESS = 1e-4
_NO_GAP = 1e-5
_MAX_SHRINKAGE = 3.0
# Together they fit the uint16 in which a pair's rank is held.
_QUANTILES, _EVEN_STEPS = 45_000, 10_007
_SAMPLED_ROWS = 300
_kernel = compiled(fastmath=True, error_model="numpy")


def metric_mds(dissimilarities: Dissimilarities, progress: Progress = silent) -> Projection:
    """Make a map whose distances approach the dissimilarities, in their unit."""
    return _least_stress("metric", _metric_cost, dissimilarities, progress)


def nonmetric_mds(dissimilarities: Dissimilarities, progress: Progress = silent) -> Projection:
    """Make a map whose distances follow the dissimilarities' order. Ties share one target.

    Where groups or an outlier stand well apart, the stress is least when each group shrinks to a
    dot. The descent therefore stops when the points have become much more crowded than at first.
    """
    return _least_stress("nonmetric", _nonmetric_cost, dissimilarities, progress, _MAX_SHRINKAGE)


def _least_stress(
    kind: str,
    cost_of: Callable[[Start, Progress], Cost],
    dissimilarities: Dissimilarities,
    progress: Progress,
    max_shrinkage: float | None = None,
) -> Projection:
    start = classical_start(dissimilarities, within(progress, 0.0, 0.15))
    if not start.layout.any():
        return Projection(kind, start.restore(start.layout), stress=0.0)
    cost = cost_of(start, within(progress, 0.15, 0.25))
    accepted: Floats = start.layout.T.astype(np.float64).ravel()
    least_spacing = _spacing(accepted) / max_shrinkage if max_shrinkage else 0.0
    history: list[float] = []

    def report(preview: Callable[[], Projection] | None = None) -> None:
        fraction = 0.25 + 0.75 * len(history) / (len(history) + 30)
        progress(Step(fraction, "Lowering the stress", preview))

    def evaluate(flat: Floats) -> tuple[float, Floats]:
        report()
        value, gradient = cost(_centred_layout(flat))
        return value, gradient.ravel()

    def projection(value: float) -> Projection:
        coordinates = start.restore(_aligned(_centred_layout(accepted).T, start.layout))
        return Projection(kind, coordinates * start.unit.scale, stress=float(np.sqrt(value)))

    def after_step(intermediate_result: OptimizeResult) -> None:
        nonlocal accepted
        flat, value = intermediate_result.x, intermediate_result.fun
        if least_spacing and _spacing(flat) < least_spacing:
            accepted = _last_with_spacing(accepted, flat, least_spacing)
            raise StopIteration
        accepted = flat.copy()
        history.append(value)
        report(lambda: projection(value))
        stalled = len(history) > _PATIENCE and history[-_PATIENCE - 1] < value * (1 + _MIN_GAIN)
        if stalled or value < _NO_STRESS**2:
            raise StopIteration

    options = {"maxiter": _MAX_STEPS, "ftol": 0, "gtol": 0, "maxls": 10}
    minimize(evaluate, accepted, jac=True, method="L-BFGS-B", callback=after_step, options=options)
    return projection(evaluate(accepted)[0])


def _spacing(flat: Floats) -> float:
    """A typical gap between neighbouring points, relative to the map's size."""
    points = _centred_layout(flat).T
    gaps = KDTree(points).query(points, [2])[0]
    return float(np.quantile(gaps, 0.75) / np.hypot(*points.T).max()) + _NO_GAP


def _last_with_spacing(spaced: Floats, crowded: Floats, least_spacing: float) -> Floats:
    for _ in range(10):
        middle = (spaced + crowded) / 2
        spaced, crowded = (
            (spaced, middle) if _spacing(middle) < least_spacing else (middle, crowded)
        )
    return spaced


def _metric_cost(start: Start, progress: Progress) -> Cost:
    """`sum((d - D)**2) / sum(D**2)`, which at its minimum equals the squared stress-1."""
    n = len(start.layout)
    pairs, total = np.empty(n * (n - 1) // 2, np.float32), 0.0
    for place, values in _upper_triangle(start, progress):
        pairs[place] = values
        total += float(np.square(values).sum(dtype=np.float64))

    def cost(layout: Floats) -> tuple[float, Floats]:
        misfit, pull = _misfit_to_values(layout, pairs)
        return misfit / total, 2 * pull / total

    return cost


def _nonmetric_cost(start: Start, progress: Progress) -> Cost:
    """Build the non-metric cost. Pairs are ranked once, so a step needs only each rank's mean."""
    n = len(start.layout)
    edges = _rank_edges(start)
    ranks, counts = np.empty(n * (n - 1) // 2, np.uint16), np.zeros(len(edges) + 1)
    for place, values in _upper_triangle(start, progress):
        ranks[place] = np.searchsorted(edges, values)
        counts += np.bincount(ranks[place], minlength=len(counts))
    used = counts > 0

    def cost(layout: Floats) -> tuple[float, Floats]:
        sums = _distance_sums(layout, ranks, len(counts))
        targets = np.zeros(len(counts), np.float32)
        targets[used] = isotonic_regression(sums[used] / counts[used], weights=counts[used]).x
        misfit, pull = _misfit_to_ranks(layout, ranks, targets)
        total = n * float(np.square(layout, dtype=np.float64).sum())
        return misfit / total, 2 * (pull - misfit / total * n * layout) / total

    return cost


def _rank_edges(start: Start) -> Floats:
    """The upper ends of the ranks: every distinct value, if there are few enough.

    Otherwise quantiles resolve where values crowd, and even steps where they are rare.
    """
    n = len(start.layout)
    rows = start.dissimilarities.block(slice(0, n, -(-n // _SAMPLED_ROWS)))
    values = np.unique(start.unit.apply(rows))
    quantiles = values[:: -(-len(values) // _QUANTILES)]
    return np.union1d(quantiles, np.linspace(0, 1, _EVEN_STEPS + 1, dtype=np.float32))


def _upper_triangle(start: Start, progress: Progress) -> Iterator[tuple[slice, Floats]]:
    """The pairs' dissimilarities in pieces, each with its place among all pairs."""
    n, filled = len(start.layout), 0
    objects = np.arange(n)
    for part in row_blocks(n, n):
        progress(Step(part.start / n, "Collecting the pairs"))
        later = objects[part.start :]
        entries = start.unit.apply(start.dissimilarities.block(part, later))
        values = entries[later > objects[part, None]]
        yield slice(filled, filled + len(values)), values
        filled += len(values)


def _centred_layout(flat: Floats) -> Floats:
    layout = flat.reshape(2, -1)
    return (layout - layout.mean(axis=1, keepdims=True)).astype(np.float32)


def _aligned(layout: Floats, classical: Floats) -> Floats:
    """Turn a layout so that its first axis is the longest, and it faces as the classical map."""
    layout = layout.astype(np.float64)
    turned = layout @ np.linalg.eigh(layout.T @ layout)[1][:, ::-1]
    return turned * np.where((turned * classical).sum(axis=0) < 0, -1, 1)


@_kernel
def _misfit_to_values(layout: Floats, targets: Floats) -> tuple[float, Floats]:
    """Compute `sum((d - t)**2)` and half its gradient, with one target a pair."""
    n = layout.shape[1]
    misfit, pull, first = 0.0, np.zeros((2, n), np.float32), 0
    for i in range(n - 1):
        misfit += _row_misfit(layout, i, targets[first:], pull)
        first += n - 1 - i
    return misfit, pull


@_kernel
def _misfit_to_ranks(layout: Floats, ranks: Indices, targets: Floats) -> tuple[float, Floats]:
    """Compute `sum((d - t)**2)` and half its gradient, with one target a rank."""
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
def _distance_sums(layout: Floats, ranks: Indices, n_ranks: int) -> Floats:
    """Sum the distances on the map within each rank."""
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
