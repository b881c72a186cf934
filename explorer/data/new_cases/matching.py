"""From a block of values to each new case's dissimilarities to the needed objects, by name."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, spaced
from explorer.core.errors import InputError
from explorer.core.wording import counted, figure, listed, quoted
from explorer.data.matrices.written import ROUNDING, Kind
from explorer.data.new_cases.arrival import UNKNOWN, Arrival, Block, Holds, Known, choice_between
from explorer.data.notes import Fact, Note, find_fact

_SAMPLE = 100
# FastANI and correlations overshoot the full similarity by rounding.
_SLACK = 1e-3
# Two objects within r of a third are within 2r of each other, or 4r if the values are squares.
_LOOSEST_TRIANGLE = 4.5
# Relative to the known values: rarefying anew changes them a little, another measure a lot.
_SLIGHT, _GROSS = 0.01, 0.25


@dataclass(frozen=True)
class Conversion:
    """`d = top - s`, or that of a kernel, or none."""

    top: float | None = None
    kernel: bool = False

    def apply(self, values: Floats, own_down: Floats, own_across: Floats) -> Floats:
        """`own_down` and `own_across` are the objects' values against themselves."""
        if self.kernel:
            return np.sqrt(np.maximum(own_down[:, None] + own_across - 2 * values, 0))
        if self.top is None:
            return values
        if (highest := np.nanmax(values, initial=-np.inf)) > self.top + _SLACK * abs(self.top):
            raise InputError(
                f"The study's similarities reach {self.top:g} at most, but the new ones "
                f"{figure(float(highest))}. Give them in the same unit."
            )
        return np.maximum(self.top - values, 0)

    @property
    def notes(self) -> list[str]:
        formula = "sqrt(s_ii + s_jj - 2 s_ij)" if self.kernel else f"{self.top or 0:g} - s"
        note = (
            f"The values were read as similarities and converted like the study's: d = {formula}."
        )
        return [note] * (self.kernel or self.top is not None)


def conversion_for(known: Known, holds: Holds | None, said: Kind | None, own: Floats) -> Conversion:
    """`said` is the format's word, and `own` the objects' values against themselves.

    Where nothing tells, the values are of the kind that the study's file held.
    """
    was_similar = known.data.kind != "distance"
    given = own[~np.isnan(own)]
    if holds:
        similar = holds == "similarities"
    elif len(given) > 1 and (was_similar or not said) and (given.all() or not given.any()):
        similar = bool(given.all()) and (was_similar or bool(np.ptp(given) == 0))
    else:
        similar = said == "similarity" if said else was_similar
    if not similar:
        return Conversion()
    if not was_similar:
        raise InputError(
            "The new values are similarities, but the study was made from dissimilarities. Give "
            "dissimilarities of the same measure."
        )
    if subtracted := find_fact(known.data.notes, "subtracted"):
        return Conversion(subtracted.values[0])
    if np.isnan(own).any():
        raise InputError(
            "The study was made from a kernel or scores, whose conversion needs each object's "
            "score against itself. Give a square matrix of the known and the new objects together."
        )
    return Conversion(kernel=True)


def require_same_scale(
    rows: Floats, known: Known, conversion: Conversion, holds: Holds | None
) -> None:
    """Values that are too large need no test: such cases are flagged as unlike anything."""
    objects = spaced(known.sample, _SAMPLE)
    among = known.data.dissimilarities.block(objects, objects)[np.triu_indices(len(objects), 1)]
    if not among.any():
        return
    usual, new = float(np.median(among)), float(np.median(rows))
    if conversion.top is not None and holds is None:
        unconverted = conversion.top - new
        if 2 * abs(unconverted - usual) < abs(new - usual):
            raise choice_between(
                f"The study was made from similarities around {figure(conversion.top - usual)}, "
                f"but the new values are around {figure(unconverted)}. What do they mean?",
                "similarities",
                "dissimilarities",
            )
    if _LOOSEST_TRIANGLE * new < np.quantile(among, 0.1):
        raise InputError(
            f"The new dissimilarities are around {figure(new)}, but the known objects are about "
            f"{figure(usual)} apart, so no case can be that near to them all. Give dissimilarities "
            "of the same measure, in the same unit."
        )


def matched(block: Block, known: Known, holds: Holds | None) -> Arrival:
    down, across = known.find(block.rows), known.find(block.columns)
    shares = [float(np.isin(known.needed, side).mean()) for side in (down, across)]
    joint = min(shares) > 0.5 or _on_both_sides(block, known)
    named = np.setdiff1d(np.concatenate([known.needed, down, across]), UNKNOWN)
    needed = np.searchsorted(named, known.needed)
    if joint:
        sides = ((block.rows, down), (block.columns, across))
        strangers = (n for side, at in sides for n, i in zip(side, at, strict=True) if i == UNKNOWN)
        names, unknown = list(dict.fromkeys(strangers)), []
        if not names:
            raise InputError(
                "Every object in the table is one of the study's own, so there is no new case. "
                "Give the new cases names that the study does not have."
            )
        both = [
            _cells(block.values, _places(names, block.rows), _places(named, across)),
            _cells(block.values.T, _places(names, block.columns), _places(named, down)),
        ]
        with warnings.catch_warnings(action="ignore"):
            values = np.nanmean(both, axis=0)
        present = np.union1d(down, across)
    else:
        swap = shares[0] > shares[1]
        names, others = (list(side) for side in (block.rows, block.columns)[:: -1 if swap else 1])
        present = down if swap else across
        unknown = [name for name, index in zip(others, present, strict=True) if index == UNKNOWN]
        whole = block.values.T if swap else block.values
        values = _cells(whole, np.arange(len(names)), _places(named, present))
    if not block.absent_is_distant or not max(shares):
        _require_present(known, present, unknown)

    own_named = _own_values(block, [known.data.names[at] for at in named])
    own = np.concatenate([_own_values(block, names), own_named[needed]])
    conversion = conversion_for(known, holds, block.kind, own)
    notes = [*block.notes, *conversion.notes]
    given = conversion.apply(values, own[: len(names)], own_named)
    rows = given[:, needed]
    if block.absent_is_distant and (gaps := np.isnan(rows)).any():
        rows[gaps] = _most_distant(known, rows)
        note = (
            f"The list leaves out pairs that are too distant, here {gaps.sum():,}. They were given "
            "the largest dissimilarity."
        )
        notes.append(Note(note, Fact("most-distant", int(gaps.sum()))))
    rows = _checked(rows, names, [known.data.names[at] for at in known.needed])
    compared = (
        _compared(block, down, across, known, conversion, own[len(names) :]) if joint else None
    )
    if compared is None:
        require_same_scale(rows, known, conversion, holds)
    if unknown:
        notes.append(
            f"The study has no {'object' if len(unknown) == 1 else 'objects'} {listed(unknown)}, "
            "so those values were not used."
        )
    labels, columns = None, {}
    if (places := _places(names, block.rows)).min() >= 0:
        labels = known.spelled([block.labels[at] for at in places]) if block.labels else None
        columns = {key: tuple(cells[at] for at in places) for key, cells in block.metadata.items()}
    among = _among(block, names, known, conversion, own[: len(names)]) if known.joining else None
    notes += compared or ()
    given = np.where(np.isfinite(given) & (given >= -_noise(rows)), np.maximum(given, 0), np.nan)
    return Arrival(
        tuple(names), None, rows, labels, tuple(notes), columns, among, given=(named, given)
    )


def _among(
    block: Block, names: Sequence[str], known: Known, conversion: Conversion, own: Floats
) -> Floats:
    values = _cells(block.values, _places(names, block.rows), _places(names, block.columns))
    with warnings.catch_warnings(action="ignore"):
        values = conversion.apply(np.nanmean([values, values.T], axis=0), own, own)
    np.fill_diagonal(values, 0)
    if block.absent_is_distant:
        values[np.isnan(values)] = _most_distant(known, values)
    return _checked(values, names, names)


def _on_both_sides(block: Block, known: Known) -> bool:
    """Whether rows and columns are not one the known and the other the new objects."""
    shared = set(block.rows).intersection(block.columns)
    is_triangle = len(shared) >= max(2, len(block.rows) - 1, len(block.columns) - 1)
    return is_triangle or bool(np.any(known.find(sorted(shared)) == UNKNOWN))


def _noise(rows: Floats) -> float:
    """How far below zero rounding may leave a value."""
    return float(ROUNDING * np.max(np.abs(rows), initial=0, where=np.isfinite(rows)))


def _checked(rows: Floats, names: Sequence[str], others: Sequence[str]) -> Floats:
    """Complete, finite and not negative, or a refusal that names the first pair."""
    for bad, fault, remedy in (
        (np.isnan(rows), "has no value", "An empty cell is not 0. Fill it in, or remove the case"),
        (np.isinf(rows), "is infinite", "Replace it with a number"),
        (rows < -_noise(rows), "is negative", "Dissimilarities are 0 or more. Correct it"),
    ):
        if bad.any():
            case, column = divmod(int(bad.argmax()), rows.shape[1])
            more = f", as with {counted(int(bad.sum()) - 1, 'other pair')}" * (int(bad.sum()) > 1)
            raise InputError(
                f"The dissimilarity of {quoted(names[case])} to "
                f"{quoted(others[column])} {fault}{more}. {remedy}."
            )
    return np.maximum(rows, 0)


def _places(wanted: Sequence[object] | Indices, among: Sequence[object] | Indices) -> Indices:
    place = {key: at for at, key in enumerate(np.asarray(among, object).tolist())}
    return np.array([place.get(key, -1) for key in np.asarray(wanted, object).tolist()], np.intp)


def _cells(values: Floats, rows: Indices, columns: Indices) -> Floats:
    """NaN where a place is -1."""
    cells = values[np.ix_(rows, columns)].astype(np.float64)
    cells[rows < 0] = cells[:, columns < 0] = np.nan
    return cells


def _own_values(block: Block, names: Sequence[str]) -> Floats:
    """Each object's value against itself, or NaN."""
    down, across = _places(names, block.rows), _places(names, block.columns)
    return np.where((down < 0) | (across < 0), np.nan, block.values[down, across])


def _require_present(known: Known, present: Indices, unknown: Sequence[str]) -> None:
    absent = [known.data.names[at] for at in np.setdiff1d(known.needed, present)]
    if absent:
        instead = f" It has {listed(unknown, 4)}, which the study does not." if unknown else ""
        raise InputError(
            f"The model needs the dissimilarities to {counted(len(known.needed), 'object')}, and "
            f"the table lacks {len(absent):,} of them: {listed(absent)}.{instead} Add them, under "
            "the names that they have in the study."
        )


def _most_distant(known: Known, rows: Floats) -> float:
    return float(np.nanmax(rows, initial=known.largest))


def _compared(
    block: Block, down: Indices, across: Indices, known: Known, conversion: Conversion, own: Floats
) -> list[str] | None:
    """Notes on the file's values among known objects; None if it has none to vouch for it."""
    objects = known.sample
    places = np.searchsorted(known.needed, objects)
    theirs = _cells(block.values, _places(objects, down), _places(objects, across))
    theirs = conversion.apply(theirs, own[places], own[places])
    np.fill_diagonal(theirs, np.nan)
    ours = known.data.dissimilarities.block(objects, objects).astype(np.float64)
    given = np.isfinite(theirs)
    if not ours[given].any():
        return None
    gaps = np.abs(np.where(given, theirs - ours, 0))
    share = gaps.sum() / ours[given].sum()
    row, column = divmod(int(gaps.argmax()), len(objects))
    example = (
        f"{quoted(known.data.names[objects[row]])} to {quoted(known.data.names[objects[column]])} "
        f"is {figure(theirs[row, column])} here and {figure(ours[row, column])} in the study"
    )
    if share > _GROSS:
        raise InputError(
            f"The table's values among the study's own objects are not the study's: {example}. "
            "Compute it with the same measure and unit, and give no new case a known name."
        )
    note = f"The values among the study's own objects differ by {share:.0%} on average: {example}."
    return [note] * bool(share > _SLIGHT)
