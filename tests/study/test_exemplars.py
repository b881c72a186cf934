"""Exemplars are a prototype's own members, each shown once, and typical of it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer import Dataset, InputError, RelationalGLVQ, Study
from explorer.charts.words.descriptions import exemplar_warning
from explorer.core.matrix.stored import DenseMatrix

RNG = np.random.default_rng(0)
# Class b is a ring around class a, so the objects nearest to its mean are all of class a.
ANGLES = RNG.uniform(0, 2 * np.pi, 30)
X = np.vstack([RNG.normal(0, 0.5, (30, 2)), 3 * np.c_[np.cos(ANGLES), np.sin(ANGLES)]])
Y = np.repeat(["a", "b"], 30)


def trained(x, y, geometry="squared"):
    learner = RelationalGLVQ(prototypes_per_class=1, geometry=geometry)
    study = Study(
        Dataset(
            "made", tuple(map(str, range(len(x)))), DenseMatrix(cdist(x, x)), tuple(map(str, y))
        )
    )
    study.train(learner)
    return study, learner.fit(cdist(x, x), y)


def test_exemplars_are_the_nearest_members_unless_all_are_asked_for():
    study, estimator = trained(X, Y)
    readout = study.readout
    for at, name in enumerate("ab"):
        order = np.argsort(readout.assignment.rows[at], kind="stable")
        members = [i for i in order if Y[i] == name and readout.winners[i] == at]
        for model in (study.model, estimator):
            assert model.exemplars(3)[at].tolist() == members[:3]
            assert model.exemplars(60)[at].tolist() == members + members[-1:] * (60 - len(members))
            assert model.exemplars(60, among="all")[at].tolist() == order.tolist()
        assert not exemplar_warning(readout, at, readout.exemplars(at, 60))
    warning = exemplar_warning(readout, 1, readout.exemplars(1, 60, "all"))
    assert warning == '30 of these 60 have another class than the prototype: "a".'
    with pytest.raises(InputError, match="'members' or 'all'"):
        estimator.exemplars(among="any")


def test_copies_count_once_and_share_a_ban():
    x = np.vstack([np.zeros((12, 2)), X[:30] * 2, X[:30] + 20])
    study, estimator = trained(x, ["a"] * 42 + ["b"] * 30)
    shown = study.readout.exemplars(0, 50)
    rank = shown.objects.tolist().index(0)
    assert shown.times(rank) == "× 12" and shown.copies.sum() == 42 and len(shown.objects) == 31
    assert set(estimator.exemplars(50)[0]) == set(shown.objects)
    study.ban_exemplar(0, 0)
    assert study.readout.exemplars(0, 50).objects.min() == 12


def test_a_prototype_without_members_says_so():
    study, _ = trained(np.vstack([X[:30], X[:30] + 20]), Y)
    study.relabel(list(range(30)), "b")
    shown = study.readout.exemplars(0, 3)
    assert not len(shown.objects) and "No exemplars" in exemplar_warning(study.readout, 0, shown)
    with pytest.warns(UserWarning, match="No object is a member of prototype 0"):
        assert study.model.exemplars(3).shape == (2, 3)


def test_objects_like_no_other_are_no_exemplars_of_a_learned_geometry():
    x, odd = np.zeros((400, 150)), np.r_[0:5, 200:205]
    x[:, :140] = np.random.default_rng(1).normal(size=(400, 140))
    x[odd] = 0
    x[200:, :10] += 2
    x[odd, 140 + np.arange(10)] = 15  # Each is far out, on an axis of its own.
    study, estimator = trained(x, np.repeat(["a", "b"], 200), "learned")
    assert np.isin(study.model.exemplars(5, among="all"), odd).any()
    for model in (study.model, estimator):
        assert not np.isin(model.exemplars(5), odd).any()
