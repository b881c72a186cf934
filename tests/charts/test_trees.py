from dataclasses import replace

import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.spatial.distance import pdist, squareform

import explorer
from explorer.charts.catalogue import plot_of, showing_of
from explorer.charts.plots.dendrogram import DendrogramScene
from explorer.charts.plots.spanning_tree import SpanningScene, studied_tree
from explorer.charts.plots.trees import TreeStyle
from explorer.core.chart import Outline, Texts
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import silent
from explorer.data.dataset import Dataset
from explorer.export.newick import save_newick
from explorer.learning.clusters.clustering import adjusted_rand
from explorer.study.study import Study
from tests.samples import blobs


def outbreak():
    places = np.array([0, 0, 0, 0, 3, 10, 47.0])[:, None]
    return Dataset(
        "outbreak",
        ("a", "b (2)", "c's", "d:1", "e, f", "g", "h"),
        DenseMatrix(squareform(pdist(places))),
        metadata={"country": ("X", "X", "X", "Y", "Y", "", "Z")},
    )


def shown(data, **style):
    return replace(showing_of(Study(data)), trees=TreeStyle(**style))


def texts_of(chart):
    return [text for layer in chart.layers if isinstance(layer, Texts) for text in layer.texts]


@pytest.mark.parametrize("how", ["single", "average", "complete"])
@pytest.mark.parametrize("logarithmic", [False, True])
def test_a_cut_gives_scipys_clusters_at_the_height_that_it_names(how, logarithmic):
    showing = shown(data := blobs(), linkage=how, logarithmic=logarithmic)
    scene = DendrogramScene(data, None, showing.hierarchy(), showing.trees)
    expected = linkage(squareform(data.matrix()), how)
    for depth in (0.1, 0.3, 0.7):
        cut = scene.cut_at(depth)
        groups = fcluster(expected, cut.height, "distance")[scene.order]
        assert adjusted_rand(scene.tree.cut(cut.count), groups) == 1
        assert cut.depth == pytest.approx(depth, abs=0.01)


def test_names_are_written_when_they_fit_and_strips_have_legends():
    plot = plot_of("dendrogram", shown(data := blobs(), strips=("site", "depth")))
    assert set(data.names) <= set(texts_of(plot.chart_for(600, plot.height_for(600))))
    assert texts_of(chart := plot.chart_for(600, 300)) == ["site", "depth"]
    assert [entry.text for entry in chart.legend[0].entries] == ["north", "south"]
    assert chart.legend[1].entries[-1].text == "no value"
    with pytest.raises(InputError, match="no “town” to colour by"):
        plot_of("dendrogram", shown(data, strips=("town",))).chart_for(600, 300)


def test_newick_reads_back_as_the_heights_at_which_objects_join(tmp_path):
    save_newick(shown(data := outbreak(), linkage="average"), tmp_path / "tree.nwk")
    read = explorer.load(tmp_path / "tree.nwk")
    order = [read.names.index(name) for name in data.names]
    expected = squareform(cophenet(linkage(squareform(data.matrix()), "average")))
    assert np.allclose(read.matrix()[np.ix_(order, order)], expected)


def test_the_tree_of_a_sample_says_so_and_newick_holds_only_that(monkeypatch, tmp_path):
    for limit in (limits.FULL_MAP, limits.TREE_LEAVES, limits.SPANNING_TREE):
        monkeypatch.setattr(limit, "most", 20)
    showing = shown(blobs())
    for key in ("dendrogram", "spanning-tree"):
        assert "sample of 20" in plot_of(key, showing).chart_for(600, 400).caption
    save_newick(showing, tmp_path / "tree.nwk")
    assert len(explorer.load(tmp_path / "tree.nwk")) == 20


def test_a_node_of_copies_is_a_pie_whose_areas_are_the_counts():
    chart = plot_of("spanning-tree", shown(outbreak(), colour_by="country")).chart_for(700, 400)

    def area(colour):
        (layer,) = (x for x in chart.layers if isinstance(x, Outline) and x.colour == colour)
        rings = (ring @ (1, 1j) for ring in (layer.corners, *layer.holes))
        return sum(abs((z.conj() * np.roll(z, 1)).imag.sum()) / 2 for z in rings) / np.pi

    areas = {entry.text: area(entry.mark.fill) for entry in chart.legend[0].entries}
    assert areas == pytest.approx({"X": 3, "Y": 2, "Z": 1, "no value": 1}, rel=0.01)
    assert sorted(texts_of(chart)) == ["3", "37", "4", "7", "a +3", "e, f", "g", "h"]


def test_a_node_and_a_link_describe_themselves():
    data, style = outbreak(), TreeStyle(colour_by="country", objects=(0, 1, 3, 6))
    scene = SpanningScene(data, None, tree := studied_tree(data, style, silent), style)
    assert scene.describe(tree.places[0], 0.01) == ["a +2", "country: X (2), Y (1)"]
    assert scene.describe(tree.places.mean(axis=0), 0.01)[-1] == "Dissimilarity: 47"
