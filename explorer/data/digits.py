"""The handwritten digits that scikit-learn bundles, under a distance that forgives small shifts."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from explorer.core.dissimilarities import DenseMatrix
from explorer.core.progress import Progress
from explorer.data.dataset import Dataset
from explorer.data.measuring import dissimilarities_of
from explorer.data.objects import Objects
from explorer.data.recipe import Recipe

_FULL_INK = 16


def digits(title: str, progress: Progress) -> Dataset:
    """1,797 images of 8 by 8 pixels in ten classes."""
    table = _bundled_table()
    ink = table[:, :-1].reshape(-1, 8, 8)
    labels = tuple(map(str, table[:, -1].tolist()))
    objects = Objects("images", np.rint(255 - ink * (255 / _FULL_INK)).astype(np.uint8))
    recipe = Recipe("shifted", {"shades": _FULL_INK + 1})
    return Dataset(
        title=title,
        names=tuple(f"image {number}" for number in range(1, len(ink) + 1)),
        dissimilarities=DenseMatrix(dissimilarities_of(objects, recipe, progress)),
        labels=labels,
        metadata={"digit": labels, "ink": tuple(map(str, ink.sum(axis=(1, 2)).tolist()))},
        objects=objects,
        recipe=recipe,
    )


def _bundled_table() -> NDArray[np.uint8]:
    # Found without importing scikit-learn, which takes several times as long as all the rest.
    package = find_spec("sklearn")
    assert package and package.origin
    path = Path(package.origin).parent / "datasets" / "data" / "digits.csv.gz"
    return np.loadtxt(path, np.uint8, delimiter=",")
