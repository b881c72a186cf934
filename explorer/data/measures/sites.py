"""Differing sites of aligned sequences, counted as snp-dists counts them."""

from dataclasses import replace
from functools import partial

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.wording import figure, identity_text
from explorer.data.alignments import fitted, require_one_length, usual_length
from explorer.data.measures import vectors
from explorer.data.measures.measure import Comparison, Measure
from explorer.data.objects import Objects, learnt
from explorer.data.residues import Codes, are_nucleotides, codes_of


def _variable_sites(sequences: list[str], dna: bool) -> Indices:
    """Those with two different letters, which in a genome are few."""
    highest = codes_of(sequences[0], dna).copy()
    below_lowest = highest - np.uint8(1)  # No evidence wraps round to 255.
    for sequence in sequences:
        codes = codes_of(sequence, dna)
        np.maximum(highest, codes, out=highest)
        np.minimum(below_lowest, codes - np.uint8(1), out=below_lowest)
    return np.flatnonzero(below_lowest.astype(np.int16) + 1 < highest)


def _compare(objects: Objects, known: Objects, as_share: bool) -> Comparison:
    from explorer.data.measures.kernels import count_differences

    length = usual_length(known) if known.aligned else require_one_length(objects, known)
    placed = fitted(objects, known) if known.aligned else list(objects.items)
    sequences = [row or "-" * length for row in placed]
    dna = learnt(known, "nucleotides", lambda: are_nucleotides(list(known.items)))
    # A stranger that fits nowhere differs at every site.
    strange = np.array([row is None for row in placed])
    sites = slice(None) if as_share else _variable_sites(sequences, dna)
    codes: Codes = np.array([codes_of(sequence, dna)[sites] for sequence in sequences])

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        differing, compared = np.zeros((2, len(rows), len(columns)))
        count_differences(codes[rows], codes[columns], differing, compared)
        if strange.any():
            apart = (strange[rows, None] | strange[columns]) & (rows[:, None] != columns)
            differing[apart] = compared[apart] = length
        if not as_share:
            return differing
        unseen = (compared == 0) & (rows[:, None] != columns)
        return np.where(unseen, 1, differing / np.maximum(compared, 1))

    seconds = 1e-8 + 6e-11 * codes.shape[1]
    return Comparison(block, lambda a, b: seconds, width=128)


def _hamming(objects: Objects, known: Objects) -> Comparison:
    return (SITE_SHARE if known.aligned else vectors.HAMMING).compare(objects, known)


SITES = Measure(
    "Differing sites (SNPs)",
    "The number of columns of an alignment in which two sequences have different letters, as "
    "snp-dists counts them. N, gaps and ambiguity codes are no evidence, and U is T.",
    partial(_compare, as_share=False),
    worded=("differences", figure),
)

SITE_SHARE = Measure(
    "Share of differing sites",
    "The number of differing sites of an alignment, divided by the number at which both sequences "
    "have a known letter (the p-distance).",
    partial(_compare, as_share=True),
    worded=("identity", lambda share: identity_text(100 * share)),
)

HAMMING = replace(vectors.HAMMING, compare=_hamming)
