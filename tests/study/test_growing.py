import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer import InputError, RelationalGLVQ, RelationalNeuralGas, Study
from explorer.cli.main import main
from explorer.core import memory
from explorer.core.matrix import limits
from explorer.core.matrix.landmarks import Landmarked
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.data.objects import picked
from explorer.data.recipes import planning
from explorer.data.recipes.measuring import dissimilarities_of
from explorer.data.recipes.replaying import to_training
from explorer.export.report.page import save_report
from explorer.export.script import python_lines
from explorer.learning.editing import added_objects as extending


def table(classes, prefix, each=40, seed=0):
    labels = np.repeat(list(classes), each)
    centres = 6 * np.eye(4)[["abcd".index(label) for label in labels]]
    frame = pd.DataFrame(np.random.default_rng(seed).normal(centres), columns=list("wxyz"))
    frame.insert(0, "id", [f"{prefix}{at}" for at in range(len(frame))])
    return frame.assign(label=labels, patient=[f"{prefix}p{at // 2}" for at in range(len(frame))])


def written(frame, path):
    frame.to_csv(path, index=False)
    return path


@pytest.fixture
def old(tmp_path):
    return written(table("abc", "o"), tmp_path / "old.csv")


@pytest.fixture
def new(tmp_path):
    return written(table("cd", "n", 20, seed=1), tmp_path / "new.csv")


def opened(path, **options):
    return Study(explorer.load(path, label_column="label", group_column="patient", **options))


def reopened(study, tmp_path):
    study.save(tmp_path / "a.study")
    return Study.open(tmp_path / "a.study")


def accuracy(study):
    right, judged = study.classify(table("abcd", "t", 25, seed=5)).agreement
    return right / judged


@pytest.mark.parametrize("landmarks", [None, 20])
@pytest.mark.parametrize(
    "estimator",
    [
        RelationalGLVQ(2),
        RelationalGLVQ(1, 3),
        RelationalGLVQ(1, median=True),
        RelationalGLVQ(2, patch_size=30),
    ],
    ids=repr,
)
def test_the_model_learns_a_new_class_and_keeps_the_old(old, new, estimator, landmarks, tmp_path):
    study = opened(old, landmarks=landmarks)
    study.train(estimator)
    assert accuracy(study) <= 0.75
    assert 'new prototypes for "d"' in study.add_objects(new).notes[-1]
    assert isinstance(study.data.dissimilarities, Landmarked) == bool(landmarks)
    assert accuracy(study) > 0.95 and not study.state.outdating(study.state.trained)
    again = reopened(study, tmp_path)
    assert again.readout.assignment.values == pytest.approx(
        study.readout.assignment.values, abs=1e-4
    )
    again.move_prototype(0, again.coordinates[3])
    again.refine()
    assert accuracy(again) > 0.9


def test_typical_cases_learn_from_added_objects_and_take_no_class(old, new):
    study = opened(old)
    study.train(RelationalNeuralGas(5))
    study.add_objects(new)
    assert study.readout.field_sizes.sum() == len(study.data)
    assert not study.state.outdating(study.state.trained) and (study.readout.labels < 0).all()


def test_all_work_carries_over_and_undo_takes_the_objects_back(old, new, tmp_path):
    study = opened(old)
    study.set_aside_check()
    study.train(explorer.SupportVectorClustering(metric="precomputed"))
    study.train(RelationalGLVQ(1))
    free = np.flatnonzero(study.data.trainable).tolist()
    study.exclude(free[0]), study.override(1, 2, 0.5), study.merge_classes(["b", "c"], "bc")
    study.train(RelationalGLVQ(2))
    study.name_prototype(0, "first", "a note"), study.pin_prototype(0)
    study.ban_exemplar(1, free[5]), study.require_exemplar(1, free[6])
    before, places, names = study.state, study.coordinates, study.readout.names
    study.add_objects(new)
    assert study.history.undoable == "Add 40 objects" and study.last_effect() is None
    for each in (study, reopened(study, tmp_path)):
        data, (pinned, constrained, *_) = each.data, each.model.model_.prototypes
        assert data.labels[120:] == ("bc",) * 20 + ("d",) * 20 and data.groups[-1] == "np19"
        assert not data.active[free[0]] and data.matrix()[1, 2] == 0.5
        assert np.array_equal(each.coordinates[:120], places) and len(each.coordinates) == 160
        assert np.array_equal(pinned.weights, before.trained.model.prototypes[0].weights)
        assert each.readout.names[:4] == names and pinned.note == "a note"
        assert free[5] not in constrained.support and free[6] in constrained.support
        assert not each.model.coefficients_[:, data.in_check].any() and each.scores.check
        for index in (0, 1):
            assert "the objects" in each.state.outdating(each.state.models[index])
            other = Study.of(each.snapshot())
            other.use_model(index)
            assert len(other.model.labels_) == 160 and len(other.classify(new)) == 40
        each.undo()
        assert len(each.data) == len(each.model.labels_) == len(each.coordinates) == 120
        each.redo()
        assert len(each.model.labels_) == 160
    centre = places[80:].mean(axis=0)
    assert np.linalg.norm(study.coordinates[120:140].mean(axis=0) - centre) < places.std() / 3


def test_the_report_and_the_script_tell_of_the_added_objects(old, new, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = opened(old)
    study.train(RelationalGLVQ(1))
    study.add_objects(new)
    save_report(study, tmp_path / "r.html")
    assert "extended by 40 added objects" in (tmp_path / "r.html").read_text("utf-8")
    for _ in range(2):
        study.save("a.study")
        lines, scope = python_lines(study, old, {"label_column": "label"}, "a.study"), {}
        exec(lines, scope)
        assert scope["study"].model.coefficients_ == pytest.approx(study.model.coefficients_)
        study.train(RelationalGLVQ(2))


def learning_sources():
    rng = np.random.default_rng(0)

    def texts(words, count):
        return {"text": [" ".join(rng.choice(words.split(), 12)) for _ in range(count)]}

    def mixed(colours, scale, count):
        return {"size": scale * rng.random(count), "colour": np.resize(colours, count)}

    def numbers(scale, count):
        return dict(zip("uvw", scale * rng.random((3, count)), strict=True))

    yield numbers(1, 30), numbers(9, 6), {"measure": "euclidean", "prepare": "standardise"}
    yield mixed(["red", "blue"], 1, 30), mixed(["red", "pink", "teal"], 9, 6), {"measure": "gower"}
    yield texts("the cat sat on a mat", 30), texts("the dog sat in fog", 6), {"measure": "tfidf"}


@pytest.mark.parametrize("landmarks", [None, 5])
@pytest.mark.parametrize(("first", "later", "options"), list(learning_sources()))
def test_what_was_learnt_from_the_first_objects_holds_for_all(
    first, later, options, landmarks, tmp_path
):
    first, later = (
        pd.DataFrame(columns).rename(lambda at, p=prefix: f"{p}{at}").reset_index(names="id")
        for columns, prefix in ((first, "o"), (later, "n"))
    )
    path = written(first, tmp_path / "o.csv")
    data = explorer.load(path, label_column="", landmarks=landmarks, **options)
    study = Study(data)
    study.add_objects(written(later[:3], tmp_path / "n.csv"))
    study = reopened(study, tmp_path)
    study.add_objects(later[3:])
    grown = reopened(study, tmp_path).data
    matrix, added = grown.matrix(), picked(grown.objects, np.arange(30, 36))
    assert matrix[:30, :30] == pytest.approx(data.matrix(), abs=1e-6)
    assert matrix[30:, :30] == pytest.approx(to_training(data, added), abs=1e-6)
    assert matrix[30:] == pytest.approx(to_training(grown, added), abs=1e-6)
    assert matrix == pytest.approx(dissimilarities_of(grown.objects, grown.recipe), abs=1e-6)
    if "colour" in first:
        assert grown.objects.levels[1][2:] == ("pink", "teal")


def test_a_ready_matrix_grows_from_a_table_with_all_pairs(tmp_path):
    frame = table("ab", "o", 10)
    D, names = cdist(frame[list("wxyz")], frame[list("wxyz")]), tuple(frame.id)
    whole = pd.DataFrame(D, names, names)
    study = Study(Dataset("m", names[:16], DenseMatrix(D[:16, :16]), tuple(frame.label[:16])))
    study.train(RelationalGLVQ(1))
    for part in (whole, whole[16:], whole[16:].assign(label="b")):
        part.to_csv(tmp_path / "n.csv")
        study.add_objects(tmp_path / "n.csv")
        assert study.data.names == names and study.data.matrix() == pytest.approx(D)
        assert study.data.labels[-1] == ("b" if "label" in part else "")
        study.undo()
    with pytest.raises(InputError, match='"o16" to "o17" has no value'):
        study.add_objects(whole.iloc[16:, :16])
    study.add_objects(D[16:])
    assert study.data.matrix() == pytest.approx(D) and study.data.names[-1] == "20"


def test_known_names_and_results_for_an_earlier_state_are_refused(old, new):
    study = opened(old)
    twin = new.with_name("twin.csv")
    head, row = new.read_text().splitlines()[:2]
    twin.write_text(f"{head}\no0,{row.partition(',')[2]}")
    with pytest.raises(InputError, match='share a name: "o0"'):
        study.add_objects(twin)
    with pytest.raises(InputError, match='already: "o0"'):
        study.add_objects(old)
    result = study.grown(new)
    assert len(study.data) == 120
    study.exclude(0)
    with pytest.raises(InputError, match="has changed"):
        study.adopt_added(result)


def test_a_large_study_recalls_only_a_sample(old, new, monkeypatch):
    for name, value in (("_MOST_EARLIER", 20), ("_MOST_NEW", 15)):
        monkeypatch.setattr(extending, name, value)
    monkeypatch.setattr(limits.EXACT_PROTOTYPE, "most", 2)
    sizes, refined = [], extending.refined
    monkeypatch.setattr(
        extending,
        "refined",
        lambda model, *rest: sizes.append(model.n_objects) or refined(model, *rest),
    )
    study = opened(old)
    study.train(RelationalGLVQ(1))
    study.add_objects(new)
    assert len(sizes) == 3 and max(sizes) < 60 and accuracy(study) > 0.95


def test_a_matrix_that_no_longer_fits_gives_way_to_landmarks_or_is_refused(
    old, new, monkeypatch, tmp_path
):
    study = opened(old)
    study.train(RelationalGLVQ(1))
    monkeypatch.setattr(planning, "_USUAL_COUNT", 20)
    monkeypatch.setattr(memory, "installed_bytes", lambda: 200_000)
    notes = study.add_objects(new).notes
    assert isinstance(study.data.dissimilarities, Landmarked) and "20 landmarks" in notes[0]
    monkeypatch.undo()
    assert accuracy(reopened(study, tmp_path)) > 0.95
    study.undo()
    monkeypatch.setattr(memory, "installed_bytes", lambda: 50_000)
    with pytest.raises(InputError, match="too large"):
        study.add_objects(new)


def test_the_command_extends_a_saved_study(old, new, tmp_path, capsys):
    first, second = str(tmp_path / "a.study"), str(tmp_path / "b.study")
    assert main(["train", str(old), "--label-column=label", "--patch-size=30", "-o", first]) == 0
    assert main(["train", first, "--add", str(new), "-o", second]) == 0
    study = Study.open(second)
    assert len(study.state.models) == 1 and study.model.patch_size == 30
    assert accuracy(study) > 0.95 and "new prototypes" in capsys.readouterr().out
