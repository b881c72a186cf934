"""FASTA files, and the names and classes that the titles of sequences give."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import StringIO

from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, quoted
from explorer.data.alignments import sequence_objects
from explorer.data.found import Found, Reading, Request, fitting_content, fixed
from explorer.data.metadata import Columns, chosen_columns
from explorer.data.names import require_distinct
from explorer.data.source import Source
from explorer.data.taxonomy import is_lineage, rank_columns

_TITLE = "title"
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
    names = [part[0] for part in parts]
    if len(set(names)) < len(names):
        note = "The first words of the titles repeat, so the whole titles serve as names."
        notes = [note] * (len(set(titles)) == len(titles))
        return sequence_reading("FASTA", source, titles, sequences, notes=notes)
    descriptions = tuple("".join(part[1:]) for part in parts)
    columns = {"description": descriptions} if any(descriptions) else {}
    return sequence_reading("FASTA", source, names, sequences, columns=columns)


def sequence_reading(
    format: str,
    source: Source,
    titles: Sequence[str],
    sequences: Sequence[str],
    *,
    aligned: bool = False,
    columns: Columns | None = None,
    notes: Sequence[str] = (),
) -> Reading:
    """The reading of a file's records, whose titles may repeat."""
    objects, tidying = sequence_objects(sequences, declared=True, aligned=aligned)
    names = _numbered(titles)
    require_distinct(names, lambda at: f"record {at + 1}")
    for at, (name, sequence) in enumerate(zip(names, objects.items, strict=True), 1):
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
    found = Found(format, objects, ("sequences",), names, columns or {}, notes=(*notes, *tidying))
    return fixed(found) if names == tuple(titles) else _with_titles(found, tuple(titles))


def _numbered(titles: Sequence[str]) -> tuple[str, ...]:
    """Titles that repeat get their record's number. Lineages are then cut to their last taxon."""
    uses = Counter(titles)
    if len(uses) == len(titles) or "" in uses:
        return tuple(titles)
    if all(map(is_lineage, uses)):
        last = (title.rstrip("; ").rpartition(";")[2].strip() for title in titles)
        return tuple(f"{taxon} #{at}" for at, taxon in enumerate(last, 1))
    return tuple(t if uses[t] == 1 else f"{t} #{at}" for at, t in enumerate(titles, 1))


def _with_titles(found: Found, titles: tuple[str, ...]) -> Reading:
    """Titles are the classes if they are lineages or mostly repeat; a few repeats are slips."""
    uses = Counter(titles)
    repeated = sum(count for count in uses.values() if count > 1)
    ranks = rank_columns(titles) if all(map(is_lineage, uses)) else {}
    are_classes = len(uses) > 1 and (bool(ranks) or 2 * repeated > len(titles))
    note = f"{counted(repeated, 'record')} share a title, so their numbers were added to the names."
    columns = {_TITLE: titles, **ranks}

    def reading(request: Request) -> Found:
        fitting_content(request, found.contents)
        label, notes = request.label_column, [note]
        if label is None and are_classes:
            label = _TITLE
            notes.append("The titles were taken as the classes.")
        choice = chosen_columns(columns, (), label or "", request.group_column)
        notes += found.notes
        return replace(found, columns=columns, choice=choice, notes=tuple(notes), guessed=True)

    return reading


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
