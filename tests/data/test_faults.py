"""Small files that imitate the faults of real ones, each against its recorded right reading."""

import json
import os
from pathlib import Path

import pytest

from explorer import InputError, load


def recorded_cases():
    listing = Path(os.environ.get("EXPLORER_REFERENCE", ""), "faults", "cases.jsonl")
    cases = map(json.loads, listing.read_text().splitlines() if listing.exists() else [])
    return [pytest.param(case, id=case["file"]) for case in cases]


def check_reading(data, right):
    found = {
        "n": len(data),
        "ids": list(data.names),
        "labels": list(data.labels or ()),
        "groups": list(data.groups or ()),
        "kind": data.content,
        "n_features": len(data.compared_columns),
    }
    asked = found.keys() & right.keys()
    assert {key: found[key] for key in asked} == {key: right[key] for key in asked}
    assert set(right.get("features", ())) <= set(data.compared_columns)
    assert set(right.get("not_features", ())).isdisjoint(data.compared_columns)
    matrix = data.matrix()
    # Alleles are recorded as shares of the loci.
    unit = len(data.compared_columns) if data.content == "alleles" else 1
    for row, column, value in right.get("cells", ()):
        assert matrix[row, column] == pytest.approx(value * unit, abs=1e-4)
    if pairs := right.get("much_nearer"):
        assert 2 * matrix[tuple(pairs[0])] < matrix[tuple(pairs[1])]
    for word in right.get("note_names", ()):
        assert word in " ".join(data.notes)


@pytest.mark.parametrize("case", recorded_cases())
def test_a_file_is_read_right_or_refused_for_its_real_cause(reference, case):
    folder, options, right = reference / "faults", dict(case["load"]), case["right"]
    if "labels" in options:
        options["labels"] = folder / options["labels"]
    try:
        data = load(folder / case["file"], **options)
    except InputError as refusal:
        words = right.get("refusal_names") or right.get("or_refusal_names")
        assert words and all(word in str(refusal) for word in words), str(refusal)
    else:
        assert "refusal_names" not in right
        check_reading(data, right)
