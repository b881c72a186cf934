"""Objects of any kind as rows of one table, for measures that compare value by value."""

import numpy as np

from explorer.core.arrays import Floats
from explorer.data.measures.images import same_size
from explorer.data.objects import Objects
from explorer.data.objects.items import UnfitObject, is_table, lengths
from explorer.data.objects.spectra import binned


def tabulated(objects: Objects, known: Objects) -> Objects:
    if is_table(objects):
        return objects
    if objects.kind == "spectra":
        return binned(objects, known)
    if objects.kind == "images":
        return Objects("features", same_size(objects, known).reshape(len(objects.items), -1))
    if objects.kind == "series":
        steps = common_length(known)
        return Objects("features", np.array([_stretched(item, steps) for item in objects.items]))
    sizes, usual = lengths(objects), int(np.bincount(lengths(known)).argmax())
    for index in np.flatnonzero(sizes != usual)[:1]:
        raise UnfitObject(
            int(index),
            f"has the length {sizes[index]:,} and others have {usual:,}, but this measure compares "
            "position by position. Choose edit distance, which allows any lengths.",
        )
    letters = "".join(objects.items).encode("utf-32-le", "surrogatepass")
    return Objects("features", np.frombuffer(letters, np.uint32).reshape(len(sizes), usual))


def common_length(series: Objects) -> int:
    return int(np.ceil(np.median(lengths(series))))


def _stretched(series: Floats, steps: int) -> Floats:
    """All channels in one row, read off at evenly spaced times from the first to the last."""
    if len(series) != steps:
        times, own = np.linspace(0, len(series) - 1, steps), np.arange(len(series))
        series = np.column_stack([np.interp(times, own, channel) for channel in series.T])
    return series.astype(np.float64).ravel()
