import pytest

from tests.video.footage import Good


@pytest.fixture(scope="session")
def good(tmp_path_factory):
    return Good(tmp_path_factory.mktemp("good"))
