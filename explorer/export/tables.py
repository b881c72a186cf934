"""Results as tables for a spreadsheet."""

import csv
import io
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.files import replacing
from explorer.data.names import guarded
from explorer.study.readout import Readout


def save_clusters(readout: Readout, path: Path) -> None:
    """Each object's cluster as CSV, which also opens as a label table."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"The clusters are written as CSV. End “{path.name}” with .csv.")
    assert readout.clusters
    clustering, text = readout.clusters.clustering, io.StringIO()
    rows = zip(readout.data.names, clustering.labels, clustering.outliers, strict=True)
    writer = csv.writer(text)
    writer.writerow(["id", "cluster", "outlier"])
    writer.writerows(
        (guarded(name), readout.names[cluster], "yes" if outlier else "no")
        for name, cluster, outlier in rows
    )
    with replacing(path) as stream:
        # Excel needs the byte-order mark to take the file as UTF-8.
        stream.write(text.getvalue().encode("utf-8-sig"))
