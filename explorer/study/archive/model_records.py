"""The records of a model file, which is read and written as a study is."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.data.dataset import Dataset
from explorer.data.notes import Note, fact_of
from explorer.data.objects import Embeddings, Objects, picked
from explorer.data.recipes.replaying import to_training
from explorer.learning.calibration import Calibration, Confidence
from explorer.learning.linkage import Linkage
from explorer.learning.novelty import N_SIGNS, Known, Novelty
from explorer.study.archive import fitting
from explorer.study.archive.cluster_records import SPACE, SPHERE, space_fits
from explorer.study.archive.data_records import FACT, RANGES
from explorer.study.archive.fields import (
    COUNT,
    FINITE,
    FLAG,
    INDICES,
    MASK,
    POSITIVE,
    TEXT,
    TEXTS,
    Field,
    array,
    checked,
    choice,
    finite_array,
    group,
    if_any,
    optional,
    pairs,
    record,
    several,
)
from explorer.study.archive.layout import MODEL_FORMAT, VERSION, Damaged, require
from explorer.study.archive.object_records import EMBEDDINGS, OBJECTS, RECIPE
from explorer.study.archive.reading import read_records
from explorer.study.archive.study_records import MODEL_FIELDS, STRICTNESS
from explorer.study.archive.writing import write_records
from explorer.study.model_file import THUMBNAIL_SIDE, Members, ModelFile, Sampled, has_thumbnails

_MISFIT = "the model does not fit its objects"
_QUALITY = 75


def _jpegs(objects: Objects) -> dict[str, Any]:
    import PIL.Image

    files = [io.BytesIO() for _ in objects.items]
    for pixels, file in zip(objects.items, files, strict=True):
        PIL.Image.fromarray(pixels).save(file, "JPEG", quality=_QUALITY, optimize=True)
    contents = [file.getvalue() for file in files]
    lengths = np.array([len(content) for content in contents])
    return {"values": np.frombuffer(b"".join(contents), np.uint8), "lengths": lengths}


def _thumbnails(values: Indices, lengths: Indices, embeddings: Embeddings) -> Objects:
    from PIL.JpegImagePlugin import JpegImageFile

    require(len(lengths) == len(embeddings.vectors) and lengths.sum() == len(values), _MISFIT)
    items = []
    for content in np.split(values, np.cumsum(lengths)[:-1]):
        picture = JpegImageFile(io.BytesIO(content.tobytes()))
        require(max(picture.size) <= THUMBNAIL_SIDE and picture.mode in ("L", "RGB"), _MISFIT)
        items.append(np.asarray(picture))
    return Objects("images", items, embeddings=embeddings)


_THUMBNAILS = record(
    "thumbnails",
    group(_thumbnails, _jpegs, values=array("u"), lengths=INDICES, embeddings=EMBEDDINGS),
)
_OBJECTS = Field(
    lambda objects, to: (_THUMBNAILS if has_thumbnails(objects) else OBJECTS).write(objects, to),
    lambda stored, reader: reader.referred(stored, "objects", "thumbnails"),
)
_SAMPLED = checked(
    group(Sampled, n=COUNT, chosen=INDICES, values=finite_array(2), largest=FINITE),
    lambda s: fitting.within(s.chosen, s.n) and s.values.shape == (len(s.chosen),) * 2,
    _MISFIT,
)


def _held(facts: tuple[Any, ...], **parts: Any) -> Dataset:
    data = Dataset("", notes=tuple(Note("", fact) for fact in facts), **parts)
    require(fitting.dataset(data) and bool(data.objects) == bool(data.recipe), _MISFIT)
    require(data.accepted is None or len(data.accepted) == len(data), _MISFIT)
    return data


_HELD = record(
    "held objects",
    group(
        _held,
        lambda data: {"facts": map(fact_of, data.notes)},
        names=TEXTS,
        dissimilarities=_SAMPLED,
        labels=optional(TEXTS),
        accepted=optional(TEXTS),
        metadata=pairs(TEXT, TEXTS),
        ranges=several(RANGES),
        facts=several(FACT),
        kind=choice("distance", "similarity"),
        objects=optional(_OBJECTS),
        recipe=optional(RECIPE),
        unnamed_rows=COUNT,
        left_out=optional(MASK),
    ),
)
_MEMBERS = record(
    "members",
    group(
        Members,
        labels=array("i"),
        edited=optional(array("i")),
        threshold=optional(FINITE),
        linkage=optional(choice(*get_args(Linkage))),
        unit=TEXT,
        space=optional(SPACE),
        sphere=optional(SPHERE),
    ),
)
_CONFIDENCE = group(
    Confidence,
    typical_lead=POSITIVE,
    tie=FINITE,
    slope=FINITE,
    offsets=finite_array(),
    ceiling=POSITIVE,
    by_prototype=if_any(FLAG),
)
_NOVELTY = group(
    Novelty,
    known=group(Known, codes=array("i"), spacings=finite_array()),
    floors=finite_array(),
    usual=finite_array(2),
    spreads=finite_array(),
    ordinary=finite_array(),
)
_CALIBRATION = record(
    "calibration",
    group(
        Calibration, confidences=several(_CONFIDENCE), novelty=optional(_NOVELTY), held_out=COUNT
    ),
)


def _members_fit(members: Members, n: int, count: int) -> bool:
    final = members.labels if members.edited is None else members.edited
    return (
        len(members.labels) == len(final) == n
        and fitting.within(members.labels + 1, max(n, count) + 1)
        and np.array_equal(np.union1d(final, -1), np.arange(-1, count))
        and (members.space is None or space_fits(members.space, n))
        and (members.sphere is None or fitting.within(members.sphere.support, n))
    )


def _fits(file: ModelFile) -> bool:
    model, n, count = file.model, len(file.data), len(file.model.prototypes)
    groups = count if file.members else len(model.classes)
    return (
        len(file.numbers) == n
        and fitting.within(file.numbers, file.n_studied)
        and model.n_objects == (count if model.learned else n)
        and fitting.model(model, n)
        and not (model.alternatives and file.data.objects is None)
        and len(file.responsible) == count
        and all(len(shown) and fitting.within(shown, n) for shown in file.responsible)
        and (file.members is None or _members_fit(file.members, n, count))
        and _calibration_fits(file.calibration, groups, count, n)
    )


def _calibration_fits(calibration: Calibration, groups: int, count: int, n: int) -> bool:
    novelty = calibration.novelty
    return all(
        len(each.offsets) >= (count if each.by_prototype else groups)
        for each in calibration.confidences
    ) and (novelty is None or _novelty_fits(novelty, groups, n))


def _novelty_fits(novelty: Novelty, groups: int, n: int) -> bool:
    known = novelty.known
    return bool(
        len(known.codes) == len(known.spacings) == n
        and (known.spacings >= 0).all()
        and len(novelty.usual) > groups
        and len(novelty.floors) == len(novelty.spreads) == novelty.usual.shape[1] == N_SIGNS
        and min(novelty.floors.min(), novelty.spreads.min()) > 0
        and len(novelty.ordinary)
        and (np.diff(novelty.ordinary) >= 0).all()
    )


def _tried(**parts: Any) -> ModelFile:
    """Measure one of its own objects, since only using them tests a recipe's learnt values."""
    file = ModelFile(**parts)
    require(_fits(file), _MISFIT)
    data, first = file.readout.data, np.zeros(1, np.intp)
    if data.objects and data.recipe and data.recipe.learnt:
        try:
            to_training(data, picked(data.objects, first), first, silent)
        except InputError:
            raise Damaged("its objects do not fit their measure") from None
    if data.objects and file.model.alternatives:
        for measure in file.model.alternatives.measures(data.objects).values():
            if measure.measurer.recipe.learnt:
                measure.block(first, first)
    return file


MODEL_FILE = record(
    "model file",
    checked(
        group(
            _tried,
            summary=TEXT,
            data=_HELD,
            numbers=INDICES,
            n_studied=COUNT,
            needs_all=FLAG,
            numbered=FLAG,
            model=MODEL_FIELDS,
            members=optional(_MEMBERS),
            responsible=several(INDICES),
            calibration=_CALIBRATION,
            strictness=STRICTNESS,
            by_landmarks=FLAG,
            outdated=several(TEXT),
        ),
        _fits,
        _MISFIT,
    ),
)


def write_model(file: ModelFile, path: Path, progress: Progress, approve: Any = None) -> None:
    """Write a model's file. `approve` is as in `replacing`."""
    header = {"format": MODEL_FORMAT, "version": VERSION}
    write_records(MODEL_FILE, file, header, path, progress, approve=approve)


def read_model(path: Path, progress: Progress) -> ModelFile:
    """Read a model's file. A pretrained model of the user's own is expected beside it."""
    file: ModelFile = read_records(MODEL_FILE, "model", path, progress)
    data = replace(file.data, title=path.stem)
    objects, recipe = data.objects, data.recipe
    if objects and objects.embeddings and recipe and (name := recipe.settings.get("model")):
        folder = str(path.absolute().parent / Path(name).name)
        data = replace(
            data,
            objects=replace(objects, embeddings=replace(objects.embeddings, model=folder)),
            recipe=replace(recipe, settings={**recipe.settings, "model": folder}),
        )
    return replace(file, data=data, title=path.stem)
