"""Texts, and any other files taken as their bytes."""

import re
import textwrap
from collections import defaultdict
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from explorer.core.arrays import Indices, spaced
from explorer.core.chart import (
    LETTER_PIXELS,
    Bounds,
    Chart,
    Letters,
)
from explorer.core.wording import counted, percent
from explorer.data.kinds.kind import (
    Painter,
    Style,
    TextKind,
)
from explorer.data.kinds.markers import Markers, Wholes
from explorer.data.kinds.motifs import motif_portraits
from explorer.data.kinds.traits import MOST_TRAITS, Portrait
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
_LONGEST_READ, _WORDS_IN_NAME = 20_000, 3
_WHOLE_WORD = rf"(?:{WORD})(?:'\w+)?"
# These tell only how long an English text is. Negations stay, since they can be a whole answer.
_FILLERS = """a about all also am an and any are as at be because been being but by can could did do
does for from had has have he her here him his how i i'm if in into is it it's its just many me more
much my of on or our out she so some than that the their them then there these they this those to
too up us very was we were what when where which while who will with would you your"""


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

    def portraits(self, objects: Objects, groups: Indices, count: int) -> list[Portrait]:
        if not is_prose(objects, least_words=1):
            return motif_portraits(objects, groups, count)
        words = _Words(objects, groups, count)
        return [words.portrait(group) for group in range(count)]

    def painter(self, objects: Objects, style: Style) -> Painter:
        return _TextPainter(objects)


def is_prose(objects: Objects, least_words: int = 3) -> bool:
    """Whether all are text, made mostly of words of ordinary length."""
    if not all(isinstance(item, str) for item in objects.items):
        return False
    sample = [item for item in objects.items[:: max(1, len(objects.items) // _SAMPLE)] if item]
    text = " ".join(item[:2000] for item in sample)
    words = [word for word in re.findall(WORD, text) if word.isalpha() and len(word) <= 20]
    return 2 * sum(map(len, words)) > len(text) and len(words) >= least_words * len(sample)


class _Words(Markers):
    """Counts the texts that use a word, so that one long text cannot speak for its group."""

    def __init__(self, objects: Objects, groups: Indices, count: int) -> None:
        keys: defaultdict[str, int] = defaultdict(lambda: len(keys))
        find, fillers = re.compile(_WHOLE_WORD).findall, set(_FILLERS.split())
        texts = (text[:_LONGEST_READ].lower().replace("’", "'") for text in objects.items)
        used, sizes = [], np.empty((len(groups), 1))
        for row, (text, words) in enumerate(zip(objects.items, map(find, texts), strict=True)):
            used.append([keys[word] for word in dict.fromkeys(words) if word not in fillers])
            sizes[row] = len(words if len(text) <= _LONGEST_READ else text.split())
        self._sizes = Wholes(sizes, ("words",), groups, count)
        self._words = list(keys)

        def tally(rows: Indices) -> Indices:
            found = np.fromiter(chain.from_iterable(used[row] for row in rows), np.intp)
            return np.bincount(found, minlength=len(keys))

        super().__init__(tally, groups, count)

    def title(self, key: int) -> str:
        return f"“{self._words[key]}”"

    def portrait(self, group: int) -> Portrait:
        keys = list(islice(self.telling(group), MOST_TRAITS))
        portrait = self.portrait_by(keys, self._sizes, group)
        leaning = list(islice(self.leaning(group), _WORDS_IN_NAME + 1))
        words = [self._words[key] for key in keys]
        # A name has no room for both "job" and "jobs".
        named = [
            f"“{w}”"
            for at, w in enumerate(words)
            if not any(w.startswith(v) or v.startswith(w) for v in words[:at])
        ]
        name = ", ".join(named[:_WORDS_IN_NAME])
        if portrait.traits and not keys:
            name = "short texts" if portrait.traits[0].effect < 0 else "long texts"
        size = len(self.members[group])
        doubtful = ", ".join(
            f"{self.title(key)} {percent(self.have(group, key) / size)}"
            for key in leaning[len(keys) :]
        )
        remark = f"More common here, perhaps by chance: {doubtful}." * bool(doubtful)
        return replace(portrait, name=name, remark=remark)


class _TextPainter:
    explanation = "The beginning of the text."
    square = False

    def __init__(self, objects: Objects) -> None:
        self._texts = objects.items

    def text(self, index: int) -> str | None:
        """The whole text; None for one that is absent or is bytes."""
        text = self._texts[index]
        return text if isinstance(text, str) else None

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        text = self._texts[index]
        if text is None:
            return None
        letters = max(8, width // LETTER_PIXELS)
        if isinstance(text, bytes):
            text = f"{counted(len(text), 'byte')}: {text[:letters].hex(' ')}"
        start = " ".join(text[: 4 * _LINES * letters].split())
        lines = textwrap.wrap(start, letters)
        if len(lines) > _LINES:
            lines[_LINES - 1 :] = [lines[_LINES - 1][: letters - 1] + "…"]
        places = np.array([(0, -line - 0.5) for line in range(len(lines))]).reshape(-1, 2)
        return Chart((Letters(places, tuple(lines), centred=False),), Bounds(0, 1, -_LINES, 0))
