from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.editing.weighting import Context

LEARNERS = {
    "glvq": lambda: explorer.RelationalGLVQ(2, geometry="squared"),
    "rbf": lambda: explorer.RelationalGLVQ(2, geometry="rbf"),
    "one case": lambda: explorer.RelationalGLVQ(2, n_exemplars=1, geometry="given"),
    "three cases": lambda: explorer.RelationalGLVQ(2, n_exemplars=3, geometry="squared"),
    "learned": lambda: explorer.RelationalGLVQ(2, geometry="learned"),
    "learned cases": lambda: explorer.RelationalGLVQ(2, n_exemplars=3, geometry="learned"),
    "gas": lambda: explorer.RelationalNeuralGas(5),
    "classless": lambda: explorer.RelationalNeuralGas(5),
}


@cache
def _trained(kind, n=120, apart=3.0):
    """A model, its context, and the points behind the city-block dissimilarities."""
    codes = np.arange(n) % 3
    points = np.random.default_rng(0).normal(size=(n, 4)) + apart * np.eye(4)[codes]
    D, learner = cdist(points, points, "cityblock"), LEARNERS[kind]()
    model = learner.fit(D, None if kind == "classless" else codes).model_
    context = Context(model.space(DenseMatrix(D)), codes, np.ones(n, bool))
    if kind == "classless":
        context = replace(context, codes=np.full(n, -1))
    return model, replace(context, sparsity=getattr(learner, "n_exemplars", None)), points


def _assert_valid(model, context):
    D = model.geometry.apply(context.dissimilarities.block(slice(None))).astype(float)
    assert len({p.id for p in model.prototypes}) == len(model.prototypes)
    for p, a in zip(model.prototypes, model.coefficients(), strict=True):
        assert (np.diff(p.support) > 0).all()
        assert (a >= 0).all()
        assert a.sum() == pytest.approx(1, abs=1e-6)
        assert p.spread == pytest.approx(a @ D @ a / 2, rel=1e-4, abs=1e-6)
        assert not a[list(p.banned)].any()
        assert all(a[i] >= min(0.2, 0.6 / len(p.required)) - 1e-6 for i in p.required)
        assert len(p.support) <= (context.sparsity or len(a))


@pytest.fixture
def trained():
    return _trained


@pytest.fixture(params=LEARNERS)
def kind(request):
    return request.param


@pytest.fixture
def assert_valid():
    return _assert_valid
