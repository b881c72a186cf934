import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from explorer.core.errors import InputError
from explorer.core.matrix.sampling import stratified_sample
from explorer.learning.evaluation.folds import make_folds


def counts(codes, row):
    table = np.zeros((codes.max() + 1, row.max() + 1), int)
    np.add.at(table, (codes, row), 1)
    return table


def test_each_class_is_spread_evenly_and_not_in_row_order():
    codes = np.repeat([0, 1, 2, 3], [103, 47, 12, 1])
    folds = make_folds(codes, None, repeats=3)
    for row in folds.assignment:
        assert np.ptp(counts(codes, row), axis=1).max() == 1
        assert np.ptp(np.bincount(row)) <= 1
        assert 0.02 < np.mean(np.diff(row[:103]) == 0) < 0.25
    assert not np.array_equal(*folds.assignment[:2])
    assert np.array_equal(folds.assignment, make_folds(codes, None, repeats=3).assignment)
    assert not np.array_equal(folds.assignment, make_folds(codes, None, 10, 3, seed=1).assignment)
    assert not folds.grouped


def test_grouped_folds_are_stratified_too():
    groups = np.arange(400) // 4
    codes = groups // 20
    folds = make_folds(codes, groups)
    assert folds.grouped
    assert all((counts(codes, row) == 8).all() for row in folds.assignment)
    assert not np.array_equal(*folds.assignment[:2])


@given(
    st.lists(st.tuples(st.integers(-1, 3), st.integers(0, 12)), max_size=50),
    st.integers(2, 10),
    st.booleans(),
)
def test_replicates_stay_together_and_no_fold_is_empty(objects, n_folds, grouped):
    codes, groups = np.array(objects, int).reshape(-1, 2).T
    groups = groups if grouped else np.arange(len(codes))
    try:
        folds = make_folds(codes, groups, n_folds, repeats=2)
    except InputError:
        assume(False)
    assert folds.n_folds == min(n_folds, len(set(groups[codes >= 0])))
    for index in range(len(folds)):
        train, test = folds.split(index)
        assert len(train) and len(test)
        assert not set(groups[train]) & set(groups[test])
        assert sorted([*train, *test]) == np.flatnonzero(codes >= 0).tolist()


@pytest.mark.parametrize(("n", "repeats"), [(30, 5), (400, 3), (4400, 1)])
def test_small_sets_are_repeated_more(n, repeats):
    assert make_folds(np.arange(n) % 2, None).repeats == repeats


@pytest.mark.parametrize(
    ("codes", "groups", "options", "cause"),
    [
        ([-1, -1], None, {}, "have none"),
        ([0, 0, -1], None, {}, "only one"),
        ([0, 1, 2], None, {}, "single object"),
        ([0, 0, 1, 1], [5, 5, 6, 6], {}, "within one group"),
        ([0, 0, 1, 1], None, {"n_folds": 1}, "folds is 1"),
        ([0, 0, 1, 1], None, {"repeats": 0}, "repeats is 0"),
        ([0, 0, 1, 1], None, {"seed": -1}, "seed is -1"),
    ],
)
def test_what_cannot_be_evaluated_is_refused_with_its_cause(codes, groups, options, cause):
    with pytest.raises(InputError, match=cause):
        make_folds(np.array(codes), groups and np.array(groups), **options)


@pytest.mark.parametrize("n, count", [(5000, 10), (5001, 5), (10_001, 3)])
def test_many_labelled_objects_get_fewer_folds_unless_a_number_is_given(n, count):
    codes = np.r_[np.arange(n) % 4, np.full(6000, -1)]
    folds = make_folds(codes)
    assert len(folds) == count and (folds.assignment[0, :n] >= 0).all()
    assert len(make_folds(codes, n_folds=10)) == 10


def test_a_sample_keeps_the_classes_in_proportion():
    codes = np.repeat([0, 1, 2], [600, 300, 100])
    sample = stratified_sample(codes, 100, np.random.default_rng(0))
    assert np.bincount(codes[np.unique(sample)]).tolist() == [60, 30, 10]


@pytest.mark.parametrize("seed", range(5))
def test_a_few_copies_leave_the_classes_evenly_spread(seed):
    rng = np.random.default_rng(seed)
    original = np.r_[0:200, rng.integers(200, size=15)]
    codes = rng.choice(4, 200, p=[0.6, 0.2, 0.15, 0.05])[original]
    folds = make_folds(codes, n_folds=5, repeats=2, seed=seed, copies=original)
    assert folds.copies and not folds.grouped and folds.repeats == 2
    for row in folds.assignment:
        assert np.array_equal(row, row[original])
        assert all(np.ptp(np.bincount(row[codes == code], minlength=5)) <= 2 for code in range(4))
        assert np.ptp(np.bincount(row)) <= 3
