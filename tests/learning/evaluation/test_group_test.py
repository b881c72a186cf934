import subprocess
import sys
import tracemalloc
from dataclasses import asdict
from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform

from explorer.core.arrays import row_blocks
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Cancelled
from explorer.learning.evaluation import group_comparison, permanova, permutations
from explorer.learning.evaluation.group_test import compare_groups
from explorer.learning.evaluation.permdisp import class_medians
from tests.benchmarks.group_test import DESIGNS, simulated

NAMES = [f"c{code}" for code in range(2000)]


def run(D, codes, groups=None, **options):
    return compare_groups(DenseMatrix(D), np.array(codes), NAMES, groups, **options)


def cloud(n, seed=0, width=3):
    return squareform(pdist(np.random.default_rng(seed).normal(size=(n, width))))


def three_classes():
    codes = np.repeat([0, 1, 2], [8, 12, 15])
    noise = np.random.default_rng(1).normal(size=(35, 5))
    return squareform(pdist(noise * (1 + 0.3 * codes[:, None]) + 0.3 * codes[:, None])), codes


def pseudo_f(D, codes):
    squares, codes, kinds = D.astype(float) ** 2, np.array(codes), set(codes)
    inside = sum(squares[codes == c][:, codes == c].sum() / 2 / sum(codes == c) for c in kinds)
    between = squares.sum() / 2 / len(D) - inside
    return between / (len(kinds) - 1) / (inside / (len(D) - len(kinds)))


def test_statistics_equal_those_recorded_from_scikit_bio():
    test = run(*three_classes())
    assert test.pseudo_f == pytest.approx(0.9023651049348455, rel=1e-12)
    assert test.dispersion_f == pytest.approx(4.270038349053284, rel=1e-5)
    assert test.p == pytest.approx(0.523, abs=0.06)
    assert test.dispersion_p == pytest.approx(0.011, abs=0.015)
    assert (test.scheme, test.permutations, test.exact) == ("free", 999, False)


def test_moving_pictures_agrees_with_scikit_bio(reference):
    folder = reference / "formats" / "public"
    table = np.loadtxt(folder / "moving_pictures_dm.tsv", str, delimiter="\t")
    notes = np.loadtxt(folder / "moving_pictures_metadata.tsv", str, None, "\t")
    sites = dict(notes[:, [0, 2]])
    codes = np.unique([sites[name] for name in table[1:, 0]], return_inverse=True)[1]
    test = run(table[1:, 1:].astype(float), codes)
    assert test.pseudo_f == pytest.approx(9.800078602718797, rel=1e-12)
    # scikit-bio drops the negative eigenvalues.
    assert test.dispersion_f == pytest.approx(10.195642126843254, rel=0.02)


@pytest.mark.parametrize(("n", "k"), [(9, 2), (700, 3), (640, 300)])
def test_pseudo_f_and_r_squared_follow_their_definitions(n, k):
    D, codes = cloud(n), np.arange(n) % k
    test = run(D, codes, permutations=9)
    f = pseudo_f(D, codes)
    assert test.pseudo_f == pytest.approx(f)
    assert test.r_squared == pytest.approx(f * (k - 1) / (f * (k - 1) + n - k))


def allowed_labellings(codes, groups):
    members = [groups == group for group in set(groups)]
    pure = [mask for mask in members if len(set(codes[mask])) == 1]
    varied = [mask for mask in members if len(set(codes[mask])) > 1]
    for labels in map(np.array, product(set(codes), repeat=len(codes))):
        if (
            all(set(labels[mask]) == set(codes[mask]) for mask in varied)
            and all(len(set(labels[m & (codes == c)])) <= 1 for m in varied for c in set(codes))
            and all(len(set(labels[mask])) == 1 for mask in pure)
            and sorted(labels[m][0] for m in pure) == sorted(codes[m][0] for m in pure)
        ):
            yield labels


SMALL = [
    ("free", [0, 0, 0, 1, 1, 1, 2], range(7), 2 / 140),
    ("whole", [0, 0, 0, 0, 1, 1, 1, 1, 1], [5, 5, 5, 1, 2, 2, 3, 4, 4], 1 / 10),
    ("within", [0, 1] * 5, [0, 0, 1, 1, 2, 2, 3, 3, 4, 4], 2 / 32),
    ("mixed", [0, 1, 1, 0, 0, 1, 0, 0, 1, 1], [0, 0, 0, 0, 1, 1, 2, 2, 3, 4], 1 / 12),
    ("within", [0, 0, 1, 1, 0, 1, 0, 1, 0, 1], [0, 0, 0, 0, 1, 1, 2, 2, 3, 3], 2 / 16),
]


@pytest.mark.parametrize(("scheme", "codes", "groups", "smallest"), SMALL)
@pytest.mark.parametrize("seed", range(3))
def test_small_designs_get_the_exact_p_with_ties(scheme, codes, groups, smallest, seed):
    codes, groups = np.array(codes), np.array(groups)
    D = np.ceil(cloud(len(codes), seed)) * 0.1
    every = np.array([pseudo_f(D, labels) for labels in allowed_labellings(codes, groups)])
    test = run(D, codes, groups)
    assert (test.scheme, test.exact, test.permutations) == (scheme, True, len(every) - 1)
    assert test.p == pytest.approx(np.mean(every >= pseudo_f(D, codes) - 1e-9))
    assert test.smallest_p == pytest.approx(smallest)


@pytest.mark.parametrize(("scheme", "codes", "groups", "smallest"), SMALL)
def test_random_labellings_are_the_allowed_ones_equally_often(scheme, codes, groups, smallest):
    codes, groups, rng = np.array(codes), np.array(groups), np.random.default_rng(0)
    design = permutations.design_of(codes, groups, 8)
    drawn = np.hstack([next(design.batches(rng, print))[0][:, 1:] for _ in range(600)])
    seen, counts = np.unique(drawn.T, axis=0, return_counts=True)
    assert set(map(tuple, seen)) == set(map(tuple, allowed_labellings(codes, groups)))
    assert stats.chisquare(counts).pvalue > 0.001


def test_p_never_falls_below_what_the_design_can_reach():
    codes = np.repeat([0, 1, 2], 2)
    D = squareform(pdist((100 * codes + np.arange(6))[:, None]))
    assert min(run(D, codes, permutations=60, seed=seed).p for seed in range(20)) == 1 / 15


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("shift", [0, 3])
def test_false_alarms_keep_their_rate(design, shift):
    rng = np.random.default_rng(0)
    tests = [compare_groups(*simulated(design, "50-D", rng, shift), 99, i) for i in range(300)]
    assert np.mean([test.dispersion_p <= 0.05 for test in tests]) < 0.085
    found = np.mean([test.p <= 0.05 for test in tests])
    assert found > 0.95 if shift else 0.015 < found < 0.085


@pytest.mark.parametrize("design", DESIGNS)
def test_a_wider_class_is_found(design):
    rng = np.random.default_rng(0)
    _, codes, _, groups = simulated(design, "2-D", rng)
    X = rng.normal(size=(len(codes), 20)) * (1 + codes[:, None])
    test = run(squareform(pdist(X)), codes, groups)
    assert test.dispersion_p < 0.02 or test.dispersion_p == 2 / 2**6  # The least with six groups.
    assert test.spreads[1] > 1.5 * test.spreads[0]


def test_spreads_are_distances_to_the_spatial_median():
    X, codes = np.random.default_rng(0).lognormal(size=(900, 2)), np.arange(900) % 2
    for code, spread in enumerate(run(squareform(pdist(X)), codes, permutations=9).spreads):
        best = minimize(lambda c, P: np.linalg.norm(P - c, axis=1).mean(), [1, 1], X[codes == code])
        assert spread == pytest.approx(best.fun, rel=1e-6)


def test_on_a_line_permdisp_is_the_test_of_brown_and_forsythe():
    # The first class's mean falls on an object that is not its median.
    first, second = [0, 1, 2, 4, 13], [0, 5, 7, 20, 21, 40, 70]
    test = run(squareform(pdist(np.c_[first + second])), [0] * 5 + [1] * 7)
    assert test.dispersion_f == pytest.approx(stats.levene(first, second).statistic, rel=1e-4)


def test_negative_eigenvalues_subtract():
    D = squareform(pdist(np.random.default_rng(0).normal(size=(30, 6)), "cityblock"))
    centring = np.eye(30) - 1 / 30
    values, vectors = np.linalg.eigh(-centring @ D**2 @ centring / 2)
    assert values[0] < -0.05 * values[-1]
    medians = class_medians(DenseMatrix(D), 1, np.zeros(30, int), lambda step: None)
    squares = (vectors - medians.weights @ vectors) ** 2 @ values
    assert medians.distances == pytest.approx(np.sqrt(squares), rel=1e-5)
    assert medians.weights * medians.distances == pytest.approx(1 / sum(squares**-0.5), rel=1e-4)


def test_permdisp_leaves_out_tiny_classes_and_the_smaller_part_of_a_mixed_design():
    D, codes = cloud(14), [0, 1] * 6 + [2, 2]
    alone = run(D[:12, :12], codes[:12])
    groups = np.r_[np.arange(12) // 2, -1, -1]
    for test in run(D, codes), run(D, [0, 1] * 7, groups):
        assert test.dispersion_objects == 12
        assert test.dispersion_f == pytest.approx(alone.dispersion_f, rel=1e-5)
    assert run(cloud(4), [0, 0, 1, 1]).dispersion_p is None


def test_pairs_are_tested_alone_and_adjusted_by_holm():
    D, codes = three_classes()
    pairs = run(D, codes).pairs
    assert [pair.first + pair.second for pair in pairs] == ["c0c1", "c0c2", "c1c2"]
    assert pairs[0].pseudo_f == pytest.approx(pseudo_f(D[:20, :20], codes[:20]))
    assert min(pair.adjusted_p for pair in pairs) == 3 * min(pair.p for pair in pairs)
    adjusted = group_comparison.holm(np.array([0.04, 0.01, 0.03, 0.005, 0.6]))
    assert adjusted == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.6])
    assert run(cloud(33), np.arange(33) % 11).pairs == ()


def test_pairs_without_scatter_are_left_out():
    pairs = run(cloud(7), [0] * 5 + [1, 2]).pairs
    assert [pair.first for pair in pairs] == ["c0", "c0"]


def test_unlabelled_objects_and_empty_classes_are_left_out():
    D, codes = cloud(30), np.tile([-1, 1, 4], 10)
    test = run(D, codes)
    assert test == run(D[codes >= 0][:, codes >= 0], codes[codes >= 0])
    assert (test.classes, test.sizes, test.n_objects) == (("c1", "c4"), (10, 10), 20)


@pytest.mark.parametrize(("unit", "kind"), [(1e-25, "f4"), (1e25, "f4"), (1e200, "f8"), (1, "u1")])
def test_the_unit_and_type_of_the_matrix_do_not_matter(unit, kind):
    D, codes = three_classes()
    D = np.round(D * 255 / D.max())
    plain, test = run(D, codes), run((D * unit).astype(kind), codes)
    for field in "pseudo_f", "p", "dispersion_f", "dispersion_p":
        assert getattr(test, field) == pytest.approx(getattr(plain, field), rel=1e-5)
    assert np.divide(test.spreads, unit) == pytest.approx(plain.spreads, rel=1e-5)


@pytest.mark.parametrize(
    ("D", "codes", "options", "words"),
    [
        (cloud(4), [1, 1, 1, -1], {}, "at least two classes"),
        (cloud(4), [-1] * 4, {}, "No object has a class"),
        (cloud(4), range(4), {}, "class of its own"),
        (cloud(4), [0, 0, 1, 1], {"groups": [7, 7, 8, 8]}, "single group"),
        (cloud(4), [0, 0, 1], {}, "classes for 3"),
        (cloud(4), [0, 0, 1, 1], {"permutations": 0}, "999 is usual"),
        (np.zeros((4, 4)), [0, 0, 1, 1], {}, "identical"),
        (squareform([0, 1, 1, 1, 1, 0]), [0, 0, 1, 1], {}, "identical"),
        (np.zeros((1002, 1002), np.uint8), np.arange(1002) % 1001, {}, "at most 1,000"),
    ],
)
def test_untestable_input_is_refused_with_its_cause(D, codes, options, words):
    with pytest.raises(InputError, match=words):
        run(D, codes, **options)


def test_equal_dissimilarities_show_no_difference():
    test = run(1 - np.eye(20), [0] * 8 + [1] * 12)
    assert (test.p, test.dispersion_p) == (1, None)


def test_odd_matrices_and_designs_give_finite_numbers_or_a_refusal():
    rng, answered = np.random.default_rng(0), 0
    for _ in range(400):
        n = rng.integers(3, 20)
        D = squareform(rng.choice([0, 0, 1, 2, 50], n * (n - 1) // 2))
        try:
            test = run(D, rng.integers(-1, 3, n), rng.integers(-3, rng.integers(1, n), n))
        except InputError:
            continue
        answered += 1
        assert "nan" not in repr(asdict(test))
        assert "inf" not in repr(asdict(test))
        assert 0 < test.smallest_p <= test.p <= 1
    assert answered > 250


def test_reading_the_matrix_in_blocks_changes_nothing(monkeypatch):
    D, codes = cloud(300), np.arange(300) % 3
    whole = run(D, codes)
    monkeypatch.setattr(permanova, "row_blocks", partial(row_blocks, cells=2000))
    pieces = run(D, codes)
    assert (pieces.p, pieces.dispersion_p) == (whole.p, whole.dispersion_p)
    assert pieces.spreads == pytest.approx(whole.spreads)


def test_many_permutations_run_in_batches():
    test = run(*three_classes(), permutations=9999)
    assert test.smallest_p == 1e-4
    assert test.p == pytest.approx(0.53, abs=0.04)


def test_large_data_are_sampled_in_whole_groups_of_every_class(monkeypatch):
    groups = np.arange(1000) // 4
    codes = (groups >= 150).astype(int) + (groups >= 247)
    chosen = permutations.sample_of(codes, groups, 200, np.random.default_rng(0))
    assert set(np.bincount(groups[chosen])) == {0, 4}
    monkeypatch.setattr(limits.GROUP_TEST, "most", 200)
    D = cloud(1000)
    test = run(D, codes, groups)
    assert (test.n_labelled, test.n_objects, test.sizes) == (1000, 208, (120, 76, 12))
    assert test == run(D, codes, groups)
    assert run(D, np.arange(1000) % 2, np.arange(1000) // 500).sizes == (100, 100)


def test_progress_rises_and_can_cancel_and_no_square_copy_is_made():
    D, codes, steps = cloud(2000).astype(np.float32), np.arange(2000) % 3, []
    run(D[:30, :30], codes[:30])
    tracemalloc.start()
    run(D, codes, permutations=99, progress=lambda step: steps.append(step.fraction))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < D.nbytes
    assert -1e-9 < np.diff(steps).min() <= np.diff(steps).max() < 0.1

    def cancel(step):
        raise Cancelled

    with pytest.raises(Cancelled):
        run(D, codes, progress=cancel)


def test_a_stored_result_needs_no_compiler():
    code = "import sys, explorer.learning.evaluation.group_test; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
