"""A text as an excerpt."""

import textwrap

import numpy as np

from explorer.core.chart import LETTER_PIXELS, Bounds, Chart, Letters
from explorer.core.wording import counted
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects

_LINES = 3


class TextPainter:
    explanation = "The beginning of the text."
    square = False

    def __init__(self, data: Dataset, objects: Objects) -> None:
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
