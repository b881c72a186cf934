"""One tree of a random forest (Breiman 2001), grown by Gini impurity until its leaves are pure.

The objects to classify go down the tree as it grows, so it is never stored, and a branch that none
of them takes is not grown. Each node has its own seed, so no object changes another's answer.
A cut is scored in constant time, however many classes there are.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.compiling import compiled

_GAP = 2**30


class Trees:
    """Grows trees on `known`, (objects, columns), which add their votes for the rows of `asked`."""

    def __init__(self, known: Floats, codes: Indices, asked: Floats) -> None:
        self._known, self._asked = (np.ascontiguousarray(each.T) for each in (known, asked))
        self._codes = codes.astype(np.intp)
        order = self._known.argsort(axis=1)
        values = np.take_along_axis(self._known, order, 1)
        ranks = np.cumsum(values != np.roll(values, 1, axis=1), axis=1, dtype=np.int32)
        self._ranks = np.empty_like(ranks)
        np.put_along_axis(self._ranks, order, np.where(np.isnan(values), _GAP, ranks), 1)
        self.votes = np.zeros((len(asked), codes.max() + 1))

    def grow(self, rng: np.random.Generator) -> None:
        """Grow a tree on a bootstrap sample, which tries the root of the columns at each node."""
        width, n = self._known.shape
        draws = np.bincount(rng.integers(n, size=n), minlength=n)
        # A node is a range of the drawn objects, a range of the asked ones, and a seed.
        objects, questions = np.flatnonzero(draws), np.arange(len(self.votes))
        nodes = np.empty((n + 1, 5), np.intp)
        nodes[0] = 0, len(objects), 0, len(questions), rng.integers(2**62)
        room = np.zeros((6, max(2 * n + 2, width, self.votes.shape[1])), np.intp)
        data = self._known, self._ranks, self._codes, draws, self._asked
        _grow(*data, int(width**0.5), objects, questions, nodes, np.arange(width), room, self.votes)


@compiled(error_model="numpy")
def _grow(
    known: Floats,
    ranks: NDArray[np.int32],
    codes: Indices,
    draws: Indices,
    asked: Floats,
    tries: int,
    objects: Indices,
    questions: Indices,
    nodes: Indices,
    columns: Indices,
    room: Indices,
    votes: Floats,
) -> None:
    totals, left, order, keys, buckets, swaps = room[0], room[1], room[2], room[3], room[4], room[5]
    waiting = 1
    while waiting:
        waiting -= 1
        node = nodes[waiting]
        start, stop, first, last, seed = node[0], node[1], node[2], node[3], node[4]
        members, m, weight, squares = objects[start:stop], stop - start, 0, 0
        for each in members:
            squares += draws[each] * (2 * totals[codes[each]] + draws[each])
            totals[codes[each]] += draws[each]
            weight += draws[each]
        best, column, limit, gaps_left, tried = 0.0, -1, 0.0, False, 0
        # A column that is constant here counts as a try, but one that is not must be found.
        while squares < weight**2 and tried < len(columns) and (tried < tries or column < 0):
            seed = _next(seed)
            swap = swaps[tried] = tried + (seed >> 33 & 2**30 - 1) % (len(columns) - tried)
            columns[tried], columns[swap] = columns[swap], columns[tried]
            at, tried = columns[tried], tried + 1
            present = _sort(ranks[at], members, order, keys, buckets)
            if not present:
                continue
            # With gaps, the cuts are tried again with those on the left.
            for shift in range(1 + (present < m)):
                taken, below, above = 0, 0, squares
                for step in range(m - 1):
                    place = step + shift * present
                    place -= m * (place >= m)
                    code, count = codes[order[place]], draws[order[place]]
                    below += count * (2 * left[code] + count)
                    above -= count * (2 * (totals[code] - left[code]) - count)
                    left[code] += count
                    taken += count
                    if place < present and keys[place] != keys[place + 1]:
                        purity = below / taken + above / (weight - taken)
                        if purity > best:
                            best, column, limit = purity, at, np.inf
                            gaps_left = shift == 1 if present < m else 2 * taken > weight
                            if place + 1 < present:
                                lower = np.float64(known[at, order[place]])
                                limit = (lower + known[at, order[place + 1]]) / 2
                for each in members:
                    left[codes[each]] = 0
        for undone in range(tried - 1, -1, -1):
            columns[undone], columns[swaps[undone]] = columns[swaps[undone]], columns[undone]
        for each in members:
            if column < 0 and totals[codes[each]]:
                for question in questions[first:last]:
                    votes[question, codes[each]] += totals[codes[each]] / weight
            totals[codes[each]] = 0
        if column < 0:
            continue
        middle = start + _part(members, known[column], limit, gaps_left)
        between = first + _part(questions[first:last], asked[column], limit, gaps_left)
        for side in range(2):
            node = nodes[waiting]
            node[0], node[1] = (middle, stop) if side else (start, middle)
            node[2], node[3] = (between, last) if side else (first, between)
            node[4] = _next(seed ^ seed >> 29 ^ side + 1)
            waiting += node[2] < node[3]


@compiled()
def _next(seed: Any) -> Any:
    """Knuth's linear congruential generator, whose upper bits are used."""
    return seed * 6364136223846793005 + 1442695040888963407


@compiled(error_model="numpy")
def _sort(
    ranks: NDArray[np.int32], members: Indices, order: Indices, keys: Indices, buckets: Indices
) -> int:
    """Put the members in `order` and their ranks in `keys`, gaps last; count those with a value.

    The count is 0 if no cut can part them. Ranks are spread evenly, so buckets nearly sort them.
    """
    m, lowest, highest, present = len(members), _GAP, 0, 0
    for each in members:
        lowest = min(lowest, ranks[each])
        highest = max(highest, ranks[each] if ranks[each] < _GAP else 0)
        present += ranks[each] < _GAP
    if not present or (present == m and lowest == highest):
        return 0
    coarseness = 0
    while (highest - lowest) >> coarseness >= 2 * m:
        coarseness += 1
    for_gaps = ((highest - lowest) >> coarseness) + 1
    for bucket in range(for_gaps + 2):
        buckets[bucket] = 0
    for each in members:
        buckets[min((ranks[each] - lowest) >> coarseness, for_gaps) + 1] += 1
    for bucket in range(for_gaps):
        buckets[bucket + 1] += buckets[bucket]
    for each in members:
        bucket = min((ranks[each] - lowest) >> coarseness, for_gaps)
        order[buckets[bucket]], keys[buckets[bucket]] = each, ranks[each]
        buckets[bucket] += 1
    for end in range(1, present if coarseness else 0):
        each, key, place = order[end], keys[end], end
        while place and keys[place - 1] > key:
            order[place], keys[place] = order[place - 1], keys[place - 1]
            place -= 1
        order[place], keys[place] = each, key
    return present


@compiled()
def _part(objects: Indices, values: Floats, limit: float, gaps_left: bool) -> int:
    """Move the objects that go left to the front, and count them."""
    count = 0
    for at in range(len(objects)):
        value = values[objects[at]]
        if value <= limit or (gaps_left and value != value):
            objects[at], objects[count] = objects[count], objects[at]
            count += 1
    return count
