"""The Python lines that reproduce a study's current model.

A user's text enters them only through `_literal`, and never a comment.
"""

import inspect
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

import explorer
from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.wording import file_stem
from explorer.data.dataset import Dataset
from explorer.data.examples import EXAMPLES
from explorer.data.importing import ImportOptions
from explorer.data.labels import with_classes
from explorer.data.recipes.approximating import approximation_of
from explorer.data.recipes.planning import FEW_OBJECTS
from explorer.export.lineage import Lineage, lineage_of
from explorer.study.data_editing import CHECK_SHARE
from explorer.study.data_edits import DataEdits, check_set, edited
from explorer.study.study import Study
from explorer.study.trained import CLASSIFIER, CLUSTERS, TYPICAL_CASES, TrainedModel

Place = str | os.PathLike[str]

_WIDTH = 96
_READING = asdict(ImportOptions()).keys()
_RESHAPED = (
    "# The prototypes were then edited, refined, extended or merged by class, which no settings",
    "# can replay. That model comes from the study's file: save the study first, under this name.",
)


class _Unrepeatable(Exception):
    """Its text says why, in words that may stand in a comment."""


def python_lines(
    study: Study,
    source: Place | None = None,
    load_options: ImportOptions | Mapping[str, Any] | None = None,
    saved: Place | None = None,
) -> str:
    """A script that leaves the current model in `study.model`.

    `source` is the data file that was opened, with `load_options`, and `saved` the study's own
    file. The measure is taken from the study, and an example is known without a `source`.
    """
    lineage = lineage_of(study)
    if lineage is None:
        raise InputError("There is no model to reproduce yet. Train first.")
    given = asdict(load_options) if isinstance(load_options, ImportOptions) else load_options or {}
    opened, first = study.history.entries[0].state.base, lineage.first
    path = saved or f"{file_stem(opened.title)}.study"
    reopen = _call("study = explorer.Study.open", path)
    try:
        if loading := _loading(opened, first, source, given):
            replicates = list(_replicates(opened, first.base))
        else:
            replicates = []
            loading = [
                "# The data come from the study's file: save the study first, under this name.",
                _call("saved = explorer.Study.open", path),
                f"data = saved.state.models[{study.state.current}].base",
            ]
        parts = [
            loading,
            ["study = explorer.Study(data)", *replicates, *_edits(lineage)],
            list(_training(lineage)),
            [*_RESHAPED, reopen] if lineage.reshaped else list(_names(lineage.now)),
        ]
    except _Unrepeatable as why:
        parts = [
            [
                f"# {why}.",
                "# It comes from the study's file: save the study first, under this name.",
                reopen,
            ]
        ]
    blocks = ("\n".join(filter(None, part)) for part in (["import explorer"], *parts) if part)
    return "\n\n".join(blocks) + "\n"


def _loading(
    opened: Dataset, trained: TrainedModel, source: Place | None, given: Mapping[str, Any]
) -> list[str]:
    """Empty if what was opened does not hold all that training used."""
    base, edits = trained.base, trained.edits
    columns = filter(None, (edits.class_column, edits.subset and edits.subset[0]))
    if (
        base.labels != opened.labels
        or any(base.metadata[column] != opened.metadata.get(column) for column in columns)
        or (base.groups not in (None, opened.groups) and _group_column(opened, base) is None)
    ):
        return []
    remeasured, recipe = base.dissimilarities is not opened.dissimilarities, base.recipe
    if source is None:
        marks = {(each.title, each.source): key for key, each in EXAMPLES.items()}
        key = marks.get((opened.title, opened.notes[0] if opened.notes else ""))
        return [_call("data = explorer.load_example", key)] if key and not remeasured else []
    if remeasured and not (recipe and opened.recipe and base.objects is opened.objects):
        return []
    options = {key: given[key] for key in _READING if given.get(key) is not None}
    if recipe and base.objects:
        if callable(recipe.measure):
            return []
        options |= {"measure": recipe.measure, "prepare": recipe.steps, **recipe.settings}
        if rough := approximation_of(base.dissimilarities):
            options["landmarks"] = rough.landmarks
        elif len(base) > FEW_OBJECTS:
            options["landmarks"] = None
        if remeasured:
            options["content"] = base.objects.kind
        elif isinstance(table := given.get("substitution"), str | os.PathLike):
            options["substitution"] = table
    return [_call("data = explorer.load", source, **options)]


def _group_column(opened: Dataset, base: Dataset) -> str | None:
    fitting = (c for c in opened.metadata if with_classes(opened, "", c).groups == base.groups)
    return next(fitting, None)


def _replicates(opened: Dataset, base: Dataset) -> Iterator[str]:
    if base.groups != opened.groups:
        yield _call("study.use_group_column", base.groups and _group_column(opened, base))


def _edits(lineage: Lineage) -> Iterator[str]:
    base, edits = lineage.first.base, lineage.first.edits
    chosen = DataEdits(edits.class_column, subset=edits.subset)

    def names(objects: Indices) -> list[str]:
        return [base.names[index] for index in objects.tolist()]

    def gives_check(so_far: DataEdits) -> bool:
        data = edited(base, so_far)
        if not len(edits.check) or len(data.classes.names) < 2:
            return False
        return np.array_equal(check_set(data, CHECK_SHARE, 0), edits.check)

    if edits.class_column:
        yield _call("study.use_class_column", edits.class_column)
    if edits.subset:
        yield _call("study.use_subset", *edits.subset)
    # Which objects the check set gets depends on the classes at the moment of drawing it.
    if early := gives_check(chosen):
        yield "study.set_aside_check()"
    for label, members in edits.relabelled.get(edits.class_column, {}).items():
        if len(members):
            yield _call("study.relabel", names(members), label)
    if len(edits.excluded):
        yield _call("study.exclude", names(edits.excluded))
    for one, other, value in edits.overrides:
        yield _call("study.override", base.names[one], base.names[other], value)
    clusters = lineage.first.clusters
    if clusters and clusters.plane and not lineage.atlas.is_of(edited(base, chosen)):
        if not lineage.atlas.is_of(edited(base, edits)):
            raise _Unrepeatable("This clustering was found on a map from before some edits")
        yield "study.redraw_map()"
    if not early and gives_check(replace(edits, check=chosen.check)):
        yield "study.set_aside_check()"
    elif not early and len(edits.check):
        yield "# The check set, which training never saw:"
        yield _call("study.exclude", names(edits.check))


def _training(lineage: Lineage) -> Iterator[str]:
    first, clusters = lineage.first, lineage.now.clusters
    if first.method not in (CLASSIFIER, TYPICAL_CASES, CLUSTERS):
        raise _Unrepeatable("This model came from a learner of your own")
    if not isinstance(first.settings.get("random_state"), int | np.integer):
        raise _Unrepeatable("This model was trained without a fixed seed")
    usual = inspect.signature(getattr(explorer, first.method)).parameters
    settings = {
        key: first.settings[key]
        for key, parameter in usual.items()
        if key in first.settings and _literal(first.settings[key]) != _literal(parameter.default)
    }
    yield _call(f"estimator = explorer.{first.method}", **settings)
    if clusters and clusters.plane:
        yield _call("study.show_map", clusters.plane.projection.kind, axes=clusters.plane.axes)
    yield f"study.train(estimator{', on_map=True' * bool(clusters and clusters.plane)})"
    if clusters and lineage.tuned:
        sphere = clusters.fitted.sphere
        yield _call("study.tune", sigma=sphere.sigma, outlier_share=sphere.outlier_share)


def _names(trained: TrainedModel) -> Iterator[str]:
    for index, prototype in enumerate(trained.model.prototypes):
        texts = {"name": prototype.name, "note": prototype.note}
        if any(texts.values()):
            yield _call("study.name_prototype", index, **{k: t for k, t in texts.items() if t})
        if prototype.pinned:
            yield _call("study.pin_prototype", index)


def _call(head: str, *values: Any, **keywords: Any) -> str:
    """On one line if it fits, and else with a line or a filled block for each argument."""
    if not all(key.isidentifier() for key in keywords):
        raise _Unrepeatable("This model has a setting that cannot be written down")
    arguments = [("", value) for value in values] + [(f"{k}=", v) for k, v in keywords.items()]
    line = f"{head}({', '.join(key + _literal(value) for key, value in arguments)})"
    if len(line) <= _WIDTH:
        return line
    lines = [f"{head}("]
    for key, value in arguments:
        text, items = _literal(value), _items(value)
        if items and len(key + text) > _WIDTH - 5:
            lines += [f"    {key}{text[0]}", *_filled(items), f"    {text[-1]},"]
        else:
            lines.append(f"    {key}{text},")
    return "\n".join([*lines, ")"])


def _filled(items: Sequence[str]) -> list[str]:
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 2 <= _WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"        {item},")
    return lines


def _items(value: Any) -> list[str] | None:
    if isinstance(value, Mapping):
        return [f"{_literal(key)}: {_literal(item)}" for key, item in value.items()]
    return list(map(_literal, value)) if isinstance(value, list | tuple | np.ndarray) else None


def _literal(value: Any) -> str:
    if (items := _items(value)) is not None:
        text = ", ".join(items)
        if isinstance(value, tuple):
            return f"({text}{',' * (len(items) == 1)})"
        return f"{{{text}}}" if isinstance(value, Mapping) else f"[{text}]"
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or type(value) in (str, int, float, bool):
        return repr(value)
    raise _Unrepeatable("This model has a setting that cannot be written down")
