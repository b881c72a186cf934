"""The section on cross-validations and group tests."""

from dataclasses import replace
from typing import Any

from explorer.charts.catalogue import Showing
from explorer.charts.sheets.catalogue import evidence_sheets, evidence_verdict
from explorer.charts.sheets.evaluation import (
    class_sheet,
    evidence_cautions,
    protocol,
    renamed,
    without_edits,
)
from explorer.charts.sheets.sheet import Sheet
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
from explorer.learning.evaluation.reliance_results import Reliance
from explorer.learning.evaluation.results import CrossValidation, ExemplarCurve, PaperTable
from explorer.study.state import Evidence, State

_MOST_ROWS, _MOST_CONFUSED_CLASSES = 200, 100
_KINDS = {
    CrossValidation: "How well can the classes be told apart?",
    Reliance: "What does the model rely on?",
    ExemplarCurve: "How few objects does a prototype need?",
    PaperTable: "Neural gas beside GLVQ",
}
_ON_THE_CHECK_SET = "How does this model do on objects that it has never seen?"
_OTHER_MODEL = "This cross-validation does not describe the model in this report."


def evaluation_section(showing: Showing, progress: Progress) -> Section | None:
    """Make the section, with recall and confusion only if they describe the model as saved."""
    state, blocks = showing.state, list[Block]()
    if checked := showing.check_result:
        blocks += [Heading(_ON_THE_CHECK_SET), Text(protocol(checked.folds))]
        blocks.append(_shortened(class_sheet(checked, checked.outcomes[0])))
        blocks += _confusion("check-confusion", checked, showing, within(progress, 0, 0))
    for done, evidence in enumerate(ordered := ordered_evidence(state)):
        shown = as_named(state, evidence)
        sheets, result = list(map(_shortened, evidence_sheets(shown))), shown.result
        blocks.append(Heading(_KINDS.get(type(result), sheets[0].title)))
        if verdict := evidence_verdict(shown):
            blocks.append(Text(verdict, "verdict"))
        blocks += cautioned(cautions_about(state, evidence))
        if evidence.is_group_test:
            sheets[0] = replace(sheets[0], title="")
        stage = within(progress, done / len(ordered), (done + 1) / len(ordered))
        blocks += sheets[:1] if is_of_another_model(state, evidence) else sheets
        if isinstance(result, CrossValidation) and not is_of_another_model(state, evidence):
            own = replace(showing, state=replace(state, evidence=(shown,)))
            blocks += _confusion("confusion", result, own, stage)
            if result.has_roc(result.outcomes[0]):
                lead = "Recall against false alarms, as one class is made to count ever more."
                blocks.append(figure_of("roc", own, stage, "ROC curve", lead, FigureStyle(130)))
        elif isinstance(result, Reliance):
            whole, lead = replace(showing, reliance_class=None), f"Model: {shown.subject}."
            title, lead = sheets[0].title, lead * bool(shown.subject)
            blocks.append(figure_of("reliance", whole, stage, title, lead, FigureStyle(FULL_WIDTH)))
        elif isinstance(result, ExemplarCurve):
            lead = "Held-out accuracy when each prototype is made of only K objects."
            blocks.append(figure_of("against-k", showing, stage, "Accuracy against K", lead, CURVE))
    return Section("Evaluation", blocks) if blocks else None


def _confusion(
    key: str, result: CrossValidation, showing: Showing, progress: Progress
) -> list[Block]:
    if len(result.classes) > _MOST_CONFUSED_CLASSES:
        return []
    longest = max(map(len, result.classes))
    style = FigureStyle(min(80 + 3 * len(result.classes) + longest, FULL_WIDTH))
    return [figure_of(key, showing, progress, "Confusion matrix", "", style)]


def ordered_evidence(state: State) -> list[Evidence[Any]]:
    """Return a study's evidence in the order in which the report shows it."""
    places = {kind: place for place, kind in enumerate(_KINDS)}
    return sorted(state.evidence, key=lambda each: places.get(type(each.result), len(places)))


def as_named(state: State, evidence: Evidence[Any]) -> Evidence[Any]:
    """Call the only model of a study “Classifier”, not “1. Classifier”."""
    evidence = without_edits(state, evidence)
    if len(state.models) != 1:
        return evidence
    return renamed(evidence, lambda name: name.replace(state.title_of(0), state.models[0].title))


def is_of_another_model(state: State, evidence: Evidence[Any]) -> bool:
    """Tell whether a cross-validation's figures could be mistaken for the current model's."""
    result, trained = evidence.result, state.trained
    if isinstance(result, Reliance) and state.current is not None:
        return evidence.subject not in ("", state.title_of(state.current))
    if not isinstance(result, CrossValidation) or not (trained and trained.can_predict_classes):
        return False
    same_data = bool(state.outdating(trained)) == bool(state.outdating(evidence))
    return trained.by_hand or not (same_data and covers_current_model(state, result))


def cautions_about(state: State, evidence: Evidence[Any]) -> list[str]:
    """List what a reader must know before trusting the evidence."""
    other = is_of_another_model(state, evidence)
    return evidence_cautions(state, evidence, advising=False) + [_OTHER_MODEL] * other


def _shortened(sheet: Sheet) -> Sheet:
    """As where nearly every object is a class of its own."""
    if len(sheet) <= _MOST_ROWS:
        return sheet
    columns = tuple(replace(cells, values=cells.values[:_MOST_ROWS]) for cells in sheet.columns)
    return Sheet(sheet.title, columns, f"The first {_MOST_ROWS} of {len(sheet):,} rows.")
