"""A study's classifier weighs the other measures of its objects, and keeps to them afterwards."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

import explorer
from explorer import InputError, RelationalGLVQ, Study
from explorer.charts.words.measures import finding
from explorer.cli.main import main
from explorer.core.matrix import limits
from explorer.data.objects import Objects
from explorer.data.recipes.alternatives import alternatives_of
from explorer.data.recipes.measuring import measured, recipe_for
from explorer.export.script import python_lines
from explorer.learning.evaluation.folds import alternatives_by_fold
from explorer.study.measures import measures_of

BLOOMS = 6


def samples(n, seed):
    """Blooms that mean nothing swamp the rare taxa that tell the classes."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    blooms = np.rint(np.exp(rng.normal(7, 1.5, (n, BLOOMS)))) + 1
    rare = rng.random((n, 20)) < np.where(np.arange(20) % 2 == y[:, None], 0.8, 0.2)
    return np.hstack([blooms, rare]), np.array(["ill", "well"])[y]


def opened(folder, X, y, content="counts", **options):
    np.savez(folder / "set.npz", X=X, y=y)
    return explorer.load(folder / "set.npz", content=content, **options)


def trained(data, **settings):
    study = Study(data)
    study.train(RelationalGLVQ(**settings))
    return study


def of_objects(folder, objects):
    blank = opened(folder, *samples(len(objects.items), 0))
    return measured(replace(blank, objects=objects), recipe_for(objects))


def matrices(data):
    measures = alternatives_of(data).measures(data.objects)
    return {name: measure.block(slice(None)) for name, measure in measures.items()}


@pytest.fixture
def data(tmp_path):
    return opened(tmp_path, *samples(80, 0))


def test_another_measure_finds_what_the_own_one_misses(data):
    X, y = samples(200, 1)
    study, plain = trained(data), trained(data, own_measure=True)
    assert np.mean(study.classify(X).classes == y) > 0.95
    assert np.mean(plain.classify(X).classes == y) < 0.7
    assert "tells these classes apart" in finding(study.state.trained)
    assert "could not be told apart" in finding(plain.state.trained)
    assert study.data.dissimilarities is data.dissimilarities


def test_the_sentence_follows_the_shares(data):
    model = trained(data).state.trained

    def said(shares):
        learned = replace(model.model.learned, shares=shares)
        return finding(replace(model, model=replace(model.model, learned=learned)))

    assert said({"presence or absence": 0.75, "": 0.25}) == (
        "Presence or absence tells these classes apart better than Bray-Curtis."
    )
    assert said({"presence or absence": 0.6, "": 0.4}).endswith("(60%) and Bray-Curtis (40%).")
    assert said({"": 1.0}).startswith("No other measure")


def test_cross_validation_weighs_them_and_gives_chance_on_random_labels(data):
    def accuracy(data):
        found = Study(data).evaluate(folds=4, repeats=1, baselines=False)
        return np.mean(found.outcomes[0].predicted == found.codes)

    assert accuracy(data) > 0.9
    shuffled = tuple(np.random.default_rng(0).permutation(data.labels).tolist())
    assert accuracy(replace(data, labels=shuffled)) < 0.65


def test_folds_share_only_what_learns_nothing(data):
    of_fold = pickle.loads(pickle.dumps(alternatives_by_fold(data)))
    one, other = of_fold(np.arange(60)), of_fold(np.arange(20, 80))
    assert [name for name in one if one[name] is not other[name]] == ["Manhattan distance of ranks"]
    shares = data.objects.items / data.objects.items.sum(axis=1, keepdims=True)
    ranks = rankdata(shares[:60], axis=0) / 60
    found = one["Manhattan distance of ranks"].block(np.arange(60), np.arange(60))
    assert found == pytest.approx(cdist(ranks, ranks, "cityblock"), abs=1e-4)


@pytest.mark.parametrize("named", [{"measure": "braycurtis"}, {"prepare": ["relative"]}])
def test_a_named_measure_is_the_only_one_also_after_saving(tmp_path, named):
    Study(opened(tmp_path, *samples(40, 0), **named)).save(tmp_path / "a.study")
    assert alternatives_of(Study.open(tmp_path / "a.study").data) is None


def test_dissimilarities_of_new_cases_need_the_switch(data):
    rows = data.matrix()[:3]
    with pytest.raises(InputError, match="Own measure only"):
        trained(data).classify(rows, holds="dissimilarities")
    with pytest.raises(InputError, match="--own-measure"):
        trained(data).model.predict(rows)
    assert len(trained(data, own_measure=True).classify(rows, holds="dissimilarities")) == 3


@pytest.mark.parametrize("settings", [{}, {"n_exemplars": 3}])
def test_the_check_set_is_placed_as_new_cases_are_also_after_saving(tmp_path, settings):
    X, y = samples(80, 0)
    study = Study(opened(tmp_path, X, y, "features"))
    study.set_aside_check()
    study.train(RelationalGLVQ(geometry="learned", **settings))
    study.save(tmp_path / "a.study")
    study = Study.open(tmp_path / "a.study")
    model, check = study.readout.model, study.data.in_check
    assert len(measures_of(model, study.data)) > 1
    assert not check[model.alternatives.learnt_from].any()
    assert study.classify(X[check]).points == pytest.approx(model.learned.points[check], abs=1e-3)


def test_new_cases_keep_the_own_measure_for_neighbours_and_novelty(data):
    study, X = trained(data), samples(300, 2)[0]
    cases, known = study.classify(X), data.objects.items
    true = cdist(X[:1] / X[0].sum(), known / known.sum(axis=1, keepdims=True), "braycurtis")[0]
    assert cases.hits(0).dissimilarities == pytest.approx(np.sort(true)[:10], abs=1e-5)
    assert 0.005 < cases.unlike_anything.mean() < 0.11
    X[:, :BLOOMS] = 0
    assert study.classify(X).unlike_anything.all()


def test_the_measures_of_features_are_scipys(tmp_path):
    X = np.random.default_rng(0).normal(size=(40, 3)) @ [[1, 50, 0], [0, 20, 1], [0, 0, 0.1]]
    found = matrices(of_objects(tmp_path, Objects("features", X)))
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    inverse = np.linalg.inv(np.corrcoef(X.T) + 0.05 * np.eye(3))
    assert "Euclidean distance of standardised values" not in found
    assert found["Manhattan distance"] == pytest.approx(cdist(Z, Z, "cityblock"), abs=1e-4)
    true = cdist(Z, Z, "mahalanobis", VI=inverse)
    assert found["Mahalanobis distance"] == pytest.approx(true, abs=1e-4)


def test_categories_become_indicators_and_gaps_means(tmp_path):
    X = np.array([[0, 1.0], [1, 3], [2, np.nan], [np.nan, 2]])
    objects = Objects("features", X, ("kind", "size"), levels={0: ("a", "b", "c")})
    found = matrices(of_objects(tmp_path, objects))
    numbers = [[1, 0, 0, 1], [0, 1, 0, 3], [0, 0, 1, 2], [1 / 3, 1 / 3, 1 / 3, 2]]
    true = cdist(numbers, numbers)
    assert found["Euclidean distance of raw values"] == pytest.approx(true, abs=1e-5)
    assert "Mahalanobis distance" not in found


def test_series_of_uneven_lengths_with_gaps(tmp_path):
    rng = np.random.default_rng(0)
    items = [rng.normal(size=(length, 2)) for length in (1, 20, 20, 20, 31, 9)]
    items[4][7] = np.nan
    found = matrices(of_objects(tmp_path, Objects("series", items)))
    assert len(found) == 5 and all(np.isfinite(each).all() for each in found.values())
    one, other = (np.sqrt(abs(np.fft.rfft(items[at], axis=0))) for at in (1, 2))
    assert found["the frequency spectrum"][1, 2] == pytest.approx(np.linalg.norm(one - other))


def test_fewer_are_weighed_where_memory_is_short(data, monkeypatch):
    monkeypatch.setattr(limits.ALTERNATIVES, "most", data.objects.items.size)
    assert list(alternatives_of(data).recipes) == ["presence or absence"]
    monkeypatch.setattr(limits.ALTERNATIVES, "most", 100)
    assert alternatives_of(data) is None


def test_a_learner_of_ones_own_need_not_take_them(data):
    class Mine(RelationalGLVQ):
        def learn(self, dissimilarities, codes, classes, groups, progress):
            return super().learn(dissimilarities, codes, classes, groups, progress)

    study = Study(data)
    study.train(Mine())
    assert study.readout.model.alternatives is None


def test_the_script_weighs_them_too(data, tmp_path):
    study, scope = trained(data), {}
    exec(python_lines(study, tmp_path / "set.npz", {"content": "counts"}), scope)
    assert scope["study"].readout.model.learned.shares == study.readout.model.learned.shares


def test_the_command_says_what_it_found(data, tmp_path, capsys):
    words = ["train", str(tmp_path / "set.npz"), "--content", "counts", "-o"]
    main([*words, str(tmp_path / "a.study")])
    assert "tells these classes apart" in capsys.readouterr().out
    main([*words, str(tmp_path / "b.study"), "--own-measure"])
    assert Study.open(tmp_path / "b.study").readout.model.alternatives is None


def test_deciding_cases_off_centre_do_not_make_ordinary_cases_look_strange(reference, tmp_path):
    stored = np.load(reference / "data" / "suite" / "splice.npz")
    known, new = np.split(np.random.default_rng(0).permutation(len(stored["y"])), [2500])
    D, labels = stored["D"][:, known], {key: stored[key][known] for key in ("y", "ids")}
    np.savez(tmp_path / "m.npz", D=D[known], **labels)
    study = Study(explorer.load(tmp_path / "m.npz"))
    study.train(RelationalGLVQ(n_exemplars=3))
    assert study.readout.model.learned and study.classify(D[new]).unlike_anything.mean() < 0.1
