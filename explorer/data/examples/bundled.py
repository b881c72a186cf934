"""The examples that scikit-learn bundles."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Progress
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.data.recipes.measuring import dissimilarities_of
from explorer.data.recipes.recipe import Recipe

_FULL_INK = 16


def digits(title: str, progress: Progress) -> Dataset:
    """1,797 images of 8 by 8 pixels in ten classes, under a distance that forgives shifts."""
    table = np.loadtxt(_bundled_file("digits.csv.gz"), np.uint8, delimiter=",")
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


def iris(title: str, progress: Progress) -> Dataset:
    """150 flowers of three species, under the Euclidean distance of four lengths in cm."""
    header, *lines = _bundled_file("iris.csv").read_text("utf-8").splitlines()
    table, species = np.loadtxt(lines, delimiter=","), header.split(",")[2:]
    labels = tuple(species[int(code)] for code in table[:, -1])
    features = ("sepal length", "sepal width", "petal length", "petal width")
    objects, recipe = Objects("features", table[:, :-1], features), Recipe("euclidean")
    return Dataset(
        title=title,
        names=tuple(f"flower {number}" for number in range(1, len(table) + 1)),
        dissimilarities=DenseMatrix(dissimilarities_of(objects, recipe, progress)),
        labels=labels,
        objects=objects,
        recipe=recipe,
    )


def _bundled_file(name: str) -> Path:
    # Found without importing scikit-learn, which takes several times as long as all the rest.
    package = find_spec("sklearn")
    assert package and package.origin
    return Path(package.origin).parent / "datasets" / "data" / name
