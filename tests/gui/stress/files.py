"""Small files of every kind, each with new cases and labels that go with it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import explorer
from tests.samples import CLASSES, blob_points


@dataclass(frozen=True)
class Material:
    opened: tuple[Path, ...]
    """What is dropped on the window."""
    new: Path
    labels: Path


def write_materials(folder):
    rng = np.random.default_rng(0)
    duplicates = rng.integers(2, size=(15, 2)).astype(float)
    strings = _strings(folder, "strings", 9, rng)
    landmarks = _strings(folder, "landmarks", 16, rng)
    study = explorer.Study(explorer.load(*landmarks.opened, landmarks=12))
    study.save(folder / "landmarks.study")
    return [
        _matrix(folder, "matrix", blob_points(12, 2.5)),
        _matrix(folder, "replicates", blob_points(8, 2.5), replicates=True),
        _matrix(folder, "unlabelled", blob_points(10), labelled=False),
        _matrix(folder, "tiny", blob_points(1)),
        _matrix(folder, "pairs", blob_points(2, 3)),
        _matrix(folder, "duplicates", duplicates),
        _features(folder, "features", blob_points(10, 2.5)),
        strings,
        Material((folder / "landmarks.study",), landmarks.new, landmarks.labels),
    ]


def write_bad_files(folder):
    contents = {
        "empty.csv": b"",
        "gaps.csv": b",a,b,c\na,0,1,NA\nb,1,0,2\nc,NA,2,0",
        "ragged.csv": b",a,b\na,0\nb,1,0,7,7",
        "zeros.csv": b",a,b,c\na,0,0,0\nb,0,0,0\nc,0,0,0",
        "two.csv": b",a,b\na,0,1\nb,1,0",
        "noise.npy": bytes(range(256)),
        "cut.study": (folder / "landmarks.study").read_bytes()[:900],
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in contents]


def _write(path, header, *columns):
    rows = [header, *zip(*columns, strict=True)]
    path.write_text("\n".join(",".join(map(str, row)) for row in rows), "utf-8")
    return path


def _names(stem, count):
    return [f"{stem}{index:02}" for index in range(count)]


def _classes(count):
    return np.repeat(CLASSES, count // 3)


def _labels(folder, title, count, replicates=False):
    columns = {
        "id": _names("s", count),
        "class": _classes(count),
        "site": ["north" if index % 2 else "south" for index in range(count)],
        "rare": ["p" if index < 2 else "q" * (index % 2) for index in range(count)],
        "date": [f"{1 + index % 12}/3/2020" if index else "missing" for index in range(count)],
        "depth": np.arange(count) / 2,
    }
    if replicates:
        columns["subject"] = [f"r{index // 2}" for index in range(count)]
    return _write(folder / f"{title}-labels.csv", list(columns), *columns.values())


def _matrix(folder, title, points, labelled=True, replicates=False):
    names, labels = _names("s", len(points)), _labels(folder, title, len(points), replicates)
    matrix = _write(folder / f"{title}.csv", ["", *names], names, *cdist(points, points))
    more, extra = points[:2] + 0.3, _names("n", 2)
    across = cdist(np.vstack([points, more]), more)
    new = _write(folder / f"{title}-new.csv", ["", *names, *extra], extra, *across)
    return Material((matrix, labels) if labelled else (matrix,), new, labels)


def _features(folder, title, points):
    count, header = len(points), ["id", "class", "x", "y", "z"]
    table = _write(folder / f"{title}.csv", header, _names("s", count), _classes(count), *points.T)
    more = _names("n", 3), ["gut", "", "skin"], *(points[::10] + 0.3).T
    new = _write(folder / f"{title}-new.csv", header, *more)
    return Material((table,), new, _labels(folder, title, count))


def _strings(folder, title, per_class, rng):
    def table(name, stem, each):
        words = [
            "".join(rng.choice(list("ACGT")) if rng.random() < 0.3 else c for c in word)
            for word in np.repeat(["ACGT" * 4, "GGTTCA" * 3, "TTAC" * 4], each)
        ]
        columns = _names(stem, len(words)), _classes(len(words)), words
        return _write(folder / name, ["id", "class", "sequence"], *columns)

    known, new = table(f"{title}.csv", "s", per_class), table(f"{title}-new.csv", "n", 1)
    return Material((known,), new, _labels(folder, title, 3 * per_class))
