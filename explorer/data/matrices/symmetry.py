"""Making one value for each pair: merging the halves, and filling gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from explorer.core.arrays import Floats, Indices, reported_blocks, row_blocks, upper_tiles
from explorer.core.matrix.mapped import by_rows, read_in_blocks
from explorer.core.memory import require_room_to_repair
from explorer.core.progress import Progress, Step, silent
from explorer.core.wording import counted, listed, quoted
from explorer.data.choices import ChoiceNeeded
from explorer.data.notes import Fact, Note

Square = NDArray[np.number]
Triangle = Literal["lower", "upper"]
_TILE = 192
REMEDIES = ("drop", "shortest-path", "most-distant")
TRIANGLES = ("lower", "upper", "average")
_SAMPLE = 200
# Differences between a pair's two values, relative to their mean, that no direction explains.
_OTHER_SCALE, _BEYOND_NOISE = 0.5, 0.2
_RELATED = 0.5


@dataclass
class Survey:
    """What the pass over all pairs found. `low` and `high` leave out the diagonal."""

    triangle: Triangle | None = None
    low: float = np.inf
    high: float = -np.inf
    has_gaps: bool = False
    one_sided: int = 0
    """How many pairs had a value in only one direction."""
    difference: float = 0
    pair: tuple[int, int] = (0, 0)
    """The largest difference between two directions, and where it is."""
    lowest: tuple[float, tuple[int, int]] = (0, (0, 0))
    """The most negative value that averaging may have hidden, and its pair."""


def as_floats(values: Square, progress: Progress) -> Floats:
    """The array itself, or a copy that can hold fractions and negative differences."""
    if values.dtype.kind == "f":
        return values  # type: ignore[return-value]
    return copied(values, np.promote_types(values.dtype, np.float32), progress)  # type: ignore[return-value]


def copied(values: Square, dtype: DTypeLike, progress: Progress) -> Square:
    """Copy an array. If it is mapped, its pages are let go as the copy fills."""
    require_room_to_repair(len(values), dtype)
    source = by_rows(values)
    copy = np.empty(values.shape, dtype)
    for rows in read_in_blocks(source):
        progress(Step(0, "Checking the matrix"))
        copy[rows] = source[rows]
    return copy if source is values else copy.T


def symmetrised(values: Square, progress: Progress) -> tuple[Square, Survey]:
    """Mirror a lone triangle, copy a lone direction, and average two directions.

    The diagonal must be zero. Whole numbers keep their type unless they have to be averaged.
    """
    survey = Survey(triangle=lone_triangle(values, progress))
    for rows, columns in _tiles(len(values), progress):
        upper, lower = values[rows, columns], values[columns, rows].T
        if np.array_equal(upper, lower):
            merged = upper
        else:
            if survey.triangle:
                merged = lower if survey.triangle == "lower" else upper
                if rows == columns:
                    merged = np.triu(merged) + np.triu(merged).T
            elif values.dtype.kind != "f":
                return symmetrised(as_floats(values, progress), progress)
            else:
                merged = _averaged(upper, lower, (rows.start, columns.start), survey)
            upper[:] = lower[:] = merged
            survey.has_gaps |= bool(np.isnan(merged).any())
        survey.low = float(np.fmin(survey.low, np.fmin.reduce(merged, axis=None)))
        survey.high = float(np.fmax(survey.high, np.fmax.reduce(merged, axis=None)))
    return values, survey


def lone_triangle(values: Square, progress: Progress = silent) -> Triangle | None:
    """The half that has values, if the other holds only gaps or zeros."""
    laid_out, right, left = by_rows(values), False, False
    for rows in read_in_blocks(laid_out):
        progress(Step(0, "Checking the matrix"))
        filled = np.abs(laid_out[rows]) > 0
        right = right or bool(np.triu(filled, rows.start + 1).any())
        left = left or bool(np.tril(filled, rows.start - 1).any())
        if right and left:
            break
    return None if right == left else "upper" if right == (laid_out is values) else "lower"


def require_one_quantity(values: Square) -> None:
    """Ask for a triangle if the halves hold different quantities, as Fst and its p-values do.

    The two directions of one quantity are of about one size, and rise and fall together.
    """
    step = 1 + len(values) // _SAMPLE
    sample = values[::step, ::step].astype(np.float64)
    above = np.triu_indices(len(sample), 1)
    upper, lower = sample[above], sample.T[above]
    both = np.isfinite(upper + lower) & ((upper != 0) | (lower != 0))
    upper, lower = upper[both], lower[both]
    if len(upper) < 3 or not upper.any() or not lower.any():
        return
    gap = np.median(2 * np.abs(upper - lower) / (np.abs(upper) + np.abs(lower)))
    if gap <= _BEYOND_NOISE or (gap <= _OTHER_SCALE and np.corrcoef(upper, lower)[0, 1] > _RELATED):
        return
    raise ChoiceNeeded(
        "triangle",
        "The two halves of the matrix seem to hold different quantities, such as distances and "
        "their p-values. Which triangle should be used?",
        {
            "lower": f"Below the diagonal: values from {lower.min():.3g} to {lower.max():.3g}",
            "upper": f"Above the diagonal: values from {upper.min():.3g} to {upper.max():.3g}",
            "average": "The average of the two, if they are two directions of one quantity",
        },
    )


def mirror(values: Square, triangle: str, progress: Progress) -> None:
    """Overwrite the other half with the "lower" or the "upper" triangle."""
    source = values if triangle == "upper" else values.T
    for rows, columns in _tiles(len(values), progress):
        tile = source[rows, columns]
        if rows == columns:
            tile = np.triu(tile) + np.triu(tile, 1).T
        source[columns, rows] = tile.T


def _tiles(n: int, progress: Progress) -> Iterator[tuple[slice, slice]]:
    for rows, columns in upper_tiles(n, _TILE):
        if (columns.start - rows.start) % (32 * _TILE) == 0:
            progress(Step(1 - (1 - rows.start / n) ** 2, "Checking the matrix"))
        yield rows, columns


def _averaged(upper: Square, lower: Square, corner: tuple[int, int], survey: Survey) -> Square:
    upper_absent, lower_absent = np.isnan(upper), np.isnan(lower)
    survey.one_sided += int(np.sum(upper_absent != lower_absent)) // (1 + (corner[0] == corner[1]))
    upper, lower = np.where(upper_absent, lower, upper), np.where(lower_absent, upper, lower)
    difference, pair = _largest(np.abs(upper - lower), corner)
    if difference > survey.difference:
        survey.difference, survey.pair = difference, pair
    depth, pair = _largest(-np.minimum(upper, lower), corner)
    survey.lowest = min(survey.lowest, (-depth, pair))
    return upper / 2 + lower / 2


def _largest(tile: Square, corner: tuple[int, int]) -> tuple[float, tuple[int, int]]:
    known = np.fmax(tile, 0)
    row, column = divmod(int(known.argmax()), tile.shape[1])
    return float(known[row, column]), (corner[0] + row, corner[1] + column)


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
    """Shrink to some objects in place: each row moves to where only finished rows have been."""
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
