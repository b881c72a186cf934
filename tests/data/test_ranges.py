"""A column of measurements becomes classes only by being cut into ranges."""

import json

import numpy as np
import pytest

import explorer
from explorer.cli.main import main
from explorer.data.categories import categories
from explorer.data.choices import ChoiceNeeded
from explorer.data.labels import with_labels
from explorer.data.ranges import Ranges, is_measurement, ranges_for
from explorer.export.report.methods import methods
from explorer.export.script import python_lines

RNG = np.random.default_rng(0)
PH = RNG.uniform(3, 12, 60).round(2)
NAMES = ("1: under 5", "2: 5 to under 10", "3: 10 or more")


def by_hand(values):
    return tuple(NAMES[int(value >= 5) + int(value >= 10)] for value in values)


def write(path, values, prefix="s"):
    rows = (f"{prefix}{at},{ph},{ph + at % 3 / 7},{at % 5 / 3}" for at, ph in enumerate(values))
    path.write_text("\n".join(["id,target,x,z", *rows]))
    return path


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "soil.csv", PH)


@pytest.fixture(params=["opening", "later"])
def study(request, table):
    if request.param == "opening":
        return explorer.Study(explorer.load(table, label_column="target", ranges=[10, 5]))
    study = explorer.Study(explorer.load(table))
    study.use_class_column("target", ranges=[10, 5])
    return study


def test_a_measurement_is_asked_about_wherever_it_is_chosen(table):
    data = explorer.load(table)
    for choose in (
        lambda **answer: explorer.load(table, label_column="target", **answer),
        lambda **answer: with_labels(data, table, "target", **answer),
        lambda **answer: (
            (s := explorer.Study(data), s.use_class_column("target", **answer))[0].data
        ),
    ):
        with pytest.raises(ChoiceNeeded, match="looks like a measurement") as asked:
            choose()
        assert (asked.value.option, list(asked.value.choices)) == ("ranges", [*"2345", "none"])
        assert np.abs(choose(ranges="3").classes.sizes - 20).max() <= 2
        assert len(choose(ranges="none").classes.names) == len(set(PH))


def test_the_command_line_names_its_flag(table, capsys):
    command = ["info", str(table), "--label-column", "target"]
    assert main(command) == 2 and "Set --ranges to" in capsys.readouterr().err
    assert main([*command, "--ranges", "at=5,10", "--json"]) == 0
    sizes = json.loads(capsys.readouterr().out)["classes"]
    assert list(sizes.items()) == [(name, by_hand(PH).count(name)) for name in NAMES]


def test_ranges_are_in_order_and_saved(study, tmp_path):
    assert (study.data.labels, study.data.classes.names) == (by_hand(PH), NAMES)
    study.save(tmp_path / "soil.study")
    assert explorer.Study.open(tmp_path / "soil.study").data.ranges == (Ranges("target", (5, 10)),)
    assert 'made by cutting "target" at 5 and 10' in methods(study)[0]


def test_new_cases_and_added_objects_get_the_same_ranges(study, tmp_path):
    study.train(explorer.RelationalGLVQ(prototypes_per_class=1, random_state=0))
    values = [1.5, 5, 9.99, 10, 40]
    new = write(tmp_path / "new.csv", values, "n")
    assert study.classify(new).labels == by_hand(values)
    study.add_objects(new)
    assert study.data.labels == by_hand([*PH, *values])
    assert study.data.metadata["target"][-1] == "40"


def test_objects_added_to_a_matrix_get_the_same_ranges(table, tmp_path):
    names, values = [*(f"s{at}" for at in range(60)), "n0", "n1"], np.append(PH, [4, 11])
    gaps = np.abs(values[:, None] - values)
    np.savez(tmp_path / "d.npz", D=gaps[:60, :60], ids=names[:60])
    study = explorer.Study(explorer.load(tmp_path / "d.npz", table, ""))
    study.use_class_column("target", ranges=[5, 10])
    rows = [["id", "target", *names], *([names[at], values[at], *gaps[at]] for at in (60, 61))]
    (tmp_path / "new.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    study.add_objects(tmp_path / "new.csv")
    assert study.data.labels == by_hand(values)


@pytest.mark.parametrize("ranges", [3, "none"])
def test_the_script_cuts_the_same_way(table, ranges):
    study, scope = explorer.Study(explorer.load(table)), {}
    study.use_class_column("target", ranges)
    study.train(explorer.RelationalNeuralGas(n_prototypes=2, random_state=0))
    exec(python_lines(study, table), scope)
    assert scope["study"].data.labels == study.data.labels


@pytest.mark.parametrize(
    ("title", "values", "expected"),
    [
        ("y", RNG.normal(size=200).round(2), True),
        ("y", RNG.integers(25, 350, 440), True),
        ("Age (years)", RNG.integers(18, 80, 5000), True),
        ("pH", [f"{value:.2f}".replace(".", ",") for value in PH], True),
        ("y", [*PH, "<LOD", "NA"], True),
        ("y", RNG.integers(0, 10, 200), False),
        ("y", RNG.integers(1, 23, 60), False),
        ("y", np.arange(300) % 200, False),
        ("y", np.repeat(RNG.choice(9999, 40), 5), False),
        ("y", RNG.permutation(9999)[RNG.zipf(1.4, 200) % 9999], False),
        ("MLST ST", RNG.integers(1, 2000, 200), False),
        ("pH", [4, 4.4, 4.7, 5, 5.5, 7] * 9 + [4.5], True),
        ("dose", [0.1, 0.5, 2.5, 10] * 5, False),
    ],
)
def test_codes_are_told_from_measurements(title, values, expected):
    assert is_measurement(title, tuple(map(str, values))) is expected


@pytest.mark.parametrize("scale", [1e-7, 1, -1, 1e9])
@pytest.mark.parametrize("count", [2, 5, 12])
def test_even_ranges_rise_and_none_is_empty(scale, count):
    values = np.sort(scale * np.random.default_rng(1).normal(size=300).round(1))
    cells = [*map(str, values)]
    classes = categories(ranges_for("y", cells, count).of(cells))
    assert len(classes.names) == count and (np.diff(classes.codes) >= 0).all()


def test_words_stay_and_gaps_have_no_range():
    assert Ranges("y", (5, 10)).of(["4,5", "NA", "<LOD", ""]) == (NAMES[0], "", "<LOD", "")


@pytest.mark.parametrize("ranges", [1, 2.5, "many", "at=", [], [float("nan")], [99]])
def test_a_senseless_cut_is_refused(table, ranges):
    with pytest.raises(explorer.InputError, match=r"ranges cannot be|into one range"):
        explorer.load(table, label_column="target", ranges=ranges)
