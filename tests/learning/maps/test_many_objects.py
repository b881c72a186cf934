"""Maps, health, the tree, the heat map and suggestions where all pairs are out of reach."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist

import explorer
from explorer.charts.map_chart import faithfulness
from explorer.charts.plots.heat_map import TREE, heat_map, heat_map_chart
from explorer.charts.words.health import findings
from explorer.core.chart import Bounds
from explorer.core.matrix import blocks, limits, neighbours
from explorer.core.matrix.building import overlaid, with_landmarks
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.data.dataset import Dataset
from explorer.learning import dendrogram, health
from explorer.learning.editing import suspect_labels as suspect_list
from explorer.learning.maps.projection import MAP_KINDS, project, true_neighbours
from explorer.study.map_cache import MapCache


@dataclass(frozen=True, eq=False)
class Counting(Dissimilarities):
    """City-block distances that count how many of them are asked for."""

    values: np.ndarray
    pair_seconds: float = 1e-3
    asked: list = field(default_factory=list)

    def __len__(self):
        return len(self.values)

    def block(self, rows, columns=None):
        across = self.values if columns is None else self.values[columns]
        entries = cdist(self.values[rows], across, "cityblock")
        self.asked.append(entries.size)
        return entries

    def subset(self, objects):
        return replace(self, values=self.values[objects])

    def rows(self, objects, geometry):
        return geometry.apply(self.block(objects))


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(limits.FULL_MAP, "most", 300)
    monkeypatch.setattr(limits.NEGATIVE_EIGENVALUES, "most", 300)
    monkeypatch.setattr(limits.TREE_LEAVES, "most", 100)
    for limit, size in ((limits.TSNE, 300), (limits.MDS, 300), (limits.WITNESSES, 500)):
        monkeypatch.setattr(limit, "most", size)
    for name, size in (("_SUSPECTS", 60), ("_SAMPLE", 150)):
        monkeypatch.setattr(suspect_list, name, size)
    monkeypatch.setattr(limits.ERROR_GROUPS, "most", 200)


def blobs(n, gap=9.0):
    """Four groups, sorted by group."""
    codes = np.arange(n) * 4 // n
    return gap * np.eye(5)[codes] + np.random.default_rng(0).normal(size=(n, 5)), codes


def study_of(dissimilarities, codes):
    names = tuple(map(str, range(len(codes))))
    return explorer.Study(Dataset("blobs", names, dissimilarities, tuple(map(str, codes))))


SOURCES = {
    "stored": lambda points: DenseMatrix(cdist(points, points, "cityblock")),
    "vectors": Vectors,
    "city-block vectors": lambda points: Vectors(points, "cityblock"),
    "cheap landmarks": lambda points: with_landmarks(Counting(points, 3e-6), 60),
    "dear landmarks": lambda points: with_landmarks(Counting(points), 60),
    "overridden": lambda points: overlaid(with_landmarks(Counting(points), 60), ((0, 1, 2.0),)),
}
every_source = pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)


@pytest.mark.parametrize("seconds", [1e-5, 1e-3])
def test_nothing_asks_for_more_than_a_linear_number_of_true_entries(seconds):
    def asked(n):
        points, codes = blobs(n, gap=3.0)
        source = Counting(points, seconds)
        study = study_of(with_landmarks(source, 40), codes)
        study.train(explorer.RelationalGLVQ(prototypes_per_class=1, geometry="squared"))
        map_cache, data = study.state.map_cache, study.data
        stages = [lambda kind=kind: map_cache.plane(kind) for kind in MAP_KINDS] + [
            MapCache(data.dissimilarities, np.arange(0, n, 2)).plane,
            study.health,
            study.worth_a_look,
            lambda: heat_map_chart(
                heat_map(data, None, map_cache, TREE), Bounds(0, n, -n, 0), 800, 800
            ),
        ]
        for stage in stages:
            source.asked.clear()
            stage()
            yield sum(source.asked)

    for few, many in zip(asked(1_500), asked(6_000), strict=True):
        assert many <= min(4.4 * few, 100 * 6_000)


def test_pcoa_of_many_vectors_is_their_principal_components():
    points = blobs(2_000)[0] * [5, 4, 3, 2, 1] + 1e4
    u, sizes, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    found = project("pcoa", Vectors(points))
    np.testing.assert_allclose(np.abs(found.coordinates), np.abs(u * sizes), atol=1e-4)
    np.testing.assert_allclose(found.shares, sizes**2 / (sizes**2).sum(), rtol=1e-4)
    np.testing.assert_allclose(explorer.classical_mds(Vectors(points)), found.coordinates[:, :2])


@pytest.mark.parametrize("name", ["stored", "cheap landmarks"])
def test_shares_count_the_eigenvalues_that_a_factor_misses(name):
    points = np.random.default_rng(0).normal(size=(700, 150)) * np.r_[20, 10, np.ones(148)]
    squares = cdist(points, points, "cityblock") ** 2
    centring = np.eye(700) - 1 / 700
    values = np.linalg.eigvalsh(-centring @ squares @ centring / 2)[::-1]
    found = project("pcoa", SOURCES[name](points))
    assert found.shares_estimated and found.sample == 300
    np.testing.assert_allclose(found.shares[:2], values[:2] / values[values > 0].sum(), rtol=0.2)
    assert found.negative_share == pytest.approx(
        -values[values < 0].sum() / np.abs(values).sum(), abs=0.08
    )


@every_source
@pytest.mark.parametrize("kind", ["metric", "nonmetric", "tsne"])
def test_placed_objects_join_their_group_without_piling_up(kind, source):
    (points, codes), previews = blobs(1_500), []

    def watch(step):
        if step.preview and len(previews) < 2:
            previews.append(step.preview().coordinates)

    found = project(kind, source(points), watch)
    gaps, nearest = KDTree(found.coordinates).query(found.coordinates, [2])
    assert found.sample == 300 and previews[-1].shape == (1_500, 2)
    assert (codes[nearest[:, 0]] == codes).mean() > 0.97
    assert np.quantile(gaps, 0.1) > 1e-4 * found.coordinates.std()


@pytest.mark.parametrize("kind", ["metric", "nonmetric"])
def test_the_stress_of_a_sampled_map_is_nearly_that_of_a_full_one(kind, monkeypatch):
    matrix = SOURCES["stored"](blobs(900, gap=2.0)[0])
    sampled = project(kind, matrix)
    monkeypatch.setattr(limits.FULL_MAP, "most", 900)
    assert sampled.stress == pytest.approx(project(kind, matrix).stress, rel=0.05)


def test_flat_data_is_placed_true_to_its_distances():
    points = np.random.default_rng(0).random((1_000, 2))
    shown = project("metric", Vectors(points)).coordinates
    np.testing.assert_allclose(pdist(shown), pdist(points), atol=5e-3)


@pytest.mark.parametrize("kind", MAP_KINDS)
@pytest.mark.parametrize("source", [SOURCES["stored"], Vectors, SOURCES["dear landmarks"]])
def test_many_identical_objects_are_one_spot(kind, source):
    assert not project(kind, source(np.zeros((400, 2)))).coordinates.any()


def test_the_neighbour_score_of_a_map_does_not_fall_with_the_number_of_objects():
    points = np.random.default_rng(0).normal(size=(30_000, 3)) * [1, 1, 0.4]
    few, many = (
        true_neighbours(Vectors(points[:n])).preserved(points[:n, :2]) for n in (300, 30_000)
    )
    assert many == pytest.approx(few, abs=0.05)


def test_the_caption_says_what_is_sampled_also_after_saving(tmp_path):
    points, codes = blobs(600)
    study = study_of(SOURCES["stored"](points), codes)
    caption = faithfulness(study.state.map_cache.plane("tsne"))
    assert "within a sample of 300" in caption and "Fitted on a sample of 300" in caption
    study.save(tmp_path / "a.study")
    assert (
        faithfulness(explorer.Study.open(tmp_path / "a.study").state.map_cache.plane("tsne"))
        == caption
    )


@every_source
def test_objects_that_are_left_out_sit_in_their_group(source):
    (points, codes), among = blobs(1_200), np.arange(0, 1_200, 2)
    shown = MapCache(source(points), among).projection("pcoa").coordinates[:, :3]
    assert (codes[among][KDTree(shown[among]).query(shown)[1]] == codes).all()


@every_source
def test_the_tree_of_a_sample_keeps_every_group_together(source):
    points, codes = blobs(1_000)
    tree = dendrogram.upgma(source(points))
    assert sorted(tree.order) == list(range(1_000)) and len(tree.brackets) == tree.sample - 1
    assert np.count_nonzero(np.diff(codes[tree.order])) == 3


@pytest.mark.parametrize("seconds", [3e-6, 1e-3])
def test_estimated_health_is_near_the_truth_and_says_so(seconds, monkeypatch):
    points, codes = blobs(2_000, gap=2.0)
    points[1:400:2] = points[0:400:2]
    exact = health.nearest_neighbour_accuracy(study_of(SOURCES["stored"](points), codes).data)
    for module in neighbours, blocks:
        monkeypatch.setattr(module, "STRIP_CELLS", 20_000)
    study = study_of(with_landmarks(Counting(points, seconds), 60), codes)
    found = study.health()
    assert found.nearest_neighbour_accuracy.value == pytest.approx(exact.value, abs=0.06)
    assert found.duplicates.value == pytest.approx(0.2, abs=0.06)
    assert sum("estimate" in each.figure for each in findings(study.data, found)) == 4


def test_the_heat_map_turns_to_true_entries_when_few_cells_are_in_view():
    points, codes = blobs(1_000)
    source = Counting(points, 1e-5)
    study = study_of(with_landmarks(source, 60), codes)
    heat = heat_map(study.data, None, study.state.map_cache, "file")
    source.asked.clear()
    assert "estimated" in heat_map_chart(heat, heat.bounds, 500, 500).caption and not source.asked
    assert not heat_map_chart(heat, Bounds(0, 20, -20, 0), 500, 500).caption
    assert source.asked == [400]


@pytest.mark.parametrize("name", ["cheap landmarks", "dear landmarks"])
def test_wrong_labels_and_a_stray_are_found_among_many_but_a_rare_class_is_left_alone(name):
    points, codes = blobs(3_000)
    wrong = np.arange(50, 3_000, 200)
    codes[wrong] = (codes[wrong] + 1) % 4
    points[:6, 4], codes[:6], points[1_111] = 12, 4, points[1_111] + 30
    found = study_of(SOURCES[name](points), codes).worth_a_look()
    assert [item.objects for item in found if item.kind == "stray"] == [(1_111,)]
    assert {item.objects[0] for item in found if item.kind == "label"} == set(wrong)


def test_a_pocket_is_found_among_many():
    points, codes = blobs(3_000)
    points[:60] += 11 * (np.eye(5)[1] - np.eye(5)[0]) + 7 * np.eye(5)[4]
    study = study_of(SOURCES["dear landmarks"](points), codes)
    study.train(explorer.RelationalGLVQ(prototypes_per_class=1, geometry="squared"))
    found = [item for item in study.worth_a_look() if item.kind == "pocket"]
    assert found and max(found[0].objects) < 60
