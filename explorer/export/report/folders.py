"""Keeping the folders of the user's computer out of a report, which is made to be sent."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np

from explorer.core.matrix.protocol import Dissimilarities
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects

Value = TypeVar("Value")

_SEPARATOR = re.compile(r"[/\\]+")
_ROOT = r"(?:file:/+|[A-Za-z]:[/\\]+|\\\\|~\w*[/\\]|\.\.?[/\\]|//?(?=[^\s/]))"
_ENDING = r"\.[a-z][A-Za-z0-9]{1,5}"
_ROOTED, _FILE = re.compile(_ROOT), re.compile(rf".*{_ENDING}")
# Within a sentence, a folder's name may hold blanks, but none after a file ending.
_WORD = r"""[^\s/\\"“”…,;]+"""
_FOLDER = rf"(?:(?!{_WORD}{_ENDING} ){_WORD},? (?!{_ROOT})){{0,5}}{_WORD}"
_START = r"""(?<![^\s"'“‘(\[=,;])"""
# A long name has "…" in place of its middle when a note quotes it.
_FOLDERS_IN_TEXT = re.compile(
    rf"{_START}(?:{_ROOT}(?:{_FOLDER} ?[/\\…]++)+(?=\S)"
    rf"|(?:[\w.…-]+[/\\]){{2,}}(?=[\w.-]+{_ENDING}\b))"
)


class Folders:
    """Cuts each path down to its file name, with any last folders that keep two names apart.

    A path starts at a root such as `/`, `~/`, `../` or `C:\\`. So is a file name below two
    folders, or below one that all files share. `A/Texas/1/2004` and `cats/1.png` are no paths.
    """

    def __init__(self, data: Dataset) -> None:
        self._short: dict[str, str] = {}
        for column in (data.names, data.labels, data.groups, *data.metadata.values()):
            for path, short in _shortened(set(column or ())).items():
                self._short[path] = max(short, self._short.get(path, ""), key=len)
        # What is left of a path is not cut again.
        self._short = {short: short for short in self._short.values()} | self._short
        self._lengths = sorted({len(path) for path in self._short}, reverse=True)

    def removed_from(self, value: Value) -> Value:
        """Copy a text, or a frozen value that holds texts, without folders. The rest is shared."""
        return self._copied(value, {})

    def _copied(self, value: Any, copies: dict[int, tuple[Any, Any]]) -> Any:
        if isinstance(value, str):
            # Searching an embedded picture would freeze the window.
            is_text = not value.startswith("data:image/")
            return self._text(value) if is_text and ("/" in value or "\\" in value) else value
        # What was one object stays one, since a study tells by identity what has changed.
        if id(value) not in copies:
            copies[id(value)] = value, self._rebuilt(value, copies)
        return copies[id(value)][1]

    def _rebuilt(self, value: Any, copies: dict[int, tuple[Any, Any]]) -> Any:
        if isinstance(value, np.ndarray):
            texts = value.tolist() if value.dtype.kind in "UO" else None
            new = self._copied(texts, copies)
            return value if new is texts else np.array(new, value.dtype)
        if isinstance(value, Mapping):
            pairs = list(value.items())
            new = self._copied(pairs, copies)
            return value if new is pairs else dict(new)
        if type(value) in (tuple, list, frozenset):
            items = [self._copied(item, copies) for item in value]
            same = all(new is old for new, old in zip(items, value, strict=True))
            return value if same else type(value)(items)
        if not is_dataclass(value) or isinstance(value, type | Dissimilarities):
            return value
        # The objects themselves are measured, and must stay as they are.
        names = ["features"] if isinstance(value, Objects) else [f.name for f in fields(value)]
        parts = {name: self._copied(getattr(value, name), copies) for name in names}
        changed = {name: new for name, new in parts.items() if new is not getattr(value, name)}
        return replace(value, **changed) if changed else value

    def _text(self, text: str) -> str:
        pieces, done = [], 0
        for start in (found.start() for found in re.finditer(_START, text)):
            spans = (text[start : start + length] for length in self._lengths)
            if start >= done and (path := next(filter(self._short.get, spans), None)):
                pieces += [_FOLDERS_IN_TEXT.sub("", text[done:start]), self._short[path]]
                done = start + len(path)
        plain = "".join([*pieces, _FOLDERS_IN_TEXT.sub("", text[done:])])
        return text if plain == text else plain


def _shortened(names: Collection[str]) -> dict[str, str]:
    """Return, for each path among the names, the shortest end of it that no other name has."""
    parted = {n: _SEPARATOR.split(n.rstrip("/\\")) for n in names if _SEPARATOR.search(n)}
    shared = len({parts[0] for parts in parted.values()}) == 1
    left = {
        name: parts
        for name, parts in parted.items()
        if (_ROOTED.match(name) and len(parts) > 2)
        or (_FILE.fullmatch(name) and (shared or len(parts) > 2 or _ROOTED.match(name)))
    }
    taken, short, depth = set(names) - set(left), dict[str, str](), 1
    while left:
        ends = {name: "/".join(parts[-depth:]) for name, parts in left.items()}
        counts = Counter(ends.values())
        for name, end in sorted(ends.items()):
            if counts[end] == 1 and end not in taken:
                short[name] = end
            elif depth >= len(left[name]) - bool(_ROOTED.match(name)):
                # Only the root would tell it apart.
                file = left[name][-1]
                numbered = (f"{file} ({number})" for number in range(2, len(names) + 2))
                short[name] = next(each for each in numbered if each not in taken)
            else:
                continue
            taken.add(short[name])
            del left[name]
        depth += 1
    return short
