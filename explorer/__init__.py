"""Prototypes, clusters and maps for objects known only by their pairwise dissimilarities."""

from importlib import import_module
from typing import Any

# Resolved on first use: importing scikit-learn alone takes over a second.
_HOMES = {
    "Cancelled": "core.progress",
    "Dataset": "data.dataset",
    "InputError": "core.errors",
    "MatrixMoved": "study.archive.links",
    "Study": "study.study",
    "StudyChanged": "study.archive.saving",
    "classical_mds": "learning.maps.classical",
    "download_model": "data.pretrained",
    "load": "data.loading",
    "load_example": "data.examples",
    "open_model": "study.model_file",
    "pairwise": "data.pairwise",
}


def _methods() -> Any:
    return import_module("explorer.learning.methods").METHODS


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"explorer.{_HOMES[name]}"), name)
    if name == "__all__":
        return __dir__()
    if name in _methods():
        return _methods()[name].estimator
    raise AttributeError(f"module 'explorer' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_methods()]
