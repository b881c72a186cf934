"""Which kind of objects a table of numbers holds, and which of its columns make them up.

Counts, spectra and series have a block of like columns, which is known by its titles or else by
its values. What stands beside the block is metadata. A table without one holds features.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, spaced
from explorer.core.wording import listed
from explorer.data.choices import ChoiceNeeded
from explorer.data.kinds import KINDS
from explorer.data.objects import ObjectKind
from explorer.data.tables.roles import Survey
from explorer.data.tables.table import Table
from explorer.data.tables.titles import Form, are_years, form_of, outer_columns, positions_of, says

_ROWS, _COLUMNS = 200, 1000
"""Values are judged by a sample of this size."""
_FEWEST_COLUMNS = 4
_FEWEST_STEPS = 10
_TOP_OF_RATINGS = 10
_TWO_WORDS = re.compile(r"[A-Z][a-z]+[ _.][a-z]{3}")
_MOST_FEATURES = 100
"""Beside so many measurements, as of genes, a few columns of words describe the samples."""


@dataclass(frozen=True, eq=False)
class Block:
    """The columns that are compared, unless the user says otherwise."""

    kind: ObjectKind
    columns: Indices
    reason: str = ""
    """Why it is that kind, in words that follow "since"."""
    takes_categories: bool = False
    question: ChoiceNeeded | None = None


def titled_block(table: Table) -> Block | None:
    """The columns that are titled as lineages, masses or times, if they make up the table."""
    outer = outer_columns(table.width) if table.titles else []
    forms = [form_of(table.title(at)) for at in outer]
    form, count = Counter(filter(None, forms)).most_common(1)[0] if any(forms) else ("", 0)
    # QIIME 2 may put more columns of metadata beside the lineages than there are of those.
    if forms.count("lineage") >= 3:
        form = "lineage"
    elif count < _FEWEST_COLUMNS or 2 * count <= len(outer) - int(table.worded[outer].sum()):
        return None
    member = ~table.worded
    member[outer] = [other == form for other in forms]
    columns = np.flatnonzero(member)
    if form == "lineage":
        member[columns[0] : columns[-1]] |= ~table.worded[columns[0] : columns[-1]]
        return Block("counts", np.flatnonzero(member), "its columns are titled as taxa")
    if table.worded[columns].mean() > 0.5:
        is_course = form == "time" and count >= _FEWEST_STEPS
        return Block("features", columns) if is_course else None
    if 2 * count <= len(outer) - int(table.worded[outer].sum()):
        return None
    if form == "mass":
        return Block("spectra", columns, "its columns are titled as masses, wavelengths or peaks")
    if form == "time":
        return Block("series", columns, "its columns are titled as times")
    axis = positions_of([table.title(at) for at in columns[:_COLUMNS]]) if form == "#" else None
    if axis is None or len(axis) < _FEWEST_STEPS:
        return None
    steps = np.diff(axis)
    if are_years(axis):
        return Block("series", columns, "its columns are titled as years")
    if axis.min() >= 50 and (np.all(steps > 0) or np.all(steps < 0)):
        return Block("spectra", columns, "its columns are titled as masses or wavelengths")
    return None


def block_of(table: Table, survey: Survey, kind: ObjectKind | None, swapped: bool) -> Block:
    """Of a table whose titles do not tell. `kind` is what the user or the format says."""
    numbers = survey.numbers
    is_narrow = len(numbers) < max(_MOST_FEATURES, 10 * table.worded.sum())
    features = Block("features", numbers, takes_categories=is_narrow)
    if kind == "features" or len(numbers) < (1 if kind else _FEWEST_COLUMNS):
        return features
    outer = outer_columns(len(numbers))
    forms = [form_of(table.title(at)) for at in numbers[outer]]
    form, count = Counter(forms).most_common(1)[0]
    form = form if 2 * count > len(forms) else ""
    alike = np.ones(len(numbers), bool)
    alike[outer] = [not form or other == form for other in forms]
    if form == "species":
        # Not every epithet has a usual ending.
        alike[outer] |= [bool(_TWO_WORDS.match(table.title(at))) for at in numbers[outer]]
    if kind not in (None, "counts"):
        return Block(kind or "", numbers[alike] if form.startswith("#") else numbers)
    if form in ("#pixel", "#px") and not kind:
        return features
    counts = _community(table, survey, alike, swapped)
    if kind:
        return counts
    in_order = form.startswith("#") or not table.titles
    steps = spaced(table.numbers, _ROWS)[:, _middle(numbers[alike])]
    is_curve = in_order and _smoothness(steps) > 0.8
    is_most = 3 * len(counts.columns) > 2 * len(numbers) or form in ("taxon", "species")
    reason, is_sure = _shows_counts(table, survey, counts.columns, form, is_curve)
    if reason and is_most and is_sure:
        return replace(counts, reason=reason)
    if in_order and (why := _shows_series(steps, survey.code == 0)):
        return Block("series", numbers[alike], why)
    if reason and is_most:
        question = "Are the values amounts that make up a sample, or separate features?"
        choices = {name: KINDS[name].title for name in ("counts", "features")}
        return replace(features, question=ChoiceNeeded("content", question, choices))
    return features


def _middle(columns: Indices) -> Indices:
    """Neighbouring columns, few enough to be judged quickly."""
    start = max(0, (len(columns) - 4 * _COLUMNS) // 2)
    return columns[start : start + 4 * _COLUMNS]


def _community(table: Table, survey: Survey, alike: Mask, swapped: bool) -> Block:
    """The columns of amounts, without the measurements of the site that stand at either end.

    A species is absent somewhere, is never negative, and is counted like the others.
    """
    numbers = survey.numbers
    outer = np.array(outer_columns(len(numbers)))
    columns, values = numbers[outer], table.numbers[:, numbers[outer]]
    is_given = np.isin(columns, list(survey.given))
    foreign = np.array([says(table.title(at), "covariate", "time") for at in columns]) & ~is_given
    if swapped or _add_up(table, np.delete(numbers, outer[foreign])):
        return Block("counts", np.delete(numbers, outer[foreign]))
    everywhere = np.all(values > 0, axis=0)
    broken = np.any(values % 1 > 0, axis=0)
    odd = np.any(values < 0, axis=0) | (broken & (broken[~everywhere].mean() < 0.1))
    foreign |= (odd | (everywhere & ~alike[outer])) & ~is_given
    doubtful = (everywhere if alike.all() else ~alike[outer]) & ~is_given
    unclear: list[int] = []
    for order in (range(len(outer)), range(len(outer))[::-1]):
        end = list(takewhile(lambda at: foreign[at] or doubtful[at], order))
        if len(end) == len(outer):
            break
        # What describes the site stands together, so all up to its last column does.
        reach = max((step + 1 for step, at in enumerate(end) if foreign[at]), default=0)
        foreign[end[:reach]] = True
        # A species can be everywhere too, but then it is seldom the only one.
        if reach or not alike.all() or everywhere.sum() == len(end):
            unclear += end[reach:]
    block = Block("counts", np.delete(numbers, outer[foreign]))
    if not unclear or _add_up(table, block.columns):
        return block
    if not table.titles or form_of(table.title(columns[unclear[0]])) == "taxon":
        return block
    titles = [table.headings[at] for at in np.sort(columns[unclear])]
    choices = {
        ",".join(f"{title}={role}" for title in titles): meaning
        for role, meaning in (("compare", "Counted like the rest"), ("metadata", "Metadata"))
    }
    question = f"Unlike the counts beside them, {listed(titles)} may describe the samples. Do they?"
    return replace(block, question=ChoiceNeeded("columns", question, choices))


def _add_up(table: Table, columns: Indices) -> bool:
    totals = np.nansum(spaced(table.numbers, 12)[:, columns], axis=1)
    return any(np.allclose(totals, whole, rtol=0.005) for whole in (1, 100))


def _shows_counts(
    table: Table, survey: Survey, columns: Indices, form: Form, is_curve: bool
) -> tuple[str, bool]:
    """A reason to take the columns as counts, if there is one, and whether it leaves no doubt."""
    sample = spaced(table.numbers, _ROWS)[:, spaced(columns, _COLUMNS)]
    given = sample[~np.isnan(sample)]
    if len(columns) < 3 or not given.size or given.min() < 0:
        return "", False
    if form == "taxon":
        return "its columns are titled as taxa", True
    if _add_up(table, columns):
        # A chemical analysis beside other measurements is a table of features.
        is_sure = len(columns) == len(survey.numbers) or len(columns) >= _FEWEST_STEPS
        return "each object's values add up to a whole", is_sure
    gaps, is_whole = np.isnan(sample), not np.any(given % 1)
    has_blanks = given.all() and gaps.mean() > 0.3 and not np.all(gaps[:, 1:] >= gaps[:, :-1])
    absent = gaps if has_blanks else sample == 0
    is_sparse = absent.mean() >= 0.2 and absent.any(axis=0).mean() > 0.5
    if form == "species" and (is_sparse or is_whole):
        return "its columns are titled as species", True
    if is_curve:
        return "", False
    if not is_sparse:
        # Even a common species is far more numerous in some samples than in most.
        is_patchy = np.nanmax(sample, axis=0) > 10 * np.maximum(np.nanmedian(sample, axis=0), 1)
        is_likely = is_whole and len(columns) >= _FEWEST_STEPS and is_patchy.mean() > 0.5
        return "its values are whole numbers that vary as counts do" * bool(is_likely), False
    if survey.key is not None and says(table.title(survey.key), "place"):
        return "its rows are places, at which many columns have nothing", True
    # Ratings, codes and pixels end at the top of a scale, whereas each species has its own.
    tops = np.nanmax(sample, axis=0)
    top, sharing = Counter(tops.tolist()).most_common(1)[0]
    is_scale = 2 * sharing > len(tops)
    if np.mean(tops == 1) >= 0.5 and not has_blanks and (tops.max() == 1 or len(tops) < 100):
        return "", False
    if is_scale and top > _TOP_OF_RATINGS:
        return "", False
    if is_whole:
        is_sure = has_blanks or np.nanquantile(tops, 0.75 if len(tops) < 30 else 1) > 10
        if is_sure or len(tops) >= _FEWEST_STEPS:
            return "its values are whole numbers, many of them zero or blank", bool(is_sure)
    elif len(tops) >= 20 and not has_blanks and absent.mean() > 0.3:
        return "most of its values are zero, and none is negative", bool(absent.mean() > 0.5)
    return "", False


def _shows_series(sample: Floats, class_first: bool) -> str:
    gaps = np.isnan(sample)
    if sample.shape[1] >= 6 and gaps[:, -1].mean() > 0.2 and np.all(gaps[:, 1:] >= gaps[:, :-1]):
        return "its rows differ in length"
    spreads = np.log(np.nanstd(sample, axis=0) + 1e-300)
    if sample.shape[1] < _FEWEST_STEPS or np.median(np.abs(np.diff(spreads))) > 0.5:
        return ""
    if _smoothness(sample) > 0.5 and _smoothness(sample - np.nanmean(sample, axis=0)) > 0.3:
        return "its values change smoothly along each row"
    return "it has the layout of the UCR archive" if class_first and sample.shape[1] > 20 else ""


def _smoothness(rows: Floats) -> float:
    """The usual correlation between neighbouring values of a row."""
    squared_steps = np.nanmean(np.diff(rows, axis=1) ** 2, axis=1)
    return float(np.nanmedian(1 - squared_steps / (2 * np.nanvar(rows, axis=1))))
