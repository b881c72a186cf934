"""Where the current model came from, and what has been done to it since."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

import numpy as np

from explorer.learning.model import Model
from explorer.study.history import Entry
from explorer.study.map_cache import MapCache
from explorer.study.state import State
from explorer.study.study import Study
from explorer.study.trained import TrainedModel


@dataclass(frozen=True, eq=False)
class Lineage:
    """The current model as it was first trained and as it is now, and what lies between."""

    first: TrainedModel
    """As training left it, with the data that it was trained on."""
    now: TrainedModel
    map_cache: MapCache
    """The maps at the time of training."""
    refined: TrainedModel | None
    """As the last refinement that moved it left it, with the data that it was refined on."""
    corrected: tuple[str, ...]
    """What had changed in the data between the training and that refinement."""
    added: int = 0
    """How many objects it has learnt from that were added after its training."""
    edited_last: bool = False
    """Whether it was refined, and edited by hand after the last time."""

    @property
    def tuned(self) -> bool:
        return _tuning(self.first) != _tuning(self.now)

    @property
    def reshaped(self) -> bool:
        """Tell whether the prototypes are no longer those that the settings give."""
        if not self.now.can_be_edited:
            return False
        same = _same_mixtures(self.first.model, self.now.model) and not self.now.by_hand
        return not same or _classes(self.first) != _classes(self.now)

    def changes_in(self, state: State) -> list[str]:
        """Return what has changed since the model was last trained or refined."""
        return _changes(state, self.refined or self.first, self.now)


def lineage_of(study: Study) -> Lineage | None:
    """Trace the current model through the study's history. Return None without a model."""
    at, history = study.state.current, study.history
    if at is None:
        return None
    # Other dissimilarities clear the models, so an earlier one may have had the same number.
    latest_first = history.entries[history.place :: -1]
    entries = list(takewhile(lambda entry: len(entry.state.models) > at, latest_first))[::-1]
    versions = [entry.state.models[at] for entry in entries]
    refined, corrected, edited_last = None, list[str](), False
    for entry, (before, after) in zip(entries[1:], pairwise(versions), strict=True):
        moved = before is not after and not _same_mixtures(before.model, after.model)
        if entry.refines and entry.state.current == at:
            edited_last = False
            if moved:
                refined, corrected = after, _changes(entry.state, versions[0], after)
        elif refined and after.by_hand and after.base is before.base:
            edited_last |= moved or _classes(before) != _classes(after)
    added = sum(
        after.model.n_objects - before.model.n_objects
        for before, after in pairwise(versions)
        if not _same_mixtures(before.model, after.model)
    )
    first, map_cache = _training_of(history.entries[: history.place + 1], at)
    return Lineage(first, versions[-1], map_cache, refined, tuple(corrected), added, edited_last)


def _training_of(entries: Sequence[Entry], at: int) -> tuple[TrainedModel, MapCache]:
    """Find a model as training left it, or the edited clustering that it was tuned from."""
    without = (place + 1 for place, entry in enumerate(entries) if len(entry.state.models) <= at)
    start = max(without, default=0)
    state = entries[start].state
    model = state.models[at]
    found = model.clusters and model.clusters.found
    for earlier, other in enumerate(state.models[:at]):
        if found and other.clusters and found.is_same_run(other.clusters.found):
            return _training_of(entries[: start + 1], earlier)
    return model, state.map_cache


def _changes(state: State, earlier: TrainedModel, later: TrainedModel) -> list[str]:
    """Added objects are no change of labels."""
    grown = len(earlier.base) < len(later.base)
    return state.outdating(replace(earlier, base=later.base) if grown else earlier)


def _tuning(trained: TrainedModel) -> tuple[float | None, ...]:
    if trained.clusters is None:
        return ()
    fitted, sphere = trained.clusters.fitted, trained.clusters.fitted.sphere
    return (sphere.sigma, sphere.outlier_share) if sphere else (fitted.count, fitted.threshold)


def _classes(trained: TrainedModel) -> list[str]:
    model = trained.model
    return model.classes[model.labels].tolist() if len(model.classes) else []


def _same_mixtures(one: Model, other: Model) -> bool:
    return len(one.prototypes) == len(other.prototypes) and all(
        np.array_equal(p.support, q.support) and np.array_equal(p.weights, q.weights)
        for p, q in zip(one.prototypes, other.prototypes, strict=True)
    )
