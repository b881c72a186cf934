"""Choosing classes in the window: from a label table, and by cutting a measurement."""

import pytest
from PySide6.QtWidgets import QApplication

import explorer
from explorer.gui.dialogs import ChoiceDialog, TextDialog
from explorer.gui.importing.preview import ImportPreview
from tests.gui.test_importing import confirm, give, pick_starting

PH = [3 + at / 4 for at in range(24)]
HALVES = ("1: under 5.5",) * 10 + ("2: 5.5 or more",) * 14


@pytest.fixture
def files(tmp_path):
    counts, labels = tmp_path / "counts.csv", tmp_path / "samples.csv"
    rows = (
        f"s{at},{','.join(str((at + 3) * k * k % 97 * 10) for k in range(1, 13))}"
        for at in range(24)
    )
    counts.write_text("\n".join(["id," + ",".join(f"OTU{k}" for k in range(12)), *rows]))
    rows = (f"s{at},{'ab'[at // 12]},p{at // 2},{ph}" for at, ph in enumerate(PH))
    labels.write_text("\n".join(["id,diet,pen,pH", *rows]))
    return counts, labels


def answer(user, start):
    dialog = user.dialog(ChoiceDialog)
    titles = [dialog.choices.item(row).text() for row in range(dialog.choices.count())]
    dialog.choices.setCurrentRow(next(at for at, t in enumerate(titles) if t.startswith(start)))
    user.click(dialog.confirm)


def type_cut(user, text):
    dialog = user.dialog(TextDialog)
    dialog.field.setText(text)
    user.click(dialog.confirm)
    user.settle()


def test_a_table_takes_its_class_and_replicates_from_the_label_table(user, files):
    user.drop(*files)
    preview = user.dialog(ImportPreview)
    give(user, preview, "diet", "class")
    give(user, preview, "pen", "replicate")
    assert not preview.reading.choices["ranges"].isVisible()
    confirm(user, preview)
    data = user.workspace.data
    assert (data.labels, data.groups) == (data.metadata["diet"], data.metadata["pen"])


def test_the_preview_opens_a_measurement_only_once_it_is_cut(user, files):
    user.drop(*files)
    preview = user.dialog(ImportPreview)
    give(user, preview, "pH", "class")
    assert preview.question.isVisible() and not preview.confirm.isEnabled()
    pick_starting(user, preview.answer, "3 ranges")
    assert preview.confirm.isEnabled()
    pick_starting(user, preview.reading.choices["ranges"], "Cut at values")
    type_cut(user, "5,5")
    assert preview.reading.choices["ranges"].currentText() == "pH (cut at 5.5)"
    confirm(user, preview)
    assert user.workspace.data.labels == HALVES


def test_the_class_column_and_added_labels_offer_ranges(user, files):
    user.show(explorer.load(*files, "diet"))
    menu = user.window.data_menu
    user.choose(menu, menu.class_column)
    answer(user, "pH")
    answer(user, "Cut at values")
    type_cut(user, "5.5")
    assert user.workspace.data.labels == HALVES
    user.window.opener.open_labels(files[1], label_column="pH")
    answer(user, "4 ranges")
    user.settle()
    assert user.workspace.data.classes.sizes.tolist() == [6] * 4
    assert QApplication.activeModalWidget() is None and not user.problem
