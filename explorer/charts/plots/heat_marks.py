"""The selection on a heat map, marked in a gutter to the right of the cells and below them."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.chart import ACCENT, PAPER, Bounds, Layer, Lines, Outline

# Shares of the view.
_GUTTER, _TICK = 0.018, 0.014
_MOST_FRAMED = 2


def with_gutter(bounds: Bounds) -> Bounds:
    """So much wider that the gutter lies outside these."""
    share = _GUTTER / (1 - _GUTTER)
    right = bounds.right + share * (bounds.right - bounds.left)
    return replace(bounds, right=right, bottom=bounds.bottom - share * (bounds.top - bounds.bottom))


def gutter(view: Bounds) -> Outline:
    """Blank paper, at which the cells end however far the view is zoomed in."""
    x, y = _inner_corner(view, _GUTTER)
    right, bottom = _inner_corner(view, -_GUTTER)
    corners = [(x, view.top), (x, y), (view.left, y), (view.left, bottom), (right, bottom)]
    return Outline(np.array([*corners, (right, view.top)]), PAPER, 1, 0)


def row_marks(rows: Indices, n: int, view: Bounds) -> tuple[Layer, ...]:
    """Ticks at these rows and their columns. A few also get a line along each of their edges."""
    x, y = _inner_corner(view, _TICK)
    ticks = _lines(rows + 0.5, (x, view.right), (y, view.bottom))
    if len(rows) > _MOST_FRAMED:
        return (ticks,)
    return (replace(ticks, width=3), _lines(np.append(rows, rows + 1.0), (0, n), (0, -n)))


def _inner_corner(view: Bounds, share: float) -> tuple[float, float]:
    width, height = view.right - view.left, view.top - view.bottom
    return view.right - share * width, view.bottom + share * height


def _lines(places: Floats, xs: tuple[float, float], ys: tuple[float, float]) -> Lines:
    """Along the rows at these places between `xs`, and along their columns between `ys`."""
    paths = np.empty((2, len(places), 2, 2))
    paths[0, ..., 0], paths[0, ..., 1] = xs, -places[:, None]
    paths[1, ..., 0], paths[1, ..., 1] = places[:, None], ys
    return Lines(paths.reshape(-1, 2, 2), ACCENT)
