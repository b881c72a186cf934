"""The clusterer of a reopened study."""

from explorer.learning.clusters.clusterer import Clusterer

StoredClusterer = Clusterer.from_space
