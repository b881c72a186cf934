from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.core.matrix.building import overlaid
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.data.recipe import Recipe
from explorer.data.recipes.measuring import measured
from explorer.learning.evaluation.folds import make_folds, refitted

RNG = np.random.default_rng(0)
TABLE, CODES = RNG.lognormal(size=(24, 4)) * [1, 10, 100, 1000], np.arange(24) % 2
TEXTS = [" ".join(RNG.choice(list("abcdefghijkl"), 6) + "word") for _ in range(24)]
FOLDS = make_folds(CODES, n_folds=3, repeats=2)
STANDARDISED = Recipe("euclidean", steps=("standardise",))


def dataset(recipe, objects=None):
    objects = objects or Objects("features", TABLE)
    names = tuple(map(str, range(len(objects.items))))
    labels = tuple("ab"[index % 2] for index in range(len(names)))
    return measured(Dataset("small", names, None, labels, objects=objects), recipe)


def by_spreads(train):
    return cdist(*[TABLE / TABLE[train].std(axis=0)] * 2)


def by_ranges(train):
    return cdist(*[TABLE / np.ptp(TABLE[train], axis=0)] * 2, "cityblock") / 4


@pytest.mark.parametrize(
    ("recipe", "expected"), [(STANDARDISED, by_spreads), (Recipe("gower"), by_ranges)]
)
def test_scales_come_from_the_training_objects(recipe, expected):
    matrices = refitted(dataset(recipe), FOLDS)
    assert len(matrices) == 6
    for index, matrix in enumerate(matrices):
        train = FOLDS.split(index)[0]
        assert matrix.block(train, train) == pytest.approx(
            expected(train)[np.ix_(train, train)], rel=1e-4
        )


def test_held_out_texts_are_measured_as_new_cases_are():
    matrix = refitted(dataset(Recipe("tfidf"), Objects("texts", TEXTS)), FOLDS)[0]
    train, test = FOLDS.split(0)
    rows = explorer.pairwise([TEXTS[at] for at in test], [TEXTS[at] for at in train], "tfidf")
    assert matrix.block(test, train) == pytest.approx(rows, abs=1e-6)


def test_pairs_set_by_hand_hold_in_every_fold():
    data = dataset(STANDARDISED)
    data = replace(data, dissimilarities=overlaid(data.dissimilarities, ((0, 1, 7.0),)))
    assert [matrix.block(slice(1))[0, 1] for matrix in refitted(data, FOLDS)] == [7.0] * 6


def test_folds_share_a_matrix_that_learnt_nothing_or_is_large():
    assert not refitted(dataset(Recipe("euclidean")), FOLDS)
    large = dataset(STANDARDISED, Objects("features", RNG.normal(size=(600, 2))))
    assert not refitted(large, make_folds(large.classes.codes, n_folds=100, repeats=1))


def test_a_held_out_outlier_does_not_silence_a_column_for_its_own_fold():
    # The first column is noise, and would decide alone in a fold that knew the outlier's scale.
    table = np.column_stack([RNG.normal(size=24), CODES + 0.01 * RNG.normal(size=24)])
    table[1, 1] = 1e6
    study = explorer.Study(dataset(STANDARDISED, Objects("features", table)))
    result = study.evaluate(folds=2, repeats=1)
    folds = result.folds.assignment[0]
    beside = np.setdiff1d(np.flatnonzero(folds == folds[1]), 1)
    neighbours = next(outcome for outcome in result.outcomes if outcome.name == "k-NN")
    assert np.array_equal(neighbours.predicted[0, beside], CODES[beside])
