"""The choice between all pairs and landmarks."""

from typing import Literal

Landmarks = int | Literal["auto"] | None
