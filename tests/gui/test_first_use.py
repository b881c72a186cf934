"""A job whose kernel has yet to be compiled."""

import threading

from numba.core.event import Listener, install_listener
from PySide6.QtCore import QObject

from explorer.core.compiling import COMPILING, compiled
from explorer.gui.jobs import Jobs


class SlowCompiler(Listener):
    def __init__(self):
        self.freed = threading.Event()

    def on_start(self, event):
        pass

    def on_end(self, event):
        self.freed.wait(30)


def test_a_job_says_that_it_compiles_and_can_be_stopped_meanwhile(qtbot):
    # Without a source file it is never cached, so that every run compiles it.
    kernel, results = compiled()(eval("lambda: 1")), []
    jobs = Jobs(owner := QObject())
    with install_listener("numba:run_pass", compiler := SlowCompiler()):
        jobs.start("train", "Training", lambda progress: kernel(), results.append)
        qtbot.waitUntil(lambda: jobs.newest()[0].text == COMPILING, timeout=30_000)
        jobs.cancel()
        compiler.freed.set()
        jobs.close()
    assert not results and not kernel.signatures
    assert kernel() == 1
    owner.deleteLater()
