"""What the window says of prototypes, clusters and colours is true of what it shows."""

from dataclasses import replace

import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

from explorer.gui.dialogs import ChoiceDialog, TextDialog
from tests.samples import blobs


def delete(user):
    user.workspace.select(prototype=1)
    user.window.prototype_menu.delete.trigger()


def merge(user):
    user.workspace.select(prototype=0)
    user.window.prototype_menu.merge.trigger()
    dialog, name = user.dialog(ChoiceDialog), user.workspace.readout.names[1]
    rows = range(dialog.choices.count())
    dialog.choices.setCurrentRow(next(r for r in rows if name in dialog.choices.item(r).text()))
    user.click(dialog.confirm)


def relabel(user):
    user.workspace.select(prototype=1)
    user.window.prototype_menu.relabel.trigger()
    dialog = user.dialog(TextDialog)
    dialog.field.setText("other")
    user.click(dialog.confirm)


@pytest.mark.parametrize(
    ("edit", "answer"),
    [(delete, "Delete anyway"), (merge, "Merge anyway"), (relabel, "Change it anyway")],
)
def test_an_edit_asks_before_a_class_loses_its_only_prototype(user, edit, answer):
    user.show(blobs())
    user.window.model_panel.settings.per_class.setValue(1)
    user.train()
    before, name = user.workspace.state, user.workspace.data.classes.names[1]
    edit(user)
    assert f"only prototype of class {name}" in user.dialog(QMessageBox).text()
    user.answer("Cancel")
    assert user.workspace.state is before
    edit(user)
    user.answer(answer)
    readout = user.workspace.readout
    assert name not in readout.model.classes[readout.model.labels]


@pytest.mark.parametrize("edit", [delete, merge, relabel])
def test_an_edit_that_leaves_the_class_a_prototype_asks_nothing(trained, edit):
    before = trained.workspace.state
    edit(trained)
    assert QApplication.activeModalWidget() is None and trained.workspace.state is not before


def test_colour_names_a_column_only_while_it_colours_the_points(user):
    data = blobs()
    user.show(replace(data, labels=None, metadata={"site": data.labels}))
    colour = user.window.map_tab.controls.colour
    for title, colours in (("site", 3), ("None", 0)):
        assert (colour.currentText() == "None") == (not user.workspace.scene.colours.names)
        user.pick(colour, title)
        assert len(user.workspace.scene.colours.names) == colours
