"""Refusing a matrix that cannot fit, before any time is spent on it."""

import os

import numpy as np
from numpy.typing import DTypeLike, NDArray

from explorer.core.errors import InputError


def installed_bytes() -> float:
    """The computer's memory. Windows does not tell, but refuses an allocation that is too large."""
    if not hasattr(os, "sysconf"):
        return 2.0**44
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def require_room(n_bytes: float) -> None:
    """Refuse values that would take more than half the memory: training needs a second copy."""
    if n_bytes > installed_bytes() / 2:
        raise InputError(
            f"The matrix is too large for this computer's memory: it takes {n_bytes / 1e9:,.1f} "
            "GB, and training as much again. Open fewer objects, or use a larger computer."
        )


def new_square(n: int, dtype: DTypeLike) -> NDArray[np.number]:
    """An n by n array whose cells are not set."""
    require_room(n * n * np.dtype(dtype).itemsize)
    return np.empty((n, n), dtype)
