"""Colours and shapes for categories and for numbers, legible on white and on near-black."""

import numpy as np

# Six of Okabe and Ito's colours for colour-blind readers, then five that lean on the shapes.
_COLOURS = (
    *("#1f7fc4", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"),
    *("#7d5bd6", "#a3a629", "#b8336a", "#96684a", "#3cc9b4"),
)
_SHAPES = ("circle", "square", "triangle", "diamond", "wedge", "plus", "star")

DISTINCT_LOOKS = len(_COLOURS) * len(_SHAPES)
"""The two counts share no factor, so this many categories differ in colour or shape."""

# Lightness rises throughout, as in viridis, but stops short of both backgrounds.
_RAMP = np.array([(86, 66, 170), (44, 114, 168), (33, 160, 138), (112, 196, 84), (232, 200, 30)])


def category_colour(code: int) -> str:
    return _COLOURS[code % len(_COLOURS)]


def category_shape(code: int) -> str:
    return _SHAPES[code % len(_SHAPES)]


def gradient_colour(fraction: float) -> str:
    stops = np.linspace(0, 1, len(_RAMP))
    return "#" + "".join(f"{round(np.interp(fraction, stops, part)):02x}" for part in _RAMP.T)
