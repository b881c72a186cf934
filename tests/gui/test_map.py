import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from explorer.core.palette import category_colour
from tests.samples import blobs


def legend_row(user, text):
    table = user.window.map_tab.legend.table
    return table, [table.text(row) for row in range(table.row_count())].index(text)


def loneliest_object(user):
    study = user.workspace.study
    everything = np.concatenate([study.coordinates, study.prototype_positions])
    gaps = np.linalg.norm(study.coordinates[:, None] - everything, axis=2)
    return int(np.sort(gaps, axis=1)[:, 1].argmax())


@pytest.mark.parametrize("scale", [1, 1e-25, 1e25])
def test_an_object_is_drawn_and_picked_at_its_place_at_equal_scale(user, scale):
    user.show(blobs(scale=scale))
    index = loneliest_object(user)
    place = user.workspace.study.coordinates[index]
    step = user.view.to_widget(place + scale) - user.view.to_widget(place)
    assert step.x() == pytest.approx(-step.y(), rel=1e-3)
    user.click_chart(place)
    assert user.workspace.selection.objects == (index,)
    drawn = user.view.grab().toImage().pixelColor(user.view.to_widget(place).toPoint())
    assert drawn.name() == category_colour(index // 30)


def test_hovering_names_the_object(trained):
    index = loneliest_object(trained)
    trained.move(trained.view.to_widget(trained.workspace.study.coordinates[index]).toPoint())
    assert trained.view.tip.isVisible() and trained.view.tip.text().startswith(
        f"s{index:03}\nclass"
    )


def test_an_object_says_why_it_got_its_class_and_lists_its_true_neighbours(trained):
    index, readout = loneliest_object(trained), trained.workspace.readout
    trained.click_chart(trained.workspace.study.coordinates[index])
    card = trained.window.inspector.object_card
    assert card.isVisible()
    for prototype in (readout.winners[index], readout.rivals[index]):
        assert readout.names[prototype] in card.verdict.text()
    nearest = np.argsort(readout.data.matrix()[index])[1:6]
    assert card.neighbours.cases.objects.tolist() == nearest.tolist()
    trained.click(card.to_rival)
    assert trained.workspace.selection.prototype == readout.rivals[index]


def test_changing_k_shows_more_exemplars_and_leaves_the_classifier(trained):
    readout, card = trained.workspace.readout, trained.window.inspector.exemplar_card
    trained.click_row(trained.window.inspector.prototypes, 2)
    QTest.keyClick(card.count, Qt.Key.Key_Up)
    assert card.exemplars.row_count() == 4 and trained.workspace.readout is readout
    trained.click_row(card.exemplars, 1, double=True)
    assert trained.window.inspector.object_card.title.text() == card.exemplars.name(1).split()[1]


def test_the_lasso_selects_what_it_surrounds(user):
    user.show(blobs())
    places = user.workspace.study.coordinates[30:60]
    (left, bottom), (right, top) = places.min(axis=0) - 0.1, places.max(axis=0) + 0.1
    user.click_tool(user.window.commands.lasso)
    user.drag(np.array([(left, bottom), (left, top), (right, top), (right, bottom)]))
    assert user.workspace.selection.objects == tuple(range(30, 60))
    assert user.window.inspector.object_card.summary.text() == "30 of class palm."


def test_dragging_pans_and_reset_returns(user):
    user.show(blobs())
    before = user.view.data_viewport().bounds
    user.drag(np.array([(0, 0), (1, 0), (2, 0)]))
    assert user.view.data_viewport().bounds.left == pytest.approx(before.left - 2, abs=0.1)
    user.click_tool(user.window.commands.fit)
    assert user.view.data_viewport().bounds.left == pytest.approx(before.left, abs=0.1)


def test_the_legend_hides_isolates_and_restores(trained):
    trained.click_row(*legend_row(trained, "palm"))
    assert np.flatnonzero(~trained.workspace.scene.visible).tolist() == list(range(30, 60))
    trained.click_row(*legend_row(trained, "gut"), double=True)
    assert np.flatnonzero(trained.workspace.scene.visible).tolist() == list(range(30))
    trained.settle()
    trained.click(trained.window.map_tab.legend.show_all)
    assert trained.workspace.scene.visible.all()


def test_colour_and_marker_follow_any_column(trained):
    controls = trained.window.map_tab.controls
    trained.pick(controls.colour, "depth")
    trained.pick(controls.marker, "site")
    assert trained.workspace.scene.colours.gradient
    assert trained.window.map_tab.legend.bar.texts == ["depth", "10", "20", "30", "40"]
    assert legend_row(trained, "north")


def test_two_clicks_on_the_bars_choose_any_pair_of_axes(user):
    user.show(blobs())
    chooser = user.window.map_tab.axes
    for bar in (3, 1):
        user.click_chart(np.array([bar, 10]), chooser.bars)
        user.settle()
    plane = user.workspace.scene.plane
    assert plane.axes == (2, 0)
    assert np.array_equal(user.workspace.study.coordinates, plane.projection.coordinates[:, [2, 0]])


def test_a_poor_map_says_so_and_offers_tsne(user):
    user.window.opener.open_example("digits")
    user.settle()
    tab = user.window.map_tab
    poor = user.workspace.scene.plane.preserved
    assert "often are not" in tab.caption.text()
    user.click(tab.offer)
    user.settle()
    assert user.workspace.scene.plane.preserved > 2 * poor
    assert tab.controls.kind.currentText() == "t-SNE" and not tab.offer.isVisible()


def test_find_selects_by_name_or_by_part_of_it(trained):
    finder = trained.window.commands.finder
    for text, expected in (("s007", (7,)), ("S08", tuple(range(80, 90))), ("nothing", ())):
        finder.setText(text)
        QTest.keyClick(finder, Qt.Key.Key_Return)
        trained.settle()
        assert trained.workspace.selection.objects == expected
    assert "nothing" in trained.window.status.text.text()


def test_names_are_never_markup(user):
    user.show(blobs(title="<b>x</b>", names=tuple(f"<i>{i}</i>" for i in range(90))))
    user.workspace.select(objects=(3,))
    showing = [label for label in user.window.findChildren(QLabel) if "</" in label.text()]
    assert len(showing) == 2
    for label in showing:
        assert label.textFormat() == Qt.TextFormat.PlainText and "&lt;" in label.toolTip()


def test_dark_and_light_reach_the_map(trained):
    for class_style, dark in (("dark", True), ("light", False)):
        trained.window.commands.appearances[class_style].trigger()
        trained.settle()
        assert (trained.view.grab().toImage().pixelColor(1, 1).lightness() < 128) == dark


def test_the_axes_give_true_numbers_also_after_the_map_has_changed(user):
    for count in (30, 20):
        user.show(blobs(count, scale=0.03))
    axis, bounds = user.view.getAxis("bottom"), user.view.data_viewport().bounds
    (text,) = axis.tickStrings([axis.range[1]], axis.autoSIPrefixScale * axis.scale, 1e-3)
    assert float(text) == pytest.approx(bounds.right, rel=0.01)
