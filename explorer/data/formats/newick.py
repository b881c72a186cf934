"""Trees in Newick's notation, as the lengths of the paths between their tips."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.memory import new_square
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import counted, quoted
from explorer.data.matrices.symmetry import mirror
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.source import Source

# A comment, a quoted name, a mark, or a name or number.
_TOKEN = re.compile(r"\[[^\]]*+\]?|'(?:[^']|'')*+'|\"[^\"]*+\"|[(),:;]|[^\s(),:;\[][^(),:;\[\n]*+")
_START = re.compile(r"\s*(\[[^\]]*+\]\s*)*+\(")
_MARKS = frozenset("(),:;")
_MOST_IN_DOUBLES = 2_000


@dataclass
class _Node:
    parent: "_Node | None"
    first_tip: int
    """A node's tips are numbered in a row, from this one up to `end_tip`."""
    end_tip: int = 0
    length: float | None = None
    depth: float = 0


@dataclass
class _Tree:
    nodes: list[_Node] = field(default_factory=list)
    """Each after its parent."""
    tips: list[_Node] = field(default_factory=list)
    names: list[str] = field(default_factory=list)


def _tokens(text: str) -> Iterator[str]:
    return (found[0].strip() for found in _TOKEN.finditer(text) if found[0][0] != "[")


def is_newick(source: Source) -> bool:
    """A bracket around a list, unless more cells follow it, as in a table's header."""
    if b"(" not in source.head or source.encoding is None:
        return False
    text = source.head.decode(source.encoding, "ignore").lstrip("\ufeff")
    if not _START.match(text):
        return False
    tokens, depth, is_list = _tokens(text), 0, False
    for token in tokens:
        depth += (token == "(") - (token == ")")
        is_list |= token == ","
        if not depth:
            break
    rest = list(islice(tokens, 4))
    rest = rest[: rest.index(";")] if ";" in rest else rest
    return is_list and len(rest) < 4 and not any(token in "()," or "\t" in token for token in rest)


def read_newick(source: Source, progress: Progress) -> WrittenMatrix:
    return patristic(source.path.read_text(source.encoding).lstrip("\ufeff"), {}, progress)


def unquoted_name(word: str) -> str:
    is_quoted = len(word) > 1 and word[0] == word[-1] and word[0] in "'\""
    return word[1:-1].replace("''", "'").strip() if is_quoted else word


def patristic(text: str, translation: Mapping[str, str], progress: Progress) -> WrittenMatrix:
    """The distances in the first tree of a text. `translation` has the names of numbered tips."""
    tokens = _tokens(text)
    tree = _parsed(tokens, within(progress, 0, 0))
    if len(tree.tips) < 2:
        raise InputError("The tree has only one tip. At least two are needed.")
    names = [translation.get(name, name) for name in tree.names]
    if any(names) and not all(names):
        raise InputError(f"Tip {names.index('') + 1} of the tree has no name. Give it one.")

    notes = ["The dissimilarities are the lengths of the paths between the tree's tips."]
    branches = tree.nodes[1:]
    unmeasured = sum(node.length is None for node in branches)
    if unmeasured == len(branches):
        notes.append("The tree has no branch lengths, so each branch counts as 1.")
    elif unmeasured:
        notes.append(f"Branches without a length, here {unmeasured:,}, count as 0.")
    for node in branches:
        assert node.parent is not None
        node.depth = node.parent.depth + (1 if unmeasured == len(branches) else node.length or 0)
    if any((node.length or 0) < 0 for node in branches):
        notes.append("The tree has negative branch lengths. No path was taken as shorter than 0.")
    if others := sum(token == ";" for token in tokens):
        notes.append(f"The file has {counted(others + 1, 'tree')}. The first was used.")
    known = names if any(names) else None
    values = _path_lengths(tree, progress)
    return WrittenMatrix(values, known, known, None, tuple(notes), "distance", format="Newick tree")


def _parsed(tokens: Iterator[str], progress: Progress) -> _Tree:
    """Read up to the first semicolon, without recursion, since a tree may be thousands deep."""
    node, previous, name = _Node(None, 0), "", ""
    tree = _Tree([node])
    for count, token in enumerate(tokens):
        if count % 65_536 == 0:
            progress(Step(0, "Reading the tree"))
        if token == ";":
            break
        if token in ",)":
            if node.parent is None:
                raise InputError("The tree closes more brackets than it opens. Save it again.")
            if node.first_tip == len(tree.tips):
                tree.tips.append(node)
                tree.names.append(name)
            node.end_tip, node, name = len(tree.tips), node.parent, ""
        if token in "(,":
            node = _Node(node, len(tree.tips))
            tree.nodes.append(node)
        elif token not in _MARKS and previous != ":":
            name = unquoted_name(token)  # That of an inner node, often its support, is not used.
        elif token not in _MARKS and node.length is None:
            node.length = _length(token)
        previous = token
    if node.parent is not None:
        raise InputError("A bracket of the tree never closes. It may be cut off: save it again.")
    return tree


def _length(token: str) -> float:
    try:
        if np.isfinite(length := float(token)):
            return length
    except ValueError:
        pass
    raise InputError(
        f"The tree has {quoted(token)} where a branch length should be. Correct it, and put "
        "single quotes around names that hold a colon."
    )


def _path_lengths(tree: _Tree, progress: Progress) -> Floats:
    """Each pair's path turns at one node: between a child's tips and its elder siblings' tips."""
    n = len(tree.tips)
    values = new_square(n, np.float64 if n <= _MOST_IN_DOUBLES else np.float32)
    depths = np.array([tip.depth for tip in tree.tips])
    for done, node in enumerate(tree.nodes):
        if done % 256 == 0:
            progress(Step(0.7 * done / len(tree.nodes), "Measuring the paths"))
        if (turn := node.parent) is not None and turn.first_tip < node.first_tip:
            own, elder = slice(node.first_tip, node.end_tip), slice(turn.first_tip, node.first_tip)
            block = values[own, elder]
            np.add(depths[own, None] - turn.depth, depths[elder] - turn.depth, out=block)
            np.maximum(block, 0, out=block)
    np.fill_diagonal(values, 0)
    mirror(values, "lower", within(progress, 0.7, 1))
    return values  # type: ignore[return-value]
