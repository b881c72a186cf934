"""Whether two studies hold the same, found by walking them with no knowledge of the format."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass

import numpy as np

from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.learning.clusters.clusterer import Clusterer
from explorer.learning.clusters.found import Found
from explorer.learning.model import Model, Prototype
from explorer.study.clusters import Clusters
from explorer.study.data_edits import DataEdits
from explorer.study.map_cache import MapCache
from explorer.study.state import State
from explorer.study.trained import TrainedModel

SHARED = (MapCache, Found, DataEdits, Dataset, Model, Objects, Prototype, State, TrainedModel)


def assert_same(saved, reopened):
    """Field by field, and what was one object is one object again."""
    _compare(saved, reopened, "study", {})


def _compare(one, other, place, seen):
    if isinstance(one, Dissimilarities) and type(one) is not type(other):
        np.testing.assert_array_equal(one.block(slice(None)), other.block(slice(None)), place)
        return
    if isinstance(one, (*SHARED, DenseMatrix, np.ndarray)):
        if id(one) in seen:
            assert seen[id(one)][1] is other, f"{place} is no longer shared"
            return
        seen[id(one)] = (one, other)
    if isinstance(one, np.ndarray):
        assert one.dtype == other.dtype or not one.size, place
        assert one.shape == other.shape, place
        assert np.array_equal(one, other, equal_nan=one.dtype.kind == "f"), place
    elif (parts := _parts(one)) is not None:
        others = _parts(other)
        assert list(parts) == list(others), place
        for key, part in parts.items():
            _compare(part, others[key], f"{place}.{key}", seen)
    else:
        assert one == other or (one != one and other != other), place


def _parts(value):
    if is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        if isinstance(value, Clusters) and value.plane:
            # Distances on a map are not stored but computed again, and need not be shared.
            parts["clustered"] = value.clustered.block(slice(None)).copy()
        return parts
    if isinstance(value, MapCache):
        return {name: getattr(value, name) for name in ("dissimilarities", "among", "projections")}
    if isinstance(value, Clusterer):
        return {"space": value.space}
    if isinstance(value, np.random.RandomState):
        return dict(enumerate(value.get_state()))
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return value if isinstance(value, Mapping) else None
