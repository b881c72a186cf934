import subprocess
import sys
from pathlib import Path

from explorer.study.archive.recovery import abandoned

CRASH = """
import os, sys
from pathlib import Path
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from explorer.gui.preferences import Preferences
from explorer.gui.window import MainWindow
from tests.gui.driver import Driver
from tests.samples import blobs

application, folder = QApplication([]), Path(sys.argv[1])
settings = QSettings(str(folder / "crashed.ini"), QSettings.Format.IniFormat)
user = Driver(MainWindow(Preferences(settings, folder / "recovery")))
user.show(blobs())
user.workspace.change(lambda study: study.relabel(0, "liver"))
user.wait_until(lambda: any(folder.glob("recovery/*/*.study")), 30)
user.settle()
os._exit(9)
"""


def test_work_is_autosaved_unasked_and_offered_after_a_crash(user, preferences, tmp_path):
    root = Path(__file__).parents[2]
    assert subprocess.run([sys.executable, "-c", CRASH, tmp_path], cwd=root).returncode == 9
    user.window.saver.offer_recovery(lambda: None)
    user.answer("Recover")
    assert user.workspace.data.labels[0] == "liver" and user.window.saver.has_unsaved_work
    user.window.close_without_saving()
    assert abandoned(preferences.recovery_folder) == []
