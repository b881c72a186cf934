"""What a map shows, in the user's chosen style, and what lies under the pointer or in a lasso."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.charts.encoding import CLASS, PREDICTION, PROTOTYPE, Encoding, encode, suggestions_in
from explorer.charts.map_arrows import Arrow, arrows_on
from explorer.charts.map_spots import Spots
from explorer.charts.pictures import painter_for
from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.chart import INK, MUTED, Bounds, Mark, Points
from explorer.data.dataset import Dataset
from explorer.data.kinds.kind import Painter
from explorer.data.subsets import Condition, meeting
from explorer.learning.clusters.contours import Contours
from explorer.learning.maps.regions import Regions
from explorer.learning.model import Model
from explorer.study.classifier_map import ClassifierPlane
from explorer.study.map_cache import Plane
from explorer.study.new_cases import NewCases
from explorer.study.readout import Readout, class_codes
from explorer.study.teaching import SuggestedLabels

NO_VALUE = ""
_NEARLY_ALL = 0.9
_FIRMEST, _FIRMER_PER_PIXEL = 0.9, 0.06
EXCLUDED, NEW_CASES = ("status", "excluded"), ("status", "new")
SUGGESTED = ("status", "suggested")
_PROTOTYPE_REACH = 8
_OBJECT_REACH = 9
_SMALL_SET = 40


def support_vector(mark: Mark) -> Mark:
    """Give an object's marker the dark edge of a support vector."""
    return replace(mark, edge=INK, edge_width=1, opacity=1)


def excluded(mark: Mark) -> Mark:
    """Turn an object's marker into the grey dash of an excluded object."""
    return Mark(MUTED, "dash", mark.size + 1)


def hollow(mark: Mark) -> Mark:
    """Turn an object's marker into its outline."""
    return replace(mark, fill=None, edge=mark.fill, edge_width=1, opacity=1, size=mark.size - 1)


def labelled_mark(mark: Mark) -> Mark:
    """Make the marker of a labelled object stand out among suggestions."""
    return replace(mark, size=mark.size + 2, opacity=1)


def accepted_mark(mark: Mark) -> Mark:
    """Turn an object's marker into the small one of an accepted suggestion."""
    return replace(mark, size=max(0.6 * mark.size, 2.5), opacity=_FIRMEST)


def suggested_mark(mark: Mark) -> Mark:
    """Turn an object's marker into the small, hollow one of a suggestion."""
    return replace(hollow(mark), size=max(0.7 * mark.size, 2.5), opacity=0.8)


_ROLES = (support_vector, hollow, excluded, labelled_mark, accepted_mark, suggested_mark)


@dataclass(frozen=True)
class MapStyle:
    """How the user has chosen to see a map.

    Attributes
    ----------
    colour_by : str, optional
        A key of `encoding_titles`, or "column:" and any column's title. By default the class,
        or else the prototype.
    marker_by : str, optional
        The same for the markers' shapes. By default they follow the colours.
    hidden : frozenset of (str, str)
        Pairs of an encoding's key and a category's name, or `NO_VALUE`.
    outlines : {"hulls", "ellipses"}, optional
        What to draw around the objects of each colour.
    graph : bool, optional
        Whether prototypes are joined to their neighbours. By default only those on a grid are.
    mistakes, names : bool
        Whether misclassified objects are marked, and whether prototypes or classes are named.
    filters : tuple of Condition
        Only the objects that meet them all are drawn. `explorer.data.subsets.condition` makes one.
    object_names : bool, optional
        Whether objects are named where there is room. By default they are if at most 40 are drawn.
    pictures : bool
        Whether the objects' pictures cover their markers, as many as have room.
    arrows : bool
        Whether the columns of numbers that fit the map best are drawn as arrows.
    """

    colour_by: str | None = None
    marker_by: str | None = None
    hidden: frozenset[tuple[str, str]] = frozenset()
    outlines: str | None = None
    graph: bool | None = None
    mistakes: bool = True
    names: bool = True
    filters: tuple[Condition, ...] = ()
    object_names: bool | None = None
    pictures: bool = False
    arrows: bool = False


@dataclass(frozen=True, eq=False)
class MapScene:
    """The data on a plane, with a model and a style: all that a map is drawn from.

    Attributes
    ----------
    data : Dataset
        The objects.
    plane : Plane
        Their places, from `Study.show_map`.
    readout : Readout, optional
        The model on this data, from `Study.readout`.
    style : MapStyle
        What the colours stand for, and what is shown.
    cases : NewCases, optional
        New cases to place among the objects.
    stale : bool
        Whether objects or pairs have been changed since the map was made.
    outlined : bool
        False while the contours are being drawn in the background.
    in_view : int, optional
        How many objects the markers are sized for. By default all.
    previewed : ndarray, optional
        Each object's cluster at a level that is being tried, which then gives the colours.
    fitted : bool
        False while the arrows are being fitted in the background.
    ready_painter : Painter, optional
        What draws the objects, if that is at hand already.
    suggested : SuggestedLabels, optional
        From `Study.label_suggestions`. Without it, only accepted suggestions are drawn.
    """

    data: Dataset
    plane: Plane
    readout: Readout | None = None
    style: MapStyle = MapStyle()
    cases: NewCases | None = None
    stale: bool = False
    outlined: bool = True
    in_view: int | None = None
    previewed: Indices | None = None
    fitted: bool = True
    ready_painter: Painter | None = None
    suggested: SuggestedLabels | None = None

    @cached_property
    def places(self) -> Floats:
        """Return each object's place on the map, (objects, 2)."""
        return np.ascontiguousarray(self.plane.coordinates)

    @cached_property
    def case_places(self) -> Floats:
        """Return the places of the new cases that are shown, (cases, 2)."""
        return np.empty((0, 2)) if NEW_CASES in self.style.hidden else self.all_case_places

    @cached_property
    def all_case_places(self) -> Floats:
        """Return the places of the new cases, also if they are hidden."""
        if not self.cases:
            return np.empty((0, 2))
        plane = self.classifier_plane
        return plane.case_places(self.cases) if plane else self.cases.places(self.places)

    @property
    def classifier_plane(self) -> ClassifierPlane | None:
        """Return the plane if it is the classifier's map."""
        return self.plane if isinstance(self.plane, ClassifierPlane) else None

    @cached_property
    def regions(self) -> Regions | None:
        """Return the regions that the classes win, which only the classifier's map has."""
        plane, readout = self.classifier_plane, self.readout
        # A clustering in the making is previewed on whichever map is on show.
        return plane.regions(readout) if plane and readout and len(readout.model.classes) else None

    @property
    def is_stale(self) -> bool:
        """Tell whether redrawing would change the map. The classifier's follows its model."""
        return self.stale and not self.classifier_plane

    @cached_property
    def concealed(self) -> Mask:
        """Mark the check set, whose classes must not guide an edit. A clustering has no edits."""
        if self.readout and not self.readout.can_be_edited:
            return np.zeros(len(self.data), bool)
        return self.data.in_check

    @property
    def has_grid(self) -> bool:
        """Tell whether the model's prototypes lie on a grid."""
        return self.readout is not None and len(self.readout.model.edges) > 0

    @property
    def shows_graph(self) -> bool:
        """Tell whether neighbouring prototypes are joined by lines."""
        return self.has_grid if self.style.graph is None else self.style.graph

    @property
    def names_objects(self) -> bool:
        """Tell whether the objects' own names are written."""
        if self.style.object_names is None:
            return int(np.count_nonzero(self.visible)) <= _SMALL_SET
        return self.style.object_names

    @cached_property
    def painter(self) -> Painter | None:
        """Return what draws the objects' pictures, if they have any."""
        return self.ready_painter or painter_for(self.data)

    @cached_property
    def pictured(self) -> Mask:
        """Mark the objects whose picture may be shown. A drawn one has the colour of its class."""
        if self.painter is None:
            return np.zeros(len(self.data), bool)
        shown = self.data.attached or self.data.objects
        assert shown
        present = isinstance(shown.items, np.ndarray) or [x is not None for x in shown.items]
        return (self.painter.square | ~self.concealed) & np.array(present)

    @property
    def arrows(self) -> tuple[Arrow, ...]:
        """Return the arrows that are drawn."""
        return arrows_on(self.data, self.plane) if self.style.arrows and self.fitted else ()

    @cached_property
    def spots(self) -> Spots:
        """Return what finds the drawn objects that lie on one spot."""
        whole = Bounds.around(self.places.compress(self.data.active, axis=0))
        return Spots(np.flatnonzero(self.visible), self.places, whole)

    @cached_property
    def colours(self) -> Encoding:
        """Return what the colours stand for."""
        if self.previewed is not None:
            names = tuple(map(str, range(self.previewed.max() + 1)))
            return Encoding(PROTOTYPE, "Cluster", names, self.previewed)
        return self._encoded(self.style.colour_by, shades=True)

    @cached_property
    def markers(self) -> Encoding:
        """Return what the marker shapes stand for."""
        if self.style.marker_by in (None, self.colours.key):
            return self.colours
        return self._encoded(self.style.marker_by, shades=False)

    def _encoded(self, key: str | None, shades: bool) -> Encoding:
        encoding = encode(key, self.data, self.readout, shades)
        if encoding.key == CLASS and (found := self._suggestions):
            encoding = replace(encoding, names=found.names, codes=found.codes)
        return replace(encoding, codes=np.where(self.concealed, -1, encoding.codes))

    @cached_property
    def _suggestions(self) -> SuggestedLabels | None:
        return suggestions_in(self.data, self.suggested)

    @property
    def suggestions(self) -> SuggestedLabels | None:
        """Return the suggested classes, if the colours or markers show any."""
        return self._suggestions if CLASS in (self.colours.key, self.markers.key) else None

    @property
    def filters(self) -> tuple[Condition, ...]:
        """Return the style's filters, without those whose column an undo has taken away."""
        return tuple(each for each in self.style.filters if self.data.has_column(each.column))

    @cached_property
    def withheld(self) -> Mask:
        """Mark the check set where a filter, or a region of the map, would give it away."""
        return self.concealed & bool(self.filters or self.classifier_plane)

    @cached_property
    def passing(self) -> Mask:
        """Mark the objects that the filters let through, and that are not withheld."""
        return meeting(self.data, self.filters) & ~self.withheld

    @cached_property
    def visible(self) -> Mask:
        """Mark the objects that are drawn."""
        data = self.data
        present = data.original.active if data.original else data.active
        if EXCLUDED in self.style.hidden:
            present = data.active
        if SUGGESTED in self.style.hidden and self.suggestions:
            present = present & ~self.suggestions.pending
        colours, markers = (self._shown(e, e.codes) for e in (self.colours, self.markers))
        return present & self.passing & (self.concealed | (colours & markers))

    def zoomed_to(self, view: Bounds | None) -> "MapScene":
        """Size the markers for the objects in view. Return this very scene if nothing changes."""
        count = len(self.data)
        if view:
            count = max(1, int(np.count_nonzero(view.holds(self.places))))
        return self if self._size_for(count) == self.point_size else replace(self, in_view=count)

    @property
    def point_size(self) -> float:
        """Return the size of an object's marker, in pixels."""
        return self._size_for(self.in_view or len(self.data))

    @property
    def point_opacity(self) -> float:
        """Return the objects' opacity: lower beside prototypes, and higher as the view thins."""
        whole = 0.5 if self.readout and self.readout.prototypes_decide else 0.8
        growth = self.point_size - self._size_for(len(self.data))
        return min(whole + _FIRMER_PER_PIXEL * growth, _FIRMEST)

    def _size_for(self, count: int) -> float:
        # Support vectors have an edge, as prototypes do, and must not be taken for them.
        largest = 7 if self.readout and not self.readout.prototypes_decide else 10
        return float(np.clip(round(18.5 - 3.6 * np.log10(count)), 3, largest))

    @cached_property
    def contours(self) -> Contours | None:
        """Return the clusters' contours, or None if they have none or while the map is settling."""
        clusters = self.readout.clusters if self.readout else None
        if not (clusters and clusters.fitted.sphere and self.plane.is_settled and self.outlined):
            return None
        return clusters.contours_on(self.plane)

    @cached_property
    def marks_support(self) -> bool:
        """Tell whether support vectors get an edge: on nearly all objects it hides the colours."""
        clusters = self.readout.clusters if self.readout else None
        return clusters is not None and bool(clusters.fitted.on_boundary.mean() <= _NEARLY_ALL)

    def object_points(self, objects: Indices, growth: float = 0, opacity: float = 1) -> Points:
        """Draw objects: support vectors edged, and outliers, or else the check set, hollow."""
        roles = 2 * self.data.in_check[objects]
        if self.readout and self.readout.clusters and self.previewed is None:
            clustering = self.readout.clusters.clustering
            roles = (
                self.marks_support * clustering.on_boundary[objects]
                + 2 * clustering.outliers[objects]
            )
        if found := self.suggestions:
            origins = 4 + found.accepted[objects] + 2 * found.pending[objects]
            plain = (found.codes[objects] < 0) | self.data.in_check[objects]
            roles = np.where(plain, roles, origins)
        roles[~self.data.active[objects]] = 3
        sizes = (len(self.colours.names) + 1, len(self.markers.names) + 1, len(_ROLES) + 1)
        codes = (self.colours.codes[objects] + 1, self.markers.codes[objects] + 1, roles)
        combinations, which = np.unique(np.ravel_multi_index(codes, sizes), return_inverse=True)
        size, marks = self.point_size + growth, []
        for colour, shape, role in np.transpose(np.unravel_index(combinations, sizes)).tolist():
            mark = Mark(
                self.colours.colour(colour - 1), self.markers.shape(shape - 1), size, opacity
            )
            marks.append(_ROLES[role - 1](mark) if role else mark)
        return Points(self.places.take(objects, axis=0), tuple(marks), which)

    def prototype_styles(self, model: Model) -> list[tuple[str, str]]:
        """Return each prototype's colour and shape: those of the objects that it stands for."""
        colours = self._prototype_codes(self.colours, model).tolist()
        shapes = self._prototype_codes(self.markers, model).tolist()
        # One without a category gets the legend's circle, since a cross there means "No value".
        return [
            (self.colours.colour(colour), self.markers.shape(shape) if shape >= 0 else "circle")
            for colour, shape in zip(colours, shapes, strict=True)
        ]

    def visible_prototypes(self, model: Model) -> Indices:
        """Return the prototypes whose category is not hidden."""
        shown = np.ones(len(model.prototypes), bool)
        for encoding in (self.colours, self.markers):
            codes = self._prototype_codes(encoding, model)
            shown &= (codes < 0) | self._shown(encoding, codes)
        return np.flatnonzero(shown)

    def _prototype_codes(self, encoding: Encoding, model: Model) -> Indices:
        if encoding.key in (CLASS, PREDICTION):
            return class_codes(model, self.data)
        if encoding.key == PROTOTYPE and self.readout and model is self.readout.model:
            return np.arange(len(model.prototypes))
        return np.full(len(model.prototypes), -1)

    def _shown(self, encoding: Encoding, codes: Indices) -> Mask:
        names = (*encoding.names, NO_VALUE)
        return np.array([(encoding.key, name) not in self.style.hidden for name in names])[codes]


@dataclass(frozen=True, eq=False)
class Hit:
    """The object or prototype under the pointer."""

    index: int
    is_prototype: bool
    place: Floats


class Picker:
    """Finds what is at a place by a plain scan, which takes microseconds and needs no index."""

    def __init__(self, scene: MapScene) -> None:
        self._objects = np.flatnonzero(scene.visible)
        self._places = np.ascontiguousarray(scene.places[self._objects].T)
        self._prototypes: Indices = np.empty(0, np.intp)
        self._positions: Floats = np.empty((2, 0))
        if scene.readout:
            self._prototypes = scene.visible_prototypes(scene.readout.model)
            self._positions = scene.readout.model.positions(scene.places)[self._prototypes].T

    def at(self, place: Floats, pixel: float, objects_only: bool = False) -> Hit | None:
        """Return what is at a place, prototypes first. `pixel` is a pixel's size in data units."""
        for indices, (xs, ys), reach, is_prototype in (
            (self._prototypes, self._positions, _PROTOTYPE_REACH, True),
            (self._objects, self._places, _OBJECT_REACH, False),
        )[objects_only:]:
            squared = (xs - place[0]) ** 2 + (ys - place[1]) ** 2
            if len(indices) and squared[nearest := squared.argmin()] <= (reach * pixel) ** 2:
                return Hit(
                    int(indices[nearest]), is_prototype, np.array([xs[nearest], ys[nearest]])
                )
        return None

    def inside(self, polygon: Floats) -> Indices:
        """Return the objects that a closed line surrounds."""
        return np.sort(self._objects[enclosed(self._places, polygon)])


def enclosed(places: Floats, polygon: Floats) -> Indices:
    """Return which of some places, (2, places), lie in a polygon, by the even-odd rule."""
    low, high = polygon.min(axis=0)[:, None], polygon.max(axis=0)[:, None]
    near = np.flatnonzero(((places >= low) & (places <= high)).all(axis=0))
    near = near[np.argsort(places[1, near])]
    xs, ys = places[:, near]
    inside = np.zeros(len(near), bool)
    starts = np.searchsorted(ys, polygon[:, 1]).tolist()
    corners = polygon.tolist()
    for edge, ((x1, y1), start) in enumerate(zip(corners, starts, strict=True)):
        (x0, y0), before = corners[edge - 1], starts[edge - 1]
        if start != before:
            level = slice(min(start, before), max(start, before))
            inside[level] ^= xs[level] < x0 + (ys[level] - y0) * (x1 - x0) / (y1 - y0)
    return near[inside]
