"""Classical multidimensional scaling, which ecologists call principal coordinates (PCoA)."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from explorer.core.arrays import Floats, Indices
from explorer.core.checks import as_dissimilarities
from explorer.core.errors import InputError
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.building import in_memory
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, silent, within
from explorer.learning.maps.factor_axes import factor_axes
from explorer.learning.maps.projection import Projection
from explorer.learning.maps.spectrum import (
    Axes,
    Spectrum,
    decompose,
    estimate_spectrum,
    gram_of,
    leading_axes,
)

_PCOA_AXES = 10
# Each pass over a large matrix counts. This leaves the eigenvalues right to about four digits.
_LARGE_TOLERANCE = 1e-2


def classical_mds(D: ArrayLike | Dissimilarities, n_components: int = 2) -> Floats:
    """Coordinates, (n, n_components), in the unit of the dissimilarities `D` (not squared).

    Axes beyond the last positive eigenvalue are zero.

    >>> classical_mds([[0, 1, 5], [1, 0, 4], [5, 4, 0]], n_components=1).round(6).tolist()
    [[-2.0], [-1.0], [3.0]]
    """
    if not isinstance(n_components, Integral) or n_components < 1:
        raise InputError(f"n_components is {n_components!r}. Give a whole number of 1 or more.")
    dissimilarities = as_dissimilarities(D)
    scale = dissimilarities.typical_value
    return principal_coordinates(dissimilarities, n_components, scale) * scale


def principal_coordinates(
    dissimilarities: Dissimilarities, n_components: int, scale: float, progress: Progress = silent
) -> Floats:
    """The classical map of the dissimilarities divided by `scale`."""
    if (
        dissimilarities.is_factored(Geometry("squared", scale))
        and len(dissimilarities) > limits.EXACT_EIGENVALUES.most
    ):
        return _coordinates(
            *_from_factor(dissimilarities, scale, n_components, progress), n_components
        )
    gram = gram_of(dissimilarities, scale, within(progress, 0.0, 0.3))
    if len(gram) <= max(limits.EXACT_EIGENVALUES.most // 4, 20 * n_components):
        axes, _ = decompose(dissimilarities, scale, n_components)
    else:
        axes = leading_axes(gram, n_components, within(progress, 0.3, 1.0))
    return _coordinates(axes, gram.row_means, n_components)


def pcoa(dissimilarities: Dissimilarities, progress: Progress = silent) -> Projection:
    """Up to ten axes with positive eigenvalues, and their shares."""
    scale, sample = dissimilarities.typical_value, None
    if dissimilarities.fits(limits.FULL_MAP):
        matrix = in_memory(dissimilarities, within(progress, 0, 0))
        axes, spectrum, row_means = _in_full(matrix, scale, _PCOA_AXES, progress)
    else:
        axes, row_means = _large_axes(dissimilarities, scale, within(progress, 0, 0.7))
        some = dissimilarities.sample(limits.NEGATIVE_EIGENVALUES, seed=2)
        sample, share = len(some), _negative_share(dissimilarities, some, within(progress, 0.7, 1))
        # A factor misses the many small eigenvalues, but not the trace: positive less negative.
        positive = max(row_means.sum() / 2 * (1 - share) / (1 - 2 * share), axes.values.sum())
        spectrum = Spectrum(positive, positive * share / (1 - share), True)
    shares = np.zeros(max(2, len(axes.values)))
    shares[: len(axes.values)] = axes.values / spectrum.positive
    coordinates = _coordinates(axes, row_means, len(shares))
    coordinates *= scale
    negative_share = float(spectrum.negative_share)
    return Projection("pcoa", coordinates, shares, negative_share, spectrum.estimated, None, sample)


def _in_full(
    dissimilarities: Dissimilarities, scale: float, k: int, progress: Progress
) -> tuple[Axes, Spectrum, Floats]:
    gram = gram_of(dissimilarities, scale, within(progress, 0.0, 0.1))
    if len(gram) <= limits.EXACT_EIGENVALUES.most:
        return *decompose(dissimilarities, scale, k), gram.row_means
    axes = leading_axes(gram, k, within(progress, 0.1, 0.5))
    return axes, estimate_spectrum(gram, axes, within(progress, 0.5, 1.0)), gram.row_means


def _large_axes(
    dissimilarities: Dissimilarities, scale: float, progress: Progress
) -> tuple[Axes, Floats]:
    if dissimilarities.is_stored:
        gram = gram_of(dissimilarities, scale, within(progress, 0, 0.1))
        axes = leading_axes(gram, _PCOA_AXES, within(progress, 0.1, 1), _LARGE_TOLERANCE)
        return axes, gram.row_means
    return _from_factor(dissimilarities, scale, _PCOA_AXES, progress)


def _from_factor(
    dissimilarities: Dissimilarities, scale: float, k: int, progress: Progress
) -> tuple[Axes, Floats]:
    squares = dissimilarities.squares(progress)
    axes, row_means = factor_axes(squares, len(dissimilarities), k, progress)
    unit = (squares.scale / scale) ** 2
    return Axes(axes.values * unit, axes.vectors), row_means * unit


def _negative_share(dissimilarities: Dissimilarities, some: Indices, progress: Progress) -> float:
    matrix = in_memory(dissimilarities, within(progress, 0, 0.3), some)
    scale = matrix.typical_value
    return _in_full(matrix, scale, _PCOA_AXES, within(progress, 0.3, 1))[1].negative_share


def _coordinates(axes: Axes, row_means: Floats, width: int) -> Floats:
    coordinates = np.zeros((len(row_means), width))
    for column, (value, vector) in enumerate(zip(axes.values, axes.vectors, strict=True)):
        coordinates[:, column] = vector * _sign(vector, row_means) * np.sqrt(value)
    return coordinates


def _sign(axis: Floats, row_means: Floats) -> float:
    """Point the longer tail to the right or, if the tails are alike, the more remote objects."""
    for weights in (axis**2, row_means, row_means**2):
        lean = axis @ weights
        if abs(lean) > 1e-4 * (np.abs(axis) @ weights):
            return float(np.sign(lean))
    # Nothing but the row order tells the ends of a mirror-symmetric set apart.
    return float(np.sign(axis[np.abs(axis) > 0.47 * np.abs(axis).max()][0]))
