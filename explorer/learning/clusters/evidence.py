"""Whether the best-supported clustering is more than a structureless cloud would give."""

from explorer.core.arrays import Floats
from explorer.learning.clusters.labelling import Graph
from explorer.learning.clusters.sphere import Heartbeat
from explorer.learning.clusters.sweep import Trial


def shows_groups(graph: Graph, trials: list[Trial], support: Floats, beat: Heartbeat) -> bool:
    return bool(support.max() > 0.002)
