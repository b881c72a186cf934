"""A study's model as scripts see it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.checks import as_rows
from explorer.learning.clusters.clustering import each_alone
from explorer.learning.clusters.thresholds import groups_joined
from explorer.learning.exemplars import Among, as_array
from explorer.learning.model import Model
from explorer.study.clusters import Clusters
from explorer.study.readout import Readout
from explorer.study.trained import TrainedModel


@dataclass(frozen=True, eq=False)
class ModelView:
    """A study's model, read-only, with the settings and fitted attributes of its estimator."""

    _trained: TrainedModel
    _readout: Readout

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._trained.settings:
            raise AttributeError(f"A study's model has no attribute {name!r}")
        return self._trained.settings[name]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the settings that the model was trained with.

        Parameters
        ----------
        deep : bool
            Ignored; it is there for scikit-learn.

        Returns
        -------
        dict
            The settings by name.
        """
        return dict(self._trained.settings)

    @property
    def model_(self) -> Model:
        """The prototypes and their geometry, with all edits."""
        return self._trained.model

    @property
    def n_features_in_(self) -> int:
        """The number of the study's objects, which is the length of a row for `predict`."""
        return self.model_.n_objects

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, or the prototypes' indices if there are none."""
        model = self.model_
        return model.classes.copy() if len(model.classes) else np.arange(len(model.prototypes))

    @property
    def prototype_labels_(self) -> NDArray[Any]:
        """Each prototype's class, or its index if there are none."""
        return self.classes_[self.model_.labels] if len(self.model_.classes) else self.classes_

    @property
    def coefficients_(self) -> Floats:
        """Each object's weight in each prototype, of shape (n_prototypes, n_objects)."""
        return self.model_.coefficients()

    @property
    def graph_(self) -> Indices:
        """The pairs of neighbouring prototypes, of shape (n_edges, 2)."""
        return self._readout.graph.copy()

    @property
    def labels_(self) -> Indices:
        """Each object's cluster, or else its prototype.

        Each singleton has a later number of its own, and any other object in no cluster has -1.
        """
        if clusters := self._trained.clusters:
            return each_alone(clusters.clustering.labels, clusters.singletons)
        return self._readout.winners.copy()

    @property
    def singletons_(self) -> Mask:
        """Which objects a threshold has left alone. Only a clustering has this."""
        return self._clusters.singletons.copy()

    @property
    def threshold_(self) -> float | None:
        """The threshold in use, if any. Only a clustering has this."""
        return self._clusters.threshold

    @property
    def outliers_(self) -> Mask:
        """Which objects lie outside every cluster. Only a clustering has this."""
        return self._clusters.clustering.outliers.copy()

    @property
    def sigma_(self) -> float:
        """The kernel's width. Without contours, that of the sphere of `decision_function`."""
        clusters = self._clusters
        assert clusters.found
        sphere = clusters.fitted.sphere or clusters.found.clustering.sphere
        return sphere.sigma if sphere else clusters.support_vector_clusterer.wide[0]

    @property
    def _clusters(self) -> Clusters:
        if self._trained.clusters is None:
            raise AttributeError
        return self._trained.clusters

    def exemplars(self, k: int = 3, among: Among = "members") -> Indices:
        """List each prototype's nearest members.

        Parameters
        ----------
        k : int
            How many for each prototype.
        among : {"members", "all"}
            Its members are the objects that it wins and that have its class; copies count once.
            "all" gives the nearest of any class, as in the paper.

        Returns
        -------
        ndarray of shape (n_prototypes, k)
            The objects' indices, nearest first. A prototype with fewer members repeats its last.
        """
        readout = self._readout
        rows = [readout.exemplars(at, k, among).objects for at in range(len(readout.names))]
        return as_array(rows, k, lambda at: readout.assignment.nearest(at, k))

    def predict(self, rows: ArrayLike) -> NDArray[Any]:
        """Give new objects their classes or clusters.

        Parameters
        ----------
        rows : array-like of shape (n_new, n_objects)
            Their dissimilarities to all of the study's objects.

        Returns
        -------
        ndarray of shape (n_new,)
            The classes, or else the indices of the prototypes or clusters. With a threshold, as in
            `labels_`, and -1 for an object that stays alone.
        """
        checked = as_rows(np.asarray(rows), self.model_.n_objects)
        if self._trained.prototypes_decide:
            return self._deciding.predict(checked)
        clusters = self._clusters
        clusters.require_true_dissimilarities()
        if clusters.threshold is None:
            return clusters.place(checked[:, clusters.needed])
        return groups_joined(clusters.reach(checked[:, clusters.needed]), self.labels_)

    def decision_function(self, rows: ArrayLike) -> Floats:
        """Score new objects as the model's estimator does.

        Parameters
        ----------
        rows : array-like of shape (n_new, n_objects)
            Their dissimilarities to all of the study's objects.

        Returns
        -------
        ndarray of shape (n_new, n_classes), or (n_new,) for two classes or a clustering
            How much nearer each class is than any other. A clustering's score is positive inside
            its contours.
        """
        checked = as_rows(np.asarray(rows), self.model_.n_objects)
        if self._trained.prototypes_decide:
            return self.model_.class_scores(self._deciding.to_new(checked, precise=True))
        clusters = self._clusters
        assert clusters.found
        clusters.require_true_dissimilarities()
        clusterer = clusters.support_vector_clusterer
        sphere = clusters.fitted.sphere or clusters.found.clustering.sphere or clusterer.enclosing
        return clusterer.margins(sphere, checked[:, clusters.among[clusterer.needed]])

    @property
    def _deciding(self) -> Model:
        return self.model_.for_new(self._readout.data.dissimilarities)
