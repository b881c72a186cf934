import numpy as np
import pytest

from explorer.learning.assignment import Assignment


@pytest.mark.parametrize("seed", range(20))
def test_a_revision_decides_like_a_fresh_start_even_on_ties(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(4, size=(12, 60)).astype(np.float32)
    sources = [at if rng.random() < 0.7 else rows[6 + at] for at in range(6) if rng.random() < 0.8]
    revised = Assignment(rows[:6]).revised([rows[11], *sources])
    values, sides = revised.values, np.arange(len(sources) + 1) // 2
    np.testing.assert_array_equal(revised.winners, values.argmin(axis=0))
    allied = sides[:, None] == sides[revised.winners]
    rivals = np.where(allied.all(axis=0), -1, np.where(allied, np.inf, values).argmin(axis=0))
    np.testing.assert_array_equal(revised.rivals(sides), rivals)
