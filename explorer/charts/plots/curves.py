"""Small charts: the cost curve, accuracy against K, and the shares of a map's axes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from explorer.charts.sheets.evaluation import protocol
from explorer.core.arrays import Floats
from explorer.core.chart import (
    ACCENT,
    MUTED,
    Bounds,
    Chart,
    Layer,
    LegendEntry,
    LegendSection,
    Lines,
    Mark,
    bar,
    uniform_points,
)
from explorer.core.palette import category_colour, category_shape
from explorer.learning.evaluation.results import ExemplarCurve

_APART = 0.05


def cost_chart(costs: Sequence[float]) -> Chart:
    """Draw the cost after each step of training."""
    curve = np.column_stack([np.arange(1, len(costs) + 1), costs])
    low, high = (min(costs), max(costs)) if costs else (0.0, 1.0)
    room = 0.12 * (high - low) or 0.1
    return Chart(
        (Lines(curve[None], ACCENT, 1.8), uniform_points(curve[-1:], Mark(ACCENT))),
        Bounds(0, 1.03 * max(len(costs), 10), low - room, high + room),
        "Training step",
        "Cost",
    )


def exemplar_curve_chart(curve: ExemplarCurve) -> Chart:
    """Draw the accuracy against K, beside that of the full model."""
    ks, full = np.array(curve.ks, float), 100 * curve.full.mean
    left, right = ks.min() - 0.4, ks.max() + 0.4
    layers: list[Layer] = [Lines(np.array([[(left, full), (right, full)]]), MUTED, 1.6)]
    entries, heights = [LegendEntry("Full prototypes", Mark(MUTED, "dash", 12))], [full]
    rules = {"Optimised exemplars": curve.optimised, "Nearest exemplars": curve.nearest}
    for code, (title, scores) in enumerate(rules.items()):
        if not scores:
            continue
        means, spreads = 100 * np.array([(score.mean, score.spread) for score in scores]).T
        along, ends = (
            ks + _APART * (2 * code - 1),
            [means - spreads, (means + spreads).clip(0, 100)],
        )
        bars = np.stack([np.column_stack([along, end]) for end in ends], axis=1)
        mark = Mark(category_colour(code), category_shape(code), 8)
        places = np.column_stack([along, means])
        layers += [
            Lines(bars, category_colour(code), 1, 0.6),
            Lines(places[None], category_colour(code), 1.8),
            uniform_points(places, mark),
        ]
        entries.append(LegendEntry(title, mark))
        heights += np.ravel(ends).tolist()
    room = 0.06 * (max(heights) - min(heights)) or 1
    return Chart(
        tuple(layers),
        Bounds(left, right, min(heights) - room, max(heights) + room),
        "K: real objects in each prototype",
        "Held-out accuracy, %",
        x_ticks=tuple((k, str(k)) for k in curve.ks),
        legend=(LegendSection("", tuple(entries)),),
        caption=f"{protocol(curve.folds)} Bars reach one standard deviation between folds.",
    )


def axes_chart(shares: Floats, shown: tuple[int, int]) -> Chart:
    """Draw the share of each of a map's axes. The bar of axis `a` stands at `a + 1`."""
    top = 108 * float(shares.max()) or 100
    # A band marks the choice even where the bar is too low to see.
    bands = (replace(bar(axis + 1, top, ACCENT, 0.96), fill_opacity=0.15) for axis in shown)
    bars = (
        bar(axis + 1, 100 * share, ACCENT if axis in shown else MUTED)
        for axis, share in enumerate(shares)
    )
    return Chart(
        (*bands, *bars),
        Bounds(0.4, len(shares) + 0.6, 0, top),
        "Axis (click to put it on the map)",
        "Share, %",
        x_ticks=tuple((axis, str(axis)) for axis in range(1, len(shares) + 1)),
    )
