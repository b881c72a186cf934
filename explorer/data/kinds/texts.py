"""Texts, and any other files taken as their bytes."""

import re
import textwrap

import numpy as np

from explorer.core.arrays import spaced
from explorer.core.chart import (
    LETTER_PIXELS,
    Bounds,
    Chart,
    Letters,
)
from explorer.core.wording import counted
from explorer.data.kinds.kind import (
    Painter,
    Style,
    TextKind,
)
from explorer.data.objects import Objects
from explorer.data.pretrained import FOR_TEXTS, has_extra

# Chinese and Japanese are written without spaces, so each of their characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = f"[{_UNSPACED}]|[^\\W{_UNSPACED}]+"
"""Left to be compiled on first use, since its wide ranges take long."""
_TABLE_ENDINGS = (".csv", ".tsv", ".tab", ".xlsx", ".xls", ".ods", ".gz")
# Common in English and in no other widely used language.
_ENGLISH = {"the", "and", "of", "that", "with", "this", "it", "not", "they", "you", "from", "have"}
_LEAST_ENGLISH = 0.03
_SAMPLE = 32
_LINES = 3


class Texts(TextKind):
    """Texts, each a str, or bytes for a file that is not text."""

    name = "texts"
    title = "Texts or other files"
    measures = ("embedding", "tfidf", "ncd", "edit")
    pretrained = FOR_TEXTS
    text_types = (str, bytes)
    takes_any_file = True

    def default_measure(self, objects: Objects) -> str:
        if has_extra() and self.suits_pretrained(objects):
            return "embedding"
        return "tfidf" if is_prose(objects) else "ncd"

    def suits_pretrained(self, objects: Objects) -> bool:
        """The standard model knows only English."""
        if not is_prose(objects):
            return False
        text = " ".join(item[:2000] for item in spaced(list(objects.items), 8 * _SAMPLE))
        words = re.findall(WORD, text.casefold())
        return sum(word in _ENGLISH for word in words) > _LEAST_ENGLISH * len(words)

    def is_lone_file(self, name: str, head: bytes, from_folder: bool) -> bool:
        return not name.lower().endswith(_TABLE_ENDINGS)

    def painter(self, objects: Objects, style: Style) -> Painter:
        return _TextPainter(objects)


def is_prose(objects: Objects) -> bool:
    """Whether all are text, made mostly of words of ordinary length."""
    if not all(isinstance(item, str) for item in objects.items):
        return False
    sample = [item for item in objects.items[:: max(1, len(objects.items) // _SAMPLE)] if item]
    text = " ".join(item[:2000] for item in sample)
    words = [word for word in re.findall(WORD, text) if word.isalpha() and len(word) <= 20]
    return 2 * sum(map(len, words)) > len(text) and len(words) >= 3 * len(sample)


class _TextPainter:
    explanation = "The beginning of the text."
    square = False

    def __init__(self, objects: Objects) -> None:
        self._texts = objects.items

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        text = self._texts[index]
        if text is None:
            return None
        letters = max(8, width // LETTER_PIXELS)
        if isinstance(text, bytes):
            text = f"{counted(len(text), 'byte')}: {text[:letters].hex(' ')}"
        start = " ".join(text[: 4 * _LINES * letters].split())
        lines = textwrap.wrap(start, letters)[:_LINES]
        places = np.array([(0, -line - 0.5) for line in range(len(lines))]).reshape(-1, 2)
        return Chart((Letters(places, tuple(lines), centred=False),), Bounds(0, 1, -_LINES, 0))
