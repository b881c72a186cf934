"""Shapes around a group of points on a map."""

from collections.abc import Callable

import numpy as np

from explorer.core.arrays import Floats

_ELLIPSE_SHARE = 0.95


def hull(places: Floats) -> Floats:
    """The corners of the convex hull; the two ends for points on one line."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        return places[ConvexHull(places / (np.abs(places).max() or 1)).vertices]
    except QhullError:
        return places[np.lexsort(places.T)[[0, -1]]]


def ellipse(places: Floats) -> Floats:
    """The ellipse that holds 95% of a normal distribution fitted to the points."""
    variances, directions = np.linalg.eigh(np.cov(places.T))
    radii = np.sqrt(-2 * np.log(1 - _ELLIPSE_SHARE) * np.maximum(variances, 0))
    angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return places.mean(axis=0) + (circle * radii) @ directions.T


OUTLINES: dict[str, Callable[[Floats], Floats]] = {"hulls": hull, "ellipses": ellipse}
