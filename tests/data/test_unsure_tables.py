"""Tables that allow two readings, or whose titles mislead."""

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer import InputError, Study, load
from explorer.cli.main import main
from explorer.data.choices import ChoiceNeeded
from tests.data.specimens import workbook

RANDOM = np.random.default_rng(4)
VALUES = pd.DataFrame(RANDOM.normal(9, 2, (60, 4)).round(2), columns=["u", "v", "w", "q"])
CODES = np.arange(60) % 3
LOCI = ["adk", "fumC", "gyrB", "icd", "mdh", "purA", "recA"]
PROFILES = pd.DataFrame(1 + (RANDOM.random((9, 7)) < 0.2) * np.arange(3, 10), columns=LOCI)


@pytest.fixture
def saved(tmp_path):
    def save(table, name="table", **options):
        if isinstance(table, pd.DataFrame):
            table = table.to_csv(**{"index": False, **options})
        (tmp_path / name).write_bytes(table.encode() if isinstance(table, str) else table)
        return tmp_path / name

    return save


def asked(path, **options):
    with pytest.raises(ChoiceNeeded) as question:
        load(path, **options)
    return question.value.option, list(question.value.choices)


@pytest.mark.parametrize("titles", [[417, 23, 980, 55], [0, 1, 2, 3], [450, 550, 650, 750]])
def test_a_first_row_of_numbers_unlike_the_rest_is_asked_about(saved, titles):
    path = saved(VALUES.set_axis(titles, axis=1))
    assert asked(path) == ("header", ["True", "False"])
    np.testing.assert_array_equal(load(path, header=True).objects.items, VALUES)
    assert len(load(path, header="False")) == 61


def test_a_first_row_that_rises_by_chance_is_not_lost(saved, capsys):
    rows = pd.DataFrame([[1, 2, 3, 5, 8], *RANDOM.integers(1, 30, (15, 5))])
    path = saved(rows, header=False)
    assert asked(path)[0] == "header"
    np.testing.assert_array_equal(load(path, header=False).objects.items, rows)
    main(["info", str(path), "--no-header"])
    assert "16 objects" in capsys.readouterr().out


@pytest.mark.parametrize("place", [0, 4])
def test_lone_codes_at_either_end_may_be_the_class(saved, place):
    table = VALUES.copy()
    table.insert(place, "origin", CODES)
    assert asked(path := saved(table)) == ("label_column", ["origin", ""])
    assert load(path, label_column="origin").compared_columns == tuple(VALUES)
    assert load(path, label_column="").compared_columns == tuple(table)


def test_a_time_since_diagnosis_is_compared_and_a_patient_number_is_not(saved):
    table = VALUES.assign(pidnum=RANDOM.permutation(9000)[:60], Months_from_Diagnosis=CODES * 7)
    data = load(saved(table.assign(outcome=["ill", "well"] * 30)))
    assert data.compared_columns == (*VALUES, "Months_from_Diagnosis")


def test_the_last_attribute_of_arff_does_not_silently_beat_a_status(saved):
    rows = VALUES[["u", "v"]].assign(a=["dead", "alive"] * 30, b=["no", "no", "yes"] * 20)
    head = "@relation r\n@attribute u real\n@attribute v real\n@attribute {} {{dead,alive}}\n"
    head += "@attribute therapy {{no,yes}}\n@data\n"
    body = rows.to_csv(index=False, header=False)
    assert asked(saved(head.format("status") + body)) == ("label_column", ["status", "therapy"])
    assert load(saved(head.format("leaf") + body)).labels == tuple(rows.b)


def test_counts_with_few_zeros_are_not_taken_for_features_unasked(saved):
    counts = np.ceil(RANDOM.lognormal(3, 1.6, (60, 12))).astype(int)
    path = saved(pd.DataFrame(counts, columns=[f"Phylum{c}" for c in "abcdefghijkl"]))
    assert asked(path) == ("content", ["counts", "features"])


def test_three_columns_with_crossed_names_ask_what_an_object_is(saved):
    wide = pd.DataFrame(RANDOM.integers(1, 50, (6, 12)), list("ABCDEF"), range(701, 713))
    wide *= np.add.outer(range(6), range(12)) % 3 == 0
    long = wide.T.stack().reset_index()
    path = saved(long[long[0] > 0], header=False)
    assert asked(path) == ("columns", ["column 1=name", "column 2=name", "column 2=class"])
    data = load(path, columns="column 2=name")
    assert data.content == "counts"
    np.testing.assert_array_equal(data.objects.items, wide.loc[list(data.names)])
    assert len(load(path, columns="column 2=class")) == 24


def test_stacked_variables_are_compared_whatever_they_are_called(saved):
    wide = pd.DataFrame(RANDOM.integers(1, 50, (6, 4)), list("ABCDEF"), ["depth", "x", "year", "z"])
    long = wide.stack().rename_axis(["site", "species"]).reset_index(name="count")
    np.testing.assert_array_equal(load(saved(long)).objects.items, wide)


def test_objects_without_values_are_left_out_on_request(saved):
    table = VALUES.assign(outcome=["ill", "well"] * 30)
    table.iloc[7, :4] = np.nan
    with pytest.raises(ChoiceNeeded, match="1 object, first in line 9"):
        load(path := saved(table))
    data = load(path, missing="drop")
    assert data.names[6:8] == ("7", "9") and data.labels == tuple(table.outcome.drop(7))
    np.testing.assert_array_equal(data.objects.items, VALUES.drop(7))
    study = Study(load(path, missing="drop", measure="gower"))
    study.train(explorer.RelationalGLVQ(1))
    with pytest.raises(InputError, match="no values"):
        study.classify(path)


def test_notes_strewn_above_the_header_are_skipped(saved):
    notes = "Plots,,,\nsee the map,,,by Kim\nall,of,,these\ndried,,,twice\n"
    data = load(saved(notes + VALUES.to_csv(index=False)))
    assert (len(data), data.compared_columns) == (60, tuple(VALUES))


def test_numbered_titles_are_known_though_one_row_rises_too(saved):
    rows = pd.DataFrame(RANDOM.normal(size=(8, 50)).round(3))
    rows.iloc[3] = np.sort(rows.iloc[3])
    assert len(load(saved(rows))) == 8


def test_few_metabolites_in_rows_are_asked_about(saved):
    levels = 10 ** RANDOM.uniform(2, 7, (30, 1)) * RANDOM.uniform(1, 2, (30, 5))
    table = pd.DataFrame(levels.round(), [f"acid {at}" for at in range(30)], list("ABCDE"))
    assert asked(saved(table, index=True))[0] == "transpose"


def test_a_death_is_the_class_wherever_it_stands(saved):
    data = load(saved(VALUES[["u"]].assign(death=CODES % 2).join(VALUES[["v", "w"]])))
    assert (data.compared_columns, set(data.labels)) == (("u", "v", "w"), {"0", "1"})


def test_two_columns_of_dates_are_no_pairs_of_objects(saved):
    days = pd.date_range("2020-01-01", periods=12).astype(str).to_numpy()
    dates = pd.DataFrame(np.sort(RANDOM.choice(days, (60, 2))), columns=["relapsed", "last seen"])
    assert load(saved(dates.join(VALUES))).compared_columns == tuple(VALUES)


@pytest.mark.parametrize("barcodes", [False, True])
def test_a_sample_sheet_alone_is_refused(saved, barcodes):
    sheet = {"#SampleID": [f"S{at}" for at in range(12)], "site": list("ab") * 6}
    sheet |= {"diet": list("pqr") * 4, "cage": list("wxyz") * 3}
    if barcodes:
        del sheet["diet"], sheet["cage"]
        sheet["BarcodeSequence"] = ["".join(RANDOM.choice(list("ACGT"), 12)) for _ in range(12)]
    with pytest.raises(InputError, match="as their labels"):
        load(saved(pd.DataFrame(sheet), sep="\t"))


def test_a_description_is_no_rival_to_the_class(saved):
    names = [f"S{at}" for at in range(60)]
    sheet = pd.DataFrame(
        {"id": names, "body": ["gut", "skin"] * 30, "Description": ["old", "new", "redone"] * 20}
    )
    labels = saved(sheet, "labels")
    assert load(saved(VALUES.assign(id=names)), labels).labels == tuple(sheet.body)


ORANGE = [["u", "v", "w", "kind"], ["c", "c", "c", "d"], ["", "", "meta", "class"]]
ORANGE += [[at, at % 4, 9, at % 2] for at in range(6)]
LINES = [";".join(map(str, row)) for row in ORANGE]


@pytest.mark.parametrize(
    "content",
    [workbook(data=ORANGE), "\n".join(LINES), "\n".join([*LINES[:2], " ", *LINES[2:]])],
    ids=["workbook", "semicolons", "empty line"],
)
def test_the_header_of_orange_is_read_however_it_was_saved(saved, content):
    data = load(saved(content))
    assert (data.compared_columns, data.labels) == (("u", "v"), ("0", "1") * 3)


def test_profiles_with_a_repeated_or_empty_name_name_the_cause(saved):
    for first, names in (("id", "aabcdefgh"), ("#Name", ["", *"abcdefgh"])):
        table = pd.concat([pd.DataFrame({first: list(names), "ST": range(9)}), PROFILES], axis=1)
        with pytest.raises(InputError, match=r"line [23]"):
            load(saved(table, sep="\t"))


def test_a_sequence_type_beside_loci_in_capitals_is_asked_about(saved):
    table = PROFILES.rename(columns=str.upper).assign(ST=range(11, 20))
    assert asked(saved(table))[1][0] == "alleles"


def test_a_row_of_dashes_below_the_header_is_no_isolate(saved):
    head, body = PROFILES.to_csv(index_label="ST").split("\n", 1)
    assert len(load(saved(f"{head}\n{','.join('-' * 8)}\n{body}"))) == 9


def test_the_titles_of_bracken_and_plink_may_be_retyped(saved):
    reads = {f"S{at} Num": RANDOM.integers(1, 99, 5) for at in range(3)}
    head = {"Name": list("abcde"), "Taxonomy Id": range(5), "Taxonomy Lvl": "S"}
    assert load(saved(pd.DataFrame(head | reads | {"S0 Frac": 0.2}))).names == ("S0", "S1", "S2")
    pairs = "".join(f"f {a} f {b} 0.1 0.75\n" for a, b in ("ab", "ac", "bc"))
    assert load(saved("FID1\xa0IID1 FID2 IID2 Z0 DST\n" + pairs)).matrix()[0, 1] == 0.25


def test_spellings_that_differ_in_unicode_form_are_one_class(saved):
    data = load(saved(VALUES.assign(label=["pr\u00e9", "pre\u0301", "bois"] * 20)))
    assert len(set(data.labels)) == 2
