"""The report's first section: the headline figures, and all that casts doubt on them."""

from collections.abc import Iterator, Sequence
from typing import Any

from explorer.charts.catalogue import Showing
from explorer.charts.sheets.catalogue import evidence_verdict
from explorer.charts.sheets.evaluation import share
from explorer.charts.words.cluster_evidence import how_real
from explorer.charts.words.descriptions import cluster_cautions
from explorer.charts.words.measures import finding
from explorer.charts.words.scores import cautions, gain_text, score_text
from explorer.core.wording import counted
from explorer.data.labels import unused_replicates
from explorer.data.notes import fact_of
from explorer.export.lineage import lineage_of
from explorer.export.report.blocks import (
    Block,
    Fact,
    Facts,
    Items,
    Section,
    Text,
    cautioned,
    first_few,
)
from explorer.export.report.evaluation import (
    as_named,
    cautions_about,
    is_of_another_model,
    ordered_evidence,
)
from explorer.export.report.methods import covers_current_model
from explorer.learning.evaluation.results import CrossValidation
from explorer.study.cluster_evidence import evidence_for
from explorer.study.data_edits import class_sizes
from explorer.study.scorecard import Scorecard, gain_over
from explorer.study.state import Evidence, State, dismissed_objects
from explorer.study.study import Study

_MOST_SIZES, _MOST_TRAITS = 12, 3
_EARLIER = "Results from before the last change of the data are under “Evaluation”."


def summary_section(
    study: Study, showing: Showing, doubted: int, odd: int, remarks: Sequence[str]
) -> Section:
    """Make the summary. `doubted` and `odd` count the objects that “Worth a look” still lists."""
    state, data, trained = showing.state, showing.data, showing.state.trained
    scores = study.scores_of(showing.readout) if showing.readout else Scorecard()
    tiles = [Fact("Objects", f"{int(data.active.sum()):,}")]
    if classes := len(class_sizes(data)):
        tiles.append(Fact("Classes", f"{classes:,}"))
    said, warnings = list[Block](), cautions(state, scores, advising=False)
    if trained:
        noun = f"{trained.noun.capitalize()}s"
        found = trained.rules.found if trained.is_built_in else "The model has"
        tiles.append(Fact(noun, f"{len(trained.model.prototypes):,}"))
        said.append(Text(f"{found} {trained.summary} {finding(trained)}".strip()))
        if news := [note for note in data.notes if fact_of(note).topic == "regrouped"]:
            said.append(Text(f"The latest addition: {news[-1]}"))
        said += _types(showing)
        if trained.clusters and showing.readout:
            if verdict := how_real(evidence_for(showing.data, trained.clusters)):
                said.append(Text(verdict))
            warnings += cluster_cautions(trained.clusters, advising=False)
    else:
        said.append(Text("No model has been trained."))
    tiles += _accuracy(state, scores)
    said += map(Text, _about_the_edits(study, scores))
    for evidence in ordered_evidence(state):
        if state.outdating(evidence):
            warnings.append(_EARLIER)
        elif is_of_another_model(state, evidence):
            continue
        elif verdict := evidence_verdict(as_named(state, evidence)):
            said.append(Text(verdict + _on_the_originals(evidence)))
            warnings += cautions_about(state, evidence)
    if doubted:
        objects = counted(doubted, "object")
        said.append(Text(f"For {objects}, the label is in doubt; see “Doubtful labels”."))
    if odd:
        objects = counted(odd, "odd object")
        warnings.append(
            f"The analysis still includes {objects}, empty or far from the rest; see “Odd objects”."
        )
    checked = {
        "doubtful label": len(dismissed_objects(state.dismissed, "label", data)),
        "odd object": len(dismissed_objects(state.dismissed, "stray", data)),
    }
    if kept := [counted(count, noun) for noun, count in checked.items() if count]:
        said.append(Text(f"Checked and kept: {' and '.join(kept)}."))
    warnings += filter(None, [unused_replicates(data, advising=False)])
    asides = [Text(remark, "aside") for remark in remarks]
    return Section("Summary", [Facts(tiles, "tiles"), *said, *cautioned(warnings), *asides])


def _types(showing: Showing) -> list[Block]:
    """Say in a line what each of the largest prototypes or clusters is."""
    if (readout := showing.readout) is None:
        return []
    sizes, types = readout.field_sizes, showing.types
    order = sorted(readout.by_class, key=lambda at: -sizes[at])
    lines = []
    for at in order:
        traits = (*types[at].traits[:_MOST_TRAITS], *types[at].metadata_traits[:1])
        marks = "; ".join(dict.fromkeys(trait.phrase for trait in traits))
        lines.append(
            f"{readout.names[at]} ({counted(int(sizes[at]), 'object')})"
            + f": {marks}" * bool(marks)
        )
    if any(each.traits or each.metadata_traits for each in types):
        return [Items(first_few(lines, _MOST_SIZES), "")]
    named = first_few([f"{readout.names[at]} ({sizes[at]:,})" for at in order], _MOST_SIZES)
    return [Text(f"Members: {', '.join(named)}.")]


def _accuracy(state: State, scores: Scorecard) -> list[Fact]:
    """Give only the figures that describe the model as it is saved."""
    tiles, validation = [], state.latest(CrossValidation)
    usable = validation and not (
        state.outdating(validation) or is_of_another_model(state, validation)
    )
    if validation and usable and covers_current_model(state, result := validation.result):
        tiles.append(
            Fact("Cross-validated accuracy", share(result.accuracy(result.outcomes[0]).mean))
        )
    if scores.check:
        tiles.append(Fact("Check score", score_text(scores.check)))
    return tiles or [Fact("On new objects", "not tested")] * bool(scores.training)


def _about_the_edits(study: Study, scores: Scorecard) -> Iterator[str]:
    if scores.check and study.readout and (earlier := study.before_edits()):
        yield gain_text(gain_over(earlier.model, study.readout))
    if (lineage := lineage_of(study)) and lineage.edited_last:
        yield "Some edits by hand came after the last refining."


def _on_the_originals(evidence: Evidence[Any]) -> str:
    if not isinstance(original := evidence.original, CrossValidation):
        return ""
    accuracy = share(original.accuracy(original.outcomes[0]).mean)
    return f" Before any label was corrected or object excluded: {accuracy}."
