"""Eigenvalues and leading eigenvectors of the double-centred squared dissimilarities."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.dissimilarities import Dissimilarities, Rows
from explorer.core.geometry import Geometry
from explorer.core.progress import Progress, Step, silent

# An eigenvalue this small beside the largest one is float32 rounding.
ROUNDING = 3e-7
# Up to this many objects, a full decomposition takes about as long as an estimate.
MAX_EXACT = 800

_TOLERANCE = 1e-4
_MAX_PASSES = 300
_PROBES = 8
_QUADRATURE_NODES = 24


@dataclass(frozen=True)
class Spectrum:
    """The sums of the positive eigenvalues and of the sizes of the negative ones."""

    positive: float
    negative: float
    estimated: bool

    @property
    def negative_share(self) -> float:
        """0 for Euclidean distances, and always under one half."""
        return self.negative / (self.positive + self.negative) if self.negative else 0.0


@dataclass(frozen=True, eq=False)
class Gram:
    """`B = -J S J / 2`, with `S = (D / scale)**2` and `J` the centring, known by its products."""

    squares: Rows
    row_means: Floats

    def __len__(self) -> int:
        return len(self.row_means)

    def times(self, vectors: Floats) -> Floats:
        """`vectors @ B`, (p, n)."""
        products = _centred(vectors).astype(np.float32) @ self.squares
        return -0.5 * _centred(products.astype(np.float64))


@dataclass(frozen=True, eq=False)
class Axes:
    """Positive eigenvalues (k,), largest first, and their unit eigenvectors (k, n)."""

    values: Floats
    vectors: Floats


def gram_of(dissimilarities: Dissimilarities, scale: float) -> Gram:
    n = len(dissimilarities)
    squares = dissimilarities.rows(np.arange(n), Geometry("squared", scale))
    row_sums = np.ones((1, n), np.float32) @ squares
    return Gram(squares, row_sums[0].astype(np.float64) / n)


def decompose(dissimilarities: Dissimilarities, scale: float, k: int) -> tuple[Axes, Spectrum]:
    """Up to k leading axes and the spectrum, from a full decomposition in float64."""
    squares = (dissimilarities.block(slice(None)).astype(np.float64) / scale) ** 2
    values, vectors = np.linalg.eigh(-0.5 * _centred(_centred(squares).T))
    values, vectors = _without_rounding(values[::-1]), vectors.T[::-1]
    spectrum = Spectrum(float(values[values > 0].sum()), -float(values[values < 0].sum()), False)
    return _positive_axes(values[:k], vectors[:k]), spectrum


def leading_axes(gram: Gram, k: int, progress: Progress = silent) -> Axes:
    """Up to k axes with the largest positive eigenvalues, by restarted block Lanczos.

    A block of k vectors finds repeated eigenvalues, such as a ring's, which one vector misses.
    """
    basis = images = np.empty((0, len(gram)))
    fresh = _centred(np.random.default_rng(0).standard_normal((min(k, len(gram) - 1), len(gram))))
    for done in range(_MAX_PASSES):
        progress(Step(done / (done + 5), "Finding the main axes"))
        fresh = _new_directions(fresh, basis)
        basis, images = np.vstack([basis, fresh]), np.vstack([images, gram.times(fresh)])
        values, rotation = np.linalg.eigh(basis @ images.T)
        values, rotation = _without_rounding(values[::-1]), rotation.T[::-1]
        vectors = rotation[:k] @ basis
        residuals = rotation[:k] @ images - values[:k, None] * vectors
        allowed = _TOLERANCE * np.abs(values[:k]) + 3 * ROUNDING * np.abs(values).max()
        fresh = residuals[np.linalg.norm(residuals, axis=1) > allowed]
        if not len(fresh):
            break
        if len(basis) > 8 * k + 40:
            kept = rotation[: 3 * k + 10]
            basis, images = kept @ basis, kept @ images
    return _positive_axes(values[:k], vectors)


def estimate_spectrum(gram: Gram, leading: Axes, progress: Progress = silent) -> Spectrum:
    """The spectrum by stochastic Lanczos quadrature, with the leading axes taken out.

    Only the negative sum is estimated: the trace, which is exact, then gives the positive one.
    """
    n = len(gram)
    probes = np.empty((_PROBES, n))
    # Dealing the signs along the objects' remoteness makes the estimate ignore the row order.
    probes[:, np.argsort(gram.row_means)] = np.random.default_rng(0).choice([-1, 1], probes.shape)

    def deflated(vectors: Floats) -> Floats:
        return _centred(vectors - (vectors @ leading.vectors.T) @ leading.vectors)

    current, previous = _unit(deflated(probes)), np.zeros_like(probes)
    tridiagonal = np.zeros((_PROBES, _QUADRATURE_NODES + 1, _QUADRATURE_NODES + 1))
    for node in range(_QUADRATURE_NODES):
        progress(Step(node / _QUADRATURE_NODES, "Measuring how much the axes show"))
        image = deflated(gram.times(current)) - tridiagonal[:, node, node - 1, None] * previous
        tridiagonal[:, node, node] = np.vecdot(image, current)
        image -= tridiagonal[:, node, node, None] * current
        tridiagonal[:, node + 1, node] = np.linalg.norm(image, axis=1)
        previous, current = current, _unit(image)
    nodes, vectors = np.linalg.eigh(tridiagonal[:, :-1, :-1])
    nodes[np.abs(nodes) < ROUNDING * leading.values.max(initial=0)] = 0
    mean_negative = (vectors[:, 0] ** 2 * np.maximum(-nodes, 0)).sum() / _PROBES
    negative = float(mean_negative * (n - 1 - len(leading.values)))
    positive = max(gram.row_means.sum() / 2 + negative, leading.values.sum())
    return Spectrum(float(positive), negative, True)


def _centred(vectors: Floats) -> Floats:
    return vectors - vectors.mean(axis=1, keepdims=True)


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def _new_directions(vectors: Floats, basis: Floats) -> Floats:
    """Orthonormal rows for what `vectors` add to the basis. A second round removes rounding."""
    for _ in range(2):
        vectors = _unit(vectors)
        vectors -= (vectors @ basis.T) @ basis
        sizes, rotation = np.linalg.eigh(vectors @ vectors.T)
        vectors = rotation.T[sizes > 1e-12] @ vectors
    return _unit(vectors)


def _without_rounding(values: Floats) -> Floats:
    return np.where(np.abs(values) > ROUNDING * np.abs(values).max(), values, 0.0)


def _positive_axes(values: Floats, vectors: Floats) -> Axes:
    return Axes(values[values > 0], vectors[values > 0])
