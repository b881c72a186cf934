import shutil

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

import explorer
from explorer.data.pretrained import FOR_IMAGES
from explorer.gui.importing.measure import MeasureDialog
from tests.photographs import photographs
from tests.tiny_models import tiny_model


def test_without_the_extra_the_window_says_what_it_would_gain(user, tmp_path):
    user.drop(photographs(tmp_path / "photos"))
    user.settle()
    assert user.workspace.data.recipe.measure == "appearance"
    assert "by what they show" in user.window.banner.message.text()


def test_the_window_asks_before_each_download(user, hub, tmp_path):
    photos = photographs(tmp_path / "photos")
    user.drop(photos)
    assert "none of your data leave this computer" in user.dialog(QMessageBox).text()
    user.answer("Cancel")
    assert user.workspace.data is None
    user.drop(photos)
    user.answer("Compare by colours and edges")
    assert user.workspace.data.recipe.measure == "appearance" and hub == []
    user.click(user.window.data_panel.measure)
    dialog = user.dialog(MeasureDialog)
    user.pick(dialog.editor.measure, "Pretrained embedding")
    user.click(dialog.confirm)
    user.answer("Download")
    assert user.workspace.data.recipe.measure == "embedding"
    user.train()
    new = photographs(tmp_path / "new", 2, seed=1)
    shutil.rmtree(FOR_IMAGES.folder)
    user.window.new_cases.classify(new)
    user.answer("Download")
    assert len(user.workspace.cases.names) == 4
    shutil.rmtree(FOR_IMAGES.folder)
    user.window.opener.add_objects(new)
    user.answer("Download")
    assert len(user.workspace.data) == 16


def test_a_folder_of_the_users_serves_as_the_model(user, extra, tmp_path):
    model = tiny_model(tmp_path / "mine", "vit")
    user.show(explorer.load(photographs(tmp_path / "photos"), download=False))
    user.click(user.window.data_panel.measure)
    dialog = user.dialog(MeasureDialog)
    user.pick(dialog.editor.measure, "Pretrained embedding")
    field = dialog.editor.fields["model"]
    QTest.keyClick(field, Qt.Key.Key_Down)
    user.answer_file_dialog(model)
    user.click(dialog.confirm)
    user.settle()
    assert user.workspace.data.objects.embeddings.model == str(model)
    assert "(model from mine)" in user.window.data_panel.recipe.text()


def test_attach_is_offered_for_a_table(user):
    user.show(explorer.load_example("iris"))
    assert user.window.commands.attach_folder.isEnabled()
