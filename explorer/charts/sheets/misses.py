"""The cost of a miss as tables and sentences: recall, false alarms and the ROC curve."""

from collections.abc import Mapping

import numpy as np

from explorer.charts.sheets.evaluation import FALSE_ALARMS, RECALL, protocol, share
from explorer.charts.sheets.sheet import Cells, Sheet
from explorer.core.wording import figure
from explorer.learning.class_weights import weights_phrase
from explorer.learning.evaluation.results import CrossValidation, Outcome, Roc

AREA = "0.5 is chance, and 1 is perfect."
# Beyond these log odds, a class has no prototype.
_FARTHEST = 600


def miss_verdict(result: CrossValidation, outcome: Outcome, name: str) -> str:
    """Say how much of a class is found and at what price, also with all classes alike."""
    code = result.classes.index(name)

    def rates(each: Outcome) -> tuple[str, str]:
        found, alarms = result.recall(each)[code], result.false_alarms(each)[code]
        return share(found or 0), share(alarms or 0)

    found, alarms = rates(outcome)
    text = (
        f"On held-out objects, {found} of “{name}” are found, and {alarms} of the others "
        "raise a false alarm."
    )
    if outcome.class_weights and outcome.scores is not None:
        found, alarms = rates(result.reweighted(outcome, {}))
        text += f" With all classes counting alike, that is {found} and {alarms}."
    return text


def miss_sheet(result: CrossValidation, outcome: Outcome) -> Sheet:
    """Tabulate each class's weight, recall and false alarms."""
    weights = [outcome.class_weights.get(name, 1) for name in result.classes]
    columns = (
        Cells("Class", result.classes),
        Cells("Counts", weights, times, "How many times a miss of the class counts."),
        Cells("Recall", result.recall(outcome), share, RECALL),
        Cells("False alarms", result.false_alarms(outcome), share, FALSE_ALARMS),
    )
    return Sheet(f"The cost of a miss, by {outcome.name}", columns, protocol(result.folds))


def times(weight: float) -> str:
    return f"{figure(weight)}×"


def area_sentence(roc: Roc) -> str:
    return f"The area under the ROC curve is {roc.area:.3f}; {AREA}"


def roc_summary(result: CrossValidation, outcome: Outcome) -> str:
    """Give the area and the model's own point in words; nothing unless there is a curve."""
    if not result.has_roc(outcome):
        return ""
    roc = result.roc(outcome)
    return f"{miss_verdict(result, outcome, roc.positive)} {area_sentence(roc)}"


def roc_sheet(result: CrossValidation, outcome: Outcome) -> Sheet:
    """Tabulate the corners of the ROC curve, each with the class weight that reaches it."""
    roc = result.roc(outcome)
    weights = np.exp(-np.where(np.abs(roc.thresholds) < _FARTHEST, roc.thresholds, np.nan))
    meaning = f"This point is reached when “{roc.positive}” counts just over so many times."
    columns = (
        Cells("False alarms", roc.false_alarms, share, FALSE_ALARMS),
        Cells("Recall", roc.recall, share, RECALL),
        Cells("Weight", weights, figure, meaning),
    )
    note = f"{roc_summary(result, outcome)} {protocol(result.folds)}"
    return Sheet(f"ROC curve, by {outcome.name}", columns, note)


def weights_method(weights: Mapping[str, float]) -> str:
    """Write the report's sentence on class weights."""
    return (
        f"Misses were weighted by class ({weights_phrase(weights)}, any other class once): the "
        "logarithm of each weight, scaled by a logistic fit to the training objects, was taken off "
        "the dissimilarities to that class’s prototypes before they were compared."
    )
