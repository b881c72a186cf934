import numpy as np

from tests.samples import blobs


def show_tab(user, tab):
    user.window.tabs.setCurrentWidget(tab)
    user.settle()
    return tab


def test_the_heat_map_shares_the_selection_with_the_other_views(trained):
    tab = show_tab(trained, trained.window.matrix_tab)
    for title in ("Prototype", "Similarity tree (UPGMA)"):
        trained.pick(tab.order, title)
        order = tab.view.heat.order
        trained.click_chart(np.array([20.5, -70.5]), tab.view)
        assert trained.workspace.selection.objects == (order[70], order[20])
    assert "Dissimilarity" in tab.view.tip.text()
    compare = show_tab(trained, trained.window.compare_tab)
    assert [side.name for side in compare.sides] == [f"s{order[row]:03}" for row in (70, 20)]


def test_the_health_card_and_heat_map_follow_the_data(user):
    user.show(blobs())
    tab = show_tab(user, user.window.matrix_tab)
    assert [row[1].text() for row in tab.health.rows] == [
        "0.0%",
        "0.0%",
        "none",
        "30 each",
        "100.0%",
    ]
    user.show(blobs(4, labels=None))
    assert user.window.map_tab.isVisible()
    show_tab(user, tab)
    assert sum(row[1].isVisible() for row in tab.health.rows) == 3
    assert tab.view.heat.tree is not None and int(tab.view.data_viewport().bounds.right) == 12


def test_any_two_prototypes_can_be_compared_by_their_features(user):
    user.window.opener.open_example("spectra")
    user.settle()
    tab = show_tab(user, user.window.compare_tab)
    names = user.workspace.readout.names
    user.pick(tab.cards[0].choice, names[0])
    user.pick(tab.cards[1].choice, names[-1])
    assert [side.name for side in tab.sides] == [names[0], names[-1]]
    assert tab.features.row_count() == 12 and tab.features.text(0).startswith("m/z ")
    assert tab.features.text(0, 1) != tab.features.text(0, 2)
