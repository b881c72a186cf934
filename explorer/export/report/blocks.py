"""What a report is made of. The template knows each block by its class's name."""

from collections.abc import Sequence
from dataclasses import dataclass

from explorer.charts.sheets.evaluation import ORIGINAL
from explorer.charts.sheets.sheet import Sheet

_BRIEF_ROWS, _BRIEF_LETTERS = 14, 1200


@dataclass(frozen=True)
class Text:
    text: str
    role: str = ""
    """A class of the style sheet: "verdict", "caution", "aside", "lead" or "methods"."""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Items:
    texts: Sequence[str]
    role: str = ""


@dataclass(frozen=True)
class Fact:
    title: str
    value: str
    meaning: str = ""


@dataclass(frozen=True)
class Facts:
    facts: Sequence[Fact]
    role: str = ""
    """With "tiles", a row of headline figures."""


@dataclass(frozen=True)
class Figure:
    title: str
    address: str
    """A data URI."""
    caption: str
    width: float
    """As a share of the page's."""


Block = Text | Heading | Items | Facts | Figure | Sheet


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def is_brief(sheet: Sheet) -> bool:
    """Tell whether a block is better moved to the next page than broken."""
    return (
        len(sheet) <= _BRIEF_ROWS
        and sum(len(cells.text(row)) for cells in sheet.columns for row in range(len(sheet)))
        <= _BRIEF_LETTERS
    )


def meanings(sheet: Sheet) -> list[tuple[str, str]]:
    """Collect what the screen says in tooltips, each thing once."""
    said: dict[str, str] = {}
    for cells in sheet.columns:
        meaning = cells.explanation.partition("±")[0].strip()
        said.setdefault(meaning, "On the originals" if meaning == ORIGINAL else cells.title)
    return [(title, meaning) for meaning, title in said.items() if meaning]


def cautioned(texts: Sequence[str]) -> list[Block]:
    """Make a caution of each different text."""
    return [Text(text, "caution") for text in dict.fromkeys(texts)]


def first_few(texts: Sequence[str], most: int) -> list[str]:
    """Return the first texts, and one that counts the rest."""
    return [*texts[:most], *[f"and {len(texts) - most:,} more"] * (len(texts) > most)]


def joined(parts: Sequence[str]) -> str:
    """Join texts as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
