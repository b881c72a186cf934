"""A clustering's scores as a table."""

from explorer.charts.sheets.evaluation import ORIGINAL
from explorer.charts.sheets.sheet import Cells, Sheet
from explorer.learning.clusters.scores import Scores
from explorer.study.clusters import Assessment

_FROM_PAIRS = ("silhouette", "davies_bouldin")
_SCORES = {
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


def cluster_score_sheet(assessment: Assessment) -> Sheet:
    """A row for each score that could be had. The last column says what it means."""
    sides = [
        ("These clusters", assessment.scores, ""),
        ("k-means", assessment.kmeans_scores, "With as many clusters."),
    ]
    if assessment.original_scores:
        sides.append(("On the originals", assessment.original_scores, ORIGINAL))
    keys = [key for key in _SCORES if any(getattr(s, key) is not None for _, s, _ in sides)]
    words = [_described(key, assessment.scores) for key in keys]
    figures = (
        Cells(title, [getattr(scores, key) for key in keys], "{:.3f}".format, explanation)
        for title, scores, explanation in sides
    )
    titles, meanings = [title for title, _ in words], [meaning for _, meaning in words]
    return Sheet("Scores", (Cells("Score", titles), *figures, Cells("Meaning", meanings)))


def _described(key: str, scores: Scores) -> tuple[str, str]:
    (title, meaning), sample = _SCORES[key], scores.sample
    if scores.labelled and key not in _FROM_PAIRS:
        labelled, total = scores.labelled
        basis = f"Only {labelled:,} of the {total:,} objects have a class, and only they count."
        return f"{title}, on {labelled:,} of {total:,}", f"{meaning} {basis}"
    if not (sample and key in _FROM_PAIRS):
        return title, meaning
    estimate = (
        f"It is estimated from a sample of {sample:,} objects, as are the centres of k-means."
    )
    return f"{title}, estimated", f"{meaning} {estimate}"
