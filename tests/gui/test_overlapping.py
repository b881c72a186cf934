"""What the user does while a job is still running."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from explorer.gui.dialogs import TextDialog
from tests.samples import blobs


def switch_to_first_of_two_models(user):
    user.window.model_panel.settings.per_class.setValue(3)
    user.train()
    user.workspace.select(prototype=1)
    user.click_row(user.window.model_list.table, 0)
    assert user.workspace.is_behind


def test_cancel_leaves_no_earlier_model_on_show(trained):
    switch_to_first_of_two_models(trained)
    trained.window.status.cancel.click()
    trained.settle()
    assert len(trained.workspace.readout.names) == 6


def test_an_edit_of_the_model_on_show_never_hits_another(trained):
    switch_to_first_of_two_models(trained)
    trained.window.prototype_menu.delete.trigger()
    trained.settle()
    assert len(trained.workspace.readout.names) == 6


def test_an_answer_meets_the_model_that_the_question_was_about(trained):
    workspace = trained.workspace
    trained.click(trained.window.model_panel.train)
    workspace.select(prototype=0)
    trained.window.prototype_menu.relabel.trigger()
    trained.wait_until(lambda: workspace.jobs._running["train"].outcome)
    QTest.qWait(50)
    dialog = trained.dialog(TextDialog)
    dialog.field.setText("skin")
    trained.click(dialog.confirm)
    trained.settle()
    assert ["skin" in model.model.classes for model in workspace.state.models] == [True, False]


def test_cancel_puts_the_sigma_handle_back(trained):
    trained.window.model_panel.tasks["clusters"].click()
    trained.train()
    trained.window.tuner.tune(None, None)
    trained.settle()
    curve = trained.window.map_tab.tuning.curve
    sigma = curve.sigma
    QTest.keyClick(curve, Qt.Key.Key_Right)
    assert curve.sigma > sigma
    trained.window.status.cancel.click()
    assert curve.sigma == sigma


def test_cancel_leaves_no_heat_map_in_another_order_than_the_chosen(trained):
    trained.window.tabs.setCurrentWidget(tab := trained.window.matrix_tab)
    trained.settle()
    QTest.keyClick(tab.order, Qt.Key.Key_Down)
    trained.window.status.cancel.click()
    assert tab.view.heat is None


def test_the_start_page_offers_nothing_that_needs_a_map(user):
    assert not user.window.map_tab.controls.class_styles.isEnabled()


def test_a_drag_forgets_the_object_that_the_last_one_ended_on(trained):
    start, end = trained.workspace.study.prototype_positions[0], trained.workspace.scene.places[-1]
    trained.drag([start, (start + end) / 2, end], modifiers=Qt.KeyboardModifier.ControlModifier)
    trained.show(blobs(per_class=2))
    trained.train()
    assert trained.window.dragger.begin(0) and not trained.problem


def test_the_arrow_keys_pass_over_a_map_that_is_still_being_made(trained):
    kinds = trained.window.map_tab.controls.kind
    for _ in range(2):
        QTest.keyClick(kinds, Qt.Key.Key_Down)
    assert kinds.currentIndex() == 2
    trained.settle()
    assert (
        trained.workspace.scene.plane.projection.kind == kinds.value and kinds.currentIndex() == 2
    )
