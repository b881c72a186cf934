"""Names of objects: other spellings of them, and their safe form in a spreadsheet."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

from explorer.core.errors import InputError
from explorer.core.wording import counted, quoted

_FORMULA = re.compile(r"'*[=+@-](?![\d.]*$)|'*=")
_R_RESERVED = {"NA", "NaN", "NULL", "Inf", "TRUE", "FALSE", "if", "else", "for", "in", "next"}


def as_r_writes(names: Sequence[str]) -> list[str]:
    """What R's `make.names(unique = TRUE)` turns names into when it reads them as a header."""
    seen: Counter[str] = Counter()
    mangled = []
    for name in names:
        start = "" if re.match(r"[^\W\d_]|\.(?!\d)", name) else "X"
        safe = start + re.sub(r"[^\w.]", ".", name) + "." * (name in _R_RESERVED)
        mangled.append(f"{safe}.{seen[safe]}" if seen[safe] else safe)
        seen[safe] += 1
    return mangled


def guarded(name: str) -> str:
    """The name as a cell that no spreadsheet runs as a formula."""
    return "'" + name if _FORMULA.match(name) else name


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def composed(name: str) -> str:
    """macOS writes an accented letter as two characters, other systems as one."""
    return unicodedata.normalize("NFC", name)


def folded_words(text: str) -> str:
    """The same for all spellings that differ only in letter case, spaces or Unicode's forms."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def by_folded_case(names: Collection[str]) -> dict[str, str]:
    """The names that no other equals but for its letter case, each under its folded spelling."""
    counts = Counter(map(str.casefold, names))
    return {key: name for name in names if counts[key := name.casefold()] == 1}


def case_notes(pairs: Iterable[tuple[str, str]], file: str) -> list[str]:
    """A note if any of a file's names, each paired with the data's, has another letter case."""
    recased = [(a, b) for a, b in pairs if a != b and a.casefold() == b.casefold()]
    return [
        f"Letter case was ignored to match {counted(len(recased), 'name')} of {file}, such as "
        f"{quoted(theirs)} to {quoted(ours)}."
        for theirs, ours in recased[:1]
    ]


def shared_names(rows: Sequence[str], columns: Sequence[str]) -> int:
    """How many different row names are also column names, as typed or as R changes them."""
    known = set(columns)
    return max(len(known.intersection(names)) for names in (rows, as_r_writes(rows)))


def require_distinct(names: Sequence[str], place: Callable[[int], str]) -> None:
    if len(set(names)) == len(names) and "" not in names:
        return
    seen: dict[str, int] = {}
    for row, name in enumerate(names):
        if not name:
            raise InputError(f"The object in {place(row)} has no name. Give it one.")
        if seen.setdefault(name, row) != row:
            raise InputError(
                f"The name {quoted(name)} appears twice, in {place(seen[name])} and "
                f"{place(row)}. Give each object a name of its own."
            )
