"""The objects that a new case must be compared with. The window asks, so this imports little."""

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.learning.new_cases.columns import needed_columns
from explorer.study.state import State


def needed_objects(state: State) -> Indices:
    trained = state.trained
    if trained is None:
        raise InputError("The study has no model to classify with. Train one first.")
    if trained.clusters is None:
        model, data = trained.model, state.base.dissimilarities
        if not data.is_approximate or model.has_few_objects:
            return needed_columns(model)
        if state.edits.overrides or not data.is_exact(model.geometry):
            return np.sort(data.landmarks)
        return needed_columns(model.for_new(data))
    trained.clusters.require_true_dissimilarities()
    return trained.clusters.needed
