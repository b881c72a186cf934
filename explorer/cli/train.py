"""`train`: from data to a study, with its model, its map and any evaluation, ready for a desk."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

from explorer.charts.sheets.catalogue import evidence_verdict
from explorer.charts.words.measures import finding
from explorer.cli.files import check_output, study_of
from explorer.cli.options import (
    asks_for_evidence,
    asks_for_group_test,
    asks_for_model,
    estimator_of,
)
from explorer.cli.terminal import progress_line
from explorer.core.errors import InputError
from explorer.core.progress import Progress, within
from explorer.data.notes import fact_of
from explorer.learning.methods.glvq import PER_CLASS
from explorer.learning.methods.method import CLASSIFY, CLUSTERS
from explorer.study.archive.layout import SUFFIX
from explorer.study.archive.links import linkable
from explorer.study.data_edits import class_sizes
from explorer.study.evaluation import Evaluator
from explorer.study.state import Evidence
from explorer.study.study import Study


def has_classes(study: Study) -> bool:
    return len(class_sizes(study.data)) > 1


def estimator_for(study: Study, options: argparse.Namespace) -> Any:
    """Make the estimator: by default a classifier if there are classes, or else a clustering."""
    return estimator_of(options, CLASSIFY if has_classes(study) else CLUSTERS)


def gather(
    study: Study, options: argparse.Namespace, progress: Progress, learner: Any = None
) -> list[Evidence[Any]]:
    """Run the evaluations asked for, or else the accuracy, of the learner or the study's models."""
    evaluator = Evaluator(study.state, options.folds, options.repeats, options.random_state or 0)
    jobs: list[Callable[[Progress], Evidence[Any]]] = []
    if options.against_k:
        jobs.append(partial(evaluator.against_k, learner))
    if options.reliance:
        jobs.append(partial(evaluator.reliance, learner))
    if options.paper_table:
        count = getattr(options, PER_CLASS.key)
        jobs.append(partial(evaluator.paper_table, count if isinstance(count, int) else None))
    if asks_for_group_test(options):
        jobs.append(
            partial(
                evaluator.group_test,
                *(options.permanova or "", options.permutations),
                adjust_for=options.adjust_for,
                categories=options.categories,
                independent_copies=options.independent_copies,
            )
        )
    if options.accuracy or not jobs:
        jobs.insert(
            0, partial(evaluator.accuracy, learner and {"Model": learner}, options.baselines)
        )
    return [
        job(within(progress, at / len(jobs), (at + 1) / len(jobs))) for at, job in enumerate(jobs)
    ]


def run(options: argparse.Namespace) -> None:
    check_output(options, options.output)
    if options.holds and not options.add:
        raise InputError("--holds describes the file of --add. Give both, or neither.")
    if options.output.suffix.lower() != SUFFIX:
        raise InputError(f"The result is a study. End “{options.output.name}” with {SUFFIX}.")
    with progress_line() as progress:
        study = study_of(options, within(progress, 0, 0.25))
        told: tuple[str, ...] = ()
        if options.add:
            grown = study.add_objects(options.add, within(progress, 0.25, 0.4), holds=options.holds)
            told = tuple(note for note in grown.notes if fact_of(note).origin != "added")
        if not (options.add and study.state.trained) or asks_for_model(options):
            start = 0.4 if options.add else 0.25
            study.train(estimator_for(study, options), within(progress, start, 0.5))
        kind, axes = (options.map, (0, 1)) if options.map else study.map_choice
        study.show_map(kind, axes, within(progress, 0.5, 0.6))
        wanted = asks_for_evidence(options)
        found = gather(study, options, within(progress, 0.6, 0.95)) if wanted else []
        for evidence in found:
            study.keep(evidence)
        study.save(options.output, within(progress, 0.95, 1), link=options.link)
    assert study.state.trained
    lines = [f"{study.data.title}: {study.state.trained.summary}", finding(study.state.trained)]
    lines += [*map(evidence_verdict, found), *(f"Note: {note}" for note in study.data.notes)]
    lines += told
    if options.link:
        linked = linkable(study)
        lines.append(
            f"The study needs {linked[0]}. Keep the two together."
            if linked
            else "The study holds the matrix: only a large, unrepaired .npy file is linked."
        )
    print("\n".join([*filter(None, lines), f"Wrote {options.output}"]))
