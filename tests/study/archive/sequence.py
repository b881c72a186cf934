"""A random sequence of edits, undos, saves and reopenings, checked at every step."""

from collections import Counter
from contextlib import suppress

import numpy as np

import explorer
from explorer.study.readout import read
from tests.study.archive.comparing import assert_same
from tests.study.archive.studies import random_edits


def predictions(study, rows):
    clusters = study.state.trained.clusters
    on_map = clusters and clusters.plane
    return (study.model.labels_ if on_map else study.model.predict(rows)).tolist()


def assert_scores_are_those_of_a_full_recomputation(study):
    incremental, trained = study.readout, study.state.trained
    full = read(explorer.Study.of(study.snapshot()).data, trained.model, trained.clusters)
    np.testing.assert_allclose(incremental.assignment.values, full.assignment.values, 1e-4, 1e-5)
    np.testing.assert_array_equal(incremental.winners, full.winners)
    assert study.scores == study.scores_of(full)


def run_sequence(data, path, seed, rounds, without=()):
    """Each round tries every edit once. Gives how often each was carried out, not refused."""
    rng, done = np.random.default_rng(seed), Counter()
    rows = data.matrix()[:: max(1, len(data) // 50)] * 1.01
    study = explorer.Study(data)
    study.train(explorer.RelationalGLVQ(2, geometry="squared"))
    start = (study.state, study.scores, study.model.coefficients_, predictions(study, rows))
    names = [name for name in random_edits(study, rng) if name not in without]
    for name in rng.permutation([*names, *["undo"] * 5, "redo", "reopen", "reopen"] * rounds):
        if name == "undo" and study.history.place > 1:
            study.undo()
        elif name == "redo":
            study.redo()
        elif name == "reopen":
            places = study.coordinates
            study.save(path)
            saved, study = study, explorer.Study.open(path)
            assert_same(saved.snapshot(), study.snapshot())
            assert predictions(study, rows) == predictions(saved, rows)
            assert study.scores == saved.scores
            np.testing.assert_array_equal(study.coordinates, places)
        elif name in names:
            before = study.state
            with suppress(explorer.InputError):
                random_edits(study, rng)[name]()
            done[str(name)] += study.state is not before
        assert_scores_are_those_of_a_full_recomputation(study)
        if study.state.trained.clusters and rng.random() < 0.5:
            study.use_model(0)
    while study.history.place > 1:
        study.undo()
    assert_same(start[0].trained, study.state.trained)
    assert study.scores == start[1]
    np.testing.assert_array_equal(study.model.coefficients_, start[2])
    assert predictions(study, rows) == start[3]
    study.undo()
    assert study.model is None
    assert_same(data, study.data)
    return done
