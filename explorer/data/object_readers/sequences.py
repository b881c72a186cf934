"""FASTA files, and the spelling of DNA and proteins wherever they come from."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import StringIO

from explorer.core.arrays import spaced
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, quoted
from explorer.data.files.source import Source
from explorer.data.names import require_distinct
from explorer.data.notes import Fact, Note
from explorer.data.object_readers.found import Found, Reading, fixed
from explorer.data.objects import Objects

_RESIDUES = re.compile(r"[A-Za-z*?.~-]*")
_NO_GAPS = str.maketrans("", "", "-.~")
_SAMPLE = 300
_CHARACTERS_PER_STEP = 1 << 18


def is_fasta(source: Source) -> bool:
    if b">" not in source.head[:4096] or source.encoding is None:
        return False
    lines = (line.strip() for _, line in source.lines())
    first = next((line for line in lines if line and line[0] not in ";#"), "")
    return first.startswith(">")


def read_fasta(source: Source, progress: Progress) -> Reading:
    titles, sequences = [], []
    for title, sequence in fasta_records(source, progress):
        titles.append(title.strip())
        sequences.append(sequence)
    parts = [title.split(None, 1) or [""] for title in titles]
    names, notes = [part[0] for part in parts], []
    descriptions = tuple("".join(part[1:]) for part in parts)
    if len(set(names)) < len(names) == len(set(titles)):
        names, descriptions = titles, ()
        notes.append("The first words of the titles repeat, so the whole titles serve as names.")
    sequences, tidying = tidied(sequences, declared=True)
    require_distinct(names, lambda at: f"record {at + 1}")
    for at, (name, sequence) in enumerate(zip(names, sequences, strict=True), 1):
        if not sequence:
            raise InputError(
                f"Record {at} of {source.name}, {quoted(name)}, has no sequence. "
                "Remove it, or copy the file again if it is cut off."
            )
        if ">" in sequence:
            raise InputError(
                f'Record {at} of {source.name}, {quoted(name)}, has ">" inside its sequence. '
                "Start each title on a new line."
            )
    objects = Objects("sequences", sequences)
    found = Found("FASTA", objects, ("sequences",), tuple(names), notes=(*notes, *tidying))
    return fixed(replace(found, columns={"description": descriptions} if any(descriptions) else {}))


def fasta_records(source: Source, progress: Progress) -> Iterator[tuple[str, str]]:
    """Each title and sequence. Biopython gets the text in parts, without comments."""
    part, done = StringIO(), 0
    for _, line in source.lines():
        line = line.strip()
        if line.startswith(">") and part.tell() > _CHARACTERS_PER_STEP:
            yield from _parsed(part)
            part = StringIO()
        if done % _CHARACTERS_PER_STEP <= len(line):
            progress(Step(min(1, done / source.size), "Reading the sequences"))
        done += len(line) + 1
        if line and line[0] not in ";#":
            part.write(line + "\n")
    yield from _parsed(part)


def _parsed(text: StringIO) -> Iterator[tuple[str, str]]:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    text.seek(0)
    for title, sequence in SimpleFastaParser(text):
        yield title, sequence.replace("\t", "").replace("\xa0", "")


def is_biological(sequences: Sequence[str], declared: bool = False) -> bool:
    """DNA, RNA or protein. Unless the format or a title has `declared` so, the letters must."""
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
    """DNA and proteins in capitals and without alignment gaps; any other strings as they are."""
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
