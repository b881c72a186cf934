from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import explorer
from explorer import Study
from explorer.charts.map_arrows import fit_vectors
from explorer.charts.map_chart import map_chart
from explorer.charts.map_scene import MapScene, MapStyle
from explorer.charts.map_spots import Spots
from explorer.charts.placement import thinned
from explorer.cli.main import main
from explorer.core.chart import Bounds, Labels, Pictures
from explorer.export.figures import export_figure
from tests.samples import blobs

ARROWS = MapStyle(arrows=True)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Two columns span the map, one nearly repeats the first, and two are faint noise."""
    rng = np.random.default_rng(0)
    wide, tall, noise, hum, echo = rng.normal(size=(5, 30))
    columns = np.column_stack([9 * wide, 5 * tall, 9 * wide + echo, noise, hum]).round(3)
    rows = [f"site {at}," + ",".join(map(str, row)) for at, row in enumerate(columns)]
    path = tmp_path_factory.mktemp("map") / "sites.csv"
    path.write_text("\n".join(["name,wide,tall,twin,noise,hum", *rows]))
    return path


@pytest.fixture(scope="module")
def study(table):
    return Study(explorer.load(table, measure="euclidean", prepare=()))


def texts_of(chart):
    return [text for layer in chart.layers if isinstance(layer, Labels) for text in layer.texts]


@pytest.mark.parametrize("scale", [1, 1e-150, 1e150])
def test_fitted_vectors_agree_with_a_regression_on_the_known_values(scale):
    rng = np.random.default_rng(1)
    places = rng.normal(size=(80, 2)) @ [(3, 1), (0, 1)] + 40
    columns = places @ rng.normal(size=(2, 5)) + 2 * rng.normal(size=(80, 5))
    columns[rng.random(columns.shape) < 0.2] = np.nan
    directions, fits, _ = fit_vectors(places * scale, columns * scale)
    for column, direction, fit in zip(columns.T, directions, fits, strict=True):
        known = places[~np.isnan(column)], column[~np.isnan(column)]
        peer = LinearRegression().fit(*known)
        assert direction == pytest.approx(peer.coef_ / np.hypot(*peer.coef_))
        assert fit == pytest.approx(peer.score(*known))


def test_noise_passes_as_often_as_its_chance_says_and_constants_never():
    rng = np.random.default_rng(2)
    places = rng.normal(size=(12, 2))
    assert (fit_vectors(places, rng.normal(size=(12, 5000)))[2] < 0.05).mean() == pytest.approx(
        0.05, abs=0.01
    )
    assert not fit_vectors(places, np.full((12, 3), (0.1, 0, np.nan)))[1].any()


def test_planted_columns_get_arrows_and_noise_gets_none(study):
    data = study.data
    depth = tuple(f"{-value:.2f}" for value in data.column("tall").values)
    scene = MapScene(replace(data, metadata={"depth": depth}), study.show_map(), style=ARROWS)
    found = {frozenset([arrow.name, *arrow.alike]) for arrow in scene.arrows}
    assert found == {frozenset(["wide", "twin"]), frozenset(["tall"]), frozenset(["depth"])}
    for arrow in scene.arrows:
        along = scene.places @ (arrow.tip - arrow.start)
        assert np.corrcoef(along, scene.data.column(arrow.name).values)[0, 1] > 0.95
        assert arrow.name in texts_of(map_chart(scene))


def test_a_map_without_directions_gets_no_arrows_and_says_why(study):
    plane = study.show_map()
    plane = replace(plane, projection=replace(plane.projection, kind="tsne", shares=None))
    scene = MapScene(study.data, plane, style=ARROWS)
    assert not scene.arrows and "directions mean little" in map_chart(scene).caption


def test_small_sets_are_named_unless_that_is_turned_off(study):
    scene = MapScene(study.data, study.show_map())
    written = {name for text in texts_of(map_chart(scene)) for name in text.split(", ")}
    assert written == set(study.data.names)
    unnamed = replace(scene, style=MapStyle(object_names=False))
    assert not any("site" in text for text in texts_of(map_chart(unnamed)))
    large = Study(blobs())
    assert not set(texts_of(map_chart(MapScene(large.data, large.show_map())))) & {
        *large.data.names
    }


def test_piles_are_counted_but_not_the_thick_of_a_cloud_and_zooming_parts_them():
    rng = np.random.default_rng(3)
    close = (6, 0) + 1e-3 * rng.normal(size=(247, 2))
    places = np.concatenate([close, np.full((30, 2), -5.0), rng.normal(size=(5000, 2))])
    spots = Spots(np.arange(len(places)), places, Bounds.around(places))
    assert [pile.tolist() for pile in spots.piles(None)] == [[*range(247)], [*range(247, 277)]]
    near = Bounds(5.99, 6.01, -0.01, 0.01)
    assert len(spots.around(0, None)) == 247 and len(spots.around(0, near)) < 20
    assert len(spots.around(250, near)) == 30


def test_pictures_never_overlap_grow_in_number_on_zooming_and_stay_on_panning():
    places = np.random.default_rng(4).normal(size=(3000, 2))
    pictures = Pictures(places, np.arange(3000), (44, 30), lambda _: None, str)
    whole, middle = thinned(pictures, Bounds(-4, 4, -3, 3), 800), Bounds(-1, 1, -0.75, 0.75)
    for one, other in combinations(places[whole] * 100, 2):
        assert (np.abs(one - other) >= (44, 30)).any()
    zoomed, moved = thinned(pictures, middle, 800), Bounds(-0.9, 1.1, -0.75, 0.75)
    assert len(zoomed) > 4 * middle.holds(places[whole]).sum() > 0
    assert {*zoomed[moved.holds(places[zoomed])]} <= {*thinned(pictures, moved, 800)}


def test_pictures_that_have_a_class_s_colour_do_not_give_the_check_set_away(study):
    data = replace(study.data, held_out=np.arange(30) < 10)
    chart = map_chart(MapScene(data, study.show_map(), style=MapStyle(pictures=True)))
    (pictures,) = (layer for layer in chart.layers if isinstance(layer, Pictures))
    assert sorted(pictures.objects) == [*range(10, 30)]


def test_the_command_and_python_export_the_same_names_pictures_and_arrows(study, tmp_path):
    study.save(saved := tmp_path / "sites.study")
    switches = ["--arrows", "--pictures", "--no-object-names"]
    main(["export", str(saved), "-o", str(tmp_path / "a.svg"), *switches])
    style = MapStyle(arrows=True, pictures=True, object_names=False)
    export_figure(study, tmp_path / "b.svg", map_style=style)
    export_figure(study, tmp_path / "c.svg", map_style=replace(style, pictures=False))
    command, python, plain = ((tmp_path / f"{name}.svg").read_text() for name in "abc")
    assert command == python and ">tall<" in python and "site 1" not in python
    assert python.count("<path") > plain.count("<path") + 30
