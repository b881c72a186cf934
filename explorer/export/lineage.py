"""Where the current model came from, and what has been done to it since."""

from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

import numpy as np

from explorer.learning.model import Model
from explorer.study.atlas import Atlas
from explorer.study.state import State
from explorer.study.study import Study
from explorer.study.trained import TrainedModel


@dataclass(frozen=True, eq=False)
class Lineage:
    first: TrainedModel
    """As training left it, with the data that it was trained on."""
    now: TrainedModel
    atlas: Atlas
    """The maps at the time of training."""
    refined: bool
    added: int = 0
    """How many objects it has learnt from that were added after its training."""

    @property
    def tuned(self) -> bool:
        return _tuning(self.first) != _tuning(self.now)

    @property
    def reshaped(self) -> bool:
        """Whether the prototypes are no longer those that the settings give."""
        if self.now.clusters:
            return False
        same = _same_mixtures(self.first.model, self.now.model) and not self.now.by_hand
        return not same or _classes(self.first) != _classes(self.now)

    def changes_in(self, state: State) -> list[str]:
        """What has changed since training. Added objects are no change of labels."""
        grown = len(self.first.base) < len(self.now.base)
        return state.outdating(replace(self.first, base=self.now.base) if grown else self.first)


def lineage_of(study: Study) -> Lineage | None:
    """None without a model."""
    at, history = study.state.current, study.history
    if at is None:
        return None
    # Other dissimilarities clear the models, so an earlier one may have had the same number.
    latest_first = history.entries[history.place :: -1]
    entries = list(takewhile(lambda entry: len(entry.state.models) > at, latest_first))[::-1]
    versions = [entry.state.models[at] for entry in entries]
    refined = any(
        entry.text == "Refine" and not _same_mixtures(before.model, after.model)
        for entry, (before, after) in zip(entries[1:], pairwise(versions), strict=True)
    )
    added = sum(
        after.model.n_objects - before.model.n_objects
        for before, after in pairwise(versions)
        if not _same_mixtures(before.model, after.model)
    )
    return Lineage(versions[0], versions[-1], entries[0].state.atlas, refined, added)


def _tuning(trained: TrainedModel) -> tuple[float, float] | None:
    sphere = trained.clusters.fitted.sphere if trained.clusters else None
    return (sphere.sigma, sphere.outlier_share) if sphere else None


def _classes(trained: TrainedModel) -> list[str]:
    model = trained.model
    return model.classes[model.labels].tolist() if len(model.classes) else []


def _same_mixtures(one: Model, other: Model) -> bool:
    return len(one.prototypes) == len(other.prototypes) and all(
        np.array_equal(p.support, q.support) and np.array_equal(p.weights, q.weights)
        for p, q in zip(one.prototypes, other.prototypes, strict=True)
    )
