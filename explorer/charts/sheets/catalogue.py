"""Every table that a study can give, by key."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from explorer.charts.catalogue import Showing, roc_outcome
from explorer.charts.sheets.evaluation import (
    accuracy_sheet,
    accuracy_verdict,
    class_sheet,
    confusion_sheet,
    curve_sheet,
    evidence_cautions,
    paper_sheet,
    without_edits,
)
from explorer.charts.sheets.misses import roc_sheet, roc_summary
from explorer.charts.sheets.models import (
    cluster_score_sheet,
    exemplar_sheet,
    fit_sheet,
    object_sheet,
    prototype_sheet,
    weight_sheet,
)
from explorer.charts.sheets.reliance import (
    class_reliance_sheet,
    leading_sheet,
    reliance_sheet,
    reliance_verdict,
)
from explorer.charts.sheets.sheet import Sheet
from explorer.charts.sheets.types import trait_sheet, type_sheet
from explorer.charts.words.cluster_evidence import HOW_REAL, evidence_sheet
from explorer.charts.words.descriptions import FROM_LABELS
from explorer.charts.words.groups import group_sheets, group_verdict
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.core.wording import file_stem
from explorer.learning.evaluation.reliance_results import Reliance
from explorer.learning.evaluation.results import CrossValidation, ExemplarCurve, PaperTable
from explorer.study.cluster_evidence import evidence_for
from explorer.study.clusters import Clusters, assess
from explorer.study.data_edits import label_origins
from explorer.study.readout import Readout, read
from explorer.study.state import Evidence

Maker = Callable[[Progress], Sheet]


def sheet_titles(showing: Showing) -> dict[str, str]:
    """Return the titles of the tables that this study can give, by key."""
    return {key: title for key, (title, _) in _makers(showing).items()}


def sheet_of(key: str, showing: Showing, progress: Progress = silent) -> Sheet:
    """Make one of a study's tables.

    Parameters
    ----------
    key : str
        A key of `sheet_titles`, such as "objects".
    showing : Showing
        The study, from `showing_of`.
    progress : callable, optional
        Called with each step of the work. It may raise `Cancelled`.

    Returns
    -------
    Sheet
        The table, for `save_sheets`.

    Raises
    ------
    InputError
        If the study has no such table.
    """
    makers = _makers(showing)
    if key not in makers:
        raise InputError(f"This study has no table “{key}”. It has: {', '.join(makers)}.")
    title, make = makers[key]
    return replace(make(progress), title=title)


def _makers(showing: Showing) -> dict[str, tuple[str, Maker]]:
    state, readout = showing.state, showing.readout
    makers: dict[str, tuple[str, Maker]] = {"objects": ("Objects", partial(_objects, showing))}
    if readout:
        makers |= {
            "prototypes": (
                "Prototypes",
                lambda p: prototype_sheet(readout, showing.scene(p).plane),
            ),
            "exemplars": ("Exemplars", lambda _: exemplar_sheet(readout, showing.selection)),
            "weights": ("Weights", lambda _: weight_sheet(readout)),
        }
        if clusters := readout.clusters:
            makers["scores"] = ("Scores", partial(_cluster_scores, showing, clusters))
            makers["stability"] = (
                HOW_REAL,
                lambda p: evidence_sheet(readout, evidence_for(showing.data, clusters, p)),
            )
        elif readout.judged.any():
            makers["scores"] = ("Scores", lambda _: fit_sheet(state, readout))
    if showing.has_traits:
        makers["types"] = ("Types", lambda _: type_sheet(showing.types))
        makers["traits"] = ("What sets each type apart", lambda _: trait_sheet(showing.types))
    if checked := showing.check_result:
        makers |= {
            "check-classes": (
                "Recall and precision on the check set",
                lambda _: class_sheet(checked, checked.outcomes[0]),
            ),
            "check-confusion": (
                "Confusion on the check set",
                lambda _: confusion_sheet(checked, checked.outcomes[0]),
            ),
        }
    for evidence in state.evidence:
        cautions = evidence_cautions(state, evidence, advising=False)
        named = without_edits(state, replace(evidence, subject=state.subject_of(evidence)))
        for key, (title, make) in _of_evidence(named, showing.outcome).items():
            while key in makers:
                key += "+"
            makers[key] = (title, partial(_with_cautions, make, cautions))
    return makers


def _objects(showing: Showing, progress: Progress) -> Sheet:
    """Tabulate the objects by the current model and the latest one of the other kind."""
    readouts: list[Readout] = [showing.readout] if showing.readout else []
    for trained in reversed(showing.state.models):
        if len(readouts) == 1 and trained.noun != readouts[0].noun:
            readouts.append(read(showing.data, trained.model, trained.clusters))
    origins = label_origins(showing.state.base, showing.state.edits)
    return object_sheet(showing.data, readouts, showing.scene(progress).plane, origins)


def _cluster_scores(showing: Showing, clusters: Clusters, progress: Progress) -> Sheet:
    sheet = cluster_score_sheet(assess(showing.data, clusters, progress))
    note = f"{FROM_LABELS * clusters.used_labels} {showing.state.circularity}"
    return replace(sheet, note=note.strip())


def _of_evidence(evidence: Evidence[Any], place: int) -> dict[str, tuple[str, Callable[[], Sheet]]]:
    match result := evidence.result:
        case CrossValidation():
            outcome = result.outcomes[place]
            makers: dict[str, tuple[str, Callable[[], Sheet]]] = {
                "accuracy": ("Held-out accuracy", partial(accuracy_sheet, evidence)),
                "classes": ("Recall and precision", partial(class_sheet, result, outcome)),
                "confusion": ("Confusion matrix", partial(confusion_sheet, result, outcome)),
            }
            if scored := roc_outcome(result, place):
                makers["roc"] = ("ROC curve", partial(roc_sheet, result, scored))
            return makers
        case ExemplarCurve():
            return {"against-k": ("Accuracy against K", partial(curve_sheet, evidence))}
        case Reliance():
            return {"reliance": ("What the model relies on", partial(reliance_sheet, result))}
        case PaperTable():
            return {"paper-table": ("The paper’s table", partial(paper_sheet, evidence))}
    of = f" of {evidence.subject}" * bool(evidence.subject)
    ending = f"-{file_stem(evidence.subject)}" * bool(evidence.subject)
    names = {"permanova": "PERMANOVA", "spreads": "Spreads", "pairs": "Pairs"}
    return {
        key + ending: (title + of, partial(replace, sheet))
        for (key, title), sheet in zip(names.items(), group_sheets(evidence), strict=False)
    }


def _with_cautions(make: Callable[[], Sheet], cautions: list[str], progress: Progress) -> Sheet:
    sheet = make()
    return replace(sheet, note=" ".join([*cautions, sheet.note]).strip())


def evidence_verdict(evidence: Evidence[Any]) -> str:
    """Sum up a cross-validation, a ranking or a test of groups in words; others have none."""
    if isinstance(result := evidence.result, CrossValidation):
        first = result.outcomes[0]
        return f"{accuracy_verdict(result, first)} {roc_summary(result, first)}".strip()
    if isinstance(result, Reliance):
        return reliance_verdict(result)
    return group_verdict(evidence) if evidence.is_group_test else ""


def evidence_sheets(evidence: Evidence[Any]) -> list[Sheet]:
    """Return the tables of any kind of evidence."""
    match result := evidence.result:
        case CrossValidation():
            return [accuracy_sheet(evidence), class_sheet(result, result.outcomes[0])]
        case ExemplarCurve():
            return [curve_sheet(evidence)]
        case Reliance():
            return [leading_sheet(result), class_reliance_sheet(result)]
        case PaperTable():
            return [paper_sheet(evidence)]
    return group_sheets(evidence)
