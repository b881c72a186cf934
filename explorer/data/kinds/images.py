"""Images, held as the shades 0 to 255 whatever type their pixels had."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, spaced
from explorer.core.chart import (
    Bounds,
    Chart,
    Image,
)
from explorer.core.errors import InputError
from explorer.data.kinds.kind import (
    VALUE_MEASURES,
    Kind,
    Painter,
    Preview,
    Style,
)
from explorer.data.notes import Fact, Note, find_fact
from explorer.data.objects import Objects, learnt
from explorer.data.pretrained import FOR_IMAGES, has_extra

Shades = NDArray[np.uint8]
Span = tuple[float, float]
"""The pixel values that become black and white."""

_PLAIN: Span = (0, 255)
_LONGEST_SIDE = 64
# In larger images, half a pixel matters too little to be worth nine comparisons a pair.
_LARGEST_SHIFTED = 32
# The share of the contrast that is in the mean image: 0.08 for flowers, 0.56 for digits.
_REGISTERED = 0.25
_SAMPLE = 200


class Images(Kind):
    """Images, each a uint8 array of (rows, columns) or (rows, columns, 3)."""

    name = "images"
    title = "Images"
    form = "an image, (rows, columns) or (rows, columns, 3), of whole numbers from 0 to 255"
    measures = ("embedding", "appearance", "shifted", *VALUE_MEASURES)
    pretrained = FOR_IMAGES
    axes = (2, 3)

    def default_measure(self, objects: Objects) -> str:
        if self.suits_pretrained(objects):
            return "embedding" if has_extra() else "appearance"
        return "shifted" if max(_common_shape(objects)[:2]) <= _LARGEST_SHIFTED else "euclidean"

    def suits_pretrained(self, objects: Objects) -> bool:
        """Pixels serve better for tiny images, and for small ones that are all laid out alike."""
        side = np.median([image.shape[:2] for image in objects.items], axis=0).max()
        return side > _LONGEST_SIDE or (side > _LARGEST_SHIFTED and not _are_registered(objects))

    def tabulate(self, objects: Objects, known: Objects) -> Objects:
        return Objects(self.name, same_size(objects, known).reshape(len(objects.items), -1))

    def resampling_note(self, objects: Objects, measure: str | None) -> str:
        rows, columns, _ = _common_shape(objects)
        by_pixels = measure in ("shifted", *VALUE_MEASURES)
        if not by_pixels or all(image.shape[:2] == (rows, columns) for image in objects.items):
            return ""
        return f"The images were compared at a size of {columns} by {rows} pixels."

    def as_item(self, array: Floats, like: NDArray[Any]) -> Floats | None:
        fits = array.ndim > 1 and array.shape[2:] in ((), (3,)) and np.isfinite(array).all()
        return array if fits else None

    def from_python(self, values: Sequence[Any], measure: str) -> Objects:
        arrays = super().from_python(values, measure).items
        self.require_fit([np.array_equal(a, a.round().clip(0, 255)) for a in arrays], measure)
        return Objects(self.name, [array.astype(np.uint8) for array in arrays])

    def new_from_python(
        self, values: Sequence[Any], known: Objects, notes: Sequence[str]
    ) -> tuple[Objects, list[str]]:
        arrays = super().new_from_python(values, known, notes)[0].items
        # The pixels' own type tells whether they are shades already.
        pixels = np.concatenate([np.asarray(value) for value in values], axis=None)
        shades, changes = shades_like(find_fact(notes, "shades"), pixels)
        parts = zip(np.split(shades, np.cumsum([a.size for a in arrays])), arrays, strict=False)
        return Objects(self.name, [part.reshape(array.shape) for part, array in parts]), changes

    def is_lone_file(self, name: str, head: bytes, from_folder: bool) -> bool:
        return True

    def painter(self, objects: Objects, style: Style) -> Painter:
        return _ImagePainter(objects)

    def preview(self, objects: Objects, side: int) -> Preview:
        return ["width", "height", "colour"], [
            [*map(str, item.shape[1::-1]), "yes" if item.ndim > 2 else "no"]
            for item in objects.items[:side]
        ]


def _common_shape(known: Objects) -> tuple[int, int, int]:
    """Choose the rows, columns and colours for all: the median size, up to `_LONGEST_SIDE`."""
    size = np.median([image.shape[:2] for image in known.items], axis=0)
    rows, columns = np.maximum(1, np.rint(size * min(1, _LONGEST_SIDE / size.max())))
    return int(rows), int(columns), 3 if any(image.ndim == 3 for image in known.items) else 1


def _are_registered(objects: Objects) -> bool:
    """Whether the images have their light and dark parts in much the same places."""
    sample = Objects(objects.kind, spaced(list(objects.items), _SAMPLE))
    shades = same_size(sample, sample).mean(axis=3)
    shades -= shades.mean(axis=(1, 2), keepdims=True)
    return np.square(shades.mean(axis=0)).mean() >= _REGISTERED * np.square(shades).mean()


def same_size(objects: Objects, known: Objects) -> NDArray[np.uint8]:
    """The images as one array, (n, rows, columns, colours)."""
    shape = learnt(known, "size", lambda: _common_shape(known))
    stack = np.empty((len(objects.items), *shape), np.uint8)
    for index, image in enumerate(objects.items):
        if image.shape not in (shape, shape[:2]):
            import PIL.Image

            picture = PIL.Image.fromarray(image).convert("RGB" if shape[2] == 3 else "L")
            image = np.asarray(picture.resize(shape[1::-1], PIL.Image.Resampling.BILINEAR))
        stack[index] = image.reshape(*shape[:2], -1)
    return stack


def span_of(pixels: NDArray[Any]) -> Span:
    """Find the pixels' range, from 0 or below to the brightest, in the digits that a note shows."""
    low, high = (float(f"{end:g}") for end in _ends(pixels))
    return low, high if high > low else low + 1


def as_shades(pixels: NDArray[Any], span: Span) -> Shades:
    low, high = span
    shares = (np.nan_to_num(pixels.astype(np.float32)) - low) / (high - low)
    return (255 * shares.clip(0, 1)).round().astype(np.uint8)


def own_shades(pixels: NDArray[Any]) -> tuple[Shades, list[str]]:
    """Convert images to shades by one span for all, so that they stay comparable."""
    if pixels.dtype == np.uint8:
        return pixels, []
    span = span_of(pixels)
    note = f"Pixel values from {span[0]:g} to {span[1]:g} were read as black to white."
    return as_shades(pixels, span), [Note(note, Fact("shades", values=span))]


def shades_like(known: Fact | None, pixels: NDArray[Any]) -> tuple[Shades, list[str]]:
    """Convert new images by the span of the known ones, however bright they are themselves."""
    (lowest, highest), kind = _ends(pixels), pixels.dtype.kind
    low, high = known.values if known else _PLAIN
    if not known and kind in "bf" and lowest == 0 < highest <= 1:
        high = 1
    beyond = max(low - lowest, highest - high) / (high - low)
    if pixels.dtype == np.uint8 and (high > 255 or beyond > 1):
        return pixels, []  # These cannot be in the known unit, so they are shades already.
    if beyond > 1:
        raise InputError(
            f"The new images have pixel values from {lowest:g} to {highest:g}, but the known ones "
            f"from {low:g} to {high:g}. Give them in the same unit."
        )
    note = f"Pixel values outside the known images' {low:g} to {high:g} count as black or white."
    return as_shades(pixels, (low, high)), [note] * (beyond > 0.01)


def _ends(pixels: NDArray[Any]) -> Span:
    values = pixels.view(np.uint8) if pixels.dtype == bool else pixels
    lowest = np.fmin.reduce(values, axis=None, initial=0)
    return float(lowest), float(np.fmax.reduce(values, axis=None, initial=0))


class _ImagePainter:
    explanation = ""
    square = True

    def __init__(self, objects: Objects) -> None:
        self._images = objects.items

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        pixels = self._images[index]
        return None if pixels is None else image_chart(pixels)


def image_chart(pixels: Shades) -> Chart:
    bounds = Bounds(0, pixels.shape[1], 0, pixels.shape[0])
    image = Image(pixels, bounds, smooth=max(pixels.shape) > _LONGEST_SIDE)
    return Chart((image,), bounds, equal_scale=True)
