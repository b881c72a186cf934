"""The Python lines that reproduce a study's current model.

A user's text enters them only through `literal`, and never a comment.
"""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.wording import file_stem
from explorer.data.dataset import Dataset
from explorer.data.importing import ImportOptions
from explorer.data.labels import group_column_of, ranges_of, with_name_parts
from explorer.data.notes import find_fact
from explorer.data.ranges import UNCUT, is_measurement
from explorer.data.recipes.planning import approximation_of
from explorer.data.subsets import Subset
from explorer.export.lineage import Lineage, lineage_of
from explorer.learning.methods.method import has_fixed_seed
from explorer.learning.methods.settings import SEED
from explorer.study.data_editing import CHECK_SHARE
from explorer.study.data_edits import DataEdits, check_set, edited
from explorer.study.sample_sheet import poorly_measured
from explorer.study.study import Study
from explorer.study.trained import TrainedModel

_WIDTH = 96
_UNWRITABLE = "This model has a setting that cannot be written down"
Place = str | os.PathLike[str]
_READING = asdict(ImportOptions()).keys()
_RESHAPED = (
    "# The prototypes were then edited, refined, extended or merged by class, which no settings",
    "# can replay. That model comes from the study's file: save the study first, under this name.",
)


class Unrepeatable(Exception):
    """The model cannot be reproduced. The text says why, in words fit for a comment."""


def call(head: str, *values: Any, **keywords: Any) -> str:
    """Write a call on one line if it fits, or else with a line or a block for each argument."""
    if not all(key.isidentifier() for key in keywords):
        raise Unrepeatable(_UNWRITABLE)
    arguments = [("", value) for value in values] + [(f"{k}=", v) for k, v in keywords.items()]
    line = f"{head}({', '.join(key + literal(value) for key, value in arguments)})"
    if len(line) <= _WIDTH:
        return line
    lines = [f"{head}("]
    for key, value in arguments:
        text, items = literal(value), _items(value)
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
        return [f"{literal(key)}: {literal(item)}" for key, item in value.items()]
    return list(map(literal, value)) if isinstance(value, list | tuple | np.ndarray) else None


def literal(value: Any) -> str:
    """Write a value as Python source."""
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
    raise Unrepeatable(_UNWRITABLE)


def python_lines(
    study: Study,
    source: Place | None = None,
    load_options: ImportOptions | Mapping[str, Any] | None = None,
    saved: Place | None = None,
) -> str:
    """Write a script that leaves the study's current model in `study.model`.

    Parameters
    ----------
    study : Study
        The study, which also gives the measure.
    source : str or path, optional
        The data file that was opened. A built-in example needs none.
    load_options : ImportOptions or mapping, optional
        The options that it was opened with.
    saved : str or path, optional
        The study's own file.

    Returns
    -------
    str
        The script.

    Raises
    ------
    InputError
        If the study has no model.
    """
    lineage = lineage_of(study)
    if lineage is None:
        raise InputError("There is no model to reproduce yet. Train first.")
    given = asdict(load_options) if isinstance(load_options, ImportOptions) else load_options or {}
    opened, first = study.history.entries[0].state.base, lineage.first
    path = saved or f"{file_stem(opened.title)}.study"
    reopen = call("study = explorer.Study.open", path)
    try:
        loading, replicates = (
            _loading(opened, first, source, given),
            _replicates(opened, first.base),
        )
        if not loading or replicates is None:
            replicates = []
            loading = [
                "# The data come from the study's file: save the study first, under this name.",
                call("saved = explorer.Study.open", path),
                f"data = saved.state.models[{study.state.current}].base",
            ]
        parts = [
            loading,
            [*_new_study(opened, first.base), *replicates, *_edits(lineage)],
            [*_training(lineage), *_cluster_edits(lineage.now)],
            [*_RESHAPED, reopen] if lineage.reshaped else list(_names(lineage.now)),
        ]
    except Unrepeatable as why:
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
    """Write the lines that load the data, or none if what was opened lacks what training used."""
    base, edits = trained.base, trained.edits
    cut = ranges_of(base, edits.class_column)
    classes = cut.column if cut else edits.class_column
    opened = with_name_parts(opened, (part.title for part in base.name_parts))
    columns = filter(None, (classes, *edits.subset_columns))
    as_opened = all(
        opened.has_column(c) and base.cells_of(c) == opened.cells_of(c) for c in columns
    )
    if base.labels != opened.labels or not as_opened:
        return []
    remeasured, recipe = base.dissimilarities is not opened.dissimilarities, base.recipe
    if source is None:
        example = None if remeasured else find_fact(opened.notes, "example")
        return [call("data = explorer.load_example", example.name)] if example else []
    roles = _changed_roles(opened, base)
    same = base.objects and opened.objects and base.objects.items is opened.objects.items
    if remeasured and not (recipe and opened.recipe and (roles or same)):
        return []
    options = {key: given[key] for key in _READING if given.get(key) is not None}
    if roles:
        options["columns"] = ImportOptions(columns=given.get("columns")).with_roles(roles).columns
    if recipe and base.objects:
        if callable(recipe.measure):
            return []
        named = {"measure": recipe.measure, "prepare": recipe.steps, **recipe.settings}
        # Naming the measure would keep training from weighing others.
        options |= recipe.range_settings if trained.model.alternatives else named
        if rough := approximation_of(base.dissimilarities):
            options["landmarks"] = rough.landmarks
        elif len(base) > limits.PATIENT_MEASURING.most:
            options["landmarks"] = None
        if remeasured:
            options["content"] = base.objects.kind
        elif isinstance(table := given.get("substitution"), str | os.PathLike):
            options["substitution"] = table
    return [call("data = explorer.load", source, **options)]


def _changed_roles(opened: Dataset, base: Dataset) -> dict[str, str]:
    """The columns that have joined or left the comparison; none unless `load` can repeat that."""
    before, now = set(opened.compared_columns), set(base.compared_columns)
    if base.names != opened.names or not now - before <= {*opened.metadata, *opened.ignored}:
        return {}
    left = {title: "ignore" if title in base.ignored else "metadata" for title in before - now}
    return dict(sorted((left | dict.fromkeys(now - before, "compare")).items()))


def _new_study(opened: Dataset, base: Dataset) -> Iterator[str]:
    # The script names all excluded objects itself, since the user may have taken some back in.
    poor = poorly_measured(base)
    keeping = ", exclude_poor=False" if poor and poor.excluded_at_start else ""
    yield f"study = explorer.Study(data{keeping})"
    for part in base.name_parts:
        if part not in opened.name_parts:
            yield call("study.add_name_part", part.title)
    for column, declared in base.column_types.items():
        if column in opened.metadata:
            yield call("study.set_column_type", column, declared)


def _subset(subset: Subset, base: Dataset) -> str:
    if len(subset.conditions) == 1:
        (only,) = subset.conditions
        if not only.reading:
            return call("study.use_subset", only.column, only.values)
        if only.reading == base.column(only.column).reading:
            return call("study.use_subset", only.column, low=only.low, high=only.high)
    names = [base.names[index] for index in np.flatnonzero(subset.holds(base)).tolist()]
    return call("study.use_objects", names, subset.text)


def _replicates(opened: Dataset, base: Dataset) -> list[str] | None:
    """None if no column of what was opened gives them."""
    if base.groups == opened.groups:
        return []
    opened = with_name_parts(opened, (part.title for part in base.name_parts))
    column = group_column_of(replace(opened, groups=base.groups))
    return [call("study.use_group_column", column)] if column or not base.groups else None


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

    if cut := ranges_of(base, edits.class_column):
        yield call("study.use_class_column", cut.column, ranges=list(cut.cuts))
    elif column := edits.class_column:
        uncut = {"ranges": UNCUT} if is_measurement(column, base.metadata[column]) else {}
        yield call("study.use_class_column", column, **uncut)
    if edits.subset:
        yield _subset(edits.subset, base)
    # Which objects the check set gets depends on the classes at the moment of drawing it.
    if early := gives_check(chosen):
        yield "study.set_aside_check()"
    for label, members in edits.relabelled.get(edits.class_column, {}).items():
        if len(members):
            yield call("study.relabel", names(members), label)
    if len(edits.excluded):
        yield call("study.exclude", names(edits.excluded))
    for one, other, value in edits.overrides:
        yield call("study.override", base.names[one], base.names[other], value)
    clusters = lineage.first.clusters
    if clusters and clusters.plane and not lineage.map_cache.is_of(edited(base, chosen)):
        if not lineage.map_cache.is_of(edited(base, edits)):
            raise Unrepeatable("This clustering was found on a map from before some edits")
        yield "study.redraw_map()"
    if not early and gives_check(replace(edits, check=chosen.check)):
        yield "study.set_aside_check()"
    elif not early and len(edits.check):
        yield "# The check set, which training never saw:"
        yield call("study.exclude", names(edits.check))
    for label, members in edits.accepted_for_training.items():
        if len(members := members[edited(base, edits).trainable[members]]):
            yield call("study.accept_suggestions", names(members), label)


def _training(lineage: Lineage) -> Iterator[str]:
    first, clusters = lineage.first, lineage.now.clusters
    if not first.is_built_in:
        raise Unrepeatable("This model came from a learner of your own")
    if clusters and first.clusters and len(clusters.among) > len(first.clusters.among):
        raise Unrepeatable("These clusters were found again, under their names, for added objects")
    if SEED in first.rules.settings and not has_fixed_seed(first.settings):
        raise Unrepeatable("This model was trained without a fixed seed")
    settings = {
        setting.key: value
        for setting in first.rules.settings
        if literal(value := first.values[setting.key]) != literal(setting.default)
    }
    yield call(f"estimator = explorer.{first.method}", **settings)
    if clusters and clusters.plane:
        yield call("study.show_map", clusters.plane.projection.kind, axes=clusters.plane.axes)
    yield f"study.train(estimator{', on_map=True' * bool(clusters and clusters.plane)})"
    if (weights := lineage.now.model.class_weights) != first.model.class_weights:
        yield call("study.weigh_classes", weights)
    if clusters and lineage.tuned:
        if sphere := clusters.fitted.sphere:
            yield call("study.tune", sigma=sphere.sigma, outlier_share=sphere.outlier_share)
        elif clusters.threshold is not None:
            yield call("study.group_within", clusters.threshold)
        else:
            yield call("study.choose_level", clusters.fitted.count)


def _cluster_edits(trained: TrainedModel) -> Iterator[str]:
    if not (trained.clusters and (edits := trained.clusters.edits)):
        return
    if not edits.repeatable:
        raise Unrepeatable("These clusters were edited by hand after the data had changed")
    yield "# The clusters were then edited by hand:"
    for step in edits.steps:
        names = [] if step.objects is None else [trained.base.names[at] for at in step.objects]
        if step.action == "split":
            yield call("study.split_cluster", *step.clusters, *filter(None, [step.parts]))
        elif step.action == "merge":
            yield call("study.merge_clusters", *step.clusters)
        elif step.action == "move":
            yield call("study.move_to_cluster", names, *step.clusters)
        else:
            yield call("study.set_aside", names)


def _names(trained: TrainedModel) -> Iterator[str]:
    for index, prototype in enumerate(trained.model.prototypes):
        texts = {"name": prototype.name, "note": prototype.note}
        if any(texts.values()):
            yield call("study.name_prototype", index, **{k: t for k, t in texts.items() if t})
        if prototype.pinned:
            yield call("study.pin_prototype", index)
