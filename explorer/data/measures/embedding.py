"""Measures that first turn each object into a vector, which is kept with the objects."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.parallel import run_tasks, waited_for
from explorer.core.progress import Cancelled, Progress, Step
from explorer.core.wording import listed, quoted
from explorer.data.kinds import kind_of
from explorer.data.measures.images import colours_and_edges
from explorer.data.measures.measure import Comparison, Measure
from explorer.data.measures.transformer import (
    WEIGHTS,
    Encoder,
    ImageEncoder,
    TextEncoder,
    settings_in,
)
from explorer.data.measures.vectors import COSINE
from explorer.data.objects import Embeddings, Objects, UnfitObject, lengths
from explorer.data.pretrained import MODELS, DownloadNeeded, require_extra
from explorer.data.recipe import Recipe, Setting

_Vector = Callable[[Any], Floats]
_TASK = 8
_IMAGE_SECONDS, _LETTER_SECONDS, _MOST_LETTERS = 0.07, 6e-5, 18_000


def _vectors(vector: _Vector, items: Sequence[Any], progress: Progress) -> Floats:
    """One at a time, so that an object's vector never depends on which others came with it."""
    rows = []
    for at, item in enumerate(items):
        progress(Step(at / len(items), ""))
        rows.append(vector(item))
    return np.array(rows, np.float32)


def _all_vectors(vector: _Vector, objects: Objects, progress: Progress, text: str) -> Floats:
    tasks = [list(objects.items[at : at + _TASK]) for at in range(0, len(objects.items), _TASK)]
    return np.concatenate(run_tasks(_vectors, vector, tasks, progress, text, here=True))


def _compare(objects: Objects, known: Objects, **settings: Any) -> Comparison:
    if objects.embeddings is None:
        raise InputError("The objects have no embeddings. Compute the dissimilarities again.")
    table = Objects("features", objects.embeddings.vectors)
    return COSINE.compare(table, table)


def _by_appearance(objects: Objects, known: Objects, progress: Progress) -> Objects:
    if objects.embeddings and objects.embeddings.model == "appearance":
        return objects
    vectors = _all_vectors(colours_and_edges, objects, progress, "Finding colours and edges")
    return replace(objects, embeddings=Embeddings("appearance", "", vectors))


def _by_model(
    objects: Objects, known: Objects, progress: Progress, model: str | None = None
) -> Objects:
    kind = kind_of(objects)
    assert kind.pretrained
    name = model or kind.pretrained.name
    if objects.embeddings and objects.embeddings.model == name:
        return objects
    for index, item in enumerate(objects.items):
        if isinstance(item, bytes):
            raise UnfitObject(
                index, "is not text, so it has no words. Choose compression distance."
            )
    require_extra()
    folder = Path(model) if model else kind.pretrained.folder
    if not model and not folder.is_dir():
        raise DownloadNeeded(kind.pretrained)
    encoder, checksum = waited_for(
        lambda: _opened(folder, TextEncoder if kind.is_text else ImageEncoder),
        lambda: progress(Step(0, "Opening the pretrained model")),
    )
    if known is not objects and known.embeddings and known.embeddings.checksum != checksum:
        raise InputError(
            f"The model in {folder} is not the one that the known objects were compared by. Put "
            "that one back, or open the known objects again."
        )
    with _blaming(folder):
        vectors = _all_vectors(encoder, objects, progress, "Applying the pretrained model")
        if not np.isfinite(vectors).all():
            raise ValueError("it gives values that are no numbers")
    return replace(objects, embeddings=Embeddings(name, checksum, vectors))


def _opened(folder: Path, form: type[Encoder]) -> tuple[Encoder, str]:
    """The model in a folder, and the checksum of its weights."""
    if not folder.is_dir():
        raise InputError(
            f"There is no folder {folder}. Put the model there, or choose its folder as the "
            "measure's model."
        )
    if lacking := [name for name in form.files if not (folder / name).is_file()]:
        raise InputError(
            f"The folder {folder} lacks {listed(lacking)}. Choose one with a model for "
            f"{form.takes}, as Hugging Face provides it."
        )
    with _blaming(folder):
        if (family := settings_in(folder / "config.json")["model_type"]) not in form.families:
            raise InputError(
                f"The model in {folder} is of the type {quoted(str(family))}. For {form.takes}, "
                f"choose one of {listed([*form.families])}, or compute the embeddings elsewhere "
                "and open their table."
            )
        with (folder / WEIGHTS).open("rb") as weights:
            return form(folder), hashlib.file_digest(weights, "sha256").hexdigest()


@contextmanager
def _blaming(folder: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, Cancelled, MemoryError):
        raise
    except Exception as error:  # The tokenizer raises nothing more specific.
        raise InputError(
            f"The model in {folder} is damaged, or built in a way that cannot be run here "
            f"({error}). Remove that folder and get it again, or choose another model."
        ) from error


def source_of(embeddings: Embeddings) -> str:
    """Say what the vectors are, for a methods text. Of a folder it gives only the name."""
    if embeddings.model == "appearance":
        return "square-rooted histograms of their colours (HSV) and oriented gradients"
    name = (
        embeddings.model if embeddings.model in MODELS else PureWindowsPath(embeddings.model).name
    )
    return f"their embeddings by the pretrained model {name}"


def embedding_seconds(objects: Objects, recipe: Recipe) -> float:
    """Roughly how long a standard model takes on one core, if the recipe has yet to apply one."""
    if recipe.measure != "embedding" or (objects.embeddings and objects.embeddings.checksum):
        return 0
    if not kind_of(objects).is_text:
        return _IMAGE_SECONDS * len(objects.items)
    return _LETTER_SECONDS * float(np.minimum(lengths(objects), _MOST_LETTERS).sum())


def _resolve(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """The folder need not exist, since a study keeps its embeddings."""
    if (model := settings.get("model")) is None:
        return {}
    if not isinstance(model, str | os.PathLike) or "\0" in str(model):
        raise InputError(f'The setting "model" cannot be {model!r}. Give the path of a folder.')
    return {"model": str(Path(model).absolute())}


EMBEDDING = Measure(
    "Pretrained embedding",
    "A neural network that was trained on very many images or English texts describes each object "
    "by what it shows or means. It runs on this computer.",
    _compare,
    (
        Setting(
            "model",
            "Model",
            "The standard models are DINOv2 for images and MiniLM for English texts. A folder may "
            "hold another in Hugging Face's layout, such as one for your language or field.",
            "folder",
            unset="The standard model",
        ),
    ),
    _resolve,
    embed=_by_model,
)

APPEARANCE = Measure(
    "Colours and edges",
    "Two images are close if they have similar colours, above all in the middle, and edges that "
    "run alike. It does not recognise what they show.",
    _compare,
    embed=_by_appearance,
)
