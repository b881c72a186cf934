import tracemalloc

import numpy as np
import pytest
from matplotlib.path import Path
from scipy.spatial.distance import cdist

from explorer import Dataset, InputError, RelationalGLVQ, Study
from explorer.charts.catalogue import plot_of, showing_of
from explorer.charts.map_chart import map_chart
from explorer.charts.map_scene import MapScene
from explorer.core.chart import Outline
from explorer.core.matrix.building import from_vectors
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.wording import percent
from explorer.learning.maps.class_scores import lay_out
from explorer.learning.maps.regions import Ground
from explorer.learning.methods import methods_for
from explorer.learning.methods.method import CLUSTERS
from tests.samples import blobs


def classes_in_space(count, per_class=25, shuffled=False, seed=0):
    """Overlapping classes on axes of their own, which no flat projection parts."""
    codes, rng = np.repeat(np.arange(count), per_class), np.random.default_rng(seed)
    points = 4 * np.eye(30)[codes] + rng.normal(size=(len(codes), 30))
    labels = rng.permutation(codes) if shuffled else codes
    names = tuple(f"s{at}" for at in range(len(codes)))
    labels = tuple(f"c{label:02}" for label in labels)
    return Dataset("classes", names, DenseMatrix(cdist(points, points)), labels=labels), points


def mapped(data, geometry="learned"):
    study = Study(data)
    study.train(RelationalGLVQ(prototypes_per_class=2, geometry=geometry))
    return study, study.show_map("classifier")


def lies_in(regions, classes, places):
    """By the drawn polygons and the even-odd rule."""
    crossings = np.zeros(len(places), int)
    for label, pieces in regions.outlines.items():
        for ring in (ring for piece in pieces for ring in piece):
            crossings += (classes == label) & Path(ring).contains_points(places)
    return crossings % 2 == 1


def decisions(study):
    return study.readout.model.labels[study.readout.winners]


@pytest.mark.parametrize(
    ("count", "geometry", "least"),
    [(2, "learned", 0.98), (5, "learned", 0.98), (22, "learned", 0.98), (10, "squared", 0.85)],
)
def test_objects_lie_in_the_region_of_their_decision(count, geometry, least):
    study, plane = mapped(classes_in_space(count)[0], geometry)
    regions = plane.regions(study.readout)
    assert regions.true_share >= least
    shown = lies_in(regions, decisions(study), study.coordinates).mean()
    assert regions.true_share == pytest.approx(shown, abs=0.015)
    chart = plot_of("map", showing_of(study)).chart_for(600, 500)
    assert f"shows {percent(regions.true_share)} of the decisions truly" in chart.caption
    assert sum(isinstance(layer, Outline) for layer in chart.layers) >= count


@pytest.mark.parametrize("geometry", ["auto", "learned", "squared"])
@pytest.mark.parametrize("count", [2, 5])
def test_random_labels_show_no_separation(count, geometry):
    agreements = []
    for seed in range(3):
        study, _ = mapped(classes_in_space(count, 150 // count, True, seed)[0], geometry)
        codes, places = study.data.classes.codes, study.coordinates
        neighbours = cdist(places, places).argsort(axis=1)[:, 1:6]
        agreements.append(np.mean(codes[neighbours] == codes[:, None]))
    assert np.mean(agreements) == pytest.approx(1 / count, abs=0.04)
    assert "Nothing was found" in plot_of("map", showing_of(study)).chart_for(600, 500).caption


@pytest.mark.parametrize("geometry", ["learned", "squared"])
def test_edits_move_no_object_even_after_reopening(geometry, tmp_path):
    study, plane = mapped(classes_in_space(5)[0], geometry)
    places, before = study.coordinates, plane.regions(study.readout)
    target = places[study.data.classes.codes == study.readout.labels[0]][:4].mean(axis=0)
    study.move_prototype(0, target)
    assert study.prototype_positions[0] == pytest.approx(target, abs=0.005)
    lost = study.readout.model.labels[0]
    for index in np.flatnonzero(study.readout.model.labels == lost)[::-1]:
        study.relabel_prototype(int(index), "c04")
    assert lost in before.outlines and lost not in plane.regions(study.readout).outlines
    study.save(tmp_path / "a.study")
    reopened = Study.open(tmp_path / "a.study")
    assert np.array_equal(study.coordinates, places)
    assert reopened.coordinates == pytest.approx(places, abs=1e-4)


def test_the_map_follows_the_current_model():
    study = Study(classes_in_space(4)[0])
    pcoa = study.coordinates
    with pytest.raises(InputError, match="needs a classifier"):
        study.show_map("classifier")
    study.train(RelationalGLVQ(geometry="learned"))
    first = study.show_map("classifier").coordinates
    study.undo()
    assert np.array_equal(study.coordinates, pcoa)
    study.redo()
    study.train(RelationalGLVQ(geometry="squared"))
    assert not np.allclose(study.coordinates, first)
    study.use_model(0)
    assert np.array_equal(study.coordinates, first)


def test_clusters_are_never_found_on_it():
    study, _ = mapped(blobs())
    with pytest.raises(InputError, match="laid out from the classes"):
        study.train(methods_for(CLUSTERS)[0].estimator(), on_map=True)


def test_a_clustering_in_the_making_has_no_regions_on_it():
    study, plane = mapped(blobs())
    draft = study.learn(methods_for(CLUSTERS)[0].estimator())
    scene = MapScene(study.data, plane, draft.readout)
    assert scene.regions is None and "decisions" not in map_chart(scene).caption


@pytest.mark.parametrize(("geometry", "least"), [("learned", 0.95), ("squared", 0.9)])
def test_new_cases_land_in_the_region_of_their_verdict(geometry, least):
    data, points = classes_in_space(10)
    study, plane = mapped(data, geometry)
    cases = study.classify(cdist(classes_in_space(10, 10, seed=1)[1], points))
    verdicts = study.readout.model.labels[cases.winners]
    assert lies_in(plane.regions(study.readout), verdicts, plane.case_places(cases)).mean() >= least


@pytest.mark.parametrize("geometry", ["learned", "squared"])
def test_the_check_set_is_not_drawn_and_its_classes_shape_nothing(geometry):
    study = Study(classes_in_space(4)[0])
    study.set_aside_check()
    check, maps = np.flatnonzero(study.data.in_check), []
    for each in (study, study.fork()):
        if maps:
            each.relabel(check, "c00")
        each.train(RelationalGLVQ(geometry=geometry))
        maps.append(each.show_map("classifier").coordinates)
    assert maps[0] == pytest.approx(maps[1])
    assert np.array_equal(showing_of(study).scene().visible, ~study.data.in_check)


@pytest.mark.parametrize("points", [[[0.0], [1.0]], [[0.0], [0.0], [0.0], [1.0], [1.0], [2.0]]])
def test_tiny_data_have_a_map(points):
    labels = tuple(f"c{point[0]}" for point in points)
    names = tuple(f"s{at}" for at in range(len(points)))
    study = Study(Dataset("tiny", names, from_vectors(np.array(points)), labels=labels))
    study.train(RelationalGLVQ())
    assert study.show_map("classifier").regions(study.readout).true_share == 1


def test_memory_is_linear_at_100_000_objects():
    rng = np.random.default_rng(0)
    points = 4 * np.eye(30)[rng.integers(10, size=100_000)] + rng.normal(size=(100_000, 30))
    tracemalloc.start()
    places = lay_out(points, 10).place(points)
    regions = Ground(places, np.arange(len(points))).regions(points[:, :10].argmax(axis=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert regions.true_share > 0.97 and peak < 2 * points.nbytes


def test_regions_that_follow_a_drag_equal_those_traced_afresh():
    study, plane = mapped(classes_in_space(10)[0])
    drag, everyone = study.start_drag(0), np.arange(len(study.data))
    for corner in drag.reach:
        readout = drag.preview(corner)
        fresh = Ground(study.coordinates, everyone).regions(readout.model.labels[readout.winners])
        followed = plane.regions(readout)
        assert followed.true_share == fresh.true_share
        np.testing.assert_equal(followed.outlines, fresh.outlines)
