"""Numba kernels. The first call after installing compiles for seconds, and can be cancelled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

from explorer.core.parallel import waited_for
from explorer.core.progress import Heartbeat

COMPILING = "Preparing for first use"
_HEARTBEAT: ContextVar[Heartbeat | None] = ContextVar("heartbeat", default=None)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`njit` that releases the GIL, keeps its code on disk and heeds `while_compiling`."""
    from numba import njit

    def decorate(function: Callable[..., Any]) -> Any:
        kernel: Any = njit(nogil=True, **options)(function)
        # Where no folder can be written, as on some servers, each run compiles anew.
        with suppress(RuntimeError):
            kernel.enable_caching()
        kernel.compile = partial(_compile, kernel)
        return kernel

    return decorate


@contextmanager
def while_compiling(heartbeat: Heartbeat) -> Iterator[None]:
    """Within it, kernels compile in another thread while this one calls `heartbeat`.

    If that cancels, the compiling goes on, so that the next try need not start again.
    """
    token = _HEARTBEAT.set(heartbeat)
    try:
        yield
    finally:
        _HEARTBEAT.reset(token)


def _compile(kernel: Any, signature: Any) -> Any:
    from numba.core.compiler_lock import global_compiler_lock

    work, heartbeat = partial(type(kernel).compile, kernel, signature), _HEARTBEAT.get()
    # For a kernel that another one calls, this thread has the lock that the other would wait for.
    if heartbeat is None or global_compiler_lock.is_locked():
        return work()
    return waited_for(work, heartbeat)
