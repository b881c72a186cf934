import numpy as np
import pytest

import explorer
from explorer.charts.placement import thinned
from explorer.core.chart import Pictures


@pytest.fixture
def tab(user, tmp_path):
    """Sixty scattered objects, and then nine copies of one far away."""
    rows = [*np.random.default_rng(0).normal(size=(60, 2)).round(3).tolist(), *[(6, 6)] * 9]
    lines = [f"site {at},{x},{y}" for at, (x, y) in enumerate(rows)]
    (tmp_path / "sites.csv").write_text("\n".join(["name,wide,tall", *lines]))
    user.show(explorer.load(tmp_path / "sites.csv"))
    return user.window.map_tab


def point_at(view, place):
    view._hover(view.mapToScene(view.to_widget(place).toPoint()))
    return view.tip.text()


def test_a_pile_shows_its_count_and_pictures_and_a_click_selects_all_of_it(user, tab):
    view, workspace = tab.view, user.window.workspace
    assert "×9" in view._front._layers[-1].texts
    text = point_at(view, place := workspace.scene.places[-1])
    assert text.startswith("9 objects on this spot") and "site 60" in text
    assert view.tip.rect().contains(view.tip_picture.geometry()) and view.tip_picture.isVisible()
    user.click_chart(place)
    assert workspace.selection.objects == tuple(range(60, 69))


def test_a_click_on_a_picture_selects_its_object_and_no_marker_beneath(user, tab):
    tab.controls.switches["pictures"].trigger()
    (pictures,) = (layer for layer in tab.view._chart.layers if isinstance(layer, Pictures))
    viewport = tab.view.data_viewport()
    for at in thinned(pictures, viewport.bounds, viewport.width)[:4]:
        user.window.workspace.select()
        user.click_chart(pictures.places[at] + (30 * tab.view._pixel, 0))
        assert pictures.objects[at] in user.window.workspace.selection.objects


def test_arrows_are_fitted_in_the_background_and_explain_themselves(user, tab):
    workspace = user.window.workspace
    tab.controls.switches["arrows"].trigger()
    assert not workspace.scene.fitted
    user.wait_until(lambda: workspace.scene.fitted)
    arrow = workspace.scene.arrows[0]
    assert point_at(tab.view, arrow.tip).startswith(f"{arrow.name} rises this way")
    assert "Arrows show" in tab.caption.text()
