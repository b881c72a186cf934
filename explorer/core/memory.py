"""How much memory the computer has, and refusing at once what cannot fit in it."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike, NDArray

from explorer.core.errors import InputError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_REPAIRABLE_SHARE = 0.7


@cache
def installed_bytes() -> float:
    """The computer's memory, or the limit of the container that the program runs in."""
    import psutil

    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(total, int(_CONTAINER_LIMIT.read_text()))
    return total


def size_text(n_bytes: float) -> str:
    """Write a number of bytes in a readable unit."""
    if n_bytes < 1e9:
        return f"{max(n_bytes / 1e6, 1):.0f} MB"
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes < 1e12 else f"{n_bytes / 1e12:,.1f} TB"


def free_bytes() -> float:
    """Return the memory that could be had at this moment without swapping."""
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
    """Allocate an n by n array whose cells are not set."""
    require_room(n * n * np.dtype(dtype).itemsize)
    return np.empty((n, n), dtype)


def require_room_to_repair(n: int, dtype: DTypeLike) -> None:
    """Refuse a matrix whose repairs would not fit into memory."""
    if (n_bytes := n * n * np.dtype(dtype).itemsize) > _REPAIRABLE_SHARE * installed_bytes():
        raise InputError(
            f"The matrix is too large to repair in this computer's memory: that takes a copy of "
            f"{size_text(n_bytes)}. A square .npy file of float32 distances needs no copy if it "
            "is exactly symmetric, with a zero diagonal and no gaps. Save it so, or open it on a "
            "larger computer and save it as a study."
        )
