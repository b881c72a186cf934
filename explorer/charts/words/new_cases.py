"""The sentences and the table about new cases, the same in the window and on the command line."""

from collections.abc import Sequence

import numpy as np

from explorer.charts.sheets.sheet import Cells, Sheet
from explorer.core.wording import counted, figure, percent
from explorer.study.new_cases import NEARLY_A_TIE, UNCERTAIN_BELOW, NewCases

UNLIKE, UNCERTAIN = "unlike anything", "uncertain"
_VERDICT = ("case", "class", "cluster", "typical case", "confidence", "flag", "true class")
_BRIEF = (*_VERDICT, "prototype", "runner-up")


def _confidence(share: float) -> str:
    """Rounded down, so that an uncertain case never reads as reaching the threshold."""
    return percent(np.floor(100 * share) / 100)


def flag(cases: NewCases, case: int) -> str:
    return UNLIKE if cases.unlike_anything[case] else UNCERTAIN if cases.uncertain[case] else ""


def needs_sentence(needed: int, total: int) -> str:
    if needed == total:
        return f"The model compares a new case with all {total:,} objects of the study."
    return f"The model compares a new case with only {needed:,} of the study's {total:,} objects."


def case_summary(cases: NewCases) -> str:
    """How many there are, how many are flagged, and how many got their true class."""
    counts = {UNCERTAIN: cases.uncertain.sum(), f"{UNLIKE} seen": cases.unlike_anything.sum()}
    flagged = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    sentence = f"{counted(len(cases), 'new case')}{': ' if flagged else ', none flagged'}{flagged}."
    if agreement := cases.agreement:
        right, known = agreement
        sentence += f" {right:,} of {known:,} got their true class ({percent(right / known)})."
        if repeated := len(set(cases.names).intersection(cases.readout.data.names)):
            sentence += (
                f" But {repeated:,} bear the name of an object in the study: if they are the same "
                "objects, that share flatters."
            )
    return sentence


def explanation(cases: NewCases, case: int) -> str:
    """Why one case got its verdict."""
    readout, winner = cases.readout, int(cases.winners[case])
    given, rival = cases.classes[case], cases.runner_up_classes[case]
    if cases.unlike_anything[case]:
        verdict = (
            f"It is unlike anything seen, and may fit none of the known {_group(cases)[1]}. "
            f"The nearest is {given}."
        )
    elif cases.confidence is None:
        verdict = f"It goes to {given}{', but it is a close call' * bool(cases.uncertain[case])}."
    else:
        caution = ", so it is a close call" * bool(cases.uncertain[case])
        verdict = (
            f"Its class is {given}, with {_confidence(cases.confidence[case])} confidence{caution}."
        )
    nearest = (
        "The cluster's nearest member" if readout.clusters else f"Prototype {readout.names[winner]}"
    )
    reason = f"{nearest} is at {figure(cases.to_winner[case])}."
    if cases.to_winner[case] < 0:
        reason += " A negative value can occur with non-Euclidean data, and means very near."
    return f"{verdict} {reason}" + f" The runner-up is {rival}." * bool(rival)


def case_notes(cases: NewCases) -> list[str]:
    """Cautions, then what was noticed in reading, then what the figures rest on."""
    notes = []
    if cases.outdated:
        notes.append(f"Since the model was trained, {' and '.join(cases.outdated)} have changed.")
    if len(cases) >= 5 and cases.unlike_anything.mean() > 0.5:
        notes.append(
            "Most cases are unlike anything seen. Check that they were measured like the study's "
            "objects, and in the same unit."
        )
    notes += [*cases.notes, needs_sentence(len(cases.columns), len(cases.readout.data))]
    if cases.false_alarms is None:
        return [*notes, "The study has too few objects to give a confidence, or to flag odd cases."]
    held_out = counted(cases.held_out, "held-out training object")
    if cases.confidence is not None:
        notes.append(
            f"The confidence is calibrated on {held_out}. It holds for cases drawn like those."
        )
    return [
        *notes,
        f"Up to {percent(cases.false_alarms)} of ordinary cases are flagged as unlike anything. "
        "A new kind of case that resembles a known one can pass unflagged.",
    ]


def brief_case_sheet(cases: NewCases) -> Sheet:
    """What fits on a screen, with the mistakes spelt out."""
    sheet = case_sheet(cases)
    columns = {cells.title: cells for cells in sheet.columns if cells.title in _BRIEF}
    if cases.labels is not None:
        truths = zip(cases.labels, cases.classes, cases.wrong, strict=True)
        spelt = [f"{true}, not {given}" if wrong else true for true, given, wrong in truths]
        columns["true class"] = Cells("true class", spelt)
    return Sheet(sheet.title, tuple(columns.values()))


def case_sheet(cases: NewCases) -> Sheet:
    """A column that the model has no use for is left out."""
    names, everyone = (*cases.readout.names, ""), range(len(cases))
    title, has_classes = _group(cases)[0], bool(len(cases.readout.model.classes))
    close = f"under {percent(UNCERTAIN_BELOW)} confidence"
    if cases.confidence is None:
        close = f"the runner-up within {percent(NEARLY_A_TIE - 1)}"
    columns = [Cells("case", cases.names), Cells(title, cases.classes)]
    if cases.confidence is not None:
        meaning = "How often such verdicts were right on held-out training objects."
        columns.append(Cells("confidence", cases.confidence, _confidence, meaning))
    meaning = f"Uncertain: {close}. Unlike anything: farther out than held-out training objects."
    columns.append(Cells("flag", [flag(cases, case) for case in everyone], None, meaning))
    if cases.labels is not None:
        columns.append(Cells("true class", cases.labels))
    if has_classes:
        columns.append(Cells("prototype", [names[winner] for winner in cases.winners]))
    nearest = "cluster's nearest member" if cases.readout.clusters else "prototype"
    meaning = "The objects behind the verdict, each with the case's dissimilarity to it."
    columns += [
        Cells("dissimilarity", cases.to_winner, figure, f"To the {nearest}."),
        Cells("runner-up", cases.runner_up_classes, None, f"The next nearest {title}."),
    ]
    if has_classes:
        columns.append(Cells("its prototype", [names[rival] for rival in cases.runners_up]))
    return Sheet(cases.title, (*columns, Cells("exemplars", _exemplar_texts(cases), None, meaning)))


def _group(cases: NewCases) -> tuple[str, str]:
    if cases.readout.clusters:
        return "cluster", "clusters"
    return ("class", "classes") if len(cases.readout.model.classes) else ("typical case", "kinds")


def _exemplar_texts(cases: NewCases) -> Sequence[str]:
    names, texts = cases.readout.data.names, []
    for exemplars in map(cases.exemplars, range(len(cases))):
        pairs = zip(exemplars.objects.tolist(), np.asarray(exemplars.values).tolist(), strict=True)
        texts.append("; ".join(f"{names[index]} ({figure(value)})" for index, value in pairs))
    return texts
