"""The pairs of a matrix as one column or one row of text, in the order of SciPy's `pdist`."""

from dataclasses import replace
from itertools import chain, islice

import numpy as np

from explorer.core.progress import Progress, Step
from explorer.data.formats.bundles import is_condensed, matrix_from_arrays
from explorer.data.matrices.written import NotAMatrix, WrittenMatrix
from explorer.data.source import Source
from explorer.data.tables.cells import number, values_of


def recognises(source: Source) -> bool:
    if source.encoding is None:
        return False
    filled = filter(None, (line.strip() for _, line in source.lines()))
    lines = list(islice(filled, 3))
    if len(lines) != 1:
        return len(lines) > 2 and all(
            _cells(line[:100]) == [line] and number(line) is not None
            for line in chain(lines, islice(filled, 17))
        )
    values, words = values_of(_cells(lines[0]), ".")
    # The first row of a matrix that was cut off starts with its diagonal.
    return not words and is_condensed(values) and values[0] not in (0, 1, 100)


def read(source: Source, progress: Progress) -> WrittenMatrix:
    parts, has_words, done = [], False, 0
    for _, text in source.blocks():
        progress(Step(min(1, done / source.size), "Reading the file"))
        done += len(text)
        values, words = values_of(_cells(text), ".")
        parts.append(values)
        has_words |= bool(words)
    values = np.concatenate(parts)
    if has_words or not is_condensed(values):
        raise NotAMatrix(
            f"The table is not square: it has one column of {len(values):,} cells, which cannot "
            "be the pairs of any number of objects. Save one row and one column for each object."
        )
    written = matrix_from_arrays({source.title: values}, progress)
    return replace(written, format="condensed vector", guessed=True)


def _cells(text: str) -> list[str]:
    return text.replace(",", " ").split()
