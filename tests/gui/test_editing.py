import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import explorer
from explorer.gui.columns import ConditionsDialog
from explorer.gui.dialogs import ChoiceDialog, TextDialog
from tests.samples import blobs


def lone_prototype(study):
    positions = study.prototype_positions
    gaps = np.linalg.norm(positions[:, None] - positions, axis=2)
    return int(np.sort(gaps, axis=1)[:, 1].argmax())


def drag_within_class(user, index, **options):
    study = user.workspace.study
    own = study.coordinates[study.data.classes.codes == study.readout.labels[index]]
    start = study.prototype_positions[index]
    far = own[np.linalg.norm(own - start, axis=1).argmax()]
    target = 0.4 * own.mean(axis=0) + 0.6 * far
    user.drag(np.linspace(start, target, 4), **options)
    user.settle()
    return target


def test_drag_pin_refine_undo_save_and_reopen(trained, tmp_path):
    window, study = trained.window, trained.workspace.study
    index, steps = lone_prototype(study), len(study.history.entries)
    target = drag_within_class(trained, index)
    width = np.ptp(study.coordinates[:, 0])
    assert np.linalg.norm(study.prototype_positions[index] - target) < 0.01 * width
    assert len(study.history.entries) == steps + 1 and "This edit" in window.effect.text.text()

    trained.choose(window.prototype_menu, window.prototype_menu.pin)
    dragged = study.model.coefficients_
    trained.click(window.model_panel.refine)
    trained.settle()
    refined = study.model.coefficients_
    assert np.array_equal(refined[index], dragged[index]) and not np.allclose(refined, dragged)
    trained.click_tool(window.commands.undo)
    assert np.array_equal(study.model.coefficients_, dragged)

    trained.click_tool(window.commands.save)
    trained.answer_file_dialog(tmp_path / "work.study")
    assert not window.saver.has_unsaved_work
    trained.show(blobs(3))
    trained.drop(tmp_path / "work.study")
    reopened = trained.workspace.study
    assert np.array_equal(reopened.model.coefficients_, dragged)
    assert reopened.model.model_.prototypes[index].pinned
    trained.click_tool(window.commands.redo)
    assert np.array_equal(reopened.model.coefficients_, refined)


def test_a_drag_shows_its_exemplars_live_and_escape_cancels_it(trained):
    study, seen = trained.workspace.study, []
    before, index = study.state, lone_prototype(study)
    resting = tuple(study.model.exemplars(3)[index])

    def watch():
        seen.append(tuple(trained.window.inspector.exemplar_card.exemplars.cases.objects))
        if len(seen) == 3:
            trained.window.commands.deselect.trigger()

    drag_within_class(trained, index, after_each_move=watch)
    assert seen[-1] != resting
    assert study.state is before and trained.workspace.readout.model is before.trained.model


def test_dropping_with_ctrl_makes_the_prototype_that_object(trained):
    study = trained.workspace.study
    index, target = lone_prototype(study), int(study.coordinates[:, 1].argmax())
    path = np.linspace(study.prototype_positions[index], study.coordinates[target], 4)
    trained.drag(path, modifiers=Qt.KeyboardModifier.ControlModifier)
    assert study.model.coefficients_[index, target] == 1


def test_a_selection_becomes_a_prototype_and_the_effect_is_clickable(trained):
    window, study = trained.window, trained.workspace.study
    wrong = int(np.flatnonzero(study.readout.misclassified)[0])
    trained.workspace.select(objects=(wrong,))
    trained.click_tool(window.prototype_menu.add)
    trained.settle()
    assert trained.workspace.selection.prototype == 6
    assert not window.effect.buttons["better"].visibleRegion().isEmpty()
    trained.click(window.effect.buttons["better"])
    assert wrong in trained.workspace.selection.objects


def test_a_name_being_typed_survives_selecting_another_prototype(trained):
    inspector = trained.window.inspector
    trained.click_row(inspector.prototypes, 0)
    field = inspector.exemplar_card.naming.name
    field.selectAll()
    QTest.keyClicks(field, "classic")
    trained.workspace.select(prototype=3)
    assert inspector.prototypes.text(0) == "classic" and field.text() == "palm b"


def test_an_exemplar_can_be_replaced_from_a_list(trained):
    window = trained.window
    trained.click_row(window.inspector.prototypes, 0)
    exemplars = window.inspector.exemplar_card.exemplars
    trained.click_row(exemplars, 0)
    old = exemplars.cases.objects[0]
    trained.choose(window.prototype_menu, window.prototype_menu.replace)
    trained.click(trained.dialog(ChoiceDialog).confirm)
    assert old not in exemplars.cases.objects
    assert "Required" in window.inspector.exemplar_card.summary.text()


def test_relabelling_outdates_the_model_and_keeps_the_original_figure_in_view(trained):
    window, before = trained.window, trained.window.scores.training.text()
    trained.workspace.select(objects=(0, 1, 2))
    trained.choose(window.data_menu, window.data_menu.relabel)
    dialog = trained.dialog(TextDialog)
    dialog.field.setText("liver")
    trained.click(dialog.confirm)
    said = window.scores.cautions.text()
    assert "Outdated" in said and "3 objects relabelled" in said and before in said
    assert window.model_list.table.text(0, 1) == "outdated"


def test_a_subset_is_ticked_and_shown_alone(trained):
    window = trained.window
    trained.choose(window.data_menu, window.data_menu.subset)
    values = trained.dialog(ConditionsDialog)
    values.finder.search.setText("site")
    trained.click_row(values.values, 0)
    trained.click(values.confirm)
    trained.settle()
    assert window.data_panel.summary.text().startswith("45 of 90 objects (site: north)")
    assert trained.workspace.scene.visible.sum() == 45
    window.tabs.setCurrentWidget(window.matrix_tab)
    trained.settle()
    assert len(window.matrix_tab.view.heat.order) == 45


def test_edits_hide_the_check_set_until_the_user_asks_whether_they_helped(trained):
    window, study = trained.window, trained.workspace.study
    scores, history = window.scores, window.inspector.history
    trained.click(scores.set_aside)
    trained.settle()
    before = scores.check.text()
    assert before.endswith("%") and not scores.cautions.isVisible()
    drag_within_class(trained, lone_prototype(study))
    assert scores.check.text() == "hidden" and history.text(study.history.place, 2) == ""
    assert not trained.workspace.readout.misclassified[study.state.edits.check].any()
    trained.click(scores.show_check)
    trained.settle()
    assert scores.check.text().endswith("%") and not scores.cautions.isVisible()
    assert f"Before the edits the check score was {before}" in scores.gain.text()
    drag_within_class(trained, 0)
    assert scores.check.text() == "hidden" and "not independent" in scores.cautions.text()


def test_an_edited_model_without_a_check_set_reads_not_tested(trained):
    window = trained.window
    window.evaluation.design.folds.setValue(2)
    window.evaluation.accuracy.baselines.setChecked(False)
    window.evaluate()
    trained.settle()
    trained.workspace.change(lambda study: study.delete_prototype(0))
    assert window.scores.check.text() == "not tested"
    assert "without the edits" in window.evaluation.accuracy.verdict.text()


def test_worth_a_look_mends_a_label_and_history_returns_to_before(user):
    labels = blobs().labels
    user.show(blobs(labels=("tongue", *labels[1:])))
    inspector = user.window.inspector
    inspector.lists.setCurrentWidget(inspector.worth_a_look)
    user.settle()
    user.click_row(inspector.worth_a_look.table, 0)
    assert user.workspace.selection.objects == (0,)
    user.settle()
    user.click(inspector.worth_a_look.fix)
    user.settle()
    assert user.workspace.data.labels == labels and not inspector.worth_a_look.suggestions
    inspector.lists.setCurrentWidget(inspector.history.parent())
    assert inspector.history.text(1) == "Relabel s000 as gut"
    user.click_row(inspector.history, 0)
    assert user.workspace.data.labels[0] == "tongue"


def test_keep_takes_a_doubt_off_the_list_and_undo_brings_it_back(user):
    user.show(blobs(labels=("tongue", *blobs().labels[1:])))
    inspector = user.window.inspector
    panel = inspector.worth_a_look
    inspector.lists.setCurrentWidget(panel)
    user.settle()
    user.click_row(panel.table, 0)
    user.settle()
    user.click(panel.keep)
    user.settle()
    assert not panel.suggestions and user.workspace.study.history.undoable.startswith("Keep")
    user.workspace.change(lambda study: study.undo())
    user.settle()
    assert [each.objects for each in panel.suggestions] == [(0,)]


@pytest.mark.parametrize(("answer", "stays"), [("Cancel", True), ("Don’t save", False)])
def test_closing_asks_about_unsaved_work(trained, answer, stays):
    trained.window.close()
    trained.answer(answer)
    assert trained.window.isVisible() == stays


def test_a_failed_save_keeps_the_window_and_the_work(trained, tmp_path):
    trained.window.saver.path = tmp_path / "gone" / "work.study"
    trained.window.close()
    trained.answer("Save")
    assert trained.window.isVisible() and trained.window.saver.has_unsaved_work
    assert "work.study" in trained.problem


def test_deciding_cases_are_edited_in_the_background_as_python_edits_them(user):
    user.show(blobs(3))
    user.workspace.train(lambda: explorer.RelationalGLVQ(n_exemplars=2, geometry="learned"))
    user.settle()
    workspace, menu = user.workspace, user.window.prototype_menu
    study, expected = workspace.study, workspace.study.fork()
    assert study.state.trained.model.learned
    before = study.state
    expected.split_prototype(1)
    workspace.select(prototype=1)
    menu.split.trigger()
    assert study.state is before
    workspace.select(prototype=0)
    user.settle()
    assert study.history.undoable == expected.history.undoable
    assert np.array_equal(workspace.readout.assignment.values, expected.readout.assignment.values)

    menu.split.trigger()
    user.window.commands.undo.trigger()
    user.wait_until(lambda: not workspace.jobs.is_running())
    assert study.state is before and workspace.state is before
