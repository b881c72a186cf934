"""A model file decides as its study does, and it and a shared copy hold nothing unasked for."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer import InputError
from explorer.charts.words.handover import copy_lines, model_lines, offer_sentence
from explorer.charts.words.new_cases import case_notes, case_sheet
from explorer.cli.main import main
from explorer.core.matrix.building import from_square
from explorer.data.objects import Objects, picked
from explorer.data.recipe import Recipe
from explorer.data.recipes.measuring import measured, recipe_for

N = 36
CODES = np.arange(N + 6) % 3
NAMES = tuple(f"Patient-{at:03}x" for at in range(N))
LABELS = tuple("abc"[code] for code in CODES[:N])
WARDS = tuple(f"Ward-{at:03}y" for at in range(N))


def objects_of(kind):
    """Three classes: N known objects, and then six new ones."""
    rng, n = np.random.default_rng(0), len(CODES)
    table = rng.gamma(4, size=(n, 5)) + 6 * np.eye(5)[CODES]
    gappy = np.where((rng.random(table.shape) < 0.1) & (np.arange(5) > 2), np.nan, table)
    columns, codes = tuple("vwxyz"), (table // 4).clip(0, 2)
    steps = [np.linspace(0, 6, rng.integers(20, 30)) for _ in CODES]
    masses = np.linspace(2000, 2100, 200)

    def mutant(code):
        letters = np.random.default_rng(code).choice(list("ACGT"), 60)
        return "".join(np.where(rng.random(60) < 0.1, rng.choice(list("ACGT"), 60), letters))

    def curve(row):
        peaks = np.exp(-((masses[:, None] - np.linspace(2010, 2090, 5)) ** 2) / 4) @ row
        return np.column_stack([masses + rng.normal(0, 0.2), peaks + 0.1])

    return {
        "features": lambda: Objects("features", table, columns),
        "gaps": lambda: Objects("features", gappy, columns),
        "new gaps": lambda: Objects("features", np.vstack([table[:N], gappy[N:]]), columns),
        "counts": lambda: Objects("counts", np.floor(table**2 / 9), columns),
        "alleles": lambda: Objects(
            "alleles", codes + 0 * gappy, columns, levels=dict.fromkeys(range(5), ("1", "2", "3"))
        ),
        "states": lambda: Objects(
            "states", codes, columns, levels=dict.fromkeys(range(5), ("job", "home", "ill"))
        ),
        "sequences": lambda: Objects("sequences", list(map(mutant, CODES))),
        "alignment": lambda: Objects("sequences", list(map(mutant, CODES)), aligned=True),
        "texts": lambda: Objects(
            "texts", [" ".join(f"w{w}" for w in rng.poisson(5 + 9 * code, 12)) for code in CODES]
        ),
        "series": lambda: Objects(
            "series",
            [
                (np.sin((1 + code) * t) + rng.normal(0, 0.2, len(t)))[:, None]
                for code, t in zip(CODES, steps, strict=True)
            ],
        ),
        "curves": lambda: Objects("spectra", list(map(curve, table))),
        "peaks": lambda: Objects(
            "spectra",
            [np.column_stack([3000 + 500 * np.arange(5) + rng.random(5), row]) for row in table],
        ),
        "images": lambda: Objects(
            "images",
            [
                (rng.random((rng.integers(8, 14), 120, 3)) * 80 + 70 * code).astype(np.uint8)
                for code in CODES
            ],
        ),
    }[kind]()


def study_of(kind="features", measure=None, steps=None, landmarks=None, **settings):
    """A study and its new cases."""
    objects = objects_of("features" if kind == "matrix" else kind)
    known, new = picked(objects, np.arange(N)), picked(objects, np.arange(N, N + 6))
    metadata = {"diagnosis": LABELS, "Secret ward": WARDS, "site": ("north", "south") * (N // 2)}
    square = from_square(np.zeros((N, N)))
    data = explorer.Dataset("Clinic", NAMES, square, LABELS, metadata=metadata)
    if kind == "matrix":
        rows = cdist(objects.items, known.items, "cityblock")
        return explorer.Study(replace(data, dissimilarities=from_square(rows[:N]))), rows[N:]
    recipe = recipe_for(known, measure, steps, **settings)
    data = measured(replace(data, objects=known), recipe, landmarks=landmarks)
    return explorer.Study(data), new


def content_of(path):
    with zipfile.ZipFile(path) as archive:
        return path.read_bytes() + b"".join(map(archive.read, archive.namelist()))


def assert_same_verdicts(due, found):
    assert (due.classes, due.runner_up_classes) == (found.classes, found.runner_up_classes)
    for name in ("winners", "unlike_anything", "uncertain"):
        np.testing.assert_array_equal(getattr(due, name), getattr(found, name))
    np.testing.assert_allclose(found.to_winner, due.to_winner, 1e-6)
    assert (due.confidence is None) == (found.confidence is None)
    if due.confidence is not None:
        np.testing.assert_allclose(found.confidence, due.confidence, 1e-6)


def assert_exports_alike(study, new, path):
    study.export_model(path)
    model = explorer.open_model(path)
    due, found = study.classify(new), model.classify(new)
    assert_same_verdicts(due, found)
    np.testing.assert_array_equal(model.numbers, study.needed_objects())
    for case in range(len(due)):
        hits, held = due.hits(case, N), found.hits(case, N)
        kept = np.isin(hits.objects, model.numbers)
        np.testing.assert_allclose(held.dissimilarities, hits.dissimilarities[kept], 1e-6)
        assert {*model.numbers[held.objects]} == {*hits.objects[kept]}
        shown = model.numbers[found.exemplars(case).objects]
        np.testing.assert_array_equal(shown, due.exemplars(case).objects)
    assert case_sheet(found) and case_notes(found) and model_lines(model)
    content = content_of(path)
    assert [at for at, name in enumerate(NAMES) if name.encode() in content] == [*model.numbers]
    assert not any(word in content for word in (b"Ward-", b"Secret", b"north", b"Clinic"))
    return model


def by_cases():
    return explorer.RelationalGLVQ(n_exemplars=2)


METHODS = {
    "learned": explorer.RelationalGLVQ,
    "deciding cases": by_cases,
    "plain": lambda: explorer.RelationalGLVQ(geometry="given", class_weights={"a": 3}),
    "typical cases": lambda: explorer.RelationalNeuralGas(3),
    "grid": lambda: explorer.RelationalSOM(2, 2),
    "affinity": explorer.AffinityPropagation,
    "clusters": explorer.SupportVectorClustering,
    "contours": lambda: explorer.SupportVectorClustering(sigma=3.0),
    "threshold": lambda: explorer.HierarchicalClustering(threshold=5, linkage="average"),
    "tree": lambda: explorer.HierarchicalClustering(n_clusters=3),
}
HOLDINGS = {
    "matrix": lambda: study_of("matrix"),
    "landmarks": lambda: study_of("features", "cityblock", (), landmarks=12),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("holding", HOLDINGS)
def test_every_method_decides_alike_in_a_model_file_and_in_a_copy(holding, method, tmp_path):
    study, new = HOLDINGS[holding]()
    study.exclude(np.setdiff1d(range(N), study.data.dissimilarities.landmarks)[:2])
    study.train(METHODS[method]())
    assert_exports_alike(study, new, tmp_path / "a.model")
    assert not study.save_copy(tmp_path / "a.study").refitted
    columns = study.data.active if holding == "matrix" else None
    copied = explorer.Study.open(tmp_path / "a.study")
    cases = copied.classify(new if columns is None else new[:, columns])
    assert cases.classes == study.classify(new).classes


@pytest.mark.parametrize(
    ("kind", "measure", "steps", "settings"),
    [
        ("features", None, None, {}),
        ("gaps", "euclidean", "fill, log, standardise", {}),
        ("gaps", "gower", (), {}),
        ("new gaps", "gower", (), {}),
        ("new gaps", "euclidean", "standardise", {}),
        ("counts", "euclidean", "clr", {}),
        ("alleles", "alleles", (), {}),
        ("states", "om", (), {"substitution": "rates"}),
        ("sequences", "ncd", (), {}),
        ("alignment", "snps", (), {}),
        ("texts", "tfidf", (), {}),
        ("series", "euclidean", "standardise", {}),
        ("curves", "cosine", "smooth, baseline, align", {}),
        ("peaks", "cosine", "align", {}),
        ("images", "shifted", (), {}),
        ("images", "appearance", (), {}),
    ],
)
def test_a_few_objects_are_measured_as_among_all(kind, measure, steps, settings, tmp_path):
    study, new = study_of(kind, measure, steps, **settings)
    study.train(by_cases() if measure is None else explorer.RelationalNeuralGas(3, median=True))
    model = assert_exports_alike(study, new, tmp_path / "a.model")
    assert len(model.data) < N / 2 and not model.needs_all


def test_a_learned_measure_and_edits_carry_over(tmp_path):
    study, new = study_of("features")
    study.exclude([0])
    study.train(explorer.RelationalGLVQ())
    study.move_prototype(0, study.prototype_positions[0] * 0.8)
    study.override(1, 2, 9.0)
    assert len(study.readout.model.learned.shares) > 1
    model = assert_exports_alike(study, new, tmp_path / "a.model")
    assert model.needs_all and "it needs them all" in " ".join(model_lines(model))


@pytest.mark.parametrize("method", ["clusters", "threshold"])
def test_edited_clusters_carry_over(method, tmp_path):
    study, new = study_of("matrix")
    study.train(METHODS[method]())
    study.move_to_cluster([0, 1, 2])
    study.set_aside(study.readout.field(0)[-1:])
    assert_exports_alike(study, new, tmp_path / "a.model")


def test_numbers_leave_no_name_anywhere(tmp_path):
    study, new = study_of("matrix")
    study.train(by_cases())
    study.name_prototype(0, f"like {NAMES[3]}")
    study.name_prototype(1, note=f"Ask about {NAMES[20]}.")
    study.export_model(tmp_path / "a.model", numbers=True)
    content, model = content_of(tmp_path / "a.model"), explorer.open_model(tmp_path / "a.model")
    assert b"Patient" not in content and str(tmp_path).encode() not in content
    assert model.readout.names[0] == "like object 4"
    assert model.model.prototypes[1].note == "Ask about object 21."
    rows = [
        ["id", *model.data.names],
        *([f"n{at}", *r] for at, r in enumerate(new[:, model.numbers])),
    ]
    (tmp_path / "new.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    assert_same_verdicts(study.classify(new), model.classify(tmp_path / "new.csv"))
    with pytest.raises(InputError, match="same unit"):
        model.classify(new / 1000)


def test_the_folder_of_a_pretrained_model_stays_behind(tmp_path):
    study, _ = study_of("images", "appearance")
    data, folder = study.data, str(tmp_path / "private" / "dino")
    objects = replace(data.objects, embeddings=replace(data.objects.embeddings, model=folder))
    recipe = Recipe("embedding", {"model": folder})
    study = explorer.Study(replace(data, objects=objects, recipe=recipe))
    study.train(METHODS["affinity"]())
    study.export_model(tmp_path / "a.model")
    study.save_copy(tmp_path / "a.study")
    assert b"private" not in content_of(tmp_path / "a.model") + content_of(tmp_path / "a.study")
    opened = explorer.open_model(tmp_path / "a.model")
    assert opened.data.recipe.settings == {"model": str(tmp_path / "dino")}


def test_a_model_that_needs_an_excluded_object_is_not_exported(tmp_path):
    study, _ = study_of("matrix")
    study.train(by_cases())
    study.exclude(study.needed_objects()[:1])
    with pytest.raises(InputError, match=r"1 excluded object.*Train it again"):
        study.export_model(tmp_path / "a.model")
    assert not list(tmp_path.iterdir())


def test_the_offer_of_deciding_cases_has_their_cross_validated_accuracy():
    study, _ = study_of("matrix")
    study.train(explorer.RelationalGLVQ(geometry="given"))
    offer, steps = study.smaller_model(repeats=1), len(study.history.entries)
    assert len(study.pack_model(draft=offer.draft).data) == offer.n_needed < offer.n_now
    assert len(study.history.entries) == steps
    result = study.evaluate({"cases": offer.draft.trained.estimator()}, repeats=1, baselines=False)
    assert f"{result.accuracy(result.outcomes[0]).mean:.1%}, against" in offer_sentence(offer)


@pytest.mark.parametrize("write", ["export_model", "save_copy"])
def test_nothing_is_overwritten_unasked_and_the_study_never(write, tmp_path):
    study, _ = study_of("matrix")
    study.train(METHODS["tree"]())
    study.save(tmp_path / "own.study")
    (other := tmp_path / "other").write_text("precious")
    with pytest.raises(InputError, match="exists already"):
        getattr(study, write)(other)
    assert other.read_text() == "precious"
    with pytest.raises(InputError, match="own file"):
        getattr(study, write)(tmp_path / "own.study", overwrite=True)
    getattr(study, write)(other, overwrite=True)
    assert zipfile.is_zipfile(other)


@pytest.mark.parametrize("landmarks", [None, 12])
def test_a_copy_has_no_trace_of_what_was_dropped(landmarks, tmp_path):
    study, new = study_of("features", "cityblock", (), landmarks)
    study.use_group_column("Secret ward")
    for method in ("plain", "clusters", "threshold", "deciding cases", "learned"):
        study.train(METHODS[method]())
    study.name_prototype(0, "Former name")
    study.name_prototype(0, "Last name")
    gone = [*study.data.dissimilarities.landmarks[:1], 5, 35]
    study.name_prototype(0, note=f"Unlike {NAMES[35]}.")
    study.show_map()
    study.kept_cases = study.classify({"Newcomer": new.items[0]}).source
    study.exclude(gone)
    copy = study.save_copy(tmp_path / "a.study", drop_columns=["Secret ward"])
    content, table = content_of(tmp_path / "a.study"), study.data.objects.items
    assert not any(word in content for word in (b"Ward-", b"Secret", b"Former", b"Newcomer"))
    for at in range(N):
        assert (NAMES[at].encode() in content) == (at not in gone)
        assert any(cell.tobytes() in content for cell in table[at]) == (at not in gone)
    assert len(copy.refitted) >= 4 and "Secret ward" in " ".join(copy_lines(copy))
    copied = explorer.Study.open(tmp_path / "a.study")
    assert len(copied.history.entries) == 1 and copied.readout.names[0] == "Last name"
    assert list(copied.data.metadata) == ["diagnosis", "site"] and copied.data.groups
    assert copied.classify(new).classes == study.classify(new).classes
    for index in range(5):
        copied.use_model(index)
        assert len(copied.classify(new)) == 6
    copied.export_model(tmp_path / "a.model")


def test_a_copy_measures_new_cases_as_its_matrix_was_measured(tmp_path):
    study, new = study_of("features", "euclidean", "standardise")
    study.exclude(range(6))
    study.train(METHODS["plain"]())
    study.save_copy(tmp_path / "a.study")
    copied = explorer.Study.open(tmp_path / "a.study")
    np.testing.assert_allclose(copied.classify(new).rows, study.classify(new).rows, 1e-6)


def test_the_classes_of_a_dropped_column_go_too(tmp_path):
    study, _ = study_of("matrix")
    study.use_class_column("site")
    study.train(METHODS["plain"]().set_params(class_weights=None))
    with pytest.raises(InputError, match="holds the classes"):
        study.shared_copy(["site"])
    study.relabel([0], "northern")
    study.use_class_column("diagnosis")
    assert len(study.save_copy(tmp_path / "a.study", drop_columns=["site"]).lost_models) == 1
    assert b"north" not in content_of(tmp_path / "a.study")


def test_the_commands_share_and_classify(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    study, new = study_of("matrix")
    study.train(by_cases())
    study.save("work.study")
    np.save("new.npy", new)
    assert main(["share", "work.study", "-o", "a.model", "--list"]) == 0
    assert "would hold" in capsys.readouterr().out and not (tmp_path / "a.model").exists()
    assert main(["export", "work.study", "-o", "a.model"]) == 0
    assert main(["share", "work.study", "-o", "a.model", "--numbers"]) == 2
    assert main(["classify", "a.model", "new.npy", "-o", "classes.csv"]) == 0
    rows = (tmp_path / "classes.csv").read_text("utf-8-sig").splitlines()[1:]
    assert all(
        due in row.split(",") for row, due in zip(rows, study.classify(new).classes, strict=True)
    )
    assert main(["share", "work.study", "-o", "b.study", "--drop-column", "Secret ward"]) == 0
    assert b"Ward-" not in content_of(tmp_path / "b.study")
    assert main(["info", "a.model"]) == 2 and "is a model file" in capsys.readouterr().err
