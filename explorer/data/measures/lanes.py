"""Objects of unequal length, laid out for the compiled kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices


def starts_of(sizes: Indices) -> Indices:
    """Where each object starts when all lie end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.intp)


def interleaved(values: NDArray[Any], starts: Indices, chosen: Indices, lanes: int) -> NDArray[Any]:
    """Value j of the k-th chosen object at `j * lanes + k`. Spare places hold any other value."""
    firsts = np.resize(starts[chosen], lanes)
    longest = (starts[chosen + 1] - starts[chosen]).max()
    return values.take((np.arange(longest)[:, None] + firsts).ravel(), axis=0, mode="clip")
