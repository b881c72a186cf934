"""What a table holds, and whether its objects are its rows or its columns."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats, spaced
from explorer.core.errors import InputError
from explorer.core.wording import listed, quoted, typed_number
from explorer.data.found import Request
from explorer.data.objects import ObjectKind
from explorer.data.tables.cells import says
from explorer.data.tables.table import Table

_NUMBERED = re.compile(r"(\D*?)[ _.]?(\d+(?:[.,]\d+)?)[ _]?(\D*|cm-1)")
_SPECTRAL = re.compile(r"x?(m[/._ ]?z|mass|da|peak|nm|ppm|cm-1|wl|wavelength|wavenumber|bin|band)")
_TEMPORAL = re.compile(r"x?(t|time|step|frame|day|week|month|year|hour|min|sec|ms)")
_CLOCKED = re.compile(r"x?[\d.,]+ ?[hs]", re.I)  # "S1" and "H1" are samples.
_TAXON = re.compile(r"(z?otu|asv|taxon|sp|species)[ _.]?\d+|.*\b[dkpcofgs]__.*|[0-9a-f]{32}", re.I)
_DATE = re.compile(r"\d{4}-\d\d(-\d\d.*)?|\d\d?[./]\d\d?[./]\d{2,4}|\d\d?:\d\d(:\d\d)?")
_SAMPLE_ROWS = 200
_FEWEST_STEPS = 10
_UNNAMED_RANK = re.compile(r"\w__|unassigned|unclassified|uncultured|na|", re.I)


@dataclass(frozen=True)
class Axis:
    """Titles that differ only by a number, such as mz2500.05, and the word that they share."""

    word: str
    positions: Floats


def axis_of(titles: Sequence[str]) -> Axis | None:
    parts = [_NUMBERED.fullmatch(title.casefold()) for title in titles]
    found = [part for part in parts if part]
    words = {(part[1] + part[3]).strip(" _.()[]") for part in found}
    if len(found) < len(parts) or len(words) != 1:
        return None
    return Axis(words.pop(), np.array([typed_number(part[2]) for part in found]))


def is_taxon(name: str) -> bool:
    return bool(_TAXON.fullmatch(name))


def likely_kind(values: Floats, titles: Sequence[str], class_first: bool) -> tuple[ObjectKind, str]:
    """The kind of a table of numbers, and the reason. `titles` is empty without a header."""
    sample, width = spaced(values, _SAMPLE_ROWS), values.shape[1]
    if width < 4:
        return "features", ""
    axis = axis_of(titles)
    if axis and _SPECTRAL.fullmatch(axis.word):
        return "spectra", "its columns are titled as masses, wavelengths or peaks"
    timed = titles and all(_DATE.fullmatch(title) or _CLOCKED.fullmatch(title) for title in titles)
    if timed or (axis and _TEMPORAL.fullmatch(axis.word)):
        return "series", "its columns are titled as times"
    given = sample[~np.isnan(sample)]
    positive = bool(given.size and np.nanmin(values) >= 0)
    if positive and 2 * sum(map(is_taxon, titles)) > width:
        return "counts", "its columns are titled as taxa"
    if axis and axis.word in ("", "x") and width >= _FEWEST_STEPS:
        steps, low, high = np.diff(axis.positions), axis.positions.min(), axis.positions.max()
        if np.all(steps == 1) and low >= 1800 and high <= 2100:
            return "series", "its columns are titled as years"
        if low >= 50 and (np.all(steps > 0) or np.all(steps < 0)):
            return "spectra", "its columns are titled as masses or wavelengths"
    in_order = axis is not None or not titles
    is_picture = bool(titles) and all(title.lower().startswith(("pix", "px")) for title in titles)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        if positive and not is_picture and (reason := _shows_counts(sample, given, in_order)):
            return "counts", reason
        if in_order and not is_picture and (reason := _shows_series(sample, class_first)):
            return "series", reason
    return "features", ""


def _shows_counts(sample: Floats, given: Floats, in_order: bool) -> str:
    totals, zeros = np.nansum(sample, axis=1), np.mean(given == 0)
    if any(np.allclose(totals, whole, rtol=0.005) for whole in (1, 100)):
        return "each object's values add up to a whole"
    gaps = np.isnan(sample)
    if gaps.mean() > 0.3 and gaps.any(axis=0).mean() > 0.8 and not zeros and not np.any(given % 1):
        ragged = np.all(gaps[:, 1:] >= gaps[:, :-1])
        return "" if ragged else "its values are whole numbers, with many blanks and no zero"
    if zeros < 0.2 or (in_order and _smoothness(sample) > 0.8):
        return ""
    # Yes-or-no answers beside an age are whole and often zero too, but in columns of their own.
    highest, with_zeros = np.nanmax(sample, axis=0), np.any(sample == 0, axis=0)
    if np.all(given % 1 == 0) and np.mean(with_zeros & (highest > 1)) > 0.5:
        return "its values are whole numbers, many of them zero"
    if sample.shape[1] >= 20 and zeros > 0.5 and np.mean(highest != 1) > 0.5:
        return "most of its values are zero, and none is negative"
    return ""


def _shows_series(sample: Floats, class_first: bool) -> str:
    gaps = np.isnan(sample)
    if sample.shape[1] >= 6 and gaps[:, -1].mean() > 0.2 and np.all(gaps[:, 1:] >= gaps[:, :-1]):
        return "its rows differ in length"
    spreads = np.nanstd(sample, axis=0)
    if (
        sample.shape[1] < _FEWEST_STEPS
        or np.median(np.abs(np.diff(np.log(spreads + 1e-300)))) > 0.5
    ):
        return ""
    if _smoothness(sample) > 0.5 and _smoothness(sample - np.nanmean(sample, axis=0)) > 0.3:
        return "its values change smoothly along each row"
    return "it has the layout of the UCR archive" if class_first and sample.shape[1] > 20 else ""


def _smoothness(rows: Floats) -> float:
    """The usual correlation between neighbouring values of a row."""
    squared_steps = np.nanmean(np.diff(rows, axis=1) ** 2, axis=1)
    return float(np.nanmedian(1 - squared_steps / (2 * np.nanvar(rows, axis=1))))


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
