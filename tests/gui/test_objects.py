from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import explorer
from explorer.charts.sheets.object_list import fields
from explorer.data.objects import Objects
from explorer.gui.dialogs import TextDialog
from explorer.gui.objects.in_full import FullView
from tests.gui.driver import LEFT, PLAIN
from tests.samples import blobs

CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def turn_to_objects(user):
    user.window.tabs.setCurrentWidget(user.window.objects_tab)
    user.settle()
    return user.window.objects_tab


def click(table, row, held=PLAIN):
    table.scrollTo(index := table.model().index(row, 0))
    QTest.mouseClick(table.viewport(), LEFT, held, table.visualRect(index).center())


def sort_by(user, table, title):
    place, header = [each.title for each in table.columns].index(title), table.horizontalHeader()
    table.scrollTo(table.model().index(0, place))
    QTest.mouseClick(
        header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(place) + 20, 8)
    )
    user.settle()
    return [table.text(row, place) for row in range(table.row_count())]


def test_rows_sort_by_value_and_share_their_selection_with_the_map(trained):
    table, workspace = turn_to_objects(trained).table, trained.workspace
    depths = [str(index / 2) for index in range(1, 90)]
    assert sort_by(trained, table, "depth") == [*depths, ""]
    assert sort_by(trained, table, "depth") == [*depths[::-1], ""]
    click(table, 1)
    click(table, 3, SHIFT)
    click(table, 6, CTRL)
    click(table, 2, CTRL)
    assert workspace.selection.objects == (83, 86, 88)
    margins = sort_by(trained, table, "Margin")
    assert margins == [f"{margin:.1%}" for margin in np.sort(workspace.readout.margins)]
    workspace.select(objects=(5, 70))
    assert {table.text(row) for row in np.flatnonzero(table.highlighter.marked)} == {"s005", "s070"}


def test_the_check_set_shows_no_verdict(trained):
    readout = trained.workspace.readout
    data = replace(readout.data, held_out=np.arange(90) == 4)
    texts = {field.title: field.text for field in fields(data, replace(readout, data=data))}
    for title in ("Predicted", "Type", "Margin"):
        assert texts[title](3) and not texts[title](4)
    assert texts["Status"](4) == "check set"


@pytest.mark.parametrize("place", ["inspector", "tab"])
def test_relabel_applies_to_the_highlighted_rows_of_a_lasso(user, place):
    user.show(blobs())
    user.workspace.select(objects=(10, 11, 12, 13, 14))
    table = user.window.inspector.object_card.members
    if place == "tab":
        user.click(turn_to_objects(user).only)
        table = user.window.objects_tab.table
    user.settle()
    click(table, 1)
    click(table, 3, CTRL)
    user.window.data_menu.relabel.trigger()
    dialog = user.dialog(TextDialog)
    QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_A, CTRL)
    QTest.keyClicks(dialog.focusWidget(), "odd")
    dialog.accept()
    user.settle()
    assert [i for i, name in enumerate(user.workspace.data.labels) if name == "odd"] == [11, 13]
    assert table.isVisible() and table.row_count() == 5


def test_search_reaches_texts_and_metadata_and_space_shows_the_whole_text(user):
    texts = [
        f"answer {index} " + "word " * 400 + "Needle" * (index in (7, 40)) for index in range(90)
    ]
    user.show(blobs(objects=Objects("texts", texts)))
    finder = user.window.commands.finder
    for words, expected in (("NORTH", tuple(range(1, 90, 2))), ("needle", (7, 40))):
        finder.setText(words)
        QTest.keyClick(finder, Qt.Key.Key_Return)
        user.settle()
        assert user.workspace.selection.objects == expected
    QTest.keyClick(user.view, Qt.Key.Key_Space)
    full = user.dialog(FullView)
    assert full.large.text.toPlainText() == texts[7]
    QTest.keyClick(full.large.text, Qt.Key.Key_Right)
    assert full.large.text.toPlainText() == texts[40] and not full.next.isEnabled()
    QTest.keyClick(full.large.text, Qt.Key.Key_Space)
    assert not full.isVisible() and user.workspace.selection.objects == (7, 40)


def test_the_gallery_groups_by_class_and_opens_the_original_photograph(user, tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "photos"
    for index in range(6):
        (folder / "ab"[index // 4]).mkdir(parents=True, exist_ok=True)
        pixels = rng.integers(256, size=(20, 600 + index, 3), dtype=np.uint8)
        # Both folders have a file of each name, and only its pixels tell which is meant.
        Image.fromarray(pixels).save(folder / "ab"[index // 4] / f"{index % 4}.png")
    user.show(explorer.load(folder, measure="euclidean"))
    gallery = turn_to_objects(user).gallery
    assert gallery.isVisible() and gallery.groups == [("a  (4)", 4), ("b  (2)", 2)]
    QTest.mouseClick(gallery.viewport(), LEFT, pos=gallery.area(3).center())
    QTest.keyClick(gallery, Qt.Key.Key_Space)
    full = user.dialog(FullView)
    QTest.keyClick(full, Qt.Key.Key_Right)
    user.settle()
    assert user.workspace.selection.objects == (4,) and "small copy" in full.large.note.text()
    user.click(full.large.originals)
    user.answer_file_dialog(folder)
    assert "original file, at 604 × 20" in full.large.note.text()
    full.reject()


def test_a_zoomed_spectrum_is_scaled_to_the_peaks_in_view(user):
    masses, values = np.arange(2000.0, 12000), np.zeros((90, 10000))
    values[:, 1000], values[:, 7001] = 900, 5
    user.show(blobs(objects=Objects("spectra", values, positions=masses)))
    user.workspace.open_in_full([0, 1])
    full = user.dialog(FullView)
    whole = user.workspace.painter.plot(0, None, 1000)
    assert whole.layers[0].paths[0, :, 1].max() == 900 and whole.layers[1].texts == ("3000",)
    chart = full.large.chart
    chart.box.scaleBy(
        (0.2, 1), center=chart.box.mapSceneToView(chart.to_widget(np.array([9001, 0])))
    )
    chart.box.sigRangeChangedManually.emit([True, False])
    full.step(1)
    assert chart.zoom.left < 9001 < chart.zoom.right and 5 < chart.zoom.top < 6
    full.reject()
