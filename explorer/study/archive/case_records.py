"""The record of the new cases that a study keeps. Their verdicts are made anew."""

from explorer.data.new_cases.kept import KeptCases
from explorer.study.archive.fields import (
    COUNT,
    FLAG,
    TEXT,
    TEXTS,
    array,
    checked,
    group,
    optional,
    pairs,
    record,
    several,
)
from explorer.study.archive.object_records import OBJECTS


def _fits(cases: KeptCases) -> bool:
    count = len(cases.names)
    if cases.objects is not None:
        whole = cases.values is None and len(cases.objects.items) == count
    else:
        whole = cases.values is not None and cases.values.shape == (count, len(cases.known))
    described = (cases.names if cases.labels is None else cases.labels, *cases.columns.values())
    return whole and count > 0 and all(len(cells) == count for cells in described)


CASES = record(
    "new cases",
    checked(
        group(
            KeptCases,
            title=TEXT,
            names=TEXTS,
            labels=optional(TEXTS),
            notes=several(TEXT),
            columns=pairs(TEXT, TEXTS),
            study_size=COUNT,
            objects=optional(OBJECTS),
            known=TEXTS,
            values=optional(array("f", 2)),
            absent_is_distant=FLAG,
        ),
        _fits,
        "the new cases are incomplete",
    ),
)
