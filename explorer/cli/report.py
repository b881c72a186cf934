"""`report`: a study, or a data file with defaults, as one web page."""

import argparse
import sys

from explorer.cli.files import check_output, study_of
from explorer.cli.options import asks_for_evidence, asks_for_model
from explorer.cli.terminal import progress_line
from explorer.cli.train import estimator_for, gather, has_classes
from explorer.core.errors import InputError
from explorer.core.progress import Progress, within
from explorer.export.report.page import require_html, save_report
from explorer.learning.evaluation.defaults import DEFAULT_FOLDS, default_folds
from explorer.learning.evaluation.results import CrossValidation
from explorer.study.data_edits import class_sizes
from explorer.study.study import Study


def run(options: argparse.Namespace) -> None:
    check_output(options, options.output)
    require_html(options.output)
    with progress_line() as progress:
        study = study_of(options, within(progress, 0, 0.1))
        remarks = _trained(study, options, within(progress, 0.1, 0.25))
        remarks += _evaluated(study, options, within(progress, 0.25, 0.65))
        if options.map:
            study.show_map(options.map, progress=within(progress, 0.65, 0.7))
        save_report(study, options.output, within(progress, 0.7, 1), remarks=remarks)
    for said in (*study.data.notes, *remarks):
        print(said, file=sys.stderr)
    print(f"Wrote {options.output}")


def _trained(study: Study, options: argparse.Namespace, progress: Progress) -> list[str]:
    """Train if that is asked for or there is no model, and say so."""
    asked = asks_for_model(options)
    if study.state.trained and not asked:
        return []
    estimator = estimator_for(study, options)
    try:
        study.train(estimator, progress)
    except InputError as refusal:
        if asked or options.random_state is not None:
            raise
        return [f"No model could be trained with the default settings. {refusal}"]
    settings = "the settings given under Methods" if asked else "the default settings"
    return [f"The model was trained for this report, with {settings}."]


def _evaluated(study: Study, options: argparse.Namespace, progress: Progress) -> list[str]:
    """Run what is asked for, or else what a labelled study lacks, and say what is unusual."""
    before, labelled = study.state.latest(CrossValidation), sum(class_sizes(study.data).values())
    folds = default_folds(labelled, unasked=True) if options.folds is None else options.folds
    scaled = argparse.Namespace(**vars(options) | {"folds": folds})
    remarks = []
    if asks_for_evidence(options):
        for evidence in gather(study, scaled, progress):
            study.keep(evidence)
    elif has_classes(study) and (not study.state.evidence or _asks_anew(options)):
        remarks = _by_default(study, scaled, progress, insist=_asks_anew(options))
    fresh = study.state.latest(CrossValidation) is not before
    if fresh and options.folds is None and folds < DEFAULT_FOLDS:
        remarks.append(
            f"To save time on {labelled:,} objects, the cross-validation has {folds} folds instead "
            f"of {DEFAULT_FOLDS}. Each trains on fewer objects, which tends to lower the accuracy."
        )
    return remarks


def _by_default(
    study: Study, options: argparse.Namespace, progress: Progress, insist: bool
) -> list[str]:
    """Data that are too few for one of the two still get their report."""
    seed, trained, remarks = options.random_state or 0, study.state.trained, []
    if trained is None or trained.can_predict_classes:
        try:
            design = (options.folds, options.repeats, seed, options.baselines)
            study.evaluate(None, *design, within(progress, 0, 0.85))
        except InputError as refusal:
            if insist:
                raise
            remarks.append(f"There is no cross-validation. {refusal}")
    try:
        study.test_groups("", options.permutations, seed, within(progress, 0.85, 1))
    except InputError as refusal:
        remarks.append(f"The classes were not tested for differences. {refusal}")
    return remarks


def _asks_anew(options: argparse.Namespace) -> bool:
    return asks_for_model(options) or (options.folds, options.repeats) != (None, None)
