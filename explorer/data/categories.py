"""A column of texts as a list of distinct values and a code for each object."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Indices


@dataclass(frozen=True, eq=False)
class Categories:
    """Distinct values in natural order, and each object's index among them (-1 for none)."""

    names: tuple[str, ...]
    codes: Indices

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.names))


def natural_order(text: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sorting key under which "2" comes before "10"."""
    parts = re.split(r"0*([0-9]+)", text.casefold())
    return [(len(part), part) if odd % 2 else part for odd, part in enumerate(parts)], text


def categories(values: Sequence[str]) -> Categories:
    """Code a column; an empty text belongs to no category."""
    names = tuple(sorted(set(values) - {""}, key=natural_order))
    code_of = {name: code for code, name in enumerate(names)}
    return Categories(names, np.array([code_of.get(value, -1) for value in values], np.intp))
