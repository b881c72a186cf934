"""The records of the objects, of their recipe, and of any settings."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from os import PathLike
from types import MappingProxyType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.data.kinds import KINDS
from explorer.data.objects import Embeddings, ObjectKind, Objects
from explorer.data.recipe import RANGE, Recipe
from explorer.study.archive.fields import (
    COUNT,
    FINITE,
    FLAG,
    INDICES,
    NUMBER,
    TEXT,
    TEXTS,
    Field,
    Reader,
    Writer,
    array,
    checked,
    finite_array,
    group,
    optional,
    pairs,
    record,
    several,
    shared,
    since,
)
from explorer.study.archive.layout import Bulk, pieces_of, require

_ABSENT, _TEXT, _BYTES, _ARRAY = range(4)
_MOST_AXES = 3
_TEXT_TYPES = {_TEXT: str, _BYTES: bytes}
_MISFIT = "the objects are not of their stated kind"
_TWISTER_WORDS = 624


@dataclass(frozen=True, eq=False)
class _Layout:
    """How a list of items lies end to end. It stands for that list, which is stored only once."""

    forms: Indices
    shapes: Indices
    dtype: np.dtype[Any]
    count: int


# Remembered, so that an autosave need not go through all the objects again.
_LAYOUTS: WeakKeyDictionary[Objects, _Layout] = WeakKeyDictionary()


def _packed(item: Any) -> tuple[int, NDArray[Any]]:
    if item is None:
        return _ABSENT, np.empty(0, np.uint8)
    if isinstance(item, str):
        return _TEXT, np.frombuffer(item.encode("utf-8", "surrogatepass"), np.uint8)
    if isinstance(item, bytes):
        return _BYTES, np.frombuffer(item, np.uint8)
    values = np.asarray(item)
    require(values.dtype.kind in "biuf", "an object is no text, bytes or array of numbers")
    return _ARRAY, values


def _suits(kind: str, form: int, axes: int) -> bool:
    if form == _ARRAY:
        return axes in KINDS[kind].axes
    return form == _ABSENT or _TEXT_TYPES.get(form) in KINDS[kind].text_types


def _layout(objects: Objects) -> _Layout:
    items = objects.items
    # Other embeddings make other objects of the same items.
    for reference in _LAYOUTS.keyrefs():
        if (other := reference()) and other.items is items:
            return _LAYOUTS[other]
    forms, shapes = np.zeros(len(items), np.uint8), np.full((len(items), _MOST_AXES), -1, np.int64)
    types, count = set(), 0
    for index, (form, values) in enumerate(map(_packed, items)):
        require(_suits(objects.kind, form, values.ndim), _MISFIT)
        forms[index], shapes[index, : values.ndim] = form, values.shape
        count += values.size
        if form != _ABSENT:
            types.add(values.dtype)
    return _Layout(forms, shapes, np.result_type(*types or [np.uint8]), count)


def _parts(objects: Objects) -> dict[str, Any]:
    items = objects.items
    if isinstance(items, np.ndarray) and items.dtype.kind in "biuf":
        require(_suits(objects.kind, _ARRAY, items.ndim - 1), _MISFIT)
        return {"values": items, "forms": None, "shapes": None}
    if objects not in _LAYOUTS:
        _LAYOUTS[objects] = _layout(objects)
    layout = _LAYOUTS[objects]

    def pieces() -> Iterator[NDArray[Any]]:
        for item in items:
            yield from pieces_of(_packed(item)[1])

    bulk = Bulk(layout, layout.dtype, (layout.count,), pieces)
    return {"values": bulk, "forms": layout.forms, "shapes": layout.shapes}


def _unpacked(kind: str, values: NDArray[Any], forms: Indices, shapes: Indices) -> list[Any]:
    require(values.ndim == 1 and shapes.shape == (len(forms), _MOST_AXES), _MISFIT)
    items: list[Any] = []
    stop = 0
    for form, sizes in zip(forms.tolist(), shapes, strict=True):
        shape = [size for size in sizes.tolist() if size >= 0]
        start, stop = stop, stop + math.prod(shape)
        item = values[start:stop].reshape(shape)
        require(_suits(kind, form, item.ndim), _MISFIT)
        if form == _ABSENT:
            items.append(None)
        elif form == _ARRAY:
            items.append(item)
        elif form == _TEXT:
            items.append(item.tobytes().decode("utf-8", "surrogatepass"))
        else:
            items.append(item.tobytes())
    require(stop == len(values), _MISFIT)
    return items


def _objects(
    kind: ObjectKind,
    values: NDArray[Any],
    forms: Indices | None,
    shapes: Indices,
    features: tuple[str, ...],
    positions: Floats | None,
    levels: Mapping[int, tuple[str, ...]],
    lineages: tuple[str, ...] = (),
    rank: str = "",
    embeddings: Embeddings | None = None,
    aligned: bool = False,
    axis: str = "",
) -> Objects:
    require(
        not embeddings or (forms is not None and len(embeddings.vectors) == len(forms)), _MISFIT
    )
    require(len(lineages) in (0, len(features)), _MISFIT)
    if forms is not None:
        items = _unpacked(kind, values, forms, shapes)
        if aligned:
            require(kind == "sequences", _MISFIT)
            return Objects(kind, items, aligned=True)
        return Objects(kind, items, features, positions, levels, axis=axis, embeddings=embeddings)
    require(_suits(kind, _ARRAY, values.ndim - 1), _MISFIT)
    require(positions is None or len(positions) == values.shape[1], _MISFIT)
    for column, names in levels.items():
        require(not ((values[:, column] < 0) | (values[:, column] >= len(names))).any(), _MISFIT)
    return Objects(kind, values, features, positions, levels, lineages, rank, axis=axis)


EMBEDDINGS = group(Embeddings, model=TEXT, checksum=TEXT, vectors=finite_array(2))
OBJECTS = record(
    "objects",
    group(
        _objects,
        _parts,
        kind=checked(TEXT, KINDS.__contains__, "a field has an unknown value"),
        values=array("biuf", None),
        forms=optional(INDICES),
        shapes=optional(array("i", 2)),
        features=TEXTS,
        positions=optional(array("fiu")),
        levels=pairs(COUNT, TEXTS),
        lineages=since(3, TEXTS),
        rank=since(3, TEXT),
        aligned=since(3, FLAG),
        embeddings=since(3, optional(EMBEDDINGS)),
        axis=since(3, TEXT),
    ),
)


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


def is_portable(recipe: Recipe) -> bool:
    """Whether it can be followed on any machine: it needs no code and no table in a file."""
    from explorer.data.measures import MEASURES, checked_settings
    from explorer.data.recipes.preparation import STEPS

    if not (isinstance(recipe.measure, str) and recipe.measure in MEASURES):
        return False
    for setting in MEASURES[recipe.measure].settings:
        value = recipe.settings.get(setting.key)
        if setting.form == "table" and isinstance(value, str) and value not in setting.choices:
            return False
    try:
        checked_settings(recipe.measure, recipe.settings, RANGE)
    except InputError:
        return False
    return all(step in STEPS for step in recipe.steps)


def _recipe(
    measure: str,
    settings: Any,
    steps: tuple[str, ...],
    learnt_from: int | None = None,
    automatic: bool = False,
) -> Recipe:
    return Recipe(measure, dict(settings), steps, learnt_from, automatic=automatic)


_RECIPE = group(
    _recipe,
    measure=TEXT,
    settings=SETTINGS,
    steps=several(TEXT),
    learnt_from=since(2, optional(COUNT)),
    automatic=since(3, FLAG),
)


def _as_measured(stored: Any, reader: Reader) -> Recipe:
    """Name the settings whose default has changed since, so that new cases are measured alike."""
    recipe = _RECIPE.read(stored, reader)
    if reader.version < 3 and recipe.measure == "gower":
        return replace(recipe, settings={"unknown": "skip", **recipe.settings})
    return recipe


_PLAIN_RECIPE = record(
    "recipe",
    checked(
        replace(_RECIPE, read=_as_measured), is_portable, "the measure or its settings are unknown"
    ),
)
_LEARNT_RECIPE = record(
    "learnt recipe",
    group(
        lambda recipe, learnt: replace(recipe, learnt=dict(learnt)),
        # A copy, since a background job may learn more meanwhile.
        lambda recipe: {"recipe": recipe, "learnt": dict(recipe.learnt)},
        recipe=_PLAIN_RECIPE,
        learnt=SETTINGS,
    ),
)
RECIPE = Field(
    lambda recipe, writer: (_PLAIN_RECIPE if recipe.learnt is None else _LEARNT_RECIPE).write(
        recipe, writer
    ),
    lambda stored, reader: reader.referred(stored, "recipe", "learnt recipe"),
)
