import io
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import pdist, squareform

from explorer import Cancelled, InputError, RelationalGLVQ, Study
from explorer.charts.catalogue import plot_of, plot_titles, showing_of
from explorer.charts.map_chart import map_chart
from explorer.charts.map_scene import MapScene, MapStyle
from explorer.core.chart import Bounds, Chart, Lines, Mark, uniform_points
from explorer.core.chart import Image as ImageLayer
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.palette import category_colour, rgb
from explorer.export.figures import export_figure, figure_bytes, save_figure
from explorer.export.style import PRESETS, FigureStyle
from tests.export.figure_samples import AWKWARD, classified, clustered, page_of
from tests.samples import blobs

SMALL = replace(PRESETS["one-column"], dpi=100)
needs_poppler = pytest.mark.skipif(not shutil.which("pdftoppm"), reason="poppler is not installed")


@pytest.fixture(scope="module")
def chart():
    study = Study(blobs(labels=tuple(np.repeat(AWKWARD, 30).tolist())))
    study.train(RelationalGLVQ(1))
    style = MapStyle(outlines="hulls", graph=True)
    return map_chart(MapScene(study.data, study.show_map(), study.readout, style))


def picture(plot, style, format="png"):
    return Image.open(io.BytesIO(figure_bytes(plot, style, format)))


def svg_of(plot, style=SMALL):
    return ElementTree.fromstring(figure_bytes(plot, style, "svg"))


def poppler(command, pdf):
    return subprocess.run(command, input=pdf, capture_output=True, check=True)


def test_names_stay_editable_text_as_typed(chart, tmp_path):
    save_figure(chart, tmp_path / "map.svg")
    texts = [e.text for e in ElementTree.parse(tmp_path / "map.svg").findall(".//{*}text")]
    # Once in the legend and once beside the prototype.
    assert [texts.count(name) for name in AWKWARD] == [2, 2, 2]


@pytest.mark.filterwarnings("error")
def test_any_script_and_control_characters_give_valid_files_without_warnings():
    showing = showing_of(classified(22, "foreign"))
    for key in plot_titles(showing):
        plot = plot_of(key, showing)
        texts = [element.text for element in svg_of(plot).findall(".//{*}text")]
        assert texts == page_of(plot, SMALL).texts
        assert key == "cost" or any("金黄色" in text for text in texts)
    assert picture(plot_of("map", showing), SMALL).width == 335


@needs_poppler
def test_a_pdf_holds_its_text_as_text():
    pdf = figure_bytes(plot_of("map", showing_of(classified(22, "foreign"))), format="pdf")
    read = poppler(["pdftotext", "-", "-"], pdf)
    for name in ("PCoA 1", "Кишечная палочка", *AWKWARD):
        assert name in read.stdout.decode()
    assert not read.stderr


@needs_poppler
def test_a_pdf_looks_like_the_png():
    plot = plot_of("heat-map", showing_of(clustered()))
    style = replace(SMALL, width_mm=76.2, height_mm=101.6, dpi=200)
    drawn = poppler(["pdftoppm", "-png", "-r", "200"], figure_bytes(plot, style, "pdf"))
    pair = (Image.open(io.BytesIO(drawn.stdout)), picture(plot, style))
    pdf, png = (np.asarray(image.resize((30, 40), Image.Resampling.BOX), int) for image in pair)
    assert np.abs(pdf - png).mean() < 4


def test_the_ink_of_each_text_lies_in_the_box_that_the_layout_gave_it():
    """The layout's own tests rest on those boxes."""
    title = "Wq Кишечная المكورات 金黄色 " * 3
    chart = Chart((), Bounds(0, 1, 0, 1), title, title, x_ticks=(), y_ticks=(), caption=title)
    style = replace(SMALL, title=title, dpi=288)
    page, ink = page_of(chart, style), np.asarray(picture(chart, style).convert("L")) < 128
    for box in (*(word.box for word in page.words), page.area):
        left, right = (round(4 * x) for x in box.intervalx)
        bottom, top = (round(4 * (page.height - y)) for y in box.intervaly)
        part = ink[max(top - 4, 0) : bottom + 4, max(left - 4, 0) : right + 4]
        assert part.any()
        part[:] = False
    assert not ink.any()


def test_the_size_is_the_one_asked_for_in_every_format(chart):
    style = FigureStyle(101.6, 76.2, dpi=150)
    for format in ("png", "tiff"):
        image = picture(chart, style, format)
        assert (image.format.lower(), image.size) == (format, (600, 450))
        assert image.info["dpi"] == pytest.approx((150, 150), abs=0.02)
    root = svg_of(chart, style)
    assert (root.get("width"), root.get("height")) == ("288pt", "216pt")
    assert re.search(rb"MediaBox \[ 0 0 288 216 \]", figure_bytes(chart, style, "pdf"))


def test_the_background_is_white_or_clear_and_grey_holds_no_colour(chart):
    pixels = np.asarray(picture(chart, SMALL))
    assert (pixels[[0, -1]] == 255).all() and (pixels[:, [0, -1]] == 255).all()
    for code in range(3):
        assert (pixels == rgb(category_colour(code))).all(axis=2).any()
    clear = replace(SMALL, transparent=True, greyscale=True)
    pixels = np.asarray(picture(chart, clear))
    assert pixels[0, 0, 3] == 0 and (pixels[..., :3] == pixels[..., :1]).all()
    for showing in map(showing_of, (clustered(), classified(2, "long"))):
        for key in plot_titles(showing):
            svg = figure_bytes(plot_of(key, showing), clear, "svg").decode()
            colours = set(re.findall(r"(?:fill|stroke): (#\w{6})", svg))
            assert colours and all(len(set(rgb(colour))) == 1 for colour in colours)


def test_an_image_keeps_its_top_row_at_the_top():
    bounds = Bounds(0, 1, 0, 1)
    chart = Chart((ImageLayer(np.array([[0, 80], [160, 240]], np.uint8), bounds),), bounds)
    page, pixels = page_of(chart, SMALL), picture(chart, replace(SMALL, dpi=72))
    area = page.area.padded(-5)
    corners = [(x, page.height - y) for y in (area.y1, area.y0) for x in area.intervalx]
    assert [pixels.getpixel(corner)[0] for corner in corners] == [0, 80, 160, 240]


@pytest.mark.parametrize(("count", "images"), [(2_000, 0), (20_001, 1)])
def test_only_a_layer_of_very_many_points_becomes_an_image(count, images):
    places = np.random.default_rng(0).random((count, 2))
    layers = (
        uniform_points(places, Mark("#1f7fc4", size=3)),
        Lines(places[None, :5], "#d55e00"),
        uniform_points(places[:5], Mark("#009e73", size=14)),
    )
    root = svg_of(Chart(layers, Bounds(0, 1, 0, 1), "Across", x_ticks=(), y_ticks=()))
    assert len(root.findall(".//{*}image")) == images
    assert len(root.findall(".//{*}use")) == 5 + count * (not images)
    assert b"#d55e00" in ElementTree.tostring(root) and "Across" in "".join(root.itertext())


def test_a_reopened_study_gives_the_same_bytes_in_a_process_with_other_settings(tmp_path):
    (tmp_path / "matplotlibrc").write_text(
        "font.family: serif\nsvg.fonttype: path\nsavefig.bbox: tight\npdf.compression: 0\n"
        "path.simplify: False\ntext.usetex: True\nsavefig.facecolor: red\nfont.style: italic\n"
    )
    expected = {}
    for name, study in (("a", classified(2, "foreign")), ("b", clustered())):
        study.save(tmp_path / f"{name}.study")
        showing = showing_of(study)
        for key, format in [*((key, "svg") for key in plot_titles(showing)), ("map", "pdf")]:
            expected[f"{name}.{key}.{format}"] = figure_bytes(plot_of(key, showing), format=format)
    script = (
        "import sys, explorer\nfrom explorer.export.figures import export_figure\n"
        "for file in sys.argv[1:]:\n"
        "    name, key, _ = file.split('.')\n"
        "    export_figure(explorer.Study.open(name + '.study'), file, key)"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script, *expected], cwd=tmp_path, env=environment)
    assert [name for name in expected if (tmp_path / name).read_bytes() != expected[name]] == []


def test_the_settings_of_a_user_s_script_are_as_they_were_after_an_export(chart):
    with matplotlib.rc_context({"svg.fonttype": "path", "font.size": 31}):
        before = dict(matplotlib.rcParams.copy())
        figure_bytes(chart, SMALL, "pdf")
        with pytest.raises(InputError):
            figure_bytes(chart, FigureStyle(30, font_size=40))
        assert dict(matplotlib.rcParams.copy()) == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-310, 1e300])
def test_values_at_the_ends_of_the_floating_point_range_are_drawn_like_any_others(scale):
    places = np.array([(1.0, 1.0), (2.0, 3.0), (3.0, 2.0)])

    def chart_of(places):
        layers = (uniform_points(places, Mark("#1f7fc4")), Lines(places[None]))
        return Chart(layers, Bounds.around(places), equal_scale=True)

    assert figure_bytes(chart_of(scale * places), SMALL, "pdf").startswith(b"%PDF")
    page = page_of(chart_of(scale * places), SMALL)
    assert 2 * scale in [float(text.replace("−", "-")) for text in page.texts]
    bare = (replace(chart_of(p), x_ticks=(), y_ticks=()) for p in (places, scale * places))
    usual, extreme = (np.asarray(picture(chart, SMALL), int) for chart in bare)
    assert np.abs(usual - extreme).max() < 8


@pytest.mark.filterwarnings("error")
def test_every_figure_of_a_matrix_of_tiny_values_is_exported():
    data = blobs()
    tiny = DenseMatrix(1e-310 * squareform(pdist(np.random.default_rng(0).random((len(data), 2)))))
    showing = replace(showing_of(Study(replace(data, dissimilarities=tiny))), heat_order="tree")
    for key in plot_titles(showing):
        assert figure_bytes(plot_of(key, showing), SMALL, "pdf").startswith(b"%PDF")


def test_the_ending_chooses_the_format(tmp_path):
    study = classified(2, "long")
    export_figure(study, tmp_path / "map.PDF")
    assert (tmp_path / "map.PDF").read_bytes().startswith(b"%PDF")
    export_figure(study, tmp_path / "cost.tif", "cost", "one-column", dpi=254)
    with Image.open(tmp_path / "cost.tif") as image:
        assert (image.format, image.width) == ("TIFF", 850)


@pytest.mark.parametrize(("name", "cause"), [("map.doc", ".svg"), ("no/map.svg", "folder")])
def test_a_bad_destination_is_refused(chart, tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        save_figure(chart, tmp_path / name)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"width_mm": 0}, "width"),
        ({"height_mm": float("nan")}, "height"),
        ({"dpi": 1e6}, "2,400 dpi"),
        ({"font_size": "8"}, "font size"),
        ({"legend": "above"}, "below"),
        ({"width_mm": 2000, "dpi": 2400}, "100 million"),
    ],
)
def test_an_absurd_style_is_refused(chart, settings, cause):
    with pytest.raises(InputError, match=cause):
        figure_bytes(chart, FigureStyle(**settings))


def test_a_figure_that_the_study_lacks_is_not_listed_and_is_refused_with_the_remedy():
    showing = showing_of(Study(blobs()))
    trees = ["traits", "heat-map", "dendrogram", "spanning-tree"]
    assert list(plot_titles(showing)) == ["map", *trees]
    assert list(plot_titles(showing_of(clustered()))) == ["map", "exemplars", *trees, "sigma"]
    with pytest.raises(InputError, match="Find clusters first"):
        plot_of("sigma", showing)


@pytest.mark.parametrize("fraction", [0.3, 1])
def test_a_cancelled_export_leaves_the_earlier_file(chart, tmp_path, fraction):
    def cancel(step):
        if step.fraction >= fraction:
            raise Cancelled

    (tmp_path / "map.svg").write_text("earlier")
    with pytest.raises(Cancelled):
        save_figure(chart, tmp_path / "map.svg", progress=cancel)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
