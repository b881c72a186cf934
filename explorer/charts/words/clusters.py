"""A clustering in words."""

from explorer.core.wording import percent
from explorer.learning.clusters.contours import Contours
from explorer.learning.clusters.found import Found
from explorer.study.clusters import Clusters

_ONE_CLUSTER = (
    "There is no evidence of groups with gaps between them, so the recommended answer is one "
    "cluster."
)
NO_GROUPS = f"{_ONE_CLUSTER} To part groups that overlap, give their number."
FROM_LABELS = "Sigma was chosen with the labels, so the scores against them are flattered."
_SAME_SIGMA = 1.25


def cluster_cautions(clusters: Clusters, advising: bool = True) -> list[str]:
    no_groups = clusters.found is not None and not clusters.found.search.found_groups
    said = [NO_GROUPS if advising else _ONE_CLUSTER] * no_groups
    return said + [FROM_LABELS] * clusters.used_labels


def why_markers_differ(found: Found) -> str:
    if not found.search.found_groups:
        return NO_GROUPS
    if found.criterion is None:
        return "J needs at least two groups, so only the recommended sigma is marked."
    partition = "the classes" if found.criterion_from_labels else "those clusters"
    ratio = found.criterion.best_sigma / found.search.recommended.sigma
    start = f"The recommended sigma uses no labels. The paper’s rule, the least J for {partition},"
    if 1 / _SAME_SIGMA < ratio < _SAME_SIGMA:
        return f"{start} agrees with it."
    size = f"{ratio:.1f} times wider" if ratio > 1 else f"{1 / ratio:.1f} times narrower"
    return f"{start} is {size}: it fits whole groups, not the gaps between them."


def contour_caption(contours: Contours) -> str:
    if contours.cut:
        return "Some clusters share one contour, which is cut halfway between them."
    if contours.true_side is None:
        return "The contours are exact."
    objects = "a sample of the objects" if contours.from_sample else "the objects"
    return (
        f"The contours are a projection: {percent(contours.true_side)} of {objects} are drawn on "
        "their true side."
    )


def membership(clusters: Clusters, index: int, name: str) -> str:
    """Why an object is in the cluster called `name`."""
    if clusters.clustering.outliers[index]:
        return f"An outlier: it lies outside every contour, and joined {name} by its neighbours."
    if clusters.clustering.on_boundary[index]:
        return f"In {name}, as a support vector: one of the objects that the contour runs through."
    return f"In {name}, inside its contour."
