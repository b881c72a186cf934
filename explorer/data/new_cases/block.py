"""Values between new and known objects, as a file has them."""

from collections.abc import Sequence
from dataclasses import dataclass

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.wording import quoted
from explorer.data.matrices.written import Kind
from explorer.data.object_readers.table import Table


@dataclass(frozen=True, eq=False)
class Block:
    """`values` is NaN where the file has none. Either side may hold the known objects, or both."""

    rows: Sequence[str]
    columns: Sequence[str]
    values: Floats
    labels: Sequence[str] | None = None
    """One for each row."""
    kind: Kind | None = None
    """What the format or a title says."""
    absent_is_distant: bool = False
    notes: tuple[str, ...] = ()


def require_numbers(table: Table, columns: Sequence[int]) -> None:
    if (words := table.words[:, columns]).any():
        row, at = divmod(int(words.argmax()), len(columns))
        raise InputError(
            f"{table.place(row).capitalize()} has {quoted(table.text(columns[at])[row])} where a "
            f"number should be, for {quoted(table.headings[columns[at]])}. Correct it."
        )
