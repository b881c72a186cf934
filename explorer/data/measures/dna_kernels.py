"""The compiled loops for DNA. Bases are 1 to 4, in the order A, C, G, T, and 0 is no evidence."""

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.compiling import compiled
from explorer.data.residues import Codes

Hashes = NDArray[np.uint64]
SEED = 16
_MARGIN = 64
_ONE, _TOP, _ALL = np.uint64(1), np.uint64(63), np.uint64(2**64 - 1)


@compiled()
def hashed_kmers(bases: Codes, k: int, highest: np.uint64) -> tuple[Hashes, Indices]:
    """The canonical k-mers whose hash is at most `highest`, and where each ends.

    The hash is SplitMix64's, so different k-mers never share one. An end is negative where the
    canonical k-mer is that of the other strand.
    """
    hashes, ends = np.empty(len(bases), np.uint64), np.empty(len(bases), np.intp)
    two, mask, first = np.uint64(2), _ALL >> np.uint64(64 - 2 * k), np.uint64(2 * k - 2)
    forward = backward = np.uint64(0)
    run = count = 0
    for at in range(len(bases)):
        if not bases[at]:
            run = 0
            continue
        run, base = run + 1, np.uint64(bases[at] - 1)
        forward = ((forward << two) | base) & mask
        backward = (backward >> two) | ((np.uint64(3) - base) << first)
        mixed = min(forward, backward) + np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        mixed ^= mixed >> np.uint64(31)
        if mixed <= highest and run >= k:
            hashes[count], ends[count] = mixed, at + 1 if forward <= backward else -at - 1
            count += 1
    return hashes[:count].copy(), ends[:count].copy()


@compiled()
def jaccard_block(
    down: Hashes, down_starts: Indices, across: Hashes, across_starts: Indices, size: int
) -> Floats:
    """The share of the `size` lowest hashes of two sorted sketches that is in both."""
    out = np.zeros((len(down_starts) - 1, len(across_starts) - 1))
    for row in range(out.shape[0]):
        first = down[down_starts[row] : down_starts[row + 1]]
        for column in range(out.shape[1]):
            second = across[across_starts[column] : across_starts[column + 1]]
            i = j = seen = 0
            while seen < size and i < len(first) and j < len(second):
                x, y = first[np.uint64(i)], second[np.uint64(j)]
                i, j, seen = i + (x <= y), j + (y <= x), seen + 1
            union = min(size, seen + len(first) - i + len(second) - j)
            out[row, column] = (i + j - seen) / max(union, 1)
    return out


@compiled()
def seeded_band(
    hashes: Hashes, ends: Indices, starts: Indices, a: int, b: int, length_of_b: int
) -> tuple[int, int, int]:
    """The strand of b (1 or -1), and the diagonals j - i around the seeds that it shares with a.

    The strand is 0 if the seeds do not settle it.
    """
    far = 1 << 40
    low, high, first, last = np.full(2, far), np.full(2, -far), np.full(2, far), np.zeros(2)
    count = np.zeros(2, np.intp)
    i, j = starts[a], starts[b]
    while i < starts[a + 1] and j < starts[b + 1]:
        x, y = hashes[i], hashes[j]
        if x == y:
            turned, here, there = int((ends[i] < 0) != (ends[j] < 0)), abs(ends[i]), abs(ends[j])
            diagonal = (length_of_b - there + SEED if turned else there) - here
            low[turned], high[turned] = min(low[turned], diagonal), max(high[turned], diagonal)
            first[turned], last[turned] = min(first[turned], here), max(last[turned], here)
            count[turned] += 1
        i, j = i + (x <= y), j + (y <= x)
    turned = int(count[1] > count[0])
    # One chance word, or a hairpin that reads alike on both strands, settles nothing.
    if count[turned] < 3 + 4 * count[1 - turned] or last[turned] - first[turned] < 2 * SEED:
        return 0, 0, 0
    return 1 - 2 * turned, low[turned] - _MARGIN, high[turned] + _MARGIN


@compiled()
def _matches(bases: Codes) -> Hashes:
    """For each code, a bit for each place that it matches. No evidence matches everything."""
    bits = np.zeros((5, (len(bases) + 63) // 64), np.uint64)
    for at in range(len(bases)):
        bits[bases[at], at >> 6] |= _ONE << np.uint64(at & 63)
    for word in range(bits.shape[1]):
        for code in range(1, 5):
            bits[code, word] |= bits[0, word]
        bits[0, word] = _ALL
    return bits


@compiled()
def _ends(matches: Hashes, m: int, b: Codes, low: int, high: int, stop: Mask) -> Indices:
    """The fewest edits of an overlap that ends on each diagonal j - i, at `j - i + m`; or -1.

    It is Myers' bit-parallel algorithm with a free start, on the words that the band touches.
    """
    n, words = len(b), matches.shape[1]
    edits = np.full(m + n + 1, -1)
    up, down = np.zeros(words, np.uint64), np.zeros(words, np.uint64)
    begin, finish = max(0, low), min(n, m + high)
    # `score` is that of the last row of word `last`. Rows past m match nothing.
    last, score, top = min(words - 1, max(0, begin - low) >> 6), 0, 0
    for j in range(begin, finish):
        if stop[0]:
            return edits
        if j == begin and begin:
            up[0], score = _ALL, 64
        if last < min(words - 1, (j - low) >> 6):
            last, score = last + 1, score + 64
            up[last] = _ALL
        top = min(last, max(0, j - high) >> 6)
        equal, rise, fall = matches[b[j]], np.uint64(top > 0), np.uint64(0)
        for word in range(np.uint64(top), np.uint64(last + 1)):
            plus, minus, same = up[word], down[word], equal[word]
            vertical = same | minus
            same |= fall
            horizontal = (((same & plus) + plus) ^ plus) | same
            rises, falls = minus | ~(horizontal | plus), plus & horizontal
            rises, rise = (rises << _ONE) | rise, rises >> _TOP
            falls, fall = (falls << _ONE) | fall, falls >> _TOP
            up[word], down[word] = falls | ~(vertical | rises), rises & vertical
        score += int(np.intp(rise) - np.intp(fall))
        if last == words - 1 or j == n - 1:
            value = score
            for i in range(64 * last + 64, 64 * top if j == n - 1 else m - 1, -1):
                if i <= m:
                    edits[j + 1 - i + m] = value
                bit, word = np.uint64((i - 1) & 63), (i - 1) >> 6
                value += int((down[word] >> bit) & _ONE > 0) - int((up[word] >> bit) & _ONE > 0)
    return edits


@compiled()
def _best_overlap(
    edits: Indices, unknown_a: Indices, unknown_b: Indices, turned: bool, least: float
) -> tuple[float, float]:
    """The score and the share of edits of the best end. `unknown[i]` counts the N before i."""
    m, n = len(unknown_a) - 1, len(unknown_b) - 1
    fewest = max(1.0, least * min(m - unknown_a[m], n - unknown_b[n]))
    best, share = -np.inf, 1.0
    for at in range(len(edits)):
        if edits[at] < 0:
            continue
        i, j = min(m, m + n - at), min(n, at)
        length = min(i, j)
        end = n - j + length if turned else j
        known = length - max(
            unknown_a[i] - unknown_a[i - length], unknown_b[end] - unknown_b[end - length]
        )
        # Unrelated DNA needs an edit for every second base, and so scores nothing.
        if known >= fewest and known - 2.0 * edits[at] > best:
            best, share = known - 2.0 * edits[at], min(1.0, edits[at] / known)
    return best, share


@compiled()
def overlap_block(
    strands: Codes,
    unknown: Indices,
    starts: Indices,
    seeds: tuple[Hashes, Indices, Indices],
    firsts: Indices,
    seconds: Indices,
    least: float,
    stop: Mask,
) -> Floats:
    """The share of edits in the best overlap of each pair, on either strand.

    `strands` has both strands of all sequences end to end, and `unknown` the running count of N.
    """
    out = np.ones(len(firsts))
    matches = _matches(strands[0, :0])
    for pair in range(len(firsts)):
        a, b = firsts[pair], seconds[pair]
        m, n = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
        if not pair or a != firsts[pair - 1]:
            matches = _matches(strands[0, starts[a] : starts[a + 1]])
        if not m or not n:
            continue
        strand, low, high = seeded_band(seeds[0], seeds[1], seeds[2], a, b, n)
        if not strand:
            low, high = -m, n
        unknown_a, unknown_b = (
            unknown[starts[a] + a : starts[a + 1] + a + 1],
            unknown[starts[b] + b : starts[b + 1] + b + 1],
        )
        best = -np.inf
        for turned in range(strand < 0, 2 - (strand > 0)):
            edits = _ends(matches, m, strands[turned, starts[b] : starts[b + 1]], low, high, stop)
            score, share = _best_overlap(edits, unknown_a, unknown_b, turned == 1, least)
            if score > best:
                best, out[pair] = score, share
    return out
