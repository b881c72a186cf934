"""The alignment recurrences, for one object against `LANES` others at once.

A row of the table holds cell j of lane k at `j * LANES + k`. A cell's left neighbour is then a
constant distance away, which lets the compiler turn the whole row into vector instructions.
Indices are unsigned, as the check for negative ones would prevent that.
"""

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.compiling import compiled

EDIT_LANES = 64
DTW_LANES = 32
_FAST = {"nnan", "nsz"}


@compiled(fastmath=_FAST)
def edit_block(
    symbols: Indices,
    starts: Indices,
    rows: Indices,
    panel: Indices,
    profile: Floats,
    ends: Indices,
    indel: np.floating,
    work: Floats,
    out: Floats,
    stop: Mask,
) -> None:
    """`panel` holds the lanes' symbols, `ends` their lengths, `profile[s]` the costs of s for them.

    Without a profile, every substitution costs 1.
    """
    lanes, size = np.uint64(EDIT_LANES), np.uint64(len(panel))
    for row in range(len(rows)):
        above, current = work[0], work[1]
        # Added up like the first column, so that both orders of a pair are rounded alike.
        for lane in range(EDIT_LANES):
            above[lane] = 0
        for k in range(size):
            above[k + lanes] = above[k] + indel
        for i in range(starts[rows[row]], starts[rows[row] + 1]):
            if stop[0]:
                return
            symbol, edge = symbols[i], above[0] + indel
            if len(profile):
                costs = profile[symbol]
            else:
                costs = work[2]
                for k in range(size):
                    costs[k] = panel[k] != symbol
            for lane in range(EDIT_LANES):
                current[lane] = edge
            for k in range(size):
                gap = min(above[k + lanes], current[k]) + indel
                current[k + lanes] = min(above[k] + costs[k], gap)
            above, current = current, above
        for lane in range(len(ends)):
            out[row, lane] = above[ends[lane] * EDIT_LANES + lane]


@compiled(fastmath=_FAST)
def dtw_block(
    points: Floats,
    starts: Indices,
    rows: Indices,
    panel: Floats,
    ends: Indices,
    window: int,
    work: Floats,
    out: Floats,
    stop: Mask,
) -> None:
    """The least sum of squares. `panel[c]` is channel c of each lane; `ends` are their lengths."""
    lanes, channels = np.uint64(DTW_LANES), points.shape[1]
    shortest = longest = ends[0]
    for end in ends:
        shortest, longest = min(shortest, end), max(longest, end)
    squares, last = work[2], panel[channels - 1]
    for row in range(len(rows)):
        first = starts[rows[row]]
        n = starts[rows[row] + 1] - first
        above, current = work[0], work[1]
        for k in range(len(above)):
            above[k] = current[k] = np.inf
        for lane in range(DTW_LANES):
            above[lane] = 0
        for i in range(n):
            if stop[0]:
                return
            # The band is wider on one side by the difference in length, so that a path exists.
            low = max(0, i - window - max(0, n - shortest))
            high = min(longest, i + window + max(0, longest - n) + 1)
            begin, finish = np.uint64(low * DTW_LANES), np.uint64(high * DTW_LANES)
            for k in range(begin, begin + lanes):
                current[k] = np.inf
            x = points[first + i, channels - 1]
            if channels == 1 and (shortest == longest or window >= max(n, longest)):
                for k in range(begin, finish):
                    best = min(min(above[k], above[k + lanes]), current[k])
                    current[k + lanes] = best + (x - last[k]) * (x - last[k])
            else:
                for k in range(begin, finish):
                    squares[k] = (x - last[k]) * (x - last[k])
                for channel in range(channels - 1):
                    x, values = points[first + i, channel], panel[channel]
                    for k in range(begin, finish):
                        squares[k] += (x - values[k]) * (x - values[k])
                for lane in range(len(ends)):
                    for j in range(low, i - window - max(0, n - ends[lane])):
                        squares[j * DTW_LANES + lane] = np.inf
                    for j in range(i + window + max(0, ends[lane] - n) + 1, high):
                        squares[j * DTW_LANES + lane] = np.inf
                for k in range(begin, finish):
                    best = min(min(above[k], above[k + lanes]), current[k])
                    current[k + lanes] = best + squares[k]
            above, current = current, above
        for lane in range(len(ends)):
            out[row, lane] = above[ends[lane] * DTW_LANES + lane]
