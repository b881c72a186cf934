"""A page drawn on one of matplotlib's renderers, in many short calls that let other threads run."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform
from numpy.typing import NDArray

from explorer.charts.shapes import SHAPES
from explorer.core.arrays import Floats
from explorer.core.chart import LIGHT_ROLES, PAPER, Image, Lines, Mark, Outline, Points, Veil
from explorer.core.progress import Progress, Step
from explorer.export.greys import MORE_SHAPES
from explorer.export.page import Box, Page, Panel, Word
from explorer.export.style import POINTS_PER_MM, pixel_size

MOST_VECTOR_POINTS = 20_000
_POINTS_AT_ONCE, _VERTICES_AT_ONCE, _LEAST_ROUNDS = 2000, 400, 16
_CRISP_PIXELS = 192
_BASELINE = 0.34
"""Below the middle of a line, in font sizes."""
_SIDES = {0: "left", 0.5: "center", 1: "right"}
_SAME = IdentityTransform()


def _closed(corners: Floats) -> Path:
    return Path(np.concatenate([corners, corners[:1]]), closed=True)


_PATHS = {name: _closed(corners) for name, corners in (SHAPES | MORE_SHAPES).items()}
_PATHS["circle"] = Path.circle(radius=0.5)


def _colour(colour: str, opacity: float = 1) -> tuple[float, float, float, float]:
    return to_rgba(LIGHT_ROLES.get(colour, colour), opacity)


class Drawing:
    """`dpi` is that of an Agg renderer; for the others, that of a layer with too many points."""

    def __init__(self, renderer: RendererBase, page: Page, dpi: float, progress: Progress) -> None:
        self._renderer, self._page, self._dpi, self._progress = renderer, page, dpi, progress
        self._raster = isinstance(renderer, RendererAgg)
        self._scale = dpi / 72 if self._raster else 1.0
        self._height = renderer.get_canvas_width_height()[1] if self._raster else page.height
        self._clip: Bbox | None = None
        self._done = 0.0

    def draw(self, on_white: bool) -> None:
        page = self._page
        if on_white:
            self._fill(Box(-8, -8, page.width + 16, page.height + 16), 1)
        steps = sum(len(panel.layers) for panel in page.panels) + len(page.words)
        for panel in page.panels:
            self._clip = self._bbox(panel.area) if panel.clipped else None
            for layer in panel.layers:
                self._advance(1 / steps)
                match layer:
                    case Points():
                        self._points(layer, panel)
                    case Lines():
                        self._lines(layer, panel)
                    case Outline():
                        self._outline(layer, panel)
                    case Image():
                        self._image(layer, panel)
                    case Veil():
                        self._fill(panel.area, layer.opacity)
        self._clip = None
        for word in page.words:
            if word.backed:
                x, y, width, height = word.box
                rim = 0.1 * word.face.size
                self._fill(Box(x - rim, y, width + 2 * rim, height), 0.75)
        for word in page.words:
            self._advance(1 / steps)
            if word.text:
                self._word(word)

    def _advance(self, share: float = 0) -> None:
        self._done += share
        self._progress(Step(min(self._done, 1), "Drawing the figure"))

    def _device(self, places: Floats) -> Floats:
        return places * (self._scale, -self._scale) + (0, self._height)

    def _bbox(self, box: Box) -> Bbox:
        return Bbox(self._device(np.array([(box.x, box.bottom), (box.right, box.y)])))

    @contextmanager
    def _pen(
        self, colour: str | None = None, width: float = 0, opacity: float = 1
    ) -> Iterator[GraphicsContextBase]:
        pen = self._renderer.new_gc()
        pen.set_foreground(_colour(colour or PAPER, opacity), isRGBA=True)
        pen.set_linewidth(width if colour else 0)
        pen.set_snap(False)
        pen.set_clip_rectangle(self._clip)
        yield pen
        pen.restore()

    def _fill(self, box: Box, opacity: float) -> None:
        corners = self._bbox(box).corners()[[0, 1, 3, 2]]
        with self._pen() as pen:
            self._renderer.draw_path(pen, _closed(corners), _SAME, _colour(PAPER, opacity))

    def _points(self, points: Points, panel: Panel) -> None:
        places, area = panel.to_page(points.places), panel.area
        which = points.which
        if panel.clipped:
            reach = panel.pixel * max((mark.size for mark in points.marks), default=0)
            low, high = (area.x - reach, area.y - reach), (area.right + reach, area.bottom + reach)
            inside = ((places >= low) & (places <= high)).all(axis=1)
            places, which = places[inside], which[inside]
        if len(places) > MOST_VECTOR_POINTS and not self._raster:
            self._rasterised(points, panel)
            return
        places = self._device(places)
        # Each round draws mark after mark, so no class buries another, and a file stays small.
        step = min(_POINTS_AT_ONCE, max(len(places) // _LEAST_ROUNDS, 4 * len(points.marks), 1))
        for start in range(0, len(places), step):
            self._advance()
            some, kinds = places[start : start + step], which[start : start + step]
            for kind in np.unique(kinds).tolist():
                self._stamp(points.marks[kind], some[kinds == kind], panel.pixel)

    def _stamp(self, mark: Mark, places: Floats, pixel: float) -> None:
        size = Affine2D().scale(mark.size * pixel * self._scale)
        fill = _colour(mark.fill, mark.opacity) if mark.fill else None
        with self._pen(mark.edge, mark.edge_width * pixel, mark.opacity) as pen:
            self._renderer.draw_markers(pen, _PATHS[mark.shape], size, Path(places), _SAME, fill)

    def _rasterised(self, points: Points, panel: Panel) -> None:
        area = panel.area
        size = pixel_size(area.width / POINTS_PER_MM, area.height / POINTS_PER_MM, self._dpi)
        canvas, own = RendererAgg(*size, self._dpi), Box(0, 0, *(np.array(size) * 72 / self._dpi))
        page = Page(own.width, own.height, (Panel((points,), panel.view, own, panel.pixel, True),))
        Drawing(canvas, page, self._dpi, lambda step: self._advance()).draw(on_white=False)
        self._embed(np.asarray(canvas.buffer_rgba()), self._bbox(area))

    def _lines(self, lines: Lines, panel: Panel) -> None:
        if not lines.paths.size:
            return
        paths, width = self._device(panel.to_page(lines.paths)), lines.width * panel.pixel
        codes = np.full(paths.shape[:2], Path.LINETO)
        codes[:, 0] = Path.MOVETO
        step = max(1, _VERTICES_AT_ONCE // paths.shape[1])
        with self._pen(lines.colour, width, lines.opacity) as pen:
            if lines.dashes:
                pen.set_dashes(0, [length * width for length in lines.dashes])
            for at in range(0, len(paths), step):
                path = Path(paths[at : at + step].reshape(-1, 2), codes[at : at + step].ravel())
                self._renderer.draw_path(pen, path, _SAME)

    def _outline(self, outline: Outline, panel: Panel) -> None:
        rings = (self._device(panel.to_page(ring)) for ring in (outline.corners, *outline.holes))
        path = Path.make_compound_path(*map(_closed, rings))
        fill = _colour(outline.colour, outline.fill_opacity)
        with self._pen(outline.colour, outline.width * panel.pixel) as pen:
            self._renderer.draw_path(pen, path, _SAME, fill)

    def _image(self, image: Image, panel: Panel) -> None:
        from PIL.Image import Resampling, fromarray

        b = image.bounds
        box = Bbox(self._device(panel.to_page(np.array([(b.left, b.bottom), (b.right, b.top)]))))
        box = Bbox(np.rint(box.get_points())) if self._raster else box
        own, size = np.array(image.pixels.shape[1::-1]), np.array(box.size)
        if size.min() <= 0:
            return
        if not self._raster:
            # Viewers blur an image of few pixels, and a photograph needs no more than the dpi.
            printed = np.ceil(size * self._dpi / 72)
            size = own * np.maximum(1, np.minimum(_CRISP_PIXELS, printed) // own)
            size = size if image.palette is not None else np.minimum(size, printed)
        picture = fromarray(np.ascontiguousarray(image.pixels))
        if image.palette is not None:
            picture.putpalette(image.palette.tobytes())
        how = Resampling.BOX if (size < own).any() else Resampling.NEAREST
        picture = picture.convert("RGBA").resize((int(size[0]), int(size[1])), how)
        if not self._raster:
            self._embed(np.asarray(picture), box)
            return
        rows = math.ceil(1e6 / picture.width)
        with self._pen() as pen:
            for top in range(0, picture.height, rows):
                self._advance()
                bottom = min(top + rows, picture.height)
                band = np.array(picture.crop((0, top, picture.width, bottom)))[::-1]
                self._renderer.draw_image(pen, int(box.x0), int(box.y1) - bottom, band)

    def _embed(self, pixels: NDArray[np.uint8], box: Bbox) -> None:
        with self._pen() as pen:
            stretch = Affine2D().scale(*box.size)
            self._renderer.draw_image(pen, box.x0, box.y0, pixels[::-1].copy(), stretch)

    def _word(self, word: Word) -> None:
        drop, length = _BASELINE * word.face.size, word.face.width(word.text)
        if word.upright:
            places = [(word.x + drop, word.y), (word.x + drop, word.y + length / 2)]
        else:
            places = [(word.x, word.y + drop), (word.x - word.anchor * length, word.y + drop)]
        anchor, (x, y) = self._device(np.array(places)).tolist()
        font, angle, text = word.face.font(word.text), 90 * word.upright, None
        if self._renderer.flipy():
            y = self._height - y
        if word.anchor and not self._raster:
            # With it, an SVG keeps the alignment when someone edits the text or changes the font.
            settings: dict[str, Any] = {"ha": _SIDES[word.anchor], "rotation_mode": "anchor"}
            text = Text(
                anchor[0], anchor[1], word.text, transform=_SAME, rotation=angle, **settings
            )
        with self._pen(word.colour, 1) as pen:
            self._renderer.draw_text(pen, x, y, word.text, font, angle, False, text)
