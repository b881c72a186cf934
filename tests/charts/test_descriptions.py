import numpy as np
import pytest
from matplotlib.path import Path
from scipy.spatial.distance import cdist

import explorer
from explorer.charts.map_chart import map_legend
from explorer.charts.map_scene import MapScene, MapStyle
from explorer.charts.sheets.models import cluster_score_sheet, prototype_sheet
from explorer.charts.words.descriptions import (
    class_mix,
    contour_caption,
    field_summary,
    purity_text,
    verdict,
)
from explorer.charts.words.scores import cautions
from explorer.core.chart import MUTED
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.study.clusters import assess
from explorer.study.comparison import Selection, compared_table, differences, prototype_side

NO_CLASSES = np.array([], int)


def two_groups(labels):
    points = np.random.default_rng(0).normal(size=(80, 2)) + np.repeat([0, 20], 40)[:, None]
    names = tuple(map(str, range(80)))
    return explorer.Study(Dataset("", names, DenseMatrix(cdist(points, points)), tuple(labels)))


FEW = [*"aaabb", *[""] * 35, *"bbbb", *[""] * 36]


def test_a_share_of_the_few_labelled_objects_is_given_as_counts():
    study = two_groups(FEW)
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    readout = study.readout
    assert field_summary(readout, 0) == (
        "Stands for 40 of 80 objects. "
        "Of the 5 labelled training objects among them, 3 are in class a."
    )
    assert purity_text(readout, 0) == "3 of 5"
    assert "only the 9 of 80 objects" in " ".join(cautions(study.state, study.scores))
    columns = {c.title: list(c.values) for c in prototype_sheet(readout, study.show_map()).columns}
    assert (columns["labelled training objects"], columns["of its class"]) == ([5, 4], [3, 4])


def test_accepted_suggestions_are_counted_by_their_class():
    study = two_groups(["a"] + [""] * 78 + ["b"])
    study.accept_suggestions(range(1, 31))
    assert class_mix(study.data, np.arange(40)) == "30 accepted as a, 9 of no class, 1 of class a."
    assert class_mix(study.data, np.arange(1, 31)) == "30 accepted as a."


def test_a_share_of_all_objects_comes_with_its_count():
    study = two_groups("a" * 30 + "b" * 50)
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    study.drop_prototype(0, 0)
    study.drop_prototype(1, 79)
    assert field_summary(study.readout, 0) == (
        "Stands for 40 of 80 objects, 30 (75%) of them in class a."
    )
    assert purity_text(study.readout, 0) == "75%"


def test_cluster_scores_say_how_many_objects_have_a_class():
    study = two_groups(FEW)
    study.train(explorer.SupportVectorClustering(n_clusters=2))
    titles = cluster_score_sheet(assess(study.data, study.readout.clusters)).columns[0].values
    assert "Matched accuracy, on 9 of 80" in titles and "Silhouette" in titles


def test_nothing_gives_away_a_mistake_in_the_check_set():
    study = two_groups("ab" * 40)
    study.set_aside_check()
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    readout, check = study.readout, np.flatnonzero(study.data.in_check)
    assert readout.misclassified.any() and not readout.misclassified[check].any()
    assert (readout.predicted[check] < 0).all() and "stays hidden" in verdict(readout, check[0])


@pytest.mark.parametrize("key", ["class", "prediction", "prototype"])
def test_the_map_draws_the_whole_check_set_alike(key):
    study = two_groups("a" * 40 + "b" * 40)
    study.set_aside_check()
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    style, check = MapStyle(key, hidden=frozenset({("class", "a")})), study.data.in_check
    scene = MapScene(study.data, study.show_map(), study.readout, style)
    (mark,) = scene.object_points(np.flatnonzero(check)).marks
    assert (mark.fill, mark.edge) == (None, MUTED) and scene.visible[check].all()
    entries = map_legend(scene)[1].entries
    assert len(entries) == 2 and sum(entry.count for entry in entries) == 80 - check.sum()


def test_clusters_are_compared_by_the_means_of_their_members(tmp_path):
    # Skewed, so that the members around the medoid are far from the mean.
    values = np.random.default_rng(0).exponential(10, (120, 2)) + np.repeat([0, 500], 60)[:, None]
    np.savetxt(tmp_path / "t.csv", values, delimiter=",", header="x,y", comments="")
    study = explorer.Study(explorer.load(tmp_path / "t.csv"))
    study.train(explorer.SupportVectorClustering(n_clusters=2))
    study.exclude([0])
    readout, kept = study.readout, np.arange(120) > 0
    sides = [prototype_side(readout, cluster, Selection()) for cluster in (0, 1)]
    found = differences(compared_table(study.data), sides, 2)
    assert len(found) == 2
    for difference in found:
        column = values[:, "xy".index(difference.feature)]
        means = [column[kept & (readout.winners == cluster)].mean() for cluster in (0, 1)]
        assert list(map(float, difference.values)) == pytest.approx(means, rel=5e-3)


@pytest.fixture(scope="module")
def shapes():
    study = explorer.Study(explorer.load_example("shapes"))
    study.train(explorer.SupportVectorClustering())
    return study.readout.clusters, study.show_map()


@pytest.mark.parametrize("share", [0.001, 0.1, 0.3])
def test_no_contour_encloses_another_cluster(shapes, share):
    clusters, plane = shapes
    for sigma in [clusters.found.criterion.best_sigma, *np.geomspace(0.1, 1, 8)]:
        tuned = clusters.tuned(sigma, share, "hand", NO_CLASSES)
        for region in tuned.contours_on(plane).regions:
            outer, *holes = (Path(r).contains_points(plane.coordinates) for r in region.rings)
            within = outer & ~np.any(holes, axis=0) & ~tuned.fitted.outliers
            assert set(tuned.fitted.labels[within]) <= {region.cluster}


def test_a_contour_that_is_cut_is_not_called_exact(shapes):
    clusters, plane = shapes
    papers = clusters.tuned(clusters.found.criterion.best_sigma, 0.001, "criterion", NO_CLASSES)
    contours = papers.contours_on(plane)
    assert {region.cluster for region in contours.regions} == {0, 1}
    assert "exact" not in contour_caption(contours)
    assert contour_caption(clusters.contours_on(plane)) == "The contours are exact."
