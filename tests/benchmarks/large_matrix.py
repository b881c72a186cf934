"""Time, memory and the wait for Cancel on a large .npy file, and memory on a large text file.

`python -m tests.benchmarks.large_matrix [FOLDER]` needs Linux and 4 GB of disk. With a folder,
the input files are kept there for the next run. Each job runs in a process of its own.
"""

import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import explorer
from explorer.core.geometry import Geometry
from tests.benchmarks.harness import report

N, N_TEXT = 20_000, 10_000


def make_inputs(folder):
    """City-block distances between points of 30 overlapping modes in 10 classes, in no order."""
    from scipy.spatial.distance import cdist

    rng = np.random.default_rng(0)
    centres, modes = 0.9 * rng.normal(size=(30, 12)), rng.integers(30, size=N)
    points = centres[modes] + rng.normal(size=(N, 12))
    (folder / "labels.csv").write_text("class\n" + "".join(f"c{mode % 10}\n" for mode in modes))
    if not (folder / "D.npy").exists():
        with (folder / "D.npy").open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": (N, N)}
            np.lib.format.write_array_header_1_0(file, header)
            for part in np.array_split(points, 100):
                file.write(cdist(part, points, "cityblock").astype("<f4"))
    if not (folder / "D.csv").exists():
        values = np.load(folder / "D.npy", mmap_mode="r")[:N_TEXT, :N_TEXT]
        np.savetxt(folder / "D.csv", values, "%.3f", ",")


@contextmanager
def stage(what, wait_target="0.2 s"):
    """Gives the progress callback. Cancel waits as long as the longest gap between its calls."""
    calls = []

    def progress(step=None):
        calls.append((time.perf_counter(), time.process_time()))

    progress()
    yield progress
    progress()
    gaps = np.diff(calls, axis=0)
    took, waits = ("{:.2f} s ({:.2f} of CPU)".format(*pair) for pair in (gaps.sum(0), gaps.max(0)))
    report(what, f"{took}, Cancel waits {waits}", wait_target)


def report_peak(what, size, target=""):
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    peak = 1024 * int(status["VmHWM"].split()[0])
    report(f"peak resident memory, {what}", f"{peak / 1e9:.2f} GB, {peak / size:.2f}x", target)


def load_compiled_code():
    """The libraries and kernels, so that no stage's wait is that of an import."""
    from explorer.core.checks import is_clean
    from explorer.core.matrix.streamed import Streamed

    ones = np.ones((2, 2), np.float32)
    rows = Streamed(ones, np.arange(2), None, Geometry("given", 1.0))
    return is_clean(ones), ones @ rows, rows @ ones, explorer.RelationalGLVQ(), explorer.Study


def open_map_train(folder):
    from explorer.study.archive.recovery import Recovery

    load_compiled_code()
    with stage(f"open {N:,} objects, with the checksum") as progress:
        data = explorer.load(folder / "D.npy", folder / "labels.csv", progress=progress)
    study = explorer.Study(data)
    with stage("PCoA, with the neighbours' share") as progress:
        study.show_map("pcoa", progress=progress)
    with stage("train a classifier with defaults") as progress:
        study.train(explorer.RelationalGLVQ(), progress)
    report_peak("open, map and train", 4 * N * N, "1.25x the file; 1.15x leaves room for Qt")
    with stage("find typical cases") as progress:
        study.train(explorer.RelationalNeuralGas(), progress)
    recovery = Recovery(folder / "recovery")
    with stage("autosave") as progress:
        recovery.keep(study.snapshot(), None, progress)
    recovery.discard()
    for name, link in (("linked", True), ("whole", False)):
        path = folder / f"{name}.study"
        with stage(f"save, {name}", "") as progress:
            study.save(path, progress, link=link)
        with stage(f"open the study, {name}, {path.stat().st_size / 1e6:,.0f} MB") as progress:
            if link:
                del study, data
            study = explorer.Study.open(path, progress)
        path.unlink()


def repair(folder):
    load_compiled_code()
    with stage("open the same file as similarities") as progress:
        explorer.load(folder / "D.npy", kind="similarity", progress=progress)
    report_peak("one copy to repair", 4 * N * N)


def read_text(folder):
    with stage(f"read {N_TEXT:,} objects from CSV, with imports", "") as progress:
        explorer.load(folder / "D.csv", progress=progress)
    report_peak("against the float32 matrix", 4 * N_TEXT * N_TEXT)


def main():
    with TemporaryDirectory() as temporary:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else temporary)
        for job in (make_inputs, open_map_train, repair, read_text):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                pool.submit(job, folder).result()


if __name__ == "__main__":
    main()
