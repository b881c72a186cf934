"""The colour and marker that the user has chosen for a class, a cluster or another category."""

import re
from dataclasses import dataclass

from explorer.core.errors import InputError

MARKERS = ("circle", "square", "triangle", "diamond", "wedge", "plus", "star")


@dataclass(frozen=True)
class Look:
    """What is None stays automatic."""

    colour: str | None = None
    marker: str | None = None

    def __post_init__(self) -> None:
        if self.colour is not None and not re.fullmatch("#[0-9a-fA-F]{6}", str(self.colour)):
            raise InputError(
                f"The colour is {self.colour!r}. Write it as #rrggbb, such as #1f7fc4."
            )
        if self.marker not in (None, *MARKERS):
            raise InputError(f"The marker is {self.marker!r}. Choose from {', '.join(MARKERS)}.")
