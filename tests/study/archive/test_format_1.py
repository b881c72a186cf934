"""Every release must open format-1.study, whole. Never save it again, nor change these values."""

import hashlib
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import explorer
from explorer.data.objects import Objects
from explorer.data.recipes.replaying import to_training
from explorer.study.scorecard import Score, Scorecard

FILE = Path(__file__).with_name("format-1.study")
NEW = Objects("sequences", ["AAGGAAGG", "CCTTCCTTCA", "GTGTACGT", "GTGTTCCTAAGG"])


@pytest.fixture
def study():
    return explorer.Study.open(FILE)


@pytest.fixture
def new_rows(study):
    return to_training(study.state.base, NEW)


def digits(labels):
    return "".join(map(str, labels))


def test_the_file_is_the_one_that_format_1_wrote():
    assert hashlib.sha256(FILE.read_bytes()).hexdigest() == (
        "d83e3be0a87fe5c4d31ee0c221012b1968cf3101314e6c371adadfa085294495"
    )


def test_the_history_keeps_its_steps_scores_and_redo(study):
    history = study.history
    assert (len(history.entries), history.place) == (40, 38)
    assert history.entries[21].text == "Name C1 “Core”"
    assert (history.undoable, history.redoable) == ("Relabel s03 as palm", "Delete tongue b")
    scores = Scorecard(Score(16 / 17, 1.0), Score(1.0, 1.0), True, relabelled=1, excluded=1)
    assert history.entries[38].scores == scores
    assert study.scores == scores
    study.redo()
    assert study.readout.names[:4] == ("gut a", "Typical gut", "palm a", "palm b")
    assert len(study.readout.names) == 5
    for place in range(40):
        history.go_to(place)
        assert (study.readout is not None) == (place in (13, 14) or place >= 19)
        assert len(study.state.edits.excluded) == (12 <= place <= 16 or place >= 30)


def test_the_data_and_its_recipe(study, new_rows):
    data = study.state.base
    assert (data.title, len(data), data.kind) == ("Swabs", 24, "distance")
    assert (data.names[9], data.labels[9], data.groups[9]) == ("s09", "palm", "g4")
    assert list(data.metadata) == ["site", "clusters 1", "classes as opened"]
    assert data.metadata["site"][:2] == ("Graz", "Tromsø")
    assert data.notes[0] == "One name was repaired."
    assert data.objects.items[:2] == ["AAGGAAAAAAGG", "ATGGAAGTAGG"]
    assert data.matrix()[0, :4].tolist() == [0, 4, 3.5, 3]
    assert data.matrix().sum() == 3749
    assert (data.recipe.measure, data.recipe.settings["indel"]) == ("edit", 1.5)
    assert data.recipe.settings["substitution"]["C", "T"] == 0.5
    assert new_rows[0, :3].tolist() == [6, 5.5, 5]


def test_objects_of_every_kind(study):
    sequences, series, features, counts, spectra, peaks, texts, images, stacked = (
        entry.state.base.objects for entry in study.history.entries[1:10]
    )
    assert sequences.items[:3] == [None, "", "aß😀aß😀"]
    assert (series.items[0], series.items[3].tolist()) == (None, [[1.5, 1.5]])
    assert (series.kind, series.features) == ("series", ("x", "y"))
    assert (features.items[3].tolist(), features.levels) == ([0.75, 1], {1: ("red", "blue")})
    assert np.isnan(features.items[1]).all()
    assert (counts.kind, counts.items[3].tolist()) == ("counts", [5, 3, 4])
    assert (spectra.items[1].tolist(), spectra.positions.tolist()) == ([0, 1, 0], [400, 450.5, 500])
    assert (peaks.items[3].shape, peaks.items[4].tolist()) == ((0, 2), [[4, 4]])
    assert texts.items[:4] == [b"\xff\x00", None, "\udc80\n\0", "3"]
    assert (images.items[2].tolist(), images.items[3].shape) == ([[2], [2]], (2, 1, 3))
    assert (stacked.items[3].tolist(), stacked.items.dtype) == ([[43, 191], [200, 16]], np.uint8)


def test_the_edits_of_the_data(study):
    data = study.data
    assert (data.labels[3], data.original.labels[3]) == ("palm", "gut")
    assert np.flatnonzero(~data.active).tolist() == [23]
    assert np.flatnonzero(data.in_check).tolist() == [4, 5, 14, 15, 18, 19]
    assert data.matrix()[1, 0] == 0.25
    assert study.state.outdating(study.state.trained) == ["the labels"]
    study.undo()
    assert study.state.outdating(study.state.trained) == []
    study.history.go_to(25)
    assert study.data.active.tolist() == [False, True, True, True] * 6
    study.history.go_to(23)
    assert study.data.labels[::8] == ("Core", "C2", "C3")
    taken_over = study.history.entries[14].state.base
    assert (taken_over.kind, taken_over.held_out.sum()) == ("similarity", 6)
    assert (taken_over.left_out[0], taken_over.original.left_out) == (True, None)


def test_the_map(study):
    assert study.map_choice == ("metric", (0, 1))
    assert study.state.map_cache.projections["metric"].stress == 0.14723558151414845
    assert study.state.map_cache.among.tolist() == list(range(23))
    assert study.state.map_cache.dissimilarities.block(np.array([0]))[0, 1] == 0.25
    assert study.coordinates[0] == approx([5.55733898, -2.68021929])
    assert study.prototype_positions[1] == approx([5.40140053, -1.34069571])


def test_the_edited_classifier(study, new_rows):
    trained = study.state.trained
    assert (trained.method, trained.by_hand) == ("RelationalGLVQ", True)
    assert (study.model.prototypes_per_class, study.model.geometry) == (2, "rbf")
    prototype = trained.model.prototypes[1]
    assert (prototype.name, prototype.note) == ("Typical gut", "Seen in “both” cohorts")
    assert (prototype.pinned, prototype.banned, prototype.required) == (True, {2}, {1})
    assert prototype.support.tolist() == [0, 1, 3, 6, 7]
    assert prototype.weights == approx([0.49790918, 0.20976846, 0.04083647, 0.18955696, 0.06192893])
    assert trained.model.to_new(new_rows)[:, 0] == approx(
        [0.66685885, 0.45488963, 0.9363179, 0.9936699, 0.883861, 0.81115645], abs=1e-5
    )
    assert study.model.predict(new_rows).tolist() == ["gut", "palm", "tongue", "tongue"]
    assert digits(study.model.labels_) == "001110112323333345444545"


def test_the_typical_cases_and_settings_of_every_type(study):
    study.use_model(0)
    assert digits(study.model.labels_) == "111111110000000022222222"
    assert study.model.n_prototypes == 3
    assert study.model.random_state.randint(1000, size=3).tolist() == [206, 701, 998]
    settings = study.history.entries[13].state.trained.settings
    assert (settings["limits"], settings["pair"]) == ([0.5, np.inf], (1, None))
    assert settings["sizes"].tolist() == [2, 3]


def test_the_tuned_clusters(study, new_rows):
    study.use_model(1)
    assert (study.model.sigma_, study.readout.names) == (2.1, ("Core", "C2", "C3"))
    assert digits(study.model.labels_) == "000000001111111122222222"
    assert study.model.predict(new_rows).tolist() == [0, 1, 2, 2]
    clusters = study.state.trained.clusters
    search, criterion = clusters.found.search, clusters.found.criterion
    assert (len(search.tried), search.recommended.sigma) == (150, 1.8770861505099963)
    assert criterion.best_sigma == 4.4328961901175195
    assert study.model.decision_function(new_rows) == approx(
        [-0.0608134, -0.06796437, -0.06435588, -0.06714888], abs=1e-5
    )
    with pytest.raises(explorer.InputError, match="kept no levels"):
        study.choose_level(2)
    study.tune(sigma=50.0)
    assert study.readout.names == ("C1",)
    study.tune(sigma=2.1)
    assert study.readout.names == ("Core", "C2", "C3")


def test_clusters_on_a_map_and_of_a_clipped_matrix(study, new_rows):
    study.use_model(2)
    assert study.state.trained.clusters.plane.projection.kind == "pcoa"
    assert (digits(study.model.labels_), study.model.sigma_) == (
        "111111110000000000000000",
        2.992948372079502,
    )
    clipped = study.history.entries[13].state.trained.clusters
    assert "make up 33% of all" in clipped.notes[0]
    rows = new_rows[:, clipped.among] ** 3
    margins = clipped.found.clusterer.margins(clipped.fitted.sphere, rows)
    assert margins == approx([-0.09506354, -0.09272853, -0.04602645, -0.08408685], abs=1e-5)


def test_a_matrix_kept_outside(tmp_path):
    with zipfile.ZipFile(FILE) as inside, zipfile.ZipFile(tmp_path / "a.study", "w") as outside:
        records = [json.loads(line) for line in inside.open("records.jsonl")]
        at = next(record["values"] for record in records if record["record"] == "matrix")
        matrix = Path(inside.extract(member := records[at]["member"], tmp_path)).read_bytes()
        records[at] = {
            "record": "outside array",
            "path": member,
            "bytes": len(matrix),
            "sha256": hashlib.sha256(matrix).hexdigest(),
        }
        outside.writestr("records.jsonl", "\n".join(map(json.dumps, records)))
        for name in set(inside.namelist()) - {member, "records.jsonl"}:
            outside.writestr(name, inside.read(name))
    assert explorer.Study.open(tmp_path / "a.study").state.base.matrix().sum() == 3749
