import ast
from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer.data.importing import ImportOptions
from explorer.data.recipes.measuring import measured, recipe_for
from explorer.export.script import python_lines
from tests.samples import blobs, write_csv

DATA = blobs(spread=2.5)


def run(lines):
    scope = {}
    exec(lines, scope)
    return scope["study"]


def assert_reproduces(lines, study):
    again = run(lines)
    np.testing.assert_array_equal(again.model.coefficients_, study.model.coefficients_)
    assert again.model.prototype_labels_.tolist() == study.model.prototype_labels_.tolist()
    assert again.model.labels_.tolist() == study.model.labels_.tolist()
    assert again.readout.names == study.readout.names
    return again


@pytest.fixture
def files(tmp_path):
    matrix, labels = write_csv(DATA, tmp_path)
    rows = (
        f"{name},{label},{'ab'[at % 2]},r{at // 2},{'xyz'[at % 3]}"
        for at, (name, label) in enumerate(zip(DATA.names, DATA.labels, strict=True))
    )
    labels.write_text("\n".join(["id,site,side,pair,batch", *rows]))
    return matrix, ImportOptions(labels, "site", "")


@pytest.fixture
def study(files):
    return explorer.Study(explorer.load(files[0], files[1].labels, "site", ""))


def test_a_matrix_is_loaded_and_trained_with_only_the_unusual_settings(study, files):
    study.train(explorer.RelationalGLVQ(np.int64(2), geometry="squared", random_state=3))
    lines = python_lines(study, *files)
    assert "(prototypes_per_class=2, geometry='squared', random_state=3)" in lines
    assert "Study.open" not in lines
    assert_reproduces(lines, study)


def test_the_edits_in_force_at_training_are_replayed_and_later_ones_are_not(study, files):
    study.use_class_column("side")
    study.use_group_column("pair")
    study.use_subset("batch", ["x", "y"])
    study.relabel([0, 3], "b")
    study.exclude(4)
    study.override(0, 1, 0.125)
    study.set_aside_check()
    study.train(explorer.RelationalGLVQ({"a": 2}, n_exemplars=2))
    scores = study.scores
    study.exclude(6)
    lines = python_lines(study, *files)
    assert "Study.open" not in lines
    assert assert_reproduces(lines, study).scores == scores


def test_a_check_set_of_any_seed_stays_unseen(study, files):
    study.set_aside_check(0.4, seed=7)
    study.train(explorer.RelationalNeuralGas(4, median=True))
    assert_reproduces(python_lines(study, *files), study)


@pytest.mark.parametrize("changed_later", [False, True])
def test_raw_strings_are_measured_again_with_their_cost_table(tmp_path, changed_later):
    rng, path, costs = np.random.default_rng(0), tmp_path / "strings.csv", tmp_path / "costs.csv"
    rows = [f"s{i},{'ab'[i % 2]},{''.join(rng.choice(list('ACG'), 12))}" for i in range(20)]
    path.write_text("\n".join(["id,label,sequence", *rows]))
    costs.write_text(",A,C,G\nA,0,1,3\nC,1,0,2\nG,3,2,0\n")
    settings = {"indel": 2.5, "substitution": costs}
    options = {} if changed_later else settings
    study = explorer.Study(data := explorer.load(path, **options))
    if changed_later:
        study.use_data(measured(data, recipe_for(data.objects, **settings)))
    study.train(explorer.RelationalGLVQ(2))
    lines = python_lines(study, path, options)
    assert ("costs.csv" in lines) != changed_later and "Study.open" not in lines
    again = assert_reproduces(lines, study)
    np.testing.assert_array_equal(again.data.matrix(), study.data.matrix())


@pytest.mark.parametrize("on_map", [False, True])
def test_a_clustering_of_an_example_is_tuned_and_named_again(on_map):
    study = explorer.Study(explorer.load_example("shapes"))
    study.exclude(range(0, 200, 2))
    study.redraw_map()
    study.train(explorer.SupportVectorClustering(), on_map=on_map)
    study.tune(sigma=0.6 * study.model.sigma_, outlier_share=0.1)
    study.name_prototype(0, "ring")
    lines = python_lines(study)
    assert "load_example('shapes')" in lines and "Study.open" not in lines
    assert assert_reproduces(lines, study).model.sigma_ == study.model.sigma_


@pytest.mark.parametrize(
    "edit",
    [
        lambda study: study.drop_prototype(0, 1),
        lambda study: (study.exclude(0), study.refine()),
        lambda study: study.merge_classes(DATA.classes.names[:2], "both"),
    ],
)
def test_an_edited_model_is_said_to_come_from_the_saved_study(study, files, tmp_path, edit):
    study.train(explorer.RelationalGLVQ(1))
    edit(study)
    study.save(saved := tmp_path / "work.study")
    lines = python_lines(explorer.Study.open(saved), *files, saved=saved)
    assert "no settings" in lines
    assert_reproduces(lines, study)


def test_labels_that_the_file_lacks_come_from_the_saved_study(files, tmp_path):
    study = explorer.Study(data := explorer.load(files[0]))
    study.use_data(replace(data, labels=DATA.labels))
    study.train(explorer.RelationalGLVQ(1))
    study.train(explorer.RelationalGLVQ(2))
    study.use_model(0)
    study.save(saved := tmp_path / "work.study")
    lines = python_lines(study, files[0], saved=saved)
    assert "explorer.load" not in lines and "study.train" in lines
    assert_reproduces(lines, study)


def test_a_model_without_a_seed_is_not_trained_again(study, files):
    study.train(explorer.RelationalGLVQ(1, random_state=None))
    lines = python_lines(study, *files)
    assert "without a fixed seed" in lines and "train(" not in lines


def test_no_name_becomes_code(tmp_path):
    odd = "a'\"\\\nraise SystemExit #\r\u2028"
    names = (odd, *DATA.names[1:])
    study = explorer.Study(replace(DATA, title=odd, names=names))
    study.exclude(odd)
    study.train(explorer.RelationalGLVQ(1))
    study.name_prototype(0, note=odd + ".")
    study.save(saved := tmp_path / "it's.study")
    again = assert_reproduces(python_lines(study, saved=saved), study)
    assert again.model.model_.prototypes[0].note == odd + "."
    assert not any(isinstance(n, ast.Raise) for n in ast.walk(ast.parse(python_lines(study))))


def test_without_a_model_it_says_to_train():
    with pytest.raises(explorer.InputError, match="Train first"):
        python_lines(explorer.Study(DATA))


@pytest.mark.parametrize("check", ["none", "before", "after"])
def test_accepted_suggestions_are_replayed(study, files, check):
    study.relabel(range(0, 90, 2), "")
    if check == "before":
        study.set_aside_check()
    study.accept_suggestions(range(60))
    study.relabel(0, "palm")
    if check == "after":
        study.set_aside_check()
    study.train(explorer.RelationalGLVQ(1, geometry="given"))
    assert_reproduces(python_lines(study, *files), study)
