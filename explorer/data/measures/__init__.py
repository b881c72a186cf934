"""The dissimilarity measures. A new one is a file and a line in `MEASURES`; kinds list it."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from explorer.core.errors import InputError
from explorer.core.progress import Progress, within
from explorer.core.wording import listed, quoted
from explorer.data.kinds.kind import Kind
from explorer.data.measures import (
    alleles,
    compression,
    dtw,
    edit,
    identity,
    images,
    mash,
    optimal_matching,
    peaks,
    sites,
    sounds,
    tfidf,
    vectors,
)
from explorer.data.measures.embedding import APPEARANCE, EMBEDDING
from explorer.data.measures.function import function_measure
from explorer.data.measures.measure import Measure
from explorer.data.objects import Objects
from explorer.data.recipe import Recipe, Setting

MEASURES: dict[str, Measure] = {
    "edit": edit.EDIT,
    "identity": identity.IDENTITY,
    "mash": mash.MASH,
    "snps": sites.SITES,
    "snpshare": sites.SITE_SHARE,
    "embedding": EMBEDDING,
    "appearance": APPEARANCE,
    "tfidf": tfidf.TFIDF,
    "ncd": compression.NCD,
    "dtw": dtw.DTW,
    "om": optimal_matching.OPTIMAL_MATCHING,
    "spectrogram": sounds.SPECTROGRAM,
    "timbre": sounds.TIMBRE,
    "shifted": images.SHIFTED,
    "euclidean": vectors.EUCLIDEAN,
    "cityblock": vectors.CITYBLOCK,
    "braycurtis": vectors.BRAY_CURTIS,
    "jaccard": vectors.JACCARD,
    "dice": vectors.DICE,
    "cosine": vectors.COSINE,
    "correlation": vectors.CORRELATION,
    "peaks": peaks.PEAKS,
    "alleles": alleles.ALLELES,
    "alleleshare": alleles.ALLELE_SHARE,
    "gower": vectors.GOWER,
    "canberra": vectors.CANBERRA,
    "jensenshannon": vectors.JENSEN_SHANNON,
    "chebyshev": vectors.CHEBYSHEV,
    "sqeuclidean": vectors.SQUARED_EUCLIDEAN,
    "hamming": sites.HAMMING,
}
_OTHER_NAMES = {"levenshtein": "edit", "compression": "ncd", "bray": "braycurtis"}

MeasureName = str | Callable[[Any, Any], float]


def plain_name(name: object) -> str:
    """Drop case, spaces and punctuation, so that "Bray-Curtis" is "braycurtis"."""
    return "".join(filter(str.isalnum, str(name).casefold()))


def measure_key(name: MeasureName, kind: Kind | None = None) -> MeasureName:
    """Find the key of the measure that a user named, which must fit the kind. A function stays."""
    if callable(name):
        return name
    fitting = [key for key in MEASURES if kind is None or key in kind.measures]
    titles = {plain_name(measure.title): key for key, measure in MEASURES.items()}
    key = (titles | _OTHER_NAMES).get(plain_name(name), plain_name(name))
    if key in fitting:
        return key
    cause = f"There is no measure {quoted(str(name))}"
    if key in MEASURES and kind:
        cause = f"The measure {quoted(name)} does not fit {kind.title.lower()}"
    raise InputError(f"{cause}. Use one of {listed(fitting, len(fitting))}.")


def measure_of(key: MeasureName) -> Measure:
    """Return the measure for a key, or wrap a function as one."""
    return function_measure(key) if callable(key) else MEASURES[key]


def embedded(objects: Objects, known: Objects, recipe: Recipe, progress: Progress) -> Objects:
    """Give the objects embeddings like the known ones', if the recipe needs any that they lack."""
    embed = measure_of(recipe.measure).embed
    return embed(objects, known, progress, **recipe.settings) if embed else objects


def stages_of(recipe: Recipe, progress: Progress) -> tuple[Progress, Progress]:
    """Divide the progress between `embedded` and comparing."""
    share = 0.9 if measure_of(recipe.measure).embed else 0
    return within(progress, 0, share), within(progress, share, 1)


def checked_settings(
    key: MeasureName, settings: Mapping[str, Any], others: tuple[Setting, ...] = ()
) -> Mapping[str, Any]:
    """Check and resolve the settings that are not None, also `others`. A function takes any."""
    given = {name: value for name, value in settings.items() if value is not None}
    if callable(key):
        return given
    measure = MEASURES[key]
    offered = {setting.key: setting for setting in (*measure.settings, *others)}
    for name, value in given.items():
        if name not in offered:
            remedy = f"It has {listed(list(offered))}" if offered else "Leave it out"
            raise InputError(f'The measure "{key}" has no setting {quoted(name)}. {remedy}.')
        if offered[name].form in ("number", "whole"):
            given[name] = _number(offered[name], value)
    return measure.resolve(given)


def _number(setting: Setting, value: Any) -> float:
    whole = setting.form == "whole"
    number = float(value) if isinstance(value, Real) else math.nan
    if not (math.isfinite(number) and setting.least <= number <= setting.most) or (
        whole and not number.is_integer()
    ):
        span = f"from {setting.least:g} to {setting.most:g}"
        if math.isinf(setting.most):
            span = f"of {setting.least:g} or more" if math.isfinite(setting.least) else "instead"
        raise InputError(
            f'The setting "{setting.key}" cannot be {value!r}. '
            f"Give a {'whole ' if whole else ''}number {span}."
        )
    return int(number) if whole else number
