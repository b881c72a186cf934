"""Exporting a model or a copy, and classifying in the window of a model file."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from explorer import Study, open_model
from explorer.gui.sharing import CopyDialog, ModelDialog
from tests.samples import blobs


def test_an_exported_model_classifies_beside_the_unsaved_study(trained, tmp_path):
    user, path, study = trained, tmp_path / "blobs.model", trained.workspace.study
    user.window.commands.export_model.trigger()
    dialog = user.dialog(ModelDialog)
    for box in (dialog.numbers, dialog.smaller):
        user.click(box)
    assert not dialog.confirm.isEnabled()
    user.settle()
    assert "cross-validated" in dialog.comparison.text()
    user.click(dialog.confirm)
    user.answer_file_dialog(path)
    model = open_model(path)
    assert model.numbered and len(model.data) == len(study.needed_objects()) < len(study.data)

    rows = study.data.dissimilarities.block(np.arange(0, len(study.data), 7))
    np.save(cases := tmp_path / "cases.npy", rows)
    user.drop(path)
    (window,) = user.window.models.windows
    window.classify([cases])
    user.wait_until(lambda: not window.jobs.is_running())
    assert window.browser.cases.classes == study.classify(cases).classes
    window.browser.strictness_chosen.emit(0.2)
    user.wait_until(lambda: not window.jobs.is_running())
    assert window.browser.cases.strictness == 0.2
    window.close()
    assert user.window.isVisible() and user.workspace.study is study
    assert user.window.saver.has_unsaved_work


def test_a_copy_keeps_only_the_ticked_columns(user, tmp_path):
    data = blobs()
    columns = {title: tuple(f"{title}{at % 4}" for at in range(len(data))) for title in "ab"}
    user.show(replace(data, metadata=columns))
    user.workspace.change(lambda study: study.exclude([0]))
    user.window.commands.share.trigger()
    dialog = user.dialog(CopyDialog)
    QTest.keyClick(dialog.columns, Qt.Key.Key_Space)
    user.settle()
    user.click(dialog.confirm)
    user.answer_file_dialog(tmp_path / "copy.study")
    copy = Study.open(tmp_path / "copy.study").data
    assert list(copy.metadata) == ["a"] and copy.names == data.names[1:]
