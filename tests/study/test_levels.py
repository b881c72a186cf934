import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

import explorer
from explorer.cli.main import main
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.export.report.methods import methods
from explorer.export.script import python_lines
from explorer.study.levels import counts_along_sigma
from tests.samples import dataset_of, nested_groups

POINTS, FAMILIES, GROUPS = nested_groups()


def clustered(points):
    study = explorer.Study(dataset_of(points))
    study.train(explorer.SupportVectorClustering())
    return study


@pytest.fixture
def study():
    return clustered(POINTS)


def test_the_levels_are_nested_and_meet_every_number(study):
    coarser = np.zeros(len(POINTS), int)
    for count in (2, 3, 5, 9, 10, 40):
        study.choose_level(count)
        labels = study.model.labels_
        assert len(set(labels)) == len(set(zip(labels, coarser, strict=True))) == count
        coarser = labels


def test_both_true_levels_are_well_supported_and_none_of_a_cloud(study):
    assert study.supported_levels() == (3, 9)
    for count, truth in ((3, FAMILIES), (9, GROUPS)):
        study.choose_level(count)
        assert adjusted_rand_score(truth, study.model.labels_) == 1
    assert clustered(np.random.default_rng(0).random((300, 2))).supported_levels() == ()


def test_a_level_is_one_step_is_saved_and_governs_new_cases(study, tmp_path):
    before = study.model.labels_
    study.choose_level(3)
    study.save(tmp_path / "work.study")
    again = explorer.Study.open(tmp_path / "work.study")
    assert again.model.predict(cdist(POINTS + 0.01, POINTS)).tolist() == [*study.model.labels_]
    again.undo()
    assert again.model.labels_.tolist() == before.tolist()


def test_a_name_follows_its_members_through_levels_contours_and_a_file(study, tmp_path):
    members = study.readout.field(4)
    study.name_prototype(4, "Mine")
    study.choose_level(2)
    assert "Mine" not in study.readout.names
    study.tune()
    study.save(tmp_path / "work.study")
    again = explorer.Study.open(tmp_path / "work.study")
    again.choose_level()
    assert again.readout.field(again.readout.names.index("Mine")).tolist() == members.tolist()


@pytest.mark.parametrize("count", [0, 2.5, True, len(POINTS) + 1])
def test_a_level_that_does_not_exist_is_refused(study, count):
    with pytest.raises(InputError, match="clusters"):
        study.choose_level(count)


def test_the_methods_and_the_script_follow_the_method_in_use(study):
    assert "Louvain" in str(methods(study)) and "Ben-Hur" not in str(methods(study))
    study.choose_level(3)
    assert "the 9 clusters found were merged" in str(methods(study))
    assert "study.choose_level(3)" in python_lines(study)
    study.tune(sigma=(sigma := 2 * study.model.sigma_))
    assert study.model.sigma_ == sigma and study.readout.clusters.found.criterion
    assert "Ben-Hur" in str(methods(study)) and "Louvain" not in str(methods(study))


def test_the_counts_along_sigma_are_those_that_tuning_gives():
    study = clustered(make_moons(limits.SIGMA_SEARCH.most + 300, noise=0.06, random_state=0)[0])
    counts = counts_along_sigma(study.readout.clusters.found, 0.2)
    assert len(set(counts.values())) > 3
    for sigma in list(counts)[::4]:
        study.tune(sigma, 0.2)
        assert len(study.readout.names) == counts[sigma]


def test_the_command_line_lists_the_levels_and_takes_one(tmp_path, capsys):
    np.save(file := str(tmp_path / "D.npy"), cdist(POINTS, POINTS))
    assert main(["cluster", file]) == 0
    assert "--clusters 3    well supported" in capsys.readouterr().out
    assert main(["cluster", file, "--clusters", "3", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["recommended_level"], facts["supported_levels"]) == (9, [3, 9])
    assert facts["sigma"] is None and adjusted_rand_score(FAMILIES, facts["labels"]) == 1
