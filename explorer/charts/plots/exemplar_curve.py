"""Accuracy against K, the number of real objects that each prototype is made of."""

import numpy as np

from explorer.charts.sheets.evaluation import protocol
from explorer.core.chart import (
    MUTED,
    Bounds,
    Chart,
    Layer,
    LegendEntry,
    LegendSection,
    Lines,
    Mark,
    uniform_points,
)
from explorer.core.palette import category_colour, category_shape
from explorer.learning.evaluation.results import ExemplarCurve

_APART = 0.05


def exemplar_curve_chart(curve: ExemplarCurve) -> Chart:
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
