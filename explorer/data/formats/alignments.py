"""Alignments in the PHYLIP, Clustal and Stockholm formats."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from io import StringIO
from itertools import product

from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step
from explorer.data.formats.counted_rows import first_word, ten_characters, up_to_gap, up_to_tab
from explorer.data.formats.fasta import sequence_reading
from explorer.data.found import Reading
from explorer.data.source import Source

_PHYLIP = re.compile(
    r"\d+[ \t]+\d+( +[IS])?\s*\n\s*\S[^\n\t,;]{0,99}?\s*[-?*A-Za-z]{5}[-?*.A-Za-z ]*\s*\n"
)
_CLUSTAL = re.compile(r"CLUSTAL\b.*\n\s*\n|(CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign).*alignment")
_STOCKHOLM = re.compile(r"# STOCKHOLM")
_LETTERS = re.compile(r"[-?*.~A-Za-z]*")
Rows = list[tuple[str, str]]
Split = Callable[[str], tuple[str, str]]


def _begins_with(pattern: re.Pattern[str], source: Source) -> bool:
    start = source.head[:4096].decode(source.encoding, "ignore") if source.encoding else ""
    lines = start.lstrip("\ufeff \t\r\n").splitlines()
    return bool(pattern.match("\n".join(lines) + "\n"))


is_phylip = partial(_begins_with, _PHYLIP)
is_clustal = partial(_begins_with, _CLUSTAL)
is_stockholm = partial(_begins_with, _STOCKHOLM)


def _lines(source: Source, progress: Progress) -> Iterator[str]:
    done = 0
    for number, line in source.lines():
        done += len(line) + 1
        if number % 1000 == 0 or len(line) > 100_000:
            progress(Step(min(1, done / source.size), "Reading the sequences"))
        yield line.rstrip()


def read_phylip(source: Source, progress: Progress) -> Reading:
    """The file does not say how its names end or its rows wrap, so its counts must decide."""
    header, *lines = filter(None, _lines(source, progress))
    count, length = map(int, header.split()[:2])
    for layout, split in product(
        (_interleaved, _sequential), (first_word, ten_characters, up_to_tab, up_to_gap)
    ):
        rows = layout(lines, count, length, split)
        fit = (len(text) == length and _LETTERS.fullmatch(text) for _, text in rows)
        if len(rows) == count > 0 and all(fit):
            texts = [_spelt_out(text, rows[0][1]) for _, text in rows]
            names = [name for name, _ in rows]
            return sequence_reading("PHYLIP alignment", source, names, texts, aligned=True)
    raise InputError(
        f"{source.name} announces a PHYLIP alignment of {count:,} sequences with {length:,} sites, "
        "but its lines do not add up to that. Correct its first line, or copy the file again if "
        "it is cut off."
    )


def _interleaved(lines: list[str], count: int, length: int, split: Split) -> Rows:
    named = enumerate(map(split, lines[:count]))
    return [
        (name, "".join("".join([start, *lines[count + at :: count]]).split()))
        for at, (name, start) in named
    ]


def _sequential(lines: list[str], count: int, length: int, split: Split) -> Rows:
    rows, rest = [], iter(lines)
    for name, start in map(split, rest):
        text = "".join(start.split())
        while len(text) < length and (line := next(rest, None)):
            text += "".join(line.split())
        rows.append((name, text))
    return rows


def _spelt_out(text: str, first: str) -> str:
    """A dot repeats the letter of the first sequence."""
    if "." not in text:
        return text
    return "".join(above if own == "." else own for own, above in zip(text, first, strict=True))


def _read_blocks(format: str, source: Source, progress: Progress) -> Reading:
    from Bio import AlignIO

    # Indented lines mark the conserved columns, and editors trim their blanks.
    text = "\n".join(line for line in _lines(source, progress) if not line[:1].isspace())
    try:
        records = list(AlignIO.read(StringIO(text.strip() + "\n"), format.lower()))
    except (ValueError, AssertionError, IndexError) as error:
        raise InputError(
            f"{source.name} is no whole {format} alignment ({error}). Save it again, or as FASTA."
        ) from error
    names, texts = [record.id for record in records], [str(record.seq) for record in records]
    return sequence_reading(f"{format} alignment", source, names, texts, aligned=True)


read_clustal = partial(_read_blocks, "Clustal")
read_stockholm = partial(_read_blocks, "Stockholm")
