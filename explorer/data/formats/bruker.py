"""Bruker flex folders of MALDI-TOF spectra, laid out as sample/spot/reading/1SLin/fid."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted
from explorer.data.axes import MASS
from explorer.data.formats.jcamp import blocks_in
from explorer.data.formats.spectrum import (
    Spectrum,
    notes_of,
    numbered,
    objects_of,
    points_of,
    replicates_among,
)
from explorer.data.found import Found, Reading, Request, fitting_content
from explorer.data.metadata import chosen_columns
from explorer.data.notes import Fact, Note
from explorer.data.source import refusing_damage

_MODE = re.compile(r"\d?S(Lin|Ref)", re.I)
_ROUGH = (
    "The masses follow the instrument's quadratic calibration. Its finer corrections (HPC or "
    "cubic) were not applied; to keep them, export the spectra as mzML."
)


def flex_files(files: Sequence[Path]) -> list[Path]:
    """The files of flight times, if the folder is a flex instrument's."""
    signals = [file for file in files if file.name == "fid"]
    described = (file for file in signals[:9] if _parameter_file(file).is_file())
    return signals if any(b"##$ML1=" in _parameter_file(f).read_bytes() for f in described) else []


def read_flex(folder: Path, signals: Sequence[Path], progress: Progress) -> Reading:
    spectra, places, held = [], [], 0
    for at, signal in enumerate(signals):
        progress(Step(at / len(signals), "Reading the spectra"))
        require_room(held := held + 4 * signal.stat().st_size)
        spectra.append(_spectrum(signal, signal.relative_to(folder).as_posix()))
        places.append(_place(signal, folder))
    return partial(_found, spectra, places)


def _parameter_file(signal: Path) -> Path:
    usual = signal.with_name("acqu")
    return usual if usual.is_file() else signal.with_name("acqus")


def _place(signal: Path, folder: Path) -> tuple[str, ...]:
    """The folders down to the spot, and the reading. Without readings, each folder is a spot."""
    parts = signal.parent.relative_to(folder).parts
    if not _MODE.fullmatch(signal.parent.resolve().name):
        return *(parts or (folder.resolve().name,)), ""
    return parts[:-1] if len(parts) > 2 else signal.resolve().parts[-4:-2]


def _spectrum(signal: Path, name: str) -> Spectrum:
    """Masses solve `ML3 m + sqrt(1e12 m / ML1) + ML2 = t` for each flight time t."""
    if not _parameter_file(signal).is_file():
        raise InputError(
            f'The Bruker spectrum {name} lacks its file "acqu". Copy the whole folder.'
        )
    with refusing_damage(f"The Bruker spectrum {name}"):
        block = next(blocks_in(_parameter_file(signal).read_text("latin-1").splitlines()))
        count, delay, dwell, ml1, ml2, ml3, is_big_endian = (
            float(block[f"${key}"][0].replace(",", "."))
            for key in ("TD", "DELAY", "DW", "ML1", "ML2", "ML3", "BYTORDA")
        )
        heights = np.fromfile(signal, ">i4" if is_big_endian else "<i4")[: int(count)]
        if not 0 < len(heights) == count:
            raise EOFError
    flights = delay + dwell * np.arange(count) - ml2
    with np.errstate(all="ignore"):
        slope = np.sqrt(np.divide(1e12, ml1))
        masses = np.square(2 * flights / (slope + np.sqrt(slope**2 + 4 * ml3 * flights)))
    if not (np.isfinite(masses).all() and masses[-1] > 0):
        raise InputError(
            f"The Bruker spectrum {name} has no usable calibration. Export it as mzML."
        )
    is_finer = block.get("$HPCLUSE") == ["yes"] and block.get("$HPCLORD") != ["0"]
    is_finer |= "CTOF2CalibrationConstants" in " ".join(block.get("$NTBCAL", ()))
    return Spectrum(points_of(masses, heights)[flights > 0], MASS, note=_ROUGH * is_finer)


def _found(spectra: list[Spectrum], places: list[tuple[str, ...]], request: Request) -> Found:
    fitting_content(request, ("spectra",))
    above = [place[:-2] for place in places]
    columns = {
        "folder": tuple("".join(parts[:1]) for parts in above),
        "subfolder": tuple("/".join(parts[:2]) * (len(parts) > 1) for parts in above),
        # Every plate has the same names for its spots, so only the whole path tells one.
        "spot": tuple("/".join(place[:-1]) for place in places),
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    label, group, notes = request.label_column, request.group_column, notes_of(spectra)
    label = "folder" * (len(set(columns.get("folder", ()))) > 1) if label is None else label
    if group is None and (group := replicates_among(columns, label, "subfolder", "spot")):
        note = (
            f"The readings of each of the {counted(len(set(columns[group])), group)} are "
            "replicates. They are never split between training and testing, which would inflate "
            "every score."
        )
        notes = (Note(note, Fact("replicates", name=group)), *notes)
    names = numbered(["/".join(filter(None, place)) for place in places])
    choice = chosen_columns(columns, (), label, group)
    objects = objects_of(spectra, names)
    return Found(
        "Bruker flex", objects, ("spectra",), names, columns, choice, notes=notes, guessed=True
    )
