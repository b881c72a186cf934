from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from explorer import RelationalGLVQ, RelationalNeuralGas
from explorer.core.errors import InputError
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Cancelled

LEARNERS = [
    RelationalGLVQ(),
    RelationalGLVQ(3, geometry="squared"),
    RelationalGLVQ(3, geometry="rbf"),
    RelationalGLVQ(n_exemplars=2),
    RelationalGLVQ(3, 2, "nearest", geometry="given"),
    RelationalNeuralGas(6),
]
each_learner = pytest.mark.parametrize("learner", LEARNERS, ids=repr)


def blobs(n=90, noise=1.0, modes=3, classes=3):
    mode = np.arange(n) % modes
    centres = 8 * np.column_stack(np.divmod(mode, np.ceil(np.sqrt(modes))))
    X = centres + np.random.default_rng(0).normal(scale=noise, size=(n, 2))
    return cdist(X, X, "cityblock"), np.array(list("abc"))[mode % classes]


def clouds(sizes, dimensions, apart):
    """Distances and classes of Gaussian clouds, and the same for 300 new objects."""
    rng = np.random.default_rng(0)
    centres = rng.normal(scale=apart, size=(len(sizes), dimensions))
    y, new_y = np.repeat(np.arange(len(sizes)), sizes), np.arange(300) % len(sizes)
    X, new = (rng.normal(centres[codes]) for codes in (y, new_y))
    return cdist(X, X), y, cdist(new, X), new_y


def assert_sound(fitted, D):
    weights = fitted.coefficients_
    assert (weights >= 0).all()
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    assert np.isfinite(fitted.model_.to_new(D)).all()
    assert np.isfinite(fitted.model_.costs).all()


@parametrize_with_checks([RelationalGLVQ(), RelationalNeuralGas()])
def test_scikit_learn_accepts_the_estimators(estimator, check):
    check(estimator)


@each_learner
def test_new_objects_are_classified_in_cross_validation(learner):
    assert cross_val_score(learner, *blobs(), cv=3).mean() > 0.95


def test_a_grid_search_finds_that_two_modes_need_two_prototypes():
    D, _ = blobs(80, modes=4)
    crosswise = np.array([0, 1, 1, 0] * 20)
    search = GridSearchCV(RelationalGLVQ(geometry="squared"), {"prototypes_per_class": [1, 2]})
    assert search.fit(D, crosswise).best_params_ == {"prototypes_per_class": 2}


def test_more_prototypes_are_chosen_only_where_they_gain():
    assert len(RelationalGLVQ().fit(*blobs()).prototype_labels_) == 3
    D, y = blobs(400, modes=25, classes=2)
    assert RelationalGLVQ().fit(D[:300, :300], y[:300]).score(D[300:, :300], y[300:]) > 0.97


def test_replicates_do_not_flatter_many_prototypes():
    rng = np.random.default_rng(0)
    y, groups = np.arange(60) % 2, np.arange(240) // 4
    X = (rng.normal(size=(60, 8)) + 0.6 * y[:, None])[groups] + rng.normal(0, 0.01, (240, 8))
    learner = RelationalGLVQ(geometry="squared")
    grouped = len(learner.fit(cdist(X, X), y[groups], groups).prototype_labels_)
    assert grouped < len(learner.fit(cdist(X, X), y[groups]).prototype_labels_)


@pytest.mark.parametrize("rule", ["nearest", "optimised"])
def test_a_sparse_model_reads_only_its_deciding_cases(rule):
    D, y = blobs()
    fitted = RelationalGLVQ(2, n_exemplars=3, exemplar_rule=rule).fit(D, y)
    assert (np.count_nonzero(fitted.coefficients_, axis=1) <= 3).all()
    known = np.where(fitted.coefficients_.any(axis=0), D, np.nan)
    np.testing.assert_array_equal(fitted.model_.predict(known), y)


def test_the_papers_rule_keeps_the_nearest_exemplars():
    D, y = blobs(300, noise=4)
    full = RelationalGLVQ(2, geometry="given").fit(D, y)
    nearest = RelationalGLVQ(2, 3, "nearest", geometry="given").fit(D, y)
    by_sorting = full.model_.to_objects(DenseMatrix(D)).argsort(axis=1)[:, :3]
    np.testing.assert_array_equal(full.exemplars(3, "all"), by_sorting)
    np.testing.assert_array_equal(np.nonzero(nearest.coefficients_)[1], np.sort(by_sorting).ravel())


def test_optimised_deciding_cases_beat_the_nearest_on_new_objects():
    D, y, *new = clouds([100] * 4, 20, 0.5)
    nearest = RelationalGLVQ(2, 3, "nearest", geometry="given").fit(D, y)
    assert RelationalGLVQ(2, 3, geometry="given").fit(D, y).score(*new) > nearest.score(*new)


@pytest.mark.parametrize("per_class", [10, 20, 40])
def test_nearly_as_many_prototypes_as_objects_do_as_well_as_the_nearest_neighbour(per_class):
    D, y, rows, new_y = clouds([10, 20, 40] * 2, 200, 0.35)
    fitted = RelationalGLVQ(per_class, geometry="given").fit(D, y)
    assert fitted.score(rows, new_y) >= np.mean(y[rows.argmin(axis=1)] == new_y)


def test_neural_gas_finds_overlapping_groups_in_many_dimensions():
    D, y, *new = clouds([50] * 4, 300, 0.25)
    scores = [RelationalNeuralGas(4, random_state=seed).fit(D, y).score(*new) for seed in range(5)]
    assert np.mean(scores) > 0.9


def test_neural_gas_without_labels_gives_indices_and_joins_neighbours():
    x = np.linspace(0, 1, 100)
    D = (x[:, None] - x) ** 2
    gas = RelationalNeuralGas(5).fit(D)
    along = np.argsort(gas.coefficients_ @ x)
    np.testing.assert_allclose((gas.coefficients_ @ x)[along], np.linspace(0.1, 0.9, 5), atol=0.05)
    assert gas.predict(D[10::20]).tolist() == along.tolist()
    assert set(map(frozenset, gas.graph_)) == {frozenset(along[i : i + 2]) for i in range(4)}


def test_unlabelled_objects_do_not_change_a_classifier():
    D, y = blobs(noise=3)
    known = np.arange(90) % 5 > 0
    partly = RelationalGLVQ().fit(D, np.where(known, y, None))
    alone = RelationalGLVQ().fit(D[np.ix_(known, known)], y[known])
    assert partly.classes_.tolist() == ["a", "b", "c"]
    np.testing.assert_allclose(partly.coefficients_[:, known], alone.coefficients_, atol=1e-3)


@each_learner
def test_training_shows_its_progress_and_leaves_the_estimator_alone(learner):
    D, _ = blobs(noise=3)
    codes, steps, learner = np.where(np.arange(90) < 9, -1, np.arange(90) % 3), [], clone(learner)

    def watch(step):
        steps.append(replace(step, preview=step.preview and step.preview()))

    model = learner.learn(DenseMatrix(D), codes, np.array(list("abc")), progress=watch)
    fractions = np.array([step.fraction for step in steps])
    previews = [step.preview for step in steps if step.preview]
    assert (np.diff(fractions) > -1e-9).all() and 0 <= fractions[0] < fractions[-1] <= 1
    assert [len(preview.costs) for preview in previews] == list(range(1, len(model.costs) + 1))
    assert {preview.n_objects for preview in previews} == {90}
    assert model.costs[-1] < model.costs[0]
    assert not hasattr(learner, "model_")


@each_learner
def test_training_can_be_cancelled(learner):
    def cancel(step):
        if step.fraction > 0.2:
            raise Cancelled

    with pytest.raises(Cancelled):
        learner.learn(DenseMatrix(blobs()[0]), np.arange(90) % 3, np.arange(3), progress=cancel)


def test_a_class_that_the_training_objects_lack_is_never_predicted():
    D, _ = blobs()
    model = RelationalGLVQ().learn(DenseMatrix(D), np.arange(90) % 3 // 2 * 2, np.arange(4))
    assert set(model.predict(D)) == {0, 2}


@each_learner
@pytest.mark.parametrize("y", ["ab", "abb", "abbcccc"])
def test_tiny_classes_train_with_what_there_is(learner, y):
    x = np.array([100.0 * ord(label) + place for place, label in enumerate(y)])
    D = np.abs(x[:, None] - x)
    fitted = clone(learner).fit(D, list(y))
    assert_sound(fitted, D)
    assert set(fitted.prototype_labels_) == set(y)
    if getattr(learner, "exemplar_rule", "") != "nearest":
        assert fitted.score(D, list(y)) == 1


@each_learner
@pytest.mark.parametrize("distinct", [1, 2, 5])
def test_identical_objects_train_even_across_classes(learner, distinct):
    x = np.arange(30) % distinct
    D = np.abs(x[:, None] - x)
    assert_sound(clone(learner).fit(D, np.arange(30) % 3), D)


@each_learner
def test_the_unit_and_the_storage_type_change_no_prediction(learner):
    D, y = blobs(150, noise=3)
    D = np.round(D * 255 / D.max())
    expected = clone(learner).fit(D, y).predict(D)
    for same in (D * 1e-25, D * 1e25, (D * 1e25).astype(np.float32), D.astype(np.uint8)):
        np.testing.assert_array_equal(clone(learner).fit(same, y).predict(same), expected)


@each_learner
def test_strongly_non_euclidean_data_is_learned(learner):
    D, y = blobs()
    noise = np.random.default_rng(0).uniform(0.2, 1, D.shape)
    D = D**3 * noise * noise.T
    fitted = clone(learner).fit(D[:60, :60], y[:60])
    assert_sound(fitted, D[:, :60])
    assert fitted.score(D[60:, :60], y[60:]) > 0.9


@pytest.mark.parametrize(
    ("learner", "y", "words"),
    [
        (RelationalGLVQ(), ["a"] * 90, "one class, “a”.*typical cases"),
        (RelationalGLVQ(), [None] * 90, "No object has a class.*typical cases"),
        (RelationalGLVQ(), [0, 1], "2 labels for 90 objects"),
        (RelationalGLVQ(0), None, "prototypes_per_class is 0"),
        (RelationalGLVQ(2.5), None, "whole number"),
        (RelationalGLVQ(n_exemplars="all"), None, "n_exemplars is 'all'"),
        (RelationalGLVQ(exemplar_rule="best"), None, "'optimised', 'nearest'"),
        (RelationalGLVQ(geometry="flat"), None, "geometry is 'flat'"),
        (RelationalGLVQ(n_landmarks=0), None, "n_landmarks is 0"),
        (RelationalGLVQ(random_state="x"), None, "random_state is 'x'"),
        (RelationalNeuralGas(-1), None, "n_prototypes is -1"),
    ],
)
def test_bad_labels_and_settings_get_a_sentence(learner, y, words):
    D, labels = blobs()
    with pytest.raises(InputError, match=words):
        learner.fit(D, y or labels)


def test_the_chromosomes_are_classified_better_than_in_the_paper(reference):
    with np.load(reference / "data" / "suite" / "chromosomes.npz") as stored:
        D, y = stored["D"], stored["y"]
    train, test = np.split(np.random.default_rng(0).permutation(len(y)), [3500])
    fitted = RelationalGLVQ().fit(DenseMatrix(D).subset(train), y[train])
    assert fitted.score(D[np.ix_(test, train)], y[test]) > 0.945
