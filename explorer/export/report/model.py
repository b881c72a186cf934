"""The section on the current model: its scores, and its prototypes or clusters."""

from dataclasses import replace

import numpy as np

from explorer.charts.catalogue import Showing
from explorer.charts.map_scene import MapScene, MapStyle
from explorer.charts.pictures import painter_for
from explorer.charts.sheets.evaluation import share
from explorer.charts.sheets.models import cluster_score_sheet
from explorer.charts.sheets.sheet import Cells, Sheet, whole
from explorer.charts.words.cluster_evidence import (
    SEPARATION_MEANING,
    STABILITY_MEANING,
    evidence_sheet,
)
from explorer.charts.words.descriptions import (
    NEGATIVE_DISSIMILARITY,
    class_name,
    cluster_cautions,
    constraints,
    copies_note,
    exemplar_meaning,
    exemplar_warning,
    field_summary,
    other_levels,
    purity_text,
    why_markers_differ,
)
from explorer.charts.words.scores import CHECK_SCORE, cautions, fit_meaning, score_text
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import counted, figure, percent
from explorer.data.kinds.kind import Painter
from explorer.export.report.blocks import (
    Block,
    Card,
    Cards,
    Case,
    Fact,
    Facts,
    Heading,
    Section,
    Text,
    cautioned,
    first_few,
)
from explorer.export.report.figures import CURVE, PICTURE_WIDTH, figure_of, picture_address
from explorer.learning.model import Prototype
from explorer.study.cluster_evidence import evidence_for
from explorer.study.clusters import Clusters, assess
from explorer.study.comparison import Selection
from explorer.study.levels import supported_levels
from explorer.study.readout import Cases, Readout
from explorer.study.scorecard import Scorecard

_MOST_CARDS, _MOST_ROWS = 72, 600
_MOST_EXEMPLARS, _MOST_DECIDING = 9, 10


def _prototype_blocks(
    scene: MapScene, selection: Selection, sparse: bool, progress: Progress
) -> list[Block]:
    """Make cards, with pictures where there are objects, and a table for those without room.

    A `sparse` model's deciding cases are named too.
    """
    readout, painter = scene.readout, painter_for(scene.data)
    assert readout
    carded = _with_cards(readout)
    rest = [index for index in readout.by_class if index not in carded]
    count, styles = (
        min(selection.exemplar_count, _MOST_EXEMPLARS),
        scene.prototype_styles(readout.model),
    )
    cards, rows, found = [], [], []
    for done, index in enumerate(shown := carded + rest[:_MOST_ROWS]):
        progress(Step(done / len(shown), "Drawing the exemplars"))
        found.append(exemplars := readout.exemplars(index, count, selection.among))
        if done < len(carded):
            cases = _cases(readout, index, exemplars, painter)
            warning = exemplar_warning(readout, index, exemplars)
            cards.append(_card(readout, index, styles[index][0], cases, sparse, warning))
        else:
            rows.append(_cases(readout, index, exemplars, None))
    said = (
        exemplar_meaning(readout, selection.among),
        copies_note(found),
        painter and painter.explanation,
    )
    blocks: list[Block] = [Text(" ".join(filter(None, said)), "lead")]
    blocks += [Text(NEGATIVE_DISSIMILARITY, "aside")] * any((c.values < 0).any() for c in found)
    return [*blocks, Cards(cards), *([_sheet(readout, rest, rows)] if rest else [])]


def _with_cards(readout: Readout) -> list[int]:
    """Choose the prototypes that the expert marked, and as many of each class's largest as fit."""
    prototypes, order = readout.model.prototypes, np.argsort(-readout.field_sizes, kind="stable")
    ranks = np.empty(len(order), int)
    for label in np.unique(readout.labels):
        own = order[readout.labels[order] == label]
        ranks[own] = np.arange(len(own))
    rounds = max(1, int(np.searchsorted(np.bincount(ranks).cumsum(), _MOST_CARDS, "right")))
    chosen = set(order[ranks[order] < rounds][:_MOST_CARDS].tolist())
    return [
        index for index in readout.by_class if index in chosen or _is_annotated(prototypes[index])
    ]


def _is_annotated(prototype: Prototype) -> bool:
    return bool(prototype.note or prototype.pinned or prototype.required or prototype.banned)


def _cases(readout: Readout, index: int, exemplars: Cases, painter: Painter | None) -> list[Case]:
    cases = []
    for rank, at in enumerate(exemplars.objects.tolist()):
        chart = painter.picture(at, exemplars.first, PICTURE_WIDTH) if painter else None
        value = figure(float(exemplars.values[rank]))
        detail = ", ".join(
            filter(None, [value, exemplars.times(rank), _foreign_class(readout, index, at)])
        )
        cases.append(Case(readout.data.names[at], detail, picture_address(chart) if chart else ""))
    return cases


def _card(
    readout: Readout, index: int, colour: str, cases: list[Case], sparse: bool, warning: str
) -> Card:
    remarks = [warning, constraints(readout, index), _deciding(readout, index) if sparse else ""]
    summary, note = field_summary(readout, index), readout.model.prototypes[index].note
    return Card(readout.names[index], colour, summary, note, list(filter(None, remarks)), cases)


def _foreign_class(readout: Readout, index: int, exemplar: int) -> str:
    """Name an exemplar's class, unless it goes without saying."""
    code = readout.data.classes.codes[exemplar]
    return "" if code == readout.labels[index] or code < 0 else class_name(readout.data, code)


def _deciding(readout: Readout, index: int) -> str:
    cases = readout.deciding_cases(index)
    pairs = zip(cases.objects.tolist(), cases.values.tolist(), strict=True)
    texts = [f"{readout.data.names[at]} ({percent(weight)})" for at, weight in pairs]
    return f"Deciding cases: {', '.join(first_few(texts, _MOST_DECIDING))}."


def _sheet(readout: Readout, rest: list[int], rows: list[list[Case]]) -> Sheet:
    listed, noun = rest[: len(rows)], readout.noun
    columns = (
        Cells(noun.capitalize(), [readout.names[index] for index in listed]),
        Cells("Objects", readout.field_sizes[listed], whole),
        Cells("Of its class", [purity_text(readout, index) for index in listed], str),
        Cells(
            "Exemplars",
            [", ".join(f"{c.name} ({c.detail})" for c in cases) or "none" for cases in rows],
        ),
    )
    filled = tuple(cells for cells in columns if any(map(cells.text, range(len(rows)))))
    unlisted = len(rest) - len(rows)
    note = f"{counted(unlisted, 'more ' + noun)} not listed." * bool(unlisted)
    return Sheet(f"The other {noun}s", filled, note)


def model_section(showing: Showing, scores: Scorecard, progress: Progress) -> Section | None:
    """Make the section on the current model. Return None without a model."""
    state, trained = showing.state, showing.state.trained
    if trained is None or state.current is None:
        return None
    blocks: list[Block] = [Text(trained.summary, "verdict")]
    if trained.clusters:
        blocks += cautioned(
            cautions(state, scores, advising=False)
            + cluster_cautions(trained.clusters, advising=False)
        )
        blocks += _how_real(showing, trained.clusters, within(progress, 0, 0.3))
        blocks += _cluster_scores(showing, trained.clusters, within(progress, 0.3, 0.6))
    else:
        named = (
            ("Training fit", scores.training, fit_meaning(trained.model)),
            ("Check score", scores.check, CHECK_SCORE),
        )
        facts = [Fact(title, score_text(score), text) for title, score, text in named if score]
        blocks += [Facts(facts)] * bool(facts) + cautioned(cautions(state, scores, advising=False))
    if len(state.models) > 1:
        titles = [state.title_of(at) for at in range(len(state.models))]
        titles[state.current] += " (shown here)"
        columns = (Cells("Model", titles), Cells("Is", [m.summary for m in state.models]))
        blocks.append(Sheet("The models of this study", columns))
    scene = replace(showing.scene(), style=MapStyle())
    stage = within(progress, 0.6, 1)
    blocks += [
        Heading("Exemplars"),
        *_prototype_blocks(scene, showing.selection, bool(trained.sparsity), stage),
    ]
    return Section(f"{trained.noun.capitalize()}s", blocks)


def _how_real(showing: Showing, clusters: Clusters, progress: Progress) -> list[Block]:
    if showing.readout is None or clusters.clustering.count < 2:
        return []
    sheet = evidence_sheet(showing.readout, evidence_for(showing.data, clusters, progress))
    return [Text(sheet.note), replace(sheet, note=f"{SEPARATION_MEANING} {STABILITY_MEANING}")]


def _cluster_scores(showing: Showing, clusters: Clusters, progress: Progress) -> list[Block]:
    blocks: list[Block] = []
    blocks += [Text(note, "aside") for note in clusters.notes]
    if len(scores := cluster_score_sheet(assess(showing.data, clusters, within(progress, 0, 0.8)))):
        blocks.append(scores)
    found, sphere = clusters.found, clusters.fitted.sphere
    if found and found.clusterer and clusters.is_level:
        supported = supported_levels(found, within(progress, 0.8, 0.8))
        if levels := other_levels(found, clusters.fitted.count, supported):
            blocks.append(Text(f"The clusters are one of several nested levels. {levels}"))
    if not (found and found.search and sphere):
        return blocks
    if others := [other for other in found.search.alternatives if other.sigma != sphere.sigma]:
        columns = (
            Cells("Clusters", [other.n_clusters for other in others], whole),
            Cells("Sigma", [other.sigma for other in others], figure),
            Cells("Share of outliers", [other.outlier_share for other in others], share),
            Cells("Support, from 0 to 1", [other.support for other in others], "{:.2f}".format),
        )
        blocks.append(Sheet("Other clusterings that the search found", columns))
    why = why_markers_differ(found) if found.search.found_groups else ""
    lead = f"How the result depends on the kernel’s width. {why}".strip()
    curve = figure_of("sigma", showing, within(progress, 0.8, 1), "Sigma curve", lead, CURVE)
    blocks.append(curve)
    return blocks
