"""Maps and health from a sample, where comparing all pairs would take minutes."""

from dataclasses import replace

import numpy as np

from explorer.charts.catalogue import Showing
from explorer.core.arrays import Indices
from explorer.core.progress import Progress, within
from explorer.learning.health import Health, health_of
from explorer.learning.maps.kinds import project
from explorer.study.atlas import Atlas
from explorer.study.data_edits import active_part
from explorer.study.study import Study

MOST_IN_FULL = 20_000
SAMPLE = 2_000


def mappable(showing: Showing) -> Showing:
    """The same, unless its maps have yet to be made of too many objects."""
    state, data = showing.state, showing.data
    made = {"pcoa", showing.map_kind} <= state.atlas.projections.keys()
    if made or data.active.sum() <= MOST_IN_FULL:
        return showing
    atlas = Atlas(data.dissimilarities, _sample(np.flatnonzero(data.active)))
    return replace(showing, state=replace(state, atlas=atlas))


def health_for(study: Study, progress: Progress) -> Health:
    if study.data.active.sum() <= MOST_IN_FULL:
        return study.health(progress)
    part = active_part(study.data)
    sample = part.dissimilarities.subset(_sample(np.arange(len(part))))
    pcoa = replace(project("pcoa", sample, within(progress, 0, 0.2)), shares_estimated=True)
    return health_of(part, pcoa, within(progress, 0.2, 1))


def _sample(objects: Indices) -> Indices:
    return np.sort(np.random.default_rng(0).permutation(objects)[:SAMPLE])
