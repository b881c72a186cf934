"""`classify`: what a study's model says about new cases, or which objects it needs for that."""

import argparse
import json
import math
from dataclasses import replace
from typing import Any

from explorer.charts.words.new_cases import case_notes, case_sheet, case_summary, needs_sentence
from explorer.cli.files import check_output, download_for, study_of
from explorer.cli.options import asks_for_model, estimator_of, load_options
from explorer.cli.terminal import as_text, note_lines, progress_line
from explorer.core.errors import InputError
from explorer.core.progress import Progress, within
from explorer.export.spreadsheets import save_needed, save_new_cases
from explorer.export.style import table_format
from explorer.learning.methods.method import CLASSIFY
from explorer.learning.novelty import checked_strictness
from explorer.study.archive.reading import is_model
from explorer.study.model_file import ModelFile, open_model
from explorer.study.new_cases import NewCases
from explorer.study.study import Study


def run(options: argparse.Namespace) -> None:
    if options.needs == (options.new is not None):
        raise InputError("Give either a file of new cases after the study, or --needs.")
    if options.strictness is not None:
        checked_strictness(options.strictness)
    if options.output:
        check_output(options, options.output)
        table_format(options.output)
    with progress_line() as progress:
        opening = _model_file if is_model(options.file) else _trained_study
        study, trained_now = opening(options, within(progress, 0, 0.5))
        if not options.needs:
            cases = study.classify(options.new, within(progress, 0.5, 0.8), holds=options.holds)
            cases.find_hits(within(progress, 0.8, 1))
    if options.needs:
        return _needs(study, options)
    if options.strictness is not None:
        cases = cases.with_strictness(options.strictness)
    if trained_now:
        cases = replace(cases, notes=(*study.data.notes, *cases.notes))
    if options.output:
        save_new_cases(cases, options.output)
    if options.json:
        return print(json.dumps(_facts(cases)))
    table = [] if options.output else ["", as_text(replace(case_sheet(cases), title=""))]
    print(f"{cases.title}: {case_summary(cases)}", *table, *note_lines(case_notes(cases)), sep="\n")


def _model_file(options: argparse.Namespace, progress: Progress) -> tuple[ModelFile, bool]:
    if asks_for_model(options) or options.matrix or load_options(options).keys() - {"download"}:
        raise InputError(
            f"{options.file.name} is a finished model. Use it without options for reading, "
            "measuring or training."
        )
    model = open_model(options.file, progress)
    download_for(model.data, options, progress)
    return model, False


def _trained_study(options: argparse.Namespace, progress: Progress) -> tuple[Study, bool]:
    """Return a study with a model, and whether that was trained just now."""
    study = study_of(options, within(progress, 0, 0.5))
    untrained = study.state.trained is None or asks_for_model(options)
    if untrained:
        study.train(estimator_of(options, CLASSIFY), within(progress, 0.5, 1))
    return study, untrained


def _needs(study: Study | ModelFile, options: argparse.Namespace) -> None:
    needed = study.needed_objects()
    names = [study.data.names[index] for index in needed]
    if options.output:
        save_needed(study.data, needed, options.output)
    if options.json:
        print(json.dumps({"needed": names}))
    else:
        print(needs_sentence(len(names), len(study.data)) if options.output else "\n".join(names))


def _facts(cases: NewCases) -> dict[str, Any]:
    known, prototypes = cases.readout.data.names, (*cases.readout.names, None)
    labels = cases.readout.data.labels or ("",) * len(known)
    chances = [math.nan] * len(cases) if cases.confidence is None else cases.confidence.tolist()

    def reached(case: int) -> dict[str, Any]:
        if cases.reach is None:
            return {}
        if cases.unjudged[case]:
            return {"outcome": None, "clusters_within": [], "singletons_within": []}
        reach = cases.reach[case]
        return {
            "outcome": reach.outcome,
            "clusters_within": [prototypes[at] for at in reach.clusters],
            "singletons_within": [known[at] for at in reach.singletons],
        }

    def one(case: int) -> dict[str, Any]:
        exemplars, hits = cases.exemplars(case), cases.hits(case)
        return {
            **reached(case),
            "name": cases.names[case],
            "verdict": cases.verdicts[case],
            "class": cases.classes[case],
            "confidence": None if math.isnan(chances[case]) else chances[case],
            "unlike_anything": bool(cases.unlike_anything[case]),
            "uncertain": bool(cases.uncertain[case]),
            "true_class": (cases.labels and cases.labels[case]) or None,
            "prototype": prototypes[cases.winners[case]],
            "dissimilarity": float(cases.to_winner[case]),
            "runner_up": cases.runner_up_classes[case] or None,
            "runner_up_prototype": prototypes[cases.runners_up[case]],
            "nearest": [
                {
                    "name": known[index],
                    "class": labels[index] or None,
                    "dissimilarity": float(value),
                }
                for index, value in zip(hits.objects, hits.dissimilarities, strict=True)
            ],
            "compared_with": hits.compared,
            "exemplars": [
                {"name": known[index], "dissimilarity": float(value)}
                for index, value in zip(exemplars.objects, exemplars.values, strict=True)
            ],
        }

    right, labelled = cases.agreement or (0, 0)
    return {
        "cases": [one(case) for case in range(len(cases))],
        "accuracy": right / labelled if labelled else None,
        "needed": [known[index] for index in cases.columns],
        "held_out": cases.held_out,
        "false_alarms": cases.false_alarms,
        "notes": case_notes(cases),
    }
