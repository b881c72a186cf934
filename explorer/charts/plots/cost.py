"""The cost of a model as its training went."""

from collections.abc import Sequence

import numpy as np

from explorer.core.chart import ACCENT, Bounds, Chart, Lines, Mark, uniform_points


def cost_chart(costs: Sequence[float]) -> Chart:
    curve = np.column_stack([np.arange(1, len(costs) + 1), costs])
    low, high = (min(costs), max(costs)) if costs else (0.0, 1.0)
    room = 0.12 * (high - low) or 0.1
    return Chart(
        (Lines(curve[None], ACCENT, 1.8), uniform_points(curve[-1:], Mark(ACCENT))),
        Bounds(0, 1.03 * max(len(costs), 10), low - room, high + room),
        "Training step",
        "Cost",
    )
