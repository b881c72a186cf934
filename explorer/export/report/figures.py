"""Which figures a report shows, and their captions."""

from dataclasses import dataclass, replace

from explorer.charts.catalogue import Showing, plot_of
from explorer.charts.heat_map import TREE, order_titles
from explorer.charts.map_chart import map_caption
from explorer.core.progress import Progress, within
from explorer.export.report.blocks import Block, Figure, Section
from explorer.export.report.pictures import figure_address
from explorer.learning.maps.kinds import MAP_KINDS

FULL_WIDTH = 180
"""Of the printed page, in mm."""
_MOST_VECTOR_POINTS = 1500
_FEW_NEIGHBOURS_KEPT = 0.5
# Both take time by the square of the objects, and the tree also a copy of the matrix.
_MOST_FOR_TSNE = _MOST_FOR_TREE = 5000
_FEWEST_FOR_TSNE = 50
_SMALL, _FEW_CLASSES = 200, 12
_HEAT = "Each cell is the dissimilarity of two objects. Dark blocks are groups of similar ones."


@dataclass(frozen=True)
class Overview:
    section: Section
    maps: list[str]
    has_tree: bool


def figure_of(
    key: str, showing: Showing, progress: Progress, title: str, lead: str, width: float = FULL_WIDTH
) -> Figure:
    plot = plot_of(key, showing, within(progress, 0, 0.5))
    raster = key == "map" and len(showing.data) > _MOST_VECTOR_POINTS
    caption = plot.chart_for(600, 500).caption
    if key == "map":
        # The notes on prototypes have a place of their own.
        end = map_caption(showing.scene().plane)
        caption = "".join(caption.partition(end)[:2]) if end else ""
    address = figure_address(plot, width, raster, within(progress, 0.5, 1))
    return Figure(title, address, f"{lead} {caption}".strip(), width / FULL_WIDTH)


def overview(showing: Showing, progress: Progress) -> Overview:
    """The current map, t-SNE too where that keeps few neighbours, and the heat map."""
    atlas, n = showing.state.atlas, len(showing.data)
    plane = atlas.plane(showing.map_kind, showing.map_axes, within(progress, 0, 0.15))
    views = [showing]
    affordable = _FEWEST_FOR_TSNE <= n <= _MOST_FOR_TSNE or "tsne" in atlas.projections
    if showing.map_kind != "tsne" and affordable and (plane.preserved or 0) < _FEW_NEIGHBOURS_KEPT:
        atlas.projection("tsne", within(progress, 0.15, 0.6))
        views.append(replace(showing, map_kind="tsne", map_axes=(0, 1)))
    blocks: list[Block] = []
    width = FULL_WIDTH if n > _SMALL or len(showing.data.classes.names) > _FEW_CLASSES else 140
    for at, view in enumerate(views):
        kind, stage = MAP_KINDS[view.map_kind], within(progress, 0.6 + 0.1 * at, 0.7 + 0.1 * at)
        hidden = " Some objects are hidden." * bool(view.style.hidden)
        blocks.append(
            figure_of("map", view, stage, f"{kind.title} map", kind.explanation + hidden, width)
        )
    orders = [o for o in order_titles(showing.data, showing.readout) if o != TREE]
    order = showing.heat_order or next(iter(order_titles(showing.data, showing.readout)))
    if order == TREE and n > _MOST_FOR_TREE:
        order = orders[0]
    heat_width = 130 if len(showing.data.classes.names) <= _FEW_CLASSES else FULL_WIDTH
    heat = replace(showing, heat_order=order)
    blocks.append(
        figure_of("heat-map", heat, within(progress, 0.8, 1), "Heat map", _HEAT, heat_width)
    )
    return Overview(Section("Figures", blocks), [view.map_kind for view in views], order == TREE)
