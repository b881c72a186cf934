"""The share of each axis of a projection, with the two on the map picked out."""

from dataclasses import replace

from explorer.core.arrays import Floats
from explorer.core.chart import ACCENT, MUTED, Bounds, Chart, bar


def axes_chart(shares: Floats, shown: tuple[int, int]) -> Chart:
    """The bar of axis `a` stands at `a + 1`."""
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
