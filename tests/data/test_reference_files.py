"""Real files from other programs, against values that were recorded independently."""

import json

import numpy as np
import pytest

from explorer import load
from explorer.core.progress import silent
from explorer.data.choices import ChoiceNeeded
from explorer.data.readers import reader_for
from explorer.data.source import opened

FILES = [
    "public/r_write_csv_na_diagonal.csv",
    "public/r_write_table_quoted.tsv",
    "public/pandas_named_index.csv",
    "public/laurasiatherian.csv",
    "public/padded_cells.csv",
    "public/row_column_names_differ.csv",
    "public/no_names_vegan.txt",
    "public/moving_pictures_dm.tsv",
    "public/pyani_ANIb_percentage_identity.tab",
    "public/snp_dists.tsv",
    "public/snp_dists_lower.csv",
    "public/circuitscape_resistances.out",
    "generated/square.npy",
    "generated/condensed.npy",
    "generated/bundle.npz",
    "generated/r_write_csv2.csv",
    "generated/r_write_table_default.txt",
    "generated/r_mangled_names.csv",
    "generated/numeric_ids.csv",
    "generated/windows_1252.csv",
    "generated/utf8_bom.csv",
    "generated/rounding_asymmetry.csv",
    "generated/upper_triangle.csv",
]


@pytest.mark.parametrize("file", FILES)
def test_a_real_file_gives_its_recorded_values(reference, file):
    expected = json.loads((reference / "formats/expected.json").read_text("utf-8"))[file]
    path = reference / "formats" / file
    with opened(path) as source:
        written = reader_for(source).read(source, silent)
    for row, column, value in expected["cells"]:
        assert written.values[row, column] == pytest.approx(value, rel=1e-12)

    if expected["missing"]:
        with pytest.raises(ChoiceNeeded, match=f"{expected['missing']} pairs"):
            load(path)
    data = load(path, missing="most-distant")
    assert (len(data), data.kind) == (expected["n"], expected["kind"])
    assert data.names[0] == (expected["first"] or "1")
    assert data.names[-1] == (expected["last"] or str(expected["n"]))
    for row, column, value in expected["cells"]:
        distance = 1 - value if data.kind == "similarity" else value
        if value != -1:
            slack = expected.get("asymmetry", 1e-12)
            assert data.matrix()[column, row] == pytest.approx(distance, abs=slack)


def test_qiime_metadata_is_joined_by_name(reference):
    folder = reference / "formats/public"
    files = folder / "moving_pictures_dm.tsv", folder / "moving_pictures_metadata.tsv"
    with pytest.raises(ChoiceNeeded) as refusal:
        load(*files)
    assert refusal.value.choices["body-site"] == "4 classes: gut, left palm, right palm, tongue"
    assert "barcode-sequence" not in refusal.value.choices

    data = load(*files, "body-site", "subject")
    rows = [line.split("\t") for line in files[1].read_text().splitlines()]
    site_of = {row[0]: row[2] for row in rows}
    assert data.labels == tuple(site_of[name] for name in data.names)
    assert set(data.groups) == {"subject-1", "subject-2"}
    assert "L3S242" in " ".join(data.notes)


@pytest.mark.parametrize("name", ["catcortex", "splice"])
def test_a_suite_bundle_opens_unchanged(reference, name):
    path = reference / "data/suite" / f"{name}.npz"
    data, stored = load(path), np.load(path)
    np.testing.assert_array_equal(data.matrix(), stored["D"], strict=True)
    assert (data.names, data.labels) == (tuple(stored["ids"]), tuple(stored["y"]))
    assert data.notes == ()
