from unittest.mock import Mock

from explorer.learning.clusters import communities, sphere
from explorer.study.rehearsal import rehearse


def test_the_rehearsal_reaches_both_contours_and_communities(monkeypatch):
    monkeypatch.setattr(sphere, "descend", Mock(wraps=sphere.descend))
    monkeypatch.setattr(communities, "_move", Mock(wraps=communities._move))
    rehearse()
    assert sphere.descend.called and communities._move.called
