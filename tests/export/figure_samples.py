"""Studies with every figure, and names that are hard to print."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.spatial.distance import cdist

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset

AWKWARD = ("$a$", "<b>x</b>", "_hidden & =1+1")
FOREIGN = ("金黄色葡萄球菌", "Кишечная палочка", "المكورات العنقودية", *AWKWARD)
NAMES = {
    "short": lambda at: str(at + 1),
    "long": lambda at: f"WWW Methicillin-resistant Staphylococcus aureus, ward isolate {at}",
    "foreign": lambda at: f"{FOREIGN[at % len(FOREIGN)]}\x07\x1b {at}",
}


@cache
def classified(classes, names="short"):
    """With deciding cases, a note, and both evaluations."""
    random, name = np.random.default_rng(classes), NAMES[names]
    codes = np.repeat(np.arange(classes), 4 if classes > 3 else 20)
    points = 6 * random.normal(size=(classes, 3))[codes] + random.normal(size=(len(codes), 3))
    data = Dataset(
        title="sample",
        names=tuple(map(name, range(len(codes)))),
        dissimilarities=DenseMatrix(cdist(points, points)),
        labels=tuple(map(name, codes.tolist())),
    )
    study = explorer.Study(data)
    study.train(explorer.RelationalGLVQ(1, n_exemplars=2, geometry="squared"))
    study.name_prototype(0, note=" ".join(map(name, range(6))))
    study.evaluate(folds=2, repeats=1, baselines=False)
    if classes <= 3:
        study.accuracy_against_k(folds=2, repeats=1)
    return study


@cache
def clustered():
    study = explorer.Study(replace(explorer.load_example("shapes"), labels=None))
    study.train(explorer.SupportVectorClustering(metric="precomputed"))
    return study
