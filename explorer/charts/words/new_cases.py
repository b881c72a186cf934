"""The sentences and the table about new cases, the same in the window and on the command line."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from explorer.charts.sheets.sheet import Cells, Sheet
from explorer.charts.words.descriptions import unit_note
from explorer.core.arrays import Floats, Indices
from explorer.core.wording import amount, counted, figure, listed, percent
from explorer.data.dataset import Dataset
from explorer.data.measures import measure_of
from explorer.data.notes import fact_of
from explorer.data.recipes.notes import notes_on_lacking
from explorer.learning.clusters.thresholds import Reach
from explorer.study.new_cases import (
    NEARLY_A_TIE,
    NO_MATCH,
    POOR,
    REPEAT,
    UNCERTAIN_BELOW,
    Hits,
    NewCases,
)

UNLIKE, UNCERTAIN = "unlike anything", "uncertain"
_BRIEF = ("confidence", "flag", "true class", "outcome", "also within reach")
_OUTCOMES = {
    "joins": ("joins a cluster", "join a cluster"),
    "links": ("links clusters", "link clusters"),
    "pairs": ("pairs with a singleton", "pair with a singleton"),
    "alone": ("stays alone", "stay alone"),
}
_NOT_WITH_EACH_OTHER = (
    "The new cases are not compared with each other, so some that stay alone may form a cluster "
    "together. Add them to the study to see that."
)
_TO_NEAREST = "Between the case and its nearest known object."
_HITS_IN_A_CELL = 5


def _confidence(share: float) -> str:
    """Round a confidence down, so that an uncertain case never reads as reaching the threshold."""
    return percent(np.floor(100 * share) / 100)


def _flag(cases: NewCases, case: int) -> str:
    return UNLIKE if cases.unlike_anything[case] else UNCERTAIN if cases.uncertain[case] else ""


def _own_words(data: Dataset | None) -> tuple[str, Callable[[float], str]] | None:
    return measure_of(data.recipe.measure).worded if data and data.recipe else None


def _in_unit(data: Dataset | None, value: float) -> str:
    return amount(value, data.unit) if data and data.unit else figure(value)


def dissimilarity_text(data: Dataset | None, value: float) -> str:
    """Write the dissimilarity of two objects as the measure's field does, such as in identity."""
    if (worded := _own_words(data)) is None:
        return _in_unit(data, value)
    quantity, write = worded
    return f"{quantity}: {write(value)}"


def known_class(cases: NewCases, index: int) -> str:
    """Name a known object's class, and its cluster if the model is a clustering."""
    readout = cases.readout
    parts = [readout.data.labels[index] if readout.data.labels else ""]
    if not parts[0] and (accepted := readout.data.accepted) and accepted[index]:
        parts = [f"{accepted[index]} (suggested)"]
    if clusters := readout.clusters:
        own = int(clusters.clustering.labels[index])
        parts.append(f"in {readout.names[own]}" if own >= 0 else "in no cluster")
    return ", ".join(filter(None, parts))


def needs_sentence(needed: int, total: int) -> str:
    """Say how many of the study's objects a new case must be compared with."""
    if needed == total:
        return f"The model compares a new case with all {total:,} objects of the study."
    return f"The model compares a new case with only {needed:,} of the study's {total:,} objects."


def case_summary(cases: NewCases) -> str:
    """Say how many cases there are, how many are flagged, and how many got their true class."""
    poor = cases.poorly_measured
    if cases.reach is not None:
        found = Counter(each.outcome for each in compress(cases.reach, ~cases.unjudged))
        parts = (f"{n:,} {words[n > 1]}" for key, words in _OUTCOMES.items() if (n := found[key]))
        told = ", ".join(parts) + f" ({NO_MATCH})" * bool(found["alone"])
        within = f" Within {_threshold(cases)}, {told}." * bool(told)
        apart = {POOR: poor.sum(), REPEAT: cases.repeated.sum()}
        unjudged = "".join(f", {count:,} {words}" for words, count in apart.items() if count)
        return f"{counted(len(cases), 'new case')}{unjudged}.{within}"
    counts = {
        UNCERTAIN: cases.uncertain.sum(),
        f"with {NO_MATCH}": cases.no_match.sum(),
        POOR: poor.sum(),
    }
    flagged = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    sentence = f"{counted(len(cases), 'new case')}{': ' if flagged else ', none flagged'}{flagged}."
    if agreement := cases.agreement:
        right, known = agreement
        taught = {"", *map(str, cases.readout.model.classes)}
        foreign = np.array([true not in taught for true in cases.labels or ()])
        if known := known - int(foreign.sum()):
            got = "are nearest to" if cases.no_match[~foreign].any() else "got"
            whose = " of a known class" * bool(foreign.any())
            share = percent(right / known)
            sentence += f" {right:,} of {known:,}{whose} {got} their true class ({share})."
        if foreign.any():
            sentence += (
                f" Of {foreign.sum():,} whose class the model lacks, "
                f"{cases.no_match[foreign].sum():,} had {NO_MATCH}."
            )
        if repeated := len(set(cases.names).intersection(cases.readout.data.names)):
            sentence += (
                f" But {repeated:,} bear the name of an object in the study: if they are the same "
                "objects, that share flatters."
            )
    return " ".join([sentence, *(note for note in cases.notes if fact_of(note).topic == "range")])


def _threshold(cases: NewCases) -> str:
    clusters = cases.readout.clusters
    assert clusters and clusters.threshold is not None
    return amount(clusters.threshold, clusters.unit)


def _reach_explanation(cases: NewCases, case: int, reach: Reach) -> str:
    readout, within = cases.readout, _threshold(cases)
    assert readout.clusters
    gap = f"{figure(cases.to_winner[case])} {readout.clusters.unit}".strip()
    clusters = listed([readout.names[at] for at in reach.clusters])
    alone = f"the singleton{'s' * (len(reach.singletons) > 1)} " + listed(
        [readout.data.names[at] for at in reach.singletons], _HITS_IN_A_CELL
    )
    if reach.outcome == "alone":
        near = cases.nearest_classes[case]
        return (
            f"No match. It stays alone: no cluster or singleton lies within {within}. The "
            f"nearest known object is at {gap}."
        ) + f" The nearest cluster is {near}." * bool(near)
    if reach.outcome == "pairs":
        return f"It joins no cluster, but lies within {within} of {alone}. That is a new cluster."
    verdict = f"It joins {clusters}, within {within}."
    if reach.outcome == "links":
        verdict = f"It links {clusters}: each lies within {within}, and the first is nearest."
    also = f" It is also within reach of {alone}." * bool(reach.singletons)
    return f"{verdict} The {_member(cases)} is at {gap}.{also}"


def explanation(cases: NewCases, case: int) -> str:
    """Say why one case got its verdict."""
    if cases.poor and cases.poorly_measured[case]:
        return f"It gets no verdict, since it has {cases.poor.fault}. {cases.poor.harm}"
    if cases.repeated[case]:
        namesake = cases.readout.data.names.index(cases.names[case])
        return f"It is {REPEAT}: {known_class(cases, namesake)}."
    if cases.reach is not None:
        return _reach_explanation(cases, case, cases.reach[case])
    readout, winner = cases.readout, int(cases.winners[case])
    if winner < 0 and not cases.no_match[case]:
        return "It joins no cluster, since the known object nearest to it was set aside."
    given, rival = cases.nearest_classes[case], cases.runner_up_classes[case]
    if cases.no_match[case]:
        why = f"It is unlike anything seen, and may fit none of the known {_group(cases)[1]}."
        if (new := cases.objects) and (recipe := readout.data.recipe):
            alone = replace(new, items=new.items[case : case + 1])
            why += " It lacks values, which may be why." * bool(notes_on_lacking(alone, recipe))
        return f"No match. {why}" + f" The nearest is {given}." * bool(given)
    if cases.confidence is None:
        verdict = f"It goes to {given}{', but it is a close call' * bool(cases.uncertain[case])}."
    else:
        caution = ", so it is a close call" * bool(cases.uncertain[case])
        verdict = (
            f"Its class is {given}, with {_confidence(cases.confidence[case])} confidence{caution}."
        )
    nearest = (
        f"Prototype {readout.names[winner]}"
        if readout.prototypes_decide
        else f"The {_member(cases)}"
    )
    where = " in the learned geometry" * bool(readout.model.learned)
    reason = f"{nearest} is at {figure(cases.to_winner[case])}{where}."
    if cases.to_winner[case] < 0:
        reason += " A negative value can occur with non-Euclidean data, and means very near."
    if case in cases.overruled:
        return f"{verdict} {reason} A prototype of {rival} is nearer, but {given} counts more."
    return f"{verdict} {reason}" + f" The runner-up is {rival}." * bool(rival)


def hits_caveat(cases: NewCases, hits: Sequence[Hits]) -> str:
    """Warn if these nearest objects were not chosen from all that are studied."""
    studied, counts = int(cases.readout.data.active.sum()), [each.compared for each in hits]
    least, most = min(counts), max(counts)
    if least == studied:
        return ""
    some = f"{least:,}" + f" to {most:,}" * (most > least) + f" of the {studied:,}"
    if cases.objects is None:
        return (
            f"Dissimilarities were given to only {some} known objects. The nearest are chosen "
            "from those, and another may be nearer."
        )
    return (
        f"The nearest known objects are chosen from {some}: those that lie towards the landmarks "
        "most as the case does. Another may be nearer."
    )


def tie_sentence(cases: NewCases, hits: Hits) -> str:
    """Say how many more objects are as near as the last one that is listed."""
    if not hits.tied:
        return ""
    last = dissimilarity_text(cases.readout.data, hits.dissimilarities[-1])
    return f"And {counted(hits.tied, 'more object')} just as near ({last})."


def case_notes(cases: NewCases) -> list[str]:
    """List cautions, then what was noticed in reading, then what the figures rest on."""
    notes = []
    if cases.outdated:
        notes.append(f"Since the model was trained, {' and '.join(cases.outdated)} have changed.")
    if len(cases) >= 5 and cases.unlike_anything.mean() > 0.5:
        notes.append(
            "Most cases have no match. Check that they were measured like the study's "
            "objects, and in the same unit."
        )
    notes += [*cases.notes, needs_sentence(len(cases.columns), len(cases.readout.data))]
    notes += filter(None, [hits_caveat(cases, cases.find_hits())])
    if cases.reach is not None:
        return notes + [_NOT_WITH_EACH_OTHER] * (len(cases) > 1)
    if cases.false_alarms is None:
        return [*notes, "The study has too few objects to give a confidence, or to flag odd cases."]
    held_out = counted(cases.held_out, "held-out training object")
    if cases.confidence is not None:
        notes.append(
            f"The confidence is calibrated on {held_out}. It holds for cases drawn like those."
        )
    return [
        *notes,
        f"Up to {percent(cases.false_alarms)} of ordinary cases read “{NO_MATCH}”. "
        "A new kind of case that resembles a known one can pass unflagged.",
    ]


def brief_case_sheet(cases: NewCases) -> Sheet:
    """Tabulate the cases to fit a screen, with the mistakes spelt out."""
    case, verdict, _, *rest = case_sheet(cases).columns
    given = zip(cases.verdicts, cases.nearest_classes, strict=True)
    spelt = [f"{said} (nearest: {near})" if near and near != said else said for said, near in given]
    columns = {cells.title: cells for cells in rest if cells.title in _BRIEF}
    if "flag" in columns:
        flags = [UNCERTAIN * bool(each) for each in cases.uncertain]
        meaning = columns["flag"].explanation.partition(" Unlike")[0]
        columns["flag"] = Cells("flag", flags, None, meaning)
    if cases.labels is not None:
        truths = zip(cases.labels, cases.classes, cases.wrong & ~cases.no_match, strict=True)
        said = [f"{true}, not {given}" if wrong else true for true, given, wrong in truths]
        columns["true class"] = Cells("true class", said)
    names, found = cases.readout.data.names, cases.find_hits()
    nearest = [names[hits.objects[0]] if hits.compared else "" for hits in found]
    gaps = [hits.dissimilarities[0] if hits.compared else None for hits in found]
    if cases.reach is not None:
        # Beside the gap to a singleton, a far cluster's name would read as a near miss.
        spelt = list(cases.verdicts)
        nearest = [
            f"{name} ({known_class(cases, hits.objects[0])})" if name else ""
            for name, hits in zip(nearest, found, strict=True)
        ]
    return Sheet(
        cases.title,
        (
            case,
            replace(verdict, values=spelt),
            *(cells for cells in columns.values() if cells.show or any(cells.values)),
            Cells("nearest object", nearest, None, "The known object most like the case."),
            *(_match(cases) or [Cells("to nearest", gaps, figure, _TO_NEAREST)]),
        ),
    )


def case_sheet(cases: NewCases) -> Sheet:
    """Tabulate the cases in full, without the columns that the model has no use for."""
    names, everyone = (*cases.readout.names, ""), range(len(cases))
    title, has_classes = _group(cases)[0], bool(len(cases.readout.model.classes))
    close = f"under {percent(UNCERTAIN_BELOW)} confidence"
    if cases.confidence is None:
        close = f"the runner-up within {percent(NEARLY_A_TIE - 1)}"
    columns = [Cells("case", cases.names), Cells(title, cases.verdicts)]
    if cases.confidence is not None:
        meaning = "How often such verdicts were right on held-out training objects."
        columns.append(Cells("confidence", cases.confidence, _confidence, meaning))
    meaning = f"Uncertain: {close}. Unlike anything: farther out than held-out training objects."
    flags = Cells("flag", [_flag(cases, case) for case in everyone], None, meaning)
    columns += [flags] if cases.reach is None else _reach_cells(cases, cases.reach)
    meaning = f"Also for a case with {NO_MATCH}, which may well not belong to it."
    columns.insert(2, Cells(f"nearest {title}", cases.nearest_classes, None, meaning))
    if cases.labels is not None:
        columns.append(Cells("true class", cases.labels))
    columns += [Cells(part, cells) for part, cells in cases.name_parts.items()]
    if has_classes:
        columns.append(Cells("prototype", [names[winner] for winner in cases.winners]))
    nearest = "prototype" if cases.readout.prototypes_decide else _member(cases)
    nearest += ", or without a cluster to the nearest known object" * bool(cases.winners.min() < 0)
    unit = unit_note(cases.readout.model)
    columns += [
        Cells("dissimilarity", cases.to_winner, figure, f"To the {nearest}. {unit}".strip()),
        Cells("runner-up", cases.runner_up_classes, None, f"The next nearest {title}."),
    ]
    if has_classes:
        columns.append(Cells("its prototype", [names[rival] for rival in cases.runners_up]))
    meaning = f"Of any {title}, each with its own, and with how near it is to the case."
    columns += _match(cases)
    columns.append(Cells("nearest known objects", _hit_texts(cases), None, meaning))
    texts = [_listed(cases, each.objects, each.values) for each in map(cases.exemplars, everyone)]
    meaning = "The objects that stand for its prototype, each with the case's dissimilarity to it."
    return Sheet(cases.title, (*columns, Cells("exemplars", texts, None, meaning)))


def _reach_cells(cases: NewCases, reached: Sequence[Reach]) -> list[Cells]:
    clusters, known = cases.readout.names, cases.readout.data.names
    others = [
        "; ".join(
            [clusters[at] for at in each.clusters[1:]] + [known[at] for at in each.singletons]
        )
        for each in reached
    ]
    outcomes, within = [_OUTCOMES[each.outcome][0] for each in reached], _threshold(cases)
    for case in np.flatnonzero(cases.repeated):
        outcomes[case], others[case] = "", ""
    if cases.poor:
        for case in cases.poor.objects:
            outcomes[case], others[case] = cases.poor.fault, ""
    return [
        Cells("outcome", outcomes, None, f"By what lies within {within} of the case."),
        Cells("also within reach", others, None, f"Other clusters and singletons within {within}."),
    ]


def _match(cases: NewCases) -> list[Cells]:
    data = cases.readout.data
    if (worded := _own_words(data)) is None and not data.unit:
        return []
    quantity, write = worded or (data.unit, figure)
    texts = [write(hits.dissimilarities[0]) if hits.compared else "" for hits in cases.find_hits()]
    return [Cells(quantity, texts, None, _TO_NEAREST)]


def _member(cases: NewCases) -> str:
    """A large clustering places a case by a sample of its objects."""
    clusters = cases.readout.clusters
    linkage = clusters.found.linkage if cases.reach and clusters and clusters.found else None
    if linkage in ("average", "complete"):
        return f"cluster's {'average' if linkage == 'average' else 'farthest'} member"
    sampled = len(cases.columns) < cases.readout.data.trainable.sum()
    return f"cluster's nearest {'sampled ' * bool(sampled)}member"


def _group(cases: NewCases) -> tuple[str, str]:
    if not cases.readout.prototypes_decide:
        return "cluster", "clusters"
    return ("class", "classes") if len(cases.readout.model.classes) else ("typical case", "kinds")


def _hit_texts(cases: NewCases) -> list[str]:
    data = cases.readout.data

    def one(index: int, value: float) -> str:
        facts = filter(None, [known_class(cases, index), dissimilarity_text(data, value)])
        return f"{data.names[index]} ({', '.join(facts)})"

    return [
        "; ".join(map(one, hits.objects.tolist(), hits.dissimilarities.tolist()))
        + f" and {hits.tied:,} more as near" * bool(hits.tied)
        for hits in (each.first(_HITS_IN_A_CELL) for each in cases.find_hits())
    ]


def _listed(cases: NewCases, objects: Indices, values: Floats) -> str:
    names, pairs = cases.readout.data.names, zip(objects.tolist(), values.tolist(), strict=True)
    return "; ".join(f"{names[index]} ({figure(value)})" for index, value in pairs)
