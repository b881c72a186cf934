"""The Types tab, used with the mouse and the keys."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

import explorer
from explorer.charts.plots.cards import Deck
from tests.gui.driver import LEFT, PLAIN


def cards_of(user, data, learner):
    user.show(data)
    user.workspace.change(lambda study: study.train(learner))
    user.window.tabs.setCurrentWidget(user.window.types_tab)
    user.settle()
    return user.window.types_tab.grid


def middle(spot, area):
    inside = QPointF(spot.left + spot.right, -spot.top - spot.bottom) / 2
    return (area.topLeft() + inside).toPoint()


def test_a_card_selects_its_prototype_and_exemplars_and_offers_a_name(user):
    grid = cards_of(user, explorer.load_example("iris"), explorer.RelationalGLVQ(1))
    workspace, opened = user.workspace, []
    before, types = workspace.readout.names, workspace.study.types()
    at, card, area = next(grid.in_sight())
    spot, index = card.objects[1]
    QTest.mouseClick(grid.viewport(), LEFT, PLAIN, middle(spot, area))
    assert (workspace.selection.prototype, workspace.selection.objects) == (at, (index,))

    QTest.mouseClick(grid.viewport(), LEFT, PLAIN, middle(card.offer, area))
    user.settle()
    assert workspace.readout.names == (types[0].suggested_name, *before[1:])
    assert next(grid.in_sight())[1].offer is None
    user.click(user.window.types_tab.accept)
    user.settle()
    assert workspace.readout.names == tuple(each.suggested_name for each in types)
    for _ in range(2):
        user.window.commands.undo.trigger()
    user.settle()
    assert workspace.readout.names == before

    workspace.opened_in_full.connect(lambda objects, place: opened.append(objects[place]))
    QTest.mouseDClick(grid.viewport(), LEFT, PLAIN, middle(spot, area))
    assert opened == [index]


def test_only_the_cards_in_sight_are_drawn_and_the_last_can_be_reached(user, monkeypatch):
    drawn, card = set(), Deck.card
    monkeypatch.setattr(Deck, "card", lambda d, at, *a, **k: drawn.add(at) or card(d, at, *a, **k))
    grid = cards_of(user, explorer.load_example("iris"), explorer.RelationalNeuralGas(60))
    order = user.workspace.readout.by_class
    assert order[0] in drawn and order[30] not in drawn
    QTest.keyClick(grid, Qt.Key.Key_End)
    *_, (last, _, area) = grid.in_sight()
    assert last == user.workspace.selection.prototype == order[-1]
    assert area.top() >= 0 and area.bottom() <= grid.viewport().height()
    user.workspace.select(order[30])
    assert order[30] in [at for at, _, _ in grid.in_sight()]


def test_cards_show_the_deciding_cases_of_a_model_that_has_them(user):
    grid = cards_of(user, explorer.load_example("iris"), explorer.RelationalGLVQ(1, n_exemplars=2))
    for at, card, _ in grid.in_sight():
        made_of = user.workspace.readout.model.prototypes[at].support
        assert sorted(index for _, index in card.objects) == sorted(made_of)
