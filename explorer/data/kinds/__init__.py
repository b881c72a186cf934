"""The kinds of objects. A new one is a file with a subclass of `Kind`, and a line in `KINDS`."""

from dataclasses import replace

from explorer.core.errors import InputError
from explorer.data.kinds import (
    alleles,
    counts,
    features,
    images,
    sequences,
    series,
    sounds,
    spectra,
    states,
    texts,
)
from explorer.data.kinds.kind import Kind
from explorer.data.kinds.tables import feature_places
from explorer.data.objects import ObjectKind, Objects, is_table

# `pairwise` takes plain lists for the first kind here that their measure suits.
KINDS: dict[ObjectKind, Kind] = {
    kind.name: kind
    for kind in (
        features.Features(),
        counts.Counts(),
        alleles.Alleles(),
        sequences.Sequences(),
        series.Series(),
        spectra.Spectra(),
        texts.Texts(),
        images.Images(),
        states.States(),
        sounds.Sounds(),
    )
}


def kind_of(objects: Objects) -> Kind:
    return KINDS[objects.kind]


def conformed(new: Objects, known: Objects) -> Objects:
    """Bring new objects into the known ones' form. Any table may serve as another, as may text."""
    theirs, kind = kind_of(new), kind_of(known)
    alike = (theirs.is_text and kind.is_text) or (is_table(new) and is_table(known))
    if theirs is not kind and not alike:
        raise InputError(
            f"The new objects are {theirs.title.lower()}, but the known ones are "
            f"{kind.title.lower()}. Open objects of the same kind."
        )
    return kind.conform(new if theirs is kind else replace(new, kind=known.kind), known)


def unused_columns(new: Objects, known: Objects) -> list[str]:
    """The new objects' columns or channels that `conformed` leaves out."""
    if not kind_of(known).matches_by_name(known):
        return []
    used = set(feature_places(new.features, known.features).tolist())
    return [name for place, name in enumerate(new.features) if place not in used]
