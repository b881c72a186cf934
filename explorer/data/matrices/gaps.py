"""The three remedies for pairs that have no value."""

from collections.abc import Sequence

import numpy as np

from explorer.core.arrays import Floats, Indices, reported_blocks, row_blocks
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, listed, quoted
from explorer.data.choices import ChoiceNeeded
from explorer.data.notes import Fact, Note

REMEDIES = ("drop", "shortest-path", "most-distant")


def without_gaps(
    values: Floats, names: Sequence[str], remedy: str | None, at_least: float, progress: Progress
) -> tuple[Floats, Indices, str]:
    """The complete matrix, the objects that remain in it, and a note on what was done."""
    n = len(values)
    gaps, largest = np.empty(n, np.intp), at_least
    for rows in row_blocks(n, n):
        progress(Step(0, "Looking at the gaps"))
        gaps[rows] = np.isnan(values[rows]).sum(axis=1)
        largest = max(largest, float(np.nanmax(values[rows])))
    pairs = int(gaps.sum()) // 2
    count = counted(pairs, "pair")
    culprits = _covering_objects(values, gaps, progress)
    kept = np.setdiff1d(np.arange(n), culprits)
    dropped = f"{counted(len(culprits), 'object')}: {listed([names[at] for at in culprits])}"
    choices = {
        "drop": f"Leave out {dropped}",
        "shortest-path": "Fill each gap with the shortest path through other objects",
        "most-distant": f"Treat these pairs as most distant, at {largest:.6g}",
    }
    if len(kept) < 2:
        del choices["drop"]

    if remedy == "drop" and remedy in choices:
        note = f"To be rid of {count} without a value, left out {dropped}."
        fact = Fact("drop", pairs, (len(culprits),))
        return _among(values, kept, progress), kept, Note(note, fact)
    if remedy == "most-distant":
        for rows in reported_blocks((n, n), progress, "Filling the gaps"):
            np.copyto(values[rows], largest, where=np.isnan(values[rows]))
        note = f"Gave the largest dissimilarity, {largest:.6g}, to {count} without a value."
        return values, np.arange(n), Note(note, Fact("most-distant", pairs, (largest,)))
    if remedy == "shortest-path":
        unreachable = _fill_by_paths(values, culprits, progress)
        if unreachable is None:
            note = f"Filled in {count} without a value by the shortest path through other objects."
            return values, np.arange(n), Note(note, Fact("shortest-path", pairs))
        del choices["shortest-path"]
        first, second = unreachable
        cause = "No chain of known values leads from {} to {}."
    else:
        first = int(np.flatnonzero(gaps)[0])
        second = int(np.isnan(values[first]).argmax())
        cause = f"The matrix has no value for {count}, starting with {{}} and {{}}."
    cause = cause.format(quoted(names[first]), quoted(names[second]))
    raise ChoiceNeeded("missing", f"{cause} What should be done about missing values?", choices)


def _covering_objects(values: Floats, gaps: Indices, progress: Progress) -> Indices:
    """Few objects that between them are part of every gap: a greedy vertex cover."""
    left, taken = gaps.copy(), np.zeros(len(values), bool)
    while left.any():
        progress(Step(0, "Looking at the gaps"))
        # For an object with a single gap, taking its partner is never worse than taking it.
        single = np.flatnonzero(left == 1)
        chosen = (np.isnan(values[single[0]]) & ~taken).argmax() if len(single) else left.argmax()
        taken[chosen], left[chosen] = True, 0
        left -= np.isnan(values[chosen]) & ~taken
    for chosen in np.flatnonzero(taken):
        taken[chosen] = np.any(np.isnan(values[chosen]) & ~taken)
    return np.flatnonzero(taken)


def _among(values: Floats, kept: Indices, progress: Progress) -> Floats:
    """In place: each row moves to where only rows that are done with have been."""
    smaller = values.reshape(-1)[: len(kept) ** 2].reshape(len(kept), len(kept))
    for rows in reported_blocks((len(kept), len(values)), progress, "Leaving out objects"):
        smaller[rows] = values[kept[rows]].take(kept, axis=1)
    return smaller


def _fill_by_paths(values: Floats, sources: Indices, progress: Progress) -> tuple[int, int] | None:
    """Bellman-Ford from each source, a block of rows at a time. Returns a pair with no path."""
    for done, source in enumerate(sources):
        targets = np.isnan(values[source])
        reach = np.where(targets, np.inf, values[source])
        improved = ~targets
        # No object that is farther away than every target can shorten a path to one.
        while (improved := improved & (reach < reach[targets].max(initial=0))).any():
            stops = np.flatnonzero(improved)
            stops = stops[np.argsort(reach[stops])]
            for part in row_blocks(len(stops), len(values)):
                progress(Step(done / len(sources), "Filling the gaps"))
                through = stops[part]
                if reach[through[0]] >= reach[targets].max():
                    break
                improved[through] = False
                shortest = np.fmin.reduce(values[through] + reach[through, None])
                improved |= shortest < reach
                np.fmin(reach, shortest, out=reach)
        if np.isinf(reach).any():
            return int(source), int(reach.argmax())
        values[source, targets] = values[targets, source] = reach[targets]
    return None
