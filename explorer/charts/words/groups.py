"""The test of whether groups differ, as sentences and tables."""

from explorer.charts.sheets.evaluation import ORIGINAL
from explorer.charts.sheets.sheet import Cells, Sheet, whole
from explorer.core.wording import counted, figure, percent, quoted
from explorer.learning.evaluation.group_test import GroupTest
from explorer.study.evidence import Evidence

_LEVEL = 0.05
_SHUFFLES = {
    "free": "",
    "whole": " of whole groups of replicates",
    "within": " within each group of replicates",
    "mixed": ", of whole groups of replicates and within those that span classes",
}
_F = "The variation between the groups over that within them; near 1 if they do not differ."
_R = "The share of all variation that lies between the groups."
_P = "How often shuffled labels give as large a value."


def p_value(p: float) -> str:
    return f"{p:.3f}" if p >= 0.001 else f"{p:.1g}"


def _share(r_squared: float) -> str:
    return f"{r_squared:.3f}"


def compared(evidence: Evidence[GroupTest]) -> str:
    if evidence.subject:
        return f"groups of {quoted(evidence.subject)}"
    return f"classes in {quoted(evidence.column)}" if evidence.column else "classes"


def group_verdict(evidence: Evidence[GroupTest]) -> str:
    test, groups = evidence.result, compared(evidence)
    explained = f"{percent(max(test.r_squared, 0), 1)} of the variation (p = {p_value(test.p)})"
    if test.smallest_p > _LEVEL:
        return (
            f"Too few objects, replicate groups or permutations to tell: no p below "
            f"{p_value(test.smallest_p)} is possible. The {groups} account for {explained}."
        )
    if test.p > _LEVEL:
        return f"No evidence that the {groups} differ. They account for {explained}."
    text = f"The {groups} differ. They account for {explained}."
    if test.dispersion_p is None:
        return f"{text} Their spreads cannot be compared with so few objects."
    if test.dispersion_p <= _LEVEL:
        return f"{text} Their spreads differ too, which may be part or all of that difference."
    return f"{text} There is no evidence that their spreads differ."


def group_protocol(test: GroupTest) -> str:
    sampled = f"A sample of {test.n_objects:,} of the " * (test.n_objects < test.n_labelled)
    why = "tiny groups" + " and those that are shuffled another way" * (test.scheme == "mixed")
    fewer = f" The spreads are compared on {test.dispersion_objects:,}, leaving out {why}."
    return (
        f"{sampled}{counted(test.n_labelled, 'object')} in {len(test.classes):,} groups; "
        f"{'all ' * test.exact}{counted(test.permutations, 'permutation')}{_SHUFFLES[test.scheme]}."
        f"{fewer * (0 < test.dispersion_objects < test.n_objects)}"
    )


def group_sheets(evidence: Evidence[GroupTest]) -> list[Sheet]:
    test = evidence.result
    rows: list[tuple[str, float | None, float | None, float | None]] = []
    for each, remark in ((test, ""), (evidence.original, ", on the originals")):
        if each:
            rows.append((f"Centres (PERMANOVA){remark}", each.pseudo_f, each.r_squared, each.p))
            rows.append((f"Spreads (PERMDISP){remark}", each.dispersion_f, None, each.dispersion_p))
    names, fs, shares, ps = zip(*rows, strict=True)
    title = f"Do the groups{f' of {quoted(evidence.column)}' * bool(evidence.column)} differ?"
    overall = (
        Cells("Test of", names, None, ORIGINAL if evidence.original else ""),
        Cells("Pseudo-F", fs, figure, _F),
        Cells("R²", shares, _share, _R),
        Cells("p", ps, p_value, _P),
    )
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
            Cells("p", [pair.p for pair in pairs], p_value, _P),
            Cells("Adjusted p", [pair.adjusted_p for pair in pairs], p_value, holm),
        )
        sheets.append(Sheet("Which pairs differ?", columns))
    return sheets
