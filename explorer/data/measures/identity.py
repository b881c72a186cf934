"""Percent identity of reads and genes: on either strand, and with free end gaps."""

from itertools import combinations

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, spaced
from explorer.core.wording import identity_text
from explorer.data.measures.measure import Comparison, Measure, starts_of
from explorer.data.objects import Objects, lengths
from explorer.data.recipe import Setting
from explorer.data.residues import Codes, bare, codes_of, require_dna

_SEEDED_SHARE = 4
_SAMPLE = 12


def _other_strand(bases: Codes) -> Codes:
    return np.array([0, 4, 3, 2, 1], np.uint8)[bases[::-1]]


def _canonical(sequence: str) -> Codes:
    bases = codes_of(sequence)
    return min(bases, _other_strand(bases), key=np.ndarray.tobytes)


def _seeds(sequences: list[Codes]) -> tuple[np.ndarray, Indices, Indices]:
    """A fixed share of the words that occur once in each, sorted: hashes, ends and starts."""
    from explorer.data.measures.dna_kernels import SEED, hashed_kmers

    all_hashes, all_ends = [], []
    for bases in sequences:
        hashes, ends = hashed_kmers(bases, SEED, np.uint64(2**64 // _SEEDED_SHARE))
        hashes, places, counts = np.unique(hashes, return_index=True, return_counts=True)
        all_hashes.append(hashes[counts == 1])
        all_ends.append(ends[places[counts == 1]])
    starts = starts_of(np.array([len(hashes) for hashes in all_hashes]))
    return np.concatenate(all_hashes), np.concatenate(all_ends), starts


def _compare(objects: Objects, known: Objects, overlap: float) -> Comparison:
    from explorer.data.measures.dna_kernels import overlap_block, seeded_band

    require_dna(objects, "percent identity")
    objects = bare(objects)
    # A strand and an order that depend on the contents alone make the measure symmetric.
    sequences, sizes = list(map(_canonical, objects.items)), lengths(objects)
    contents = [(len(bases), bases.tobytes()) for bases in sequences]
    rank_of = {content: rank for rank, content in enumerate(sorted(set(contents)))}
    ranks = np.array([rank_of[content] for content in contents])
    strands = np.array(
        [np.concatenate(each) for each in (sequences, [*map(_other_strand, sequences)])]
    )
    unknown = np.concatenate([starts_of(bases == 0).astype(np.int32) for bases in sequences])
    starts, seeds = starts_of(sizes), _seeds(sequences)

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        down, across = np.repeat(rows, len(columns)), np.tile(columns, len(rows))
        swapped = ranks[down] < ranks[across]
        firsts, seconds = np.where(swapped, across, down), np.where(swapped, down, across)
        order = np.argsort(firsts, kind="stable")
        order = order[ranks[firsts[order]] != ranks[seconds[order]]]
        shares = np.zeros(len(firsts))
        shares[order] = overlap_block(
            strands, unknown, starts, seeds, firsts[order], seconds[order], overlap / 100, stop
        )
        return 100 * shares.reshape(len(rows), len(columns))

    def share_of_cells(a: int, b: int) -> float:
        strand, low, high = seeded_band(*seeds, a, b, sizes[b])
        return min(1, (high - low + 128) / sizes[a]) if strand else 2

    pairs = combinations(spaced(range(len(sizes)), _SAMPLE), 2)
    cell = 4e-11 * float(np.mean([share_of_cells(*pair) for pair in pairs] or [2]))
    return Comparison(block, lambda a, b: 1e-6 + 4e-9 * (a + b) + cell * a * b, sizes)


IDENTITY = Measure(
    "Percent identity",
    "100 minus the percent identity of two DNA sequences where they overlap, on whichever strand "
    "fits better. Ends that stick out cost nothing, so a partial read matches its whole gene. "
    "Unrelated DNA is about 50% identical.",
    _compare,
    (
        Setting(
            "overlap",
            "Least overlap in percent",
            "How much of the shorter sequence must overlap the other. A short overlap can match "
            "well by chance.",
            "number",
            50.0,
            least=1,
            most=100,
        ),
    ),
    worded=("identity", identity_text),
)
