import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.samples import dataset_of, nested_groups

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def strip(user):
    user.show(dataset_of(nested_groups()[0]))
    user.click(user.window.model_panel.tasks["clusters"])
    user.train()
    return user.window.map_tab.tuning


def at(slider, count):
    return QPoint(round(slider.place_of(count)), slider.height() // 2)


def count(user):
    user.settle()
    return user.window.inspector.prototypes.row_count()


def test_the_slider_marks_the_levels_and_the_window_names_the_method(strip):
    slider = strip.levels.slider
    assert slider.isVisible() and not strip.curve.isVisible()
    assert (slider.value(), slider.recommended, slider.supported) == (9, 9, (3, 9))
    assert "communities" in strip.sentence.text()


def test_a_drag_recolours_at_once_and_ends_as_one_undo_step(user, strip):
    slider, view = strip.levels.slider, user.window.map_tab.view
    before = user.workspace.study.state
    QTest.mousePress(slider, LEFT, pos=at(slider, 9))
    for level in (12, 5, 3):
        QTest.mouseMove(slider, at(slider, level))
        assert len(view._chart.layers[0].marks) == level
    assert user.workspace.study.state is before
    QTest.mouseRelease(slider, LEFT, pos=at(slider, 3))
    assert count(user) == 3
    user.click_tool(user.window.commands.undo)
    assert count(user) == slider.value() == 9 and user.workspace.study.state is before


def test_a_drag_that_returns_takes_no_step(user, strip):
    slider, before = strip.levels.slider, user.workspace.study.state
    QTest.mousePress(slider, LEFT, pos=at(slider, 3))
    QTest.mouseMove(slider, at(slider, 9))
    QTest.mouseRelease(slider, LEFT, pos=at(slider, 9))
    user.settle()
    assert user.workspace.study.state is before and user.window.map_tab.legend.isEnabled()


def test_keys_a_typed_number_and_the_way_back(user, strip):
    QTest.keyClick(strip.levels.slider, Qt.Key.Key_Right)
    assert count(user) == 10
    strip.levels.count.selectAll()
    QTest.keyClicks(strip.levels.count, "100\r")
    assert count(user) == strip.levels.slider.value() == 100
    user.click(strip.levels.recommended)
    assert count(user) == 9


def test_the_papers_method_is_one_click_away_and_so_is_the_way_back(user, strip):
    user.click(strip.switch)
    user.settle()
    assert strip.curve.isVisible() and strip.curve.counts and user.workspace.scene.contours
    user.click(strip.papers)
    user.settle()
    assert user.workspace.readout.clusters.fitted.sigma_source == "criterion"
    user.click(strip.switch)
    assert count(user) == 9 and strip.levels.slider.isVisible()
    assert user.workspace.scene.contours is None
