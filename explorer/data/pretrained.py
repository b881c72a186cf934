"""The pretrained models: whether they can be run, where they lie, and asking before a download."""

import os
import shlex
import shutil
import sys
import tempfile
import threading
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from explorer.core.errors import InputError
from explorer.core.files import cache_folder
from explorer.core.parallel import waited_for
from explorer.core.progress import Cancelled, Progress, Step, silent
from explorer.core.wording import listed, quoted
from explorer.data.choices import ChoiceNeeded

SWITCH = "EXPLORER_EMBEDDINGS"
"""Set to "off", this variable makes the program behave as without the extra."""
LIBRARIES = ("huggingface_hub", "safetensors", "tokenizers")


@dataclass(frozen=True)
class Pretrained:
    """A model on Hugging Face, and what serves without it."""

    name: str
    megabytes: int
    files: tuple[str, ...]
    gain: str
    """What it does better, in words that follow "A pretrained model"."""
    instead: str
    """The key of the measure to use without it."""
    instead_by: str
    """What that measure compares by."""

    @property
    def folder(self) -> Path:
        return cache_folder() / "models" / self.name.replace("/", "--")


FOR_IMAGES = Pretrained(
    "facebook/dinov2-small",
    88,
    ("config.json", "preprocessor_config.json", "model.safetensors"),
    "compares photographs by what they show, which is usually far more accurate",
    "appearance",
    "colours and edges",
)
FOR_TEXTS = Pretrained(
    "sentence-transformers/all-MiniLM-L6-v2",
    91,
    ("config.json", "sentence_bert_config.json", "tokenizer.json", "model.safetensors"),
    "compares English texts by their meaning, even if they share no word",
    "tfidf",
    "shared words",
)
MODELS = {model.name: model for model in (FOR_IMAGES, FOR_TEXTS)}


class DownloadNeeded(ChoiceNeeded):
    """The question whether a pretrained model may be downloaded.

    Attributes
    ----------
    model : Pretrained
    """

    def __init__(self, model: Pretrained) -> None:
        self.model = model
        super().__init__(
            "download",
            f"A pretrained model {model.gain}. It has to be downloaded once: {model.name}, "
            f"{model.megabytes} MB from Hugging Face. It then runs here, and none of your data "
            "leave this computer. Download it?",
            {"True": "Download the model", "False": f"Compare by {model.instead_by} instead"},
        )
        call = f'explorer.download_model("{model.name}")'
        self.args = (f"{self} Outside load, call {call} first.",)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model,)


def has_extra() -> bool:
    """Tell whether the optional libraries are installed, without importing them."""
    return os.environ.get(SWITCH) != "off" and all(map(find_spec, LIBRARIES))


def how_to_add() -> str:
    """Say how to add the extra to this very installation."""
    if os.environ.get(SWITCH) == "off":
        return f"To use it, start the program without the setting {SWITCH}=off."
    # The libraries are named, since the program's own name in a registry may be a stranger's.
    python = f'"{sys.executable}"' if sys.platform == "win32" else shlex.quote(sys.executable)
    command = f"uv pip install --python {python}"
    if find_spec("pip"):
        command = f"{'& ' * (sys.platform == 'win32')}{python} -m pip install"
    terminal = "PowerShell" if sys.platform == "win32" else "a terminal"
    return (
        f"To add the free embeddings extra, run this in {terminal} and start the program again: "
        f"{command} {' '.join(LIBRARIES)}"
    )


def require_extra() -> None:
    if not has_extra():
        raise InputError(f"A pretrained model is needed for that. {how_to_add()}")


def download_model(name: str, progress: Progress = silent) -> Path:
    """Download a pretrained model from Hugging Face, unless it is here already. No data are sent.

    Parameters
    ----------
    name : {"facebook/dinov2-small", "sentence-transformers/all-MiniLM-L6-v2"}
        The model for images, or the one for texts.
    progress : callable, optional
        Receives each `Step`, and may raise `Cancelled`.

    Returns
    -------
    Path
        Its folder, which can be copied to a computer without the internet.

    Raises
    ------
    InputError
        If the `embeddings` extra is not installed, or the download fails.
    """
    if (model := MODELS.get(name)) is None:
        raise InputError(f"There is no model {quoted(str(name))}. Use one of {listed([*MODELS])}.")
    require_extra()
    if not model.folder.is_dir():
        download = _Download(model)
        try:
            waited_for(download.run, lambda: progress(download.step()))
        finally:
            download.stop.set()
    return model.folder


class _Download:
    """The model's folder appears only once it is whole."""

    def __init__(self, model: Pretrained) -> None:
        self.model, self.received, self.stop = model, 0.0, threading.Event()

    def step(self) -> Step:
        return Step(min(1, self.received / 1e6 / self.model.megabytes), "Downloading the model")

    def run(self) -> None:
        folder = self.model.folder
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as work:
                draft = Path(work, "model")
                self._fetch(draft)
                shutil.rmtree(draft / ".cache", ignore_errors=True)
                if not folder.is_dir():  # Another window may have been quicker.
                    draft.rename(folder)
        except Exception as error:
            # The client's errors have no common base: they come from several libraries.
            raise InputError(
                f"{self.model.name} could not be downloaded ({type(error).__name__}). Check the "
                f"internet connection and that {folder.parent} has room, or copy its folder "
                f"{folder.name} there from another computer."
            ) from error

    def _fetch(self, draft: Path) -> None:
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        download = self

        class Counting(tqdm):
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(disable=True)

            def update(self, n: float | None = 1) -> None:
                download.received += n or 0
                if download.stop.is_set():
                    raise Cancelled

        for file in self.model.files:
            hf_hub_download(
                self.model.name, file, local_dir=draft, token=False, tqdm_class=Counting
            )
