import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import parametrize_with_checks

from explorer import InputError, RelationalSOM, Study
from explorer.charts.map_chart import map_chart
from explorer.charts.map_scene import MapScene, MapStyle
from explorer.core.chart import Lines
from tests.samples import blobs


def vector_som(X, rows, columns):
    """Kohonen's batch rule on the vectors, from even cells along the principal components."""
    scores = PCA(2).fit_transform(X)
    winners = np.empty(len(X), int)
    for column, strip in enumerate(scores[:, 0].argsort().reshape(columns, -1)):
        for row, cell in enumerate(strip[scores[strip, 1].argsort()].reshape(rows, -1)):
            winners[cell] = row * columns + column
    cells = list(np.ndindex(rows, columns))
    steps = cdist(cells, cells, "cityblock")
    for width in np.geomspace(columns / 3, 0.5, 30):
        pull = np.exp(-(steps[:, winners] ** 2) / (2 * width**2))
        prototypes = pull @ X / pull.sum(axis=1, keepdims=True)
        winners = cdist(prototypes, X).argmin(axis=0)
    return prototypes.reshape(rows, columns, -1)


@parametrize_with_checks([RelationalSOM()])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@pytest.mark.parametrize("metric", ["euclidean", "kernel"])
def test_on_euclidean_data_it_is_the_batch_som_of_the_vectors(metric):
    X = np.random.default_rng(0).uniform(size=(240, 3)) * (5, 3, 1)
    som = RelationalSOM(3, 4, metric).fit(X if metric == "euclidean" else X @ X.T)
    ours, due = (som.coefficients_ @ X).reshape(3, 4, 3), vector_som(X, 3, 4)
    # The axes' signs are arbitrary, so the grid may be mirrored.
    assert min(abs(ours[::i, ::j] - due).max() for i in (1, -1) for j in (1, -1)) < 1e-4


def test_its_grid_is_drawn_unless_it_is_switched_off():
    study = Study(blobs())
    study.train(RelationalSOM(2, 3))
    edges = [[0, 1], [0, 3], [1, 2], [1, 4], [2, 5], [3, 4], [4, 5]]
    assert study.model.graph_.tolist() == edges

    def lines(style):
        scene = MapScene(
            study.data, study.state.map_cache.plane("pcoa", (0, 1)), study.readout, style
        )
        return [layer for layer in map_chart(scene).layers if isinstance(layer, Lines)]

    (grid,) = lines(MapStyle())
    ends = study.model.model_.positions(study.coordinates)[edges]
    assert grid.paths == pytest.approx(ends)
    assert not lines(MapStyle(graph=False))


def test_edits_keep_the_rest_of_the_grid():
    study = Study(blobs(labels=None))
    study.train(RelationalSOM(2, 3))
    study.delete_prototype(5)
    study.add_prototype([0, 1])
    study.refine()
    assert study.model.graph_.tolist() == [[0, 1], [0, 3], [1, 2], [1, 4], [3, 4]]


def test_refining_keeps_the_pull_of_the_grid():
    study = Study(blobs(spread=2))
    study.train(RelationalSOM(3, 3))
    before = study.model.labels_
    study.refine()
    model = study.model
    neighbours_share = model.coefficients_[4][model.labels_ != 4].sum()
    assert neighbours_share > 0.2 and (model.labels_ == before).mean() > 0.9


def test_a_grid_without_rows_is_refused():
    with pytest.raises(InputError, match="n_rows is 0"):
        RelationalSOM(0).fit(blobs().matrix())
