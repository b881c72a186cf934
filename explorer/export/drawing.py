"""The layers of a chart, drawn by matplotlib."""

from typing import Any, assert_never

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform

from explorer.charts.chart import (
    LIGHT_ROLES,
    PAPER,
    Image,
    Labels,
    Layer,
    Letters,
    Lines,
    Mark,
    Outline,
    Points,
    Texts,
    Veil,
)
from explorer.charts.placement import place_labels
from explorer.charts.shapes import SHAPES
from explorer.core.arrays import Floats

# A printed figure is smaller than the screen's map, and its marks shrink with it.
_POINTS_PER_PIXEL = 0.58
_SIDES = {0: "left", 0.5: "center", 1: "right"}


def _closed(corners: Floats) -> Path:
    return Path(np.concatenate([corners, corners[:1]]), closed=True)


_PATHS = {name: _closed(corners) for name, corners in SHAPES.items()}


def _colour(colour: str | None, opacity: float = 1) -> tuple[float, float, float, float]:
    return to_rgba(LIGHT_ROLES.get(colour, colour), opacity) if colour else (0, 0, 0, 0)


def marker_style(mark: Mark) -> dict[str, Any]:
    """The settings of a line that shows only this mark."""
    return {
        "linestyle": "",
        "marker": _PATHS[mark.shape],
        # matplotlib scales a marker's path to half a unit from its centre.
        "markersize": mark.size * _POINTS_PER_PIXEL * 2 * np.abs(SHAPES[mark.shape]).max(),
        "markerfacecolor": _colour(mark.fill, mark.opacity),
        "markeredgecolor": _colour(mark.edge, mark.opacity),
        "markeredgewidth": mark.edge_width * _POINTS_PER_PIXEL if mark.edge else 0,
    }


def draw(axes: Axes, layer: Layer, depth: float) -> None:
    """Add a layer to axes whose size and limits are final, in a figure of 72 dpi."""
    match layer:
        case Points():
            _draw_points(axes, layer, depth)
        case Lines():
            colour = _colour(layer.colour, layer.opacity)
            width = layer.width * _POINTS_PER_PIXEL
            lines = LineCollection(list(layer.paths), colors=colour, linewidths=width, zorder=depth)
            axes.add_collection(lines, autolim=False)
        case Outline():
            fill, edge = _colour(layer.colour, layer.fill_opacity), _colour(layer.colour)
            width = layer.width * _POINTS_PER_PIXEL
            path = Path.make_compound_path(*map(_closed, (layer.corners, *layer.holes)))
            axes.add_artist(PathPatch(path, fc=fill, ec=edge, lw=width, zorder=depth))
        case Labels():
            _draw_labels(axes, layer)
        case Letters(places, texts, ink, centred):
            style: dict[str, Any] = {"family": "monospace", "size": 10 * _POINTS_PER_PIXEL}
            style |= {"ha": "center" if centred else "left", "va": "center", "color": _colour(ink)}
            for (x, y), text in zip(places.tolist(), texts, strict=True):
                axes.text(x, y, text, **style)
        case Texts(places, texts, ink, anchor, scale, bold):
            style = {"size": scale * rcParams["font.size"], "weight": "bold" if bold else "normal"}
            style |= {"ha": _SIDES[anchor], "va": "center_baseline", "color": _colour(ink)}
            for (x, y), text in zip(places.tolist(), texts, strict=True):
                axes.text(x, y, text, **style)
        case Image(pixels, bounds, palette):
            pixels = pixels if palette is None else palette[pixels]
            extent = (bounds.left, bounds.right, bounds.bottom, bounds.top)
            axes.imshow(
                pixels, "gray", vmin=0, vmax=255, extent=extent, aspect="auto", zorder=depth
            )
        case Veil():
            fill = _colour(PAPER, layer.opacity)
            veil = Rectangle((0, 0), 1, 1, transform=axes.transAxes, fc=fill, lw=0, zorder=depth)
            axes.add_artist(veil)
        case _:
            assert_never(layer)


def _draw_points(axes: Axes, points: Points, depth: float) -> None:
    """One collection for all marks keeps the points in their order."""
    if not len(points.places):
        return
    marks, which = points.marks, points.which
    collection = PathCollection(
        [_PATHS[marks[index].shape] for index in which],
        np.array([(mark.size * _POINTS_PER_PIXEL) ** 2 for mark in marks])[which],
        offsets=points.places,
        offset_transform=axes.transData,
        transform=IdentityTransform(),
        facecolors=np.array([_colour(mark.fill, mark.opacity) for mark in marks])[which],
        edgecolors=np.array([_colour(mark.edge, mark.opacity) for mark in marks])[which],
        linewidths=max(mark.edge_width if mark.edge else 0 for mark in marks) * _POINTS_PER_PIXEL,
        zorder=depth,
    )
    axes.add_collection(collection, autolim=False)


def _draw_labels(axes: Axes, labels: Labels) -> None:
    if not labels.texts:
        return
    backing = {"boxstyle": "round,pad=0.12", "fc": _colour(PAPER, 0.8), "lw": 0}
    texts = [
        axes.text(0, 0, text, ha="center", va="center", size=6.5, weight="bold", bbox=backing)
        for text in labels.texts
    ]
    sizes = np.array([text.get_window_extent().size for text in texts]) + 2
    anchors = axes.transData.transform(labels.places)
    clearance = labels.clearance * _POINTS_PER_PIXEL
    centres = place_labels(anchors, sizes, clearance, axes.bbox.get_points())
    for text, centre in zip(texts, centres, strict=True):
        if np.isnan(centre[0]):
            text.remove()
        else:
            text.set_position(tuple(axes.transData.inverted().transform(centre)))
