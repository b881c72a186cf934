"""Pictures of new cases, drawn as the study's own objects are."""

from dataclasses import replace

from explorer.charts.pictures import Painter, painter_for
from explorer.data.objects.items import joined
from explorer.study.new_cases import NewCases


def case_painter(cases: NewCases) -> Painter | None:
    """The cases are numbered after the study's objects, and coloured by the class they got."""
    data = cases.readout.data
    if cases.objects is None or data.objects is None:
        return None
    known = set(data.classes.names)
    given = tuple(name if name in known else "" for name in cases.classes)
    both = replace(
        data,
        names=data.names + cases.names,
        labels=data.labels and data.labels + given,
        objects=joined(data.objects, cases.objects),
    )
    return painter_for(both)
