from dataclasses import replace

import numpy as np
import pytest
from matplotlib.path import Path

import explorer
from explorer.charts.pictures import painter_for
from explorer.charts.plots.cards import Deck, cards_plot
from explorer.charts.plots.heat_map import heat_map, heat_map_chart, selection_layers
from explorer.core.chart import Bounds, Image, Letters
from explorer.data.alignments import placed
from explorer.data.objects import Objects
from explorer.export.figures import save_figure
from explorer.study.comparison import Selection
from tests.samples import blobs

RNG = np.random.default_rng(0)
TABLE = np.vstack([RNG.random(40), np.zeros(40), np.full(40, np.nan)])


def test_a_sequence_is_aligned_to_the_reference():
    assert placed("GATTCACCGGTAA", "GATTXCACCGGT", " ", dna=False) == ("GATT CACCGGT", [12])


def test_rises_and_falls_are_drawn_as_the_profile_they_add_up_to():
    data = explorer.load_example("bands")
    levels = np.cumsum(["fedcba=ABCDEF".index(symbol) - 6 for symbol in data.objects.items[0]])
    layers = painter_for(data).picture(0, None, 200).layers
    (bands,) = (layer for layer in layers if isinstance(layer, Image))
    assert np.corrcoef(bands.pixels[0], levels)[0, 1] < -0.999


def test_a_narrow_peak_survives_in_a_small_picture_and_the_reference_is_mirrored():
    table = np.zeros((3, 5000))
    table[0, 1234] = table[1, 4000] = 7
    data = blobs(1, objects=Objects("spectra", table, positions=np.arange(5000.0)))
    own, mirrored = (layer.corners for layer in painter_for(data).picture(0, 1, 100).layers[:2])
    assert own[own[:, 1].argmax()] == pytest.approx((0.247, 1), abs=0.011)
    assert mirrored[mirrored[:, 1].argmin()] == pytest.approx((0.8, -1), abs=0.011)


def test_a_text_is_shown_as_typed():
    data = blobs(1, objects=Objects("texts", ["<b>$x$</b>\nmore", "", ""]))
    (letters,) = painter_for(data).picture(0, None, 200).layers
    assert isinstance(letters, Letters) and letters.texts == ("<b>$x$</b> more",)


def test_a_text_that_is_cut_says_so():
    data = blobs(1, objects=Objects("texts", ["jobs and wages " * 40, "", ""]))
    (letters,) = painter_for(data).picture(0, None, 120).layers
    assert letters.texts[0].startswith("jobs") and letters.texts[-1].endswith("…")


@pytest.mark.parametrize(
    "objects",
    [
        Objects("sequences", ["ACGT" * 200, "", None]),
        Objects("series", [RNG.random((30, 5)), np.zeros((1, 5)), None]),
        Objects("features", TABLE),
        Objects("counts", TABLE),
        Objects("spectra", TABLE, positions=np.arange(40.0)),
        Objects("spectra", [RNG.random((9, 2)), np.ones((1, 2)), None]),
        Objects("texts", [b"MThd\x00", "", None]),
        Objects("images", [np.zeros((4, 6, 3), np.uint8), np.zeros((1, 1), np.uint8), None]),
    ],
    ids=lambda objects: objects.kind,
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_empty_objects_are_drawn_and_absent_ones_are_not(objects, tmp_path):
    painter = painter_for(blobs(1, objects=objects))
    assert painter.picture(2, 0, 150) is None
    for index, reference in ((0, 1), (1, 0), (0, 2), (1, None)):
        bounds = painter.picture(index, reference, 150).bounds
        assert bounds.left < bounds.right and bounds.bottom < bounds.top
    save_figure(painter.picture(0, 1, 150), tmp_path / "picture.svg")


@pytest.mark.parametrize("by", ["class", "tree", "file"])
def test_the_heat_map_shows_the_true_cells_in_any_order_and_zoom(by):
    shuffled = RNG.permutation(90)
    data = blobs()
    data = replace(
        data,
        dissimilarities=data.dissimilarities.subset(shuffled),
        labels=tuple(np.array(data.labels)[shuffled].tolist()),
    )
    heat = heat_map(data, None, explorer.Study(data).state.map_cache, by)
    chart = heat_map_chart(heat, Bounds(10, 30, -60, -45), 400, 400)
    cells = data.matrix()[np.ix_(heat.order[45:60], heat.order[10:30])]
    assert np.allclose(chart.layers[0].pixels, np.interp(cells, heat.scale, (0, 255)), atol=1)
    assert [text for _, text in chart.y_ticks] == [data.names[i] for i in heat.order[45:60]]
    runs = np.count_nonzero(np.diff(data.classes.codes[heat.order])) + 1
    assert (runs == 3) == (by != "file")


@pytest.mark.parametrize("zoom", [None, Bounds(10, 30, -35, -15)])
def test_the_marks_of_a_selection_lie_beside_the_cells(zoom):
    data = blobs()
    heat = heat_map(data, None, explorer.Study(data).state.map_cache, "file")
    view = zoom or heat_map_chart(heat, heat.bounds, 1, 1).bounds
    blank = Path(heat_map_chart(heat, view, 400, 400).layers[-1].corners)
    (ticks,) = selection_layers(heat, np.arange(18, 25), view)
    assert len(ticks.paths) == 14 and blank.contains_points(ticks.paths.reshape(-1, 2)).all()
    assert zoom or not blank.contains_point((89.99, -89.99))
    _, edges = selection_layers(heat, np.array([20]), view)
    assert set(np.abs(edges.paths).ravel()) == {0, 20, 21, 90}


@pytest.mark.parametrize("stretch", [1, 30])
def test_a_sheet_has_one_scale_of_length_unless_some_rows_would_vanish(stretch):
    data = explorer.load_example("bands")
    study = explorer.Study(data)
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    texts = [
        text * (stretch if code else 1)
        for text, code in zip(data.objects.items, data.classes.codes, strict=True)
    ]
    data = replace(data, objects=replace(data.objects, items=texts))
    deck = Deck(replace(study.readout, data=data), Selection(), types=study.types())
    chart = cards_plot(deck).chart_for(700, 20_000)
    images = (layer for layer in chart.layers if isinstance(layer, Image))
    bands = [band for band in images if band.pixels.shape[0] == 1]
    scales = [(band.bounds.right - band.bounds.left) / band.pixels.size for band in bands]
    assert np.allclose(scales, scales[0]) == ("one scale" in chart.caption) == (stretch == 1)
