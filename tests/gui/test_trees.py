import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

import explorer
from explorer.learning.clusters.clustering import adjusted_rand
from tests.samples import blobs


def show_trees(user):
    user.window.tabs.setCurrentWidget(tab := user.window.tree_tab)
    user.settle()
    return tab


def drag_cut(user, depth, after_each_move=lambda: None):
    view = user.window.tree_tab.dendrogram
    xs = np.linspace(view.page.cut_x(view.cut), view.page.x_of(depth), 4)
    user.drag([np.array([x, -40.0]) for x in xs], view, after_each_move)
    user.settle()


def test_each_cut_sets_the_clusters_that_it_showed_in_one_undo_step(user):
    user.show(data := blobs())
    view, study = show_trees(user).dendrogram, user.workspace.study
    expected = linkage(squareform(data.matrix()), "average")
    for steps, depth in enumerate((0.6, 0.22), 2):
        drag_cut(user, depth)
        groups = fcluster(expected, view.cut.height, "distance")
        labels = study.readout.clusters.clustering.labels
        assert adjusted_rand(np.where(labels < 0, 100 + np.arange(90), labels), groups) == 1
        assert (len(study.history.entries), len(study.state.models)) == (steps, 1)
    user.window.commands.undo.trigger()
    user.settle()
    assert view.cut.count == len(study.readout.names) == 3
    drag_cut(user, 0.1, user.window.escape)
    assert view.cut.count == len(study.readout.names) == 3


def test_the_levels_of_found_clusters_are_cut_by_their_number(user):
    user.show(blobs())
    user.window.model_panel.tasks["clusters"].click()
    user.train()
    view = show_trees(user).dendrogram
    assert view.cut.count == 3 and view.shown.axis_title.startswith("Number of clusters")
    QTest.keyClick(view, Qt.Key.Key_Left)
    user.settle()
    assert view.cut.count == len(user.workspace.readout.names) == 2


def test_a_branch_is_selected_and_becomes_a_spanning_tree_of_its_own(user):
    user.show(data := blobs())
    tab = show_trees(user)
    page = tab.dendrogram.page
    first, last = page.scene.spans[page.scene.tree.merges[-1]].min(axis=0)
    merge = page.scene.spans.tolist().index([first, last]) - 90
    user.click_chart(np.array([page.x_of(page.scene.depths[merge]), -last / 2]), tab.dendrogram)
    selected = user.workspace.selection.objects
    assert selected == tuple(sorted(page.scene.order[first:last])) and len(selected) in (30, 60)
    user.pick(tab.kind, "Spanning tree")
    user.pick(tab.part, "The selection")
    user.pick(tab.colour, "site")
    tree = tab.spanning.shown.tree
    assert tuple(tree.objects) == selected
    user.click_chart(tree.places[5], tab.spanning)
    (clicked,) = user.workspace.selection.objects
    assert tree.members(5) == [clicked] and tab.spanning.shown.tree is tree
    assert (
        tab.spanning.tip.text() == f"{data.names[clicked]}\nsite: {data.metadata['site'][clicked]}"
    )
    user.window.export_figure()
    assert user.window.export_dialog.figure.value == "spanning-tree"
    user.window.export_dialog.reject()


def test_the_dendrogram_is_saved_as_newick(user, tmp_path):
    user.show(data := blobs())
    show_trees(user).newick.trigger()
    user.answer_file_dialog(tmp_path / "tree.nwk")
    user.settle()
    assert sorted(explorer.load(tmp_path / "tree.nwk").names) == list(data.names)
