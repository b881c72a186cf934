"""The table of map kinds. A kind's module is imported only when its map is computed."""

from dataclasses import dataclass
from pkgutil import resolve_name

from explorer.core.dissimilarities import Dissimilarities
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent
from explorer.learning.maps.projection import Projection

# The iterative maps visit every pair of objects in each of some hundred steps.
_MAX_ITERATED = 20_000


@dataclass(frozen=True)
class MapKind:
    """`function` is `module:name` in this package; it takes dissimilarities and a progress."""

    title: str
    axis: str
    explanation: str
    function: str
    max_objects: int | None = None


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
        _MAX_ITERATED,
    ),
    "nonmetric": MapKind(
        "NMDS (non-metric MDS)",
        "NMDS",
        "Keeps only the rank order: more similar pairs lie closer together. "
        "Stress under 0.1 is good; above 0.2 the picture can mislead.",
        "stress:nonmetric_mds",
        _MAX_ITERATED,
    ),
    "tsne": MapKind(
        "t-SNE",
        "t-SNE",
        "Keeps each object beside its closest neighbours, which brings out groups. "
        "The sizes of the groups and the gaps between them mean little.",
        "tsne:tsne",
        _MAX_ITERATED,
    ),
}


def project(kind: str, dissimilarities: Dissimilarities, progress: Progress = silent) -> Projection:
    """The map of one kind. The steps of an iterative one carry a `Projection` as preview."""
    if kind not in MAP_KINDS:
        raise InputError(f"There is no map called {kind!r}. Choose from {', '.join(MAP_KINDS)}.")
    chosen, n = MAP_KINDS[kind], len(dissimilarities)
    if chosen.max_objects is not None and n > chosen.max_objects:
        raise InputError(
            f"{chosen.title} can map at most {chosen.max_objects:,} objects, and this data has "
            f"{n:,}. Use {MAP_KINDS['pcoa'].title}, or open fewer objects."
        )
    progress(Step(0.0, f"Preparing {chosen.title}"))
    return resolve_name(f"{__package__}.{chosen.function}")(dissimilarities, progress)
