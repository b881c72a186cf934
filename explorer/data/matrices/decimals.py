"""A compiled writer of numbers as decimal text that reads back to the very same values."""

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats
from explorer.core.compiling import compiled

_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(23)])  # All of these are exact.
_MOST_CHARACTERS = 26
_ZERO, _POINT = b"0."


def joined(values: Floats, separator: str, single: bool) -> bytes | None:
    """Each value after a separator; None if one is too large or small to go without an exponent.

    With `single`, the digits need only identify a float32.
    """
    text = np.empty(_MOST_CHARACTERS * len(values), np.uint8)
    end = _write(values.astype(np.float64), ord(separator), single, text)
    return None if end < 0 else text[:end].tobytes()


@compiled()
def _halves(value: float) -> tuple[float, float]:
    spread = value * (2.0**27 + 1)
    high = spread - (spread - value)
    return high, value - high


@compiled()
def _rounded_product(value: float, scale: float) -> int:
    """The nearest whole number, also beyond 2^53, by Dekker's exact product."""
    product = value * scale
    (a, b), (c, d) = _halves(value), _halves(scale)
    error = ((a * c - product) + a * d + b * c) + b * d
    whole = np.floor(product)
    return int(whole) + int(np.rint(product - whole + error))


@compiled(error_model="numpy")
def _write(
    values: NDArray[np.float64], separator: int, single: bool, out: NDArray[np.uint8]
) -> int:
    at, ten = 0, np.uint64(10)
    for value in values:
        whole = places = 0
        if value != 0:
            if not 1e-12 < value < 1e15:
                return -1
            # Try the digits that a typed value can have, then the two more that always suffice.
            places = max(0, (6 if single else 14) - int(np.floor(np.log10(value))))
            if places + 2 >= len(_POWERS_OF_TEN):
                return -1
            whole = int(np.rint(value * _POWERS_OF_TEN[places]))
            back = whole / _POWERS_OF_TEN[places]
            if (np.float32(back) if single else back) != value:
                places += 2 + (whole <= 10 ** (6 if single else 14) and places < 20)
                whole = _rounded_product(value, _POWERS_OF_TEN[places])
        digits = np.uint64(whole)
        while places and digits % ten == 0:
            digits //= ten
            places -= 1
        length = places + 1
        while length < 19 and digits >= _POWERS_OF_TEN[length]:
            length += 1
        out[at] = separator
        at += 1 + length + (places > 0)
        back_at = at - 1
        for place in range(length):
            if place == places > 0:
                out[back_at] = _POINT
                back_at -= 1
            out[back_at] = _ZERO + digits % ten
            digits //= ten
            back_at -= 1
    return at
