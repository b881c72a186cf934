"""The one place where a matrix from any file is checked, and repaired with a note."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from explorer.core.arrays import Floats, Mask, reported_blocks, row_blocks
from explorer.core.checks import is_clean
from explorer.core.errors import InputError
from explorer.core.matrix.mapped import MappedFile, file_of, is_large
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.memory import new_square
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import counted, listed, quoted
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset
from explorer.data.matrices.square_features import refuse_square_features
from explorer.data.matrices.symmetry import (
    TRIANGLES,
    Square,
    Survey,
    as_floats,
    copied,
    lone_triangle,
    mirror,
    require_one_quantity,
    symmetrised,
    without_gaps,
)
from explorer.data.matrices.written import (
    ROUNDING,
    Fit,
    Kind,
    Naming,
    WrittenMatrix,
    fitting_kind,
    full_similarity,
    kernel_to_distances,
    kind_named_in,
    naming_of,
    subtract_from,
)
from explorer.data.notes import Fact, Note, find_fact

_SLIGHT_ASYMMETRY = 1e-3
_GROSS_ASYMMETRY = 0.05
_FEWEST_TO_SHOW_A_KERNEL = 8
VALUE_KINDS = {
    "distance": "Distances: larger means more different",
    "similarity": "Similarities: larger means more alike",
}


class Pair(NamedTuple):
    """Two objects' names, and their value in the unit of the file."""

    first: str
    second: str
    value: float


@np.errstate(over="ignore", invalid="ignore")
def repaired(
    written: WrittenMatrix,
    title: str,
    kind: Kind | None,
    missing: str | None,
    progress: Progress,
    triangle: str | None = None,
    top: float | None = None,
) -> Dataset:
    """Make a matrix symmetric, complete and non-negative with a zero diagonal, or refuse it.

    `kind`, `missing`, `triangle` and `top` are the user's answers, as in `load`.
    """
    _check_answers(triangle, top)
    kind = kind or (None if top is None else "similarity")
    if not (kind or written.kind or triangle):
        refuse_square_features(written)
    naming = naming_of(written)
    names, notes = naming.names, [*written.notes, *naming.notes]
    unnamed = written.row_names is None and written.column_names is None
    values, file = written.values, file_of(written.values)
    stated = kind or written.kind
    could_be_ready = is_large(values.size) and stated != "similarity" and not naming.column_order
    if could_be_ready and is_clean(values, within(progress, 0, 0.3)):
        if file:
            _take_checksum(file, within(progress, 0.3, 1))
        return Dataset(
            title,
            names,
            DenseMatrix(values),
            metadata=written.columns,
            notes=tuple(notes),
            unnamed_rows=len(names) if unnamed else 0,
        )
    if file:
        values = _copy_to_repair(values, stated, within(progress, 0, 0))
    if naming.column_order:
        _reorder_columns(values, naming.column_order, within(progress, 0, 0))
    if triangle in ("lower", "upper"):
        mirror(values, triangle, within(progress, 0, 0))
        note = f"The {triangle} triangle was used, and the other half ignored."
        notes.append(Note(note, Fact("triangle", name=triangle)))
    _refuse_infinity(values, written, names, within(progress, 0, 0.1))
    if not (triangle or naming.mismatch):
        require_one_quantity(values)

    diagonal = values.diagonal().astype(np.float64)
    np.fill_diagonal(values, 0)
    values, survey = symmetrised(values, within(progress, 0.1, 0.6))
    values = values if values.flags.c_contiguous else values.T
    typical = _typical_size(values)
    notes += _symmetry_notes(survey, naming, typical)
    if survey.high == 0 == survey.low and survey.has_gaps:
        raise InputError("The matrix has no values but zeros and gaps. Check how it was saved.")

    noise = ROUNDING * typical
    fit = fitting_kind(values, diagonal, survey.high, noise, within(progress, 0.6, 0.6))
    bare_text = unnamed and written.lines and not written.columns
    if bare_text and survey.triangle and _is_no_diagonal(fit, len(values)):
        values = _with_diagonal_inserted(values, diagonal, survey, written.room)
        note = "The triangle has no diagonal, so there is one more object than there are rows."
        grown = replace(written, values=values, lines=None, room=None, notes=(*written.notes, note))
        return repaired(grown, title, kind, missing, within(progress, 0.6, 1), top=top)

    if fit == "distance" and not stated and kind_named_in(title) == "similarity":
        _ask_without_diagonal(values, diagonal, names, title)
    kind = kind or written.kind or _kind_from(fit, diagonal, written, names, noise)
    if kind == "similarity":
        values = as_floats(values, within(progress, 0.6, 0.6))
        if top is None and fit != "kernel":
            has_own = fit == "similarity"
            top = float(np.nanmax(diagonal)) if has_own else full_similarity(survey.high)
        notes.append(_convert(values, diagonal, top, survey.high, within(progress, 0.6, 0.7)))
    else:
        notes += _diagonal_notes(diagonal, fit)
        if survey.low < 0:
            notes.append(_clip_negatives(values, names, noise))
        if survey.lowest[0] < -noise:
            raise _negative(*survey.lowest, names)

    columns = written.columns
    if survey.has_gaps:
        remedy = missing or (None if written.two_sets else written.missing)
        filling = within(progress, 0.7, 1)
        values, kept, note = without_gaps(
            as_floats(values, progress), names, remedy, written.absent_beyond, filling
        )
        notes.append(note)
        columns = {key: tuple(cells[at] for at in kept) for key, cells in columns.items()}
        names = tuple(names[at] for at in kept)
    return Dataset(
        title,
        names,
        DenseMatrix(values),
        metadata=columns,
        notes=tuple(notes),
        kind=kind,
        unnamed_rows=len(naming.names) if unnamed else 0,
    )


def top_of(dataset: Dataset) -> float | None:
    """What the similarities were subtracted from; None if the file held none."""
    fact = find_fact(dataset.notes, "subtracted")
    return fact.values[0] if fact else None


def lacks_diagonal(dataset: Dataset) -> bool:
    """Whether the values were taken as distances although no diagonal says that they are."""
    return find_fact(dataset.notes, "no diagonal") is not None


def extreme_pairs(dataset: Dataset, progress: Progress = silent) -> tuple[Pair, Pair]:
    """The closest and the farthest pair, by which a user can tell distances from similarities."""
    everyone = np.arange(len(dataset))

    def rows_of(rows: slice) -> Square:
        progress(Step(rows.start / len(everyone), "Finding the closest pair"))
        return dataset.dissimilarities.block(everyone[rows], everyone)

    closest, farthest = _extremes(rows_of, dataset.names)
    if (top := top_of(dataset)) is not None:
        closest, farthest = (pair._replace(value=top - pair.value) for pair in (closest, farthest))
    return closest, farthest


def _extremes(rows_of: Callable[[slice], Square], names: Sequence[str]) -> tuple[Pair, Pair]:
    """The pairs with the lowest and the highest value off the diagonal."""
    found = []
    for rows in row_blocks(len(names), len(names)):
        block = rows_of(rows).astype(np.float64)
        np.fill_diagonal(block[:, rows], np.nan)
        if not np.isnan(block).all():
            for cell in (np.nanargmin(block), np.nanargmax(block)):
                row, column = divmod(int(cell), len(names))
                value = float(block[row, column])
                found.append(Pair(names[rows.start + row], names[column], value))
    return min(found, key=lambda pair: pair.value), max(found, key=lambda pair: pair.value)


def _check_answers(triangle: str | None, top: float | None) -> None:
    if triangle is not None and triangle not in TRIANGLES:
        raise InputError(
            f"triangle cannot be {quoted(str(triangle))}. Use one of {listed(TRIANGLES)}."
        )
    if top is not None and not (isinstance(top, Real) and np.isfinite(top)):
        raise InputError(f"top cannot be {top!r}. Give the highest similarity that is possible.")


def _take_checksum(file: MappedFile, progress: Progress) -> None:
    """Checksum a mapped file now, while it is known to be what was checked."""
    done = 0

    def watch(piece: memoryview) -> None:
        nonlocal done
        done += len(piece)
        progress(Step(done / len(file), "Taking the file's checksum"))

    file.checksum(watch)


def _copy_to_repair(mapped: Square, stated: Kind | None, progress: Progress) -> Square:
    """The one copy, in the type that the repairs will need."""
    whole = mapped.dtype.kind != "f" and stated != "similarity" and lone_triangle(mapped, progress)
    # A few cells will do: reading the whole diagonal would make the whole file resident.
    if whole and not mapped.diagonal()[:8].any():
        return copied(mapped, mapped.dtype, progress)
    return copied(mapped, np.promote_types(mapped.dtype, np.float32), progress)


def _reorder_columns(values: Square, order: Sequence[int], progress: Progress) -> None:
    columns = np.array(order)
    for rows in reported_blocks(values.shape, progress, "Matching columns to rows"):
        values[rows] = values[rows].take(columns, axis=1)


def _first_cell(values: Square, test: Callable[[Square], Mask]) -> tuple[int, int] | None:
    for rows in row_blocks(*values.shape):
        if (found := test(values[rows])).any():
            row, column = divmod(int(found.argmax()), len(values))
            return rows.start + row, column
    return None


def _pair(names: Sequence[str], cell: tuple[int, int]) -> str:
    return f"{quoted(names[cell[0]])} and {quoted(names[cell[1]])}"


def _refuse_infinity(
    values: Square, written: WrittenMatrix, names: Sequence[str], progress: Progress
) -> None:
    def is_infinite(block: Square) -> Mask:
        progress(Step(0, "Checking the matrix"))
        return np.isinf(block)

    if values.dtype.kind == "f" and (cell := _first_cell(values, is_infinite)):
        raise InputError(
            f"The value for {_pair(names, cell)} ({written.place(cell[0])}) is infinite. Replace "
            "it with a number, or with NA to have the pair treated as missing or most distant."
        )


def _typical_size(values: Square) -> float:
    """A median, so that one huge stand-in value does not make all others look like rounding."""
    sizes = np.abs(values[:: max(1, len(values) // 16)], dtype=np.float64)
    sizes = sizes[sizes > 0]
    return float(np.median(sizes)) if sizes.size else 0.0


def _symmetry_notes(survey: Survey, naming: Naming, typical: float) -> list[str]:
    if naming.mismatch and survey.difference > _GROSS_ASYMMETRY * typical:
        raise InputError(
            f"The table is not a matrix of dissimilarities: {naming.mismatch}, and its two halves "
            "differ. Rows and columns must be the same objects, under the same names."
        )
    notes = []
    if survey.triangle:
        notes.append(f"Only the {survey.triangle} triangle had values; it was mirrored.")
    if survey.one_sided:
        note = (
            f"For {counted(survey.one_sided, 'pair')} only one direction had a value, "
            "which was used for both."
        )
        notes.append(Note(note, Fact("one-sided", survey.one_sided)))
    averaged = Fact("averaged", values=(survey.difference,))
    if survey.difference > _SLIGHT_ASYMMETRY * typical:
        pair = _pair(naming.names, survey.pair)
        note = (
            "The matrix is not symmetric, so the two directions of each pair were averaged. The "
            f"largest difference is {survey.difference:.3g}, for {pair}."
        )
        notes.append(Note(note, averaged))
    elif survey.difference:
        note = (
            f"The two halves differed by rounding ({survey.difference:.2g} at most) "
            "and were averaged."
        )
        notes.append(Note(note, averaged))
    return notes


def _is_no_diagonal(fit: Fit | None, n: int) -> bool:
    """Say whether the diagonal is really a triangle's edge.

    A small triangle of distances often passes the test for a kernel by chance.
    """
    return fit is None or (fit == "kernel" and n < _FEWEST_TO_SHOW_A_KERNEL)


def _with_diagonal_inserted(
    values: Square, edge: Floats, survey: Survey, room: Square | None
) -> Square:
    """Insert a diagonal, from the last row up so that none is overwritten before it has moved."""
    np.fill_diagonal(values, edge)
    grown = new_square(len(values) + 1, values.dtype) if room is None else room
    lower = survey.triangle == "lower"
    grown[-1] = 0
    for row in reversed(range(len(values))):
        cells = values[row].copy()
        grown[row] = 0
        if lower:
            grown[row + 1, : row + 1] = cells[: row + 1]
        else:
            grown[row, row + 1 :] = cells[row:]
    return grown


def _kind_from(
    fit: Fit | None,
    diagonal: Floats,
    written: WrittenMatrix,
    names: Sequence[str],
    noise: float,
) -> Kind:
    if fit is not None:
        return "distance" if fit == "distance" else "similarity"
    row = int(np.argmax(np.abs(diagonal) > noise))
    raise ChoiceNeeded(
        "kind",
        f"The diagonal has {diagonal[row]:.6g} for {quoted(names[row])} ({written.place(row)}), "
        "but distances have 0 there, and similarities their largest value. Correct the diagonal, "
        "or have it ignored: what do the other values mean?",
        VALUE_KINDS,
    )


def _ask_without_diagonal(
    values: Square, diagonal: Floats, names: Sequence[str], title: str
) -> None:
    """A file's name is no proof, but enough of a doubt where no diagonal tells the kind."""
    if not np.isnan(diagonal).all():
        return
    lowest, highest = _extremes(values.__getitem__, names)
    raise ChoiceNeeded(
        "kind",
        f"The name {quoted(title)} speaks of similarities, and the matrix has no diagonal to tell "
        "by. What do its values mean?",
        {
            kind: f"{text}. The closest pair is then {quoted(pair.first)} and {quoted(pair.second)}"
            for (kind, text), pair in zip(VALUE_KINDS.items(), (lowest, highest), strict=True)
        },
    )


def _convert(
    values: Floats, diagonal: Floats, top: float | None, high: float, progress: Progress
) -> str:
    """Turn similarities into distances. Without a `top` they are a kernel."""
    if top is None:
        kernel_to_distances(values, diagonal, progress)
        note = (
            "The values are a kernel or scores, with a varying diagonal. They were converted to "
            "distances as d = sqrt(s_ii + s_jj - 2 s_ij)."
        )
        fact = Fact("kernel")
    else:
        if high - top > ROUNDING * abs(high):
            raise InputError(
                f"The similarities reach {high:g}, which is above the top of their scale, {top:g}. "
                f"Set the top to {high:g} or more."
            )
        subtract_from(values, top, progress)
        note = f"The values are similarities. They were converted to distances as d = {top:g} - s."
        fact = Fact("subtracted", values=(float(top),))
    np.fill_diagonal(values, 0)
    return Note(note, fact)


def _diagonal_notes(diagonal: Floats, fit: Fit | None) -> list[str]:
    if fit != "distance":
        note = "The values were taken as distances, so the diagonal was set to zero."
        return [Note(note, Fact("diagonal"))]
    if np.isnan(diagonal).all():
        note = "There is no diagonal to tell by, so the values were taken as distances."
        return [Note(note, Fact("no diagonal"))]
    if np.any(diagonal != 0):
        return ["Gaps or rounding errors on the diagonal were set to zero."]
    return []


def _negative(value: float, cell: tuple[int, int], names: Sequence[str]) -> InputError:
    return InputError(
        f"The dissimilarity of {_pair(names, cell)} is negative ({value:.6g}). Replace negative "
        "values with 0, or with NA if they mean that the value is unknown. Similarities need "
        "their largest value on the diagonal."
    )


def _clip_negatives(values: Square, names: Sequence[str], noise: float) -> str:
    if cell := _first_cell(values, lambda block: block < -noise):
        raise _negative(float(values[cell]), cell, names)
    for rows in row_blocks(*values.shape):
        np.maximum(values[rows], 0, out=values[rows])
    return Note("Values below zero by no more than rounding were set to zero.", Fact("clipped"))
