"""Classes and replicates from a table of labels: for tables of objects, and for mixed groups."""

import json

import numpy as np
import openpyxl
import pytest

import explorer
from explorer.cli.main import main
from explorer.data.choices import ChoiceNeeded
from explorer.data.labels import with_labels

NAMES = [f"S{at}" for at in range(12)]
DIET = ("hay",) * 6 + ("grain",) * 6
PEN = tuple(f"p{at // 2}" for at in range(12))
COUNTS = np.random.default_rng(0).integers(0, 50, (12, 5))
OTUS = {f"OTU{at}": column.tolist() for at, column in enumerate(COUNTS.T)}


def rows_of(columns, names=NAMES):
    return [["id", *columns], *map(list, zip(names, *columns.values(), strict=True))]


def write(path, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.fixture
def labels(tmp_path):
    columns = {"diet": DIET, "barn": "ew" * 6, "pen": PEN}
    header, *rows = rows_of(columns)
    return write(tmp_path / "samples.csv", [header, *rows[::-1]])


@pytest.fixture(params=["rows", "columns", "array", "folder"])
def objects(request, tmp_path):
    if request.param == "array":
        np.savez(tmp_path / "counts.npz", X=COUNTS, ids=NAMES)
        return tmp_path / "counts.npz"
    if request.param == "folder":
        (folder := tmp_path / "texts").mkdir()
        for name in NAMES:
            (folder / f"{name}.txt").write_text(f"a few words on {name}")
        return folder
    rows = rows_of(OTUS)
    return write(tmp_path / "c.csv", rows if request.param == "rows" else zip(*rows, strict=True))


def test_objects_take_each_column_that_is_offered(objects, labels):
    with pytest.raises(ChoiceNeeded) as asked:
        explorer.load(objects, labels)
    assert "diet" in asked.value.choices
    data = explorer.load(objects, labels, "diet", "pen")
    assert (data.names, data.labels, data.groups) == (tuple(NAMES), DIET, PEN)


def test_a_column_that_neither_table_has_is_refused(objects, labels):
    with pytest.raises(ChoiceNeeded, match=r'no column "feed".*"diet"'):
        explorer.load(objects, labels, "feed")
    with pytest.raises(explorer.InputError, match='no column "feed"'):
        explorer.load(objects, label_column="feed")


def test_the_command_line_takes_both_columns(objects, labels, capsys):
    options = ["--labels", str(labels), "--label-column", "diet", "--group-column", "pen"]
    assert main(["info", str(objects), *options, "--json"]) == 0
    told = json.loads(capsys.readouterr().out)
    assert (told["classes"], told["groups"]) == ({"grain": 6, "hay": 6}, 6)


@pytest.mark.parametrize("asked", [None, "feed"])
def test_the_class_may_be_in_one_table_and_the_replicates_in_the_other(tmp_path, asked):
    sizes = {"length": np.linspace(1, 2, 12), "width": np.linspace(3, 1, 12) ** 2}
    table = write(tmp_path / "t.csv", rows_of({"feed": DIET, **sizes}))
    pens = write(tmp_path / "pens.csv", rows_of({"pen": PEN}))
    data = explorer.load(table, pens, asked, "pen")
    assert (data.labels, data.groups, data.objects.features) == (DIET, PEN, tuple(sizes))


def test_a_class_that_both_tables_have_is_not_compared(tmp_path):
    grade = {"grade": [1, 2, 3] * 4}
    table = write(tmp_path / "t.csv", rows_of(grade | OTUS))
    data = explorer.load(table, write(tmp_path / "grades.csv", rows_of(grade)))
    assert data.classes.names == ("1", "2", "3") and data.objects.features == tuple(OTUS)


@pytest.mark.parametrize("swapped", [False, True])
def test_objects_and_labels_share_a_workbook(tmp_path, swapped):
    book, rows = openpyxl.Workbook(), rows_of(OTUS)
    for row in zip(*rows, strict=True) if swapped else rows:
        book.active.append(row)
    sheet = book.create_sheet("samples")
    for row in rows_of({"diet": DIET}):
        sheet.append(row)
    book.save(path := tmp_path / "both.xlsx")
    data = explorer.load(path, path)
    assert (data.names, data.labels) == (tuple(NAMES), DIET)


def test_a_class_that_was_not_collected_is_none(objects, tmp_path):
    cells = ("not provided", "not collected", *DIET[2:])
    data = explorer.load(objects, write(tmp_path / "l.csv", rows_of({"diet": cells})))
    assert data.labels == ("", "", *DIET[2:])


def test_the_reference_pairs_join(reference):
    lines = (reference / "faults" / "cases.jsonl").read_text().splitlines()
    cases = [case for case in map(json.loads, lines) if case["file"].startswith("join_")]
    assert cases
    for case in cases:
        options = case["load"] | {"labels": reference / "faults" / case["load"]["labels"]}
        data = explorer.load(reference / "faults" / case["file"], **options)
        for key in case["right"].keys() & {"labels", "groups"}:
            assert list(getattr(data, key)) == case["right"][key]


def test_a_real_table_of_taxa_takes_its_mapping_file(reference):
    folder = reference / "data" / "jobs" / "vaginal"
    header, *rows = (line.split("\t") for line in (folder / "mapping.txt").read_text().splitlines())
    truth = {row[0]: row[header.index("Ethnic_Group")] for row in rows}
    data = explorer.load(folder / "taxatable.txt", folder / "mapping.txt", "Ethnic_Group")
    assert data.labels == tuple(truth[name] for name in data.names)


@pytest.fixture
def patients(tmp_path):
    """Three similar samples of each patient, whose class is random; one sample's differs."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(30, 8)).repeat(3, axis=0) + rng.normal(0, 0.05, (90, 8))
    classes = rng.permutation(["ill", "well"] * 15).repeat(3).tolist()
    classes[0] = "ill" if classes[0] == "well" else "well"
    columns = {"class": classes, "patient": [f"P{at // 3}" for at in range(90)]}
    columns |= {f"x{at}": column for at, column in enumerate(points.T)}
    return write(tmp_path / "patients.csv", rows_of(columns, [f"s{at}" for at in range(90)]))


def test_one_odd_label_keeps_the_patients_together(patients):
    data = explorer.load(patients)
    assert data.groups == data.metadata["patient"]
    assert any('The class varies within 1 group: "P0"' in note for note in data.notes)
    learners = {"mine": explorer.RelationalGLVQ(prototypes_per_class=1, random_state=0)}
    result = explorer.Study(data).evaluate(learners, folds=3, repeats=1, baselines=False)
    assert all(len(set(folds)) == 1 for folds in result.folds.assignment.reshape(-1, 3))


def test_patients_stay_together_when_the_class_is_chosen_later(patients):
    study = explorer.Study(explorer.load(patients, label_column=""))
    study.use_class_column("class")
    assert study.data.groups == study.data.metadata["patient"]


def test_subjects_that_had_every_treatment_stay_together(objects, tmp_path):
    table = write(tmp_path / "l.csv", rows_of({"diet": "ab" * 6, "subject": PEN}))
    assert explorer.load(objects, table).groups == PEN


def test_the_numbers_of_replicates_are_no_groups(objects, tmp_path):
    table = write(tmp_path / "l.csv", rows_of({"diet": DIET, "replicate": "123" * 4}))
    assert explorer.load(objects, table).groups is None


def test_more_labels_keep_the_chosen_replicates(objects, labels, tmp_path):
    data = explorer.load(objects, labels, "diet", "pen")
    later = write(tmp_path / "later.csv", rows_of({"outcome": "aabb" * 3}))
    assert with_labels(data, later).groups == PEN
    assert with_labels(data, later, group_column="").groups is None
