"""Mash's distance of genomes, from the canonical k-mers that they share."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.wording import identity_text
from explorer.data.measures.measure import Comparison, Measure, starts_of
from explorer.data.objects import Objects, lengths
from explorer.data.recipe import Setting
from explorer.data.residues import bare, codes_of, require_dna

Sketch = NDArray[np.uint64]
_HIGHEST = 2**64 - 1
# The known genomes are sketched once, however often new cases meet them.
_SKETCHES: WeakKeyDictionary[Objects, dict[Any, Sketch]] = WeakKeyDictionary()


def sketch_of(genome: str, k: int, size: int) -> Sketch:
    """The `size` lowest hashes of the canonical k-mers, sorted. None spans an N or two contigs."""
    from explorer.data.measures.dna_kernels import hashed_kmers

    bases = codes_of(genome)
    highest = _HIGHEST * (2 * size + 100) // (len(bases) + 1)
    while True:
        hashes = np.sort(hashed_kmers(bases, k, np.uint64(min(highest, _HIGHEST)))[0])
        hashes = np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1]))
        if len(hashes) >= size or highest >= _HIGHEST:
            return hashes[:size].copy()
        highest *= 8


def _compare(objects: Objects, known: Objects, k: int, sketch: int) -> Comparison:
    from explorer.data.measures.dna_kernels import jaccard_block

    require_dna(objects, "Mash distance")
    genomes = (bare(objects) if objects.aligned else objects).items
    lasting, passing, own = _SKETCHES.setdefault(known, {}), dict[Any, Sketch](), set(known.items)
    # A sequence that is too short for any k-mer is still the same as its copy.
    firsts: dict[str, int] = {}
    copies = np.array([firsts.setdefault(genome, at) for at, genome in enumerate(genomes)])

    def sketched(index: int) -> Sketch:
        item = objects.items[index]
        kept = lasting if item in own else passing
        if (key := (item, k, sketch)) not in kept:
            kept[key] = sketch_of(genomes[index], k, sketch)
        return kept[key]

    def end_to_end(chosen: Indices, stop: Mask) -> tuple[Sketch, Indices]:
        sketches = [np.empty(0, np.uint64) if stop[0] else sketched(index) for index in chosen]
        return np.concatenate(sketches), starts_of(np.array(list(map(len, sketches))))

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        jaccard = jaccard_block(*end_to_end(rows, stop), *end_to_end(columns, stop), sketch)
        with np.errstate(divide="ignore"):
            distances = np.minimum(1, np.log((1 + jaccard) / (2 * jaccard)) / k)
        return np.where(copies[rows, None] == copies[columns], 0, distances)

    seconds = 1e-7 + 3e-9 * min(float(lengths(objects).mean()), sketch)
    return Comparison(block, lambda a, b: seconds, width=16)


def _estimated_identity(distance: float) -> str:
    return f"≈{identity_text(100 * distance)}" if distance < 1 else "too low"


MASH = Measure(
    "Mash distance",
    "The share of bases that differ between two genomes, estimated from the short words (k-mers) "
    "that they share. Neither the strand nor the order of contigs matters. Genomes that share no "
    "word are at 1.",
    _compare,
    (
        Setting(
            "k",
            "Word length",
            "The number of bases in a k-mer. Shorter words reach more distant relatives, but "
            "large genomes share them by chance.",
            "whole",
            21,
            least=1,
            most=32,
        ),
        Setting(
            "sketch",
            "Sketch size",
            "A genome with more k-mers is represented by so many of them. More are slower, and "
            "tell close relatives apart better.",
            "whole",
            50_000,
            least=1,
        ),
    ),
    worded=("identity", _estimated_identity),
)
