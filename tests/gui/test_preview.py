"""The import preview, and the dialog that changes roles later."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.spatial.distance import pdist, squareform

import explorer
from explorer.data.found import ROLES, Grid
from explorer.data.importing import ImportOptions
from explorer.data.recipes import planning
from explorer.gui.dialogs import ChoiceDialog
from explorer.gui.importing.preview import ImportPreview
from explorer.gui.importing.role_table import RoleTable
from explorer.gui.importing.roles_dialog import RolesDialog
from tests.gui.test_importing import click_column, confirm, give, pick_starting, roles_shown
from tests.gui.test_labels import answer

SHIFT = Qt.KeyboardModifier.ShiftModifier
MEASURED = list("uvwxyz")


@pytest.fixture
def patients():
    values = np.random.default_rng(0).normal(size=(24, 7)).round(3)
    table = pd.DataFrame(values, columns=["followup", *MEASURED])
    table.insert(0, "id", [f"{'ab'[at % 2]}_p{at // 4}_{at}" for at in range(24)])
    table.insert(1, "class", ["ill", "well", "well"] * 8)
    return table.assign(ward=["north"] * 12 + ["south"] * 12)


@pytest.fixture
def taxa():
    counts = np.random.default_rng(1).integers(1, 400, (6, 8))
    counts[:, 0] = 2
    lineages = [f"k__Bacteria;p__P{at // 3};c__C{at}" for at in range(6)]
    table = pd.DataFrame(counts, columns=[f"S{at}" for at in range(8)])
    return table.set_axis(pd.Index(lineages, name="#OTU ID"))


@pytest.fixture
def previewed(user, tmp_path):
    def preview_of(table, name="table.csv", index=False):
        table.to_csv(tmp_path / name, index=index)
        user.drop(tmp_path / name)
        return user.dialog(ImportPreview)

    return preview_of


def type_number(user, field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text + "\r")
    user.settle()


def shown_settings(preview):
    fields = preview.reading.choices | preview.reading.numbers
    return {option for option, field in fields.items() if field.isVisible()}


def test_a_range_of_columns_takes_a_role_by_mouse(user, previewed, patients):
    preview = previewed(patients)
    assert roles_shown(preview) == {"id": "name", "class": "class"} | dict.fromkeys(
        ["followup", *MEASURED, "ward"], "compare"
    )
    click_column(preview, "w")
    click_column(preview, "ward", SHIFT)
    click_column(preview, "x", Qt.KeyboardModifier.ControlModifier)
    assert preview.table.hint.text() == "4 columns selected"
    click_column(preview, "x", Qt.KeyboardModifier.ControlModifier)
    assert not preview.table.buttons["class"].isEnabled()
    user.click(preview.table.buttons["metadata"])
    give(user, preview, "followup", "ignore")
    assert preview.summary.text() == (
        '24 objects, compared on 2 columns by Euclidean; 2 classes from "class"; '
        "5 columns kept as metadata; 1 column ignored."
    )
    confirm(user, preview)
    data = user.workspace.data
    assert (data.compared_columns, list(data.ignored)) == (("u", "v"), ["followup"])
    assert np.allclose(data.matrix(), squareform(pdist(patients[["u", "v"]])), atol=1e-5)
    source = user.workspace.source
    again = explorer.load(source.path, columns=source.options.columns)
    assert again.compared_columns == ("u", "v")


def test_roles_change_by_keyboard_and_enter_in_the_search_does_not_open(user, previewed, patients):
    preview = previewed(patients)
    preview.activateWindow()
    user.wait_until(preview.isActiveWindow)
    preview.table.search.setFocus()
    QTest.keyClicks(preview.table.search, "W\r")
    view = preview.table.view
    assert preview.isVisible() and preview.table.grid.titles[view.currentIndex().column()] == "w"
    view.setFocus()
    QTest.keyClick(view, Qt.Key.Key_Right, SHIFT)
    QTest.keyClick(view, "6")
    user.settle()
    assert [title for title, role in roles_shown(preview).items() if role == "ignore"] == ["w", "x"]


def test_a_former_class_is_neither_compared_nor_guessed_again(user, previewed, patients):
    preview = previewed(patients)
    give(user, preview, "ward", "class")
    assert (roles_shown(preview)["class"], roles_shown(preview)["ward"]) == ("metadata", "class")
    click_column(preview, "w")
    click_column(preview, "ward", SHIFT)
    user.click(preview.table.buttons["ignore"])
    user.settle()
    confirm(user, preview)
    assert user.workspace.data.labels is None and "ward" in user.workspace.data.ignored


def test_a_refused_change_loses_neither_the_roles_nor_the_measure(user, previewed, patients):
    preview = previewed(patients.drop(columns="ward"))
    pick_starting(user, preview.editor.measure, "Manhattan")
    click_column(preview, "followup")
    user.click(preview.table.buttons["ignore"])
    click_column(preview, "z", SHIFT)
    user.click(preview.table.buttons["metadata"])
    user.settle()
    assert "nothing was changed" in preview.problem.text() and "Manhattan" in preview.summary.text()
    assert (roles_shown(preview)["followup"], roles_shown(preview)["u"]) == ("ignore", "compare")
    confirm(user, preview)
    assert user.workspace.data.recipe.measure == "cityblock"


def test_a_measure_that_refuses_the_values_brings_the_preview_back(user, previewed, patients):
    preview = previewed(patients)
    give(user, preview, "ward", "ignore")
    pick_starting(user, preview.editor.measure, "Bray")
    user.click(preview.confirm)
    user.settle()
    preview = user.dialog(ImportPreview)
    assert "negative" in preview.problem.text() and roles_shown(preview)["ward"] == "ignore"
    preview.reject()


def test_parts_of_the_names_become_classes_and_replicates(user, previewed, patients):
    preview = previewed(patients)
    choices = preview.reading.choices
    pick_starting(user, choices["label_column"], "a_p0_0 → a (")
    pick_starting(user, choices["group_column"], "a_p0_0 → p0 (")
    assert preview.table.grid.cell(1, preview.table.grid.roles.index("class")) == "b"
    pick_starting(user, choices["label_column"], "No")
    assert "classes" not in preview.summary.text()
    pick_starting(user, choices["label_column"], "a_p0_0 → a (")
    confirm(user, preview)
    data = user.workspace.data
    assert data.labels == ("a", "b") * 12 and data.groups[3:5] == ("p0", "p1")
    assert "class" not in data.compared_columns


def test_a_repeated_id_and_a_stray_word_are_asked_about(user, tmp_path, patients):
    table = patients.astype({"u": object})
    table.loc[1, "id"], table.loc[5, "u"] = table.id[0], "broken"
    table.to_csv(tmp_path / "slips.csv", index=False)
    user.drop(tmp_path / "slips.csv")
    answer(user, "Rows that share one")
    user.settle()
    answer(user, "Keep that column")
    user.settle()
    preview = user.dialog(ImportPreview)
    assert (roles_shown(preview)["id"], roles_shown(preview)["u"]) == ("replicate", "metadata")
    give(user, preview, "u", "compare")
    user.dialog(ChoiceDialog).reject()
    confirm(user, preview)
    assert user.workspace.data.groups[0] == user.workspace.data.groups[1]


def test_counts_take_a_rank_a_least_depth_and_log_ratios(user, previewed, taxa):
    preview = previewed(taxa, index=True)
    assert shown_settings(preview) == {"header", "content", "transpose", "rank", "least_depth"}
    user.click(preview.editor.steps["clr"])
    pick_starting(user, preview.reading.choices["rank"], "Phylum")
    type_number(user, preview.reading.numbers["least_depth"], "many")
    user.click(preview.confirm)
    assert preview.isVisible() and "many" in preview.problem.text()
    type_number(user, preview.reading.numbers["least_depth"], "100")
    assert preview.summary.text().startswith("7 samples, compared on 2 taxa by Euclidean after the")
    confirm(user, preview)
    logs = np.log(taxa.to_numpy().reshape(2, 3, 8).sum(axis=1).T[1:])
    aitchison = squareform(pdist(logs - logs.mean(axis=1, keepdims=True)))
    assert np.allclose(user.workspace.data.matrix(), aitchison, atol=1e-5)


def test_swapping_forgets_the_roles_of_columns_that_are_gone(user, previewed, taxa):
    preview = previewed(taxa, index=True)
    give(user, preview, taxa.index[0], "metadata")
    pick_starting(user, preview.reading.choices["transpose"], "The file’s rows")
    assert preview.summary.text().startswith("6 ") and not preview.problem.isVisible()
    preview.reject()


def test_a_first_row_of_numbers_is_asked_about_and_can_be_changed(user, tmp_path, patients):
    patients[MEASURED[:4]].to_csv(tmp_path / "bands.csv", index=False, header=[417, 23, 980, 55])
    user.drop(tmp_path / "bands.csv")
    answer(user, "They are values")
    user.settle()
    preview = user.dialog(ImportPreview)
    give(user, preview, "column 2", "ignore")
    pick_starting(user, preview.reading.choices["header"], "Holds titles")
    confirm(user, preview)
    data = user.workspace.data
    assert (len(data), data.compared_columns) == (24, ("417", "23", "980", "55"))


def test_another_sheet_of_a_workbook_is_read(user, tmp_path, patients):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        patients.to_excel(book, sheet_name="all", index=False)
        patients[:6].to_excel(book, sheet_name="pilot", index=False)
    user.window.opener.open_file(tmp_path / "book.xlsx", ImportOptions(sheet="lost"))
    user.settle()
    answer(user, "all")
    user.settle()
    preview = user.dialog(ImportPreview)
    give(user, preview, "u", "ignore")
    user.pick(preview.reading.choices["sheet"], "pilot")
    confirm(user, preview)
    assert user.workspace.data.names == tuple(patients.id[:6])


def test_a_matrix_that_opened_at_once_is_read_again_as_similarities(user, tmp_path):
    (tmp_path / "rated.csv").write_text(",a,b,c\na,0,2,6\nb,2,0,3\nc,6,3,0")
    user.drop(tmp_path / "rated.csv")
    assert QApplication.activeModalWidget() is None
    user.click(user.window.data_panel.reread)
    user.settle()
    preview = user.dialog(ImportPreview)
    reading = preview.reading
    assert reading.pairs.text() == "Closest: a and b (2)\nFarthest: a and c (6)"
    assert shown_settings(preview) == {"content", "kind"}
    pick_starting(user, reading.choices["kind"], "Similarities")
    assert reading.pairs.text() == "Closest: a and c (6)\nFarthest: a and b (2)"
    type_number(user, reading.numbers["top"], "5")
    assert "above the top" in preview.problem.text() and reading.numbers["top"].text() == "6"
    type_number(user, reading.numbers["top"], "9")
    confirm(user, preview)
    assert user.workspace.data.matrix()[0].tolist() == [0, 7, 3]


def test_the_triangle_is_asked_for_and_can_be_changed(user, tmp_path):
    (tmp_path / "fst.csv").write_text(",a,b,c\na,0,.01,.03\nb,2,0,.02\nc,6,3,0")
    user.drop(tmp_path / "fst.csv")
    preview = user.dialog(ImportPreview)
    assert not preview.confirm.isEnabled() and "triangle" in preview.question.text()
    pick_starting(user, preview.answer, "Above")
    pick_starting(user, preview.reading.choices["triangle"], "Below")
    confirm(user, preview)
    assert user.workspace.data.matrix()[0].tolist() == [0, 2, 6]


def test_roles_change_in_a_reopened_study_as_one_undo_step(user, tmp_path, patients):
    patients.to_csv(tmp_path / "table.csv", index=False)
    explorer.Study(explorer.load(tmp_path / "table.csv")).save(tmp_path / "saved.study")
    user.drop(tmp_path / "saved.study")
    before = user.workspace.data
    assert not user.window.commands.reread.isEnabled()
    user.click(user.window.data_panel.roles)
    dialog = user.dialog(RolesDialog)
    assert not dialog.confirm.isEnabled() and not dialog.table.buttons["name"].isVisible()
    give(user, dialog, "ward", "replicate")
    give(user, dialog, "followup", "class")
    answer(user, "2 ranges")
    user.settle()
    give(user, dialog, "class", "ignore")
    assert roles_shown(dialog)["followup"] == "class" and "training again" in dialog.note.text()
    confirm(user, dialog)
    data = user.workspace.data
    assert data.groups == tuple(patients.ward) and data.classes.sizes.tolist() == [12, 12]
    assert np.allclose(data.matrix(), squareform(pdist(patients[MEASURED])), atol=1e-5)
    user.click_tool(user.window.commands.undo)
    user.settle()
    assert user.workspace.data is before


def test_roles_start_from_the_class_column_in_use(user, tmp_path, patients):
    patients.to_csv(tmp_path / "table.csv", index=False)
    user.show(explorer.load(tmp_path / "table.csv", columns="ward=metadata"))
    user.workspace.change(lambda study: study.use_class_column("ward"))
    for title, role, classes in (("u", "ignore", "ward"), ("class", "class", "class")):
        user.window.commands.roles.trigger()
        dialog = user.dialog(RolesDialog)
        assert roles_shown(dialog)["ward"] == "class"
        give(user, dialog, title, role)
        confirm(user, dialog)
        assert user.workspace.data.labels == tuple(patients[classes])


def test_only_the_cells_in_view_are_read(qtbot):
    asked = set()

    def cell(row, column):
        asked.add((row, column))
        return "1"

    table = RoleTable()
    qtbot.addWidget(table)
    titles = [f"g{at}" for at in range(20_000)]
    table.show_grids({"large": Grid(titles, 100_000, cell, ["compare"] * len(titles))}, ROLES)
    table.show()
    table.view.selectAll()
    table.grab()
    assert table.hint.text() == "20,000 columns selected" and 0 < len(asked) < 1000


def test_a_slow_measure_waits_for_the_user_and_offers_a_quicker_one(user, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "core_count", lambda: 1)
    monkeypatch.setattr(planning, "_SLOW", 1e-3)
    rows = np.random.default_rng(0).normal(size=(12, 400)).round(2)
    lines = [",".join(map(str, row)) + f":{'ab'[at % 2]}" for at, row in enumerate(rows)]
    (tmp_path / "long.ts").write_text(
        "@problemName long\n@classLabel true a b\n@data\n" + "\n".join(lines)
    )
    user.drop(tmp_path / "long.ts")
    preview = user.dialog(ImportPreview)
    user.settle()
    assert "window 40" in preview.slow.text.text() and preview.slow.isVisible()
    user.click(preview.slow.take)
    confirm(user, preview)
    assert user.workspace.data.recipe.settings == {"window": 40}
