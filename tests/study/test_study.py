import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from explorer import Cancelled, InputError, RelationalGLVQ, RelationalNeuralGas, Study, load
from explorer.study.readout import read
from tests.samples import blob_points, blobs


def test_importing_the_package_loads_neither_qt_nor_scikit_learn():
    code = "import sys, explorer; explorer.Study, explorer.load; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"PySide6", "sklearn", "matplotlib", "numba"} & set(loaded.stdout.split())


@pytest.mark.parametrize("estimator", [RelationalGLVQ(2), RelationalNeuralGas(5)])
def test_a_studys_model_is_the_estimators_and_is_read_only(estimator):
    data = blobs(spread=3)
    study = Study(data)
    study.train(estimator)
    assert not hasattr(estimator, "model_")
    labels = data.labels if study.state.trained.is_classifier else None
    fitted = type(estimator)(**estimator.get_params()).fit(data.matrix(), labels)
    assert np.allclose(study.model.coefficients_, fitted.coefficients_)
    assert study.model.prototype_labels_.tolist() == fitted.prototype_labels_.tolist()
    assert study.model.predict(data.matrix()).tolist() == fitted.predict(data.matrix()).tolist()
    assert study.model.random_state == 0 and not hasattr(study.model, "fit")
    assert np.allclose(study.prototype_positions, fitted.coefficients_ @ study.coordinates)
    with pytest.raises(AttributeError):
        study.model.random_state = 1


def test_undo_and_redo_walk_through_the_models():
    study = Study(blobs())
    for count in (2, 4):
        study.train(RelationalNeuralGas(count))
    sizes = []
    for step in (study.undo, study.undo, study.undo, study.redo, study.redo, study.redo):
        step()
        sizes.append(len(study.prototype_positions))
    assert sizes == [2, 0, 0, 2, 4, 4]
    study.undo()
    study.train(RelationalNeuralGas(3))
    assert study.history.redoable is None and len(study.state.models) == 2


@pytest.mark.parametrize("choice", [("umap", (0, 1)), ("pcoa", (1, 1)), ("pcoa", (0, 40))])
def test_a_map_that_does_not_exist_is_refused(choice):
    with pytest.raises(InputError, match="Choose"):
        Study(blobs()).show_map(*choice)


def test_the_readout_agrees_with_explicit_vectors():
    study, points = Study(blobs(spread=3)), blob_points(spread=3)
    model = study.train(RelationalGLVQ(2, geometry="squared"))
    distances = np.linalg.norm((model.coefficients_ @ points)[:, None] - points, axis=2)
    readout, labels = study.readout, model.prototype_labels_
    winners = distances.argmin(axis=0)
    rival = np.where(labels[:, None] == labels[winners], np.inf, distances).min(axis=0)
    margins = (rival - distances.min(axis=0)) / (rival + distances.min(axis=0))
    right = labels[winners] == np.array(study.data.labels)
    assert np.allclose(readout.margins, margins, atol=1e-3)
    assert study.scores.training.value == pytest.approx(right.mean())
    for index, row in enumerate(distances):
        field = np.flatnonzero(winners == index)
        assert readout.exemplars(index, 4, "all").objects.tolist() == np.argsort(row)[:4].tolist()
        assert np.allclose(readout.exemplars(index, 4, "all").values, np.sort(row)[:4], atol=1e-2)
        assert readout.purities[index] == pytest.approx(right[field].mean())
        assert readout.borderline(index, 1).objects == field[margins[field].argmin()]
    assert readout.names == ("gut a", "gut b", "palm a", "palm b", "tongue a", "tongue b")


def test_unlabelled_objects_are_classified_but_never_scored():
    full = blobs()
    study = Study(blobs(labels=tuple("" if i % 3 else text for i, text in enumerate(full.labels))))
    study.train(RelationalGLVQ(1))
    assert study.readout.predicted.tolist() == full.classes.codes.tolist()
    assert study.readout.judged.sum() == 30 and study.scores.training.value == 1


def test_a_single_prototype_has_no_rival():
    data = blobs(labels=None)
    readout = read(data, RelationalNeuralGas(1).fit(data.matrix()).model_)
    assert (readout.rivals == -1).all() and not len(readout.borderline(0, 5).objects)
    assert not readout.judged.any() and readout.graph.shape == (0, 2)


def test_applying_the_model_of_an_opened_study_can_be_cancelled(tmp_path):
    saved = Study(load(Path(__file__).parents[2] / "datasets" / "bands.csv", landmarks=40))
    saved.train(RelationalGLVQ(1, geometry="given"))
    saved.save(tmp_path / "work.study")
    study = Study.open(tmp_path / "work.study")

    def cancel(step):
        raise Cancelled

    with pytest.raises(Cancelled):
        study.readout_of(study.state, cancel)
    assert not study.has_readout
    assert (study.readout.winners == saved.readout.winners).all()
