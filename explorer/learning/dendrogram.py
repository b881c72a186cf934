"""The UPGMA tree of the objects."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.dissimilarities import Dissimilarities, typical_value
from explorer.core.progress import Progress, Step, silent
from explorer.data.memory import new_square


@dataclass(frozen=True, eq=False)
class Dendrogram:
    order: Indices
    """The objects from left to right."""
    brackets: Floats
    """For each merge, the four corners (place, height) of its bracket; leaf i stands at i + 0.5."""


def upgma(dissimilarities: Dissimilarities, progress: Progress = silent) -> Dendrogram:
    """Average linkage by nearest-neighbour chains.

    SciPy's `linkage` gives the same tree, but cannot be cancelled and freezes the window.
    """
    n, scale = len(dissimilarities), typical_value(dissimilarities)
    between = new_square(n, np.float32)
    for row in range(n):
        between[row] = dissimilarities.block(slice(row, row + 1))[0] / scale
    np.fill_diagonal(between, np.inf)
    sizes, closed = np.ones(n, np.float32), np.zeros(n, np.float32)
    node_at = list(range(n))
    merges: list[tuple[int, int, float]] = []
    chain: list[int] = []
    while len(merges) < n - 1:
        chain = chain or [int(closed.argmin())]
        last = chain[-1]
        gaps = between[last] + closed
        nearest = int(gaps.argmin())
        if len(chain) < 2 or gaps[nearest] < gaps[chain[-2]]:
            chain.append(nearest)
            continue
        kept = chain[-2]
        del chain[-2:]
        merges.append((node_at[kept], node_at[last], float(gaps[kept]) * scale))
        share = sizes[last] / (sizes[kept] + sizes[last])
        between[kept] = between[:, kept] = (1 - share) * between[kept] + share * between[last]
        sizes[kept] += sizes[last]
        closed[last], node_at[kept] = np.inf, n + len(merges) - 1
        if len(merges) % 64 == 1:
            progress(Step(len(merges) / n, "Building the tree"))
    return _laid_out(n, merges)


def _laid_out(n: int, merges: list[tuple[int, int, float]]) -> Dendrogram:
    order, pending = [], [n + len(merges) - 1]
    while pending:
        if (node := pending.pop()) < n:
            order.append(node)
        else:
            pending += merges[node - n][1::-1]
    tops = [(place + 0.5, 0.0) for place in np.argsort(order).tolist()]
    brackets = []
    for left, right, height in merges:
        (x0, y0), (x1, y1) = tops[left], tops[right]
        brackets.append([(x0, y0), (x0, height), (x1, height), (x1, y1)])
        tops.append(((x0 + x1) / 2, height))
    return Dendrogram(np.array(order), np.array(brackets).reshape(-1, 4, 2))
