"""Lacking values never makes an object near."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.charts.words.new_cases import explanation
from explorer.data.kinds import KINDS
from explorer.data.objects import Objects
from explorer.data.recipes.measuring import dissimilarities_of, recipe_for
from explorer.data.recipes.replaying import to_training

OLD_STUDY = Path(__file__).parents[2] / "study" / "archive" / "format-2-gower.study"


def by_default(table, measure):
    objects = Objects("features", table)
    return dissimilarities_of(objects, recipe_for(objects, measure))


def test_gower_is_the_mean_over_all_values_that_a_gap_could_hold():
    random = np.random.default_rng(0)
    known, new = random.normal(size=(25, 4)), 3 * random.normal(size=(6, 4))
    for table in (known, new):
        table[random.random(table.shape) < 0.3] = np.nan
    pools = [column[~np.isnan(column)] for column in known.T]

    def gower(one, other):
        total = 0
        for x, y, pool in zip(one, other, pools, strict=True):
            xs, ys = (pool if np.isnan(value) else np.array([value]) for value in (x, y))
            total += np.minimum(np.abs(xs[:, None] - ys) / np.ptp(pool), 1).mean()
        return total / len(pools)

    expected = [[gower(one, other) for other in known] for one in new]
    np.testing.assert_allclose(explorer.pairwise(new, known, "gower"), expected)


@pytest.mark.parametrize("measure", KINDS["features"].measures)
def test_an_object_with_half_its_values_is_no_nearer_to_the_others(measure):
    random = np.random.default_rng(1)
    full = random.poisson(1.2, (300, 12)).astype(float)
    table = np.where(random.permuted(np.tile([0, 1], (300, 6)), axis=1), np.nan, full)
    table[150:] = full[150:]
    before, after = by_default(full, measure), by_default(table, measure)
    np.testing.assert_allclose(after, after.T)
    for others in (slice(150), slice(150, None)):
        assert after[:150, others].mean() > 0.95 * before[:150, others].mean()
    nearest = (after + np.diag(np.full(300, np.inf))).argmin(axis=1)
    assert np.mean(nearest[150:] < 150) < 0.15


def test_complete_pairs_stay_exact_beside_gaps():
    table = np.random.default_rng(2).normal(size=(30, 3))
    table[0, 0] = np.nan
    np.testing.assert_allclose(by_default(table, "euclidean")[1:, 1:], cdist(table[1:], table[1:]))


def test_a_table_with_gaps_is_approximated_and_learnt_by_euclidean_distance(tmp_path):
    random = np.random.default_rng(3)
    table = random.normal(size=(120, 3)) + 6 * (np.arange(120) % 2)[:, None]
    table[::7, 1] = np.nan
    lines = (f"o{at},{'ab'[at % 2]},{','.join(map(str, row))}" for at, row in enumerate(table))
    (path := tmp_path / "gaps.csv").write_text("\n".join(["id,class,u,v,w", *lines]))
    study = explorer.Study(explorer.load(path, measure="euclidean", landmarks=20))
    study.train(explorer.RelationalGLVQ())
    cases = study.classify([[np.nan, 0, 0], [6, np.nan, 6]])
    assert cases.classes == ("a", "b") and any("average difference" in n for n in cases.notes)


def test_a_study_of_release_0_2_still_leaves_gaps_out_of_new_cases(tmp_path):
    explorer.Study.open(OLD_STUDY).save(tmp_path / "again.study")
    for path in (OLD_STUDY, tmp_path / "again.study"):
        data = explorer.Study.open(path).data
        assert data.matrix()[0, 1] == pytest.approx((10 / 40 + 0) / 2)
        np.testing.assert_allclose(to_training(data, data.objects), data.matrix(), atol=1e-7)


def test_patients_without_a_workup_are_not_the_neighbours_of_the_others(reference):
    data = explorer.load(reference / "data" / "jobs" / "liver.csv", columns={"time": "ignore"})
    lacking = np.isnan(data.objects.items).sum(axis=1) > 5
    nearest = (data.matrix() + np.diag(np.full(len(data), np.inf))).argmin(axis=1)
    assert lacking[nearest[~lacking]].mean() < lacking.mean() / 4


def test_a_case_without_a_match_is_told_that_it_lacks_values(tmp_path):
    rows = np.random.default_rng(0).normal(size=(60, 4))
    np.savez(tmp_path / "known.npz", X=rows, y=["a", "b"] * 30)
    study = explorer.Study(explorer.load(tmp_path / "known.npz", measure="gower"))
    study.train(explorer.RelationalGLVQ(1))
    cases = study.classify(np.array([[50, 50, 50, np.nan], [50, 50, 50, 50]]))
    assert cases.no_match.all()
    assert ["lacks values" in explanation(cases, at) for at in (0, 1)] == [True, False]
