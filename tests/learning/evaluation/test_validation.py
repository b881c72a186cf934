import csv
import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from explorer import RelationalGLVQ, RelationalNeuralGas
from explorer.core import parallel
from explorer.core.errors import InputError
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Cancelled
from explorer.learning.evaluation import baselines, trials
from explorer.learning.evaluation.baselines import vote
from explorer.learning.evaluation.exemplar_curve import accuracy_against_k, paper_table
from explorer.learning.evaluation.folds import make_folds
from explorer.learning.evaluation.validation import cross_validate
from tests.samples import CLASSES, blob_points

POINTS = blob_points(30, spread=4)
D = cdist(POINTS, POINTS)
CODES = np.repeat([0, 1, 2], 30)
FOLDS = make_folds(CODES, None, 3, repeats=1)
DATA = DenseMatrix(D), CODES, CLASSES, None
GLVQ = RelationalGLVQ(2, geometry="given")


def evaluate(D, codes, groups=None, learners=None, n_folds=3, **options):
    folds = make_folds(codes, groups, n_folds, repeats=1)
    classes = [f"class {code}" for code in range(codes.max() + 1)]
    return cross_validate(DenseMatrix(D), codes, classes, groups, learners or {}, folds, **options)


def accuracies(result):
    return {outcome.name: result.accuracy(outcome).mean for outcome in result.outcomes}


def by_scikit_learn(estimator):
    return cross_val_predict(estimator, D, CODES, cv=PredefinedSplit(FOLDS.assignment[0]))


def test_predictions_are_those_of_scikit_learn_on_the_same_folds():
    learners = {"auto": RelationalGLVQ(), "gas": RelationalNeuralGas(6)}
    result = cross_validate(*DATA, learners, FOLDS, baselines=False)
    assert result.classes == CLASSES
    for outcome, learner in zip(result.outcomes, learners.values(), strict=True):
        assert np.array_equal(outcome.predicted[0], by_scikit_learn(learner))


def test_random_labels_give_chance_accuracy():
    rng = np.random.default_rng(0)
    points, codes = rng.normal(size=(300, 20)), rng.permutation(300) % 2
    found = accuracies(evaluate(cdist(points, points), codes, None, {"GLVQ": RelationalGLVQ()}))
    assert list(found) == ["GLVQ", "Majority class", "k-NN", "SVM"]
    assert all(0.41 < accuracy < 0.59 for accuracy in found.values())


def test_replicates_cannot_give_their_class_away():
    rng = np.random.default_rng(0)
    groups = np.arange(360) // 3
    points = rng.normal(size=(120, 10))[groups] + 0.01 * rng.normal(size=(360, 10))
    among, codes = cdist(points, points), groups % 2
    assert accuracies(evaluate(among, codes))["k-NN"] > 0.9
    assert max(accuracies(evaluate(among, codes, groups)).values()) < 0.65


def test_baselines_are_tuned_with_the_replicates_kept_together():
    """Tuned on parted replicates, k = 1 and a narrow kernel would win, and learn the noise."""
    rng = np.random.default_rng(0)
    groups = np.arange(800) // 4
    x = rng.uniform(-1, 1, size=(200, 2))
    codes = ((x[:, 0] > 0) ^ (rng.random(200) < 0.25))[groups].astype(int)
    points = x[groups] + 1e-3 * rng.normal(size=(800, 2))
    data = DenseMatrix(cdist(points, points)), codes, ("a", "b")
    folds = make_folds(codes, groups, 3, repeats=1)
    heeded, ignored = (accuracies(cross_validate(*data, g, {}, folds)) for g in (groups, None))
    assert heeded["k-NN"] > ignored["k-NN"] + 0.03
    assert heeded["SVM"] > ignored["SVM"] + 0.03


def test_a_learner_sees_only_the_training_objects_and_their_groups():
    seen = []

    class Spy:
        def learn(self, dissimilarities, codes, classes, groups, progress):
            seen.append((dissimilarities.block(slice(None)), groups))
            return GLVQ.learn(dissimilarities, codes, classes)

    groups = np.arange(90) // 2
    folds = evaluate(D, CODES, groups, {"spy": Spy()}, baselines=False).folds
    trains = [folds.split(index)[0] for index in range(3)]
    expected = {groups[train].tobytes(): D[np.ix_(train, train)] for train in trains}
    assert len(seen) == 3
    assert all(np.array_equal(among, expected[given.tobytes()]) for among, given in seen)


@pytest.mark.parametrize(
    "codes", [[0, 0, 1], [0] * 8 + [1], [0, 0, 0, 2, 2, 3, -1, -1]], ids=["3", "lone", "gaps"]
)
@pytest.mark.parametrize("scale", [0, 1])
def test_tiny_classes_and_identical_objects_give_finite_scores(codes, scale):
    codes = np.array(codes)
    learners = {"GLVQ": RelationalGLVQ(), "gas": RelationalNeuralGas()}
    result = evaluate(scale * D[: len(codes), : len(codes)], codes, None, learners, n_folds=10)
    for outcome in result.outcomes:
        assert np.isin(outcome.predicted[0, codes >= 0], codes[codes >= 0]).all()
        assert (outcome.predicted[0, codes < 0] == -1).all()
        assert result.recall(outcome)[-1] == 0
        lead = result.difference(outcome, result.outcomes[0], balanced=True)
        assert np.isfinite([result.balanced_accuracy(outcome).spread, lead.low, lead.high]).all()


def test_the_unit_and_the_stored_type_change_nothing():
    whole = (D * 255 / D.max()).round()
    expected = accuracies(evaluate(whole, CODES))
    for matrix in (whole.astype(np.uint8), whole * 2.0**-80, (whole * 2.0**80).astype(np.float32)):
        assert accuracies(evaluate(matrix, CODES)) == expected


def test_the_result_is_the_same_on_any_number_of_workers_and_after_pickling(monkeypatch):
    def predictions(workers):
        monkeypatch.setattr(parallel, "worker_count", lambda: workers)
        learners = {"gas": RelationalNeuralGas(9, np.random.RandomState(0))}
        return [o.predicted for o in cross_validate(*DATA, learners, FOLDS).outcomes]

    def run_copies(*arguments, **options):
        copies = pickle.loads(pickle.dumps(arguments[:3]))
        return parallel.run_tasks(*copies, *arguments[3:], **options)

    alone = predictions(1)
    monkeypatch.setattr(trials, "run_tasks", run_copies)
    assert np.array_equal(alone, predictions(3))


def test_previews_hold_the_complete_outcomes_with_our_models_first():
    previews = []

    def watch(step):
        if step.preview:
            previews.append(step.preview().outcomes)

    final = cross_validate(*DATA, {"GLVQ": GLVQ}, FOLDS, progress=watch).outcomes
    assert [outcome.baseline for outcome in final] == [False, True, True, True]
    assert previews
    for outcomes in previews:
        assert outcomes[0].name == "GLVQ"
        assert np.array_equal(outcomes[-1].predicted, final[len(outcomes) - 1].predicted)


def test_an_evaluation_can_be_cancelled():
    def cancel(step):
        if step.fraction > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        evaluate(D, CODES, n_folds=30, progress=cancel)


def test_folds_of_other_labels_are_refused():
    with pytest.raises(InputError, match="other objects"):
        cross_validate(*DATA, {}, make_folds(CODES[1:], None))


def test_neighbours_vote_as_in_scikit_learn():
    codes, train, test = np.arange(60) % 2, np.arange(60), np.arange(60, 90)
    for k, ours in zip((1, 5, 15), vote(D[np.ix_(test, train)], codes, (1, 5, 15)), strict=True):
        theirs = KNeighborsClassifier(k).fit(POINTS[train], codes).predict(POINTS[test])
        assert np.array_equal(ours, theirs)


def test_tied_neighbours_vote_the_same_in_any_order():
    rng = np.random.default_rng(0)
    entries, codes = rng.integers(4, size=(200, 25)).astype(float), rng.integers(3, size=25)
    order, ks = rng.permutation(25), (1, 3, 7, 45)
    assert np.array_equal(vote(entries, codes, ks), vote(entries[:, order], codes[order], ks))
    assert vote(np.array([[1.0, 1, 1, 2]]), np.array([0, 1, 1, 0]), [1]).tolist() == [[1]]
    assert vote(np.array([[2.0, 1, np.inf]]), np.array([0, 1, 0]), [3]).tolist() == [[1]]


def test_the_svm_is_as_good_as_a_grid_search_on_the_vectors():
    points, codes = make_moons(300, noise=0.2, random_state=0)
    result = evaluate(cdist(points, points), codes)
    search = GridSearchCV(SVC(), {"C": [1, 10, 100], "gamma": [0.1, 1, 10]}, cv=3)
    theirs = cross_val_predict(
        search, points, codes, cv=PredefinedSplit(result.folds.assignment[0])
    )
    assert accuracies(result)["SVM"] >= np.mean(theirs == codes) - 0.015


def test_a_baseline_that_trains_on_a_sample_says_so(monkeypatch):
    sizes = []

    def counted(fold, progress):
        sizes.append(np.bincount(fold.codes).tolist())
        return baselines.tuned_svm(fold, progress)

    small = replace(baselines.BASELINES[-1], predict=counted, largest=30)
    monkeypatch.setattr(baselines, "BASELINES", [small])
    assert accuracies(evaluate(D, CODES))["SVM (sample of 30)"] > 0.6
    assert sizes == [[10, 10, 10]] * 3


def test_the_curve_has_the_accuracy_of_each_reduced_classifier():
    def expected(k, rule="nearest"):
        estimator = RelationalGLVQ(2, k, rule, geometry="given")
        return pytest.approx(np.mean(by_scikit_learn(estimator) == CODES))

    reduced = RelationalGLVQ(2, 1, geometry="given", median=True)
    curve = accuracy_against_k(*DATA, reduced, FOLDS, ks=(1, 3))
    assert curve.full.mean == expected(None)
    assert [score.mean for score in curve.nearest] == [expected(1), expected(3)]
    assert [score.mean for score in curve.optimised] == [expected(k, "optimised") for k in (1, 3)]


def test_the_curve_of_neural_gas_has_only_the_nearest_rule():
    curve = accuracy_against_k(*DATA, RelationalNeuralGas(6), FOLDS)
    assert (curve.ks, len(curve.nearest), curve.optimised) == ((1, 2, 3, 5, 7), 5, ())


def test_the_papers_table_gives_three_prototypes_to_a_class_and_one_to_a_small_one():
    codes = np.where(np.arange(90) < 75, CODES, -1)
    table = paper_table(DenseMatrix(D), codes, CLASSES, None, make_folds(codes, None, 3, 1))
    assert (table.per_class, table.n_prototypes) == (3, 7)
    assert table.columns == ("Full", "K = 7", "K = 5", "K = 3", "K = 1")
    means = np.array([[score.mean for score in row] for row in table.rows.values()])
    assert means.shape == (3, 5) and means.min() > 0.5


def test_groups_lower_the_neighbours_accuracy_on_real_replicates(reference):
    with (reference / "data" / "raw" / "maldi_isolates.csv").open(newline="") as file:
        table = np.array(list(csv.reader(file))[1:])
    spectra = table[:, 3:].astype(float)
    spectra /= spectra.sum(axis=1, keepdims=True).clip(1e-9)
    codes, groups = (np.unique(table[:, column], return_inverse=True)[1] for column in (1, 2))
    among = cdist(spectra, spectra, "cityblock")
    parted, kept = (accuracies(evaluate(among, codes, g, n_folds=10)) for g in (None, groups))
    assert parted["k-NN"] == pytest.approx(0.87, abs=0.025)
    assert kept["k-NN"] == pytest.approx(0.77, abs=0.025)
