"""Colouring, filtering and choosing objects by their columns, in the window."""

from dataclasses import replace

import pytest
from PySide6.QtTest import QTest

from explorer.data.objects import Objects
from explorer.gui.columns import ColumnDialog, ConditionsDialog
from explorer.gui.dialogs import ChoiceDialog
from tests.samples import blobs
from tests.study.test_sample_sheet import isolates


@pytest.fixture
def sheet(user):
    data = blobs()
    visits = tuple(f"0{1 + at % 9}/02/2020" for at in range(len(data)))
    names = tuple(f"lab{at % 2}_{at}" for at in range(len(data)))
    table = Objects("features", data.matrix(), tuple(f"gene{at}" for at in range(len(data))))
    user.show(
        replace(data, names=names, objects=table, metadata={**data.metadata, "visit": visits})
    )
    return user


def test_dates_colour_the_map_once_their_order_is_known(sheet):
    tab = sheet.window.map_tab
    sheet.pick(tab.controls.colour, "visit")
    assert not tab.legend.bar.isVisible()
    sheet.click(sheet.dialog(ChoiceDialog).confirm)
    sheet.settle()
    assert tab.legend.bar.isVisible() and tab.legend.bar.texts[:2] == ["visit", "2020-02-01"]
    assert tab.controls.colour.currentText() == "visit"


def test_a_compared_column_is_found_by_typing(sheet):
    colour = sheet.window.map_tab.controls.colour
    sheet.pick(colour, "Find a column…")
    dialog = sheet.dialog(ColumnDialog)
    QTest.keyClicks(dialog.finder.search, "GENE7")
    sheet.click(dialog.confirm)
    assert colour.currentText() == "gene7" and sheet.workspace.scene.colours.codes[7] == 0


def test_a_filter_says_what_it_shows_and_becomes_a_subset(sheet):
    tab = sheet.window.map_tab
    sheet.click(tab.controls.filter)
    dialog = sheet.dialog(ConditionsDialog)
    QTest.keyClicks(dialog.finder.search, "site")
    sheet.click_row(dialog.values, 0)
    dialog.finder.search.setText("depth")
    QTest.keyClicks(dialog.high, "x")
    assert not dialog.confirm.isEnabled() and "no number" in dialog.summary.text()
    QTest.keyClicks(dialog.high, "\b10,2")
    sheet.click(dialog.confirm)
    assert tab.caption.text().startswith(
        "Showing 10 of 90 objects (site: north; depth: up to 10,2)"
    )
    shown = sheet.workspace.scene.visible
    assert sheet.workspace.data.active.all()
    sheet.click(tab.study_these)
    sheet.settle()
    assert (sheet.workspace.data.active == shown).all() and not tab.unfilter.isVisible()


def test_the_selection_shows_its_metadata_and_becomes_a_subset(sheet):
    menu, table = sheet.window.data_menu, sheet.window.inspector.object_card.metadata
    sheet.workspace.select(objects=(3,))
    shown = {table.text(at): table.text(at, 1) for at in range(table.row_count())}
    assert shown["visit"] == "04/02/2020" and not menu.only_selected.isEnabled()
    sheet.workspace.select(objects=(3, 4, 50))
    sheet.choose(menu, menu.only_selected)
    sheet.settle()
    assert sheet.workspace.data.active.nonzero()[0].tolist() == [3, 4, 50]


def test_a_part_of_the_names_is_chosen_by_its_example(sheet):
    sheet.choose(sheet.window.data_menu, sheet.window.data_menu.name_part)
    dialog = sheet.dialog(ChoiceDialog)
    assert dialog.choices.item(0).text().startswith("lab0_0 → lab0 (2 values)")
    sheet.click(dialog.confirm)
    sheet.answer("Classes")
    sheet.settle()
    assert sheet.workspace.data.classes.names == ("lab0", "lab1")


def test_the_window_asks_before_most_isolates_go(user, tmp_path):
    user.show(isolates(tmp_path, 6))
    user.answer("Exclude them")
    user.settle()
    assert user.workspace.data.active.sum() == 4
