"""Bringing new objects into the form of the known ones: columns and categories go by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.core.arrays import Indices, spaced
from explorer.core.errors import InputError
from explorer.core.wording import listed
from explorer.data.names import as_r_writes, by_folded_case, folded_words
from explorer.data.object_readers.sequences import is_biological, tidied
from explorer.data.object_readers.table import written
from explorer.data.objects import KIND_TITLES, TABLE_KINDS, Objects
from explorer.data.objects.items import UnfitObject, cells, column_name, is_table
from explorer.data.objects.spectra import in_columns, is_curve, on_grid, peak_lists


def conformed(new: Objects, known: Objects) -> Objects:
    if new.kind != known.kind:
        alike = {new.kind, known.kind} == {"sequences", "texts"}
        if not alike and not (is_table(new) and is_table(known)):
            raise InputError(
                f"The new objects are {KIND_TITLES[new.kind].lower()}, but the known ones are "
                f"{KIND_TITLES[known.kind].lower()}. Open objects of the same kind."
            )
        new = replace(new, kind=known.kind)
    if known.kind == "series":
        return _same_channels(new, known)
    if known.kind not in TABLE_KINDS:
        return new
    if not is_table(known):
        listing = is_table(new) and not is_curve(known)
        return Objects("spectra", peak_lists(new)) if listing else new
    if known.positions is not None and (new.positions is not None or not is_table(new)):
        if is_table(new) and np.array_equal(new.positions, known.positions):  # type: ignore[arg-type]
            return new
        if is_curve(known):
            return replace(known, items=on_grid(new, known.positions).items)
        if not is_table(new):
            return replace(known, items=in_columns(new, known.positions))
    if not is_table(new):
        raise InputError(
            "The known spectra are a table without masses, so separate spectra cannot be matched "
            "to them. Give the new ones as a table with the same columns."
        )
    return _same_columns(new, known)


def feature_places(names: Sequence[str], features: Sequence[str]) -> Indices:
    """Where each feature is among the names, or -1; also in another letter case, or as R has it."""
    places = {name: place for place, name in reversed(list(enumerate(names)))}
    if all(feature in places for feature in features):
        return np.array([places[feature] for feature in features], np.intp)
    folded = {key: places[name] for key, name in by_folded_case(places).items()}
    exact = {places[feature] for feature in features if feature in places}
    found = []
    for feature, mangled in zip(features, as_r_writes(features), strict=True):
        other = folded.get(feature.casefold(), places.get(mangled, -1))
        found.append(places.get(feature, -1 if other in exact else other))
    return np.array(found, np.intp)


def unused_columns(new: Objects, known: Objects) -> list[str]:
    """The new objects' columns or channels that `conformed` leaves out."""
    if not known.features or (known.positions is not None and is_curve(known)):
        return []
    used = set(feature_places(new.features, known.features).tolist())
    return [name for place, name in enumerate(new.features) if place not in used]


def with_uncounted(new: Objects, known: Objects) -> Objects:
    """With zeros for the known features that a table leaves out because none was found."""
    places = feature_places(new.features, known.features)
    absent = [name for name, at in zip(known.features, places, strict=True) if at < 0]
    padded = np.pad(cells(new), ((0, 0), (0, len(absent))))
    return replace(new, items=padded, features=(*new.features, *absent))


def tidied_like(texts: Sequence[Any], known: Objects) -> tuple[list[Any], list[str]]:
    """In capitals and without gaps if the known sequences are; a few new ones cannot show it."""
    sample = spaced(known.items, 20)
    plain = known.kind == "sequences" and tidied(sample, declared=True)[0] == list(sample)  # type: ignore[arg-type]
    if plain and is_biological(sample, declared=True):  # type: ignore[arg-type]
        return tidied(texts, declared=True)
    return list(texts), []


def _order(new: Objects, known: Objects, counts: tuple[int, int], noun: str) -> Indices:
    """Where each known column is among the new ones."""
    if new.features == known.features or not new.features or not known.features:
        if counts[0] != counts[1]:
            raise InputError(
                f"The new objects have {counts[0]:,} {noun}, but the known ones have "
                f"{counts[1]:,}. Give the same {noun}, in the same order."
            )
        return np.arange(counts[1])
    places = feature_places(new.features, known.features)
    if absent := [name for name, at in zip(known.features, places, strict=True) if at < 0]:
        raise InputError(f"The new objects lack the {noun} {listed(absent)}. Add them.")
    if len(set(new.features)) < len(new.features):
        raise InputError(
            f"Some {noun} of the new objects share a name. Give them the names and the order of "
            "the known objects."
        )
    return places


def _same_channels(new: Objects, known: Objects) -> Objects:
    order = _order(new, known, (new.items[0].shape[1], known.items[0].shape[1]), "channels")
    return replace(known, items=[item[:, order] for item in new.items])


def _same_columns(new: Objects, known: Objects) -> Objects:
    order = _order(new, known, (len(new.items[0]), len(known.items[0])), "columns")
    table = cells(new)[:, order]
    if new.levels is known.levels:
        return replace(known, items=table)
    for column, source in enumerate(order.tolist()):
        if column not in known.levels and source not in new.levels:
            continue
        present = np.flatnonzero(~np.isnan(table[:, column]))
        values = table[present, column]
        if len(present) and column not in known.levels:
            raise UnfitObject(
                int(present[0]),
                f"has text in {column_name(known, column)}, where the known objects have numbers. "
                "Give numbers throughout that column.",
            )
        names = new.levels.get(source)
        codes = {folded_words(name): code for code, name in enumerate(known.levels.get(column, ()))}
        texts = [names[int(value)] if names else written(value) for value in values]
        # A category that was never seen differs from all the known ones.
        table[present, column] = [codes.get(folded_words(text), len(codes)) for text in texts]
    return replace(known, items=table)


def with_categories_of(known: Objects, new: Objects) -> Objects:
    """The known objects, with codes for the categories that only the new ones have."""
    if not known.levels or not is_table(new) or new.levels is known.levels:
        return known
    order = _order(new, known, (len(new.items[0]), len(known.items[0])), "columns")
    levels = {}
    for column, names in known.levels.items():
        values, own = cells(new)[:, order[column]], new.levels.get(int(order[column]))
        texts = (own[int(v)] if own else written(v) for v in np.unique(values[~np.isnan(values)]))
        seen = set(map(folded_words, names))
        unseen = {folded_words(text): text for text in texts if folded_words(text) not in seen}
        levels[column] = (*names, *unseen.values())
    return replace(known, levels=levels)
