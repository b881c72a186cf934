"""Converting new values as the known matrix was converted, or refusing to."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, spaced
from explorer.core.errors import InputError
from explorer.core.wording import figure
from explorer.data.matrices.written import Kind
from explorer.data.new_cases.arrival import Holds, choice_between
from explorer.data.new_cases.known import Known
from explorer.data.notes import find_fact

_SAMPLE = 100
# FastANI and correlations overshoot the full similarity by rounding.
_SLACK = 1e-3
# Two objects within r of a third are within 2r of each other, or 4r if the values are squares.
_LOOSEST_TRIANGLE = 4.5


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
    objects = spaced(known.needed, _SAMPLE)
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
