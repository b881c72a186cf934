"""Real files from other programs, against values that were recorded independently."""

import json

import numpy as np
import pytest

from explorer import InputError, load
from explorer.core.progress import silent
from explorer.data.choices import ChoiceNeeded
from explorer.data.contents import Contents
from explorer.data.matrices.written import NotAMatrix

REFUSED = {
    "public/orange_slovenian_towns.dst": "Line 47 has 44 values instead of 45",
    "public/circuitscape_resistances.out": 'no value for 30 pairs, starting with "1" and "3"',
    "public/circuitscape_resistances_3columns.out": "no value for 30 pairs",
}


def as_written(path):
    return Contents(path).matrix(silent)


def check_matrix(path, expected, refusal):
    if refusal:
        with pytest.raises(InputError, match=refusal) as raised:
            load(path)
        if expected.get("damaged"):
            return
        assert list(raised.value.choices) == ["drop", "shortest-path", "most-distant"]
    data = load(path, missing="most-distant" if refusal else None)
    written = as_written(path).values
    assert (len(data), data.kind) == (expected["n"], expected["kind"])
    assert data.names[0] == (expected["first"] or "1")
    assert data.names[-1] == (expected["last"] or str(expected["n"]))
    assert np.triu(np.isnan(written) & np.isnan(written.T), 1).sum() == expected["missing"]
    for row, column, value in expected["cells"]:
        assert written[row, column] == pytest.approx(value, rel=1e-12)
        top = 100 if np.nanmax(written) > 1 else 1
        distance = top - value if data.kind == "similarity" else value
        slack = expected.get("asymmetry", 1e-12)
        assert data.matrix()[column, row] == pytest.approx(distance, abs=slack)


def test_every_real_matrix_gives_its_recorded_values_or_its_refusal(reference):
    recorded = json.loads((reference / "formats/expected.json").read_text("utf-8"))
    matrices = {file: entry for file, entry in recorded.items() if entry["cells"]}
    assert len(matrices) >= 48
    for file, expected in matrices.items():
        print(file)
        check_matrix(reference / "formats" / file, expected, REFUSED.get(file))


def test_no_real_table_of_objects_passes_for_a_matrix(reference):
    files = [*reference.glob("data/shapes/*.csv"), *reference.glob("data/raw/*.?sv")]
    assert len(files) > 15
    for path in files:
        if path.name != "chromosome_costs.csv":
            with pytest.raises(NotAMatrix):
                as_written(path)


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
