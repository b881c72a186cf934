"""Marker shapes as polygons of about equal visual weight, one unit across, y upwards."""

import numpy as np

from explorer.core.arrays import Floats


def _ring(radii: list[float], turn_degrees: float = 0) -> Floats:
    angles = np.radians(turn_degrees) + np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return np.column_stack([np.sin(angles), np.cos(angles)]) * np.array(radii)[:, None]


def _cross(arm: float, half_width: float, turn_degrees: float) -> Floats:
    tip = np.array([-half_width + arm * 1j, half_width + arm * 1j, half_width + half_width * 1j])
    corners = np.concatenate([tip * (-1j) ** quarter for quarter in range(4)])
    corners *= np.exp(1j * np.radians(turn_degrees))
    return np.column_stack([corners.real, corners.imag])


SHAPES: dict[str, Floats] = {
    "circle": _ring([0.5] * 24),
    "square": _ring([0.62] * 4, 45),
    "triangle": _ring([0.68] * 3),
    "diamond": _ring([0.62] * 4),
    "wedge": _ring([0.68] * 3, 180),
    "plus": _cross(0.58, 0.2, 0),
    "star": _ring([0.72, 0.34] * 5),
    "pointer": np.array([(0.7, 0), (-0.5, 0.6), (-0.15, 0), (-0.5, -0.6)]),
    "dash": np.array([(-0.6, -0.1), (0.6, -0.1), (0.6, 0.1), (-0.6, 0.1)]),
    "x": _cross(0.62, 0.09, 45),
}
