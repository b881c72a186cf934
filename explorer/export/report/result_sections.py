"""The sections on what was found: the summary, the model, the clusters and the evaluation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from explorer.charts.catalogue import Showing
from explorer.charts.map_scene import MapStyle
from explorer.charts.sheets.evaluation import evidence_cautions, share
from explorer.charts.sheets.sheet import Cells, Sheet, whole
from explorer.charts.words.clusters import FROM_LABELS, NO_GROUPS, score_rows, why_markers_differ
from explorer.charts.words.evidence import evidence_sheets, evidence_verdict
from explorer.charts.words.models import model_summary
from explorer.charts.words.scores import CHECK_SCORE, TRAINING_FIT, cautions, score_text
from explorer.core.progress import Progress, within
from explorer.core.wording import counted, figure
from explorer.data.labels import unused_replicates
from explorer.export.report.blocks import (
    Block,
    Fact,
    Facts,
    Heading,
    Section,
    Text,
    cautioned,
    first_few,
)
from explorer.export.report.figures import FULL_WIDTH, figure_of
from explorer.export.report.methods import covers_current_model
from explorer.export.report.prototypes import prototype_blocks
from explorer.export.style import FigureStyle
from explorer.learning.evaluation.results import CrossValidation, ExemplarCurve, PaperTable
from explorer.study.clusters import Clusters, assess
from explorer.study.data_edits import class_sizes
from explorer.study.evidence import Evidence
from explorer.study.scorecard import Scorecard
from explorer.study.state import State
from explorer.study.trained import CLASSIFIER, CLUSTERS, TYPICAL_CASES

_MOST_ROWS, _MOST_SIZES = 200, 12
_MOST_CONFUSED_CLASSES = 100
_KINDS = {
    CrossValidation: "How well can the classes be told apart?",
    ExemplarCurve: "How few objects does a prototype need?",
    PaperTable: "Neural gas beside GLVQ",
}
_FOUND = {
    CLASSIFIER: "The classifier has",
    TYPICAL_CASES: "The typical cases are",
    CLUSTERS: "Support vector clustering found",
}
_CURVE = FigureStyle(150)
_OTHER_MODEL = "This cross-validation is not of the current model’s settings."


def summary_section(
    showing: Showing, scores: Scorecard, doubts: int, remarks: Sequence[str]
) -> Section:
    state, data, trained = showing.state, showing.data, showing.state.trained
    tiles = [Fact("Objects", f"{int(data.active.sum()):,}")]
    if classes := len(class_sizes(data)):
        tiles.append(Fact("Classes", f"{classes:,}"))
    said, warnings = list[Block](), cautions(state, scores)
    if trained:
        noun = "Clusters" if trained.clusters else "Prototypes"
        tiles.append(Fact(noun, f"{len(trained.model.prototypes):,}"))
        said.append(Text(f"{_FOUND.get(trained.method, 'The model has')} {model_summary(trained)}"))
        if trained.clusters and showing.readout:
            pairs = zip(showing.readout.names, showing.readout.field_sizes.tolist(), strict=True)
            sizes = first_few([f"{name} ({size:,})" for name, size in pairs], _MOST_SIZES)
            said.append(Text(f"Members: {', '.join(sizes)}."))
            warnings += _cluster_cautions(trained.clusters)
    else:
        said.append(Text("No model has been trained."))
    validation = state.latest(CrossValidation)
    if validation and covers_current_model(state, result := validation.result):
        if not state.outdating(validation):
            accuracy = share(result.accuracy(result.outcomes[0]).mean)
            edited = ", without the edits" * bool(trained and trained.by_hand)
            tiles.append(Fact(f"Cross-validated accuracy{edited}", accuracy))
    elif scores.training and not scores.check:
        warnings.append("How this model does on new objects has not been measured.")
    if scores.check:
        tiles.append(Fact("Check score", score_text(scores.check)))
    for evidence in _ordered(state):
        if state.outdating(evidence):
            warnings.append(
                "Results from before the last change of the data are under “Evaluation”."
            )
        elif verdict := evidence_verdict(_unnumbered(state, evidence)):
            said.append(Text(verdict + _on_the_originals(evidence)))
            warnings += _cautions(state, evidence)
    if doubts:
        said.append(
            Text(
                f"There {'is' if doubts == 1 else 'are'} {counted(doubts, 'doubt')} about labels; see “Doubtful labels”."
            )
        )
    warnings += filter(None, [unused_replicates(data)])
    asides = [Text(remark, "aside") for remark in remarks]
    return Section("Summary", [Facts(tiles, "tiles"), *said, *cautioned(warnings), *asides])


def model_section(showing: Showing, scores: Scorecard, progress: Progress) -> Section | None:
    state, trained = showing.state, showing.state.trained
    if trained is None or state.current is None:
        return None
    blocks: list[Block] = [Text(model_summary(trained), "verdict")]
    if trained.clusters:
        blocks += cautioned(cautions(state, scores) + _cluster_cautions(trained.clusters))
        blocks += _cluster_scores(showing, trained.clusters, within(progress, 0, 0.6))
    else:
        named = (
            ("Training fit", scores.training, TRAINING_FIT),
            ("Check score", scores.check, CHECK_SCORE),
        )
        facts = [Fact(title, score_text(score), text) for title, score, text in named if score]
        blocks += [Facts(facts)] * bool(facts) + cautioned(cautions(state, scores))
    if len(state.models) > 1:
        titles = [state.title_of(at) for at in range(len(state.models))]
        titles[state.current] += " (shown here)"
        columns = (Cells("Model", titles), Cells("Is", [*map(model_summary, state.models)]))
        blocks.append(Sheet("The models of this study", columns))
    scene = replace(showing.scene(), style=MapStyle())
    count, stage = showing.selection.exemplar_count, within(progress, 0.6, 1)
    blocks += [Heading("Exemplars"), *prototype_blocks(scene, count, bool(trained.sparsity), stage)]
    return Section("Clusters" if trained.clusters else "Prototypes", blocks)


def evaluation_section(showing: Showing, progress: Progress) -> Section | None:
    state, blocks = showing.state, list[Block]()
    for done, evidence in enumerate(ordered := _ordered(state)):
        shown = _unnumbered(state, evidence)
        sheets, result = list(map(_shortened, evidence_sheets(shown))), shown.result
        blocks.append(Heading(_KINDS.get(type(result), sheets[0].title)))
        if verdict := evidence_verdict(shown):
            blocks.append(Text(verdict, "verdict"))
        blocks += cautioned(_cautions(state, evidence))
        if evidence.is_group_test:
            sheets[0] = Sheet("", sheets[0].columns, sheets[0].note)
        blocks += sheets
        stage = within(progress, done / len(ordered), (done + 1) / len(ordered))
        if isinstance(result, CrossValidation) and len(result.classes) <= _MOST_CONFUSED_CLASSES:
            own = replace(showing, state=replace(state, evidence=(shown,)))
            longest = max(map(len, result.classes))
            style = FigureStyle(min(80 + 3 * len(result.classes) + longest, FULL_WIDTH))
            blocks.append(figure_of("confusion", own, stage, "Confusion matrix", "", style))
        elif isinstance(result, ExemplarCurve):
            lead = "Held-out accuracy when each prototype is made of only K objects."
            blocks.append(
                figure_of("against-k", showing, stage, "Accuracy against K", lead, _CURVE)
            )
    return Section("Evaluation", blocks) if blocks else None


def _ordered(state: State) -> list[Evidence[Any]]:
    places = {kind: place for place, kind in enumerate(_KINDS)}
    return sorted(state.evidence, key=lambda each: places.get(type(each.result), len(places)))


def _unnumbered(state: State, evidence: Evidence[Any]) -> Evidence[Any]:
    """The only model of a study is “Classifier”, not “1. Classifier”."""
    if len(state.models) != 1 or evidence.is_group_test:
        return evidence

    def plain(name: str) -> str:
        return state.models[0].title if name == state.title_of(0) else name

    def renamed(result: Any) -> Any:
        if not isinstance(result, CrossValidation):
            return result
        return replace(
            result, outcomes=tuple(replace(o, name=plain(o.name)) for o in result.outcomes)
        )

    return Evidence(
        renamed(evidence.result),
        evidence.base,
        evidence.edits,
        plain(evidence.subject),
        renamed(evidence.original),
    )


def _cautions(state: State, evidence: Evidence[Any]) -> list[str]:
    result, trained = evidence.result, state.trained
    other = (
        isinstance(result, CrossValidation)
        and trained is not None
        and not trained.clusters
        and not covers_current_model(state, result)
    )
    return evidence_cautions(state, evidence) + [_OTHER_MODEL] * other


def _on_the_originals(evidence: Evidence[Any]) -> str:
    if not isinstance(original := evidence.original, CrossValidation):
        return ""
    accuracy = share(original.accuracy(original.outcomes[0]).mean)
    return f" Before any label was corrected or object excluded: {accuracy}."


def _cluster_cautions(clusters: Clusters) -> list[str]:
    no_groups = clusters.found is not None and not clusters.found.search.found_groups
    return [NO_GROUPS] * no_groups + [FROM_LABELS] * clusters.used_labels


def _cluster_scores(showing: Showing, clusters: Clusters, progress: Progress) -> list[Block]:
    blocks: list[Block] = []
    found = clusters.found
    blocks += [Text(note, "aside") for note in found.clusterer.notes] if found else []
    if rows := score_rows(assess(showing.data, clusters, within(progress, 0, 0.8))):
        sides = {
            "These clusters": [row.ours for row in rows],
            "k-means": [row.kmeans for row in rows],
            "On the originals": [row.original for row in rows],
        }
        columns = (
            Cells("Score", [row.title for row in rows]),
            *(Cells(title, texts, str) for title, texts in sides.items() if any(texts)),
            Cells("Meaning", [row.explanation for row in rows]),
        )
        note = "k-means was given the same number of clusters."
        blocks.append(Sheet("Scores", columns, note))
    if found and (
        others := [o for o in found.search.alternatives if o.sigma != clusters.fitted.sphere.sigma]
    ):
        columns = (
            Cells("Clusters", [other.n_clusters for other in others], whole),
            Cells("Sigma", [other.sigma for other in others], figure),
            Cells("Share of outliers", [other.outlier_share for other in others], share),
            Cells("Support, from 0 to 1", [other.support for other in others], "{:.2f}".format),
        )
        blocks.append(Sheet("Other clusterings that the search found", columns))
    if found:
        lead = f"How the result depends on the kernel’s width. {why_markers_differ(found)}"
        blocks.append(
            figure_of("sigma", showing, within(progress, 0.8, 1), "Sigma curve", lead, _CURVE)
        )
    return blocks


def _shortened(sheet: Sheet) -> Sheet:
    """As where nearly every object is a class of its own."""
    if len(sheet) <= _MOST_ROWS:
        return sheet
    columns = tuple(
        Cells(c.title, c.values[:_MOST_ROWS], c.show, c.explanation, c.spreads)
        for c in sheet.columns
    )
    return Sheet(sheet.title, columns, f"The first {_MOST_ROWS} of {len(sheet):,} rows.")
