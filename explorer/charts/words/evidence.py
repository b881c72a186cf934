"""Evidence of any kind, as its answer in a sentence and its tables."""

from typing import Any

from explorer.charts.sheets.evaluation import (
    accuracy_sheet,
    accuracy_verdict,
    class_sheet,
    curve_sheet,
    paper_sheet,
)
from explorer.charts.sheets.sheet import Sheet
from explorer.charts.words.groups import group_sheets, group_verdict
from explorer.learning.evaluation.results import CrossValidation, ExemplarCurve, PaperTable
from explorer.study.evidence import Evidence


def evidence_verdict(evidence: Evidence[Any]) -> str:
    if isinstance(result := evidence.result, CrossValidation):
        return accuracy_verdict(result, result.outcomes[0])
    return group_verdict(evidence) if evidence.is_group_test else ""


def evidence_sheets(evidence: Evidence[Any]) -> list[Sheet]:
    match result := evidence.result:
        case CrossValidation():
            return [accuracy_sheet(evidence), class_sheet(result, result.outcomes[0])]
        case ExemplarCurve():
            return [curve_sheet(evidence)]
        case PaperTable():
            return [paper_sheet(evidence)]
    return group_sheets(evidence)
