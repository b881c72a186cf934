"""A study's dendrogram as text in Newick's notation."""

import re
from os import PathLike
from pathlib import Path

from explorer.charts.catalogue import Showing
from explorer.core.files import replacing
from explorer.core.progress import Progress, silent
from explorer.study.trees import Hierarchy

NEWICK_FORMATS = {"nwk": "Newick tree"}
_PLAIN_NAME = re.compile(r"[\w.\-|/#+]+")


def save_newick(showing: Showing, path: str | PathLike[str], progress: Progress = silent) -> None:
    """Write a study's dendrogram to a Newick file.

    The path between two tips is as long as the height at which they join. Levels that are no
    dissimilarities get no lengths, and the tree of a sample holds only that sample.

    Parameters
    ----------
    showing : Showing
        The study, from `showing_of`.
    path : str or path
        Where to write.
    progress : callable, optional
        Called with each step of the work. It may raise `Cancelled`.

    Raises
    ------
    InputError
        If the file cannot be written.
    """
    text = _newick(showing.hierarchy(progress), showing.data.names)
    with replacing(Path(path)) as stream:
        stream.write(text.encode(errors="replace"))


def _newick(hierarchy: Hierarchy, names: tuple[str, ...]) -> str:
    drawn, tree = hierarchy.dendrogram, hierarchy.dendrogram.tree
    tips: list[list[str]] = [[] for _ in range(tree.n_leaves)]
    for leaf, index in zip(tree.leaves.tolist(), drawn.order.tolist(), strict=True):
        if not (drawn.sample and tips[leaf]):
            tips[leaf].append(_quoted(names[index]))

    def length(value: float) -> str:
        return f":{value / 2:.9g}" if hierarchy.linkage else ""

    heights, merges = [0.0] * tree.n_leaves + tree.heights.tolist(), tree.merges.tolist()
    # Without recursion, since a tree may be thousands deep.
    words, pending = list[str](), list[int | str]([";\n", len(heights) - 1])
    while pending:
        if isinstance(node := pending.pop(), str):
            words.append(node)
        elif node < tree.n_leaves:
            shared = ",".join(tip + length(0) for tip in tips[node])
            words.append(tips[node][0] if len(tips[node]) == 1 else f"({shared})")
        else:
            left, right = merges[node - tree.n_leaves]
            first, second = (length(heights[node] - heights[child]) for child in (left, right))
            pending += [f"{second})", right, f"{first},", left, "("]
    if drawn.sample and drawn.sample < len(drawn.order):
        words.insert(-1, f"[a sample of {drawn.sample} of {len(drawn.order)} objects]")
    return "".join(words)


def _quoted(name: str) -> str:
    name = " ".join(name.splitlines())
    return name if _PLAIN_NAME.fullmatch(name) else "'" + name.replace("'", "''") + "'"
