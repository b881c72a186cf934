"""How true dissimilarities become the quantities that the relational formula mixes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats

GeometryKind = Literal["given", "squared", "rbf"]


@dataclass(frozen=True)
class Geometry:
    """With `u = D / scale`: `u` (given), `u**2` (squared) or `1 - exp(-u**2 / 2)` (rbf).

    `scale` is a typical dissimilarity, or the RBF's sigma. Dividing by it first keeps any unit
    within the range of float32.
    """

    kind: GeometryKind
    scale: float

    def apply(self, entries: NDArray[np.number], out: Floats | None = None) -> Floats:
        """Transform true dissimilarities into this geometry, as float32."""
        if out is None:
            out = np.empty(entries.shape, np.float32)
        np.divide(entries, self.scale, out=out, casting="same_kind")
        if self.kind != "given":
            np.square(out, out=out)
        if self.kind == "rbf":
            out *= -0.5
            np.negative(np.expm1(out, out=out), out=out)
        return out

    def invert(self, values: Floats) -> Floats:
        """Transform values back to the unit of the user's matrix; negative ones stay negative."""
        size = np.abs(values, dtype=np.float64)
        if self.kind == "rbf":
            size = -2 * np.log1p(-np.minimum(size, 1 - np.finfo(np.float32).epsneg))
        if self.kind != "given":
            size = np.sqrt(size)
        return np.sign(values) * size * self.scale
