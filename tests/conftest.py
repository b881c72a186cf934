import os
from pathlib import Path

import pytest
from hypothesis import settings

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
