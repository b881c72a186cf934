from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from explorer import Cancelled, InputError, RelationalGLVQ, Study
from explorer.charts.map_chart import map_chart
from explorer.charts.map_scene import MapScene, MapStyle
from explorer.charts.palette import category_colour
from explorer.export.figures import save_figure
from tests.samples import blobs

AWKWARD = ("$a$", "<b>x</b>", "_hidden & =1+1")


@pytest.fixture(scope="module")
def chart():
    study = Study(blobs(labels=tuple(np.repeat(AWKWARD, 30).tolist())))
    study.train(RelationalGLVQ(1))
    style = MapStyle(outlines="hulls", graph=True)
    return map_chart(MapScene(study.data, study.show_map(), study.readout, style))


def test_names_stay_editable_text_as_typed(chart, tmp_path):
    save_figure(chart, tmp_path / "map.svg")
    texts = [e.text for e in ElementTree.parse(tmp_path / "map.svg").findall(".//{*}text")]
    # Once in the legend and once beside the prototype.
    assert [texts.count(name) for name in AWKWARD] == [2, 2, 2]


def test_the_ending_chooses_the_format(chart, tmp_path):
    save_figure(chart, tmp_path / "map.PDF")
    assert (tmp_path / "map.PDF").read_bytes().startswith(b"%PDF")
    save_figure(chart, tmp_path / "map.png")
    pixels = imread(tmp_path / "map.png")[..., :3]
    assert pixels.shape[1] == pytest.approx(180 / 25.4 * 300, abs=1)
    for code in range(3):
        assert np.isclose(pixels, to_rgb(category_colour(code)), atol=0.01).all(axis=2).any()


@pytest.mark.parametrize(("name", "cause"), [("map.doc", ".svg"), ("no/map.svg", "folder")])
def test_a_bad_destination_is_refused(chart, tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        save_figure(chart, tmp_path / name)


def test_a_cancelled_export_leaves_the_earlier_file(chart, tmp_path):
    def cancel_at_the_end(step):
        if step.fraction == 1:
            raise Cancelled

    (tmp_path / "map.svg").write_text("earlier")
    with pytest.raises(Cancelled):
        save_figure(chart, tmp_path / "map.svg", progress=cancel_at_the_end)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
