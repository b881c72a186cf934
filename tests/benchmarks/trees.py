"""The Tree tab on many objects: `python -m tests.benchmarks.trees [OBJECTS]`, on a display."""

import sys
import tempfile

from tests.benchmarks.window import respond, run_measuring, watch  # isort: skip

import numpy as np

from explorer.core.matrix.building import from_vectors
from explorer.data.dataset import Dataset
from explorer.study.study import Study

FRAME = "33 ms"


def cloud(count):
    random = np.random.default_rng(0)
    groups = random.integers(20, size=count)
    points = 4 * random.normal(size=(20, 10))[groups] + random.normal(size=(count, 10))
    names, labels = (tuple(map(str, each)) for each in (range(count), groups))
    return Dataset("cloud", names, from_vectors(points), labels)


def measure(window, data):
    tab, view = window.tree_tab, window.tree_tab.dendrogram

    def move_and_zoom(what):
        depths = np.linspace(0.02, 0.98, 100)
        cuts = [lambda at=at: view.show_cut(view.shown.cut_at(at)) for at in depths]
        respond(f"move the cut, {what}", cuts, FRAME)
        zoom()

    def zoom():
        factors = [0.9] * 30 + [1 / 0.9] * 30
        respond("zoom", [lambda by=by: tab.view.box.scaleBy((by, by)) for by in factors], FRAME)

    watch(window, "open", lambda: window.workspace.open(Study(data)))
    watch(window, "the dendrogram", lambda: window.tabs.setCurrentWidget(tab))
    move_and_zoom("without a model")
    watch(window, "drop the cut", lambda: view.cut_dropped.emit(view.shown.cut_at(0.4)))
    move_and_zoom("in the clusters’ tree")
    tab.kind.setCurrentIndex(1)
    watch(window, "the spanning tree", lambda: tab.kind.activated.emit(1))
    zoom()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        objects = cloud(int(sys.argv[1]) if sys.argv[1:] else 20_000)
        run_measuring(folder, lambda window: measure(window, objects))
