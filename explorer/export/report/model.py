"""The section on the current model: its cards and its scores; and the diagnostics of clusters."""

from dataclasses import replace

import numpy as np

from explorer.charts.catalogue import Showing
from explorer.charts.plots.cards import Deck, cards_plot
from explorer.charts.sheets.evaluation import share
from explorer.charts.sheets.models import cluster_score_sheet
from explorer.charts.sheets.sheet import Cells, Sheet, whole
from explorer.charts.words.cluster_evidence import evidence_sheet
from explorer.charts.words.descriptions import (
    NEGATIVE_DISSIMILARITY,
    class_name,
    cluster_cautions,
    constraints,
    exemplar_warning,
    other_levels,
    purity_text,
    why_markers_differ,
)
from explorer.charts.words.scores import CHECK_SCORE, cautions, fit_meaning, score_text
from explorer.core.progress import Progress, within
from explorer.core.wording import counted, figure, percent
from explorer.export.report.blocks import (
    Block,
    Fact,
    Facts,
    Figure,
    Heading,
    Section,
    Text,
    cautioned,
    first_few,
)
from explorer.export.report.figures import CURVE, FULL_WIDTH, figure_address, figure_of
from explorer.export.style import FigureStyle
from explorer.learning.model import Prototype
from explorer.study.cluster_evidence import evidence_for
from explorer.study.clusters import Clusters, assess
from explorer.study.levels import supported_levels
from explorer.study.readout import Readout
from explorer.study.scorecard import Scorecard

_MOST_CARDS, _MOST_ROWS = 24, 600
_MOST_EXEMPLARS, _MOST_DECIDING, _MOST_MEMBERS = 9, 10, 60
# In the pixels of a chart, as much as a printed page holds.
_PAGE = 780, 900


def _cards(deck: Deck, progress: Progress) -> list[Block]:
    """Draw the cards as in the window, in pieces that each fit a printed page."""
    carded, noun = _with_cards(deck.readout), deck.readout.noun
    cards = cards_plot(deck, carded)
    pages = cards.pages(*_PAGE)
    blocks: list[Block] = []
    if len(carded) < len(deck.order):
        lead = f"Cards are drawn for {len(carded):,} of the {counted(len(deck.order), noun)}"
        blocks.append(Text(f"{lead}: the largest, and any that were marked by hand.", "lead"))
    for at, page in enumerate(pages):
        stage = within(progress, at / len(pages), (at + 1) / len(pages))
        caption = cards.chart_for(*_PAGE).caption if page is pages[-1] else ""
        address = figure_address(page, FigureStyle(FULL_WIDTH), False, stage)
        blocks.append(Figure(f"The {noun}s", address, caption, 1))
    return blocks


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


def _exemplars(deck: Deck, index: int) -> str:
    readout, cases = deck.readout, deck.cases[index]
    texts = []
    for rank, at in enumerate(cases.objects[: deck.selection.exemplar_count].tolist()):
        detail = ", ".join(filter(None, [cases.times(rank), _foreign_class(readout, index, at)]))
        texts.append(readout.data.names[at] + f" ({detail})" * bool(detail))
    return ", ".join(texts)


def _members(deck: Deck, index: int) -> str:
    data = deck.readout.data
    members = np.flatnonzero((deck.readout.winners == index) & data.trainable)
    return ", ".join(first_few([data.names[at] for at in members], _MOST_MEMBERS))


def _foreign_class(readout: Readout, index: int, exemplar: int) -> str:
    """Name an exemplar's class, unless it goes without saying."""
    code = readout.data.classes.codes[exemplar]
    return "" if code == readout.labels[index] or code < 0 else class_name(readout.data, code)


def _deciding(readout: Readout, index: int) -> str:
    cases = readout.deciding_cases(index)
    pairs = zip(cases.objects.tolist(), cases.values.tolist(), strict=True)
    texts = [f"{readout.data.names[at]} ({percent(weight)})" for at, weight in pairs]
    return f"Deciding cases: {', '.join(first_few(texts, _MOST_DECIDING))}."


def _sheet(deck: Deck, sparse: bool) -> Sheet:
    """List every prototype as text, which can be searched, copied and read aloud."""
    readout, listed = deck.readout, deck.order[:_MOST_ROWS]

    def remarks(at: int) -> str:
        note, warning = (
            readout.model.prototypes[at].note,
            exemplar_warning(readout, at, deck.cases[at]),
        )
        said = (note, warning, constraints(readout, at), _deciding(readout, at) if sparse else "")
        return " ".join(filter(None, said))

    # Who belongs to an outbreak matters more than who is typical of it.
    whole_list = readout.clusters is not None and readout.clusters.threshold is not None
    title, names = ("Members", _members) if whole_list else ("Exemplars", _exemplars)
    columns = (
        Cells(readout.noun.capitalize(), [readout.names[at] for at in listed]),
        Cells("Objects", readout.field_sizes[listed], whole),
        Cells("Of its class", [purity_text(readout, at) for at in listed], str),
        Cells("Marked by", [deck.types[at].suggested_name for at in listed]),
        Cells(title, [names(deck, at) for at in listed]),
        Cells("Remarks", list(map(remarks, listed))),
    )
    filled = tuple(cells for cells in columns if any(map(cells.text, range(len(listed)))))
    unlisted = len(deck.order) - len(listed)
    note = f"{counted(unlisted, 'more ' + readout.noun)} not listed." * bool(unlisted)
    return Sheet(f"The {readout.noun}s and their {title.lower()}", filled, note)


def model_section(showing: Showing, scores: Scorecard, progress: Progress) -> Section | None:
    """Make the section on the current model. Return None without a model."""
    state, trained, readout = showing.state, showing.state.trained, showing.readout
    if trained is None or readout is None or state.current is None:
        return None
    count = min(showing.selection.exemplar_count, _MOST_EXEMPLARS)
    selection = replace(showing.selection, exemplar_count=count)
    deck = Deck(readout, selection, within(progress, 0, 0.1), showing.types)
    blocks = _cards(deck, within(progress, 0.1, 0.6))
    if any((cases.values < 0).any() for cases in deck.cases.values()):
        blocks.append(Text(NEGATIVE_DISSIMILARITY, "aside"))
    if 1 < len(deck.order) <= _MOST_CARDS and any(each.traits for each in deck.types):
        stage, style = within(progress, 0.6, 0.7), FigureStyle(FULL_WIDTH)
        blocks.append(figure_of("traits", showing, stage, "What sets them apart", "", style))
    blocks += [
        _sheet(deck, bool(trained.sparsity)),
        Heading("The model"),
        Text(trained.summary, "verdict"),
    ]
    if trained.clusters:
        blocks += cautioned(
            cautions(state, scores, advising=False)
            + cluster_cautions(trained.clusters, advising=False)
        )
        blocks += _how_real(showing, trained.clusters, within(progress, 0.7, 1))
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
    return Section(f"{trained.noun.capitalize()}s", blocks)


def clustering_section(showing: Showing, progress: Progress) -> Section | None:
    """Make the section on the clusters' scores and the search. Return None without any."""
    clusters = showing.readout.clusters if showing.readout else None
    blocks = _cluster_scores(showing, clusters, progress) if clusters else []
    return Section("Checks of the clusters", blocks) if blocks else None


def _how_real(showing: Showing, clusters: Clusters, progress: Progress) -> list[Block]:
    if showing.readout is None or clusters.clustering.count < 2:
        return []
    sheet = evidence_sheet(showing.readout, evidence_for(showing.data, clusters, progress))
    return [Text(sheet.note), replace(sheet, note="")]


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
