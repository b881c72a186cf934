"""Resident memory over many rounds in one window: `python -m tests.benchmarks.rounds [ROUNDS]`.

Each round opens another matrix and trains on it; every fifth also finds clusters, evaluates, shows
the heat map and previews a figure. The window stays active, so only young garbage is collected.
"""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.window import pause, run_measuring  # isort: skip

import numpy as np
import psutil
from scipy.spatial.distance import cdist

from tests.benchmarks.harness import report

OBJECTS, WARM_UP = 1000, 10


def write_matrix(path, seed):
    rng = np.random.default_rng(seed)
    classes = np.arange(OBJECTS) % 4
    points = rng.normal(size=(OBJECTS, 6)) + 3 * np.eye(6)[classes]
    np.savez(path, D=cdist(points, points), y=classes)
    return path


def one_round(window, path, thorough):
    panel, evaluation = window.model_panel, window.evaluation

    def finish(start):
        start()
        while window.workspace.jobs.is_running() or window.export_dialog.is_busy:
            pause(10)
        assert not (window.banner.isVisible() and window.banner.property("role") == "problem")

    window.saver.count_as_saved()
    finish(lambda: window.opener.open_as_told(path))
    panel.settings.per_class.setValue(2)
    for task in ["clusters"] * thorough + ["classify"]:
        panel.tasks[task].click()
        finish(panel.train.click)
    assert len(window.workspace.readout.names) == 8
    if thorough:
        evaluation.design.folds.setValue(2)
        window.tabs.setCurrentWidget(evaluation)
        finish(evaluation.accuracy.start)
        finish(lambda: window.tabs.setCurrentWidget(window.matrix_tab))
        window.show_map()
        finish(window.export_figure)
        window.export_dialog.reject()


def measure(window, folder, rounds):
    megabytes = []
    for number in range(WARM_UP + rounds):
        one_round(window, write_matrix(folder / "matrix.npz", number), number % 5 == 0)
        megabytes.append(psutil.Process().memory_info().rss / 1e6)
    tens = np.reshape(megabytes[WARM_UP:], (-1, 10))
    report("resident MB, median of each ten rounds", np.median(tens, axis=1).round().tolist())
    slope = np.polyfit(np.arange(rounds), tens.ravel(), 1)[0]
    report(f"growth in a round, on {OBJECTS:,} objects", f"{slope:.2f} MB", "none")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rounds = int(sys.argv[1]) if sys.argv[1:] else 100
        run_measuring(folder, lambda window: measure(window, Path(folder), rounds))
