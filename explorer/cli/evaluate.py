"""`evaluate`: cross-validation beside baselines, the test of groups, and the paper's table."""

import argparse
import json
from collections.abc import Callable
from dataclasses import asdict
from math import isnan
from typing import Any

from explorer.charts.sheets.catalogue import evidence_sheets, evidence_verdict
from explorer.charts.sheets.evaluation import evidence_cautions
from explorer.cli.files import study_of
from explorer.cli.options import asks_for_model, estimator_of
from explorer.cli.terminal import as_text, note_lines, progress_line
from explorer.cli.train import gather
from explorer.core.progress import within
from explorer.learning.evaluation.group_results import GroupTest
from explorer.learning.evaluation.reliance_results import Reliance
from explorer.learning.evaluation.results import (
    CrossValidation,
    ExemplarCurve,
    Folds,
    PaperTable,
    Roc,
)
from explorer.learning.methods.method import CLASSIFY
from explorer.study.state import Evidence
from explorer.study.training import seen_by


def run(options: argparse.Namespace) -> None:
    with progress_line() as progress:
        study = study_of(options, within(progress, 0, 0.1))
        seeded = options.random_state is not None and not study.state.models
        learner = estimator_of(options, CLASSIFY) if asks_for_model(options) or seeded else None
        if learner:
            seen_by(learner, study.data)
        found = gather(study, options, within(progress, 0.1, 1), learner)
    cautions = [said for each in found for said in evidence_cautions(study.state, each)]
    tests = [each.result for each in found if each.is_group_test]
    if any(test.n_copies and not test.independent_copies for test in tests):
        cautions.append(
            "PERMANOVA counted exact copies once. If they are independent observations, as when "
            "different people gave the same answers, add --independent-copies."
        )
    notes = list(dict.fromkeys([*cautions, *study.data.notes]))
    if options.json:
        facts = {key: value for evidence in found for key, value in _facts(evidence).items()}
        print(json.dumps(facts | {"notes": notes}))
        return
    parts = [study.data.title]
    for evidence in found:
        parts += [evidence_verdict(evidence), *map(as_text, evidence_sheets(evidence))]
    print("\n\n".join(filter(None, parts)), *note_lines(notes), sep="\n")


def _facts(evidence: Evidence[Any]) -> dict[str, Any]:
    describe = _DESCRIBERS[type(evidence.result)]
    facts = describe(evidence.result)
    if evidence.original:
        facts |= {f"original_{key}": value for key, value in describe(evidence.original).items()}
    return facts


def _design(folds: Folds) -> dict[str, Any]:
    return {
        "folds": folds.n_folds,
        "repeats": folds.repeats,
        "grouped": folds.grouped,
        "copies": folds.copies,
    }


def _validation(result: CrossValidation) -> dict[str, Any]:
    models = [
        {
            "name": outcome.name,
            "baseline": outcome.baseline,
            "accuracy": result.accuracy(outcome).mean,
            "accuracy_sd": result.accuracy(outcome).spread,
            "balanced_accuracy": result.balanced_accuracy(outcome).mean,
            "balanced_accuracy_sd": result.balanced_accuracy(outcome).spread,
            "recall": result.recall(outcome),
            "precision": result.precision(outcome),
            "false_alarms": result.false_alarms(outcome),
            "class_weights": outcome.class_weights,
            "roc": _roc(result.roc(outcome)) if result.has_roc(outcome) else None,
            "confusion": result.confusion(outcome).tolist(),
        }
        for outcome in result.outcomes
    ]
    headline = {key: models[0][key] for key in ("accuracy", "balanced_accuracy")}
    return headline | _design(result.folds) | {"classes": result.classes, "models": models}


def _roc(roc: Roc) -> dict[str, Any]:
    return {
        "positive": roc.positive,
        "area": roc.area,
        "operating_point": dict(zip(("false_alarms", "recall"), roc.operating_point, strict=True)),
        "false_alarms": roc.false_alarms.tolist(),
        "recall": roc.recall.tolist(),
    }


def _curve(curve: ExemplarCurve) -> dict[str, Any]:
    rules = {"nearest": curve.nearest, "optimised": curve.optimised}
    scores = {rule: [asdict(score) for score in scores] for rule, scores in rules.items()}
    return {"k": curve.ks, "full": asdict(curve.full), **scores, **_design(curve.folds)}


def _table(table: PaperTable) -> dict[str, Any]:
    return {"paper_table": {"neural_gas": _curve(table.gas), "glvq": _curve(table.glvq)}}


def _reliance(found: Reliance) -> dict[str, Any]:
    def ranking(label: str | None) -> list[dict[str, Any]]:
        row = found.row_of(label)
        return [
            {
                "name": found.names[part],
                "margin_lost": found.margin_lost[row, part],
                "uncertainty": None if isnan(half := found.uncertainty[row, part]) else half,
                "accuracy_lost": found.accuracy_lost[row, part],
            }
            for part in found.order(label)
        ]

    classes = {label: ranking(label) for label in found.tested_classes}
    return {"reliance": {"model": ranking(None), "classes": classes, **_design(found.folds)}}


_DESCRIBERS: dict[type, Callable[[Any], dict[str, Any]]] = {
    CrossValidation: _validation,
    ExemplarCurve: lambda curve: {"against_k": _curve(curve)},
    PaperTable: _table,
    Reliance: _reliance,
    GroupTest: lambda test: {"permanova": asdict(test)},
}
