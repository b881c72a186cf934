import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons

import explorer
from explorer import Cancelled, HierarchicalClustering, InputError, SupportVectorClustering
from explorer.charts.words.cluster_evidence import how_real
from explorer.cli.main import main
from explorer.export.report.page import save_report

BLOBS, _ = make_blobs([50, 40, 30], 12, random_state=0)


@pytest.fixture
def clustered(tmp_path):
    def make(X, **settings):
        np.save(tmp_path / "D.npy", cdist(X, X))
        study = explorer.Study(explorer.load(tmp_path / "D.npy"))
        study.train(SupportVectorClustering(**settings))
        return study

    return make


@pytest.mark.parametrize("X", [BLOBS, make_moons(200, noise=0.04, random_state=0)[0]])
def test_true_groups_have_gaps_and_are_stable(clustered, X):
    evidence = clustered(X).cluster_evidence()
    assert set(evidence.separation) == {"gap"} and evidence.stability.min() > 0.9
    assert "are separated by gaps. In 10 subsamples" in how_real(evidence)


def test_a_sigma_set_by_hand_is_kept_in_the_subsamples(clustered):
    study = clustered(make_moons(200, noise=0.04, random_state=0)[0])
    study.tune(0.06, 0.1)
    evidence = study.cluster_evidence()
    assert len(evidence.stability) > 4 and 0.5 < evidence.stability.mean() < 0.9


def test_a_division_of_one_cloud_is_called_so_and_is_unstable(clustered):
    X = np.random.default_rng(0).normal(size=(120, 8))
    assert how_real(clustered(X).cluster_evidence()) == ""
    evidence = clustered(X, n_clusters=4).cluster_evidence()
    assert "The 4 clusters are a convenient division of one cloud" in how_real(evidence)
    assert evidence.stability.max() < 0.7


def test_edited_clusters_are_judged_as_shown_and_have_no_stability(clustered):
    study = clustered(BLOBS)
    study.set_aside(np.flatnonzero(study.model.labels_ == 0)[:4])
    study.split_cluster(0, 2)
    evidence, intact = study.cluster_evidence(), study.readout.clusters.origins >= 0
    assert evidence.separation == tuple("gap" if each else "none" for each in intact)
    assert (np.isnan(evidence.stability) == ~intact).all() and intact.sum() == 2


def test_a_chain_within_a_threshold_is_less_stable_than_a_knot(clustered):
    knot, chain, singletons = np.arange(12) / 20, 20 + np.arange(12.0), [50, 60, 70]
    study = clustered(np.r_[knot, knot[0] + 0.01, chain, singletons][:, None])
    study.train(HierarchicalClustering(threshold=1))
    evidence = study.cluster_evidence()
    assert evidence.separation == ("gap", "gap")
    assert evidence.stability[0] == 1 and evidence.stability[1] < 0.75


def test_it_can_be_cancelled_and_needs_clusters(clustered):
    def cancel(step):
        if step.fraction > 0.3:
            raise Cancelled

    study = clustered(BLOBS)
    with pytest.raises(Cancelled):
        study.cluster_evidence(cancel)
    assert study.cluster_evidence().rounds == 10
    study.undo()
    with pytest.raises(InputError, match="Find clusters first"):
        study.cluster_evidence()


def test_the_command_and_the_report_say_it_too(clustered, tmp_path, capsys):
    save_report(clustered(BLOBS), tmp_path / "report.html")
    assert "3 clusters are separated by gaps" in (tmp_path / "report.html").read_text("utf-8")
    main(["cluster", str(tmp_path / "D.npy"), "--json", "-o", str(tmp_path / "clusters.csv")])
    facts, table = json.loads(capsys.readouterr().out), pd.read_csv(tmp_path / "clusters.csv")
    assert (facts["separation"], facts["stability"]) == (["gap"] * 3, [1, 1, 1])
    assert set(zip(table["separation"], table["stability"], strict=True)) == {("gap", 1)}
