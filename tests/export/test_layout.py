"""Nothing overlaps and nothing is clipped, judged from the boxes of all texts on the page."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.offsetbox import DrawingArea
from matplotlib.patches import PathPatch

import explorer
from explorer import InputError
from explorer.charts.catalogue import plot_of, plot_titles, showing_of
from explorer.charts.map_scene import MapStyle
from explorer.core.chart import Bounds, Chart, Labels, fixed_plot
from explorer.core.palette import rgb
from explorer.export.drawing import MARKERS, Markers, Picture
from explorer.export.figures import figure_settings
from explorer.export.layout import draw_plot
from explorer.export.style import POINTS_PER_MM, PRESETS, FigureStyle
from explorer.study.comparison import Selection
from tests.export.figure_samples import NAMES, Page, classified, clustered, page_of

ONE_COLUMN = PRESETS["one-column"]
WORDY = " ".join(map(NAMES["long"], range(4)))
STYLES = (
    *PRESETS.values(),
    replace(ONE_COLUMN, legend="right", title=WORDY, x_title=WORDY, y_title=WORDY),
    FigureStyle(120, 90, font_size=10, legend="below", title="Figure 1"),
    FigureStyle(55, font_size=6),
)


def assert_legible(page, what=""):
    words = page.words
    low, high = np.array([word.box.get_points() for word in words]).swapaxes(0, 1)
    outside = ((low < 0) | (high > (page.width, page.height))).any(axis=1)
    assert [words[at].text for at in np.flatnonzero(outside)] == [], what
    shared = np.minimum(high[:, None], high) - np.maximum(low[:, None], low)
    pairs = np.argwhere(np.triu((shared > 0.01).all(axis=2), 1))
    assert [(words[a].text, words[b].text) for a, b in pairs] == [], what
    parts = [part.get_window_extent() for part in (*page.figure.axes, *page.legends)]
    for at, box in enumerate(parts):
        assert (box.min >= 0).all() and (box.max <= (page.width, page.height)).all(), what
        assert not box.count_overlaps(parts[:at]), what


def scales_of(page):
    """The points to a unit, across and up."""
    return np.diff(page.axes.transData.transform([(0, 0), (1, 1)]), axis=0)[0]


def swatches_of(legend):
    """The artists of each entry."""
    return [area.get_children() for area in legend.findobj(DrawingArea) if area.get_visible()]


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
    area = page.area
    assert area.size == pytest.approx(bare.area.size, abs=0.01) and area.width > 0.8 * page.width
    below = [word.text for word in page.words if word.box.y1 < area.y0]
    for name in study.data.classes.names:
        assert any(text.split()[-1] == name.split()[-1] for text in below)


def test_a_map_has_one_scale_and_its_marks_grow_with_it():
    plot = plot_of("map", showing_of(classified(22, "foreign")))
    small, large = (page_of(plot, FigureStyle(width)) for width in (85, 180))
    for page in (small, large):
        across, up = scales_of(page)
        assert across == pytest.approx(up)
    assert large.axes.findobj(Markers)[0].pixel > 1.3 * small.axes.findobj(Markers)[0].pixel


def test_no_number_is_cut():
    showing = replace(showing_of(clustered()), selection=Selection(exemplar_count=7))
    for key in plot_titles(showing):
        for style in PRESETS.values():
            texts = page_of(plot_of(key, showing), style).texts
            assert [text for text in texts if "…" in text] == []


def test_a_heat_map_keeps_square_cells_on_a_slide():
    across, up = scales_of(page_of(plot_of("heat-map", showing_of(clustered())), PRESETS["slide"]))
    assert across == pytest.approx(up)


def test_the_cards_have_every_prototype_with_its_exemplars_or_say_what_is_missing():
    study = classified(22, "short")
    plot, readout = plot_of("cards", showing_of(study)), study.readout
    page = page_of(plot)
    assert sorted(word.text for word in page.words if word.bold) == sorted(readout.names)
    nearest = {f"no. {study.data.names[index]}" for index in study.model.exemplars(3).ravel()}
    assert nearest <= set(page.texts) and readout.model.prototypes[0].note in " ".join(page.texts)
    cut = page_of(plot, replace(ONE_COLUMN, height_mm=60))
    missing = len(readout.names) - sum(word.bold for word in cut.words)
    assert f"No room for {missing} more prototypes." in cut.texts


def test_the_confusion_matrix_names_all_22_classes_on_both_sides_of_one_column():
    study = classified(22, "short")
    page = page_of(plot_of("confusion", showing_of(study)), ONE_COLUMN)
    names, area = list(study.data.classes.names), page.area
    left = sorted((w for w in page.words if w.box.x1 < area.x0), key=lambda w: -w.box.y0)
    assert [word.text for word in left if word.text != "True class"] == names
    assert {word.text for word in page.words if word.box.y1 < area.y0} >= set(names)


def test_the_names_of_few_columns_stay_level_and_whole_in_several_lines():
    names = [f"unclassified Lactobacillus group {at}" for at in range(4)]
    ticks = tuple((at + 0.5, name) for at, name in enumerate(names))
    plot = fixed_plot(Chart((), Bounds(0, 4, 0, 1), x_ticks=ticks, y_ticks=()))
    page = page_of(replace(plot, framed=False), FigureStyle(120))
    labels = page.axes.get_xticklabels()
    assert [" ".join(label.get_text().split()) for label in labels] == names
    assert all(label.get_visible() and not label.get_rotation() for label in labels)
    assert_legible(page)


def test_titles_and_caption_follow_the_style_and_hidden_classes_leave_the_legend():
    showing = showing_of(classified(22, "short"))
    showing = replace(showing, style=MapStyle(hidden=frozenset({("class", "7")})))
    style = FigureStyle(title="My map", x_title="Across", y_title="", caption=False)
    texts = page_of(plot_of("map", showing), style).texts
    assert {"My map", "Across", "8"} <= set(texts) and "7" not in texts
    assert not any("PCoA" in text or "map keeps" in text for text in texts)


def test_a_font_too_large_for_the_figure_is_refused():
    with pytest.raises(InputError, match="smaller font"):
        page_of(plot_of("map", showing_of(classified(2, "long"))), FigureStyle(30, font_size=40))


def grey_page(key, showing):
    return page_of(plot_of(key, showing), replace(ONE_COLUMN, greyscale=True))


@pytest.mark.parametrize("classes", [2, 49])
def test_in_grey_each_class_has_its_own_look_and_the_legend_the_same(classes):
    page = grey_page("map", showing_of(classified(classes, "long")))
    marks = page.axes.findobj(Markers)[0].points.marks
    objects = [(mark.fill, MARKERS[mark.shape].vertices.tobytes()) for mark in marks]
    handles = (handle for (handle,) in swatches_of(page.legends[0]))
    legend = [
        (to_hex(handle.get_markerfacecolor()), handle.get_marker().vertices.tobytes())
        for handle in handles
    ]
    assert objects == legend and len(set(legend)) == classes
    tones = sorted({rgb(fill)[0] for fill, _ in legend})
    assert np.diff(tones).min() > 50


def test_in_grey_curves_differ_in_dashes_and_strips_in_stripes():
    page = grey_page("sigma", showing_of(clustered()))
    # matplotlib has no public way to read a line's dashes.
    curves = {(p.get_edgecolor(), str(p._unscaled_dash_pattern)) for p in page.axes.patches}
    lines = (line for line in page.legends[0].findobj(Line2D) if line.get_linestyle() != "None")
    keys = {(line.get_color(), str(line._unscaled_dash_pattern)) for line in lines}
    assert keys <= curves and len({dashes for _, dashes in keys}) == 3
    page = grey_page("heat-map", showing_of(classified(49, "short")))
    strip = page.axes.findobj(Picture)[1].image.pixels
    bands = [[band.get_facecolor()[0] for band in entry] for entry in swatches_of(page.legends[0])]
    swatches = np.rint(255 * np.array(bands))
    assert np.array_equal(strip[::4], swatches) and len(np.unique(swatches, axis=0)) == 49


def test_the_names_of_points_at_one_place_are_led_to_it():
    chart = Chart((Labels(np.zeros((2, 2)), ("one", "two")),), Bounds(-1, 1, -1, 1))
    page = page_of(chart)
    (leaders,) = page.axes.findobj(PathPatch)
    starts = leaders.get_transform().transform(leaders.get_path().vertices[::2])
    assert len(starts) == 2 and np.allclose(starts, page.axes.transData.transform((0, 0)), atol=4)
    assert {"one", "two"} <= set(page.texts)


def test_a_legend_without_room_counts_the_classes_that_it_leaves_out():
    plot = plot_of("map", showing_of(classified(49, "long")))
    for place in ("right", "below"):
        legend = page_of(plot, replace(ONE_COLUMN, height_mm=60, legend=place)).legends[0]
        texts = [text.get_text() for text in legend.texts]
        assert texts[-1] == f"and {49 - sum(text.startswith('W') for text in texts)} more"


def test_plots_drawn_into_the_parts_of_one_figure_each_stay_in_their_own():
    showing, keys = showing_of(classified(22, "short")), ("map", "heat-map", "confusion", "cost")
    with figure_settings():
        figure = Figure((7, 7), dpi=72)
        parts = figure.subfigures(2, 2).ravel()
        for part, key, letter in zip(parts, keys, "abcd", strict=True):
            draw_plot(part, plot_of(key, showing), replace(ONE_COLUMN, title=letter))
        page = Page(figure)
    assert_legible(page)
    assert (page.width, page.height) == (504, 504)
    for part, letter in zip(parts, "abcd", strict=True):
        boxes = [page.words[page.texts.index(letter)].box, *(x.get_tightbbox() for x in part.axes)]
        assert all(part.bbox.contains(*corner) for box in boxes for corner in box.corners())
