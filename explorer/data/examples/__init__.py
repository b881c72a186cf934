"""The built-in examples."""

import tomllib
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from importlib.resources import as_file, files
from typing import Any

from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.data.dataset import Dataset
from explorer.data.examples.bundled import digits, iris
from explorer.data.loading import load
from explorer.data.notes import Fact, Note


@dataclass(frozen=True)
class Example:
    """An entry of the catalogue: what to try, and where the objects are from."""

    title: str
    hint: str
    source: str
    file: str = ""
    """Beside the catalogue; those that scikit-learn bundles have none."""
    costs: str = ""
    """A substitution table beside it."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """For `load`."""
    clusters: bool = False
    """Whether it is there to show clustering."""
    per_class: int = 0
    """Prototypes a class that make a clear first picture; 0 leaves it to the training."""


_FOLDER = files("explorer.datasets")
_CATALOGUE = _FOLDER.joinpath("catalogue.toml").read_text("utf-8")
EXAMPLES: Mapping[str, Example] = {
    key: Example(**entry) for key, entry in tomllib.loads(_CATALOGUE).items()
}


_BUNDLED = {"digits": digits, "iris": iris}


def load_example(key: str, progress: Progress = silent) -> Dataset:
    """The example that `EXAMPLES` lists under `key`."""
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
        if example.costs:
            options["substitution"] = stack.enter_context(as_file(_FOLDER / example.costs))
        return load(path, progress=progress, **options)
