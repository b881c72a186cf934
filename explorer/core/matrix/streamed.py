"""Rows of a large stored matrix, put in their geometry while they are multiplied."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, aligned, row_blocks
from explorer.core.compiling import compiled
from explorer.core.geometry import Geometry
from explorer.core.matrix.mapped import before_reading
from explorer.core.parallel import worker_count

# Above this share of the columns, going through all is faster than picking them out.
_DENSE_SHARE = 0.4
_CELLS_A_THREAD = 1 << 21
# More would only wait for the memory.
_MOST_THREADS = 4
_ALL = np.empty(0, np.intp)
_LINE = 16
KINDS = ("given", "squared", "rbf")
HEIGHT, WIDTH = 8, 512
"""Of a tile, which stays in the fastest cache."""
_ROWS_A_CALL = 8 * HEIGHT
_F = np.float32
_kernel = compiled(fastmath={"contract", "reassoc", "nsz", "nnan"})
_inlined = njit(inline="always")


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
        by_row = np.zeros((m + HEIGHT, p), np.float32)
        by_row[:m] = weights.reshape(p, m).T
        sums = _aligned(p, width)

        def work(tiles: slice) -> None:
            span = tiles.start * WIDTH, min(tiles.stop * WIDTH, width)
            self._run(mix_rows, slice(0, m), picked, span, lambda at: (by_row[at:], sums))

        _share_out(work, math.ceil(width / WIDTH), m * width)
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
        sums = np.zeros((m + HEIGHT, p), np.float32)

        def work(tiles: slice) -> None:
            rows = slice(tiles.start * HEIGHT, min(tiles.stop * HEIGHT, m))
            self._run(mix_columns, rows, picked, (0, width), lambda at: (across, sums[at:]))

        _share_out(work, math.ceil(m / HEIGHT), m * width)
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
        tile = _aligned(HEIGHT, WIDTH)
        for top in range(rows.start, rows.stop, _ROWS_A_CALL):
            objects = self.objects[top : min(top + _ROWS_A_CALL, rows.stop)].astype(np.intp)
            before_reading(self.values, objects)
            values = self.values.view()
            if not is_compilable(values):
                values, objects = values[objects].astype(float, "C"), np.arange(len(objects))
            # So that one compiled version serves arrays in memory and mapped ones.
            values.flags.writeable = False
            factor = np.promote_types(values.dtype, np.float32).type(1 / self.geometry.scale)
            how = KINDS.index(self.geometry.kind), factor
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


@intrinsic
def _prefetch(_: Any, address: Any) -> Any:
    """Asks for the memory at an address, which need not be valid, and does not wait for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, whole = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, whole, whole, whole])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        to_read, second_level, data = whole(0), whole(2), whole(1)
        builder.call(
            function, [builder.inttoptr(arguments[0], pointer), to_read, second_level, data]
        )

    return types.void(types.intp), generate


@_inlined
def _one_minus_exp(x: Any) -> Any:
    """`1 - exp(-x)` to float32's precision, also near 0, in a form that vectorises."""
    x = min(x, _F(18))
    halvings = np.int32(x * _F(1.442695041) + _F(0.5))
    r = _F(halvings) * _F(0.6931471806) - x
    tail = _F(1 / 24) + r * (_F(1 / 120) + r * (_F(1 / 720) + r * _F(1 / 5040)))
    expm1 = r * (_F(1) + r * (_F(1 / 2) + r * (_F(1 / 6) + r * tail)))
    power = np.int32((127 - halvings) << 23).view(np.float32)
    return max(_F(1) - power, _F(0)) - power * expm1


@_kernel
def _fill(tile: Any, values: Any, rows: Any, columns: Any, left: int, right: int, how: Any) -> None:
    """Absent rows leave earlier numbers in the tile. `columns` is empty for all of them."""
    kind, factor = how
    for at in range(len(rows)):
        row, line = values[rows[at]], tile[at]
        if len(columns):
            picked = columns[left:right]
            for j in range(len(picked)):
                line[j] = row[np.uintp(picked[j])] * factor
        else:
            cells = row[left:right]
            for j in range(len(cells)):
                line[j] = cells[j] * factor
            # The next tile arrives while this one is multiplied.
            ahead = np.intp(cells.ctypes.data) + WIDTH * values.itemsize
            for offset in range(0, WIDTH * values.itemsize, 64):
                _prefetch(ahead + offset)  # type: ignore[call-arg]
        # The bounds keep a huge value outside a subset finite, so that its zero weight cancels it.
        if kind == 0:
            for j in range(right - left):
                line[j] = min(line[j], _F(1e38))
        elif kind == 1:
            for j in range(right - left):
                line[j] = min(line[j] * line[j], _F(1e38))
        else:
            for j in range(right - left):
                line[j] = _one_minus_exp(_F(0.5) * line[j] * line[j])


@_kernel
def mix_rows(
    values: Any, rows: Any, columns: Any, span: Any, how: Any, tile: Any, weights: Any, sums: Any
) -> None:
    """`sums[:, span] += weights.T @ G[rows, span]`. `weights` is (m padded to whole tiles, p)."""
    for top in range(0, len(rows), HEIGHT):
        for left in range(span[0], span[1], WIDTH):
            right = min(left + WIDTH, span[1])
            _fill(tile, values, rows[top : top + HEIGHT], columns, left, right, how)
            for k in range(len(sums)):
                w, out = weights[top : top + HEIGHT, k], sums[k, left:right]
                a, b, c, d, e, f, g, h = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
                for j in range(len(out)):
                    upper = a * tile[0, j] + b * tile[1, j] + c * tile[2, j] + d * tile[3, j]
                    lower = e * tile[4, j] + f * tile[5, j] + g * tile[6, j] + h * tile[7, j]
                    out[j] += upper + lower


@_kernel
def mix_columns(
    values: Any, rows: Any, columns: Any, span: Any, how: Any, tile: Any, weights: Any, sums: Any
) -> None:
    """`sums += G[rows, span] @ weights[:, span].T`. `sums` is (m padded to whole tiles, p)."""
    for top in range(0, len(rows), HEIGHT):
        for left in range(span[0], span[1], WIDTH):
            right = min(left + WIDTH, span[1])
            _fill(tile, values, rows[top : top + HEIGHT], columns, left, right, how)
            for k in range(len(weights)):
                w = weights[k, left:right]
                a = b = c = d = e = f = g = h = _F(0)
                for j in range(len(w)):
                    a, b = a + w[j] * tile[0, j], b + w[j] * tile[1, j]
                    c, d = c + w[j] * tile[2, j], d + w[j] * tile[3, j]
                    e, f = e + w[j] * tile[4, j], f + w[j] * tile[5, j]
                    g, h = g + w[j] * tile[6, j], h + w[j] * tile[7, j]
                for at, total in enumerate((a, b, c, d, e, f, g, h)):
                    sums[top + at, k] += total


@_inlined
def _word(bits: Any, zero: Any) -> Any:
    return np.uint64(0) if bits == zero else np.uint64(bits)


@_inlined
def _mixed(word: Any, key: Any) -> Any:
    return (word ^ (word >> np.uint64(32))) * np.uint64(key)


@_kernel
def rows_are_clean(bits: Any, first: int, zero: Any, limit: Any, keys: Any, above: Any) -> bool:
    """Whether the rows from `first` on are below `limit`, 0 on the diagonal, and symmetric.

    `above` gathers each column's keyed sum above the diagonal, which must equal its row's sum left
    of it (Freivalds' test, in whole numbers). `zero` is another pattern of bits for 0.
    """
    for at in range(len(bits)):
        i, row = first + at, bits[at]
        before = highest = np.uint64(0)
        for j in range(i):
            word = _word(row[j], zero)
            before, highest = before + _mixed(word, keys[j]), max(highest, word)
        after, sums, key = row[i + 1 :], above[i + 1 :], keys[i]
        for j in range(len(after)):
            sums[j] += _mixed(_word(after[j], zero), key)
        if before != above[i] or highest > limit or _word(row[i], zero):
            return False
    return True
