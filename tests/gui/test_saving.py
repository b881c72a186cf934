import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

import explorer
from explorer import Study
from explorer.gui.dialogs import ChoiceDialog
from tests.samples import blobs, write_csv


@pytest.fixture
def path(tmp_path):
    Study(explorer.load(*write_csv(blobs(4), tmp_path))).save(tmp_path / "m.study")
    return tmp_path / "m.study"


@pytest.fixture
def editor(user, path):
    """With unsaved work on a saved study."""
    user.drop(path)
    relabel(user, "mine")
    return user


def relabel(user, label):
    user.workspace.change(lambda study: study.relabel(0, label))
    user.settle()


def autosave(user):
    user.window.saver.autosave()
    user.settle()


def save_elsewhere(path):
    other = Study.open(path)
    other.relabel(0, "theirs")
    other.save(path)


def saved_label(path):
    return Study.open(path).data.labels[0]


def answer_as_gnome(user, path, chosen_filter=None):
    """It asks only about the name as typed, and reports an empty filter as it closes."""
    dialog = user.dialog(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    if chosen_filter:
        dialog.selectNameFilter(chosen_filter)
    dialog.filterSelected.emit("")
    dialog.done(QFileDialog.DialogCode.Accepted)
    user.settle()


def test_saving_over_another_windows_work_asks_first(editor, path):
    save_elsewhere(path)
    editor.window.save()
    assert "changed elsewhere" in editor.dialog(QMessageBox).text()
    editor.answer("Cancel")
    assert saved_label(path) == "theirs" and editor.window.saver.has_unsaved_work
    editor.window.save()
    editor.answer("Replace")
    assert saved_label(path) == "mine"
    relabel(editor, "again")
    editor.window.save()
    editor.settle()
    assert saved_label(path) == "again"


def test_both_windows_work_can_be_kept_on_closing(editor, path):
    save_elsewhere(path)
    editor.window.close()
    editor.answer("Save")
    editor.answer("Save under another name…")
    editor.answer_file_dialog(other := path.with_name("other.study"))
    assert (saved_label(path), saved_label(other)) == ("theirs", "mine")
    assert not editor.window.isVisible()


@pytest.mark.parametrize("changed", [False, True])
def test_recovered_work_knows_whether_its_file_has_changed(editor, path, preferences, changed):
    autosave(editor)
    [own] = preferences.recovery_folder.iterdir()
    shutil.copytree(own, own.with_name("autosave-crashed"), ignore=lambda *_: ["lock"])
    editor.show(blobs(2))
    if changed:
        save_elsewhere(path)
    editor.window.saver.offer_recovery(lambda: None)
    editor.answer("Recover")
    editor.window.save()
    editor.settle()
    assert saved_label(path) == ("theirs" if changed else "mine")
    assert isinstance(QApplication.activeModalWidget(), QMessageBox) == changed
    if changed:
        editor.answer("Replace")
    assert list(preferences.recovery_folder.iterdir()) == []


def test_the_question_is_about_the_name_with_its_ending(user, path):
    before = path.read_bytes()
    user.show(blobs(2))
    user.window.save()
    answer_as_gnome(user, path.with_suffix(""))
    assert path.read_bytes() == before and "m.study" in user.dialog(QMessageBox).text()
    user.answer("Save under another name…")
    answer_as_gnome(user, path.with_name("m.2"))
    assert path.read_bytes() == before and len(Study.open(path.with_name("m.2.study")).data) == 6


def test_an_export_asks_about_the_ending_of_the_chosen_format(editor, tmp_path):
    (table := tmp_path / "out.csv").write_text("kept")
    editor.window.commands.export_labels.trigger()
    answer_as_gnome(editor, tmp_path / "out", "CSV table (*.csv)")
    assert table.read_text() == "kept"
    editor.answer("Replace")
    assert "mine" in table.read_text("utf-8")


@pytest.mark.parametrize("name", ["distances.csv", "labels.csv"])
def test_no_export_replaces_what_a_saved_study_came_from(editor, tmp_path, name):
    before = (tmp_path / name).read_bytes()
    editor.window.commands.tables.trigger()
    choice = editor.dialog(ChoiceDialog)
    choice.choices.setCurrentRow(1)
    choice.accept()
    answer_as_gnome(editor, tmp_path / name)
    assert "is an input" in editor.problem and (tmp_path / name).read_bytes() == before


def test_enter_confirms_a_question_where_cancel_stands_first(editor, qapp, request):
    sheet = qapp.styleSheet()
    request.addfinalizer(lambda: qapp.setStyleSheet(sheet))
    qapp.setStyleSheet("QDialogButtonBox { button-layout: 3 }")
    editor.window.commands.tables.trigger()
    QTest.keyClick(editor.dialog(ChoiceDialog).choices, Qt.Key.Key_Return)
    assert isinstance(QApplication.activeModalWidget(), QFileDialog)
    QApplication.activeModalWidget().reject()


def test_no_export_replaces_the_new_cases(trained, tmp_path):
    new = tmp_path / "new.csv"
    row = ",".join(map(str, trained.workspace.data.matrix()[0]))
    new.write_text(content := f",{','.join(trained.workspace.data.names)}\nnew,{row}")
    trained.window.new_cases.classify(new)
    trained.settle()
    trained.window.commands.export_labels.trigger()
    answer_as_gnome(trained, new)
    assert "is an input" in trained.problem and new.read_text() == content


def test_nothing_of_the_recovery_copy_outlives_a_save(editor, preferences):
    autosave(editor)
    assert any(preferences.recovery_folder.rglob("*.npy"))
    editor.window.save()
    editor.settle()
    assert list(preferences.recovery_folder.iterdir()) == []


def test_a_failed_autosave_says_that_work_is_unprotected_until_it_succeeds(user, preferences):
    preferences.recovery_folder.write_text("a file where the folder belongs")
    user.show(blobs(4))
    relabel(user, "mine")
    autosave(user)
    assert "not being protected" in user.problem and "Save the study" in user.problem
    assert "recovery" not in user.problem and "folder" not in user.problem
    relabel(user, "more")
    autosave(user)
    assert user.window.unprotected.isVisible() and not user.problem
    preferences.recovery_folder.unlink()
    autosave(user)
    assert not user.window.unprotected.isVisible()
    assert any(preferences.recovery_folder.rglob("*.study"))
