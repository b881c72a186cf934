"""Edit distance and time warping of one object against a panel of others, one in each lane.

A cell of the alignment's table depends on its left neighbour, so the compiler cannot vectorise
along a row. Explicit vectors across the lanes keep the neighbours in registers instead.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.compiling import compiled

LANE_BYTES = 128
"""Four of AVX2's sixteen registers: enough to hide each step's latency, and three still fit."""
DTW_LANES = LANE_BYTES // 8
_intrinsic: Any = extending.intrinsic


class _Lanes(types.Type):
    """The compiler's type for one float of every lane."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(f"Lanes({dtype})")
        element = ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType()
        self.vector = ir.VectorType(element, 8 * LANE_BYTES // dtype.bitwidth)


@register_model(_Lanes)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _define(operation: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    type_callable(operation)(lambda _: lambda a, b: a if isinstance(a, _Lanes) and a == b else None)
    lower_builtin(operation, _Lanes, _Lanes)(lambda _, code, __, pair: instruction(code, *pair))


def _least(a: Any, b: Any) -> Any:
    """The smaller value in each lane, in compiled code only."""


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(_least, lambda code, a, b: code.select(code.fcmp_ordered("<", a, b), a, b))


def _address(context: Any, code: Any, row: Any, arguments: Any) -> Any:
    start = context.make_array(row)(context, code, arguments[0]).data
    return code.gep(code.bitcast(start, _Lanes(row.dtype).vector.as_pointer()), [arguments[1]])


@_intrinsic
def _load(_: Any, row: Any, column: Any) -> Any:
    """One column of a contiguous row that holds the lanes' values interleaved."""
    return _Lanes(row.dtype)(row, types.intp), lambda context, code, _, arguments: code.load(
        _address(context, code, row, arguments), align=1
    )


@_intrinsic
def _store(_: Any, row: Any, column: Any, lanes: Any) -> Any:
    def generate(context: Any, code: Any, _: Any, arguments: Any) -> None:
        code.store(arguments[2], _address(context, code, row, arguments), align=1)

    return types.void(row, types.intp, lanes), generate


@_intrinsic
def _in_all(_: Any, value: Any) -> Any:
    """The same value in every lane."""

    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
        vector, whole = signature.return_type.vector, ir.IntType(32)
        first = code.insert_element(vector(ir.Undefined), arguments[0], whole(0))
        return code.shuffle_vector(first, first, ir.VectorType(whole, vector.count)(None))

    return _Lanes(value)(value), generate


@compiled()
def edit_block(
    symbols: Indices,
    starts: Indices,
    rows: Indices,
    panel: Indices,
    profile: Floats,
    ends: Indices,
    indel: np.floating,
    unit: np.floating,
    work: Floats,
    out: Floats,
    stop: Mask,
) -> None:
    """`panel` holds the lanes' symbols, `ends` their lengths, `profile[s]` the costs of s for them.

    Without a profile, every substitution costs `unit`.
    """
    lanes, cells, gap = LANE_BYTES // work.itemsize, work[0], _in_all(indel)
    longest, zero = len(panel) // lanes, gap - gap
    for row in range(len(rows)):
        # Added up like the first column, so that both orders of a pair are rounded alike.
        left = zero
        for j in range(longest + 1):
            _store(cells, j, left)
            left = left + gap
        for i in range(starts[rows[row]], starts[rows[row] + 1]):
            if stop[0]:
                return
            symbol = symbols[i]
            if len(profile):
                costs = profile[symbol]
            else:
                costs = work[1]
                for k in range(len(panel)):
                    costs[k] = unit * (panel[k] != symbol)
            diagonal = _load(cells, 0)
            left = diagonal + gap
            _store(cells, 0, left)
            for j in range(longest):
                above = _load(cells, j + 1)
                left = _least(diagonal + _load(costs, j), _least(above, left) + gap)
                _store(cells, j + 1, left)
                diagonal = above
        for lane in range(len(ends)):
            out[row, lane] = cells[ends[lane] * lanes + lane]


@compiled()
def dtw_block(
    points: Floats,
    starts: Indices,
    rows: Indices,
    panel: Floats,
    ends: Indices,
    window: int,
    work: Floats,
    out: Floats,
    stop: Mask,
) -> None:
    """The least sum of squares. `panel[c]` is channel c of each lane; `ends` are their lengths."""
    channels, never = points.shape[1], _in_all(np.inf)
    shortest = longest = ends[0]
    for end in ends:
        shortest, longest = min(shortest, end), max(longest, end)
    cells, squares, last = work[0], work[1], panel[channels - 1]
    for row in range(len(rows)):
        first = starts[rows[row]]
        n = starts[rows[row] + 1] - first
        is_plain = channels == 1 and (shortest == longest or window >= max(n, longest))
        for j in range(longest + 1):
            _store(cells, j, never if j else _in_all(0.0))
        for i in range(n):
            if stop[0]:
                return
            # The band is wider on one side by the difference in length, so that a path exists.
            low = max(0, i - window - max(0, n - shortest))
            high = min(longest, i + window + max(0, longest - n) + 1)
            x = _in_all(points[first + i, channels - 1])
            if not is_plain:
                for j in range(low, high):
                    step = x - _load(last, j)
                    _store(squares, j, step * step)
                for channel in range(channels - 1):
                    x, values = _in_all(points[first + i, channel]), panel[channel]
                    for j in range(low, high):
                        step = x - _load(values, j)
                        _store(squares, j, _load(squares, j) + step * step)
                for lane in range(len(ends)):
                    for j in range(low, i - window - max(0, n - ends[lane])):
                        squares[j * DTW_LANES + lane] = np.inf
                    for j in range(i + window + max(0, ends[lane] - n) + 1, high):
                        squares[j * DTW_LANES + lane] = np.inf
            diagonal, left = _load(cells, low), never
            _store(cells, low, left)
            for j in range(low, high):
                above, step = _load(cells, j + 1), x - _load(last, j)
                square = step * step if is_plain else _load(squares, j)
                left = _least(_least(diagonal, above), left) + square
                _store(cells, j + 1, left)
                diagonal = above
        for lane in range(len(ends)):
            out[row, lane] = cells[ends[lane] * DTW_LANES + lane]
