"""Blocks on demand hold what the whole matrix would."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from explorer.core.progress import silent
from explorer.data.kinds import KINDS
from explorer.data.kinds.sounds import recording_of
from explorer.data.kinds.states import state_table
from explorer.data.measures import MEASURES, blocks, embedded
from explorer.data.objects import Objects
from explorer.data.recipes.measured import measured_on_demand
from explorer.data.recipes.measuring import dissimilarities_of, recipe_for

N = 70
RNG = np.random.default_rng(0)
LETTERS = ["".join(RNG.choice(list("ACGT "), size)) for size in RNG.integers(5, 90, N)]
SERIES = Objects("series", [RNG.normal(size=(size, 1)) for size in RNG.integers(8, 20, N)])
COUNTS = Objects("counts", RNG.poisson(2, (N, 9)) * RNG.random((N, 9)))
GAPPY = Objects("features", np.where(RNG.random((N, 2)) < 0.4, np.nan, RNG.random((N, 2))))
PEAKS = [np.column_stack([np.sort(RNG.uniform(100, 103, 9)), RNG.random(9)]) for _ in range(N)]
OF_KIND = {
    "counts": COUNTS,
    "texts": Objects("texts", LETTERS),
    "sequences": Objects("sequences", [(text * 20)[:90].replace(" ", "N") for text in LETTERS]),
    "series": SERIES,
    "spectra": Objects("spectra", PEAKS),
    "images": Objects("images", list(RNG.integers(256, size=(N, 6, 6), dtype=np.uint8))),
    "alleles": Objects("alleles", np.where(RNG.random((N, 9)) < 0.1, np.nan, COUNTS.items // 1)),
    "states": state_table(RNG.choice(["", "school", "work", "ill"], (N, 12)), ()),
    "sounds": Objects(
        "sounds", [recording_of(RNG.normal(size=9 * at + 400), 8000) for at in range(N)]
    ),
}
CASES = [
    (next(OF_KIND[kind] for kind in OF_KIND if key in KINDS[kind].measures), key, {})
    for key in MEASURES
    if key != "embedding"  # It needs the extra, and compares its vectors as "appearance" does.
] + [
    (OF_KIND["texts"], "edit", {"indel": 0.7}),
    (SERIES, "dtw", {"window": 2}),
    (GAPPY, "gower", {}),
    (GAPPY, "euclidean", {}),
    (OF_KIND["texts"], lambda a, b: 1 + len(a) / len(b), {}),
]


@pytest.mark.parametrize("in_tasks", [False, True])
@pytest.mark.parametrize(("objects", "measure", "settings"), CASES)
def test_any_block_equals_the_matrix(monkeypatch, objects, measure, settings, in_tasks):
    recipe = recipe_for(objects, measure, **settings)
    objects = embedded(objects, objects, recipe, silent)
    matrix, lazy = dissimilarities_of(objects, recipe), measured_on_demand(objects, recipe)
    if in_tasks:
        monkeypatch.setattr(blocks, "BLOCK_SECONDS", 0)
    rows, columns = np.array([69, 3, 3, 40, -1]), np.arange(N)[::-2]
    np.testing.assert_array_equal(lazy.block(slice(None)), matrix)
    np.testing.assert_array_equal(lazy.block(rows, columns), matrix[np.ix_(rows, columns)])
    part = lazy.subset(columns).subset(np.array([4, 0, 9]))
    np.testing.assert_array_equal(part.block(slice(1, 3)), matrix[np.ix_([69, 51], [61, 69, 51])])
    assert lazy.block(rows[:0], columns).shape == (0, len(columns))


def test_an_object_that_is_not_there_is_never_read():
    lazy = measured_on_demand(OF_KIND["texts"], recipe_for(OF_KIND["texts"], "edit"))
    with pytest.raises(IndexError):
        lazy.block(np.array([N]))


def test_many_threads_and_a_copy_get_the_same_rows():
    recipe = recipe_for(COUNTS, "braycurtis", "sqrt")
    lazy, matrix = measured_on_demand(COUNTS, recipe), dissimilarities_of(COUNTS, recipe)
    with ThreadPoolExecutor(6) as pool:
        rows = list(pool.map(lambda row: lazy.block(np.array([row]))[0], range(N)))
    np.testing.assert_array_equal(rows, matrix)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(lazy)).block(slice(None)), matrix)
