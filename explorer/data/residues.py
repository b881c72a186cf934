"""The letters of DNA, RNA and proteins: which of them are evidence, and the other strand."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import spaced
from explorer.data.objects import Objects, UnfitObject

GAPS = "-.~"
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWYUO"
CONTIG_BREAK = "\x1e"
"""Stands between the records of a file that is one object."""
Codes = NDArray[np.uint8]
"""A number from 1 for each base or amino acid, and 0 for a letter that is no evidence."""

_RESIDUES = re.compile(rf"[A-Za-z*?{CONTIG_BREAK}.~-]*")
_NO_GAPS = str.maketrans("", "", GAPS + CONTIG_BREAK)
_COMPLEMENTS = str.maketrans("ACGTURYKMBVDH", "TGCAAYRMKVBHD")
_NUCLEOTIDES = "ACGTUNRYKMSWBDHVX?"
_SAMPLE, _LETTERS_OF_EACH = 300, 500


def _code_table(*letters: str) -> bytes:
    codes = {ord(a): code for code, same in enumerate(letters, 1) for a in same + same.lower()}
    return bytes(codes.get(byte, 0) for byte in range(256))


_BASES = _code_table("A", "C", "G", "TU")
_AMINO_ACIDS = _code_table(*AMINO_ACIDS)


def codes_of(sequence: str, dna: bool = True) -> Codes:
    """Number the letters. N, X, gaps and ambiguity codes get 0, and U is T in DNA."""
    letters = sequence.encode("ascii", "replace")
    return np.frombuffer(letters.translate(_BASES if dna else _AMINO_ACIDS), np.uint8)


def reverse_complement(sequence: str) -> str:
    return sequence.translate(_COMPLEMENTS)[::-1]


def ungapped(sequence: str) -> str:
    return sequence.translate(_NO_GAPS)


def _sampled(sequences: Sequence[Any]) -> list[str]:
    """Letters from all along some sequences, whose ends are often masked."""
    texts = [text for text in spaced(sequences, _SAMPLE) if isinstance(text, str)]
    return [spaced(text, _LETTERS_OF_EACH) for text in texts]


def is_biological(sequences: Sequence[Any], declared: bool = False) -> bool:
    """Say whether these are DNA, RNA or protein, by their letters unless it is `declared`."""
    sample = "".join(_sampled(sequences))
    if not _RESIDUES.fullmatch(sample):
        return False
    counts = Counter(ungapped(sample).upper())
    total = counts.total()
    bases = sum(counts[base] for base in "ACGTUN")
    is_dna = bases > 0.95 * total and sum(counts[base] > 0 for base in "ACGTU") >= 4
    is_long = total >= 20 * min(len(sequences), _SAMPLE / 2)
    is_protein = (
        len(counts) >= 15 and is_long and sum(counts[rare] for rare in "BJOUZ") < total / 100
    )
    return declared or is_dna or is_protein


def are_nucleotides(sequences: Sequence[Any]) -> bool:
    """Tell DNA and RNA, with any ambiguity codes, from proteins and other strings."""
    counts = Counter(ungapped("".join(_sampled(sequences))).upper())
    fitting, plain = (sum(counts[a] for a in letters) for letters in (_NUCLEOTIDES, "ACGTUN?"))
    return fitting >= 0.99 * counts.total() and 2 * plain >= counts.total()


def require_dna(objects: Objects, measure: str) -> None:
    """Refuse the first object that is not text of mostly bases."""
    for index, item in enumerate(objects.items):
        if not isinstance(item, str) or not are_nucleotides([item]):
            raise UnfitObject(
                index,
                f"is not DNA or RNA, which {measure} compares. Leave it out, or choose edit "
                "distance, which takes any letters.",
            )


def has_contigs(objects: Objects) -> bool:
    return any(isinstance(item, str) and CONTIG_BREAK in item for item in objects.items)


def bare(objects: Objects) -> Objects:
    """Sequences without an alignment's gaps and with their contigs joined. Others stay."""
    if objects.aligned:
        return replace(objects, items=list(map(ungapped, objects.items)), aligned=False)
    if objects.kind == "sequences" and has_contigs(objects):
        return replace(objects, items=[item.replace(CONTIG_BREAK, "") for item in objects.items])
    return objects
