"""How the current model was made, as sentences for a paper."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from explorer.core.wording import counted
from explorer.export.lineage import Lineage
from explorer.export.report.blocks import joined
from explorer.learning.methods.method import Training, shared_sentences
from explorer.study.data_edits import edited
from explorer.study.state import State
from explorer.study.trained import TrainedModel


def model_methods(lineage: Lineage, state: State) -> Iterator[str]:
    """The method's own paragraph, and then what was done to the model."""
    first = lineage.first
    # A clustering of the user's own is still a sphere, which the study can tune.
    if first.is_built_in or first.clusters:
        yield from first.rules.paragraph(replace(_training(first), tuned=lineage.now.clusters))
    else:
        yield f"{_count(first)} were learned by a method of the authors’ own, {first.method}."
    yield from shared_sentences(first.settings)
    yield from _afterwards(lineage, lineage.changes_in(state))


def _afterwards(lineage: Lineage, later: Sequence[str]) -> Iterator[str]:
    """In the order in which the data were changed and the prototypes learnt from them."""
    refined, left = lineage.refined, f"which left {_count(lineage.now)}"
    further = "trained further from where they stood"
    by_hand = ["edited by hand"] * lineage.now.by_hand
    extended = [f"extended by {counted(lineage.added, 'added object')}"] * bool(lineage.added)
    if refined and lineage.corrected:
        final = " to those described here" * (not later)
        yield f"After this training, {joined(lineage.corrected)} were changed{final}."
        objects = _training(refined).objects(labelled=refined.is_classifier)
        text = f"The prototypes were then {further}, on {objects}"
        if others := by_hand + extended:
            text += f". They were also {joined(others)}"
        yield f"{text}, {left}."
    elif lineage.reshaped:
        done = joined(by_hand + [further] * bool(refined) + extended)
        yield f"The prototypes were then {done or 'given the merged classes'}, {left}."
    if lineage.edited_last:
        yield "The last edits by hand came after that further training."
    if later:
        training = "the last training" if refined else "this training"
        yield f"After {training}, {joined(later)} were changed to those described here."


def _count(trained: TrainedModel) -> str:
    return counted(len(trained.model.prototypes), "prototype")


def _training(trained: TrainedModel) -> Training:
    data = edited(trained.base, trained.edits)
    return Training(trained.values, trained.model, data, trained.clusters)
