"""The records of cross-validations and group tests."""

from typing import Any, get_args

import numpy as np

from explorer.learning.evaluation.group_results import Adjustment, GroupTest, PairTest, Scheme
from explorer.learning.evaluation.reliance_results import Reliance
from explorer.learning.evaluation.results import (
    CrossValidation,
    ExemplarCurve,
    Folds,
    Outcome,
    PaperTable,
    Score,
)
from explorer.study.archive import fitting
from explorer.study.archive.data_records import DATASET, EDITS
from explorer.study.archive.fields import (
    COUNT,
    FINITE,
    FLAG,
    NUMBER,
    POSITIVE,
    TEXT,
    WHOLE,
    array,
    checked,
    choice,
    finite_array,
    group,
    one_of,
    optional,
    pairs,
    record,
    several,
    since,
)
from explorer.study.state import Evidence

_MISFIT = "an evaluation does not fit the data"


def _fits_folds(folds: Folds) -> bool:
    held = folds.assignment
    return held.size > 0 and held.min() >= -1 and 2 <= folds.n_folds <= held.shape[1]


def _fits_validation(result: CrossValidation) -> bool:
    held, count = result.folds.assignment, len(result.classes)
    tables = [result.codes[None], *(outcome.predicted for outcome in result.outcomes)]
    return (
        len(result.outcomes) > 0
        and all(outcome.predicted.shape == held.shape for outcome in result.outcomes)
        and all(o.scores is None or o.scores.shape == (*held.shape, count) for o in result.outcomes)
        and len(result.codes) == held.shape[1]
        and all(t[:, result.folds.judged].min() >= 0 and t.max() < count for t in tables)
    )


def _fits_curve(curve: ExemplarCurve) -> bool:
    return len(curve.nearest) == len(curve.ks) > 0 and len(curve.optimised) in (0, len(curve.ks))


def _fits_reliance(found: Reliance) -> bool:
    rows, count = 1 + len(found.classes), len(found.names)
    losses = found.margin_lost, found.uncertainty, found.accuracy_lost
    return (
        all(table.shape == (rows, count) for table in losses)
        and found.contrast.shape == (rows - 1, count)
        and len(found.accuracy) == len(found.sizes) == rows
        and count > 0
        and bool(found.sizes[1:].any())
        and not np.isinf(found.uncertainty).any()
    )


def _fits_evidence(evidence: Evidence[Any]) -> bool:
    results = [evidence.result, *filter(None, [evidence.original])]
    return fitting.edits(evidence.edits, evidence.base) and all(
        type(result) is type(evidence.result)
        and (not isinstance(result, CrossValidation) or len(result.codes) == len(evidence.base))
        for result in results
    )


_FOLDS = record(
    "folds",
    checked(
        group(Folds, assignment=array("i", 2), grouped=FLAG, seed=WHOLE, copies=since(3, FLAG)),
        _fits_folds,
        _MISFIT,
    ),
)
_OUTCOME = group(
    Outcome,
    name=TEXT,
    predicted=array("i", 2),
    baseline=FLAG,
    seconds=FINITE,
    scores=since(3, optional(finite_array(3))),
    class_weights=since(3, pairs(TEXT, POSITIVE)),
)
record(
    "cross-validation",
    checked(
        group(
            CrossValidation,
            classes=several(TEXT),
            codes=array("i"),
            folds=_FOLDS,
            outcomes=several(_OUTCOME),
        ),
        _fits_validation,
        _MISFIT,
    ),
)
_SCORE = group(Score, mean=FINITE, spread=FINITE)
_CURVE = record(
    "curve",
    checked(
        group(
            ExemplarCurve,
            ks=several(COUNT),
            full=_SCORE,
            nearest=several(_SCORE),
            optimised=several(_SCORE),
            folds=_FOLDS,
        ),
        _fits_curve,
        _MISFIT,
    ),
)
record(
    "paper table",
    checked(
        group(PaperTable, gas=_CURVE, glvq=_CURVE, per_class=COUNT, n_prototypes=COUNT),
        lambda table: table.gas.ks == table.glvq.ks and table.glvq.optimised,
        _MISFIT,
    ),
)
record(
    "reliance",
    checked(
        group(
            Reliance,
            noun=TEXT,
            names=several(TEXT),
            classes=several(TEXT),
            margin_lost=finite_array(2),
            uncertainty=array("f", 2),
            accuracy_lost=finite_array(2),
            contrast=finite_array(2),
            accuracy=finite_array(),
            sizes=array("i"),
            folds=_FOLDS,
            class_weights=pairs(TEXT, POSITIVE),
        ),
        _fits_reliance,
        _MISFIT,
    ),
)
_PAIR = group(
    PairTest,
    first=TEXT,
    second=TEXT,
    pseudo_f=NUMBER,
    r_squared=FINITE,
    p=FINITE,
    adjusted_p=FINITE,
    smallest_p=FINITE,
)
record(
    "group test",
    checked(
        group(
            GroupTest,
            n_objects=COUNT,
            n_labelled=COUNT,
            classes=several(TEXT),
            sizes=several(COUNT),
            scheme=choice(*get_args(Scheme)),
            permutations=COUNT,
            exact=FLAG,
            smallest_p=FINITE,
            pseudo_f=NUMBER,
            r_squared=FINITE,
            p=FINITE,
            dispersion_objects=COUNT,
            dispersion_f=optional(NUMBER),
            dispersion_p=optional(FINITE),
            spreads=several(FINITE),
            pairs=several(_PAIR),
            numeric=since(3, FLAG),
            adjusted_for=since(3, several(group(Adjustment, title=TEXT, numeric=FLAG))),
            n_incomplete=since(3, COUNT),
            n_units=since(3, COUNT),
            n_set_aside=since(3, COUNT),
            by_centroids=since(3, FLAG),
            n_copies=since(3, COUNT),
            independent_copies=since(3, FLAG),
        ),
        lambda test: len(test.classes) == len(test.sizes) == len(test.spreads),
        _MISFIT,
    ),
)
_RESULT = one_of(
    {
        CrossValidation: "cross-validation",
        ExemplarCurve: "curve",
        PaperTable: "paper table",
        GroupTest: "group test",
        Reliance: "reliance",
    }
)
EVIDENCE = record(
    "evidence",
    checked(
        group(
            Evidence,
            result=_RESULT,
            base=DATASET,
            edits=EDITS,
            subject=TEXT,
            original=optional(_RESULT),
        ),
        _fits_evidence,
        _MISFIT,
    ),
)
