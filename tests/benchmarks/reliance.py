"""Ranking 660 taxa beside scikit-learn: `python -m tests.benchmarks.reliance`.

The peer permutes each taxon once in one fold, and its time is scaled to all ten.
"""

import time

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.inspection import permutation_importance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer

import explorer
from tests.benchmarks.harness import reference, report


def main():
    folder = reference() / "data" / "jobs" / "vaginal"
    files = folder / "taxatable.txt", folder / "mapping.txt"
    data = explorer.load(*files, "Nugent_score_category", measure="braycurtis")
    study = explorer.Study(data)
    study.reliance(folds=2)
    start = time.process_time()
    found = study.reliance()
    ours = time.process_time() - start

    shares, labels = Normalizer("l1").transform(data.objects.items), np.array(data.labels)
    train, test = found.folds.split(0)
    to_training = FunctionTransformer(cdist, kw_args={"XB": shares[train], "metric": "braycurtis"})
    peer = make_pipeline(Normalizer("l1"), to_training, explorer.RelationalGLVQ())
    start = time.process_time()
    peer.fit(shares[train], labels[train])
    theirs = permutation_importance(peer, shares[test], labels[test], n_repeats=1, random_state=0)
    seconds = len(found.folds) * (time.process_time() - start)
    report("ranking the taxa", f"{ours:.1f} s, {seconds / ours:.0f}x permutation_importance", "2x")
    report("our first taxon", found.ranking()[0][0])
    report("the peer's, in its one fold", found.names[theirs.importances_mean.argmax()])


if __name__ == "__main__":
    main()
