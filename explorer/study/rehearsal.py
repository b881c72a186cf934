"""A run through the compiled methods on made-up objects, which leaves their code on disk.

The window starts it as a process of its own after installing, so that nobody waits for them later.
"""

import os

import numpy as np

from explorer.core.matrix.building import from_vectors
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.data.pairwise import pairwise
from explorer.data.recipes.measuring import recipe_for
from explorer.learning.maps.projection import MAP_KINDS
from explorer.learning.methods import METHODS
from explorer.study.study import Study

_OBJECTS = 60


def rehearse() -> None:
    """Use each compiled method that everyday data needs, the likeliest first."""
    sides = np.arange(_OBJECTS) % 2
    points = np.random.default_rng(0).normal(size=(_OBJECTS, 2)) + 12 * sides[:, None]
    names, labels = (tuple(map(str, each)) for each in (range(_OBJECTS), sides))
    table = Objects("features", points)
    data = Dataset(
        "rehearsal", names, from_vectors(points), labels, objects=table, recipe=recipe_for(table)
    )
    study = Study(data)
    study.train(METHODS["SupportVectorClustering"].estimator())
    study.train(METHODS["RelationalGLVQ"].estimator())
    study.evaluate(folds=2, repeats=1)
    for measure in ("gower", "dtw"):
        pairwise(points, measure=measure)
    for indel in (1.5, np.pi):
        pairwise(names, indel=indel)
    for kind in MAP_KINDS:
        study.show_map(kind)
    study.test_groups()
    study.train(METHODS["RelationalGLVQ"].estimator(n_exemplars=2))


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(19)
    rehearse()
