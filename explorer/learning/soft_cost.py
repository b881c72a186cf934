"""The cost of robust soft LVQ: how unlikely the labels are if each prototype is a Gaussian."""

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.learning.costs import cost_shares, own_and_other
from explorer.learning.softmax import softmax

# The log-odds of an object with a typical lead over the nearest other class.
_SHARPNESS = 10.0


class SoftCost:
    """The mean of `-log(sum over own prototypes of g / sum over all of g)`, `g = exp(-d / width)`.

    `width` is twice the Gaussians' variance; without one, the first call sets it from the data.
    Objects count by their `importances`.
    Pulls below the share `negligible` of the strongest are dropped, for a sparse derivative.
    """

    def __init__(
        self,
        labels: Indices,
        codes: Indices,
        width: float | None = None,
        negligible: float = 0.003,
        masses: Floats | None = None,
    ) -> None:
        self.width = width
        self._labels, self._codes, self._negligible = labels, codes, negligible
        self._counted, self._shares = cost_shares(labels, codes, masses)

    def __call__(self, distances: Floats) -> tuple[float, Floats]:
        if self.width is None:
            own, other = own_and_other(distances, self._labels, self._codes)
            self.width = (
                max(float(np.median(np.abs(own - other)[self._counted])), 1e-6) / _SHARPNESS
            )
        total, strongest = 0.0, 0.0
        blocks = list(row_blocks(len(self._codes), len(distances)))
        for part in blocks:
            logits = distances[:, part] / -self.width
            own = (self._labels[:, None] == self._codes[part]) | ~self._counted[part]
            among_all, log_all = softmax(logits)
            among_own, log_own = softmax(np.where(own, logits, -np.inf))
            total += float((log_all - log_own) @ self._shares[part])
            distances[:, part] = among_own - among_all
            strongest = max(strongest, float(distances[:, part].max()))
        for part in blocks:
            pulls = distances[:, part]
            pulls *= (
                (np.abs(pulls) >= self._negligible * strongest) * self._shares[part] / self.width
            )
        return total, distances
