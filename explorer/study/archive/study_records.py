"""The records of the models, of the history, and of the study that holds them all."""

from functools import partial
from typing import get_args

import numpy as np

from explorer.core.geometry import Geometry
from explorer.data.recipes.alternatives import Alternatives
from explorer.learning.geometry import Kernel, LearnedGeometry, Term
from explorer.learning.model import Model, Prototype
from explorer.learning.novelty import LEAST_STRICTNESS, MOST_STRICTNESS
from explorer.study.archive import fitting
from explorer.study.archive.case_records import CASES
from explorer.study.archive.cluster_records import CLUSTERS
from explorer.study.archive.data_records import AXES, DATASET, EDITS, MAP_CACHE, MAP_KIND
from explorer.study.archive.evidence_records import EVIDENCE
from explorer.study.archive.fields import (
    COUNT,
    FINITE,
    FLAG,
    INDICES,
    NUMBER,
    POSITIVE,
    TEXT,
    WHOLE,
    Field,
    checked,
    choice,
    finite_array,
    group,
    if_any,
    optional,
    pairs,
    record,
    row,
    several,
    shared,
    since,
    stored_as,
)
from explorer.study.archive.object_records import RECIPE, SETTINGS
from explorer.study.document import Snapshot
from explorer.study.history import Entry
from explorer.study.scorecard import Score, Scorecard
from explorer.study.state import CheckView, Dismissal, Kind, State
from explorer.study.trained import TrainedModel

_OBJECT_SET = Field(lambda objects, _: sorted(map(int, objects)), several(COUNT, frozenset).read)
_PROTOTYPE = record(
    "prototype",
    checked(
        group(
            Prototype,
            id=WHOLE,
            support=INDICES,
            weights=finite_array(),
            spread=FINITE,
            label=WHOLE,
            name=TEXT,
            note=TEXT,
            pinned=FLAG,
            banned=_OBJECT_SET,
            required=_OBJECT_SET,
            neighbours=since(3, _OBJECT_SET),
        ),
        fitting.prototype,
        "a prototype lacks weights",
    ),
)
_KERNEL = group(Kernel, measure=TEXT, power=COUNT, width=POSITIVE)
_LEARNED = record(
    "learned geometry",
    group(
        LearnedGeometry,
        points=finite_array(2),
        terms=several(
            group(Term, kernel=_KERNEL, columns=INDICES, weights=finite_array(2), first_axis=COUNT)
        ),
        shares=pairs(TEXT, POSITIVE),
        n_scores=COUNT,
        radius=POSITIVE,
        unit=POSITIVE,
    ),
)
_ALTERNATIVES = record(
    "alternatives", group(Alternatives, recipes=pairs(TEXT, RECIPE), learnt_from=INDICES)
)
MODEL_FIELDS = group(
    Model,
    prototypes=several(_PROTOTYPE),
    geometry=group(Geometry, kind=choice("given", "squared", "rbf"), scale=POSITIVE),
    n_objects=COUNT,
    classes=shared("classes", several(TEXT, partial(np.array, dtype=str))),
    costs=shared("costs", several(NUMBER)),
    exact_up_to=since(2, COUNT),
    sample_size=since(3, COUNT),
    learned=since(3, optional(_LEARNED)),
    class_weights=since(3, pairs(TEXT, POSITIVE)),
    temperature=since(3, POSITIVE),
    alternatives=since(3, optional(_ALTERNATIVES)),
    looked_random=since(3, FLAG),
)
_MODEL = record("model", checked(MODEL_FIELDS, fitting.model, "a prototype does not fit its model"))
_TRAINED = record(
    "trained model",
    checked(
        group(
            TrainedModel,
            model=_MODEL,
            method=TEXT,
            settings=SETTINGS,
            base=DATASET,
            edits=EDITS,
            clusters=optional(CLUSTERS),
            by_hand=FLAG,
            parent=since(3, TEXT),
        ),
        fitting.trained,
        "a model does not fit the data",
    ),
)
_DISMISSAL = record(
    "kept", group(Dismissal, kind=choice(*get_args(Kind)), objects=several(COUNT), about=TEXT)
)
STRICTNESS = checked(
    FINITE,
    lambda share: LEAST_STRICTNESS <= share <= MOST_STRICTNESS,
    "the strictness is out of range",
)
_STATE = record(
    "state",
    checked(
        group(
            State,
            base=DATASET,
            edits=EDITS,
            map_cache=stored_as("atlas", MAP_CACHE),
            models=several(_TRAINED),
            current=optional(COUNT),
            evidence=since(2, several(EVIDENCE)),
            dismissed=stored_as("kept", since(2, several(_DISMISSAL))),
            check_view=since(3, choice(*get_args(CheckView))),
            strictness=since(3, if_any(STRICTNESS)),
        ),
        fitting.state,
        "a step of the history does not fit the data",
    ),
)
_SCORE = optional(group(Score, value=NUMBER, original=optional(NUMBER)))
_SCORES = group(
    Scorecard,
    training=_SCORE,
    check=_SCORE,
    check_watched=FLAG,
    relabelled=COUNT,
    excluded=COUNT,
    labelled=since(3, optional(row(COUNT, COUNT))),
)


def _step(text: str, state: State, scores: Scorecard | None, refines: bool | None = None) -> Entry:
    """Build a step of the history. Before format 3, only its text told that it refined."""
    return Entry(text, state, scores, text == "Refine" if refines is None else refines)


def _is_a_tree(snapshot: Snapshot) -> bool:
    numbered = enumerate(snapshot.replaced, len(snapshot.entries))
    return snapshot.place < len(snapshot.entries) and all(
        parent < number for number, (parent, _) in numbered
    )


_STEP = record(
    "step", group(_step, text=TEXT, state=_STATE, scores=optional(_SCORES), refines=since(3, FLAG))
)
STUDY = record(
    "study",
    checked(
        group(
            Snapshot,
            entries=several(_STEP),
            place=COUNT,
            map_choice=row(MAP_KIND, AXES),
            replaced=since(3, several(row(COUNT, _STEP))),
            cases=since(3, if_any(CASES)),
        ),
        _is_a_tree,
        "the history lacks a step",
    ),
)
