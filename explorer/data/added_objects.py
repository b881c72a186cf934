"""A dataset with more objects. The earlier ones keep their numbers and their dissimilarities."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, reported_blocks
from explorer.core.errors import InputError
from explorer.core.files import fingerprints
from explorer.core.matrix.landmarks import Landmarked
from explorer.core.matrix.nystrom import Basis
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.core.memory import new_square
from explorer.core.progress import Progress, within
from explorer.core.wording import counted, listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.kinds import conformed, unused_columns
from explorer.data.kinds.tables import with_categories_of
from explorer.data.labels import group_column_of
from explorer.data.measures import embedded, stages_of
from explorer.data.metadata import one_spelling
from explorer.data.new_cases.arrival import Arrival, Holds, Known
from explorer.data.new_cases.reading import arrived, no_measure
from explorer.data.notes import coming_from
from explorer.data.objects import Objects, cells, joined, naming, picked, with_absent
from explorer.data.recipe import Recipe
from explorer.data.recipes.measured import Measured, measured_on_demand
from explorer.data.recipes.planning import (
    approximation_of,
    by_landmarks,
    exact_note,
    plan_for,
    tells_exactness,
)

# Enough known names to tell a table of dissimilarities from one of objects.
_NAMES_TRIED = 50


@dataclass(frozen=True, eq=False)
class Addition:
    """New objects, with the dissimilarities, objects and recipe of the earlier and the new."""

    names: tuple[str, ...]
    labels: tuple[str, ...] | None
    columns: Mapping[str, tuple[str, ...]]
    named: bool
    dissimilarities: Dissimilarities
    objects: Objects | None
    recipe: Recipe | None
    notes: tuple[str, ...]
    sources: tuple[str, ...]

    def to(self, data: Dataset) -> Dataset:
        """Append the new objects to `data`: the earlier ones, with any labels and columns."""
        n, nothing = len(data), ("",) * len(self.names)
        given = {title.casefold(): texts for title, texts in self.columns.items()}
        metadata, labels = {}, self.labels or nothing
        for part in data.name_parts:
            given.setdefault(part.title.casefold(), part.of(self.names, self.columns))
        for ranges in data.ranges:
            title = ranges.title.casefold()
            if numbers := given.get(title) or given.get(ranges.column.casefold()):
                given[title] = ranges.of(numbers)
        for title, texts in data.metadata.items():
            is_class = bool(data.labels) and data.labels in (texts, one_spelling(texts))
            own = given.pop(title.casefold(), None)
            labels = one_spelling(own) if is_class and own and not self.labels else labels
            metadata[title] = texts + (labels if is_class else own or nothing)
        ignored = {t: c + given.pop(t.casefold(), nothing) for t, c in data.ignored.items()}
        for title, texts in self.columns.items():
            if title.casefold() in given and one_spelling(texts) != self.labels:
                metadata[title] = ("",) * n + texts
        groups = data.groups and data.groups + nothing
        if replicates := group_column_of(data):
            groups = one_spelling(metadata[replicates], False, data.literal_cells)
        labels = (data.labels or ("",) * n) + labels
        return replace(
            data,
            names=data.names + self.names,
            dissimilarities=self.dissimilarities,
            labels=labels if any(labels) else None,
            groups=groups,
            metadata=metadata,
            ignored=ignored,
            notes=self._all_notes(data),
            objects=self.objects,
            attached=data.attached and with_absent(data.attached, len(nothing)),
            recipe=self.recipe,
            sources=data.sources + self.sources,
            unnamed_rows=0
            if self.named or not data.unnamed_rows
            else data.unnamed_rows + len(nothing),
        )

    def _all_notes(self, data: Dataset) -> tuple[str, ...]:
        notes = [note for note in data.notes if not tells_exactness(note)]
        if approximation := approximation_of(self.dissimilarities):
            notes.append(approximation.sentence)
        elif len(notes) < len(data.notes):
            notes.append(exact_note(len(self.dissimilarities)))
        told = f"{counted(len(self.names), 'object')} joined the earlier {len(data):,}."
        return (*notes, told, *coming_from("added", self.notes))


def read_addition(source: Any, data: Dataset, holds: Holds | None, progress: Progress) -> Addition:
    """Read new objects: raw if the measure is known, else as dissimilarities to old and new."""
    n, measurable = len(data), data.objects is not None and data.recipe is not None
    if not measurable and not data.dissimilarities.is_stored:
        raise InputError(
            "This study holds landmarks but no longer their measure, so it cannot grow. Open all "
            "the objects together."
        )
    known = Known(data, np.arange(0, n, 1 + n // _NAMES_TRIED * measurable), joining=True)
    arrival = arrived(source, known, holds, within(progress, 0, 0.2))
    if arrival.objects is None and measurable:
        raise InputError(
            "This study computes its dissimilarities from the objects, and these are "
            "dissimilarities. Give the new objects themselves."
        )
    if arrival.objects is not None and not measurable:
        raise no_measure(known)
    arrival = _without_repeats(arrival, data)
    names, rest = _names(arrival, data), within(progress, 0.2, 1)
    notes, recipe = arrival.notes, data.recipe
    if arrival.objects and data.objects and recipe:
        like = with_categories_of(data.objects, arrival.objects)
        recipe = replace(recipe, learnt_from=recipe.learnt_from or n)
        with naming(lambda index: f"The new object {quoted(names[index])}"):
            embedding, rest = stages_of(recipe, rest)
            new = embedded(conformed(arrival.objects, like), like, recipe, embedding)
            objects: Objects | None = joined(like, new)
            assert objects
            grown = _measured(data.dissimilarities, measured_on_demand(objects, recipe), rest)
        if unused := unused_columns(arrival.objects, like):
            notes += (
                f"The earlier objects lack these columns, so they were not used: {listed(unused)}.",
            )
    else:
        assert arrival.rows is not None and arrival.among is not None
        grown = _bordered(data.dissimilarities, np.hstack([arrival.rows, arrival.among]), rest)
        objects = data.objects and with_absent(data.objects, len(names))
    approximation = approximation_of(grown, within(progress, 1, 1))
    if approximation and not data.dissimilarities.is_approximate:
        notes += (
            f"All pairs no longer fit in memory, so {approximation.landmarks:,} landmarks now "
            "stand in for them.",
        )
    named = arrival.names is not None
    sources = fingerprints(source) if isinstance(source, str | PathLike) else ()
    return Addition(
        names, arrival.labels, arrival.columns, named, grown, objects, recipe, notes, sources
    )


def _is_unnamed(arrival: Arrival, data: Dataset) -> bool:
    """Whether the new objects, like the study's, go by their row numbers."""
    return bool(data.unnamed_rows) and arrival.names == tuple(map(str, range(1, arrival.count + 1)))


def _without_repeats(arrival: Arrival, data: Dataset) -> Arrival:
    """Leave out what the study has by name and by value, as a weekly export repeats it."""
    places, names = {name: at for at, name in enumerate(data.names)}, arrival.names or ()
    namesakes = np.flatnonzero([name in places for name in names])
    if _is_unnamed(arrival, data) or not (len(namesakes) and arrival.objects and data.objects):
        return arrival
    with naming(lambda index: f"The new object {quoted(names[namesakes[index]])}"):
        items = conformed(picked(arrival.objects, namesakes), data.objects).items
    earlier = (data.objects.items[places[names[at]]] for at in namesakes)
    repeats = namesakes[list(map(_are_equal, items, earlier))]
    if not len(kept := np.delete(np.arange(len(names)), repeats)):
        raise InputError(
            f"The study has all these objects already: {listed(names, 3)}. Give new ones."
        )

    def of(texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(texts[at] for at in kept)

    note = f"Left out, as the study has them already: {listed([names[at] for at in repeats], 3)}."
    return replace(
        arrival,
        names=of(names),
        objects=picked(arrival.objects, kept),
        labels=arrival.labels and of(arrival.labels),
        columns={title: of(texts) for title, texts in arrival.columns.items()},
        notes=(*arrival.notes, *[note] * bool(len(repeats))),
    )


def _are_equal(one: Any, other: Any) -> bool:
    are_arrays = isinstance(one, np.ndarray) and isinstance(other, np.ndarray)
    return np.array_equal(one, other, equal_nan=True) if are_arrays else one == other


def _names(arrival: Arrival, data: Dataset) -> tuple[str, ...]:
    count = arrival.count
    taken, names = set(data.names), arrival.names
    if not count:
        raise InputError("There are no new objects. Give at least one.")
    if names is None or _is_unnamed(arrival, data):
        numbers = map(str, range(len(data) + 1, 2 * len(data) + count + 1))
        return tuple(name for name in numbers if name not in taken)[:count]
    if twice := [name for name, times in Counter(names).items() if times > 1 or name in taken]:
        raise InputError(
            f"Two objects would share a name: {listed(twice)}. Take them out of the file, or give "
            "them other names."
        )
    return names


def _measured(old: Dissimilarities, whole: Measured, progress: Progress) -> Dissimilarities:
    measurer, new = whole.measurer, np.arange(len(old), len(whole))
    measurer.comparison(within(progress, 0, 0.2))
    progress = within(progress, 0.2, 1)
    if basis := old.approximation:
        rows = whole.block(new, basis.landmarks, progress)
        columns = np.concatenate([basis.columns, rows], dtype=basis.columns.dtype)
        plain = old.points is not None
        source = Vectors(cells(measurer.prepared().objects)) if plain else whole
        return Landmarked(source, Basis(basis.landmarks, columns))
    if old.is_measured:
        return whole
    if not plan_for(measurer.objects, measurer.recipe, None).refusal:
        rows = whole.block(new, None, within(progress, 0, 0.9))
        return _bordered(old, rows, within(progress, 0.9, 1))
    plan = plan_for(measurer.objects, measurer.recipe)
    if plan.refusal or plan.landmarks is None:
        raise InputError(plan.refusal)
    return by_landmarks(whole, plan.landmarks, progress)


def _bordered(old: Dissimilarities, rows: Floats, progress: Progress) -> DenseMatrix:
    """Enlarge a stored matrix by `rows`, which are (new, earlier + new)."""
    n, dtype = len(old), old.block(slice(1)).dtype
    with np.errstate(invalid="ignore", over="ignore"):
        if dtype.kind != "f" and not np.array_equal(rows.astype(dtype), rows):
            dtype = np.result_type(dtype, np.float32)
    square = new_square(rows.shape[1], dtype)
    for part in reported_blocks((n, n), progress, "Enlarging the matrix"):
        square[part, :n], square[part, n:] = old.block(part), rows[:, part].T
    square[n:, :n], square[n:, n:] = rows[:, :n], (rows[:, n:] + rows[:, n:].T) / 2
    return DenseMatrix(square)
