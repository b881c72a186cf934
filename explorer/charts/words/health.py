"""A matrix's health in plain words."""

from dataclasses import dataclass, replace

from explorer.core.wording import counted, percent, quoted
from explorer.data.copies import kept_together, repeats_among
from explorer.data.dataset import Dataset
from explorer.learning.health import Health, Share
from explorer.study.data_edits import active_part, changed_labels, excluded_objects

_NEARLY_EUCLIDEAN, _MILDLY_NON_EUCLIDEAN = 0.005, 0.15
_FEW_MEMBERS = 5


@dataclass(frozen=True)
class Finding:
    """One fact about a matrix, with what it means."""

    title: str
    figure: str
    meaning: str
    method: str


def findings(data: Dataset, health: Health) -> list[Finding]:
    """Describe the health of the edited data. Only the objects that are studied count."""
    relabelled, excluded = len(changed_labels(data)), len(excluded_objects(data))
    copies = repeats_among(data.copy_codes, data.active) > 0
    apart, data = kept_together(bool(data.groups), copies), active_part(data)
    found = [_eigenvalues(health), _triangles(health), _duplicates(health, len(data), copies)]
    if data.classes.names:
        found.append(_class_sizes(data))
    if health.nearest_neighbour_accuracy:
        found.append(_neighbours(data, health.nearest_neighbour_accuracy, apart))
        if health.original_accuracy:
            before = (
                f" Before {counted(relabelled + excluded, 'object')} had been relabelled or "
                f"excluded, it was {percent(health.original_accuracy.value, 1)}."
            )
            found[-1] = replace(found[-1], meaning=found[-1].meaning + before)
    return found


def _marked(text: str, share: Share) -> str:
    return f"{text} (estimate)" if share.estimated else text


def _eigenvalues(health: Health) -> Finding:
    share = health.negative_eigenvalues
    if share.value < _NEARLY_EUCLIDEAN:
        meaning = "The values behave like ordinary distances between points."
    else:
        degree = "a little" if share.value < _MILDLY_NON_EUCLIDEAN else "a good deal"
        meaning = f"Any map must distort these values {degree}. Training copes."
    return Finding(
        "Negative eigenvalues",
        _marked(percent(round(share.value, 6), 1), share),
        meaning,
        "The part of the dissimilarities that no space can hold: the negative eigenvalues’ share "
        "of all absolute eigenvalues in PCoA. Of many objects, it is that of a sample; it tends to "
        "grow with their number.",
    )


def _triangles(health: Health) -> Finding:
    share = health.triangle_violations
    return Finding(
        "Triangle violations",
        _marked(percent(share.value, 1), share),
        "A detour by a third object can be shorter than the direct way. Training copes."
        if share.value
        else "No detour by a third object was shorter than the direct way.",
        "The share of triples of objects in which one dissimilarity exceeds the sum of the other "
        "two. Rounded values can cause a few.",
    )


def _duplicates(health: Health, n: int, copies: bool) -> Finding:
    twins, conflicts = (round(share.value * n) for share in (health.duplicates, health.conflicts))
    sampled = health.duplicates.estimated
    none = "No object in a sample has a twin." if sampled else "All objects differ."
    meaning = "They cannot be told from some other object." if twins else none
    if conflicts:
        meaning = (
            f"{'About ' * sampled}{conflicts:,} have a twin in another class: check those labels."
        )
    return Finding(
        "Duplicates",
        _marked(counted(twins, "object") if twins else "none", health.duplicates),
        meaning + " Exact copies are tested together." * copies,
        "Objects at dissimilarity zero from another.",
    )


def _class_sizes(data: Dataset) -> Finding:
    sizes = data.classes.sizes
    least, most = int(sizes.min()), int(sizes.max())
    meaning = f"{counted(len(sizes), 'class')}"
    if least < _FEW_MEMBERS:
        meaning += (
            f"; {quoted(data.classes.names[sizes.argmin()])} has too few objects to learn much"
        )
    elif most > 3 * least:
        meaning += ", very uneven: an overall score mostly speaks of the large ones"
    return Finding(
        "Class sizes",
        f"{least:,} each" if least == most else f"{least:,} to {most:,}",
        meaning + ".",
        "The numbers of objects in the smallest and the largest class.",
    )


def _neighbours(data: Dataset, share: Share, kin: str) -> Finding:
    sizes = data.classes.sizes
    apart = f", {kin} left out" if kin else ""
    return Finding(
        "Nearest-neighbour accuracy",
        _marked(percent(share.value, 1), share),
        f"How often an object’s nearest neighbour has its class{apart}. Always naming the largest "
        f"class would give {percent(sizes.max() / sizes.sum())}.",
        "Leave-one-out 1-NN among the labelled objects. Tied neighbours share the vote.",
    )
