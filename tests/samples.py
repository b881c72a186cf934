"""Small seeded datasets that many tests share."""

import numpy as np
from scipy.spatial.distance import cdist

from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset

CLASSES = ("gut", "palm", "tongue")


def blob_points(per_class=30, spread=1.0):
    centres = np.repeat([(0, 0, 0), (9, 0, 1), (3, 8, -1)], per_class, axis=0)
    return centres + np.random.default_rng(0).normal(scale=spread, size=centres.shape)


def blobs(per_class=30, spread=1.0, scale=1.0, **fields):
    """Three classes, apart unless `spread` is large, with Euclidean distances."""
    points = blob_points(per_class, spread)
    count = len(points)
    defaults = {
        "title": "blobs",
        "names": tuple(f"s{index:03}" for index in range(count)),
        "dissimilarities": DenseMatrix(cdist(points, points) * scale),
        "labels": tuple(np.repeat(CLASSES, per_class).tolist()),
        "metadata": {
            "site": tuple("north" if index % 2 else "south" for index in range(count)),
            "depth": tuple("" if index == 0 else str(index / 2) for index in range(count)),
        },
    }
    return Dataset(**defaults | fields)


def nested_groups():
    """Points in three families of three groups each, with their families and their groups."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(9), 30)
    centres = 30 * np.eye(12)[np.arange(9) // 3] + 12 * np.eye(12)[3:]
    return centres[groups] + rng.normal(size=(len(groups), 12)), groups // 3, groups


def dataset_of(points):
    names = tuple(f"s{at}" for at in range(len(points)))
    return Dataset(title="points", names=names, dissimilarities=DenseMatrix(cdist(points, points)))


def write_csv(data, folder):
    """The matrix, and a label table in the opposite order."""
    matrix, labels = folder / "distances.csv", folder / "labels.csv"
    rows = zip(data.names, data.matrix().tolist(), strict=True)
    lines = [",".join(["", *data.names]), *(",".join([n, *map(repr, row)]) for n, row in rows)]
    matrix.write_text("\n".join(lines), "utf-8")
    pairs = [f"{name},{label}" for name, label in zip(data.names, data.labels, strict=True)]
    labels.write_text("\n".join(["id,class", *pairs[::-1]]), "utf-8")
    return matrix, labels


def call(shape, number, rate):
    """A whistle whose pitch is "rising" or "falling". Its number sets its pace and its pitch."""
    times = np.arange(round((0.3 + 0.03 * number) * rate)) / rate
    course = times / times[-1] if shape == "rising" else 1 - times / times[-1]
    pitches = 500 + 40 * number + 1500 * course
    return 0.5 * np.hanning(len(times)) * np.sin(2 * np.pi * np.cumsum(pitches) / rate)


def write_calls(folder):
    """Five calls of each shape, at several rates, with a subfolder for each shape."""
    import soundfile

    for shape in ("rising", "falling"):
        (folder / shape).mkdir(parents=True)
        for number, rate in enumerate((8000, 16_000, 44_100, 8000, 22_050)):
            soundfile.write(
                folder / shape / f"{shape}{number}.wav", call(shape, number, rate), rate
            )
    return folder
