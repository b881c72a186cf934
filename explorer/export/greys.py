"""A chart for printing in grey: tones, shapes and dashes take over what the colours said."""

from dataclasses import replace
from itertools import cycle, product

import numpy as np
from numpy.typing import NDArray

from explorer.core.chart import (
    INK,
    LIGHT_ROLES,
    PAPER,
    SHAPES,
    ColourScale,
    Image,
    Layer,
    LegendSection,
    Letters,
    Lines,
    Mark,
    Outline,
    Points,
    Texts,
)
from explorer.core.palette import MARKERS, rgb
from explorer.export.style import FigureStyle

_HOLLOW = "#fefefe"
_DARK, _LIGHT, _MIDDLE, _PALE = "#262626", "#ababab", "#6c6c6c", "#d2d2d2"
_UNDER_EDGES = ("#7a7a7a", "#c4c4c4", "#555555", "#9f9f9f")
_PALEST_LINE = "#969696"
_PROTOTYPE = 13
"""The least size of a prototype's mark."""
_DASHES = ((), (4.0, 2.0), (1.0, 1.5), (5.0, 1.5, 1.0, 1.5))
_LUMINANCE = np.array([0.299, 0.587, 0.114], np.float32)
_HOURGLASS = np.array([(-1, 1), (1, 1), (0.2, 0), (1, -1), (-1, -1), (-0.2, 0)]) * 0.5
_BAR = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (0.22, 0.62)
_PRONGS = np.array([(0.62, -17), (0.62, 17), (0.21, 60)] * 3)
_TURNS = np.radians(_PRONGS[:, 1] + np.repeat([0, 120, 240], 3))

MORE_SHAPES = {
    "left": SHAPES["wedge"][:, ::-1],
    "right": SHAPES["triangle"][:, ::-1],
    "hourglass": _HOURGLASS,
    "bow tie": _HOURGLASS[:, ::-1],
    "pillar": _BAR,
    "prongs": np.column_stack([np.sin(_TURNS), -np.cos(_TURNS)]) * _PRONGS[:, :1],
    "slash": _BAR @ np.array([(1, -1), (1, 1)]) / np.sqrt(2),
}
_SHAPES = (*MARKERS, *MORE_SHAPES)
# Plain strips come first, then those of two greys.
_STRIPES = sorted(product((35, 215, 125), repeat=3), key=lambda greys: len(set(greys)))
_STRIPES += [greys for greys in product((35, 215, 125, 255), repeat=3) if greys.count(255) == 1]


def ink_of(style: FigureStyle) -> str:
    """Return the colour of a figure's axes and text."""
    return _grey(INK) if style.greyscale else LIGHT_ROLES[INK]


_STRETCH = (80, 195), (15, 215)


def _grey(colour: str, stretched: bool = False) -> str:
    level = float(rgb(LIGHT_ROLES.get(colour, colour)) @ _LUMINANCE)
    if stretched and colour not in LIGHT_ROLES:
        level = float(np.interp(level, *_STRETCH))
    return "#" + f"{round(level):02x}" * 3


class Greys:
    """Turns a chart's layers and its legend's swatches grey, each colour always the same way."""

    def __init__(self, legend: tuple[LegendSection, ...], scale: ColourScale | None = None) -> None:
        self._scale = scale
        self._tones: dict[str, str] = {}
        self._dashes: dict[str, tuple[float, ...]] = {}
        self._styles: dict[tuple[str, str], tuple[str, str]] = {}
        strips = (entry.bands for section in legend for entry in section.entries if entry.bands)
        self._stripes = {
            bytes.fromhex("".join(bands).replace("#", "")): greys
            for bands, greys in zip(strips, cycle(_STRIPES), strict=False)
        }
        marks = [e.mark for section in legend for e in section.entries if e.count != 0]
        # Where hollow marks already mean something, such as outliers, no class may be hollow.
        taken = any(m.fill is None and m.shape == "circle" for m in marks)
        tones = (_DARK, _LIGHT, _MIDDLE, _PALE) if taken else (_DARK, _LIGHT, _HOLLOW, _MIDDLE)
        if any(m.fill and m.edge == INK and m.size < _PROTOTYPE for m in marks):
            # A dark edge means something too, and would not show on black.
            tones = _UNDER_EDGES
        for section in legend:
            own = [e for e in section.entries if (e.mark.fill or "").startswith("#")]
            styles = [(entry.mark.fill or "", entry.mark.shape) for entry in own]
            colours = list(dict.fromkeys(colour for colour, _ in styles))
            shapes = {shape for _, shape in styles}
            if not section.title:
                self._tones |= dict(zip(colours, (_DARK, _MIDDLE) * len(colours), strict=False))
                inked = {e.mark.shape for e in section.entries if e.mark.fill == INK}
                self._styles |= {(c, s): (_HOLLOW, s) for c, s in styles if s in inked - {"dash"}}
                dashes = _DASHES["dash" in inked :] * len(colours)
                self._dashes |= dict(zip(colours, dashes, strict=False))
            elif len(shapes) > 1:
                self._give_styles(styles, colours, tones)
            elif any(entry.key for entry in own):
                # Shapes say something else here, or nothing: only the tones are left.
                levels = np.linspace(30, 205, len(colours)).astype(int).tolist()
                evens = ["#" + f"{level:02x}" * 3 for level in levels]
                self._tones |= dict(zip(colours, evens, strict=True))

    def _give_styles(
        self, styles: list[tuple[str, str]], colours: list[str], tones: tuple[str, ...]
    ) -> None:
        """Give each colour a tone, and within a tone each class a shape, its own if free."""
        for place, colour in enumerate(colours):
            self._tones[colour] = tones[place % len(tones)]
            self._dashes[colour] = _DASHES[place % len(tones)]
        used: set[tuple[str, str]] = set()
        for colour, shape in dict.fromkeys(styles):
            tone = self._tones[colour]
            options = product((tone, *tones), (shape, *_SHAPES))
            style = next((style for style in options if style not in used), (tone, shape))
            self._styles[colour, shape] = style
            used.add(style)

    def layers(self, layer: Layer) -> list[Layer]:
        """Return the grey layers that replace one in colour."""
        match layer:
            case Points():
                grey = replace(layer, marks=tuple(map(self._mark, layer.marks)))
                if not all(mark.edge == INK and mark.size >= _PROTOTYPE for mark in layer.marks):
                    return [grey]
                # A rim of paper lifts a prototype off the objects of its own tone.
                rims = tuple(replace(m, edge=PAPER, edge_width=5.5) for m in grey.marks)
                return [replace(layer, marks=rims), grey]
            case Lines():
                dashes = self._dashes.get(layer.colour, ()) if layer.opacity == 1 else ()
                return [replace(layer, colour=self._stroke(layer.colour), dashes=dashes)]
            case Outline():
                tone = self._tones.get(layer.colour, _HOLLOW)
                if tone != _HOLLOW and not layer.width and layer.fill_opacity == 1:
                    return [replace(layer, colour=tone)]
                plain = replace(layer, colour=self._stroke(layer.colour))
                dashes = self._dashes.get(layer.colour, ())
                if not (dashes and layer.width):
                    return [plain]
                rings = (np.vstack([ring, ring[:1]]) for ring in (layer.corners, *layer.holes))
                edges = (Lines(r[None], plain.colour, layer.width, dashes=dashes) for r in rings)
                return [replace(plain, width=0), *edges]
            case Image(pixels, bounds, palette):
                if palette is not None:
                    return [Image(pixels, bounds, self._levels(palette)[:, None].repeat(3, 1))]
                return [layer if pixels.ndim == 2 else Image(self._picture(pixels), bounds)]
            case Texts() | Letters():
                return [replace(layer, colour=_grey(layer.colour))]
        return [layer]

    def _levels(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return np.rint((pixels * _LUMINANCE).sum(axis=-1)).astype(np.uint8)

    def _picture(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Turn an image grey. A strip of the legend's bands takes their stripes."""
        if self._scale and np.array_equal(pixels[0], self._scale.palette):
            # The colour bar of some points must have the same greys as they.
            return np.interp(self._levels(pixels), *_STRETCH).round().astype(np.uint8)
        for side in (0, 1) if self._stripes else ():
            stripes = [self._stripes.get(bands.tobytes()) for bands in pixels.swapaxes(0, side)]
            if all(stripes):
                return np.array(stripes, np.uint8).swapaxes(0, side)
        return self._levels(pixels)

    def _stroke(self, colour: str) -> str:
        tone = self._tones.get(colour) or _grey(colour)
        return _DARK if tone == _HOLLOW else min(tone, _PALEST_LINE)

    def _mark(self, mark: Mark) -> Mark:
        colour = mark.fill or mark.edge or INK
        other = self._tones.get(colour) or _grey(colour, stretched=True)
        tone, shape = self._styles.get((colour, mark.shape), (other, mark.shape))
        edge, edge_width = mark.edge and _grey(mark.edge), mark.edge_width
        if mark.fill is None:
            edge = tone
        elif tone == _HOLLOW and edge is None:
            edge, edge_width = _DARK, 0.9
        # Through one another, two pale marks would look like a dark one.
        opacity = (
            1 if colour in self._tones and shape != "dash" and mark.opacity >= 0.5 else mark.opacity
        )
        return Mark(mark.fill and tone, shape, mark.size, opacity, edge, edge_width)
