"""What the dendrogram and the spanning tree share: the user's choices, colours and words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from explorer.charts.encoding import (
    CLASS,
    PROTOTYPE,
    Encoding,
    default_key,
    encode,
    encoding_titles,
    key_named,
)
from explorer.core.arrays import Floats, Indices
from explorer.core.chart import Bounds, LegendEntry, LegendSection, Mark, Outline
from explorer.core.palette import distinct_colour
from explorer.data.dataset import Dataset
from explorer.data.measures import measure_of
from explorer.study.readout import Readout

MOST_STRIPS = 6
_MOST_COLOURS, _MOST_CLUSTERS, _SHADES_IN_A_LEGEND = 22, 300, 5
_OTHERS, _NOTHING = "#80868f", "#c9cdd3"


@dataclass(frozen=True)
class TreeStyle:
    """How the dendrogram and the minimum spanning tree are drawn.

    Attributes
    ----------
    linkage : {"single", "average", "complete"}, optional
        That of the dendrogram. By default it is the tree of the current clusters, if they have one.
    strips : tuple of str, optional
        What the strips beside the dendrogram show: "class", "prediction", "prototype", "cluster"
        or a column's title. By default they show the cluster and the class.
    logarithmic : bool, optional
        Whether the dendrogram's axis is. By default it is if most branches would be too short.
    colour_by : str, optional
        What divides the spanning tree's nodes, named as for `strips`.
    objects : tuple of int
        The objects of the spanning tree; by default all that are studied.
    part : str
        What those objects are, such as a cluster's name, for the caption.
    zoom, spanning_zoom : Bounds, optional
        The part in view of the dendrogram, and of the spanning tree.
    """

    linkage: str | None = None
    strips: tuple[str, ...] | None = None
    logarithmic: bool | None = None
    colour_by: str | None = None
    objects: tuple[int, ...] = ()
    part: str = ""
    zoom: Bounds | None = None
    spanning_zoom: Bounds | None = None

    @property
    def is_limited(self) -> bool:
        """Whether the spanning tree is of some objects only."""
        return bool(len(self.objects) or self.part)


def default_strips(data: Dataset, readout: Readout | None) -> tuple[str, ...]:
    titles = encoding_titles(data, readout)
    first = default_key(titles)
    return tuple(key for key in titles if key in (first, CLASS))


def measure_title(data: Dataset) -> str:
    """Name what the dissimilarities count or measure, such as "Differing alleles"."""
    return measure_of(data.recipe.measure).title if data.recipe else "Dissimilarity"


@dataclass(frozen=True, eq=False)
class Colouring:
    """Some objects' colours, which have no marker shapes to help tell them apart."""

    encoding: Encoding
    colours: tuple[str, ...]
    which: Indices
    """Each object's index into `colours`."""
    legend: LegendSection

    def line_for(self, objects: Sequence[int], data: Dataset) -> str:
        """Say what some objects have, as in "country: A (3), B (1)"."""
        encoding = self.encoding
        if encoding.gradient:
            values = [data.column(encoding.title).cells[index] or "no value" for index in objects]
        else:
            names = (*encoding.names, _without(encoding))
            values = [names[encoding.codes[index]] for index in objects]
        tally = Counter(values).most_common()
        parts = (value + f" ({size:,})" * (len(objects) > 1) for value, size in tally)
        return f"{encoding.title}: {', '.join(parts)}"


def colouring(
    key: str | None, data: Dataset, readout: Readout | None, objects: Indices
) -> Colouring:
    """Colour some objects as the map does. Rare categories of many share a grey."""
    encoding = encode(key_named(key, data, readout), data, readout, shades=True)
    codes, names = encoding.codes[objects], encoding.names
    sizes = np.bincount(codes[codes >= 0], minlength=len(names))
    if encoding.gradient:
        coloured = list(range(len(names)))
        colours = [encoding.colour(code) for code in coloured]
        listed = np.linspace(0, len(names) - 1, _SHADES_IN_A_LEGEND).astype(int).tolist()
    else:
        # A tree keeps each cluster in one place, so these can repeat colours as the map does.
        repeats = encoding.key == PROTOTYPE and bool(readout and readout.clusters)
        most = _MOST_CLUSTERS if repeats else _MOST_COLOURS
        commonest = np.argsort(-sizes, kind="stable")[:most]
        coloured = sorted(commonest[sizes[commonest] > 0].tolist())
        colours = [encoding.colour(code) for code in coloured]
        colours = colours if repeats else _distinct(colours)
        listed = list(range(len(coloured)))[:_MOST_COLOURS]
    places = np.full(len(names) + 1, len(coloured))
    places[coloured], places[-1] = np.arange(len(coloured)), len(coloured) + 1
    which, colours = places[codes], [*colours, _OTHERS, _NOTHING]
    texts = [*(names[code] for code in coloured), "others", _without(encoding)]
    listed += [
        place
        for place in (len(coloured), len(coloured) + 1)
        if (names or encoding.key != CLASS) and place in which
    ]
    entries = tuple(
        LegendEntry(texts[at], Mark(colours[at], "square", 9), (encoding.key, texts[at]))
        for at in listed
    )
    title = encoding.title
    if not encoding.gradient and len(coloured) > _MOST_COLOURS:
        title += f" ({_MOST_COLOURS} of {len(coloured):,})"
    return Colouring(encoding, tuple(colours), which, LegendSection(title, entries))


def _without(encoding: Encoding) -> str:
    return "in no cluster" if encoding.key == PROTOTYPE else "no value"


def _distinct(colours: list[str]) -> list[str]:
    spare = (colour for colour in map(distinct_colour, count()) if colour not in colours)
    return [next(spare) if colour in colours[:at] else colour for at, colour in enumerate(colours)]


def patches(polygons: Sequence[Floats] | Floats, colour: str, opacity: float = 1) -> list[Outline]:
    """Fill polygons that do not overlap, as one layer, or none if there are none."""
    return [Outline(polygons[0], colour, opacity, 0, tuple(polygons[1:]))] if len(polygons) else []
