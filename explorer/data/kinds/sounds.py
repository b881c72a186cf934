"""Sounds, which are kept as recordings, and compared and drawn as log-mel spectrograms."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from explorer.core.arrays import Floats, spaced
from explorer.core.chart import MUTED, Bounds, Chart, Image, Letters
from explorer.core.errors import InputError
from explorer.core.palette import HEAT
from explorer.core.wording import counted
from explorer.data.kinds.kind import Kind, Painter, Preview, Style
from explorer.data.objects import Objects, UnfitObject, learnt

Recording = NDArray[np.uint8]
"""The bytes of a 16-bit FLAC file with one channel, (bytes, 1). It tells its own rate."""

LOWEST_RATE, _HIGHEST_RATE = 1_000, 655_350
BANDS = 32
_WINDOW_SECONDS, _HOP_SECONDS = 0.025, 0.01
_LOWEST_HERTZ, _HIGHEST_AUDIBLE = 40, 24_000
# Recorders damp what lies just below half of their rate.
_USABLE = 0.475
_RANGE_DECIBELS, _QUIET_DECIBELS = 50, 20
_MOST_FRAMES, _FRAMES_AT_ONCE = 2_000, 1_024
_LONGEST_EVENT_SECONDS, _SHOWN_SECONDS = 3, 10
_AXIS = 0.42


class Sounds(Kind):
    """Each item is a `Recording`; once prepared, decibels of (frames, BANDS)."""

    name = "sounds"
    title = "Sounds"
    form = f"a pair (samples, rate), with a whole rate of {LOWEST_RATE:,} or more"
    measures = ("spectrogram", "timbre")
    axes = (2,)
    object_noun = "recording"

    def check_item(self, index: int, item: Any) -> None:
        if item.dtype != np.uint8 or bytes(item[:4]) != b"fLaC":
            raise UnfitObject(index, "is no recording. Open the sound files again.")

    def empty(self, objects: Objects) -> NDArray[np.bool_]:
        return np.array([item is not None and _is_silent(item) for item in objects.items], bool)

    def default_measure(self, objects: Objects) -> str:
        """Words and calls follow a course in time. Longer recordings seldom share one."""
        seconds = [_seconds(item) for item in spaced(objects.items, 200)]
        return "spectrogram" if np.median(seconds) <= _LONGEST_EVENT_SECONDS else "timbre"

    def resampler(self, known: Objects) -> Callable[[Objects], Objects]:
        return partial(_spectrograms, top=_top(known))

    def resampling_note(self, objects: Objects, measure: str | None) -> str:
        rates = _rates(objects)
        note = (
            f"Each recording became a log-mel spectrogram of {BANDS} bands up to "
            f"{_kilohertz(_top(objects))}, without its quiet ends and its overall loudness."
        )
        why = f" The lowest sampling rate among them, {_kilohertz(min(rates))}, set that limit."
        return note + why * (min(rates) < max(rates))

    def from_python(self, values: Sequence[Any], measure: str) -> Objects:
        sounds = self.new_from_python(values, Objects(self.name, []), ())[0]
        return self.resampler(sounds)(sounds)

    def new_from_python(
        self, values: Sequence[Any], known: Objects, notes: Sequence[str]
    ) -> tuple[Objects, list[str]]:
        items = [_given(value) for value in values]
        for index in (index for index, item in enumerate(items) if item is None):
            raise UnfitObject(index, f"is no sound. Give {self.form}.")
        return Objects(self.name, items), []

    def new_case_notes(self, new: Objects, known: Objects) -> list[str]:
        top = _top(known)
        count = sum(_USABLE * rate < top for rate in _rates(new))
        note = (
            f"The sampling rate of {counted(count, 'recording')} is too low to reach the study's "
            f"{_kilohertz(top)}. The higher pitches count as silent, so take the results with care."
        )
        return [note] * bool(count)

    def is_lone_file(self, name: str, head: bytes, from_folder: bool) -> bool:
        return True

    def painter(self, objects: Objects, style: Style) -> Painter:
        return _SpectrogramPainter(objects)

    def preview(self, objects: Objects, side: int) -> Preview:
        rows = [[f"{_seconds(x):.2f}", f"{_header(x)[0]:,}"] for x in objects.items[:side]]
        return ["seconds", "samples a second"], rows


def recording_of(samples: Floats, rate: int) -> Recording:
    """Pack samples without their offset, and scaled so that a faint sound keeps all 16 bits."""
    import soundfile

    if rate > _HIGHEST_RATE or (rate > 65_535 and rate % 10):
        from scipy.signal import resample

        wanted = min(rate - rate % 10, _HIGHEST_RATE)  # FLAC holds no other rates.
        samples, rate = resample(samples, max(1, len(samples) * wanted // rate)), wanted
    samples = samples - samples.mean()
    file = io.BytesIO()
    soundfile.write(file, 0.9 * samples / (np.abs(samples).max() or 1), rate, format="FLAC")
    return np.frombuffer(file.getvalue(), np.uint8)[:, None]


def _given(value: Any) -> Recording | None:
    """From a pair as `soundfile.read` returns it."""
    try:
        samples, rate = value
        samples = np.asarray(samples, np.float64)
    except (TypeError, ValueError):
        return None
    fits = samples.ndim in (1, 2) and samples.size and np.isfinite(samples).all()
    if not (fits and isinstance(rate, Integral) and int(rate) >= LOWEST_RATE):
        return None
    return recording_of(samples.reshape(len(samples), -1).mean(axis=1), int(rate))


def _header(recording: Recording) -> tuple[int, int]:
    """The rate and the number of samples, which FLAC keeps in fixed bits."""
    bits = int.from_bytes(bytes(recording[18:26]))
    return max(bits >> 44, LOWEST_RATE), bits % 2**36


def _seconds(recording: Recording) -> float:
    rate, count = _header(recording)
    return count / rate


def _samples(recording: Recording, seconds: float = math.inf) -> Floats:
    import soundfile

    rate, count = _header(recording)
    try:
        file = io.BytesIO(recording.tobytes())
        return soundfile.read(file, int(min(count, seconds * rate)), dtype="float32")[0]
    except soundfile.SoundFileError as error:
        raise InputError("A recording is damaged. Open the sound files again.") from error


def _is_silent(recording: Recording) -> bool:
    return not _samples(recording, 0.1).any() and not _samples(recording).any()


def _rates(objects: Objects) -> list[int]:
    return [_header(item)[0] for item in objects.items if item is not None]


def _top(known: Objects) -> float:
    """The highest pitch that all recordings hold, so that their rates do not tell them apart."""
    return _USABLE * learnt(known, "rate", lambda: min(_rates(known), default=LOWEST_RATE))


def _kilohertz(hertz: float) -> str:
    return f"{hertz / 1000:.3g} kHz"


def mel_power(samples: Floats, rate: int, top: float) -> Floats:
    """The power in each frame and mel band up to `top` hertz, (frames, BANDS).

    Frames and bands are set in seconds and hertz, so the sampling rate does not matter.
    """
    from scipy import fft

    # Ultrasonic calls are as much shorter as they are higher.
    pace = rate * min(1, _HIGHEST_AUDIBLE / top)
    size, hop = round(_WINDOW_SECONDS * pace), _HOP_SECONDS * pace
    frames = sliding_window_view(np.pad(samples, (0, max(0, size - len(samples)))), size)
    starts = np.arange(0, len(frames), hop).astype(np.intp)
    padded, window = fft.next_fast_len(2 * size), np.hanning(size).astype(np.float32)
    centres, width = np.linspace(_mel(_LOWEST_HERTZ), _mel(top), BANDS + 2, retstep=True)
    pitches = _mel(fft.rfftfreq(padded, 1 / rate))
    bands = np.maximum(0, 1 - np.abs(pitches[:, None] - centres[1:-1]) / width).astype(np.float32)
    parts = np.split(starts, range(_FRAMES_AT_ONCE, len(starts), _FRAMES_AT_ONCE))
    return np.concatenate(
        [np.abs(fft.rfft(frames[at] * window, padded)) ** 2 @ bands for at in parts]
    )


def _mel(hertz: Any) -> Any:
    return np.log1p(hertz / 700)


def _decibels(power: Floats) -> Floats:
    """Below the loudest band, down to a floor that hides faint noise."""
    return 10 * np.log10(power / (power.max() or 1) + 10 ** (-_RANGE_DECIBELS / 10))


def pooled(frames: Floats, most: int) -> Floats:
    """At most so many frames, each the mean of some neighbours."""
    if len(frames) <= most:
        return frames
    edges = np.linspace(0, len(frames), most + 1).astype(np.intp)
    return np.add.reduceat(frames, edges[:-1]) / np.diff(edges)[:, None]


def _spectrograms(objects: Objects, top: float) -> Objects:
    items = []
    for recording in objects.items:
        power = mel_power(_samples(recording), _header(recording)[0], top)
        loudness = power.sum(axis=1)
        loud = np.flatnonzero(loudness >= loudness.max() * 10 ** (-_QUIET_DECIBELS / 10))
        levels = pooled(_decibels(power[loud[0] : loud[-1] + 1]), _MOST_FRAMES)
        items.append((levels - levels.mean()).astype(np.float32))
    return replace(objects, items=items)


class _SpectrogramPainter:
    square = False

    def __init__(self, objects: Objects) -> None:
        self._recordings, self._top = objects.items, _top(objects)
        self.explanation = (
            f"A log-mel spectrogram of at most {_SHOWN_SECONDS} seconds: time runs to the right, "
            f"pitch rises to {_kilohertz(self._top)}, and brighter is louder."
        )

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        if (recording := self._recordings[index]) is None:
            return None
        power = mel_power(_samples(recording, _SHOWN_SECONDS), _header(recording)[0], self._top)
        levels = 1 + _decibels(pooled(power, max(width, 1))).T[::-1] / _RANGE_DECIBELS
        image = Image((255 * levels.clip(0, 1)).astype(np.uint8), Bounds(0, 1, 0, 1), HEAT)
        seconds = _seconds(recording)
        shown = (
            f"{_SHOWN_SECONDS} of {seconds:.0f}" if seconds > _SHOWN_SECONDS else f"{seconds:.2f}"
        )
        axes = f"{shown} s, 0–{_kilohertz(self._top)}"
        caption = Letters(np.array([(0, -_AXIS / 2)]), (axes,), MUTED, centred=False)
        return Chart((image, caption), Bounds(0, 1, -_AXIS, 1))

    def wav(self, index: int) -> bytes | None:
        import soundfile

        if (recording := self._recordings[index]) is None:
            return None
        file = io.BytesIO()
        soundfile.write(file, _samples(recording), _header(recording)[0], format="WAV")
        return file.getvalue()
