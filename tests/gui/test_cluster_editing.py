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
    rows = [" ".join(each.text(row) for each in table.copied_columns()) for row in range(5)]
    assert [row.split()[0] for row in rows] == ["C1a", "C1b", "C1c", "C2", "C3"]
    assert ["edited" in row for row in rows] == [True, True, True, False, False]
    shapes.choose(menu, menu.merge)
    shapes.click(shapes.dialog(ChoiceDialog).confirm)
    shapes.settle()
    assert table.row_count() == 4 and shapes.workspace.study.history.undoable.startswith("Merge")


def test_selected_objects_are_moved_and_set_aside_and_each_can_be_undone(shapes):
    menu, workspace = shapes.window.prototype_menu, shapes.workspace
    found = workspace.readout.winners
    workspace.select(objects=(0, 1, 2))
    shapes.click_tool(menu.add)
    shapes.settle()
    assert workspace.readout.winners[:3].tolist() == [3, 3, 3]
    shapes.choose(menu, menu.set_aside)
    shapes.settle()
    assert workspace.readout.winners[:3].tolist() == [-1] * 3 and len(workspace.readout.names) == 3
    for _ in range(2):
        shapes.click_tool(shapes.window.commands.undo)
        shapes.settle()
    assert workspace.readout.winners.tolist() == found.tolist()
