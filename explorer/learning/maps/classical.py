"""Classical multidimensional scaling, which ecologists call principal coordinates (PCoA)."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.checks import as_dissimilarities
from explorer.core.errors import InputError
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.blocks import Squares
from explorer.core.matrix.building import in_memory
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within
from explorer.learning.maps.projection import Projection
from explorer.learning.maps.spectrum import (
    ROUNDING,
    Axes,
    Spectrum,
    decompose,
    estimate_spectrum,
    gram_of,
    leading_axes,
)

_STRIP_CELLS = 1 << 19
_AXES_TEXT = "Finding the main axes"
_PCOA_AXES = 10
# Each pass over a large matrix counts. This leaves the eigenvalues right to about four digits.
_LARGE_TOLERANCE = 1e-2
_NUDGE = 1e-4
_START_TEXT = "Preparing the map"


def classical_mds(D: ArrayLike | Dissimilarities, n_components: int = 2) -> Floats:
    """Map objects by classical multidimensional scaling (principal coordinates).

    Parameters
    ----------
    D : array-like of shape (n_objects, n_objects)
        The dissimilarities, not squared.
    n_components : int, default=2
        The number of axes.

    Returns
    -------
    ndarray of shape (n_objects, n_components)
        Coordinates in the unit of `D`. Axes beyond the last positive eigenvalue are zero.

    Raises
    ------
    InputError
        If `D` is no matrix of dissimilarities, or `n_components` no whole number from 1.

    Examples
    --------
    >>> classical_mds([[0, 1, 5], [1, 0, 4], [5, 4, 0]], n_components=1).round(6).tolist()
    [[-2.0], [-1.0], [3.0]]
    """
    if not isinstance(n_components, Integral) or n_components < 1:
        raise InputError(f"n_components is {n_components!r}. Give a whole number of 1 or more.")
    dissimilarities = as_dissimilarities(D)
    scale = dissimilarities.typical_value
    return _principal_coordinates(dissimilarities, n_components, scale) * scale


def pcoa(dissimilarities: Dissimilarities, progress: Progress = silent) -> Projection:
    """Map the objects on up to ten axes with positive eigenvalues, and give their shares."""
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


def _factor_axes(squares: Squares, n: int, k: int, progress: Progress) -> tuple[Axes, Floats]:
    """Find up to k leading axes from a factor, and the row means of the squares.

    With both factors centred, `B = -L R' / 2` is symmetric, so its axes lie in the span of `R`.
    They are those of `Q' B Q` for an orthonormal basis `Q` of that span.
    """
    # Both are centred roughly first, which keeps the sums small, and exactly afterwards.
    some = np.arange(0, n, max(1, n // 1000))
    left_shift, right_shift = squares.left(some).mean(axis=0), squares.right(some).mean(axis=0)
    rank, dtype = len(right_shift), right_shift.dtype
    strips = [np.arange(part.start, part.stop) for part in row_blocks(n, rank, _STRIP_CELLS)]
    own, cross, means = np.zeros((rank, rank)), np.zeros((rank, rank)), np.zeros((2, rank))
    for objects in strips:
        progress(Step(0.8 * int(objects[0]) / n, _AXES_TEXT))
        left, right = squares.left(objects) - left_shift, squares.right(objects) - right_shift
        own += right.T @ right
        cross += right.T @ left
        means += np.array([left.sum(axis=0), right.sum(axis=0)]) / n
    own -= n * np.outer(means[1], means[1])
    cross -= n * np.outer(means[1], means[0])
    values, mixes = _small_problem(own, cross, float(np.finfo(dtype).eps), k)
    centre = (right_shift + means[1]).astype(dtype)
    vectors, row_means = np.empty((len(values), n)), np.empty(n)
    for objects in strips:
        progress(Step(0.8 + 0.2 * int(objects[0]) / n, _AXES_TEXT))
        vectors[:, objects] = ((squares.right(objects) - centre) @ mixes.astype(dtype)).T
        row_means[objects] = squares.left(objects) @ centre
    return Axes(values, vectors), row_means


def _small_problem(own: Floats, cross: Floats, eps: float, k: int) -> tuple[Floats, Floats]:
    """Find the eigenvalues, and the mixes of R's columns that are axes, from `R' R` and `R' L`."""
    lengths = np.sqrt(own.diagonal().clip(0))
    lengths = np.where(lengths > 0, lengths, 1)
    sizes, directions = np.linalg.eigh(own / np.outer(lengths, lengths))
    kept = sizes > 30 * eps * sizes.max(initial=0)
    to_basis = directions[:, kept] / np.sqrt(sizes[kept]) / lengths[:, None]
    from_basis = directions[:, kept] * np.sqrt(sizes[kept]) * lengths[:, None]
    # `eigh` reads the lower triangle, in which no rounding is divided by a small size.
    values, rotation = np.linalg.eigh(-0.5 * to_basis.T @ cross @ from_basis)
    chosen = np.flatnonzero(values > ROUNDING * np.abs(values).max(initial=0))[::-1][:k]
    return values[chosen], to_basis @ rotation[:, chosen]


def _principal_coordinates(
    dissimilarities: Dissimilarities, n_components: int, scale: float, progress: Progress = silent
) -> Floats:
    """Compute the classical map of the dissimilarities divided by `scale`."""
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
    axes, row_means = _factor_axes(squares, len(dissimilarities), k, progress)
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


@dataclass(frozen=True, eq=False)
class Start:
    """The objects in canonical order, with their classical map (n, 2) in units of `unit`.

    An optimiser magnifies rounding, so the same map needs the same sums in the same order.
    `places` holds each original object's position in that order.
    """

    dissimilarities: Dissimilarities
    unit: Geometry
    places: Indices
    layout: Floats

    def restore(self, layout: Floats) -> Floats:
        """Turn a layout into coordinates: centred, float64 and in the caller's order."""
        coordinates = layout[self.places].astype(np.float64)
        return coordinates - layout.mean(axis=0, dtype=np.float64)


def classical_start(dissimilarities: Dissimilarities, progress: Progress) -> Start:
    """Prepare an iterative map. Its first layout is all zero only if the dissimilarities are."""
    n = len(dissimilarities)
    largest = 0.0
    for part in row_blocks(n, n):
        progress(Step(0.1 * part.start / n, _START_TEXT))
        largest = max(largest, float(dissimilarities.block(part).max()))
    unit = Geometry("given", largest or 1.0)
    order = _canonical_order(dissimilarities, unit, within(progress, 0.1, 0.4))
    ordered = dissimilarities.subset(order)
    layout = _principal_coordinates(ordered, 2, unit.scale, within(progress, 0.4, 1.0))
    layout += _NUDGE * layout.std() * _nudges(ordered, unit)
    return Start(ordered, unit, np.argsort(order), layout.astype(np.float32))


def distinct_objects(
    dissimilarities: Dissimilarities, progress: Progress
) -> tuple[Indices, Indices]:
    """Return one object of each set with identical rows, and every object's set."""
    n = len(dissimilarities)
    unit = Geometry("given", dissimilarities.typical_value)
    factors = np.random.default_rng(0).integers(2**64, size=n, dtype=np.uint64)
    hashes = np.empty(n, np.uint64)
    for part in row_blocks(n, n):
        progress(Step(part.start / n, _START_TEXT))
        hashes[part] = _bits(dissimilarities, part, unit) @ factors
    _, first, sets = np.unique(hashes, return_index=True, return_inverse=True)
    distinct = np.sort(first)
    return distinct, np.searchsorted(distinct, first[sets])


def _canonical_order(
    dissimilarities: Dissimilarities, unit: Geometry, progress: Progress
) -> Indices:
    """Sort by a sum over each row, and ties by a sum that weighs each column by its own sum.

    The floats' bits are added as integers, which is exact in any order.
    """
    n = len(dissimilarities)
    sums, weighted = np.empty(n, np.uint64), np.zeros(n, np.uint64)
    for part in row_blocks(n, n):
        progress(Step(part.start / n, _START_TEXT))
        bits = _bits(dissimilarities, part, unit)
        sums[part] = bits.sum(axis=1)
        # By symmetry, these rows are also every object's columns.
        weighted += np.einsum("i,ij->j", sums[part] * (sums[part] >> 7 | 1), bits)
    return np.lexsort((weighted, sums))


def _bits(dissimilarities: Dissimilarities, rows: slice, unit: Geometry) -> Indices:
    # `abs` turns -0.0 into 0.0.
    return np.abs(unit.apply(dissimilarities.block(rows))).view(np.uint32).astype(np.uint64)


def _nudges(dissimilarities: Dissimilarities, unit: Geometry) -> Floats:
    """Shifts (n, 2) that part different objects on one spot, but not identical ones."""
    n = len(dissimilarities)
    rng = np.random.default_rng(0)
    some = rng.permutation(n)[:64]
    waves = rng.normal(scale=100, size=(len(some), 2))
    return np.sin(unit.apply(dissimilarities.block(some)).T @ waves)
