"""The user's changes to the data, kept apart from the data as it was opened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from explorer.core.arrays import Indices, Mask
from explorer.core.matrix.building import overlaid
from explorer.core.matrix.protocol import Override
from explorer.core.palette import ClassStyle
from explorer.core.wording import quoted
from explorer.data.dataset import Dataset
from explorer.data.labels import class_column_of, with_classes
from explorer.data.subsets import Subset

AS_OPENED = ""


def nobody() -> Indices:
    """Make an empty list of objects."""
    return np.empty(0, np.int32)


def moved_into(
    classes: Mapping[str, Indices], objects: Indices, label: str | None
) -> Mapping[str, Indices]:
    """Take objects out of their classes and, unless `label` is None, put them into that one."""
    losing = (name for name, members in classes.items() if np.isin(members, objects).any())
    moved = {name: np.setdiff1d(classes[name], objects) for name in losing}
    if label is not None:
        moved[label] = np.union1d(classes.get(label, nobody()), objects).astype(np.int32)
    return {**classes, **moved} if moved else classes


@dataclass(frozen=True, eq=False)
class Taught:
    """What Teach has left in one class column, besides the user's own labels."""

    accepted: Mapping[str, Indices] = field(default_factory=dict)
    """The objects for which each class was suggested and accepted."""
    teachers: Indices = field(default_factory=nobody)
    """The objects whose labels those suggestions came from."""
    skipped: Indices = field(default_factory=nobody)
    checks: tuple[tuple[int, str, int], ...] = ()
    """Each object that was drawn at random, its suggestion, and the number of labels by then."""


_UNTAUGHT = Taught()


@dataclass(frozen=True, eq=False)
class DataEdits:
    """The changes to the data, with sorted lists of objects: a long history must stay small."""

    class_column: str = AS_OPENED
    relabelled: Mapping[str, Mapping[str, Indices]] = field(default_factory=dict)
    """For each class column, the objects that were moved into each class ("" for none)."""
    excluded: Indices = field(default_factory=nobody)
    subset: Subset | None = None
    overrides: tuple[Override, ...] = ()
    check: Indices = field(default_factory=nobody)
    """The objects that training never sees."""
    check_watched: bool = False
    """Whether something was edited by hand while the check score was on show."""
    class_styles: Mapping[str, ClassStyle] = field(default_factory=dict)
    teaching: Mapping[str, Taught] = field(default_factory=dict)
    """By class column, as `relabelled` is."""

    @property
    def taught(self) -> Taught:
        return self.teaching.get(self.class_column, _UNTAUGHT)

    @cached_property
    def accepted_for_training(self) -> dict[str, Indices]:
        """The accepted suggestions; none if they would give away labels of the check set."""
        if np.isin(self.taught.teachers, self.check).any():
            return {}
        return {name: members for name, members in self.taught.accepted.items() if len(members)}

    def same_accepted(self, other: "DataEdits") -> bool:
        own, others = self.accepted_for_training, other.accepted_for_training
        return own.keys() == others.keys() and all(np.array_equal(own[k], others[k]) for k in own)

    def with_taught(self, **changes: Any) -> "DataEdits":
        taught = replace(self.taught, **changes)
        return replace(self, teaching={**self.teaching, self.class_column: taught})

    def with_taught_merged(self, classes: Sequence[str], into: str) -> "DataEdits":
        """Let the accepted suggestions and the checks follow a merging of classes."""
        if self.taught is _UNTAUGHT:
            return self
        accepted = self.taught.accepted
        for name in accepted.keys() & set(classes):
            accepted = moved_into(accepted, accepted[name], into)
        checks = tuple(
            (at, into if name in classes else name, given) for at, name, given in self.taught.checks
        )
        return self.with_taught(accepted=accepted, checks=checks)

    def with_column_renamed(self, old: str, new: str) -> "DataEdits":
        """File the corrections of one class column, and what was taught in it, under another."""
        relabelled, teaching = dict(self.relabelled), dict(self.teaching)
        if old in relabelled:
            relabelled[new] = relabelled.pop(old)
        if old in teaching:
            teaching[new] = teaching.pop(old)
        return replace(self, relabelled=relabelled, teaching=teaching)

    @property
    def subset_columns(self) -> list[str]:
        return [each.column for each in self.subset.conditions] if self.subset else []

    def classes_in(self, base: Dataset) -> tuple[str, ...] | None:
        """The class column, before any relabelling."""
        return base.labels if self.class_column == AS_OPENED else base.metadata[self.class_column]

    def same_labels(self, base: Dataset, other: "DataEdits", other_base: Dataset) -> bool:
        """Whether each object has the same class, however it came by it."""
        classes = self.classes_in(base)
        return classes == other.classes_in(other_base) and (
            self.relabelled.get(self.class_column) is other.relabelled.get(other.class_column)
            or self._corrections(classes) == other._corrections(classes)
        )

    def _corrections(self, classes: tuple[str, ...] | None) -> set[tuple[int, str]]:
        return {
            (index, label)
            for label, members in self.relabelled.get(self.class_column, {}).items()
            for index in members.tolist()
            if label != (classes[index] if classes else "")
        }

    def with_labels(self, objects: Indices, label: str) -> "DataEdits":
        """Give these objects a class, in the class column that is in use."""
        moved = moved_into(self.relabelled.get(self.class_column, {}), objects, label)
        edits = replace(self, relabelled={**self.relabelled, self.class_column: moved})
        accepted = moved_into(self.taught.accepted, objects, None)
        return edits if accepted is self.taught.accepted else edits.with_taught(accepted=accepted)


def mask_of(objects: Indices, n: int) -> Mask:
    mask = np.zeros(n, bool)
    mask[objects] = True
    return mask


def edited(base: Dataset, edits: DataEdits) -> Dataset:
    """Apply the edits to the data. Objects keep their numbers, also when they are left out."""
    data, n = base, len(base)
    if edits.class_column != AS_OPENED:
        data = with_classes(base, edits.class_column, None)
        notes = tuple(dict.fromkeys(base.notes + data.notes))
        data = replace(data, groups=base.groups, notes=notes)
    if edits.subset:
        data = replace(data, left_out=~edits.subset.holds(base))
    if edits.class_styles:
        data = replace(data, class_styles=edits.class_styles)
    if len(edits.check):
        data = replace(data, held_out=mask_of(edits.check, n))
    moved = edits.relabelled.get(edits.class_column, {})
    if not (moved or len(edits.excluded) or edits.overrides or edits.taught.accepted):
        return data
    labels, accepted = np.array(data.labels or [""] * n, object), np.full(n, "", object)
    for label, members in moved.items():
        labels[members] = label
    for label, members in edits.taught.accepted.items():
        accepted[members[labels[members] == ""]] = label
    return replace(
        data,
        labels=tuple(labels) if any(labels) else None,
        accepted=tuple(accepted) if edits.taught.accepted and any(accepted) else None,
        trains_on_accepted=bool(edits.accepted_for_training),
        left_out=~data.active | mask_of(edits.excluded, n),
        dissimilarities=overlaid(base.dissimilarities, edits.overrides),
        original=data,
    )


def keeping_corrections(old: Dataset, new: Dataset, edits: DataEdits) -> tuple[Dataset, DataEdits]:
    """Let the user's labels follow their columns when the data get other classes.

    Those that belong to no column get one.
    """
    if AS_OPENED in edits.relabelled or AS_OPENED in edits.teaching:
        if not (title := class_column_of(replace(new, labels=old.labels))):
            titles = (f"your labels {number}".removesuffix(" 1") for number in count(1))
            title = next(each for each in titles if not new.has_column(each))
            cells = edited(old, edits).labels or ("",) * len(old)
            new = replace(new, metadata={**new.metadata, title: cells})
        note = f"Your own labels are kept with {quoted(title)}. Make it the class to use them."
        found = {key: title if own == AS_OPENED else own for key, own in new.found_columns.items()}
        new = replace(new, notes=(*dict.fromkeys((*new.notes, note)),), found_columns=found)
        edits = edits.with_column_renamed(AS_OPENED, title)
    return new, edits.with_column_renamed(class_column_of(new) or AS_OPENED, AS_OPENED)


def with_accepted(data: Dataset) -> tuple[str, ...]:
    """Each object's label or accepted suggestion, for a list that also gives its origin."""
    labels = data.labels or ("",) * len(data)
    return tuple(map(str.__add__, labels, data.accepted)) if data.accepted else labels


def label_origins(base: Dataset, edits: DataEdits) -> list[str]:
    """Say of each object's label where it comes from; "" without one."""
    data, n = edited(base, edits), len(base)
    now, opened, accepted = (
        np.array(each or [""] * n, object)
        for each in (data.labels, (data.original or data).labels, data.accepted)
    )
    origins = np.full(n, "file", object)
    if (column := base.found_columns.get(edits.class_column)) is not None:
        known = column == AS_OPENED or column in base.metadata
        own = replace(edits, class_column=column if known else AS_OPENED)
        kept = np.array(edited(base, own).labels or [""] * n, object) == opened
        origins[:] = "found in the data"
        if known and column not in base.found_columns:
            origins[kept] = np.array(label_origins(base, own), object)[kept]
    for members in edits.relabelled.get(edits.class_column, {}).values():
        origins[members] = "user"
    origins[now == ""] = ""
    origins[accepted != ""] = "accepted suggestion"
    return origins.tolist()


def changed_labels(data: Dataset) -> Indices:
    """The objects whose class is not the one that they were opened with."""
    original = data.original
    if original is None:
        return nobody()
    now, before = (np.array(each.labels or [""] * len(data), object) for each in (data, original))
    return np.flatnonzero((now != before) & original.active)


def excluded_objects(data: Dataset) -> Indices:
    return np.flatnonzero(data.original.active & ~data.active) if data.original else nobody()


def before_cleaning(data: Dataset) -> Dataset | None:
    """Give the original data if objects were relabelled or excluded, to be scored as well."""
    return data.original if len(changed_labels(data)) or len(excluded_objects(data)) else None


def class_sizes(data: Dataset) -> dict[str, int]:
    """Count the studied objects of each class."""
    codes = data.classes.codes[data.active]
    sizes = np.bincount(codes[codes >= 0], minlength=len(data.classes.names)).tolist()
    return {name: size for name, size in zip(data.classes.names, sizes, strict=True) if size}


def active_part(data: Dataset) -> Dataset:
    """Make a dataset of only those objects that are studied."""
    if data.active.all():
        return data
    kept = np.flatnonzero(data.active)

    def of(texts: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return texts and tuple(texts[index] for index in kept.tolist())

    dissimilarities = data.dissimilarities.subset(kept)
    return Dataset(
        data.title, of(data.names) or (), dissimilarities, of(data.labels), of(data.groups)
    )


def check_set(data: Dataset, share: float, seed: int) -> Indices:
    """Draw about this share of each class, keeping replicates and copies together.

    Each class keeps a member outside the check set.
    """
    codes, n = np.where(data.active, data.classes.codes, -1), len(data)
    units = np.arange(n) if data.group_codes is None else data.group_codes
    labelled = codes >= 0
    counts = np.zeros((units.max() + 1, len(data.classes.names)), int)
    np.add.at(counts, (units[labelled], codes[labelled]), 1)
    sizes, taken, chosen = counts.sum(axis=0), np.zeros(counts.shape[1], int), []
    for unit in np.random.default_rng(seed).permutation(len(counts)).tolist():
        after, present = taken + counts[unit], counts[unit] > 0
        closer = np.abs(after - share * sizes).sum() < np.abs(taken - share * sizes).sum()
        if closer and (after < sizes)[present].all():
            taken = after
            chosen.append(unit)
    return np.flatnonzero(np.isin(units, chosen) & data.active).astype(np.int32)
