"""The maps against scikit-bio, scikit-learn and openTSNE, on one thread each.

Name parts to run only those: `python -m tests.benchmarks.maps classical tsne`.
The part `large` runs only when it is named.
"""

import sys
import time
import tracemalloc

import numpy as np
from scipy.spatial.distance import pdist, squareform
from threadpoolctl import threadpool_limits

from explorer import classical_mds
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.maps.projection import MAP_KINDS, project, true_neighbours
from tests.benchmarks import large_maps
from tests.benchmarks.harness import best_time, report, shuffled_suite_set

# scikit-learn's non-metric MDS sorts all pairs in every step, which takes minutes on more.
NONMETRIC_OBJECTS = 1500


def timed(work):
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def report_speed(what, ours, theirs):
    report(what, f"{ours:.3f} s against {theirs:.3f} s: {theirs / ours:.1f}x", "2x")


def classical(D):
    from skbio import DistanceMatrix
    from skbio.stats.ordination import pcoa

    ours, checked = best_time(lambda: classical_mds(D), 9), DistanceMatrix(D)
    theirs = best_time(lambda: pcoa(DistanceMatrix(D), "fsvd", 2, seed=0), 9)
    report_speed("classical_mds, scikit-bio fsvd, input checks included", ours, theirs)
    ours = best_time(lambda: classical_mds(DenseMatrix(D)), 9)
    theirs = best_time(lambda: pcoa(checked, "fsvd", 2, seed=0), 9)
    report_speed("the same without input checks", ours, theirs)


def accuracy(D):
    gram = -0.5 * D.astype(float) ** 2
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(gram)
    exact = vectors[:, :-3:-1] * np.sqrt(values[:-3:-1])
    found = classical_mds(D)
    found *= np.sign((found * exact).sum(axis=0))
    errors = np.linalg.norm(found - exact, axis=0) / np.linalg.norm(exact, axis=0)
    report("classical_mds, relative error of the worse axis", f"{errors.max():.1e}")
    shown = project("pcoa", DenseMatrix(D))
    first, negative = values[-1] / values[values > 0].sum(), -values[values < 0].sum()
    report("first axis's share, estimated and exact", f"{shown.shares[0]:.4f}, {first:.4f}")
    report(
        "negative share, estimated and exact",
        f"{shown.negative_share:.4f}, {negative / np.abs(values).sum():.4f}",
    )


def stress_of(D, coordinates, kind):
    from sklearn.isotonic import IsotonicRegression

    given, shown = squareform(D).astype(float), pdist(coordinates)
    if kind == "metric":
        targets = given * (given @ shown) / (given @ given)
    else:
        targets = IsotonicRegression().fit_transform(given, shown)
    return np.linalg.norm(shown - targets) / np.linalg.norm(shown)


def compare_mds(D, kind):
    from sklearn.manifold import smacof

    found, ours = timed(lambda: project(kind, DenseMatrix(D)).coordinates)
    # The peer gets its classical start for nothing.
    options = {"metric": kind == "metric", "init": classical_mds(D), "n_init": 1}
    peer, theirs = timed(lambda: smacof(D, **options)[0])
    report_speed(f"{kind} MDS, scikit-learn, {len(D)} objects", ours, theirs)
    stresses = f"{stress_of(D, found, kind):.5f} against {stress_of(D, peer, kind):.5f}"
    report("  stress-1", stresses, "no higher")


def metric(D):
    compare_mds(D, "metric")


def nonmetric(D):
    compare_mds(D[:NONMETRIC_OBJECTS, :NONMETRIC_OBJECTS].copy(), "nonmetric")


def tsne(D):
    import openTSNE
    from sklearn.manifold import TSNE

    neighbours, start = true_neighbours(DenseMatrix(D)), classical_mds(D)
    start *= 1e-4 / start[:, 0].std()
    found, ours = timed(lambda: project("tsne", DenseMatrix(D)).coordinates)
    peers = {
        "scikit-learn": lambda: TSNE(metric="precomputed", init=start).fit_transform(D),
        "openTSNE": lambda: openTSNE.TSNE(metric="precomputed", initialization=start).fit(D),
    }
    for name, work in peers.items():
        peer, theirs = timed(work)
        report_speed(f"t-SNE, {name}", ours, theirs)
        kept = [neighbours.preserved(np.asarray(points)) for points in (found, peer)]
        report("  neighbours preserved", f"{kept[0]:.4f} against {kept[1]:.4f}", "no lower")


def costs(D):
    for kind in MAP_KINDS:
        report(f"{kind}: time, longest wait for Cancel, peak memory", cost_of(D, kind))
    neighbours, points = true_neighbours(DenseMatrix(D)), classical_mds(D)
    report("neighbour score", f"{best_time(lambda: neighbours.preserved(points)) * 1e3:.1f} ms")


def cost_of(D, kind):
    moments = [time.process_time()]
    project(kind, DenseMatrix(D), lambda step: moments.append(time.process_time()))
    moments.append(time.process_time())
    tracemalloc.start()
    project(kind, DenseMatrix(D))
    copies = tracemalloc.get_traced_memory()[1] / (4 * D.size)
    tracemalloc.stop()
    wait = np.diff(moments).max()
    return f"{moments[-1] - moments[0]:.2f} s, {wait * 1e3:.0f} ms, {copies:.2f} float32 matrices"


if __name__ == "__main__":
    chromosomes = shuffled_suite_set("chromosomes")[0]
    for name in MAP_KINDS:  # compiles the kernels
        project(name, DenseMatrix(chromosomes[:50, :50]))
    if "large" in sys.argv[1:]:
        large_maps.run(chromosomes)
    for part in (classical, accuracy, costs, metric, nonmetric, tsne):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with threadpool_limits(1):
                part(chromosomes)
