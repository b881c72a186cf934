"""Which figures a report shows, and their captions."""

import base64
import re
from dataclasses import dataclass, replace

from explorer.charts.catalogue import Showing, plot_of
from explorer.charts.encoding import PROTOTYPE, Encoding, encode
from explorer.charts.map_chart import map_caption
from explorer.charts.plots.heat_map import TREE, order_titles
from explorer.charts.plots.state_sequences import has_states
from explorer.core.chart import (
    Plot,
)
from explorer.core.progress import Progress, within
from explorer.export.figures import figure_bytes
from explorer.export.report.blocks import Block, Figure, Section, Text
from explorer.export.style import FigureStyle
from explorer.learning.maps.projection import ALL_MAPS, CLASSIFIER
from explorer.study.map_cache import FIRST_MAP

_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
FULL_WIDTH = 180
"""Of the printed page, in mm."""
CURVE = FigureStyle(150)
_MOST_VECTOR_POINTS = 1500
_FEW_NEIGHBOURS_KEPT = 0.5
# Both take time by the square of the objects, and the tree also a copy of the matrix.
_MOST_FOR_TSNE = _MOST_FOR_TREE = 5000
_FEWEST_FOR_TSNE = 50
# A model in a plain geometry has no class scores yet.
_MOST_TO_LEARN_A_MAP = 5000
_SHORT_LEGEND, _SHORT_NAME = 24, 24
# Two of these fit on a page.
_HALF_PAGE_MAP = FigureStyle(FULL_WIDTH, 105)
_HALF_PAGE_HEAT_MAP = FigureStyle(150, 108, legend="right")
_HEAT = "Each cell is the dissimilarity of two objects. Dark blocks are groups of similar ones."


def figure_address(plot: Plot, style: FigureStyle, raster: bool, progress: Progress) -> str:
    """Return a figure as a data address. A raster is smaller and quicker with many points."""
    style = replace(style, dpi=220 if raster else 130, caption=False)
    if raster:
        return _address("image/png", figure_bytes(plot, style, "png", progress))
    return _svg_address(figure_bytes(plot, style, "svg", progress))


def _svg_address(svg: bytes) -> str:
    # One control character in a name would make a browser refuse the whole picture.
    return _address("image/svg+xml", _NOT_IN_XML.sub(b" ", svg))


def _address(media: str, content: bytes) -> str:
    return f"data:{media};base64,{base64.b64encode(content).decode()}"


@dataclass(frozen=True)
class Overview:
    section: Section
    maps: list[str]
    has_tree: bool
    basis: str
    """Which objects shaped the maps, unless all did."""


def figure_of(
    key: str, showing: Showing, progress: Progress, title: str, lead: str, style: FigureStyle
) -> Figure:
    """Draw one of a study's figures as a block of the report."""
    plot = plot_of(key, showing, within(progress, 0, 0.5))
    raster = key == "map" and len(showing.data) > _MOST_VECTOR_POINTS
    caption = plot.chart_for(600, 500).caption
    if key == "map":
        # The notes on prototypes have a place of their own.
        end = map_caption(showing.scene())
        caption = "".join(caption.partition(end)[:2]) if end else ""
    address = figure_address(plot, style, raster, within(progress, 0.5, 1))
    return Figure(title, address, f"{lead} {caption}".strip(), style.width_mm / FULL_WIDTH)


def overview(showing: Showing, progress: Progress) -> Overview:
    """Show the current map, t-SNE if that keeps few neighbours, the classifier's, the heat map."""
    if chosen := showing.map_kind == CLASSIFIER:
        showing = replace(showing, map_kind=FIRST_MAP)
    map_cache, n = showing.state.map_cache, len(showing.data)
    plane = map_cache.plane(showing.map_kind, showing.map_axes, within(progress, 0, 0.15))
    views = [showing]
    affordable = _FEWEST_FOR_TSNE <= n <= _MOST_FOR_TSNE or "tsne" in map_cache.projections
    if showing.map_kind != "tsne" and affordable and (plane.preserved or 0) < _FEW_NEIGHBOURS_KEPT:
        map_cache.projection("tsne", within(progress, 0.15, 0.6))
        views.append(replace(showing, map_kind="tsne", map_axes=(0, 1)))
    if (classifier := showing.classifier) and (
        chosen or classifier.model.learned or n <= _MOST_TO_LEARN_A_MAP
    ):
        views.append(replace(showing, map_kind=CLASSIFIER, map_axes=(0, 1)))
    basis = ""
    if map_cache.among is not None and len(map_cache.among) < showing.data.active.sum():
        basis = (
            f"The maps were computed from {len(map_cache.among):,} of the objects, and each other "
            "one was placed among its nearest of those."
        )
    blocks: list[Block] = [Text(basis, "lead")] if basis else []
    for at, view in enumerate(views):
        kind, stage = ALL_MAPS[view.map_kind], within(progress, 0.6 + at / 15, 0.6 + (at + 1) / 15)
        title = f"{kind.title.removesuffix(' map')} map"
        style = _fitting(_HALF_PAGE_MAP, view.scene(within(stage, 0, 0)).colours)
        blocks.append(figure_of("map", view, stage, title, kind.explanation, style))
    if has_states(showing.data):
        stage, style = within(progress, 0.8, 0.8), FigureStyle(FULL_WIDTH)
        lead = "The colours are also those of the exemplars."
        blocks.append(figure_of("states", showing, stage, "State sequences", lead, style))
    clusters = showing.readout.clusters if showing.readout else None
    if clusters and clusters.found and clusters.found.linkage:
        stage, style = within(progress, 0.8, 0.8), FigureStyle(FULL_WIDTH)
        own = replace(showing.trees, linkage=None, zoom=None, spanning_zoom=None)
        for key, title in (("dendrogram", "Dendrogram"), ("spanning-tree", "Spanning tree")):
            blocks.append(figure_of(key, replace(showing, trees=own), stage, title, "", style))
    order = _heat_order(showing)
    style = _fitting(_HALF_PAGE_HEAT_MAP, encode(order, showing.data, showing.readout, False))
    heat, stage = replace(showing, heat_order=order), within(progress, 0.8, 1)
    blocks.append(figure_of("heat-map", heat, stage, "Heat map", _HEAT, style))
    return Overview(
        Section("Figures", blocks), [view.map_kind for view in views], order == TREE, basis
    )


def _fitting(style: FigureStyle, legend: Encoding) -> FigureStyle:
    """A long legend gets all the room that it needs."""
    names = () if legend.gradient else legend.names
    short = len(names) <= _SHORT_LEGEND and all(len(name) <= _SHORT_NAME for name in names)
    return style if short else FigureStyle(FULL_WIDTH)


def _heat_order(showing: Showing) -> str:
    orders = list(order_titles(showing.data, showing.readout))
    if len(showing.data) > _MOST_FOR_TREE:
        orders.remove(TREE)
    clustered = showing.readout and not showing.readout.prototypes_decide
    wanted = (showing.heat_order, PROTOTYPE if clustered else None, *orders)
    return next(order for order in wanted if order and order in orders)
