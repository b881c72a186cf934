"""Whether the objects of a table are its rows or its columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from explorer.core.errors import InputError
from explorer.core.wording import listed, quoted
from explorer.data.files.titles import says
from explorer.data.object_readers.found import Request
from explorer.data.object_readers.table import Table
from explorer.data.object_readers.table_kinds import is_taxon, likely_kind
from explorer.data.objects import ObjectKind

_UNNAMED_RANK = re.compile(r"\w__|unassigned|unclassified|uncultured|na|", re.I)


def oriented(table: Table, request: Request) -> tuple[Table, bool, ObjectKind | None]:
    """The table with an object in each row, whether it was swapped, and the kind that shows."""
    lineage = _lineage_columns(table)
    reason = "" if request.transpose is not None else _reason_to_swap(table, request, lineage)
    if not (request.transpose or reason):
        return table, False, None
    corner = table.title(0)
    has_key = table.worded[0] or says(corner, "name", "feature name", "position", "time")
    has_key |= table.titles is not None and not corner
    # A row of classes puts one word into each column of numbers.
    numeric = ~np.isnan(table.numbers).all(axis=1)
    is_text = 2 * table.words[numeric].sum(axis=0) > numeric.sum()
    kept = [at for at in range(int(has_key), table.width) if not is_text[at] and at not in lineage]
    if not kept:
        raise InputError("No column of the table holds numbers, so its objects cannot be columns.")
    notes = [f"Each column was read as an object, since {reason}."] if reason else []
    names = table.text(0) if has_key else ()
    if lineage and names:
        lineages = map(";".join, zip(*map(table.text, lineage), strict=True))
        names = feature_names(names, list(lineages))
        notes.append(f"The features are named by {listed([table.title(at) for at in lineage])}.")
    if left := [table.headings[at] for at in np.flatnonzero(is_text) if at not in (0, *lineage)]:
        notes.append(f"Columns of text were left out: {listed(left)}.")
    swapped = table.swapped(kept, names)
    kind: ObjectKind | None = None
    if says(corner, "position", "time"):
        kind = "spectra" if says(corner, "position") else "series"
    elif lineage or re.search("otu|asv|tax|clade", corner, re.I):
        kind = "counts"
    return replace(swapped, notes=(*table.notes, *notes)), True, kind


def _lineage_columns(table: Table) -> list[int]:
    """One column of taxonomy, or one for each rank beside OTUs; specimens have ranks too."""
    worded = [at for at in np.flatnonzero(table.worded).tolist() if at]
    whole = [at for at in worded if says(table.title(at), "taxonomy")]
    ranks = [at for at in worded if says(table.title(at), "rank")]
    if len(ranks) > 1 and (says(table.title(0), "feature name") or _lists_taxa(table)):
        return whole[:1] or ranks
    return whole[:1]


def _lists_taxa(table: Table) -> bool:
    first = table.text(0)[:200]
    return 2 * sum(map(is_taxon, first)) > len(first)


def _reason_to_swap(table: Table, request: Request, lineage: list[int]) -> str:
    if not table.titles or table.width < 3:
        return ""
    first, corner = table.text(0), table.titles[0]
    if request.known:
        across = len(request.known.intersection(table.titles[1:]))
        columns = [at for at in range(min(4, table.width)) if at == 0 or table.worded[at]]
        down = max(len(request.known.intersection(table.text(at))) for at in columns)
        if max(across, down) > 1 and across != down:
            if across / (table.width - 1) <= down / len(table):
                return ""
            if across > down or 2 * across >= table.width:
                return "the names in the header are the ones that match"
    if len(table) > 3 and table.words[0, 1:].all() and not table.words[2:, 1:].any():
        return "the first row holds words, like classes, above numbers"
    if says(first[0], "class") and first.count(first[0]) == 1:
        return f"the first row, {quoted(first[0])}, holds classes"
    if any(says(title, "class") for title in table.titles if title != "Class" or not lineage):
        return ""
    if says(corner, "feature name") and not any(
        says(title, "likely class") for title in table.titles[1:] if not lineage
    ):
        return f"the first column, {quoted(corner)}, lists features"
    has_ranks = lineage and re.search(r";|\w__", "".join(table.text(lineage[0])[:50]))
    if len(lineage) > 1 or (has_ranks and (not says(corner, "name") or corner.casefold() == "id")):
        return "the rows have a taxonomy"
    if table.worded[1:].any():
        return ""
    if _lists_taxa(table):
        return "the rows are named as taxa"
    lists_species = says(corner, "organism") and len(set(first)) == len(first)
    if lists_species and likely_kind(table.numbers[:, 1:].T, first, False)[0] == "counts":
        return f"the first column, {quoted(corner)}, lists what was counted"
    if says(corner, "position", "time") and len(table) > 4:
        steps = np.diff(table.numbers[:, 0])
        in_order = (
            len(set(first)) == len(first)
            if table.worded[0]
            else abs(np.sign(steps).sum()) == len(steps)
        )
        if in_order:
            return f"the first column, {quoted(corner)}, is an axis that all share"
    return ""


def feature_names(
    ids: Sequence[str], lineages: Sequence[str], known: Collection[str] = ()
) -> tuple[str, ...]:
    """The last rank that has a name, and the id too where that is not enough.

    The `known` features show where it was not enough in an earlier table.
    """
    ranks = [[rank.strip() for rank in lineage.split(";")] for lineage in lineages]
    names = [
        next((re.sub(r"^\w__", "", r) for r in row[::-1] if not _UNNAMED_RANK.fullmatch(r)), "")
        for row in ranks
    ]
    for at, row in enumerate(ranks):
        # Greengenes writes a species without its genus.
        if len(row) > 1 and row[-1] == f"s__{names[at]}" and names[at][:1].islower():
            names[at] = f"{row[-2].removeprefix('g__')} {names[at]}"
    counts = Counter(names)
    if unclear := [name for name in known if counts[name] > 1]:
        raise InputError(
            f"Several features of the table are {quoted(unclear[0])}, and the study does not "
            "record which of them it has. Open the known and the new samples as one table."
        )
    counts.update({name.rpartition(" (")[0] for name in known}.difference(known))
    return tuple(
        id if not name else name if counts[name] == 1 else f"{name} ({id})"
        for id, name in zip(ids, names, strict=True)
    )
