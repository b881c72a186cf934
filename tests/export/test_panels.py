"""Figures of several panels, and the names of every figure's axes."""

import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

import explorer
from explorer import InputError
from explorer.charts.catalogue import plot_of, plot_titles, showing_of
from explorer.export.figures import export_figure, figure_bytes
from explorer.export.style import FigureStyle
from tests.export.figure_samples import classified, clustered, page_of


def plots(*keys):
    return [plot_of(key, showing_of(classified(3))) for key in keys]


@pytest.mark.parametrize("style", [FigureStyle(title="All"), FigureStyle(250, 120, per_row=3)])
def test_panels_are_lettered_in_reading_order_and_keep_apart(style):
    page = page_of(plots("map", "confusion", "dendrogram"), style)
    titles = ("(A) Map", "(B) Confusion matrix", "(C) Dendrogram")
    a, b, c = (page.words[page.texts.index(title)].box for title in titles)
    assert a.y0 == pytest.approx(b.y0) and a.x1 < b.x0
    assert c.x0 > b.x1 if style.per_row else c.y1 < a.y0
    assert not any(one.box.overlaps(other.box) for one, other in combinations(page.words, 2))
    assert all(page.figure.bbox.padded(0.5).contains(*w.box.p0) for w in page.words)
    assert style.height_mm is None or page.height == pytest.approx(120 / 25.4 * 72)


def test_maps_in_one_figure_can_differ_in_their_colours():
    data = explorer.load_example("iris")
    study = explorer.Study(replace(data, metadata={"bed": ("north", "south") * 75}))
    both = [plot_of(key, showing_of(study)) for key in ("map", "map:bed")]
    texts = page_of(both, FigureStyle()).texts
    assert "(B) Map by bed" in texts and "north" in texts
    assert "north" not in page_of(both[0], FigureStyle()).texts
    with pytest.raises(InputError, match="to colour by"):
        plot_of("map:soil", showing_of(study))


def test_a_panel_looks_as_it_does_alone():
    def pixels(plot, style):
        return np.array(Image.open(io.BytesIO(figure_bytes(plot, style))), float)

    style, (first, second) = FigureStyle(76.2, dpi=144), plots("confusion", "heat-map")
    alone = pixels(second, replace(style, title="(B) Heat map"))
    assert np.abs(pixels([first, second], style)[-len(alone) :] - alone).mean() < 1


def test_text_stays_text_and_what_cannot_be_drawn_is_refused(tmp_path):
    export_figure(classified(3), path := tmp_path / "a.svg", ["map", "confusion"])
    assert all(f">{text}<" in path.read_text("utf-8") for text in ("(A) Map", "True class"))
    for style, said in (({"x_title": "x"}, "own axes"), ({"height_mm": 20}, "Panel A")):
        with pytest.raises(InputError, match=said):
            export_figure(classified(3), path, ["map", "confusion"], per_row=1, **style)


@pytest.mark.parametrize("study", [lambda: classified(2), clustered])
def test_every_axis_with_ticks_has_a_name(study):
    showing = showing_of(study())
    for key in plot_titles(showing):
        chart = plot_of(key, showing).chart_for(600, 500)
        assert chart.x_title or chart.x_ticks == (), key
        assert chart.y_title or chart.y_ticks == (), key


def test_a_panel_of_very_many_cards_counts_those_that_it_leaves_out():
    showing = showing_of(classified(50))
    page = page_of([plot_of(key, showing) for key in ("cost", "exemplars")])
    shown = sum(text == "EXEMPLARS" for text in page.texts)
    assert shown > 10 and f"No room for {50 - shown} more prototypes." in page.texts
