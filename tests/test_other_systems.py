"""What Windows and macOS do differently, acted out on whichever system runs the tests."""

import errno
import gzip
import io
import os
import sys
from pathlib import Path

import pytest

import explorer
from explorer.cli.main import main
from explorer.core.files import replacing


@pytest.fixture
def greek(tmp_path):
    path = tmp_path / "matrix.csv"
    path.write_text(",α,β,γ\nα,0,1,2\nβ,1,0,2\nγ,2,2,0\n", "utf-8")
    return path


def test_commands_work_without_a_console(greek, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert main(["convert", str(greek), "-o", str(tmp_path / "out.npz")]) == 0
    assert explorer.load(tmp_path / "out.npz").names == ("α", "β", "γ")
    assert main(["info", str(tmp_path / "absent.csv")]) == 2


def test_redirected_output_keeps_every_letter_on_windows(greek, monkeypatch):
    named = greek.rename(greek.with_name("Ωμέγα.csv"))
    # The libraries are imported while they still see the real system.
    assert main(["info", str(named)]) == 0
    redirected = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", redirected)
    monkeypatch.setattr(sys, "platform", "win32")
    assert main(["info", str(named)]) == 0
    assert "Ωμέγα" in redirected.buffer.getvalue().decode("utf-8")


def test_a_file_that_is_open_in_another_program_is_to_be_closed(greek, monkeypatch):
    def refuse(*_):
        error = PermissionError(errno.EACCES, "Access is denied")
        error.winerror = 5
        raise error

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(explorer.InputError, match="Close it"), replacing(greek) as stream:
        stream.write(b"new")
    assert [file.read_text("utf-8")[:2] for file in greek.parent.iterdir()] == [",α"]


def test_an_unpacked_copy_that_cannot_be_deleted_does_not_stop_the_opening(greek, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EBUSY, "It is being used by another process")

    packed = greek.with_suffix(".csv.gz")
    packed.write_bytes(gzip.compress(greek.read_bytes()))
    monkeypatch.setattr("tempfile.tempdir", str(greek.parent))
    monkeypatch.setattr(os, "unlink", refuse)
    assert explorer.load(packed).names == ("α", "β", "γ")
