"""One spectrum of a file, and how those of a file or a folder become objects."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.wording import quoted
from explorer.data.found import Found, Request, fitting_content
from explorer.data.metadata import Columns, chosen_columns
from explorer.data.objects import Objects
from explorer.data.tables.titles import says


@dataclass(frozen=True, eq=False)
class Spectrum:
    points: Floats
    """(points, 2): a position and a height."""
    axis: str = ""
    title: str = ""
    about: Mapping[str, str] = field(default_factory=dict)
    """What else its file says of it."""
    note: str = ""
    """What was changed or left out in reading it."""


def points_of(positions: Floats, heights: Floats) -> Floats:
    points = np.column_stack([positions, heights]).astype(np.float64)
    return points[np.argsort(points[:, 0], kind="stable")]


def found_in_file(format: str, spectra: Sequence[Spectrum], stem: str, request: Request) -> Found:
    """The spectra of one file. Titles that mostly repeat, as in a library, are the classes."""
    fitting_content(request, ("spectra",))
    titles = [spectrum.title or stem for spectrum in spectra]
    columns = _described(spectra)
    classes = [title for title in columns if says(title, "class") or title == "species"]
    if len(set(titles)) < len(titles) and len(set(titles)) > 1:
        columns["title"] = tuple(titles)
        classes += ["title"] * (2 * len(set(titles)) <= len(titles))
    label = next(iter(classes), "") if request.label_column is None else request.label_column
    names = numbered(titles)
    return Found(
        format,
        objects_of(spectra, names),
        ("spectra",),
        names,
        columns,
        chosen_columns(columns, (), label, request.group_column),
        notes=notes_of(spectra),
        guessed=True,
    )


def unfolded(files: Found, request: Request) -> Found:
    """From an object for each file of a folder, which is a list of spectra, to one for each."""
    lists, file_names = files.objects.items, files.names or ()
    owners = [at for at, spectra in enumerate(lists) for _ in spectra]
    spectra = [spectrum for spectra in lists for spectrum in spectra]
    names = numbered(
        [
            f"{file_names[at]} {spectrum.title * (len(lists[at]) > 1)}".strip()
            for at, spectrum in zip(owners, spectra, strict=True)
        ]
    )
    columns = {title: tuple(cells[at] for at in owners) for title, cells in files.columns.items()}
    label, group = request.label_column, request.group_column
    label = ("folder" if columns else "") if label is None else label
    if len(spectra) > len(lists):
        columns["file"] = tuple(file_names[at] for at in owners)
        group = replicates_among(columns, label, "file") if group is None and label else group
    columns = _described(spectra) | columns
    return replace(
        files,
        objects=objects_of(spectra, names),
        names=names,
        columns=columns,
        choice=chosen_columns(columns, (), label, group),
        notes=(*files.notes, *notes_of(spectra)),
    )


def replicates_among(columns: Columns, label: str, *titles: str) -> str | None:
    """The first column whose groups repeat, and leave something of a class when one is held out."""
    for title in titles:
        groups = columns.get(title, ())
        classes = set(columns.get(label, ())) or {""}
        if len(classes) < len(set(groups)) < len(groups):
            return title
    return None


def objects_of(spectra: Sequence[Spectrum], names: Sequence[str]) -> Objects:
    examples = {spectrum.axis: name for spectrum, name in zip(spectra, names, strict=True)}
    examples.pop("", None)
    if len(examples) > 1:
        (axis, name), (other_axis, other) = list(examples.items())[:2]
        raise InputError(
            f"{quoted(name)} is measured in {axis}, but {quoted(other)} in {other_axis}. Open "
            "spectra of one kind together."
        )
    items = [spectrum.points for spectrum in spectra]
    return Objects("spectra", items, axis=next(iter(examples), ""))


def notes_of(spectra: Sequence[Spectrum]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(spectrum.note for spectrum in spectra if spectrum.note))


def numbered(titles: Sequence[str]) -> tuple[str, ...]:
    """The titles as names: those that repeat get a running number."""
    counts, seen, names = Counter(titles), Counter[str](), []
    for title in titles:
        name = title
        while counts[title] > 1 and name in counts:
            seen[title] += 1
            name = f"{title} ({seen[title]})"
        names.append(name)
    return tuple(names)


def _described(spectra: Sequence[Spectrum]) -> dict[str, tuple[str, ...]]:
    titles = dict.fromkeys(title for spectrum in spectra for title in spectrum.about)
    columns = {title: tuple(s.about.get(title, "") for s in spectra) for title in titles}
    return {title: cells for title, cells in columns.items() if any(cells)}
