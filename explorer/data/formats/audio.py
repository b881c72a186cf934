"""Sound files: WAV, FLAC and the others that libsndfile reads, such as AIFF, Ogg and MP3."""

import re
from pathlib import Path

import numpy as np

from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.data.kinds.sounds import LOWEST_RATE, Recording, recording_of

# Asking libsndfile itself would take some other files for MP3.
SIGNATURE = (
    rb"(RIF[FX]|RF64)(?s:.{4})WAVE|riff\x2e\x91|fLaC[\0\x80]|FORM(?s:.{4})AIF[FC]|OggS\0|caff\0"
    rb"|\.snd\0|NIST_1A\n|ID3[\x02-\x04]|\xff[\xe3\xf2\xf3\xfa\xfb]"
)
_BLOCK = 1 << 18


def sound_in(file: Path) -> Recording | None:
    """The mean of a file's channels, at its own rate; None if it is no sound file."""
    with file.open("rb") as stream:
        if not re.match(SIGNATURE, stream.read(16)):
            return None
    import soundfile

    try:
        with file.open("rb") as stream, soundfile.SoundFile(stream) as sound:
            rate, parts, count = sound.samplerate, [], 0
            # The header's own count may be wrong, if the recorder was cut off.
            while len(block := sound.read(_BLOCK, "float32", always_2d=True)):
                parts.append(block.mean(axis=1))
                if (count := count + len(block)) > limits.RECORDING.most:
                    raise InputError(
                        f"The recording {file} is longer than "
                        f"{limits.RECORDING.most / rate / 60:.0f} minutes, the most at its rate. "
                        "Cut out the sounds that are to be compared."
                    )
    except soundfile.SoundFileError as error:
        raise InputError(
            f"The recording {file} is damaged, or in an encoding that cannot be read. Save it "
            "again as WAV or FLAC, or remove it."
        ) from error
    if not count or not all(np.isfinite(part).all() for part in parts):
        raise InputError(f"The recording {file} is empty or damaged. Save it again, or remove it.")
    if rate < LOWEST_RATE:
        raise InputError(
            f"The recording {file} has only {rate} samples a second, too few for a sound. Save "
            "its values as a table, and open them as time series."
        )
    return recording_of(np.concatenate(parts), rate)
