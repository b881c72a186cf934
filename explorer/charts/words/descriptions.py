"""Prototypes, clusters and objects in words."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.wording import amount, class_phrase, counted, figure, listed, percent, quoted
from explorer.data.dataset import Dataset
from explorer.learning.clusters.contours import Contours
from explorer.learning.clusters.found import Found
from explorer.learning.exemplars import Among
from explorer.learning.model import NO_CLASS, Model
from explorer.study.clusters import Clusters
from explorer.study.comparison import Side, between
from explorer.study.readout import Cases, Readout

_ONE_CLUSTER = (
    "There is no evidence of groups with gaps between them, so the recommended answer is one "
    "cluster."
)
NO_GROUPS = f"{_ONE_CLUSTER} To part groups that overlap, choose a finer level."
_NO_GAPS = "Contours need gaps between the groups, and find no evidence of any in these data."
FROM_LABELS = "Sigma was chosen with the labels, so the scores against them are flattered."
EDITED = "The clusters were edited by hand, so they and their scores partly reflect your judgement."
_SAME_SIGMA = 1.25
_COMMONEST = 3
LOCAL_SCALE = "In the local geometry these figures level off, so compare them only with each other."
LEARNED_SCALE = (
    "Dissimilarities to a prototype are in the learned geometry, not in the unit of your measure. "
    "Compare them only with each other."
)
NEGATIVE_DISSIMILARITY = (
    "A value below zero means “very close”. A prototype is a blend of objects, and with "
    "dissimilarities that are not plain distances in space, a blend can come out nearer than zero."
)


def unit_note(model: Model) -> str:
    """Say that a model's dissimilarities are not in the user's unit; nothing if they are."""
    return LEARNED_SCALE if model.learned else ""


def cluster_cautions(clusters: Clusters, advising: bool = True) -> list[str]:
    """List what a reader must know before trusting the clusters."""
    no_groups = clusters.found is not None and not clusters.found.has_groups
    said = [NO_GROUPS if advising else _ONE_CLUSTER] * no_groups
    return said + [FROM_LABELS] * clusters.used_labels + [EDITED] * bool(clusters.edits)


def why_markers_differ(found: Found) -> str:
    """Explain the markers on the sigma curve."""
    assert found.search
    if not found.search.found_groups:
        return _NO_GAPS if found.has_groups else NO_GROUPS
    if found.criterion is None:
        return "J needs at least two groups, so only the recommended sigma is marked."
    partition = "the classes" if found.criterion_from_labels else "those clusters"
    ratio = found.criterion.best_sigma / found.search.recommended.sigma
    start = f"The recommended sigma uses no labels. The paper’s rule, the least J for {partition},"
    if 1 / _SAME_SIGMA < ratio < _SAME_SIGMA:
        return f"{start} agrees with it."
    size = f"{ratio:.1f} times wider" if ratio > 1 else f"{1 / ratio:.1f} times narrower"
    return f"{start} is {size}: it fits whole groups, not the gaps between them."


def other_levels(found: Found, in_use: int, supported: tuple[int, ...]) -> str:
    """Name the well-supported levels, apart from the recommended one and that in use."""
    others = [f"{count:,}" for count in supported if count not in (in_use, found.clustering.count)]
    return f"Also clear: {', '.join(others)} clusters." if others else ""


def contour_caption(contours: Contours) -> str:
    """Say what the contours on the map stand for."""
    if contours.cut:
        return "Some clusters share one contour, which is cut halfway between them."
    if contours.true_side is None:
        return "The contours are exact."
    objects = "a sample of the objects" if contours.from_sample else "the objects"
    return (
        f"The contours are a projection: {percent(contours.true_side)} of {objects} are drawn on "
        "their true side."
    )


def _membership(clusters: Clusters, index: int, name: str) -> str:
    """Say why an object is in the cluster called `name`."""
    label = clusters.clustering.labels[index]
    if label < 0 <= clusters.unedited.labels[index]:
        return "Set aside by hand: it is in no cluster."
    within = "" if clusters.threshold is None else amount(clusters.threshold, clusters.unit)
    if clusters.singletons[index]:
        return f"A singleton: it is in no cluster within {within}."
    if label < 0:
        return "It is in no cluster, since it was left out of the clustering."
    if label >= 0 > clusters.origins[label]:
        return f"In {name}, which was edited by hand."
    if clusters.clustering.outliers[index]:
        return f"An outlier: it lies outside every contour, and joined {name} by its neighbours."
    if clusters.clustering.on_boundary[index]:
        return f"In {name}, on its outline: one of the objects that the contour runs through."
    return f"In {name}, inside its contour." if clusters.fitted.sphere else f"In {name}."


def class_name(data: Dataset, code: int) -> str:
    """Name a class in a sentence, or say “no class”."""
    return "no class" if code == NO_CLASS else class_phrase(data.classes.names[code])


def object_class(data: Dataset, index: int, readout: Readout | None, brief: bool = False) -> str:
    """Name the object's own class, and the model's if it differs."""
    known = data.classes.codes[index]
    text = class_name(data, known) if data.classes.names else ""
    if brief and known != NO_CLASS:
        text = data.classes.names[known]
    if data.accepted and (accepted := data.accepted[index]):
        text = f"{accepted if brief else class_phrase(accepted)} (accepted)"
        known = data.training_codes[index]
    if readout and readout.predicted[index] not in (known, NO_CLASS):
        text += " → " if brief else ", classified as "
        text += data.classes.names[readout.predicted[index]]
    return text


def object_status(data: Dataset, index: int) -> str:
    """Name the object's class, and whatever the study has done with it."""
    parts = [class_name(data, data.classes.codes[index])]
    original = data.original or data
    code = original.classes.codes[index]
    if data.accepted and data.accepted[index]:
        parts = [class_phrase(data.accepted[index]), "an accepted suggestion"]
    elif (was := class_name(original, code)) != parts[0]:
        parts.append("labelled by you" if code == NO_CLASS else f"relabelled from {was}")
    if data.in_check[index]:
        parts.append("in the check set")
    if not data.active[index]:
        parts.append("left out")
    return ", ".join(parts)


def constraints(readout: Readout, index: int) -> str:
    """Say what the user has fixed about a prototype."""
    prototype, names = readout.model.prototypes[index], readout.data.names
    lists = {"Required": prototype.required, "Banned": prototype.banned}
    said = [
        f"{what}: {listed([names[i] for i in sorted(of)], 3)}." for what, of in lists.items() if of
    ]
    edited = bool(readout.clusters and readout.clusters.origins[index] < 0)
    return " ".join(["Pinned."] * prototype.pinned + ["Edited by hand."] * edited + said)


def class_mix(data: Dataset, objects: Indices) -> str:
    """Name the commonest classes among some objects."""
    if not data.classes.names:
        return ""
    accepted = [data.accepted[at] for at in objects.tolist()] if data.accepted else []
    codes, sizes = np.unique(data.classes.codes[objects], return_counts=True)
    counts = Counter(f"accepted as {name}" for name in accepted if name)
    sizes[codes < 0] -= counts.total()
    counts.update({f"of {class_name(data, c)}": int(n) for c, n in zip(codes, sizes, strict=True)})
    commonest = (+counts).most_common(_COMMONEST)
    rest = len(objects) - sum(size for _, size in commonest)
    said = ", ".join(f"{size:,} {words}" for words, size in commonest)
    return said + (f" and {counted(rest, 'other')}." if rest else ".")


def field_summary(readout: Readout, prototype: int) -> str:
    """Describe the objects that a prototype or cluster stands for."""
    size = int(readout.field_sizes[prototype])
    if not readout.prototypes_decide:
        members = readout.field(prototype)
        mix = class_mix(readout.data, members)
        return f"{counted(size, 'member')}{': ' + mix if mix else '.'}"
    text = f"Stands for {size:,} of {counted(int(readout.data.active.sum()), 'object')}"
    labelled, own = int(readout.labelled_sizes[prototype]), int(readout.own_class_sizes[prototype])
    if not labelled:
        return text + "."
    label = class_phrase(str(readout.model.classes[readout.model.prototypes[prototype].label]))
    if labelled == size:
        return f"{text}, {own:,} ({percent(own / size)}) of them in {label}."
    among = counted(labelled, "labelled training object")
    return f"{text}. Of the {among} among them, {own:,} {'is' if own == 1 else 'are'} in {label}."


def exemplar_meaning(readout: Readout, among: Among, figures: bool = True) -> str:
    """Say which objects the exemplars are, and what their figures mean if they have any."""
    if not readout.prototypes_decide:
        which, to = "cluster’s most central members", " to its centre"
    elif among == "all":
        which = "prototype’s nearest objects of any class"
        to = " in the learned geometry, which has its own unit" * bool(readout.model.learned)
    else:
        own = " of its own class" * bool((readout.labels != NO_CLASS).any())
        which, to = f"prototype’s nearest members{own}", " to it"
    return f"Each {which}{f', with their dissimilarity{to}' * figures}."


def copies_note(shown: Iterable[Cases]) -> str:
    """Explain “×”, if any of these lists has it."""
    repeated = any(cases.times(rank) for cases in shown for rank in range(len(cases.objects)))
    return "× counts identical objects, which are shown once." * repeated


def exemplar_warning(readout: Readout, prototype: int, exemplars: Cases) -> str:
    """Say that a prototype has no exemplars, or that they contradict it; else nothing."""
    label, codes = readout.labels[prototype], readout.data.classes.codes[exemplars.objects]
    if not len(codes):
        own = " of its own class" * bool(label != NO_CLASS)
        if (readout.data.trainable & (readout.winners == prototype)).any() and (
            label == NO_CLASS or readout.own_class_sizes[prototype]
        ):
            return "No exemplars: all its members are banned."
        return f"No exemplars: it stands for no training object{own}."
    others = codes[(codes != label) & (codes != NO_CLASS)]
    if label == NO_CLASS or not len(others):
        return ""
    names = listed([readout.data.classes.names[code] for code in np.unique(others)], 3)
    verb = "has" if len(others) == 1 else "have"
    return f"{len(others)} of these {len(codes)} {verb} another class than the prototype: {names}."


def purity_text(readout: Readout, prototype: int) -> str:
    """Write a purity as a share if the scores cover all objects, or else as counts."""
    labelled, own = readout.labelled_sizes[prototype], readout.own_class_sizes[prototype]
    if not labelled:
        return ""
    if np.array_equal(readout.labelled_sizes, readout.field_sizes):
        return percent(own / labelled)
    return f"{own:,} of {labelled:,}"


def class_loss(readout: Readout, prototype: int) -> str:
    """Say what the model loses if this prototype goes or changes class; nothing if no class."""
    if (name := readout.class_resting_on(prototype)) is None:
        return ""
    data = readout.data
    members = int(np.sum(data.trainable & (data.training_codes == readout.labels[prototype])))
    return (
        f"{quoted(readout.names[prototype])} is the only prototype of {class_phrase(name)}, which "
        f"has {counted(members, 'training object')}. Without it, the model gives that class to no "
        "object and to no new case."
    )


def verdict(readout: Readout, index: int) -> str:
    """Say why the object went where it went."""
    winner, rival = readout.winners[index], readout.rivals[index]
    if readout.clusters:
        return _membership(readout.clusters, index, readout.names[winner])
    if readout.data.in_check[index]:
        return "It is in the check set, so what the model makes of it stays hidden."
    predicted = readout.predicted[index]
    nearest = f"{readout.names[winner]}, at {figure(float(readout.dissimilarity(winner, index)))}"
    if predicted == NO_CLASS:
        text, other = f"Its nearest prototype is {nearest}.", "The next nearest"
    else:
        name = readout.data.classes.names[predicted]
        how = "Misclassified" if readout.misclassified[index] else "Classified"
        text = f"{how} as {name}, because its nearest prototype is {nearest}."
        if rival >= 0 and readout.dissimilarity(rival, index) < readout.dissimilarity(
            winner, index
        ):
            text = f"{how} as {name}, because that class counts more. Its prototype is {nearest}."
        other = "The best rival from another class"
    scale = LOCAL_SCALE if readout.model.geometry.kind == "rbf" else unit_note(readout.model)
    if rival < 0:
        return f"{text} {scale}".strip()
    behind = figure(float(readout.dissimilarity(rival, index)))
    margin = percent(readout.margins[index], 1)
    text += f" {other} is {readout.names[rival]}, at {behind}: a margin of {margin}."
    return f"{text} {scale}".strip()


def comparison_summary(data: Dataset, readout: Readout | None, sides: list[Side]) -> str:
    """Describe the prototypes or objects that are being compared."""
    if not sides:
        return "Train to compare prototypes, or select two objects to compare them."
    first, second = sides[:2]
    if readout and second.prototype is not None:
        if first.prototype is None:
            return verdict(readout, int(first.support[0]))
        apart = between(readout, first.prototype, second.prototype)
        subject = "These two" if readout.prototypes_decide else "Their most central members"
        is_negative = apart < 0 and first.name != second.name
        note = unit_note(readout.model) or NEGATIVE_DISSIMILARITY * is_negative
        return (
            f"{subject} are {figure(apart)} apart. Choose any others, or select an object to see "
            f"it beside its winner and its rival. {note}"
        ).strip()
    apart = data.dissimilarities.block(first.support, second.support)[0, 0]
    return f"The first two are {figure(float(apart))} apart."
