"""The types of the format's fields. Each says both how it is written and how it is read."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

from numpy.typing import NDArray

from explorer.study.archive.fitting import finite
from explorer.study.archive.layout import Bulk, bulk_of, require

_WRONG_TYPE = "a field has the wrong type"


class Writer(Protocol):
    def record(self, kind: str, value: Any, key: Hashable) -> int:
        """The number of the value's record, which is written only once for each key."""

    def array(self, bulk: Bulk, apart: bool) -> int:
        """The same for an array. One that is `apart` shares its file with no other."""


class Reader(Protocol):
    version: int

    def referred(self, number: Any, *kinds: str) -> Any:
        """What an earlier record, of one of these kinds, was read as."""


@dataclass(frozen=True)
class Field:
    write: Callable[[Any, Writer], Any]
    read: Callable[[Any, Reader], Any]
    since: int = 1
    """The format that brought it. In an earlier file, its group takes its own default."""
    key: str = ""
    """What the file calls it, where the code has another name."""
    may_lack: bool = False
    """Whether it is left out while it is empty."""


KINDS: dict[str, Field] = {}
"""The fields of each kind of record."""


def typed(stored: Any, kind: type) -> Any:
    require(type(stored) is kind, _WRONG_TYPE)
    return stored


def _plain(kind: type) -> Field:
    return Field(lambda value, _: kind(value), lambda stored, _: typed(stored, kind))


def _read_number(stored: Any, _: Reader) -> float:
    require(type(stored) in (int, float) or stored in ("nan", "inf", "-inf"), _WRONG_TYPE)
    return float(stored)


def checked(field: Field, holds: Callable[[Any], object], complaint: str) -> Field:
    """Add a condition to a field, also in writing, so that no file is saved that would not open."""

    def write(value: Any, writer: Writer) -> Any:
        require(holds(value), complaint)
        return field.write(value, writer)

    def read(stored: Any, reader: Reader) -> Any:
        require(holds(value := field.read(stored, reader)), complaint)
        return value

    return Field(write, read)


TEXT, FLAG, WHOLE = _plain(str), _plain(bool), _plain(int)
COUNT = checked(WHOLE, lambda value: 0 <= value < 2**63, "a count is out of range")
NUMBER = Field(lambda x, _: float(x) if math.isfinite(x) else str(float(x)), _read_number)
FINITE = checked(NUMBER, math.isfinite, "a number is not finite")
POSITIVE = checked(FINITE, lambda value: value > 0, "a scale is not above zero")


def since(version: int, field: Field) -> Field:
    return replace(field, since=version)


def if_any(field: Field) -> Field:
    return replace(field, may_lack=True)


def stored_as(key: str, field: Field) -> Field:
    return replace(field, key=key)


def choice(*allowed: str) -> Field:
    return checked(TEXT, allowed.__contains__, "a field has an unknown value")


def optional(field: Field) -> Field:
    return Field(
        lambda value, writer: None if value is None else field.write(value, writer),
        lambda stored, reader: None if stored is None else field.read(stored, reader),
    )


def several(field: Field, build: Callable[[Any], Any] = tuple) -> Field:
    return Field(
        lambda values, writer: [field.write(value, writer) for value in values],
        lambda stored, reader: build([field.read(item, reader) for item in typed(stored, list)]),
    )


def row(*fields: Field) -> Field:
    """A list of fixed length, with a type for each place."""
    return Field(
        lambda values, writer: [f.write(v, writer) for f, v in zip(fields, values, strict=True)],
        lambda stored, reader: tuple(
            f.read(item, reader) for f, item in zip(fields, typed(stored, list), strict=True)
        ),
    )


def pairs(key: Field, value: Field, build: Callable[[Any], Any] = dict) -> Field:
    """A mapping, as a list of pairs: JSON's own objects have no order, and only texts as keys."""
    listed = several(row(key, value), build)
    return Field(lambda mapping, writer: listed.write(mapping.items(), writer), listed.read)


def group(
    build: Callable[..., Any],
    parts: Callable[[Any], Mapping[str, Any]] = lambda value: {},
    /,
    **fields: Field,
) -> Field:
    """Named fields: `build`'s arguments, and the value's attributes unless `parts` gives them."""

    def write(value: Any, writer: Writer) -> dict[str, Any]:
        given = parts(value)
        values = {name: given[name] if name in given else getattr(value, name) for name in fields}
        return {
            field.key or name: field.write(values[name], writer)
            for name, field in fields.items()
            if not field.may_lack or values[name]
        }

    def read(stored: Any, reader: Reader) -> Any:
        due = {name: field for name, field in fields.items() if field.since <= reader.version}
        present = typed(stored, dict).keys()
        keys = {field.key or name: name for name, field in due.items()}
        keys = {key: name for key, name in keys.items() if key in present or not due[name].may_lack}
        require(present == keys.keys(), "a field is missing or unknown")
        return build(**{name: due[name].read(stored[key], reader) for key, name in keys.items()})

    return Field(write, read)


def reference(kind: str, key: Callable[[Any], Hashable] = id) -> Field:
    return Field(
        lambda value, writer: writer.record(kind, value, key(value)),
        lambda stored, reader: reader.referred(stored, kind),
    )


def record(kind: str, fields: Field, key: Callable[[Any], Hashable] = id) -> Field:
    """A group that is stored once, on a line of its own, and is referred to by its number."""
    KINDS[kind] = fields
    return reference(kind, key)


def one_of(records: Mapping[type, str]) -> Field:
    """A reference to a record of the kind that goes with the value's type."""
    return Field(
        lambda value, writer: writer.record(records[type(value)], value, id(value)),
        lambda stored, reader: reader.referred(stored, *records.values()),
    )


def shared(kind: str, field: Field) -> Field:
    """A record with the one field `values`."""
    return record(kind, group(lambda values: values, lambda v: {"values": v}, values=field))


def array(kinds: str, axes: int | None = 1, apart: bool = False) -> Field:
    """Describe an array field. `kinds` are NumPy's letters for the types allowed."""

    def write(value: Any, writer: Writer) -> int:
        return writer.array(value if isinstance(value, Bulk) else bulk_of(value), apart)

    def read(stored: Any, reader: Reader) -> NDArray[Any]:
        value = reader.referred(stored, "array", "outside array")
        fits = value.ndim == axes if axes else value.ndim > 0
        require(fits and value.dtype.kind in kinds, "an array has the wrong type or shape")
        return value

    return Field(write, read)


def finite_array(axes: int = 1) -> Field:
    return checked(array("fiu", axes), finite, "an array holds a number that is not finite")


INDICES, MASK = array("iu"), array("b")
TEXTS = shared("texts", several(TEXT))
