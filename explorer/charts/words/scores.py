"""Scores in words, each named for what it is."""

import numpy as np

from explorer.core.wording import counted, percent
from explorer.learning.model import Model
from explorer.study.data_edits import DataEdits
from explorer.study.scorecard import Gain, Score, Scorecard
from explorer.study.state import State

TRAINING_FIT = (
    "The share of the training objects that get their own class. It flatters: expect less on new "
    "objects."
)
_LEARNED_FIT = (
    "The share of the training objects that get their own class, each placed in the learned "
    "geometry as if its class were unknown. It is no test: the prototypes and the choice of "
    "geometry have seen them, so expect less on new objects."
)
CHECK_SCORE = (
    "The share of the check set that gets its own class. Training never saw those objects."
)
NOT_TESTED = (
    "The edited model is not tested: cross-validation cannot repeat edits by hand, and it has no "
    "check set."
)
_CHANCE = 0.05


def fit_meaning(model: Model | None) -> str:
    """Say what a model's training fit is."""
    return _LEARNED_FIT if model and model.learned else TRAINING_FIT


def score_text(score: Score | None) -> str:
    """Write a score as a percentage, or nothing if there is none."""
    return "" if score is None else percent(score.value, 1)


def gain_text(gain: Gain) -> str:
    """Say whether the edits helped."""
    text = f"Before the edits the check score was {percent(gain.before, 1)}."
    if not (gain.better or gain.worse):
        return f"{text} They made no object of the check set right or wrong."
    judgement = "is more than" if gain.p < _CHANCE else "may well be"
    return (
        f"{text} They made {counted(gain.better, 'object')} of the check set right and "
        f"{gain.worse:,} wrong, which {judgement} chance."
    )


def use_of_accepted(edits: DataEdits) -> str:
    """Say what the accepted suggestions are used for."""
    if edits.accepted_for_training:
        return (
            "Accepted suggestions serve to train a model. No score counts them, and "
            "cross-validation also trains without them."
        )
    return (
        "No score counts the accepted suggestions. Training leaves them out too, as they came "
        "from labels that are now in the check set."
    )


def few_taught(edits: DataEdits, labelled: int) -> str:
    """Say why cross-validation undersells a model that has learnt from Teach's suggestions."""
    accepted = sum(map(len, edits.taught.accepted.values()))
    return (
        f"These figures are probably too low: they rest on the {labelled:,} labelled objects "
        "alone, and Teach asks about the hardest. Its random checks are the better guide."
    ) * bool(edits.accepted_for_training and edits.taught.checks and accepted > labelled)


def cautions(state: State, scores: Scorecard, advising: bool = True) -> list[str]:
    """List what a reader must know before trusting the current model's scores.

    What to do about it is only for whoever has the study open: an export is not `advising`.
    """
    trained, said = state.trained, list[str]()
    if trained is None:
        return said
    if changes := state.outdating(trained):
        remedy = "Refine, or train again" if trained.can_be_edited else "Find them again"
        if trained.can_be_edited and scores.training is None:
            remedy = "Train again"
        outdated = f"Outdated: {' and '.join(changes)} have changed since training."
        said.append(outdated + f" {remedy}." * advising)
    elif any(
        p.pinned and np.isin(p.support, state.edits.excluded).any()
        for p in trained.model.prototypes
    ):
        said.append("A pinned prototype is still made in part of excluded objects.")
    if scores.training and state.circularity:
        said.append(state.circularity)
    if scores.training and scores.labelled:
        labelled, total = scores.labelled
        said.append(f"The scores count only the {labelled:,} of {total:,} objects with a class.")
    if scores.training and any(map(len, state.edits.taught.accepted.values())):
        said.append(use_of_accepted(state.edits))
    named = (("training fit", scores.training), ("check score", scores.check))
    originals = [
        f"{name} {percent(score.original, 1)}"
        for name, score in named
        if score and score.original is not None
    ]
    if originals:
        counts = {"relabelled": scores.relabelled, "excluded": scores.excluded}
        changed = " and ".join(f"{counted(n, 'object')} {what}" for what, n in counts.items() if n)
        said.append(f"{changed}. On the original labels and objects: {', '.join(originals)}.")
    if scores.check and scores.check_watched:
        said.append("Editing went on after a look at the check score, so it is not independent.")
    if scores.training and trained.by_hand and scores.check is None and not advising:
        said.append(NOT_TESTED)
    if scores.training and len(state.edits.check) and not state.is_checked(trained):
        seen = "This model has seen the check set, so it gets no check score."
        said.append(seen + " Train again." * advising)
    elif scores.training and len(state.edits.check) and scores.check is None:
        empty = "No labelled object of the check set is studied now."
        said.append(empty + " Give it up in the Data menu." * advising)
    return said
