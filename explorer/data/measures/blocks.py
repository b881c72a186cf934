"""The one driver: any comparison in blocks, on all cores, with progress and Cancel."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step
from explorer.data.measures.measure import Comparison
from explorer.data.memory import require_room

THREADS_VARIABLE = "EXPLORER_THREADS"
_MOST_DOUBLES = 2_000_000
_BLOCK_SECONDS = 0.02
_BLOCK_CELLS = 1 << 16
_REPORT_SECONDS = 0.05
_TEXT = "Comparing the objects"
PREPARING = "Preparing the objects"
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class _Panel:
    """Some columns with all the rows that they need, as places in the sorted objects."""

    columns: slice
    first_row: int
    width: int
    """The columns that take time: empty lanes do too."""
    size: float


_Block = tuple[_Panel, slice]


def thread_count() -> int:
    """All cores, less one for the window if there are more than two."""
    if limit := os.environ.get(THREADS_VARIABLE, "").strip():
        if not limit.isdecimal() or not int(limit):
            raise InputError(f'{THREADS_VARIABLE} is "{limit}". Set it to 1 or more, or remove it.')
        return int(limit)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores - 1 if cores and cores > 2 else cores or 1


def entry_type(n_rows: int, n_columns: int) -> np.dtype[Any]:
    """Double precision while that costs little."""
    return np.dtype(np.float64 if n_rows * n_columns <= _MOST_DOUBLES else np.float32)


def small_block(comparison: Comparison, rows: Indices, columns: Indices) -> Floats | None:
    """Rows against columns in the calling thread; None if that would take more than a moment."""
    lanes, width = comparison.lanes, max(comparison.width, 64 * (comparison.lanes == 1))

    def seconds(down: int, across: int) -> float:
        pairs = down * -(-across // lanes) * lanes
        return pairs * comparison.typical_seconds + -(-across // width) * 4e-5

    straight, turned = seconds(len(rows), len(columns)), seconds(len(columns), len(rows))
    if min(straight, turned) > _BLOCK_SECONDS:
        return None
    down, across = (columns, rows) if turned < straight else (rows, columns)
    stop, lefts = np.zeros(1, bool), range(0, len(across), width)
    values = np.hstack([comparison.block(down, across[at : at + width], stop) for at in lefts])
    return np.ascontiguousarray(values.T if turned < straight else values)


def new_matrix(n_rows: int, n_columns: int, dtype: np.dtype[Any] | None = None) -> Floats:
    """Zeros. Refused if they cannot fit."""
    dtype = entry_type(n_rows, n_columns) if dtype is None else dtype
    require_room(n_rows * n_columns * dtype.itemsize)
    return np.zeros((n_rows, n_columns), dtype)


def awaited(work: Callable[[], _Result], progress: Progress) -> _Result:
    """The result of work that cannot report by itself, while Cancel still answers."""
    pool = ThreadPoolExecutor(1, "measure")
    future = pool.submit(work)
    pool.shutdown(wait=False)
    while wait([future], _REPORT_SECONDS).not_done:
        progress(Step(0, PREPARING))
    return future.result()


def fill(out: Floats, comparison: Comparison, among: bool, progress: Progress) -> None:
    """Compute a `new_matrix`.

    With `among`, the objects are both its rows and its columns, and one triangle is computed.
    Otherwise the first objects are its rows and the rest are its columns.
    """
    first_row, first_column = 0, 0 if among else len(out)
    if comparison.lanes > 1 and out.shape[0] > out.shape[1]:
        out, first_row, first_column = out.T, first_column, first_row  # Fewer lanes stay empty.
    rows, row_sizes = _by_size(comparison, first_row, out.shape[0])
    columns, column_sizes = _by_size(comparison, first_column, out.shape[1])
    panels = list(_panels(comparison, row_sizes, column_sizes, among))
    largest = np.finfo(out.dtype).max

    def seconds(panel: _Panel, part: slice) -> float:
        sizes = row_sizes[part]
        return len(sizes) * panel.width * comparison.seconds(float(sizes.mean()), panel.size)

    def blocks() -> Iterator[_Block]:
        for panel in panels:
            top = panel.first_row
            while top < len(rows):
                row = panel.width * comparison.seconds(row_sizes[top], panel.size)
                height = max(1, int(min(_BLOCK_SECONDS / row, _BLOCK_CELLS / panel.width)))
                while height > 1 and seconds(panel, slice(top, top + height)) > 2 * _BLOCK_SECONDS:
                    height //= 2
                yield panel, slice(top, top + height)
                top += height

    def compute(panel: _Panel, part: slice, stop: Mask) -> float:
        down, across = rows[part], columns[panel.columns]
        values = comparison.block(down + first_row, across + first_column, stop)
        if stop[0]:
            return 0
        if not values.max() <= largest:
            raise InputError("The values are too large to compare. Give them in a larger unit.")
        crossing = max(0, panel.columns.stop - part.start) if among else 0
        if crossing:
            # Of the rows that cross the diagonal, only the cells below it count.
            places = np.arange(part.start, part.start + len(down))[:crossing, None]
            i, j = np.nonzero(places > np.arange(panel.columns.start, panel.columns.stop))
            out[down[i], across[j]] = out[across[j], down[i]] = values[i, j]
        if comparison.sizes is None:
            cells: Any = slice(part.start + crossing, part.stop), panel.columns
        else:
            cells = down[crossing:, None], across
        out[cells] = values[crossing:]
        if among:
            out.T[cells] = values[crossing:]
        return seconds(panel, part)

    total = sum(seconds(panel, slice(panel.first_row, None)) for panel in panels)
    _run(compute, blocks(), total, thread_count() if comparison.parallel else 1, progress)


def _by_size(comparison: Comparison, first: int, count: int) -> tuple[Indices, Floats]:
    if comparison.sizes is None:
        return np.arange(count), np.ones(count)
    sizes = comparison.sizes[first : first + count]
    order = np.argsort(sizes, kind="stable")
    return order, sizes[order] + 1.0


def _panels(
    comparison: Comparison, row_sizes: Floats, column_sizes: Floats, among: bool
) -> Iterator[_Panel]:
    left, n_rows, n_columns = 0, len(row_sizes), len(column_sizes)
    while left < n_columns and (top := left + 1 if among else 0) < n_rows:
        longest = column_sizes[min(left + comparison.width, n_columns) - 1]
        pairs = _BLOCK_SECONDS / comparison.seconds(row_sizes[(top + n_rows) // 2], longest)
        width = max(comparison.lanes, min(comparison.width, int(pairs**0.5)))
        columns = slice(left, min(left + width - width % comparison.lanes, n_columns))
        sizes = column_sizes[columns]
        size = sizes[-1] if comparison.lanes > 1 else sizes.mean()
        yield _Panel(columns, top, max(len(sizes), comparison.lanes), float(size))
        left = columns.stop


def _run(
    compute: Callable[[_Panel, slice, Mask], float],
    blocks: Iterator[_Block],
    total: float,
    threads: int,
    progress: Progress,
) -> None:
    """Workers take block after block, while the calling thread alone reports."""
    turn, stop, done = threading.Lock(), np.zeros(1, bool), [0.0] * threads

    def work(worker: int) -> None:
        while not stop[0]:
            with turn:
                block = next(blocks, None)
            if block is None:
                return
            done[worker] += compute(*block, stop)

    progress(Step(0, _TEXT))
    pool = ThreadPoolExecutor(threads, "measure")
    try:
        running = {pool.submit(work, worker) for worker in range(threads)}
        while running:
            ended, running = wait(running, _REPORT_SECONDS, FIRST_EXCEPTION)
            for future in ended:
                future.result()
            progress(Step(min(sum(done) / total, 1) if running and total else 1, _TEXT))
    finally:
        stop[0] = True
        # A library that is in the middle of one huge pair must not keep Cancel waiting.
        pool.shutdown(wait=False)
