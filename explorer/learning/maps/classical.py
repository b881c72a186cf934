"""Classical multidimensional scaling, which ecologists call principal coordinates (PCoA)."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from explorer.core.arrays import Floats
from explorer.core.checks import as_dissimilarities
from explorer.core.dissimilarities import Dissimilarities, typical_value
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent, within
from explorer.learning.maps.projection import Projection
from explorer.learning.maps.spectrum import (
    MAX_EXACT,
    Axes,
    Gram,
    decompose,
    estimate_spectrum,
    gram_of,
    leading_axes,
)

_PCOA_AXES = 10


def classical_mds(D: ArrayLike | Dissimilarities, n_components: int = 2) -> Floats:
    """Coordinates, (n, n_components), in the unit of the dissimilarities `D` (not squared).

    Axes beyond the last positive eigenvalue are zero.

    >>> classical_mds([[0, 1, 5], [1, 0, 4], [5, 4, 0]], n_components=1).round(6).tolist()
    [[-2.0], [-1.0], [3.0]]
    """
    if not isinstance(n_components, Integral) or n_components < 1:
        raise InputError(f"n_components is {n_components!r}. Give a whole number of 1 or more.")
    dissimilarities = as_dissimilarities(D)
    scale = typical_value(dissimilarities)
    return principal_coordinates(dissimilarities, n_components, scale) * scale


def principal_coordinates(
    dissimilarities: Dissimilarities, n_components: int, scale: float, progress: Progress = silent
) -> Floats:
    """The classical map of the dissimilarities divided by `scale`."""
    gram = gram_of(dissimilarities, scale, within(progress, 0.0, 0.3))
    if len(gram) <= max(MAX_EXACT // 4, 20 * n_components):
        axes, _ = decompose(dissimilarities, scale, n_components)
    else:
        axes = leading_axes(gram, n_components, within(progress, 0.3, 1.0))
    return _coordinates(axes, gram, n_components)


def pcoa(dissimilarities: Dissimilarities, progress: Progress = silent) -> Projection:
    """Up to ten axes with positive eigenvalues, and their shares."""
    scale = typical_value(dissimilarities)
    gram = gram_of(dissimilarities, scale, within(progress, 0.0, 0.1))
    if len(gram) <= MAX_EXACT:
        axes, spectrum = decompose(dissimilarities, scale, _PCOA_AXES)
    else:
        axes = leading_axes(gram, _PCOA_AXES, within(progress, 0.1, 0.5))
        spectrum = estimate_spectrum(gram, axes, within(progress, 0.5, 1.0))
    shares = np.zeros(max(2, len(axes.values)))
    shares[: len(axes.values)] = axes.values / spectrum.positive
    coordinates = _coordinates(axes, gram, len(shares)) * scale
    return Projection("pcoa", coordinates, shares, spectrum.negative_share, spectrum.estimated)


def _coordinates(axes: Axes, gram: Gram, width: int) -> Floats:
    coordinates = np.zeros((len(gram), width))
    for column, (value, vector) in enumerate(zip(axes.values, axes.vectors, strict=True)):
        coordinates[:, column] = vector * _sign(vector, gram) * np.sqrt(value)
    return coordinates


def _sign(axis: Floats, gram: Gram) -> float:
    """Point the longer tail to the right or, if the tails are alike, the more remote objects."""
    for weights in (axis**2, gram.row_means, gram.row_means**2):
        lean = axis @ weights
        if abs(lean) > 1e-4 * (np.abs(axis) @ weights):
            return float(np.sign(lean))
    # Nothing but the row order tells the ends of a mirror-symmetric set apart.
    return float(np.sign(axis[np.abs(axis) > 0.47 * np.abs(axis).max()][0]))
