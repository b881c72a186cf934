"""`cluster`: the clusters, with their scores beside those of k-means."""

import argparse
import json
from dataclasses import asdict, replace
from math import isnan

from explorer.charts.sheets.models import cluster_score_sheet
from explorer.charts.words.cluster_evidence import how_real, in_brief
from explorer.charts.words.descriptions import cluster_cautions
from explorer.cli.files import check_output, study_of
from explorer.cli.options import estimator_of
from explorer.cli.terminal import as_text, note_lines, progress_line
from explorer.core.progress import within
from explorer.core.wording import figure
from explorer.export.spreadsheets import save_clusters
from explorer.export.style import table_format
from explorer.learning.clusters.clustering import each_alone
from explorer.learning.clusters.evidence import ClusterEvidence
from explorer.learning.methods.method import CLUSTERS
from explorer.learning.methods.svc import cluster_summary
from explorer.study.clusters import Assessment, assess
from explorer.study.levels import supported_levels
from explorer.study.readout import Readout

_EXEMPLARS = 3


def run(options: argparse.Namespace) -> None:
    if options.output:
        check_output(options, options.output)
        table_format(options.output)
    with progress_line() as progress:
        study = study_of(options, within(progress, 0, 0.2))
        study.train(estimator_of(options, CLUSTERS), within(progress, 0.2, 0.5))
        evidence = study.cluster_evidence(within(progress, 0.5, 0.9))
        readout = study.readout
        assert readout and readout.clusters
        assessment = assess(study.data, readout.clusters, within(progress, 0.9, 1))
    if options.output:
        save_clusters(readout, evidence, options.output)
    print((_as_json if options.json else _as_text)(readout, assessment, evidence))


def _exemplars(readout: Readout, cluster: int) -> list[str]:
    return [readout.data.names[i] for i in readout.exemplars(cluster, _EXEMPLARS).objects]


def _notes(readout: Readout, assessment: Assessment) -> list[str]:
    clusters = assessment.clusters
    return [*cluster_cautions(clusters), *clusters.notes, *readout.data.notes]


def _as_text(readout: Readout, assessment: Assessment, evidence: ClusterEvidence) -> str:
    found = assessment.clusters.found
    assert found
    lines = [f"{readout.data.title}: {cluster_summary(assessment.clusters)}.", ""]
    for cluster, (name, size) in enumerate(zip(readout.names, readout.field_sizes, strict=True)):
        real, examples = in_brief(evidence, cluster), ", ".join(_exemplars(readout, cluster))
        lines.append(f"{name:<5}{size:>7,}   {real:<18}such as {examples}")
    if verdict := how_real(evidence):
        lines += ["", verdict, "The number after each cluster's separation is its stability."]
    if len(scores := cluster_score_sheet(assessment)):
        lines += ["", as_text(replace(scores, title="", columns=scores.columns[:-1]))]
    in_use, recommended = assessment.clusters.fitted.count, found.clustering.count
    if levels := sorted({recommended, *supported_levels(found)} - {in_use}):
        lines += ["", "Other levels:"]
        lines += [
            f"  --clusters {count:<5}{'recommended' if count == recommended else 'well supported'}"
            for count in levels
        ]
    if found.search and (others := found.search.alternatives):
        lines += ["", "Other contours:"]
        lines += [
            f"{other.n_clusters:>4} clusters, support {figure(other.support)}: "
            f"--sigma {other.sigma:.6g} --outlier-share {other.outlier_share:g}"
            for other in others
        ]
    return "\n".join(lines + note_lines(_notes(readout, assessment)))


def _as_json(readout: Readout, assessment: Assessment, evidence: ClusterEvidence) -> str:
    clustering, found = assessment.clusters.clustering, assessment.clusters.found
    assert found
    sphere, others = clustering.sphere, found.search.alternatives if found.search else ()
    facts = {
        "n_clusters": clustering.count,
        "basis": clustering.basis,
        "recommended_level": found.clustering.count,
        "supported_levels": supported_levels(found),
        "threshold": clustering.threshold,
        "sigma": sphere and sphere.sigma,
        "outlier_share": sphere and sphere.outlier_share,
        "found_groups": found.has_groups,
        "sigma_from_labels": assessment.clusters.used_labels,
        "sizes": clustering.sizes.tolist(),
        "how_real": how_real(evidence),
        "separation": evidence.separation,
        "stability": [None if isnan(value) else value for value in evidence.stability],
        "exemplars": [_exemplars(readout, cluster) for cluster in range(clustering.count)],
        "scores": asdict(assessment.scores),
        "original_scores": assessment.original_scores and asdict(assessment.original_scores),
        "kmeans_scores": asdict(assessment.kmeans_scores),
        "alternatives": [asdict(other) for other in others],
        "names": readout.data.names,
        "labels": each_alone(clustering.labels, assessment.clusters.singletons).tolist(),
        "singletons": assessment.clusters.singletons.tolist(),
        "outliers": clustering.outliers.tolist(),
        "notes": _notes(readout, assessment),
    }
    return json.dumps(facts)
