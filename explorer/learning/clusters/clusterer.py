"""Support vector clustering of one set of objects, at any settings or at the recommended ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat, Progress, Step, silent, within
from explorer.core.wording import counted, percent
from explorer.learning.clusters.clustering import (
    Basis,
    Clustering,
    Criterion,
    Search,
    Sphere,
    adjusted_rand,
    by_falling_size,
    check_count,
)
from explorer.learning.clusters.labelling import Graph, components, graph_of, grown, seeds_of
from explorer.learning.clusters.search import SHARES, Searcher, sigmas_for, trials_at
from explorer.learning.clusters.space import Space, core_squares, nearest_in, space_of
from explorer.learning.clusters.sphere import heartbeat, kernel_of, solve

# Squares that share their leading 16 bits differ by under 1%. Their mean stands for them all,
# which leaves an error in w and b of a few millionths.
_DROPPED_BITS = 16
_BINS = 1 << (31 - _DROPPED_BITS)
_CURVE_POINTS = 80
_FOLDS = 5
_NEIGHBOURS = "Finding each object's neighbours"


@dataclass(frozen=True, eq=False)
class _Neighbourhoods:
    """The neighbour graphs and the range of sigma that all settings share."""

    graph: Graph
    swept: Graph
    """The first objects of `graph`, on which settings are compared; `graph` itself if small."""
    sigmas: Floats


class Clusterer:
    """Support vector clustering of one set of objects.

    Holds what all settings share. No call changes a later answer, so threads can share it.

    Every sigma is in the unit of the dissimilarities.
    """

    _true_graph: Graph | None

    def __init__(
        self, dissimilarities: Dissimilarities, progress: Progress = silent, random_state: int = 0
    ) -> None:
        n = len(dissimilarities)
        if not 0 < n <= limits.CLUSTERING.most:
            raise InputError(
                f"There are {counted(n, 'object')}, and clustering takes from 1 to "
                f"{limits.CLUSTERING.most:,}. Cluster a sample of that size."
            )
        rng = np.random.default_rng(random_state)
        self._hold(dissimilarities, space_of(dissimilarities, rng, within(progress, 0, 0.7)))
        self.true_graph(within(progress, 0.7, 1))

    @classmethod
    def from_space(cls, dissimilarities: Dissimilarities, space: Space) -> Self:
        """Restore the clusterer that had this `space`, which is all that its seed decided.

        It places new objects at once, and finds the neighbours when they are first needed.
        """
        clusterer = cls.__new__(cls)
        clusterer._hold(dissimilarities, space)
        return clusterer

    def at(
        self,
        sigma: float,
        outlier_share: float,
        progress: Progress = silent,
        complete_graph: bool = False,
    ) -> Clustering:
        """Find the clusters at these settings."""
        check_sigma(sigma)
        check_share(outlier_share)
        near = self._prepared(within(progress, 0, 0))
        graph, space, width = near.graph, self.space, sigma / self.space.scale
        beat = heartbeat(progress, 0, "Fitting the sphere")
        solution = solve(kernel_of(graph.squares, width, beat), graph.weights, outlier_share, beat)
        beat = heartbeat(progress, 0.5, "Joining objects into clusters")
        parts = components(graph, solution, width, beat, complete_graph)
        labels = grown(graph, seeds_of(graph, parts))
        outliers = ~solution.inside[self.nearest]
        on_boundary = (solution.inside & (solution.beta > 0))[self.nearest] & (space.places >= 0)
        support = np.flatnonzero(solution.beta)
        beta = solution.beta[support]
        sphere = Sphere(
            float(sigma), float(outlier_share), space.objects[support], beta, solution.level
        )
        return Clustering(sphere, by_falling_size(labels[self.nearest]), outliers, on_boundary)

    def of_core(self, labels: Indices, basis: Basis) -> Clustering:
        """Spread a partition of the core to all objects."""
        return Clustering.of(by_falling_size(labels[self.nearest]), basis)

    @cached_property
    def nearest(self) -> Indices:
        """For every object, the place in the core of itself, its original or its nearest object."""
        return nearest_in(self._dissimilarities, self.space, silent)

    def true_graph(self, progress: Progress = silent) -> Graph:
        """Return the core's graph by its true dissimilarities, which only contours need clipped."""
        if self._true_graph is None:
            self._true_graph = self._graph(replace(self.space, clipping=None), progress)
        return self._true_graph

    def search(
        self,
        progress: Progress = silent,
        sigma: float | None = None,
        outlier_share: float | None = None,
        alternatives: bool = True,
    ) -> Search:
        """Choose the contours' settings that are not given, without labels."""
        near = self._prepared(within(progress, 0, 0))
        return Searcher(near.graph, near.swept, self.space.scale, self.at).search(
            near.sigmas if sigma is None else np.array([sigma / self.space.scale]),
            SHARES if outlier_share is None else (outlier_share,),
            alternatives,
            progress,
        )

    @property
    def wide(self) -> tuple[float, float]:
        """The sigma and the share of outliers of the `enclosing` sphere."""
        return self.space.scale, SHARES[0]

    @cached_property
    def enclosing(self) -> Sphere:
        """One wide sphere around all objects, for clusters that have no contours."""
        sphere = self.at(*self.wide).sphere
        assert sphere
        return sphere

    def criterion(self, codes: Indices) -> Criterion | None:
        """Compute the paper's J for a partition, without objects coded -1; None for one group."""
        places, codes = self.space.places, np.asarray(codes)
        known = (codes >= 0) & (places >= 0)
        kinds, counts = np.unique([places[known], codes[known]], axis=1, return_counts=True)
        if len(np.unique(kinds[1])) < 2:
            return None
        swept = kinds[0] < limits.SIGMA_SEARCH.most
        if len(np.unique(kinds[1, swept])) == len(np.unique(kinds[1])):
            kinds, counts = kinds[:, swept], counts[swept]
        near, scale = self._prepared(), self.space.scale
        return _criterion_of(near.graph.squares, counts, kinds[0], kinds[1], near.sigmas, scale)

    def grid(
        self,
        codes: Indices,
        groups: Indices | None = None,
        outlier_share: float | None = None,
        progress: Progress = silent,
    ) -> tuple[float, float]:
        """Choose sigma and the outlier share by cross-validation against the labels."""
        near = self._prepared(within(progress, 0, 0))
        m = min(len(near.graph), limits.SIGMA_SEARCH.most)
        objects, counts = self.space.objects[:m], self.space.counts[:m]
        units = np.arange(m) if groups is None else groups[objects]
        shares = SHARES if outlier_share is None else (outlier_share,)
        sigma, share = _cross_validated(
            near.graph.squares[:m, :m],
            counts,
            codes[objects],
            units,
            near.sigmas,
            shares,
            progress,
        )
        return sigma * self.space.scale, share

    @property
    def needed(self) -> Indices:
        """The objects that a new one is compared with: all of a small set, or else the core."""
        n = len(self.space.places)
        return (
            np.sort(self.space.objects)
            if self._is_sampled or n > limits.SPHERE.most
            else np.arange(n)
        )

    def place(self, clustering: Clustering, rows: NDArray[np.number]) -> Indices:
        """Give each new object the cluster of its nearest one, as outliers get it.

        `rows` holds their true dissimilarities to all the clustered objects, or to the `needed`.
        """
        space = self.space if clustering.sphere else replace(self.space, clipping=None)
        nearest = [squares.argmin(axis=1) for squares in self._to_core(space, rows)]
        return clustering.labels[space.objects[np.concatenate(nearest)]]

    def margins(self, sphere: Sphere, rows: NDArray[np.number]) -> Floats:
        """Compute `f - level` of new objects, which is negative outside the sphere."""
        support, width = self.space.places[sphere.support], sphere.sigma / self.space.scale
        sums = [
            kernel_of(squares.take(support, axis=1), width) @ sphere.beta
            for squares in self._to_core(self.space, rows)
        ]
        return np.concatenate(sums) - sphere.level

    def _to_core(self, space: Space, rows: NDArray[np.number]) -> Iterator[Floats]:
        columns = space.objects
        if rows.shape[1] != len(space.places):
            columns = np.searchsorted(self.needed, columns)
        for part in row_blocks(len(rows), len(columns)):
            yield space.squares(rows[part].take(columns, axis=1))

    def _hold(self, dissimilarities: Dissimilarities, space: Space) -> None:
        self._dissimilarities, self.space = dissimilarities, space
        self._is_sampled = bool((space.places < 0).any())
        self._neighbourhoods: _Neighbourhoods | None = None
        self._true_graph = None

    def _graph(self, space: Space, progress: Progress) -> Graph:
        squares = core_squares(self._dissimilarities, space, within(progress, 0, 0.5))
        return graph_of(squares, space.counts, heartbeat(progress, 0.5, _NEIGHBOURS))

    def _prepared(self, progress: Progress = silent) -> _Neighbourhoods:
        # Set in one step, so that another thread, or a cancelled one, never sees half of it.
        if self._neighbourhoods is None:
            space = self.space
            graph = self._graph(space, progress) if space.clipping else self.true_graph(progress)
            beat = heartbeat(progress, 1, _NEIGHBOURS)
            self._neighbourhoods = _neighbourhoods_of(graph, space, beat)
        return self._neighbourhoods

    def check_count(self, n_clusters: int | None) -> None:
        """Refuse a number of clusters that cannot be met."""
        check_count(n_clusters, len(self.space.objects))

    def notes(self, clustering: Clustering) -> tuple[str, ...]:
        """Say where the work departed from using all objects as they are."""
        notes, space, by_contours = [], self.space, clustering.basis == "contours"
        if by_contours and space.clipping is not None:
            notes.append(
                "The dissimilarities are far from Euclidean: negative eigenvalues make up "
                f"{percent(space.clipping.negative_share)} of all. They were clipped."
            )
        if by_contours and len(space.objects) > (swept := limits.SIGMA_SEARCH.most):
            notes.append(f"The settings were compared on a sample of {swept:,} objects.")
        if self._is_sampled:
            notes.append(
                f"A sample of {len(space.objects):,} objects was clustered. Each of the others "
                "went with its nearest object in the sample."
            )
        if by_contours and space.basins is not None:
            notes.append(
                "The recommended contours follow the peaks and valleys of the objects' density. "
                "A clear peak that no contour surrounds is a cluster too."
            )
        return tuple(notes)


def check_sigma(sigma: object) -> None:
    """Refuse a sigma that is not a positive number."""
    if isinstance(sigma, bool) or not isinstance(sigma, Real) or not 0 < float(sigma) < np.inf:
        raise InputError(
            f"Sigma is {sigma!r}. Give a width above 0, in the unit of the dissimilarities, or "
            'leave it at "auto".'
        )


def check_share(share: object) -> None:
    """Refuse a share of outliers that is not from 0 to below 1."""
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 <= float(share) < 1:
        raise InputError(
            f"The share of outliers is {share!r}. Give a number from 0 to below 1, such as 0.1 "
            'for a tenth of the objects, or leave it at "auto".'
        )


def _neighbourhoods_of(graph: Graph, space: Space, beat: Heartbeat) -> _Neighbourhoods:
    graph = swept = replace(graph, basins=space.basins)
    if len(graph) > (size := limits.SIGMA_SEARCH.most):
        swept = graph_of(graph.squares[:size, :size].copy(), space.counts[:size], beat)
        swept = replace(swept, basins=None if space.basins is None else space.basins[:size])
    sigmas = sigmas_for(swept)
    if space.basins is not None:
        sigmas = np.geomspace(sigmas[0] * len(swept) / len(graph), sigmas[-1], len(sigmas))
    return _Neighbourhoods(graph, swept, sigmas)


def _criterion_of(
    squares: Floats, counts: Indices, places: Indices, codes: Indices, swept: Floats, scale: float
) -> Criterion:
    """Compute J for objects at `places` in `squares`, `counts` times each, in classes `codes`.

    One pass makes a histogram of the pairs, after which a sigma costs next to nothing. As in the
    paper, w includes each object's pair with itself.
    """
    pairs, sums = np.zeros(2 * _BINS), np.zeros(2 * _BINS)
    for part in row_blocks(len(places), len(places), cells=1 << 19):
        block = squares[places[part]].take(places, axis=1)
        bins = (block.view(np.int32) >> _DROPPED_BITS) + _BINS * (codes[part, None] != codes)
        weights = np.outer(counts[part].astype(float), counts)
        pairs += np.bincount(bins.ravel(), weights.ravel(), 2 * _BINS)
        sums += np.bincount(bins.ravel(), (weights * block).ravel(), 2 * _BINS)
    used = np.flatnonzero(pairs)
    means, pairs, apart = sums[used] / pairs[used], pairs[used], used >= _BINS
    shares = np.array([pairs * side / pairs[side].sum() for side in (~apart, apart)])

    def parts(sigmas: Floats) -> Floats:
        return shares @ np.exp(-means[:, None] / (2 * sigmas**2))

    low, high = swept[0] / 4, 4 * max(swept[-1], np.sqrt(means.max()))
    for _ in range(4):
        sigmas = np.geomspace(low, high, 60)
        within, between = parts(sigmas)
        index = int(np.argmin(between - within))
        low, high = sigmas[max(index - 1, 0)], sigmas[min(index + 1, len(sigmas) - 1)]
    best = float(sigmas[index])
    sigmas = np.geomspace(min(swept[0], best / 2), max(swept[-1], 3 * best), _CURVE_POINTS)
    within, between = parts(sigmas)
    return Criterion(sigmas * scale, within, between, best * scale)


def _cross_validated(
    squares: Floats,
    counts: Indices,
    codes: Indices,
    groups: Indices,
    sigmas: Floats,
    shares: Sequence[float],
    progress: Progress,
) -> tuple[float, float]:
    """Choose the sigma and share whose clusters best match held-out labels, by ARI."""
    folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
    scores = np.zeros((len(sigmas), len(shares)))
    done = 0.0

    def beat() -> None:
        progress(Step(done, "Cross-validating sigma"))

    for fold in range(_FOLDS):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero((folds == fold) & (codes >= 0))
        if not len(train) or not len(test):
            continue
        graph = graph_of(squares[np.ix_(train, train)], counts[train], beat)
        nearest = squares[np.ix_(test, train)].argmin(axis=1)
        for row, sigma in enumerate(sigmas):
            done = (fold + row / len(sigmas)) / _FOLDS
            trials = trials_at(graph, sigma, shares, beat)
            scores[row] += [adjusted_rand(codes[test], t.labels[nearest]) for t in trials]
    row, column = divmod(int(scores.argmax()), len(shares))
    return float(sigmas[row]), shares[column]
