"""Clusters within a threshold in a study: singletons, new cases, growth, saving and wording."""

import csv
import json

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import explorer
from explorer.charts.words.descriptions import verdict
from explorer.charts.words.new_cases import brief_case_sheet, case_sheet, case_summary, explanation
from explorer.cli.main import main
from explorer.export.report.methods import methods
from explorer.export.report.page import save_report
from explorer.export.script import python_lines
from explorer.study.clusters import assess

# The isolates lie on a line: one at place p has another allele at the first p loci.
PLACES = [0, 2, 9, 20, 21, 40, 42, 60, 80]


def profiles(path, places, prefix="s"):
    rows = [["FILE", *(f"lmo{locus:04}" for locus in range(120))]]
    rows += [[f"{prefix}{at}", *(1 + (locus < at) for locus in range(120))] for at in places]
    path.write_text("\n".join("\t".join(map(str, row)) for row in rows))
    return path


@pytest.fixture
def study(tmp_path):
    study = explorer.Study(explorer.load(profiles(tmp_path / "a.tsv", PLACES), content="alleles"))
    study.train(explorer.HierarchicalClustering(7))
    return study


def test_singletons_are_in_no_cluster(study):
    assert study.state.trained.summary.startswith("3 clusters and 2 singletons within 7 alleles")
    assert study.readout.winners.tolist() == [0, 0, 0, 1, 1, 2, 2, -1, -1]
    assert study.model.labels_.tolist() == [0, 0, 0, 1, 1, 2, 2, 3, 4]
    assert verdict(study.readout, 8) == "A singleton: it is in no cluster within 7 alleles."
    assert assess(study.data, study.readout.clusters).scores.silhouette > 0.5
    study.turn_into_classes()
    assert study.data.labels[-3:] == ("C3", "", "")


def test_an_excluded_isolate_links_nothing_and_joins_nothing(study):
    study.exclude("s2")
    study.train(explorer.HierarchicalClustering(7))
    assert study.model.labels_.tolist() == [2, -1, 3, 0, 0, 1, 1, 4, 5]


def test_new_cases_join_link_pair_or_stay_alone(study, tmp_path):
    study.name_prototype(1, "Cheese")
    cases = study.classify(profiles(tmp_path / "n.tsv", [28, 15, 67, 29], "n"))
    assert [reach.outcome for reach in cases.reach] == ["joins", "links", "pairs", "alone"]
    assert cases.classes == ("Cheese", "Cheese", "", "")
    assert cases.to_winner.tolist() == [7, 5, 7, 8]
    assert "1 joins a cluster, 1 links clusters" in case_summary(cases)
    assert 'links "Cheese", "C1"' in explanation(cases, 1) and "s60" in explanation(cases, 2)
    columns = {cells.title: list(cells.values) for cells in case_sheet(cases).columns}
    assert columns["also within reach"] == ["", "C1", "s60", ""]
    brief = {cells.title: list(cells.values) for cells in brief_case_sheet(cases).columns}
    assert brief["cluster"][3] == "no match" and brief["nearest object"][2] == "s60 (in no cluster)"


def test_names_outlast_added_objects(study, tmp_path):
    study.name_prototype(2, "Cheese", "recalled")
    added = study.add_objects(profiles(tmp_path / "n.tsv", [43, 44, 45, 61, 100], "n"))
    assert study.readout.names == ("C1", "C2", "Cheese", "C4") and '"C4"' in added.notes[-1]
    assert "Grown: Cheese (+3). " in added.notes[-1]
    assert study.readout.winners.tolist() == [0, 0, 0, 1, 1, 2, 2, 3, -1, 2, 2, 2, 3, -1]
    assert not study.state.outdating(study.state.trained)
    study.add_objects(profiles(tmp_path / "m.tsv", [15, 101], "m"))
    assert study.readout.names == ("C1 + C2", "Cheese", "C4", "C5")
    assert "The 16 objects" in " ".join(methods(study))
    assert "Study.open" in python_lines(study, tmp_path / "a.tsv")
    study.group_within(3)
    cheese = study.readout.winners[5]
    assert study.readout.names[cheese] == "Cheese"
    assert study.readout.model.prototypes[cheese].note == "recalled"


def test_the_report_lists_every_member_of_an_outbreak(study, tmp_path):
    study.add_objects(profiles(tmp_path / "n.tsv", [43, 44, 45], "n"))
    save_report(study, page := tmp_path / "report.html")
    assert ">s40, s42, n43, n44, n45<" in page.read_text("utf-8")


def test_edits_govern_new_and_added_cases(study, tmp_path):
    study.merge_clusters(0, 1)
    study.set_aside("s42")
    new = profiles(tmp_path / "n.tsv", [15, 49, 100], "n")
    assert [reach.outcome for reach in study.classify(new).reach] == ["joins", "alone", "alone"]
    study.add_objects(new)
    assert study.readout.winners[-3:].tolist() == [0, -1, -1]


def test_another_threshold_is_undone_saved_reported_and_scripted(study, tmp_path):
    study.group_within(11)
    assert study.history.entries[-1].text == "Group within 11 alleles"
    assert "The threshold was 11 alleles, inclusive" in " ".join(methods(study))
    scope = {}
    exec(python_lines(study, tmp_path / "a.tsv"), scope)
    study.save(tmp_path / "a.study")
    opened = explorer.Study.open(tmp_path / "a.study")
    for each in (study, scope["study"], opened):
        assert each.model.labels_.tolist() == [0, 0, 0, 0, 0, 1, 1, 2, 3]
    opened.undo()
    assert opened.model.threshold_ == 7 and len(opened.readout.names) == 3


def test_the_methods_say_that_the_widest_gap_chose_only_while_it_does(study):
    study.train(explorer.HierarchicalClustering())
    assert "longest stretch" in " ".join(methods(study))
    study.group_within(1)
    assert "longest stretch" not in " ".join(methods(study))


def test_refusals_say_what_would_work(study):
    with pytest.raises(explorer.InputError, match="nearest two are 1 allele apart"):
        study.group_within(0)
    with pytest.raises(explorer.InputError, match="no contours"):
        study.tune(sigma=3)
    study.train(explorer.SupportVectorClustering())
    with pytest.raises(explorer.InputError, match="no threshold"):
        study.group_within(7)


def test_the_command(study, tmp_path, capsys):
    study.save(tmp_path / "a.study")
    arguments = ["cluster", str(tmp_path / "a.study"), "--threshold", "2"]
    main([*arguments, "-o", str(tmp_path / "c.csv")])
    assert "3 clusters and 3 singletons within 2 alleles" in capsys.readouterr().out
    rows = list(csv.reader((tmp_path / "c.csv").read_text("utf-8-sig").splitlines()))
    assert rows[0] == ["id", "cluster", "singleton", "separation", "stability"]
    assert rows[3] == ["s9", "", "yes", "", ""]
    main([*arguments, "--json"])
    assert json.loads(capsys.readouterr().out)["labels"] == [0, 0, 3, 1, 1, 2, 2, 4, 5]


def test_the_listeria_outbreaks_are_reportrees(reference):
    folder = reference / "data/jobs/listeria"
    study = explorer.Study(explorer.load(folder / "alleles.tsv.gz"))
    study.train(explorer.HierarchicalClustering(7))
    rows = csv.DictReader((folder / "reportree_clusters.tsv").open(), delimiter="\t")
    theirs = {row["sample"]: row["MST-7x1.0"] for row in rows}
    active = np.flatnonzero(study.data.active)
    expected = [theirs[study.data.names[at]] for at in active]
    assert adjusted_rand_score(expected, study.model.labels_[active]) > 0.97
