"""The Teach tab, used with the keyboard."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from scipy.spatial.distance import cdist

from explorer.charts.map_chart import map_chart
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset


def start(user, classes=3, each=20):
    codes = np.arange(classes * each) % classes
    points = (
        np.random.default_rng(0).normal(size=(len(codes), classes)) + 12 * np.eye(classes)[codes]
    )
    names = tuple(f"o{at}" for at in range(len(codes)))
    user.show(Dataset("blobs", names, DenseMatrix(cdist(points, points))))
    user.click(user.window.data_panel.teach)
    user.settle()
    tab = user.window.teach_tab
    tab._glance.setInterval(0)
    return tab, [f"<b>kind {code}" for code in codes]


def press(user, key, held=Qt.KeyboardModifier.NoModifier):
    tab = user.window.teach_tab
    user.wait_until(lambda: tab.was_seen, 10)
    QTest.keyClick(tab, Qt.Key[f"Key_{key}"], held)


def answer(user, truth):
    tab = user.window.teach_tab
    index = tab.asking.question.object
    if keys := [key for key, name in tab.keys.items() if name == truth[index]]:
        press(user, keys[0])
    else:
        press(user, "N")
        QTest.keyClicks(tab.field, truth[index] + "\r")
    assert user.workspace.data.labels[index] == truth[index]


def test_keys_label_skip_and_take_back_but_never_an_unseen_object(user):
    tab, truth = start(user)
    for _ in range(4):
        answer(user, truth)
    asked, labels = tab.asking.question, user.workspace.data.labels
    press(user, "Return")
    QTest.keyClicks(tab, "12s")
    assert (
        user.workspace.study.history.undoable == f"Label o{asked.object} as {truth[asked.object]}"
    )
    assert sum(map(bool, user.workspace.data.labels)) == 5
    press(user, "Backspace")
    assert (tab.asking.question.object, user.workspace.data.labels) == (asked.object, labels)
    press(user, "S")
    assert tab.asking.question.object != asked.object and user.workspace.data.labels == labels


def test_a_check_gives_nothing_away_and_feeds_the_estimate(user):
    tab, truth = start(user)
    for _ in range(4):
        answer(user, truth)
    press(user, "C")
    view, state = tab.asking, user.workspace.state
    assert view.question.is_check and "kind" not in view.headline.text() + view.remark.text()
    assert view.neighbours.isHidden() and not view.map._front._layers
    press(user, "Return")
    assert user.workspace.state is state
    answer(user, truth)
    answer(user, truth)
    assert "16% to 100%" in tab.estimate.text() and "2 of 2" in tab.estimate.text()


def test_a_page_is_accepted_without_the_unticked_which_are_asked_about(user):
    tab, truth = start(user)
    for _ in range(4):
        answer(user, truth)
    press(user, "P")
    page, labels = tab.page.highlighter.objects.tolist(), user.workspace.data.labels
    assert tab.page.viewport().rect().contains(tab.page.area(len(page) - 1))
    for key in ("Right", "Space", "Return"):
        press(user, key)
    data, wrong = user.workspace.data, page.pop(1)
    assert [at for at, name in enumerate(data.accepted) if name] == sorted(page)
    assert data.labels == labels
    scene = user.window.showing().scene()
    points = scene.object_points(np.array([labels.index(truth[wrong]), page[0], wrong]))
    assert len(set(points.marks)) == 3
    legend = [entry.text for entry in map_chart(scene).legend[0].entries]
    assert legend == ["Labelled", "Accepted suggestion", "Suggestion"]
    press(user, "Return", Qt.KeyboardModifier.ShiftModifier)
    assert np.flatnonzero(user.workspace.suggested.pending).tolist() == [wrong]
    press(user, "P")
    assert tab.asking.question.object == wrong


def test_thirty_classes_keep_their_keys(user):
    tab, truth = start(user, classes=30, each=3)
    for _ in range(2):
        answer(user, truth)
    first = dict(tab.keys)
    for index in range(30):
        user.workspace.study.relabel(index, truth[index])
    user.workspace.follow_study()
    answer(user, truth)
    assert first.items() <= tab.keys.items() and set(tab.keys.values()) == set(truth)
    assert not tab.keys.keys() & (tab.commands[False].keys() | tab.commands[True].keys())
    assert user.window.size().toTuple() == (1366, 740)
    user.workspace.change(lambda study: study.merge_classes(truth[:2], "7"))
    assert tab.keys["7"] == "7" and len(tab.keys) == 29
