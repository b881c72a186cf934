"""Figures and objects' pictures as data URIs, in which no id or style can meet another's."""

import base64
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape

import numpy as np
import PIL.Image

from explorer.charts.plot import Plot
from explorer.core.arrays import Floats
from explorer.core.chart import LIGHT_ROLES, Bounds, Chart, Image, Layer, Letters, Lines, Outline
from explorer.core.progress import Progress
from explorer.export.figures import figure_bytes
from explorer.export.style import FigureStyle

PICTURE_WIDTH, _PICTURE_HEIGHT = 168, 48
_MOST_PIXELS = 2 * PICTURE_WIDTH
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def figure_address(plot: Plot, style: FigureStyle, raster: bool, progress: Progress) -> str:
    """A raster is smaller, and quicker to show and to print, where there are many points."""
    style = replace(style, dpi=220 if raster else 130, caption=False)
    if raster:
        return _address("image/png", figure_bytes(plot, style, "png", progress))
    return _svg_address(figure_bytes(plot, style, "svg", progress))


def picture_address(chart: Chart) -> str:
    """Written as SVG directly: matplotlib would take seconds for a few hundred pictures."""
    width, height = PICTURE_WIDTH, _PICTURE_HEIGHT
    bounds = chart.bounds.widened_to(width / height) if chart.equal_scale else chart.bounds
    if chart.equal_scale:
        shift = chart.bounds.left - bounds.left
        bounds = Bounds(bounds.left + shift, bounds.right + shift, bounds.bottom, bounds.top)
    shapes = "".join(shape for layer in chart.layers for shape in _shapes(layer, bounds))
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">{shapes}</svg>'
    return _svg_address(svg.encode(errors="replace"))


def _shapes(layer: Layer, view: Bounds) -> Iterator[str]:
    def pixels(places: Floats) -> list[list[float]]:
        spans = (view.right - view.left or 1, view.bottom - view.top or 1)
        scaled = (places - (view.left, view.top)) / spans * (PICTURE_WIDTH, _PICTURE_HEIGHT)
        return np.nan_to_num(scaled).round(1).tolist()

    def path(corners: Floats) -> str:
        return "M" + " ".join(f"{x:g} {y:g}" for x, y in pixels(corners))

    match layer:
        case Outline(corners, colour, opacity, width):
            ink = _ink(colour)
            yield (
                f'<path d="{path(corners)}Z" fill="{ink}" fill-opacity="{opacity}" '
                f'stroke="{ink}" stroke-width="{width}"/>'
            )
        case Lines(paths, colour, width, opacity):
            yield (
                f'<path d="{"".join(map(path, paths))}" fill="none" stroke="{_ink(colour)}" '
                f'stroke-width="{width}" opacity="{opacity}" stroke-linejoin="round"/>'
            )
        case Letters(places, texts, colour, centred):
            yield (
                f'<g font-family="monospace" font-size="10" fill="{_ink(colour)}" '
                f'text-anchor="{"middle" if centred else "start"}">'
            )
            for (x, y), text in zip(pixels(places), texts, strict=True):
                yield f'<text x="{x:g}" y="{y + 3.5:g}">{escape(text)}</text>'
            yield "</g>"
        case Image(cells, box, palette):
            (x, y), (right, bottom) = pixels(
                np.array([(box.left, box.top), (box.right, box.bottom)])
            )
            image = PIL.Image.fromarray(cells if palette is None else palette[cells])
            image = image.resize((min(image.width, _MOST_PIXELS), min(image.height, 96)))
            image.save(stream := io.BytesIO(), "png")
            yield (
                f'<image x="{x:g}" y="{y:g}" width="{right - x:g}" height="{bottom - y:g}" '
                'preserveAspectRatio="none" style="image-rendering:pixelated" '
                f'href="{_address("image/png", stream.getvalue())}"/>'
            )
        case _:
            raise TypeError(f"An object's picture cannot hold {type(layer).__name__}")


def _ink(colour: str) -> str:
    return escape(LIGHT_ROLES.get(colour, colour))


def _svg_address(svg: bytes) -> str:
    # One control character in a name would make a browser refuse the whole picture.
    return _address("image/svg+xml", _NOT_IN_XML.sub(b" ", svg))


def _address(media: str, content: bytes) -> str:
    return f"data:{media};base64,{base64.b64encode(content).decode()}"
