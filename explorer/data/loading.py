"""From a file to a dataset in one call: understand it, then measure its objects if need be."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import quoted
from explorer.data.dataset import Dataset
from explorer.data.found import objects_corner
from explorer.data.importing import Importer, ImportOptions, yes_or_no
from explorer.data.kinds import KINDS
from explorer.data.kinds.sequences import BY_SITE
from explorer.data.matrices.written import Kind
from explorer.data.pretrained import DownloadNeeded, download_model
from explorer.data.ranges import Cutting
from explorer.data.understanding import Content, Understanding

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
    transpose: bool | str | None = None,
    ranges: Cutting | None = None,
    sheet: str | None = None,
    header: bool | str | None = None,
    aligned: bool | str | None = None,
    columns: Mapping[str, str] | str | None = None,
    rank: str | None = None,
    least_depth: float | None = None,
    triangle: str | None = None,
    top: float | None = None,
    average: bool | None = None,
    prepare: Sequence[str] | None = None,
    landmarks: int | Literal["auto"] | None = "auto",
    download: bool | str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Dataset:
    """Open a matrix of dissimilarities or similarities, or a file or folder of objects.

    Parameters
    ----------
    path : str or Path
        The file or folder.
    labels : str or Path, optional
        A table of classes and other columns, which is joined by name.
    label_column, group_column : str, optional
        The columns of classes and of replicate groups; "" for none. Either may be a part of the
        names, such as "name: part 1".
    measure : str or callable, optional
        What compares objects: a name or a function of two. By default, one that suits them.
    kind : {"distance", "similarity"}, optional
        What a matrix holds, if not what its diagonal suggests.
    missing : {"drop", "shortest-path", "most-distant"}, optional
        What to do about pairs that a matrix lacks. "drop" also leaves out a table's objects
        that have no values.
    content : str, optional
        "matrix" or a kind of objects such as "series", if not what the file seems to hold.
    transpose : bool, optional
        Whether the objects are a table's columns.
    ranges : int, list of float or "none", optional
        Cuts a column of measurements into classes: a number of about equally filled ranges, the
        values to cut at, or "none" to keep each value as a class.
    sheet : str, optional
        The sheet of a workbook that holds the data.
    header : bool, optional
        Whether a table's first row holds titles.
    aligned : bool, optional
        Whether sequences of one length are an alignment.
    columns : mapping of str to str, optional
        Roles for columns of the table or of `labels`: "name", "class", "replicate", "compare",
        "metadata" or "ignore". A key is a title or a range "first:last", and a later entry
        overrides an earlier one. Text such as "time=ignore,depth=metadata" serves too.
    rank : str, optional
        The rank to add taxa up to, such as "genus", or the cut-off of a mothur table.
    least_depth : float, optional
        Leaves out the samples with fewer reads.
    triangle : {"lower", "upper", "average"}, optional
        The half of a matrix to use, if the two hold different quantities.
    top : float, optional
        The top of the scale of similarities, from which they are subtracted.
    average : bool, optional
        Averages the replicates of spectra, so that each group becomes one object.
    prepare : sequence of str, optional
        The steps that objects pass through before they are compared; () for none.
    landmarks : int, "auto" or None
        None for all pairs, or the number of objects to which all are compared, the rest being
        approximated. "auto" takes all pairs where that is quick and they fit.
    download : bool, optional
        Whether a pretrained model may be downloaded, if photographs or texts need one that is not
        here yet. False compares them without it. No data leave the computer either way.
    progress : callable, optional
        Receives each `Step`, and may raise `Cancelled`.
    **settings
        The measure's settings. For spectra, `range_from` and `range_to` limit the masses or
        wavelengths that are compared.

    Returns
    -------
    Dataset
        Each repair or guess is a sentence in its `notes`.

    Raises
    ------
    InputError
        If the file cannot be used.
    ChoiceNeeded
        If one of these options has to be set. It is an `InputError`.
    """
    importer, download = Importer(path), yes_or_no("download", download)
    options = ImportOptions(
        labels,
        label_column,
        group_column,
        kind,
        missing,
        content,
        transpose,
        ranges,
        sheet=sheet,
        header=header,
        aligned=aligned,
        columns=columns,
        rank=rank,
        least_depth=least_depth,
        triangle=triangle,
        top=top,
        average=average,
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

    from explorer.data.measures import measure_key
    from explorer.data.recipes.measuring import recipe_for

    if isinstance(measure, str) and content is None:
        understood = _fitting(importer, options, understood, measure)
    if (measure or settings) and (asked_of := understood.question) and asked_of.option == "aligned":
        # The measure is the answer.
        by_site = isinstance(measure, str) and measure_key(measure) in BY_SITE
        understood = importer.understand(replace(options, aligned=by_site))
    objects = understood.objects
    assert objects is not None
    # The file's table is let go, so that measuring has its memory.
    understood = replace(understood, grid=objects_corner(objects, ()))
    del importer
    recipe = recipe_for(objects, measure, prepare, **settings)
    measuring = within(progress, 0.5, 1)
    try:
        return understood.finish(recipe, measuring, landmarks)
    except DownloadNeeded as question:
        if download is None:
            raise
        model = question.model
    if download:
        download_model(model.name, within(progress, 0.5, 0.6))
        return understood.finish(recipe, within(progress, 0.6, 1), landmarks)
    if measure is not None:
        raise InputError(f"That measure needs {model.name}. Allow its download, or choose another.")
    return understood.finish(recipe_for(objects, model.instead), measuring, landmarks)


def _fitting(
    importer: Importer, options: ImportOptions, understood: Understanding, measure: str
) -> Understanding:
    """Read the file as the first kind of objects that the measure fits, if there is one."""
    from explorer.data.measures import measure_key

    key = measure_key(measure)
    kinds = [name for name, kind in KINDS.items() if key in kind.measures]
    fitting = [content for content in understood.contents if content in kinds]
    # Alleles name variants, and must not turn into quantities for the sake of a measure.
    if (
        understood.content in kinds
        or not fitting
        or (understood.objects and understood.objects.levels)
    ):
        return understood
    return importer.understand(replace(options, content=fitting[0]))
