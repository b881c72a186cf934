"""What else a clustering could be: its well-supported levels, and the counts along sigma."""

import numpy as np

from explorer.core.progress import Progress, Step, silent, within
from explorer.learning.clusters.found import Found

# The merge that ends a lasting level is so many times higher than the one that made it.
_LASTING = 1.4
_MOST_TESTED, _MOST_SUPPORTED = 20, 6
_FINEST, _TIMES_FINER = 60, 4


def finest_offered(found: Found) -> int:
    """Give the finest level worth browsing. Finer ones can still be asked for by number."""
    assert found.levels
    return min(found.levels.n_leaves, max(_FINEST, _TIMES_FINER * found.clustering.count))


def supported_levels(found: Found, progress: Progress = silent) -> tuple[int, ...]:
    """List the levels that last long in the tree, and part all clusters by gaps or valleys.

    Neither is enough alone: the first cuts of a uniform cloud last long, and any merge of
    separate groups leaves gaps.
    """
    # It loads numba, which the window must not wait for as it starts.
    from explorer.learning.clusters.separation import separations

    if found.levels is None or found.clusterer is None:
        return ()
    heights = found.levels.heights[::-1][: finest_offered(found)]
    ends, starts = heights[:-1], heights[1:]
    ratios = np.divide(ends, starts, out=np.zeros_like(starts), where=starts > 0)
    lasting = np.argsort(-ratios, kind="stable")[:_MOST_TESTED]
    counts = (lasting[ratios[lasting] >= _LASTING] + 2).tolist()
    graph, core = found.clusterer.true_graph(within(progress, 0, 0)), found.clusterer.space.objects
    supported = []
    for done, count in enumerate(counts):
        progress(Step(done / len(counts), "Judging the levels"))
        if "none" not in separations(graph, found.levels.cut(count)[core]):
            supported.append(count)
    return tuple(sorted(supported[:_MOST_SUPPORTED]))


def counts_along_sigma(
    found: Found, outlier_share: float, progress: Progress = silent
) -> dict[float, int]:
    """Count the clusters at every other sigma of the search.

    The search's own counts are of a sample and of a few shares, so tuning would not give them.
    """
    assert found.search and found.clusterer
    sigmas, counts = sorted({candidate.sigma for candidate in found.search.tried})[::2], {}
    for done, sigma in enumerate(sigmas):
        stage = within(progress, done / len(sigmas), (done + 1) / len(sigmas))
        counts[sigma] = found.clusterer.at(sigma, outlier_share, stage).count
    return counts
