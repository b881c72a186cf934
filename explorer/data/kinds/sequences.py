"""Sequences: DNA, proteins and other strings of symbols."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, spaced
from explorer.core.chart import (
    INK,
    LETTER_PIXELS,
    Bounds,
    Chart,
    Image,
    Layer,
    Letters,
    Lines,
    Outline,
)
from explorer.core.palette import category_colour, rgb
from explorer.core.wording import counted
from explorer.data.kinds.kind import (
    Painter,
    Style,
    TextKind,
)
from explorer.data.notes import Fact, Note
from explorer.data.objects import (
    Objects,
    UnfitObject,
    lengths,
)

GAP = " "

_RESIDUES = re.compile(r"[A-Za-z*?.~-]*")
_NO_GAPS = str.maketrans("", "", "-.~")
_SAMPLE = 300
_LONGEST_EDITED = 100_000
_MOST_LINES = 3
_LONGEST_ALIGNED = 5000
_LETTER_COLOUR = "#11151b"


class Sequences(TextKind):
    """Sequences of symbols, each a str."""

    name = "sequences"
    title = "Sequences or strings"
    measures = ("edit", "ncd", "hamming")

    def default_measure(self, objects: Objects) -> str:
        return "ncd" if np.median(lengths(objects)) > _LONGEST_EDITED else "edit"

    def tabulate(self, objects: Objects, known: Objects) -> Objects:
        sizes, usual = lengths(objects), int(np.bincount(lengths(known)).argmax())
        for index in np.flatnonzero(sizes != usual)[:1]:
            raise UnfitObject(
                int(index),
                f"has the length {sizes[index]:,} and others have {usual:,}, but this measure "
                "compares position by position. Choose edit distance, which allows any lengths.",
            )
        letters = "".join(objects.items).encode("utf-32-le", "surrogatepass")
        return Objects(self.name, np.frombuffer(letters, np.uint32).reshape(len(sizes), usual))

    def spell_like(self, texts: Sequence[Any], known: Objects) -> tuple[list[Any], list[str]]:
        """Capitalise and ungap new sequences if the known ones are so; a few cannot show it."""
        sample = list(spaced(list(known.items), 20))
        if is_biological(sample, declared=True) and tidied(sample, declared=True)[0] == sample:
            return tidied(texts, declared=True)
        return list(texts), []

    def is_lone_file(self, name: str, head: bytes, from_folder: bool) -> bool:
        return from_folder and head.lstrip().startswith(b">")

    def painter(self, objects: Objects, style: Style) -> Painter:
        sequences = list(objects.items)
        if style.symbol_levels and _sample(sequences):
            return ProfilePainter(sequences, style, style.symbol_levels)
        return _LetterPainter(sequences)


def is_biological(sequences: Sequence[str], declared: bool = False) -> bool:
    """Say whether these are DNA, RNA or protein, by their letters unless it is `declared`."""
    sample = "".join(text[:500] for text in spaced(sequences, _SAMPLE))
    if not _RESIDUES.fullmatch(sample):
        return False
    counts = Counter(sample.translate(_NO_GAPS).upper())
    total = counts.total()
    bases = sum(counts[base] for base in "ACGTUN")
    is_dna = bases > 0.95 * total and sum(counts[base] > 0 for base in "ACGTU") >= 4
    is_long = total >= 20 * min(len(sequences), _SAMPLE / 2)
    is_protein = (
        len(counts) >= 15 and is_long and sum(counts[rare] for rare in "BJOUZ") < total / 100
    )
    return declared or is_dna or is_protein


def tidied(sequences: Sequence[str], declared: bool = False) -> tuple[list[str], list[str]]:
    """Put DNA and proteins in capitals and drop alignment gaps; leave other strings as they are."""
    if not is_biological(sequences, declared):
        return list(sequences), []
    whole = "".join(sequences)
    if whole == whole.upper() and not any(gap in whole for gap in "-.~"):
        return list(sequences), []
    capitals = [text.upper() for text in sequences]
    plain = [
        text.translate(_NO_GAPS) if "-" in text or "." in text or "~" in text else text
        for text in capitals
    ]
    notes: list[str] = []
    if lower := sum(map(str.__ne__, sequences, capitals)):
        note = f"Small letters in {counted(lower, 'sequence')} were read as capitals."
        notes.append(Note(note, Fact("capitals", lower)))
    if gapped := sum(map(str.__ne__, capitals, plain)):
        note = (
            f"Alignment gaps were removed from {counted(gapped, 'sequence')}, "
            "because the measure aligns each pair itself."
        )
        notes.append(Note(note, Fact("ungapped", gapped)))
    return plain, notes


def aligned(sequence: str, reference: str) -> tuple[str, list[int]]:
    """The symbol at each place of the reference, and the places before which some are inserted."""
    from rapidfuzz.distance import Levenshtein

    symbols, insertions = [GAP] * len(reference), []
    for step in Levenshtein.opcodes(reference, sequence):
        if step.tag == "insert":
            insertions.append(step.src_start)
        elif step.tag != "delete":
            symbols[step.src_start : step.src_end] = sequence[step.dest_start : step.dest_end]
    return "".join(symbols), insertions


def _sample(sequences: Sequence[str | None]) -> list[str]:
    return list(filter(None, islice(sequences, 0, None, max(1, len(sequences) // _SAMPLE))))


class _LetterPainter:
    explanation = (
        "A colour for each letter, aligned to the first sequence shown. Pale letters match it and "
        "strong ones differ; a blank is a gap, and a dark line marks inserted letters."
    )
    square = False

    def __init__(self, sequences: Sequence[str | None]) -> None:
        self._sequences = sequences
        alphabet = sorted({symbol for text in _sample(sequences) for symbol in text[:1000]})
        self._colours = {symbol: rgb(category_colour(at)) for at, symbol in enumerate(alphabet)}

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        if (sequence := self._sequences[index]) is None:
            return None
        model = None if reference in (None, index) else self._sequences[reference or 0]
        symbols, insertions = sequence[:_LONGEST_ALIGNED], list[int]()
        if model:
            symbols, insertions = aligned(symbols, model[:_LONGEST_ALIGNED])
        per_line = max(width // (LETTER_PIXELS + 2), 1)
        readable = len(symbols) <= _MOST_LINES * per_line
        lines = max(1, -(-len(symbols) // per_line)) if readable else _MOST_LINES
        per_line = per_line if readable else -(-len(symbols) // lines)
        cells = np.full((lines * per_line, 3), 255.0)
        for at, symbol in enumerate(symbols):
            if symbol != GAP:
                strength = 0.25 if model and symbol == model[at] else 0.8
                cells[at] += strength * (np.array(self._colours.get(symbol, (128,) * 3)) - 255)
        pixels = cells.astype(np.uint8).reshape(lines, per_line, 3)
        layers: list[Layer] = [Image(pixels, Bounds(0, per_line, -lines, 0))]
        if readable:
            line, place = np.divmod(np.arange(len(symbols)), per_line)
            centres = np.column_stack([place + 0.5, -line - 0.5])
            layers.append(Letters(centres, tuple(symbols), _LETTER_COLOUR))
        marks = [[(at % per_line, -(at // per_line) - end) for end in (0, 1)] for at in insertions]
        layers.append(Lines(np.array(marks, float).reshape(-1, 2, 2), _LETTER_COLOUR, 1.5))
        return Chart(tuple(layers), Bounds(0, per_line, -max(lines, _MOST_LINES), 0))


class ProfilePainter:
    square = False

    def __init__(
        self, sequences: Sequence[str | None], style: Style, levels: Mapping[str, float]
    ) -> None:
        self._style, self._sequences, self._levels = style, sequences, levels
        sample = [np.array([levels.get(s, 0.0) for s in text]) for text in _sample(sequences)]
        # Levels that cancel out within each string are the rises and falls of a profile.
        self._are_steps = bool(
            np.mean([abs(values.sum()) <= 0.1 * np.abs(values).sum() for values in sample]) > 0.9
        )
        profiles = [np.cumsum(values) if self._are_steps else values for values in sample]
        # One odd string must not flatten all the others.
        lows, highs = np.sort([(profile.min(), profile.max()) for profile in profiles], axis=0).T
        odd = len(profiles) // 50
        self._low = min(0.0, float(lows[odd]))
        self._high = max(self._low + 1e-9, float(highs[-1 - odd]))
        self.explanation = (
            "The profile: the running sum of the symbols’ rises and falls"
            if self._are_steps
            else "Each symbol’s level in the cost table"
        ) + ". The grey bands below repeat it. The thin line is the first object shown."

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        if not self._sequences[index]:
            return None
        heights = self._heights(index)
        outline = _stairs(heights)
        greys = (235 - 180 * np.clip(heights, 0, 1)).astype(np.uint8)
        layers: list[Layer] = [
            Outline(outline, self._style.colour(self._style.codes[index]), 0.55, 0),
            Image(greys[None], Bounds(0, len(heights), -0.38, -0.08)),
        ]
        length = len(heights)
        if reference is not None and self._sequences[reference]:
            other = self._heights(reference)
            layers.append(Lines(_stairs(other)[None], INK, 1, 0.55))
            # Room to spare keeps the pictures of one list at one scale.
            length = max(length, round(1.25 * len(other)))
        return Chart(tuple(layers), Bounds(0, length, -0.38, max(1.05, heights.max())))

    def length(self, index: int) -> int:
        return len(self._sequences[index] or "")

    def _heights(self, index: int) -> Floats:
        values = np.array([self._levels.get(s, 0.0) for s in self._sequences[index] or ""])
        profile = np.cumsum(values) if self._are_steps else values
        return np.maximum(profile - self._low, 0) / (self._high - self._low)


def _stairs(heights: Floats) -> Floats:
    edges = np.flatnonzero(np.diff(heights, prepend=np.nan, append=np.nan))
    return np.column_stack([np.repeat(edges, 2), np.pad(np.repeat(heights[edges[:-1]], 2), 1)])
