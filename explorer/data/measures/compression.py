"""Normalised compression distance: `(C(xy) - min(C(x), C(y))) / max(C(x), C(y))`."""

import lzma
import zlib
from functools import cache

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.data.measures.measure import Comparison, Measure
from explorer.data.objects import Objects, UnfitObject

# Deflate looks back only this far. Beyond it, a copy of a file would seem unrelated to the file.
_DEFLATE_WINDOW = 32_500
_MOST_BYTES = 16_000_000


def _as_bytes(item: str | bytes) -> bytes:
    return item.encode("utf-8", "surrogatepass") if isinstance(item, str) else bytes(item)


def _compressed_size(content: bytes, long: bool) -> int:
    """Count the compressed bytes, without the headers and checksums that swamp a short text."""
    if not long:
        return len(zlib.compress(content, 6, -15))
    options = {"id": lzma.FILTER_LZMA2, "preset": 4, "dict_size": max(4096, len(content))}
    return len(lzma.compress(content, lzma.FORMAT_RAW, filters=[options]))


def _compare(objects: Objects, known: Objects) -> Comparison:
    contents = [_as_bytes(item) for item in objects.items]
    sizes = np.array([len(content) for content in contents])
    if sizes.max() > _MOST_BYTES:
        raise UnfitObject(
            int(sizes.argmax()),
            f"has {sizes.max() / 1e6:,.1f} MB, but compression distance takes at most "
            f"{_MOST_BYTES // 10**6} MB for an object. Shorten it, or leave it out.",
        )
    # One compressor serves all known objects, so that their distances are on one scale.
    all_long = 2 * max(len(_as_bytes(item)) for item in known.items) > _DEFLATE_WINDOW

    @cache
    def alone(index: int, long: bool) -> int:
        return _compressed_size(contents[index], long)

    def distance(a: int, b: int) -> float:
        x, y = contents[a], contents[b]
        if x == y:
            return 0
        long = all_long or len(x) + len(y) > _DEFLATE_WINDOW
        # An order that depends on the contents alone makes the measure symmetric.
        together = _compressed_size(x + y if (len(x), x) > (len(y), y) else y + x, long)
        smaller, larger = sorted((alone(a, long), alone(b, long)))
        return max(together - smaller, 1) / larger

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        across = columns.tolist()
        return np.array([[distance(a, b) for b in across] for a in rows.tolist()], np.float64)

    byte = 3e-7 if all_long else 4e-8
    return Comparison(block, lambda a, b: 1e-5 + byte * (a + b), sizes, width=1)


NCD = Measure(
    "Compression distance",
    "Two objects are close if they take little more room compressed together than one does alone. "
    "It needs no alignment and suits any file that is not compressed already.",
    _compare,
)
