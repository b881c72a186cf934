"""Normalised compression distance: `(C(xy) - min(C(x), C(y))) / max(C(x), C(y))`."""

import lzma
import zlib
from functools import cache

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, spaced
from explorer.data.measures.measure import Comparison, Measure
from explorer.data.objects import Objects, UnfitObject, learnt
from explorer.data.recipe import Setting
from explorer.data.residues import bare

# Deflate looks back only this far. Beyond it, a copy of a file would seem unrelated to the file.
_DEFLATE_WINDOW = 32_500
_MOST_BYTES = 16_000_000
_SAMPLE = 50
BY_SIZE = "by size"


def _as_bytes(item: str | bytes) -> bytes:
    return item.encode("utf-8", "surrogatepass") if isinstance(item, str) else bytes(item)


def _deflated(content: bytes) -> int:
    """Count the compressed bytes, without the headers and checksums that swamp a short text."""
    return len(zlib.compress(content, 6, -15))


def _by_lzma(content: bytes, thorough: bool) -> int:
    options = {"id": lzma.FILTER_LZMA2, "preset": 4, "dict_size": max(4096, len(content))}
    # The preset settles for a match of 16 bytes, which few letters give by chance.
    options |= {"nice_len": 273, "depth": 200} if thorough else {}
    return len(lzma.compress(content, lzma.FORMAT_RAW, filters=[options]))


def _deflate_misses_copy(content: bytes) -> bool:
    """It tries only the latest places that begin alike, and with few letters those are near."""
    if 2 * len(content) > _DEFLATE_WINDOW:
        return True
    alone = _deflated(content)
    return _deflated(content + content) - alone > 0.1 * alone + 8


def _are_long(known: Objects, tested: bool) -> bool:
    longest_first = sorted(map(_as_bytes, bare(known).items), key=len, reverse=True)
    return 2 * len(longest_first[0]) > _DEFLATE_WINDOW or (
        tested and any(map(_deflate_misses_copy, spaced(longest_first, _SAMPLE)))
    )


def _compare(objects: Objects, known: Objects, compressor: str) -> Comparison:
    contents = [_as_bytes(item) for item in bare(objects).items]
    sizes = np.array([len(content) for content in contents])
    if sizes.max() > _MOST_BYTES:
        raise UnfitObject(
            int(sizes.argmax()),
            f"has {sizes.max() / 1e6:,.1f} MB, but compression distance takes at most "
            f"{_MOST_BYTES // 10**6} MB for an object. Shorten it, or leave it out.",
        )
    # One compressor serves all known objects, so that their distances are on one scale.
    tested = compressor != BY_SIZE
    all_long = learnt(known, "compressor", lambda: _are_long(known, tested))

    def compressed(content: bytes, long: bool) -> int:
        return _by_lzma(content, tested) if long else _deflated(content)

    @cache
    def alone(index: int, long: bool) -> int:
        return compressed(contents[index], long)

    @cache
    def is_missed(index: int) -> bool:
        return tested and _deflate_misses_copy(contents[index])

    def distance(a: int, b: int) -> float:
        x, y = contents[a], contents[b]
        if x == y:
            return 0
        long = all_long or len(x) + len(y) > _DEFLATE_WINDOW or is_missed(a) or is_missed(b)
        # An order that depends on the contents alone makes the measure symmetric.
        together = compressed(x + y if (len(x), x) > (len(y), y) else y + x, long)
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
    (
        Setting(
            "compressor",
            "Compressor",
            "Deflate is quick, but overlooks copies of long objects, and soonest if they have few "
            "different letters, as DNA has. LZMA finds them.",
            "choice",
            "automatic",
            choices={
                "automatic": "LZMA wherever deflate overlooks a copy",
                BY_SIZE: "LZMA beyond 16 kB, as in version 0.2.0",
            },
        ),
    ),
)
