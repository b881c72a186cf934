import pytest

from tests.study.archive.studies import whole_study


@pytest.fixture(scope="package")
def snapshot():
    return whole_study().snapshot()
