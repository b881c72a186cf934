"""Eigenvalues and leading eigenvectors of the double-centred squared dissimilarities."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.geometry import Geometry
from explorer.core.matrix.blocks import Rows
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat, Progress, Step, silent, within

# An eigenvalue this small beside the largest one is float32 rounding.
ROUNDING = 3e-7

_BAND_CELLS, _MAX_BANDS = 1 << 23, 48
_TOLERANCE = 1e-4
_MAX_PASSES = 300
_PROBES = 16
_NEGATIVE_PASSES = 6
_QUADRATURE_NODES = 20
_MEASURING = "Measuring how much the axes show"


@dataclass(frozen=True)
class Spectrum:
    """The sums of the positive eigenvalues and of the sizes of the negative ones."""

    positive: float
    negative: float
    estimated: bool

    @property
    def negative_share(self) -> float:
        """The negative part of both sums: 0 for Euclidean distances, and always under a half."""
        return self.negative / (self.positive + self.negative) if self.negative else 0.0


@dataclass(frozen=True, eq=False)
class Gram:
    """`B = -J S J / 2`, with `S = (D / scale)**2` and `J` the centring, known by its products."""

    bands: list[tuple[Indices, Rows]]
    row_means: Floats

    def __len__(self) -> int:
        return len(self.row_means)

    def times(self, vectors: Floats, heartbeat: Heartbeat = lambda: None) -> Floats:
        """Compute `vectors @ B`, (p, n)."""
        return -0.5 * _centred(_products(_centred(vectors), self.bands, heartbeat))


@dataclass(frozen=True, eq=False)
class Axes:
    """Positive eigenvalues (k,), largest first, and their unit eigenvectors (k, n)."""

    values: Floats
    vectors: Floats


def gram_of(dissimilarities: Dissimilarities, scale: float, progress: Progress = silent) -> Gram:
    """Set up `B` in a few bands of rows, so that Cancel need not wait for a whole large matrix."""
    n = len(dissimilarities)
    bands: list[tuple[Indices, Rows]] = []
    for objects in np.array_split(np.arange(n), np.clip(n * n // _BAND_CELLS, 1, _MAX_BANDS)):
        progress(Step(float(objects[0] / n), "Preparing the map"))
        bands.append((objects, dissimilarities.rows(objects, Geometry("squared", scale))))
    sums = _products(np.ones((1, n)), bands, lambda: progress(Step(1, "Preparing the map")))
    return Gram(bands, sums[0] / n)


def double_centred(squares: Floats) -> Floats:
    """Compute `B = -J S J / 2` for a small matrix `S`, (m, m)."""
    return -0.5 * _centred(_centred(squares).T)


def decompose(dissimilarities: Dissimilarities, scale: float, k: int) -> tuple[Axes, Spectrum]:
    """Find up to k leading axes and the spectrum, by a full decomposition in float64."""
    squares = (dissimilarities.block(slice(None)).astype(np.float64) / scale) ** 2
    values, vectors = np.linalg.eigh(double_centred(squares))
    values, vectors = _without_rounding(values[::-1]), vectors.T[::-1]
    spectrum = Spectrum(float(values[values > 0].sum()), -float(values[values < 0].sum()), False)
    return _positive_axes(values[:k], vectors[:k]), spectrum


def leading_axes(
    gram: Gram, k: int, progress: Progress = silent, tolerance: float = _TOLERANCE
) -> Axes:
    """Find up to k axes with the largest positive eigenvalues."""
    vectors, done = _random_vectors(gram, min(k, len(gram) - 1), seed=0), 0

    def report() -> None:
        progress(Step(done / (done + 5), "Finding the main axes"))

    for _ in range(2):
        for estimate in islice(_lanczos(gram, vectors, 1, tolerance, report), _MAX_PASSES):
            done += 1
            report()
            values, vectors, _errors = estimate
        # The rounding of a huge axis, such as an outlier's, blurs small ones until they are
        # multiplied on their own.
        if not ((values > 0) & (values < 1e-3 * values[0])).any():
            break
    return _positive_axes(values, vectors)


def estimate_spectrum(gram: Gram, leading: Axes, progress: Progress = silent) -> Spectrum:
    """Estimate the spectrum of a large matrix, in a fixed number of passes over it.

    Only the negative sum is estimated: the trace, which is exact, then gives the positive one.
    The extreme eigenvalues would make the estimate noisy, so they are taken out first.
    """
    lowest = _lanczos(gram, _random_vectors(gram, _PROBES, seed=0), -1)
    for done, (values, vectors, errors) in enumerate(islice(lowest, _NEGATIVE_PASSES)):
        progress(Step(0.3 * done / _NEGATIVE_PASSES, _MEASURING))
        found = (values < 0) & (errors < -0.2 * values)
        extremes, negative = vectors[found], -values[found].sum()
    known = np.vstack([leading.vectors, _new_directions(extremes, leading.vectors)])
    nodes, weights = _quadrature(gram, known, within(progress, 0.3, 1.0))
    negative -= (nodes * weights)[nodes < -ROUNDING * leading.values.max(initial=0)].sum()
    positive = max(gram.row_means.sum() / 2 + negative, leading.values.sum())
    return Spectrum(float(positive), float(negative), True)


def _lanczos(
    gram: Gram,
    start: Floats,
    end: int,
    tolerance: float = _TOLERANCE,
    heartbeat: Heartbeat = lambda: None,
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Ever better values, vectors and residuals of the k highest (`end` 1) or lowest (-1) axes.

    Restarted block Lanczos, one pass over the matrix a step; it ends when all have converged.
    A block of k start vectors finds repeated eigenvalues, such as a ring's, which one misses.
    """
    basis = images = np.empty((0, len(gram)))
    fresh, k = start, len(start)
    while len(fresh := _new_directions(fresh, basis)):
        basis, images = np.vstack([basis, fresh]), np.vstack([images, gram.times(fresh, heartbeat)])
        values, rotation = np.linalg.eigh(basis @ images.T)
        values, rotation = _without_rounding(values[::-end]), rotation.T[::-end]
        residuals = rotation[:k] @ images
        residuals -= (residuals @ basis.T) @ basis
        errors = np.linalg.norm(residuals, axis=1)
        noise = ROUNDING * np.abs(values).max()
        errors[errors <= np.where(values[:k], tolerance * np.abs(values[:k]), noise)] = 0
        yield values[:k], rotation[:k] @ basis, errors
        fresh = residuals[errors > 0]
        if len(basis) > 8 * k + 40:
            kept = rotation[: 3 * k + 10]
            basis, images = kept @ basis, kept @ images


def _quadrature(gram: Gram, known: Floats, progress: Progress) -> tuple[Floats, Floats]:
    """Nodes, and how many eigenvalues each stands for, of the spectrum beside the known vectors.

    Stochastic Lanczos quadrature (Ubaru, Chen and Saad, 2017).
    """

    def deflated(vectors: Floats) -> Floats:
        return _centred(vectors - (vectors @ known.T) @ known)

    current = _unit(deflated(_random_vectors(gram, _PROBES, seed=1)))
    previous = np.zeros_like(current)
    tridiagonal = np.zeros((_PROBES, _QUADRATURE_NODES + 1, _QUADRATURE_NODES + 1))
    for node in range(_QUADRATURE_NODES):
        progress(Step(node / _QUADRATURE_NODES, _MEASURING))
        image = deflated(gram.times(current) - tridiagonal[:, node, node - 1, None] * previous)
        tridiagonal[:, node, node] = np.vecdot(image, current)
        image -= tridiagonal[:, node, node, None] * current
        tridiagonal[:, node + 1, node] = np.linalg.norm(image, axis=1)
        previous, current = current, _unit(image)
    # A rule's error depends on where its nodes fall beside zero, so several sizes are averaged.
    sizes = range(_QUADRATURE_NODES // 2, _QUADRATURE_NODES + 1)
    rules = [np.linalg.eigh(tridiagonal[:, :size, :size]) for size in sizes]
    nodes = np.hstack([values for values, _ in rules])
    weights = np.hstack([vectors[:, 0] ** 2 for _, vectors in rules])
    return nodes, weights * (len(gram) - 1 - len(known)) / weights.sum()


def _random_vectors(gram: Gram, count: int, seed: int) -> Floats:
    """Draw vectors along the objects' remoteness, so that they follow a reordering of the rows."""
    vectors = np.empty((count, len(gram)))
    vectors[:, np.argsort(gram.row_means)] = np.random.default_rng(seed).normal(size=vectors.shape)
    return vectors


def _products(vectors: Floats, bands: list[tuple[Indices, Rows]], heartbeat: Heartbeat) -> Floats:
    products = np.zeros(vectors.shape)
    for objects, rows in bands:
        heartbeat()
        products += vectors.take(objects, axis=1).astype(np.float32) @ rows
    return products


def _centred(vectors: Floats) -> Floats:
    return vectors - vectors.mean(axis=1, keepdims=True)


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def _new_directions(vectors: Floats, basis: Floats) -> Floats:
    """Orthonormal rows for what `vectors` add to the basis. A second round removes rounding."""
    for _ in range(2):
        vectors = _unit(_centred(vectors))
        directions, sizes = np.linalg.qr((vectors - (vectors @ basis.T) @ basis).T)
        vectors = directions.T[np.abs(sizes.diagonal()) > 1e-6]
    return vectors


def _without_rounding(values: Floats) -> Floats:
    return np.where(np.abs(values) > ROUNDING * np.abs(values).max(), values, 0.0)


def _positive_axes(values: Floats, vectors: Floats) -> Axes:
    return Axes(values[values > 0], vectors[values > 0])
