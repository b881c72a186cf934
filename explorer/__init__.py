"""Prototypes, clusters and maps for objects known only by their pairwise dissimilarities."""

from importlib import import_module
from typing import Any

# Resolved on first use: importing scikit-learn alone takes over a second.
_HOMES = {
    "Cancelled": "core.progress",
    "Dataset": "data.dataset",
    "InputError": "core.errors",
    "MatrixMoved": "study.archive.links",
    "RelationalGLVQ": "learning.methods.glvq",
    "RelationalNeuralGas": "learning.methods.neural_gas",
    "SupportVectorClustering": "learning.methods.svc",
    "Study": "study.study",
    "StudyChanged": "study.archive.saving",
    "classical_mds": "learning.maps.classical",
    "load": "data.loading",
    "load_example": "data.examples",
    "pairwise": "data.pairwise",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    return getattr(import_module(f"explorer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
