"""Objects of any kind as rows of one table, for measures that compare value by value."""

import numpy as np

from explorer.data.items import UnfitObject, is_table, lengths
from explorer.data.measures.images import same_size
from explorer.data.objects import Objects
from explorer.data.spectra import binned


def tabulated(objects: Objects, known: Objects) -> Objects:
    if is_table(objects):
        return objects
    if objects.kind == "spectra":
        return binned(objects, known)
    if objects.kind == "images":
        return Objects("features", same_size(objects, known).reshape(len(objects.items), -1))
    sizes, usual = lengths(objects), int(np.bincount(lengths(known)).argmax())
    for index in np.flatnonzero(sizes != usual)[:1]:
        fitting = "dynamic time warping" if objects.kind == "series" else "edit distance"
        raise UnfitObject(
            int(index),
            f"has the length {sizes[index]:,} and others have {usual:,}, but this measure compares "
            f"position by position. Choose {fitting}, which allows any lengths.",
        )
    if objects.kind == "series":
        return Objects("features", np.array([item.ravel() for item in objects.items], np.float64))
    letters = "".join(objects.items).encode("utf-32-le", "surrogatepass")
    return Objects("features", np.frombuffer(letters, np.uint32).reshape(len(sizes), usual))
