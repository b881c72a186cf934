"""A prototype for each cluster."""

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import thinned
from explorer.learning.assignment import smallest
from explorer.learning.clusters.clustering import Clustering
from explorer.learning.model import Model, Prototype

_MOST_CANDIDATES = 200
_CORE_SHARE, _CORE_SIZES = 0.1, (3, 30)


def cluster_prototypes(dissimilarities: Dissimilarities, clustering: Clustering) -> Model:
    """The mixture of the members around each cluster's medoid.

    The mean of all members would not do: that of a ring lies in its hole.
    """
    geometry = Geometry("squared", dissimilarities.typical_value)
    prototypes, most, largest = [], len(dissimilarities), _CORE_SIZES[1]
    if not dissimilarities.fits(limits.FULL_CLUSTERS):
        most = dissimilarities.sample_size(limits.CLUSTER_MEMBERS) // clustering.count**0.5
        most = max(int(most), largest)
        # Each object of a prototype is measured against all others, at every turn of sigma.
        largest = largest if dissimilarities.is_cheap else _CORE_SIZES[0]
    for cluster in range(clustering.count):
        members: Indices = np.flatnonzero(clustering.labels == cluster)
        inside = members[~clustering.outliers[members]]
        members = thinned(inside if len(inside) else members, most)
        candidates = members[:: -(-len(members) // _MOST_CANDIDATES)]
        rows = dissimilarities.block(candidates, members)
        size = int(np.clip(_CORE_SHARE * len(members), _CORE_SIZES[0], largest))
        core = np.sort(members[smallest(rows[rows.sum(axis=1, dtype=float).argmin()], size)])
        spread = float(geometry.apply(dissimilarities.block(core, core)).mean()) / 2
        weights = np.full(len(core), 1 / len(core))
        prototypes.append(Prototype(cluster, core, weights, spread))
    return Model(tuple(prototypes), geometry, len(dissimilarities), np.array([], str))
