from functools import partial
from itertools import permutations, product

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

from explorer.core.arrays import row_blocks
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.evaluation import permanova
from explorer.learning.evaluation.group_results import Term
from explorer.learning.evaluation.group_test import compare_term
from tests.benchmarks.group_test import LAYOUTS, simulated_test


def factor(codes):
    return Term("factor", np.array(codes), "abcdefghijklmnopqrst")


def covariate(values):
    numbers, codes = np.unique(values, return_inverse=True)
    return Term("number", codes, numbers, numbers.astype(float))


def run(D, term, adjust_for=(), groups=None, **options):
    return compare_term(DenseMatrix(D), term, groups, adjust_for=adjust_for, **options)


def counts(n, seed=0):
    return squareform(pdist(np.random.default_rng(seed).lognormal(size=(n, 6)), "braycurtis"))


def hat(n, *terms):
    columns = [np.eye(20)[t.codes] if t.numbers is None else t.numbers[t.codes] for t in terms]
    X = np.column_stack([np.ones(n), *columns])
    return X @ np.linalg.pinv(X, 1e-10)


def by_hat_matrices(D, term, adjust_for, orders):
    """R², and pseudo-F for each order of the reduced model's residuals."""
    n = len(D)
    centring, reduced, full = np.eye(n) - 1 / n, hat(n, *adjust_for), hat(n, *adjust_for, term)
    G = -centring @ D**2 @ centring / 2
    residuals = (np.eye(n) - reduced) @ G @ (np.eye(n) - reduced)
    term_part, rest = full - reduced, np.eye(n) - full
    shuffled = (residuals[np.ix_(order, order)] for order in orders)
    ratios = np.array([np.sum(term_part * E) / np.sum(rest * E) for E in shuffled])
    return np.sum(term_part * G) / np.trace(G), ratios * np.trace(rest) / np.trace(term_part)


def share_as_large(fs):
    return np.mean(fs >= fs[0] - 1e-8)


AGE, SITE = covariate([31, 45, 45, 52, 60, 28]), factor([0, 1, 0, 1, 1, 1])


@pytest.mark.parametrize(
    ("term", "adjust_for"),
    [(AGE, []), (AGE, [SITE]), (SITE, [AGE]), (factor([0, 0, 1, 1, 2, 2]), [AGE, SITE])],
)
def test_f_r_squared_and_p_equal_those_from_hat_matrices(term, adjust_for):
    D = counts(6)
    r_squared, fs = by_hat_matrices(D, term, adjust_for, permutations(range(6)))
    test = run(D, term, adjust_for)
    assert (test.exact, test.permutations) == (True, 719)
    assert (test.r_squared, test.pseudo_f) == pytest.approx((r_squared, fs[0]))
    assert test.p == pytest.approx(max(share_as_large(fs), test.smallest_p))


def test_blocks_units_and_repeated_columns_change_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    D, age, diet, site = counts(90), rng.normal(size=90), *map(factor, rng.integers(0, 4, (2, 90)))
    r_squared, fs = by_hat_matrices(D, diet, [covariate(age), site], [range(90)])
    plain = run(D, diet, [covariate(age), site])
    monkeypatch.setattr(permanova, "row_blocks", lambda n, m, cells=0: row_blocks(n, m, 700))
    others = [site, covariate(1e9 + age), site, covariate(1e-30 * age), covariate(np.ones(90))]
    test = run(D * 1e20, diet, others)
    assert (test.r_squared, test.pseudo_f, test.p) == pytest.approx((r_squared, fs[0], plain.p))
    two = np.flatnonzero(diet.codes < 2)
    _, fs = by_hat_matrices(
        D[np.ix_(two, two)],
        *(factor(diet.codes[two]), [covariate(age[two]), factor(site.codes[two])]),
        [range(len(two))],
    )
    assert plain.pairs[0].pseudo_f == pytest.approx(fs[0])


def test_with_replicates_the_residuals_of_whole_arms_are_permuted_within_their_subject():
    rng = np.random.default_rng(0)
    arms = np.repeat(np.arange(12), rng.integers(1, 4, 12))
    X, age = rng.normal(size=(len(arms), 3)), rng.normal(size=len(arms))
    D, diet = cdist(X, X), factor(arms % 2)
    test = run(D, diet, [covariate(age)], arms // 2)
    means = np.eye(12)[arms].T / np.bincount(arms)[:, None]
    _, fs = by_hat_matrices(
        cdist(means @ X, means @ X),
        *(factor(np.arange(12) % 2), [covariate(means @ age), factor(np.arange(12) // 2)]),
        (np.arange(12) ^ np.repeat(swaps, 2) for swaps in product([0, 1], repeat=6)),
    )
    assert (test.n_units, test.permutations, test.p) == (12, 63, share_as_large(fs))
    _, fs = by_hat_matrices(D, diet, [covariate(age)], [range(len(D))])
    assert test.pseudo_f == pytest.approx(fs[0])


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_design_keeps_its_rate_of_false_alarms_and_finds_an_effect(layout, adjusted):
    draw = partial(simulated_test, layout, "50-D", adjusted, np.random.default_rng(0))
    p = np.array([draw().p for _ in range(100)])
    assert np.mean(p <= 0.05) <= 0.11
    assert 0.4 < p.mean() < 0.6
    assert np.median([draw(effect=3).p for _ in range(5)]) <= 0.05


def test_a_subject_with_one_stray_label_swaps_its_arms_while_the_others_trade_whole():
    X = np.random.default_rng(0).normal(size=(24, 3))
    subjects, codes = np.arange(24) // 4, np.arange(24) // 12
    codes[0] = 1
    test = run(cdist(X, X), factor(codes), groups=subjects)
    centroids = np.vstack([X[0], X[1:4].mean(axis=0), X[4:].reshape(5, 4, 3).mean(axis=1)])
    _, fs = by_hat_matrices(
        cdist(centroids, centroids),
        *(factor([1, 0, 0, 0, 1, 1, 1]), [factor([0, 0, 1, 1, 1, 1, 1])]),
        (a + b for a, b in product(permutations(range(2)), permutations(range(2, 7)))),
    )
    assert (test.scheme, test.n_units, test.p) == ("mixed", 7, share_as_large(fs))


def test_arms_of_unequal_size_do_not_hide_an_effect_behind_differences_between_subjects():
    rng, subjects, after = np.random.default_rng(0), np.arange(40) // 4, np.tile([0, 1, 1, 1], 10)
    X = rng.normal(size=(40, 20)) + 5 * rng.normal(size=(10, 20))[subjects] + after[:, None]
    assert run(cdist(X, X), factor(after), groups=subjects).p < 0.01


def test_an_adjusted_test_compares_within_groups_or_between_them():
    D, subjects = counts(24), np.arange(24) // 2
    term, age = factor([0, 1] * 3 + [0, 0, 1, 1] * 4 + [0, 0]), covariate(np.arange(24) % 7)
    between, inside = (run(D, term, [other], subjects) for other in (age, factor(subjects)))
    assert (between.scheme, between.n_objects, between.n_set_aside) == ("whole", 18, 6)
    assert (inside.scheme, inside.n_objects, inside.n_set_aside) == ("within", 6, 18)


def test_copies_count_once_unless_they_are_independent():
    D, codes, thrice = counts(20), np.arange(20) % 2, np.tile(np.arange(20), 3)
    entered = partial(run, D[np.ix_(thrice, thrice)], factor(codes[thrice]), copies=thrice)
    once, all_of_them = entered(), entered(independent_copies=True)
    assert (once.n_objects, once.n_copies, all_of_them.n_objects) == (20, 40, 60)
    assert once.pseudo_f == pytest.approx(run(D, factor(codes)).pseudo_f)
    assert all_of_them.p < 0.05 < once.p


def test_copies_in_a_table_sorted_by_class_favour_no_class():
    twice = np.tile(np.arange(60), 2)
    test = run(counts(60)[np.ix_(twice, twice)], factor(np.arange(120) // 60), copies=twice)
    assert min(test.sizes) > 20


def test_a_subject_entered_under_two_names_is_one_subject():
    twice = np.tile(np.arange(24), 2)
    D, term = counts(24)[np.ix_(twice, twice)], factor(twice // 12)
    assert run(D, term, groups=np.arange(48) // 3, copies=twice).n_units == 8


def test_objects_without_a_value_to_adjust_for_are_left_out_and_counted():
    D, site = counts(12), [0, 1, 1, 0, 1] * 2
    test = run(D, covariate(np.arange(12)), [factor([*site, -1, -1])])
    assert (test.n_objects, test.n_incomplete) == (10, 2)
    assert test.p == run(D[:10, :10], covariate(np.arange(10)), [factor(site)]).p


def test_a_large_design_is_tested_on_a_sample(monkeypatch):
    monkeypatch.setattr(limits.GROUP_TEST, "most", 100)
    test = run(counts(300), covariate(np.arange(300)), [factor(np.arange(300) % 4)])
    assert (test.n_labelled, test.n_objects) == (300, 50)


@pytest.mark.parametrize(
    ("term", "adjust_for", "options", "words"),
    [
        (SITE, [factor([0, 1, 0, 2, 2, 1])], {}, "cannot be told apart"),
        (AGE, [factor([0, 1, 2, 3, 4, 4])], {}, "too few independent"),
        (AGE, [factor([-1] * 6)], {}, "No object has a value"),
        (SITE, [], {"copies": np.array([0, 1, 0, 1, 1, 1])}, "left 2 of the 6"),
    ],
)
def test_untestable_designs_are_refused_with_their_cause(term, adjust_for, options, words):
    with pytest.raises(InputError, match=words):
        run(counts(6), term, adjust_for, **options)


def test_odd_designs_give_finite_numbers_or_a_refusal():
    rng, answered = np.random.default_rng(0), 0
    for _ in range(300):
        n = rng.integers(3, 20)
        D = squareform(rng.choice([0, 0, 1, 2, 50], n * (n - 1) // 2))
        terms = [factor(rng.integers(-1, 3, n)), covariate(rng.integers(0, 5, n))]
        rng.shuffle(terms)
        try:
            test = run(D, terms[0], terms[1:], rng.integers(-3, n, n), permutations=19)
        except InputError:
            continue
        answered += 1
        assert np.isfinite([test.pseudo_f, test.r_squared]).all()
        assert 0 < test.smallest_p <= test.p <= 1
    assert answered > 100
