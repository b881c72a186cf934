"""Refusing a matrix that cannot fit, before any time is spent on it."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike, NDArray

from explorer.core.errors import InputError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@cache
def installed_bytes() -> float:
    """The computer's memory, or the limit of the container that the program runs in."""
    import psutil

    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(total, int(_CONTAINER_LIMIT.read_text()))
    return total


def free_bytes() -> float:
    """What could be had at this moment without swapping."""
    import psutil

    return min(psutil.virtual_memory().available, installed_bytes())


def size_text(n_bytes: float) -> str:
    if n_bytes < 1e9:
        return f"{max(n_bytes / 1e6, 1):.0f} MB"
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes < 1e12 else f"{n_bytes / 1e12:,.1f} TB"


def require_room(
    n_bytes: float, remedy: str = "Open fewer objects, or use a larger computer."
) -> None:
    """Refuse values that would take more than half the memory: training needs a second copy."""
    if n_bytes > installed_bytes() / 2:
        raise InputError(
            f"The matrix is too large for this computer's memory: it takes {size_text(n_bytes)}, "
            f"and training as much again. {remedy}"
        )


def new_square(n: int, dtype: DTypeLike) -> NDArray[np.number]:
    """An n by n array whose cells are not set."""
    require_room(n * n * np.dtype(dtype).itemsize)
    return np.empty((n, n), dtype)
