"""How the current model was made, as sentences for a paper."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from explorer.core.wording import counted, figure, percent
from explorer.data.copies import kept_together, repeats_among
from explorer.export.lineage import Lineage
from explorer.export.report.blocks import joined
from explorer.export.report.references import cite
from explorer.learning.costs import importances
from explorer.learning.maps.kinds import MAP_KINDS
from explorer.study.data_edits import edited
from explorer.study.state import State
from explorer.study.trained import CLASSIFIER, TYPICAL_CASES, TrainedModel

_COUNT = "the largest number of prototypes per class"


def model_methods(lineage: Lineage, state: State) -> Iterator[str]:
    first = lineage.first
    if first.clusters:
        yield from _clustering(lineage)
    elif first.method == CLASSIFIER:
        yield from _classifier(first)
    elif first.method == TYPICAL_CASES:
        yield from _typical_cases(first)
    else:
        yield f"{_count(first)} were learned by a method of the authors’ own, {first.method}."
    if size := first.settings.get("patch_size"):
        yield (
            f"Training took one pass over the objects in random patches of {size:,}, carrying the "
            "prototypes on as weighted exemplars; the final ones were made from the last patch "
            "and those exemplars."
        )
    if "random_state" in first.settings:
        seed = first.settings["random_state"]
        fixed = isinstance(seed, int | np.integer)
        yield f"The random seed was {seed}." if fixed else "The random seed was not recorded."
    yield from _afterwards(lineage, lineage.changes_in(state))


def _afterwards(lineage: Lineage, later: Sequence[str]) -> Iterator[str]:
    """In the order in which the data were changed and the prototypes learnt from them."""
    refined, left = lineage.refined, f"which left {_count(lineage.now)}"
    further = "trained further from where they stood"
    by_hand = ["edited by hand"] * lineage.now.by_hand
    extended = [f"extended by {counted(lineage.added, 'added object')}"] * bool(lineage.added)
    if refined and lineage.corrected:
        final = " to those described here" * (not later)
        yield f"After this training, {joined(lineage.corrected)} were changed{final}."
        objects = _trained_on(refined, labelled=refined.is_classifier)
        text = f"The prototypes were then {further}, on {objects}"
        if others := by_hand + extended:
            text += f". They were also {joined(others)}"
        yield f"{text}, {left}."
    elif lineage.reshaped:
        done = joined(by_hand + [further] * bool(refined) + extended)
        yield f"The prototypes were then {done or 'given the merged classes'}, {left}."
    if lineage.edited_last:
        yield "The last edits by hand came after that further training."
    if later:
        training = "the last training" if refined else "this training"
        yield f"After {training}, {joined(later)} were changed to those described here."


def _count(trained: TrainedModel) -> str:
    return counted(len(trained.model.prototypes), "prototype")


def _trained_on(trained: TrainedModel, labelled: bool = False) -> str:
    data = edited(trained.base, trained.edits)
    seen = data.trainable & (data.classes.codes >= 0) if labelled else data.trainable
    return counted(int(seen.sum()), "labelled object" if labelled else "object")


def _basis(trained: TrainedModel) -> str:
    geometry, features = trained.model.geometry, trained.settings.get("metric") == "euclidean"
    values = "Euclidean distances between the features" if features else "dissimilarities"
    text = {
        "given": f"the {values} as given",
        "squared": f"the squared {values}",
        "rbf": f"a Gaussian (RBF) kernel of the {values}, of width {figure(geometry.scale)}",
    }[geometry.kind]
    count = trained.settings.get("n_landmarks")
    ignored = trained.settings.get("patch_size") or (features and geometry.kind == "squared")
    if ignored or not isinstance(count, int) or count >= trained.model.n_objects:
        return text
    method = f"the Nyström method {cite('nystrom')}"
    return f"{text}, approximated in training from {count:,} landmarks by {method}"


def _classifier(trained: TrainedModel) -> Iterator[str]:
    settings, model = trained.settings, trained.model
    if settings.get("cost") == "soft":
        method = f"relational robust soft learning vector quantisation {cite('soft', 'relational')}"
    else:
        method = f"relational generalised learning vector quantisation {cite('glvq', 'relational')}"
    counts = np.unique(model.labels, return_counts=True)[1]
    span = " to ".join(dict.fromkeys(map(str, (counts.min(), counts.max()))))
    yield (
        f"A nearest-prototype classifier with {_count(trained)} ({span} per class) was trained on "
        f"{_trained_on(trained, labelled=True)} by {method}, using {_basis(trained)}."
    )
    steps = (
        "stochastic gradient steps from a random start"
        if settings.get("training") == "paper"
        else "full-batch gradient steps, starting from neural gas within each class"
    )
    yield f"Each prototype was a weighted mixture of objects of its class, fitted by {steps}."
    if chosen := _automatic_choices(settings):
        yield from _choice(trained, chosen)
    data = edited(trained.base, trained.edits)
    codes = data.classes.codes[data.trainable & (data.classes.codes >= 0)]
    if settings.get("training") != "paper" and np.ptp(importances(codes)) > 1e-6:
        yield "Objects of rare classes were given more weight in training."
    if size := trained.sparsity:
        if settings.get("exemplar_rule") == "nearest":
            yield _reduced_to_nearest(size, "labelled object")
        else:
            objects = "one object" if size == 1 else f"at most {size} objects"
            yield (
                f"Each prototype was then reduced to {objects} of its class, chosen to minimise "
                "a cost of misclassification."
            )
    if _COUNT in chosen and counts.max() > 1:
        yield "Prototypes that barely lowered the cost were dropped."


def _automatic_choices(settings: Mapping[str, object]) -> list[str]:
    geometry, count = settings.get("geometry"), settings.get("prototypes_per_class")
    chosen = ["the kernel’s width"] * (geometry == "rbf")
    if geometry == "auto" and settings.get("metric") != "euclidean":
        chosen.append("the geometry (dissimilarities as given, squared or in a kernel)")
    automatic = isinstance(count, str) and count == "auto"
    return chosen + [_COUNT] * automatic


def _choice(trained: TrainedModel, chosen: Sequence[str]) -> Iterator[str]:
    from explorer.learning.choices import validation_splits

    data = edited(trained.base, trained.edits)
    seen = data.trainable & (data.classes.codes >= 0)
    groups = None if data.group_codes is None else data.group_codes[seen]
    what = "T" + joined(chosen)[1:] + (" were" if len(chosen) > 1 else " was")
    if validation_splits(data.classes.codes[seen], groups, np.random.default_rng(0)):
        replicates, copies = data.replicate_codes, data.copy_codes
        kept = kept_together(replicates is not None, repeats_among(copies, seen) > 0)
        together = f", with {kept} kept together" * bool(kept)
        yield f"{what} chosen by validation within the training objects{together}."
    else:
        yield f"{what} left at the default, as the objects were too few for validation."


def _reduced_to_nearest(size: int, noun: str) -> str:
    cases = (
        f"its nearest {noun}" if size == 1 else f"the even mixture of its {size} nearest {noun}s"
    )
    return f"Each prototype was then replaced by {cases}."


def _typical_cases(trained: TrainedModel) -> Iterator[str]:
    settings = trained.settings
    start = "at random" if settings.get("training") == "paper" else "from well-spread objects"
    yield (
        f"The {_trained_on(trained)} were summarised by {_count(trained)} with relational batch "
        f"neural gas {cite('gas', 'relational')}, started {start} and using {_basis(trained)}."
    )
    if settings.get("median"):
        yield (
            "Each prototype was then restricted to one real object by median neural gas "
            f"{cite('median')}."
        )
    elif size := trained.sparsity:
        yield _reduced_to_nearest(size, "object")
    if len(trained.model.classes):
        yield (
            "The classes played no part in placing the prototypes; each afterwards took the "
            "commonest class among the objects nearest to it."
        )


def _clustering(lineage: Lineage) -> Iterator[str]:
    clusters, settings = lineage.now.clusters, lineage.now.settings
    assert clusters
    fitted, plane = clusters.fitted, clusters.plane
    values = "their dissimilarities"
    if plane:
        axes = " and ".join(str(axis + 1) for axis in plane.axes)
        title = MAP_KINDS[plane.projection.kind].title
        values = f"their distances on axes {axes} of the {title} map"
    yield (
        f"The {len(clusters.among):,} objects were grouped by support vector clustering "
        f"{cite('svc', 'criterion')} with a Gaussian kernel of {values}, of width σ = "
        f"{figure(fitted.sphere.sigma)}, allowing up to {percent(fitted.sphere.outlier_share, 1)} "
        "of them outside the contours."
    )
    basis = "the known classes" if clusters.used_labels else "the recommended clusters"
    yield {
        "auto": "The width was chosen without labels, by the agreement between clusterings over "
        "a range of settings.",
        "criterion": f"The width minimised the criterion J {cite('criterion')} for {basis}.",
        "grid": "The width was chosen by cross-validation against the known classes.",
        "hand": "The width was set by hand.",
    }[fitted.sigma_source]
    given = settings.get("C") is not None or settings.get("outlier_share") != "auto"
    before = lineage.first.clusters
    if given or (before and before.fitted.sphere.outlier_share != fitted.sphere.outlier_share):
        yield "The share allowed outside was set by the analyst."
    if clusters.wanted:
        yield f"The number of clusters asked for was {clusters.wanted}."
    pairs = "all pairs of objects" if clusters.complete_graph else "neighbouring objects"
    yield (
        f"Connections were tested between {pairs}; outliers and very small fragments joined the "
        "cluster of their nearest assigned neighbour."
    )
    yield from clusters.found.clusterer.notes if clusters.found else ()
    yield (
        f"This gave {counted(fitted.count, 'cluster')}"
        + ", which were compared with those of k-means for the same number" * (fitted.count > 1)
        + "."
    )
