"""The pixel distance that forgives small shifts, and the colours and edges of photographs."""

from itertools import product

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.data.kinds.images import Shades, same_size
from explorer.data.measures.measure import Comparison, Measure
from explorer.data.objects import Objects, learnt
from explorer.data.recipe import Setting

_SIDE, _CELLS = 96, 4
_HUES, _LEVELS, _DIRECTIONS, _STRENGTHS = 12, 3, 8, 7


def _background(known: Objects) -> float:
    """The usual shade in the corners of some evenly spaced images."""
    sample = known.items[:: max(1, len(known.items) // 100)]
    return float(np.median([np.median(image[[0, -1]][:, [0, -1]]) for image in sample]))


def _compare(objects: Objects, known: Objects, shades: int) -> Comparison:
    """The least Euclidean distance over nine relative shifts.

    Each image moves a quarter pixel, in opposite directions, so the result is symmetric. As every
    pair picks its own shift, no arrangement of points has these distances.
    """
    stack, steps = same_size(objects, known), shades - 1
    n_values = stack[0].size
    # Shifted pixels are sixteenths, so single precision is exact for small, coarse images.
    dtype = np.float32 if 512 * steps**2 * n_values <= 2**24 else np.float64
    background = learnt(known, "background", lambda: _background(known))
    ink = (np.rint(np.arange(256) * steps / 255) - round(background * steps / 255)).astype(dtype)

    def framed(chosen: Indices) -> Floats:
        return np.pad(ink[stack[chosen]], ((0, 0), (1, 1), (1, 1), (0, 0)))

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        down, across = framed(rows), framed(columns)
        least = np.full((len(rows), len(columns)), np.inf, dtype)
        for shift in product((-1, 0, 1), repeat=2):
            first, second = _moved(down, *shift), _moved(across, -shift[0], -shift[1])
            squared = first @ (-2 * second).T
            squared += np.einsum("ij,ij->i", first, first)[:, None]
            squared += np.einsum("ij,ij->i", second, second)
            np.minimum(least, squared, out=least)
        return np.sqrt(np.maximum(least, 0, out=least), out=least)

    # Blocks are large, to share the shifting.
    return Comparison(block, lambda a, b: 1e-10 * n_values, width=256)


def _moved(images: Floats, down: int, right: int) -> Floats:
    for axis, shift in ((1, down), (2, right)):
        if shift:
            images = 0.75 * images + 0.25 * np.roll(images, shift, axis)
    return images.reshape(len(images), -1)


SHIFTED = Measure(
    "Shift-tolerant pixel distance",
    "Compares two images pixel by pixel, after sliding them by up to half a pixel so that they "
    "fit best.",
    _compare,
    (
        Setting(
            "shades",
            "Shades",
            "How many levels of brightness are told apart, from 2 (black and white) to 256.",
            "whole",
            256,
            least=2,
            most=256,
        ),
    ),
)


def colours_and_edges(image: Shades) -> Floats:
    """Three histograms: of colours, of the edges' directions by place, and of those by strength.

    Each is the square root of its shares, so their cosine is the mean Bhattacharyya coefficient.
    """
    from PIL import Image

    picture = Image.fromarray(image).convert("RGB").resize((_SIDE,) * 2, Image.Resampling.BILINEAR)
    places = np.indices((_SIDE, _SIDE))
    central = np.exp(-8 * np.square((places + 0.5) / _SIDE - 0.5).sum(axis=0))
    bins = (_HUES, _LEVELS, _LEVELS)
    colour = np.moveaxis(np.asarray(picture.convert("HSV"), np.intp) * bins // 256, 2, 0)
    down, across = np.gradient(np.asarray(picture.convert("L"), float))
    slope = np.hypot(down, across)
    direction = np.rint(np.arctan2(down, across) / np.pi * _DIRECTIONS).astype(int) % _DIRECTIONS
    strength = np.log2(1 + slope).astype(int)
    histograms = (
        (tuple(colour), bins, central),
        ((*places * _CELLS // _SIDE, direction), (_CELLS, _CELLS, _DIRECTIONS), slope),
        ((strength, direction), (_STRENGTHS, _DIRECTIONS), central),
    )
    return np.concatenate([_root_shares(*histogram) for histogram in histograms])


def _root_shares(codes: tuple[Indices, ...], bins: tuple[int, ...], weights: Floats) -> Floats:
    cells = np.ravel_multi_index(codes, bins, mode="clip")
    counts = np.bincount(cells.ravel(), weights.ravel(), int(np.prod(bins)))
    return np.sqrt(counts / (counts.sum() or 1))
