"""Differing alleles against a count by hand."""

import numpy as np
import pytest

from explorer.data.measures.alleles import differing_sites
from explorer.data.pairwise import pairwise


@pytest.mark.parametrize(("dtype", "sites"), [("uint8", 70_000), ("uint16", 333), ("uint32", 50)])
def test_sites_without_evidence_are_not_compared(dtype, sites):
    random = np.random.default_rng(0)
    codes = np.iinfo(dtype).max - random.integers(0, 3, (9, sites)).astype(dtype)
    codes[random.random(codes.shape) < 0.1] = 0
    everyone = np.arange(9)
    differing, compared = differing_sites(codes, (codes > 0).mean(axis=0))(everyone, everyone)
    both = (codes[:, None] > 0) & (codes > 0)
    np.testing.assert_array_equal(compared, both.sum(axis=2))
    np.testing.assert_array_equal(differing, (both & (codes[:, None] != codes)).sum(axis=2))


def test_the_share_is_of_the_loci_that_both_have():
    profiles = [[1, 2, 3, 4, 500], [1, 2, 3, 9, np.nan], [7, 2, 3, 4, 501]]
    np.testing.assert_allclose(pairwise(profiles, measure="alleles")[0], [0, 1, 2])
    np.testing.assert_allclose(pairwise(profiles, measure="alleleshare")[0], [0, 1 / 4, 2 / 5])


def test_an_isolate_with_few_calls_is_no_bridge_between_lineages():
    one, other = np.ones(20), np.r_[1, 1, np.full(18, 2)]
    failed = np.r_[1, 1, np.full(18, np.nan)]
    found = pairwise([one, one, one, other, other, other, failed], measure="alleles")
    assert found[0, 3] == 18 and found[0, 1] == found[6, 6] == 0
    assert found[6, :6].min() > 9
