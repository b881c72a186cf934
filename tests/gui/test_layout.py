"""The map has most of a small screen, and the papers' terms wait under Advanced."""

import numpy as np
from PySide6.QtWidgets import QAbstractButton, QLabel

from explorer import RelationalNeuralGas, Study, load_example
from explorer.charts.encoding import encode


def words_in_sight(window):
    parts = [*window.findChildren(QLabel), *window.findChildren(QAbstractButton)]
    return " ".join(part.text() for part in parts if part.isVisible())


def test_the_map_of_a_classifier_has_over_half_of_a_small_screen(trained):
    window, box = trained.window, trained.view.box
    assert box.width() * box.height() > 1366 * 768 / 2
    assert "geometry" not in words_in_sight(window)
    assert "geometry" in window.model_list.details.toolTip()
    bar = window.tabs.tabBar()
    assert bar.sizeHint().width() + window.effect.sizeHint().width() <= window.tabs.width()
    assert not window.map_tab.costs.isVisible()
    trained.click(window.map_tab.advanced.toggle)
    assert window.map_tab.costs.isVisible()


def test_one_panel_turns_to_the_selection_and_a_wide_window_has_two(trained):
    window = trained.window
    train, card = window.model_panel.train, window.inspector.exemplar_card
    assert train.isVisible() and not card.isVisible()
    size = trained.view.size()
    trained.workspace.select(prototype=0)
    trained.settle()
    assert card.isVisible() and not train.isVisible() and trained.view.size() == size
    window.resize(1900, 1000)
    trained.settle()
    assert card.isVisible() and train.isVisible()
    window.resize(1366, 740)
    trained.settle()
    assert train.isVisible() and window.width() == 1366


def test_compare_is_offered_once_there_are_two_things(user):
    user.show(load_example("iris"))
    tabs = user.window.tabs
    compare = tabs.indexOf(user.window.compare_tab)
    assert not tabs.isTabVisible(compare)
    user.workspace.select(objects=(0, 60))
    assert tabs.isTabVisible(compare)


def test_typical_cases_are_neither_named_after_classes_nor_misclassified():
    study = Study(load_example("iris"))
    study.train(RelationalNeuralGas(2))
    assert study.readout.names == ("P1", "P2")
    assert not np.any(study.readout.misclassified)
    assert encode(None, study.data, study.readout, False).title == "Prototype"
