"""Evidence as tables and sentences, the same on screen, in the terminal and in the report."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from explorer.charts.sheets.sheet import Cells, Sheet, whole
from explorer.charts.words.scores import few_taught
from explorer.core.wording import counted, percent
from explorer.data.copies import kept_together, repeats_among
from explorer.data.labels import unused_replicates
from explorer.learning.class_weights import weights_phrase
from explorer.learning.evaluation.results import (
    CrossValidation,
    ExemplarCurve,
    Folds,
    Outcome,
    PaperTable,
    Score,
)
from explorer.study.state import Evidence, State

_SPREAD = "± is the standard deviation between folds, in points."
_FEWEST_GROUPS = 5
_MANY_COPIES = 0.2
RECALL = "The share of the class that is found (sensitivity)."
FALSE_ALARMS = "The share of all other objects that are given this class (1 − specificity)."
ORIGINAL = "On the labels and objects as they were opened, before any correction."


def share(value: float) -> str:
    """Write a share as a percentage with one decimal."""
    return percent(value, 1)


def _points(lead: float) -> str:
    return f"{round(100 * lead, 1) + 0.0:+.1f}".replace("-", "−").replace("+0.0", "0.0")


def _times(count: int) -> str:
    return "twice" if count == 2 else f"{count} times"


def _scores(title: str, scores: list[Score], explanation: str = "") -> Cells:
    means, spreads = [s.mean for s in scores], [s.spread for s in scores]
    return Cells(title, means, share, f"{explanation} {_SPREAD}".strip(), spreads)


def without_edits(state: State, evidence: Evidence[Any]) -> Evidence[Any]:
    """Rename edited models to say that only their settings could be tested."""
    edited = {state.title_of(at) for at, each in enumerate(state.models) if each.by_hand}
    return renamed(evidence, lambda name: name + " without the edits" * (name in edited))


def renamed(evidence: Evidence[Any], rename: Callable[[str], str]) -> Evidence[Any]:
    """Give other names to the models that were tested."""

    def named(result: Any) -> Any:
        if not isinstance(result, CrossValidation):
            return result
        outcomes = tuple(replace(each, name=rename(each.name)) for each in result.outcomes)
        return replace(result, outcomes=outcomes)

    if evidence.is_group_test:
        return evidence
    result, original = named(evidence.result), named(evidence.original)
    return replace(evidence, result=result, original=original, subject=rename(evidence.subject))


def protocol(folds: Folds) -> str:
    """Say how the objects were split for testing."""
    if folds.n_folds == 1:
        return f"On the check set of {len(folds.judged):,} objects, which training never saw."
    repeated = f", done {_times(folds.repeats)}" * (folds.repeats > 1)
    kept = kept_together(folds.grouped, folds.copies)
    return (
        f"Stratified {folds.n_folds}-fold cross-validation of {len(folds.judged):,} objects"
        f"{repeated}{f', with {kept} kept together' * bool(kept)}."
    )


def _best_baseline(result: CrossValidation) -> Outcome | None:
    baselines = (outcome for outcome in result.outcomes if outcome.baseline)
    return max(baselines, key=lambda outcome: result.accuracy(outcome).mean, default=None)


def accuracy_verdict(result: CrossValidation, outcome: Outcome) -> str:
    """Say how accurate a model is, and how it compares with the best baseline."""
    text = f"{outcome.name}: {share(result.accuracy(outcome).mean)} right on held-out objects."
    if outcome.class_weights:
        text = f"{text[:-1]}, while {weights_phrase(outcome.class_weights)}."
    best = _best_baseline(result)
    if best is None or outcome.baseline:
        return text
    lead = result.difference(outcome, best)
    gap, side = f"{abs(100 * lead.mean):.1f}", "ahead of" if lead.mean > 0 else "behind"
    if lead.low == lead.high == 0:
        # An interval of no width would read as certainty.
        return f"{text} The best baseline, {best.name}, scored the same in every fold."
    standing = "the same as" if gap == "0.0" else f"{gap} points {side}"
    doubt = "; the data cannot tell them apart" * (not lead.clear and gap != "0.0")
    return (
        f"{text} That is {standing} the best baseline, {best.name} (95% interval of the "
        f"difference: {_points(lead.low)} to {_points(lead.high)}){doubt}."
    )


def accuracy_sheet(evidence: Evidence[CrossValidation]) -> Sheet:
    """Tabulate the scores of each model and baseline."""
    result, outcomes = evidence.result, evidence.result.outcomes
    columns = [
        Cells("Model", [o.name + " (baseline)" * o.baseline for o in outcomes]),
        _scores(
            "Accuracy",
            [result.accuracy(outcome) for outcome in outcomes],
            "The share of held-out objects that get their own class.",
        ),
        _scores(
            "Balanced accuracy",
            [result.balanced_accuracy(outcome) for outcome in outcomes],
            "The same with every class counting equally, however small.",
        ),
    ]
    if original := evidence.original:
        before = {o.name: original.accuracy(o).mean for o in original.outcomes}
        columns.append(
            Cells("On the originals", [before.get(o.name) for o in outcomes], share, ORIGINAL)
        )
    note = f"{protocol(result.folds)} Every automatic choice is made inside the fold. {_SPREAD}"
    if outcomes[-1].baseline and any(outcome.class_weights for outcome in outcomes):
        note += " Class weights trade accuracy for recall, and the baselines have none."
    return Sheet("Accuracy on held-out objects", tuple(columns), note)


def class_sheet(result: CrossValidation, outcome: Outcome, brief: bool = False) -> Sheet:
    """Tabulate how well one model does on each class. A `brief` table has no false alarms."""
    columns = (
        Cells("Class", result.classes),
        Cells("Objects", result.class_sizes, whole),
        Cells("Recall", result.recall(outcome), share, RECALL),
        Cells(
            "Precision",
            result.precision(outcome),
            share,
            "The share of the objects given this class that truly have it.",
        ),
        Cells("False alarms", result.false_alarms(outcome), share, FALSE_ALARMS),
    )
    return Sheet(f"Each class, by {outcome.name}", columns[:-1] if brief else columns)


def confusion_sheet(result: CrossValidation, outcome: Outcome) -> Sheet:
    """Tabulate true against predicted classes."""
    counts = result.confusion(outcome)
    given = (Cells(name, counts[:, code], whole) for code, name in enumerate(result.classes))
    note = f"Rows are true classes, and columns predicted ones. {confusion_note(result)}".strip()
    return Sheet(
        f"Confusion, by {outcome.name}", (Cells("True class", result.classes), *given), note
    )


def confusion_note(result: CrossValidation) -> str:
    """Say how often each object counts, if that is more than once."""
    repeats = result.folds.repeats
    return f"Each object counts {_times(repeats)}, once for each repeat." * (repeats > 1)


def curve_sheet(evidence: Evidence[ExemplarCurve]) -> Sheet:
    """Tabulate the accuracy against K."""
    columns = [Cells("K", [*map(str, evidence.result.ks), "All"], None, "Objects a prototype.")]
    for curve, remark in ((evidence.result, ""), (evidence.original, ", on the originals")):
        rules = {"Nearest": curve.nearest, "Optimised": curve.optimised} if curve else {}
        columns += [
            _scores(rule + remark, [*scores, curve.full], ORIGINAL if remark else "")
            for rule, scores in rules.items()
            if curve and scores
        ]
    title = "Accuracy against K" + f" ({evidence.subject})" * bool(evidence.subject)
    return Sheet(title, tuple(columns), f"{protocol(evidence.result.folds)} {_SPREAD}")


def paper_sheet(evidence: Evidence[PaperTable]) -> Sheet:
    """Tabulate the first paper's comparison of methods, for this data."""
    table, rows = evidence.result, dict(evidence.result.rows)
    if evidence.original:
        rows |= {f"{name}, on the originals": row for name, row in evidence.original.rows.items()}
    columns = (
        Cells(title, [row[at].mean for row in rows.values()], share)
        for at, title in enumerate(table.columns)
    )
    widest = max(score.spread for row in rows.values() for score in row)
    note = (
        f"{protocol(table.glvq.folds)} GLVQ has up to {counted(table.per_class, 'prototype')} a "
        f"class, and neural gas {table.n_prototypes:,} in all. The standard deviation between "
        f"folds is at most {100 * widest:.1f} points."
    )
    return Sheet(
        "Table 1 of Hammer et al., for this data", (Cells("Model", [*rows]), *columns), note
    )


def evidence_cautions(state: State, evidence: Evidence[Any], advising: bool = True) -> list[str]:
    """List what a reader must know before trusting the evidence, and if `advising` what to do."""
    said = []
    if changes := state.outdating(evidence):
        outdated = f"Outdated: {' and '.join(changes)} have changed since."
        said.append(outdated + " Run it again." * advising)
    if unused := unused_replicates(evidence.base, advising, evidence.is_group_test):
        said.append(unused)
    if evidence.is_group_test:
        return said
    folds = getattr(evidence.result, "glvq", evidence.result).folds
    if taught := few_taught(evidence.edits, len(folds.judged)):
        said.append(taught)
    kept, groups = kept_together(folds.grouped, folds.copies), evidence.base.group_codes
    if kept and groups is not None and (count := len(set(groups[folds.judged]))) < _FEWEST_GROUPS:
        said.append(
            f"These figures rest on only {count} groups of {kept}, and say little about a new one."
        )
    repeated, n = repeats_among(evidence.base.copy_codes, folds.judged), len(folds.judged)
    if folds.copies and repeated > _MANY_COPIES * n:
        said.append(
            f"Only {n - repeated:,} of the {n:,} objects are distinct. These figures are for new "
            "cases that are no exact copy of a known object."
        )
    if state.circularity:
        said.append(state.circularity)
    outcomes = getattr(evidence.result, "outcomes", ())
    named = {evidence.subject, *(outcome.name for outcome in outcomes)}
    unweighted = isinstance(evidence.result, ExemplarCurve | PaperTable)
    if unweighted and state.trained and state.trained.model.class_weights:
        said.append("The class weights play no part in these figures.")
    if any(m.by_hand and state.title_of(at) in named for at, m in enumerate(state.models)):
        said.append(
            "Edits by hand cannot be repeated in each fold, so these figures are for the model’s "
            "settings alone."
            + " To score edits, set aside a check set before making them."
            * (advising and not len(state.edits.check))
        )
    return said
