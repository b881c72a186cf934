"""`Dissimilarities`: the one way in which all other code sees the data.

A kind of storage implements `__len__`, `block` and `subset`, and overrides whatever else it can
do better than the defaults here and in `Blocks`.
"""

from abc import abstractmethod
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.blocks import Blocks, Entries, Squares, mean_positive
from explorer.core.matrix.copies import identical_rows, remembered
from explorer.core.matrix.mapped import MappedFile
from explorer.core.matrix.mixing import Mixing
from explorer.core.matrix.neighbours import Adjusted, Columns, Search, columns_to
from explorer.core.matrix.nystrom import Basis, Places, choose_landmarks
from explorer.core.matrix.sampling import drawn
from explorer.core.progress import Heartbeat, Progress, Step, silent

_PASSING_LANDMARKS = 300

Override = tuple[int, int, float]
"""Two objects and their dissimilarity."""


class Dissimilarities(Blocks):
    """Symmetric, non-negative dissimilarities between n objects, with a zero diagonal."""

    overrides: tuple[Override, ...] = ()
    """The pairs that were set by hand."""
    sample_weight: Floats | None = None
    """How many objects each one stands for; None if each counts once."""
    is_from_kernel: bool = False
    """Whether they came from a kernel, so that new objects come as kernel rows."""

    @abstractmethod
    def subset(self, objects: Indices) -> "Dissimilarities":
        """Return the dissimilarities among some objects, numbered in the order given."""

    @property
    def typical_value(self) -> float:
        """The mean positive entry of a few rows; 1 if they hold none."""
        if self.is_stored or len(self) <= limits.FULL_MAP.most:
            return mean_positive(self.probe_rows())
        return self.subset(drawn(len(self), limits.FULL_MAP.most, seed=0)).typical_value

    def mixing(
        self, geometry: Geometry, heartbeat: Heartbeat = lambda: None, exact: bool = False
    ) -> Mixing:
        """Return the operations on mixtures of objects, in one geometry.

        With `exact`, mixtures go by true entries even on approximated data. That suits mixtures
        of a few objects.
        """
        return Mixing(self, geometry, heartbeat)

    def nearest(
        self,
        objects: Indices,
        among: Indices,
        k: int,
        progress: Progress = silent,
        *,
        seconds: float = 10.0,
        rough: bool = False,
        apart: Indices | None = None,
        adjusted: Adjusted | None = None,
    ) -> tuple[Indices, Floats]:
        """Find each object's nearest neighbours among some others.

        Parameters
        ----------
        objects, among
            The objects that seek neighbours, and those that may be found.
        k
            How many to find; fewer if `among` has fewer.
        progress
            Receives the reports.
        seconds
            The nominal time for measuring. If it is too short, estimates make a shortlist, and
            true entries rank that.
        rough
            Whether estimates will do as the answer, as they do for placing objects on a map.
        apart
            A number for every object of the data. Those that share one are infinitely far apart.
        adjusted
            Turns true entries to all of `among` into the squares that are compared instead.
            Shortlists do without it.

        Returns
        -------
        places, dissimilarities
            Each (objects, k), the nearest first. The places are those in `among`.
        """
        search = Search(self, objects, among, min(k, len(among)), apart, adjusted)
        return search.run(seconds, rough, progress)

    def columns_to(self, anchors: Indices, n_rows: int, progress: Progress) -> Columns:
        """Prepare to read `n_rows` objects' entries to the anchors, or estimates if that is slow.

        With `n_rows` 0, nothing is measured that an estimate can replace.
        """
        return columns_to(self, anchors, n_rows, progress)

    def squares(self, progress: Progress) -> Squares:
        def heartbeat() -> None:
            progress(Step(0, "Preparing the landmarks"))

        basis = choose_landmarks(self, _PASSING_LANDMARKS, heartbeat=heartbeat)
        geometry = Geometry("squared", basis.typical_value)
        return Places(basis.factor(geometry, heartbeat), None, heartbeat).squares(geometry.scale)

    def first_copies(self, progress: Progress, probes: Entries | None = None) -> Indices:
        """Return a number for each object that only its exact copies share.

        Only the first call searches. `probes` are true rows that are at hand.
        """
        return remembered(self, lambda: identical_rows(self, probes, progress))

    def without_overrides(self) -> "Dissimilarities":
        """Return them as they were before any pair was set by hand."""
        return self

    # Where the entries come from.

    @property
    def is_measured(self) -> bool:
        """Whether true entries come from a measure, which may be slow, when they are asked for."""
        return not self.is_stored and self.vectors is None

    @property
    def has_true_entries(self) -> bool:
        """False once the measure is gone, and `block` has only estimates to give."""
        return True

    @property
    def measured_by(self) -> Any:
        """The data layer's `Measurer`, if one measures the entries on demand."""
        return None

    @property
    def file(self) -> MappedFile | None:
        """The mapped file that the entries are read from, if they are all of it."""
        return None

    @property
    def vectors(self) -> Floats | None:
        """The user's vectors, if every entry is computed from them by one of SciPy's metrics."""
        return None

    @property
    def has_euclidean_vectors(self) -> bool:
        """Whether mixtures in the squared geometry are means of `vectors`."""
        return self.vectors is not None and self.points is not None

    # Approximation. The defaults are those of exact data.

    @property
    def approximation(self) -> Basis | None:
        """The landmarks and the entries to them, which all parts of the same data share."""
        return None

    @property
    def is_approximate(self) -> bool:
        """Whether `rows`, `estimate` and mixtures go by landmarks."""
        return self.approximation is not None

    @property
    def landmarks(self) -> Indices:
        """The landmarks, as `whole` numbers them; none for exact data."""
        return self.approximation.landmarks if self.approximation else np.empty(0, np.intp)

    def to_landmarks(self, objects: Indices, places: Indices) -> Entries:
        """Return the known entries of some objects to `landmarks[places]`."""
        if self.approximation is None:
            return np.empty((len(objects), 0))
        return self.approximation.columns[np.ix_(self.numbers(objects), places)]

    def is_exact(self, geometry: Geometry) -> bool:
        """Say whether mixtures in this geometry have their true values, but for rounding."""
        return True

    def exact(self) -> "Dissimilarities":
        """Return the same objects with true `rows`, each of which may have to be measured."""
        return self

    def whole(self) -> "Dissimilarities":
        """Return the data that holds the landmarks, of which this may be a part."""
        return self

    def numbers(self, chosen: Indices | slice) -> Indices:
        """Return some of its objects as `whole` numbers them."""
        return np.arange(*chosen.indices(len(self))) if isinstance(chosen, slice) else chosen

    def detached(self) -> "Dissimilarities":
        """Return the same with small factors of its own, to try many geometries on a sample."""
        return self

    def for_training(self, overrides: tuple[Override, ...] = ()) -> "Dissimilarities":
        """Return the same as learners see it: overridden pairs do not change an approximation.

        Approximated data takes further `overrides` among its true entries.
        """
        return self
