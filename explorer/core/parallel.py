"""Independent tasks through joblib: on local threads, or wherever `parallel_config` sends them."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any, TypeVar

from explorer.core.progress import Cancelled, Progress, Step, silent

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

_REPORT_SECONDS = 0.05
_BLAS_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_LIMITING_BLAS = threading.Lock()


def worker_count() -> int:
    """All cores, or as many as the environment grants to BLAS: the window keeps one that way."""
    from joblib import cpu_count

    limits = (os.environ.get(variable, "") for variable in _BLAS_VARIABLES)
    return min([cpu_count(), *(int(text) for text in limits if text.isdecimal() and int(text))])


def run_tasks(
    work: Callable[[Shared, Task, Progress], Result],
    shared: Shared,
    tasks: Sequence[Task],
    progress: Progress = silent,
    text: str = "Working",
    most_at_once: int | None = None,
) -> list[Result]:
    """`work(shared, task, progress)` for each task, in order.

    `work` is a top-level function, and its arguments and result can be pickled. Only the calling
    thread calls `progress`; a step's preview lists the first results, as far as they are there.
    `most_at_once` bounds the local threads, for tasks that take much memory.
    """
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    local = getattr(get_active_backend(prefer="threads")[0], "uses_threads", False)
    workers = max(1, min(worker_count(), len(tasks), most_at_once or len(tasks)))
    # Made here, because joblib's configuration belongs to the calling thread.
    parallel = Parallel(
        workers if local else -1, prefer="threads", batch_size=1, return_as="generator"
    )
    board = _Board([0.0] * len(tasks))
    results: list[Result] = []

    def collect() -> None:
        wanted = takewhile(lambda _: not board.stopped, enumerate(tasks))
        for result in parallel(delayed(_attempt)(work, shared, *task, board) for task in wanted):
            board.fractions[len(results)] = 1.0
            results.append(result)

    def report() -> None:
        progress(Step(sum(board.fractions) / max(len(tasks), 1), text, results.copy))

    report()
    with _one_blas_thread():
        collector = ThreadPoolExecutor(1, "tasks")
        collecting = collector.submit(collect)
        try:
            while wait([collecting], _REPORT_SECONDS).not_done:
                report()
            collecting.result()
        finally:
            board.stopped = True
            collector.shutdown(wait=False)
            # A task in the middle of one long library call must not keep Cancel waiting.
            wait([collecting], 2 * _REPORT_SECONDS)
    report()
    return results


@dataclass(eq=False)
class _Board:
    """What the tasks and their caller tell each other. A task in another process gets a copy."""

    fractions: list[float]
    stopped: bool = False

    def note(self, index: int, step: Step) -> None:
        if self.stopped:
            raise Cancelled
        self.fractions[index] = max(self.fractions[index], step.fraction)


def _attempt(work: Callable[..., Any], shared: Any, index: int, task: Any, board: _Board) -> Any:
    with suppress(Cancelled):
        board.note(index, Step(0, ""))
        return work(shared, task, partial(board.note, index))


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so of runs that overlap only the first sets it."""
    from threadpoolctl import threadpool_limits

    with ExitStack() as held:
        if _LIMITING_BLAS.acquire(blocking=False):
            held.callback(_LIMITING_BLAS.release)
            held.enter_context(threadpool_limits(1, "blas"))
        yield
