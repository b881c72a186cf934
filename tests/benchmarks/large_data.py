"""Synthetic data of any size, for the benchmarks of large data."""

import numpy as np

_LETTERS = np.array(list("ACDEFGHIKLMNPQRSTVWY"))


def strings(n, classes=10, seed=0):
    """Strings of about 50 letters with their classes, sorted by class.

    Classes descend from one ancestor, and each has three families.
    """
    rng = np.random.default_rng(seed)

    def mutated(codes, share):
        return np.where(rng.random(codes.shape) < share, rng.integers(20, size=codes.shape), codes)

    ancestor = np.tile(rng.integers(20, size=55), (classes, 1))
    families = mutated(np.repeat(mutated(ancestor, 0.15), 3, axis=0), 0.15)
    family = np.sort(rng.integers(len(families), size=n))
    letters, kept = _LETTERS[mutated(families[family], 0.3)], rng.random((n, 55)) > 0.09
    texts = ["".join(row[keep]) for row, keep in zip(letters, kept, strict=True)]
    return texts, [f"class {code + 1}" for code in family // 3]


def write_strings(path, n, labelled=True, seed=0):
    texts, labels = strings(n, seed=seed)
    rows = zip(range(n), labels, texts, strict=True)
    lines = (f"s{at},{f'{label},' * labelled}{text}\n" for at, label, text in rows)
    path.write_text(f"id,{'label,' * labelled}sequence\n" + "".join(lines))
    return path
