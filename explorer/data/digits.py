"""The handwritten digits that scikit-learn bundles, under a distance that forgives small shifts."""

from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, row_blocks
from explorer.core.dissimilarities import DenseMatrix
from explorer.core.progress import Progress, Step
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects

_FULL_INK = 16


def digits(title: str, progress: Progress) -> Dataset:
    """1,797 images of 8 by 8 pixels in ten classes."""
    table = _bundled_table()
    ink = table[:, :-1].reshape(-1, 8, 8)
    labels = tuple(map(str, table[:, -1].tolist()))
    return Dataset(
        title=title,
        names=tuple(f"image {number}" for number in range(1, len(ink) + 1)),
        dissimilarities=DenseMatrix(shift_tolerant_distances(ink, progress)),
        labels=labels,
        metadata={"digit": labels, "ink": tuple(map(str, ink.sum(axis=(1, 2)).tolist()))},
        objects=Objects("images", np.rint(255 - ink * (255 / _FULL_INK)).astype(np.uint8)),
    )


def _bundled_table() -> NDArray[np.uint8]:
    # Found without importing scikit-learn, which takes several times as long as all the rest.
    package = find_spec("sklearn")
    assert package and package.origin
    path = Path(package.origin).parent / "datasets" / "data" / "digits.csv.gz"
    return np.loadtxt(path, np.uint8, delimiter=",")


def shift_tolerant_distances(images: NDArray[np.number], progress: Progress) -> Floats:
    """The least Euclidean distance of two images, (n, h, w), over nine relative shifts.

    Each image moves a quarter pixel, in opposite directions, so the result is symmetric. As every
    pair picks its own shift, no arrangement of points has these distances.
    """
    n = len(images)
    framed = np.pad(images.astype(np.float32), ((0, 0), (1, 1), (1, 1)))
    moved = {}
    for down, right in product((-1, 0, 1), repeat=2):
        lowered = 0.75 * framed + 0.25 * np.roll(framed, down, axis=1)
        moved[down, right] = (0.75 * lowered + 0.25 * np.roll(lowered, right, 2)).reshape(n, -1)
    lengths = {shift: np.square(pixels).sum(axis=1) for shift, pixels in moved.items()}

    distances = np.empty((n, n), np.float32)
    for rows in row_blocks(n, n):
        progress(Step(rows.start / n, "Comparing the images"))
        known = slice(rows.stop)
        least = np.full((rows.stop - rows.start, rows.stop), np.inf, np.float32)
        for (down, right), pixels in moved.items():
            squared = -2 * pixels[rows] @ moved[-down, -right][known].T
            squared += lengths[down, right][rows, None]
            squared += lengths[-down, -right][known]
            np.minimum(least, squared, out=least)
        below = np.tril(least[:, rows], -1)
        least[:, rows] = below + below.T
        distances[rows, known] = np.sqrt(np.maximum(least, 0, out=least), out=least)
        distances[known, rows] = least.T
    return distances
