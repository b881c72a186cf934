"""The measured rows of deciding cases. The latest are kept, since an edit leaves most in place."""

import threading
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices, row_blocks
from explorer.core.matrix.landmarks import Landmarked, affordable, measured_strips
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat

_MOST_CELLS = 12_000_000
# A row that takes less is not worth its memory.
_SECONDS_A_ROW = 0.001

_KEPT: WeakKeyDictionary[Dissimilarities, dict[int, NDArray[np.number]]] = WeakKeyDictionary()
_TURN = threading.Lock()


def true_strips(
    objects: Indices, judged: Landmarked, heartbeat: Heartbeat
) -> Iterator[tuple[slice, NDArray[np.number]]]:
    """The entries of some `objects` of the whole data, (objects, strip), to strips of `judged`."""
    if not _keeps(objects, judged):
        yield from _measured(objects, judged, heartbeat)
        return
    rows = _whole_rows(objects.tolist(), judged, heartbeat)
    for part in row_blocks(len(judged), len(rows), 1 << 20):
        heartbeat()
        yield part, np.array([row[part] for row in rows])


def seconds_to_measure(objects: Indices, data: Landmarked) -> float:
    """About how long `true_strips` would spend on the rows that are not kept."""
    with _TURN:
        kept = _KEPT.get(data.source, {}) if _keeps(objects, data) else {}
        missing = sum(index not in kept for index in objects.tolist())
    return missing * len(data) * data.pair_seconds


def _keeps(objects: Indices, judged: Landmarked) -> bool:
    n = len(judged)
    worth_keeping = judged.objects is None and n > affordable(judged, _SECONDS_A_ROW)
    return worth_keeping and len(objects) * n <= _MOST_CELLS


def _measured(
    objects: Indices, judged: Landmarked, heartbeat: Heartbeat
) -> Iterator[tuple[slice, NDArray[np.number]]]:
    for part in measured_strips(judged, len(judged), len(objects)):
        heartbeat()
        yield part, judged.source.block(objects, judged.numbers(part))


def _whole_rows(
    objects: list[int], data: Landmarked, heartbeat: Heartbeat
) -> list[NDArray[np.number]]:
    with _TURN:
        kept = _KEPT.setdefault(data.source, {})
        rows = {index: kept[index] for index in objects if index in kept}
    if missing := [index for index in objects if index not in rows]:
        strips = [strip for _, strip in _measured(np.array(missing), data, heartbeat)]
        rows.update(zip(missing, map(np.concatenate, zip(*strips, strict=True)), strict=True))
    with _TURN:
        for index, row in rows.items():
            kept.pop(index, None)
            kept[index] = row
        for index in list(kept)[: -(_MOST_CELLS // len(data))]:
            del kept[index]
    return [rows[index] for index in objects]
