"""FASTA files."""

from collections.abc import Iterator
from dataclasses import replace
from io import StringIO

from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step
from explorer.core.wording import quoted
from explorer.data.found import Found, Reading, fixed
from explorer.data.kinds.sequences import tidied
from explorer.data.names import require_distinct
from explorer.data.objects import Objects
from explorer.data.source import Source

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
