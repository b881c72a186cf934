"""Text for a figure: its fonts, its measured width, and how it is cut or wrapped to fit."""

import re
import textwrap
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from matplotlib.font_manager import FontProperties, get_font_names
from matplotlib.textpath import text_to_path

from explorer.core.wording import shortened

LINE = 1.25
"""The height of a line, in font sizes."""

_OTHER_SCRIPTS = (
    *("Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai", "Droid Sans Fallback"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
    "Arial Unicode MS",
)
_BEYOND_DEJAVU = re.compile("[^\0-\u05ff\u1e00-\u22ff]")
_EAST_ASIAN = re.compile(
    "[\u1100-\u11ff\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]"
)
# XML forbids most of these, and the rest would turn the neighbouring text round.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Letters whose width depends on no more than their neighbour, unlike those of the ligature “ffi”.
_UNJOINED = re.compile("(?!.*ff)[ -~\u00c0-\u017f…]*")
_LONGEST = 300


@dataclass(frozen=True)
class Face:
    """A size and style of type, which measures and fits text."""

    size: float
    bold: bool = False
    mono: bool = False

    def font(self, text: str) -> FontProperties:
        """Return the font for a text, with fallbacks if it is in another script."""
        return _font(self, _needs_other_fonts(text))

    def width(self, text: str) -> float:
        """Return the width of a line in points, whatever the resolution."""
        return self.size * _width(text, self.bold, self.mono)

    def fitted(self, text: str, room: float) -> str:
        """Return one printable line, cut in the middle if it is wider than `room`."""
        whole = text = shortened(printable(text), _LONGEST)
        letters = len(whole)
        while (width := self.width(text)) > room + 1e-6:
            letters = min(letters - 1, int(letters * room / width) + 1)
            if letters < 3:
                return "…" if self.width("…") <= room else ""
            text = shortened(whole, letters)
        return text

    def wrapped(self, text: str, room: float, most: int) -> list[str]:
        """Wrap a text into at most so many lines, of which the last ends in “…” if some is left."""
        rest, lines = printable(text), list[str]()
        while rest and len(lines) < most:
            ending = " …" if len(lines) == most - 1 else ""
            letters = int(room / (0.45 * self.size)) + 1
            while True:
                line = textwrap.wrap(rest[: letters + 2], letters)[0]
                shown = line if line == rest else line + ending
                if letters == 1 or (width := self.width(shown)) <= room:
                    break
                letters = max(1, min(len(line) - 1, int(len(line) * room / width) + 2))
            lines.append(shown if letters > 1 else self.fitted(shown, room))
            rest = rest[len(line) :].lstrip()
        return lines


def printable(text: str) -> str:
    """Replace control characters and runs of blanks by one space."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def _needs_other_fonts(text: str) -> bool:
    return bool(_BEYOND_DEJAVU.search(text))


def needs_postscript_font(text: str) -> bool:
    """Tell whether a text is set in the one font here whose outlines are not TrueType."""
    return bool(_EAST_ASIAN.search(text)) and _OTHER_SCRIPTS[0] in _installed()


@cache
def _installed() -> tuple[str, ...]:
    names = set(get_font_names())
    return tuple(name for name in _OTHER_SCRIPTS if name in names)


@lru_cache(256)
def _font(face: Face, other_scripts: bool) -> FontProperties:
    """Return a face's font. Its last family is for an SVG viewer that lacks the first."""
    first, last = ("DejaVu Sans Mono", "monospace") if face.mono else ("DejaVu Sans", "sans-serif")
    families = [first, *(_installed() if other_scripts else ()), last]
    return FontProperties(family=families, size=face.size, weight="bold" if face.bold else "normal")


@lru_cache(16384)
def _width(text: str, bold: bool, mono: bool) -> float:
    """Return the width of a line in font sizes."""
    if len(text) > 2 and _UNJOINED.fullmatch(text):
        # Shaping a line is slow, and a name is measured at many lengths. Pairs hold the kerning.
        pairs = sum(_width(a + b, bold, mono) for a, b in pairwise(text))
        return pairs - sum(_width(letter, bold, mono) for letter in text[1:-1])
    # Between two bars, the blank margins of the outer letters count too.
    return _ink(f"|{text}|", bold, mono) - _ink("||", bold, mono)


@lru_cache(16)
def _ink(text: str, bold: bool, mono: bool) -> float:
    font = Face(1, bold, mono).font(text)
    return float(text_to_path.get_text_width_height_descent(text, font, False)[0])
