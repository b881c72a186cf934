"""The window follows the habits of Windows and macOS, acted out on any system."""

import sys

from PySide6.QtCore import QStandardPaths
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from explorer.gui.application import users_preferences
from explorer.gui.widgets import tip
from explorer.gui.window import MainWindow


def test_tooltips_on_a_mac_name_the_command_key(user, qtbot, preferences, monkeypatch):
    with monkeypatch.context() as mac:
        mac.setattr(sys, "platform", "darwin")
        window = MainWindow(preferences)
        assert "Ctrl 3" in tip("Ctrl 3")
    qtbot.addWidget(window, before_close_func=MainWindow.close_without_saving)
    tips = [part.toolTip() for kind in (QWidget, QAction) for part in window.findChildren(kind)]
    assert [text for text in tips if "Ctrl" in text] == []
    assert "(Cmd+T)" in window.model_panel.train.toolTip()


def test_settings_and_recovery_lie_where_the_system_says(qapp, tmp_path, monkeypatch):
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda place: tmp_path / place.name)
    users_preferences().remember("appearance", "dark")
    assert (tmp_path / "GenericConfigLocation" / "prototype-explorer" / "settings.ini").exists()
    again = users_preferences()
    assert again.text("appearance") == "dark"
    assert again.recovery_folder.is_relative_to(tmp_path / "GenericDataLocation")
