"""Spreading a few labels over the graph of near neighbours, and choosing the next to ask for.

The class indicators are a Gaussian process, whose covariance joins walks on the graph with a kernel
of the dissimilarities. The nodes are the objects or, of many, a sample; any other object is a
mixture of its nearest nodes. So nothing grows with the square of the number of objects.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.matrix.neighbours import least_in_rows
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within

MOST_NODES = 1_500
_NEIGHBOURS, _MIXED = 10, 4
_REACH, _NOISE = 0.95, 0.05
_KERNEL_WEIGHT = 0.6
_NO_SCORE = -1e6
# After so many labels have come or gone, their correction is taken into the covariance. After
# many more at once, the covariance is worked out anew.
_FOLDED_AFTER, _MOST_CHANGES = 40, 250
_TEXT = "Linking each object to its neighbours"


@dataclass(frozen=True, eq=False)
class Graph:
    """The nodes' covariance, given that some objects have labels, whichever these are."""

    nodes: Indices
    mixtures: csr_array
    """Each object's weights on the nodes."""
    prior: Floats
    known: Mask
    covariance: Floats

    def is_near(self, known: Mask) -> bool:
        """Whether a spread from these objects needs only a small correction."""
        return int(np.count_nonzero(known != self.known)) <= _MOST_CHANGES

    def given(self, known: Mask) -> "Graph":
        if self.is_near(known):
            return self
        seen = self.mixtures[np.flatnonzero(known)]
        gain = np.eye(len(self.nodes)) + self.prior @ (seen.T @ seen) / _NOISE
        return replace(self, known=known, covariance=np.linalg.solve(gain, self.prior))


def graph_of(data: Dissimilarities, usable: Mask, progress: Progress = silent) -> Graph:
    """Link the usable objects. The others only receive suggestions."""
    n, nodes = len(data), np.flatnonzero(usable)
    if len(nodes) > MOST_NODES:
        nodes = np.sort(np.random.default_rng(1).choice(nodes, MOST_NODES, replace=False))
    progress(Step(0, _TEXT))
    m, columns = len(nodes), data.columns_to(nodes, len(nodes), within(progress, 0, 0.2))
    prior = _prior(np.array(columns.values(columns.keys(nodes)), np.float64))
    others = np.setdiff1d(np.arange(n), nodes)
    places, gaps = data.nearest(others, nodes, _MIXED, within(progress, 0.3, 1), rough=True)
    beyond = gaps - gaps[:, :1]
    weights = np.exp(-2 * beyond / np.maximum(beyond[:, -1:], 1e-300))
    weights /= weights.sum(axis=1, keepdims=True)
    rows = np.concatenate([nodes, np.repeat(others, places.shape[1])])
    ends = rows, np.concatenate([np.arange(m), places.ravel()])
    mixtures = csr_array((np.concatenate([np.ones(m), weights.ravel()]), ends), shape=(n, m))
    return Graph(nodes, mixtures, prior, np.zeros(n, bool), prior)


def _prior(gaps: Floats) -> Floats:
    # This loads numba, which opening a study must not wait for.
    from explorer.learning.clusters.communities import links_of, normalised

    m = len(gaps)
    if m < 2:
        return np.ones((m, m))
    gaps /= gaps.max() or 1
    neighbours, _ = least_in_rows(gaps + 2 * np.eye(m), min(_NEIGHBOURS, m - 1))
    links = normalised(links_of(gaps**2, neighbours)).toarray()
    walks = np.linalg.inv(np.eye(m) - _REACH * links)
    spreads = np.sqrt(np.diag(walks))
    return walks / np.outer(spreads, spreads) + _KERNEL_WEIGHT * _kernel(gaps)


def _kernel(gaps: Floats) -> Floats:
    """A broad, centred kernel. It reaches the graph's islands, and helps where links are noisy."""
    kernel = np.exp(-gaps / (gaps.mean() or 1))
    kernel -= kernel.mean(axis=0)
    kernel -= kernel.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(kernel)
    values = values.clip(0)
    return (vectors * (values / (values.mean() or 1))) @ vectors.T


class Spread:
    """What some labels say about all objects. `codes` is -1 for an object without one."""

    def __init__(self, graph: Graph, codes: Indices, n_classes: int) -> None:
        known = codes >= 0
        self.graph = graph = graph.given(known)
        changed = np.flatnonzero(known != graph.known)
        rows = graph.mixtures[changed]
        # Woodbury's identity, in which a label that is taken back has negative noise.
        self._left = rows @ graph.covariance
        noise = np.diag(np.where(known[changed], _NOISE, -_NOISE))
        self._right = np.linalg.inv(rows @ self._left.T + noise) @ self._left
        if len(changed) > _FOLDED_AFTER:
            covariance = graph.covariance - self._left.T @ self._right
            self.graph = replace(graph, known=known, covariance=covariance)
            self._left, self._right = self._left[:0], self._right[:0]
        self._count, labelled = int(known.sum()), np.flatnonzero(known)
        shape = max(n_classes, 1), len(codes)
        indicators = csr_array((np.ones(self._count), (codes[labelled], labelled)), shape=shape)
        self._found = len(np.unique(codes[labelled]))
        self._scores = self._times((indicators @ graph.mixtures).toarray()).T / _NOISE
        self._scores[:, np.bincount(codes[labelled], minlength=shape[0]) == 0] = _NO_SCORE

    def _times(self, rows: Floats) -> Floats:
        """Multiply by the covariance that is left after the labels."""
        return rows @ self.graph.covariance - (rows @ self._left.T) @ self._right

    @cached_property
    def verdicts(self) -> tuple[Indices, Floats]:
        """Each object's class, -1 before any label, and its lead over the next, from 0 to 1."""
        n = self.graph.mixtures.shape[0]
        if not self._count:
            return np.full(n, -1), np.zeros(n)
        scores = self.graph.mixtures @ self._scores
        if self._found < 2:
            return scores.argmax(axis=1), np.zeros(n)
        second, best = _two_best(scores)
        return scores.argmax(axis=1), np.minimum(best - second, 1)

    def most_useful(self, count: int, among: Mask) -> list[int]:
        """Choose the objects whose labels would settle most, each given those before it."""
        graph = self.graph
        exploring = self._count < max(10, 1.5 * self._found) or self._found < 2
        weights = np.ones(len(graph.nodes))
        if not exploring:
            second, best = _two_best(self._scores).clip(1e-300)
            weights = 0.05 + second / best
        pulls = self._times(weights)
        variances = np.diag(graph.covariance) - np.einsum("ij,ij->j", self._left, self._right)
        free, chosen = among[graph.nodes], []
        steps = np.empty((min(count, free.sum()), len(free)))
        for done in range(len(steps)):
            at = int(np.where(free, pulls**2 / (variances + _NOISE), -1).argmax())
            column = graph.covariance[at] - self._left[:, at] @ self._right
            column -= steps[:done, at] @ steps[:done]
            steps[done] = step = column / np.sqrt(max(variances[at], 0) + _NOISE)
            pulls, variances = pulls - (weights @ step) * step, variances - step**2
            free[at] = False
            chosen.append(int(graph.nodes[at]))
        if len(chosen) < count:
            rest = np.setdiff1d(np.flatnonzero(among), chosen)
            weakest = np.argsort(self.verdicts[1][rest], kind="stable")
            chosen += rest[weakest[: count - len(chosen)]].tolist()
        return chosen


def _two_best(scores: Floats) -> Floats:
    """Each row's second-best score, and its best."""
    return np.partition(scores, -2, axis=1)[:, -2:].T
