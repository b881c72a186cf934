import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

# BLAS threads that spin while they wait would take the cores from the other tests.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
try:
    import PySide6.QtWidgets  # noqa: F401
except ImportError as error:
    QT_PROBLEM = str(error)
    collect_ignore = ["gui"]
else:
    QT_PROBLEM = None
    pytest_plugins = ["pytestqt.plugin"]


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    os.environ["EXPLORER_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    # The extra changes defaults, so only the tests that ask for it have it.
    os.environ["EXPLORER_EMBEDDINGS"] = "off"


def pytest_collection_finish():
    # Or each full collection would walk through all modules and thousands of tests.
    gc.freeze()


def pytest_terminal_summary(terminalreporter):
    if QT_PROBLEM:
        terminalreporter.write_line(f"The window's tests were left out: {QT_PROBLEM}")


@pytest.fixture(scope="session")
def reference():
    """The folder of reference data that is not part of the project."""
    folder = os.environ.get("EXPLORER_REFERENCE")
    if not folder:
        pytest.skip("EXPLORER_REFERENCE is not set")
    return Path(folder).resolve()


@pytest.fixture
def extra(monkeypatch, tmp_path):
    """The embeddings extra, on a computer that has downloaded no model."""
    from explorer.data.pretrained import LIBRARIES

    for library in LIBRARIES:
        pytest.importorskip(library)
    monkeypatch.delenv("EXPLORER_EMBEDDINGS")
    monkeypatch.setenv("EXPLORER_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def hub(extra, monkeypatch, tmp_path):
    """A stand-in for Hugging Face that serves tiny models, and the list of its requests."""
    from tests.tiny_models import tiny_model

    requests = []

    def serve(name, file, local_dir, **options):
        requests.append((name, file))
        source = tiny_model(tmp_path / "hub" / name, "dinov2" if "dino" in name else "bert")
        local_dir.mkdir(exist_ok=True)
        (local_dir / file).write_bytes((source / file).read_bytes())

    monkeypatch.setattr("huggingface_hub.hf_hub_download", serve)
    return requests
