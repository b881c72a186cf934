"""A job whose kernel has yet to be compiled."""

from numba.core.compiler_lock import global_compiler_lock
from PySide6.QtCore import QObject

from explorer.core.compiling import COMPILING, compiled
from explorer.gui.jobs import Jobs


def test_a_job_says_that_it_compiles_and_can_be_stopped_meanwhile(qtbot):
    kernel, results = compiled()(lambda: 1), []
    jobs = Jobs(owner := QObject())
    # While this thread has the lock, the compiling cannot end.
    with global_compiler_lock:
        jobs.start("train", "Training", lambda progress: kernel(), results.append)
        qtbot.waitUntil(lambda: jobs.newest()[0].text == COMPILING)
        jobs.close()
    assert not results
    assert kernel() == 1
    owner.deleteLater()
