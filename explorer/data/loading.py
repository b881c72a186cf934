"""From a file to a dataset: read it, repair the matrix, join the labels."""

from collections.abc import Sequence
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.gaps import REMEDIES
from explorer.data.labels import with_classes, with_labels
from explorer.data.readers import reader_for
from explorer.data.repairs import repaired
from explorer.data.source import opened
from explorer.data.written import Kind


def load(
    path: str | Path,
    labels: str | Path | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
    measure: str | None = None,
    kind: Kind | None = None,
    *,
    missing: str | None = None,
    progress: Progress = silent,
) -> Dataset:
    """Open a square matrix of dissimilarities or similarities.

    `labels` is a table that is joined by name; `label_column` and `group_column` name its columns
    of classes ("" for none) and of replicate groups. `kind`, "distance" or "similarity", overrides
    what the diagonal suggests. `missing`, "drop", "shortest-path" or "most-distant", says what to
    do about pairs without a value.

    Raises `InputError` for a file that cannot be used, and its subclass `ChoiceNeeded` when one of
    these options has to be set. Each repair is a sentence in the dataset's `notes`.
    """
    _require_one_of("kind", kind, ("distance", "similarity"))
    _require_one_of("missing", missing, REMEDIES)
    with opened(path) as source:
        written = reader_for(source).read(source, within(progress, 0, 0.85))
        if measure is not None:
            raise InputError(
                f"{source.path.name} is a ready matrix, so there is nothing to compute with the "
                f"measure {quoted(str(measure))}. Open it without a measure."
            )
        dataset = repaired(written, source.path.stem, kind, missing, within(progress, 0.85, 1))
    progress(Step(1, "Joining the labels"))
    if labels is not None:
        return with_labels(dataset, labels, label_column, group_column)
    if label_column is None:
        label_column = written.label_column or ""
    return with_classes(dataset, label_column, group_column)


def _require_one_of(option: str, value: str | None, allowed: Sequence[str]) -> None:
    if value is not None and value not in allowed:
        raise InputError(f"{option} cannot be {quoted(str(value))}. Use one of {listed(allowed)}.")
