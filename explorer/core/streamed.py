"""Rows of a large stored matrix, put in their geometry while they are multiplied."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core import stream_kernels as kernels
from explorer.core.arrays import Floats, Indices, aligned, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.mapped import before_reading
from explorer.core.parallel import worker_count

_ROWS_A_CALL = 8 * kernels.HEIGHT
# Above this share of the columns, going through all is faster than picking them out.
_DENSE_SHARE = 0.4
_CELLS_A_THREAD = 1 << 21
# More would only wait for the memory.
_MOST_THREADS = 4
_ALL = np.empty(0, np.intp)
_LINE = 16


@dataclass(frozen=True, eq=False)
class Streamed:
    """`geometry.apply(values[objects][:, columns])` as `Rows`, of which no copy is ever held."""

    values: NDArray[np.number]
    objects: Indices
    columns: Indices | None
    geometry: Geometry

    # Makes `array @ self` defer to `__rmatmul__`.
    __array_ufunc__ = None

    def __rmatmul__(self, weights: Floats, /) -> Floats:
        m, p = len(self.objects), math.prod(weights.shape[:-1])
        picked, width = self._visited()
        by_row = np.zeros((m + kernels.HEIGHT, p), np.float32)
        by_row[:m] = weights.reshape(p, m).T
        sums = _aligned(p, width)

        def work(tiles: slice) -> None:
            span = tiles.start * kernels.WIDTH, min(tiles.stop * kernels.WIDTH, width)
            self._run(kernels.mix_rows, slice(0, m), picked, span, lambda at: (by_row[at:], sums))

        _share_out(work, math.ceil(width / kernels.WIDTH), m * width)
        sums = sums[:, :width]
        if self.columns is not None and picked is _ALL:
            sums = sums.take(self.columns, axis=1)
        return sums.reshape(*weights.shape[:-1], sums.shape[1])

    def __matmul__(self, weights: Floats, /) -> Floats:
        m, p = len(self.objects), math.prod(weights.shape[1:])
        picked, width = self._visited()
        across, given = _aligned(p, width), weights.reshape(len(weights), p).T
        if self.columns is not None and picked is _ALL:
            for line, part in zip(across, given, strict=True):
                line[:width] = np.bincount(self.columns, part, width)
        else:
            across[:, :width] = given
        sums = np.zeros((m + kernels.HEIGHT, p), np.float32)

        def work(tiles: slice) -> None:
            rows = slice(tiles.start * kernels.HEIGHT, min(tiles.stop * kernels.HEIGHT, m))
            self._run(kernels.mix_columns, rows, picked, (0, width), lambda at: (across, sums[at:]))

        _share_out(work, math.ceil(m / kernels.HEIGHT), m * width)
        return sums[:m].reshape(m, *weights.shape[1:])

    def take(self, columns: Indices, /, axis: int) -> "Streamed":
        return replace(self, columns=columns if self.columns is None else self.columns[columns])

    def _visited(self) -> tuple[Indices, int]:
        n = self.values.shape[1]
        if self.columns is None or len(self.columns) > _DENSE_SHARE * n:
            return _ALL, n
        return self.columns.astype(np.intp), len(self.columns)

    def _run(
        self,
        kernel: Callable[..., None],
        rows: slice,
        picked: Indices,
        span: tuple[int, int],
        operands: Callable[[int], tuple[Floats, Floats]],
    ) -> None:
        tile = _aligned(kernels.HEIGHT, kernels.WIDTH)
        for top in range(rows.start, rows.stop, _ROWS_A_CALL):
            objects = self.objects[top : min(top + _ROWS_A_CALL, rows.stop)].astype(np.intp)
            before_reading(self.values, objects)
            values = self.values.view()
            if not is_compilable(values):
                values, objects = values[objects].astype(float, "C"), np.arange(len(objects))
            # So that one compiled version serves arrays in memory and mapped ones.
            values.flags.writeable = False
            factor = np.promote_types(values.dtype, np.float32).type(1 / self.geometry.scale)
            how = kernels.KINDS.index(self.geometry.kind), factor
            kernel(values, objects, picked, span, how, tile, *operands(top))


def is_compilable(values: NDArray[Any]) -> bool:
    usual = values.dtype.kind in "iu" or values.dtype in (np.float32, np.float64)
    return usual and values.dtype.isnative and values.flags.c_contiguous and values.flags.aligned


def _aligned(height: int, width: int) -> Floats:
    """Zeros, at least as wide, whose rows start on cache lines."""
    table = aligned(height, math.ceil(width / _LINE) * _LINE, np.float32)
    table[:] = 0
    return table


@cache
def _threads() -> int:
    return min(worker_count(), _MOST_THREADS)


def _share_out(work: Callable[[slice], None], tiles: int, cells: int) -> None:
    """No sum is split between threads, so the result does not depend on their number."""
    threads = min(_threads(), cells // _CELLS_A_THREAD)
    if threads < 2:
        return work(slice(0, tiles))
    first, *others = row_blocks(tiles, 1, math.ceil(tiles / threads))
    with ThreadPoolExecutor(threads - 1, "streaming") as pool:
        # With the caller's context, so that Cancel frees them too while a kernel compiles.
        started = [pool.submit(copy_context().run, work, part) for part in others]
        work(first)
        for future in started:
            future.result()
