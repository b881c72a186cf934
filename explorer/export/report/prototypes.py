"""The prototypes or clusters, each with its exemplars and the expert's note."""

import numpy as np

from explorer.charts.map_scene import MapScene
from explorer.charts.pictures import painter_for
from explorer.charts.sheets.sheet import Cells, Sheet, whole
from explorer.charts.words.descriptions import (
    NEGATIVE_DISSIMILARITY,
    class_name,
    constraints,
    field_summary,
    purity_text,
)
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, figure, percent
from explorer.data.kinds.kind import Painter
from explorer.export.report.blocks import Block, Card, Cards, Case, Text, first_few
from explorer.export.report.pictures import PICTURE_WIDTH, picture_address
from explorer.learning.model import Prototype
from explorer.study.readout import Cases, Readout

_CENTRAL = "cluster’s most central members"
_NEAREST = "prototype’s nearest training objects"
_MOST_CARDS, _MOST_ROWS = 72, 600
_MOST_EXEMPLARS, _MOST_DECIDING = 9, 10


def prototype_blocks(scene: MapScene, count: int, sparse: bool, progress: Progress) -> list[Block]:
    """Cards, with pictures where there are objects, and a table for those without room.

    A `sparse` model's deciding cases are named too.
    """
    readout, painter = scene.readout, painter_for(scene.data)
    assert readout
    carded = _with_cards(readout)
    rest = [index for index in readout.by_class if index not in carded]
    count, looks = min(count, _MOST_EXEMPLARS), scene.prototype_looks(readout.model)
    cards, rows, negative = [], [], False
    for done, index in enumerate(shown := carded + rest[:_MOST_ROWS]):
        progress(Step(done / len(shown), "Drawing the exemplars"))
        exemplars = readout.exemplars(index, count)
        negative |= bool((exemplars.values < 0).any())
        if done < len(carded):
            cases = _cases(readout, index, exemplars, painter)
            cards.append(_card(readout, index, looks[index][0], cases, sparse))
        else:
            rows.append(_cases(readout, index, exemplars, None))
    lead = (
        f"Each {_NEAREST if readout.prototypes_decide else _CENTRAL}, nearest "
        f"first, with their dissimilarity in brackets. {painter.explanation if painter else ''}"
    )
    blocks: list[Block] = [Text(lead.strip(), "lead")]
    blocks += [Text(NEGATIVE_DISSIMILARITY, "aside")] * negative
    return [*blocks, Cards(cards), *([_sheet(readout, rest, rows)] if rest else [])]


def _with_cards(readout: Readout) -> list[int]:
    """Those that the expert has marked, and as many of each class's largest as there is room."""
    prototypes, order = readout.model.prototypes, np.argsort(-readout.field_sizes, kind="stable")
    ranks = np.empty(len(order), int)
    for label in np.unique(readout.labels):
        own = order[readout.labels[order] == label]
        ranks[own] = np.arange(len(own))
    rounds = max(1, int(np.searchsorted(np.bincount(ranks).cumsum(), _MOST_CARDS, "right")))
    chosen = set(order[ranks[order] < rounds][:_MOST_CARDS].tolist())
    return [
        index for index in readout.by_class if index in chosen or _is_annotated(prototypes[index])
    ]


def _is_annotated(prototype: Prototype) -> bool:
    return bool(prototype.note or prototype.pinned or prototype.required or prototype.banned)


def _cases(readout: Readout, index: int, exemplars: Cases, painter: Painter | None) -> list[Case]:
    cases = []
    for at, value in zip(exemplars.objects.tolist(), exemplars.values.tolist(), strict=True):
        chart = painter.picture(at, exemplars.first, PICTURE_WIDTH) if painter else None
        detail = ", ".join(filter(None, [figure(value), _foreign_class(readout, index, at)]))
        cases.append(Case(readout.data.names[at], detail, picture_address(chart) if chart else ""))
    return cases


def _card(readout: Readout, index: int, colour: str, cases: list[Case], sparse: bool) -> Card:
    remarks = [constraints(readout, index), _deciding(readout, index) if sparse else ""]
    summary, note = field_summary(readout, index), readout.model.prototypes[index].note
    return Card(readout.names[index], colour, summary, note, list(filter(None, remarks)), cases)


def _foreign_class(readout: Readout, index: int, exemplar: int) -> str:
    """An exemplar's class, unless it goes without saying."""
    code = readout.data.classes.codes[exemplar]
    return "" if code == readout.labels[index] or code < 0 else class_name(readout.data, code)


def _deciding(readout: Readout, index: int) -> str:
    cases = readout.deciding_cases(index)
    pairs = zip(cases.objects.tolist(), cases.values.tolist(), strict=True)
    texts = [f"{readout.data.names[at]} ({percent(weight)})" for at, weight in pairs]
    return f"Deciding cases: {', '.join(first_few(texts, _MOST_DECIDING))}."


def _sheet(readout: Readout, rest: list[int], rows: list[list[Case]]) -> Sheet:
    listed, noun = rest[: len(rows)], readout.noun
    columns = (
        Cells(noun.capitalize(), [readout.names[index] for index in listed]),
        Cells("Objects", readout.field_sizes[listed], whole),
        Cells("Of its class", [purity_text(readout, index) for index in listed], str),
        Cells("Exemplars", [", ".join(f"{c.name} ({c.detail})" for c in cases) for cases in rows]),
    )
    filled = tuple(cells for cells in columns if any(map(cells.text, range(len(rows)))))
    unlisted = len(rest) - len(rows)
    note = f"{counted(unlisted, 'more ' + noun)} not listed." * bool(unlisted)
    return Sheet(f"The other {noun}s", filled, note)
