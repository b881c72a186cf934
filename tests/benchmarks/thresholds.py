"""Hierarchical clustering: `python -m tests.benchmarks.thresholds [OBJECTS]`, beside SciPy."""

import csv
import sys
import time

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

import explorer
from explorer.core.matrix.building import from_square
from tests.benchmarks.harness import reference, report


def jobs():
    folder = reference() / "data" / "jobs"
    study = explorer.Study(explorer.load(folder / "listeria" / "alleles.tsv.gz"))
    with (folder / "listeria" / "reportree_clusters.tsv").open() as file:
        theirs = {row["sample"]: row for row in csv.DictReader(file, delimiter="\t")}
    active = np.flatnonzero(study.data.active)
    for alleles in (4, 7, 15):
        labels = study.train(explorer.HierarchicalClustering(alleles)).labels_[active]
        expected = [theirs[study.data.names[at]][f"MST-{alleles}x1.0"] for at in active]
        report(study.state.trained.summary, f"ARI {adjusted_rand_score(expected, labels):.3f}")
    folder /= "vaginal"
    data = explorer.load(folder / "taxatable.txt", folder / "mapping.txt", "Community_group")
    ward = explorer.HierarchicalClustering(n_clusters=5, linkage="ward")
    labels = explorer.Study(data).train(ward).labels_
    score = adjusted_rand_score(data.labels, labels)
    report("vaginal samples, Ward given five", f"ARI {score:.3f}", "0.8")


def speed(n):
    condensed = pdist(np.random.default_rng(0).normal(size=(n, 8)).astype(np.float32))
    matrix = from_square(squareform(condensed.astype(np.float32)))
    for linkage in ("single", "average", "complete", "ward"):
        start = time.process_time()
        ours = explorer.HierarchicalClustering(n_clusters=9, linkage=linkage).fit(matrix).labels_
        middle = time.process_time()
        theirs = hierarchy.fcluster(hierarchy.linkage(condensed, linkage), 9, "maxclust")
        ratio = (time.process_time() - middle) / (middle - start)
        same = f"ARI {adjusted_rand_score(ours, theirs):.3f}"
        report(f"{linkage}, {n:,} objects", f"{middle - start:.2f} s, {ratio:.1f}x SciPy, {same}")


if __name__ == "__main__":
    jobs()
    speed(int(sys.argv[1]) if sys.argv[1:] else 5000)
