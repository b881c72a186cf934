"""The map as a chart: its objects, prototypes, outlines, legend and caption."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from explorer.charts.encoding import CLASS, PREDICTION, PROTOTYPE, Encoding, column_of
from explorer.charts.map_arrows import arrow_layers, arrows_caption
from explorer.charts.map_scene import (
    EXCLUDED,
    NEW_CASES,
    NO_VALUE,
    SUGGESTED,
    MapScene,
    accepted_mark,
    excluded,
    hollow,
    labelled_mark,
    suggested_mark,
    support_vector,
)
from explorer.charts.words.descriptions import contour_caption
from explorer.core.arrays import Floats, Indices
from explorer.core.chart import (
    ACCENT,
    INK,
    MUTED,
    PAPER,
    Bounds,
    Chart,
    Labels,
    Layer,
    LegendEntry,
    LegendSection,
    Lines,
    Mark,
    Outline,
    Pictures,
    Points,
    Veil,
    uniform_points,
)
from explorer.core.palette import DISTINCT_STYLES, category_colour, category_shape
from explorer.core.wording import percent, shortened
from explorer.data.subsets import described
from explorer.learning.maps.projection import MAP_KINDS
from explorer.learning.model import Model
from explorer.study.classifier_map import ClassifierPlane
from explorer.study.comparison import Selection
from explorer.study.data_edits import excluded_objects, mask_of
from explorer.study.map_cache import Plane
from explorer.study.readout import Readout, class_codes

MISTAKE = Mark(INK, "x", 9)
PIN = Mark(None, "square", 21, edge=INK)
_SWATCH = 9
_ELLIPSE_SHARE = 0.95
STALE = "The map was made before objects were excluded, included or added, or pairs were set."
_OPEN_ORDER = "The dates get a gradient once the column’s type gives the order of day and month."
_MOST_LABELS, _MOST_COUNTS, _FIRM_COUNTS, _MOST_NAMES, _LONELY_GRID = 150, 25, 6, 50, 48
_SQUARE_PICTURE, _WIDE_PICTURE, _FEW_PROTOTYPES = (44, 44), (96, 34), 8


def prototype_mark(colour: str, shape: str) -> Mark:
    """Return the large, edged marker of a prototype."""
    return Mark(colour, shape, 14, edge=INK)


def _case_mark(colour: str) -> Mark:
    return Mark(colour, "pointer", 10, edge=INK, edge_width=1)


def map_legend(scene: MapScene) -> tuple[LegendSection, ...]:
    """Return the sections of the map's legend."""
    colours, markers = scene.colours, scene.markers
    together = markers is colours
    sections = [_section(scene, colours, coloured=True, shaped=together)]
    if not together:
        sections.append(_section(scene, markers, coloured=False, shaped=True))
    symbols, plain = [], Mark(MUTED, size=_SWATCH)
    if scene.readout:
        symbols.append(LegendEntry("Prototype", prototype_mark(MUTED, "circle")))
        if pinned := sum(prototype.pinned for prototype in scene.readout.model.prototypes):
            symbols.append(LegendEntry("Pinned", replace(PIN, size=13), count=pinned))
        if scene.style.mistakes and (wrong := int(scene.readout.misclassified.sum())):
            symbols.append(LegendEntry("Misclassified", MISTAKE, count=wrong))
        if clusters := scene.readout.clusters:
            found = clusters.clustering
            if scene.marks_support and found.sphere:
                count = int(found.on_boundary.sum())
                symbols.append(LegendEntry("On the outline", support_vector(plain), count=count))
            if count := int(found.outliers.sum()):
                symbols.append(LegendEntry("Outlier", hollow(plain), count=count))
    if guessed := scene.suggestions:
        drawn = scene.data.active & scene.passing & ~scene.concealed
        for text, mark, which, key in (
            ("Labelled", labelled_mark, scene.data.classes.codes >= 0, None),
            ("Accepted suggestion", accepted_mark, guessed.accepted, None),
            ("Suggestion", suggested_mark, guessed.pending, SUGGESTED),
        ):
            if count := int((drawn & which).sum()):
                hidden = key in scene.style.hidden
                symbols.append(LegendEntry(text, mark(plain), key, count, hidden))
    if count := int((scene.concealed & scene.passing).sum()):
        symbols.append(LegendEntry("Check set", hollow(plain), count=count))
    if count := int(scene.passing[excluded_objects(scene.data)].sum()):
        hidden = EXCLUDED in scene.style.hidden
        symbols.append(LegendEntry("Excluded", excluded(plain), EXCLUDED, count, hidden))
    if scene.cases:
        hidden, odd = NEW_CASES in scene.style.hidden, int(scene.cases.no_match.sum())
        symbols.append(
            LegendEntry("New case", _case_mark(MUTED), NEW_CASES, len(scene.cases), hidden)
        )
        symbols += [LegendEntry("No match", _case_mark(PAPER), None, odd, hidden)] * bool(odd)
    sections.insert(0, LegendSection("", tuple(symbols)))
    return tuple(section for section in sections if section.entries)


def _section(scene: MapScene, encoding: Encoding, coloured: bool, shaped: bool) -> LegendSection:
    def mark(code: int) -> Mark:
        shape = encoding.shape(code) if shaped else "circle"
        return Mark(encoding.colour(code) if coloured else MUTED, shape, _SWATCH)

    def category(code: int, name: str, text: str) -> LegendEntry:
        key = (encoding.key, name)
        return LegendEntry(text, mark(code), key, int(sizes[code + 1]), key in scene.style.hidden)

    codes = encoding.codes[scene.data.active & scene.passing & ~scene.concealed]
    sizes = np.bincount(codes + 1, minlength=len(encoding.names) + 1)
    if encoding.gradient:
        # The colour bar has the title and the values.
        lacking = [category(-1, NO_VALUE, f"No {shortened(encoding.title)}")] * bool(sizes[0])
        return LegendSection("", tuple(lacking))
    entries = [
        category(code, name, name) for code, name in enumerate(encoding.names) if sizes[code + 1]
    ]
    if sizes[0] and (entries or encoding.names):
        if encoding.key == PROTOTYPE and scene.readout and (clusters := scene.readout.clusters):
            # First, since it would be lost after a hundred clusters.
            only = clusters.singletons[scene.data.active & (encoding.codes < 0)].all()
            entries.insert(0, category(-1, NO_VALUE, "Singletons" if only else "In no cluster"))
        else:
            text = "No class" if encoding.key == CLASS else "No value"
            entries.append(category(-1, NO_VALUE, text))
    return LegendSection(encoding.title, tuple(entries))


def _how_many(scene: MapScene) -> str:
    """Say how many objects are drawn, unless that is all of them."""
    active = scene.data.active
    shown, total = int((scene.visible & active).sum()), int(active.sum())
    if shown == total and not scene.filters:
        return ""
    withheld = bool(scene.withheld.any())
    reasons = list(filter(None, [described(scene.filters), "not the check set" * withheld]))
    why = f" ({'; '.join(reasons)})" * bool(reasons)
    return f"Showing {shown:,} of {total:,} objects{why}. "


def hull(places: Floats) -> Floats:
    """Return the corners of the convex hull, or the two ends for points on one line."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        return places[ConvexHull(places / (np.abs(places).max() or 1)).vertices]
    except QhullError:
        return places[np.lexsort(places.T)[[0, -1]]]


def ellipse(places: Floats) -> Floats:
    """Return the ellipse that holds 95% of a normal distribution fitted to the points."""
    variances, directions = np.linalg.eigh(np.cov(places.T))
    radii = np.sqrt(-2 * np.log(1 - _ELLIPSE_SHARE) * np.maximum(variances, 0))
    angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return places.mean(axis=0) + (circle * radii) @ directions.T


OUTLINES: dict[str, Callable[[Floats], Floats]] = {"hulls": hull, "ellipses": ellipse}


def map_caption(scene: MapScene) -> str:
    """Say how faithfully the map shows the dissimilarities, or the classifier's decisions."""
    if not (scene.classifier_plane and scene.regions):
        return faithfulness(scene.plane)
    plane, share = scene.classifier_plane, percent(scene.regions.true_share)
    if not plane.classes:
        layout = "Nothing was found that tells the classes apart, so they do not shape this map."
    elif plane.model.learned:
        layout = "Each training object’s class scores were learned without it."
    else:
        layout = "The model keeps to the plain measure, so this layout was learned for the map."
    return (
        f"The map shows {share} of the decisions truly: these objects lie in the shaded region of "
        f"the class that the model gives them. {layout}"
    )


def faithfulness(plane: Plane) -> str:
    projection = plane.projection
    parts = []
    if plane.preserved is not None and plane.neighbour_count:
        nearest = f"each object’s {plane.neighbour_count} nearest neighbours"
        within = f" within a sample of {plane.neighbour_pool:,}" if plane.neighbour_pool else ""
        parts.append(
            f"The map keeps {'about ' * bool(within)}{percent(plane.preserved)} of "
            f"{nearest}{within}."
        )
    n, sample = len(projection.coordinates), projection.sample
    if projection.stress is not None:
        stress = projection.stress
        parts.append(f"Stress about {stress:.2f}." if sample else f"Stress {stress:.3f}.")
    if sample and projection.shares is None:
        parts.append(
            f"Fitted on a sample of {sample:,} objects, with the others placed on it."
            if sample < n
            else "Fitted on dissimilarities estimated from landmarks."
        )
    return " ".join(filter(None, [*parts, shares_note(plane)]))


def shares_note(plane: Plane) -> str:
    """Say how the axes' shares were worked out, which a figure needs and a first look does not."""
    projection, sample = plane.projection, plane.projection.sample
    if projection.negative_share is not None and projection.negative_share >= 0.005:
        about = "about " if projection.shares_estimated else ""
        where = f" in a sample of {sample:,}" if sample else ""
        return (
            f"Axis shares are of the positive eigenvalues{where}; "
            f"negative ones make up {about}{percent(projection.negative_share)} of all."
        )
    return "Axis shares are estimates." if sample and projection.shares is not None else ""


def _axis_title(plane: Plane, side: int) -> str:
    if isinstance(plane, ClassifierPlane):
        return _classifier_titles(plane)[side]
    axis, shares = plane.axes[side], plane.projection.shares
    title = f"{MAP_KINDS[plane.projection.kind].axis} {axis + 1}"
    return title if shares is None else f"{title} ({percent(shares[axis], 1)})"


def _classifier_titles(plane: ClassifierPlane) -> tuple[str, str]:
    if not plane.classes:
        return "Main axis 1", "Main axis 2"
    if plane.is_flat:
        left, right = map(shortened, plane.classes)
        return f"Class score, from {left} to {right}", "Main other difference"
    return "An island for each class, with close calls towards their rival", ""


def map_chart(
    scene: MapScene, selection: Selection | None = None, view: Bounds | None = None
) -> Chart:
    """Draw the whole map as it is exported, with the notes on its prototypes in the caption.

    Parameters
    ----------
    scene : MapScene
        What the map shows.
    selection : Selection, optional
        The prototype or objects to highlight.
    view : Bounds, optional
        The part of the map to show. By default all.

    Returns
    -------
    Chart
        The map, for `save_figure` or `figure_bytes`.
    """
    scene, selection = scene.zoomed_to(view), selection or Selection()
    chart, front = objects_chart(scene), front_layers(scene, selection)
    layers, notes = chart.layers + labelled(front, scene, selection, view), []
    if readout := scene.readout:
        named = zip(readout.names, readout.model.prototypes, strict=True)
        notes = [f"{name}: {p.note.rstrip('.')}." for name, p in named if p.note]
    if selection.prototype is None and scene.plane.is_settled and scene.spots.piles(view):
        notes.insert(0, "× counts the objects where many lie on one spot.")
    caption = " ".join([chart.caption, *notes]).strip()
    return replace(chart, layers=layers, caption=caption, bounds=view or chart.bounds)


def objects_chart(scene: MapScene) -> Chart:
    """Draw the back of the map: its objects and outlines, without prototypes or a selection."""
    order = _shuffled(len(scene.data))
    shown = order[scene.visible[order]]
    outlines = _outlines(scene)
    caption = map_caption(scene)
    if (title := column_of(scene.colours.key, scene.data)) and scene.data.column(title).question:
        caption = f"{_OPEN_ORDER} {caption}"
    if scene.is_stale:
        caption = f"{STALE} {caption}"
    if scene.has_grid and scene.shows_graph:
        caption = f"Lines join neighbours on the model’s grid. {caption}"
    if scene.contours:
        unmarked = "" if scene.marks_support else "Nearly all objects lie on an outline. "
        caption = f"{contour_caption(scene.contours)} {unmarked}{caption}"
    if scene.style.arrows and scene.fitted:
        caption = f"{arrows_caption(scene.arrows, scene.plane)} {caption}"
    # A few labels would be buried under their many suggestions.
    on_top = scene.data.classes.codes[shown] >= 0
    parts = (shown[~on_top], shown[on_top]) if scene.suggestions else (shown,)
    points = [scene.object_points(part, opacity=scene.point_opacity) for part in parts]
    pictures = _pictures(scene, shown)
    shapes = (*_regions(scene), *_contours(scene), *outlines)
    places = scene.places.compress(scene.data.active, axis=0)
    # Hidden contours count too, so that hiding a cluster does not move the map.
    rims = [region.rings[0] for region in scene.contours.regions] if scene.contours else []
    # The names of the arrows need room beyond their tips.
    rims += [(arrow.tip + 0.12 * (arrow.tip - arrow.start))[None] for arrow in scene.arrows]
    extent = np.concatenate([places, *rims, *(shape.corners for shape in outlines)])
    ticks = () if scene.classifier_plane else None
    return Chart(
        (*shapes, *points, *_mistakes(scene, shown), *pictures, *arrow_layers(scene.arrows)),
        Bounds.around(extent, 0.08 if pictures or scene.names_objects else 0.04),
        _axis_title(scene.plane, 0),
        _axis_title(scene.plane, 1),
        equal_scale=True,
        x_ticks=ticks,
        y_ticks=ticks,
        legend=map_legend(scene),
        caption=_how_many(scene) + caption,
        scale=scene.colours.scale,
    )


@lru_cache(1)
def _shuffled(n: int) -> Indices:
    """Return a drawing order in which the last class of a sorted file does not bury the others."""
    return np.random.default_rng(0).permutation(n)


def front_layers(scene: MapScene, selection: Selection) -> tuple[Layer, ...]:
    """Draw the selection, the prototypes and the labels."""
    readout, chosen = scene.readout, selection.prototype
    objects = np.array(selection.objects, np.intp)
    objects = objects[scene.visible[objects]]
    bright = mask_of(objects if len(objects) > 1 else objects[:0], len(scene.data))
    if readout and chosen is not None:
        bright[readout.field(chosen)] = True
    lit = np.flatnonzero(bright & scene.visible)
    layers: list[Layer] = []
    if len(lit) or chosen is not None:
        # The regions must stay in sight, as they show what a drag does.
        veil = Veil(0.35) if scene.classifier_plane else Veil()
        layers += [veil, scene.object_points(lit, growth=1), *_mistakes(scene, lit)]
        if scene.style.pictures:
            order = _shuffled(len(scene.data))
            layers += _pictures(scene, order[(bright & scene.visible)[order]])
    layers += _case_layers(scene)
    layers += _model_layers(scene, readout, selection) if readout else _class_labels(scene)
    if selection.case is not None and len(scene.case_places):
        layers.append(_ring_at(scene.case_places[[selection.case]], 21))
    if len(objects) == 1:
        layers += [scene.object_points(objects, 3), _ring(scene, objects)]
    return tuple(layers)


def _pictures(scene: MapScene, objects: Indices) -> list[Layer]:
    if not (scene.style.pictures and (painter := scene.painter)):
        return []
    objects = objects[(scene.pictured & scene.data.active)[objects]]
    size, colours = _SQUARE_PICTURE if painter.square else _WIDE_PICTURE, scene.colours
    return [
        Pictures(
            scene.places[objects],
            objects,
            size,
            lambda index: painter.picture(index, None, size[0]),
            lambda index: colours.colour(int(colours.codes[index])),
        )
    ]


def labelled(
    front: tuple[Layer, ...], scene: MapScene, selection: Selection, view: Bounds | None
) -> tuple[Layer, ...]:
    """Add the names of arrows and objects, and the counts of piles, for the part in view.

    They join the labels that `front` has, since only those of one layer keep out of each other's
    way. A selected prototype has the stage for its exemplars.
    """
    if not scene.plane.is_settled:
        return front
    own = next((x for x in front if isinstance(x, Labels)), Labels(np.empty((0, 2)), (), 7))
    own_texts = list(zip(own.places, own.texts, [False] * len(own.texts), strict=False))
    arrows = [(arrow.tip, shortened(arrow.name), False) for arrow in scene.arrows]
    counts, names = [], []
    unnamed: Indices = np.empty(0, np.intp)
    if selection.prototype is None:
        piles = scene.spots.piles(view)
        piles = [p for p in piles if view is None or view.holds(scene.places[p[0]])][:_MOST_COUNTS]
        counts = [(scene.places[p].mean(axis=0), _pile_text(scene, p), True) for p in piles]
        if scene.names_objects:
            named, unnamed = _to_name(scene, view, piles)
            names = [(scene.places[at], shortened(scene.data.names[at]), True) for at in named]
    if not (arrows or counts or names):
        return front
    # In a small set every name counts, and all are shown even in a crowd.
    few = bool(names) and not len(unnamed) and len(own_texts) < _MOST_NAMES
    # A few prototypes keep their names, though arrows now run through them.
    kept = len(own_texts) if arrows and len(own_texts) <= _FEW_PROTOTYPES else 1
    first = [*own_texts[:kept], *arrows, *counts[:_FIRM_COUNTS]]
    texts = [*first, *own_texts[kept:], *counts[_FIRM_COUNTS:], *names]
    shafts = [np.linspace(arrow.start, arrow.tip, 12)[:-1] for arrow in scene.arrows]
    others = own.places[len(own.texts) :], scene.places[unnamed], *shafts
    labels = Labels(
        np.concatenate([[place for place, _, _ in texts], *others]),
        tuple(text for _, text, _ in texts),
        own.clearance,
        len(texts) if few else len(first),
        frozenset(at for at, (_, _, light) in enumerate(texts) if light),
    )
    return (*(layer for layer in front if layer is not own), labels)


def _pile_text(scene: MapScene, pile: Indices) -> str:
    if scene.names_objects and len(pile) <= 3:
        return ", ".join(shortened(scene.data.names[at], 18) for at in pile)
    return f"×{len(pile):,}"


def _to_name(scene: MapScene, view: Bounds | None, piles: list[Indices]) -> tuple[Indices, Indices]:
    """Choose the objects to name: all in view, or else the loneliest. Also give their rivals."""
    inside = scene.visible & (view.holds(scene.places) if view else True)
    for pile in piles:
        inside[pile] = False
    objects = np.flatnonzero(inside)
    if len(objects) <= _MOST_NAMES:
        return objects, objects[:0]
    places = scene.places.take(objects, axis=0)
    b = view or Bounds.around(places)
    side = max(b.right - b.left, b.top - b.bottom) / _LONELY_GRID
    xs, ys = ((places - (b.left, b.bottom)) / side).astype(np.intp).T + 1
    row = _LONELY_GRID + 3
    cells = xs * row + ys
    counts = np.bincount(cells, minlength=row * row)
    steps = (row * np.arange(-1, 2)[:, None] + np.arange(-1, 2)).ravel()
    crowds = sum(np.roll(counts, step) for step in steps)
    # One object stands for each cell, so that a crowd costs no more than a few.
    one = np.zeros(row * row, np.intp)
    one[cells] = objects
    filled = np.flatnonzero(counts)
    filled = filled[np.argsort(np.asarray(crowds)[filled], kind="stable")]
    named = filled[counts[filled] == 1][:_MOST_NAMES]
    return one[named], one[np.setdiff1d(filled, named)]


def one_case_layers(scene: MapScene, case: int) -> tuple[Layer, ...]:
    """Draw one new case with lines to its nearest known objects, for a small map."""
    assert scene.cases
    place, nearest = scene.all_case_places[[case]], scene.cases.hits(case).objects
    nearest = nearest[~scene.withheld[nearest]]
    ends = scene.places[nearest]
    return (
        Veil(0.35),
        Lines(np.stack([np.broadcast_to(place, ends.shape), ends], axis=1), INK, 1, 0.7),
        scene.object_points(nearest, growth=1),
        uniform_points(place, _case_mark(ACCENT)),
        _ring_at(place, 21),
    )


def asked_layers(scene: MapScene, index: int) -> tuple[Layer, ...]:
    """Ring the object that Teach asks about."""
    return (_ring_at(scene.places[[index]], 21),)


def dragging_layers(
    scene: MapScene, front: tuple[Layer, ...], reach: Floats, target: int | None
) -> tuple[Layer, ...]:
    """Draw the front layers, the region that a dragged prototype can reach, and its target."""
    veil, *rest = front
    rings = () if target is None else (_ring(scene, np.array([target])),)
    return (veil, Outline(reach, ACCENT, 0.09), *rest, *rings)


def _ring(scene: MapScene, objects: Indices) -> Points:
    return _ring_at(scene.places[objects], scene.point_size + 11)


def _ring_at(places: Floats, size: float) -> Points:
    return uniform_points(places, Mark(None, size=size, edge=ACCENT, edge_width=2.5))


def _case_layers(scene: MapScene) -> list[Layer]:
    """Draw new cases in their prototypes' colours. One that is unlike anything has none."""
    if not (scene.cases and scene.readout and len(scene.case_places)):
        return []
    colours = [colour for colour, _ in scene.prototype_styles(scene.readout.model)]
    colourless = scene.cases.unlike_anything | (scene.cases.winners < 0)
    which = np.where(colourless, len(colours), scene.cases.winners)
    return [Points(scene.case_places, tuple(map(_case_mark, [*colours, PAPER])), which)]


def kmeans_chart(scene: MapScene, labels: Indices) -> Chart:
    """Draw the same map, coloured as k-means cuts it."""
    marks = tuple(
        Mark(category_colour(code), category_shape(code), scene.point_size, 0.8)
        for code in range(labels.max() + 1)
    )
    points = Points(scene.places[scene.visible], marks, labels[scene.visible])
    chart = objects_chart(scene)
    return replace(chart, layers=(points,), x_title=f"k-means, k = {len(marks)}")


def prototype_points(
    scene: MapScene, model: Model, positions: Floats, shown: Indices, opacity: float = 1
) -> Points:
    """Draw the prototypes in `shown`, with a pin on those that are pinned."""
    styles = scene.prototype_styles(model)
    pinned = [index for index in shown.tolist() if model.prototypes[index].pinned]
    marks = [*(prototype_mark(*styles[index]) for index in shown), *[PIN] * len(pinned)]
    faded = tuple(replace(mark, opacity=opacity) for mark in marks)
    return Points(positions[[*shown, *pinned]], faded, np.arange(len(marks)))


def _mistakes(scene: MapScene, objects: Indices) -> list[Layer]:
    if scene.readout is None or not scene.style.mistakes:
        return []
    wrong = objects[scene.readout.misclassified[objects]]
    return [uniform_points(scene.places[wrong], replace(MISTAKE, size=scene.point_size + 1))]


def _members(scene: MapScene) -> dict[int, Floats]:
    """Return the visible places of each colour, if the colours stand for few enough groups."""
    colours = scene.colours
    if colours.gradient or len(colours.names) > 4 * DISTINCT_STYLES:
        return {}
    codes = np.where(scene.visible, colours.codes, -1)
    return {code: scene.places[codes == code] for code in np.unique(codes[codes >= 0]).tolist()}


def _regions(scene: MapScene) -> list[Outline]:
    """Shade each class's region. While the colours stand for something else, draw only borders."""
    if scene.regions is None or scene.readout is None:
        return []
    model, colours = scene.readout.model, scene.colours
    codes = dict(zip(model.labels.tolist(), class_codes(model, scene.data).tolist(), strict=True))
    by_class, shapes = colours.key in (CLASS, PREDICTION), []
    for label, pieces in scene.regions.outlines.items():
        if (colours.key, str(model.classes[label])) not in scene.style.hidden or not by_class:
            colour, fill = (colours.colour(codes[label]), 0.13) if by_class else (MUTED, 0)
            shapes += [Outline(rings[0], colour, fill, 0.6, rings[1:]) for rings in pieces]
    return shapes


def _contours(scene: MapScene) -> list[Outline]:
    if scene.contours is None or scene.readout is None:
        return []
    hidden, names = scene.style.hidden, scene.readout.names
    by_cluster = scene.colours.key == PROTOTYPE
    return [
        Outline(
            region.rings[0],
            scene.colours.colour(region.cluster) if by_cluster else MUTED,
            0.14,
            holes=region.rings[1:],
        )
        for region in scene.contours.regions
        if (PROTOTYPE, names[region.cluster]) not in hidden
    ]


def _outlines(scene: MapScene) -> list[Outline]:
    if scene.style.outlines is None:
        return []
    return [
        Outline(OUTLINES[scene.style.outlines](places), scene.colours.colour(code), 0.07)
        for code, places in _members(scene).items()
        if len(places) > 2
    ]


def _class_labels(scene: MapScene) -> list[Layer]:
    """Name each colour at its centre, until there are prototypes to carry the names."""
    # Beside named objects, it would read as the name of one.
    members = _members(scene) if scene.style.names and not scene.names_objects else {}
    if not members:
        return []
    centres = np.array([_central(places) for places in members.values()])
    names = tuple(shortened(scene.colours.names[code]) for code in members)
    return [Labels(centres, names, scene.point_size / 2 + 1)]


def _central(places: Floats) -> Floats:
    """Return the member nearest to the middle, which itself may be empty ground."""
    return places[np.hypot(*(places - np.median(places, axis=0)).T).argmin()]


def _model_layers(scene: MapScene, readout: Readout, selection: Selection) -> list[Layer]:
    model, chosen = readout.model, selection.prototype
    positions = model.positions(scene.places)
    shown = scene.visible_prototypes(model)
    layers: list[Layer] = []
    if scene.shows_graph:
        edges = readout.graph[np.isin(readout.graph, shown).all(axis=1)]
        if chosen is not None:
            edges = edges[(edges == chosen).any(axis=1)]
        layers.append(Lines(positions[edges], INK, 1, 0.7 if scene.has_grid else 0.35))
    if chosen is None:
        named = shown[np.argsort(-readout.field_sizes[shown], kind="stable")]
        # Where clusters lie on one spot, the largest is on top.
        drawn = named[::-1] if readout.clusters else shown
        layers.append(prototype_points(scene, model, positions, drawn))
        if scene.style.names:
            texts = tuple(shortened(readout.names[index]) for index in named[:_MOST_LABELS])
            layers.append(Labels(positions[named], texts, 9))
        return layers
    exemplars = selection.exemplars(readout, chosen).objects
    ends, start = scene.places[exemplars], positions[[chosen]]
    ring = Mark(None, size=scene.point_size + 7, edge=INK)
    large = replace(prototype_mark(*scene.prototype_styles(model)[chosen]), size=19, edge_width=2)
    frame = [uniform_points(start, replace(PIN, size=28))] * model.prototypes[chosen].pinned
    ranks = (f"#{rank + 1}" for rank in range(len(exemplars)))
    return [
        *layers,
        prototype_points(scene, model, positions, shown[shown != chosen], 0.55),
        Lines(np.stack([np.broadcast_to(start, ends.shape), ends], axis=1), INK, 1.5, 0.9),
        uniform_points(start, large),
        *frame,
        scene.object_points(exemplars, growth=2),
        uniform_points(ends, ring),
        Labels(np.concatenate([start, ends]), (shortened(readout.names[chosen]), *ranks), 11),
    ]
