"""The measures that a study's classifier weighs, and those that a trained one goes by."""

from weakref import WeakKeyDictionary

from explorer.core.arrays import Floats, Indices
from explorer.core.progress import Progress, silent, within
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.data.recipes.alternatives import Alternatives
from explorer.data.recipes.measured import Measured
from explorer.data.recipes.replaying import to_prepared
from explorer.learning.geometry import OWN, Measures
from explorer.learning.model import Model

# Only the latest model's are kept, as each holds a prepared copy of the objects.
_LATEST: WeakKeyDictionary[Dataset, tuple[Alternatives, dict[str, Measured]]] = WeakKeyDictionary()


def _weighed(model: Model, data: Dataset) -> dict[str, Measured]:
    if not (model.alternatives and data.objects):
        return {}
    if data not in _LATEST or _LATEST[data][0] is not model.alternatives:
        _LATEST[data] = model.alternatives, model.alternatives.measures(data.objects)
    return _LATEST[data][1]


def _in_use(model: Model, data: Dataset) -> dict[str, Measured]:
    shares = model.learned.shares if model.learned else {}
    return {name: each for name, each in _weighed(model, data).items() if name in shares}


def weighed_measures(model: Model, data: Dataset) -> Measures:
    """Give all objects of the data under each measure that the model's training weighed."""
    return {OWN: data.dissimilarities, **_weighed(model, data)}


def measures_of(model: Model, data: Dataset) -> Measures:
    """Give all objects of the data under each measure that the model's geometry uses.

    They are prepared as in the model's training, also if objects were added since, and are
    measured only when they are read.
    """
    return {OWN: data.dissimilarities, **_in_use(model, data)}


def rows_of(
    model: Model, data: Dataset, new: Objects, columns: Indices, progress: Progress = silent
) -> dict[str, Floats]:
    """Measure new objects, in the form of the known ones, by the model's alternative measures."""
    used, rows = _in_use(model, data), {}
    for done, (name, measure) in enumerate(used.items()):
        stage = within(progress, done / len(used), (done + 1) / len(used))
        learnt = measure.measurer.prepared(within(stage, 0, 0))
        rows[name] = to_prepared(learnt, measure.measurer.recipe, new, columns, stage)
    return rows
