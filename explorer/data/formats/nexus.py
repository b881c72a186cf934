"""NEXUS and MEGA: commands that end in semicolons, comments in brackets, and rows of values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import counted
from explorer.data.formats.counted_rows import (
    ABOVE,
    BELOW,
    LOWER,
    SHAPES,
    SQUARE,
    UPPER,
    Shape,
    first_word,
    matrix_from_lines,
)
from explorer.data.formats.newick import patristic, unquoted_name
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.source import Source

Text = list[tuple[int, str]]

_QUOTED = r"'(?:[^']|'')*+'"
_BRACKET = re.compile(r"[\[\]]")
_MARK = re.compile(rf"(?<![^\s\]=(,]){_QUOTED}|[\[;]")
_WORD = re.compile(rf'{_QUOTED}|"[^"]*"|\S+')
_LISTED_WORD = re.compile(rf'{_QUOTED}|"[^"]*"|[^\s,]+')
_SETTING = re.compile(r"(\w+)(?:\s*=\s*([^\s;]+))?")
_MEGA_NAME = re.compile(r"#\s*(.*?)(?:[_ ]?\{(.*)\})?")
_END = ";"


def _starts_with(source: Source, word: str) -> bool:
    lines = islice(source.lines(), 20) if source.encoding else ()
    first = next((line for _, line in lines if line.strip()), "")
    return bool(re.match(rf"\s*#{word}(?![\w,;])(?!\t+\w)", first, re.I))


def is_nexus(source: Source) -> bool:
    return _starts_with(source, "nexus")


def is_mega(source: Source) -> bool:
    return _starts_with(source, "mega")


def _pieces(source: Source, progress: Progress) -> Iterator[tuple[int, str]]:
    """The lines without comments, which may nest, and with each semicolon as a piece of its own."""
    depth = done = opening = 0
    for at, line in source.lines():
        done += len(line) + 1
        if at % 64 == 0:
            progress(Step(min(1, done / source.size), "Reading the file"))
        kept, position = "", 0
        while ("[" in line or ";" in line or depth) and (
            mark := (_BRACKET if depth else _MARK).search(line, position)
        ):
            if not depth:
                kept += line[position : mark.start()] + (mark[0] if mark[0][0] == "'" else " ")
                opening = at
            depth += (mark[0] == "[") - (mark[0] == "]")
            position = mark.end()
            if mark[0] == _END:
                if kept.strip():
                    yield at, kept.strip()
                yield at, _END
                kept = ""
        if kept := (kept if depth else kept + line[position:]).strip():
            yield at, kept
    if depth:
        raise InputError(f'Line {opening} opens a comment that never ends. Close it with "]".')


def _settings(text: Text) -> dict[str, str]:
    joined = " ".join(line for _, line in text).casefold()
    return {key: value.strip("'\"") for key, value in _SETTING.findall(joined)}


def _label(line: str) -> tuple[str, str]:
    word = _WORD.search(line)
    return (unquoted_name(word[0]), line[word.end() :]) if word else ("", "")


def _commands(source: Source, progress: Progress) -> dict[tuple[str, str], Text]:
    """What follows each command's name, by block and command."""
    commands: dict[tuple[str, str], Text] = {}
    block, text = "", Text()
    for at, piece in _pieces(source, progress):
        if piece != _END:
            if piece := piece if commands or text else re.sub(r"(?i)^#nexus\s*", "", piece):
                text.append((at, piece))
        elif text:
            command, rest = first_word(text[0][1])
            command, text[0] = command.casefold(), (text[0][0], rest)
            if command == "begin":
                block = next(iter(_settings(text)), "")
            if (block, command) == ("distances", "matrix") and (block, command) in commands:
                raise InputError(
                    f"Line {text[0][0]} starts another matrix. "
                    "Save each matrix in a file of its own."
                )
            lines, text = [line for line in text if line[1]], []
            if (block, command) == ("trees", "tree"):
                commands.setdefault((block, command), []).extend([*lines, (at, _END)])
            else:
                commands[block, command] = lines
    if text and ("distances", "matrix") not in commands and block == "distances":
        raise InputError(
            f"The command on line {text[0][0]} has no closing semicolon. "
            "The file seems to be cut off: save or copy it again."
        )
    return commands


def read_nexus(source: Source, progress: Progress) -> WrittenMatrix:
    commands = _commands(source, within(progress, 0, 0.3))
    if ("distances", "matrix") not in commands:
        if ("trees", "tree") in commands:
            return _first_tree(commands, within(progress, 0.3, 1))
        raise InputError(
            f"{source.name} is a NEXUS file without a DISTANCES block with a matrix, or a tree. "
            "Export the distances, or save the sequences as FASTA."
        )

    def stated(command: str) -> Text:
        return commands.get(("distances", command)) or commands.get(("taxa", command), [])

    text, settings = stated("matrix"), _settings(stated("format"))
    names = [unquoted_name(word) for _, line in stated("taxlabels") for word in _WORD.findall(line)]
    labelled = "nolabels" not in settings and settings.get("labels") != "no"
    if settings.get("missing", "?") != "?":
        text = _with_gaps(text, settings["missing"], labelled)
    if labelled and settings.get("interleave", "no") != "no":
        pages: dict[str, Text] = {}
        for at, line in text:
            pages.setdefault(_label(line)[0], []).append((at, line))
        text = [
            (at, _label(line)[1] if page else line)
            for parts in pages.values()
            for page, (at, line) in enumerate(parts)
        ]
    count = _settings(stated("dimensions")).get("ntax", "")
    n = int(count) if re.fullmatch("[0-9]{1,9}", count) else len(names) or len(text)
    shapes = {"both": [SQUARE], "upper": [UPPER, ABOVE]}.get(
        settings.get("triangle", ""), [LOWER, BELOW]
    )
    if "nodiagonal" in settings or settings.get("diagonal") == "no":
        shapes.reverse()
    # Programs often leave the shape unsaid, but only names show where each row starts.
    shapes = [*shapes, *SHAPES] if labelled else shapes[:1]
    written = _matrix(text, n, labelled, shapes, within(progress, 0.3, 1))
    if not labelled and names:
        written = _named(written, names)
    return replace(written, format="NEXUS")


def _first_tree(commands: dict[tuple[str, str], Text], progress: Progress) -> WrittenMatrix:
    def joined(block: str, command: str) -> str:
        return " ".join(line for _, line in commands.get((block, command), []))

    # A tip may go by its number among the taxa, or by a key of the block's own.
    taxa = list(map(unquoted_name, _WORD.findall(joined("taxa", "taxlabels"))))
    translation = {str(at): name for at, name in enumerate(taxa, 1)} | {name: name for name in taxa}
    words = list(map(unquoted_name, _LISTED_WORD.findall(joined("trees", "translate"))))
    translation |= zip(words[::2], words[1::2], strict=False)
    trees = re.sub(rf"(?:{_QUOTED}|[^=])*+=", "", joined("trees", "tree"), count=1)
    return replace(patristic(trees, translation, progress), format="NEXUS tree")


def _with_gaps(text: Text, symbol: str, labelled: bool) -> Text:
    """The symbol for no value, replaced with NA."""
    before = r"(?<=\s)" if labelled else r"(?<!\S)"
    pattern = re.compile(rf"{before}{re.escape(symbol)}(?!\S)", re.I)
    return [(at, pattern.sub("NA", line)) for at, line in text]


def _matrix(
    text: Text, n: int, labelled: bool, shapes: Sequence[Shape], progress: Progress
) -> WrittenMatrix:
    if len(text) < n - 1:  # Line ends mean nothing in these formats, so rows may share a line.
        words = [(at, word) for at, line in text for word in _WORD.findall(line)]
        first, last = (len(shapes[0].columns(row, n)) + labelled for row in (0, n - 1))
        if 2 * len(words) == n * (first + last):
            text, shapes = words, shapes[:1]
    styles = [_label if labelled else None]
    return matrix_from_lines(lambda: text, n, styles, shapes, progress)[0]


def _named(written: WrittenMatrix, names: Sequence[str]) -> WrittenMatrix:
    if len(names) != len(written.values):
        raise InputError(
            f"The file announces {counted(len(written.values), 'object')}, but has "
            f"{counted(len(names), 'name')}. Correct the number or the list of names."
        )
    return replace(written, row_names=names, column_names=names, lines=None)


def read_mega(source: Source, progress: Progress) -> WrittenMatrix:
    formats, text, taxa, command = Text(), Text(), [], ""
    for at, piece in islice(_pieces(source, within(progress, 0, 0.3)), 1, None):
        if piece.startswith("!"):
            command = piece[1:].strip().casefold() or "!"
        if piece == _END:
            command = ""
        elif command.startswith("format"):
            formats.append((at, piece))
        elif command:
            continue
        elif taxon := _MEGA_NAME.fullmatch(piece):
            taxa.append(taxon)
        elif taxa:
            text.append((at, piece.replace("n/c", "NA")))
    settings = _settings(formats)
    if not settings.get("datatype", "distance").startswith("dist") or not text:
        raise InputError(
            f"{source.name} is a MEGA file without distances, or it is cut off. "
            "Export the pairwise distances from MEGA, or the sequences as FASTA."
        )
    if symbol := settings.get("missing"):
        text = _with_gaps(text, symbol, False)
    upper = settings.get("dataformat", "").startswith("upper")
    shapes = [ABOVE] if upper else [BELOW]
    shapes += [SQUARE, BELOW if upper else ABOVE]
    written = _matrix(text, len(taxa), False, shapes, within(progress, 0.3, 1))
    written = replace(_named(written, [taxon[1] for taxon in taxa]), format="MEGA")
    groups = tuple(taxon[2] or "" for taxon in taxa)
    if any(groups):
        return replace(written, columns={"group": groups}, label_column="group")
    return written
