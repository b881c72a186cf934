from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QColorDialog, QFileDialog

from explorer import Study
from explorer.charts.catalogue import showing_of
from explorer.charts.sheets.catalogue import sheet_titles
from explorer.gui.dialogs import ChoiceDialog
from explorer.gui.figure_dialog import ExportDialog
from explorer.gui.map.controls import ClassStylesDialog
from tests.samples import blobs, write_csv


def exporting(user):
    user.click_tool(user.window.commands.export)
    return drawn(user, user.dialog(ExportDialog))


def drawn(user, dialog):
    user.wait_until(lambda: not dialog.is_busy)
    return dialog


def saved(user, dialog, path):
    user.click(dialog.save)
    user.answer_file_dialog(path)
    return path


def test_the_file_has_the_size_and_background_that_were_set(trained, tmp_path):
    trained.window.use_appearance("dark")
    dialog = exporting(trained)
    settings = dialog.settings
    trained.pick(settings.preset, "One column")
    trained.pick(settings.unit, "inches")
    assert (settings.wide.value(), settings.preset.value) == (3.35, "one-column")
    settings.wide.setValue(4)
    settings.high.setValue(3)
    settings.dpi.setValue(100)
    preview = drawn(trained, dialog).preview.image
    assert preview.height() / preview.width() == pytest.approx(0.75, abs=0.01)
    picture = Image.open(saved(trained, dialog, tmp_path / "a.tiff")).convert("RGBA")
    assert (picture.size, picture.getpixel((0, 0))) == ((400, 300), (255, 255, 255, 255))
    trained.pick(exporting(trained).settings.background, "Transparent")
    assert Image.open(saved(trained, dialog, tmp_path / "a.png")).getpixel((0, 0))[3] == 0


def test_hidden_classes_are_left_out_unless_everything_is_asked_for(trained, tmp_path):
    trained.workspace.restyle(hidden=frozenset({("class", "palm")}))
    dialog = exporting(trained)
    QTest.keyClicks(dialog.settings.title, "Swabs <b>$1$")
    text = saved(trained, dialog, tmp_path / "a.svg").read_text("utf-8")
    assert "Swabs &lt;b&gt;$1$" in text and "palm" not in text
    trained.pick(exporting(trained).extent, "Everything")
    assert "palm" in saved(trained, dialog, tmp_path / "b.svg").read_text("utf-8")


def test_it_starts_from_the_chart_in_view_and_previews_and_copies_every_other(trained):
    trained.window.tabs.setCurrentWidget(trained.window.matrix_tab)
    trained.settle()
    dialog = exporting(trained)
    assert dialog.figure.value == "heat-map"
    previews = set()
    for title in [dialog.figure.itemText(at) for at in range(dialog.figure.count())]:
        trained.pick(dialog.figure, title)
        previews.add(bytes(drawn(trained, dialog).preview.image.constBits()))
    assert len(previews) == dialog.figure.count() >= 4
    trained.click(dialog.copy)
    trained.settle()
    assert QGuiApplication.clipboard().image().width() == round(180 / 25.4 * 300)
    dialog.reject()


def test_the_shortcut_works_while_a_field_has_the_focus(trained):
    trained.window.activateWindow()
    trained.window.commands.finder.setFocus()
    trained.wait_until(trained.window.commands.finder.hasFocus)
    QTest.keyClick(
        trained.window.commands.finder, Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier
    )
    trained.dialog(ExportDialog).reject()


def test_a_chosen_colour_is_in_every_chart_and_in_the_saved_study(trained, tmp_path):
    trained.window.map_tab.controls.class_styles.trigger()
    dialog = trained.dialog(ClassStylesDialog)
    trained.click(dialog.colours["palm"])
    picker = trained.dialog(QColorDialog)
    picker.setCurrentColor(QColor("#123456"))
    picker.accept()
    trained.pick(dialog.markers["palm"], "Star")
    trained.click(dialog.confirm)
    trained.settle()
    scene = trained.workspace.scene
    assert scene.prototype_styles(scene.readout.model)[2] == ("#123456", "star")
    assert "#123456" in saved(trained, exporting(trained), tmp_path / "a.svg").read_text("utf-8")
    trained.workspace.study.save(tmp_path / "a.study")
    assert Study.open(tmp_path / "a.study").data.class_styles["palm"].colour == "#123456"
    assert trained.workspace.state.outdating(trained.workspace.trained) == []


def test_all_tables_go_into_one_workbook(trained, tmp_path):
    trained.window.commands.tables.trigger()
    trained.click(trained.dialog(ChoiceDialog).confirm)
    trained.answer_file_dialog(tmp_path / "all")
    names = openpyxl.load_workbook(tmp_path / "all.xlsx").sheetnames
    assert names == list(sheet_titles(showing_of(trained.workspace.study)).values())
    assert {"Objects", "Prototypes", "Exemplars", "Weights", "Scores"} <= set(names)


def test_any_table_is_copied_with_names_as_text(user):
    data = blobs()
    user.show(replace(data, labels=tuple("=1+1" if n == "gut" else n for n in data.labels)))
    user.window.model_panel.settings.per_class.setValue(1)
    user.train()
    table = user.window.inspector.prototypes
    QTest.keyClick(table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    lines = QGuiApplication.clipboard().text().splitlines()
    assert lines[:2] == ["Name\tObjects\tPurity", "'=1+1\t30\t100%"] and len(lines) == 4


def test_the_copied_python_makes_the_same_model_and_the_report_is_written(user, tmp_path):
    user.drop(*write_csv(blobs(spread=2.5), tmp_path))
    user.workspace.change(lambda study: study.exclude([3, 4]))
    user.train()
    user.window.commands.python.trigger()
    made = {}
    exec(QGuiApplication.clipboard().text(), made)
    assert np.array_equal(
        made["study"].model.coefficients_, user.workspace.study.model.coefficients_
    )
    user.click_tool(user.window.commands.report)
    user.answer_file_dialog(tmp_path / "report")
    assert "excluded" in (tmp_path / "report.html").read_text("utf-8")


def test_no_export_writes_over_the_data(user, tmp_path):
    matrix, labels = write_csv(blobs(), tmp_path)
    before = labels.read_bytes()
    user.drop(matrix, labels)
    user.window.commands.export_labels.trigger()
    user.dialog(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    user.answer_file_dialog(labels)
    assert "holds your data" in user.problem and labels.read_bytes() == before


def test_panels_are_added_and_taken_away(trained, tmp_path):
    dialog = exporting(trained)
    second, third = dialog.panels[:2]
    assert not third.isVisible() and not dialog.settings.per_row.isVisible()
    trained.pick(second, "Heat map")
    trained.pick(third, "Dendrogram")
    QTest.keyClick(second, Qt.Key.Key_Home)
    text = saved(trained, drawn(trained, dialog), tmp_path / "a.svg").read_text("utf-8")
    assert "(A) Map" in text and "(B) Dendrogram" in text and "Heat map" not in text
