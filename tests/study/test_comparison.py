from dataclasses import replace

import numpy as np
import pytest

from explorer import RelationalGLVQ, Study
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.wording import figure
from explorer.data.objects import Objects
from explorer.study.comparison import Selection, between, differences, sides_for
from tests.samples import blob_points, blobs


@pytest.fixture
def study():
    study = Study(blobs())
    study.train(RelationalGLVQ(1, geometry="squared"))
    return study


def test_two_prototypes_are_as_far_apart_as_their_vectors(study):
    vectors = study.model.coefficients_ @ blob_points()
    expected = np.linalg.norm(vectors[0] - vectors[2])
    assert between(study.readout, 0, 2) == pytest.approx(expected, rel=1e-4)


def test_an_object_stands_beside_its_winner_and_rival(study):
    sides = sides_for(study.data, study.readout, Selection(objects=(35,)))
    assert [side.role for side in sides] == ["Object", "Winner", "Rival"]
    assert sides[1].name == "palm" != sides[2].name


def test_features_rank_by_their_spread_not_their_unit(study):
    points = blob_points()
    site = np.repeat([0, 1, 1], 30)
    values = np.column_stack([points[:, 1] * 1e6, points[:, 0], site, np.ones(90)])
    table = Objects("features", values, ("huge", "telling", "site", "flat"), levels={2: ("a", "b")})
    sides = sides_for(study.data, None, Selection(objects=(0, 30)))
    found = differences(table, sides, 5)
    assert [difference.feature for difference in found] == ["telling", "site", "huge"]
    assert found[0].values == (figure(points[0, 0]), figure(points[30, 0]))
    assert found[1].values == ("a", "b")


def test_models_outlive_new_pictures_but_not_a_new_matrix_until_undone(study):
    start = study.coordinates
    study.use_data(replace(study.data, objects=Objects("features", blob_points())))
    assert study.readout.data is study.data
    study.use_data(replace(study.data, dissimilarities=DenseMatrix(2 * study.data.matrix())))
    assert study.model is None and np.allclose(study.coordinates, 2 * start)
    study.undo()
    assert study.model is not None and np.array_equal(study.coordinates, start)
