"""The built-in examples."""

import tomllib
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from importlib.resources import as_file, files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from explorer.core.errors import InputError
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Progress, silent
from explorer.data.dataset import Dataset
from explorer.data.loading import load
from explorer.data.notes import Fact, Note
from explorer.data.objects import Objects
from explorer.data.recipe import Recipe
from explorer.data.recipes.measuring import dissimilarities_of

_FULL_INK = 16
_FOLDER = files("explorer.datasets")
_CATALOGUE = _FOLDER.joinpath("catalogue.toml").read_text("utf-8")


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


@dataclass(frozen=True)
class Example:
    """An entry of the catalogue: what it is, and where the objects are from."""

    title: str
    shows: str
    """A few words for the start page."""
    hint: str
    """What to try once it is open."""
    source: str
    file: str = ""
    """Beside the catalogue; those that scikit-learn bundles have none."""
    beside: Mapping[str, str] = field(default_factory=dict)
    """Further files, such as a sample sheet, by the option of `load` that takes them."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """For `load`."""
    clusters: bool = False
    """Whether it is there to show clustering."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Those of the method that make a clear first picture."""


EXAMPLES: Mapping[str, Example] = {
    key: Example(**entry) for key, entry in tomllib.loads(_CATALOGUE).items()
}


_BUNDLED = {"digits": digits, "iris": iris}


def load_example(key: str, progress: Progress = silent) -> Dataset:
    """Open a built-in example.

    Parameters
    ----------
    key : str
        A key of `EXAMPLES`, such as "iris" or "digits".
    progress : callable, optional
        Receives each `Step`, and may raise `Cancelled`.

    Returns
    -------
    Dataset
        Its first note says where the data are from.

    Raises
    ------
    InputError
        If there is no such example. The message lists those that there are.
    """
    if key not in EXAMPLES:
        raise InputError(f'There is no example "{key}". Choose from: {", ".join(EXAMPLES)}.')
    example = EXAMPLES[key]
    dataset = (
        _from_file(example, progress) if example.file else _BUNDLED[key](example.title, progress)
    )
    source = Note(example.source, Fact("example", name=key))
    return replace(dataset, title=example.title, notes=(source, *dataset.notes))


def _from_file(example: Example, progress: Progress) -> Dataset:
    with as_file(_FOLDER / example.file) as path, ExitStack() as stack:
        options = dict(example.options)
        for option, name in example.beside.items():
            options[option] = stack.enter_context(as_file(_FOLDER / name))
        return load(path, progress=progress, **options)
