"""The kinds of map, making one, and scoring how many neighbours it keeps."""

from dataclasses import dataclass
from pkgutil import resolve_name

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.building import in_memory
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import drawn
from explorer.core.progress import Progress, Step, silent, within

_SCORED_NEIGHBOURS = 10
_SECONDS = 0.7
_LEAST_POOL = 500
_FEWEST_PROBES, _MOST_PROBES = 40, 1_000


@dataclass(frozen=True, eq=False)
class Projection:
    """Coordinates, (n, k) with k >= 2, from the entry `kind` of `MAP_KINDS`.

    PCoA has `shares`, each axis's eigenvalue over the sum of all positive ones, and
    `negative_share`, the negative eigenvalues' part of the sum of all absolute values. Metric and
    non-metric MDS have `stress`, Kruskal's stress-1.

    `sample` is the number of objects on which an iterative map was fitted, or whose eigenvalues
    gave PCoA's totals; None if nothing was sampled or estimated from landmarks.
    """

    kind: str
    coordinates: Floats
    shares: Floats | None = None
    negative_share: float | None = None
    shares_estimated: bool = False
    stress: float | None = None
    sample: int | None = None


@dataclass(frozen=True)
class MapKind:
    """One kind of map, with the words that explain it.

    `function` is `module:name` in this package; it takes dissimilarities and a progress.

    If it needs all pairs, `placing` names the function that makes do with a sample.
    """

    title: str
    axis: str
    explanation: str
    function: str = ""
    placing: str | None = None


MAP_KINDS = {
    "pcoa": MapKind(
        "PCoA (classical MDS)",
        "PCoA",
        "Shows the largest differences first. Each axis holds a share of the variation; "
        "groups that overlap here may separate on later axes.",
        "classical:pcoa",
    ),
    "metric": MapKind(
        "Metric MDS",
        "MDS",
        "Makes the distances on the map match your dissimilarities as closely as a flat picture "
        "can. Stress is the mismatch that is left: 0 is perfect, above 0.2 is poor.",
        "stress:metric_mds",
        "placing:by_stress",
    ),
    "nonmetric": MapKind(
        "NMDS (non-metric MDS)",
        "NMDS",
        "Keeps only the rank order: more similar pairs lie closer together. "
        "Stress under 0.1 is good; above 0.2 the picture can mislead.",
        "stress:nonmetric_mds",
        "placing:by_stress",
    ),
    "tsne": MapKind(
        "t-SNE",
        "t-SNE",
        "Keeps each object beside its closest neighbours, which brings out groups. "
        "The sizes of the groups and the gaps between them mean little.",
        "tsne:tsne",
        "placing:by_neighbours",
    ),
}
CLASSIFIER = "classifier"
ALL_MAPS = MAP_KINDS | {
    CLASSIFIER: MapKind(
        "Classifier’s map",
        "Classifier’s map",
        "Shows the objects as the classifier sees them, on the shaded region that each class "
        "wins. Close calls lie near a border. The layout was learned from the classes, so its "
        "gaps are no evidence that they differ.",
    )
}
"""The maps of the dissimilarities, and the one that is made from a model."""


def project(kind: str, dissimilarities: Dissimilarities, progress: Progress = silent) -> Projection:
    """Make a map of one kind. The steps of an iterative one carry a `Projection` as preview."""
    if kind not in MAP_KINDS:
        raise InputError(f"There is no map called {kind!r}. Choose from {', '.join(ALL_MAPS)}.")
    chosen = MAP_KINDS[kind]
    progress(Step(0.0, f"Preparing {chosen.title}"))
    fit = resolve_name(f"{__package__}.{chosen.function}")
    if chosen.placing is None:
        return fit(dissimilarities, progress)
    if not dissimilarities.fits(limits.FULL_MAP):
        return resolve_name(f"{__package__}.{chosen.placing}")(fit, dissimilarities, progress)
    return fit(in_memory(dissimilarities, within(progress, 0, 0)), progress)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each object's k true neighbours, with every object that ties for the last places.

    `closer` (n, k) lists those closer than the k-th, padded with -1. `tied` (n, n / 8) has a bit
    for each object exactly as far as the k-th: there can be thousands.

    Of many objects, only a `pool` is looked at, and the rows are those of its first members. The
    ten nearest of 100,000 are lost on any map, so a score among them would tell no two maps apart.
    """

    k: int
    closer: Indices
    tied: NDArray[np.uint8]
    pool: Indices | None = None

    def preserved(self, coordinates: Floats) -> float:
        """Return the mean share of an object's k true neighbours among its k nearest on a map."""
        if self.k == 0:
            return 1.0
        points = coordinates if self.pool is None else coordinates[self.pool]
        shown = _nearest_on_map(points, len(self.closer), self.k)
        closer = (shown[:, :, None] == self.closer[:, None, :]).sum(axis=(1, 2))
        tied = (np.take_along_axis(self.tied, shown // 8, axis=1) >> shown % 8 & 1).sum(axis=1)
        open_places = (self.closer < 0).sum(axis=1)
        return float((closer + np.minimum(tied, open_places)).mean() / self.k)


def true_neighbours(dissimilarities: Dissimilarities, progress: Progress = silent) -> Neighbours:
    """Find ten neighbours an object, but at most a third of the others, or any map keeps them."""
    n = probes = len(dissimilarities)
    budget, pool = dissimilarities.budget(_SECONDS), None
    if n > limits.FULL_MAP.most or n * n > budget:
        size = min(limits.FULL_MAP.most, max(budget // 200, _LEAST_POOL))
        pool = drawn(n, size, seed=3)
        dissimilarities, n = dissimilarities.subset(pool), len(pool)
        probes = min(n, max(budget // n, _FEWEST_PROBES), _MOST_PROBES)
    k = min(_SCORED_NEIGHBOURS, max(1, (n - 1) // 3), n - 1)
    closer, tied = np.full((probes, k), -1), np.zeros((probes, (n + 7) // 8), np.uint8)
    for part in dissimilarities.strips(probes if k else 0, n):
        progress(Step(part.start / probes, "Finding each object's neighbours"))
        stored = dissimilarities.block(part)
        entries = stored.astype(np.result_type(stored, np.float32), order="C")
        np.fill_diagonal(entries[:, part], np.inf)
        radius = np.partition(entries, k - 1, axis=1)[:, k - 1 : k]
        rows, columns = np.divmod(np.flatnonzero(entries < radius), n)
        closer[part][rows, np.arange(len(rows)) - np.searchsorted(rows, rows)] = columns
        tied[part] = np.packbits(entries == radius, axis=1, bitorder="little")
    return Neighbours(k, closer, tied, pool)


def _nearest_on_map(coordinates: Floats, n_rows: int, k: int) -> Indices:
    from scipy.spatial import KDTree

    points = coordinates / (np.abs(coordinates).max() or 1.0)
    # Points on one spot would otherwise be ranked by their rows, which often follow the classes.
    points = points + np.random.default_rng(0).normal(scale=1e-11, size=points.shape)
    return KDTree(points).query(points[:n_rows], k + 1)[1][:, 1:]
