"""Nothing overlaps and nothing is clipped, judged from the boxes of all texts on the page."""

from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer import InputError
from explorer.charts.catalogue import plot_of, plot_titles, showing_of
from explorer.charts.map_scene import MapStyle
from explorer.core.chart import Bounds, Chart, Image, Labels, Lines, Points
from explorer.core.palette import rgb
from explorer.export.figures import page_of
from explorer.export.style import POINTS_PER_MM, PRESETS, FigureStyle
from explorer.study.selection import Selection
from tests.export.figure_samples import NAMES, classified, clustered

ONE_COLUMN = PRESETS["one-column"]
WORDY = " ".join(map(NAMES["long"], range(4)))
STYLES = (
    *PRESETS.values(),
    replace(ONE_COLUMN, legend="right", title=WORDY, x_title=WORDY, y_title=WORDY),
    FigureStyle(120, 90, font_size=10, legend="below", title="Figure 1"),
    FigureStyle(55, font_size=6),
)


def assert_legible(page, what=""):
    words = [word for word in page.words if word.text]
    boxes = np.array([word.box for word in words])
    low, high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    outside = ((low < 0) | (high > (page.width, page.height))).any(axis=1)
    assert [words[at].text for at in np.flatnonzero(outside)] == [], what
    shared = np.minimum(high[:, None], high) - np.maximum(low[:, None], low)
    pairs = np.argwhere(np.triu((shared > 0.01).all(axis=2), 1))
    assert [(words[a].text, words[b].text) for a, b in pairs] == [], what
    for area in (panel.area for panel in page.panels if panel.clipped):
        assert min(area) >= 0 and area.right <= page.width and area.bottom <= page.height, what


def texts_of(page):
    return [word.text for word in page.words]


def assert_all_legible(showing, styles=STYLES, keys=None):
    for key in keys or plot_titles(showing):
        plot = plot_of(key, showing)
        for style in styles:
            page = page_of(plot, style)
            assert page.width == pytest.approx(style.width_mm * POINTS_PER_MM)
            if style.height_mm:
                assert page.height == pytest.approx(style.height_mm * POINTS_PER_MM)
            assert_legible(page, (key, style))


@pytest.mark.parametrize(
    ("classes", "names"),
    [(2, "long"), (2, "foreign"), (22, "foreign"), (49, "short"), (49, "long")],
)
def test_no_text_overlaps_or_leaves_the_page(classes, names):
    assert_all_legible(showing_of(classified(classes, names)))


def test_nor_for_a_clustering_a_tree_a_zoom_or_a_selection():
    showing = replace(showing_of(clustered()), heat_order="tree")
    assert_all_legible(showing)
    zoomed = replace(
        showing,
        selection=Selection(1, exemplar_count=12),
        map_zoom=Bounds(-0.001, 1.3, -0.5, 0.5),
        heat_zoom=Bounds(20, 40, -40, -20),
    )
    assert_all_legible(zoomed, keys=("map", "heat-map", "exemplars"))


@pytest.mark.parametrize("kind", ["sequences", "texts"])
def test_nor_for_pictures_that_are_made_of_letters(kind, tmp_path):
    random = np.random.default_rng(0)
    rows = ["".join(random.choice(list("ACGT"), 40)) for _ in range(12)]
    if kind == "texts":
        rows = [f"{NAMES['foreign'](0)[:7] * 9} {row} and some more words" for row in rows]
    lines = [f"o{at},{at % 2},{row}" for at, row in enumerate(rows)]
    (tmp_path / "a.csv").write_text("\n".join([f"id,label,{kind[:-1]}", *lines]), "utf-8")
    study = explorer.Study(explorer.load(tmp_path / "a.csv", content=kind))
    study.train(explorer.RelationalGLVQ(1))
    assert_all_legible(showing_of(study), keys=["exemplars"])


@pytest.mark.parametrize("names", ["short", "long"])
def test_a_long_legend_makes_the_figure_taller_and_the_map_no_smaller(names):
    study = classified(49, names)
    plot = plot_of("map", showing_of(study))
    page, bare = (page_of(plot, replace(ONE_COLUMN, legend=place)) for place in ("auto", "none"))
    area = page.panels[0].area
    assert area == bare.panels[0].area and area.width > 0.8 * page.width
    below = [word.text for word in page.words if word.y > area.bottom]
    for name in study.data.classes.names:
        assert any(text.split()[-1] == name.split()[-1] for text in below)


def test_a_map_has_one_scale_and_its_marks_grow_with_it():
    plot = plot_of("map", showing_of(classified(22, "foreign")))
    small, large = (page_of(plot, FigureStyle(width)).panels[0] for width in (85, 180))
    for panel in (small, large):
        across, down = panel.to_page(np.ones(2)) - panel.to_page(np.zeros(2))
        assert across == pytest.approx(-down)
    assert large.pixel > 1.3 * small.pixel


def test_no_number_is_cut():
    showing = replace(showing_of(clustered()), selection=Selection(exemplar_count=7))
    for key in plot_titles(showing):
        for style in PRESETS.values():
            texts = texts_of(page_of(plot_of(key, showing), style))
            assert [text for text in texts if "…" in text] == []


def test_a_heat_map_keeps_square_cells_on_a_slide():
    panel = page_of(plot_of("heat-map", showing_of(clustered())), PRESETS["slide"]).panels[0]
    across, down = panel.to_page(np.ones(2)) - panel.to_page(np.zeros(2))
    assert across == pytest.approx(-down)


def test_a_sheet_has_every_prototype_with_its_exemplars_or_says_what_is_missing():
    study = classified(49, "short")
    plot, readout = plot_of("exemplars", showing_of(study)), study.readout
    page = page_of(plot)
    assert sorted(word.text for word in page.words if word.face.bold) == sorted(readout.names)
    nearest = {study.data.names[index] for index in study.model.exemplars(3).ravel()}
    assert nearest | {readout.model.prototypes[0].note} <= set(texts_of(page))
    assert page.height < 200 * POINTS_PER_MM
    cut = page_of(plot, replace(ONE_COLUMN, height_mm=60))
    missing = 49 - sum(word.face.bold for word in cut.words)
    assert f"No room for {missing} more prototypes." in texts_of(cut)


def test_the_confusion_matrix_names_all_22_classes_on_both_sides_of_one_column():
    study = classified(22, "short")
    page = page_of(plot_of("confusion", showing_of(study)), ONE_COLUMN)
    area = page.panels[0].area
    assert [w.text for w in page.words if w.x < area.x][1:23] == list(study.data.classes.names)
    assert {w.text for w in page.words if w.y > area.bottom} >= set(study.data.classes.names)


def test_titles_and_caption_follow_the_style_and_hidden_classes_leave_the_legend():
    showing = showing_of(classified(22, "short"))
    showing = replace(showing, style=MapStyle(hidden=frozenset({("class", "7")})))
    style = FigureStyle(title="My map", x_title="Across", y_title="", caption=False)
    texts = texts_of(page_of(plot_of("map", showing), style))
    assert {"My map", "Across", "8"} <= set(texts) and "7" not in texts
    assert not any("PCoA" in text or "map keeps" in text for text in texts)


def test_a_font_too_large_for_the_figure_is_refused():
    with pytest.raises(InputError, match="smaller font"):
        page_of(plot_of("map", showing_of(classified(2, "long"))), FigureStyle(30, font_size=40))


def grey_page(key, showing):
    return page_of(plot_of(key, showing), replace(ONE_COLUMN, greyscale=True))


def looks_of(layers):
    marks = (mark for layer in layers if isinstance(layer, Points) for mark in layer.marks)
    return [(mark.fill, mark.shape) for mark in marks]


@pytest.mark.parametrize("classes", [2, 49])
def test_in_grey_each_class_has_its_own_look_and_the_legend_the_same(classes):
    page = grey_page("map", showing_of(classified(classes, "long")))
    objects, legend = looks_of(page.panels[0].layers[:1]), looks_of(page.panels[-1].layers)
    assert objects == legend and len(set(legend)) == classes
    tones = sorted({rgb(fill)[0] for fill, _ in legend})
    assert np.diff(tones).min() > 50


def test_in_grey_curves_differ_in_dashes_and_strips_in_stripes():
    page = grey_page("sigma", showing_of(clustered()))
    curves, keys = (
        {(line.colour, line.dashes) for line in page.panels[at].layers if isinstance(line, Lines)}
        for at in (0, -1)
    )
    assert keys <= curves and len({dashes for _, dashes in keys}) == 3
    page = grey_page("heat-map", showing_of(classified(49, "short")))
    strip = page.panels[0].layers[1].pixels
    swatches = [layer.pixels[0] for layer in page.panels[-1].layers if isinstance(layer, Image)]
    assert np.array_equal(strip[::4], swatches) and len(np.unique(swatches, axis=0)) == 49


def test_the_names_of_points_at_one_place_are_led_to_it():
    chart = Chart((Labels(np.zeros((2, 2)), ("one", "two")),), Bounds(-1, 1, -1, 1))
    page = page_of(chart)
    (leaders,) = page.panels[-1].layers
    starts = page.panels[-1].to_page(leaders.paths[:, 0])
    assert len(starts) == 2 and np.allclose(starts, page.panels[0].to_page((0, 0)), atol=4)
    assert {"one", "two"} <= {word.text for word in page.words}
