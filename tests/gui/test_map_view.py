import numpy as np
from PySide6.QtTest import QTest

from tests.samples import blobs


def test_markers_grow_as_the_view_is_zoomed_and_shrink_again(user):
    user.show(blobs(400))
    view = user.view

    def size():
        return view._back._layers[0].marks[0].size

    assert size() == 7
    for _ in range(12):
        QTest.keyClick(view, "+")
    assert size() == 10
    user.train()
    assert size() == 10
    view.show_all()
    assert size() == 7


def test_the_map_holds_still_while_sigma_is_dragged_and_then_shows_whole_contours(user):
    user.window.opener.open_example("shapes")
    user.settle()
    start, frames = user.workspace.readout.clusters.clustering.sphere.sigma, []
    before = user.view._chart.bounds

    def watch():
        user.settle()
        frames.append(user.view._chart.bounds)

    places = [(np.log10(start * factor), 0.5) for factor in (1.2, 2, 4)]
    user.drag(np.array(places), user.window.map_tab.tuning.curve, watch)
    user.settle()
    assert set(frames) == {before} != {user.view._chart.bounds}
    rims = np.concatenate([region.rings[0] for region in user.workspace.scene.contours.regions])
    shown = user.view.data_viewport().bounds
    assert ((rims > (shown.left, shown.bottom)) & (rims < (shown.right, shown.top))).all()
