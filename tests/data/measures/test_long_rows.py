"""A few objects against very many, as an edit of deciding cases needs them."""

from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from explorer.data.measures.blocks import small_block
from explorer.data.measures.edit import EDIT
from explorer.data.objects import Objects


def test_a_few_long_rows_are_measured_rightly_in_a_few_calls():
    rng = np.random.default_rng(0)
    letters = "".join(rng.choice(list("ACGT"), 1000))
    cuts = zip(rng.integers(800, size=50_001), rng.geometric(0.04, 50_001) - 1, strict=True)
    strings = [letters[start : start + length] for start, length in cuts]
    objects, calls = Objects("sequences", strings), []
    comparison = EDIT.compare(objects, objects, indel=1, substitution=None)

    def counted(*arguments):
        calls.append(1)
        return comparison.block(*arguments)

    rows = small_block(replace(comparison, block=counted), np.arange(3), np.arange(len(strings)))
    assert np.array_equal(rows, cdist(strings[:3], strings, scorer=Levenshtein.distance))
    assert len(calls) < 20
