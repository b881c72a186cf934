import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.charts.words.groups import group_protocol, group_verdict
from explorer.cli.main import main
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.data.labels import with_labels
from explorer.export.report.methods import group_methods
from explorer.learning.evaluation.group_results import Adjustment
from tests.samples import write_csv


def clinic(times=1, **columns):
    """Age moves the objects. Older patients are ill more often, which adds nothing."""
    rng = np.random.default_rng(0)
    age = rng.integers(20, 80, 40)
    X = np.tile(rng.normal(size=(40, 4)) + age[:, None] / 15, (times, 1))
    ill = np.where(age + rng.normal(0, 12, 40) > 50, "ill", "well")
    columns = {"state": ill, "age": age, "ward": np.arange(40) % 4 + 1} | columns
    metadata = {title: tuple(map(str, cells)) * times for title, cells in columns.items()}
    names = tuple(f"s{index}" for index in range(len(X)))
    return Dataset("clinic", names, DenseMatrix(cdist(X, X)), metadata["state"], metadata=metadata)


def verdict(study):
    return group_verdict(study.state.evidence[-1])


def test_numbers_are_covariates_unless_declared_categories():
    study = explorer.Study(clinic())
    test = study.test_groups("ward")
    assert (test.numeric, test.classes) == (True, ())
    assert verdict(study).startswith("No evidence that the objects change with the values of")
    assert study.test_groups("ward", categories="Ward").classes == ("1", "2", "3", "4")
    study.test_groups("age", categories=["age"])
    assert "random groups would account for" in verdict(study)


def test_numbers_that_serve_as_classes_or_replicates_are_codes():
    study = explorer.Study(clinic())
    study.use_group_column("ward")
    assert study.test_groups(adjust_for="ward").adjusted_for == (Adjustment("ward", False),)
    study.use_group_column(None)
    study.use_class_column("ward")
    assert not study.test_groups().numeric and not study.test_groups("ward").numeric


def test_numbers_are_read_as_typed_and_a_stray_word_is_named():
    values = np.arange(38) * 250
    columns = {
        "plain": [*values, "", ""],
        "grouped": [*(f"{value:,}" for value in values), "NA", "-"],
        "comma": [*(f"{value / 1000}".replace(".", ",") for value in values), "", "n/a"],
        "flawed": [*values, "<5", ""],
    }
    study = explorer.Study(clinic(**columns))
    plain, *others = (study.test_groups(title) for title in ("plain", "grouped", "comma"))
    assert plain.n_objects == 38
    assert [test.pseudo_f for test in others] == pytest.approx([plain.pseudo_f] * 2)
    with pytest.raises(explorer.InputError, match='holds numbers, but also "<5"'):
        study.test_groups("flawed")


def test_adjusting_removes_a_difference_that_another_column_explains():
    study = explorer.Study(clinic())
    assert study.test_groups().p == 0.001
    assert study.test_groups(adjust_for="age").p > 0.05
    assert 'differ after adjusting for "age"' in verdict(study)
    methods = " ".join(group_methods(study.state.evidence[-1]))
    assert '"age" as a number' in methods and "Freedman and Lane" in methods
    for column, words in ("state", "is the column to test"), ("sex", "There is no column"):
        with pytest.raises(explorer.InputError, match=words):
            study.test_groups(adjust_for=column)


def test_clusters_of_the_same_matrix_are_not_adjusted_for():
    study = explorer.Study(clinic())
    study.train(explorer.RelationalNeuralGas(n_prototypes=2))
    study.turn_into_classes()
    with pytest.raises(explorer.InputError, match="distort"):
        study.test_groups("age", adjust_for=list(study.data.found_columns))


def test_a_saved_test_goes_out_of_date_with_a_column_that_it_was_adjusted_for(tmp_path):
    study = explorer.Study(clinic(times=2))
    test = study.test_groups("age", adjust_for=["ward", "state"], independent_copies=True)
    study.save(tmp_path / "a.study")
    assert explorer.Study.open(tmp_path / "a.study").state.evidence[0].result == test
    for title, changes in ("other", []), ("ward", ["the columns adjusted for"]):
        base = study.state.base
        study.use_data(replace(base, metadata={**base.metadata, title: ("1", "2") * 40}))
        assert study.state.outdating(study.state.evidence[0]) == changes


def test_copies_are_counted_once_and_the_result_says_so():
    once, study = explorer.Study(clinic()).test_groups("ward"), explorer.Study(clinic(times=3))
    test = study.test_groups("ward")
    assert test.pseudo_f == pytest.approx(once.pseudo_f)
    assert "counted once, which left out 80 objects" in group_protocol(test)
    test = study.test_groups("ward", independent_copies=True)
    assert test.n_objects == 120 and "taken as independent" in group_protocol(test)


def test_the_command_line_adjusts_and_says_what_it_assumed(tmp_path, capsys):
    data = clinic(times=2)
    matrix, labels = write_csv(data, tmp_path)
    rows = [("id", *data.metadata), *zip(data.names, *data.metadata.values(), strict=True)]
    labels.write_text("\n".join(map(",".join, rows)))
    command = ["evaluate", str(matrix), "--labels", str(labels), "--label-column", "state"]
    command += ["--adjust-for", "age", "--adjust-for", "ward", "--categories", "ward"]
    assert main(command) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert '"age" as a number, "ward" as categories' in printed
    assert "add --independent-copies" in printed
    assert main([*command, "--independent-copies", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["permanova"]["n_objects"] == 80


def test_the_diets_do_not_differ_before_they_began(reference):
    path = reference / "data" / "jobs" / "diet_baseline.csv"
    study = explorer.Study(explorer.load(path, label_column="Diet", group_column="Subject"))
    test = study.test_groups(permutations=9999)
    assert (test.exact, test.n_units, test.p) == (True, 20, 118 / 1024)
    assert "whole arms" in group_protocol(test)


def test_the_vaginal_samples_give_the_figures_recorded_from_vegan(reference):
    folder = reference / "data" / "jobs" / "vaginal"
    data = with_labels(explorer.load(folder / "taxatable.txt"), folder / "mapping.txt", "")
    study = explorer.Study(data)
    for column, adjust_for, categories, r_squared, f in (
        ("Total_number_reads", [], [], 0.004879548593, 1.922162333),
        ("Ethnic_Group", ["pH", "Total_number_reads"], [], 0.02282013282, 3.356699885),
        ("Nugent_score", ["Ethnic_Group", "pH"], ["Nugent_score"], 0.1110630744, 5.450671911),
    ):
        test = study.test_groups(column, 9, adjust_for=adjust_for, categories=categories)
        assert (test.r_squared, test.pseudo_f) == pytest.approx((r_squared, f))
