"""Myers's bit-parallel edit distance at unit costs, for one object against `LANES` others."""

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.compiling import compiled

LANES = 32
_ONE, _TOP = np.uint64(1), np.uint64(63)


@compiled()
def _ones(word: np.uint64) -> int:
    count = 0
    while word:
        word &= word - _ONE
        count += 1
    return count


@compiled()
def unit_block(
    symbols: Indices,
    starts: Indices,
    rows: Indices,
    columns: Indices,
    matches: Indices,
    work: Indices,
    out: Floats,
    stop: Mask,
) -> None:
    """Any number of columns. `matches` has a row for each symbol, wide enough for the longest."""
    for left in range(0, len(columns), LANES):
        panel = columns[left : left + LANES]
        _unit_panel(symbols, starts, rows, panel, matches, work, out[:, left:], stop)


@compiled()
def _unit_panel(
    symbols: Indices,
    starts: Indices,
    rows: Indices,
    columns: Indices,
    matches: Indices,
    work: Indices,
    out: Floats,
    stop: Mask,
) -> None:
    """Word w of lane k is at `w * LANES + k`; its bits are 64 places of that column's sequence.

    `rises` and `falls` mark where the table of distances grows and shrinks from one place to the
    next.
    """
    longest = 0
    for column in columns:
        longest = max(longest, starts[column + 1] - starts[column])
    lanes, size = np.uint64(LANES), np.uint64((longest + 63) // 64 * LANES)
    for symbol in range(len(matches)):
        for k in range(size):
            matches[symbol, k] = 0
    for lane in range(len(columns)):
        first = starts[columns[lane]]
        for j in range(starts[columns[lane] + 1] - first):
            matches[symbols[first + j], j // 64 * LANES + lane] |= _ONE << np.uint64(j % 64)
    rises, falls, carries = work[0], work[1], work[2]
    for row in range(len(rows)):
        first, last = starts[rows[row]], starts[rows[row] + 1]
        for k in range(size):
            rises[k], falls[k] = ~np.uint64(0), 0
        for i in range(first, last):
            if stop[0]:
                return
            equal = matches[symbols[i]]
            for k in range(lanes):
                carries[k] = 1
            for offset in range(np.uint64(0), size, lanes):
                for slot in range(lanes):
                    cell = np.uint64(offset) + slot
                    rise, fall, carry = rises[cell], falls[cell], carries[slot]
                    match = equal[cell] | (carry >> _ONE)
                    level = (((match & rise) + rise) ^ rise) | match | fall
                    more, less = fall | ~(level | rise), level & rise
                    carries[slot] = (more >> _TOP) | (less >> _TOP << _ONE)
                    more, less = (more << _ONE) | (carry & _ONE), (less << _ONE) | (carry >> _ONE)
                    rises[cell], falls[cell] = less | ~(level | more), more & level
        for lane in range(len(columns)):
            length, distance = starts[columns[lane] + 1] - starts[columns[lane]], last - first
            for word in range((length + 63) // 64):
                spare = np.uint64(max(0, 64 * (word + 1) - length))
                at = word * LANES + lane
                distance += _ones(rises[at] << spare) - _ones(falls[at] << spare)
            out[row, lane] = distance
