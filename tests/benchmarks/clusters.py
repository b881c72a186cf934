"""Support vector clustering against its paper and scikit-learn's HDBSCAN, on one thread.

Name parts to run only those: `python -m tests.benchmarks.clusters paper speed`.
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from numba import njit
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.svm import OneClassSVM
from threadpoolctl import threadpool_limits

from explorer import SupportVectorClustering, load, load_example
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.clusters.clusterer import Clusterer
from explorer.learning.clusters.labelling import components, graph_of
from explorer.learning.clusters.sphere import (
    SEGMENT_POINTS,
    SEGMENT_SLACK,
    along_segment,
    kernel_of,
    rate_of,
    solve,
)
from tests.benchmarks.cluster_data import small_groups, touching_blobs
from tests.benchmarks.field import one_matrix
from tests.benchmarks.harness import reference, report, shuffled_suite_set
from tests.benchmarks.large_clusters import large

TUNED_ON = ("chromosomes", "micromass", "protein213", "catcortex")
HELD_OUT = (
    "globins", "gunpoint", "italy_power", "splice", "promoters", "glycan_cystic", "glycan_leukemia"
)  # fmt: skip


def accuracy(y, labels):
    table = contingency_matrix(y, labels)
    return table[linear_sum_assignment(-table)].sum() / len(y)


def timed(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def clustered(D, y=None, **settings):
    return SupportVectorClustering(metric="precomputed", **settings).fit_predict(D, y)


def hdbscan(D):
    """Its noise joins the nearest clustered object, since ours assigns every object."""
    labels = HDBSCAN(metric="precomputed", copy=True).fit_predict(D.astype(float))
    kept = np.flatnonzero(labels >= 0)
    return labels[kept[D[:, kept].argmin(axis=1)]] if len(kept) else labels


def compare(title, sets, target=""):
    scores = []
    for name, D, y in sets:
        results, known = (clustered(D), hdbscan(D)), y != -1
        scores.append([adjusted_rand_score(y[known], labels[known]) for labels in results])
        ours, theirs = scores[-1]
        report(f"  {name}", f"{ours:.2f} ({results[0].max() + 1} clusters); HDBSCAN {theirs:.2f}")
    report(f"{title}, mean ARI", "{:.3f}; HDBSCAN {:.3f}".format(*np.mean(scores, axis=0)), target)


def shapes():
    paths = sorted((reference() / "data" / "shapes").glob("*.csv"))
    tables = {path.stem: np.loadtxt(path, delimiter=",", skiprows=1) for path in paths}
    sets = ((name, cdist(t[:, :-1], t[:, :-1]), t[:, -1]) for name, t in tables.items())
    compare("Reference shapes", sets, "0.98")
    compare("Cat cortex", [("catcortex", *shuffled_suite_set("catcortex")[:2])], "0.8")


def varied_sets(seed):
    """The rule's constants were set with the seeds 1 to 4 and 77."""
    rng = np.random.default_rng(seed)

    def with_noise(X, y, share):
        noise = rng.uniform(X.min(axis=0), X.max(axis=0), (int(share * len(X)), X.shape[1]))
        return np.vstack([X, noise]), np.r_[y, np.full(len(noise), -1)]

    y, angle = np.arange(900) % 3, rng.uniform(0, 2 * np.pi, 900)
    circle = np.c_[np.cos(angle), np.sin(angle)]
    rings = circle * (1 + y[:, None]) + rng.normal(0, 0.1, (900, 2))
    yield "three rings", rings, y
    yield "three rings, 10% noise", *with_noise(rings, y, 0.1)
    yield "three bars", np.c_[2 * angle, 2 * y] + rng.normal(0, 0.25, (900, 2)), y
    X, y = datasets.make_moons((500, 80), noise=0.07, random_state=seed)
    yield "uneven moons", X, y
    turn = np.linalg.qr(rng.normal(size=(10, 10)))[0][:2]
    yield "moons in 10 dimensions", X @ turn + rng.normal(0, 0.04, (580, 10)), y
    X, y = datasets.make_blobs(600, random_state=seed + 93)
    yield "sheared blobs", X @ [[0.6, -0.6], [-0.4, 0.8]], y
    yield "blobs, 30% noise", *with_noise(X, y, 0.3)
    yield "blobs of 700 to 15", *datasets.make_blobs([700, 150, 40, 15], 3, random_state=seed)
    X, y = datasets.make_blobs(800, 10, centers=8, cluster_std=2.5, random_state=seed)
    yield "blobs in 10 dimensions", X, y
    yield "blobs in 10 dimensions, 20% noise", *with_noise(X, y, 0.2)


def further_sets():
    rng, y = np.random.default_rng(5), np.arange(600) % 2
    t = rng.uniform(0, 1, 600)
    turn = 2 + 7 * np.sqrt(t)
    arms = turn[:, None] * np.c_[np.cos(turn + np.pi * y), np.sin(turn + np.pi * y)]
    yield "noisy spirals", arms + rng.normal(0, 0.25, (600, 2)), y
    yield "waves", np.c_[12 * t, np.sin(12 * t) + 2 * y] + rng.normal(0, 0.15, (600, 2)), y
    X, y = datasets.make_circles((500, 100), noise=0.06, factor=0.3, random_state=5)
    yield "ring and small core", X, y
    X, y = datasets.make_blobs(
        [300, 200, 100, 50, 25], 10, cluster_std=[3, 1, 2, 1, 2], random_state=5
    )
    yield "uneven spreads in 10 dimensions", X, y
    y = np.arange(600) % 4
    yield "heavy tails", 9 * np.eye(5)[y] + rng.standard_t(3, (600, 5)), y
    yield "touching boxes", 1.1 * np.c_[y // 2, y % 2] + rng.uniform(size=(600, 2)), y


def unseen_sets():
    """Kinds of data that played no part in setting the rule's constants."""
    rng = np.random.default_rng(9)
    y, t = np.arange(750) % 5, rng.normal(size=750)
    angle = 2 * np.pi * y / 5 + 0.25 * np.exp(0.3 * t)
    arms = (1 + 0.25 * t)[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    yield "pinwheel", arms + rng.normal(0, 0.05, (750, 2)), y
    y = (np.arange(600) % 4 == 0).astype(int)
    ball = rng.normal(size=(600, 10))
    ball[y == 0] *= 10 / np.linalg.norm(ball[y == 0], axis=1, keepdims=True)
    yield "shell and core in 10 dimensions", ball, y
    y, angle = np.repeat(range(4), (350, 50, 50, 150)), rng.uniform(0, 2 * np.pi, 600)
    radius, centre = np.array([5, 0.2, 0.2, 2.5]), np.array([(0, 0), (-2, 2), (2, 2), (0, 0)])
    angle[y == 3] = np.pi * 1.2 + 0.3 * angle[y == 3]
    face = centre[y] + radius[y, None] * np.c_[np.cos(angle), np.sin(angle)]
    yield "face", face + rng.normal(0, 0.15, (600, 2)), y
    y = rng.choice(6, 700, p=np.arange(1, 7) / 21)
    yield "skewed groups", 6 * np.eye(6)[y] + rng.exponential(size=(700, 6)), y
    profiles = rng.dirichlet(np.full(40, 0.5), 6)
    yield "counts", np.sqrt([rng.multinomial(60, profiles[group]) for group in y]), y


def unseen():
    for title, sets in (
        ("Kinds tuned on", [*varied_sets(77), *further_sets()]),
        ("New samples of known kinds", [*varied_sets(101), *varied_sets(102)]),
        ("Unseen kinds", unseen_sets()),
    ):
        compare(title, ((name, cdist(X, X), y) for name, X, y in sets))


def real_sets():
    for name in TUNED_ON:
        yield name, *shuffled_suite_set(name)[:2]
    X, y = datasets.load_digits(return_X_y=True)
    yield "digits", cdist(X, X), y
    X, y = datasets.load_breast_cancer(return_X_y=True)
    yield "breast cancer", cdist(X, X, "seuclidean"), y


def held_out_sets():
    """Real sets that played no part in designing the communities."""
    for name in HELD_OUT:
        yield name, *shuffled_suite_set(name)[:2]
    X, y = datasets.load_wine(return_X_y=True)
    yield "wine", cdist(X, X, "seuclidean"), y
    table = pd.read_csv(reference() / "data" / "raw" / "maldi_isolates.csv")
    X, y = table.iloc[:, 3:].to_numpy(float), table["isolate"].to_numpy()
    X, y = X[X.any(axis=1)], y[X.any(axis=1)]
    X /= X.sum(axis=1, keepdims=True)
    yield "MALDI isolates", cdist(X, X, "cityblock"), y


def real():
    for title, sets in (("Real sets tuned on", real_sets), ("Real sets held out", held_out_sets)):
        compare(title, sets())
        for name, D, y in sets():
            score = adjusted_rand_score(y, clustered(D, n_clusters=len(set(y))))
            report(f"  {name}, given {len(set(y))} clusters", f"{score:.2f}")


def with_and_without_number(D, y):
    found = SupportVectorClustering().cluster(DenseMatrix(D), np.full(len(y), -1))
    return [adjusted_rand_score(y, found.at_level(k).labels) for k in (None, len(set(y)))]


def field():
    folder, scores = reference() / "data" / "field", []
    for name, content in pd.read_csv(folder / "baselines.csv")[["set", "content"]].to_numpy():
        with np.load(folder / f"{name}.npz") as stored:
            X, y = stored["X"], stored["y"]
        scores.append(with_and_without_number(one_matrix(X, y, content), y))
        report(f"  {name}", "{:.2f}; {:.2f}".format(*scores[-1]))
    means = "{:.3f}; {:.3f}".format(*np.mean(scores, axis=0))
    report("Field sets, mean ARI; with the number given", means, "0.41; 0.46")


def vaginal():
    folder = reference() / "data" / "jobs" / "vaginal"
    data = load(folder / "taxatable.txt", folder / "mapping.txt", "Community_group")
    scores = with_and_without_number(data.matrix(), data.classes.codes)
    report("Vaginal communities, ARI; given five", "{:.3f}; {:.3f}".format(*scores), "0.8; 0.8")


def groups():
    """These seeds played no part in setting the rule's constants."""

    def measure(title, sets, target):
        scores = [adjusted_rand_score(y, clustered(cdist(X, X))) for X, y in sets]
        report(f"{title}, mean and least ARI", f"{np.mean(scores):.3f}; {min(scores):.3f}", target)

    for count, size in ((20, 3), (50, 10), (100, 10)):
        sets = (small_groups(count, size, d, seed) for d in (2, 10, 50) for seed in (101, 102, 103))
        measure(f"{count} groups of {size}", sets, "1.0")
    for count, size, gap in ((31, 100, 4.5), (30, 30, 5.5), (50, 60, 5)):
        sets = (touching_blobs(count, size, gap, seed) for seed in (101, 102, 103))
        measure(f"{count} touching blobs of {size}", sets, "0.9")


def clouds():
    rng = np.random.default_rng(101)
    for draw in (rng.normal, rng.uniform):
        for d in (2, 3, 5, 10, 20):
            samples = (draw(size=(n, d)) for n in (50, 100, 200, 500, 1000) * 2)
            single = sum(SupportVectorClustering().fit(X).n_clusters_ == 1 for X in samples)
            report(f"One cluster in {draw.__name__} clouds, {d} dimensions", f"{single} of 10", "9")


def paper():
    iris, species = datasets.load_iris(return_X_y=True)
    seeds = pd.read_csv(reference() / "data" / "raw" / "seeds.csv")
    varieties, own = seeds.pop("variety"), load_example("shapes")
    seeds = (seeds / seeds.std(ddof=0)).to_numpy()
    for name, D, y, sigma, C in (
        ("Iris", cdist(iris, iris), species, 0.28, 0.1),
        ("Seeds", cdist(seeds, seeds), varieties, 0.34, 10),
        ("Three shapes", own.matrix(), own.labels, 0.15, 100),
    ):
        for how, settings in {
            "the paper's sigma and C": {"sigma": sigma, "C": C, "graph": "complete"},
            "sigma from J, the paper's C": {"sigma": "criterion", "C": C, "graph": "complete"},
            "default": {},
            "given 3 clusters": {"n_clusters": 3},
        }.items():
            labels = clustered(D, y, **settings)
            report(f"{name}, {how}", f"{accuracy(y, labels):.2f} ({labels.max() + 1} clusters)")


def speed():
    X, y = datasets.make_moons(1000, noise=0.07, random_state=0)
    D, model = DenseMatrix(cdist(X, X)), SupportVectorClustering()
    found = model.cluster(D, y)
    whole = timed(lambda: model.cluster(D, y))
    report("Automatic run, 1,000 objects", f"{whole:.2f} s", "2 s")
    clusterer, tried = found.clusterer, found.search.tried
    drags = [timed(lambda c=c: clusterer.at(c.sigma, c.outlier_share)) for c in tried]
    report("One setting, median and worst", f"{np.median(drags):.4f} s, {max(drags):.4f} s")
    peers = [OneClassSVM(gamma=0.5 / c.sigma**2, nu=c.outlier_share, tol=1e-4) for c in tried]
    peer = timed(lambda: [svm.fit(X) for svm in peers])
    report("OneClassSVM's spheres alone over our spheres and clusters", f"{peer / sum(drags):.1f}x")
    criterion, grid = timed(lambda: clusterer.criterion(y)), timed(lambda: clusterer.grid(y))
    report("Sigma from J; from the grid", f"{criterion:.3f} s; {grid:.2f} s")


def umap_and_hdbscan(D):
    from umap import UMAP

    return HDBSCAN(copy=True).fit_predict(UMAP(metric="precomputed", n_jobs=1).fit_transform(D))


def matrices():
    """It needs umap-learn."""
    y = np.arange(5000) % 64
    lattice = np.c_[y // 8, y % 8] + np.random.default_rng(0).normal(0, 0.1, (5000, 2)), y
    for name, (X, y) in {
        "12 blobs in 50 dimensions": datasets.make_blobs(
            5000, 50, centers=12, cluster_std=7, random_state=0
        ),
        "moons": datasets.make_moons(5000, noise=0.07, random_state=0),
        "64 blobs in the plane": lattice,
    }.items():
        D = cdist(X, X).astype(np.float32)
        umap_and_hdbscan(D[:300, :300])
        score = adjusted_rand_score(y, clustered(D))
        ours, peer = timed(partial(clustered, D)), timed(partial(umap_and_hdbscan, D))
        levels = timed(
            partial(SupportVectorClustering().cluster, DenseMatrix(D), np.full(5000, -1))
        )
        times = f"{ours:.2f} s, {levels:.2f} s with the levels; UMAP and HDBSCAN {peer / ours:.1f}x"
        report(f"5,000 objects, {name}", f"ARI {score:.3f}, {times}", "2x")


@njit
def count_all_segments(squares, to_support, beta, rate, level):
    """The paper's adjacency matrix: every pair is tested, up to its first point outside."""
    inside = 0
    for i in range(len(squares)):
        for j in range(i):
            for t in SEGMENT_POINTS:
                ends = to_support[i], to_support[j]
                f = along_segment(*ends, squares[i, j], np.float32(t), beta, rate)
                if f < SEGMENT_SLACK * level:
                    break
            else:
                inside += 1
    return inside


def time_every_pair(graph, sphere, sigma):
    squares = graph.squares[sphere.inside]
    to_support = np.ascontiguousarray(squares[:, sphere.beta > 0])
    squares = np.ascontiguousarray(squares[:, sphere.inside])
    rest = to_support, sphere.beta[sphere.beta > 0].astype(np.float32), rate_of(sigma), sphere.level
    count_all_segments(squares[:2], *rest)
    return timed(lambda: count_all_segments(squares, *rest))


def labelling():
    X, _ = datasets.make_moons(5000, noise=0.07, random_state=0)
    D = cdist(X, X).astype(np.float32)
    best = Clusterer(DenseMatrix(D)).search().recommended
    graph = graph_of(D**2, np.ones(len(D), int), lambda: None)
    for share in sorted({best.outlier_share, 0.1}):
        sphere = solve(kernel_of(graph.squares, best.sigma), graph.weights, share, lambda: None)
        sparse, complete = (
            timed(lambda s=sphere, c=c: components(graph, s, best.sigma, lambda: None, c))
            for c in (False, True)
        )
        literal = time_every_pair(graph, sphere, best.sigma)
        times = f"{sparse:.3f} s; every pair {literal / sparse:.0f}x, ours {complete / sparse:.0f}x"
        report(f"Labelling 5,000 objects, outlier share {share}", times, "100x")


if __name__ == "__main__":
    every = (
        paper,
        shapes,
        unseen,
        real,
        field,
        vaginal,
        groups,
        clouds,
        speed,
        matrices,
        labelling,
        large,
    )
    parts = {f.__name__: f for f in every}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
