"""The prototypes or clusters, each with its exemplars and the expert's note."""

import numpy as np

from explorer.charts.descriptions import (
    NEGATIVE_DISSIMILARITY,
    class_name,
    constraints,
    field_summary,
)
from explorer.charts.map_scene import MapScene
from explorer.charts.pictures import Painter, painter_for
from explorer.charts.sheet import Cells, Sheet, whole
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, figure, percent
from explorer.export.report.blocks import Block, Card, Cards, Case, Text, first_few
from explorer.export.report.pictures import PICTURE_WIDTH, picture_address
from explorer.study.readout import Cases, Readout

_MOST_CARDS, _MOST_ROWS = 72, 600
_MOST_EXEMPLARS, _MOST_DECIDING = 9, 10


def prototype_blocks(scene: MapScene, count: int, sparse: bool, progress: Progress) -> list[Block]:
    """Cards with pictures where there are objects; a table for the rest.

    A `sparse` model's deciding cases are named too.
    """
    readout, painter = scene.readout, painter_for(scene.data)
    assert readout
    count = min(count, _MOST_EXEMPLARS)
    pictured = _pictured(readout) if painter else []
    rest = [index for index in readout.by_class if index not in pictured]
    exemplars = {
        index: readout.exemplars(index, count) for index in pictured + _listed(readout, rest)
    }
    whose = "cluster’s members nearest to its centre" if readout.clusters else "prototype’s nearest"
    whose += "" if readout.clusters else " training objects"
    lead = f"The exemplars are each {whose}, nearest first, with their dissimilarity to it."
    blocks: list[Block] = [Text(f"{lead} {painter.explanation if painter else ''}".strip())]
    if any((cases.values < 0).any() for cases in exemplars.values()):
        blocks.append(Text(NEGATIVE_DISSIMILARITY, "aside"))
    if painter:
        looks, cards = scene.prototype_looks(readout.model), []
        for done, index in enumerate(pictured):
            progress(Step(done / len(pictured), "Drawing the exemplars"))
            cards.append(_card(readout, index, looks[index][0], exemplars[index], painter, sparse))
        blocks.append(Cards(cards))
    if rest:
        blocks.append(_sheet(readout, rest, exemplars, sparse, others=bool(pictured)))
    return blocks


def _pictured(readout: Readout) -> list[int]:
    """All, or else those with a note and as many of each class's largest as there is room for."""
    prototypes, order = readout.model.prototypes, np.argsort(-readout.field_sizes, kind="stable")
    ranks = np.empty(len(order), int)
    for label in np.unique(readout.labels):
        own = order[readout.labels[order] == label]
        ranks[own] = np.arange(len(own))
    rounds = max(1, int(np.searchsorted(np.bincount(ranks).cumsum(), _MOST_CARDS, "right")))
    chosen = set(order[ranks[order] < rounds][:_MOST_CARDS].tolist())
    return [index for index in readout.by_class if index in chosen or prototypes[index].note]


def _listed(readout: Readout, indices: list[int]) -> list[int]:
    noted = [index for index in indices[_MOST_ROWS:] if readout.model.prototypes[index].note]
    return indices[:_MOST_ROWS] + noted


def _card(
    readout: Readout, index: int, colour: str, cases: Cases, painter: Painter, sparse: bool
) -> Card:
    data, shown = readout.data, []
    for at, value in zip(cases.objects.tolist(), cases.values.tolist(), strict=True):
        chart = painter.picture(at, cases.first, PICTURE_WIDTH)
        detail = ", ".join(filter(None, [figure(value), _foreign_class(readout, index, at)]))
        shown.append(Case(data.names[at], detail, picture_address(chart) if chart else ""))
    deciding = _deciding(readout, index) if sparse else ""
    remarks = [constraints(readout, index), f"Deciding cases: {deciding}." * bool(deciding)]
    summary, note = field_summary(readout, index), readout.model.prototypes[index].note
    return Card(readout.names[index], colour, summary, note, list(filter(None, remarks)), shown)


def _foreign_class(readout: Readout, index: int, exemplar: int) -> str:
    """An exemplar's class, unless it goes without saying."""
    code = readout.data.classes.codes[exemplar]
    return "" if code == readout.labels[index] or code < 0 else class_name(readout.data, code)


def _deciding(readout: Readout, index: int) -> str:
    cases = readout.deciding_cases(index)
    pairs = zip(cases.objects.tolist(), cases.values.tolist(), strict=True)
    texts = [f"{readout.data.names[at]} ({percent(weight)})" for at, weight in pairs]
    return ", ".join(first_few(texts, _MOST_DECIDING))


def _sheet(
    readout: Readout, rest: list[int], exemplars: dict[int, Cases], sparse: bool, others: bool
) -> Sheet:
    rows, data, prototypes = _listed(readout, rest), readout.data, readout.model.prototypes
    noun = "cluster" if readout.clusters else "prototype"

    def named(index: int) -> str:
        cases = exemplars[index]
        return ", ".join(
            f"{data.names[at]} ("
            + ", ".join(filter(None, [figure(value), _foreign_class(readout, index, at)]))
            + ")"
            for at, value in zip(cases.objects.tolist(), cases.values.tolist(), strict=True)
        )

    classes = (*data.classes.names, "")
    columns = [
        Cells(noun.capitalize(), [readout.names[index] for index in rows]),
        Cells("Class", [classes[readout.labels[index]] for index in rows]),
        Cells("Members" if readout.clusters else "Wins", readout.field_sizes[rows], whole),
        Cells("Of its class", readout.purities[rows], percent),
        Cells("Exemplars", [named(index) for index in rows]),
        Cells("Deciding cases", [_deciding(readout, index) if sparse else "" for index in rows]),
        Cells("Note", [f"{prototypes[i].note} {constraints(readout, i)}".strip() for i in rows]),
    ]
    filled = tuple(cells for cells in columns if any(map(cells.text, range(len(rows)))))
    unlisted = len(rest) - len(rows)
    note = f"{counted(unlisted, 'more ' + noun)} not listed." * bool(unlisted)
    return Sheet(f"The other {noun}s" if others else f"The {noun}s", filled, note)
