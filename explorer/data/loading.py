"""From a file to a dataset in one call: understand it, then measure its objects if need be."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import quoted
from explorer.data.dataset import Dataset
from explorer.data.importing import Content, Importer, ImportOptions, Understanding
from explorer.data.kinds import KINDS
from explorer.data.matrices.written import Kind
from explorer.data.ranges import Cutting

Measure = str | Callable[[Any, Any], float]


def load(
    path: str | Path,
    labels: str | Path | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
    measure: Measure | None = None,
    kind: Kind | None = None,
    *,
    missing: str | None = None,
    content: Content | None = None,
    transpose: bool | None = None,
    ranges: Cutting | None = None,
    prepare: Sequence[str] | None = None,
    landmarks: int | Literal["auto"] | None = "auto",
    progress: Progress = silent,
    **settings: Any,
) -> Dataset:
    """Open a matrix of dissimilarities or similarities, or a file or folder of objects.

    `labels` is a table that is joined by name. `label_column` and `group_column` name the columns
    of classes and of replicate groups, "" for none. `content`, "matrix" or a kind of objects such
    as "series", overrides what the file seems to hold.

    `ranges` cuts a column of measurements into classes: a number of about equally filled ranges,
    a list of the values to cut at, or "none" to keep each value as a class.

    For a matrix, `kind`, "distance" or "similarity", overrides what the diagonal suggests, and
    `missing`, "drop", "shortest-path" or "most-distant", says what to do about absent pairs.

    For objects, `transpose` says whether they are a table's columns. They pass through the steps
    in `prepare` and are compared by `measure`, a name or a function, which gets the `settings`.
    `landmarks` is None for all pairs, or the number of objects to which all are compared, the rest
    being approximated. "auto" takes all pairs where that is quick and they fit.

    Raises `InputError` for a file that cannot be used, and its subclass `ChoiceNeeded` when one of
    these options has to be set. Each repair or guess is a sentence in the dataset's `notes`.
    """
    importer = Importer(path)
    options = ImportOptions(
        labels, label_column, group_column, kind, missing, content, transpose, ranges
    )
    understood = importer.understand(options, within(progress, 0, 0.5))
    if understood.objects is None:
        asked = [f"the measure {quoted(str(measure))}"] * (measure is not None)
        asked += ["prepare"] * bool(prepare) + [f"the setting {quoted(key)}" for key in settings]
        asked += ["landmarks"] * isinstance(landmarks, int)
        if asked:
            raise InputError(
                f"{importer.path.name} is a ready matrix, so there is nothing to compute with "
                f"{asked[0]}. Open it without, or say with content what its rows are."
            )
        progress(Step(1, "Joining the labels"))
        return understood.finish()

    from explorer.data.recipes.measuring import recipe_for

    if isinstance(measure, str) and content is None:
        understood = _fitting(importer, options, understood, measure)
    assert understood.objects is not None
    recipe = recipe_for(understood.objects, measure, prepare, **settings)
    return understood.finish(recipe, within(progress, 0.5, 1), landmarks)


def _fitting(
    importer: Importer, options: ImportOptions, understood: Understanding, measure: str
) -> Understanding:
    """The file read as the first kind of objects that the measure fits, if there is one."""
    from explorer.data.measures import measure_key

    key = measure_key(measure)
    kinds = [name for name, kind in KINDS.items() if key in kind.measures]
    fitting = [content for content in understood.contents if content in kinds]
    if understood.content in kinds or not fitting:
        return understood
    return importer.understand(replace(options, content=fitting[0]))
