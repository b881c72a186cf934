"""Splitting a line into cells, and reading a cell as a number."""

import csv
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.wording import quoted

SEPARATORS = ("\t", ";", ",", "|", " ")
"""In order of preference. A space stands for any run of blanks."""
NO_VALUE = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "nd", "n.d.", "n.a."}
    | {"-", "--", "–", "—", "?", ".", "*"}
)
_USUAL_GAPS = frozenset({"", "NA", "-", "?"})
QUOTED = r'"(?:[^"]|"")*+"'
_BLANK_SEPARATED = re.compile(rf"{QUOTED}(?!\S)|\S+")
GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{other}'’ \xa0\u202f]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
"""For each decimal mark, a number with separators between its thousands."""
_THING = "sample|object|specimen|isolate|strain|record|row|case|item|seq|sequence|series|spectrum"
_WEAK = {"place", "rank", "organism", "variable", "count", "value", "typing", "quantity"}


def split(line: str, separator: str) -> list[str]:
    """The cells of a line, without their quotes and padding."""
    if '"' not in line:
        cells = line.split(None if separator == " " else separator)
        if " " not in line and line.isprintable():  # No kind of blank, so no padding.
            return cells
    elif separator == " ":
        cells = [unquoted(cell) for cell in _BLANK_SEPARATED.findall(line)]
    else:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = [line]
    return list(map(str.strip, cells))


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def number(cell: str, decimal: str = ".") -> float | None:
    """A cell's value; NaN for the usual ways to write that there is none; None for a word."""
    if cell.replace(decimal, "", 1).isdecimal():
        return float(cell.replace(decimal, "."))
    if cell.casefold() in NO_VALUE:
        return math.nan
    if "_" in cell:  # Python reads "1_2" as 12.
        return None
    cell = cell.replace("−", "-").removesuffix("%").rstrip()
    if GROUPED[decimal].fullmatch(cell):
        cell = re.sub(rf"[^-\d{decimal}]", "", cell)
    try:
        return float(cell.replace(decimal, "."))
    except ValueError:
        return None


@lru_cache(maxsize=1 << 13)  # Each guess at a file's dialect asks about the same cells.
def is_value(cell: str) -> bool:
    """Whether it is a number, or a sign for none, under either decimal mark."""
    return number(cell) is not None or number(cell, ",") is not None


def ungrouped_number(cell: str) -> float | None:
    """As `number`, where nothing separates thousands, so that a comma is a decimal mark."""
    return number(cell.replace(",", "."))


def values_of(cells: Sequence[str], decimal: str) -> tuple[Floats, list[int]]:
    """The numbers, NaN where there is none, and the positions of the cells that are words."""
    joined = "\0".join(cells)
    if "_" not in joined and (decimal == "." or "." not in joined):
        plain = cells if decimal == "." or not cells else joined.replace(",", ".").split("\0")
        for texts in (plain, ("nan" if cell in _USUAL_GAPS else cell for cell in plain)):
            with suppress(ValueError):
                return np.fromiter(map(float, texts), float, len(cells)), []
    value_of = {
        cell: None if len(cell) > len("infinity") and cell[0].isalpha() else number(cell, decimal)
        for cell in set(cells)
    }
    values = [value_of[cell] for cell in cells]
    return np.array(values, float), [at for at, value in enumerate(values) if value is None]


def not_a_number(line: int, cell: str) -> str:
    return (
        f"Line {line} has {quoted(cell)} where a number should be. "
        "Correct it, or write NA if the value is unknown."
    )


_ROLES = {
    "name": rf"(({_THING}|file|doc|document) ?)?(id|name|identifier)s?|({_THING}) (no|nr|number)"
    r"|samples?|accession|file|index|no|nr|unnamed 0|mrn",
    "code": r".* (id|ids|identifier)",
    "class": r"((class|true|target) )?(class|classes|labels?|target)( ?(name|id|val|value))?",
    "likely class": r"(.* )?(class|label|group|category|type|species|genus|variety|cultivar|"
    r"diagnosis|outcome|treatment|condition|phenotype|status|cluster|klasse|classe|gruppe|groupe)",
    "replicate": r"(.* )?(bio|biological|tech|technical)? ?(replicate|rep|specimen|patient|"
    r"subject|donor|individual|participant|animal|mouse|person|volunteer)s? ?(id|no|nr|number)?",
    "run": r"(.* )?(bio|biological|tech|technical)? ?(replicate|rep)s? ?(id|no|nr|number)?",
    "typing": r"(.* )?((cg|wg|r)?(ml)?st|cc|hc\d+|complex|\w*type|cluster|chr|chromosome|"
    r"code|taxid)( .*)?",
    "quantity": r"(.* )?(age|weight|height|length|depth|bmi|temperature|reads)( .*)?",
    "feature name": r"(otu|asv|zotu|feature|gene|taxon|probe|peak|metabolite|compound|variable)"
    r"s? ?(id|name)?|taxa|clade name",
    "taxonomy": r"taxonomy|taxon|(consensus ?)?lineage|classification",
    "position": r"(m ?z|mass|wave ?length|wave ?number|raman shift|ppm)( (da|nm|cm 1))?",
    "time": r"(time ?(step|point|stamp|index)?|t|step|frame|date|datetime|day|week|month|year|"
    r"hour|minute|second)s?( (s|ms|sec|min|h|d))?",
    "sequence": r"(.* )?(sequence|seq|string|dna|rna|protein|peptide|smiles|cdr3)s?",
    "text": r"(.* )?(text|document|abstract|message|review|sentence|body|content|report)s?",
    "place": r"(plot|site|station|quadrat|transect|relev[eé])s?( ?(no|nr|number|code))?",
    "rank": r"domain|kingdom|phylum|class|order|family|genus|species",
    "organism": r"(species|taxon|taxa|otu|asv)( ?(id|name|code))?|scientific name|genus",
    "variable": r"variable|parameter|analyte|test( name)?|marker|gene|metabolite|compound|feature",
    "count": r"(relative )?(count|abundance|cover|reads|individuals|freq|frequency|n)s?",
    "value": r"(value|result|concentration|intensity|expression|biomass)s?",
    "total": r"(grand |row )?(total|sum)s?",
    "remark": r"(comment|note|remark|description)s?|num otus",
}


_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}


@lru_cache(maxsize=1 << 16)
def _roles(title: str) -> frozenset[str]:
    parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", title[:80])
    words = " ".join(re.findall(r"[^\W_]+", parted)).casefold()
    return frozenset(role for role, pattern in _PATTERNS.items() if pattern.fullmatch(words))


def says(title: str, *roles: str) -> bool:
    """Whether a title names one of these roles; "PatientID" is the same as "patient_id"."""
    return not _roles(title).isdisjoint(roles)


def has_role(title: str) -> bool:
    """Words such as "site" and "value" do not count, since cells hold them too."""
    return bool(_roles(title) - _WEAK)
