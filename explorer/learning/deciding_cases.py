"""Reducing each prototype to a few real objects, so that new cases need only those columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import shuffled_by_class
from explorer.core.progress import Heartbeat
from explorer.learning.assignment import smallest
from explorer.learning.costs import (
    GLVQCost,
    importances,
    margins,
    own_and_other,
    phi,
    suitable_slope,
)
from explorer.learning.mixtures import Mixtures, Pool
from explorer.learning.model import Model, Prototype
from explorer.learning.solvers import Reporter, descend

if TYPE_CHECKING:
    from explorer.learning.case_search import Seat

_SWEEPS = 12
_CANDIDATES, _FEWEST_CANDIDATES = 256, 8
# On landmark data, where entries have to be measured.
_HERDED_AMONG = 500
# The search's slope and rivalry. Mixtures of several cases can meet a stricter cost than one case.
_FOR_ONE, _FOR_SEVERAL = (0.9, 2.0), (1.4, 7.0)
_JUDGES = 500
# A swap is a large move, and overfits under the slope that suits small steps.
_SOFTEN = 0.375
# In misclassified objects.
_WORTH_A_SWAP = 0.05
_TEXT = "Choosing the deciding cases"


@dataclass(frozen=True, eq=False)
class Reduction:
    """The ways to reduce the prototypes of a trained model to at most `k` objects each."""

    model: Model
    dissimilarities: Dissimilarities
    codes: Indices
    k: int
    heartbeat: Heartbeat

    def nearest(self) -> Model:
        """Reduce by the paper's rule: equal weights on the nearest labelled objects."""
        labelled = np.flatnonzero((self.codes >= 0) | (self.codes < 0).all())
        mixing, cases = self.model.mixing(self.dissimilarities), []
        for prototype, row in zip(self.model.prototypes, self._targets(), strict=True):
            self.heartbeat()
            cases.append(mixing.nearest(prototype, row, labelled, self.k)[0])
        return self._even(cases)

    def herded(self) -> Model:
        """Reduce to equal weights on objects that together stand where the prototype stood."""
        return self._even(self._herd(self._targets()))

    def optimised(self, reporter: Reporter) -> Model:
        """Reduce to herded objects, swap them while the cost falls, and then weigh them."""
        from explorer.learning.case_search import anneal_cases  # It imports numba.

        rng = np.random.default_rng(0)
        judges, shares = self._judges(rng)
        seats = self._seats(judges)
        values = np.array([seat.to_judges() for seat in seats])
        mu, totals = margins(*own_and_other(values, self.model.labels, self.codes[judges]))
        slope = suitable_slope(mu) * _SOFTEN
        steeper, rivalry = _FOR_ONE if self.k == 1 else _FOR_SEVERAL
        for done in anneal_cases(seats, shares, steeper * slope / totals, rivalry, _SWEEPS, rng):
            reporter.step(done, _TEXT)
        model = self._even([seat.candidates.objects[seat.places] for seat in seats])
        del seats
        return model if self.k == 1 else self._weighted(model, slope, judges)

    def reweighted(self) -> Model:
        """Keep the cases of a reduced model, and fit their weights."""
        return self._weighted(self.model, self.slope(self._targets()), np.arange(len(self.codes)))

    def slope(self, distances: Floats) -> float:
        """Return the slope of the GLVQ cost for choosing and weighting cases."""
        labels = self.model.labels
        mu = margins(*own_and_other(distances, labels, self.codes))[0]
        return suitable_slope(mu[np.isin(self.codes, labels)]) * _SOFTEN

    def swapped(
        self,
        distances: Floats,
        index: int,
        cases: Indices,
        pool: Indices,
        slope: float,
        fixed: int = 0,
    ) -> Indices:
        """Swap one prototype's cases, but for the first `fixed`, for the best of the `pool`.

        The pool is sorted and holds the cases. Their even mixture's row is put into `distances`.
        """
        judges, cost = self._contest(distances, index, slope)
        k, places = len(cases), np.searchsorted(pool, cases)
        rows, among = self._entries(pool, judges), self._entries(pool, pool)
        for slot in range(fixed, k):
            self.heartbeat()
            kept = np.delete(places, slot)
            spreads = (among[np.ix_(kept, kept)].sum() / 2 + among[kept].sum(axis=0)) / k**2
            costs = cost((rows[kept].sum(axis=0) + rows) / k - spreads[:, None])
            if costs.min() < costs[places[slot]] - _WORTH_A_SWAP:
                places[slot] = costs.argmin()
        cases, weights = pool[places], np.full((1, k), 1 / k)
        [sums] = self.dissimilarities.weighted_sums(weights, cases, self.model.geometry)
        distances[index] = sums - sums[cases].mean() / 2
        return cases

    @property
    def _table_side(self) -> int:
        """How many judges there are, and about as many candidates: the search holds all pairs."""
        side = self.dissimilarities.sample_size(limits.DECIDING_CASES)
        return min(max(side, 4 * len(self.model.prototypes)), limits.DECIDING_CASES.most)

    def _judges(self, rng: np.random.Generator) -> tuple[Indices, Floats]:
        """The labelled objects, with the largest classes thinned out, and how much each counts."""
        codes = np.where(np.isin(self.codes, self.model.labels), self.codes, -1)
        order = shuffled_by_class(codes, rng)[(codes < 0).sum() :]
        within_class = np.arange(len(order)) - np.searchsorted(codes[order], codes[order])
        judges = np.sort(order[within_class.argsort(kind="stable")[: self._table_side]])
        of_judges = codes[judges]
        thinning = np.bincount(codes[order])[of_judges] / np.bincount(of_judges)[of_judges]
        shares = importances(codes, self.dissimilarities.sample_weight)
        return judges, shares[judges] * thinning * len(judges) / len(order)

    def _seats(self, judges: Indices) -> "list[Seat]":
        """Each prototype's herded cases and candidates: its whole class, or the nearest of it."""
        from explorer.learning.case_search import Candidates, Seat

        targets, labels = self._targets(), self.model.labels
        width = max(self._table_side // len(labels), _FEWEST_CANDIDATES)
        pools: dict[bytes, Candidates] = {}
        seats = []
        for p, target, cases in zip(
            self.model.prototypes, targets, self._herd(targets), strict=True
        ):
            members = np.flatnonzero(self.codes == p.label)
            if len(members) > min(_CANDIDATES, width * (labels == p.label).sum()):
                members = members[smallest(target[members], min(_CANDIDATES, width))]
            objects = np.union1d(members, cases)
            if (key := objects.tobytes()) not in pools:
                to_judges = np.ascontiguousarray(self._entries(objects, judges).T)
                pools[key] = Candidates(objects, to_judges, self._entries(objects, objects))
            places = np.searchsorted(objects, cases)
            seats.append(Seat(pools[key], places, self.codes[judges] == p.label))
        return seats

    def _targets(self) -> Floats:
        return self.model.to_objects(self.dissimilarities, self.heartbeat)

    def _entries(self, rows: Indices, columns: Indices) -> Floats:
        data, geometry = self.dissimilarities, self.model.geometry
        entries = np.empty((len(rows), len(columns)), np.float32)
        for part in data.strips(*entries.shape):
            self.heartbeat()
            geometry.apply(data.block(rows[part], columns), out=entries[part])
        return entries

    def _even(self, cases: list[Indices]) -> Model:
        """The model that mixes each prototype's cases evenly; one named twice counts twice."""
        prototypes = []
        for prototype, chosen in zip(self.model.prototypes, cases, strict=True):
            support, counts = np.unique(chosen, return_counts=True)
            prototypes.append(self._mixing(prototype, support, counts / len(chosen)))
        return replace(self.model, prototypes=tuple(prototypes))

    def _mixing(self, prototype: Prototype, support: Indices, weights: Floats) -> Prototype:
        spread = float(weights @ self._entries(support, support) @ weights / 2)
        return replace(prototype, support=support, weights=weights, spread=spread)

    def _herd(self, targets: Floats) -> list[Indices]:
        """Add, one by one, the object that brings the even mixture closest to the prototype."""
        cases = []
        for prototype, target in zip(self.model.prototypes, targets, strict=True):
            support, places = prototype.support, []
            if self.dissimilarities.is_approximate:
                support = support[np.sort(smallest(target[support], max(_HERDED_AMONG, self.k)))]
            to_chosen = np.zeros(len(support))
            for size in range(1, min(self.k, len(support)) + 1):
                places.append((target[support] - to_chosen / size).argmin())
                to_chosen += self._entries(support[places[-1:]], support)[0]
            cases.append(support[places])
        return cases

    def _contest(
        self, distances: Floats, index: int, slope: float
    ) -> tuple[Indices, Callable[[Floats], Floats]]:
        """The objects that one prototype matters most to, and their cost for each trial of it."""
        labels = self.model.labels
        rest = np.arange(len(labels)) != index
        own, other = own_and_other(distances[rest], labels[rest], self.codes)
        mine = self.codes == labels[index]
        labelled = np.flatnonzero(self.codes >= 0)
        lead = np.abs(margins(distances[index], np.where(mine, other, own))[0])
        behind = margins(distances[index], np.where(mine, own, other))[0]
        judges = labelled[smallest(np.maximum(lead, behind)[labelled], _JUDGES)]
        own, other, mine = own[judges], other[judges], mine[judges]
        shares = importances(self.codes)[judges]

        def cost(trials: Floats) -> Floats:
            to_own = np.where(mine, np.minimum(own, trials), own)
            to_other = np.where(mine, other, np.minimum(other, trials))
            return phi(slope * margins(to_own, to_other)[0]) @ shares

        return judges, cost

    def _weighted(self, model: Model, slope: float, judges: Indices) -> Model:
        data, codes, sample_weights = (
            self.dissimilarities,
            self.codes,
            self.dissimilarities.sample_weight,
        )
        supports = [prototype.support for prototype in model.prototypes]
        if data.is_approximate:
            # The judges stand for their classes, so that only their true entries are needed.
            held = np.union1d(judges, np.concatenate(supports))
            data, supports = data.exact().subset(held), list(map(held.searchsorted, supports))
            slots, codes = codes + 1, codes[held]
            sample_weights = np.bincount(slots)[slots[held]] / np.bincount(slots[held])[slots[held]]
        pools = [Pool(s, 1, p.label) for s, p in zip(supports, model.prototypes, strict=True)]
        mixtures = Mixtures(data, model.geometry, pools, self.heartbeat)
        start = np.concatenate([p.weights for p in model.prototypes]).astype(np.float32)
        cost = GLVQCost(model.labels, codes, slope, sample_weights=sample_weights)
        states = descend(mixtures, cost, start)
        best = min(states, key=lambda state: state.costs[-1])
        fitted = zip(model.prototypes, mixtures.prototypes(best.weights, best.spreads), strict=True)
        prototypes = tuple(self._mixing(p, p.support, q.weights) for p, q in fitted)
        return replace(model, prototypes=prototypes)
