"""Colours and markers for classes and for numbers, legible on white and on near-black."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from explorer.core.errors import InputError

MARKERS = ("circle", "square", "triangle", "diamond", "wedge", "plus", "star")
# Six of Okabe and Ito's colours for colour-blind readers, then five that lean on the shapes.
_COLOURS = (
    *("#1f7fc4", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"),
    *("#7d5bd6", "#a3a629", "#b8336a", "#96684a", "#3cc9b4"),
)
DISTINCT_STYLES = len(_COLOURS) * len(MARKERS)
"""The two counts share no factor, so this many categories differ in colour or shape."""

# Lightness rises throughout, as in viridis, but stops short of both backgrounds.
_RAMP = np.array([(86, 66, 170), (44, 114, 168), (33, 160, 138), (112, 196, 84), (232, 200, 30)])

# From near (dark) to far (pale), in warm tones that leave blue to the selection.
_HEAT_STOPS = np.array(
    [(38, 12, 66), (128, 32, 108), (214, 78, 66), (250, 172, 70), (252, 246, 214)]
)
HEAT = np.column_stack(
    [np.interp(range(256), np.linspace(0, 255, len(_HEAT_STOPS)), part) for part in _HEAT_STOPS.T]
).astype(np.uint8)


@dataclass(frozen=True)
class ClassStyle:
    """The user's choice of how a class looks. What is None stays automatic."""

    colour: str | None = None
    marker: str | None = None

    def __post_init__(self) -> None:
        if self.colour is not None and not re.fullmatch("#[0-9a-fA-F]{6}", str(self.colour)):
            raise InputError(
                f"The colour is {self.colour!r}. Write it as #rrggbb, such as #1f7fc4."
            )
        if self.marker not in (None, *MARKERS):
            raise InputError(f"The marker is {self.marker!r}. Choose from {', '.join(MARKERS)}.")


_AUTOMATIC = ClassStyle()


def automatic_style(code: int) -> tuple[str, str]:
    return _COLOURS[code % len(_COLOURS)], MARKERS[code % len(MARKERS)]


def class_styles_of(
    names: Sequence[str], chosen: Mapping[str, ClassStyle]
) -> list[tuple[str, str]]:
    """Return each category's colour and marker. An automatic style gives way to a chosen one."""
    taken = {
        (class_style.colour, class_style.marker)
        for name, class_style in chosen.items()
        if name in names
    }
    used = set(range(len(names))) - {names.index(name) for name in chosen if name in names}
    spare = (code for code in count() if code not in used and automatic_style(code) not in taken)
    class_styles = []
    for code, name in enumerate(names):
        own, automatic = chosen.get(name, _AUTOMATIC), automatic_style(code)
        if own is _AUTOMATIC and automatic in taken and len(taken) < DISTINCT_STYLES:
            automatic = automatic_style(next(spare))
        class_styles.append((own.colour or automatic[0], own.marker or automatic[1]))
    return class_styles


def category_colour(code: int) -> str:
    return automatic_style(code)[0]


def distinct_colour(code: int) -> str:
    """For a category without a shape. Later rounds of the palette are paler or darker."""
    round_, colour = code // len(_COLOURS), np.array(rgb(category_colour(code)))
    mixed = colour + (255 * (round_ % 2) - colour) * (0.55 / ((round_ + 1) // 2) if round_ else 0)
    return "#" + "".join(f"{round(part):02x}" for part in mixed)


def category_shape(code: int) -> str:
    return automatic_style(code)[1]


def gradient_colour(fraction: float) -> str:
    stops = np.linspace(0, 1, len(_RAMP))
    return "#" + "".join(f"{round(np.interp(fraction, stops, part)):02x}" for part in _RAMP.T)


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))
