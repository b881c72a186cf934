"""Kills a process that saves again and again, 50 times, and opens what each left.

The savers are forked, since starting Python takes a hundred times as long as a save.
"""

import itertools
import os
import signal
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

from explorer.study.archive.reading import read_study
from explorer.study.archive.recovery import Recovery, abandoned
from explorer.study.archive.writing import write_study
from explorer.study.document import Document
from tests.samples import blobs
from tests.study.archive.comparing import assert_same


def save_for_ever(save, snapshots, ready):
    start = time.perf_counter()
    save(snapshots[0])
    os.write(ready, str(time.perf_counter() - start).encode())
    for snapshot in itertools.cycle(snapshots[::-1]):
        save(snapshot)


def main(how, root):
    # Their matrices differ, so that an autosave must write one and drop the other.
    snapshots = [Document(blobs(60, scale=n + 1, title=str(n))).snapshot() for n in range(2)]
    rng, whole, caught_writing = np.random.default_rng(0), 0, 0
    for attempt in range(50):
        folder = root / str(attempt)
        folder.mkdir()
        path, (listening, ready) = folder / "work.study", os.pipe()
        if (saver := os.fork()) == 0:
            keep = partial(Recovery(folder).keep, saved_as=None)
            try:
                save = partial(write_study, path=path) if how == "save" else keep
                save_for_ever(save, snapshots, ready)
            finally:
                os._exit(1)
        os.close(ready)
        try:
            time.sleep(rng.uniform(0, 2) * float(os.read(listening, 100)))
            assert abandoned(folder) == [], "its program still runs"
        finally:
            os.kill(saver, signal.SIGKILL)
        assert os.waitpid(saver, 0)[1] == signal.SIGKILL
        os.close(listening)
        left = read_study(path if how == "save" else abandoned(folder)[0].path)
        assert_same(snapshots[int(left.entries[0].state.base.title)], left)
        whole += 1
        caught_writing += any(folder.rglob("*.part"))
    print(whole, caught_writing)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
