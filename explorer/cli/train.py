"""`train`: from data to a study, with its model, its map and any evaluation, ready for a desk."""

import argparse

from explorer.charts.evidence_words import evidence_verdict
from explorer.charts.model_words import model_summary
from explorer.cli.evaluate import asks_for_evidence, gather
from explorer.cli.inputs import refuse_to_overwrite_input
from explorer.cli.models import estimator_of
from explorer.cli.opening import study_of
from explorer.cli.terminal import progress_line
from explorer.core.errors import InputError
from explorer.core.progress import within
from explorer.study.archive.layout import SUFFIX
from explorer.study.archive.links import linkable


def run(options: argparse.Namespace) -> None:
    refuse_to_overwrite_input(options)
    if options.output.suffix.lower() != SUFFIX:
        raise InputError(f"The result is a study. End “{options.output.name}” with {SUFFIX}.")
    if options.output.exists() and not options.overwrite:
        raise InputError(
            f"{options.output} exists, and may hold work done by hand. Choose another name, or "
            "add --overwrite."
        )
    with progress_line() as progress:
        study = study_of(options, within(progress, 0, 0.25))
        usual = "classify" if len(study.data.classes.names) > 1 else "clusters"
        study.train(estimator_of(options, usual), within(progress, 0.25, 0.5))
        kind, axes = (options.map, (0, 1)) if options.map else study.map_choice
        study.show_map(kind, axes, within(progress, 0.5, 0.6))
        wanted = asks_for_evidence(options)
        found = gather(study, options, within(progress, 0.6, 0.95)) if wanted else []
        for evidence in found:
            study.keep(evidence)
        study.save(options.output, within(progress, 0.95, 1), link=options.link)
    assert study.state.trained
    lines = [f"{study.data.title}: {model_summary(study.state.trained)}"]
    lines += [*map(evidence_verdict, found), *(f"Note: {note}" for note in study.data.notes)]
    if options.link:
        linked = linkable(study)
        lines.append(
            f"The study needs {linked[0]}. Keep the two together."
            if linked
            else "The study holds the matrix: only a large, unrepaired .npy file is linked."
        )
    print("\n".join([*filter(None, lines), f"Wrote {options.output}"]))
