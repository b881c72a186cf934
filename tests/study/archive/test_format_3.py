"""Every release must open format-3.study and format-3-table.study, whole.

Until format 3 is released, `python -m tests.study.archive.test_format_3` writes them anew.
"""

import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.core.matrix import limits
from explorer.data.attaching import with_objects
from explorer.data.notes import find_fact
from explorer.data.objects import Embeddings

FILE = Path(__file__).with_name("format-3.study")
OF_TABLE = FILE.with_name("format-3-table.study")


def sample(folder):
    """Its history goes through all that format 3 brought."""
    rng = np.random.default_rng(0)
    points = np.repeat([(0, 0), (9, 0)], 12, axis=0) + rng.normal(size=(24, 2))
    points[1] = points[0]
    matrix = cdist(points, points).round(3)
    matrix[2, 3] += 0.5
    names = [f"s{index:02}" for index in range(24)]
    rows = [",".join([name, *map(str, row)]) for name, row in zip(names, matrix, strict=True)]
    (folder / "m.csv").write_text("\n".join([",".join(["", *names]), *rows]))
    sites = ["", *["gut"] * 11, *["palm"] * 12]
    rows = [f"{names[at]},{sites[at]},{4 + 0.13 * at:.2f}" for at in range(24)]
    (folder / "l.csv").write_text("\n".join(["id,site,pH", *rows]))

    class Mine(explorer.RelationalGLVQ):
        pass

    study = explorer.Study(explorer.load(folder / "m.csv", folder / "l.csv", "site"))
    study.use_class_column("pH", ranges=[5.5])
    study.use_class_column("site")
    study.add_name_part("name: part 1 split at digits")
    study.set_column_type("pH", "number")
    study.use_subset("pH", low=4.5, high=6)
    study.use_objects(range(10))
    study.use_subset(None)
    study.test_groups(adjust_for="pH", permutations=99)
    study.set_aside_check()
    study.evaluate({"Plain": explorer.RelationalGLVQ(1)}, folds=2, repeats=1, baselines=False)
    study.train(explorer.RelationalSOM(1, 3))
    with patch.multiple(limits.AFFINITY, most=10, fewest=0):
        study.train(explorer.AffinityPropagation())
    study.train(Mine(2, class_weights={"gut": 3}))
    study.delete_prototype(0)
    assert study.scores.check
    study.undo()
    study.refine()
    study.kept_cases = study.classify(cdist([(1, 1), (8, 0)], points)).source
    study.turn_into_classes()
    return study


def sample_of_table(folder):
    """What only a study of raw objects can hold."""
    values = np.random.default_rng(0).normal(size=(40, 3)).round(2) + np.outer(
        [0, 3] * 20, [1, 0, 0]
    )
    rows = [f"s{at},{'ab'[at % 2]},{x:.2f},{y},{z}" for at, (x, y, z) in enumerate(values)]
    (folder / "t.csv").write_text("\n".join(["id,class,x,y,z", *rows]))
    (folder / "notes").mkdir()
    for at in range(40):
        (folder / "notes" / f"s{at}.txt").write_text(f"These are the notes on case {at}.")
    data = with_objects(explorer.load(folder / "t.csv"), folder / "notes")
    embeddings = Embeddings("own-model", "00ff", np.eye(40, 2, dtype=np.float32))
    study = explorer.Study(replace(data, attached=replace(data.attached, embeddings=embeddings)))
    study.train(explorer.RelationalGLVQ(geometry="learned"))
    study.reliance(folds=4)
    study.train(explorer.HierarchicalClustering(0.5))
    study.train(explorer.SupportVectorClustering(n_clusters=2))
    study.split_cluster(0, 3)
    study.merge_clusters(0, 3)
    study.move_to_cluster(["s0", "s1"])
    study.set_aside("s2")
    study.use_model(0)
    study.relabel(range(30, 40), "")
    question = study.next_question(check=True)
    study.answer(question, "ab"[question.object % 2])
    study.skip(study.next_to_label())
    study.accept_suggestions()
    for _ in range(4):
        study.undo()
    (folder / "new.csv").write_text("id,class,ward,x,y,z\np,a,east,-1,0,0\nq,b,west,4,0,0")
    study.kept_cases = study.classify(folder / "new.csv").source
    return study


def test_the_new_cases():
    study = explorer.Study.open(OF_TABLE)
    cases = study.classify(study.kept_cases)
    assert cases.classes == cases.labels == ("a", "b")
    assert cases.source.columns["ward"] == ("east", "west")
    assert explorer.Study.open(FILE).kept_cases.values.shape == (2, 24)


def test_what_was_taught():
    study = explorer.Study.open(OF_TABLE)
    study.history.go_to(len(study.history.entries))
    assert sorted(study.label_origins()[30:]) == ["accepted suggestion"] * 9 + ["user"]
    assert study.running_estimate().checks == len(study.state.edits.taught.skipped) == 1


def test_what_the_model_relies_on():
    (evidence,) = explorer.Study.open(OF_TABLE).state.evidence
    assert (evidence.subject, evidence.result.ranking("b")[0][0]) == ("1. Classifier", "x")


def test_clusters_within_a_threshold():
    clusters = explorer.Study.open(OF_TABLE).state.models[1].clusters
    assert (clusters.threshold, clusters.found.linkage) == (0.5, "single")
    nearest = np.sort(clusters.clustered.block(slice(0, 40)), axis=1)[:, 1]
    assert clusters.singletons.tolist() == (nearest > 0.5).tolist()


def test_clusters_that_were_edited_by_hand():
    clusters = explorer.Study.open(OF_TABLE).state.models[2].clusters
    assert [step.action for step in clusters.edits.steps] == ["split", "merge", "move", "set aside"]
    assert (clusters.fitted.count, clusters.clustering.labels[:3].tolist()) == (2, [3, 3, -1])


def test_objects_that_are_attached_to_a_table():
    data = explorer.Study.open(OF_TABLE).data
    assert data.compared_columns == ("x", "y", "z")
    assert data.attached.items[7] == "These are the notes on case 7."
    assert data.attached.embeddings.vectors.tolist() == np.eye(40, 2).tolist()


def test_a_learned_geometry_with_other_measures():
    study = explorer.Study.open(OF_TABLE)
    assert study.data.recipe.automatic and len(study.readout.model.alternatives.recipes) == 5
    assert (
        study.readout.model.learned.shares.keys() & study.readout.model.alternatives.recipes.keys()
    )
    assert study.classify([[-1, 0, 0], [4, 0, 0]]).classes == ("a", "b")


@pytest.fixture(params=["as released", "saved again"])
def study(request, tmp_path):
    study = explorer.Study.open(FILE)
    if request.param == "saved again":
        study.save(tmp_path / "again.study")
        study = explorer.Study.open(tmp_path / "again.study")
    return study


def test_the_facts_about_the_data(study):
    base = study.state.base
    assert find_fact(base.notes, "averaged").values == pytest.approx((0.5,))
    assert [(each.column, each.cuts) for each in base.ranges] == [("pH", (5.5,))]
    assert base.found_columns == {"prototypes 1": ""} and len(base.sources) == 6


def test_the_sample_sheet_and_its_subsets(study):
    base = study.state.base
    assert base.column_types == {"pH": "number"}
    assert [part.title for part in base.name_parts] == ["name: part 1 split at digits"]
    subsets = filter(None, (entry.state.edits.subset for entry in study.history.entries))
    assert [subset.holds(base).sum() for subset in subsets] == [12, 10]


def test_the_history_with_its_branch(study):
    assert [entry.text for entry in study.history.entries if entry.refines] == ["Refine"]
    (branch,) = study.history.branches
    study.history.bring_back(branch)
    assert study.state.check_view == "shown" and len(study.readout.names) == 3
    assert (study.state.trained.method, study.state.trained.is_classifier) == ("Mine", True)


def test_a_grid_and_a_sample(study):
    grid, sampled, _ = (trained.model for trained in study.state.models)
    assert grid.edges.tolist() == [[0, 1], [1, 2]] and sampled.sample_size == 10


def test_the_evidence(study):
    tested, validated = (evidence.result for evidence in study.state.evidence)
    assert [(each.title, each.numeric) for each in tested.adjusted_for] == [("pH", True)]
    assert tested.n_labelled == 23 and validated.outcomes[0].name == "Plain"


def test_class_weights_and_held_out_scores(study):
    assert study.state.models[2].model.class_weights == {"gut": 3}
    validated = study.state.evidence[1].result
    assert validated.roc(validated.outcomes[0]).area == 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sample(Path(folder)).save(FILE, overwrite=True)
        sample_of_table(Path(folder)).save(OF_TABLE, overwrite=True)
