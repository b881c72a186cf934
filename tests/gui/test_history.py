import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from explorer.gui.dialogs import ChoiceDialog
from tests.samples import blobs


def texts(user):
    return [entry.text for entry in user.workspace.study.history.entries]


def take_steps(user, names):
    for name in names:
        user.workspace.change(lambda study, name=name: study.name_prototype(0, name))
    user.window.inspector.lists.setCurrentWidget(user.window.inspector.history.parent())
    user.settle()


@pytest.mark.parametrize("job", ["evaluate", "train"])
def test_a_job_that_ends_while_the_user_looks_back_deletes_no_step(trained, job):
    window = trained.window
    take_steps(trained, "abcdef")
    before = texts(trained)
    window.evaluation.design.folds.setValue(2)
    getattr(window.commands, job).trigger()
    window.inspector.history.row_chosen.emit(2)
    trained.settle()
    assert texts(trained)[:-1] == before and trained.workspace.study.history.place == 2
    assert "in History" in window.banner.message.text()


def test_steps_that_a_new_one_replaced_can_be_brought_back(trained):
    history = trained.window.inspector.history
    take_steps(trained, "abc")
    before = texts(trained)
    assert not history.bring_back.isVisible()
    trained.click_row(history, 1)
    take_steps(trained, "x")
    trained.click(history.bring_back)
    trained.click(trained.dialog(ChoiceDialog).confirm)
    trained.settle()
    assert texts(trained) == before and trained.workspace.readout.names[0] == "c"


def test_escape_cancels_a_job_before_it_clears_the_selection(trained):
    workspace, release = trained.workspace, threading.Event()
    workspace.select(prototype=0)
    workspace.jobs.start("long", "Working", lambda _: release.wait(20), pytest.fail)
    trained.window.activateWindow()
    trained.wait_until(trained.window.isActiveWindow)
    QTest.keyClick(trained.window, Qt.Key.Key_Escape)
    cancelled = not workspace.jobs.is_running("long")
    release.set()
    assert cancelled and workspace.selection.prototype == 0


def test_turning_groups_into_classes_asks_about_the_users_own_labels(user):
    user.show(blobs(labels=None))
    user.train()
    user.workspace.change(lambda study: study.relabel([0], "mine"))
    menu = user.window.prototype_menu
    next(action for action in menu.actions() if "classes" in action.text()).trigger()
    user.answer("Keep my labels")
    assert user.workspace.data.labels[0] == "mine" and all(user.workspace.data.labels)
