"""Random actions in the window. EXPLORER_SEEDS=100:200 runs those seeds instead of the usual ones.

Jobs run in real threads, so a failing seed may need a few runs to fail again.
"""

import gc
import os
import sys
import threading
import weakref

import pytest

from explorer.core.errors import InputError
from tests.gui.stress.checks import Ledger, check_window
from tests.gui.stress.files import write_bad_files, write_materials
from tests.gui.stress.monkey import Monkey

SEEDS = range(*map(int, os.environ.get("EXPLORER_SEEDS", "0:4").split(":")))
ACTIONS = 250
_OF_THE_OFFSCREEN_PLATFORM = "This plugin does not support"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("materials")
    return write_materials(folder), write_bad_files(folder)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_random_actions_leave_no_error_stale_result_or_thread(
    seed, user, files, tmp_path, monkeypatch, qtlog
):
    errors, threads = [], set(threading.enumerate())
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: errors.append(error))
    user.workspace.jobs.failed.connect(lambda e: isinstance(e, InputError) or errors.append(e))
    (folder := tmp_path / "written").mkdir()
    monkeypatch.chdir(folder)
    monkey = Monkey(user, seed, *files, folder)
    ledger = Ledger(user.workspace)

    matrices = []
    user.workspace.study_opened.connect(
        lambda: matrices.append(weakref.ref(user.workspace.data.dissimilarities))
    )

    def closed_studies_are_freed():
        gc.collect()
        return not any(matrix() for matrix in matrices[:-1])

    def check_quiet():
        if errors:
            raise errors[0]
        assert not [r.message for r in qtlog.records if _OF_THE_OFFSCREEN_PLATFORM not in r.message]

    try:
        for _ in range(ACTIONS):
            monkey.act()
            rests = monkey.go_on()
            check_quiet()
            ledger.check()
            if rests:
                check_window(user.window, monkey.complete)
            gc.collect(1)
        monkey.start_afresh()
        # A cancelled job may take a moment to let go.
        user.wait_until(closed_studies_are_freed, 60)
        monkey.quit_in_mid_job()
        check_quiet()
        user.wait_until(lambda: set(threading.enumerate()) <= threads, 5)
    except Exception as error:
        error.add_note(f"Seed {seed}, after:\n  " + "\n  ".join(monkey.log[-25:]))
        raise
