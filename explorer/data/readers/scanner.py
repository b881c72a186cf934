"""A compiled reader for the rows of large files. It leaves all but plain numbers to `rows`."""

import numpy as np
from numpy.typing import NDArray

from explorer.core.compiling import compiled

_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(301)])
_NEWLINE, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO, _A, _E, _N = b'\n "+-0aen'
_LOWER_CASE = 0x20
_MOST_DIGITS = 18
_EACH_BYTE = 0x0101010101010101
_TOP_BITS = ~(0x7F * _EACH_BYTE)


def scan(line: str, separator: str, decimal: str) -> tuple[NDArray[np.float64], int] | None:
    """As `long_rows.plain_numbers`."""
    text = np.frombuffer((line + "\n" * 8).encode(), np.uint8)
    numbers = np.empty(len(text))
    count, end = _scan(text, ord(separator), ord(decimal), numbers)
    return None if count < 0 else (numbers[:count], end)


@compiled()
def _eight_digits(text: NDArray[np.uint8], at: np.uint64) -> int:
    """The value of eight bytes, taken as one word, or -1 unless all of them are digits."""
    word = np.int64(0)
    for place in range(8):
        word |= np.int64(text[at + np.uint64(place)]) << (8 * place)
    digits = word - _ZERO * _EACH_BYTE
    if (digits | (word + 0x46 * _EACH_BYTE)) & _TOP_BITS:
        return -1
    pairs = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF
    fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF
    return (fours * 10_000 + (fours >> 32)) & 0xFFFFFFFF  # type: ignore[return-value]


@compiled(error_model="numpy")
def _scan(
    text: NDArray[np.uint8], separator: int, decimal: int, out: NDArray[np.float64]
) -> tuple[int, int]:
    """Read cells up to the eight newlines that end `text`, and that no loop steps over.

    Returns their count (-1 on failure), and their count without the empty ones at the end.
    """
    one = np.uint64(1)  # An unsigned index spares the test for a negative one.
    at, count, end = np.uint64(0), 0, 0
    while True:
        while text[at] == _SPACE:
            at += one
        if separator == _SPACE and text[at] == _NEWLINE:
            return count, end
        in_quotes = text[at] == _QUOTE
        if in_quotes:
            at += one
        opening, value = at, np.nan
        if text[at] | _LOWER_CASE == _N and text[at + one] | _LOWER_CASE == _A:
            at += one + one
            if text[at] | _LOWER_CASE == _N:
                at += one
        else:
            negative = text[at] == _MINUS
            if negative:
                at += one
            mantissa = digits = power = 0
            while _ZERO <= text[at] <= _ZERO + 9:
                if digits < _MOST_DIGITS:
                    mantissa = 10 * mantissa + (text[at] - _ZERO)
                else:
                    power += 1
                digits += 1
                at += one
            if text[at] == decimal and (in_quotes or decimal != separator):
                at += one
                while mantissa < 10 ** (_MOST_DIGITS - 8):
                    eight = _eight_digits(text, at)
                    if eight < 0:
                        break
                    mantissa = 10**8 * mantissa + eight
                    power -= 8
                    digits += 8
                    at += np.uint64(8)
                while _ZERO <= text[at] <= _ZERO + 9:
                    if mantissa < 10 ** (_MOST_DIGITS - 1) and power <= 0:
                        mantissa = 10 * mantissa + (text[at] - _ZERO)
                        power -= 1
                    digits += 1
                    at += one
            if digits and text[at] | _LOWER_CASE == _E:
                at += one
                sign = -1 if text[at] == _MINUS else 1
                if text[at] == _MINUS or text[at] == _PLUS:
                    at += one
                if not _ZERO <= text[at] <= _ZERO + 9:
                    return -1, 0
                exponent = 0
                while _ZERO <= text[at] <= _ZERO + 9 and exponent < 1000:
                    exponent = 10 * exponent + (text[at] - _ZERO)
                    at += one
                power += sign * exponent
            if abs(power) >= len(_POWERS_OF_TEN) or (power > 0 and digits > _MOST_DIGITS):
                return -1, 0
            if digits:
                scale = _POWERS_OF_TEN[abs(power)]
                value = mantissa / scale if power < 0 else mantissa * scale
                value = -value if negative else value
        out[count] = value
        count += 1
        if at > opening:
            end = count
        if in_quotes:
            if text[at] != _QUOTE:
                return -1, 0
            at += one
        while text[at] == _SPACE and separator != _SPACE:
            at += one
        if text[at] == _NEWLINE:
            return count, end
        if text[at] != separator:
            return -1, 0
        at += one
