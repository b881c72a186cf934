"""Support vector clustering of one set of objects, at any settings or at the recommended ones."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import counted, percent
from explorer.learning.clusters.clustering import Candidate, Clustering, Criterion, Search, Sphere
from explorer.learning.clusters.consensus import adjusted_rand, consensus_of
from explorer.learning.clusters.criterion import criterion_of, cross_validated
from explorer.learning.clusters.labelling import (
    by_falling_size,
    components,
    graph_of,
    grown,
    seeds_of,
)
from explorer.learning.clusters.space import core_squares, space_of
from explorer.learning.clusters.sphere import Heartbeat, kernel_of, solve
from explorer.learning.clusters.sweep import SHARES, Trial, sigmas_for, trials_at

MAX_OBJECTS = 50_000
MAX_SWEPT = 2_000
_ALTERNATIVES = 4
_LEAST_ALTERNATIVE_SUPPORT = 0.01
_MOST_CONFIRMATIONS = 6


class Clusterer:
    """Holds what all settings share. Nothing changes after construction, so threads can share it.

    Every sigma is in the unit of the dissimilarities.
    """

    def __init__(
        self, dissimilarities: Dissimilarities, progress: Progress = silent, random_state: int = 0
    ) -> None:
        n = len(dissimilarities)
        if not 0 < n <= MAX_OBJECTS:
            raise InputError(
                f"There are {counted(n, 'object')}, and clustering takes from 1 to "
                f"{MAX_OBJECTS:,}. Cluster a sample of that size."
            )
        self._dissimilarities = dissimilarities
        rng = np.random.default_rng(random_state)
        self._space = space = space_of(dissimilarities, rng, within(progress, 0, 0.4))
        squares = core_squares(dissimilarities, space, within(progress, 0.4, 0.7))
        beat = _heartbeat(progress, 0.7, "Finding each object's neighbours")
        self._graph = self._swept = graph_of(squares, space.counts, beat)
        if len(squares) > MAX_SWEPT:
            sample = squares[:MAX_SWEPT, :MAX_SWEPT].copy()
            self._swept = graph_of(sample, space.counts[:MAX_SWEPT], beat)
        self._sigmas = sigmas_for(self._swept)
        self._rest = np.flatnonzero(space.places < 0)
        self._nearest = space.places.copy()
        for part in row_blocks(len(self._rest), len(squares)):
            progress(Step(0.8 + 0.2 * part.start / len(self._rest), "Placing the other objects"))
            self._nearest[self._rest[part]] = self._rest_squares(part).argmin(axis=1)
        self.notes = self._notes()

    def at(
        self,
        sigma: float,
        outlier_share: float,
        n_clusters: int | None = None,
        progress: Progress = silent,
        complete_graph: bool = False,
    ) -> Clustering:
        """The clusters at these settings: at most `n_clusters`, if that is given."""
        check_sigma(sigma)
        check_share(outlier_share)
        self._check_count(n_clusters)
        graph, space, width = self._graph, self._space, sigma / self._space.scale
        beat = _heartbeat(progress, 0, "Fitting the sphere")
        solution = solve(kernel_of(graph.squares, width, beat), graph.weights, outlier_share, beat)
        beat = _heartbeat(progress, 0.5, "Joining objects into clusters")
        parts = components(graph, solution, width, beat, complete_graph)
        labels = grown(graph, seeds_of(graph, parts, n_clusters))
        outliers = ~solution.inside[self._nearest]
        on_boundary = (solution.inside & (solution.beta > 0))[self._nearest] & (space.places >= 0)
        support = np.flatnonzero(solution.beta)
        beta = solution.beta[support]
        for part in row_blocks(len(self._rest), len(graph)):
            beat()
            f = kernel_of(self._rest_squares(part).take(support, axis=1), width) @ beta
            outliers[self._rest[part]] = f < solution.level
        sphere = Sphere(
            float(sigma), float(outlier_share), space.objects[support], beta, solution.level
        )
        return Clustering(sphere, by_falling_size(labels[self._nearest]), outliers, on_boundary)

    def search(
        self,
        n_clusters: int | None = None,
        progress: Progress = silent,
        sigma: float | None = None,
        outlier_share: float | None = None,
    ) -> Search:
        """Choose the settings that are not given, without labels.

        Given `n_clusters`, there are no alternatives, and no evidence of groups is asked for.
        """
        self._check_count(n_clusters)
        sigmas = self._sigmas if sigma is None else np.array([sigma / self._space.scale])
        shares = SHARES if outlier_share is None else (outlier_share,)
        trials = self._sweep(sigmas, shares, n_clusters, within(progress, 0, 0.9))
        beat = _heartbeat(progress, 0.9, "Comparing the results")
        votes = consensus_of(self._swept, trials, n_clusters, beat)
        tried, ranking = tuple(map(self._candidate, trials, votes.support)), votes.ranking()

        def candidate(index: int) -> Candidate:
            return self._confirmed(votes.like(index), n_clusters, votes.support[index], beat)

        if n_clusters is not None or sigma is not None:
            most = max(range(len(trials)), key=lambda i: trials[i].count)
            chosen = candidate(ranking[0] if ranking else most)
            return Search(tried, chosen, (), chosen.n_clusters > 1)
        best = votes.recommended(beat)
        chosen = self._one_cluster(shares[0], beat) if best is None else candidate(best)
        by_count, seen = {chosen.n_clusters: chosen}, {chosen.n_clusters}
        for index in ranking:
            if len(seen) > _ALTERNATIVES or votes.support[index] < _LEAST_ALTERNATIVE_SUPPORT:
                break
            if trials[index].count not in seen:
                seen.add(trials[index].count)
                other = candidate(index)
                by_count.setdefault(other.n_clusters, other)
        return Search(tried, chosen, tuple(by_count.values())[1:], chosen.n_clusters > 1)

    def criterion(self, codes: Indices) -> Criterion | None:
        """The paper's J for a partition, without its objects coded -1; None for a single group."""
        places, codes = self._space.places, np.asarray(codes)
        known = (codes >= 0) & (places >= 0)
        kinds, counts = np.unique([places[known], codes[known]], axis=1, return_counts=True)
        if len(np.unique(kinds[1])) < 2:
            return None
        if len(np.unique(kinds[1, kinds[0] < MAX_SWEPT])) == len(np.unique(kinds[1])):
            kinds, counts = kinds[:, kinds[0] < MAX_SWEPT], counts[kinds[0] < MAX_SWEPT]
        squares, scale = self._graph.squares, self._space.scale
        return criterion_of(squares, counts, kinds[0], kinds[1], self._sigmas, scale)

    def grid(
        self,
        codes: Indices,
        groups: Indices | None = None,
        outlier_share: float | None = None,
        n_clusters: int | None = None,
        progress: Progress = silent,
    ) -> tuple[float, float]:
        """The sigma and outlier share that cross-validation against the labels chooses."""
        m = len(self._swept)
        objects, counts = self._space.objects[:m], self._space.counts[:m]
        units = np.arange(m) if groups is None else groups[objects]
        shares = SHARES if outlier_share is None else (outlier_share,)
        sigma, share = cross_validated(
            self._swept.squares,
            counts,
            codes[objects],
            units,
            self._sigmas,
            shares,
            n_clusters,
            progress,
        )
        return sigma * self._space.scale, share

    def place(self, clustering: Clustering, rows: NDArray[np.number]) -> tuple[Indices, Floats]:
        """New objects' clusters, and `f - level`, which is negative outside the sphere.

        `rows` holds their true dissimilarities to all the clustered objects. Each joins the
        cluster of the nearest one, as outliers do.
        """
        space, sphere = self._space, clustering.sphere
        labels, margins = np.empty(len(rows), np.intp), np.empty(len(rows))
        for part in row_blocks(*rows.shape):
            squares = space.squares(rows[part].take(space.objects, axis=1))
            labels[part] = clustering.labels[space.objects[squares.argmin(axis=1)]]
            to_support = squares.take(space.places[sphere.support], axis=1)
            margins[part] = kernel_of(to_support, sphere.sigma / space.scale) @ sphere.beta
        return labels, margins - sphere.level

    def _sweep(
        self, sigmas: Floats, shares: Sequence[float], n_clusters: int | None, progress: Progress
    ) -> list[Trial]:
        trials: list[Trial] = []
        # The middle of the range comes first, since it makes the best early picture.
        for done, index in enumerate(np.argsort(abs(np.arange(len(sigmas)) - len(sigmas) * 0.6))):
            text = "Trying values of sigma"
            beat = _heartbeat(progress, done / len(sigmas), text)
            trials += trials_at(self._swept, float(sigmas[index]), shares, n_clusters, beat)
            if done in (0, 5):
                support = consensus_of(self._swept, trials, n_clusters, beat).support
                best = self._candidate(trials[int(support.argmax())], 0)
                preview = partial(self.at, best.sigma, best.outlier_share, n_clusters)
                progress(Step((done + 1) / len(sigmas), text, preview))
        return sorted(trials, key=lambda trial: trial.sigma)

    def _candidate(self, trial: Trial, support: float) -> Candidate:
        sigma = trial.sigma * self._space.scale
        return Candidate(sigma, trial.outlier_share, trial.count, float(support))

    def _confirmed(
        self, alike: list[Trial], n_clusters: int | None, support: float, beat: Heartbeat
    ) -> Candidate:
        """The first of these trials whose clusters hold beyond the swept sample, or the closest."""
        if self._swept is self._graph:
            return self._candidate(alike[0], support)
        checked = []
        for trial in alike[:: -(-len(alike) // _MOST_CONFIRMATIONS)]:
            [whole] = trials_at(self._graph, trial.sigma, [trial.outlier_share], n_clusters, beat)
            match = adjusted_rand(trial.labels, whole.labels[:MAX_SWEPT])
            checked.append((match, whole))
            if match > 0.98 and whole.count == trial.count:
                return self._candidate(whole, support)
        return self._candidate(max(checked, key=lambda pair: pair[0])[1], support)

    def _one_cluster(self, share: float, beat: Heartbeat) -> Candidate:
        sigma = float(self._sigmas[-1])
        while (trial := next(trials_at(self._graph, sigma, [share], None, beat))).count > 1:
            sigma *= 2
        return self._candidate(trial, 0)

    def _rest_squares(self, part: slice) -> Floats:
        entries = self._dissimilarities.block(self._rest[part], self._space.objects)
        return self._space.squares(entries)

    def _check_count(self, n_clusters: int | None) -> None:
        if n_clusters is None:
            return
        if isinstance(n_clusters, bool) or not isinstance(n_clusters, Integral) or n_clusters < 1:
            raise InputError(
                f"The number of clusters is {n_clusters!r}. Give a whole number of 1 or more, or "
                "leave it open."
            )
        if n_clusters > len(self._graph):
            raise InputError(
                f"{n_clusters:,} clusters cannot be made of "
                f"{counted(len(self._graph), 'distinct object')}. Ask for fewer."
            )

    def _notes(self) -> tuple[str, ...]:
        notes = []
        if (clipping := self._space.clipping) is not None:
            notes.append(
                "The dissimilarities are far from Euclidean: negative eigenvalues make up "
                f"{percent(clipping.negative_share)} of all. They were clipped for clustering."
            )
        if self._swept is not self._graph:
            notes.append(f"The settings were compared on a sample of {MAX_SWEPT:,} objects.")
        if len(self._rest):
            notes.append(
                f"The sphere was fitted to a sample of {len(self._graph):,} objects. Each of the "
                "others joined the cluster of its nearest object in the sample."
            )
        return tuple(notes)


def check_sigma(sigma: object) -> None:
    if isinstance(sigma, bool) or not isinstance(sigma, Real) or not 0 < float(sigma) < np.inf:
        raise InputError(
            f"Sigma is {sigma!r}. Give a width above 0, in the unit of the dissimilarities, or "
            'leave it at "auto".'
        )


def check_share(share: object) -> None:
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 <= float(share) < 1:
        raise InputError(
            f"The share of outliers is {share!r}. Give a number from 0 to below 1, such as 0.1 "
            'for a tenth of the objects, or leave it at "auto".'
        )


def _heartbeat(progress: Progress, fraction: float, text: str) -> Heartbeat:
    return partial(progress, Step(fraction, text))
