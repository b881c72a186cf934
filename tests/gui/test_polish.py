import configparser
import plistlib
import shlex
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QDialog,
    QGraphicsView,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QRadioButton,
    QScrollBar,
    QWidget,
)

from explorer import load_example
from explorer.gui import launcher
from explorer.gui.table import Table
from explorer.gui.window import MainWindow

SETTINGS = (QComboBox, QAbstractSpinBox, QAbstractSlider, QCheckBox, QRadioButton, QLineEdit)


def controls(window, kinds):
    """Without the parts of which Qt makes its own controls."""

    def is_part(widget):
        owner = widget.parent()
        return owner is not None and (
            isinstance(owner, (QComboBox, QAbstractSpinBox, QLineEdit, QAbstractItemView))
            or is_part(owner)
        )

    found = [widget for widget in window.findChildren(QWidget) if isinstance(widget, kinds)]
    return [
        w
        for w in found
        if not is_part(w)
        and not isinstance(w, QScrollBar | QHeaderView)
        and not w.objectName()
        and w.window() in (window, window.export_dialog)
    ]


def test_every_setting_has_a_tooltip_and_every_control_a_name(trained):
    window = trained.window
    named = (*SETTINGS, QAbstractButton, QAbstractItemView, QGraphicsView)
    nameless = [
        w
        for w in controls(window, named)
        if not (w.accessibleName() or isinstance(w, QAbstractButton))
    ]
    unexplained = [w for w in controls(window, SETTINGS) if not w.toolTip()]
    assert [
        (type(w).__name__, w.toolTip(), w.accessibleName()) for w in nameless + unexplained
    ] == []


def test_no_shortcut_or_mnemonic_is_used_twice_and_the_list_has_them_all(trained):
    window = trained.window
    keys = Counter(key.toString() for a in window.findChildren(QAction) for key in a.shortcuts())
    assert [key for key, count in keys.items() if key and count > 1] == []
    for menu in window.findChildren(QMenu):
        letters = [
            a.text().partition("&")[2][:1].lower() for a in menu.actions() if "&" in a.text()
        ]
        assert [key for key, count in Counter(letters).items() if count > 1] == [], menu.title()
    window.help_menu.keys.trigger()
    dialog = trained.dialog(QDialog)
    table = dialog.findChild(Table)
    rows = {table.text(row): table.text(row, 1) for row in range(table.row_count())}
    assert (rows["Train"], rows["Undo"], rows["Evaluation"]) == ("Ctrl+T", "Ctrl+Z", "Alt+6")
    dialog.reject()


def test_the_about_box_names_the_papers(user):
    user.window.help_menu.about.trigger()
    dialog = user.dialog(QDialog)
    text = " ".join(label.text() for label in dialog.findChildren(QLabel))
    assert "Mokbel" in text and "Pannu" in text and "Version 0." in text
    dialog.reject()


def test_the_map_the_legend_and_the_confusion_matrix_answer_to_keys(trained):
    view, workspace = trained.view, trained.workspace
    before = view.data_viewport().bounds
    QTest.keyClicks(view, "+")
    QTest.keyClick(view, Qt.Key.Key_Right)
    assert view.zoom.left > before.left and view.zoom.top < before.top
    workspace.select(prototype=0)
    start = workspace.study.prototype_positions[0]
    QTest.keyClick(view, Qt.Key.Key_Up, Qt.KeyboardModifier.ShiftModifier)
    across, up = workspace.study.prototype_positions[0] - start
    assert up > 10 * abs(across)
    legend = trained.window.map_tab.legend.table
    legend.setCurrentIndex(legend.model().index(legend.row_count() - 1, 0))
    QTest.keyClick(legend, Qt.Key.Key_Space)
    assert workspace.style.hidden == {("class", "tongue")}
    workspace.change(lambda study: study.evaluate(folds=2, repeats=1, baselines=False))
    trained.window.turn_to(5)
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Right):
        QTest.keyClick(trained.window.evaluation.accuracy.confusion, key)
    assert set(np.take(workspace.data.labels, workspace.selection.objects)) == {"palm"}


def test_the_layout_is_remembered_until_it_is_reset(trained, preferences, qtbot):
    window = trained.window
    window.resize(1700, 900)
    trained.settle()
    usual = window.panes.sizes()[0]
    window.panes.moveSplitter(usual + 30, 1)
    window.arrangement.remember()
    again = MainWindow(preferences)
    qtbot.addWidget(again, before_close_func=MainWindow.close_without_saving)
    again.resize(window.size())
    again.show()
    second = type(trained)(again)
    second.show(trained.workspace.data)
    assert again.panes.sizes()[0] == usual + 30
    again.commands.reset_layout.trigger()
    again.showNormal()
    again.resize(window.size())
    second.settle()
    assert again.panes.sizes()[0] == usual
    again.close_without_saving()


def test_nothing_asks_for_more_than_a_small_screen(user):
    user.show(load_example("spectra"))
    user.train()
    user.workspace.select(prototype=0)
    for tab in range(user.window.tabs.count()):
        user.window.turn_to(tab)
        user.settle()
        least = user.window.minimumSizeHint()
        assert least.width() <= 1270 and least.height() <= 650


@pytest.mark.skipif(sys.platform != "linux", reason="follows the XDG folders")
def test_the_launchers_start_this_very_program(user, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    user.window.help_menu.to_menu.trigger()
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(tmp_path / "applications" / "prototype-explorer.desktop")
    command = shlex.split(entry["Desktop Entry"]["Exec"])[:-1]
    assert "Open the window" in subprocess.check_output([*command, "-h"], cwd=tmp_path, text=True)
    contents = launcher.WRITERS["darwin"](tmp_path) / "Contents"
    program = plistlib.loads((contents / "Info.plist").read_bytes())["CFBundleExecutable"]
    assert sys.executable in (contents / "MacOS" / program).read_text()
    assert launcher.WRITERS["win32"](tmp_path).resolve().name == "prototype-explorer-window"
