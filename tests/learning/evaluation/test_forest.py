from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

import explorer
from explorer.core.matrix import limits
from explorer.core.progress import silent
from explorer.data.objects import Objects
from explorer.learning.evaluation.decision_tree import Trees
from explorer.learning.evaluation.forest import random_forest
from explorer.learning.evaluation.trials import Fold

N = 240
CODES = np.arange(N) % 2
NOISE = np.random.default_rng(0).normal(size=N)


def fold_of(column, levels=None, codes=CODES):
    table = Objects("features", np.column_stack([column, NOISE]), levels=levels or {})
    train, rng = np.arange(160), np.random.default_rng(0)
    return Fold(None, train, np.arange(160, N), codes[train], np.arange(2), None, rng, table=table)


@pytest.mark.parametrize(
    ("column", "levels"),
    [
        (1e-12 * CODES, None),
        (1e60 * CODES, None),
        (np.where(CODES, np.nan, 1), None),
        (np.arange(N) % 6, {0: tuple("abcdef")}),
        (np.where(CODES, np.nan, 0), {0: ("a",)}),
    ],
    ids=["tiny", "huge", "gaps", "categories", "gaps in categories"],
)
def test_the_forest_finds_the_classes_in_any_column(column, levels):
    assert np.mean(random_forest(fold_of(column, levels), silent) == CODES[160:]) > 0.95


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_the_trees_vote_as_scikit_learns_do(gaps):
    rng, codes = np.random.default_rng(0), np.arange(600) % 5
    rows = (rng.normal(size=(5, 9))[codes] + rng.normal(size=(600, 9))).astype(np.float32)
    rows[:, :3] = rows[:, :3].round()
    rows[rng.random(rows.shape) < gaps] = np.nan
    trees = Trees(rows[:300], codes[:300], rows[300:])
    for _ in range(400):
        trees.grow(rng)
    peer = RandomForestClassifier(400, random_state=0).fit(rows[:300], codes[:300])
    # Two forests of this size differ by about 0.017 by chance.
    assert np.abs(trees.votes / 400 - peer.predict_proba(rows[300:])).mean() < 0.022


def test_held_out_objects_do_not_sway_each_other():
    column = 0.1 * (CODES + np.random.default_rng(1).normal(size=N))
    before = random_forest(fold_of(column), silent)
    column[-1] = 1e20
    assert np.array_equal(random_forest(fold_of(column), silent)[:-1], before[:-1])


def test_it_takes_a_class_for_each_object_without_a_warning(recwarn):
    assert len(random_forest(fold_of(NOISE, codes=np.arange(N)), silent)) == 80 and not recwarn


def test_it_can_be_cancelled_between_its_trees():
    def cancel(step):
        if step.fraction > 0:
            raise explorer.Cancelled

    with pytest.raises(explorer.Cancelled):
        random_forest(fold_of(CODES), cancel)


def test_only_a_table_gets_a_forest_and_a_sample_is_named(tmp_path, monkeypatch):
    rows = [f"s{at},{'ab'[at % 2]},{at % 2 + x / 9:.3f},{x:.3f}" for at, x in enumerate(NOISE)]
    (tmp_path / "t.csv").write_text("\n".join(["id,class,x,y", *rows]))
    table = explorer.load(tmp_path / "t.csv")
    monkeypatch.setattr(limits.FOREST, "most", 50)
    result = explorer.Study(table).evaluate(folds=2, repeats=1)
    assert result.outcomes[-1].name == "Random forest (sample of 50)"
    assert result.accuracy(result.outcomes[-1]).mean > 0.95
    matrix = explorer.Study(replace(table, objects=None, recipe=None))
    assert matrix.evaluate(folds=2, repeats=1).outcomes[-1].name == "SVM"
