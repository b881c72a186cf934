"""The training and the evaluations that a command's options ask for."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

from explorer.cli.options.evaluation import asks_for_group_test
from explorer.cli.options.models import estimator_of
from explorer.core.progress import Progress, within
from explorer.learning.methods.glvq import PER_CLASS
from explorer.learning.methods.method import CLASSIFY, CLUSTERS
from explorer.study.data_edits import class_sizes
from explorer.study.evaluation import Evaluator
from explorer.study.evidence import Evidence
from explorer.study.study import Study


def has_classes(study: Study) -> bool:
    return len(class_sizes(study.data)) > 1


def estimator_for(study: Study, options: argparse.Namespace) -> Any:
    """By default a classifier where there are classes, and else a clustering."""
    return estimator_of(options, CLASSIFY if has_classes(study) else CLUSTERS)


def gather(
    study: Study, options: argparse.Namespace, progress: Progress, learner: Any = None
) -> list[Evidence[Any]]:
    """What the options ask for, or else the accuracy; of the learner, or of the study's models."""
    evaluator = Evaluator(study.state, options.folds, options.repeats, options.random_state or 0)
    jobs: list[Callable[[Progress], Evidence[Any]]] = []
    if options.against_k:
        jobs.append(partial(evaluator.against_k, learner))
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
