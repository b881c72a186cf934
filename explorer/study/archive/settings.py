"""The settings of a learner or a measure, whose values may be of any type."""

from collections.abc import Mapping
from numbers import Integral, Real
from os import PathLike
from types import MappingProxyType
from typing import Any

import numpy as np

from explorer.study.archive.fields import (
    COUNT,
    FINITE,
    FLAG,
    NUMBER,
    TEXT,
    Field,
    Reader,
    Writer,
    array,
    checked,
    group,
    pairs,
    several,
    shared,
)

_TWISTER_WORDS = 624


def _write(value: Any, writer: Writer) -> Any:
    if isinstance(value, np.generic | np.ndarray) and not value.ndim:
        value = value.item()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        number = NUMBER.write(value, writer)
        return {"number": number} if isinstance(number, str) else number
    if (tag := _tag_of(value)) is not None:
        return {tag: _TAGGED[tag].write(value, writer)}
    # Code cannot be stored. A trained model needs none of its settings in order to predict.
    return str(value) if isinstance(value, PathLike) else repr(value)


def _tag_of(value: Any) -> str | None:
    if isinstance(value, np.random.RandomState):
        twister = value.get_state(legacy=False)["bit_generator"] == "MT19937"
        return "random_state" if twister else None
    if isinstance(value, np.ndarray):
        return "array" if value.dtype.kind in "biuf" else "list"
    tags = ((Mapping, "mapping"), (tuple, "tuple"), (list, "list"))
    return next((tag for kind, tag in tags if isinstance(value, kind)), None)


def _read(stored: Any, reader: Reader) -> Any:
    if not isinstance(stored, dict | list):
        return stored
    [(tag, content)] = dict(stored).items()
    return _TAGGED[tag].read(content, reader)


def _twister_parts(generator: Any) -> dict[str, Any]:
    names = ("key", "position", "has_gauss", "gauss")
    return dict(zip(names, generator.get_state()[1:], strict=True))


def _twister(key: Any, position: int, has_gauss: bool, gauss: float) -> np.random.RandomState:
    generator = np.random.RandomState(0)
    generator.set_state(("MT19937", key, position, int(has_gauss), gauss))
    return generator


_VALUE = Field(_write, _read)
_TAGGED = {
    "number": NUMBER,
    "list": several(_VALUE, list),
    "tuple": several(_VALUE),
    "mapping": pairs(_VALUE, _VALUE),
    "array": array("biuf", None),
    "random_state": group(
        _twister,
        _twister_parts,
        key=array("u"),
        position=checked(COUNT, lambda at: at <= _TWISTER_WORDS, "a random state is out of range"),
        has_gauss=FLAG,
        gauss=FINITE,
    ),
}
SETTINGS = shared("settings", pairs(TEXT, _VALUE, lambda items: MappingProxyType(dict(items))))
