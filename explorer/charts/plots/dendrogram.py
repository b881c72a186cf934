"""The dendrogram, with its cut, strips and names. Row i covers y from `-i` down; x is 0 to 1."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from explorer.charts.encoding import number_ticks
from explorer.charts.plots.trees import (
    MOST_STRIPS,
    Colouring,
    TreeStyle,
    colouring,
    default_strips,
    measure_title,
    patches,
)
from explorer.core.arrays import Floats, Indices
from explorer.core.chart import (
    ACCENT,
    INK,
    MUTED,
    PAPER,
    TEXT_PIXELS,
    Bounds,
    Chart,
    Layer,
    LegendSection,
    Lines,
    Plot,
    Texts,
)
from explorer.core.errors import InputError
from explorer.core.wording import amount, counted, figure
from explorer.data.dataset import Dataset
from explorer.learning.clusters.thresholds import count_within
from explorer.learning.linkage import Tree
from explorer.study.readout import Readout
from explorer.study.trees import LINKAGES, Hierarchy

# In pixels.
_HEADER, _STRIP, _GAP, _NAME_ROW, _LONGEST_NAME, _TICK_ROOM, _MARGIN = 22, 52, 4, 11, 150, 44, 8
_SMALL = 0.85
_STRIPS_SHARE, _NAMES_SHARE = 0.4, 0.22
_CROWDED = 0.05
"""The axis is logarithmic if half of the merges lie within this share of it."""
_MOST_NAMED_IN_A_FIGURE = 90
_FEWEST_ROWS = 5


@dataclass(frozen=True)
class Cut:
    """A line through the tree, and the number of groups that it leaves."""

    depth: float
    """From 0 at the tips to 1 at the root."""
    count: int
    height: float | None = None
    """In the data's unit, if the tree has it."""


@dataclass(frozen=True, eq=False)
class DendrogramScene:
    """A hierarchy with what is drawn beside it."""

    data: Dataset
    readout: Readout | None
    hierarchy: Hierarchy
    style: TreeStyle

    @property
    def order(self) -> Indices:
        return self.hierarchy.dendrogram.order

    @property
    def tree(self) -> Tree:
        return self.hierarchy.dendrogram.tree

    @property
    def bounds(self) -> Bounds:
        return Bounds(0, 1, -len(self.order), 0)

    @cached_property
    def strips(self) -> list[Colouring]:
        keys = self.style.strips
        keys = default_strips(self.data, self.readout) if keys is None else keys
        if len(keys) > MOST_STRIPS:
            raise InputError(f"A dendrogram has room for {MOST_STRIPS} strips, not {len(keys)}.")
        return [colouring(key, self.data, self.readout, self.order) for key in keys]

    @property
    def legend(self) -> tuple[LegendSection, ...]:
        """The strips' keys, the short ones first so that a long one cannot push them out."""
        return tuple(sorted((s.legend for s in self.strips), key=lambda key: len(key.entries)))

    @cached_property
    def _positive(self) -> Floats:
        heights = self.tree.heights
        return heights[heights > 0] if heights.any() else np.ones(1)

    @cached_property
    def is_logarithmic(self) -> bool:
        crowded = bool(np.median(self._positive) < _CROWDED * self._positive[-1])
        return crowded if self.style.logarithmic is None else self.style.logarithmic

    @cached_property
    def _knee(self) -> float:
        """The height below which a logarithmic axis turns linear, so that it can reach 0."""
        return float(np.quantile(self._positive, 0.02))

    def depth_of(self, heights: Floats | float) -> Floats:
        """Return the share of the way from the tips to the root, for heights in the data's unit."""
        top = self._positive[-1]
        if self.is_logarithmic:
            return np.arcsinh(heights / np.float64(self._knee)) / np.arcsinh(top / self._knee)
        return heights / top

    def _depth_of_count(self, counts: Floats | float) -> Floats:
        return 1 - np.log(counts) / np.log(self.tree.n_leaves + 0.5)

    @cached_property
    def depths(self) -> Floats:
        """Those of the merges. Levels without a unit are spaced by their numbers of clusters."""
        if self.hierarchy.linkage:
            return self.depth_of(self.tree.heights)
        return self._depth_of_count(np.arange(self.tree.n_leaves - 0.5, 1, -1))

    @cached_property
    def brackets(self) -> Floats:
        """The corners (depth, y) of each merge."""
        children = np.concatenate([np.zeros(self.tree.n_leaves), self.depths])[self.tree.merges]
        depths = np.column_stack([children[:, 0], self.depths, self.depths, children[:, 1]])
        return np.stack([depths, -self.hierarchy.dendrogram.brackets[..., 0]], axis=2)

    @cached_property
    def spans(self) -> Indices:
        """The first row of each node, leaves and merges alike, and that after its last."""
        edges = _edges(self.tree.leaves)
        spans = np.zeros((self.tree.n_leaves, 2), np.intp)
        spans[self.tree.leaves[edges[:-1]]] = np.column_stack([edges[:-1], edges[1:]])
        # Follow the left and the right children down to a leaf, in strides that double.
        ends = np.concatenate([np.arange(len(spans))[:, None].repeat(2, 1), self.tree.merges])
        while (ends >= len(spans)).any():
            ends = np.take_along_axis(ends, ends, 0)
        return np.take_along_axis(spans, ends, 0)

    def cut_at(self, depth: float) -> Cut:
        """Return the cut near a depth, at a height that can be written in a few digits."""
        depth = min(max(depth, 0), 1)
        if not self.hierarchy.linkage:
            return self.cut_into(self.tree.n_leaves - int(np.searchsorted(self.depths, depth)))
        height = depth * self._positive[-1]
        if self.is_logarithmic:
            height = self._knee * np.sinh(depth * np.arcsinh(self._positive[-1] / self._knee))
        whole = not (self.tree.heights % 1).any()
        return self.cut_within(float(round(height) if whole else f"{height:.3g}"))

    def cut_within(self, height: float) -> Cut:
        return Cut(min(float(self.depth_of(height)), 1), count_within(self.tree, height), height)

    def cut_into(self, count: int) -> Cut:
        made = self.tree.n_leaves - count
        return Cut(float(np.r_[0, self.depths, 1][made : made + 2].mean()), count)

    def next_cut(self, cut: Cut | None, finer: bool) -> Cut | None:
        """Return the nearest cut on one side that gives other clusters, if there is one."""
        count, heights = cut.count if cut else 1, self.tree.heights
        if not 1 <= (wanted := count + (1 if finer else -1)) <= self.tree.n_leaves:
            return None
        if not self.hierarchy.linkage:
            return self.cut_into(wanted)
        passed = heights[self.tree.n_leaves - count - finer]
        return self.cut_within(float(heights[heights < passed].max(initial=0) if finer else passed))

    @cached_property
    def cut(self) -> Cut | None:
        """The cut that gives the current clusters, if one does."""
        clusters = self.readout.clusters if self.readout and self.hierarchy.levels else None
        if clusters is None or not clusters.is_level:
            return None
        if clusters.threshold is not None:
            return self.cut_within(clusters.threshold)
        return self.cut_into(clusters.fitted.count)

    def words_for(self, cut: Cut) -> str:
        """Say what a cut gives, as in "Within 7 alleles: 93 clusters and 314 singletons"."""
        by_height = cut.height is not None
        alone = int((np.bincount(self.tree.cut(cut.count)) == 1).sum()) * by_height
        text = counted(cut.count - alone, "cluster")
        text += f" and {counted(alone, 'singleton')}" * bool(alone)
        if cut.height is not None:
            text = f"Within {amount(cut.height, self.data.unit)}: {text}"
        if self.hierarchy.dendrogram.sample:
            return f"{text}, estimated"
        edited = self.readout and self.readout.clusters and self.readout.clusters.edits
        return text + ", before the edits" * bool(edited and cut == self.cut)

    @property
    def axis_title(self) -> str:
        if not self.hierarchy.linkage:
            return "Number of clusters (logarithmic)"
        return measure_title(self.data) + " (logarithmic)" * self.is_logarithmic

    def ticks(self) -> list[tuple[float, str]]:
        """Return depths with their texts, the most important first."""
        counts = not self.hierarchy.linkage
        low, top = (1, self.tree.n_leaves) if counts else (self._knee, self._positive[-1])
        if not (counts or self.is_logarithmic):
            return [(at / top, text) for at, text in number_ticks(0, top)]
        powers = range(int(np.floor(np.log10(low))), int(np.log10(top)) + 1)
        values = [v for step in (1, 5, 2) for p in powers if low <= (v := step * 10.0**p) <= top]
        depth_of = self._depth_of_count if counts else self.depth_of
        return [(float(depth_of(v)), figure(v)) for v in [0.0] * (not counts) + values]

    @property
    def caption(self) -> str:
        linkage, sample, n = (
            self.hierarchy.linkage,
            self.hierarchy.dendrogram.sample,
            len(self.order),
        )
        title = LINKAGES[linkage] if linkage else "The levels of the current clusters"
        notes = [f"{title}, of {counted(n, 'object')}."]
        if sample and sample < n:
            notes.append(f"The tree is of a sample of {sample:,}; the others join their nearest.")
        elif sample:
            notes.append("The tree is estimated from landmarks.")
        elif not linkage and self.tree.n_leaves < n:
            notes.append(f"They share {self.tree.n_leaves:,} tips.")
        if gone := int((~self.data.active[self.order]).sum()):
            notes.append(f"It holds {gone:,} that were left out after clustering.")
        return " ".join(notes)

    def rows_of(self, objects: Indices) -> Indices:
        return np.flatnonzero(np.isin(self.order, objects))


@dataclass(frozen=True, eq=False)
class DendrogramPage:
    """The part of a scene that is in view, laid out for axes of some size."""

    scene: DendrogramScene
    view: Bounds
    width: float
    height: float

    @cached_property
    def _row_pixels(self) -> float:
        return max(self.height - _HEADER, 1) / (self.view.top - self.view.bottom)

    def _y(self, y: Floats | float) -> Floats:
        """Squeeze the rows in view under the header."""
        share = max(self.height - _HEADER, 1) / self.height
        return self.view.bottom + np.subtract(y, self.view.bottom) * share

    def row_at(self, y: float) -> float:
        """Return the row at a place, with its fraction."""
        return -self.view.bottom - (y - self.view.bottom) * self.height / max(
            self.height - _HEADER, 1
        )

    @cached_property
    def _columns(self) -> Floats:
        """The left end of each strip, and that of the names."""
        scene = self.scene
        names = (*scene.data.names[:1000], *(scene.readout.names if scene.readout else ()))
        longest = min(_SMALL * TEXT_PIXELS[0] * max(map(len, names)) + _GAP, _LONGEST_NAME)
        if self._row_pixels < _NAME_ROW and not (scene.readout and scene.readout.clusters):
            longest = _GAP
        last = 1 - min(longest / self.width, _NAMES_SHARE)
        each = min(_STRIP / self.width, _STRIPS_SHARE / max(len(scene.strips), 1))
        return last - each * np.arange(len(scene.strips), -1, -1)

    @property
    def _tips(self) -> float:
        return float(self._columns[0] - 3 * _GAP / self.width)

    def x_of(self, depths: Floats | float) -> Floats:
        return self._tips - np.multiply(depths, self._tips - _MARGIN / self.width)

    def depth_at(self, x: float) -> float:
        return (self._tips - x) / (self._tips - _MARGIN / self.width)

    def merge_at(self, place: Floats, reach: float = 5) -> int | None:
        """Return the merge whose bracket lies within some pixels of a place, if any."""
        brackets, y = self.scene.brackets, -self.row_at(place[1])
        beyond = np.maximum(np.maximum(y - brackets[:, 0, 1], brackets[:, 3, 1] - y), 0)
        across = (self.x_of(brackets[:, 1, 0]) - place[0]) * self.width
        gaps = np.hypot(across, beyond * self._row_pixels)
        return int(gaps.argmin()) if gaps.min(initial=np.inf) <= reach else None

    def rows_at(self, place: Floats) -> tuple[int, int]:
        """Return the span of the branch at a place, or beside the tips that of the row."""
        if (merge := self.merge_at(place)) is not None:
            return tuple(self.scene.spans[self.scene.tree.n_leaves + merge].tolist())
        row = int(np.floor(self.row_at(place[1])))
        return (row, row + 1) if place[0] > self._tips and row >= self._rows[0] else (0, 0)

    def cut_x(self, cut: Cut | None) -> float:
        """Return the place of the line, which waits beyond the root while nothing is cut."""
        return float(self.x_of(cut.depth)) if cut else 0.4 * _MARGIN / self.width

    def chart(self, with_cut: bool = True) -> Chart:
        scene, view, cut = self.scene, self.view, self.scene.cut if with_cut else None
        header = self._boxes(np.array([(-view.top - _HEADER / self._row_pixels, -view.top)]), 0, 1)
        lefts, room = self._columns[:-1], float(np.diff(self._columns).min(initial=1))
        places = np.column_stack([lefts, np.full(len(lefts), self._title_y)])
        titles = tuple(strip.encoding.title for strip in scene.strips)
        ticks: list[tuple[float, str]] = []
        for depth, text in scene.ticks():
            x = float(self.x_of(depth))
            if all(abs(x - other) * self.width >= _TICK_ROOM for other, _ in ticks):
                ticks.append((x, text))
        guides = np.array([[(x, view.bottom), (x, view.top)] for x, _ in ticks]).reshape(-1, 2, 2)
        layers = [
            Lines(guides, MUTED, 0.7, 0.35),
            *self._branches(),
            *self._strips(),
            *patches(header, PAPER),
            Texts(places, titles, INK, 0, _SMALL, room=room - 1 / self.width),
            self._names(),
            *(self.cut_layers(cut) if cut else ()),
        ]
        first, last = self._rows
        part = f" Rows {first + 1:,} to {last:,} are shown." * (last - first < len(scene.order))
        return Chart(
            tuple(layers),
            view,
            scene.axis_title,
            x_ticks=tuple(sorted(ticks)),
            y_ticks=(),
            legend=scene.legend,
            caption=scene.caption + part,
        )

    def cut_layers(self, cut: Cut | None) -> list[Layer]:
        """Draw the line, its words, and beside the tips a bar for each group that it leaves."""
        x = self.cut_x(cut)
        top = float(self._y(self.view.top))
        line = Lines(np.array([[(x, self.view.bottom), (x, top)]]), ACCENT, 1.6, dashes=(4, 2))
        text = self.scene.words_for(cut) if cut else "Drag the dashed line to make clusters"
        length = len(text) * TEXT_PIXELS[0] * _SMALL / self.width
        start = max(min(x - length / 2, self._tips - length), 0)
        place = np.array([(start, self._title_y)])
        layers: list[Layer] = [line, Texts(place, (text,), ACCENT, 0, _SMALL, room=self._tips)]
        if cut:
            groups = self.scene.tree.cut(cut.count)
            shown = np.where(np.bincount(groups)[groups] > 1, groups, -1)
            runs, codes = self._runs(shown)
            runs, left = runs[codes >= 0], self._tips + _GAP / self.width
            for at in (0, 1):
                ends = self._boxes(runs[at::2], left + at * 3 / self.width, 0)[:, ::3]
                layers.append(Lines(ends, ACCENT, 1))
        return layers

    def selection_layers(self, objects: Indices) -> list[Layer]:
        """Shade the rows of the selected objects, however few among how many."""
        first, last = self._rows
        rows = self.scene.rows_of(objects)
        step = max(1, 2 / self._row_pixels)
        chosen = np.zeros(int((last - first) / step) + 1, np.intp)
        chosen[((rows[(rows >= first) & (rows < last)] - first) / step).astype(int)] = 1
        edges = _edges(chosen)
        runs = first + step * np.column_stack([edges[:-1], edges[1:]])[chosen[edges[:-1]] > 0]
        runs = runs.clip(-self.view.top)
        return [
            *patches(self._boxes(runs, 0, 1), ACCENT, 0.2),
            *patches(self._boxes(runs, 1 - _GAP / self.width, 1), ACCENT),
        ]

    @property
    def _title_y(self) -> float:
        return float(self._y(self.view.top + 0.5 * _HEADER / self._row_pixels))

    @property
    def _rows(self) -> tuple[int, int]:
        n = len(self.scene.order)
        first = min(max(int(-self.view.top), 0), n - 1)
        return first, min(max(int(np.ceil(-self.view.bottom - 1e-6)), first + 1), n)

    def _runs(self, codes: Indices) -> tuple[Floats, Indices]:
        """Return the spans in view of rows with the same code, from two rows a pixel at most."""
        first, last = self._rows
        rows = np.linspace(first, last, min(last - first, int(2 * self.height)) + 1)
        seen = codes[((rows[:-1] + rows[1:]) / 2).astype(int)]
        edges, rows = _edges(seen), rows.clip(-self.view.top, -self.view.bottom)
        return np.column_stack([rows[edges[:-1]], rows[edges[1:]]]), seen[edges[:-1]]

    def _boxes(self, runs: Floats, left: float, right: float) -> Floats:
        ys = self._y(-runs[:, [0, 0, 1, 1]])
        return np.stack([np.broadcast_to([left, right, right, left], ys.shape), ys], axis=2)

    def _branches(self) -> list[Layer]:
        scene, (first, last) = self.scene, self._rows
        spans, leaves = scene.spans, scene.tree.n_leaves
        seen = (spans[:, 0] < last) & (spans[:, 1] > first)
        thick = np.diff(spans)[:, 0] * self._row_pixels > 1
        paths = scene.brackets[(seen & thick)[leaves:]]
        # A branch thinner than a pixel is one line to the tips.
        paths[:, ::3, 0] *= thick[scene.tree.merges[(seen & thick)[leaves:]]]
        shared = spans[:leaves][(seen & thick)[:leaves] & (np.diff(spans[:leaves])[:, 0] > 1)]
        paths = np.stack([self.x_of(paths[..., 0]), self._y(paths[..., 1])], axis=2)
        combs = self._boxes(shared + np.array([0.5, -0.5]), self._tips, 0)[:, ::3]
        # Qt draws a line of one pixel many times faster than a wider one.
        width = min(max(self._row_pixels / 2, 0.6), 1)
        return [Lines(paths, INK, width), Lines(combs, INK, width)]

    def _strips(self) -> list[Layer]:
        layers: list[Layer] = []
        for strip, (left, right) in zip(self.scene.strips, pairwise(self._columns), strict=True):
            runs, which = self._runs(strip.which)
            boxes = self._boxes(runs, left, right - _GAP / self.width)
            for at in np.unique(which).tolist():
                layers += patches(boxes[which == at], strip.colours[at])
        return layers

    def _names(self) -> Texts:
        """Name the objects if they fit, or else the larger clusters."""
        scene, readout, named = self.scene, self.scene.readout, list[tuple[float, str]]()
        if fit := self._row_pixels >= _NAME_ROW:
            named = [(row + 0.5, scene.data.names[scene.order[row]]) for row in range(*self._rows)]
        elif readout and readout.clusters:
            runs, codes = self._runs(readout.winners[scene.order])
            lengths, unnamed = np.diff(runs)[:, 0], np.append(readout.field_sizes > 1, False)
            for at in np.argsort(-lengths, kind="stable")[: int(self.height / _NAME_ROW)]:
                row, gap = runs[at].mean(), (_NAME_ROW + 1) / self._row_pixels
                if unnamed[codes[at]] and all(abs(row - other) >= gap for other, _ in named):
                    named.append((row, readout.names[codes[at]]))
                    unnamed[codes[at]] = False
        named = [(row, name) for row, name in named if self.view.bottom < -row < self.view.top]
        left = float(self._columns[-1])
        places = np.array([(left, self._y(-row)) for row, _ in named]).reshape(-1, 2)
        return Texts(places, tuple(name for _, name in named), INK, 0, _SMALL, not fit, 1 - left)


def dendrogram_plot(scene: DendrogramScene, selected: Indices) -> Plot:
    """Make the dendrogram a plot, tall enough for all names unless they are too many."""
    view = scene.style.zoom or scene.bounds
    rows = max(view.top - view.bottom, _FEWEST_ROWS)

    def height_for(width: float) -> float:
        named = rows <= _MOST_NAMED_IN_A_FIGURE
        return max(_HEADER + (_NAME_ROW + 2) * rows, 0.4 * width) if named else 1.15 * width

    def chart_for(width: float, height: float) -> Chart:
        chart = (page := DendrogramPage(scene, view, width, height)).chart()
        return replace(chart, layers=(*chart.layers, *page.selection_layers(selected)))

    return Plot("", "", chart_for, height_for, framed=False)


def _edges(codes: Indices) -> Indices:
    """Return where each run of equal codes starts, and where the last one ends."""
    return np.flatnonzero(np.diff(codes, prepend=-2, append=-2))
