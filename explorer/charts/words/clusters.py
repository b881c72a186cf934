"""A clustering in words."""

from dataclasses import dataclass

from explorer.core.wording import counted, figure, percent
from explorer.learning.clusters.contours import Contours
from explorer.learning.clusters.found import Found
from explorer.learning.maps.kinds import MAP_KINDS
from explorer.study.clusters import Assessment, Clusters

NO_GROUPS = (
    "There is no evidence of groups with gaps between them, so the recommended answer is one "
    "cluster. To part groups that overlap, give their number."
)
FROM_LABELS = "Sigma was chosen with the labels, so the scores against them are flattered."
_SAME_SIGMA = 1.25
_FROM_PAIRS = ("silhouette", "davies_bouldin")
SCORES = {
    "silhouette": (
        "Silhouette",
        "From −1 to 1: how much nearer objects are to their own cluster than to the next. It "
        "favours round clusters, so a true ring or band scores low.",
    ),
    "davies_bouldin": (
        "Davies-Bouldin (lower is better)",
        "The clusters’ spread over the distances between their centres. It favours round "
        "clusters, so a true ring or band scores badly.",
    ),
    "rand_index": (
        "Rand index",
        "The share of pairs of objects that clusters and classes both join or both part.",
    ),
    "adjusted_rand_index": (
        "Adjusted Rand index (ARI)",
        "The same, corrected for chance: 0 is random, and 1 is perfect agreement.",
    ),
    "matched_accuracy": (
        "Matched accuracy",
        "The share of objects in the right class, when clusters and classes are paired one to one "
        "in the best way.",
    ),
}


@dataclass(frozen=True)
class ScoreRow:
    title: str
    explanation: str
    ours: str
    kmeans: str
    original: str


def score_rows(assessment: Assessment) -> list[ScoreRow]:
    rows = []
    for key, (title, explanation) in SCORES.items():
        sides = (assessment.scores, assessment.kmeans_scores, assessment.original_scores)
        values = [getattr(scores, key, None) for scores in sides]
        if any(value is not None for value in values):
            texts = ("" if value is None else f"{value:.3f}" for value in values)
            if key in _FROM_PAIRS and (size := assessment.scores.sample):
                title += ", estimated"
                explanation += (
                    f" It is estimated from a sample of {size:,} objects, as are the centres of "
                    "k-means."
                )
            rows.append(ScoreRow(title, explanation, *texts))
    return rows


def cluster_summary(clusters: Clusters) -> str:
    clustering, plane = clusters.clustering, clusters.plane
    where = f" of the {MAP_KINDS[plane.projection.kind].title} map" if plane else ""
    outliers = int(clustering.outliers.sum())
    return (
        f"{counted(clustering.count, 'cluster')}{where} at sigma {figure(clustering.sphere.sigma)}"
        f", with {counted(outliers, 'outlier') if outliers else 'no outliers'}."
    )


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
