"""The roles of columns: what is compared unasked, what the user sets, and what changes later."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer import InputError, Study, load
from explorer.cli.main import main
from explorer.data.choices import ChoiceNeeded
from explorer.data.importing import Importer, ImportOptions
from explorer.export.script import python_lines

RANDOM = np.random.default_rng(1)
IDS = pd.Index([f"p{at}" for at in range(20)], name="id")
CLINIC = pd.DataFrame(
    {
        "time": RANDOM.integers(100, 900, 20),
        "age": RANDOM.normal(50, 9, 20).round(1),
        "glucose": RANDOM.normal(6, 1, 20).round(2),
        "smoking_status": RANDOM.choice(["never", "former", "current"], 20),
        "outcome": ["ill", "well"] * 10,
    },
    IDS,
)
SPECIES = [f"Spec{letter}" for letter in "abcdefghijkl"]
COUNTS = pd.DataFrame(
    RANDOM.integers(1, 90, (20, 12)) * (RANDOM.random((20, 12)) < 0.55), IDS, SPECIES
)


@pytest.fixture
def saved(tmp_path):
    def save(frame, name="table.csv", **options):
        frame.to_csv(tmp_path / name, **options)
        return tmp_path / name

    return save


def test_features_are_numbers_and_categories_but_no_ids_or_dates(saved):
    days = 44_000 + 9 * np.arange(20)
    others = {"visit": days, "season": 2001 + np.arange(20) % 4, "lab_id": days * 7}
    data = load(saved(CLINIC.assign(seen=["2020-01-05", "2021-03-09"] * 10, **others)))
    assert data.compared_columns == ("time", "age", "glucose", "smoking_status")
    assert data.labels == tuple(CLINIC.outcome) and {*others, "seen"} <= set(data.metadata)


def test_the_user_sets_roles_singly_and_by_range(saved):
    roles = {"time:glucose": "metadata", "AGE": "compare", "smoking_status": "ignore"}
    data = load(saved(CLINIC), columns=roles, prepare=())
    np.testing.assert_allclose(data.matrix(), cdist(CLINIC[["age"]], CLINIC[["age"]]), atol=1e-9)
    assert list(data.metadata) == ["time", "glucose", "outcome"]
    data = load(saved(CLINIC), columns="smoking_status=class,time=name")
    assert (data.labels, data.names[0]) == (tuple(CLINIC.smoking_status), str(CLINIC.time.iloc[0]))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"glucos": "ignore"}, 'no column "glucos". Did you mean "glucose"'),
        ({"age": "drop"}, 'role "drop" for "age". Use one of "name"'),
        ({"age": "class", "time": "class"}, "Only one column can have the role class"),
        ({"time:smoking_status": "ignore"}, "role compare"),
        ("age", "Give each title with its role"),
    ],
)
def test_a_wrong_role_is_refused_with_the_way_on(saved, columns, message):
    with pytest.raises(InputError, match=message):
        load(saved(CLINIC), columns=columns)


def test_columns_of_the_label_table_take_roles_too(saved):
    sheet = saved(CLINIC[["time", "smoking_status", "outcome"]][::-1], "sheet.csv")
    roles = {"time": "compare", "smoking_status": "ignore"}
    data = load(saved(CLINIC[["age", "glucose"]]), sheet, columns=roles)
    np.testing.assert_array_equal(data.objects.items, CLINIC[["age", "glucose", "time"]])
    assert (data.labels, list(data.metadata)) == (tuple(CLINIC.outcome), ["outcome"])


def test_what_stands_beside_counts_is_metadata(saved):
    site = {"depth": RANDOM.integers(0, 40, 20), "NO3": RANDOM.random(20) + 1, "x": range(20)}
    table = pd.concat([pd.DataFrame(site, IDS), COUNTS.assign(year=2020)], axis=1)
    data = load(saved(table))
    assert (data.content, data.compared_columns) == ("counts", tuple(SPECIES))
    assert list(data.metadata) == [*site, "year"]


@pytest.mark.parametrize(
    ("table", "option", "answer", "compared"),
    [
        (COUNTS.assign(Moist=RANDOM.integers(1, 6, 20)), "columns", "Moist=metadata", 12),
        (COUNTS.clip(upper=3), "content", "counts", 12),
        (
            pd.DataFrame(RANDOM.normal(8, 3, (120, 1)) + RANDOM.normal(size=(120, 4)))
            .rename(index="G{}x".format)
            .set_axis(["liver", "lung", "gut", "skin"], axis=1),
            "transpose",
            "True",
            120,
        ),
    ],
)
def test_two_plausible_readings_make_a_question(saved, table, option, answer, compared):
    with pytest.raises(ChoiceNeeded) as asked:
        load(saved(table))
    assert asked.value.option == option and answer in asked.value.choices
    assert len(load(saved(table), **{option: answer}).compared_columns) == compared


@pytest.mark.parametrize(
    ("table", "answer"),
    [
        (CLINIC.rename(index={"p1": "p0"}), "id=replicate"),
        (CLINIC.assign(glucose=["high", *CLINIC.glucose[1:]]), "glucose=metadata"),
    ],
)
def test_a_column_that_stops_a_table_can_take_another_role(saved, table, answer):
    with pytest.raises(ChoiceNeeded, match=r"[Ll]ine 2") as asked:
        load(saved(table))
    assert answer in asked.value.choices and len(load(saved(table), columns=answer)) == 20


def test_monthly_states_are_compared_without_their_covariates(saved):
    months = [
        f"{month}.{year}" for year in (93, 94) for month in ("Jan", "Mar", "May", "Jul", "Sep")
    ]
    states = pd.DataFrame(RANDOM.choice(["school", "work"], (20, 10)), IDS, months)
    assert load(saved(CLINIC.join(states))).compared_columns == tuple(months)


def test_ucr_labels_are_found_before_whole_values(saved):
    days = 300 + 200 * np.sin(np.arange(24) / 4 + RANDOM.random((20, 1))) * RANDOM.random((20, 1))
    table = pd.DataFrame(np.column_stack([[1, 2] * 10, days.round()]))
    data = load(saved(table, header=False, index=False))
    assert (data.content, data.classes.sizes.tolist()) == ("series", [10, 10])


def test_the_preview_has_the_real_table_its_roles_and_one_sentence(saved):
    options = ImportOptions().with_roles({"time": "ignore", "glucose": "metadata"})
    found = Importer(saved(CLINIC)).understand(options)
    assert found.grid.roles == ["name", "ignore", "compare", "metadata", "compare", "class"]
    assert (found.grid.titles[4], found.grid.cell(3, 4)) == ("smoking_status", CLINIC.iloc[3, 3])
    assert found.summary() == (
        '20 objects, compared on 2 columns by Gower; 2 classes from "outcome"; '
        "1 column kept as metadata; 1 column ignored."
    )


def test_the_command_line_sets_roles_and_names_its_flags(saved, capsys):
    assert main(["info", str(saved(CLINIC)), "--columns", "time:age=ignore"]) == 0
    assert "compared on 2 columns" in capsys.readouterr().out
    assert main(["info", str(saved(COUNTS.assign(Moist=range(1, 21))))]) == 2
    assert "Set --columns to" in capsys.readouterr().err


def test_roles_change_in_a_reopened_study_as_one_undo_step(saved, tmp_path):
    source = saved(CLINIC)
    whole, without = (load(source, columns=roles) for roles in ({}, {"time": "ignore"}))
    Study(whole).save(tmp_path / "a.study")
    source.unlink()
    study = Study.open(tmp_path / "a.study")
    study.set_roles({"time": "ignore"})
    np.testing.assert_allclose(study.data.matrix(), without.matrix())
    study.train(explorer.RelationalGLVQ(1))
    new = saved(CLINIC.drop(columns=["time", "outcome"]), "new.csv")
    assert "time" not in study.data.metadata and len(study.classify(new).classes) == 20

    study.save(tmp_path / "b.study")
    study = Study.open(tmp_path / "b.study")
    study.set_roles({"time": "compare"})
    np.testing.assert_allclose(study.data.matrix(), whole.matrix(), atol=1e-7)
    study.undo()
    assert "time" not in study.data.compared_columns and study.model is not None


def test_the_script_repeats_roles_that_were_changed_later(saved):
    options = ImportOptions(columns={"time": "ignore"})
    study = Study(load(saved(CLINIC), columns=options.columns))
    study.set_roles({"time": "compare", "age": "metadata"})
    study.train(explorer.RelationalGLVQ(1))
    exec(python_lines(study, saved(CLINIC), options), again := {})
    np.testing.assert_allclose(again["study"].data.matrix(), study.data.matrix(), atol=1e-7)


def test_liver_is_classified_without_the_ignored_column(reference, saved):
    jobs = reference / "data" / "jobs"
    study = Study(load(jobs / "liver.csv", columns={"time": "ignore"}))
    study.train(explorer.RelationalGLVQ(1))
    new = saved(pd.read_csv(jobs / "liver_new.csv").drop(columns="time"), index=False)
    assert list(study.classify(new).classes) == list(study.classify(jobs / "liver_new.csv").classes)
    assert len(study.data.compared_columns) == 17


@pytest.mark.parametrize(
    ("time", "end"), [("time", "status"), ("futime", "fustat"), ("OS_MONTHS", "OS_STATUS")]
)
def test_a_time_of_follow_up_is_compared_only_on_request(saved, time, end):
    path = saved(
        CLINIC.drop(columns="smoking_status").rename(columns={"time": time, "outcome": end})
    )
    data = load(path)
    assert list(data.compared_columns) == ["age", "glucose"] and time in data.metadata
    assert any("gives the outcome away" in note for note in data.notes)
    assert time in load(path, columns={time: "compare"}).compared_columns
