"""A model's objects, prototypes and scores as tables."""

from collections.abc import Iterable, Sequence

import numpy as np

from explorer.charts.pictures import painter_for
from explorer.charts.sheets.evaluation import ORIGINAL, share
from explorer.charts.sheets.sheet import Cells, Sheet, whole
from explorer.charts.words.descriptions import exemplar_warning, unit_note
from explorer.charts.words.scores import cautions, fit_meaning
from explorer.core.arrays import Floats, Indices
from explorer.core.wording import figure, shortened
from explorer.data.dataset import Dataset
from explorer.data.kinds.kind import Quoter
from explorer.learning.clusters.scores import Scores
from explorer.learning.maps.projection import ALL_MAPS
from explorer.study.clusters import Assessment
from explorer.study.comparison import Selection
from explorer.study.data_edits import with_accepted
from explorer.study.map_cache import Plane
from explorer.study.readout import Readout
from explorer.study.scorecard import scorecard
from explorer.study.state import State

_LONGEST_TEXT = 2000
_FROM_PAIRS = ("silhouette", "davies_bouldin")


def _shortened(values: Floats) -> Floats:
    """Return values in single precision, which has fewer digits, unless that loses a value."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    return single if np.allclose(single, values, atol=0, equal_nan=True) else values


def _dissimilarities(readout: Readout, values: Floats) -> Cells:
    """The title names a learned geometry, since a CSV file has no other place to say so."""
    title = "learned dissimilarity" if readout.model.learned else "dissimilarity"
    return Cells(title, _shortened(values), figure, unit_note(readout.model))


def yes_or_no(flags: Iterable[object]) -> list[str]:
    return ["yes" if flag else "no" for flag in flags]


def named(names: Sequence[str], codes: Indices) -> list[str]:
    """Return the name of each code, and an empty text for -1."""
    return np.array([*names, ""], object)[codes].tolist()


def edited_cells(readout: Readout, winners: Indices) -> list[Cells]:
    """Make the column that marks edited clusters, if the model has been edited."""
    if not (readout.clusters and readout.clusters.edits):
        return []
    marks = named(yes_or_no(readout.clusters.origins < 0), winners)
    return [Cells("cluster edited by hand", marks)]


def cluster_cells(readout: Readout) -> list[Cells]:
    """Make the columns of each object's cluster, and of whether it is a singleton or an outlier."""
    clusters = readout.clusters
    assert clusters
    apart = Cells("outlier", yes_or_no(clusters.clustering.outliers))
    if clusters.threshold is not None:
        apart = Cells("singleton", yes_or_no(clusters.singletons))
    names = Cells("cluster", named(readout.names, readout.winners))
    return [names, apart, *edited_cells(readout, readout.winners)]


def object_sheet(
    data: Dataset, readouts: Sequence[Readout], plane: Plane, origins: Sequence[str]
) -> Sheet:
    """Tabulate each object with its class, what the models make of it, and its place on the map."""
    columns = [Cells("id", data.names)]
    if data.labels or data.accepted:
        columns.append(Cells("class", with_accepted(data)))
    if not {"", "file"}.issuperset(origins):
        columns.append(Cells("origin of the class", origins))
    if not data.trainable.all():
        roles = np.where(data.active, data.in_check, 2)
        columns.append(Cells("role", named(("training", "check set", "left out"), roles)))
    for readout in readouts:
        winners = named(readout.names, readout.winners)
        if readout.outliers is not None:
            columns += cluster_cells(readout)
            continue
        if len(readout.model.classes):
            classes = named(readout.model.classes.tolist(), readout.model.labels[readout.winners])
            columns.append(Cells("predicted class", classes))
        won = readout.assignment.values[readout.winners, np.arange(len(data))]
        columns += [
            Cells("prototype", winners),
            _dissimilarities(readout, readout.model.geometry.invert(won)),
            Cells("rival", named(readout.names, readout.rivals)),
            Cells("margin", readout.margins.astype(np.float32), figure),
        ]
    columns += _places(plane, plane.coordinates)
    return Sheet("Objects", with_metadata(columns, data, np.arange(len(data))))


def with_metadata(columns: Sequence[Cells], data: Dataset, objects: Indices) -> tuple[Cells, ...]:
    """Add the text and the metadata of each row's object. A title that is taken gets a remark."""
    if isinstance(painter := painter_for(data), Quoter):
        texts = [shortened(painter.text(at) or "", _LONGEST_TEXT) for at in objects.tolist()]
        columns = (*columns, Cells("text", texts))
    taken, added = {cells.title: cells.values for cells in columns}, []
    for title in data.metadata:
        column = data.column(title)
        entries = {cell: column.entry(cell) for cell in set(column.cells)}
        values = [entries[column.cells[at]] for at in objects.tolist()]
        if title in taken and list(taken[title]) == values:
            continue
        added.append(Cells(title + " (metadata)" * (title in taken), values))
    return (*columns, *added)


def prototype_sheet(readout: Readout, plane: Plane) -> Sheet:
    """Tabulate the prototypes, class by class."""
    model, order = readout.model, np.array(readout.by_class)
    columns = [Cells("prototype", named(readout.names, order))]
    if len(model.classes):
        columns.append(Cells("class", named(model.classes.tolist(), model.labels[order])))
        columns.append(Cells("training purity", readout.purities[order], share))
    columns += [
        Cells("objects", readout.field_sizes[order], whole),
        Cells("pinned", yes_or_no(model.prototypes[at].pinned for at in order)),
        Cells("note", [model.prototypes[at].note for at in order]),
        *edited_cells(readout, order),
    ]
    if len(model.classes):
        columns.append(Cells("labelled training objects", readout.labelled_sizes[order], whole))
        columns.append(Cells("of its class", readout.own_class_sizes[order], whole))
    return Sheet(
        "Prototypes", (*columns, *_places(plane, model.positions(plane.coordinates)[order]))
    )


def exemplar_sheet(readout: Readout, selection: Selection) -> Sheet:
    """Tabulate the exemplars of each prototype."""
    found = [selection.exemplars(readout, at) for at in readout.by_class]
    prototypes = np.repeat(readout.by_class, [len(cases.objects) for cases in found])
    objects = np.concatenate([cases.objects for cases in found])
    weights = [
        chosen.weights[chosen.support == index].sum()
        for at, index in zip(prototypes, objects, strict=True)
        for chosen in [readout.model.prototypes[at]]
    ]
    ranks = [rank + 1 for cases in found for rank in range(len(cases.objects))]
    values = np.concatenate([cases.values for cases in found])
    first, *rest = _pairs(readout, prototypes, objects)
    figures = (
        _dissimilarities(readout, values)
        if selection.among == "all"
        else Cells("dissimilarity", values, figure),
        Cells("weight", np.array(weights, np.float32), figure),
        Cells(
            "copies", [n for c in found if c.copies is not None for n in c.copies.tolist()], whole
        ),
    )
    columns = (first, Cells("rank", ranks, whole), *rest, *figures)
    notes = [
        f"{readout.names[at]}: {warning}"
        for at, cases in zip(readout.by_class, found, strict=True)
        if (warning := exemplar_warning(readout, at, cases))
    ]
    return Sheet("Exemplars", with_metadata(columns, readout.data, objects), " ".join(notes))


def weight_sheet(readout: Readout) -> Sheet:
    """Tabulate every object that a prototype is made of, heaviest first."""
    found = [readout.deciding_cases(at) for at in readout.by_class]
    prototypes = np.repeat(readout.by_class, [len(cases.objects) for cases in found])
    objects = np.concatenate([cases.objects for cases in found])
    weights = Cells("weight", np.concatenate([cases.values for cases in found]), figure)
    return Sheet("Weights", (*_pairs(readout, prototypes, objects), weights))


def fit_sheet(state: State, readout: Readout) -> Sheet:
    """Tabulate the model's scores on the training objects and on any check set."""
    checked = state.trained is not None and state.is_checked(state.trained)
    card = scorecard(readout, checked, state.edits.check_watched)
    check = "Check set (watched while editing)" if card.check_watched else "Check set"
    scores = {n: s for n, s in (("Training fit", card.training), (check, card.check)) if s}
    columns = [Cells("score", [*scores]), Cells("value", [s.value for s in scores.values()], share)]
    if card.relabelled or card.excluded:
        originals = [score.original for score in scores.values()]
        columns.append(Cells("on the originals", originals, share, ORIGINAL))
    meaning = fit_meaning(readout.model)
    note = " ".join([f"Training fit: {meaning}", *cautions(state, card, advising=False)])
    return Sheet("Scores", tuple(columns), note)


def _pairs(readout: Readout, prototypes: Indices, objects: Indices) -> list[Cells]:
    data = readout.data
    columns = [
        Cells("prototype", named(readout.names, prototypes)),
        Cells("object", named(data.names, objects)),
    ]
    return columns + ([Cells("its class", named(data.labels, objects))] if data.labels else [])


def _places(plane: Plane, places: Floats) -> list[Cells]:
    axis = ALL_MAPS[plane.projection.kind].axis
    return [Cells(f"{axis} {plane.axes[side] + 1}", places[:, side], figure) for side in (0, 1)]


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
    """Tabulate each score of a clustering that could be had, with what it means."""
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
