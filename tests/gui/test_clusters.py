import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from scipy.spatial.distance import cdist

from explorer.core.matrix.stored import DenseMatrix
from tests.samples import blobs


@pytest.fixture
def shapes(user):
    user.window.opener.open_example("shapes")
    user.settle()
    return user


def sphere(user):
    return user.workspace.readout.clusters.clustering.sphere


def test_the_example_opens_clustered_with_exact_contours_and_kmeans_beside(shapes):
    tab = shapes.window.map_tab
    assert shapes.window.inspector.prototypes.row_count() == 3
    assert shapes.workspace.scene.colours.title == "Cluster" and "are exact" in tab.caption.text()
    shapes.click(tab.tuning.kmeans)
    assert tab.kmeans.isVisible()
    shapes.click_row(shapes.window.inspector.prototypes, 1)
    card = shapes.window.inspector.exemplar_card
    assert card.naming.name.text() == "C2" and card.exemplars.row_count() == 3


def test_dragging_sigma_shows_drafts_and_ends_as_one_undo_step(shapes):
    curve, start = shapes.window.map_tab.tuning.curve, sphere(shapes).sigma
    before, seen = shapes.workspace.study.state, []

    def watch():
        shapes.settle()
        seen.append((sphere(shapes).sigma, shapes.workspace.study.state is before))

    places = [(np.log10(start * factor), 0.5) for factor in (1.2, 1.6, 2)]
    shapes.drag(np.array(places), curve, watch)
    shapes.settle()
    assert seen == [(pytest.approx(start * factor, rel=0.02), True) for factor in (1.6, 2)]
    assert shapes.workspace.study.model.sigma_ == pytest.approx(2 * start, rel=0.02)
    shapes.click_tool(shapes.window.commands.undo)
    shapes.settle()
    assert shapes.workspace.study.state is before and curve.sigma == start


def test_the_outlier_slider_moves_objects_outside(shapes):
    slider = shapes.reach(shapes.window.map_tab.tuning.outliers)
    share = sphere(shapes).outlier_share
    QTest.keyClick(slider, Qt.Key.Key_PageUp)
    shapes.settle()
    assert sphere(shapes).outlier_share == pytest.approx(share + 0.1, abs=0.005)


def test_the_papers_sigma_says_that_it_came_from_the_labels(shapes):
    tuning, evaluation = shapes.window.map_tab.tuning, shapes.window.evaluation.clusters
    found = shapes.workspace.readout.clusters.found
    for button, sigma, flattered in (
        (tuning.papers, found.criterion.best_sigma, True),
        (tuning.recommended, found.search.recommended.sigma, False),
    ):
        shapes.click(button)
        shapes.settle()
        assert sphere(shapes).sigma == sigma
        assert evaluation.caution.isVisibleTo(evaluation) == flattered
    assert "J for the classes" in tuning.sentence.text()


def test_another_supported_clustering_is_one_click_away(user):
    user.window.opener.open_example("iris")
    user.settle()
    assert "projection" in user.window.map_tab.caption.text()
    other = user.window.map_tab.tuning.alternatives[0]
    before, offered = user.window.inspector.prototypes.row_count(), other.text()
    user.click(other)
    user.settle()
    assert user.window.inspector.prototypes.row_count() == int(offered)
    now = [
        button.text() for button in user.window.map_tab.tuning.alternatives if button.isVisible()
    ]
    assert str(before) in now and offered not in now


def test_a_clustering_may_allow_no_outliers(shapes):
    shapes.window.tuner.tune(sphere(shapes).sigma, 0.0)
    shapes.settle()
    assert "C = 1." in shapes.window.map_tab.tuning.outliers.toolTip()


def test_a_cell_of_clusters_against_classes_selects_its_objects(shapes):
    evaluation = shapes.window.evaluation.clusters
    shapes.window.tabs.setCurrentWidget(shapes.window.evaluation)
    shapes.settle()
    cell = evaluation.table.visualRect(evaluation.table.model().index(0, 2))
    QTest.mouseClick(evaluation.table.viewport(), Qt.MouseButton.LeftButton, pos=cell.center())
    chosen = shapes.workspace.selection.objects
    assert len(chosen) == int(evaluation.table.text(0, 2)) > 80
    assert {shapes.workspace.data.labels[index] for index in chosen} == {"horseshoe"}


def test_a_plain_cloud_is_one_cluster_and_the_window_says_so(user):
    cloud = np.random.default_rng(0).normal(size=(210, 3))
    user.show(blobs(70, labels=None, dissimilarities=DenseMatrix(cdist(cloud, cloud))))
    user.train()
    assert user.window.inspector.prototypes.row_count() == 1
    assert "no evidence of groups" in user.window.map_tab.tuning.sentence.text()


def test_a_cluster_with_no_member_left_can_still_be_looked_at(shapes):
    members = shapes.workspace.readout.field(2)
    shapes.workspace.change(lambda study: study.exclude(members))
    shapes.settle()
    shapes.click_row(shapes.window.inspector.prototypes, 2)
    shapes.window.tabs.setCurrentWidget(shapes.window.compare_tab)
    shapes.settle()
    assert shapes.window.inspector.exemplar_card.summary.text().startswith("0 members")


def test_scores_on_classes_made_of_the_clusters_say_that_they_are_circular(shapes):
    window = shapes.window
    shapes.choose(window.prototype_menu, window.prototype_menu.to_classes)
    assert "by construction" in window.evaluation.clusters.caution.text()
    shapes.click(window.model_panel.tasks["classify"])
    shapes.train()
    assert "by construction" in window.scores.cautions.text()
