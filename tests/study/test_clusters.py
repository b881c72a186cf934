import numpy as np
import pytest
from matplotlib.path import Path
from scipy.spatial.distance import cdist

import explorer
from explorer.learning.clusters.contours import contours_of
from explorer.study.clusters import assess
from tests.samples import blobs


def clustered(data, on_map=False, **settings):
    study = explorer.Study(data)
    study.train(explorer.SupportVectorClustering(**settings), on_map=on_map)
    return study


def contours(study):
    clusters = study.readout.clusters
    return contours_of(clusters.fitted, clusters.clustered, study.coordinates)


def drawn_in(regions, places):
    """The cluster whose region holds each place, or -1."""
    owners = np.full(len(places), -1)
    for region in regions:
        inside = sum(Path(ring).contains_points(places) for ring in region.rings) % 2 == 1
        owners[inside] = region.cluster
    return owners


@pytest.fixture
def shapes():
    return clustered(explorer.load_example("shapes"))


def test_the_three_shapes_are_found_where_kmeans_fails(shapes):
    assessment = assess(shapes.data, shapes.readout.clusters)
    assert assessment.scores.matched_accuracy >= 0.95
    assert assessment.kmeans_scores.matched_accuracy < 0.8


def test_on_plane_data_the_contour_is_the_spheres_level_set(shapes):
    found, sphere, places = (
        contours(shapes),
        shapes.readout.clusters.clustering.sphere,
        shapes.coordinates,
    )
    assert found.true_side is None and {region.cluster for region in found.regions} == {0, 1, 2}
    edge = np.concatenate([ring for region in found.regions for ring in region.rings])
    kernel = np.exp(-cdist(edge, places[sphere.support], "sqeuclidean") / (2 * sphere.sigma**2))
    assert np.allclose(kernel @ sphere.beta, sphere.level, rtol=0.02)


def test_a_projected_contour_reports_the_share_that_it_really_draws_right():
    study = clustered(explorer.load_example("iris"), outlier_share=0.3)
    found, clustering = contours(study), study.readout.clusters.clustering
    belongs = np.where(clustering.outliers, -1, clustering.labels)
    counted = np.mean(drawn_in(found.regions, study.coordinates) == belongs)
    assert found.true_side == pytest.approx(counted, abs=0.03) and counted > 0.7


def test_clustering_on_the_map_has_exact_contours():
    assert contours(clustered(blobs(), on_map=True)).true_side is None
    assert contours(clustered(blobs())).true_side is not None


def test_a_clusters_prototype_lies_on_its_shape_and_its_exemplars_are_members(shapes):
    labels = shapes.model.labels_
    nearest = cdist(shapes.prototype_positions, shapes.coordinates)
    assert labels[nearest.argmin(axis=1)].tolist() == [0, 1, 2] and nearest.min(axis=1).max() < 0.15
    assert (labels[shapes.model.exemplars(30)] == np.arange(3)[:, None]).all()


def test_a_studys_clustering_is_the_estimators(shapes):
    D = shapes.data.matrix()
    fitted = explorer.SupportVectorClustering(metric="precomputed").fit(D)
    assert np.array_equal(shapes.model.labels_, fitted.labels_)
    assert np.array_equal(shapes.model.outliers_, fitted.outliers_)
    assert np.array_equal(shapes.model.predict(D + 0.01), fitted.predict(D + 0.01))
    assert shapes.model.sigma_ == fitted.sigma_


def test_tuning_is_one_undo_step_on_the_same_model(shapes):
    sigma = shapes.model.sigma_
    shapes.tune(sigma=20 * sigma)
    assert shapes.model.labels_.max() == 0 and len(shapes.state.models) == 1
    shapes.undo()
    assert shapes.model.sigma_ == sigma and shapes.model.labels_.max() == 2
    with pytest.raises(explorer.InputError, match="igma"):
        shapes.tune(sigma=0)
