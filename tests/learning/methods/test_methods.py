"""What holds for every method in the table."""

import doctest
import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

import explorer
from explorer.cli.options import COMMANDS, estimator_of
from explorer.export.report.methods import methods
from explorer.export.report.references import cited_in
from explorer.export.script import python_lines
from explorer.learning.methods import METHODS, methods_for
from explorer.learning.methods.method import CLASSIFY, TYPICAL_CASES
from tests.samples import blobs

each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def from_command(*words):
    options = COMMANDS["train"]().parse_args(["data.csv", "-o", "a.study", *words])
    return estimator_of(options, CLASSIFY)


@each_method
def test_its_settings_are_the_estimators_parameters_with_their_defaults(method):
    assert {s.key: s.default for s in method.settings} == method.estimator().get_params()


def test_methods_that_share_a_key_share_its_field_and_flag():
    settings = [each for method in METHODS.values() for each in method.settings]
    in_form = {each for each in settings if each.label}
    assert len(in_form) == len({each.key for each in in_form})
    flags = {(each.key, each.flag) for each in settings if each.flag}
    assert len(flags) == len(dict(flags)) == len({flag for _, flag in flags})


@each_method
def test_its_estimator_is_public_and_its_example_runs(method):
    estimator = getattr(explorer, method.name)
    assert method.name in explorer.__all__ and type(clone(estimator())) is estimator
    example = doctest.DocTestParser().get_doctest(estimator.__doc__, {}, method.name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
    assert all(f"{part}\n" in estimator.__doc__ for part in ("Attributes", "References"))


def test_a_fresh_process_unpickles_the_estimators():
    code = "import pickle, sys; print(*pickle.load(sys.stdin.buffer))"
    estimators = [method.estimator() for method in METHODS.values()]
    said = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(estimators))
    assert said.decode().split() == [f"{name}()" for name in METHODS]


@each_method
def test_the_command_line_reaches_it_with_the_defaults_of_python(method):
    assert repr(from_command("--method", method.key)) == repr(method.make({}))


def test_a_method_of_another_task_is_refused():
    with pytest.raises(explorer.InputError, match="does not do the task"):
        from_command("--method=glvq", "--task=typical")


def test_help_loads_no_numpy_and_classifying_no_scikit_learn(tmp_path):
    study = explorer.Study(blobs())
    for method in METHODS.values():
        study.train(method.make({}))
    study.save(tmp_path / "a.study")
    code = """
import sys, explorer
from explorer.cli.options import COMMANDS
COMMANDS["train"]().format_help()
print("numpy" in sys.modules)
study = explorer.Study.open(sys.argv[1])
for at, trained in enumerate(study.state.models):
    study.use_model(at)
    assert trained.summary and len(study.classify(study.data.matrix()[:3])) == 3
print("sklearn" in sys.modules)
"""
    said = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.study"], text=True)
    assert said.split() == ["False", "False"]


@pytest.mark.parametrize("method", methods_for(TYPICAL_CASES), ids=lambda method: method.key)
def test_typical_cases_go_through_a_whole_study(method, tmp_path):
    data = blobs()
    study = explorer.Study(data)

    def cancel(step):
        if step.fraction > 0.3:
            raise explorer.Cancelled

    with pytest.raises(explorer.Cancelled):
        study.train(method.make({}), cancel)
    study.train(method.make({}))
    assert f"explorer.{method.name}()" in python_lines(study)
    assert cited_in(" ".join(methods(study)))
    study.split_prototype(int(study.readout.field_sizes.argmax()))
    study.move_prototype(0, study.coordinates[0])
    study.pin_prototype(1)
    pinned = study.model.coefficients_[1]
    study.refine()
    assert np.array_equal(study.model.coefficients_[1], pinned)
    rows = data.matrix()[::30] + 0.01
    assert list(study.classify(rows).winners) == list(study.readout.winners[::30])
    study.add_objects(np.hstack([rows, data.matrix()[::30, ::30]]))
    study.save(tmp_path / "a.study")
    again = explorer.Study.open(tmp_path / "a.study")
    assert again.model.coefficients_.shape[1] == 93
    assert np.array_equal(again.model.graph_, study.model.graph_)
    assert np.array_equal(again.model.labels_, study.model.labels_)


def test_a_subclass_keeps_its_parents_method_but_not_its_name():
    class Mine(explorer.RelationalNeuralGas):
        pass

    study = explorer.Study(blobs())
    study.train(Mine(3, median=True))
    study.refine()
    trained = study.state.trained
    assert trained.rules is METHODS["RelationalNeuralGas"] and trained.title == "Mine"
    assert not trained.is_classifier and (study.model.coefficients_ > 0).sum() == 3


@pytest.mark.parametrize("count", [2, 3])
def test_the_scores_are_differences_of_squared_distances_to_the_classes(count):
    rng = np.random.default_rng(0)
    y = np.arange(90) % count
    X = rng.normal(size=(90, 2)) + y[:, None]
    glvq = explorer.RelationalGLVQ(2, metric="euclidean").fit(X, y)
    squares = ((X[:, None] - glvq.prototypes_) ** 2).sum(axis=2) / glvq.model_.geometry.scale**2
    own = glvq.prototype_labels_[:, None] == np.arange(count)
    due = np.array([squares[:, ~c].min(axis=1) - squares[:, c].min(axis=1) for c in own.T]).T
    assert glvq.decision_function(X) == pytest.approx(due[:, 1] if count == 2 else due, abs=1e-4)


def test_the_area_under_the_roc_curve_can_be_scored():
    data = blobs()
    D, glvq = data.matrix(), explorer.RelationalGLVQ(1, geometry="given")
    is_gut = np.array(data.labels) == "gut"
    two = np.flatnonzero(np.array(data.labels) != "palm")
    scores = cross_val_score(glvq, D[np.ix_(two, two)], is_gut[two], cv=3, scoring="roc_auc")
    assert scores.min() > 0.95
    of_study = explorer.Study(data).train(glvq).decision_function(D)
    assert of_study == pytest.approx(glvq.fit(D, data.labels).decision_function(D), abs=1e-5)
    assert roc_auc_score(is_gut, of_study[:, 0]) > 0.95
