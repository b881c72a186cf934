"""All pairs or landmarks: the choice, what is said about it, and what is refused."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.cli.main import main
from explorer.core import memory
from explorer.core.errors import InputError
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.core.progress import Cancelled
from explorer.data.objects import Objects
from explorer.data.recipes import measuring, planning
from explorer.data.recipes.measuring import measured, recipe_for
from explorer.data.recipes.planning import approximation_of, plan_for
from tests.benchmarks.large_data import write_strings


@pytest.fixture
def computer(monkeypatch):
    def having(installed, free):
        monkeypatch.setattr(memory, "installed_bytes", lambda: installed)
        monkeypatch.setattr(memory, "free_bytes", lambda: free)

    having(8e9, 6e9)
    return having


@pytest.fixture
def strings(tmp_path):
    return write_strings(tmp_path / "strings.csv", 600)


def plan(n, length=50, landmarks="auto", **settings):
    objects = Objects("sequences", ["ACGT"[length % 4] * length] * n)
    return plan_for(objects, recipe_for(objects, "edit", **settings), landmarks)


def test_what_is_quick_and_fits_stays_exact(computer):
    assert plan(4_400, 110, indel=4.5).landmarks is None
    assert plan(15_000).landmarks is None
    assert plan(1_000, 30_000).landmarks is None


def test_many_objects_or_a_slow_measure_get_landmarks(computer):
    many = plan(100_000)
    assert many.landmarks == 500 and not many.refusal and "40.0 GB" in many.sentence
    assert plan(8_000, 3_000).landmarks == 500
    assert plan(8_000, 30_000).landmarks == 300
    assert plan(1_000_000).landmarks == 100


def test_other_programs_change_the_choice_only_when_the_matrix_would_not_fit(computer):
    computer(8e9, 1.2e9)
    assert plan(15_000).landmarks is None
    computer(8e9, 0.8e9)
    assert plan(15_000).landmarks == 500 and "memory is short" in plan(15_000).sentence


def test_a_job_that_cannot_fit_is_refused_with_its_size_and_the_way_out(computer, strings):
    refusal = plan(100_000, landmarks=None).refusal
    assert "40.0 GB" in refusal and "Use 500 landmarks" in refusal
    computer(3e6, 3e6)
    with pytest.raises(InputError, match="Use 200 landmarks"):
        explorer.load(strings, measure=lambda a, b: 1 / 0, landmarks=None)
    with pytest.raises(InputError, match=r"3 MB.*dissimilarities\.block"):
        explorer.load(strings, landmarks=50).matrix()


@pytest.mark.parametrize("landmarks", [0, 1, -5, 2.5, True, "many"])
def test_a_senseless_number_of_landmarks_is_refused(landmarks):
    with pytest.raises(InputError, match="number of landmarks"):
        plan(10, landmarks=landmarks)


def test_as_many_landmarks_as_objects_are_all_pairs():
    assert plan(10, landmarks=10).landmarks is None


def test_the_stated_error_is_that_of_all_other_pairs(strings):
    exact, data = explorer.load(strings), explorer.load(strings, landmarks=60)
    np.testing.assert_array_equal(data.matrix(), exact.matrix())
    others = np.setdiff1d(np.arange(600), data.dissimilarities.basis.landmarks)
    true = exact.matrix()[np.ix_(others, others)]
    error = np.abs(data.dissimilarities.estimate(others, others) - true).sum() / true.sum()
    stated = approximation_of(data.dissimilarities)
    assert stated.landmarks == 60 and stated.error == pytest.approx(error, rel=0.15)
    assert data.notes == (*exact.notes, stated.sentence)
    assert measured(data, data.recipe, landmarks=None).notes == exact.notes


def test_landmarks_measure_little_more_than_their_columns(strings):
    calls = []
    explorer.load(
        strings, measure=lambda a, b: calls.append(1) or len(set(a) ^ set(b)), landmarks=20
    )
    assert len(calls) < 600 * 599 / 2 / 4


def test_measuring_the_landmarks_reports_and_can_be_cancelled(strings):
    fractions = []
    explorer.load(strings, landmarks=60, progress=lambda step: fractions.append(step.fraction))
    later = [fraction for fraction in fractions if fraction >= 0.5]
    assert np.diff(later).min() > -1e-9 and fractions[-1] == pytest.approx(1)

    def cancel(step):
        if step.text == "Comparing the objects":
            raise Cancelled

    with pytest.raises(Cancelled):
        explorer.load(strings, landmarks=60, progress=cancel)


def test_a_euclidean_table_keeps_its_vectors(tmp_path):
    points = np.random.default_rng(0).normal(size=(90, 3))
    np.savetxt(tmp_path / "points.csv", points, delimiter=",", header="a,b,c", comments="")
    data = explorer.load(tmp_path / "points.csv", measure="euclidean", prepare=(), landmarks=30)
    assert isinstance(data.dissimilarities.source, Vectors)
    np.testing.assert_allclose(data.matrix(), cdist(points, points))


def test_info_gives_the_approximation_as_data(strings, capsys):
    for words, count in (([], None), (["--landmarks=none"], None), (["--landmarks=40"], 40)):
        assert main(["info", str(strings), "--json", *words]) == 0
        stated = json.loads(capsys.readouterr().out)["approximation"]
        assert (stated and stated["landmarks"]) == count
    assert 0 < stated["error"] < 0.5


def test_convert_streams_a_matrix_that_would_not_fit(computer, strings, tmp_path, monkeypatch):
    expected = explorer.load(strings).matrix()
    computer(2e6, 2e6)
    monkeypatch.setattr("explorer.data.writers._MEASURED_CELLS", 50_000)
    assert not isinstance(
        explorer.load(strings, landmarks=measuring.ON_DEMAND).dissimilarities, DenseMatrix
    )
    assert main(["convert", str(strings), "-o", str(tmp_path / "out.npz")]) == 0
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["D"], expected)


def test_convert_refuses_a_matrix_larger_than_the_disk(strings, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("shutil.disk_usage", lambda _: type("Disk", (), {"free": 1e6}))
    assert main(["convert", str(strings), "-o", str(tmp_path / "out.npz")]) == 2
    assert "at least 3 MB" in capsys.readouterr().err


def test_a_slow_measure_is_announced_before_the_work_with_a_quicker_one(
    tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(planning, "core_count", lambda: 1)
    series = np.random.default_rng(0).normal(size=(60, 30_000, 1))
    objects = Objects("series", list(series))
    slow = plan_for(objects, recipe_for(objects))
    assert slow.is_slow and slow.quicker.settings == {"window": 100}
    assert not plan_for(objects, slow.quicker).is_slow

    def stop_once_told(step):
        if caplog.text:
            raise Cancelled

    np.save(tmp_path / "long.npy", series)
    with pytest.raises(Cancelled):
        explorer.load(tmp_path / "long.npy", content="series", progress=stop_once_told)
    assert 'set measure to "dtw" and window=100' in caplog.text
