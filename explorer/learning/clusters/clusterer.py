"""Support vector clustering of one set of objects, at any settings or at the recommended ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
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
    Clustering,
    Criterion,
    Search,
    Sphere,
    adjusted_rand,
    by_falling_size,
)
from explorer.learning.clusters.communities import communities_of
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
_SWEPT_WITH_BASINS = 800


@dataclass(frozen=True, eq=False)
class _Neighbourhoods:
    """The neighbour graphs and the range of sigma that all settings share."""

    graph: Graph
    swept: Graph
    """The first objects of `graph`, on which settings are compared; `graph` itself if small."""
    sigmas: Floats
    nearest: Indices
    """For every object, the place in the core of itself, its original or its nearest object."""


class Clusterer:
    """Support vector clustering of one set of objects.

    Holds what all settings share. No call changes a later answer, so threads can share it.

    Every sigma is in the unit of the dissimilarities.
    """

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
        self._prepared(within(progress, 0.7, 1))
        self.notes = self._notes()

    @classmethod
    def from_space(
        cls, dissimilarities: Dissimilarities, space: Space, notes: tuple[str, ...]
    ) -> Self:
        """Restore the clusterer that had this `space`, which is all that its seed decided.

        It places new objects at once, and finds the neighbours when they are first needed.
        """
        clusterer = cls.__new__(cls)
        clusterer._hold(dissimilarities, space)
        clusterer.notes = notes
        return clusterer

    def at(
        self,
        sigma: float,
        outlier_share: float,
        n_clusters: int | None = None,
        progress: Progress = silent,
        complete_graph: bool = False,
    ) -> Clustering:
        """Find the clusters at these settings: at most `n_clusters`, if that is given."""
        check_sigma(sigma)
        check_share(outlier_share)
        self._check_count(n_clusters)
        near = self._prepared(within(progress, 0, 0))
        graph, space, width = near.graph, self.space, sigma / self.space.scale
        beat = heartbeat(progress, 0, "Fitting the sphere")
        solution = solve(kernel_of(graph.squares, width, beat), graph.weights, outlier_share, beat)
        beat = heartbeat(progress, 0.5, "Joining objects into clusters")
        parts = components(graph, solution, width, beat, complete_graph)
        labels = grown(graph, seeds_of(graph, parts, n_clusters), n_clusters)
        outliers = ~solution.inside[near.nearest]
        on_boundary = (solution.inside & (solution.beta > 0))[near.nearest] & (space.places >= 0)
        support = np.flatnonzero(solution.beta)
        beta = solution.beta[support]
        sphere = Sphere(
            float(sigma), float(outlier_share), space.objects[support], beta, solution.level
        )
        return Clustering(sphere, by_falling_size(labels[near.nearest]), outliers, on_boundary)

    def search(
        self,
        n_clusters: int | None = None,
        progress: Progress = silent,
        sigma: float | None = None,
        outlier_share: float | None = None,
        alternatives: bool = True,
    ) -> Search:
        """Choose the settings that are not given, without labels.

        Given `n_clusters`, there are no alternatives, and no evidence of groups is asked for.
        """
        self._check_count(n_clusters)
        near = self._prepared(within(progress, 0, 0))
        swept, sigmas, basins = near.swept, near.sigmas, self.space.basins
        by_basins = basins is not None and n_clusters in (None, basins.max() + 1)
        if basins is not None and not by_basins:
            beat = heartbeat(progress, 0, "Finding each object's neighbours")
            swept = _first_of(near.graph, self.space, limits.SIGMA_SEARCH.most, beat)
            sigmas = sigmas_for(swept)

        def preview(sigma: float, share: float) -> Clustering:
            return self.at(sigma, share, n_clusters)

        searcher = Searcher(near.graph, swept, self.space.scale, n_clusters, by_basins, preview)
        return searcher.search(
            sigmas if sigma is None else np.array([sigma / self.space.scale]),
            SHARES if outlier_share is None else (outlier_share,),
            alternatives,
            progress,
        )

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
        n_clusters: int | None = None,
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
            n_clusters,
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

    def place(self, clustering: Clustering, rows: NDArray[np.number]) -> tuple[Indices, Floats]:
        """Return new objects' clusters, and `f - level`, which is negative outside the sphere.

        `rows` holds their true dissimilarities to all the clustered objects, or to the `needed`
        ones. Each joins the cluster of the nearest one, as outliers do.
        """
        space, sphere = self.space, clustering.sphere
        labels, margins = np.empty(len(rows), np.intp), np.empty(len(rows))
        columns = space.objects
        if rows.shape[1] != len(space.places):
            columns = np.searchsorted(self.needed, columns)
        for part in row_blocks(len(rows), len(columns)):
            squares = space.squares(rows[part].take(columns, axis=1))
            labels[part] = clustering.labels[space.objects[squares.argmin(axis=1)]]
            to_support = squares.take(space.places[sphere.support], axis=1)
            margins[part] = kernel_of(to_support, sphere.sigma / space.scale) @ sphere.beta
        return labels, margins - sphere.level

    def _hold(self, dissimilarities: Dissimilarities, space: Space) -> None:
        self._dissimilarities, self.space = dissimilarities, space
        self._is_sampled = bool((space.places < 0).any())
        self._neighbourhoods: _Neighbourhoods | None = None

    def _prepared(self, progress: Progress = silent) -> _Neighbourhoods:
        # Set in one step, so that another thread, or a cancelled one, never sees half of it.
        if self._neighbourhoods is None:
            self._neighbourhoods = _neighbourhoods_of(self._dissimilarities, self.space, progress)
        return self._neighbourhoods

    def _check_count(self, n_clusters: int | None) -> None:
        if n_clusters is None:
            return
        if isinstance(n_clusters, bool) or not isinstance(n_clusters, Integral) or n_clusters < 1:
            raise InputError(
                f"The number of clusters is {n_clusters!r}. Give a whole number of 1 or more, or "
                "leave it open."
            )
        if n_clusters > len(self.space.objects):
            raise InputError(
                f"{n_clusters:,} clusters cannot be made of "
                f"{counted(len(self.space.objects), 'distinct object')}. Ask for fewer."
            )

    def _notes(self) -> tuple[str, ...]:
        notes = []
        if (clipping := self.space.clipping) is not None:
            notes.append(
                "The dissimilarities are far from Euclidean: negative eigenvalues make up "
                f"{percent(clipping.negative_share)} of all. They were clipped for clustering."
            )
        if self._prepared().graph.communities:
            notes.append(
                "The objects differ in many ways at once. Where the contours fall apart into "
                "single objects, close neighbours are gathered into clusters."
            )
        near = self._prepared()
        if near.swept is not near.graph:
            notes.append(f"The settings were compared on a sample of {len(near.swept):,} objects.")
        if self._is_sampled:
            notes.append(
                f"The sphere was fitted to a sample of {len(self.space.objects):,} objects. Each "
                "of the others joined the cluster of its nearest object in the sample, and is an "
                "outlier if that one is."
            )
        if self.space.basins is not None:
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


def _neighbourhoods_of(
    dissimilarities: Dissimilarities, space: Space, progress: Progress
) -> _Neighbourhoods:
    squares = core_squares(dissimilarities, space, within(progress, 0, 0.5))
    beat = heartbeat(progress, 0.5, "Finding each object's neighbours")
    graph = graph_of(squares, space.counts, beat)
    communities = communities_of(graph, beat) if space.basins is None else {}
    graph = swept = replace(graph, communities=communities, basins=space.basins)
    size = (
        limits.SIGMA_SEARCH.most
        if space.basins is None
        else min(limits.SIGMA_SEARCH.most, _SWEPT_WITH_BASINS)
    )
    if len(squares) > size:
        swept = _first_of(graph, space, size, beat)
    sigmas = sigmas_for(swept)
    if space.basins is not None:
        sigmas = np.geomspace(sigmas[0] * len(swept) / len(graph), sigmas[-1], len(sigmas))
    nearest = nearest_in(dissimilarities, space, within(progress, 0.7, 1))
    return _Neighbourhoods(graph, swept, sigmas, nearest)


def _first_of(graph: Graph, space: Space, size: int, beat: Heartbeat) -> Graph:
    """Build the graph of the first `size` objects of the core."""
    return replace(
        graph_of(graph.squares[:size, :size].copy(), space.counts[:size], beat),
        communities={count: labels[:size] for count, labels in graph.communities.items()},
        basins=None if graph.basins is None else graph.basins[:size],
    )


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
    n_clusters: int | None,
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
            trials = trials_at(graph, sigma, shares, n_clusters, beat)
            scores[row] += [adjusted_rand(codes[test], t.labels[nearest]) for t in trials]
    row, column = divmod(int(scores.argmax()), len(shares))
    return float(sigmas[row]), shares[column]
