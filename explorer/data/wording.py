"""Small pieces of the sentences in notes and refusals."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """A count with its noun: 1 row, 1,200 rows."""
    plural = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{plural}"


def quoted(text: str) -> str:
    """A user's text in quotes, shortened if it would swamp the sentence."""
    return f'"{text}"' if len(text) <= 80 else f'"{text[:40]}…{text[-30:]}"'


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first few names in quotes, and how many more there are."""
    shown = ", ".join(map(quoted, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
