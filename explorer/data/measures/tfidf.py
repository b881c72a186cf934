"""The cosine distance of texts, each taken as its words weighted by TF-IDF."""

import hashlib
import re
from collections import Counter
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.data.kinds.texts import WORD
from explorer.data.measures.measure import Comparison, Measure, starts_of
from explorer.data.objects import WORDS, Objects, UnfitObject, learnt

_ROUNDING = 1e-12


def _word_counts(objects: Objects, vocabulary: dict[str, int]) -> tuple[Floats, Indices, Indices]:
    """The parts of a sparse table. New words are added to the vocabulary."""
    counts, words = [], []
    for index, text in enumerate(objects.items):
        if not isinstance(text, str):
            raise UnfitObject(
                index, "is not text, so it has no words. Choose compression distance."
            )
        # Texts without words share an empty one, and so are equal.
        found = Counter(match[0] for match in re.finditer(WORD, text.casefold())) or {"": 1}
        counts.append(np.array(list(found.values()), np.float64))
        words.append(np.array([vocabulary.setdefault(word, len(vocabulary)) for word in found]))
    sizes = np.array([len(row) for row in words])
    return np.concatenate(counts), np.concatenate(words), starts_of(sizes)


def _mark(word: str) -> int:
    digest = hashlib.blake2b(word.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _frequencies(known: Objects) -> tuple[int, Indices, Indices]:
    """Count the texts, and those with each word. Checksums in their own order hide the wording."""
    vocabulary: dict[str, int] = {}
    times = np.bincount(_word_counts(known, vocabulary)[1])
    marks = np.array([_mark(word) for word in vocabulary], np.int64)
    return len(known.items), np.sort(marks), times[marks.argsort()]


def _compare(objects: Objects, known: Objects) -> Comparison:
    from scipy.sparse import csr_array

    vocabulary: dict[str, int] = {}
    counts, words, starts = _word_counts(objects, vocabulary)
    if known.memory:
        total, marks, times = learnt(known, WORDS, lambda: _frequencies(known))
        by_mark = dict(zip(marks.tolist(), times.tolist(), strict=True))
        texts = np.array([by_mark.get(_mark(word), 0) for word in vocabulary])
    else:
        seen = words if known is objects else _word_counts(known, vocabulary)[1]
        total, texts = len(known.items), np.bincount(seen, None, len(vocabulary))
    rarity = 1 + np.log((1 + total) / (1 + texts))
    weights = (1 + np.log(counts)) * rarity[words]
    weights /= np.repeat(np.sqrt(np.add.reduceat(weights**2, starts[:-1])), np.diff(starts))
    table: Any = csr_array((weights, words, starts), (len(objects.items), len(vocabulary)))
    table.sort_indices()  # Both orders of a pair then add the same products in the same order.

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        distances = 1 - (table[rows] @ table[columns].T).toarray()
        return np.where(distances > _ROUNDING, distances, 0)

    pair = 2e-8 + 1e-9 * len(words) / len(objects.items)
    return Comparison(block, lambda a, b: pair, width=256)


TFIDF = Measure(
    "Shared words (TF-IDF)",
    "Two texts are close if they use the same words, above all words that are rare in the other "
    "texts. The order of the words is ignored.",
    _compare,
)
