"""Figures: time beside a plain matplotlib script, file size, and the longest hold of the GIL."""

import gc
import io
import sys
import threading
import time
from dataclasses import replace
from functools import partial

import matplotlib
import numpy as np
from matplotlib.figure import Figure

import explorer
from explorer.charts.catalogue import plot_of, showing_of
from explorer.core.chart import Bounds, Chart, Mark, Points
from explorer.core.palette import category_colour, category_shape
from explorer.export.figures import figure_bytes
from explorer.export.style import DEFAULT_STYLE, FIGURE_FORMATS
from tests.benchmarks.harness import cpu_time, reference, report


def longest_hold(work):
    """The most processor time that a worker spent while this thread could not run.

    As in the window, a worker does not collect cyclic garbage.
    """
    gc.disable()
    worker, longest = threading.Thread(target=work), 0
    last = time.process_time()
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        now = time.process_time()
        longest, last = max(longest, now - last), now
    gc.enable()
    return longest


def plain_matplotlib(places, codes, format, rasterised=False):
    """A scatter for each class and a legend, with no prototypes, labels or caption."""
    with matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}):
        figure = Figure((180 / 25.4, 120 / 25.4), layout="constrained")
        axes = figure.add_subplot(aspect="equal", xlabel="PCoA 1", ylabel="PCoA 2")
        for code in range(codes.max() + 1):
            style = {"marker": "os^Dv"[code % 5], "alpha": 0.5, "rasterized": rasterised}
            axes.scatter(*places[codes == code].T, s=8, label=str(code), **style)
        figure.legend(loc="outside right upper")
        figure.savefig(io.BytesIO(), format=format, dpi=300)


def measure(what, ours, peer=None, target=""):
    size, seconds = len(ours()), cpu_time(ours)
    ratio = f", {cpu_time(peer) / seconds:.1f}x plain matplotlib" if peer else ""
    hold = f"GIL {1000 * longest_hold(ours):.0f} ms"
    report(what, f"{seconds:.2f} s{ratio}, {size / 1e6:.2f} MB, {hold}", target)


def main():
    sys.setswitchinterval(0.002)
    study = explorer.Study(explorer.load(reference() / "data" / "suite" / "chromosomes.npz"))
    study.train(explorer.RelationalGLVQ())
    showing = showing_of(study)

    def export(key, format, style=DEFAULT_STYLE):
        return figure_bytes(plot_of(key, showing), style, format)

    for format in FIGURE_FORMATS:
        peer = partial(plain_matplotlib, study.coordinates, study.data.classes.codes, format)
        measure(f"chromosome map, {format}", partial(export, "map", format), peer, "1 s, 50 ms")
    measure("its preview", partial(export, "map", "png", replace(DEFAULT_STYLE, dpi=96)))
    for key in ("heat-map", "exemplars"):
        for format in ("svg", "pdf", "png"):
            measure(f"chromosome {key}, {format}", partial(export, key, format))
    random = np.random.default_rng(0)
    codes = random.integers(22, size=100_000)
    places = 4 * random.normal(size=(22, 2))[codes] + random.normal(size=(len(codes), 2))
    marks = tuple(Mark(category_colour(code), category_shape(code), 3, 0.5) for code in range(22))
    chart = Chart((Points(places, marks, codes),), Bounds.around(places), equal_scale=True)
    for format in ("svg", "pdf", "png"):
        peer = partial(plain_matplotlib, places, codes, format, True)
        measure(f"100,000 points, {format}", partial(figure_bytes, chart, format=format), peer)


if __name__ == "__main__":
    main()
