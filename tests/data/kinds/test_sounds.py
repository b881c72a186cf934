"""Sounds: reading them as recorders save them, comparing them, and keeping them in a study."""

import io
import shutil

import numpy as np
import pytest
import soundfile

import explorer
from explorer.charts.pictures import painter_for
from explorer.core.matrix import limits
from explorer.data.kinds.sounds import BANDS, mel_power
from tests.samples import call, write_calls


@pytest.fixture
def folder(tmp_path):
    return write_calls(tmp_path / "calls")


def accuracy(data):
    nearest = (data.matrix() + np.diag(np.full(len(data), np.inf))).argmin(axis=1)
    return np.mean(data.classes.codes[nearest] == data.classes.codes)


def test_a_tone_falls_into_its_mel_band():
    tone = np.sin(2 * np.pi * 1000 * np.arange(8000) / 16_000)
    mels = np.linspace(*2595 * np.log10(1 + np.array([40, 7000]) / 700), BANDS + 2)[1:-1]
    assert set(mel_power(tone, 16_000, 7000).argmax(axis=1)) == {np.abs(mels - 1000).argmin()}


def test_rising_and_falling_calls_are_told_apart_whatever_their_rates(folder):
    data = explorer.load(folder)
    assert (data.content, data.recipe.measure, accuracy(data)) == ("sounds", "spectrogram", 1)
    assert any("8 kHz, set that limit" in note for note in data.notes)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype"),
    [
        ("a.wav", 44_100, 2, "PCM_24"),
        ("a.WAV", 8000, 1, "FLOAT"),
        ("a.wav", 100_001, 1, "PCM_16"),
        ("a.flac", 48_000, 6, "PCM_16"),
        ("a.aiff", 11_025, 1, "PCM_16"),
        ("a.ogg", 22_050, 2, "VORBIS"),
        ("a.mp3", 32_000, 1, "MPEG_LAYER_III"),
    ],
)
def test_format_loudness_and_silence_do_not_change_a_sound(
    folder, tmp_path, name, rate, channels, subtype
):
    study = explorer.Study(explorer.load(folder))
    study.train(explorer.RelationalGLVQ())
    samples = 0.05 * np.pad(call("rising", 0, rate), rate // 2)
    soundfile.write(tmp_path / name, np.tile(samples[:, None], channels), rate, subtype)
    hits = study.classify(tmp_path / name).hits(0)
    assert study.data.names[hits.objects[0]] == "rising0"
    assert hits.dissimilarities[0] < np.median(study.data.matrix()) / 5


def test_long_recordings_are_compared_by_timbre(tmp_path):
    random = np.random.default_rng(0)
    for at in range(9):
        noise = random.normal(size=32_000 + 999 * at)
        rustle, rumble = np.diff(noise), np.convolve(noise, np.ones(20))
        knocks = noise * (np.arange(len(noise)) % 2000 < 400)
        (place := tmp_path / str(at % 3)).mkdir(exist_ok=True)
        soundfile.write(place / f"{at}.wav", (rustle, rumble, knocks)[at % 3] / 30, 8000)
    data = explorer.load(tmp_path)
    assert (data.recipe.measure, accuracy(data)) == ("timbre", 1)


def test_a_reopened_study_plays_and_classifies_without_the_files(folder, tmp_path):
    study = explorer.Study(explorer.load(folder))
    study.train(explorer.RelationalGLVQ())
    study.save(tmp_path / "calls.study")
    shutil.rmtree(folder)
    study = explorer.Study.open(tmp_path / "calls.study")
    heard, rate = soundfile.read(
        io.BytesIO(painter_for(study.data).wav(study.data.names.index("rising0")))
    )
    assert np.corrcoef(heard, call("rising", 0, rate))[0, 1] > 0.9999
    cases = study.classify([(call("falling", 9, 16_000), 16_000), (call("rising", 9, 6000), 6000)])
    assert cases.classes == ("falling", "rising")
    assert any("1 recording is too low" in note for note in cases.notes)


def test_silent_and_very_short_recordings_are_compared(folder):
    soundfile.write(folder / "rising" / "hush.wav", np.zeros(900), 8000)
    soundfile.write(folder / "rising" / "click.wav", np.array([0, 0.5, 0]), 8000)
    data = explorer.load(folder)
    assert np.isfinite(data.matrix()).all() and '"hush" is empty.' in data.notes


@pytest.mark.parametrize("length", [20, 44])
def test_a_recording_that_is_cut_off_is_refused_by_name(folder, length):
    (folder / "rising" / "cut.wav").write_bytes(next(folder.rglob("*.wav")).read_bytes()[:length])
    with pytest.raises(explorer.InputError, match=r"cut\.wav is .*damaged"):
        explorer.load(folder)


def test_a_recording_past_the_limit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(limits.RECORDING, "most", 1000)
    with pytest.raises(explorer.InputError, match="Cut out the sounds"):
        explorer.load(folder)


def test_spoken_digits_find_their_like(reference):
    assert accuracy(explorer.load(reference / "data" / "jobs" / "spoken")) >= 0.93
