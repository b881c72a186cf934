"""The methods of a test of groups, as sentences for a paper."""

from collections.abc import Iterator

from explorer.charts.words.groups import compared, group_protocol
from explorer.export.report.references import cite
from explorer.learning.evaluation.group_test import GroupTest
from explorer.study.evidence import Evidence


def group_methods(evidence: Evidence[GroupTest]) -> Iterator[str]:
    test = evidence.result
    how = "tested as a linear covariate" if test.numeric else "compared"
    spreads = f" and their spreads by PERMDISP {cite('permdisp')}"
    design = group_protocol(test)
    yield (
        f"The {compared(evidence)} were {how} by PERMANOVA {cite('permanova')}"
        f"{spreads * (test.dispersion_p is not None)}: {design[0].lower()}{design[1:]}"
    )
    if test.adjusted_for:
        yield (
            f"The tested term entered the linear model last {cite('design')}, and the residuals "
            f"of the model without it were permuted {cite('residuals')}."
        )
    if test.by_centroids:
        yield (
            "Pseudo-F and R² describe the single objects. For p, replicates that are permuted "
            "together were replaced by their centroid, and each set within which they are "
            "permuted had a mean of its own."
        )
    if test.pairs:
        yield f"P-values of pairwise tests were adjusted by Holm’s method {cite('holm')}."
