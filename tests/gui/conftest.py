import gc
import threading

import pytest
from PySide6.QtCore import QEvent, QSettings, Qt

from explorer.core.errors import InputError
from explorer.gui.preferences import Preferences
from explorer.gui.window import MainWindow
from tests.gui.driver import Driver
from tests.samples import blobs


@pytest.fixture
def preferences(tmp_path):
    settings = QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)
    return Preferences(settings, tmp_path / "recovery")


@pytest.fixture
def user(qtbot, qapp, preferences):
    """A fresh window. The test fails on an unexpected error or a thread that outlives it."""
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    # As in the program, no collection may start in a worker.
    gc.disable()
    window = MainWindow(preferences)
    qtbot.addWidget(window, before_close_func=MainWindow.close_without_saving)
    errors = []
    # A refusal that was kept would hold, by its traceback, the study that it is about.
    window.workspace.jobs.failed.connect(lambda e: isinstance(e, InputError) or errors.append(e))
    window.resize(1366, 740)
    window.show()
    qtbot.waitExposed(window)
    yield Driver(window)
    window.close_without_saving()
    # No event loop runs here to delete it, and every later test would restyle it.
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    # As in the program, the next window is built before it is styled, which is much quicker.
    qapp.setStyleSheet("")
    gc.collect(1)
    gc.enable()
    assert errors == []
    assert not [thread for thread in threading.enumerate() if "explorer-job" in thread.name]


@pytest.fixture
def trained(user):
    """Three overlapping classes with two prototypes each."""
    user.show(blobs(spread=2.5))
    user.window.model_panel.settings.per_class.setValue(2)
    user.train()
    return user
