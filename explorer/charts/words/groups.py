"""The test of whether groups differ, as sentences and tables."""

from collections.abc import Iterator

from explorer.charts.sheets.evaluation import ORIGINAL
from explorer.charts.sheets.sheet import Cells, Sheet, whole
from explorer.core.wording import counted, figure, listed, percent, quoted
from explorer.learning.evaluation.group_results import GroupTest
from explorer.study.state import Evidence

_LEVEL = 0.05
_SHUFFLES = {
    "free": "",
    "whole": " of whole groups of replicates",
    "within": " {within} each group of replicates",
    "mixed": ", of whole groups of replicates and {within} those that span {values}",
}
# From here on, R² flatters: the more groups there are, the more they account for by chance.
_LARGE_BY_CHANCE = 0.1
_F = "The variation that the column accounts for, over what is left; near 1 if it has no effect."
_R = "The share of all variation that the column accounts for, beyond any columns adjusted for."
_P = "How often shuffling gives as large an effect."


def _p_value(p: float) -> str:
    return f"{p:.3f}" if p >= 0.001 else f"{p:.1g}"


def _share(r_squared: float) -> str:
    return f"{r_squared:.3f}"


def compared(evidence: Evidence[GroupTest]) -> str:
    """Name what a test compares, for use in a sentence."""
    if evidence.result.numeric:
        return f"values of {quoted(evidence.column)}"
    if evidence.subject:
        return f"groups of {quoted(evidence.subject)}"
    return f"classes in {quoted(evidence.column)}" if evidence.column else "classes"


def group_verdict(evidence: Evidence[GroupTest]) -> str:
    """Say whether the groups differ."""
    test, groups = evidence.result, compared(evidence)
    titles = [each.title for each in test.adjusted_for]
    after = f" after adjusting for {listed(titles)}" * bool(titles)
    accounting = "A straight-line trend accounts for" if test.numeric else "They account for"
    explained = (
        f"{'a further ' * bool(titles)}{percent(max(test.r_squared, 0), 1)} of the variation "
        f"(p = {_p_value(test.p)}){_by_chance(test)}"
    )
    if test.smallest_p > _LEVEL:
        return (
            f"Too few objects, replicate groups or permutations to tell: no p below "
            f"{_p_value(test.smallest_p)} is possible. The {groups} account for {explained}{after}."
        )
    claim = f"the objects change with the {groups}" if test.numeric else f"the {groups} differ"
    if test.p > _LEVEL:
        return f"No evidence that {claim}{after}. {accounting} {explained}."
    text = f"T{claim[1:]}{after}. {accounting} {explained}."
    if test.numeric:
        return text
    if test.dispersion_p is None:
        return f"{text} Their spreads cannot be compared with so few objects."
    if test.dispersion_p <= _LEVEL:
        return f"{text} Their spreads differ too, which may be part or all of that difference."
    return f"{text} There is no evidence that their spreads differ."


def _by_chance(test: GroupTest) -> str:
    share = (len(test.classes) - 1) / (test.n_objects - 1)
    if share < _LARGE_BY_CHANCE or test.adjusted_for:
        return ""
    return f", where {len(test.classes):,} random groups would account for {percent(share, 1)}"


def group_protocol(test: GroupTest) -> str:
    """Say which objects were tested, what was shuffled, and what was assumed."""
    sample = "A sample of " * (test.n_objects + test.n_set_aside < test.n_labelled)
    sampled = f"{sample}{test.n_objects:,} of the " * (test.n_objects < test.n_labelled)
    groups = "" if test.numeric else f" in {len(test.classes):,} groups"
    shuffles = _SHUFFLES[test.scheme].format(
        within="of whole arms within" if 0 < test.n_units < test.n_objects else "within",
        values="values" if test.numeric else "classes",
    )
    design = (
        f"{sampled}{counted(test.n_labelled, 'object')}{groups}; "
        f"{'all ' * test.exact}{counted(test.permutations, 'permutation')}{shuffles}."
    )
    return " ".join([design, *_remarks(test)])


def _remarks(test: GroupTest) -> Iterator[str]:
    if test.scheme in ("within", "mixed"):
        if not test.n_units:
            yield (
                "An earlier version shuffled single objects here, so p may be too small if a "
                "group holds several of one class."
            )
        elif test.n_units < test.n_objects:
            yield "An arm is all of a group’s objects that have the same label."
    if test.adjusted_for:
        columns = (
            f"{quoted(each.title)} as {'a number' if each.numeric else 'categories'}"
            for each in test.adjusted_for
        )
        unadjusted = "; the spreads are not adjusted" * (not test.numeric)
        yield f"Adjusted for {', '.join(columns)}{unadjusted}."
    if test.n_incomplete:
        yield f"Left out for lack of a value to adjust for: {counted(test.n_incomplete, 'object')}."
    if test.n_set_aside:
        labels = "one label" if test.scheme == "within" else "several labels"
        yield (
            f"Groups of replicates with {labels} ({counted(test.n_set_aside, 'object')}) were left "
            "out, since an adjusted test compares either within groups or between them."
        )
    if test.n_copies and test.independent_copies:
        yield f"Exact copies were taken as independent observations ({test.n_copies:,} of them)."
    elif test.n_copies:
        yield f"Exact copies were counted once, which left out {counted(test.n_copies, 'object')}."
    if 0 < test.dispersion_objects < test.n_objects:
        why = "tiny groups" + " and those that are shuffled another way" * (test.scheme == "mixed")
        yield f"The spreads are compared on {test.dispersion_objects:,}, leaving out {why}."


def group_sheets(evidence: Evidence[GroupTest]) -> list[Sheet]:
    """Return the tables of a test of groups."""
    test = evidence.result
    rows: list[tuple[str, float | None, float | None, float | None]] = []
    for each, remark in ((test, ""), (evidence.original, ", on the originals")):
        if each and each.numeric:
            rows.append((f"Trend (PERMANOVA){remark}", each.pseudo_f, each.r_squared, each.p))
        elif each:
            rows.append((f"Centres (PERMANOVA){remark}", each.pseudo_f, each.r_squared, each.p))
            rows.append((f"Spreads (PERMDISP){remark}", each.dispersion_f, None, each.dispersion_p))
    names, fs, shares, ps = zip(*rows, strict=True)
    title = f"Do the groups{f' of {quoted(evidence.column)}' * bool(evidence.column)} differ?"
    overall = (
        Cells("Test of", names, None, ORIGINAL if evidence.original else ""),
        Cells("Pseudo-F", fs, figure, _F),
        Cells("R²", shares, _share, _R),
        Cells("p", ps, _p_value, _P),
    )
    if test.numeric:
        title = f"Do the objects change with the {compared(evidence)}?"
        return [Sheet(title, overall, group_protocol(test))]
    spreads = (
        Cells("Group", test.classes),
        Cells("Objects", test.sizes, whole),
        Cells("Spread", test.spreads, figure, "The mean distance to the group’s spatial median."),
    )
    sheets = [Sheet(title, overall, group_protocol(test)), Sheet("Each group", spreads)]
    if pairs := test.pairs:
        holm = "Raised by Holm’s rule for the number of pairs tested. This is the one to report."
        columns = (
            Cells("Pair", [f"{pair.first} – {pair.second}" for pair in pairs]),
            Cells("Pseudo-F", [pair.pseudo_f for pair in pairs], figure, _F),
            Cells("R²", [pair.r_squared for pair in pairs], _share, _R),
            Cells("p", [pair.p for pair in pairs], _p_value, _P),
            Cells("p (Holm)", [pair.adjusted_p for pair in pairs], _p_value, holm),
        )
        sheets.append(Sheet("Which pairs differ?", columns))
    return sheets
