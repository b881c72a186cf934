
import numpy as np
import pytest

import explorer

# Two pairs of blobs, and one alone.
CENTRES = np.array([(0, 0), (9, 0), (0, 60), (9, 60), (80, 30)])
SIZES = (40, 30, 25, 20, 15)
BLOB = np.repeat(np.arange(5), SIZES)
POINTS = CENTRES[BLOB] + np.random.default_rng(0).normal(size=(len(BLOB), 2))


def written(path, points, prefix="s"):
    rows = [f"{prefix}{at},{x},{y}" for at, (x, y) in enumerate(points)]
    path.write_text("\n".join(["id,x,y", *rows]))
    return path


def clustered(folder):
    study = explorer.Study(explorer.load(written(folder / "t.csv", POINTS), measure="euclidean"))
    study.train(explorer.SupportVectorClustering(n_clusters=3))
    assert study.readout.field_sizes.tolist() == [70, 45, 15]
    return study


@pytest.fixture
def study(tmp_path):
    return clustered(tmp_path)


def test_a_split_finds_the_groups_within_one_cluster_and_leaves_the_others(study):
    study.split_cluster(0)
    assert study.model.labels_.tolist() == np.array([0, 3, 1, 1, 2])[BLOB].tolist()
    assert study.readout.names == ("C1a", "C2", "C3", "C1b")
    assert study.readout.clusters.origins.tolist() == [-1, 1, 2, -1]
    assert (study.model.labels_[study.model.exemplars(3)] == np.arange(4)[:, None]).all()
    assert np.array_equal(study.model.predict(study.data.matrix()), study.model.labels_)
    study.undo()
    assert study.readout.names == ("C1", "C2", "C3") and not study.state.trained.by_hand


@pytest.mark.parametrize(("asked", "parts"), [(None, 2), (4, 4)])
def test_one_cloud_is_split_in_two_or_as_asked(study, asked, parts):
    study.split_cluster(2, asked)
    assert len(set(study.model.labels_[BLOB == 4])) == parts == len(study.readout.names) - 2
