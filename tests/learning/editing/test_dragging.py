from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from explorer import InputError
from explorer.learning.editing import edits
from explorer.learning.editing.dragging import Drag

MAPS = {
    "round": lambda points: points[:, :2],
    "tall": lambda points: points[:, :2] * [1, 300] + 1e4,
    "slanted": lambda points: points[:, :2] @ [[1, 1], [0.01, -0.01]] * 1e-9,
    "islands": lambda points: points[:, 2:] + 60 * np.sign(points[:, :2] - 1.5),
}


@pytest.mark.parametrize("shape", MAPS)
@pytest.mark.parametrize(
    ("kind", "n"), [("glvq", 120), ("three cases", 120), ("gas", 120), ("classless", 900)]
)
def test_a_reachable_target_is_hit(trained, assert_valid, kind, n, shape):
    model, context, points = trained(kind, n)
    coordinates, rng = MAPS[shape](points), np.random.default_rng(0)
    for start in (model, edits.made_object(model, context, 1, 4)):
        drag = Drag(start, context, 1, coordinates)
        inside = rng.dirichlet(np.full(len(drag.reach), 0.2), 25) @ drag.reach
        for target in (*drag.reach, *inside):
            moved, row = drag.to(target)
            miss = np.abs(moved.positions(coordinates)[1] - target)
            assert (miss < 0.01 * np.ptp(coordinates, axis=0)).all()
        assert_valid(moved, context)
        assert row == pytest.approx(moved.to_objects(context.dissimilarities)[1], abs=1e-4)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_deciding_cases_stay_within_and_get_all_over_the_region_shown(trained, count):
    model, context, points = trained("one case")
    drag = Drag(model, replace(context, sparsity=count), 0, points[:, :2])
    for corner in drag.reach:
        moved = drag.to(corner)[0]
        assert len(moved.prototypes[0].support) <= count
        assert moved.positions(points[:, :2])[0] == pytest.approx(corner, abs=0.02)


def test_the_reach_is_the_hull_of_the_class_drawn_towards_required_objects(trained):
    model, context, points = trained("glvq")
    coordinates = points[:, :2]
    model = edits.banned(edits.required(model, context, 0, 1), context, 0, 3)
    share, drag = model.coefficients()[0, 1], Drag(model, context, 0, coordinates)
    own = np.delete(coordinates[::3], 1, axis=0)
    corners = share * coordinates[1] + (1 - share) * own[ConvexHull(own).vertices]
    assert np.sort(drag.reach, axis=0) == pytest.approx(np.sort(corners, axis=0))
    assert drag.to(coordinates[3])[0].coefficients()[0, [1, 3]] == pytest.approx([share, 0])


def test_no_target_on_any_map_spoils_the_weights(trained, kind, assert_valid):
    model, context, points = trained(kind)
    alone = replace(context, usable=np.arange(120) == 0)
    for coordinates in (
        points[:, :2],
        points[:, :2] * [1, 0],
        points[:, [0, 0]],
        0 * points[:, :2],
    ):
        for known in (context, alone):
            drag = Drag(model, known, 0, coordinates)
            for target in ((0, 0), (1e300, -1e300), (50, 1e-300), (-3, 2)):
                moved, row = drag.to(target)
                assert_valid(moved, known)
                assert np.isfinite(row).all()


@pytest.mark.parametrize("target", [(np.nan, 0), (0, np.inf), (1, 2, 3), "here"])
def test_a_target_that_is_no_point_is_refused(trained, target):
    model, context, points = trained("glvq")
    with pytest.raises(InputError, match="finite"):
        Drag(model, context, 0, points[:, :2]).to(target)


def test_dragging_back_to_the_start_restores_the_weights(trained, kind):
    model, context, points = trained(kind)
    drag = Drag(model, context, 0, points[:, :2])
    drag.to((9, 9))
    back = drag.to(model.positions(points[:, :2])[0])[0]
    assert np.abs(back.coefficients() - model.coefficients()).sum() < 0.002


def test_a_prototype_dragged_far_is_made_of_the_objects_there(trained):
    model, context, points = trained("classless", apart=12.0)
    coordinates = np.column_stack([points[:, 3] + 20 * (np.arange(120) % 3), points[:, 0] % 1])
    index = int(model.positions(coordinates)[:, 0].argmin())
    moved = Drag(model, context, index, coordinates).to((20, 0.5))[0]
    assert moved.coefficients()[index, 1::3].sum() > 0.9
