"""Colours and shapes for categories and for numbers, legible on white and on near-black."""

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.looks import automatic_look, looks_of

# Lightness rises throughout, as in viridis, but stops short of both backgrounds.
_RAMP = np.array([(86, 66, 170), (44, 114, 168), (33, 160, 138), (112, 196, 84), (232, 200, 30)])

# From near (dark) to far (pale), in warm tones that leave blue to the selection.
_HEAT_STOPS = np.array(
    [(38, 12, 66), (128, 32, 108), (214, 78, 66), (250, 172, 70), (252, 246, 214)]
)
HEAT = np.column_stack(
    [np.interp(range(256), np.linspace(0, 255, len(_HEAT_STOPS)), part) for part in _HEAT_STOPS.T]
).astype(np.uint8)


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def class_colour(data: Dataset, code: int) -> str:
    """For a picture, where an object without a class need not be grey."""
    return looks_of(data.classes.names, data.looks)[code][0] if code >= 0 else category_colour(0)


def category_colour(code: int) -> str:
    return automatic_look(code)[0]


def category_shape(code: int) -> str:
    return automatic_look(code)[1]


def gradient_colour(fraction: float) -> str:
    stops = np.linspace(0, 1, len(_RAMP))
    return "#" + "".join(f"{round(np.interp(fraction, stops, part)):02x}" for part in _RAMP.T)
