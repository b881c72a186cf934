"""Labelling with few answers, against planted classes and the plain formulas."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer import InputError, Study
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.learning import spreading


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
