"""A chart's layers and its legend's swatches as matplotlib artists. Lengths are in points."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import PIL.Image
from matplotlib.artist import Artist, allow_rasterization
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform
from PIL.Image import Resampling

from explorer.charts.placement import LEADER_WIDTH, place_labels
from explorer.core.arrays import Floats
from explorer.core.chart import (
    LIGHT_ROLES,
    PAPER,
    SHAPES,
    Image,
    Labels,
    Layer,
    Letters,
    Lines,
    Outline,
    Points,
    Texts,
    Veil,
)
from explorer.core.progress import Progress, Step
from explorer.export.greys import MORE_SHAPES, ink_of
from explorer.export.lettering import Face
from explorer.export.style import POINTS_PER_MM, FigureStyle, pixel_size

MOST_VECTOR_POINTS = 20_000
# matplotlib holds the GIL while it draws, so each call draws little and the window stays alive.
_POINTS_AT_ONCE, _VERTICES_AT_ONCE, _LEAST_ROUNDS = 2000, 400, 16
_CHECKPOINTS = 50
_PIXELS_AT_ONCE, _CRISP_PIXELS = 1_000_000, 192
# In font sizes. The baseline lies below the middle of a line.
_LETTERS, _LABELS, _BASELINE = 0.8, 0.82, 0.34
_ALIGNMENTS: dict[float, Any] = {0: "left", 0.5: "center", 1: "right"}


def _closed(corners: Floats) -> Path:
    return Path(np.concatenate([corners, corners[:1]]), closed=True)


MARKERS = {name: _closed(corners) for name, corners in (SHAPES | MORE_SHAPES).items()}
MARKERS["circle"] = Path.circle(radius=0.5)


def _rgba(colour: str | None, opacity: float = 1) -> tuple[float, float, float, float]:
    return to_rgba(LIGHT_ROLES.get(colour, colour), opacity) if colour else (0, 0, 0, 0)


def _stroke(lines: Lines, pixel: float) -> dict[str, Any]:
    return {
        "color": _rgba(lines.colour, lines.opacity),
        "linewidth": lines.width * pixel,
        "linestyle": (0, lines.dashes) if lines.dashes else "solid",
    }


def _rgba_pixels(image: Image) -> PIL.Image.Image:
    picture = PIL.Image.fromarray(np.ascontiguousarray(image.pixels))
    if image.palette is not None:
        picture.putpalette(image.palette.tobytes())
    return picture.convert("RGBA")


def size_in_points(artist: Artist) -> Floats:
    """Return an artist's width and height."""
    return np.array(artist.get_window_extent().size) * 72 / artist.figure.dpi


def top_row(image: Image) -> Floats:
    """Return the colours of an image's first row, as red, green and blue from 0 to 1."""
    return np.asarray(_rgba_pixels(image))[0, :, :3] / 255


def legend_handles(layer: Layer, pixel: float) -> list[Artist]:
    """Make the swatch of a line or a marker, or a patch for each band of a strip."""
    match layer:
        case Lines():
            return [Line2D([], [], solid_capstyle="butt", **_stroke(layer, pixel))]
        case Points(marks=(mark,)):
            handle = Line2D([], [], linestyle="none", marker=MARKERS[mark.shape])
            # matplotlib scales a marker's path to a width of one.
            width = 2 * np.abs(MARKERS[mark.shape].vertices).max()
            handle.set_markersize(mark.size * pixel * width)
            handle.set_markerfacecolor(_rgba(mark.fill, mark.opacity))
            handle.set_markeredgecolor(_rgba(mark.edge, mark.opacity))
            handle.set_markeredgewidth(mark.edge_width * pixel if mark.edge else 0)
            return [handle]
        case Image():
            # Their edges close the seams between them.
            return [Rectangle((0, 0), 1, 1, color=band, lw=pixel) for band in top_row(layer)]
    raise TypeError(f"A legend cannot show {type(layer).__name__}")


class Drawing:
    """Adds layers to axes that have their final size and limits.

    The axes count in `units` of the chart's x and y. `pixel` is the length of one pixel of a
    mark's size or a line's width.
    """

    def __init__(self, axes: Axes, units: Floats, pixel: float, style: FigureStyle) -> None:
        self._axes, self._units, self._pixel, self._style = axes, units, pixel, style
        self._size = size_in_points(axes)
        # From the axes' lower left corner.
        self._in_points = Affine2D().scale(*(1 / self._size)) + axes.transAxes
        self._to_points = axes.transLimits + Affine2D().scale(*self._size)

    def add(self, layers: Sequence[Layer], adding: Progress, rendering: Progress) -> None:
        """Add the layers in order. `rendering` is called later, while the figure is rendered."""
        for done, layer in enumerate(layers):
            step = Step(done / len(layers), "Drawing the figure")
            adding(step)
            report = partial(rendering, step)
            # A page of cards has hundreds of small layers, and every artist takes time.
            checkpoints = [] if done % (1 + len(layers) // _CHECKPOINTS) else [_Checkpoint(report)]
            for artist in (*checkpoints, *self._artists(layer, report)):
                is_text = isinstance(artist, Text)
                artist.set_zorder(3 if is_text else 1)
                artist.set_clip_on(not is_text)
                artist.set_in_layout(False)
                self._axes.add_artist(artist)

    def _artists(self, layer: Layer, report: Callable[[], None]) -> Iterator[Artist]:
        size = self._style.font_size
        match layer:
            case Points():
                yield self._points(layer, report)
            case Lines():
                yield from self._lines(layer, layer.paths / self._units)
            case Outline(corners, colour, opacity, width, holes):
                rings = (_closed(ring / self._units) for ring in (corners, *holes))
                yield PathPatch(
                    Path.make_compound_path(*rings),
                    facecolor=_rgba(colour, opacity),
                    edgecolor=_rgba(colour),
                    linewidth=width * self._pixel,
                    joinstyle="round",
                )
            case Image():
                yield Picture(layer, self._units, self._style.dpi)
            case Veil(opacity):
                paper = _rgba(PAPER, opacity)
                yield Rectangle((0, 0), 1, 1, fc=paper, lw=0, transform=self._axes.transAxes)
            case Letters():
                yield from self._texts(layer, Face(_LETTERS * size, mono=True), 0.5 * layer.centred)
            case Texts():
                yield from self._texts(layer, Face(layer.scale * size, layer.bold), layer.anchor)
            case Labels() if layer.texts:
                yield from self._labels(layer, Face(_LABELS * size, bold=True))

    def _on_axes(self, places: Floats) -> Floats:
        return self._to_points.transform(places / self._units)

    def _points(self, points: Points, report: Callable[[], None]) -> Artist:
        places = self._on_axes(points.places)
        reach = self._pixel * max((mark.size for mark in points.marks), default=0)
        seen = ((places >= -reach) & (places <= self._size + reach)).all(axis=1)
        visible = Points(points.places[seen] / self._units, points.marks, points.which[seen])
        markers = Markers(visible, self._pixel, report)
        if seen.sum() > MOST_VECTOR_POINTS:
            # An image of too many pixels is refused in a drawing too.
            width, height = size_in_points(self._axes.figure.figure) / POINTS_PER_MM
            pixel_size(width, height, self._style.dpi)
            markers.set_rasterized(True)
        return markers

    def _lines(self, lines: Lines, paths: Floats) -> Iterator[Artist]:
        if not paths.size:
            return
        codes = np.full(paths.shape[:2], Path.LINETO)
        codes[:, 0] = Path.MOVETO
        step = max(1, _VERTICES_AT_ONCE // paths.shape[1])
        for at in range(0, len(paths), step):
            path = Path(paths[at : at + step].reshape(-1, 2), codes[at : at + step].ravel())
            yield PathPatch(path, fill=False, joinstyle="round", **_stroke(lines, self._pixel))

    def _text(self, text: str, x: float, y: float, face: Face, anchor: float, colour: str) -> Text:
        line = _TextLine(x, y - _BASELINE * face.size, text, face, anchor, colour)
        line.set_transform(self._in_points)
        return line

    def _texts(self, layer: Texts | Letters, face: Face, anchor: float) -> Iterator[Artist]:
        width, height = self._size
        span = np.ptp(self._axes.get_xlim()) * self._units[0]
        room = width * min(1, layer.room / span if layer.room else math.inf)
        for (x, y), whole in zip(self._on_axes(layer.places).tolist(), layer.texts, strict=True):
            inside = -1e-6 <= x <= width + 1e-6 and 0 <= y <= height
            if inside and (text := face.fitted(whole, room)):
                length = face.width(text)
                x = min(max(x, anchor * length), width - (1 - anchor) * length)
                yield self._text(text, x, y, face, anchor, layer.colour)

    def _labels(self, labels: Labels, face: Face) -> Iterator[Artist]:
        texts = [face.fitted(text, 0.6 * self._size[0]) for text in labels.texts]
        faces = [Face(face.size, at not in labels.light) for at in range(len(texts))]
        widths = [own.width(text) for own, text in zip(faces, texts, strict=True)]
        sizes = np.array([(width, face.size) for width in widths]) + 0.25 * face.size
        area, clearance = np.array([(0, 0), self._size]), labels.clearance * self._pixel
        # With y downwards, as on the screen, a label takes the spot that it has in the window.
        flip = Affine2D().scale(1, -1).translate(0, self._size[1]).transform
        centres, leaders = place_labels(
            flip(self._on_axes(labels.places)), sizes, clearance, area, labels.firm
        )
        ink, paths = ink_of(self._style), flip(leaders.reshape(-1, 2)).reshape(-1, 2, 2)
        for line in self._lines(Lines(paths, ink, LEADER_WIDTH), paths):
            line.set_transform(self._in_points)
            yield line
        for text, own, (x, y) in zip(texts, faces, flip(centres).tolist(), strict=True):
            if not math.isnan(x):
                label = self._text(text, x, y, own, 0.5, ink)
                label.set_bbox({"fc": _rgba(PAPER, 0.75), "lw": 0, "pad": 0.06 * face.size})
                yield label


class _TextLine(Text):
    """A level line of text whose width is known, which spares matplotlib's slow measuring."""

    def __init__(
        self, x: float, y: float, text: str, face: Face, anchor: float, colour: str
    ) -> None:
        super().__init__(
            x,
            y,
            text,
            color=_rgba(colour),
            fontproperties=face.font(text),
            horizontalalignment=_ALIGNMENTS[anchor],
        )
        self._lead = anchor * face.width(text)

    def draw(self, renderer: RendererBase) -> None:
        if self.get_bbox_patch():
            super().draw(renderer)
            return
        x, y = self.get_transform().transform(self.get_position())
        x -= self._lead * self.figure.dpi / 72
        if renderer.flipy():
            y = renderer.get_canvas_width_height()[1] - y
        pen = renderer.new_gc()
        pen.set_foreground(self.get_color(), isRGBA=True)
        renderer.draw_text(pen, x, y, self.get_text(), self.get_fontproperties(), 0, mtext=self)
        pen.restore()


class _Checkpoint(Artist):
    """Reports progress when its turn comes, so that rendering can be cancelled."""

    def __init__(self, report: Callable[[], None]) -> None:
        super().__init__()
        self._report = report

    def draw(self, renderer: RendererBase) -> None:
        self._report()


class Picture(Artist):
    """An image layer. matplotlib's `AxesImage` would take five times the memory at a high dpi."""

    def __init__(self, image: Image, units: Floats, dpi: float) -> None:
        super().__init__()
        self.image, self._dpi, b = image, dpi, image.bounds
        self._corners = np.array([(b.left, b.bottom), (b.right, b.top)]) / units

    @allow_rasterization
    def draw(self, renderer: RendererBase) -> None:
        vector, corners = (
            renderer.option_scale_image(),
            self.get_transform().transform(self._corners),
        )
        box = Bbox(corners if vector else np.rint(corners))
        own, size = np.array(self.image.pixels.shape[1::-1]), np.array(box.size)
        if size.min() <= 0:
            return
        if vector:
            # Viewers blur an image of few pixels, and a photograph needs no more than the dpi.
            printed = np.ceil(size * self._dpi / 72)
            size = own * np.maximum(1, np.minimum(_CRISP_PIXELS, printed) // own)
            size = size if self.image.palette is not None else np.minimum(size, printed)
        how = Resampling.BOX if (size < own).any() else Resampling.NEAREST
        picture = _rgba_pixels(self.image).resize((int(size[0]), int(size[1])), how)
        pen = renderer.new_gc()
        pen.set_clip_rectangle(self.get_clip_box())
        if vector:
            stretch = Affine2D().scale(*box.size)
            renderer.draw_image(pen, box.x0, box.y0, np.array(picture)[::-1], stretch)
        else:
            rows = math.ceil(_PIXELS_AT_ONCE / picture.width)
            for top in range(0, picture.height, rows):
                bottom = min(top + rows, picture.height)
                band = np.array(picture.crop((0, top, picture.width, bottom)))[::-1]
                renderer.draw_image(pen, int(box.x0), int(box.y1) - bottom, band)
        pen.restore()


class Markers(Artist):
    """Points of many marks, drawn in rounds of mark after mark so that no class buries another.

    A scatter plot with a path for each point is many times slower, and its files are larger.
    """

    def __init__(self, points: Points, pixel: float, report: Callable[[], None]) -> None:
        super().__init__()
        self.points, self.pixel, self._report = points, pixel, report

    @allow_rasterization
    def draw(self, renderer: RendererBase) -> None:
        places, marks = self.get_transform().transform(self.points.places), self.points.marks
        step = min(_POINTS_AT_ONCE, max(len(places) // _LEAST_ROUNDS, 4 * len(marks), 1))
        for start in range(0, len(places), step):
            self._report()
            some, which = places[start : start + step], self.points.which[start : start + step]
            for index in np.unique(which).tolist():
                mark, pen = marks[index], renderer.new_gc()
                pen.set_foreground(_rgba(mark.edge or PAPER, mark.opacity), isRGBA=True)
                pen.set_linewidth(mark.edge_width * self.pixel if mark.edge else 0)
                pen.set_snap(False)
                pen.set_clip_rectangle(self.get_clip_box())
                size = Affine2D().scale(mark.size * self.pixel * self.figure.dpi / 72)
                fill = _rgba(mark.fill, mark.opacity) if mark.fill else None
                at = Path(some[which == index])
                renderer.draw_markers(pen, MARKERS[mark.shape], size, at, IdentityTransform(), fill)
                pen.restore()
