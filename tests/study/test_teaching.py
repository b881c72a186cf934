"""Labelling with few answers, against planted classes and the plain formulas."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer import InputError, RelationalGLVQ, Study
from explorer.charts.sheets.evaluation import evidence_cautions
from explorer.charts.words.handover import copy_lines, offer_sentence
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.palette import class_styles_of
from explorer.data.dataset import Dataset
from explorer.export.spreadsheets import save_labels
from explorer.learning import spreading
from explorer.study.classifying import calibration_of


def unlabelled(n=120, gap=8.0, seed=0):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(n) % 4
    points = rng.normal(size=(n, 4)) + gap * np.eye(4)[codes]
    names = tuple(f"o{at}" for at in range(n))
    data = Dataset("blobs", names, DenseMatrix(cdist(points, points)))
    return Study(data), np.array(list("abcd"))[codes]


def teach(study, truth, answers):
    for _ in range(answers):
        question = study.next_question()
        study.answer(question, truth[question.object])


@pytest.mark.parametrize("nodes", [1_500, 40])
def test_a_few_answers_find_and_label_every_class(nodes, monkeypatch):
    monkeypatch.setattr(spreading, "MOST_NODES", nodes)
    study, truth = unlabelled()
    assert study.suggested_labels() == [""] * 120
    for _ in range(8):
        (index,) = study.next_to_label(1)
        study.relabel(index, truth[index])
    assert study.suggested_labels() == truth.tolist()
    assert sum(map(bool, study.data.labels)) == 8
    assert len(set(study.next_to_label(500))) == 112
    with pytest.raises(InputError, match="whole number"):
        study.next_to_label(-1)


def test_accepted_suggestions_are_kept_apart_and_undone():
    study, truth = unlabelled()
    teach(study, truth, 20)
    own, page = study.data.labels, study.label_suggestions().of_class("a")[:5]
    study.accept_suggestions(page)
    assert study.data.labels == own
    assert [study.label_origins()[at] for at in page] == ["accepted suggestion"] * 5
    assert not set(page) & set(study.next_to_label(120))
    study.merge_classes(["a", "b"], "ab")
    study.relabel(page[0], "c")
    assert [study.data.accepted[at] for at in page] == ["", "ab", "ab", "ab", "ab"]
    assert study.label_origins()[page[0]] == "user"
    assert (study.running_estimate().right, study.running_estimate().checks) == (2, 2)
    assert study.labelled_neighbours(page[1], 1)[0][0] in np.flatnonzero(truth == "a")
    for _ in range(3):
        study.undo()
    assert study.data.accepted is None


def with_wrong_acceptances():
    study, truth = unlabelled(gap=3)
    teach(study, truth, 40)
    before = study.fork()
    study.accept_suggestions(study.label_suggestions().of_class("a"), "b")
    study.accept_suggestions()
    return before, study, truth


def test_no_score_takes_an_accepted_suggestion_as_truth():
    before, study, _ = with_wrong_acceptances()
    plain = {"plain": RelationalGLVQ(1, geometry="given")}
    one, other = (each.evaluate(plain, 2, 1, baselines=False) for each in (before, study))
    assert np.array_equal(one.outcomes[0].predicted, other.outcomes[0].predicted)
    one, other = (each.test_groups(permutations=19) for each in (before, study))
    assert one.n_labelled == other.n_labelled == 40
    assert len({tuple(s.title for s in each.worth_a_look()) for each in (before, study)}) == 1
    study.train(plain["plain"])
    own = study.data.classes.codes >= 0
    right = study.readout.predicted == study.data.classes.codes
    assert study.scores.training.value == pytest.approx(right[own].mean())
    assert calibration_of(study.state, study.data).held_out == 40


def test_training_learns_from_accepted_suggestions_unless_they_give_the_check_set_away():
    def learnt_from(study):
        study.train(RelationalGLVQ(1, geometry="given"))
        return np.count_nonzero(study.model.coefficients_.sum(axis=0))

    before, study, _ = with_wrong_acceptances()
    assert learnt_from(study) > 40
    assert sum(each.size for each in study.types()) > 40
    study.relabel(study.data.accepted.index("b"), "")
    assert study.state.outdating(study.state.trained) == ["the accepted suggestions"]
    study.set_aside_check()
    assert np.array_equal(study.data.training_codes, study.data.classes.codes)
    before.set_aside_check()
    suggested = np.array(before.suggested_labels())[~before.data.in_check]
    before.relabel(before.state.edits.check, "a")
    assert np.array_equal(np.array(before.suggested_labels())[~before.data.in_check], suggested)
    before.accept_suggestions()
    assert (before.data.training_codes >= 0).all()


def test_excluded_and_skipped_objects_are_not_asked_about():
    study, truth = unlabelled()
    teach(study, truth, 6)
    first, second = study.next_to_label(2)
    study.skip(first)
    study.exclude(second)
    assert not study.is_ready_to_teach
    assert not {first, second} & set(study.next_to_label(120))
    assert [study.suggested_labels()[at] for at in (first, second)] == [truth[first], ""]


@pytest.mark.parametrize(("changes", "folded"), [(0, 40), (250, 40), (250, 1)])
def test_the_updates_equal_the_plain_gaussian_process(changes, folded, monkeypatch):
    monkeypatch.setattr(spreading, "_FOLDED_AFTER", folded)
    study, _ = unlabelled(gap=2)
    graph = spreading.graph_of(study.data.dissimilarities, study.data.trainable)
    monkeypatch.setattr(spreading, "_MOST_CHANGES", 0)
    graph = graph.given(np.arange(120) < 20)
    monkeypatch.setattr(spreading, "_MOST_CHANGES", changes)
    codes, known, prior = np.full(120, -1), np.arange(12, 30), graph.prior
    codes[known] = known % 3
    gain = prior[:, known] @ np.linalg.inv(prior[np.ix_(known, known)] + 0.05 * np.eye(18))
    scores, left = gain @ np.eye(3)[codes[known]], prior - gain @ prior[known]
    _, second, best = np.sort(scores.clip(1e-300)).T
    worth = ((0.05 + second / best) @ left) ** 2 / (np.diag(left) + 0.05)
    spread = spreading.Spread(graph, codes, 3)
    assert np.array_equal(spread.verdicts[0], scores.argmax(axis=1))
    assert spread.most_useful(1, codes < 0) == [np.where(codes < 0, worth, 0).argmax()]


def test_exports_give_each_labels_origin(tmp_path):
    blank, truth = unlabelled()
    study = Study(replace(blank.data, labels=(str(truth[0]), *[""] * 119)))
    study.relabel(1, truth[1])
    study.accept_suggestions(2)
    save_labels(study.state, tmp_path / "labels.csv")
    with (tmp_path / "labels.csv").open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))[:4]
    assert [row["origin"] for row in rows] == ["file", "user", "accepted suggestion", ""]
    assert [row["label"] for row in rows] == [*study.suggested_labels()[:3], ""]


def test_classes_keep_their_colours_as_others_are_added():
    study, seen = unlabelled()[0], {}
    for name in ("tulip", "daisy", "rose", "zinnia", "aster", "rose", "iris"):
        study.answer(study.next_question(), name)
        names = study.data.classes.names
        now = dict(zip(names, class_styles_of(names, study.data.class_styles), strict=True))
        assert seen.items() <= now.items() and len(set(now.values())) == len(now)
        seen = now


def test_scores_on_the_few_answers_are_said_to_be_too_low():
    study, truth = unlabelled()
    for _ in range(20):
        question = study.next_question()
        study.answer(question, truth[question.object])
    study.accept_suggestions()
    study.train(RelationalGLVQ(1, geometry="squared"))
    study.evaluate(folds=2, repeats=1, baselines=False)
    said = "too low: they rest on the 20 labelled objects"
    assert said in " ".join(evidence_cautions(study.state, study.state.evidence[-1]))
    assert said in offer_sentence(study.smaller_model(repeats=1))


def test_a_copy_claims_classes_only_once_there_are_some():
    study, _ = unlabelled()
    assert "classes" not in copy_lines(study.shared_copy(drop_columns=[]))[0]
    study.answer(study.next_question(), "a")
    assert "their classes" in copy_lines(study.shared_copy(drop_columns=[]))[0]
