"""What Teach says: the suggestion, how far the work is, and how many suggestions are right."""

from explorer.core.wording import counted, percent, shortened
from explorer.study.teaching import Question, RunningEstimate, SuggestedLabels

ESTIMATE_MEANING = (
    "Now and then an object is drawn at random, and its suggestion is hidden until you have "
    "answered. Only these checks count, since the other questions are chosen for being hard, and "
    "only the recent ones, since suggestions improve. The range is a 95% confidence interval."
)
_CLOSE_CALL = 0.15
_WIDE_RANGE, _MOSTLY_RIGHT = 0.3, 0.8


def prompt(question: Question, unticked: bool) -> tuple[str, str]:
    """Give the headline beside an object, and a sentence on it."""
    if question.is_check:
        return "Random check", (
            "Give its class from the object alone. The suggestion, the neighbours and its place "
            "on the map are hidden, so that they cannot sway you."
        )
    if unticked:
        return "What is this?", "You unticked its suggestion. Its nearest labelled objects:"
    if not question.suggested:
        return "What is this?", "Press N and type its class. Each answer is spread to the others."
    doubt = "A close call. " * (0 < question.strength < _CLOSE_CALL)
    return (
        f"Suggested: {shortened(question.suggested, 40)}",
        f"{doubt}Its nearest labelled objects:",
    )


def tally(found: SuggestedLabels) -> str:
    accepted, pending = int(found.accepted.sum()), int(found.pending.sum())
    labelled = int((found.codes >= 0).sum()) - accepted - pending
    return f"{labelled:,} labelled, {accepted:,} accepted, {pending:,} suggested"


def estimate_text(estimate: RunningEstimate | None) -> str:
    """Say how many suggestions are right, and what to do next."""
    if estimate is None:
        return (
            "It is not known yet how many suggestions are right. Random checks will tell: they "
            "start by themselves after the first answers."
        )
    if estimate.high < _MOSTLY_RIGHT:
        advice = "Keep answering to improve them."
    elif estimate.high - estimate.low > _WIDE_RANGE:
        advice = "More checks (C) narrow this range."
    else:
        advice = "If that is good enough, stop and accept them (P)."
    return (
        f"Probably {percent(estimate.low)} to {percent(estimate.high)} of the suggestions are "
        f"right: you agreed in {estimate.right} of {counted(estimate.checks, 'random check')}. "
        f"{advice}"
    )
