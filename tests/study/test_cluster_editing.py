from unittest.mock import patch

import numpy as np
import pytest

import explorer
from explorer.charts.sheets.models import prototype_sheet
from explorer.core.matrix import limits
from explorer.core.palette import class_styles_of
from explorer.export.report.methods import methods
from explorer.export.script import python_lines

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


def test_merging_keeps_names_notes_and_colours(study):
    study.name_prototype(1, "Upper", "seen twice")
    study.split_cluster(1)
    assert study.readout.names == ("C1", "Upper a", "C3", "Upper b")
    styles = class_styles_of(study.readout.names, study.data.class_styles)
    study.merge_clusters(0, 1)
    assert study.readout.names == ("Upper a", "C3", "Upper b")
    assert study.model.labels_.tolist() == np.array([0, 0, 0, 2, 1])[BLOB].tolist()
    assert [each.note for each in study.model.model_.prototypes] == ["seen twice", "", "seen twice"]
    assert class_styles_of(study.readout.names, study.data.class_styles)[1:] == styles[2:]


def test_moved_objects_draw_new_cases_also_if_only_a_sample_was_clustered(tmp_path):
    with patch.multiple(limits.SPHERE, most=60, fewest=0):
        study = clustered(tmp_path)
    unsampled = np.setdiff1d(np.arange(70), study.needed_objects())
    assert len(unsampled) > 10
    study.move_to_cluster(unsampled[:3])
    study.move_to_cluster(unsampled[3], 2)
    cases = study.classify(POINTS[unsampled[:4]] + 1e-4)
    assert cases.classes == ("C4", "C4", "C4", "C3")


def test_objects_set_aside_are_in_no_cluster(study):
    study.set_aside(np.flatnonzero(BLOB == 1))
    assert study.model.labels_.tolist() == np.array([0, -1, 1, 1, 2])[BLOB].tolist()
    assert study.readout.field_sizes.tolist() == [40, 45, 15]
    assert study.classify(CENTRES[:2]).winners.tolist() == [0, -1]
    study.move_to_cluster(np.flatnonzero(BLOB == 1), 0)
    assert study.readout.clusters.origins.tolist() == [0, 1, 2]
    study.set_aside(np.flatnonzero(BLOB == 4))
    study.turn_into_classes()
    assert (study.data.classes.codes < 0).tolist() == (BLOB == 4).tolist()


def test_added_objects_follow_the_edits_and_can_be_moved(study, tmp_path):
    study.split_cluster(0)
    study.add_objects(written(tmp_path / "new.csv", CENTRES[:2], "new"))
    assert study.model.labels_[-2:].tolist() == [0, 3]
    study.move_to_cluster("new1")
    assert study.classify(CENTRES[1:2]).classes == ("C5",)
    assert "edited by hand after the data had changed" in python_lines(study, tmp_path / "t.csv")


def test_left_out_objects_keep_no_cluster_alive(study):
    last = np.flatnonzero(BLOB == 4)
    study.exclude(last[:2])
    study.move_to_cluster(last[2:], 0)
    assert study.readout.names == ("C1", "C2")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda study: study.split_cluster(3), "no cluster 3"),
        (lambda study: study.split_cluster(0, 1), "2 or more"),
        (lambda study: study.split_cluster(2, 16), "15 distinct members"),
        (lambda study: study.merge_clusters(1, 1), "already"),
        (lambda study: study.move_to_cluster("s0", 0), "already"),
        (lambda study: study.set_aside(range(len(BLOB))), "no cluster at all"),
    ],
)
def test_a_refused_edit_changes_nothing(study, edit, message):
    state = study.state
    with pytest.raises(explorer.InputError, match=message):
        edit(study)
    assert study.state is state


@pytest.fixture
def edited(study):
    study.split_cluster(0)
    study.split_cluster(1, 3)
    study.merge_clusters(1, 5)
    study.move_to_cluster(["s0", "s1"])
    study.set_aside("s2")
    study.name_prototype(0, "Core")
    return study


def assert_same(one, other):
    assert np.array_equal(one.model.labels_, other.model.labels_)
    assert one.readout.names == other.readout.names


def replayed(study, source=None):
    scope = {}
    exec(python_lines(study, source), scope)
    return scope["study"]


def test_edits_are_saved_with_their_undo_steps(edited, tmp_path):
    edited.save(tmp_path / "a.study")
    opened = explorer.Study.open(tmp_path / "a.study")
    assert opened.classify(POINTS).classes == edited.classify(POINTS).classes
    for _ in range(7):
        assert_same(opened, edited)
        opened.undo(), edited.undo()
        if not edited.readout:
            break


def test_the_script_repeats_the_edits(edited, tmp_path):
    assert_same(replayed(edited, tmp_path / "t.csv"), edited)


def test_the_summary_tables_and_methods_say_what_was_edited(edited):
    assert edited.state.trained.summary.startswith("6 clusters, edited by hand from 3")
    text = " ".join(methods(edited))
    assert "3 clusters" in text
    assert "(2 splits, 1 merge, 2 objects moved and 1 object set aside), which left 6" in text
    sheet = prototype_sheet(edited.readout, edited.state.map_cache.plane("pcoa", (0, 1)))
    marks = next(cells.values for cells in sheet.columns if "edited" in cells.title)
    assert list(marks) == ["yes"] * 5 + ["no"]


def test_edited_clusters_still_cannot_be_tested(edited):
    edited.turn_into_classes()
    with pytest.raises(explorer.InputError, match="same dissimilarities"):
        edited.test_groups(permutations=9)


def test_tuning_keeps_the_edited_clusters_as_a_model():
    study = explorer.Study(explorer.load_example("shapes"))
    study.train(explorer.SupportVectorClustering())
    study.merge_clusters(0, 1)
    merged = study.model.labels_
    study.tune(sigma=20 * study.model.sigma_)
    assert study.state.current == 1 and not study.state.trained.by_hand
    assert_same(replayed(study), study)
    study.use_model(0)
    assert np.array_equal(study.model.labels_, merged)


def test_another_level_keeps_the_edited_clusters_and_the_names_that_still_fit(edited, tmp_path):
    edited.name_prototype(2, "Apart")
    labels = edited.model.labels_
    edited.choose_level(5)
    assert edited.readout.field_sizes.tolist() == list(SIZES)
    assert edited.readout.names == ("Core", "C2", "C3", "C4", "Apart")
    assert_same(replayed(edited, tmp_path / "t.csv"), edited)
    edited.use_model(0)
    assert np.array_equal(edited.model.labels_, labels)


def test_edits_of_clusters_within_a_threshold_outlast_added_objects(study, tmp_path):
    study.train(explorer.HierarchicalClustering(threshold=15))
    study.split_cluster(0)
    assert_same(replayed(study, tmp_path / "t.csv"), study)
    study.add_objects(written(tmp_path / "new.csv", [*CENTRES[:2], (500, 0)], "new"))
    assert study.model.labels_.tolist() == [*np.array([0, 3, 1, 1, 2])[BLOB], 0, 3, -1]
    study.choose_level(2)
    assert len(study.state.models) == 3 and study.readout.clusters.edits is None
