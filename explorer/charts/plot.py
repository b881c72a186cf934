"""A chart that can be made at any size, as an export needs it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.core.chart import Chart

_FLATTEST_MAP, _CURVE = 0.42, 0.6


@dataclass(frozen=True, eq=False)
class ColourScale:
    title: str
    palette: NDArray[np.uint8]
    ends: tuple[str, str]


@dataclass(frozen=True, eq=False)
class Plot:
    """Widths and heights are those of the axes, in the pixels in which `TEXT_PIXELS` holds."""

    key: str
    title: str
    chart_for: Callable[[float, float], Chart]
    height_for: Callable[[float], float]
    """Its natural shape: the height that suits a width."""
    framed: bool = True
    """Whether lines mark the axes."""
    scale: ColourScale | None = None
    rigid: bool = False
    """Whether it keeps its shape in a figure of another one."""


def fixed_plot(chart: Chart, key: str = "", title: str = "") -> Plot:
    """Of a chart that is the same at any size."""
    b = chart.bounds
    own = min(max((b.top - b.bottom) / (b.right - b.left), _FLATTEST_MAP), 1)
    shape = own if chart.equal_scale else _CURVE
    return Plot(key, title, lambda width, height: chart, lambda width: shape * width)
