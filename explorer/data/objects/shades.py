"""Pixel values of any number type as the shades 0 to 255, in which images are held."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.errors import InputError
from explorer.data.notes import Fact, Note

Shades = NDArray[np.uint8]
Span = tuple[float, float]
"""The pixel values that become black and white."""

_PLAIN: Span = (0, 255)


def span_of(pixels: NDArray[Any]) -> Span:
    """From 0, or from below, to the brightest. It has no more digits than a note shows."""
    low, high = (float(f"{end:g}") for end in _ends(pixels))
    return low, high if high > low else low + 1


def as_shades(pixels: NDArray[Any], span: Span) -> Shades:
    low, high = span
    shares = (np.nan_to_num(pixels.astype(np.float32)) - low) / (high - low)
    return (255 * shares.clip(0, 1)).round().astype(np.uint8)


def own_shades(pixels: NDArray[Any]) -> tuple[Shades, list[str]]:
    """One span serves all images, so that they stay comparable."""
    if pixels.dtype == np.uint8:
        return pixels, []
    span = span_of(pixels)
    note = f"Pixel values from {span[0]:g} to {span[1]:g} were read as black to white."
    return as_shades(pixels, span), [Note(note, Fact("shades", values=span))]


def shades_like(known: Fact | None, pixels: NDArray[Any]) -> tuple[Shades, list[str]]:
    """New images in the span of the known ones, however bright they are themselves."""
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
