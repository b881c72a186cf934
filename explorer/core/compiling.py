"""Numba kernels. The first call after installing compiles for seconds, and can be cancelled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from explorer.core.progress import Cancelled, Heartbeat

COMPILING = "Preparing for first use"
_HEARTBEAT: ContextVar[Heartbeat | None] = ContextVar("heartbeat", default=None)


class _Interrupt(BaseException):
    """Leaves the compiler as Ctrl+C does. Numba would take an `Exception` for a typing error."""


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`njit` that releases the GIL, keeps its code on disk and heeds `while_compiling`."""
    from numba import njit

    _listen_to_compiler()

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(nogil=True, cache=True, **options)(function)
        except RuntimeError:
            # Where no folder can be written, as on some servers, each run compiles anew.
            return njit(nogil=True, **options)(function)

    return decorate


@contextmanager
def while_compiling(heartbeat: Heartbeat) -> Iterator[None]:
    """Call `heartbeat` before each pass of the compiler in this thread, so that it can cancel."""
    token = _HEARTBEAT.set(heartbeat)
    try:
        yield
    except _Interrupt:
        raise Cancelled from None
    finally:
        _HEARTBEAT.reset(token)


@cache
def _listen_to_compiler() -> None:
    from numba.core.event import Listener, register

    class Passes(Listener):
        def on_start(self, event: Any) -> None:
            if heartbeat := _HEARTBEAT.get():
                try:
                    heartbeat()
                except Cancelled:
                    raise _Interrupt from None

        def on_end(self, event: Any) -> None:
            pass

    register("numba:run_pass", Passes())
