"""The records of the data, of its edits and of its maps."""

from dataclasses import replace
from typing import Any, get_args

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.palette import Look
from explorer.data.dataset import Dataset
from explorer.data.notes import Fact, Note, Origin, Topic, fact_of
from explorer.data.ranges import Ranges
from explorer.learning.maps.kinds import MAP_KINDS
from explorer.learning.maps.projection import Projection
from explorer.study.archive import fitting
from explorer.study.archive.earlier_notes import with_facts
from explorer.study.archive.fields import (
    COUNT,
    FINITE,
    FLAG,
    INDICES,
    MASK,
    NUMBER,
    TEXT,
    TEXTS,
    array,
    checked,
    choice,
    finite_array,
    group,
    optional,
    pairs,
    record,
    reference,
    row,
    several,
    shared,
    since,
)
from explorer.study.archive.layout import Damaged, require
from explorer.study.archive.matrix_records import DISSIMILARITIES, OVERRIDES
from explorer.study.archive.objects import OBJECTS
from explorer.study.archive.recipes import RECIPE, is_portable
from explorer.study.atlas import Atlas, Plane
from explorer.study.data_edits import DataEdits

_RECIPE_LOST = (
    "The measure was given from Python, and a study cannot hold code. The dissimilarities are "
    "kept, but new objects cannot be compared with these."
)
_TRUE_VALUES_LOST = (
    "The measure was given from Python, and a study cannot hold code. The dissimilarities to the "
    "landmarks are kept, and all others are now estimated from them, also in ranking exemplars. "
    "New objects cannot be compared with these."
)


def _dataset_parts(data: Dataset) -> dict[str, Any]:
    facts = tuple(map(fact_of, data.notes))
    if data.recipe is None or is_portable(data.recipe):
        return {"facts": facts}
    lost = _TRUE_VALUES_LOST if data.dissimilarities.is_approximate else _RECIPE_LOST
    return {"recipe": None, "notes": (*data.notes, lost), "facts": (*facts, Fact())}


def _dataset(facts: tuple[Fact, ...] | None = None, **parts: Any) -> Dataset:
    data = Dataset(**parts)
    if facts is None:
        return with_facts(data)
    require(len(facts) == len(data.notes), "the notes and their facts differ in number")
    cut = ({ranges.column, ranges.title} <= data.metadata.keys() for ranges in data.ranges)
    require(all(cut), "a column that was cut is missing")
    return replace(data, notes=tuple(map(Note, data.notes, facts)))


def _is_complete(fact: Fact) -> bool:
    due = {"averaged": 1, "subtracted": 1, "drop": 1, "shades": 2}.get(fact.topic)
    return due in (None, len(fact.values)) and list(fact.values) == sorted(set(fact.values))


def _look(colour: str | None, marker: str | None) -> Look:
    try:
        return Look(colour, marker)
    except InputError:
        raise Damaged("a colour or marker is unknown") from None


def _atlas(
    dissimilarities: Dissimilarities, among: Indices | None, projections: tuple[Projection, ...]
) -> Atlas:
    n = len(dissimilarities)
    fits = among is None or (len(among) > 0 and fitting.within(among, n))
    require(fits and all(len(p.coordinates) == n for p in projections), "a map does not fit")
    atlas = Atlas(dissimilarities, among)
    atlas.projections.update({projection.kind: projection for projection in projections})
    return atlas


_LOOKS = since(
    2, shared("looks", pairs(TEXT, group(_look, colour=optional(TEXT), marker=optional(TEXT))))
)
_FACT = checked(
    group(
        Fact,
        topic=choice(*get_args(Topic)),
        count=COUNT,
        values=several(FINITE),
        name=TEXT,
        origin=choice(*get_args(Origin)),
    ),
    _is_complete,
    "a note lacks its numbers",
)
_RANGES = checked(
    group(Ranges, column=TEXT, cuts=several(FINITE)),
    lambda ranges: ranges.cuts and list(ranges.cuts) == sorted(set(ranges.cuts)),
    "the cuts of a column are not in order",
)
DATASET = record(
    "dataset",
    checked(
        group(
            _dataset,
            _dataset_parts,
            title=TEXT,
            names=TEXTS,
            dissimilarities=DISSIMILARITIES,
            labels=optional(TEXTS),
            groups=optional(TEXTS),
            metadata=pairs(TEXT, TEXTS),
            notes=several(TEXT),
            facts=since(3, several(_FACT)),
            ranges=since(3, several(_RANGES)),
            kind=choice("distance", "similarity"),
            objects=optional(OBJECTS),
            recipe=optional(RECIPE),
            unnamed_rows=COUNT,
            left_out=optional(MASK),
            held_out=optional(MASK),
            original=optional(reference("dataset")),
            looks=_LOOKS,
            sources=since(3, TEXTS),
            found_columns=since(3, pairs(TEXT, TEXT)),
        ),
        fitting.dataset,
        "the parts of the data differ in length",
    ),
)
EDITS = record(
    "edits",
    group(
        DataEdits,
        class_column=TEXT,
        relabelled=pairs(TEXT, shared("corrections", pairs(TEXT, INDICES))),
        excluded=INDICES,
        subset=optional(row(TEXT, TEXTS)),
        overrides=OVERRIDES,
        check=INDICES,
        check_watched=FLAG,
        looks=_LOOKS,
    ),
)

MAP_KIND, AXES = choice(*MAP_KINDS), row(COUNT, COUNT)
_PROJECTION = record(
    "projection",
    checked(
        group(
            Projection,
            kind=MAP_KIND,
            coordinates=finite_array(2),
            shares=optional(array("f")),
            negative_share=optional(NUMBER),
            shares_estimated=FLAG,
            stress=optional(NUMBER),
            sample=since(2, optional(COUNT)),
        ),
        fitting.projection,
        "a map lacks an axis",
    ),
)
PLANE = record(
    "plane",
    checked(
        group(
            Plane,
            projection=_PROJECTION,
            axes=AXES,
            preserved=optional(NUMBER),
            neighbour_count=COUNT,
            neighbour_pool=since(2, optional(COUNT)),
        ),
        lambda plane: max(plane.axes) < plane.projection.coordinates.shape[1],
        "a map lacks an axis",
    ),
)
ATLAS = record(
    "atlas",
    group(
        _atlas,
        # A copy, since a background job may add a map meanwhile.
        lambda atlas: {"projections": atlas.projections.copy().values()},
        dissimilarities=DISSIMILARITIES,
        among=optional(INDICES),
        projections=several(_PROJECTION),
    ),
)
