"""`info`: what a file holds, and the health of its matrix."""

import argparse
import json
from dataclasses import asdict

from explorer.charts.words.health import findings
from explorer.cli.files import study_of
from explorer.cli.terminal import note_lines, progress_line
from explorer.core.progress import within
from explorer.core.wording import counted
from explorer.data.changed_roles import summary_of
from explorer.data.dataset import Dataset
from explorer.data.recipes.notes import describe
from explorer.data.recipes.planning import approximation_of
from explorer.learning.health import Health
from explorer.study.data_edits import class_sizes


def run(options: argparse.Namespace) -> None:
    with progress_line() as progress:
        study = study_of(options, within(progress, 0, 0.8))
        health = study.health(within(progress, 0.8, 1))
    print((_as_json if options.json else _as_text)(study.data, health))


def _as_text(data: Dataset, health: Health) -> str:
    lines = [f"{data.title}: {counted(int(data.active.sum()), 'object')}"]
    if data.recipe:
        lines.append(summary_of(data))
        lines.append(f"Measure: {describe(data.recipe)}")
    if sizes := class_sizes(data):
        lines.append("Classes: " + ", ".join(f"{name} ({size:,})" for name, size in sizes.items()))
    lines += ["", *(f"{f.title}: {f.figure}. {f.meaning}" for f in findings(data, health))]
    return "\n".join(lines + note_lines(data.notes))


def _as_json(data: Dataset, health: Health) -> str:
    approximation = approximation_of(data.dissimilarities)
    facts = {
        "title": data.title,
        "objects": int(data.active.sum()),
        "content": data.content,
        "summary": summary_of(data),
        "kind": data.kind,
        "measure": data.recipe and data.recipe.measure,
        "prepare": data.recipe and data.recipe.steps,
        "approximation": approximation and asdict(approximation),
        "classes": class_sizes(data),
        "groups": data.groups and len(set(data.groups) - {""}),
        "health": asdict(health),
        "notes": data.notes,
    }
    return json.dumps(facts, indent=2)
