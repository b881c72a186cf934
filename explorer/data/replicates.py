"""Averaging the replicates of each specimen into one spectrum."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, quoted
from explorer.data.dataset import Dataset
from explorer.data.formats.spectrum import numbered
from explorer.data.kinds import kind_of
from explorer.data.kinds.spectra import Spectra, drifts, is_curve, merged_peaks
from explorer.data.metadata import Columns
from explorer.data.notes import Fact, Note, fact_of
from explorer.data.objects import Objects, cells, is_table, naming, picked
from explorer.data.recipes.curves import Template, undrifted
from explorer.data.recipes.preparation import prepared


def can_be_averaged(objects: Objects | None) -> bool:
    return objects is not None and isinstance(kind_of(objects), Spectra)


def averaged(data: Dataset, column: str, progress: Progress) -> Dataset:
    """One object for each group of replicates and class, before anything is measured."""
    if data.objects is None or not can_be_averaged(data.objects):
        raise InputError("average is for replicates of spectra. Open these data without it.")
    if not data.groups:
        raise InputError("average is for replicates. Say which column marks them (group_column).")
    members, names = members_of(data.groups, data.labels, data.names)
    if len(members) < 2:
        raise InputError("average is for several groups of replicates, but these are all of one.")
    with naming(lambda index: quoted(data.names[index])):
        objects = mean_spectra(data.objects, members, progress)
    notes = (note for note in data.notes if fact_of(note).topic != "replicates")
    return replace(
        data,
        names=names,
        labels=data.labels and agreed(data.labels, members),
        groups=None,
        metadata=agreed_columns(data.metadata, members),
        ignored=agreed_columns(data.ignored, members),
        objects=objects,
        unnamed_rows=0,
        notes=(*notes, averaging_note(len(data), len(names), column)),
    )


def averaging_note(before: int, after: int, column: str) -> Note:
    note = (
        f"The {before:,} spectra were averaged by {quoted(column)} into {counted(after, 'object')}."
    )
    return Note(note, Fact("averaged replicates", before, name=column))


def members_of(
    groups: Sequence[str], labels: Sequence[str] | None, names: Sequence[str]
) -> tuple[list[Indices], tuple[str, ...]]:
    """The objects of each average, and its name. One without a group stays by itself."""
    found: dict[tuple[str, object], list[int]] = {}
    for at, group in enumerate(groups):
        key = (group, labels and labels[at]) if group else (names[at], at)
        found.setdefault(key, []).append(at)
    return [np.array(rows) for rows in found.values()], numbered([name for name, _ in found])


def agreed(cells: Sequence[str], members: Sequence[Indices]) -> tuple[str, ...]:
    """Each group's cell, or "" where its members differ."""
    return tuple(cells[rows[0]] * (len({cells[at] for at in rows}) == 1) for rows in members)


def agreed_columns(columns: Columns, members: Sequence[Indices]) -> Columns:
    shared = {title: agreed(cells, members) for title, cells in columns.items()}
    return {title: cells for title, cells in shared.items() if any(cells)}


def mean_spectra(objects: Objects, members: Sequence[Indices], progress: Progress) -> Objects:
    """Curves are averaged on one grid, and mass spectra are aligned first so peaks stay sharp."""
    objects = prepared(objects, ["fill"] * kind_of(objects).has_unknowns(objects)).objects
    is_drifting = is_curve(objects) and drifts(objects)
    means = []
    for done, rows in enumerate(members):
        progress(Step(done / len(members), "Averaging the replicates"))
        group = picked(objects, rows)
        if is_table(objects):
            means.append((_aligned(group) if is_drifting else cells(group)).mean(axis=0))
        else:
            means.append(merged_peaks(group))
    return replace(objects, items=np.array(means) if is_table(objects) else means)


def _aligned(group: Objects) -> Floats:
    masses = group.positions
    assert masses is not None
    peaks = prepared(group, ("sqrt", "smooth", "baseline")).objects.items
    spectra = [np.column_stack([masses, row]) for row in peaks]
    found = map(Template.of(spectra, are_curves=True).drift_of, spectra)
    return np.array([undrifted(masses, *both) for both in zip(group.items, found, strict=True)])
