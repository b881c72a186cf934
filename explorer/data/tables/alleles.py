"""Finding the loci in a table of allele profiles, and reading their calls."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from explorer.core.arrays import Floats, spaced
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent
from explorer.core.wording import listed, quoted
from explorer.data.axes import MASS, axis_in
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset
from explorer.data.found import Request
from explorer.data.kinds.alleles import Alleles
from explorer.data.objects import Objects, cells
from explorer.data.tables.orientation import is_taxon
from explorer.data.tables.table import Table
from explorer.data.tables.titles import form_of, has_role

_TYPE = re.compile(
    r"#?((cg|wg|r)?st|st[ _](warwick|achtman|pasteur|oxford)|(cg|wg)?mlst([ _.]st)?"
    r"|sequence[ _.-]?type|complex type)(\s?\(.*\))?",
    re.I,
)
# Titles that could be a locus's, that are a gene's, and that only allele callers write.
_LOCUS = re.compile(r"(\w+_)?[a-z]{3}([A-Z]\w?)?_?|.*[A-Za-z_]\d+(\s?\(.*\))?|.*\.fasta|[Ll]ocus.*")
_GENE = re.compile(
    r"(\w+_)?[a-z]{3}[A-Z]\w?|(?i:gene|allele|cds|orf)[ _.-]?\d+"
    r"|[A-Za-z][\w-]*\d{4}[a-z]?(\s?\(.*\))?"
)
_SURE_LOCUS = re.compile(r".*\.fasta|locus.*|.*(cg|wg)mlst.*\d|\S+\s\(.*cgmlst.*\)", re.I)
_NO_LOCUS = re.compile(
    r"age(_\w+)?|cc|ct|clonal[ _.]complex|hc\d+.*|n50|(z?otu|asv|sp|species|pixel)[ _.-]?\d+", re.I
)
_PLAIN_WORDS = re.compile(r"[A-Za-z][a-z]{3,}([ _.].*)?|.*[ %#].*")
_ASSEMBLY = re.compile(r".*\.(fasta|fas?|fna)(\.gz)?", re.I)

# chewBBACA writes INF- where it first meets an allele. A tilde or a star marks a novel one.
_ALLELE = re.compile(r"(?:INF-)?([~*]?\d+|\d+\*|new#\d+|[0-9a-f]{8,128})", re.I)
_CALLERS_WORD = r"LNF|PLOT[35]?|LOTSC|NIPH(EM)?|A[LS]M|PAMA|\? ?\(.*\)"
# Partial or several matches, and the callers' reasons for calling none.
_NO_CALL = re.compile(rf"\d+\*?\?|~?\d+([,;] ?~?\d+)+|[-NXI]?|new|{_CALLERS_WORD}", re.I)
_CALLERS_MARK = re.compile(rf"INF-.*|[0-9a-f]{{16,}}|{_CALLERS_WORD}")
_NAMED_CALL = re.compile(r"([^()\s]+)\(([-~?,\d]+)\)")
_LEAST_CHECKSUM = 1e7
_FEWEST_LOCI, _MLST_LOCI, _CORE_LOCI = 3, 7, 30
_SAMPLE = 200

Calls = tuple[Floats, tuple[str, ...]]
"""Each row's index among a locus's alleles, NaN for no call, and the alleles' names."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """A table of allele profiles, with its columns of sequence types and of loci."""

    table: Table
    types: list[int]
    loci: list[int]


def profiles_in(table: Table, request: Request) -> Profiles | None:
    """Find the loci: the longest run of columns of calls. None if the table holds no profiles.

    Raises `ChoiceNeeded` if the numbers could be alleles as well as quantities.
    """
    table = _with_loci_as_titles(table)
    if not table.titles:
        return None
    # A few columns and rows tell enough, so that a large table of something else costs no time.
    sample = _longest_run(table, spaced(range(table.width), _SAMPLE), request)
    if len(sample) < _FEWEST_LOCI:
        return None
    outside = (*range(sample[0])[:_SAMPLE], *range(sample[-1], table.width)[-_SAMPLE:])
    types = [at for at in outside if _TYPE.fullmatch(table.title(at))]
    if not _is_typing(table, types, sample, request):
        return None
    loci = _longest_run(table, range(table.width), request)
    for at in {loci[0] - 1, loci[-1] + 1}.intersection(range(table.width)):
        title = table.title(at)
        if _may_be_locus(title) and _LOCUS.fullmatch(title) and not table.worded[at]:
            _required_calls(table, at)  # A stray word would otherwise end the run early.
    return Profiles(table, types, loci)


def declared_profiles(table: Table, columns: list[int]) -> Profiles:
    """Of a table that the user says holds profiles: every column but a sequence type is a locus."""
    types = [at for at in columns if _TYPE.fullmatch(table.title(at))]
    return Profiles(table, types, [at for at in columns if at not in types])


def allele_objects(
    table: Table, loci: Sequence[int], progress: Progress = silent
) -> tuple[Objects, list[str]]:
    """Read the profiles in some columns, with notes. Loci without any call are left out."""
    found = _read(table, loci, progress)
    if not (kept := [at for at, names in found.levels.items() if names]):
        raise InputError("The table has no columns of allele numbers. Give one for each locus.")
    titles = tuple(found.features[at] for at in kept)
    notes = [
        f"The {len(kept):,} columns from {quoted(titles[0])} to {quoted(titles[-1])} were read as "
        "allele numbers, which are the same or different."
    ]
    if len(kept) < len(loci):
        empty = [found.features[at] for at, names in found.levels.items() if not names]
        notes.append(f"Loci that are called in no isolate were left out: {listed(empty)}.")
    levels = {column: found.levels[at] for column, at in enumerate(kept)}
    return Objects(found.kind, cells(found).take(kept, axis=1), titles, levels=levels), notes


def new_alleles(table: Table, loci: Sequence[int], known: Dataset) -> Objects:
    """Read new isolates' profiles as the known ones were read."""
    assert known.objects is not None
    found = replace(_read(table, loci), kind=known.objects.kind)
    measure = known.recipe.measure if known.recipe else None
    numbered = all(name.isdigit() for names in known.objects.levels.values() for name in names)
    if measure not in ("gower", "hamming") or not numbered:
        return found
    # Studies from before novel alleles were told apart take ~10 for no call, and *10 for 10.
    levels = {}
    for at, names in found.levels.items():
        column = found.items[:, at]  # type: ignore[call-overload]
        column[np.isin(column, [code for code, name in enumerate(names) if "~" in name])] = np.nan
        levels[at] = tuple(name.removeprefix("*") for name in names)
    return replace(found, levels=levels)


def _read(table: Table, loci: Sequence[int], progress: Progress = silent) -> Objects:
    codes, levels = np.empty((len(loci), len(table))), {}
    for column, at in enumerate(loci):
        if column % 64 == 0:
            progress(Step(1, "Reading the alleles"))
        codes[column], levels[column] = _required_calls(table, at)
    titles = tuple(table.headings[at] for at in loci)
    return Objects(Alleles.name, np.ascontiguousarray(codes.T), titles, levels=levels)


def _required_calls(table: Table, at: int) -> Calls:
    if isinstance(calls := _calls(table, at, len(table)), int):
        raise InputError(
            f"{table.place(calls).capitalize()} has {quoted(table.text(at)[calls])} where an "
            f"allele number should be, for {quoted(table.headings[at])}. Give whole numbers, or NA "
            "where the allele is unknown."
        )
    return calls


def _calls(table: Table, at: int, height: int) -> Calls | int:
    """Read one locus in the first `height` rows, or return the first row that holds no call."""
    numbers = table.numbers[:height, at]
    # "4,53" may have been taken for a fraction, and a hash such as 12e45678 for infinity.
    written = table.words[:height, at] | (numbers > np.floor(numbers)) | np.isinf(numbers)
    # EnteroBase marks failed calls by negative numbers, but a checksum may have a sign too.
    numbered = ~written & ((numbers > 0) | (numbers < -_LEAST_CHECKSUM))
    codes = np.full(len(numbers), np.nan)
    alleles, codes[numbered] = np.unique(numbers[numbered], return_inverse=True)
    code_of = {f"{allele:.0f}": code for code, allele in enumerate(alleles.tolist())}
    rows = np.flatnonzero(written)
    texts = table.typed[rows, at].tolist()
    meanings = dict.fromkeys(texts, np.nan)
    for text in meanings:
        if text is not None and (allele := _ALLELE.fullmatch(text)):
            meanings[text] = code_of.setdefault(allele[1].lower(), len(code_of))
        elif text is None or not _NO_CALL.fullmatch(text):
            return int(rows[texts.index(text)])
    codes[rows] = [meanings[text] for text in texts]
    return codes, tuple(code_of)


def _may_be_locus(title: str) -> bool:
    if _SURE_LOCUS.fullmatch(title):
        return True
    if form_of(title) == "mass" and axis_in(title) == MASS:
        return False
    return bool(title) and not (
        has_role(title) or _TYPE.fullmatch(title) or _NO_LOCUS.fullmatch(title)
    )


def _longest_run(table: Table, columns: Sequence[int], request: Request) -> list[int]:
    def holds_calls(at: int) -> bool:
        if at % 64 == 0:
            request.progress(Step(1, "Reading the alleles"))
        return _may_be_locus(table.title(at)) and not isinstance(_calls(table, at, _SAMPLE), int)

    runs = [list(run) for called, run in groupby(columns, holds_calls) if called]
    asked = {(title or "").casefold() for title in (request.label_column, request.group_column)}
    run = [at for at in max(runs, key=len, default=[]) if table.title(at).casefold() not in asked]
    # Whole numbers under a title in plain words, such as "Contigs", may adjoin the loci.
    named = [
        at
        for at in run
        if _LOCUS.fullmatch(table.title(at)) or not _PLAIN_WORDS.fullmatch(table.title(at))
    ]
    return [at for at in run if named[0] <= at <= named[-1]] if 2 * len(named) > len(run) else run


def _is_typing(table: Table, types: list[int], loci: list[int], request: Request) -> bool:
    """Whether whole numbers name alleles. The less their titles say, the more the cells must."""
    words = table.typed[:_SAMPLE, loci][table.words[:_SAMPLE, loci]].tolist()
    if any(map(_CALLERS_MARK.fullmatch, words)):
        return True
    rows = spaced(np.arange(len(table)), _SAMPLE)
    numbers = table.numbers[np.ix_(rows.tolist(), loci)]
    calls = np.where(numbers != 0, numbers, np.nan)
    titles = [table.title(at) for at in loci]

    def mostly(pattern: re.Pattern[str]) -> bool:
        fitting = (title for title in titles if pattern.fullmatch(title) and not is_taxon(title))
        return 2 * len(list(fitting)) > len(titles)

    largest, uncalled = np.fmax.reduce(calls, axis=None, initial=0), np.mean(numbers == 0)
    # In genotypes (0, 1, 2) and in presence and absence, 0 is a value.
    if largest <= 2 and uncalled > 0.1:
        return False
    if mostly(_SURE_LOCUS) or any(len(table.title(at)) > 2 for at in types):
        return True
    if table.title(0) == "#Strain" and mostly(_LOCUS):  # GrapeTree's header.
        return True
    agreement = _agreement(calls)
    # An "ST" may also be a station, and "FILE" may head any table.
    if types:
        kinds = spaced(table.text(types[0]), _SAMPLE)
        plausible = mostly(_LOCUS) or _one_profile_each(kinds, calls)
        if plausible and (uncalled < 0.2 or mostly(_GENE)):
            return True
    elif table.title(0) == "FILE" and mostly(_LOCUS):
        assemblies = _ASSEMBLY.fullmatch(table.text(0)[0])
        if assemblies or words or (agreement > 0.5 and uncalled < 0.2):
            return True
    if len(loci) < _MLST_LOCI:
        return False

    if mostly(_GENE):
        sure, possible = agreement >= 0.5 and uncalled < 0.5, agreement >= 0.3
    elif np.mean(np.abs(calls) > _LEAST_CHECKSUM) > 0.5:
        sure = possible = agreement >= 0.3
    else:
        # Answers on a scale and coded states repeat too, but they have few values.
        varied = largest > 20 or np.mean(calls == 1) > 0.7
        core = len(loci) >= _CORE_LOCI and mostly(_LOCUS) and varied and uncalled < 0.3
        sure, possible = core and agreement >= 0.8, core and agreement >= 0.5
    possible |= bool(types) and uncalled < 0.2 and agreement >= 0.5
    if possible and not sure and not request.content:
        raise ChoiceNeeded(
            "content",
            f"The columns such as {listed(titles[:2])} hold whole numbers that often repeat. "
            "What are they?",
            {
                "alleles": "Allele numbers, which are the same or different",
                "counts": "Counts",
                "features": "Measurements",
            },
        )
    return bool(possible)


def _agreement(calls: Floats) -> float:
    """The share of loci at which a typical row equals the row most like it.

    Related isolates share most alleles exactly, whereas counts and measurements rarely repeat.
    """
    called = (~np.isnan(calls)).astype(float)
    equal = np.array([np.sum(calls == row, axis=1) for row in calls])
    np.fill_diagonal(equal, 0)
    compared = np.maximum(called @ called.T, calls.shape[1] / 2)
    return float(np.median(np.max(equal / compared, axis=1)))


def _one_profile_each(types: Sequence[str], calls: Floats) -> bool:
    """Whether some type comes twice, and none has two profiles."""
    whole = np.flatnonzero(~np.isnan(calls).any(axis=1)).tolist()
    pairs = [(types[row], calls[row].tobytes()) for row in whole if types[row].strip("-")]
    return len(set(pairs)) == len(dict(pairs)) < len(pairs)


def _with_loci_as_titles(table: Table) -> Table:
    """The program mlst writes no header, but a file, a scheme, an ST and cells like "adk(10)"."""
    if table.titles or table.width < 3 + _FEWEST_LOCI or not table.words[:, 3].any():
        return table
    first = int(table.words[:, 3].argmax())
    named = [_NAMED_CALL.fullmatch(cell or "") for cell in table.typed[first, 3:] if cell != ""]
    loci = [call[1] for call in named if call]
    if len(loci) < max(_FEWEST_LOCI, len(named)):
        return table
    typed = table.typed.copy()
    for row, texts in enumerate(table.typed[:, 3:].tolist()):
        calls = [call for cell in texts if (call := _NAMED_CALL.fullmatch(cell or ""))]
        if [call[1] for call in calls] != loci:
            raise InputError(
                f"{quoted(typed[row, 0])} in {table.place(row)} has other loci than "
                f"{quoted(typed[first, 0])}. Keep only isolates that were typed by one scheme."
            )
        typed[row, 3 : 3 + len(loci)] = [call[2] for call in calls]
    return replace(table, titles=("FILE", "SCHEME", "ST", *loci), typed=typed)
