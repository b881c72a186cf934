"""How real the clusters are, in plain words and as a table."""

from collections import Counter

import numpy as np

from explorer.charts.sheets.sheet import Cells, Sheet, whole
from explorer.core.wording import counted, percent
from explorer.learning.clusters.evidence import (
    DISSOLVED,
    STABLE,
    SUBSAMPLE,
    ClusterEvidence,
    Separation,
)
from explorer.study.readout import Readout

HOW_REAL = "How real the groups are"
SEPARATIONS: dict[Separation, str] = {
    "gap": "gap",
    "valley": "touching",
    "none": "no border",
    "alone": "alone",
    "unknown": "",
}
_ONE_AND_MANY: dict[Separation, tuple[str, str]] = {
    "gap": ("is separated by a gap", "are separated by gaps"),
    "valley": ("is a dense region that touches another", "are dense regions that touch"),
    "none": ("is a convenient part of a larger cloud", "are a convenient division of one cloud"),
    "alone": ("is a single object", "are single objects"),
    "unknown": ("is too small to judge", "are too small to judge"),
}
_NO_BORDER = "Where no gap or thin region was found, a border could as well lie elsewhere."
SEPARATION_MEANING = (
    "Gap: empty space parts the cluster from all others. Touching: it is a dense region, and "
    "objects are sparser where it meets the next. No border: neither was found, so it is a "
    "convenient part of a larger cloud."
)
STABILITY_MEANING = (
    f"How well the cluster returns when {percent(SUBSAMPLE)} of the objects are clustered again by "
    f"the same method: the mean overlap (Jaccard index), from 0 to 1. From {STABLE} it is stable, "
    f"and below {DISSOLVED} it dissolves. A cluster that was edited by hand has none."
)


def stability_text(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.2f}"


def in_brief(evidence: ClusterEvidence, cluster: int) -> str:
    """Give one cluster's separation and stability."""
    words = SEPARATIONS[evidence.separation[cluster]], stability_text(evidence.stability[cluster])
    return ", ".join(filter(None, words))


def in_a_word(evidence: ClusterEvidence, cluster: int) -> str:
    """Say in a word how real one cluster is, for a narrow list."""
    if evidence.stability[cluster] < DISSOLVED:
        return "unstable"
    return SEPARATIONS[evidence.separation[cluster]]


def how_real(evidence: ClusterEvidence) -> str:
    """Say what parts the clusters and how many are stable. One cluster gets no words."""
    if len(evidence.separation) < 2:
        return ""
    return f"{_what_parts(evidence)} {_how_stable(evidence)}".strip()


def _what_parts(evidence: ClusterEvidence) -> str:
    counts, total = Counter(evidence.separation), len(evidence.separation)
    if len(counts) == 1:
        said = f"The {total:,} clusters {_ONE_AND_MANY[evidence.separation[0]][1]}."
    else:
        parts = [
            f"{counts[kind]:,} {words[counts[kind] > 1]}"
            for kind, words in _ONE_AND_MANY.items()
            if counts[kind]
        ]
        said = f"Of the {total:,} clusters, {', '.join(parts[:-1])} and {parts[-1]}."
    return f"{said} {_NO_BORDER}" if "none" in counts else said


def _how_stable(evidence: ClusterEvidence) -> str:
    values = evidence.stability[~np.isnan(evidence.stability)]
    if not len(values):
        return ""
    stable, dissolved = int(np.sum(values >= STABLE)), int(np.sum(values < DISSOLVED))
    tested = " tested" * (len(values) < len(evidence.stability))
    some = "all" if stable == len(values) > 1 else f"{stable:,} of the"
    return (
        f"In {counted(evidence.rounds, 'subsample')}, {some} {len(values):,}{tested} "
        f"proved stable{f' and {dissolved:,} dissolved' * bool(dissolved)}."
    )


def evidence_sheet(readout: Readout, evidence: ClusterEvidence) -> Sheet:
    """Tabulate each cluster's size, what parts it from the others, and its stability."""
    words = [SEPARATIONS[kind] for kind in evidence.separation]
    columns = (
        Cells("cluster", readout.names),
        Cells("objects", readout.field_sizes, whole),
        Cells("separation", words, explanation=SEPARATION_MEANING),
        Cells("stability", evidence.stability, stability_text, STABILITY_MEANING),
    )
    return Sheet(HOW_REAL, columns, how_real(evidence))
