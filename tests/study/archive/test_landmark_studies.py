"""A study by landmarks is saved without a square, and opens without measuring."""

from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer.core.matrix.overrides import Overlay
from explorer.data.recipes.measured import Measurer
from explorer.data.recipes.planning import approximation_of
from tests.benchmarks.large_data import write_strings

N = 900
SOME = np.arange(0, N, 7)


@pytest.fixture
def strings(tmp_path):
    return write_strings(tmp_path / "strings.csv", N)


@pytest.fixture
def reopened(tmp_path, monkeypatch):
    def again(study):
        with monkeypatch.context() as patched:
            patched.setattr(Measurer, "comparison", None)
            study.save(tmp_path / "work.study")
            assert (tmp_path / "work.study").stat().st_size < N * N
            return explorer.Study.open(tmp_path / "work.study")

    return again


def test_a_trained_study_comes_back_the_same(strings, reopened):
    study = explorer.Study(explorer.load(strings, landmarks=40, indel=2))
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    back = reopened(study)
    before, after = study.data.dissimilarities, back.data.dissimilarities
    np.testing.assert_array_equal(after.block(SOME), before.block(SOME))
    np.testing.assert_array_equal(after.basis.columns, before.basis.columns)
    np.testing.assert_array_equal(back.model.coefficients_, study.model.coefficients_)
    assert after.source.measurer.objects is back.data.objects
    assert back.data.notes == study.data.notes
    assert approximation_of(after) == approximation_of(before)


def test_overridden_pairs_and_parts_are_saved_without_a_square(strings, reopened):
    data = explorer.load(strings, landmarks=40)
    turned = data.dissimilarities.subset(np.arange(N)[::-1])
    data = replace(data, dissimilarities=Overlay(turned, ((0, 7, 99.0),)))
    entries = reopened(explorer.Study(data)).data.dissimilarities.block(SOME, SOME)
    assert entries[0, 1] == 99
    np.testing.assert_array_equal(entries, data.dissimilarities.block(SOME, SOME))


def test_a_euclidean_table_comes_back_the_same(tmp_path, reopened):
    points = np.random.default_rng(0).normal(size=(N, 3)) * [1, 100, 1e4]
    np.savetxt(tmp_path / "points.csv", points, delimiter=",", header="a,b,c", comments="")
    data = explorer.load(tmp_path / "points.csv", measure="euclidean", landmarks=30)
    np.testing.assert_array_equal(reopened(explorer.Study(data)).data.matrix(), data.matrix())


def test_a_study_with_a_function_keeps_all_that_was_measured(strings, reopened):
    data = explorer.load(strings, measure=lambda a, b: len(set(a) ^ set(b)), landmarks=30)
    study = explorer.Study(data)
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    back = reopened(reopened(study))
    before, after = data.dissimilarities, back.data.dissimilarities
    landmarks, others = before.basis.landmarks, np.setdiff1d(SOME, before.basis.landmarks)
    np.testing.assert_array_equal(after.block(landmarks, SOME), before.block(landmarks, SOME))
    np.testing.assert_allclose(
        after.block(others, others), before.estimate(others, others), atol=1e-3
    )
    np.testing.assert_array_equal(back.model.coefficients_, study.model.coefficients_)
    assert sum("now estimated" in note for note in back.data.notes) == 1
    back.train(explorer.RelationalNeuralGas(3))
    assert back.coordinates.shape == (N, 2)
