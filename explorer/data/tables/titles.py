"""What the title of a column says about its role."""

import re
from functools import lru_cache

_THING = "sample|object|specimen|isolate|strain|record|row|case|item|seq|sequence|series|spectrum"
_WEAK = {"place", "rank", "organism", "variable", "count", "value", "typing", "quantity"}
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
