"""A long table with a row for each object and variable, such as site, species and count."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.memory import require_room
from explorer.core.wording import listed, quoted
from explorer.data.categories import categories
from explorer.data.files.titles import says
from explorer.data.notes import Fact, Note
from explorer.data.object_readers.found import Request
from explorer.data.object_readers.series import Long, constant_columns
from explorer.data.object_readers.table import BYTES_PER_CELL, Table
from explorer.data.objects import ObjectKind


def unstacked(
    table: Table, request: Request, could_be_series: bool
) -> tuple[Table, ObjectKind | None] | None:
    """The table with a column for each variable, and the kind that shows; None if it is not long.

    A user who takes the column of variables as the class means the rows as objects.
    """
    titled = list(enumerate(table.titles or ()))
    variables = [at for at, title in titled if says(title, "variable", "organism")]
    amounts = [at for at, title in titled if says(title, "count", "value") and not table.worded[at]]
    if not variables or len(amounts) != 1:
        return None
    variable, amount = variables[0], amounts[0]
    if table.headings[variable] == request.label_column or np.any(
        table.words[:, amount] | np.isinf(table.numbers[:, amount])
    ):
        return None
    features = categories(table.text(variable))
    if len(features.names) < 2 or features.codes.min() < 0:
        return None
    others = [at for at, _ in titled if at != amount and at not in variables]
    keys = [[at] for at in others if says(table.title(at), "name", "code", "replicate", "place")]
    if not could_be_series:
        # One site in several years is several objects.
        keys.append([at for at in others if at < variable])
    for key in keys:
        names = [" ".join(cells) for cells in zip(*map(table.text, key), strict=True)]
        _, owners, sizes = np.unique(names, return_inverse=True, return_counts=True)
        if 1 < len(sizes) <= len(table) / 2 and _once_each(owners, features.codes):
            break
    else:
        return None

    rows: list[Indices] = [*np.split(np.argsort(owners, kind="stable"), np.cumsum(sizes)[:-1])]
    rows.sort(key=lambda own: own[0])
    constant = [at for at in constant_columns(table, Long(key[0], amount, rows)) if [at] != key]
    varying = [at for at in others if at not in (*constant, *key) and table.title(at)]
    is_count = says(table.title(amount), "count") or says(table.title(variable), "organism")
    if any(not table.worded[at] for at in varying):
        return None  # Further measurements show that each row is an object.
    require_room(BYTES_PER_CELL * len(rows) * len(features.names))
    values = np.full((len(rows), len(features.names)), 0.0 if is_count else np.nan)
    for target, own in zip(values, rows, strict=True):
        target[features.codes[own]] = table.numbers[own, amount]
    firsts = [own[0] for own in rows]
    front = table.part(firsts, [key[0], *constant]).with_key(0)
    front.typed[:, 0] = [names[row] for row in firsts]
    note = (
        f"Rows with the same {listed([table.headings[at] for at in key])} were joined into one "
        f"object, with a column for each {quoted(table.headings[variable])}"
        f"{' and 0 where it has no row' if is_count else ''}."
    )
    notes = [Note(note, Fact("absent is zero")) if is_count else note]
    if varying:
        titles = listed([table.headings[at] for at in varying])
        notes.append(f"Left out, as they change within an object: {titles}.")
    wide = replace(
        front,
        titles=(*front.headings, *features.names),
        numbers=np.hstack([front.numbers, values]),
        words=np.hstack([front.words, np.zeros(values.shape, bool)]),
        typed=np.hstack([front.typed, np.empty(values.shape, object)]),
        notes=(*table.notes, *notes),
        described=front.width if is_count or len(key) > 1 else 0,
    )
    return wide, "counts" if is_count else "features"


def _once_each(owners: Indices, features: Indices) -> bool:
    return len(np.unique(owners * (int(features.max()) + 1) + features)) == len(owners)
