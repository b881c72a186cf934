"""The records of the data, of its edits and of its maps."""

import re
from dataclasses import replace
from typing import Any, get_args

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.palette import ClassStyle
from explorer.core.wording import quoted
from explorer.data.column_types import DECLARABLE, is_unknown
from explorer.data.dataset import Dataset
from explorer.data.examples import EXAMPLES
from explorer.data.measures.compression import BY_SIZE
from explorer.data.name_parts import SEPARATORS, NamePart
from explorer.data.notes import Fact, Note, Origin, Topic, fact_of
from explorer.data.ranges import Ranges
from explorer.data.subsets import Condition, Subset
from explorer.learning.maps.projection import ALL_MAPS, MAP_KINDS, Projection
from explorer.study.archive import fitting
from explorer.study.archive.fields import (
    COUNT,
    FINITE,
    FLAG,
    INDICES,
    MASK,
    NUMBER,
    TEXT,
    TEXTS,
    WHOLE,
    Field,
    array,
    checked,
    choice,
    finite_array,
    group,
    if_any,
    optional,
    pairs,
    record,
    reference,
    row,
    several,
    shared,
    since,
    stored_as,
)
from explorer.study.archive.layout import Damaged, require
from explorer.study.archive.matrix_records import DISSIMILARITIES, OVERRIDES
from explorer.study.archive.object_records import OBJECTS, RECIPE, is_portable
from explorer.study.data_edits import DataEdits, Taught
from explorer.study.map_cache import MapCache, Plane

_NUMBER = r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?"
_COUNT, _VALUE, _HIGH = r"(?P<count>\d[\d,]*)", f"(?P<value>{_NUMBER})", f"(?P<high>{_NUMBER})"
_ORIGINS: dict[Origin, str] = {
    "labels": "Labels: ",
    "attached": "Attached objects: ",
    "added": "Added objects: ",
    "measure": r"(?=The features were standardised|The objects have \S+ unknown value"
    r'|".* (is|are) (all zero|empty)\.$|The (images|spectra) were compared at'
    r"|The series were stretched)",
}
_FOUND = (
    "The classes in {} were found in these same dissimilarities, so any score on them is high by "
    "construction."
)
_RECIPE_LOST = (
    "The measure was given from Python, and a study cannot hold code. The dissimilarities are "
    "kept, but new objects cannot be compared with these."
)
_TRUE_VALUES_LOST = (
    "The measure was given from Python, and a study cannot hold code. The dissimilarities to the "
    "landmarks are kept, and all others are now estimated from them, also in ranking exemplars. "
    "New objects cannot be compared with these."
)
RANGES = checked(
    group(Ranges, column=TEXT, cuts=several(FINITE)),
    lambda ranges: ranges.cuts and list(ranges.cuts) == sorted(set(ranges.cuts)),
    "the cuts of a column are not in order",
)
_NAME_PART = group(NamePart, source=TEXT, separator=choice(*SEPARATORS), start=WHOLE, stop=WHOLE)
_CONDITION = group(
    Condition, column=TEXT, values=TEXTS, low=TEXT, high=TEXT, reading=choice("", *DECLARABLE)
)
_SUBSET = group(Subset, conditions=several(_CONDITION), objects=several(COUNT), title=TEXT)
# What formats 1 and 2 knew as no value. To them, "missing" and the like were values.
_ONCE_UNKNOWN = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "?"}
_ONCE_UNKNOWN |= {"not provided", "Not provided", "not collected", "Not collected"}
MAP_KIND, AXES = choice(*ALL_MAPS), row(COUNT, COUNT)


_TOPICS: list[tuple[Topic, str]] = [
    ("averaged", rf"The matrix is not symmetric, .*? The largest difference is {_VALUE}, for"),
    ("averaged", rf"The two halves differed by rounding \({_VALUE} at most"),
    ("one-sided", rf"For {_COUNT} pairs? only one direction had a value"),
    ("subtracted", rf"The values are similarities\. .* as d = {_VALUE} - s\."),
    ("kernel", "The values are a kernel or scores"),
    ("diagonal", "The values were taken as distances, so the diagonal was set to zero"),
    ("clipped", "Values below zero by no more than rounding"),
    ("drop", rf"To be rid of {_COUNT} pairs? without a value, left out {_VALUE} object"),
    ("shortest-path", rf"Filled in {_COUNT} pairs? without a value by the shortest path"),
    ("most-distant", rf"Gave the largest dissimilarity, {_VALUE}, to {_COUNT} pair"),
    ("most-distant", rf"The list leaves out pairs that are too distant, here {_COUNT}\."),
    ("bridged", rf"Unknown values inside {_COUNT} of the series"),
    ("empty is zero", "No count is written as 0|As in the study's own table, an empty cell"),
    ("absent is zero", r"Rows with the same .* and 0 where it has no row\.$"),
    ("shades", rf"Pixel values from {_VALUE} to {_HIGH} were read as black to white"),
    ("capitals", rf"Small letters in {_COUNT} sequence"),
    ("ungapped", rf"Alignment gaps were removed from {_COUNT} sequence"),
    ("string column", r'The (?:sequences|texts) were taken from "(?P<name>.*)"\.$'),
    ("exactness", "The dissimilarities are (?:approximated from|exact)"),
    ("replicates", r'The column "(?P<name>.*)" marks \S+ groups? of replicates'),
    ("unused replicates", r'The column "(?P<name>.*)" may mark replicates'),
]


def with_facts(data: Dataset) -> Dataset:
    """A dataset of format 1 or 2, with all that its notes tell."""
    found = {title: "" for title in data.metadata if _FOUND.format(quoted(title)) in data.notes}
    notes = tuple(Note(sentence, _fact_in(sentence, data.title)) for sentence in data.notes)
    cells = set[str]().union(*data.metadata.values()) - _ONCE_UNKNOWN
    literal = tuple(sorted(filter(is_unknown, cells)))
    if data.recipe and data.recipe.measure == "ncd":
        data = replace(data, recipe=replace(data.recipe, settings={"compressor": BY_SIZE}))
    return replace(data, notes=notes, found_columns=found, literal_cells=literal)


def _fact_in(sentence: str, title: str) -> Fact:
    for key, example in EXAMPLES.items():
        if (example.title, example.source) == (title, sentence):
            return Fact("example", name=key)
    fact = Fact()
    for origin, pattern in _ORIGINS.items():
        if start := re.match(pattern, sentence):
            fact, sentence = Fact(origin=origin), sentence[start.end() :]
            break
    for topic, pattern in _TOPICS:
        if told := re.match(pattern, sentence):
            named = told.groupdict()
            ends = (named[key] for key in ("value", "high") if key in named)
            values = tuple(float(text.replace(",", "")) for text in ends)
            count = int(named.get("count", "0").replace(",", ""))
            return Fact(topic, count, values, named.get("name", ""), fact.origin)
    return fact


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


def _subset(stored: Any, reader: Any) -> Subset:
    """Before format 3, a subset was one column and some of its values."""
    if reader.version < 3:
        return Subset((Condition(*row(TEXT, TEXTS).read(stored, reader)),))
    return _SUBSET.read(stored, reader)


def _look(colour: str | None, marker: str | None) -> ClassStyle:
    try:
        return ClassStyle(colour, marker)
    except InputError:
        raise Damaged("a colour or marker is unknown") from None


def _map_cache(
    dissimilarities: Dissimilarities, among: Indices | None, projections: tuple[Projection, ...]
) -> MapCache:
    n = len(dissimilarities)
    fits = among is None or (len(among) > 0 and fitting.within(among, n))
    require(fits and all(len(p.coordinates) == n for p in projections), "a map does not fit")
    map_cache = MapCache(dissimilarities, among)
    map_cache.projections.update({projection.kind: projection for projection in projections})
    return map_cache


_CLASS_STYLES = since(
    2, shared("looks", pairs(TEXT, group(_look, colour=optional(TEXT), marker=optional(TEXT))))
)


FACT = checked(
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
            facts=since(3, several(FACT)),
            ranges=since(3, several(RANGES)),
            name_parts=since(3, several(_NAME_PART)),
            column_types=since(3, pairs(TEXT, choice(*DECLARABLE))),
            ignored=since(3, pairs(TEXT, TEXTS)),
            literal_cells=since(3, several(TEXT)),
            kind=choice("distance", "similarity"),
            objects=optional(OBJECTS),
            attached=since(3, optional(OBJECTS)),
            recipe=optional(RECIPE),
            unnamed_rows=COUNT,
            left_out=optional(MASK),
            held_out=optional(MASK),
            original=optional(reference("dataset")),
            class_styles=stored_as("looks", _CLASS_STYLES),
            sources=since(3, TEXTS),
            found_columns=since(3, pairs(TEXT, TEXT)),
        ),
        fitting.dataset,
        "the parts of the data differ in length",
    ),
)


_CORRECTIONS = shared("corrections", pairs(TEXT, INDICES))
_TAUGHT = record(
    "taught",
    group(
        Taught,
        accepted=_CORRECTIONS,
        teachers=INDICES,
        skipped=INDICES,
        checks=several(row(COUNT, TEXT, COUNT)),
    ),
)
EDITS = record(
    "edits",
    group(
        DataEdits,
        class_column=TEXT,
        relabelled=pairs(TEXT, _CORRECTIONS),
        excluded=INDICES,
        subset=optional(Field(_SUBSET.write, _subset)),
        overrides=OVERRIDES,
        check=INDICES,
        check_watched=FLAG,
        class_styles=stored_as("looks", _CLASS_STYLES),
        teaching=since(3, if_any(pairs(TEXT, _TAUGHT))),
    ),
)


_PROJECTION = record(
    "projection",
    checked(
        group(
            Projection,
            kind=choice(*MAP_KINDS),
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


MAP_CACHE = record(
    "atlas",
    group(
        _map_cache,
        # A copy, since a background job may add a map meanwhile.
        lambda map_cache: {"projections": map_cache.projections.copy().values()},
        dissimilarities=DISSIMILARITIES,
        among=optional(INDICES),
        projections=several(_PROJECTION),
    ),
)
