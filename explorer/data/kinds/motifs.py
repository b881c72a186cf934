"""What sets groups of sequences apart: the sites of an alignment, or else short motifs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Indices, spaced
from explorer.data.kinds.markers import Consensus, Markers, Wholes
from explorer.data.kinds.traits import Portrait
from explorer.data.objects import Objects, lengths
from explorer.data.residues import (
    AMINO_ACIDS,
    are_nucleotides,
    codes_of,
    is_biological,
    reverse_complement,
)

_MOST_MOTIFS, _MOST_POSSIBLE = 5, 1 << 18
_POSSIBLE_FOR_EACH_LETTER = 30
_LONGEST_SEARCHED = 10_000
"""A longer sequence holds most short motifs by chance."""
_SHORTEST_READ = 100
_LETTERS_FOR_GC = 50_000


class Sites(Consensus):
    """The columns of an alignment. Gaps and ambiguity codes are no evidence, as in the measures."""

    noun = "site"
    variant = "letter"
    axis_title = "Site in the alignment"

    def __init__(self, sequences: Sequence[str], groups: Indices, count: int) -> None:
        dna, length = are_nucleotides(sequences), len(sequences[0])
        self._letters = "-" + (_bases(sequences) if dna else AMINO_ACIDS)

        def codes(rows: Indices) -> Indices:
            return codes_of("".join(sequences[row] for row in rows), dna).reshape(len(rows), length)

        super().__init__(codes, np.full(length, len(self._letters) - 1), groups, count)

    def variant_title(self, place: int, variant: int) -> str:
        return f"{self._letters[variant]} at site {place + 1}"

    def spelled(self, variants: Indices) -> str:
        return np.frombuffer(self._letters.encode(), np.uint8)[variants].tobytes().decode()


def motif_portraits(objects: Objects, groups: Indices, count: int) -> list[Portrait]:
    """Describe sequences that are not aligned by their motifs, their length and their G + C."""
    sequences = list(objects.items)
    if not all(isinstance(text, str) for text in sequences):
        return [Portrait()] * count
    sizes, dna = lengths(objects), is_biological(sequences) and are_nucleotides(sequences)
    columns = [sizes, *[np.array([_gc_share(text) for text in sequences])] * dna]
    wholes = Wholes(np.column_stack(columns) * 1.0, ("letters", "G + C"), groups, count)
    if not 0 < np.median(sizes) <= _LONGEST_SEARCHED:
        return [wholes.portrait(group) for group in range(count)]
    motifs = _Motifs(sequences, dna, float(np.median(sizes)), groups, count)
    return [motifs.portrait(group, wholes) for group in range(count)]


def _bases(sequences: Sequence[str]) -> str:
    return "ACGU" if "U" in sequences[0] and "T" not in sequences[0] else "ACGT"


def _gc_share(sequence: str) -> float:
    codes = codes_of(spaced(sequence, _LETTERS_FOR_GC)).tobytes()
    known = len(codes) - codes.count(0)
    return (codes.count(2) + codes.count(3)) / known if known else np.nan


class _Motifs(Markers):
    """Runs of letters just long enough that few are in a sequence by chance."""

    def __init__(
        self, sequences: Sequence[str], dna: bool, length: float, groups: Indices, count: int
    ) -> None:
        sample = "".join(spaced(sequences, 300))
        self._letters = _bases(sequences) if dna else "".join(sorted(set(sample)))
        base = max(len(self._letters), 2)
        wanted = np.log(_POSSIBLE_FOR_EACH_LETTER * length) / np.log(base)
        size = max(1, int(min(np.ceil(wanted), np.log2(_MOST_POSSIBLE) / np.log2(base), length)))
        self._shape, possible = (base,) * size, base**size
        # As in the measures, DNA as long as a read may be on either strand.
        self._either_strand = dna and length >= _SHORTEST_READ
        same = np.arange(possible + 1)
        if self._either_strand:
            same[:-1] = np.minimum(same[:-1], same[-2::-1].reshape(self._shape).T.ravel())
        points = np.array([*map(ord, self._letters)], np.intp)
        digits = np.full(points.max(initial=0) + 2, -possible, np.int32)
        digits[points] = np.arange(len(points))

        def motifs(text: str) -> Indices:
            """The number of the motif at each place; `possible` where a letter is unknown."""
            if dna:
                codes = codes_of(text).astype(np.int32) - 1
            else:
                codes = digits.take(
                    np.frombuffer(text.encode("utf-32-le", "replace"), "<i4"), mode="clip"
                )
            unknown, codes = codes < 0, np.maximum(codes, 0)
            stop = max(len(codes) - size + 1, 0)
            keys, broken = codes[:stop].copy(), unknown[:stop].copy()
            for at in range(1, size):
                keys *= base
                keys += codes[at : at + stop]
                broken |= unknown[at : at + stop]
            keys[broken] = possible
            return keys.astype(np.intp)

        def tally(rows: Indices) -> Indices:
            have = np.zeros(possible + 1, np.intp)
            for part in np.array_split(rows, 1 + len(rows) // 100):
                texts = [sequences[row] for row in part]
                found = motifs("".join(texts))
                keys, start = same[found], 0
                for text in texts:
                    # An index that repeats adds once, so each sequence counts once.
                    have[keys[start : start + max(len(text) - size + 1, 0)]] += 1
                    start += len(text)
            return have[:-1]

        super().__init__(tally, groups, count)

    def _spelled(self, key: int) -> str:
        return "".join(self._letters[at] for at in np.unravel_index(key, self._shape))

    def title(self, key: int) -> str:
        motif = self._spelled(key)
        return f"contains {motif if motif.isalnum() else repr(motif)}"

    def portrait(self, group: int, wholes: Wholes) -> Portrait:
        """Motifs that overlap a better one tell nothing new, and are left out."""
        keys, seen, overlap = list[int](), set[str](), max(len(self._shape) - 3, 2)
        for key in self.telling(group):
            motif = self._spelled(key)
            parts = {motif[at : at + overlap] for at in range(len(motif) - overlap + 1)}
            if seen.isdisjoint(parts):
                keys.append(key)
            seen |= parts | {reverse_complement(part) for part in parts if self._either_strand}
            if len(keys) == _MOST_MOTIFS:
                break
        portrait = self.portrait_by(keys, wholes, group)
        remark = "A motif counts on either strand." * bool(keys and self._either_strand)
        is_rare = bool(keys) and portrait.traits[0].value <= 0.5
        return replace(portrait, name="more often " * is_rare + portrait.name, remark=remark)
