"""The methods of a study, as paragraphs for a paper."""

import platform
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np

from explorer.charts.sheets.evaluation import protocol
from explorer.charts.sheets.misses import weights_method
from explorer.charts.words.groups import compared, group_protocol
from explorer.charts.words.scores import use_of_accepted
from explorer.core.wording import counted, figure, listed, percent, quoted
from explorer.data.changed_roles import plain_metadata
from explorer.data.copies import repeats_among
from explorer.data.dataset import Dataset
from explorer.data.labels import class_column_of, ranges_of
from explorer.data.measures import measure_of
from explorer.data.measures.embedding import source_of
from explorer.data.notes import Fact, fact_of
from explorer.data.recipe import Recipe
from explorer.data.recipes.notes import preparation_words, recipe_repairs
from explorer.data.recipes.planning import approximation_of
from explorer.data.subsets import Subset
from explorer.export.lineage import Lineage, lineage_of
from explorer.export.report.blocks import joined
from explorer.export.report.references import REFERENCES, cite
from explorer.learning.evaluation.forest import FOREST, TREES
from explorer.learning.evaluation.group_results import GroupTest
from explorer.learning.evaluation.reliance_results import Reliance
from explorer.learning.evaluation.results import CrossValidation, ExemplarCurve, Folds, PaperTable
from explorer.learning.maps.projection import CLASSIFIER, MAP_KINDS
from explorer.learning.methods.method import Training, shared_sentences
from explorer.study.clusters import Clusters
from explorer.study.data_edits import changed_labels, edited, excluded_objects
from explorer.study.state import Evidence, State
from explorer.study.study import Study
from explorer.study.trained import TrainedModel

_LIBRARIES = ("NumPy", "SciPy", "scikit-learn", "Numba", "Matplotlib")
_MOST_NAMED = 10
_DISTANCES = ("euclidean", "cityblock", "chebyshev", "sqeuclidean", "hamming", "canberra")
_OF_ALLELES = {"alleles": "number", "alleleshare": "share"}
_OF_SEQUENCES = {
    "snps": "the number of differing sites",
    "snpshare": "the share of differing sites among those known in both (p-distance)",
    "identity": "100 minus the percent identity, on either strand and with free end gaps",
    "mash": f"Mash’s distance of canonical k-mers {cite('mash')}",
}
_COMMON_NOUNS = ("edit", "tfidf", "ncd", "dtw", "shifted", "peaks", "om", "spectrogram", "timbre")


def _model_methods(lineage: Lineage, state: State) -> Iterator[str]:
    """Write the method's own paragraph, and then what was done to the model."""
    first = lineage.first
    # A clustering of the user's own is still a sphere, which the study can tune.
    if first.is_built_in or first.clusters:
        tuned = lineage.now.clusters and (lineage.now.clusters.before_edits or lineage.now.clusters)
        yield from first.rules.paragraph(replace(_training(first), tuned=tuned))
    else:
        yield f"{_count(first)} were learned by a method of the authors’ own, {first.method}."
    yield from shared_sentences(first.settings)
    if lineage.now.clusters and lineage.now.clusters.edits:
        yield from _cluster_edits(lineage.now.clusters)
    yield from _afterwards(lineage, lineage.changes_in(state))
    if weights := lineage.now.model.class_weights:
        yield weights_method(weights)


def _cluster_edits(clusters: Clusters) -> Iterator[str]:
    assert clusters.edits
    steps, labels = clusters.edits.steps, clusters.edits.labels
    counts = Counter(step.action for step in steps)
    moved = {at for s in steps if s.action == "move" and s.objects is not None for at in s.objects}
    aside = int(np.sum((labels < 0) & (clusters.unedited.labels >= 0)))
    done = {
        counted(counts["split"], "split"): counts["split"],
        counted(counts["merge"], "merge"): counts["merge"],
        f"{counted(len(moved), 'object')} moved": len(moved),
        f"{counted(aside, 'object')} set aside": aside,
    }
    listing = joined([text for text, count in done.items() if count]) or "no lasting change"
    yield (
        f"The clusters were then edited by hand ({listing}), which left "
        f"{counted(len(clusters.origins), 'cluster')}, {np.sum(clusters.origins < 0):,} of them "
        "new or changed."
    )
    if counts["split"]:
        yield (
            "To split a cluster, the program’s automatic rule was applied to its members alone. "
            "Where a number of parts was given, or it found no groups, its hierarchy was cut at "
            "that number, or at two."
        )


def _afterwards(lineage: Lineage, later: Sequence[str]) -> Iterator[str]:
    """Describe later changes of the data and the prototypes, in the order in which they came."""
    refined, left = lineage.refined, f"which left {_count(lineage.now)}"
    further = "trained further from where they stood"
    by_hand = ["edited by hand"] * lineage.now.by_hand
    extended = [f"extended by {counted(lineage.added, 'added object')}"] * bool(lineage.added)
    if refined and lineage.corrected:
        final = " to those described here" * (not later)
        yield f"After this training, {joined(lineage.corrected)} were changed{final}."
        objects = _training(refined).objects(labelled=refined.is_classifier)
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


def _training(trained: TrainedModel) -> Training:
    data = edited(trained.base, trained.edits)
    return Training(trained.values, trained.model, data, trained.clusters)


def group_methods(evidence: Evidence[GroupTest]) -> Iterator[str]:
    """Describe a test of groups."""
    test = evidence.result
    how = "tested as a linear covariate" if test.numeric else "compared"
    spreads = f" and their spreads by PERMDISP {cite('permdisp')}"
    design = group_protocol(test)
    yield (
        f"The {compared(evidence)} were {how} by PERMANOVA {cite('permanova')}"
        f"{spreads * (test.dispersion_p is not None)}: {design[0].lower()}{design[1:]}"
    )
    if test.adjusted_for:
        yield (
            f"The tested term entered the linear model last {cite('design')}, and the residuals "
            f"of the model without it were permuted {cite('residuals')}."
        )
    if test.by_centroids:
        yield (
            "Pseudo-F and R² describe the single objects. For p, replicates that are permuted "
            "together were replaced by their centroid, and each set within which they are "
            "permuted had a mean of its own."
        )
    if test.pairs:
        yield f"P-values of pairwise tests were adjusted by Holm’s method {cite('holm')}."


def methods(
    study: Study, maps: Sequence[str] = (), heat_map: bool = False, basis: str = ""
) -> list[str]:
    """Write the methods. `maps` are the kinds shown, and `basis` says how they were made."""
    state, lineage = study.state, lineage_of(study)
    model = list(_model_methods(lineage, state)) if lineage else []
    paragraphs = (
        list(_data(state, study.data)),
        model,
        [*(said for each in state.evidence for said in _evidence(state, each)), *_originals(state)],
        [*_figures(maps, heat_map, basis), _software()],
    )
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def program() -> str:
    """Return the program's name and version."""
    return _versioned("Prototype Explorer", "prototype-explorer")


def covers_current_model(state: State, result: CrossValidation) -> bool:
    """Tell whether the first model that was cross-validated has the current one's settings."""
    trained = state.trained
    return trained is not None and any(
        state.title_of(at) == result.outcomes[0].name and each.design == trained.design
        for at, each in enumerate(state.models)
    )


def _data(state: State, data: Dataset) -> Iterator[str]:
    edits, classes = state.edits, data.classes
    if data.recipe:
        yield from _measuring(data, data.recipe)
    else:
        source = "similarities, converted to dissimilarities"
        source = source if data.kind == "similarity" else "dissimilarities"
        yield f"The data were a matrix of pairwise {source}, for {len(data):,} objects."
    if data.compared_columns and (apart := [*plain_metadata(data), *data.ignored]):
        yield f"Not compared were the columns {listed(apart)}."
    yield from _repairs(data)
    if rough := approximation_of(data.dissimilarities):
        error = f", with a mean error of {percent(rough.error or 0, 1)} on sampled pairs"
        yield (
            f"Each object was compared with {rough.landmarks:,} landmarks, and the other pairs "
            f"were approximated by the Nyström method {cite('nystrom')}"
            f"{error * (rough.error is not None)}."
        )
    if edits.subset:
        yield from _subset(edits.subset)
    if len(excluded := excluded_objects(data)):
        yield f"The analysis excluded {_some(data, excluded.tolist())}."
    changed = changed_labels(data)
    had_one = (data.original or data).classes.codes[changed] >= 0
    if relabelled := changed[had_one].tolist():
        yield f"The class of {_some(data, relabelled)} was changed from the source’s."
    if not had_one.all():
        yield f"A class was given by hand to {_some(data, changed[~had_one].tolist())}."
    if data.accepted:
        yield (
            "Labels were spread by a Gaussian process on the graph of near neighbours, and the "
            f"suggested class was accepted for {counted(sum(map(bool, data.accepted)), 'object')}. "
            + use_of_accepted(edits)
        )
    if count := len(edits.overrides):
        yield f"The dissimilarity of {counted(count, 'pair')} was set by hand."
    studied = int(data.active.sum())
    codes = classes.codes[data.active]
    if present := len(set(codes[codes >= 0].tolist())):
        source = f", taken from {quoted(edits.class_column)}" * bool(edits.class_column)
        if cut := ranges_of(data, edits.class_column or class_column_of(state.base)):
            source = f", made by cutting {quoted(cut.column)} at {joined(cut.written_cuts)}"
        without = int((codes < 0).sum())
        rest = f"; {without:,} had none{' of their own' * bool(data.accepted)}" * bool(without)
        those = "They" if studied == len(data) else f"The {studied:,} objects studied"
        yield f"{those} fell into {counted(present, 'class')}{source}{rest}."
    elif studied < len(data):
        yield f"This left {studied:,} objects."
    if state.circularity:
        yield state.circularity
    if data.replicate_codes is not None:
        groups = len(set(data.replicate_codes[data.active].tolist()))
        yield f"They formed {counted(groups, 'group')} of replicates."
    if repeated := repeats_among(data.copy_codes, data.active):
        yield f"As some were exact copies, there were {studied - repeated:,} distinct objects."
    if len(edits.check) and state.trained and state.is_checked(state.trained):
        watched = ", though editing went on after a look at its score" * edits.check_watched
        yield f"A check set of {len(edits.check):,} objects was withheld from training{watched}."


def _repairs(data: Dataset) -> Iterator[str]:
    """Describe everything that made the numbers differ from those in the files."""
    for fact in dict.fromkeys(map(fact_of, data.notes)):
        if done := _repair(fact):
            added = "Among the objects that were added later, " * (fact.origin == "added")
            yield f"{added}{done if added else done[0].upper() + done[1:]}."
    if data.objects and data.recipe:
        yield from recipe_repairs(data.objects, data.recipe)


def _repair(fact: Fact) -> str:
    pairs, values = counted(fact.count, "pair"), [f"{value:g}" for value in fact.values]
    match fact.topic:
        case "averaged":
            return (
                "the matrix was made symmetric by averaging the two directions of each pair, "
                f"which differed by at most {figure(fact.values[0])}"
            )
        case "one-sided":
            return f"for {pairs} with a value in only one direction, it was used for both"
        case "subtracted":
            return f"each similarity s was converted as d = {values[0]} − s"
        case "triangle":
            return f"only the {fact.name} triangle of the matrix was used"
        case "taxa":
            return f"taxa were compared at the rank of {fact.name}"
        case "least depth":
            return (
                f"{counted(fact.count, 'sample')} with fewer than {values[0]} reads were left out"
            )
        case "kernel":
            return "the similarities s were converted as d = sqrt(s_ii + s_jj − 2 s_ij)"
        case "diagonal":
            return "the diagonal of the matrix was set to zero"
        case "clipped":
            return "dissimilarities below zero by no more than rounding were set to zero"
        case "drop":
            objects = counted(int(fact.values[0]), "further object")
            return f"the source had {objects}, left out to be rid of {pairs} without a value"
        case "shortest-path":
            return (
                f"for {pairs} without a value, the dissimilarity was imputed as the shortest path "
                "through other objects"
            )
        case "most-distant":
            largest = ", ".join(["the largest one", *values])
            return f"for {pairs} without a value, the dissimilarity was imputed as {largest}"
        case "bridged":
            return f"gaps in {fact.count:,} of the series were imputed by linear interpolation"
        case "empty is zero":
            return "empty cells in the table of counts were read as zero"
        case "absent is zero":
            return "counts that the table did not list were taken as zero"
        case "shades":
            return f"pixel values from {values[0]} to {values[1]} were scaled to 256 shades"
        case "capitals":
            return f"small letters in {counted(fact.count, 'sequence')} were read as capitals"
        case "ungapped":
            return f"alignment gaps were removed from {counted(fact.count, 'sequence')}"
    return ""


def _subset(subset: Subset) -> Iterator[str]:
    if subset.objects:
        yield f"Only {counted(len(subset.objects), 'object')} were studied ({subset.title})."
    for each in subset.conditions:
        limits = [f"at least {each.low}"] * bool(each.low) + [f"at most {each.high}"] * bool(
            each.high
        )
        kept = " and ".join(limits) or f"one of {listed(each.values)}"
        yield f"Only objects whose {quoted(each.column)} was {kept} were studied."


def _measuring(data: Dataset, recipe: Recipe) -> Iterator[str]:
    measure = measure_of(recipe.measure)
    if callable(recipe.measure):
        title = "a function of the authors’ own"
    elif amount := _OF_ALLELES.get(recipe.measure):
        title = f"the {amount} of differing alleles among the loci called in both isolates"
    elif measure.embed and data.objects and (embeddings := data.objects.embeddings):
        title = f"the cosine distance of {source_of(embeddings)}"
    elif recipe.measure in _OF_SEQUENCES:
        title = _OF_SEQUENCES[recipe.measure]
    elif recipe.measure in _COMMON_NOUNS:
        title = measure.title[0].lower() + measure.title[1:]
    else:
        title = f"{measure.title} {'distance' if recipe.measure in _DISTANCES else 'dissimilarity'}"
    settings = "; ".join(
        f"{s.title.lower()}: {_setting(recipe.settings.get(s.key, s.default), s.unset)}"
        for s in measure.settings
        if s.form != "folder"
    )
    compared = f"compared pairwise by {title}" + f" ({settings})" * bool(settings)
    if steps := ", ".join(preparation_words(recipe)):
        yield f"The {len(data):,} objects were prepared together ({steps}) and then {compared}."
    else:
        yield f"The {len(data):,} objects were {compared}."


def _setting(value: object, unset: str) -> str:
    if value is None:
        return unset.lower()
    if isinstance(value, int | float):
        return f"{value:g}"
    return value if isinstance(value, str) else "from a table"


def _some(data: Dataset, objects: list[int]) -> str:
    names = [data.names[index] for index in objects]
    which = f" ({listed(names, _MOST_NAMED)})" * (len(names) <= _MOST_NAMED)
    return counted(len(names), "object") + which


def _folds(folds: Folds) -> str:
    text = protocol(folds).removesuffix(".")
    return f"{text[0].lower()}{text[1:]} (seed {folds.seed})"


def _evidence(state: State, evidence: Evidence[Any]) -> Iterator[str]:
    match result := evidence.result:
        case CrossValidation():
            yield from _validation(state, result)
        case ExemplarCurve():
            yield (
                "Accuracy with each prototype reduced to K = "
                f"{joined([str(k) for k in result.ks])} objects was estimated by "
                f"{_folds(result.folds)}."
            )
        case Reliance():
            yield (
                f"The model’s reliance on each of {counted(len(result.names), result.noun)} was "
                f"estimated by permutation within {_folds(result.folds)}: its values in held-out "
                "objects were replaced by those of randomly drawn objects, and the fall in the "
                "true class’s mean margin was recorded."
            )
        case PaperTable():
            yield (
                "Relational neural gas and GLVQ with few exemplars were compared as in the "
                f"original study {cite('relational')}, by {_folds(result.glvq.folds)}."
            )
        case _:
            yield from group_methods(evidence)
    if changes := state.outdating(evidence):
        yield f"This was done before {joined(changes)} were last changed."


def _originals(state: State) -> Iterator[str]:
    repeated = [evidence.original is not None for evidence in state.evidence]
    if any(repeated):
        yield (
            f"{'These analyses' if all(repeated) else 'Some of these analyses'} were repeated on "
            "the labels and objects as they were before any correction."
        )


def _validation(state: State, result: CrossValidation) -> Iterator[str]:
    covered = covers_current_model(state, result)
    names = joined([quoted(outcome.name) for outcome in result.outcomes if not outcome.baseline])
    yield (
        f"Accuracy{f' of {names}' * (not covered)} was estimated by {_folds(result.folds)}. "
        "Training and every automatic choice were repeated inside each fold."
    )
    if (count := sum(not outcome.baseline for outcome in result.outcomes)) > 1:
        yield f"In all, {count} models were compared on these folds."
    if covered and state.trained and state.trained.by_hand:
        yield "The edits by hand were not part of it."
    if baselines := [outcome.name for outcome in result.outcomes if outcome.baseline]:
        names = joined(baselines).replace("Majority", "the majority").replace("Random", "a random")
        yield (
            f"The baselines, on the same folds, were {names}; k and the SVM’s Gaussian kernel "
            "width and penalty were tuned inside each fold. "
            "Intervals for differences in accuracy allow for the overlap of the training sets "
            f"{cite('interval')}."
        )
    if any(name.startswith(FOREST) for name in baselines):
        yield (
            f"The forest had {TREES} trees, each grown in full on a bootstrap sample by Gini "
            "impurity, trying the square root of the columns at each node. It saw the table’s "
            "raw values, with a yes-or-no column for each category and gaps left as they were."
        )
    if result.has_roc(result.outcomes[0]):
        yield "The ROC curve pooled the held-out scores of all folds and repeats."


def _figures(maps: Sequence[str], heat_map: bool, basis: str) -> Iterator[str]:
    titles = {"pcoa": "principal coordinates analysis", "nonmetric": "non-metric MDS"}
    kinds = [
        titles.get(kind, MAP_KINDS[kind].title) + (f" {cite(kind)}" if kind in REFERENCES else "")
        for kind in maps
        if kind != CLASSIFIER
    ]
    if kinds:
        yield f"Objects were mapped by {joined(kinds)}."
    if basis:
        yield basis
    if CLASSIFIER in maps:
        yield (
            "The classifier’s map was laid out from leave-one-out class scores, and each spot was "
            "shaded for the class that the model gave the training objects around it."
        )
    if heat_map:
        yield "The heat map was ordered by average linkage (UPGMA)."


def _software() -> str:
    libraries = ", ".join(_versioned(name, name) for name in _LIBRARIES)
    return (
        f"This report was made with {program()} (Python {platform.python_version()}, {libraries})."
    )


def _versioned(title: str, distribution: str) -> str:
    try:
        return f"{title} {version(distribution)}"
    except PackageNotFoundError:
        return title
