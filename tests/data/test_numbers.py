"""Rows of numbers from text and to text."""

import numpy as np
import pytest

from explorer.data.tables.cells import split, values_of
from explorer.data.tables.numbers import format_numbers, parse_numbers


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_written_digits_identify_each_value(dtype):
    powers = (10.0 ** np.arange(-30, 30)).astype(dtype)
    spread = (10 ** np.random.default_rng(0).uniform(-30, 30, 100_000)).astype(dtype)
    values = np.concatenate([spread, powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf)])
    text = format_numbers(values, ",").decode()
    by_python = np.array([float(cell) for cell in text.split(",")])
    np.testing.assert_array_equal(by_python.astype(dtype), values)
    np.testing.assert_array_equal(parse_numbers(text, ",")[0], by_python)
    typed = np.array([0, 0.1, 120, 0.000666278], dtype)
    assert format_numbers(typed, " ") == b"0 0.1 120 0.000666278"


@pytest.mark.parametrize(
    ("text", "separator", "decimal", "values", "end"),
    [
        (",1.5,,NA,-2e3,,", ",", ".", [None, 1.5, None, None, -2000, None, None], 5),
        (" 1,5 ; ;2", ";", ",", [1.5, None, 2], 3),
        ("  1\t 2.5   NaN ", " ", ".", [1, 2.5, None], 3),
        ('"1,5","","2"', ",", ",", [1.5, None, 2], 3),
        ("\t\t", "\t", ".", [None] * 3, 0),
    ],
)
def test_gaps_padding_and_quotes_are_understood(text, separator, decimal, values, end):
    numbers, found = parse_numbers(text, separator, decimal)
    np.testing.assert_array_equal(numbers, np.array(values, float))
    assert found == end


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), (" ", "."), (",", ",")])
def test_a_row_is_read_as_its_cells_are_or_not_at_all(separator, decimal):
    pieces = [*'0123456789.,-+e" _x%é', "NA", "inf", *[separator] * 6, f'"{separator}"']
    generator, read = np.random.default_rng(0), 0
    for _ in range(3000):
        text = "".join(generator.choice(pieces, generator.integers(1, 7)))
        text = f'"{text}"' if generator.random() < 0.3 else text
        if text.strip() and (parsed := parse_numbers(text, separator, decimal)):
            values, words = values_of(split(text, separator), decimal)
            assert not words, text
            np.testing.assert_array_equal(parsed[0], values, text)
            read += 1
    assert read > 50
