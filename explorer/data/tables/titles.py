"""What the title of a column says about its role, and about the block that it belongs to."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from explorer.core.arrays import Floats
from explorer.data.taxonomy import is_lineage

_OUTER = 150

_THING = "sample|object|specimen|isolate|strain|record|row|case|item|seq|sequence|series|spectrum"
_FATE = "death|dead|died|survived|event|relapse|recurrence|disease"
_FATE += "|fu?stat|cens(or(ed)?|rec|dead)?"
_WEAK = {"place", "rank", "organism", "variable", "count", "value", "typing", "quantity"}
_WEAK |= {"outcome", "date", "event", "covariate", "annotation", "sample", "adapter"}
_WEAK |= {"endpoint", "follow-up"}
_ROLES = {
    "name": rf"(({_THING}|file|doc|document) ?)?(id|name|identifier)s?|({_THING}) (no|nr|number)"
    r"|samples?|accession|file|index|no|nr|unnamed 0|mrn",
    "sample": r"(sample|specimen|isolate|strain|patient|subject)s? ?(id|name|no|nr|number|code)?",
    "code": r".* (id|ids|identifier)|id .*|(.* )?(zip|post|postal) ?code|(.* )?code (no|number)"
    r"|(animal|individual|subject|patient|tag|ring|serial|lab|accession) (no|nr|number)"
    r"|(customer|user|passenger|patient|subject|employee|student)id|rownames?|obs|seqno"
    r"|(p|pt|pat|u?subj|study|case|record)? ?id(no|nr|num)?|(pt|pat|subj)(no|nr|num)",
    "date": r"(.* )?(date|datetime|timestamp|dob|datum|fecha)( .*)?|year|yr|month|day|jahr",
    "event": r"(.* )?(visit|born|birth|collected|collection|sampled|sampling|admitted|admission"
    r"|discharged?|enrolled|onset|start|end|when)( .*)?",
    "outcome": r"group|category|type|species|variety|cultivar|diagnosis|outcome|condition"
    rf"|treatment|phenotype|status|cluster|klasse|classe|gruppe|groupe|{_FATE}",
    "endpoint": r"((vital|survival|patient|event|os|pfs|dfs|rfs) ?)?status"
    rf"|({_FATE})( event)?",
    "follow-up": r"(fu?|len|obs|event|rec|rfs|os|pfs|dfs)? ?(time|fol)( (in )?(days|months|years))?"
    r"|(.* )?(surv|survival|follow ?up|(time|days|months|years) to (death|event|relapse))( .*)?"
    r"|surv(ival)?time|(os|pfs|dfs|rfs) (days|months|years)",
    "covariate": r"(.* )?(ph|depth|temp|temperature|salinity|elevation|elev|altitude|lat|latitude"
    r"|lon|longitude|easting|northing|slope|aspect|moisture|area|age|bmi|weight|reads|richness"
    r"|total|shannon|coord|coordinate|effort|batch|block|sex|dose)( .*)?|[xyz]|alt|long|sum",
    "annotation": r"(.* )?(tax|taxonomy|taxon|entrez|gene) ?id|length|start|end|chr|strand"
    r"|confidence|size|daughterlevels|taxlevel",
    "class": r"((class|true|target) )?(class|classes|labels?|target)( ?(name|id|val|value))?",
    # "Age at diagnosis" is no diagnosis.
    "likely class": r"(?!.* (at|from|to|since|on|after|before|per) )(.* )?(class|label|group|type|"
    r"category|species|genus|variety|cultivar|diagnosis|outcome|treatment|condition|phenotype|"
    rf"status|cluster|klasse|classe|gruppe|groupe|{_FATE})",
    "replicate": r"(.* )?(bio|biological|tech|technical)? ?(replicate|rep|specimen|patient|"
    r"subj(ect)?|donor|individual|participant|animal|mouse|person|volunteer)s? ?(id|no|nr|number)?",
    "run": r"(.* )?(bio|biological|tech|technical)? ?(replicate|rep)s? ?(id|no|nr|number)?",
    "typing": r"(.* )?((cg|wg|r)?(ml)?st|cc|hc\d+|complex|\w*type|cluster|chr|chromosome|"
    r"code|taxid)( .*)?",
    "quantity": r"(.* )?(age|weight|height|length|depth|bmi|temperature|reads)( .*)?",
    "feature name": r"(otu|asv|zotu|feature|gene|taxon|probe|peak|metabolite|compound|variable"
    r"|transcript|pathway)s? ?(id|name|symbol|family)?|taxa|clade name|id ref|taxonomy",
    "taxonomy": r"taxonomy|taxon|(consensus ?)?lineage|classification",
    "position": r"(m ?z|mass|wave ?length|wave ?number|raman shift|ppm)( (da|nm|cm 1))?",
    "time": r"(time ?(step|point|stamp|index)?|t|step|frame|date|datetime|day|week|month|year|"
    r"hour|minute|second)s?( (s|ms|sec|min|h|d))?",
    "sequence": r"(.* )?(sequence|seq|string|dna|rna|protein|peptide|smiles|cdr3)s?",
    "adapter": r".*(barcode|primer).*",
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


Form = str
"""What a title is like: a key of `_FORMS`, "lineage", "mass", "time", "#" and the word beside a
running number, or ""."""
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_MOMENT = re.compile(
    r"x?\d{4}[-./]\d\d?[-./]\d\d?.*|\d{4}-\d\d|\d\d?[-./]\d\d?[-./]\d{2,4}( .*)?|\d\d?:\d\d(:\d\d)?"
    rf"|(\d+[-. ])?{_MONTH}[-._ ]?\d+|\d{{4}}[-._ ]?(q\d|{_MONTH})",
    re.I,
)
_FORMS = {
    "taxon": re.compile(
        r"(?i:(z?otu|asv|sv|taxon|sp|species|denovo)[ _.]?\d+|[0-9a-f]{32})|[ACGT]{40,}"
    ),
    "gene": re.compile(r"ENS[A-Z]*\d{9,}(\.\d+)?|\w+_at|K\d{5}|cg\d{8}|FBgn\d+|AT\dG\d{5}"),
    "sample": re.compile(r"([SED]R[RSX]|GSM|SAM[NED]A?)\d{4,}.*|TCGA[-.].*|(?i:sample)[ _.-]?\d+"),
    # A Latin epithet tells "Poa annua" from "Sepal length".
    "species": re.compile(r"[A-Z][a-z]+[ _.]([a-z]+(a|us|um|is|[ae]ns|i|ae|ides|ex)|spp?)\b.*"),
}
_NUMBERED = re.compile(r"(\D*?)[ _.]?(\d+(?:[.,]\d+)?)[ _]?(\D*|cm-1)")
_POSITION = re.compile(r"^[^\d\n]*(\d+(?:\.\d+)?)", re.M)
_SPECTRAL = re.compile(r"x?(m[/._ ]?z|mass|da|peak|nm|ppm|cm-1|wl|wavelength|wavenumber|bin|band)")
_TEMPORAL = re.compile(r"x?(t|time|step|frame|day|week|month|year|hour|min|sec|ms)")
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


def outer_columns(width: int) -> list[int]:
    """The columns whose titles are read. Those deep inside a wide table are all alike."""
    return [*range(min(width, _OUTER)), *range(max(_OUTER, width - _OUTER), width)]


def is_moment(text: str) -> bool:
    """Whether it is written as a date or a time of day."""
    return bool(_MOMENT.fullmatch(text))


def form_of(title: str) -> Form:
    if is_lineage(title):
        return "lineage"
    if is_moment(title):
        return "time"
    for form, pattern in _FORMS.items():
        if pattern.fullmatch(title):
            return form
    if not (parts := _NUMBERED.fullmatch(title.casefold())):
        return ""
    word = (parts[1] + parts[3]).strip(" _.()[]")
    # "24h" is a time, but "H24" is a sample.
    if _TEMPORAL.fullmatch(word) or (parts[3] in ("h", "s") and parts[1] in ("", "x")):
        return "time"
    return "mass" if _SPECTRAL.fullmatch(word) else "#" + word * (word != "x")


def are_years(numbers: Floats | None) -> bool:
    if numbers is None or np.any(numbers % 1):
        return False
    return bool(numbers.min() >= 1800 and numbers.max() <= 2100)


def positions_of(titles: Sequence[str]) -> Floats | None:
    """The number in each title, such as 2500.05 in mz2500.05; None unless all have one."""
    numbers = _POSITION.findall("\n".join(titles).replace(",", "."))
    return np.array(numbers, float) if len(numbers) == len(titles) else None
