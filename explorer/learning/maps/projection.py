"""A map of the objects, with the figures that say how much it shows."""

from dataclasses import dataclass

from explorer.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Projection:
    """Coordinates, (n, k) with k >= 2, from the entry `kind` of `MAP_KINDS`.

    PCoA has `shares`, each axis's eigenvalue over the sum of all positive ones, and
    `negative_share`, the negative eigenvalues' part of the sum of all absolute values. Metric and
    non-metric MDS have `stress`, Kruskal's stress-1.

    `sample` is the number of objects on which an iterative map was fitted, or whose eigenvalues
    gave PCoA's totals; None if nothing was sampled or estimated from landmarks.
    """

    kind: str
    coordinates: Floats
    shares: Floats | None = None
    negative_share: float | None = None
    shares_estimated: bool = False
    stress: float | None = None
    sample: int | None = None
