"""Every feature by every way in: `python -m tests.benchmarks.sweep [WAY ...] [OBJECTS ...]`.

Each way and size has a fresh process, so first imports count. The window may be offscreen.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np

import explorer
from explorer.cli.window import share_cores

LIMIT = 60
SIZES, NEW_CASES, TAXA, HABITATS = (100, 5_000, 50_000), 100, 120, 5
FEATURES = (
    *("open", "map", "train", "evaluate", "PERMANOVA", "classify", "edit and undo"),
    *("types", "objects", "tree", "teach", "model file"),
    *("figure", "report", "save", "reopen", "cluster", "deciding cases", "edit those"),
)


def write_counts(path, count, seed):
    """Sparse, overdispersed counts of uneven depth, from habitats of uneven size."""
    fixed, random = np.random.default_rng(0), np.random.default_rng(seed)
    profiles = fixed.normal(0, 1.5, TAXA) + fixed.normal(0, 0.7, (HABITATS, TAXA))
    shares = 1 / np.arange(2, HABITATS + 2)
    habitats = random.choice(HABITATS, count, p=shares / shares.sum())
    rates = random.gamma(0.7, np.exp(profiles[habitats]))
    depths = random.lognormal(7, 0.6, (count, 1))
    counts = random.poisson(depths * rates / rates.sum(axis=1, keepdims=True))
    lines = [",".join(["sample", "class", *(f"taxon_{at}" for at in range(TAXA))])]
    for at, (habitat, row) in enumerate(zip(habitats, counts.tolist(), strict=True)):
        lines.append(",".join([f"S{seed}-{at}", f"habitat {habitat + 1}", *map(str, row)]))
    path.write_text("\n".join(lines))


def timed(work):
    """Seconds on the clock, and in brackets those of the CPU."""
    start, used = time.perf_counter(), sum(os.times()[:4])
    try:
        work()
    except (TimeoutError, subprocess.TimeoutExpired):
        return f"over {LIMIT}"
    return f"{time.perf_counter() - start:.2f} ({sum(os.times()[:4]) - used:.2f})"


def in_python(folder):
    study = None

    def progress(_):
        if time.monotonic() > deadline:
            raise TimeoutError

    def load():
        nonlocal study
        study = explorer.Study(explorer.load(folder / "counts.csv", progress=progress))

    def edit():
        study.split_prototype(0)
        edited = study.scores
        study.undo()
        return edited, study.scores

    def figure(key="map"):
        from explorer.charts.catalogue import plot_of, showing_of
        from explorer.export.figures import save_figure

        save_figure(plot_of(key, showing_of(study), progress), folder / f"{key}.pdf")

    def teach():
        study.prepare_teaching(progress)
        study.relabel(0, "habitat 6")
        study.label_suggestions()
        study.undo()

    def model_file():
        study.export_model(folder / "python.model", progress)
        explorer.open_model(folder / "python.model").classify(folder / "new.csv")

    def report():
        from explorer.export.report.page import save_report

        save_report(study, folder / "report.html", progress)

    steps = (
        load,
        lambda: study.show_map(progress=progress),
        lambda: study.train(explorer.RelationalGLVQ(), progress),
        lambda: study.evaluate(progress=progress),
        lambda: study.test_groups(progress=progress),
        lambda: study.classify(folder / "new.csv", progress),
        edit,
        lambda: study.types(),
        None,
        lambda: figure("dendrogram"),
        *(teach, model_file, figure, report),
        lambda: study.save(folder / "python.study", progress),
        lambda: explorer.Study.open(folder / "python.study", progress).readout,
        lambda: study.train(explorer.SupportVectorClustering(), progress),
        lambda: study.train(explorer.RelationalGLVQ(n_exemplars=3), progress),
        edit,
    )
    cells = {}
    for feature, step in zip(FEATURES, steps, strict=True):
        deadline = time.monotonic() + LIMIT
        cells[feature] = timed(step) if step else ""
    return cells


def by_command(folder):
    """`train` also opens, maps and saves. No command edits or teaches."""
    commands = {
        "open": "info counts.csv",
        "train": "train counts.csv -o a.study",
        "evaluate": "evaluate a.study",
        "PERMANOVA": "evaluate a.study --permanova",
        "classify": "classify a.study new.csv -o classes.csv",
        "types": "export a.study --table types -o types.csv",
        "objects": "export a.study --table objects -o objects.csv",
        "tree": "export a.study --figure dendrogram -o tree.pdf",
        "model file": "share a.study -o a.model",
        "figure": "export a.study -o a.pdf",
        "report": "report a.study -o a.html",
        "reopen": "classify a.study --needs",
        "cluster": "cluster a.study",
    }

    def run(words):
        command = [sys.executable, "-m", "explorer", *words.split()]
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=LIMIT, check=False)
        assert done.returncode == 0, done.stderr

    return {feature: timed(lambda w=words: run(w)) for feature, words in commands.items()}


def window_steps(user, folder):
    from PySide6.QtWidgets import QApplication

    window, workspace = user.window, user.workspace

    def load():
        window.opener.open_file(folder / "counts.csv")
        user.wait_until(lambda: workspace.data or QApplication.activeModalWidget())
        if preview := QApplication.activeModalWidget():
            preview.accept()
            user.wait_until(lambda: workspace.data)

    def test_groups():
        window.evaluation.turn_to(window.evaluation.groups)
        window.evaluation.groups.start()

    def edit():
        window.show_map()
        user.settle()
        workspace.select(prototype=0)
        window.prototype_menu.split.trigger()
        user.settle()
        window.commands.undo.trigger()

    def teach():
        window.teach()
        user.settle()
        workspace.change(lambda study: study.relabel(0, "habitat 6"))
        user.settle()
        window.commands.undo.trigger()

    def model_file():
        window.show_map()
        window.commands.export_model.trigger()
        user.settle()
        QApplication.activeModalWidget().confirm.click()
        user.answer_file_dialog(folder / "window.model")

    def deciding_cases():
        window.model_panel.tasks["classify"].click()
        window.model_panel.settings.fields["n_exemplars"].setValue(3)
        window.model_panel.train.click()

    def figure():
        window.export_figure()
        user.wait_until(lambda: not window.export_dialog.is_busy)
        window.export_dialog.save.click()
        user.answer_file_dialog(folder / "window.pdf")

    def cluster():
        window.model_panel.tasks["clusters"].click()
        window.model_panel.train.click()

    return (
        load,
        lambda: None,  # The map follows by itself.
        *(window.model_panel.train.click, window.evaluate, test_groups),
        lambda: window.new_cases.classify(folder / "new.csv"),
        edit,
        *(
            partial(window.tabs.setCurrentWidget, tab)
            for tab in (window.types_tab, window.objects_tab, window.tree_tab)
        ),
        *(teach, model_file, figure),
        lambda: (window.exporter.ask_for_report(), user.answer_file_dialog(folder / "window.html")),
        lambda: (window.save(), user.answer_file_dialog(folder / "window.study")),
        lambda: window.opener.open_file(folder / "window.study"),
        *(cluster, deciding_cases, edit),
    )


def in_window(folder):
    """With the longest gap between the ticks of a 1 ms timer, and in its thread's CPU time."""
    from PySide6.QtCore import QCoreApplication, QEvent, Qt, QTimer

    from tests.benchmarks.window import pause, run_measuring
    from tests.gui.driver import Driver

    class User(Driver):
        def wait_until(self, condition, seconds=None):
            pause(5)
            while not condition():
                assert not self.problem, self.problem
                if time.perf_counter() > ticks[0][0] + LIMIT:
                    self.workspace.jobs.cancel()
                    raise TimeoutError
                pause(5)

        def settle(self):
            """Nobody waits for an autosave."""
            self.wait_until(lambda: self.workspace.jobs.newest() is None)

    def now():
        return time.perf_counter(), time.thread_time()

    def measure(window):
        user, timer = User(window), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: ticks.append(now()))
        timer.start()
        for feature, step in zip(FEATURES, window_steps(user, folder), strict=True):
            ticks[:] = [now()]
            cell = timed(lambda step=step, f=feature: (step(), f == "open" or user.settle()))
            # The program's own event loop would have deleted the closed dialogs by now.
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            pause(0 if feature == "open" else 50)
            assert not user.problem, user.problem
            gap, used = 1000 * np.diff(ticks, axis=0).max(axis=0)
            cells[feature] = f"{cell}, {gap:.0f} ({used:.0f}) ms"

    def reporting(window):
        """The window would only show a failure in its banner."""
        sys.excepthook = sys.__excepthook__
        measure(window)

    cells, ticks = {}, []
    run_measuring(str(folder), reporting)
    assert len(cells) == len(FEATURES), cells
    return cells


WAYS = {"window": in_window, "command": by_command, "python": in_python}


def main(words):
    ways = [word for word in words if word in WAYS] or list(WAYS)
    for count in [int(word) for word in words if word not in WAYS] or SIZES:
        with tempfile.TemporaryDirectory() as name:
            folder, columns = Path(name), []
            write_counts(folder / "counts.csv", count, seed=1)
            write_counts(folder / "new.csv", NEW_CASES, seed=2)
            for way in ways:
                with (
                    patch.dict(os.environ),
                    ProcessPoolExecutor(1, get_context("spawn")) as process,
                ):
                    if way == "window":
                        share_cores()
                    columns.append(process.submit(WAYS[way], folder).result())
        print(f"\n| {count:,} objects | {' | '.join(ways)} |\n|---|{'---|' * len(ways)}")
        for feature in FEATURES:
            row = " | ".join(column.get(feature, "") for column in columns)
            print(f"| {feature} | {row} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
