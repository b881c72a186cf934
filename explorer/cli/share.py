"""`share`: a study's model as a file of its own, or a copy of the study for others."""

import argparse
from pathlib import Path

from explorer.charts.words.handover import copy_lines, model_lines, offer_sentence
from explorer.cli.files import check_output, study_of
from explorer.cli.terminal import progress_line
from explorer.core.errors import InputError
from explorer.core.progress import Progress, within
from explorer.study.archive.layout import MODEL_SUFFIX, SUFFIX
from explorer.study.study import Study


def run(options: argparse.Namespace) -> None:
    output = Path(options.output)
    ending = output.suffix.lower()
    if ending not in (MODEL_SUFFIX, SUFFIX):
        raise InputError(
            f"End the output with {MODEL_SUFFIX} for the model alone, or with {SUFFIX} for a copy "
            "of the study."
        )
    if ending == SUFFIX and (options.numbers or options.smaller):
        raise InputError(f"--numbers and --smaller are for a {MODEL_SUFFIX} file. Leave them out.")
    if ending == MODEL_SUFFIX and options.drop_column:
        raise InputError("A model file holds no other columns anyway. Leave out --drop-column.")
    if not options.list:
        check_output(options, output)
    with progress_line() as progress:
        study = study_of(options, within(progress, 0, 0.2))
        work = _copy if ending == SUFFIX else _model
        lines = work(study, options, output, within(progress, 0.2, 1))
    start = f"{output} would hold:" if options.list else f"Wrote {output}, which holds:"
    print(start, *(f"- {line}" for line in lines), sep="\n")


def _copy(study: Study, options: argparse.Namespace, output: Path, progress: Progress) -> list[str]:
    copy = study.shared_copy(options.drop_column, within(progress, 0, 0.7))
    if not options.list:
        study.save_copy(output, within(progress, 0.7, 1), copy=copy, overwrite=options.overwrite)
    return copy_lines(copy)


def _model(
    study: Study, options: argparse.Namespace, output: Path, progress: Progress
) -> list[str]:
    offer = study.smaller_model(within(progress, 0, 0.6)) if options.smaller else None
    if options.smaller and offer is None:
        raise InputError(
            "No model of deciding cases would need fewer objects. Leave out --smaller."
        )
    draft = offer.draft if offer else None
    model = study.pack_model(options.numbers, within(progress, 0.6, 0.9), draft)
    if not options.list:
        study.save_model(model, output, within(progress, 0.9, 1), overwrite=options.overwrite)
    lines = model_lines(model)
    if offer:
        lines.append(offer_sentence(offer))
    elif model.needs_all and study.has_smaller_model:
        lines.append("For a model of a few deciding cases, and its accuracy, add --smaller.")
    return lines
