from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path

from explorer import RelationalGLVQ, Study, SupportVectorClustering
from explorer.charts.catalogue import plot_of, showing_of
from explorer.charts.map_chart import ellipse, front_layers, hull, map_chart
from explorer.charts.map_scene import MapScene, MapStyle, Picker
from explorer.charts.placement import place_labels
from explorer.core.chart import Bounds, Lines, Points
from explorer.core.palette import category_colour, category_shape
from explorer.core.wording import figure, percent
from explorer.study.comparison import Selection
from tests.samples import blobs

AREA = np.array([(0, 0), (300, 300)])
seeds = st.integers(0, 2**31)


@pytest.fixture(scope="module")
def scene():
    study = Study(blobs(spread=4))
    study.train(RelationalGLVQ(1, geometry="squared"))
    return MapScene(study.data, study.show_map(), study.readout)


def test_a_selected_prototype_lights_its_field_and_points_to_its_exemplars(scene):
    layers = front_layers(scene, Selection(1, exemplar_count=4))
    lit = next(layer for layer in layers if isinstance(layer, Points))
    (lines,) = (layer for layer in layers if isinstance(layer, Lines))
    assert np.array_equal(lit.places, scene.places[scene.readout.winners == 1])
    assert np.array_equal(lines.paths[:, 1], scene.places[scene.readout.exemplars(1, 4).objects])


def test_misclassified_objects_are_crossed_out(scene):
    layers = [layer for layer in map_chart(scene).layers if isinstance(layer, Points)]
    (crosses,) = (layer for layer in layers if layer.marks[0].shape == "x")
    wrong = scene.places[scene.readout.predicted != scene.data.classes.codes]
    assert len(wrong) and sorted(crosses.places.tolist()) == sorted(wrong.tolist())


def test_hiding_a_class_hides_its_prototypes_and_keeps_it_from_the_pointer(scene):
    hidden = replace(scene, style=MapStyle(hidden=frozenset({("class", "palm")})))
    assert hidden.visible_prototypes(scene.readout.model).tolist() == [0, 2]
    assert Picker(hidden).at(scene.places[40], 1e-6) is None
    assert Picker(scene).at(scene.places[40], 1e-6).index == 40


def test_numbers_get_a_gradient_and_an_empty_cell_is_grey(scene):
    colours = replace(scene, style=MapStyle("column:depth")).colours
    assert colours.codes[0] == -1 and (np.diff(colours.codes) >= 0).all()
    assert (colours.names[0], colours.names[-1]) == ("0.5", "44.5")


def test_forty_nine_classes_all_look_different():
    assert len({(category_colour(code), category_shape(code)) for code in range(49)}) == 49


@given(seeds)
def test_the_lasso_agrees_with_matplotlib(scene, seed):
    rng = np.random.default_rng(seed)
    angles = np.sort(rng.uniform(0, 2 * np.pi, 12))
    polygon = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(1, 12, (12, 1))
    expected = np.flatnonzero(Path(polygon).contains_points(scene.places))
    assert Picker(scene).inside(polygon).tolist() == expected.tolist()


@given(seeds)
def test_labels_never_overlap_or_leave_the_plot(seed):
    rng = np.random.default_rng(seed)
    sizes = np.column_stack([rng.uniform(10, 80, 40), np.full(40, 14)])
    centres = place_labels(rng.uniform(0, 300, (40, 2)), sizes, 8, AREA).centres
    placed = np.flatnonzero(~np.isnan(centres[:, 0]))
    assert len(placed) > 10
    assert (np.abs(centres[placed] - 150) + sizes[placed] / 2 <= 150).all()
    for one, other in combinations(placed, 2):
        assert (np.abs(centres[one] - centres[other]) >= (sizes[one] + sizes[other]) / 2).any()


@given(seeds)
def test_a_label_is_plainly_nearest_to_its_own_point_or_has_a_line_to_it(seed):
    rng = np.random.default_rng(seed)
    anchors, sizes = rng.normal(150, 40, (40, 2)), np.tile((24.0, 14.0), (30, 1))
    centres, leaders = place_labels(anchors, sizes, 8, AREA)
    lines = iter(leaders)
    for label in np.flatnonzero(~np.isnan(centres[:, 0])):
        gaps = np.hypot(*np.maximum(np.abs(anchors - centres[label]) - (12, 7), 0).T)
        if gaps[label] > 8.01:
            start, end = next(lines)
            assert np.hypot(*(start - anchors[label])) < 8
            assert (np.abs(end - centres[label]) / (12, 7)).max() == pytest.approx(1)
        assert label == 0 or np.delete(gaps, label).min() > 11.9
    assert next(lines, None) is None


def test_a_point_between_two_others_keeps_its_label_on_a_line():
    anchors = np.array([(150.0, 142), (150, 150), (150, 158)])
    centres, leaders = place_labels(anchors, np.tile((24.0, 14.0), (3, 1)), 8, AREA)
    assert not np.isnan(centres).any() and leaders[:, :, 1].tolist() == [[150, 150]]


def test_an_export_of_a_zoom_has_markers_for_the_number_in_view():
    study = Study(blobs(400))
    study.train(RelationalGLVQ(1, geometry="squared"))
    showing, (x, y) = showing_of(study), study.coordinates[0]
    whole, zoomed = (
        plot_of("map", replace(showing, map_zoom=zoom)).chart_for(400, 400).layers[0].marks[0]
        for zoom in (None, Bounds(x - 0.2, x + 0.2, y - 0.2, y + 0.2))
    )
    assert (whole.size, zoomed.size) == (7, 10) and zoomed.opacity > whole.opacity


@pytest.mark.parametrize("share", [0, 0.3])
def test_the_legend_lists_outliers_only_if_there_are_some(share):
    study = Study(blobs())
    study.train(SupportVectorClustering(metric="precomputed", outlier_share=share))
    symbols = map_chart(showing_of(study).scene()).legend[0].entries
    assert ("Outlier" in [entry.text for entry in symbols]) == bool(share)


def test_outlines_hold_their_share_and_survive_points_on_a_line():
    cloud = np.random.default_rng(0).normal(size=(20_000, 2)) @ [(2, 1), (0, 0.5)]
    assert Path(ellipse(cloud)).contains_points(cloud).mean() == pytest.approx(0.95, abs=0.01)
    assert Path(hull(cloud)).contains_points(0.999 * cloud).all()
    assert hull(np.array([(1.0, 1), (0, 0), (2, 2)])).tolist() == [[0, 0], [2, 2]]


def test_figures_never_round_to_all_or_none():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == [
        *("0%", "<1%", "50%", ">99%", "100%")
    ]
    assert [figure(value) for value in (-0.0, -1.234, 1234.5, 1e-25)] == [
        *("0", "−1.23", "1,234", "1e−25")
    ]
