"""Finding the loci in a table of allele profiles, and reading their calls."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.progress import Step
from explorer.core.wording import quoted
from explorer.data.found import Request
from explorer.data.tables.cells import has_role
from explorer.data.tables.orientation import is_taxon
from explorer.data.tables.table import Table

_TYPE = re.compile(r"#?((cg|wg|r)?st|(cg|wg)?mlst([ _.]st)?|sequence[ _.-]?type)( ?\(.*\))?", re.I)
_LOCUS = re.compile(r"(\w+_)?[a-z]{3}([A-Z]\w?)?_?|.*[A-Za-z_]\d+( ?\(.*\))?|.*\.fasta|[Ll]ocus.*")
_SURE_LOCUS = re.compile(r".*\.fasta|locus.*", re.I)
_ASSEMBLY = re.compile(r".*\.(fasta|fas?|fna)(\.gz)?", re.I)
_NO_LOCUS = re.compile(r"age(_\w+)?|cc|clonal[ _.]complex|hc\d+", re.I)
_EXACT = re.compile(r"(?:INF-)?\*?(\d+)")
# Inexact or several matches, and chewBBACA's reasons for calling none.
_NO_CALL = re.compile(
    r"~\d+|\d+\?|\d+([,;] ?\d+)+|-?|N|new|LNF|PLOT[35]?|LOTSC|NIPH(EM)?|A[LS]M|PAMA", re.I
)
_NAMED_CALL = re.compile(r"([^()\s]+)\(([-~?,\d]+)\)")
_FEWEST_LOCI = 3
_MOST_ZEROS = 0.2


@dataclass(frozen=True, eq=False)
class Profiles:
    """`alleles` has a column for each of the table's `loci`, with NaN where none was called."""

    table: Table
    types: list[int]
    loci: list[int]
    alleles: Floats


def profiles_in(table: Table, request: Request) -> Profiles | None:
    """The longest run of columns of allele numbers, beside a sequence type or `FILE`."""
    table = _with_loci_as_titles(table)
    titles = table.titles or ()
    types = [at for at, title in enumerate(titles) if _TYPE.fullmatch(title)]
    if not types and titles[:1] != ("FILE",):
        return None
    asked = {(title or "").casefold() for title in (request.label_column, request.group_column)}
    calls = {}
    for at, title in enumerate(titles):
        if at % 64 == 0:
            request.progress(Step(1, "Reading the alleles"))
        if _may_be_locus(title) and (column := _calls(table, at)) is not None:
            calls[at] = column
    runs = [list(run) for called, run in groupby(range(table.width), calls.__contains__) if called]
    loci = [at for at in max(runs, key=len, default=[]) if titles[at].casefold() not in asked]
    if len(loci) < _FEWEST_LOCI:
        return None
    alleles = np.column_stack([calls[at] for at in loci])
    profiles = Profiles(table, types, loci, np.where(alleles > 0, alleles, np.nan))
    if np.mean(alleles == 0) >= _MOST_ZEROS or not _is_typing(profiles):
        return None
    for at in {loci[0] - 1, loci[-1] + 1}.intersection(range(table.width)):
        if _may_be_locus(titles[at]) and not table.worded[at]:
            _refuse_slips(table, at)
    return profiles


def declared_profiles(table: Table, columns: list[int]) -> Profiles:
    """Of a table that the user says holds profiles: every column but a sequence type is a locus."""
    types = [at for at in columns if _TYPE.fullmatch(table.title(at))]
    if not (loci := [at for at in columns if at not in types]):
        raise InputError("The table has no columns of allele numbers. Give one for each locus.")
    return Profiles(table, types, loci, alleles_in(table, loci))


def _may_be_locus(title: str) -> bool:
    return bool(title) and not (
        has_role(title) or _TYPE.fullmatch(title) or _NO_LOCUS.fullmatch(title)
    )


def _refuse_slips(table: Table, at: int) -> None:
    """A stray word would otherwise end the run of loci early."""
    for row in np.flatnonzero(table.words[:, at]).tolist():
        if not _EXACT.fullmatch(cell := table.typed[row, at]) and not _NO_CALL.fullmatch(cell):
            raise InputError(
                f"{table.place(row).capitalize()} has {quoted(cell)} where an allele number should "
                f"be, for {quoted(table.headings[at])}. Correct it, or write NA if it is unknown."
            )


def alleles_in(table: Table, loci: list[int]) -> Floats:
    """Of columns that are known to be loci, with NaN where no allele was called."""
    columns = []
    for at in loci:
        if (calls := _calls(table, at)) is None:
            _refuse_slips(table, at)
            raise InputError(
                f"{quoted(table.headings[at])} holds numbers that name no allele. Give whole "
                "numbers, or NA where the allele is unknown."
            )
        columns.append(np.where(calls > 0, calls, np.nan))
    return np.column_stack(columns)


def _calls(table: Table, at: int) -> Floats | None:
    """A column's allele numbers; None if it holds anything else."""
    calls = table.numbers[:, at].copy()
    for row in np.flatnonzero(table.words[:, at] | (calls > np.floor(calls))).tolist():
        cell = table.typed[row, at]
        if cell is None or not ((exact := _EXACT.fullmatch(cell)) or _NO_CALL.fullmatch(cell)):
            return None
        calls[row] = int(exact[1]) if exact else np.nan
    return None if np.any((calls < -1) | np.isinf(calls)) else calls


def _is_typing(profiles: Profiles) -> bool:
    """An "ST" may also be a station, and "FILE" may head any table, so the loci must agree."""
    table, alleles = profiles.table, profiles.alleles
    titles = [table.title(at) for at in profiles.loci]
    named = sum(bool(_LOCUS.fullmatch(title)) and not is_taxon(title) for title in titles)
    if any(len(table.title(at)) > 2 for at in profiles.types):
        return True
    if profiles.types:
        whole = np.flatnonzero(~np.isnan(alleles).any(axis=1)).tolist()
        types = table.text(profiles.types[0])
        pairs = [(types[row], alleles[row].tobytes()) for row in whole if types[row].strip("-")]
        one_profile_each = len(set(pairs)) == len(dict(pairs)) < len(pairs)
        return one_profile_each or 2 * named > len(titles)
    # Related isolates share alleles, whereas measurements rarely repeat.
    shared = np.mean(np.diff(np.sort(alleles, axis=0), axis=0) == 0) > 0.25 if len(table) > 1 else 0
    if _SURE_LOCUS.fullmatch(titles[0]) or table.words[:, profiles.loci].any():
        return True
    return 2 * named > len(titles) and bool(shared or _ASSEMBLY.fullmatch(table.text(0)[0]))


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
    for row, cells in enumerate(table.typed[:, 3:].tolist()):
        calls = [call for cell in cells if (call := _NAMED_CALL.fullmatch(cell or ""))]
        if [call[1] for call in calls] != loci:
            raise InputError(
                f"{quoted(typed[row, 0])} in {table.place(row)} has other loci than "
                f"{quoted(typed[first, 0])}. Keep only isolates that were typed by one scheme."
            )
        typed[row, 3 : 3 + len(loci)] = [call[2] for call in calls]
    return replace(table, titles=("FILE", "SCHEME", "ST", *loci), typed=typed)
