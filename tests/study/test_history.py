"""No step is lost, and long work cannot harm a study that has moved on."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

import explorer
from explorer import InputError, RelationalGLVQ, RelationalNeuralGas, Study
from explorer.export.spreadsheets import save_labels
from explorer.study.evaluation import Evaluator
from explorer.study.scorecard import gain_over
from tests.samples import blobs


@pytest.fixture
def study():
    study = Study(blobs(spread=2.5))
    study.train(RelationalGLVQ(2, geometry="squared"))
    return study


def texts(study):
    return [entry.text for entry in study.history.entries]


def take_steps(study, *names):
    for name in names:
        study.name_prototype(0, name)


def test_a_result_that_arrives_while_the_user_looks_back_joins_the_end(study):
    take_steps(study, *"abcdef")
    before, began, draft = texts(study), study.history.moment, study.learn(RelationalGLVQ(1))
    study.history.go_to(2)
    with study.history.resuming(began):
        study.add_model(draft)
    assert texts(study) == [*before, "Train model 2: 3 prototypes"] and study.history.place == 2
    assert study.history.last.models[0].model.prototypes[0].name == "f"


def test_a_result_for_other_data_than_the_last_steps_branches_off_where_it_began(study):
    study.use_data(blobs(scale=2), "Another measure")
    study.undo()
    before, began, draft = texts(study), study.history.moment, study.learn(RelationalGLVQ(1))
    study.redo()
    with study.history.resuming(began):
        study.add_model(draft)
    assert texts(study) == before and not study.state.models
    study.history.bring_back(study.history.branches[0])
    assert len(study.state.models) == 2


def test_an_evaluation_never_replaces_steps_that_can_be_redone(study):
    take_steps(study, *"abc")
    before, evidence = texts(study), Evaluator(study.state, 2, 1).accuracy(baselines=False)
    study.history.go_to(1)
    study.keep(evidence)
    assert texts(study) == before and study.state.evidence == (evidence,)


def test_replaced_steps_can_be_brought_back_also_after_saving(study, tmp_path):
    take_steps(study, *"abc")
    first = texts(study)
    study.history.go_to(2)
    take_steps(study, *"xy")
    second = texts(study)
    study.history.go_to(1)
    take_steps(study, "z")
    study.save(tmp_path / "s.study")
    for each in (study, Study.open(tmp_path / "s.study")):
        lines = []
        for branch in each.history.branches:
            each.history.bring_back(branch)
            lines.append((texts(each), each.readout.names[0]))
        assert sorted(lines) == [(first, "c"), (second, "y")]
        assert len(each.history.branches) == 2


def test_a_model_learned_before_objects_were_added_is_refused(tmp_path):
    study = Study(explorer.load_example("iris"))
    draft = study.learn(RelationalGLVQ(1))
    study.add_objects(np.array([[5.0, 3.0, 1.5, 0.3]]))
    with pytest.raises(InputError, match="Train again"):
        study.add_model(draft)
    assert study.scores.training is None
    study.save(tmp_path / "s.study")


def test_a_refinement_or_tuning_does_not_overwrite_an_edit_made_meanwhile(study):
    refinement = study.refinement()
    study.delete_prototype(0)
    with pytest.raises(InputError, match="changed meanwhile"):
        study.adopt_refined(refinement)
    study.train(explorer.SupportVectorClustering(n_clusters=3))
    tuning = study.tuned(None, 0.1)
    study.use_model(0)
    with pytest.raises(InputError, match="changed meanwhile"):
        study.adopt_tuned(tuning)


def test_long_work_writes_nothing_into_the_study(study):
    study.train(explorer.SupportVectorClustering(n_clusters=3))
    study.exclude([1])
    study.undo()
    for work in (
        lambda: study.tuned(None, 0.1),
        lambda: study.learn(RelationalGLVQ(1)),
        lambda: study.classify(blobs(spread=2.5).matrix()[:2], holds="dissimilarities"),
        study.worth_a_look,
        study.health,
    ):
        before = dict(vars(study))
        work()
        assert all(value is before[name] for name, value in vars(study).items())


@pytest.mark.parametrize("learner", [RelationalGLVQ, RelationalNeuralGas])
def test_a_subclass_is_refined_as_its_parent_is(learner, tmp_path):
    class Mine(learner):
        pass

    weights = []
    for kind in (learner, Mine):
        study = Study(blobs(spread=4))
        study.train(kind(3))
        study.save(path := tmp_path / f"{kind.__name__}.study")
        (study := Study.open(path)).refine()
        weights.append(study.model.coefficients_)
    assert np.allclose(*weights)


def exported_labels(study, folder):
    save_labels(study.state, folder / "labels.csv")
    with (folder / "labels.csv").open(encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def test_turning_groups_into_classes_keeps_the_labels_that_the_user_gave(tmp_path):
    study = Study(blobs(labels=("from the file", *[""] * 89)))
    study.relabel([1, 40], "mine")
    own = study.data.labels
    study.train(RelationalNeuralGas(3))
    for _ in range(2):
        study.turn_into_classes()
        assert all(study.data.labels)
        assert [study.data.labels[at] for at in (0, 1, 40)] == ["from the file", "mine", "mine"]
    study.turn_into_classes(keep_labels=False)
    assert set(study.data.labels) == set(study.readout.names)
    rows = exported_labels(study, tmp_path)
    assert tuple(row["your own label"] for row in rows) == own
    assert [row["original label"] for row in rows] == ["from the file", *[""] * 89]
    study.use_class_column("")
    assert study.data.labels == own and not study.state.circularity


def test_found_classes_are_known_without_their_note(study):
    study.turn_into_classes()
    study.use_data(replace(study.state.base, notes=()))
    with pytest.raises(InputError, match="by construction"):
        study.test_groups()


def test_a_name_follows_its_members_or_is_dropped():
    study = Study(explorer.load_example("shapes"))
    study.train(explorer.SupportVectorClustering())
    sigma, smallest = study.model.sigma_, int(study.readout.field_sizes.argmin())
    members = set(study.readout.field(smallest))
    study.name_prototype(smallest, "mine")
    dropped = 0
    for factor in (0.25, 0.5, 2, 4, 30, 1):
        study.tune(sigma=factor * sigma)
        if "mine" not in study.readout.names:
            dropped += 1
            continue
        bearer = set(study.readout.field(study.readout.names.index("mine")))
        assert 2 * len(bearer & members) > max(len(bearer), len(members))
    assert dropped and bearer == members


def test_the_gain_of_edits_is_counted_on_the_check_set_alone():
    study = Study(blobs(100, spread=2.5))
    study.set_aside_check()
    study.train(RelationalGLVQ(1, geometry="squared"))
    check, labels = study.state.edits.check, np.array(study.data.labels)
    was = (study.model.predict(study.data.matrix()) == labels)[check]
    study.relabel_prototype(0, "palm")
    study.refine()
    assert not np.isin(study.last_effect().worse, check).any()
    now = (study.model.predict(study.data.matrix()) == labels)[check]
    gain = gain_over(study.before_edits().model, study.readout)
    assert (gain.before, gain.better, gain.worse) == (was.mean(), sum(now > was), sum(now < was))
    assert gain.p == pytest.approx(binomtest(gain.better, gain.better + gain.worse).pvalue)
