"""Sequences as they were read: whether they are aligned, and how one is laid along another."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from explorer.core.arrays import spaced
from explorer.core.errors import InputError
from explorer.core.wording import counted
from explorer.data.choices import ChoiceNeeded
from explorer.data.notes import Fact, Note
from explorer.data.objects import Objects, UnfitObject, learnt, lengths
from explorer.data.residues import (
    CONTIG_BREAK,
    GAPS,
    Codes,
    are_nucleotides,
    codes_of,
    is_biological,
    reverse_complement,
    ungapped,
)

ANSWERS = {
    "True": "An alignment: compare them site by site",
    "False": "Not aligned: align each pair anew",
}
_SAMPLE, _SITES, _WINDOW = 16, 20_000, 1000
# Unrelated DNA agrees at a quarter of its sites, or at a third if it is very rich in A and T.
_BY_CHANCE, _MOSTLY, _CLOSELY = 0.35, 0.5, 0.75
# Gaps make unrelated DNA agree at up to two thirds.
_LEAST_FIT, _LEAST_PROTEIN_FIT = 0.7, 0.4
_VOTERS, _PROBES, _WORD = 50, 100, 16


def in_capitals(sequences: Sequence[str]) -> tuple[list[str], list[str]]:
    capitals = [text.upper() for text in sequences]
    lower = sum(map(str.__ne__, sequences, capitals))
    note = f"Small letters in {counted(lower, 'sequence')} were read as capitals."
    return capitals, [Note(note, Fact("capitals", lower))] * bool(lower)


def without_gaps(sequences: Sequence[str]) -> tuple[list[str], list[str]]:
    plain = [ungapped(text) if _has_gaps(text) else text for text in sequences]
    gapped = sum(map(str.__ne__, sequences, plain))
    note = (
        f"Alignment gaps were removed from {counted(gapped, 'sequence')}, "
        "because the measure aligns each pair itself."
    )
    return plain, [Note(note, Fact("ungapped", gapped))] * bool(gapped)


def _has_gaps(text: str) -> bool:
    return CONTIG_BREAK not in text and any(gap in text for gap in GAPS)


def sequence_objects(
    sequences: Sequence[str], declared: bool = False, aligned: bool = False
) -> tuple[Objects, list[str]]:
    """Put DNA and proteins in capitals, with gaps only if aligned. Other strings stay as they are.

    `declared` and `aligned` are what the file's format says.
    """
    if not is_biological(sequences, declared):
        return Objects("sequences", list(sequences), aligned=aligned), []
    items, notes = in_capitals(sequences)
    if aligned or are_aligned(items):
        return Objects("sequences", items, aligned=True), notes
    items, more = without_gaps(items)
    return Objects("sequences", items), notes + more


def are_aligned(sequences: Sequence[str]) -> bool | None:
    """Whether they have one length, and gaps or mostly agreeing columns. None if it is unclear."""
    if len(set(map(len, sequences))) > 1 or any(CONTIG_BREAK in text for text in sequences):
        return False
    if any(map(_has_gaps, sequences)):
        return True
    if len(sequences) < 2 or not is_biological(sequences):
        return False
    sample, dna = spaced(sequences, _SAMPLE), are_nucleotides(sequences)
    rows = [codes_of(spaced(text, _SITES), dna) for text in sample]
    table = np.array([[_agreement(one, other) for other in rows] for one in rows])
    np.fill_diagonal(table, np.nan)
    agreement, of_nearest = np.nanmean(table), np.median(np.nanmax(table, axis=1))
    if agreement < _BY_CHANCE:
        return False
    shifted = np.mean([_is_shifted(*pair, dna) for pair in combinations(sample, 2)])
    if shifted > 0.1:
        return False
    # In the variable sites of a few distant lineages, only the members of each agree.
    return True if (agreement >= _MOSTLY or of_nearest >= _CLOSELY) and not shifted else None


def _agreement(first: Codes, second: Codes) -> float:
    both = (first > 0) & (second > 0)
    return float(np.mean(first[both] == second[both])) if both.any() else 1.0


def _is_shifted(first: str, second: str, dna: bool) -> bool:
    """Reads that were cut to one length agree far better with gaps, or on the other strand."""
    from rapidfuzz.distance import Levenshtein

    start = max(0, len(first) - _WINDOW) // 2
    one, other = (text[start : start + _WINDOW] for text in (first, second))
    differing = len(one) * (1 - _agreement(codes_of(one, dna), codes_of(other, dna)))
    strands = (other, reverse_complement(other))[: 1 + dna]
    return differing > 10 + 1.5 * min(Levenshtein.distance(one, strand) for strand in strands)


def alignment_question(objects: Objects) -> ChoiceNeeded | None:
    if objects.kind != "sequences" or objects.aligned or not is_biological(list(objects.items)):
        return None
    question = (
        f"All sequences have {len(objects.items[0]):,} letters and no gaps, but their columns "
        "agree only in part. Are they an alignment?"
    )
    unclear = are_aligned(list(objects.items)) is None
    return ChoiceNeeded("aligned", question, ANSWERS) if unclear else None


def as_answered(objects: Objects, aligned: bool) -> tuple[Objects, list[str]]:
    """Take sequences as an alignment or as none, whatever they seemed to be."""
    if aligned == objects.aligned:
        return objects, []
    if not aligned:
        items, notes = without_gaps(list(objects.items))
        return replace(objects, items=items, aligned=False), notes
    if objects.kind != "sequences" or len(set(lengths(objects))) > 1:
        raise InputError(
            "These objects are no sequences of one length, so they cannot be an alignment. Align "
            "them first, or open them as not aligned."
        )
    return replace(objects, aligned=True), []


def usual_length(objects: Objects) -> int:
    return learnt(objects, "length", lambda: int(np.bincount(lengths(objects)).argmax()))


def require_one_length(objects: Objects, known: Objects) -> int:
    sizes, usual = lengths(objects), usual_length(known)
    for index in np.flatnonzero(sizes != usual)[:1]:
        raise UnfitObject(
            int(index),
            f"has the length {sizes[index]:,} and others have {usual:,}, but this measure "
            "compares position by position. Choose edit distance, which allows any lengths.",
        )
    return usual


class Placed(NamedTuple):
    """A sequence laid along a reference."""

    symbols: str
    """One for each place of the reference, or the filler where the sequence has none."""
    insertions: list[int]
    """The places before which the sequence has further letters."""


def placed(sequence: str, reference: str, filler: str, dna: bool) -> Placed:
    """Align a sequence to a reference. DNA may be on the other strand, or only overlap it."""
    from rapidfuzz.distance import Levenshtein

    lead, trail = 0, 0
    if dna:
        strands = (sequence, reverse_complement(sequence))
        shifts = [_shifts(strand, reference) for strand in strands]
        turned = len(shifts[1]) > len(shifts[0])
        if found := shifts[turned]:
            sequence = strands[turned]
            lead, trail = found[0], len(reference) - len(sequence) - found[-1]
    sequence = sequence[max(-lead, 0) : len(sequence) + min(trail, 0)]
    start = max(lead, 0)
    part = reference[start : len(reference) - max(trail, 0)]
    symbols, insertions = [filler] * len(reference), []
    for step in Levenshtein.opcodes(part, sequence, score_hint=64):
        if step.tag == "insert":
            insertions.append(start + step.src_start)
        elif step.tag != "delete":
            letters = sequence[step.dest_start : step.dest_end]
            symbols[start + step.src_start : start + step.src_end] = letters
    return Placed("".join(symbols), insertions)


def _shifts(sequence: str, reference: str) -> list[int]:
    """For words all along the sequence that the reference has once: how much later it has them."""
    if len(sequence) > len(reference):
        return [-shift for shift in _shifts(reference, sequence)]
    sequence, reference = sequence.replace("U", "T"), reference.replace("U", "T")
    words = {at: sequence[at : at + _WORD] for at in spaced(range(len(sequence) - _WORD), _PROBES)}
    return [reference.find(word) - at for at, word in words.items() if reference.count(word) == 1]


def fitted(objects: Objects, known: Objects) -> list[str | None]:
    """Each sequence in the columns of an alignment; None for one that does not fit into them.

    Those that are in other columns are aligned to the consensus, and lose their inserted letters.
    """
    length = usual_length(known)
    members = dict.fromkeys(item for item in known.items if len(item) == length)
    if known.memory is None and all(item in members for item in objects.items):
        return list(objects.items)
    sample = spaced(list(members), _VOTERS)
    dna, consensus = learnt(
        known, "consensus", lambda: (are_nucleotides(sample), _consensus(sample))
    )
    usual = codes_of(consensus, dna)

    def row_of(item: str) -> str | None:
        if CONTIG_BREAK in item:
            return None
        if len(item) != length:
            return _in_columns(ungapped(item), consensus, dna)
        if item in members or _agreement(codes_of(item, dna), usual) >= _LEAST_FIT:
            return item
        # A distant member of the alignment is in its columns too.
        row = _in_columns(ungapped(item), consensus, dna)
        return row if row and _is_shifted(item, row, dna=False) else item

    return list(map(row_of, objects.items))


def _consensus(rows: Sequence[str]) -> str:
    """The commonest letter of each column, which may be a gap."""
    table = np.array([np.frombuffer(row.encode("ascii", "replace"), np.uint8) for row in rows])
    best, most = np.full(table.shape[1], ord("N"), np.uint8), np.zeros(table.shape[1])
    unknown = b"N?" if are_nucleotides(rows) else b"X?"
    for letter in set(np.flatnonzero(np.bincount(table.ravel()))) - set(unknown):
        # A letter wins against the gaps of sequences that start late or end early.
        votes = (table == letter).sum(axis=0) / (4 if chr(letter) in GAPS else 1)
        best[votes > most], most = letter, np.maximum(votes, most)
    return best.tobytes().decode()


def _in_columns(sequence: str, consensus: str, dna: bool) -> str | None:
    from rapidfuzz.distance import Levenshtein

    reference, least = ungapped(consensus), _LEAST_FIT if dna else _LEAST_PROTEIN_FIT
    strands = (sequence, reverse_complement(sequence))
    is_found = dna and any(_shifts(strand, reference) for strand in strands)
    # Without a shared word the whole must fit, since a part would fit somewhere by chance.
    if not (is_found or Levenshtein.normalized_similarity(sequence, reference, score_cutoff=least)):
        return None
    symbols = placed(sequence, reference, "-", dna).symbols
    if _agreement(codes_of(symbols, dna), codes_of(reference, dna)) < least:
        return None
    letters = iter(symbols)
    return "".join("-" if usual in GAPS else next(letters) for usual in consensus)
