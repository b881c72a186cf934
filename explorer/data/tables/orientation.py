"""Whether a table's objects are its rows or its columns, and the layouts of taxon tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from explorer.core.arrays import Floats, spaced
from explorer.core.errors import InputError
from explorer.core.wording import counted, listed, quoted
from explorer.data.axes import axis_in
from explorer.data.choices import ChoiceNeeded
from explorer.data.found import Request, assigned
from explorer.data.objects import ObjectKind
from explorer.data.tables.table import Table
from explorer.data.tables.titles import form_of, outer_columns, says
from explorer.data.taxonomy import feature_names, is_lineage, lineage_from

_TAXA = ("lineage", "taxon")
_MANY_FEATURES = 100
_COUNTED = re.compile("otu|asv|tax|clade|species", re.I)
_BRACKEN_ENDING = re.compile(r"([._ ]bracken\w*)?(\.(txt|tsv|out))?[_ ]num$", re.I)


@dataclass(frozen=True, eq=False)
class Oriented:
    """A table with an object in each row, and what its layout says about them."""

    table: Table
    transposed: bool | None = False
    kind: ObjectKind | None = None
    lineages: Mapping[str, str] = field(default_factory=dict)
    """By the titles of the features, if the file had them in columns of their own."""
    cutoffs: tuple[str, ...] = ()
    cutoff: str = ""
    question: ChoiceNeeded | None = None
    axis: str = ""
    """What the titles of spectra measure, if the title of their own column said it."""


def is_taxon(name: str) -> bool:
    return form_of(name) in _TAXA


def taxon_table(table: Table, request: Request) -> Oriented | None:
    """The tables of mothur and Bracken, and any that lists taxa beside their amounts."""
    titles = [re.sub("[ _]", "", title.casefold()) for title in (table.titles or ())[:3]]
    if titles[:3] == ["label", "group", "numotus"]:
        return _of_mothur(table, request.rank)
    if request.transpose is False or request.content in ("sequences", "texts") or not titles:
        return None
    if titles[1:3] == ["taxonomyid", "taxonomylvl"]:
        return _of_bracken(table, request)
    if _row_form(table) not in _TAXA:
        return None
    # Sequences with a class and a few measurements are objects themselves.
    amounts = spaced(table.numbers, 200)[:, ~table.worded]
    are_counts = amounts.shape[1] > 1 and np.any(amounts == 0) and not np.any(amounts % 1 > 0)
    if are_counts and (turned := oriented(table, request)).transposed:
        return turned
    return None


def _of_mothur(table: Table, cutoff: str | None) -> Oriented:
    """A `.shared` file repeats its samples for each cut-off, with as many OTUs as that gives."""
    labels = np.array(table.text(0))
    cutoffs = tuple(label for label in dict.fromkeys(labels.tolist()) if label != "label")
    if cutoff is not None and str(cutoff) not in cutoffs:
        raise InputError(f"rank cannot be {quoted(str(cutoff))}. The file has {listed(cutoffs)}.")
    question, chosen = None, cutoffs[0] if cutoff is None else str(cutoff)
    if cutoff is None and len(cutoffs) > 1:
        sizes = dict(zip(labels.tolist(), np.nan_to_num(table.numbers[:, 2]), strict=True))
        choices = {label: counted(int(sizes[label]), "OTU") for label in cutoffs}
        question = ChoiceNeeded("rank", "The file has OTUs at several cut-offs. Which?", choices)
    rows = np.flatnonzero(labels == chosen)
    filled = 3 + np.flatnonzero(~np.isnan(table.numbers[rows, 3:]).all(axis=0))
    if np.isnan(table.numbers[rows[-1], filled[-1:]]).any():
        raise InputError(f"{table.place(rows[-1]).capitalize()} is cut off. Copy the file again.")
    notes = (*table.notes, f"The OTUs are those of the cut-off {quoted(chosen)}.")
    part = replace(table.part(rows.tolist(), [1, *filled.tolist()]).with_key(0), notes=notes)
    return Oriented(part, None, "counts", cutoffs=cutoffs, cutoff=chosen, question=question)


def _of_bracken(table: Table, request: Request) -> Oriented:
    """Combined, each sample has a column of reads and one of their fractions."""
    reads = [at for at in range(3, table.width) if _BRACKEN_ENDING.search(table.title(at))]
    reads = reads or [at for at in range(3, table.width) if table.title(at) == "new_est_reads"]
    reads = reads or list(range(3, table.width))
    names = [_BRACKEN_ENDING.sub("", table.title(at)) for at in reads]
    part = replace(table.part(range(len(table)), [0, *reads]), titles=("taxon", *names))
    return _swapped(part, request, "it is a table of Bracken")


def oriented(table: Table, request: Request) -> Oriented:
    """Swap the table if the user says so or it shows a sign of it, and ask if signs conflict."""
    if request.transpose is not None or not table.titles or table.width < 3:
        return _swapped(table, request, "") if request.transpose else Oriented(table)
    if (by_name := _names_are_across(table, request)) is not None:
        reason = "the names in the header are the ones that match"
        return _swapped(table, request, reason) if by_name else Oriented(table)
    reason, is_sure = _sign_of_columns(table, request)
    result = _swapped(table, request, reason) if reason and is_sure else Oriented(table)
    if is_sure:
        return result
    choices = {
        "False": f"Each row is an object, such as {listed(table.text(0)[:2])}",
        "True": f"Each column is an object, such as {listed(table.headings[1:3])}",
    }
    question = f"The objects may be the columns, since {reason}. Are they?"
    return replace(result, question=ChoiceNeeded("transpose", question, choices))


def _names_are_across(table: Table, request: Request) -> bool | None:
    """Whether the names of the label table are in the header; None if they do not tell."""
    if not request.known:
        return None
    across = len(request.known.intersection(table.headings[1:]))
    columns = [at for at in range(min(4, table.width)) if at == 0 or table.worded[at]]
    down = max(len(request.known.intersection(table.text(at))) for at in columns)
    if max(across, down) < 2 or across == down:
        return None
    if across / (table.width - 1) <= down / len(table):
        return False
    return True if across > down or 2 * across >= table.width else None


def _commonest_form(names: Sequence[str]) -> str:
    forms = [form_of(name) for name in spaced(names, 200)]
    return next((form for form in set(forms) if 2 * forms.count(form) > len(forms)), "")


def _row_form(table: Table) -> str:
    return _commonest_form(table.text(0)) if table.worded[0] else ""


def _sign_of_columns(table: Table, request: Request) -> tuple[str, bool]:
    """What suggests that the objects are the columns, if anything, and whether it is sure."""
    first, corner, lineage = table.text(0), table.title(0), _lineage_columns(table)
    if len(table) > 3 and table.words[0, 1:].all() and not table.words[2:, 1:].any():
        return "the first row holds words, like classes, above numbers", True
    if says(first[0], "class") and first.count(first[0]) == 1:
        return f"the first row, {quoted(first[0])}, holds classes", True
    titles = [table.title(at) for at in outer_columns(table.width) if at not in lineage]
    rows, columns = _row_form(table), _commonest_form(table.headings[1:])
    classes = ("class",) if lineage else ("class", "outcome")
    asked = {request.label_column, request.group_column} - {None, ""}
    has_class = any(says(t, *classes) or t in asked for t in titles[1:] if t != "Class")
    if has_class or (not lineage and "Class" in titles) or table.worded[1:].all():
        return "", True
    if columns in (*_TAXA, "species", "mass", "gene") and rows not in _TAXA:
        return "", True
    if says(corner, "feature name"):
        return f"the first column, {quoted(corner)}, lists features", True
    has_ranks = lineage and any(map(is_lineage, table.text(lineage[0])[:50]))
    if len(lineage) > 1 or (has_ranks and not says(corner, "sample")):
        return "the rows have a taxonomy", True
    if rows in (*_TAXA, "gene") and (table.worded[1:].sum() < 2 or columns):
        return f"the rows are named as {'genes' if rows == 'gene' else 'taxa'}", True
    if columns == "sample" and rows != "sample":
        return "the columns are titled as samples", True
    if table.worded[1:].any() or says(corner, "sample", "place"):
        return "", True
    values = spaced(table.numbers, 200)[:, 1:200]
    spreads = np.nan_to_num(values).std(axis=0)
    one_unit = bool(np.quantile(spreads, 0.9) < 10 * np.quantile(spreads, 0.1))
    are_counts = not np.any(values < 0) and np.mean(np.nan_to_num(values) == 0) > 0.2
    is_distinct = len(set(first)) == len(first)
    if (rows == "species" or says(corner, "organism")) and is_distinct and are_counts:
        is_sure = np.nanmax(values) > 1 or columns.startswith("#")
        return "the first column lists what was counted", bool(is_sure)
    if says(corner, "position", "time") and len(table) > 4 and is_distinct:
        steps = np.sign(np.diff(table.numbers[:, 0]))
        if table.worded[0] or abs(steps.sum()) == len(steps):
            is_sure = says(corner, "position") or (one_unit and not are_counts)
            return f"the first column, {quoted(corner)}, is an axis that all share", is_sure
    # Metabolites and genes differ in level by orders of magnitude, which specimens seldom do.
    low, high = np.nanquantile(np.nanmean(values, axis=1), [0.1, 0.9])
    is_long = len(table) >= _MANY_FEATURES or 0 < 30 * low < high
    is_tall = is_long and len(table) >= 3 * table.width and rows != "sample"
    if table.worded[0] and one_unit and is_tall and (are_counts or _agree(values)):
        return "there are far more rows than columns, all in one unit", False
    if table.worded[0] and columns == "#s" and not rows.startswith("#s") and are_counts:
        return "the columns are titled like samples", False
    return "", True


def _agree(values: Floats) -> bool:
    """Samples agree on which of their features are high, far more than features do on samples."""
    ranks = np.argsort(np.argsort(values, axis=0), axis=0)
    return bool(np.median(np.atleast_2d(np.corrcoef(ranks.T))[0, 1:]) > 0.7)


def _lineage_columns(table: Table) -> list[int]:
    """One column of taxonomy, or one for each rank beside OTUs; specimens have ranks too."""
    worded = [at for at in np.flatnonzero(table.worded)[:200].tolist() if at]
    whole = [at for at in worded if says(table.title(at), "taxonomy")]
    whole = whole or [at for at in worded if all(map(is_lineage, table.text(at)[:5]))]
    ranks = [at for at in worded if says(table.title(at), "rank")]
    if len(ranks) > 1 and (says(table.title(0), "feature name") or _row_form(table) in _TAXA):
        return whole[:1] or ranks
    return whole[:1]


def _lists_features(table: Table, at: int) -> bool:
    """A column such as "OTU ID", wherever it stands."""
    return says(table.title(at), "feature name") and says(table.title(at), "code")


def _swapped(table: Table, request: Request, reason: str) -> Oriented:
    """The columns of numbers become objects. Those that describe the features are left out."""
    corner, lineage = table.title(0), _lineage_columns(table)
    has_key = table.worded[0] or says(corner, "name", "feature name", "position", "time")
    has_key |= table.titles is not None and (not corner or says(corner, "code"))
    # A row of classes puts one word into each column of numbers.
    numeric = ~np.isnan(table.numbers).all(axis=1)
    left = 2 * table.words[numeric].sum(axis=0) > numeric.sum()
    for at in outer_columns(table.width):
        describes = says(table.title(at), "annotation", "total") or _lists_features(table, at)
        left[at] |= at in lineage or (describes and table.title(at) not in request.known)
    for at, role in assigned(table.headings, request.columns).items():
        left[at] = role != "compare"
    left[0] |= has_key
    if left.all():
        raise InputError("No column of the table holds numbers, so its objects cannot be columns.")
    notes = [f"Each column was read as an object, since {reason}."] if reason else []
    names, lineages = table.text(0 if has_key else lineage[0]) if has_key or lineage else (), {}
    if lineage and names:
        ranks = [table.title(at) for at in lineage]
        parts = list(zip(*map(table.text, lineage), strict=True))
        names = feature_names(names, list(map(";".join, parts)), request.features)
        texts = (lineage_from(ranks, part) if len(part) > 1 else part[0] for part in parts)
        lineages = dict(zip(names, texts, strict=True))
        notes.append(f"The features are named by {listed(ranks)}.")
    if others := [table.headings[at] for at in np.flatnonzero(left) if at not in (0, *lineage)]:
        notes.append(f"These columns were left out, as they are no objects: {listed(others)}.")
    kind: ObjectKind | None = None
    if says(corner, "position", "time"):
        kind = "spectra" if says(corner, "position") else "series"
    elif lineage or _row_form(table) in (*_TAXA, "species") or _COUNTED.search(corner):
        kind = "counts"
    swapped = table.swapped(np.flatnonzero(~left).tolist(), names)
    swapped = replace(swapped, notes=(*table.notes, *notes))
    return Oriented(swapped, True, kind, lineages, axis=axis_in(corner))
