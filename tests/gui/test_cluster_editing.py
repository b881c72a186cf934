import pytest

from explorer.gui.dialogs import ChoiceDialog, CountDialog


@pytest.fixture
def shapes(user):
    user.window.opener.open_example("shapes")
    user.settle()
    return user


def test_a_cluster_is_split_and_merged_from_the_menu(shapes):
    menu, table = shapes.window.prototype_menu, shapes.window.inspector.prototypes
    assert menu.title() == "&Cluster" and not (menu.split.isEnabled() or menu.pin.isVisible())
    shapes.click_row(table, 0)
    shapes.choose(menu, menu.split)
    dialog = shapes.dialog(CountDialog)
    dialog.field.setValue(3)
    shapes.click(dialog.confirm)
    shapes.settle()
    listed = [table.copied_columns()[0].text(row) for row in range(table.row_count())]
    assert listed == ["C1a (edited)", "C1b (edited)", "C1c (edited)", "C2", "C3"]
    shapes.choose(menu, menu.merge)
    shapes.click(shapes.dialog(ChoiceDialog).confirm)
    shapes.settle()
    assert table.row_count() == 4 and shapes.workspace.study.history.undoable.startswith("Merge")
