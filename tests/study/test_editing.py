from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer import InputError, RelationalGLVQ, RelationalNeuralGas, Study
from explorer.core.geometry import Geometry
from explorer.core.matrix.overrides import Overlay
from explorer.core.matrix.stored import DenseMatrix
from explorer.export.spreadsheets import save_labels
from explorer.study.clusters import assess
from tests.samples import blob_points, blobs


@pytest.fixture
def study():
    study = Study(blobs(spread=2.5))
    study.train(RelationalGLVQ(2, geometry="squared"))
    return study


def by_vectors(study):
    """The predictions of the explicit mixtures of the sample's points."""
    points = blob_points(spread=2.5)
    distances = np.linalg.norm((study.model.coefficients_ @ points)[:, None] - points, axis=2)
    return study.model.prototype_labels_[distances.argmin(axis=0)]


EDITS = {
    "move": lambda s: s.move_prototype(0, s.coordinates[:5].mean(axis=0)),
    "drop": lambda s: s.drop_prototype(0, "s045"),
    "add": lambda s: s.add_prototype([3, 4, 5]),
    "delete": lambda s: s.delete_prototype(3),
    "split": lambda s: s.split_prototype(2),
    "merge": lambda s: s.merge_prototypes(0, 1),
    "relabel": lambda s: s.relabel_prototype(0, "new class"),
    "require": lambda s: s.require_exemplar(0, 50),
    "ban": lambda s: s.ban_exemplar(0, int(s.model.exemplars(1)[0, 0])),
    "replace": lambda s: s.replace_exemplar(0, int(s.model.exemplars(1)[0, 0]), 50),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edit_changes_the_real_classifier_and_is_one_undo_step(study, edit):
    start, before = study.state, by_vectors(study)
    weights, labels = study.model.coefficients_, study.model.prototype_labels_
    edit(study)
    after, truth = by_vectors(study), np.array(study.data.labels)
    assert not (
        np.array_equal(weights, study.model.coefficients_)
        and np.array_equal(labels, study.model.prototype_labels_)
    )
    assert np.array_equal(study.model.predict(study.data.matrix()), after)
    assert study.scores.training.value == pytest.approx((after == truth).mean())
    effect = study.last_effect()
    assert effect.better.tolist() == np.flatnonzero((after == truth) & (before != truth)).tolist()
    assert effect.worse.tolist() == np.flatnonzero((after != truth) & (before == truth)).tolist()
    study.undo()
    assert study.state is start


def test_refining_leaves_pins_and_chosen_exemplars_and_training_keeps_the_edited_model(study):
    banned = int(study.model.exemplars(1)[2, 0])
    study.drop_prototype(0, 7)
    study.pin_prototype(0)
    study.name_prototype(2, "typical palm", "checked twice")
    study.ban_exemplar(2, banned)
    study.require_exemplar(2, 80)
    study.refine()
    weights, exemplars = study.model.coefficients_, study.model.exemplars(3)[2]
    assert weights[0, 7] == 1 and weights[2, banned] == 0 < weights[2, 80]
    assert 80 in exemplars and banned not in exemplars
    study.train(RelationalGLVQ(1))
    study.use_model(0)
    assert study.readout.names[2] == "typical palm"
    assert study.model.model_.prototypes[2].note == "checked twice"


def test_data_edits_outdate_the_model_until_it_is_refined_and_leave_the_source(study):
    base = study.state.base
    study.relabel(["s000", "s001"], "PALM ")
    study.exclude(range(80, 90))
    study.override(2, 3, 99)
    assert study.data.labels[:3] == ("palm", "palm", "gut") and study.data.matrix()[3, 2] == 99
    assert base.labels[0] == "gut" and base.matrix()[3, 2] < 99
    assert len(study.state.outdating(study.state.trained)) == 3
    study.refine()
    assert study.state.outdating(study.state.trained) == []
    assert not study.model.coefficients_[:, 80:].any()
    right, scores = study.model.predict(study.data.matrix()), study.scores
    assert (scores.relabelled, scores.excluded) == (2, 10)
    assert scores.training.value == pytest.approx((right == study.data.labels)[:80].mean())
    assert scores.training.original == pytest.approx((right == base.labels).mean())


def test_a_prototype_of_a_class_that_is_gone_counts_as_wrong(study):
    study.relabel(range(30), "palm")
    predicted = study.model.predict(study.data.matrix())
    assert study.scores.training.value == pytest.approx((predicted == study.data.labels).mean())


def test_merging_classes_relabels_objects_and_prototypes(study):
    study.merge_classes(["palm", "tongue"], "skin")
    assert study.data.classes.names == ("gut", "skin")
    assert study.model.prototype_labels_.tolist() == ["gut"] * 2 + ["skin"] * 4


def test_each_class_column_keeps_its_own_corrections():
    data = blobs()
    study = Study(replace(data, metadata={**data.metadata, "body": data.labels}))
    study.relabel(0, "palm")
    study.use_class_column("site")
    assert study.data.labels == data.metadata["site"]
    study.use_class_column("body")
    assert study.data.labels == ("palm", *data.labels[1:])


def test_a_subset_is_mapped_and_trained_as_if_it_had_been_opened_alone():
    study, north = Study(blobs(spread=2.5)), np.arange(1, 90, 2)
    study.use_subset("site", "north")
    study.train(RelationalGLVQ(1))
    D, labels = study.data.matrix()[np.ix_(north, north)], np.array(study.data.labels)[north]
    assert np.allclose(study.coordinates[north], explorer.classical_mds(D), atol=1e-3)
    alone = RelationalGLVQ(1).fit(D, labels).coefficients_
    assert np.allclose(study.model.coefficients_[:, north], alone)
    assert study.scores.training.original is None


def test_the_check_set_is_stratified_unseen_and_marked_once_watched(study):
    study.set_aside_check()
    check = study.state.edits.check
    assert np.bincount(check // 30).tolist() == [6, 6, 6] and study.scores.check is None
    study.train(RelationalGLVQ(2))
    right = study.model.predict(study.data.matrix()) == study.data.labels
    assert study.scores.check.value == pytest.approx(right[check].mean())
    assert not study.scores.check_watched
    with pytest.raises(InputError):
        study.drop_prototype(0, int(check[0]))
    study.move_prototype(0, study.coordinates[check[0]])
    assert study.state.hides_check and not study.scores.check_watched
    study.move_prototype(1, study.coordinates[check[0]])
    study.refine()
    assert study.scores.check_watched and not study.model.coefficients_[:, check].any()
    assert not {index for item in study.worth_a_look() for index in item.objects} & set(check)
    study.release_check()
    study.refine()
    study.set_aside_check()
    assert study.scores.check is None


def test_the_check_set_keeps_replicates_together():
    study = Study(blobs(groups=tuple(str(index // 3) for index in range(90))))
    study.set_aside_check()
    assert set(np.bincount(study.state.edits.check // 3).tolist()) == {0, 3}


def test_accepting_every_fix_of_shuffled_labels_leaves_the_original_figures_at_chance():
    data = blobs(200)
    shuffled = tuple(np.random.default_rng(0).permutation(data.labels).tolist())
    study = Study(replace(data, labels=shuffled))
    study.set_aside_check()
    study.train(RelationalGLVQ(1))
    for suggestion in study.worth_a_look():
        suggestion.fix(study)
    given = study.readout.labels[study.readout.winners]
    study.exclude(np.flatnonzero(given != study.data.classes.codes))
    scores, health = study.scores, study.health()
    assert scores.check.value == 1 and health.nearest_neighbour_accuracy.value > 0.7
    assert scores.check.original == pytest.approx(1 / 3, abs=0.12)
    assert health.original_accuracy.value == pytest.approx(1 / 3, abs=0.06)


def test_a_swapped_label_is_worth_a_look_and_one_step_mends_it():
    study = Study(blobs())
    study.relabel(5, "tongue")
    study.train(RelationalGLVQ(1))
    first = next(item for item in study.worth_a_look() if item.kind == "label")
    first.fix(study)
    assert first.objects == (5,) and study.data.labels == blobs().labels


@pytest.mark.parametrize("finder", [RelationalNeuralGas(3), explorer.SupportVectorClustering()])
def test_unlabelled_groups_can_be_named_and_turned_into_classes(finder):
    study = Study(blobs(labels=None))
    study.train(finder)
    study.name_prototype(int(study.model.labels_[0]), "gut")
    study.turn_into_classes()
    assert study.data.labels[:31].count("gut") == 30 and len(study.data.classes.names) == 3
    assert "gut" in study.train(RelationalGLVQ()).prototype_labels_


def test_clusters_leave_out_excluded_objects_and_keep_their_names_when_tuned():
    study = Study(blobs())
    study.exclude(range(60, 90))
    study.train(explorer.SupportVectorClustering())
    assert study.readout.field_sizes.tolist() == [30, 30]
    assessment = assess(study.data, study.readout.clusters)
    assert (
        assessment.scores.adjusted_rand_index == 1 > assessment.original_scores.adjusted_rand_index
    )
    study.name_prototype(int(study.model.labels_[40]), "palms")
    study.tune(sigma=1.1 * study.model.sigma_)
    assert study.readout.names[study.model.labels_[40]] == "palms"


@pytest.mark.parametrize(
    "edit",
    [
        lambda s: s.move_prototype(99, (0, 0)),
        lambda s: s.move_prototype(0, (np.nan, 0)),
        lambda s: s.relabel("nobody", "gut"),
        lambda s: s.exclude(range(90)),
        lambda s: s.override(1, 1, 2),
        lambda s: s.override(1, 2, -1),
        lambda s: s.use_subset("site", "east"),
        lambda s: s.use_class_column("absent"),
        lambda s: s.merge_classes(["gut", "liver"], "x"),
        lambda s: s.merge_prototypes(1, 1),
    ],
)
def test_a_refused_edit_changes_nothing(study, edit):
    before = study.state
    with pytest.raises(InputError):
        edit(study)
    assert study.state is before


def test_an_overlay_is_the_patched_matrix_in_every_view():
    D = np.rint(blobs().matrix()).astype(np.uint8)
    patched = D.astype(float)
    patched[[2, 7, 7, 9], [7, 2, 9, 7]] = 0.5, 0.5, 300, 300
    overlay, some = Overlay(DenseMatrix(D), ((2, 7, 0.5), (7, 9, 300.0))), np.array([9, 7, 1, 2])
    assert np.array_equal(overlay.block(slice(None)), patched)
    assert np.array_equal(overlay.subset(some).block(slice(1, 3)), patched[np.ix_(some[1:3], some)])
    assert np.allclose(overlay.rows(some, Geometry("squared", 2)), (patched[some] / 2) ** 2)


def test_corrected_labels_export_as_a_label_table_without_formulas(study, tmp_path):
    study.relabel(0, "=1+1")
    study.exclude(1)
    save_labels(study.state, tmp_path / "labels.csv")
    lines = (tmp_path / "labels.csv").read_text("utf-8-sig").splitlines()
    assert lines[1:3] == ["s000,'=1+1,gut,no,user", "s001,gut,gut,yes,file"]


def test_a_prototype_keeps_its_name_while_others_come_and_go(study):
    study.delete_prototype(0)
    assert study.readout.names[:2] == ("gut b", "palm a")
    study.split_prototype(1)
    assert study.readout.names[1:4] == ("palm a", "palm c", "palm b")
    study.relabel_prototype(1, "liver")
    assert study.readout.names[1:4] == ("liver", "palm c", "palm b")


def test_a_model_of_other_classes_cannot_be_refined(study):
    study.use_class_column("site")
    with pytest.raises(InputError, match="other classes"):
        study.refine()


def test_undoing_an_edit_does_not_make_the_check_score_independent_again(study):
    study.set_aside_check()
    study.train(RelationalGLVQ(2))
    study.delete_prototype(0)
    study.show_check()
    study.undo()
    study.delete_prototype(1)
    study.undo()
    assert study.scores.check_watched
    study.train(RelationalGLVQ(1))
    assert study.scores.check_watched


def test_merged_classes_count_as_one_in_the_original_figure(study):
    study.merge_classes(["palm", "tongue"], "skin")
    study.relabel(0, "skin")
    predicted, merged = study.model.predict(study.data.matrix()), ["gut"] * 30 + ["skin"] * 60
    assert study.scores.training.original == pytest.approx((predicted == merged).mean())


def test_looking_at_another_model_keeps_the_steps_that_can_be_redone(study):
    study.train(RelationalGLVQ(1))
    study.name_prototype(0, "kept")
    study.undo()
    study.use_model(0)
    assert len(study.readout.names) == 6
    study.redo()
    assert study.readout.names[0] == "kept"


def test_a_clusters_name_returns_when_it_parts_from_another_again():
    study = Study(blobs(labels=None))
    sigma = study.train(explorer.SupportVectorClustering()).sigma_
    for index, name in enumerate("abc"):
        study.name_prototype(index, name)
    study.tune(sigma=50 * sigma)
    study.tune(sigma=sigma)
    assert study.readout.names == ("a", "b", "c")
