"""Refusing a matrix that cannot fit, before any time is spent on it."""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from explorer.core.errors import InputError
from explorer.core.machine import installed_bytes as installed_bytes
from explorer.core.machine import size_text as size_text


def free_bytes() -> float:
    """What could be had at this moment without swapping."""
    import psutil

    return min(psutil.virtual_memory().available, installed_bytes())


def require_room(
    n_bytes: float, remedy: str = "Open fewer objects, or use a larger computer."
) -> None:
    """Refuse values that would take more than half the memory: the work on them needs room too."""
    if n_bytes > installed_bytes() / 2:
        raise InputError(
            f"The matrix is too large for this computer's memory: it takes {size_text(n_bytes)}, "
            f"and at most half of the memory is used for it. {remedy}"
        )


def new_square(n: int, dtype: DTypeLike) -> NDArray[np.number]:
    """An n by n array whose cells are not set."""
    require_room(n * n * np.dtype(dtype).itemsize)
    return np.empty((n, n), dtype)
