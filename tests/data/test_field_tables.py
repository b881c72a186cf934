"""Tables as ecologists, microbiologists and clinicians keep them."""

import numpy as np
import pandas as pd
import pytest

from explorer import load
from explorer.data.importing import Importer, ImportOptions
from tests.data.specimens import workbook

RANDOM = np.random.default_rng(0)
SITES, SPECIES = [f"S{at}" for at in range(1, 13)], ["Carex", "Juncus", "Poa", "Salix", "Vicia"]
PRESENT = np.add.outer(range(12), range(5)) % 5 > 1
COUNTS = pd.DataFrame(RANDOM.integers(2, 30, (12, 5)) * PRESENT, SITES, SPECIES)
LONG = COUNTS.rename_axis("site").reset_index().melt("site", var_name="species", value_name="count")
LONG = LONG[LONG["count"] > 0]
VALUES = pd.DataFrame(RANDOM.normal(9, 2, (12, 3)).round(2), SITES, ["x", "y", "z"])
RANKS = {"Kingdom": "Bacteria", "Class": list("ppqqq"), "Genus": SPECIES}


@pytest.fixture
def understood(tmp_path):
    def understand(table, **options):
        (tmp_path / "table").write_bytes(table.encode() if isinstance(table, str) else table)
        return Importer(tmp_path / "table").understand(ImportOptions(**options))

    return understand


def frame_of(found):
    data = found.finish()
    return pd.DataFrame(data.objects.items, data.names, data.objects.features)


@pytest.mark.parametrize(
    "text",
    [
        COUNTS.replace(0, np.nan).to_csv(index_label="Plot"),
        COUNTS.T.to_csv(index_label="Species"),
        COUNTS.T.assign(**RANKS).set_axis([f"ASV{at}" for at in range(5)]).to_csv(),
        COUNTS.assign(numOtus=5).to_csv(index_label="id"),
        LONG.to_csv(index=False),
        LONG.assign(depth=LONG["site"].map(VALUES["x"]), year=2020).to_csv(),
    ],
    ids=["blanks", "species in rows", "ranks", "mothur", "long", "long with site data"],
)
def test_counts_are_the_same_in_every_layout(understood, text):
    found = understood(text)
    assert (found.content, found.objects.items.shape) == ("counts", COUNTS.shape)
    np.testing.assert_array_equal(frame_of(found).loc[SITES, SPECIES], COUNTS)


def test_a_blank_beside_written_zeros_stays_unknown(understood):
    found = understood(COUNTS.mask(COUNTS > 20).to_csv(), content="counts")
    np.testing.assert_array_equal(found.objects.items, COUNTS.mask(COUNTS > 20))


def test_a_site_in_two_years_is_two_objects(understood):
    both = pd.concat([LONG.assign(year=year) for year in (2020, 2021)])
    found = understood(
        both[["site", "year", "species", "count"]].to_csv(index=False), label_column=""
    )
    assert found.size == 24
    np.testing.assert_array_equal(frame_of(found).loc["S3 2021", SPECIES], COUNTS.loc["S3"])


def test_the_rows_of_a_long_table_are_objects_if_species_is_the_class(understood):
    assert understood(LONG.to_csv(index=False), label_column="species").size == len(LONG)


def test_a_test_that_a_patient_lacks_is_unknown(understood):
    long = VALUES.rename_axis("patient").reset_index().melt("patient", var_name="test")
    expected = VALUES.copy()
    expected.loc["S12", "z"] = np.nan
    pd.testing.assert_frame_equal(frame_of(understood(long[:-1].to_csv(index=False))), expected)


@pytest.mark.parametrize("units", [",mm,kg/m2,%", "unit,(a),[b],", ",years,,mg/L", ",-,-,-"])
def test_a_row_of_units_is_skipped(understood, units):
    found = understood(VALUES.to_csv(index_label="id").replace("S1,", f"{units}\nS1,"))
    pd.testing.assert_frame_equal(frame_of(found), VALUES)
    assert "line 2" in found.notes[0]


@pytest.mark.parametrize(("title", "step"), [("MRN", 7), ("Plot", 10), ("Proband", 1)])
def test_numbers_that_name_the_objects_are_no_feature(understood, title, step):
    found = understood(VALUES.set_axis(101 + step * np.arange(12)).to_csv(index_label=title))
    assert (found.objects.features, found.grid.cell(0, 0)) == (("x", "y", "z"), "101")


def test_a_few_repeated_words_are_classes_whatever_their_title(understood):
    table = VALUES.assign(body=["gut", "skin", "tongue"] * 4, place=["a", "b"] * 6)
    found = understood(table.to_csv(index_label="id"))
    assert (found.content, set(found.question.choices)) == ("features", {"body", "place"})


def test_a_cover_sheet_is_passed_over(understood):
    rows = [("id", *VALUES), *VALUES.itertuples(name=None)]
    found = understood(workbook(About=[("Study 12",), ("See the next sheet",)], Data=rows))
    pd.testing.assert_frame_equal(frame_of(found), VALUES)
    assert '"Data" was read' in found.notes[0]


def test_a_periodic_table_is_no_damaged_matrix(understood):
    values = np.add.outer(range(12), range(6)) % 3 + 0.5
    found = understood(pd.DataFrame(values, SITES, list("abcdef")).to_csv())
    np.testing.assert_array_equal(found.objects.items, values)


def test_series_of_unequal_length_are_stretched_for_euclidean_distance(tmp_path):
    ramps = [np.linspace(0, 4, 3), np.linspace(0, 4, 5), np.linspace(1, 5, 9)]
    pd.DataFrame(map(pd.Series, ramps)).add_prefix("t").to_csv(tmp_path / "ramps.csv")
    data = load(tmp_path / "ramps.csv", measure="euclidean")
    np.testing.assert_allclose(data.matrix()[0], [0, 0, 5**0.5], atol=1e-9)
    assert "5 steps" in data.notes[-1]


def test_typographic_minus_signs_in_utf_8_are_not_taken_for_windows_text(understood):
    values = np.random.default_rng(0).normal(size=96)
    rows = [f"S{at // 4:02},forest,{at % 4 * 30},{value}\n" for at, value in enumerate(values)]
    found = understood("patient,arm,time,glucose\n" + "".join(rows).replace("-", "\u2212"))
    np.testing.assert_array_equal(np.ravel(found.objects.items), values)


@pytest.mark.parametrize(("slip", "label"), [("Drug", "arm"), ("placebo", "")])
def test_a_class_in_a_long_table_may_vary_in_case_and_is_never_lost_silently(
    understood, slip, label
):
    rows = [f"p{i},{'drug' if i < 3 else 'placebo'},{t},{i * t}.5\n" for i, t in np.ndindex(6, 5)]
    found = understood("patient,arm,time,level\n" + "".join(rows).replace("drug", slip, 1))
    assert found.label_column == label and '"arm"' in " ".join(found.notes)
