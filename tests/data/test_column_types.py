"""The types of a sample sheet's columns, and the parts of names."""

from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.data.column_types import typed
from explorer.data.dates import day_of
from explorer.data.metadata import one_spelling
from explorer.data.name_parts import offered_parts, part_titled

FORMS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y"),
    *("%d-%b-%Y", "%d-%b-%y", "%d %B %Y", "%B %d, %Y", "%Y%m%d", "%Y-%m-%d 00:00:00"),
    *("%Y-%m-%dT14:30:00Z", "%m/%d/%Y 3:15 PM"),
)


def days(column):
    return [tuple(day_of(end).isoformat() for end in span) for span in column.limits]


@pytest.mark.parametrize("form", FORMS)
@given(st.dates(date(1960, 1, 1), date(2040, 1, 1)))
def test_dates_are_read_as_they_were_written(form, start):
    true = [start + timedelta(9 * step) for step in range(6)]
    column = typed("collection_date", [day.strftime(form) for day in true])
    assert column.type == "date" and list(map(day_of, column.values)) == true


def test_a_partial_date_spans_its_year_or_month_and_stays_text_in_a_table():
    column = typed("collected", ["2019", "2020-02", "Mar-2018", "3. März 2021", "2015/2016"])
    assert days(column) == [
        ("2019-01-01", "2019-12-31"),
        ("2020-02-01", "2020-02-29"),
        ("2018-03-01", "2018-03-31"),
        ("2021-03-03", "2021-03-03"),
        ("2015-01-01", "2016-12-31"),
    ]
    assert [column.entry(cell) for cell in ("2019", "3. März 2021")] == ["2019", date(2021, 3, 3)]


@pytest.mark.parametrize(
    "cells", [("01/02/2020", "03/04/2020"), ("13/01/2020", "01/13/2020"), ("21-03-15", "20-11-30")]
)
def test_an_open_order_of_day_and_month_is_never_guessed(cells):
    column = typed("date", cells)
    assert np.isnan(column.values).all() and len(column.question.choices) > 1
    for reading in column.question.choices:
        assert not np.isnan(typed("date", cells, reading).values).all()


@pytest.mark.parametrize(
    ("title", "cells", "expected"),
    [
        ("pH", ["6,5", "7", "7,25", "Not Applicable"], "number"),
        ("year", ["2018", "2019", "2021"], "number"),
        ("sampling date", ["2018", "2019", "2021"], "date"),
        ("ST", ["1", "388", "77", "na"], "category"),
        ("plate", ["001", "002", "010"], "category"),
        ("gene", ["SEPT9", "MARCH1", "Dec-1"], "category"),
        ("version", ["1.2.3", "1.10.0", "2.0.1"], "category"),
        ("lab number", [f"2019-{number:02}" for number in range(1, 40)], "text"),
        ("empty", ["", "missing"], "category"),
    ],
)
def test_a_column_gets_the_type_that_a_reader_would_give_it(title, cells, expected):
    assert typed(title, cells).type == expected


def test_decimal_commas_and_stray_words_among_numbers():
    column = typed("lead", ["0,5", "1.234,5", "2", "3", "4", "<LOD", "n.d."])
    assert np.array_equal(column.values, [0.5, 1234.5, 2, 3, 4, np.nan, np.nan], equal_nan=True)
    assert column.words == ["<LOD"]


def test_the_archives_terms_are_no_class_but_words_like_them_are():
    terms = ["NOT PROVIDED", "Missing", "missing: control sample", "restricted access"]
    assert one_spelling([*terms, "not_collected", "Not applicable"]) == ("",) * 6
    words = ("missing teeth", "None", "Na", "not infected")
    assert one_spelling(words) == words


NAMES = [
    f"{species}_{isolate}_{run}"
    for species in ("E_coli", "E_faecalis", "Listeria")
    for isolate in (1, 3)
    for run in "ab"
]


@pytest.mark.parametrize(
    ("title", "text", "expected"),
    [
        ("name: parts 1-2", "E_coli_3_b", "E_coli"),
        ("name: all but the last 2 parts", "Listeria_3_b", "Listeria"),
        ("name: part 2 from the end", "E_coli_3_b", "3"),
        ("name: part 3 split at |", "sp|P02768|ALBU_HUMAN", "ALBU_HUMAN"),
        ("name: part 1 split at digits", "ctrl12", "ctrl"),
        ("name: part 3", "blank_1", ""),
        ("path: last part split at /", "2020/site A/gut", "gut"),
    ],
)
def test_a_title_names_a_part(title, text, expected):
    columns = {"path": (text,)}
    assert part_titled(title, columns).of([text], columns) == (expected,)


def test_the_offered_parts_include_species_and_isolate_and_can_all_be_asked_for():
    offered = offered_parts(NAMES, {})
    assert offered["name: all but the last 2 parts"] == "E_coli_1_a → E_coli (3 values)"
    assert offered["name: all but the last part"] == "E_coli_1_a → E_coli_1 (6 values)"
    columns = [part_titled(title, {}).of(NAMES, {}) for title in offered]
    assert len(set(columns)) == len(columns)
    assert offered_parts(["anna", "bert", "carl"], {}) == {}
