"""The lineages of taxa: their ranks, their short names, and tables of counts at one rank."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from explorer.core.arrays import spaced
from explorer.core.errors import InputError
from explorer.core.wording import listed, percent, quoted
from explorer.data.notes import Fact, Note
from explorer.data.objects import Objects, cells

RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species", "strain")
_LETTERS = "kpcofgst"
_SPECIES = RANKS.index("species")
# Greengenes, GTDB and MetaPhlAn write g__, SINTAX g:, and older SILVA releases D_5__.
_PREFIXED = re.compile(r"(?:s?(?P<letter>[dkpcofgst])(?:__|:)|D_(?P<level>\d+)__)(?P<name>.*)")
_BETWEEN_RANKS = re.compile(r"[;|]|,(?=[a-z]:)")
_CONFIDENCE = re.compile(r"\([\d.]+\)$")
_UNNAMED = re.compile(r"\w?__|unassigned|unclassified|uncultured|na|", re.I)
_BINOMIAL = re.compile(r"[A-Z][a-z]+[ _](?!bacterium)[a-z]{3,}(?=[ _])")
_LINEAGE = re.compile(r"(.*[;|] ?)?(s?[dkpcofgst]|D_\d)__.*|[^;]+;[^;]*;.*|\w+(;__)+")


def is_lineage(text: str) -> bool:
    return bool(_LINEAGE.fullmatch(text))


def _parts(lineage: str) -> list[tuple[int, str]]:
    """Each part's place in `RANKS`, by its prefix or else its position, and its name."""
    texts = [text.strip() for text in _BETWEEN_RANKS.split(lineage.rstrip("; "))]
    parts = []
    for level, name in enumerate(texts[texts[0].casefold() == "root" :]):
        if found := _PREFIXED.fullmatch(name):
            name, letter = found["name"], found["letter"]
            level = _LETTERS.index(letter.replace("d", "k")) if letter else int(found["level"])
        name = _CONFIDENCE.sub("", name)
        parts.append((level, "" if _UNNAMED.fullmatch(name) else name))
    return parts


def lineage_from(ranks: Sequence[str], names: Sequence[str]) -> str:
    """Join the names that a table gives in a column for each of these ranks."""
    return ";".join(
        name if _PREFIXED.fullmatch(name) else f"{rank[0].lower()}__{name}"
        for rank, name in zip(ranks, names, strict=True)
    )


def ranks_in(lineages: Sequence[str]) -> tuple[str, ...]:
    """The ranks that have names. Long lineages without prefixes do not tell which is which."""
    sample = spaced(lineages, 2000)
    levels = {level for lineage in sample for level, name in _parts(lineage) if name}
    if max(levels, default=0) >= len(RANKS) and not any("__" in lineage for lineage in sample):
        return ()
    return tuple(rank for level, rank in enumerate(RANKS) if level in levels)


def rank_columns(lineages: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """A column for each rank that has names, with a cell for each lineage."""
    names = [dict(_parts(lineage)) for lineage in lineages]
    levels = {rank: RANKS.index(rank) for rank in ranks_in(lineages)}
    return {rank: tuple(each.get(at, "") for each in names) for rank, at in levels.items()}


def at_rank(objects: Objects, rank: str | None) -> tuple[Objects, list[str]]:
    """Counts with a column for each taxon of a rank, and a note on what was done.

    Without a rank the taxa stay as they are, unless the table lists every rank at once.
    """
    nested = _lists_every_rank(objects)
    if not (rank or nested):
        return objects, []
    ranks = ranks_in(objects.lineages)
    if not ranks:
        raise InputError(
            "The features have no lineages that name their ranks. Leave out rank, or give the "
            "table a column of taxonomy such as k__Bacteria;p__Firmicutes."
        )
    rank = rank or [name for name in ranks if name in RANKS[: _SPECIES + 1]][-1]
    if (rank := str(rank).strip().lower().replace("domain", "kingdom")) not in ranks:
        raise InputError(f"rank cannot be {quoted(rank)}. The lineages have {listed(ranks)}.")
    level, table = RANKS.index(rank), cells(objects)
    parts = list(map(_parts, objects.lineages))
    taken = list(range(len(parts)))
    if nested:
        taken = [at for at in taken if parts[at] and parts[at][-1][0] == level]
        # Kraken lists both a domain and the kingdoms in it.
        parents = {_parent(objects.lineages[at]) for at in taken}
        taken = [at for at in taken if objects.lineages[at] not in parents]
    members = defaultdict(list)
    for at in taken:
        names = dict(parts[at])
        members[tuple(names.get(step, "") for step in range(level + 1))].append(at)
    lineages = tuple(lineage_from(_LETTERS[: level + 1], names) for names in members)
    titles = [_title(names) for names in members]
    uses = Counter(titles)
    features = tuple(t if uses[t] == 1 else full for t, full in zip(titles, lineages, strict=True))
    sums = np.column_stack([table[:, columns].sum(axis=1) for columns in members.values()])
    note = f"The {len(parts):,} features were added up to {len(members):,} taxa by {rank}."
    if nested:
        known = set(objects.lineages)
        roots = [at for at, full in enumerate(objects.lineages) if _parent(full) not in known]
        share = percent(min(1, np.nansum(sums) / (np.nansum(table[:, roots]) or 1)))
        note = (
            f"The table lists every rank, so only the {len(members):,} taxa of the rank {rank} "
            f"are compared. They hold {share} of the total."
        )
    return replace(objects, items=sums, features=features, lineages=lineages, rank=rank), [
        Note(note, Fact("taxa", name=rank))
    ]


def _parent(lineage: str) -> str:
    return lineage[: max(lineage.rfind("|"), lineage.rfind(";"), 0)]


def _lists_every_rank(objects: Objects) -> bool:
    """Whether taxa stand beside their parents, whose amounts include theirs, as in MetaPhlAn."""
    place = {lineage: at for at, lineage in enumerate(objects.lineages) if lineage}
    pairs = [(at, place[up]) for name, at in place.items() if (up := _parent(name)) in place]
    if 2 * len(pairs) <= len(objects.lineages):
        return False
    children, parents = np.array(pairs).T
    totals = np.nansum(cells(objects), axis=0)
    below = np.bincount(parents, totals[children])[parents]
    return bool(np.mean(below <= 1.01 * totals[parents]) > 0.9)


def _title(names: Sequence[str]) -> str:
    if not names[-1]:
        return f"unclassified {next(filter(None, names[::-1]), '')}".strip()
    # Greengenes writes a species without its genus.
    is_epithet = len(names) == _SPECIES + 1 and names[-1][0].islower()
    return " ".join(names[-2:]).strip() if is_epithet else names[-1]


def feature_names(
    ids: Sequence[str], lineages: Sequence[str], known: Collection[str] = ()
) -> tuple[str, ...]:
    """The last rank that has a name, and the id too where that is not enough.

    The `known` features show where it was not enough in an earlier table.
    """
    ranks = [[rank.strip() for rank in lineage.split(";")] for lineage in lineages]
    names = [
        next((re.sub(r"^\w__", "", r) for r in row[::-1] if not _UNNAMED.fullmatch(r)), "")
        for row in ranks
    ]
    for at, row in enumerate(ranks):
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


def short_names(titles: Sequence[str]) -> tuple[str, ...]:
    """Name each lineage among the titles by its last rank, without a strain unless that is needed.

    Names that still repeat get the number of their column.
    """
    ranks = [{at: name for at, name in _parts(t) if name} if is_lineage(t) else {} for t in titles]
    depth = min(max((max(each) for each in ranks if each), default=0), _SPECIES)
    names = [
        _title([each.get(at, "") for at in range(max(depth, *each) + 1)]) if each else title
        for each, title in zip(ranks, titles, strict=True)
    ]
    species = [
        found[0] if each and (found := _BINOMIAL.match(name)) else name
        for each, name in zip(ranks, names, strict=True)
    ]
    uses = Counter(species)
    names = [
        short if uses[short] == 1 else name.partition(" = ")[0]
        for short, name in zip(species, names, strict=True)
    ]
    uses = Counter(names)
    return tuple(
        f"{name} (no. {at + 1})" if uses[name] > 1 and ranks[at] else name
        for at, name in enumerate(names)
    )
