"""The table of map kinds. A kind's module is imported only when its map is computed."""

from dataclasses import dataclass
from pkgutil import resolve_name

from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.building import in_memory
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within
from explorer.learning.maps.projection import Projection


@dataclass(frozen=True)
class MapKind:
    """`function` is `module:name` in this package; it takes dissimilarities and a progress.

    If it needs all pairs, `placing` names the function that makes do with a sample.
    """

    title: str
    axis: str
    explanation: str
    function: str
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


def project(kind: str, dissimilarities: Dissimilarities, progress: Progress = silent) -> Projection:
    """The map of one kind. The steps of an iterative one carry a `Projection` as preview."""
    if kind not in MAP_KINDS:
        raise InputError(f"There is no map called {kind!r}. Choose from {', '.join(MAP_KINDS)}.")
    chosen = MAP_KINDS[kind]
    progress(Step(0.0, f"Preparing {chosen.title}"))
    fit = resolve_name(f"{__package__}.{chosen.function}")
    if chosen.placing is None:
        return fit(dissimilarities, progress)
    if not dissimilarities.fits(limits.FULL_MAP):
        return resolve_name(f"{__package__}.{chosen.placing}")(fit, dissimilarities, progress)
    return fit(in_memory(dissimilarities, within(progress, 0, 0)), progress)
