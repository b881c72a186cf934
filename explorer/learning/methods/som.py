"""The relational self-organising map: typical cases on a grid whose neighbours are alike."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from explorer.core.progress import Progress, silent
from explorer.learning.methods.method import (
    NYSTROM,
    RELATIONAL,
    TOPOGRAPHIC,
    TYPICAL_CASES,
    Method,
    Reference,
    Training,
    citation,
)
from explorer.learning.methods.settings import LANDMARKS, SEED, VECTORS, Count, Values

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from explorer.core.arrays import Floats, Indices
    from explorer.core.geometry import GeometryKind
    from explorer.core.matrix.protocol import Dissimilarities
    from explorer.learning.calibration import Relearn
    from explorer.learning.editing.weighting import Context
    from explorer.learning.model import Model
    from explorer.learning.neural_gas import Pull
    from explorer.learning.solvers import State

_STEPS = 30
# In steps on the grid. A narrower neighbourhood would no longer keep the grid in order.
_LAST_WIDTH = 0.5
_TEXT = "Fitting the grid"

_KOHONEN = Reference(
    "Kohonen 2001", "Kohonen T (2001). Self-Organizing Maps, 3rd edition. Springer, New York."
)
_GRID_HELP = "The grid has a prototype where each row meets each column."
_ROWS = Count(
    "n_rows", 4, "Rows", "--grid-rows", f"Rows of the grid. {_GRID_HELP}", advanced=False, most=30
)
_COLUMNS = Count(
    "n_columns",
    4,
    "Columns",
    "--grid-columns",
    f"Columns of the grid. {_GRID_HELP}",
    advanced=False,
    most=30,
)


def _define_estimator() -> type:
    from explorer.learning.estimators.inputs import drawn_seed, for_data, require_count
    from explorer.learning.estimators.relational import TypicalCasesMixin, has_feature_space

    class RelationalSOM(TypicalCasesMixin):
        """Typical cases on a rectangular grid, learned from dissimilarities alone.

        The batch self-organising map [1]_ in its relational form [2]_. Each object pulls its
        nearest prototype and, more weakly, that one's neighbours on the grid. With `y`, each
        prototype takes the commonest class among the objects that it wins; without, `predict`
        gives its index, `row * n_columns + column`.

        Parameters
        ----------
        n_rows, n_columns : int, default=4
            The size of the grid. It starts along the first two principal coordinates.
        metric : {"precomputed", "kernel", "euclidean"}, default="precomputed"
            `X` holds dissimilarities, a kernel matrix or plain vectors.
        n_landmarks : int, "auto" or None, default="auto"
            Train and predict from the columns of this many objects, as in `RelationalGLVQ`.
        random_state : int, RandomState or None, default=0
            Draws the landmarks. Nothing else is random.

        Attributes
        ----------
        model_ : Model
            The trained prototypes, row by row, as a frozen value.
        classes_ : ndarray of shape (n_classes,)
            The classes seen in training, or the prototypes' indices without `y`.
        prototype_labels_ : ndarray of shape (n_prototypes,)
            Each prototype's class, or its index without `y`.
        coefficients_ : ndarray of shape (n_prototypes, n_objects)
            Each prototype's weights on the training objects.
        prototypes_ : ndarray of shape (n_prototypes, n_features)
            With metric="euclidean", each prototype's weighted mean of the vectors.
        graph_ : ndarray of shape (n_edges, 2)
            The pairs of prototypes that are neighbours on the grid.

        References
        ----------
        .. [1] Kohonen T (2001). Self-Organizing Maps, 3rd edition. Springer, New York.
        .. [2] Hammer B, Hasenfuss A (2010). Topographic mapping of large dissimilarity data
           sets. Neural Computation 22(9): 2229–2284.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer import RelationalSOM
        >>> x = np.array([0.0, 1, 2, 10, 11, 12, 20, 21, 22])
        >>> som = RelationalSOM(n_rows=1, n_columns=3).fit(abs(x[:, None] - x))
        >>> som.graph_.tolist()
        [[0, 1], [1, 2]]
        >>> som.predict([abs(9 - x)]).tolist()
        [1]
        """

        def __init__(
            self,
            n_rows: int = _ROWS.default,
            n_columns: int = _COLUMNS.default,
            metric: str = "precomputed",
            n_landmarks: int | str | None = "auto",
            random_state: Any = 0,
        ) -> None:
            self.n_rows = n_rows
            self.n_columns = n_columns
            self.metric = metric
            self.n_landmarks = n_landmarks
            self.random_state = random_state

        def learn(
            self,
            dissimilarities: Dissimilarities,
            codes: Indices,
            classes: NDArray[Any],
            groups: Indices | None = None,
            progress: Progress = silent,
        ) -> Model:
            require_count("n_rows", self.n_rows)
            require_count("n_columns", self.n_columns)
            kind: GeometryKind = (
                "squared" if has_feature_space(dissimilarities, self.metric) else "given"
            )
            data = self._to_train_on(dissimilarities, kind, drawn_seed(self.random_state), progress)
            model = _train(data, codes, classes, (self.n_rows, self.n_columns), kind, progress)
            return for_data(model, data, dissimilarities, progress)

    return RelationalSOM


def _train(
    data: Dissimilarities,
    codes: Indices,
    classes: NDArray[Any],
    shape: tuple[int, int],
    kind: GeometryKind,
    progress: Progress,
) -> Model:
    """Fit a grid of (rows, columns) by the batch rule, with a neighbourhood that narrows."""
    import numpy as np

    from explorer.core.geometry import Geometry
    from explorer.learning.mixtures import Mixtures, Pool
    from explorer.learning.model import Model
    from explorer.learning.neural_gas import anneal, with_majority_classes
    from explorer.learning.solvers import Reporter

    reporter, n = Reporter(progress), len(data)
    cells = np.array(list(np.ndindex(shape)))
    apart = np.abs(cells[:, None] - cells).sum(axis=2)
    geometry = Geometry(kind, data.typical_value)
    data.mixing(geometry, reporter.heartbeat).prepare()
    start = _first_cells(data, shape, lambda _: reporter.heartbeat())
    mixtures = Mixtures(data, geometry, [Pool(np.arange(n), len(cells))], reporter.heartbeat)

    def model(state: State, distances: Floats) -> Model:
        on_grid = tuple(
            replace(p, neighbours=frozenset(np.flatnonzero(apart[p.id] == 1).tolist()))
            for p in mixtures.prototypes(state.weights, state.spreads)
        )
        placed = Model(on_grid, geometry, n, classes, state.costs)
        return with_majority_classes(placed, distances, codes)

    widths = np.geomspace(max(max(shape) / 3, _LAST_WIDTH), _LAST_WIDTH, _STEPS)
    # Only the winners are read from these first distances.
    elsewhere = (np.arange(len(cells))[:, None] != start).astype(np.float32)
    states = anneal(mixtures, elsewhere, widths, release=False, pull=partial(_pull, apart))
    for step, last in enumerate(states, 1):
        reporter.step(step / _STEPS, _TEXT, partial(model, *last))
    return model(*last)


def _first_cells(data: Dissimilarities, shape: tuple[int, int], progress: Progress) -> Indices:
    """Deal the objects evenly to the cells by their principal coordinates.

    The grid's longer side follows the first axis. A grid that starts in order does not twist.
    """
    import numpy as np

    from explorer.learning.maps.projection import project

    places = project("pcoa", data, progress).coordinates
    numbers = np.arange(shape[0] * shape[1]).reshape(shape)
    strips = numbers if shape[0] > shape[1] else numbers.T
    cells = np.empty(len(data), np.intp)
    along = np.argsort(places[:, 0], kind="stable")
    for strip, members in zip(strips, np.array_split(along, len(strips)), strict=True):
        across = members[np.argsort(places[members, 1], kind="stable")]
        for cell, own in zip(strip, np.array_split(across, len(strip)), strict=True):
            cells[own] = cell
    return cells


def _pull(apart: NDArray[Any], distances: NDArray[Any], width: float) -> Floats:
    """The logits `-apart**2 / (2 * width**2)` between each prototype and each object's winner."""
    logits: Floats = (-0.5 * (apart / width) ** 2).astype("float32")
    return logits[:, distances.argmin(axis=0)]


def _neighbourhood(model: Model) -> tuple[Pull, float]:
    """Return the last pull and width of training, on what edits have left of the grid."""
    import numpy as np
    from scipy.sparse.csgraph import shortest_path

    count = len(model.prototypes)
    linked = np.zeros((count, count))
    linked[tuple(model.edges.T)] = 1
    apart = shortest_path(linked, directed=False)
    # A prototype without links is far from all others, and follows its own objects alone.
    return partial(_pull, np.minimum(apart, count + 2)), _LAST_WIDTH


class SOM(Method):
    """The self-organising map as a study trains, edits and describes it."""

    name, key, task = "RelationalSOM", "som", TYPICAL_CASES
    title, model_title = "Self-organising map", "SOM"
    help = (
        "Prototypes on a grid, so that neighbours on it are alike. It shows gradual change "
        "(relational self-organising map)."
    )
    settings = (_ROWS, _COLUMNS, VECTORS, LANDMARKS, SEED)
    references = (RELATIONAL, _KOHONEN, TOPOGRAPHIC, NYSTROM)
    define_estimator = staticmethod(_define_estimator)

    def editing(self, values: Values, context: Context) -> Context:
        return replace(super().editing(values, context), neighbourhood=_neighbourhood)

    def relearner(self, values: Values, model: Model) -> Relearn:
        shape, kind = (values["n_rows"], values["n_columns"]), model.geometry.kind
        return lambda data, codes, progress: _train(
            data, codes, model.classes, shape, kind, progress
        )

    def variants(self, values: Values) -> list[str]:
        return [f"trained as a {values['n_rows']} × {values['n_columns']} grid"]

    def paragraph(self, training: Training) -> Iterator[str]:
        rows, columns = training.values["n_rows"], training.values["n_columns"]
        yield (
            f"The {training.objects()} were summarised by {training.prototypes} on a {rows} × "
            f"{columns} grid with a relational batch self-organising map "
            f"{citation(_KOHONEN, TOPOGRAPHIC)}, using {training.basis}."
        )
        yield (
            "The grid started along the first two principal coordinates, and was trained for "
            f"{_STEPS} steps with a Gaussian neighbourhood whose last width was {_LAST_WIDTH} "
            "grid steps."
        )
        yield from training.majority_classes()


METHOD = SOM()
