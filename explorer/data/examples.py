"""The built-in examples."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources import files

from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.data.dataset import Dataset
from explorer.data.digits import digits


@dataclass(frozen=True)
class Example:
    """An entry of the catalogue: what to try, where the objects are from, how they are compared."""

    title: str
    hint: str
    source: str
    measure: str
    per_class: int = 0
    """Prototypes a class that make a clear first picture; 0 leaves it to the training."""


_CATALOGUE = files("explorer.datasets").joinpath("catalogue.toml").read_text("utf-8")
EXAMPLES: Mapping[str, Example] = {
    key: Example(**entry) for key, entry in tomllib.loads(_CATALOGUE).items()
}
_BUILDERS = {"digits": digits}


def load_example(key: str, progress: Progress = silent) -> Dataset:
    """The example that `EXAMPLES` lists under `key`."""
    if key not in EXAMPLES:
        raise InputError(f'There is no example "{key}". Choose from: {", ".join(EXAMPLES)}.')
    example = EXAMPLES[key]
    dataset = _BUILDERS[key](example.title, progress)
    return replace(dataset, notes=(example.source, example.measure))
