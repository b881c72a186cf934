"""Sequences: DNA, proteins and other strings of symbols."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from types import MappingProxyType
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, spaced
from explorer.core.chart import (
    INK,
    LETTER_PIXELS,
    MUTED,
    Bounds,
    Chart,
    Image,
    Layer,
    Letters,
    Lines,
    Outline,
    bar,
)
from explorer.core.palette import category_colour, rgb
from explorer.core.wording import counted, percent
from explorer.data.alignments import (
    as_answered,
    fitted,
    in_capitals,
    placed,
    require_one_length,
    usual_length,
    without_gaps,
)
from explorer.data.kinds.kind import Painter, PoorlyMeasured, Style, TextKind
from explorer.data.kinds.motifs import Sites, motif_portraits
from explorer.data.kinds.traits import Portrait
from explorer.data.objects import Objects, learnt, lengths, picked
from explorer.data.recipe import Recipe
from explorer.data.residues import (
    CONTIG_BREAK,
    GAPS,
    are_nucleotides,
    bare,
    codes_of,
    has_contigs,
    is_biological,
    ungapped,
)

GAP = " "

_SAMPLE = 300
_SHORTEST_READ, _LONGEST_GENE, _LONGEST_EDITED = 100, 10_000, 100_000
BY_SITE = ("snps", "snpshare", "hamming")
_MOST_LINES, _MOST_NAMED = 3, 20
_LONGEST_ALIGNED, _LONGEST_DRAWN, _MOST_CONTIGS_DRAWN = 5000, 40_000, 60
_LETTER_COLOUR = "#11151b"


class Sequences(TextKind):
    """Sequences of symbols, each a str. Only those of an alignment have gaps."""

    name = "sequences"
    title = "Sequences or strings"
    measures = ("edit", "identity", "mash", "snps", "snpshare", "ncd", "hamming")
    counted_differences = MappingProxyType({"snps": "SNPs"})

    def default_measure(self, objects: Objects) -> str:
        """Alignments are compared by site, genomes by k-mers, genes by identity, the rest by edits.

        DNA that is shorter than a read is a motif, whose strand and position matter.
        """
        items, length = list(objects.items), np.median(lengths(objects))
        if objects.aligned:
            return "snps" if are_nucleotides(items) else "snpshare"
        if length >= _SHORTEST_READ and is_biological(items) and are_nucleotides(items):
            return "mash" if length > _LONGEST_GENE or has_contigs(objects) else "identity"
        return "ncd" if length > _LONGEST_EDITED else "edit"

    def quicker(self, objects: Objects, recipe: Recipe) -> Recipe | None:
        items = list(objects.items)
        aligns = recipe.measure in ("edit", "identity", "ncd")
        if not (aligns and is_biological(items) and are_nucleotides(items)):
            return None
        # Genes of different genera share few long words, and are too short for chance matches.
        is_gene = np.median(lengths(objects)) <= _LONGEST_GENE
        return Recipe("snps") if objects.aligned else Recipe("mash", {"k": 12} if is_gene else {})

    def tabulate(self, objects: Objects, known: Objects) -> Objects:
        objects = bare(objects)
        length = require_one_length(objects, bare(known))
        letters = np.frombuffer("".join(objects.items).encode("utf-32-le", "surrogatepass"), "<u4")
        return Objects(self.name, letters.reshape(len(objects.items), length))

    def resampling_note(self, objects: Objects, measure: str | None) -> str:
        if not objects.aligned or measure is None:
            return ""
        start = f"The sequences are an alignment of {counted(usual_length(objects), 'site')}"
        if measure not in BY_SITE:
            return f"{start}, whose gaps were removed for this measure."
        unknown = "N" if are_nucleotides(list(objects.items)) else "X"
        return f"{start}. Gaps, {unknown} and ambiguity codes were not counted as differences."

    def poorly_measured(self, objects: Objects, known: Objects) -> PoorlyMeasured | None:
        return _thinly_called(objects, known) if known.aligned else None

    def spell_like(self, texts: Sequence[Any], known: Objects) -> tuple[list[Any], list[str]]:
        """Capitalise and ungap new sequences if the known ones are so; a few cannot show it."""
        sample = "".join(text[:_LONGEST_ALIGNED] for text in spaced(list(known.items), 20))
        is_tidy = sample == sample.upper() and (known.aligned or set(GAPS).isdisjoint(sample))
        respelt = learnt(known, "tidy", lambda: is_tidy and is_biological([sample], True))
        if not (respelt and is_biological(texts, True)):
            return list(texts), []
        capitals, notes = in_capitals(texts)
        items, more = (capitals, []) if known.aligned else without_gaps(capitals)
        return items, notes + more

    def conform(self, new: Objects, known: Objects) -> Objects:
        return replace(new, aligned=True) if known.aligned else as_answered(new, False)[0]

    def new_case_notes(self, new: Objects, known: Objects) -> list[str]:
        if not known.aligned:
            return []
        rows, notes = fitted(new, known), []
        if moved := sum(row not in (None, item) for row, item in zip(rows, new.items, strict=True)):
            notes.append(
                f"Where sites are compared, {counted(moved, 'sequence')} had to be aligned to "
                "the study's consensus first, without any inserted letters."
            )
        if strange := [index for index, row in enumerate(rows) if row is None]:
            notes.append(
                f"{_cases(strange)} cannot be fitted into the study's alignment, and so would "
                "differ at every site. A relative must be given in the alignment's columns."
            )
        return notes

    def is_lone_file(self, name: str, head: bytes, from_folder: bool) -> bool:
        return from_folder and head.lstrip().startswith(b">")

    def portraits(self, objects: Objects, groups: Indices, count: int) -> list[Portrait]:
        sequences = list(objects.items)
        if objects.aligned and is_biological(sequences, True) and not np.ptp(lengths(objects)):
            sites = Sites(sequences, groups, count)
            return [sites.portrait(group) for group in range(count)]
        return motif_portraits(objects, groups, count)

    def painter(self, objects: Objects, style: Style) -> Painter:
        sequences = list(objects.items)
        if style.symbol_levels and _sample(sequences):
            return ProfilePainter(sequences, style, style.symbol_levels)
        sample = _sample(sequences)
        dna = is_biological(sample) and are_nucleotides(sample)
        is_long = max(map(len, sample), default=0) > _LONGEST_DRAWN
        if dna and not objects.aligned and (is_long or has_contigs(objects)):
            return _GenomePainter(sequences, style)
        return _LetterPainter(sequences, objects.aligned, dna)


def _cases(indices: Sequence[int]) -> str:
    numbers = ", ".join(str(index + 1) for index in indices[:_MOST_NAMED])
    return f"Case{'s' * (len(indices) > 1)} {numbers}{' and more' * (len(indices) > _MOST_NAMED)}"


def _thinly_called(objects: Objects, known: Objects) -> PoorlyMeasured | None:
    def called(items: Iterable[str]) -> Indices:
        return np.array([np.count_nonzero(codes_of(item)) for item in items])

    sample = _sample(list(known.items))
    if not are_nucleotides(sample):
        return None
    poor = np.flatnonzero(2 * called(objects.items) < np.median(called(sample)))
    if len(poor) and objects is not known:
        # A stranger that cannot be fitted into the alignment is far from everything.
        poor = poor[[row is not None for row in fitted(picked(objects, poor), known)]]
    fault = "under half the usual number of known bases"
    harm = "Differences at the other sites go unseen, so such sequences seem near to everything."
    return PoorlyMeasured(poor, fault, harm, excluded_at_start=True) if len(poor) else None


def _sample(sequences: Sequence[str | None]) -> list[str]:
    return list(filter(None, islice(sequences, 0, None, max(1, len(sequences) // _SAMPLE))))


def _points(text: str) -> Indices:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")


class _LetterPainter:
    explanation = (
        "A colour for each letter, aligned to the first sequence shown. Pale letters match it and "
        "strong ones differ; a blank is a gap, and a dark line marks inserted letters."
    )
    square = False

    def __init__(self, sequences: Sequence[str | None], aligned: bool, dna: bool) -> None:
        self._sequences, self._aligned, self._dna = sequences, aligned, dna
        alphabet = {symbol for text in _sample(sequences) for symbol in spaced(text, 1000)}
        alphabet = set("ACGT") if dna else alphabet
        self._colours = {s: rgb(category_colour(at)) for at, s in enumerate(sorted(alphabet))}
        if dna:
            self._colours["U"] = self._colours["T"]

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        if (sequence := self._sequences[index]) is None:
            return None
        model = None if reference in (None, index) else self._sequences[reference or 0]
        symbols, differs, insertions = self._laid_out(sequence, model)
        per_line = max(width // (LETTER_PIXELS + 2), 1)
        readable = len(symbols) <= _MOST_LINES * per_line
        if not readable:
            # A cell stands for several letters and shows one that differs, so that no SNP is lost.
            step = -(-len(symbols) // (_MOST_LINES * max(width // 2, 1)))
            runs = np.pad(differs, (0, -len(differs) % step)).reshape(-1, step)
            shown = np.arange(len(runs)) * step + runs.argmax(axis=1)
            symbols, differs = "".join(symbols[at] for at in shown), differs[shown]
            insertions = [at // step for at in insertions]
            per_line = -(-len(symbols) // _MOST_LINES)
        lines = max(1, -(-len(symbols) // per_line))
        cells = np.full((lines * per_line, 3), 255.0)
        for at, symbol in enumerate(symbols):
            if symbol != GAP:
                strength = 0.8 if differs[at] else 0.25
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

    def _laid_out(self, sequence: str, model: str | None) -> tuple[str, Mask, list[int]]:
        """The symbol at each place of the model, which of them differ, and the insertions."""
        insertions = list[int]()
        if self._aligned and len(model or sequence) == len(sequence):
            sequence = sequence.translate(dict.fromkeys(map(ord, GAPS), GAP))
        else:
            if self._aligned:
                sequence, model = ungapped(sequence), model and ungapped(model)
            longest = _LONGEST_DRAWN if self._dna else _LONGEST_ALIGNED
            sequence, model = sequence[:longest], model and model[:longest]
            if model:
                sequence, insertions = placed(sequence, model, GAP, self._dna)
        if not model:
            return sequence, np.ones(len(sequence), bool), insertions
        if not (self._dna or self._aligned):
            return sequence, _points(sequence) != _points(model), insertions
        own, other = codes_of(sequence, self._dna), codes_of(model, self._dna)
        return sequence, (own != other) & (own > 0) & (other > 0), insertions


class _GenomePainter:
    explanation = "The genome's contigs from the longest to the shortest, its size and its G + C."
    square = False

    def __init__(self, genomes: Sequence[str | None], style: Style) -> None:
        self._genomes, self._style = genomes, style

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        if not (genome := self._genomes[index]):
            return None
        sizes = sorted(map(len, genome.split(CONTIG_BREAK)), reverse=True)
        _, a, c, g, t = np.bincount(codes_of(genome), minlength=5)
        caption = (
            f"{sum(sizes):,} bases, {counted(len(sizes), 'contig')}, "
            f"{percent((c + g) / max(a + c + g + t, 1))} GC"
        )
        drawn = [*sizes[:_MOST_CONTIGS_DRAWN], sum(sizes[_MOST_CONTIGS_DRAWN:])]
        colour = self._style.colour(self._style.codes[index])
        layers: list[Layer] = [
            replace(bar(end - size / 2, 1, colour, size), fill_opacity=0.3 if at % 2 else 0.6)
            for at, (size, end) in enumerate(zip(drawn, np.cumsum(drawn), strict=True))
        ]
        layers.append(Letters(np.array([(0, -0.6)]), (caption,), MUTED, centred=False))
        other = self._genomes[index if reference is None else reference] or ""
        return Chart(tuple(layers), Bounds(0, max(len(genome), 1.25 * len(other)), -1.2, 1))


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
