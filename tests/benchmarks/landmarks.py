"""Learning from landmarks: accuracy, and each stage's time and memory at two sizes.

`python -m tests.benchmarks.landmarks [accuracy] [stages] [evaluation] [--objects N]`
"""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import explorer
from explorer.study.readout import nearest_objects, read
from explorer.study.scorecard import effect
from tests.benchmarks.harness import reference, report, shuffled_suite_set
from tests.benchmarks.large_data import strings, write_strings

LANDMARKS = 500
TARGETS = {
    "train GLVQ": "10 s",
    "train neural gas": "10 s",
    "exemplars of a prototype": "30 ms",
    "nearest objects": "30 ms",
    "start a drag": "60 ms",
    "a drag step, with fields and scores": "15 ms",
}


def accuracy():
    from sklearn.model_selection import StratifiedKFold, cross_val_score

    folds, means = StratifiedKFold(10, shuffle=True, random_state=0), []
    for path in sorted((reference() / "data" / "suite").glob("*.npz")):
        D, y, _ = shuffled_suite_set(path.stem)
        count = min(300, len(y) // 4)
        learners = (explorer.RelationalGLVQ(n_landmarks=m) for m in (count, None))
        means.append([cross_val_score(learner, D, y, cv=folds).mean() for learner in learners])
        what = f"{path.stem}: {count} landmarks; exact"
        target = "0.95" if path.stem == "chromosomes" else ""
        report(what, "{:.3f}; {:.3f}".format(*means[-1]), target)
    report("mean of the suite", "{:.3f}; {:.3f}".format(*np.mean(means, axis=0)))


def stages(study):
    """Each stage's name, its work, and how often that may be repeated."""
    cases, turns = strings(1000, seed=0)[0], iter(range(10**6))

    def undone(edit):
        def work():
            edit()
            _ = study.scores, study.last_effect(), study.readout.purities

        yield_after.append(lambda: (study.undo(), study.readout))
        return work

    def step():
        draft = drag.preview(next(path))
        _ = draft.purities, draft.field_sizes, draft.exemplars(0, 3)
        _ = study.scores_of(draft), effect(drag.start, draft)

    yield_after = []
    for name, learner in (
        ("neural gas", explorer.RelationalNeuralGas),
        ("GLVQ", explorer.RelationalGLVQ),
    ):
        yield f"train {name}", lambda learner=learner: study.train(learner()), 1
    model, data = study.readout.model, study.data
    yield "read the model", lambda: read(data, model).winners, 3
    fresh = lambda: read(data, model, None, study.readout)  # noqa: E731
    yield "margins", lambda: fresh().margins, 3
    yield "graph", lambda: fresh().graph, 3
    yield "scorecard", lambda: study.scores_of(fresh()), 3
    count = len(model.prototypes)
    yield "exemplars of a prototype", lambda: study.readout.exemplars(next(turns) % count, 3), 5
    yield "nearest objects", lambda: nearest_objects(data, next(turns), 5), 5
    places = study.prototype_positions
    yield "start a drag", lambda: study.start_drag(0), 5
    drag, path = study.start_drag(0), iter(np.linspace(places[0], places.mean(axis=0), 100))
    yield "a drag step, with fields and scores", step, 30
    edits = {
        "move": lambda: study.move_prototype(0, places.mean(axis=0)),
        "split": lambda: study.split_prototype(0),
        "merge": lambda: study.merge_prototypes(0, 1),
        "ban": lambda: study.ban_exemplar(0, 0),
        "add": lambda: study.add_prototype(range(50)),
        "delete": lambda: study.delete_prototype(0),
        "refine": study.refine,
    }
    for name, edit in edits.items():
        yield f"{name}, with scores and effect", undone(edit), 1
        yield_after.pop()()
    yield "calibrate, and classify 1,000 cases", lambda: study.classify(cases), 1
    yield "classify 1,000 more", lambda: study.classify(cases), 1
    yield (
        "train 3 deciding cases each",
        lambda: study.train(explorer.RelationalGLVQ(n_exemplars=3)),
        1,
    )


def evaluations(study):
    study.train(explorer.RelationalGLVQ())
    yield "cross-validation with baselines", study.evaluate, 1
    yield "PERMANOVA and PERMDISP", study.test_groups, 1
    yield "accuracy against K, 3 folds", lambda: study.accuracy_against_k(3), 1
    yield "the paper's table, 3 folds", lambda: study.paper_table(folds=3), 1


def measured(parts, n, traced):
    """For each stage its median CPU seconds or, if `traced`, its peak of added bytes."""
    with tempfile.TemporaryDirectory() as folder:
        data = explorer.load(write_strings(Path(folder, "strings.csv"), n), landmarks=LANDMARKS)
    figures = {}
    for name, work, repeats in parts(explorer.Study(data)):
        if traced:
            tracemalloc.start()
        times = []
        for _ in range(1 if traced else repeats):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
        figures[name] = tracemalloc.get_traced_memory()[1] if traced else np.median(times)
        tracemalloc.stop()
    return figures


def scaling(parts, n, memory):
    measured(parts, 2 * LANDMARKS, False)  # Compiles the kernels.
    small, large = (measured(parts, size, False) for size in (n // 10, n))
    peaks = [measured(parts, size, True) for size in (n // 10, n)] if memory else []
    for name, seconds in large.items():
        text = f"{seconds:.1f} s" if seconds > 1 else f"{1000 * seconds:.0f} ms"
        text += f", {seconds / small[name]:.1f}x"
        if peaks:
            text += f"; {peaks[1][name] / 1e6:.0f} MB, {peaks[1][name] / peaks[0][name]:.1f}x"
        report(name, text, ", ".join(filter(None, [TARGETS.get(name), "12x"])))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["accuracy", "stages", "evaluation"])
    parser.add_argument("--objects", type=int, default=100_000)
    parser.add_argument("--no-memory", action="store_true")
    options = parser.parse_args()
    if "accuracy" in options.parts:
        accuracy()
    for name, parts in ("stages", stages), ("evaluation", evaluations):
        if name in options.parts:
            print(f"\nCPU time at {options.objects:,} strings, and its ratio to a tenth of them")
            scaling(parts, options.objects, not options.no_memory)


if __name__ == "__main__":
    main()
