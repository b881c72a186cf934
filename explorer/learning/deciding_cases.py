"""Reducing each prototype to a few real objects, so that new cases need only those columns."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.geometry import Geometry
from explorer.core.progress import Progress, silent
from explorer.learning.costs import GLVQCost, glvq_terms
from explorer.learning.mixtures import Mixtures, Pool
from explorer.learning.model import Model, Prototype
from explorer.learning.reporting import Reporter
from explorer.learning.solvers import descend

_SWEEPS = 3
_CANDIDATES = 200
_JUDGES = 1000
_SLOPE = 20.0
_TEXT = "Choosing the deciding cases"


def nearest_cases(
    model: Model,
    dissimilarities: Dissimilarities,
    codes: Indices,
    k: int,
    progress: Progress = silent,
) -> Model:
    """The paper's rule: equal weights on the `k` objects of its support nearest to a prototype."""
    reporter = Reporter(progress)
    prototypes = []
    for done, (prototype, distances) in enumerate(
        zip(model.prototypes, model.to_objects(dissimilarities), strict=True)
    ):
        reporter.step(done / len(model.prototypes), _TEXT)
        cases = prototype.support[np.argsort(distances[prototype.support], kind="stable")[:k]]
        prototypes.append(
            _mixing(prototype, cases, np.ones(len(cases)), dissimilarities, model.geometry)
        )
    return replace(model, prototypes=tuple(prototypes))


def optimised_cases(
    model: Model,
    dissimilarities: Dissimilarities,
    codes: Indices,
    k: int,
    progress: Progress = silent,
) -> Model:
    """At most `k` objects a prototype: herded, swapped while the GLVQ cost falls, reweighted."""
    reporter = Reporter(progress)
    geometry, labels = model.geometry, model.labels
    full = model.to_objects(dissimilarities)
    candidates, cases = [], []
    for prototype, target in zip(model.prototypes, full, strict=True):
        reporter.heartbeat()
        order = np.argsort(target[prototype.support], kind="stable")
        candidates.append(prototype.support[order[: max(k, _CANDIDATES)]])
        cases.append(_herd(dissimilarities, geometry, prototype.support, target, k))
    distances = np.array([_even_mixture(dissimilarities, geometry, chosen) for chosen in cases])
    for sweep in range(_SWEEPS):
        for index, label in enumerate(labels):
            reporter.step((sweep + index / len(labels)) / (_SWEEPS + 1), _TEXT)
            own, other = _without(distances, index, labels, codes)
            contest = _Contest(own, other, codes == label, codes >= 0, distances[index])
            pool = np.union1d(candidates[index], cases[index])
            cases[index] = _swap(dissimilarities, geometry, cases[index], pool, contest)
            distances[index] = _even_mixture(dissimilarities, geometry, cases[index])
    pools = [
        Pool(*np.unique(chosen)[None], 1, label)
        for chosen, label in zip(cases, labels, strict=True)
    ]
    start = np.concatenate(
        [np.unique(chosen, return_counts=True)[1] / len(chosen) for chosen in cases]
    )
    mixtures = Mixtures(dissimilarities, geometry, pools, reporter.heartbeat)
    states = descend(mixtures, GLVQCost(labels, codes, _SLOPE), start.astype(np.float32))
    best = min(states, key=lambda state: state.costs[-1])
    reporter.step(1, _TEXT)
    prototypes = tuple(
        replace(old, support=new.support, weights=new.weights, spread=new.spread)
        for old, new in zip(
            model.prototypes, mixtures.prototypes(best.weights, best.spreads), strict=True
        )
    )
    return replace(model, prototypes=prototypes)


class _Contest:
    """The GLVQ cost as a function of one prototype, on the objects where it matters most."""

    def __init__(
        self, own: Floats, other: Floats, mine: Mask, counted: Mask, current: Floats
    ) -> None:
        behind = np.where(counted, current - np.where(mine, own, other), np.inf)
        self.objects = np.sort(np.argsort(behind)[: min(_JUDGES, counted.sum())])
        self._own, self._other, self._mine = (a[self.objects] for a in (own, other, mine))

    def costs(self, trials: Floats) -> Floats:
        """One cost for each row of `trials`, the prototype's distances to `objects`."""
        own = np.where(self._mine, np.minimum(self._own, trials), self._own)
        other = np.where(self._mine, self._other, np.minimum(self._other, trials))
        return glvq_terms(own, other, _SLOPE)[0].sum(axis=1)


def _without(
    distances: Floats, index: int, labels: Indices, codes: Indices
) -> tuple[Floats, Floats]:
    """Each object's nearest own and nearest other distance, were one prototype absent."""
    same = labels[:, None] == codes
    rest = (np.arange(len(labels)) != index)[:, None]
    far = np.float32(1e9)
    return np.where(same & rest, distances, far).min(axis=0), np.where(
        ~same & rest, distances, far
    ).min(axis=0)


def _herd(
    dissimilarities: Dissimilarities, geometry: Geometry, support: Indices, target: Floats, k: int
) -> Indices:
    """Add, one by one, the object that brings the even mixture closest to the prototype."""
    chosen: list[int] = []
    to_chosen = np.zeros(len(support), np.float32)
    for size in range(1, min(k, len(support)) + 1):
        best = (target[support] - to_chosen / size).argmin()
        chosen.append(support[best])
        to_chosen += geometry.apply(dissimilarities.block(support[[best]], support))[0]
    return np.array(chosen)


def _swap(
    dissimilarities: Dissimilarities,
    geometry: Geometry,
    cases: Indices,
    pool: Indices,
    contest: _Contest,
) -> Indices:
    """Replace each case in turn by the object of the sorted `pool` that gives the least cost."""
    k, places = len(cases), np.searchsorted(pool, cases)
    rows = geometry.apply(dissimilarities.block(pool, contest.objects))
    among = geometry.apply(dissimilarities.block(pool, pool))
    for slot in range(k):
        kept = np.delete(places, slot)
        spreads = (among[np.ix_(kept, kept)].sum() / 2 + among[kept].sum(axis=0)) / k**2
        costs = contest.costs((rows[kept].sum(axis=0) + rows) / k - spreads[:, None])
        if costs.min() < costs[places[slot]] - 1e-3:
            places[slot] = costs.argmin()
    return pool[places]


def _even_mixture(dissimilarities: Dissimilarities, geometry: Geometry, cases: Indices) -> Floats:
    sums = geometry.apply(dissimilarities.block(cases)).mean(axis=0)
    return sums - sums[cases].mean() / 2


def _mixing(
    prototype: Prototype,
    cases: Indices,
    weights: Floats,
    dissimilarities: Dissimilarities,
    geometry: Geometry,
) -> Prototype:
    weights = weights / weights.sum()
    spread = weights @ geometry.apply(dissimilarities.block(cases, cases)) @ weights / 2
    return replace(prototype, support=cases, weights=weights, spread=float(spread))
