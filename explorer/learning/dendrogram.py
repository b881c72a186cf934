"""A tree of the objects, laid out as a dendrogram."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix import limits
from explorer.core.matrix.building import in_memory
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.memory import new_square
from explorer.core.progress import Progress, silent, within
from explorer.learning.linkage import Linkage, Tree, agglomerate


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """A tree of the objects, laid out for drawing."""

    order: Indices
    """The objects from left to right."""
    tree: Tree
    """Its `leaves` follow that order."""
    brackets: Floats
    """For each merge, the four corners (place, height) of its bracket; leaf i stands at i + 0.5."""
    sample: int | None = None
    """The number of leaves, if the tree is of a sample. Each is the first among its followers."""


def upgma(dissimilarities: Dissimilarities, progress: Progress = silent) -> Dendrogram:
    """Build the dendrogram by average linkage."""
    return dendrogram(dissimilarities, "average", progress)


def dendrogram(
    dissimilarities: Dissimilarities, linkage: Linkage, progress: Progress = silent
) -> Dendrogram:
    """Build the tree of all objects, or of a sample with each other one beside its nearest leaf."""
    n = len(dissimilarities)
    if dissimilarities.fits(limits.FULL_MAP):
        matrix = in_memory(dissimilarities, within(progress, 0, 0))
        return laid_out(_tree(matrix, linkage, progress))
    leaves = dissimilarities.sample(limits.TREE_LEAVES, seed=6)
    matrix = in_memory(dissimilarities, within(progress, 0, 0.1), leaves)
    tree = _tree(matrix, linkage, within(progress, 0.1, 0.2))
    near, gaps = dissimilarities.nearest(
        np.arange(n), leaves, 1, within(progress, 0.2, 1), rough=True
    )
    near[leaves, 0], gaps[leaves, 0] = np.arange(len(leaves)), -1
    return replace(laid_out(replace(tree, leaves=near[:, 0]), gaps[:, 0]), sample=len(leaves))


def laid_out(tree: Tree, gaps: Floats | None = None) -> Dendrogram:
    """Give each object a place. Those that share a leaf are ordered by `gaps`, if given."""
    ranks = np.argsort(tree.order)
    own = ranks[tree.leaves]
    sizes = np.bincount(own, minlength=tree.n_leaves)
    middles = np.cumsum(sizes) - sizes / 2
    order = np.lexsort((own,) if gaps is None else (gaps, own))
    brackets = _brackets(middles[ranks], tree)
    return Dendrogram(order, replace(tree, leaves=tree.leaves[order]), brackets)


def _tree(dissimilarities: Dissimilarities, linkage: Linkage, progress: Progress) -> Tree:
    # A power of two, so that whole numbers stay whole.
    n, scale = len(dissimilarities), 2.0 ** np.floor(np.log2(dissimilarities.typical_value))
    between = cast(Floats, new_square(n, np.float32))
    for row in range(n):
        between[row] = dissimilarities.block(slice(row, row + 1))[0] / scale
    tree = agglomerate(between, linkage, progress)
    return replace(tree, heights=tree.heights * scale)


def _brackets(places: Floats, tree: Tree) -> Floats:
    tops = [(place, 0.0) for place in places.tolist()]
    brackets = []
    for (left, right), height in zip(tree.merges.tolist(), tree.heights.tolist(), strict=True):
        (x0, y0), (x1, y1) = tops[left], tops[right]
        brackets.append([(x0, y0), (x0, height), (x1, height), (x1, y1)])
        tops.append(((x0 + x1) / 2, height))
    return np.array(brackets).reshape(-1, 4, 2)
