"""The section on cross-validations and group tests."""

from dataclasses import replace
from typing import Any

from explorer.charts.catalogue import Showing
from explorer.charts.sheets.evaluation import evidence_cautions
from explorer.charts.sheets.sheet import Sheet
from explorer.charts.words.evidence import evidence_sheets, evidence_verdict
from explorer.core.progress import Progress, within
from explorer.export.report.blocks import (
    Block,
    Heading,
    Section,
    Text,
    cautioned,
)
from explorer.export.report.figures import CURVE, FULL_WIDTH, figure_of
from explorer.export.report.methods import covers_current_model
from explorer.export.style import FigureStyle
from explorer.learning.evaluation.results import CrossValidation, ExemplarCurve, PaperTable
from explorer.study.evidence import Evidence
from explorer.study.state import State

_MOST_ROWS, _MOST_CONFUSED_CLASSES = 200, 100
_KINDS = {
    CrossValidation: "How well can the classes be told apart?",
    ExemplarCurve: "How few objects does a prototype need?",
    PaperTable: "Neural gas beside GLVQ",
}
_OTHER_MODEL = "This cross-validation is not of the current model’s settings."


def evaluation_section(showing: Showing, progress: Progress) -> Section | None:
    state, blocks = showing.state, list[Block]()
    for done, evidence in enumerate(ordered := ordered_evidence(state)):
        shown = unnumbered(state, evidence)
        sheets, result = list(map(_shortened, evidence_sheets(shown))), shown.result
        blocks.append(Heading(_KINDS.get(type(result), sheets[0].title)))
        if verdict := evidence_verdict(shown):
            blocks.append(Text(verdict, "verdict"))
        blocks += cautioned(cautions_about(state, evidence))
        if evidence.is_group_test:
            sheets[0] = replace(sheets[0], title="")
        blocks += sheets
        stage = within(progress, done / len(ordered), (done + 1) / len(ordered))
        if isinstance(result, CrossValidation) and len(result.classes) <= _MOST_CONFUSED_CLASSES:
            own = replace(showing, state=replace(state, evidence=(shown,)))
            longest = max(map(len, result.classes))
            style = FigureStyle(min(80 + 3 * len(result.classes) + longest, FULL_WIDTH))
            blocks.append(figure_of("confusion", own, stage, "Confusion matrix", "", style))
        elif isinstance(result, ExemplarCurve):
            lead = "Held-out accuracy when each prototype is made of only K objects."
            blocks.append(figure_of("against-k", showing, stage, "Accuracy against K", lead, CURVE))
    return Section("Evaluation", blocks) if blocks else None


def ordered_evidence(state: State) -> list[Evidence[Any]]:
    places = {kind: place for place, kind in enumerate(_KINDS)}
    return sorted(state.evidence, key=lambda each: places.get(type(each.result), len(places)))


def unnumbered(state: State, evidence: Evidence[Any]) -> Evidence[Any]:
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

    result, original = renamed(evidence.result), renamed(evidence.original)
    return replace(evidence, result=result, original=original, subject=plain(evidence.subject))


def cautions_about(state: State, evidence: Evidence[Any]) -> list[str]:
    result, trained = evidence.result, state.trained
    other = (
        isinstance(result, CrossValidation)
        and trained is not None
        and not trained.clusters
        and not covers_current_model(state, result)
    )
    return evidence_cautions(state, evidence, advising=False) + [_OTHER_MODEL] * other


def _shortened(sheet: Sheet) -> Sheet:
    """As where nearly every object is a class of its own."""
    if len(sheet) <= _MOST_ROWS:
        return sheet
    columns = tuple(replace(cells, values=cells.values[:_MOST_ROWS]) for cells in sheet.columns)
    return Sheet(sheet.title, columns, f"The first {_MOST_ROWS} of {len(sheet):,} rows.")
