"""docs/study-format.md against the archived studies, which together use the whole format."""

import json
import re
import shutil
import zipfile
from collections import defaultdict
from pathlib import Path

import pytest

from explorer.study.archive import model_records  # noqa: F401 (it fills KINDS)
from explorer.study.archive.fields import KINDS
from explorer.study.archive.layout import VERSION

FILES = [Path(__file__).with_name(f"format-{n}.study") for n in (*range(1, VERSION + 1), "3-table")]
MODELS = sorted(Path(__file__).parent.glob("*.model"))
PAGE = (Path(__file__).parents[3] / "docs" / "study-format.md").read_text("utf-8")


def fields_in(value, path):
    """Each field at any depth, as its path and whether it is filled."""
    if isinstance(value, list):
        for item in value:
            yield from fields_in(item, path)
    elif isinstance(value, dict):
        for name, part in value.items():
            yield (*path, name), part is not None
            yield from fields_in(part, (*path, name))


def stored_in(file):
    stored = defaultdict(bool)
    with zipfile.ZipFile(file) as archive:
        for record in map(json.loads, archive.open("records.jsonl")):
            for path, filled in fields_in(record, (record.pop("record"),)):
                stored[path] |= filled
    return stored


@pytest.fixture(scope="module")
def stored():
    return [stored_in(file) for file in FILES]


def rows_about(kind):
    """The row that names a record in its first cell, and those below with an empty one."""
    rows = re.search(rf"^\| [^|\n]*`{kind}`[^|\n]*\|.*\n(\| \|.*\n)*", PAGE, re.MULTILINE)
    return rows[0] if rows else ""


def test_the_archived_studies_fill_every_field_of_every_record(stored):
    paths = set().union(*stored)
    assert {path[0] for path in paths.union(*map(stored_in, MODELS))} == {
        *KINDS,
        "array",
        "outside array",
    }
    assert {path for path in paths if not any(each.get(path) for each in stored)} == set()


def test_the_manual_names_every_field_under_its_record(stored):
    paths = set().union(*stored, *map(stored_in, MODELS))
    places = {path: rows_about(path[0]) if len(path) == 2 else PAGE for path in paths}
    assert {path for path, text in places.items() if f"`{path[-1]}`" not in text} == set()


@pytest.mark.parametrize("version", range(2, VERSION + 1))
def test_the_manual_marks_what_each_format_brought(stored, version):
    *earlier, new = ({(path[0], path[-1]) for path in each} for each in stored[:version])
    old = set().union(*earlier)
    for kind, field in new - old:
        if kind in dict(old):
            assert re.search(rf"`{field}`\?? \({version}\)", PAGE), (kind, field)
        elif kind != "outside array":
            assert f"| `{kind}` ({version}) |" in PAGE


def test_the_manuals_example_reads_a_matrix(tmp_path, monkeypatch):
    shutil.copy(FILES[0], tmp_path / "work.study")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], variables := {})
    assert variables["D"].sum() == 3749
