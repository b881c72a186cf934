"""Asking before a pretrained model is downloaded."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from explorer.data.pretrained import DownloadNeeded, download_model
from explorer.gui.dialogs import Role, ask_buttons
from explorer.gui.jobs import Jobs


def offer_download(
    parent: QWidget,
    jobs: Jobs,
    lane: str,
    needed: DownloadNeeded,
    again: Callable[[], object],
    instead: Callable[[str], object] | None = None,
) -> None:
    """Ask, download in the lane of the work that needs it, and start that work `again`.

    `instead` does the work by another measure, where that is possible.
    """
    model = needed.model

    def download() -> None:
        jobs.start(lane, "Downloading", partial(download_model, model.name), lambda _: again())

    answers: dict[str, tuple[Role, Callable[[], object]]] = {"Download": (Role.YesRole, download)}
    if instead:
        answers[f"Compare by {model.instead_by}"] = (Role.NoRole, partial(instead, model.instead))
    answers["Cancel"] = (Role.RejectRole, lambda: None)
    ask_buttons(parent, "Download a pretrained model", needed.question, answers)
