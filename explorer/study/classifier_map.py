"""The classifier's map: the objects as a model saw them when it was trained.

Edits move prototypes and regions on it, but no object. It is not stored, as it follows from the
history. It has seen the labels, so nothing is ever learned from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.progress import Progress, Step, silent
from explorer.learning.geometry import OWN, learn_geometry
from explorer.learning.maps.class_scores import Flat, Layout, lay_out
from explorer.learning.maps.projection import CLASSIFIER, Projection
from explorer.learning.maps.regions import Ground, Regions
from explorer.learning.model import Model
from explorer.study.data_edits import edited
from explorer.study.history import Entry
from explorer.study.map_cache import FIRST_MAP, Plane
from explorer.study.new_cases import NewCases
from explorer.study.readout import Readout
from explorer.study.state import State
from explorer.study.trained import TrainedModel


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassifierPlane(Plane):
    """The plane of the classifier's map."""

    layout: Layout
    classes: tuple[str, ...]
    """The classes of the layout's scores; none if they looked random."""
    model: Model
    """The model as it was trained."""
    _grounds: list[tuple[bytes, Ground]] = field(default_factory=list, repr=False)

    @property
    def is_settled(self) -> bool:
        return True

    @property
    def is_flat(self) -> bool:
        """Whether its axes have a meaning, which those of islands lack."""
        return isinstance(self.layout, Flat)

    def regions(self, readout: Readout) -> Regions:
        """Trace the regions that the classes win.

        Parameters
        ----------
        readout : Readout
            The model with its edits, from `Study.readout`.

        Returns
        -------
        Regions
            Their outlines, and the share of decisions that they show truly.
        """
        trainable, known = readout.data.trainable, self._grounds[:]
        if not known or known[0][0] != trainable.tobytes():
            ground = Ground(self.projection.coordinates, np.flatnonzero(trainable))
            self._grounds[:] = known = [(trainable.tobytes(), ground)]
        return known[0][1].regions(readout.model.labels[readout.winners])

    def case_places(self, cases: NewCases) -> Floats:
        """Place new cases on the map.

        Parameters
        ----------
        cases : NewCases
            What `Study.classify` returned.

        Returns
        -------
        ndarray of shape (n_cases, 2)
            Their places.
        """
        if cases.points is not None:
            return self.layout.place(_as_judged(self.model, cases.points))
        # The mean of objects on several islands would lie on none of them.
        (anchors, weights), model = cases.find_anchors(), cases.readout.model
        sides, places = model.sides, self.projection.coordinates
        weights = weights * (sides[cases.readout.winners[anchors]] == sides[cases.winners, None])
        totals = weights.sum(axis=1, keepdims=True)
        among = np.einsum("ca,cax->cx", weights / np.where(totals, totals, 1), places[anchors])
        return np.where(totals, among, model.positions(places)[cases.winners])


_PLANES: WeakKeyDictionary[TrainedModel, ClassifierPlane] = WeakKeyDictionary()


def mapped_classifier(entries: Sequence[Entry], state: State) -> TrainedModel | None:
    """Find the model whose map a state shows: its own before any edit; None for no classifier."""
    trained = state.trained
    if trained is None or not trained.is_classifier:
        return None
    learned = trained.model.learned

    def shares_map(other: TrainedModel) -> bool:
        if learned or other.model.learned or not other.is_classifier:
            return other.model.learned is learned is not None
        return other.base is trained.base and other.edits is trained.edits

    earlier = (other for entry in entries for other in entry.state.models)
    return next(filter(shares_map, earlier), trained)


def known_plane(classifier: TrainedModel) -> ClassifierPlane | None:
    """Give the classifier's map if it has been made."""
    return _PLANES.get(classifier)


def chosen_plane(
    state: State,
    classifier: TrainedModel | None,
    kind: str,
    axes: tuple[int, int],
    progress: Progress = silent,
) -> Plane:
    """Make a map of any kind. Without a classifier, the first map stands in for its own."""
    if kind != CLASSIFIER:
        return state.map_cache.plane(kind, axes, progress)
    if classifier is None:
        return state.map_cache.plane(FIRST_MAP, (0, 1), progress)
    if classifier not in _PLANES:
        _PLANES[classifier] = _plane(classifier, progress)
    return _PLANES[classifier]


def _plane(trained: TrainedModel, progress: Progress) -> ClassifierPlane:
    progress(Step(0, "Making the classifier’s map"))
    model = trained.model
    if learned := model.learned:
        points, classes = _as_judged(model, learned.points), model.classes[np.unique(model.labels)]
    else:
        # Its own scores have seen each object's label, and would part even random classes.
        data = edited(trained.base, trained.edits)
        codes = np.where(data.trainable, data.classes.codes, -1)
        learned = learn_geometry({OWN: data.dissimilarities}, codes, data.group_codes, progress)
        points, classes = learned.points, np.array(data.classes.names)[np.unique(codes[codes >= 0])]
    names = tuple(classes.tolist()) if learned.shares else ()
    layout = lay_out(points, len(names))
    projection = Projection(CLASSIFIER, layout.place(points))
    return ClassifierPlane(projection, layout=layout, classes=names, model=model)


def _as_judged(model: Model, points: Floats) -> Floats:
    """Replace the class scores of points by the model's nearness to each class."""
    assert model.learned
    if not model.learned.shares:
        return points
    values, labels = model.handicapped(model.to_points(points)), model.labels
    nearness = [-values[labels == label].min(axis=0) for label in np.unique(labels)]
    return np.column_stack([*nearness, points[:, model.learned.n_scores :] / model.learned.unit])
