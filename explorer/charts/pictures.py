"""Pictures of a study's objects and of new cases, each drawn by its kind."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from explorer.charts.placement import FRAME_WIDTH, thinned
from explorer.charts.typesetting import placed
from explorer.core.chart import PAPER, Bounds, Layer, Outline, Pictures
from explorer.core.palette import class_styles_of
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.kinds.kind import Painter, Style
from explorer.data.objects import joined, with_absent
from explorer.data.recipes.notes import symbol_levels
from explorer.study.new_cases import NewCases


def painter_for(data: Dataset) -> Painter | None:
    """Return what draws the data's objects, or None if there is nothing to draw."""
    if (shown := data.attached or data.objects) is None:
        return None
    colours = [colour for colour, _ in class_styles_of(data.classes.names, data.class_styles)]
    style = Style(data.classes.codes, colours)
    if data.recipe:
        style = replace(style, symbol_levels=symbol_levels(data.recipe), span=data.recipe.span)
    return kind_of(shown).painter(shown, style)


def with_cases(cases: NewCases) -> Dataset:
    """Return the known objects and then the cases, classed by verdict. It is only for showing."""
    data = cases.readout.data
    known = set(data.classes.names)
    given = tuple(name if name in known else "" for name in cases.verdicts)
    objects = data.objects and (
        joined(data.objects, cases.objects)
        if cases.objects
        else with_absent(data.objects, len(cases))
    )
    said = {**cases.source.columns, **cases.name_parts}
    # A column that the cases lack ends before them.
    metadata = {
        title: data.metadata.get(title, ("",) * len(data)) + said.get(title, ())
        for title in {**data.metadata, **said}
    }
    return replace(
        data,
        names=data.names + cases.names,
        labels=data.labels and data.labels + given,
        metadata=metadata,
        objects=objects,
        attached=data.attached and with_absent(data.attached, len(cases)),
    )


def spread_out(layers: tuple[Layer, ...], view: Bounds, width: float) -> Iterator[Layer]:
    """Replace `Pictures` by the frames and layers of those that have room, at `width` pixels."""
    pixel = (view.right - view.left) / width
    for layer in layers:
        if not isinstance(layer, Pictures):
            yield layer
            continue
        half = np.array(layer.size) / 2
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * pixel
        for at in thinned(layer, view, width).tolist():
            index, place = int(layer.objects[at]), layer.places[at]
            outer, inner = place + corners * (half + FRAME_WIDTH), place + corners * half
            # On paper, a picture that the axes cut is a flaw.
            if view.holds(outer).all() and (picture := layer.draw(index)):
                yield Outline(outer, layer.frame(index), 1, 0)
                yield Outline(inner, PAPER, 1, 0)
                yield from placed(picture, Bounds(*inner[[0, 2]].T.ravel()))
