import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from explorer.learning.evaluation.folds import make_folds
from explorer.learning.evaluation.results import CrossValidation, Outcome


def guessed(sizes, repeats=3, unlabelled=0):
    """A good and a poor model, neither of which ever names the last class."""
    rng = np.random.default_rng(0)
    codes = np.repeat([*range(len(sizes)), -1], [*sizes, unlabelled])
    outcomes = []
    for skill in (0.8, 0.4):
        shape = (repeats, len(codes))
        right = (rng.random(shape) < skill) & (codes < len(sizes) - 1)
        predicted = np.where(right, codes, rng.integers(len(sizes) - 1, size=shape))
        outcomes.append(Outcome("", np.where(codes < 0, -1, predicted), False, 0.0))
    folds = make_folds(codes, None, repeats=repeats)
    return CrossValidation(tuple("abcd"[: len(sizes)]), codes, folds, tuple(outcomes))


def by_fold(result, outcome, metric):
    tests = [(index // 10, result.folds.split(index)[1]) for index in range(len(result.folds))]
    return np.array([metric(result.codes[t], outcome.predicted[r, t]) for r, t in tests])


def test_means_and_spreads_are_those_of_scikit_learn_over_the_folds():
    result = guessed([100, 40, 10])
    outcome = result.outcomes[0]
    for score, metric in [
        (result.accuracy(outcome), metrics.accuracy_score),
        (result.balanced_accuracy(outcome), metrics.balanced_accuracy_score),
    ]:
        values = by_fold(result, outcome, metric)
        assert (score.mean, score.spread) == pytest.approx((values.mean(), values.std(ddof=1)))


def test_scores_hold_when_folds_lack_classes_and_objects_lack_labels():
    result = guessed([50, 7, 3, 1], unlabelled=9)
    outcome = result.outcomes[0]
    true, said = np.tile(result.codes[:61], 3), outcome.predicted[:, :61].ravel()
    balanced = result.balanced_accuracy(outcome)
    assert balanced.mean == pytest.approx(metrics.balanced_accuracy_score(true, said))
    assert 0 < balanced.spread < 1
    assert result.accuracy(outcome).mean == pytest.approx(metrics.accuracy_score(true, said))
    assert np.array_equal(result.confusion(outcome), metrics.confusion_matrix(true, said))
    precision, recall, *_ = metrics.precision_recall_fscore_support(true, said, zero_division=0)
    assert result.recall(outcome) == pytest.approx(recall)
    assert result.precision(outcome)[:3] == pytest.approx(precision[:3])
    assert result.precision(outcome)[3] is None


def test_a_confusion_cell_gives_the_objects_that_it_counts():
    result = guessed([30, 20, 10], repeats=1, unlabelled=4)
    outcome = result.outcomes[1]
    for (true, said), count in np.ndenumerate(result.confusion(outcome)):
        objects = result.objects_in_cell(outcome, true, said)
        assert len(objects) == count
        assert (result.codes[objects] == true).all()
        assert (outcome.predicted[0, objects] == said).all()


def test_a_difference_has_the_interval_of_the_corrected_resampled_t_test():
    result = guessed([100, 40, 10])
    good, poor = result.outcomes
    gains = np.subtract(*(by_fold(result, o, metrics.accuracy_score) for o in (good, poor)))
    error = np.sqrt(gains.var(ddof=1) * (1 / 30 + 15 / 135))
    lead = result.difference(good, poor)
    assert (lead.low, lead.high) == pytest.approx(stats.t.interval(0.95, 29, gains.mean(), error))
    assert lead.clear and not result.difference(good, good).clear
    balanced = result.balanced_accuracy(poor).mean - result.balanced_accuracy(good).mean
    assert result.difference(poor, good, balanced=True).mean == pytest.approx(balanced)
