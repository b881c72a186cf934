"""Shares from logits, without the denormal numbers that slow products down many times."""

import numpy as np

from explorer.core.arrays import Floats

LOWEST_LOGIT = -30.0
"""Below the highest, for float32. A smaller share changes nothing."""


def softmax(logits: Floats, axis: int = 0, lowest: float = LOWEST_LOGIT) -> tuple[Floats, Floats]:
    """The shares along an axis, and the logarithm of the sum of exponentials."""
    top = logits.max(axis=axis, keepdims=True)
    shares = np.exp(np.maximum(logits - top, lowest))
    sums = shares.sum(axis=axis, keepdims=True)
    return shares / sums, (top + np.log(sums)).squeeze(axis)
