"""Starting the window, and the settings of the process that keep it responsive."""

import gc
import signal
import sys
import weakref
from collections.abc import Callable, Sized
from pathlib import Path

from PySide6.QtCore import (
    QLoggingCategory,
    QObject,
    QProcess,
    QSettings,
    QStandardPaths,
    Qt,
    QTimer,
)
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication

from explorer.gui.preferences import NAME, TITLE, Preferences, show_as_left
from explorer.gui.window import MainWindow
from explorer.gui.workspace import Workspace

_FIRST_EXAMPLE = "digits"
_COLLECTION_MILLISECONDS, _LETTING_GO_MILLISECONDS = 100, 3000
_MOST_IDLE_ENTRIES = 50_000_000


def keep_responsive(owner: QObject) -> None:
    """Set up the interpreter so that background jobs do not make the window stutter."""
    # The window takes the interpreter lock many times in a frame, and waits this long each time.
    sys.setswitchinterval(0.0002)
    # A collection in a worker could destroy a Qt object off its thread. Young objects are quick to
    # collect; the old ones take a visible moment, so they wait until the user looks elsewhere.
    gc.disable()
    # What was imported lives to the end, and need never be searched.
    gc.freeze()
    timer = QTimer(owner, interval=_COLLECTION_MILLISECONDS)
    timer.timeout.connect(lambda: gc.collect(1))
    timer.start()
    application = QGuiApplication.instance()
    assert isinstance(application, QGuiApplication)
    application.applicationStateChanged.connect(
        lambda state: state == Qt.ApplicationState.ApplicationActive or gc.collect()
    )


def free_closed_studies(workspace: Workspace) -> None:
    """Collect garbage if large matrices of closed studies are still alive a moment later.

    A cancelled job can leave a matrix in a cycle. A full collection freezes the window for a
    fifth of a second, so small ones wait until the user looks elsewhere, or until they add up.
    """
    matrices: list[weakref.ref[Sized]] = []

    def check() -> None:
        closed = (matrix() for matrix in matrices[:-1])
        if sum(len(matrix) ** 2 for matrix in closed if matrix is not None) > _MOST_IDLE_ENTRIES:
            gc.collect()
        matrices[:] = [matrix for matrix in matrices if matrix() is not None]

    def note() -> None:
        assert workspace.data
        matrices.append(weakref.ref(workspace.data.dissimilarities))
        QTimer.singleShot(_LETTING_GO_MILLISECONDS, check)

    workspace.study_opened.connect(note)


def compile_ahead(application: QApplication, preferences: Preferences) -> None:
    """Compile the methods in another process, unless that is done for this installation."""
    here = Path(__file__)
    installation = f"{here} {here.stat().st_mtime_ns}"
    if preferences.text("compiled") == installation:
        return
    process = QProcess(application)
    # Python would import from the folder in which the user started, before the program's own.
    process.setWorkingDirectory(str(here.parents[2]))

    def note(code: int, status: QProcess.ExitStatus) -> None:
        if status == QProcess.ExitStatus.NormalExit:
            preferences.remember("compiled", installation)

    def stop() -> None:
        process.kill()
        process.waitForFinished(1000)

    process.finished.connect(note)
    application.aboutToQuit.connect(stop)
    process.start(sys.executable, ["-m", "explorer.study.rehearsal"])


def users_preferences() -> Preferences:
    """Open the preferences in the folders where this system keeps settings."""
    places, folder = QStandardPaths.StandardLocation, QStandardPaths.writableLocation
    file = Path(folder(places.GenericConfigLocation), NAME, "settings.ini")
    recovery = Path(folder(places.GenericDataLocation), NAME, "recovery")
    return Preferences(QSettings(str(file), QSettings.Format.IniFormat), recovery)


def run(begin: Callable[[MainWindow], None] | None = None, compiles: bool = True) -> int:
    """Show the window until it is closed. `begin` opens what the command line asked for."""
    application = QApplication([sys.argv[0]])
    if not sys.warnoptions:
        # Only now, since Qt's warnings tell why it cannot start.
        QLoggingCategory.setFilterRules("*.warning=false")
    application.setApplicationName(TITLE)
    application.setDesktopFileName(NAME)
    application.setStyle("Fusion")
    keep_responsive(application)
    preferences = users_preferences()
    window = MainWindow(preferences)
    free_closed_studies(window.workspace)
    sys.excepthook = lambda _, error, __: window.models.banner(window.banner).show_error(error)
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    show_as_left(window, preferences)
    if compiles:
        compile_ahead(application, preferences)

    def start() -> None:
        if begin:
            begin(window)
        elif not preferences.text("introduced"):
            window.opener.open_example(_FIRST_EXAMPLE)
        preferences.remember("introduced", "yes")

    window.saver.offer_recovery(start)
    return application.exec()
