"""Independent tasks through joblib: on local threads, or wherever `parallel_config` sends them."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import takewhile
from typing import Any, TypeVar

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.progress import Cancelled, Heartbeat, Progress, Step, silent, within

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

THREADS_VARIABLE = "EXPLORER_THREADS"
_REPORT_SECONDS = 0.05
_BATCH_SECONDS = 1.0
_BLAS_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_THIS_THREAD = threading.local()


def core_count() -> int:
    """Count the cores to use: all, unless the environment names another number."""
    if limit := os.environ.get(THREADS_VARIABLE, "").strip():
        if not limit.isdecimal() or not int(limit):
            raise InputError(f'{THREADS_VARIABLE} is "{limit}". Set it to 1 or more, or remove it.')
        return int(limit)
    from joblib import cpu_count

    return cpu_count()


def worker_count() -> int:
    """Count the workers for linear algebra: as many as asked for, or else as BLAS is granted."""
    if os.environ.get(THREADS_VARIABLE, "").strip():
        return core_count()
    limits = (os.environ.get(variable, "") for variable in _BLAS_VARIABLES)
    return min([core_count(), *(int(text) for text in limits if text.isdecimal() and int(text))])


def run_tasks(
    work: Callable[[Shared, Task, Progress], Result],
    shared: Shared,
    tasks: Sequence[Task],
    progress: Progress = silent,
    text: str = "Working",
    most_at_once: int | None = None,
    *,
    seconds: Sequence[float] | None = None,
    keep: Callable[[Task, Result], Any] | None = None,
    linear_algebra: bool = True,
    here: bool = False,
) -> list[Result]:
    """Run `work(shared, task, progress)` for each task, and give the results in order.

    `work` is a top-level function, and its arguments and result can be pickled. Only the calling
    thread calls `progress`; a step's preview lists the first results, as far as they are there.
    `most_at_once` bounds the local threads, for tasks that take much memory. `seconds` are the
    tasks' rough times. `keep(task, result)` replaces each result as soon as it is there, in
    any thread of this process. `here` is for work that is not worth sending anywhere.
    """
    keep = keep or _as_it_is
    if getattr(_THIS_THREAD, "in_task", False):
        # The other cores have tasks of their own.
        ends = np.linspace(0, 1, len(tasks) + 1).tolist()
        stages = zip(tasks, map(partial(within, progress), ends, ends[1:]), strict=True)
        return [keep(task, work(shared, task, stage)) for task, stage in stages]

    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    # Asked here, because joblib's configuration belongs to the calling thread.
    backend = "threading" if here else get_active_backend(prefer="threads")[0]
    local = here or getattr(backend, "uses_threads", False)
    cores = worker_count() if linear_algebra else core_count()
    workers = max(1, min(cores, len(tasks), most_at_once or len(tasks)))
    shares = np.ones(len(tasks)) if seconds is None else np.asarray(seconds, float)
    board = _Board(np.zeros(len(tasks)))
    results: list[Result] = []

    def on_this_machine(index: int, task: Task) -> tuple[int, Any]:
        try:
            with _in_task():
                board.note(index, Step(0, ""))
                return index, keep(task, work(shared, task, partial(board.note, index)))
        except Cancelled:
            if board.stopped:
                return index, None
            raise

    def collect() -> None:
        with ExitStack() as held:
            run: Callable[..., Any] = on_this_machine if local else partial(elsewhere, work, shared)
            through, batch, early = backend, 1, {}
            if hasattr(backend, "client"):
                from explorer.core.dask import sent_once

                through, run = held.enter_context(sent_once(backend, run, in_background))
                batch = _batch_size(shares, through.effective_n_jobs(-1))
            parallel = Parallel(
                workers if local else -1,
                through,
                batch_size=batch,
                pre_dispatch=f"{2 * batch} * n_jobs",
                return_as="generator_unordered",
            )
            wanted = takewhile(lambda _: not board.stopped, enumerate(tasks))
            for index, result in parallel(delayed(run)(*numbered) for numbered in wanted):
                early[index] = result if local else keep(tasks[index], result)
                board.fractions[index] = 1
                while len(results) in early:
                    results.append(early.pop(len(results)))

    def report(done: bool = False) -> None:
        share = (board.fractions * shares).sum() / (shares.sum() or 1)
        progress(Step(1.0 if done else min(float(share), 1), text, results.copy))

    report()
    with _ONE_BLAS_THREAD.held():
        collecting = in_background(collect)
        try:
            while wait([collecting], _REPORT_SECONDS).not_done:
                report()
            collecting.result()
        finally:
            board.stopped = True
            # A task in the middle of one long library call must not keep Cancel waiting.
            wait([collecting], 2 * _REPORT_SECONDS)
    report(done=True)
    return results


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Start work in a thread that does not keep the program from ending."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="tasks", daemon=True).start()
    return future


def waited_for(work: Callable[[], Result], heartbeat: Heartbeat) -> Result:
    """Wait for work that cannot report by itself, while Cancel still answers."""
    future = in_background(work)
    while wait([future], _REPORT_SECONDS).not_done:
        heartbeat()
    return future.result()


def elsewhere(work: Callable[..., Any], shared: Any, index: int, task: Any) -> tuple[int, Any]:
    """Run a task in another process, on one BLAS thread so that it rounds as it does here."""
    with _in_task(), _ONE_BLAS_THREAD.held():
        return index, work(shared, task, silent)


def _batch_size(seconds: Floats, workers: int) -> int:
    """Choose the tasks in a message: each costs milliseconds, but a worker should get several."""
    filling = _BATCH_SECONDS * len(seconds) / (seconds.sum() or 1)
    return max(1, int(min(filling, len(seconds) / (4 * workers))))


def _as_it_is(task: Any, result: Any) -> Any:
    return result


@dataclass(eq=False)
class _Board:
    """What the tasks and their caller tell each other."""

    fractions: Floats
    stopped: bool = False

    def note(self, index: int, step: Step) -> None:
        if self.stopped:
            raise Cancelled
        self.fractions[index] = max(self.fractions[index], step.fraction)


@contextmanager
def _in_task() -> Iterator[None]:
    _THIS_THREAD.in_task = True
    try:
        yield
    finally:
        _THIS_THREAD.in_task = False


@lru_cache(1)
def _libraries(n_modules: int) -> Any:
    """Find the thread pools once: it takes milliseconds, and only an import can add one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """A limit on BLAS threads for the whole process, which the last overlapping run lifts."""

    def __init__(self) -> None:
        self._turn, self._holders, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._turn:
            if not self._holders:
                self._limit.enter_context(_libraries(len(sys.modules)).limit(limits=1))
            self._holders += 1
        try:
            yield
        finally:
            with self._turn:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


_ONE_BLAS_THREAD = _BlasLimit()
