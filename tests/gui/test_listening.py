"""What stands beside an object's picture: the legend of states, and playing a sound."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest

import explorer
from explorer.gui.inspector.case_list import PictureLegend
from tests.samples import call, write_calls


@pytest.fixture
def played(monkeypatch):
    """The samples of each file that the system was asked to open."""
    sounds = []

    def open_url(url):
        sounds.append(soundfile.read(url.toLocalFile())[0])
        return True

    monkeypatch.setattr(QDesktopServices, "openUrl", open_url)
    return sounds


def test_an_object_its_neighbour_and_a_new_case_can_be_heard(user, played, tmp_path):
    user.show(data := explorer.load(write_calls(tmp_path / "calls")))
    user.train()
    user.workspace.select(objects=(data.names.index("rising0"),))
    card = user.window.inspector.object_card
    user.click(card.play)
    user.wait_until(lambda: played)
    assert np.corrcoef(played[0], call("rising", 0, 8000))[0, 1] > 0.9999
    QTest.mouseClick(card.neighbours.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(12, 35))
    user.wait_until(lambda: played[1:])
    name = data.names[card.neighbours.cases.objects[0]]
    assert len(played[1]) == soundfile.info(tmp_path / "calls" / "rising" / f"{name}.wav").frames
    soundfile.write(tmp_path / "new.flac", new := call("falling", 7, 16_000), 16_000)
    user.window.commands.classify.trigger()
    user.answer_file_dialog(tmp_path / "new.flac")
    user.click(user.window.new_cases.browser.detail.play)
    user.wait_until(lambda: played[2:])
    assert np.corrcoef(played[2], new)[0, 1] > 0.9999


def test_states_have_a_legend_and_nothing_to_play(user, tmp_path):
    rows = [",".join(["<b>ill"] * at + ["well"] * (6 - at)) for at in range(7)]
    (tmp_path / "days.csv").write_text("\n".join(["day1,day2,day3,day4,day5,day6", *rows]))
    user.show(explorer.load(tmp_path / "days.csv"))
    user.workspace.select(objects=(2,))
    card = user.window.inspector.object_card
    legend = card.findChild(PictureLegend)
    assert legend.isVisible() and "&lt;b&gt;ill" in legend.text() and not card.play.isVisible()
