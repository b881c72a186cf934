"""The minimum spanning tree: pies for its nodes, and lengths and names wherever they fit."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.charts.plots.trees import Colouring, TreeStyle, colouring, measure_title, patches
from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.chart import (
    ACCENT,
    INK,
    MUTED,
    PAPER,
    TEXT_PIXELS,
    Bounds,
    Chart,
    Layer,
    Lines,
    Mark,
    Plot,
    Points,
    Texts,
)
from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.core.wording import counted, figure, shortened
from explorer.data.dataset import Dataset
from explorer.learning.spanning_tree import SpanningTree, spanning_tree
from explorer.study.readout import Readout

# In pixels.
_SMALLEST_RADIUS, _LARGEST_UNIT, _RIMMED, _NAMED, _CELL, _MARGIN = 1.3, 17, 3.5, 5, 2, 36
_SMALL = 0.8
_MOST_PIES, _MOST_LENGTHS, _MOST_NAMES, _MOST_CLUSTERS = 1500, 600, 150, 40
_AROUND = np.exp(1j * np.radians([0, 180, 90, 270, 45, 135, 315, 225, 20, 160, 200, 340]))


def studied_tree(data: Dataset, style: TreeStyle, progress: Progress) -> SpanningTree:
    """Build the tree of the chosen objects, as far as they are studied."""
    chosen = np.flatnonzero(data.active)
    chosen = np.intersect1d(chosen, np.array(style.objects, int)) if style.is_limited else chosen
    if not len(chosen):
        raise InputError("No studied object is left for the spanning tree. Choose others.")
    return spanning_tree(data.dissimilarities, chosen, progress)


@dataclass(frozen=True, eq=False)
class SpanningScene:
    """A spanning tree with what colours and names it."""

    data: Dataset
    readout: Readout | None
    tree: SpanningTree
    style: TreeStyle

    @cached_property
    def colours(self) -> Colouring:
        return colouring(self.style.colour_by, self.data, self.readout, self.tree.objects)

    @cached_property
    def shares(self) -> Floats:
        """The share of each colour in each node."""
        counts = np.zeros((len(self.tree.radii), len(self.colours.colours)))
        np.add.at(counts, (self.tree.nodes, self.colours.which), 1)
        return counts / self.tree.sizes[:, None]

    @cached_property
    def firsts(self) -> Indices:
        """The first object of each node."""
        return self.tree.objects[np.unique(self.tree.nodes, return_index=True)[1]]

    @cached_property
    def clusters(self) -> Indices | None:
        """Each node's cluster, or -1 for none, if the model has clusters."""
        return self.readout.winners[self.firsts] if self.readout and self.readout.clusters else None

    @cached_property
    def _extent(self) -> Bounds:
        places, radii = self.tree.places, self.tree.radii[:, None]
        low, high = (places - radii).min(axis=0), (places + radii).max(axis=0)
        return Bounds(low[0], high[0], low[1], high[1])

    def bounds_for(self, width: float, height: float) -> Bounds:
        """Return the whole tree with a margin for names. A few nodes do not fill the page."""
        b, size = self._extent, np.array([width, height])
        room = np.maximum(size - (3 * _MARGIN, _MARGIN), size / 2)
        unit = min(*(room / (b.right - b.left, b.top - b.bottom)), _LARGEST_UNIT)
        x, y, (across, up) = (b.left + b.right) / 2, (b.bottom + b.top) / 2, size / unit / 2
        return Bounds(x - across, x + across, y - up, y + up)

    @property
    def caption(self) -> str:
        tree, part = self.tree, f" ({self.style.part})" * bool(self.style.part)
        of = counted(len(tree.objects), "object")
        if tree.sampled_from:
            of = f"a sample of {len(tree.objects):,} of {tree.sampled_from:,} objects"
        dashed = " Solid links lie within a cluster." * bool(self.between_clusters.any())
        return (
            f"Minimum spanning tree of {of}{part}. Objects that do not differ share a node, whose "
            f"area shows their number. Links are not to scale; where there is room, a number gives "
            f"their length ({measure_title(self.data)}).{dashed}"
        )

    @cached_property
    def between_clusters(self) -> Mask:
        if self.clusters is None:
            return np.zeros(len(self.tree.links), bool)
        one, other = self.clusters[self.tree.links.T]
        return (one != other) | (one < 0)

    def node_at(self, place: Floats, pixel: float) -> int | None:
        gaps = np.hypot(*(self.tree.places - place).T) - self.tree.radii
        return int(gaps.argmin()) if gaps.min() <= 3 * pixel else None

    def describe(self, place: Floats, pixel: float) -> list[str]:
        """Describe the node or the link at a place, if any."""
        tree = self.tree
        if (node := self.node_at(place, pixel)) is not None:
            members = tree.members(node).tolist()
            lines = [self.name_of(node)]
            if self.readout and self.clusters is not None and self.clusters[node] >= 0:
                lines.append(f"Cluster {self.readout.names[self.clusters[node]]}")
            if self.colours.legend.entries and self.colours.encoding.title != "Cluster":
                lines.append(self.colours.line_for(members, self.data))
            return lines
        starts, ends = tree.places[tree.links.T]
        along = np.vecdot(place - starts, ends - starts) / np.vecdot(ends - starts, ends - starts)
        gaps = np.hypot(*(starts + along.clip(0, 1)[:, None] * (ends - starts) - place).T)
        if gaps.min(initial=np.inf) > 3 * pixel:
            return []
        length = f"{measure_title(self.data)}: {figure(tree.lengths[gaps.argmin()])}"
        return [*map(self.name_of, tree.links[gaps.argmin()]), length]

    def name_of(self, node: int) -> str:
        others = self.tree.sizes[node] - 1
        return shortened(self.data.names[self.firsts[node]], 20) + f" +{others:,}" * bool(others)


def spanning_chart(scene: SpanningScene, view: Bounds, width: float, height: float) -> Chart:
    """Draw the part in `view`, which has the shape of the axes."""
    tree, pixel = scene.tree, (view.right - view.left) / width
    radii = np.maximum(tree.radii, _SMALLEST_RADIUS * pixel)
    low, high = (view.left, view.bottom), (view.right, view.top)
    seen = np.flatnonzero(
        ((tree.places + radii[:, None] > low) & (tree.places - radii[:, None] < high)).all(axis=1)
    )
    seen = seen[np.argsort(-radii[seen], kind="stable")]
    starts, ends = tree.places[tree.links.T]
    ways = (ends - starts) / np.hypot(*(ends - starts).T)[:, None]
    first, last = tree.radii[tree.links.T][..., None]
    links = np.stack([starts + first * ways, ends - last * ways], axis=1)
    crossing = ((links.max(axis=1) > low) & (links.min(axis=1) < high)).all(axis=1)
    pies, dots = seen[:_MOST_PIES], seen[_MOST_PIES:]
    marks = tuple(Mark(colour, size=2 * _SMALLEST_RADIUS) for colour in scene.colours.colours)
    rimmed = pies[radii[pies] >= _RIMMED * pixel]
    thin = min(max(0.3 / pixel, 0.7), 1)
    page = _Lettering(view, pixel, (width, height))
    page.cover(tree.places[seen], radii[seen], links[crossing])
    layers = (
        Lines(links[crossing & scene.between_clusters], MUTED, thin, dashes=(3, 3)),
        Lines(links[crossing & ~scene.between_clusters], INK, thin),
        *_pies(scene, pies, radii, pixel),
        Points(tree.places[dots], marks, scene.shares[dots].argmax(axis=1)),
        Lines(_arcs(tree.places[rimmed], radii[rimmed], 0, 1, 41), INK, 0.8),
        *_counts(tree, rimmed, pixel),
        *_texts(scene, page, seen, links, np.flatnonzero(crossing)),
    )
    legend = (scene.colours.legend,)
    return Chart(layers, view, "", "", True, (), (), legend, scene.caption)


def spanning_plot(scene: SpanningScene, selected: Indices) -> Plot:
    """Make the spanning tree a plot."""

    def chart_for(width: float, height: float) -> Chart:
        zoom = scene.style.spanning_zoom
        view = zoom.widened_to(width / height) if zoom else scene.bounds_for(width, height)
        chart = spanning_chart(scene, view, width, height)
        rings = selection_rings(scene, selected, (view.right - view.left) / width)
        return replace(chart, layers=(*chart.layers, *rings))

    across, up = np.ptp(scene.tree.places, axis=0) + 10
    if zoom := scene.style.spanning_zoom:
        across, up = zoom.right - zoom.left, zoom.top - zoom.bottom
    return Plot("", "", chart_for, lambda width: width * min(max(up / across, 0.5), 1), False)


def selection_rings(scene: SpanningScene, objects: Indices, pixel: float) -> tuple[Layer, ...]:
    """Draw a ring around each node that holds a selected object."""
    tree = scene.tree
    nodes = np.unique(tree.nodes[np.isin(tree.objects, objects)])
    rings = _arcs(tree.places[nodes], tree.radii[nodes] + 2.5 * pixel, 0, 1, 25)
    return (Lines(rings, ACCENT, 2.2 if len(nodes) < _MOST_NAMES else 1),)


def _arcs(
    centres: Floats, radii: Floats, start: Floats | float, end: Floats | float, corners: int
) -> Floats:
    """Return arcs that run clockwise from the top, between shares of a turn."""
    angles = 2 * np.pi * np.linspace(start, end, corners, axis=-1)
    return centres[:, None] + radii[:, None, None] * np.stack([np.sin(angles), np.cos(angles)], -1)


def _pies(scene: SpanningScene, nodes: Indices, radii: Floats, pixel: float) -> list[Layer]:
    layers: list[Layer] = []
    ends = scene.shares.cumsum(axis=1)
    for at, colour in enumerate(scene.colours.colours):
        own = nodes[scene.shares[nodes, at] > 0]
        corners = 41 if radii[own].max(initial=0) > 2 * _RIMMED * pixel else 17
        centres, end = scene.tree.places[own], ends[own, at]
        arcs = _arcs(centres, radii[own], end - scene.shares[own, at], end, corners)
        whole = (scene.shares[own, at] == 1)[:, None]
        tips = np.where(whole, arcs[:, 0], centres)
        layers += patches(np.concatenate([arcs, tips[:, None]], axis=1), colour)
    return layers


def _counts(tree: SpanningTree, nodes: Indices, pixel: float) -> list[Layer]:
    """Write their number of objects in the middle of the pies that are large enough."""
    nodes = nodes[tree.sizes[nodes] > 1]
    texts = np.array([f"{size:,}" for size in tree.sizes[nodes]], str)
    radii = (0.5 * _SMALL * TEXT_PIXELS[0] * np.char.str_len(texts) + 3.5) * pixel
    fit = 1.7 * radii < tree.radii[nodes]
    places = tree.places[nodes[fit]]
    numbers = Texts(places, tuple(texts[fit].tolist()), INK, 0.5, _SMALL)
    return [*patches(_arcs(places, radii[fit], 0, 1, 25), PAPER), numbers]


def _texts(
    scene: SpanningScene, page: "_Lettering", seen: Indices, links: Floats, crossing: Indices
) -> list[Layer]:
    """Write the clusters' names, then the links' lengths, then the objects' names."""
    tree, pixel = scene.tree, page.pixel
    if scene.readout and scene.clusters is not None:
        sizes = np.bincount(scene.clusters[seen] + 1, tree.sizes[seen])[1:]
        for cluster in np.argsort(-sizes, kind="stable")[:_MOST_CLUSTERS]:
            if sizes[cluster] and scene.readout.field_sizes[cluster] > 1:
                own = seen[scene.clusters[seen] == cluster][:3]
                name = shortened(scene.readout.names[cluster], 20)
                page.write_near("cluster", name, tree.places[own], tree.radii[own], (4, 14, 26))
    ways = links[:, 1] - links[:, 0]
    spans = np.hypot(*ways.T)
    for link in crossing[np.argsort(-spans[crossing])][:_MOST_LENGTHS]:
        if spans[link] >= TEXT_PIXELS[1] * pixel:
            page.write_along(figure(tree.lengths[link]), links[link])
    if 1 / pixel >= _NAMED:
        for node in seen[:_MOST_NAMES, None]:
            page.write_near(
                "name", scene.name_of(node[0]), tree.places[node], tree.radii[node], (4,)
            )
    return page.layers()


class _Lettering:
    """Writes texts only where they cover no node, link or other text."""

    def __init__(self, view: Bounds, pixel: float, size: tuple[float, float]) -> None:
        self.pixel, self._corner = pixel, np.array([view.left, view.bottom])
        self._taken = np.zeros((np.array(size) // _CELL + 1).astype(int), np.intp)
        """How many things lie in each cell."""
        self._written: defaultdict[str, list[tuple[Floats, str]]] = defaultdict(list)
        self._leaders: list[Floats] = []
        self._gaps: list[Floats] = []

    def cover(self, centres: Floats, radii: Floats, links: Floats) -> None:
        self._centres, self._radii = centres, radii
        cells, reaches = self._cells(centres), radii / (self.pixel * _CELL)
        small = reaches < 2
        self._mark(_arcs(cells[small], reaches[small], 0, 1, 7).reshape(-1, 2))
        for (x, y), reach in zip(cells[~small].tolist(), reaches[~small].tolist(), strict=True):
            xs, ys = (
                np.arange(max(int(at - reach), 0), min(int(at + reach) + 1, side))
                for at, side in zip((x, y), self._taken.shape, strict=True)
            )
            self._taken[np.ix_(xs, ys)] += np.hypot(xs[:, None] + 0.5 - x, ys + 0.5 - y) <= reach
        self._mark(self._cells_on(links))

    def write_along(self, text: str, link: Floats) -> None:
        """Write a text in a gap of its link, at the middle or else further along."""
        half, (start, end) = _half_size(text, _SMALL) * self.pixel, link
        self._mark(own := self._cells_on(link[None]), -1)
        for share in (0.5, 0.7, 0.3, 0.85, 0.15):
            if self._write("length", text, centre := start + share * (end - start), half):
                self._gaps.append(centre + half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]))
                break
        self._mark(own)

    def write_near(
        self, kind: str, text: str, centres: Floats, radii: Floats, gaps: tuple[float, ...]
    ) -> None:
        """Write a text by one of some nodes. A cluster's name has a line that leads to it."""
        half = _half_size(text, 1 if kind == "cluster" else _SMALL) * self.pixel
        ways = np.column_stack([_AROUND.real, _AROUND.imag])
        offsets = half * ways / np.abs(ways).max(axis=1, keepdims=True)
        for gap in gaps:
            for centre, radius in zip(centres, radii, strict=True):
                ends = centre + (radius + gap * self.pixel) * ways
                for way, end, offset in zip(ways, ends, offsets, strict=True):
                    clear = kind == "cluster" or self._nodes_near(end + offset, half, gap + 5) == 1
                    if clear and self._write(kind, text, end + offset, half):
                        if kind == "cluster":
                            self._leaders.append(np.array([centre + radius * way, end]))
                            self._mark(self._cells_on(self._leaders[-1][None]))
                        return

    def layers(self) -> list[Layer]:
        layers: list[Layer] = [Lines(np.reshape(self._leaders, (-1, 2, 2)), ACCENT)]
        layers += patches(self._gaps, PAPER)
        looks = {"cluster": (ACCENT, 1), "length": (INK, _SMALL), "name": (INK, _SMALL)}
        for kind, written in self._written.items():
            (places, texts), (colour, scale) = zip(*written, strict=True), looks[kind]
            layers.append(Texts(np.array(places), texts, colour, 0.5, scale, kind == "cluster"))
        return layers

    def _nodes_near(self, centre: Floats, half: Floats, pixels: float) -> int:
        """Count the nodes whose name a text could be taken for."""
        gaps = np.hypot(*np.maximum(np.abs(self._centres - centre) - half, 0).T) - self._radii
        return int((gaps < pixels * self.pixel).sum())

    def _cells(self, places: Floats) -> Floats:
        return (places - self._corner) / (self.pixel * _CELL)

    def _mark(self, cells: Floats, amount: int = 1) -> None:
        inside = ((cells >= 0) & (cells < self._taken.shape)).all(axis=1)
        np.add.at(self._taken, tuple(cells[inside].astype(int).T), amount)

    def _cells_on(self, lines: Floats) -> Floats:
        starts, ends = self._cells(lines).swapaxes(0, 1)
        steps = np.minimum(np.hypot(*(ends - starts).T), 4 * max(self._taken.shape)).astype(int) + 1
        line = np.repeat(np.arange(len(lines)), steps)
        shares = (np.arange(len(line)) - (steps.cumsum() - steps)[line]) / steps[line]
        return starts[line] + shares[:, None] * (ends - starts)[line]

    def _write(self, kind: str, text: str, centre: Floats, half: Floats) -> bool:
        left, bottom = map(round, self._cells(centre - half).tolist())
        right, top = map(round, self._cells(centre + half).tolist())
        across, up = self._taken.shape
        if min(left, bottom) < 0 or right >= across or top >= up:
            return False
        if self._taken[left:right, bottom:top].any():
            return False
        self._taken[max(left - 2, 0) : right + 2, max(bottom - 1, 0) : top + 1] += 1
        self._written[kind].append((centre, text))
        return True


def _half_size(text: str, scale: float) -> Floats:
    width = TEXT_PIXELS[0] * (1.1 if scale == 1 else 1) * len(text)
    return scale * np.array([width, 0.8 * TEXT_PIXELS[1]]) / 2
