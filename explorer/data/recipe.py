"""How objects become dissimilarities: the steps that prepare them, then a measure."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Recipe:
    """A measure, its settings, and the steps that prepare objects for it."""

    measure: str | Callable[[Any, Any], float]
    """A key of `measures.MEASURES`, or any function of two objects."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Values for the measure's `Setting`s and for `RANGE`; one that is absent has its default."""
    steps: tuple[str, ...] = ()
    """Keys of `preparation.STEPS`, in the order in which they are applied."""
    learnt_from: int | None = field(default=None, compare=False)
    """Means, grids and word weights come from the first so many objects; None for all.

    The rest were added later, and must not change the dissimilarities that were known by then.
    """
    sources: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """Fingerprints of the files that settings were read from, which measuring hands to the data."""
    automatic: bool = field(default=False, compare=False, repr=False)
    """Whether the program chose it. Only then may a classifier also weigh other measures."""
    learnt: dict[str, Any] | None = field(default=None, compare=False, repr=False)
    """Its means, grids and word weights, kept because objects that they came from are gone."""

    @property
    def span(self) -> tuple[float, float]:
        """The range of the axis that is compared."""
        low, high = (self.settings.get(setting.key) for setting in RANGE)
        return -math.inf if low is None else low, math.inf if high is None else high

    @property
    def range_settings(self) -> dict[str, Any]:
        """The settings of `RANGE`, which say what is compared and not how."""
        return {end.key: self.settings[end.key] for end in RANGE if end.key in self.settings}


@dataclass(frozen=True)
class Setting:
    """One setting of a measure, described so that the window can offer it."""

    key: str
    title: str
    explanation: str
    form: Literal["number", "whole", "choice", "table", "folder"]
    """A "table" is one of `choices`, the path of a file, or a mapping `{(a, b): cost}`."""
    default: Any = None
    unset: str = ""
    """What None means, such as "No limit"; empty if the setting cannot be None."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """A title for each value."""
    least: float = 0
    """The smallest number allowed."""
    most: float = float("inf")


_WHY_A_RANGE = (
    "mass or wavelength that is compared. A range leaves out ends that hold only noise, or the "
    "peaks of the matrix."
)
RANGE = (
    Setting(
        "range_from",
        "Range from",
        f"The lowest {_WHY_A_RANGE}",
        "number",
        unset="The start",
        least=-math.inf,
    ),
    Setting(
        "range_to",
        "Range to",
        f"The highest {_WHY_A_RANGE}",
        "number",
        unset="The end",
        least=-math.inf,
    ),
)
"""Settings of any recipe for objects with an axis, which apply before its steps."""
