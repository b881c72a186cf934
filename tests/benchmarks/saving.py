"""Saving, opening and autosaving the shuffled chromosomes, before and after 1,000 edits.

The peer is `numpy.save` and `numpy.load` of the bare matrix, synced to the same disk.
"""

import os
import tempfile
import threading
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.study.archive.recovery import Recovery
from tests.benchmarks.harness import best_time, report, shuffled_suite_set
from tests.study.archive.sequence import run_sequence
from tests.study.archive.studies import random_edits

EDITS = 1000
# Half of the edits are drags, which make new weights.
BY_HAND = ["move"] * 12 + ["drop", "add", "delete", "split", "merge", "require", "ban", "name"]
BY_HAND += ["pin", "relabel", "exclude", "override"]


def chromosomes():
    D, y, ids = shuffled_suite_set("chromosomes")
    batches = {"batch": tuple("abc"[index % 3] for index in range(len(y)))}
    names, labels = tuple(ids.tolist()), tuple(y.tolist())
    return Dataset("chromosomes", names, DenseMatrix(D), labels, metadata=batches)


def longest_waits(work):
    """The longest that another thread waits for the GIL, and that Cancel waits, in ms."""
    steps, ticks = [time.perf_counter()], [time.perf_counter()]
    worker = threading.Thread(target=work, args=[lambda _: steps.append(time.perf_counter())])
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        ticks.append(time.perf_counter())
    return f"{1000 * np.diff(ticks).max():.0f} ms, {1000 * np.diff(steps).max():.0f} ms"


def measure_files(study, folder, when):
    path, bare = folder / "work.study", folder / "bare.npy"

    def save_bare():
        with bare.open("wb") as stream:
            np.save(stream, study.state.base.matrix())
            os.fsync(stream.fileno())

    for what, work, peer in [
        ("save", lambda *progress: study.save(path, *progress), save_bare),
        ("open", lambda *progress: explorer.Study.open(path, *progress), lambda: np.load(bare)),
    ]:
        ours, theirs = best_time(work, 3), best_time(peer, 3)
        report(f"{when}: {what}", f"{ours:.2f} s, {ours / theirs:.1f}x the bare matrix")
        report(f"{when}: {what}, longest wait for the GIL and for Cancel", longest_waits(work))
    report(f"{when}: file", f"{path.stat().st_size / 1e6:.1f} MB")
    recovery = Recovery(folder / "recovery")

    def keep():
        recovery.keep(study.snapshot(), path)

    def matrices():
        return {file: file.stat().st_mtime_ns for file in recovery.folder.rglob("*.npy")}

    first, written = best_time(keep, 1), matrices()
    later, [autosave] = best_time(keep, 3), recovery.folder.rglob("*.study")
    report(
        f"{when}: first autosave, and later ones",
        f"{first:.2f} s, then {later:.3f} s and {autosave.stat().st_size / 1e6:.1f} MB, "
        f"matrix {'kept' if matrices() == written else 'REWRITTEN'}",
        "matrix kept",
    )
    recovery.discard()
    return path.stat().st_size


def edit_by_hand(study, count):
    rng = np.random.default_rng(0)
    edits, last = random_edits(study, rng), study.history.place + count
    while study.history.place < last:
        with suppress(explorer.InputError):
            edits[rng.choice(BY_HAND)]()
        assert study.scores.training


def main(folder):
    data = chromosomes()
    study = explorer.Study(data)
    study.show_map()
    study.train(explorer.RelationalGLVQ())
    before = measure_files(study, folder, f"{len(study.readout.names)} prototypes")
    edit_by_hand(study, 20)
    tracemalloc.start()
    edit_by_hand(study, EDITS)
    memory = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    added = measure_files(study, folder, f"{EDITS:,} edits") - before
    report(
        f"{EDITS:,} edits add",
        f"{memory / 1e6:.1f} MB of memory, {added / 1e6:.1f} MB of file",
        "under 50 MB",
    )
    done = run_sequence(data, folder / "sequence.study", seed=0, rounds=1)
    report(
        "random edits, undos, saves and reopenings",
        f"{done.total()} edits; scores, undo and predictions exact",
        "exact",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
