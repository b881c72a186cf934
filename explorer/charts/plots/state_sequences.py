"""All state sequences as strips on one time axis, group by group: the sequence index plot."""

import numpy as np

from explorer.core.arrays import Indices, spaced
from explorer.core.chart import TEXT_PIXELS, Bounds, Chart, Image, Layer, Plot
from explorer.core.palette import rgb
from explorer.core.wording import shortened
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.kinds.states import States, StripPainter
from explorer.study.readout import Readout

_MOST_STRIPS = 2_000
_GAP = 0.012


def has_states(data: Dataset) -> bool:
    return data.objects is not None and isinstance(kind_of(data.objects), States)


def state_sequences_plot(data: Dataset, readout: Readout | None) -> Plot:
    """Make the plot, grouped by prototype, or without a model by class."""
    assert data.objects
    painter = StripPainter(data.objects)
    groups, by = _groups(data, readout)
    total, steps = sum(len(members) for _, members in groups), painter.codes.shape[1]
    # The code of an unknown state, -1, takes the last colour.
    colours = np.array([rgb(colour) for colour in (*painter.colours, "#ffffff")], np.uint8)
    layers, names, top = list[Layer](), [], 0.0
    for name, members in groups:
        codes = painter.codes[members]
        codes = spaced(codes[np.lexsort(codes.T)], 1 + _MOST_STRIPS * len(codes) // total)
        bottom = top - len(members) / total
        layers.append(Image(colours[codes], Bounds(0, steps, bottom, top)))
        names.append(((top + bottom) / 2, f"{shortened(name, 48)} ({len(members):,})"))
        top = bottom - _GAP
    caption = f"One strip for each sequence{by}, sorted by its states from the end."
    if total > _MOST_STRIPS:
        caption += f" Up to {_MOST_STRIPS:,} of the {total:,} are drawn, evenly spaced."

    def chart_for(width: float, height: float) -> Chart:
        return Chart(
            tuple(layers),
            Bounds(0, steps, top + _GAP, 0),
            "Time",
            f"Sequences{by}",
            x_ticks=tuple((at + 0.5, title) for at, title in painter.ticks(width / TEXT_PIXELS[0])),
            y_ticks=tuple(names),
            legend=(painter.legend,),
            caption=f"{caption} A blank is an unknown state.",
        )

    return Plot("", "", chart_for, lambda width: max(0.8 * width, 2 * TEXT_PIXELS[1] * len(names)))


def _groups(data: Dataset, readout: Readout | None) -> tuple[list[tuple[str, Indices]], str]:
    if readout:
        groups = [(readout.names[at], readout.field(at)) for at in readout.by_class]
        by = ", grouped by nearest prototype" if readout.prototypes_decide else ", by cluster"
    else:
        names = (*data.classes.names, "no class" if data.classes.names else "all")
        codes = np.where(data.classes.codes < 0, len(names) - 1, data.classes.codes)
        groups = [
            (name, np.flatnonzero((codes == at) & data.active)) for at, name in enumerate(names)
        ]
        by = ", grouped by class" * bool(data.classes.names)
    return [group for group in groups if len(group[1])], by
