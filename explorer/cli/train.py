"""`train`: from data to a study, with its model, its map and any evaluation, ready for a desk."""

import argparse

from explorer.charts.words.evidence import evidence_verdict
from explorer.cli.opening import study_of
from explorer.cli.options.evaluation import asks_for_evidence
from explorer.cli.options.models import asks_for_model
from explorer.cli.outputs import check_output
from explorer.cli.terminal import progress_line
from explorer.cli.work import estimator_for, gather
from explorer.core.errors import InputError
from explorer.core.progress import within
from explorer.data.notes import fact_of
from explorer.study.archive.layout import SUFFIX
from explorer.study.archive.links import linkable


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
    lines = [f"{study.data.title}: {study.state.trained.summary}"]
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
