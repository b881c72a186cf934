import os
import subprocess
import sys

import pytest

from explorer.cli import window as display

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs the checks")


@on_linux
def test_without_a_display_it_says_what_to_do():
    unset = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}
    environment = {key: value for key, value in os.environ.items() if key not in unset}
    done = subprocess.run(
        [sys.executable, "-m", "explorer"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "no display" in done.stderr and "Traceback" not in done.stderr


@on_linux
def test_only_the_libraries_really_missing_are_named(monkeypatch):
    monkeypatch.setattr(display, "_loads", lambda name: "icccm" not in name and "keys" not in name)
    problem = display.window_problem({"DISPLAY": ":0"})
    assert "apt-get install libxcb-icccm4 libxcb-keysyms1\n" in problem and "cursor" not in problem


def test_another_platform_is_not_checked(monkeypatch):
    monkeypatch.setattr(display, "_loads", lambda name: False)
    assert display.window_problem({"QT_QPA_PLATFORM": "offscreen"}) is None
