"""The section on the current model: its scores, and its prototypes or clusters."""

from dataclasses import replace

from explorer.charts.catalogue import Showing
from explorer.charts.map_scene import MapStyle
from explorer.charts.sheets.clusters import cluster_score_sheet
from explorer.charts.sheets.evaluation import share
from explorer.charts.sheets.sheet import Cells, Sheet, whole
from explorer.charts.words.clusters import cluster_cautions, why_markers_differ
from explorer.charts.words.scores import CHECK_SCORE, TRAINING_FIT, cautions, score_text
from explorer.core.progress import Progress, within
from explorer.core.wording import figure
from explorer.export.report.blocks import (
    Block,
    Fact,
    Facts,
    Heading,
    Section,
    Text,
    cautioned,
)
from explorer.export.report.figures import CURVE, figure_of
from explorer.export.report.prototypes import prototype_blocks
from explorer.study.clusters import Clusters, assess
from explorer.study.scorecard import Scorecard


def model_section(showing: Showing, scores: Scorecard, progress: Progress) -> Section | None:
    state, trained = showing.state, showing.state.trained
    if trained is None or state.current is None:
        return None
    blocks: list[Block] = [Text(trained.summary, "verdict")]
    if trained.clusters:
        blocks += cautioned(
            cautions(state, scores, advising=False)
            + cluster_cautions(trained.clusters, advising=False)
        )
        blocks += _cluster_scores(showing, trained.clusters, within(progress, 0, 0.6))
    else:
        named = (
            ("Training fit", scores.training, TRAINING_FIT),
            ("Check score", scores.check, CHECK_SCORE),
        )
        facts = [Fact(title, score_text(score), text) for title, score, text in named if score]
        blocks += [Facts(facts)] * bool(facts) + cautioned(cautions(state, scores, advising=False))
    if len(state.models) > 1:
        titles = [state.title_of(at) for at in range(len(state.models))]
        titles[state.current] += " (shown here)"
        columns = (Cells("Model", titles), Cells("Is", [m.summary for m in state.models]))
        blocks.append(Sheet("The models of this study", columns))
    scene = replace(showing.scene(), style=MapStyle())
    count, stage = showing.selection.exemplar_count, within(progress, 0.6, 1)
    blocks += [Heading("Exemplars"), *prototype_blocks(scene, count, bool(trained.sparsity), stage)]
    return Section(f"{trained.noun.capitalize()}s", blocks)


def _cluster_scores(showing: Showing, clusters: Clusters, progress: Progress) -> list[Block]:
    blocks: list[Block] = []
    found = clusters.found
    blocks += [Text(note, "aside") for note in found.clusterer.notes] if found else []
    if len(scores := cluster_score_sheet(assess(showing.data, clusters, within(progress, 0, 0.8)))):
        blocks.append(scores)
    alternatives = found.search.alternatives if found else ()
    if others := [other for other in alternatives if other.sigma != clusters.fitted.sphere.sigma]:
        columns = (
            Cells("Clusters", [other.n_clusters for other in others], whole),
            Cells("Sigma", [other.sigma for other in others], figure),
            Cells("Share of outliers", [other.outlier_share for other in others], share),
            Cells("Support, from 0 to 1", [other.support for other in others], "{:.2f}".format),
        )
        blocks.append(Sheet("Other clusterings that the search found", columns))
    if found:
        why = why_markers_differ(found) if found.search.found_groups else ""
        lead = f"How the result depends on the kernel’s width. {why}".strip()
        blocks.append(
            figure_of("sigma", showing, within(progress, 0.8, 1), "Sigma curve", lead, CURVE)
        )
    return blocks
