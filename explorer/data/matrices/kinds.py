"""Telling distances, similarities and kernels apart by the diagonal, and converting them."""

import re
from typing import Literal

import numpy as np

from explorer.core.arrays import Floats, reported_blocks
from explorer.core.progress import Progress
from explorer.data.matrices.symmetry import Square
from explorer.data.matrices.written import Kind

Fit = Literal["distance", "similarity", "kernel"]

ROUNDING = 1e-5
"""Relative to a typical value, differences this small are taken for rounding."""
ANI_RANGE = (70, 100)
"""The percent identities that FastANI reports."""
ANI_REACH = 0.2
"""FastANI and skani leave out pairs that differ by much more than this share."""

_DISTANCE_WORD = re.compile(r"dist|dissim|diverg|differ|resistance|\bsnps?\b|\b1(00)? ?[-−–]", re.I)
_SIMILARITY_WORD = re.compile(
    r"similar|identity|correlation|(?<![a-z])(sim|(fast|sk)?ani|aai|p?ident)(?![a-z])", re.I
)


def kind_named_in(title: str) -> Kind | None:
    """What a title says that the values are."""
    if _DISTANCE_WORD.search(title):
        return "distance"
    return "similarity" if _SIMILARITY_WORD.search(title) else None


def fitting_kind(
    values: Square, diagonal: Floats, high: float, noise: float, progress: Progress
) -> Fit | None:
    """The kind that a diagonal shows; `high` is the largest value off it."""
    given = diagonal[~np.isnan(diagonal)]
    if np.all(np.abs(given) <= noise):
        return "distance"
    if given.min() < 0:
        return None
    slack = ROUNDING * given.max()
    if np.ptp(given) <= slack:
        return "similarity" if high <= given.max() + slack else None
    if len(given) < len(diagonal):
        return None
    for rows in reported_blocks(values.shape, progress, "Checking the matrix"):
        if np.any(values[rows] > (diagonal[rows, None] / 2 + diagonal / 2) * (1 + ROUNDING)):
            return None
    return "kernel"


def full_similarity(high: float) -> float:
    """The similarity of an object to itself, where no diagonal states it."""
    return next(top for top in (1.0, 100.0, high) if high <= top)


def subtract_from(values: Floats, top: float, progress: Progress) -> None:
    """`d = top - s`, in place."""
    for rows in reported_blocks(values.shape, progress, "Converting similarities"):
        values[rows] = np.maximum(top - values[rows].astype(np.float64), 0)


def kernel_to_distances(values: Floats, diagonal: Floats, progress: Progress) -> None:
    """`d = sqrt(s_ii + s_jj - 2 s_ij)`, in place."""
    for rows in reported_blocks(values.shape, progress, "Converting similarities"):
        half_squared = diagonal[rows, None] / 2 + diagonal / 2 - values[rows]
        values[rows] = np.sqrt(2) * np.sqrt(np.maximum(half_squared, 0))
