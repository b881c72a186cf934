"""Studies with every figure, names that are hard to print, and a reader of rendered figures."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.legend import Legend
from matplotlib.transforms import Affine2D, Bbox
from scipy.spatial.distance import cdist

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.export.figures import figure_settings, make_figure
from explorer.export.lettering import Face
from explorer.export.style import DEFAULT_STYLE

AWKWARD = ("$a$", "<b>x</b>", "_hidden & =1+1")
FOREIGN = ("金黄色葡萄球菌", "Кишечная палочка", "المكورات العنقودية", *AWKWARD)
NAMES = {
    "short": lambda at: str(at + 1),
    "long": lambda at: f"WWW Methicillin-resistant Staphylococcus aureus, ward isolate {at}",
    "foreign": lambda at: f"{FOREIGN[at % len(FOREIGN)]}\x07\x1b {at}",
}


@cache
def classified(classes, names="short"):
    """With deciding cases, a note, and both evaluations."""
    random, name = np.random.default_rng(classes), NAMES[names]
    codes = np.repeat(np.arange(classes), 4 if classes > 3 else 20)
    points = 6 * random.normal(size=(classes, 3))[codes] + random.normal(size=(len(codes), 3))
    data = Dataset(
        title="sample",
        names=tuple(map(name, range(len(codes)))),
        dissimilarities=DenseMatrix(cdist(points, points)),
        labels=tuple(map(name, codes.tolist())),
    )
    study = explorer.Study(data)
    study.train(explorer.RelationalGLVQ(1, n_exemplars=2, geometry="squared"))
    study.name_prototype(0, note=" ".join(map(name, range(6))))
    study.evaluate(folds=2, repeats=1, baselines=False)
    if classes <= 3:
        study.accuracy_against_k(folds=2, repeats=1)
    return study


@cache
def clustered():
    study = explorer.Study(replace(explorer.load_example("shapes"), labels=None))
    study.train(explorer.SupportVectorClustering(metric="precomputed"))
    return study


class Word(NamedTuple):
    text: str
    box: Bbox
    bold: bool


class Page:
    """A figure as it is rendered. Boxes are in points, from the lower left corner."""

    def __init__(self, figure):
        self.figure, self.words, self.axes = figure, [], (figure.axes or [None])[0]
        self.width, self.height = figure.bbox.size
        renderer = RendererAgg(1, 1, 72)
        renderer.draw_text = self._note
        figure.draw(renderer)
        self.texts = [word.text for word in self.words]
        self.area, self.legends = self.axes and self.axes.bbox, figure.findobj(Legend)

    def _note(self, pen, x, y, text, font, angle, ismath=False, mtext=None):
        """The box of a line is as high as its font, and as long as it is between two bars."""
        size, bold = font.get_size(), font.get_weight() == "bold"
        length = Face(size, bold, "Mono" in font.get_family()[0]).width(text)
        line = Bbox.from_bounds(0, -0.2 * size, length, size)
        # This renderer counts y down from the top of its one pixel.
        place = Affine2D().rotate_deg(angle).translate(x, 1 - y)
        self.words.append(Word(text, Bbox(np.sort(place.transform(line.get_points()), 0)), bold))


def page_of(plot, style=DEFAULT_STYLE):
    with figure_settings():
        return Page(make_figure(plot, style))
