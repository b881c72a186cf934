import json
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_vectors
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import silent
from explorer.data.objects import Objects
from explorer.data.recipe import Recipe
from explorer.data.recipes.replaying import to_training
from explorer.study.archive.fields import KINDS
from explorer.study.archive.model_records import write_model
from explorer.study.archive.reading import read_study
from explorer.study.archive.writing import write_study
from tests.samples import blob_points, blobs
from tests.study.archive.comparing import assert_same
from tests.study.archive.studies import objects_of_every_kind, sequences


@pytest.fixture
def reopened(tmp_path):
    def reopened(study):
        study.save(tmp_path / "work.study")
        return explorer.Study.open(tmp_path / "work.study")

    return reopened


@pytest.mark.parametrize("outside", [False, True])
def test_a_study_comes_back_whole_with_all_that_its_steps_shared(snapshot, tmp_path, outside):
    write_study(snapshot, tmp_path / "a.study", outside=tmp_path / "parts" if outside else None)
    first = read_study(tmp_path / "a.study")
    assert_same(snapshot, first)
    write_study(first, tmp_path / "b.study")
    assert_same(snapshot, read_study(tmp_path / "b.study"))


def test_reopening_outdates_no_model_and_recomputes_only_the_edited_row(snapshot, reopened):
    saved = explorer.Study.of(snapshot)
    study = reopened(saved)
    outdated = [
        [[e.state.outdating(model) for model in e.state.models] for e in each.history.entries]
        for each in (saved, study)
    ]
    assert outdated[0] == outdated[1]
    after_deleting = study.history.entries[-1].state.trained.model
    assert len(study.readout.rows_for(study.data, after_deleting)) == 5


def test_the_file_is_a_zip_of_strict_json_and_plain_arrays(snapshot, tmp_path):
    write_study(snapshot, tmp_path / "a.study")
    with zipfile.ZipFile(tmp_path / "a.study") as archive:
        header, records, *arrays = archive.namelist()
        assert json.loads(archive.read(header))["version"] == 3
        for line in archive.read(records).splitlines():
            assert "record" in json.loads(line, parse_constant=pytest.fail)
        assert all(np.load(archive.open(name), allow_pickle=False).ndim for name in arrays)


@pytest.mark.parametrize("kind", objects_of_every_kind(6))
def test_objects_of_every_kind_come_back(kind, reopened):
    data = blobs(2, objects=objects_of_every_kind(6)[kind])
    assert_same(data, reopened(explorer.Study(data)).data)


@pytest.mark.parametrize(
    "matrix",
    [
        lambda D: DenseMatrix(np.rint(D).astype(np.uint8)),
        lambda D: DenseMatrix(np.asfortranarray(D, np.float32)),
        lambda D: DenseMatrix(np.kron(D, np.ones((2, 2)))[::2, ::2]),
        lambda D: DenseMatrix(np.kron(D, np.ones((2, 2))), np.arange(0, 2 * len(D), 2)),
        lambda D: from_vectors(blob_points(), "cityblock"),
    ],
    ids=["bytes", "by columns", "strided", "part", "vectors"],
)
def test_a_matrix_comes_back_exactly_however_it_was_held(matrix, reopened):
    data = blobs(dissimilarities=matrix(blobs().matrix()), kind="similarity", unnamed_rows=90)
    assert_same(data, reopened(explorer.Study(data)).data)


def test_a_study_of_edited_data_keeps_the_original(reopened):
    first = explorer.Study(blobs())
    first.set_aside_check()
    first.exclude([1, 2])
    first.override(3, 4, 1.0)
    assert_same(first.data, reopened(explorer.Study(first.data)).data)


def test_new_objects_are_measured_as_before_with_the_stored_cost_table(reopened):
    data, new = sequences(), Objects("sequences", ["AAGGTT", "CCTTCAGT"])
    np.testing.assert_array_equal(
        to_training(reopened(explorer.Study(data)).data, new), to_training(data, new)
    )


def test_a_measure_written_in_python_is_lost_with_a_note_and_nothing_else(reopened):
    data = replace(sequences(), recipe=Recipe(lambda a, b: abs(len(a) - len(b))))
    back = reopened(reopened(explorer.Study(data))).data
    assert "cannot hold code" in back.notes[-1]
    assert_same(replace(data, recipe=None), replace(back, notes=back.notes[:-1]))


def test_settings_of_any_type_do_not_stop_a_save(reopened):
    study = explorer.Study(blobs())
    kept = {
        "numbers": [np.int32(3), np.float32(0.1), np.True_, 2**70, float("inf"), float("nan")],
        "per class": {"gut": 2, 7: (1, None)},
        "array": np.arange(6.0).reshape(2, 3),
        "random_state": np.random.RandomState(3),
    }
    draft = study.learn(explorer.RelationalNeuralGas(2))
    study.add_model(replace(draft, trained=replace(draft.trained, settings=kept | {"code": len})))
    settings = reopened(study).model.get_params()
    assert settings.pop("code") == "<built-in function len>"
    assert_same(kept, settings)
    assert settings["random_state"].normal() == np.random.RandomState(3).normal()


@pytest.mark.parametrize("on_map", [False, True])
def test_a_sampled_unseeded_clustering_predicts_and_tunes_the_same(on_map, reopened, monkeypatch):
    monkeypatch.setattr(limits.SPHERE, "most", 60)
    points = blob_points()
    saved = explorer.Study(blobs(dissimilarities=DenseMatrix(cdist(points, points) ** 2)))
    saved.exclude([5, 50])
    saved.train(explorer.SupportVectorClustering(random_state=None), on_map=on_map)
    study = reopened(saved)
    if not on_map:
        rows = cdist(np.random.default_rng(0).uniform(-3, 12, (200, 3)), points) ** 2
        np.testing.assert_array_equal(study.model.predict(rows), saved.model.predict(rows))
    for each in (saved, study):
        each.tune(each.model.sigma_ / 2, 0.2)
    assert_same(saved.state, study.state)
    searches = (each.state.trained.clusters.found.clusterer.search() for each in (saved, study))
    assert_same(*searches)


IN_THE_CODE = {"atlas": "map_cache", "kept": "dismissed", "looks": "class_styles"}


def written_fields(value, stored):
    """Each dataclass within a record, with the names under which its fields were stored."""
    if isinstance(stored, list) and isinstance(value, list | tuple):
        for pair in zip(value, stored, strict=True):
            yield from written_fields(*pair)
    elif isinstance(stored, list) and isinstance(value, Mapping):
        yield from written_fields(list(value.items()), stored)
    elif isinstance(stored, dict) and stored.keys() == {"values"} and not is_dataclass(value):
        yield from written_fields(value, stored["values"])
    elif isinstance(stored, dict) and is_dataclass(value):
        stored = {IN_THE_CODE.get(name, name): part for name, part in stored.items()}
        yield type(value), set(stored)
        for name, part in stored.items():
            owner = getattr(value, "clusterer", value) if name == "space" else value
            yield from written_fields(getattr(owner, name, None), part)


def test_no_field_of_the_study_is_left_out_of_the_format(snapshot, tmp_path, monkeypatch):
    """A field that is added to a class needs a place in the format, and a new version."""
    written, kinds = defaultdict(set), set()

    def noting(kind, write, value, writer):
        kinds.add(kind)
        for owner, names in written_fields(value, stored := write(value, writer)):
            written[owner] |= names
        return stored

    for kind, field in KINDS.items():
        monkeypatch.setitem(KINDS, kind, replace(field, write=partial(noting, kind, field.write)))
    for each in (snapshot, *map(read_study, Path(__file__).parent.glob("format-[23]*.study"))):
        write_study(each, tmp_path / "a.study")
    of_studies = {owner: set(names) for owner, names in written.items()}
    for file in Path(__file__).parent.glob("*.model"):
        write_model(explorer.open_model(file), tmp_path / "a.model", silent)
    assert kinds == set(KINDS)
    assert {"Space", "ClassStyle", "Outcome", "PairTest", "Basis"} <= {c.__name__ for c in written}
    stored_otherwise = {
        "Objects": {"items", "values", "forms", "shapes", "memory"},
        "Clusters": {"run"},
        # The accepted suggestions are in the edits.
        "Dataset": {"facts", "accepted", "trains_on_accepted"},
        # Measuring hands the sources to the dataset; what was learnt has a record of its own.
        "Recipe": {"sources", "learnt"},
        "Found": {"clusterer", "space"},
        # Only a model’s other measures have it, and their record holds it.
        "Measurer": {"learnt_from"},
        # With any other metric, they are written out as a matrix.
        "Vectors": {"metric", "options"},
        # Only estimators set them, on matrices that no study holds.
        "DenseMatrix": {"sample_weight", "is_from_kernel"},
    }
    for owner, names in of_studies.items():
        # A name with an underscore is a cache.
        own = {field.name for field in fields(owner) if not field.name.startswith("_")}
        assert own ^ names == stored_otherwise.get(owner.__name__, set()), owner


def test_a_thousand_edits_stay_small_and_add_no_member(tmp_path):
    study, path, members = explorer.Study(blobs()), tmp_path / "a.study", []
    study.train(explorer.RelationalNeuralGas(6))
    for count in (10, 1000):
        for step in range(count):
            study.drop_prototype(step % 6, step % 90)
        study.save(path)
        with zipfile.ZipFile(path) as archive:
            members.append(len(archive.namelist()))
    assert members[0] == members[1]
    assert path.stat().st_size < 200_000
    assert_same(study.snapshot(), read_study(path))
