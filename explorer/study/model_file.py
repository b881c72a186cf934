"""A model on its own: only what classifying needs, taken out of its study."""

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix.blocks import Entries
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import counted, listed
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.new_cases.arrival import Holds, Known
from explorer.data.new_cases.reading import read_new_cases
from explorer.data.notes import Note, fact_of
from explorer.data.objects import Objects, remembering
from explorer.learning.assignment import Assignment
from explorer.learning.calibration import Calibration
from explorer.learning.clusters.clustering import Clustering, Sphere
from explorer.learning.clusters.found import Found
from explorer.learning.clusters.hand_edits import HandEdits
from explorer.learning.clusters.space import Space
from explorer.learning.linkage import Linkage
from explorer.learning.model import Model
from explorer.study.archive.object_records import is_portable
from explorer.study.classifying import Judge, judge_of, judged
from explorer.study.clusters import Clusters
from explorer.study.data_edits import edited
from explorer.study.narrowing import Narrowing, renaming, with_texts, without_categories_of
from explorer.study.new_cases import NewCases, needed_objects
from explorer.study.readout import Readout
from explorer.study.state import State

# What the readers of new cases go by.
_TOPICS = {"shades", "subtracted", "string column", "empty is zero", "averaged replicates"}
_TOPICS |= {"contigs"}
THUMBNAIL_SIDE = 96
_SMALLEST_SIDE, _THUMBNAIL_PIXELS = 32, 4_000_000


@dataclass(frozen=True, eq=False)
class Sampled(Dissimilarities):
    """What a model file knows of its objects' dissimilarities: enough to check a table's unit.

    Pairs among the `chosen` have their `values`, and all others count as the `largest`.
    """

    n: int
    chosen: Indices
    values: Entries
    largest: float

    def __len__(self) -> int:
        return self.n

    @property
    def is_stored(self) -> bool:
        return True

    def block(self, rows: Indices | slice, columns: Indices | None = None) -> Entries:
        places = Narrowing(self.chosen, self.n).places
        down, across = places[rows], places if columns is None else places[columns]
        known = (down[:, None] >= 0) & (across >= 0)
        return np.where(known, self.values[np.ix_(down, across)], self.largest)

    def subset(self, objects: Indices) -> Dissimilarities:
        raise InputError("A model file holds no matrix. Open the study that it came from.")


@dataclass(frozen=True, eq=False)
class Members:
    """The held objects' clusters, and all else by which a new case joins one."""

    labels: Indices
    edited: Indices | None
    threshold: float | None
    linkage: Linkage | None
    unit: str
    space: Space | None
    sphere: Sphere | None

    def clusters(self, matrix: Dissimilarities) -> Clusters:
        every, nobody, clusterer = np.arange(len(matrix)), np.zeros(len(matrix), bool), None
        if self.space:
            # It loads numba, which other models need not wait for.
            from explorer.learning.clusters.clusterer import Clusterer

            clusterer = Clusterer.from_space(matrix, self.space)
        fitted = Clustering(self.sphere, self.labels, nobody, nobody, threshold=self.threshold)
        found = Found(clusterer, fitted, (), linkage=self.linkage)
        edits = None if self.edited is None else HandEdits(self.edited, (), False)
        return Clusters(fitted, matrix, every, every, found=found, edits=edits, unit=self.unit)


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A model with only what classifying needs. `explorer.open_model` reads one from its file.

    Attributes
    ----------
    summary : str
        The model in one line.
    data : Dataset
        The objects that a new case is compared with, and no others. It has no matrix.
    numbers : ndarray of int
        Their numbers in the study.
    n_studied : int
        How many objects the study had.
    needs_all : bool
        Whether they include every object that the model was trained on.
    numbered : bool
        Whether their names were replaced by their numbers, counted from 1.
    strictness : float
        The share of ordinary cases that may be flagged as unlike anything, as in the study.
    title : str
        The name of the file, or of the study's data.
    """

    summary: str
    data: Dataset
    numbers: Indices
    n_studied: int
    needs_all: bool
    numbered: bool
    model: Model
    """Under a learned geometry, each prototype is one point of its own."""
    members: Members | None
    responsible: tuple[Indices, ...]
    calibration: Calibration
    strictness: float
    by_landmarks: bool
    outdated: tuple[str, ...]
    title: str = ""

    @cached_property
    def readout(self) -> Readout:
        """The prototypes' names and notes, each with the objects that stand for it."""
        data = self.data
        if data.objects and data.recipe:
            data = replace(data, objects=remembering(data.objects, data.recipe.learnt))
        prototypes = tuple(
            replace(prototype, support=shown, weights=np.full(len(shown), 1 / len(shown)))
            for prototype, shown in zip(self.model.prototypes, self.responsible, strict=True)
        )
        model = replace(self.model, prototypes=prototypes, n_objects=len(data))
        clusters = self.members.clusters(data.dissimilarities) if self.members else None
        unknown = Assignment(np.empty((len(prototypes), 0), np.float32))
        return Readout(data, model, unknown, clusters)

    @property
    def n_pairs(self) -> int:
        """How many dissimilarities among its objects it holds, to check the unit of new ones."""
        count = len(Known(self.data, self.needed_objects()).sample)
        return count * (count - 1) // 2

    def needed_objects(self) -> Indices:
        """List the objects that a new case is compared with.

        Returns
        -------
        ndarray of int
            Their places in `data`, which holds no others.
        """
        return np.arange(len(self.data))

    def classify(
        self, source: Any, progress: Progress = silent, *, holds: Holds | None = None
    ) -> NewCases:
        """Classify new cases, just as the study did.

        Parameters
        ----------
        source : path, list, array or data frame
            Raw objects, or their dissimilarities to the model's or the study's objects.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        holds : {"objects", "dissimilarities", "similarities"}, optional
            What the source holds, where that is ambiguous.

        Returns
        -------
        NewCases
            Each case's class, confidence and nearest objects in `data`. They have no map.

        Raises
        ------
        ChoiceNeeded
            If the source is ambiguous and `holds` is not given.
        InputError
            If the cases do not fit the model's objects.
        """
        readout, columns = self.readout, self.needed_objects()
        reading, origin = within(progress, 0, 0.8), (self.n_studied, self.numbers)
        arrival = read_new_cases(source, readout.data, columns, holds, reading, origin)
        by = Judge(
            readout=readout,
            model=self.model,
            columns=columns,
            responsible=self.responsible,
            calibration=self.calibration,
            strictness=self.strictness,
            by_landmarks=self.by_landmarks,
            outdated=self.outdated,
        )
        return judged(by, arrival, source, within(progress, 0.8, 1))


def open_model(path: str | PathLike[str], progress: Progress = silent) -> ModelFile:
    """Open a file that `Study.export_model` wrote.

    Parameters
    ----------
    path : str or path-like
        The model's file.
    progress : callable, optional
        Receives each step of the work, and may raise `Cancelled`.

    Returns
    -------
    ModelFile
        The model, ready to `classify`.

    Raises
    ------
    InputError
        If the file is damaged or is no model file.
    """
    from explorer.study.archive.model_records import read_model

    return read_model(Path(path), progress)


def packed(state: State, readout: Readout, numbered: bool, progress: Progress) -> ModelFile:
    """Take the current model out of a study. Whatever is not named here stays behind."""
    data, trained, columns = readout.data, state.trained, needed_objects(state)
    assert trained
    if len(gone := np.intersect1d(columns, state.edits.excluded)):
        remedy = "Train it again"
        if np.isin(gone, data.dissimilarities.landmarks).all():
            remedy = "They are landmarks. Save a copy for sharing, and export from that"
        raise InputError(
            f"The model compares new cases with {counted(len(gone), 'excluded object')}, which "
            f"must not leave: {listed([data.names[at] for at in gone])}. {remedy}, or include them."
        )
    by, part = judge_of(state, readout, within(progress, 0, 0.7)), Narrowing(columns, len(data))
    responsible = tuple(map(part.numbers, by.responsible))
    model = _held_model(by, part, responsible, within(progress, 0.7, 0.7))
    names = tuple(str(at + 1) for at in range(len(data))) if numbered else data.names
    others = dict.fromkeys((data.names[at] for at in state.edits.excluded), "an excluded object")
    if numbered:
        others = {old: f"object {new}" for old, new in zip(data.names, names, strict=True)}
    # The classes in use may be another column than the model's.
    same = trained.edits.class_column == state.edits.class_column
    labelled = data if same else edited(trained.base, trained.edits)
    held = _held_data(data, part, state.edits.excluded, within(progress, 0.7, 1))
    held = replace(
        held, names=part.texts(names), unnamed_rows=data.unnamed_rows or numbered * part.n
    )
    learnt_from = edited(trained.base, trained.edits).trainable
    if trained.is_classifier:
        learnt_from = learnt_from & (labelled.training_codes >= 0)
    return ModelFile(
        summary=trained.summary,
        data=_with_classes(held, labelled, part) if len(model.classes) else held,
        numbers=columns,
        n_studied=len(data),
        needs_all=bool((part.places[learnt_from] >= 0).all()),
        numbered=numbered,
        model=with_texts(model, renaming(others)),
        members=_members(readout.clusters, part) if readout.clusters else None,
        responsible=responsible,
        calibration=by.calibration,
        strictness=by.strictness,
        by_landmarks=by.by_landmarks,
        outdated=by.outdated,
        title=data.title,
    )


def _held_model(
    by: Judge, part: Narrowing, responsible: tuple[Indices, ...], progress: Progress
) -> Model:
    model, prototypes = by.model, []
    for at, (old, name) in enumerate(zip(model.prototypes, by.readout.names, strict=True)):
        none = frozenset[int]()
        new = replace(old, name=name, pinned=False, banned=none, required=none, neighbours=none)
        if model.learned or by.readout.clusters:
            support = np.array([at]) if model.learned else responsible[at][:1]
            new = replace(new, support=support, weights=np.ones(1, np.float32), spread=0.0)
        else:
            new = part.prototype(new)
        prototypes.append(new)
    held = replace(model, prototypes=tuple(prototypes), n_objects=len(part.kept), costs=())
    if not model.learned:
        return replace(held, alternatives=None)
    learned = replace(part.terms(model.learned), points=model.positions(model.learned.points))
    used = replace(
        model, alternatives=model.alternatives and model.alternatives.only(learned.shares)
    )
    weighed = part.alternatives(used, by.readout.data, progress)
    weighed = weighed if weighed and weighed.recipes else None
    return replace(held, n_objects=len(prototypes), learned=learned, alternatives=weighed)


def _held_data(data: Dataset, part: Narrowing, excluded: Indices, progress: Progress) -> Dataset:
    known, count = Known(data, part.kept), len(part.kept)
    among = np.array(data.dissimilarities.block(known.sample, known.sample))
    facts = (fact for fact in map(fact_of, data.notes) if fact.origin == "data")
    # Readers ask whether the objects came from a folder, and which columns had no title.
    titles = (t for t in data.metadata if t == "folder" or t.removeprefix("column ").isdigit())
    held = Dataset(
        "",
        part.texts(data.names),
        Sampled(count, part.places[known.sample], among, known.largest),
        metadata=dict.fromkeys(titles, ("",) * count),
        notes=tuple(Note("", fact) for fact in facts if fact.topic in _TOPICS),
        kind=data.kind,
        left_out=None if data.active[part.kept].all() else ~data.active[part.kept],
    )
    if not (data.objects and data.recipe and is_portable(data.recipe)):
        return held
    recipe = part.recipe(data.recipe, data.objects, within(progress, 0, 0.5))
    objects = part.objects(without_categories_of(data.objects, excluded, recipe))
    if has_thumbnails(objects):
        objects = _shrunk(objects, within(progress, 0.5, 1))
    return replace(held, objects=objects, recipe=recipe)


def _with_classes(held: Dataset, data: Dataset, part: Narrowing) -> Dataset:
    """Add the objects' classes, under the title by which new cases may give their true ones."""
    held = replace(held, accepted=data.accepted and part.texts(data.accepted))
    if data.labels is None:
        return held
    known, labels = Known(data, part.kept), part.texts(data.labels)
    ranges = tuple(known.class_ranges[:1])
    titles = [each.title for each in ranges] or known.class_columns[:1]
    metadata = {**held.metadata, **dict.fromkeys(titles, labels)}
    metadata |= {each.column: ("",) * len(labels) for each in ranges}
    return replace(held, labels=labels, metadata=metadata, ranges=ranges)


def has_thumbnails(objects: Objects) -> bool:
    """Whether they are pictures that only their embeddings stand for, so that small ones do."""
    return objects.embeddings is not None and not kind_of(objects).is_text


def _shrunk(objects: Objects, progress: Progress) -> Objects:
    import PIL.Image

    count, items = len(objects.items), []
    side = int(np.clip((_THUMBNAIL_PIXELS / count) ** 0.5, _SMALLEST_SIDE, THUMBNAIL_SIDE))
    for at, pixels in enumerate(objects.items):
        progress(Step(at / count, "Making thumbnails"))
        picture = PIL.Image.fromarray(pixels)
        picture.thumbnail((side, side))
        items.append(np.asarray(picture))
    return replace(objects, items=items)


def _members(clusters: Clusters, part: Narrowing) -> Members:
    found, kept = clusters.found, part.kept
    assert found
    space, sphere = None, None
    if found.clusterer and not clusters.edits:
        whole, sphere = found.clusterer.space, clusters.unedited.sphere
        space = replace(
            whole,
            objects=part.places[clusters.among[whole.objects]],
            places=whole.places[clusters.nearest[kept]],
            nearest=None,
            basins=None,
        )
        sphere = sphere and replace(sphere, support=part.places[sphere.support])
    return Members(
        clusters.unedited.labels[kept],
        clusters.edits.labels[kept] if clusters.edits else None,
        *(clusters.threshold, found.linkage, clusters.unit, space, sphere),
    )
