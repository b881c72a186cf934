"""Values between new and known objects, as a file has them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from explorer.core.arrays import Floats
from explorer.data.matrices.written import Kind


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
    metadata: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What else the file says about each row."""
