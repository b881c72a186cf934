"""Seeded samples of objects."""

import numpy as np

from explorer.core.arrays import Indices


def drawn(n: int, count: int, seed: int) -> Indices:
    """Draw some of n objects, in random order. Independent samples must differ in `seed`."""
    # A stream of its own: landmarks, which a factor knows best, must not be favoured.
    return np.random.default_rng([seed, n]).choice(n, min(count, n), replace=False)


def thinned(objects: Indices, most: int) -> Indices:
    """Draw at most so many objects, in their order: a stride could fall in step with the rows."""
    if len(objects) <= most:
        return objects
    return objects[np.sort(np.random.default_rng(0).choice(len(objects), most, replace=False))]


def stratified_sample(codes: Indices, size: int, rng: np.random.Generator) -> Indices:
    """Draw at most `size` objects, in their order, with the classes in proportion."""
    if len(codes) <= size:
        return np.arange(len(codes))
    evenly = np.linspace(0, len(codes) - 1, size).round().astype(np.intp)
    return np.sort(shuffled_by_class(codes, rng)[evenly])


def shuffled_by_class(codes: Indices, rng: np.random.Generator) -> Indices:
    return np.lexsort((rng.random(len(codes)), codes))


def replicate_sets(groups: Indices | None, n: int) -> Indices:
    """A number for each of n objects that only its replicates share. Group -1 is no group."""
    alone = -1 - np.arange(n)
    return alone if groups is None else np.where(groups < 0, alone, groups)


def units_of(groups: Indices | None, objects: Indices) -> Indices:
    """A number from 0 for each set of replicates among `objects`, and for each lone object."""
    if groups is None:
        return np.arange(len(objects))
    return np.unique(replicate_sets(groups[objects], len(objects)), return_inverse=True)[1]
